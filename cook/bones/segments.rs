//! Chooses a character's main bones, and gives each the skin of those that fold into it.
//!
//! Helpers fold first: twist bones and, on a humanoid, all that is under a limb or the head and is no bone of its
//! own. The rest are merged along the skeleton by Ward's criterion (Ward, "Hierarchical Grouping to Optimize an
//! Objective Function", 1963): the pair goes first whose union adds least to the spread of skin about its centres.

use std::collections::BTreeMap;

use forge_geometry::nearest_on_segment;
use forge_sim::character::{Character, Region, Regions};
use glam::DVec3;

/// A bone with less of the skin than this folds, whatever the budget. A finger has about 0.4%, and a hand 2%.
const LEAST_AREA_SHARE: f64 = 0.008;
/// A twist bone lies within this share of its parent's length from that, and no farther along it than the
/// other share. By judgement.
const TWIST_OFFSET: f64 = 0.1;
const TWIST_REACH: f64 = 0.95;

pub struct Segment {
    pub bone: usize,
    /// An earlier segment, for all but the first.
    pub parent: Option<usize>,
    pub region: Region,
    /// From its joint along it.
    pub direction: DVec3,
}

/// At most `most`, parents first.
pub fn choose(character: &Character, most: usize) -> Vec<Segment> {
    let unfolded = |&joint: &usize| {
        let own = character.lineage(joint).find(|&bone| !is_helper(character, bone));
        Some((joint, own.filter(|_| !character.loose.contains(&joint))?))
    };
    let mut owners = BTreeMap::from_iter(character.joints.iter().filter_map(unfolded));
    let mut regions = character.regions(&|joint| owners.get(&joint).copied());
    let mut parents = connect(character, &regions);

    let whole: f64 = regions.values().map(|region| region.area).sum();
    // However thin it is, a human's limb bends at its joints.
    let is_limb = |bone: usize| {
        let name = character.humanoid.as_ref().and_then(|it| it.name_of(bone)).unwrap_or_default();
        ["Arm", "Leg", "Foot"].iter().any(|ending| name.ends_with(ending))
    };
    let is_small =
        |bone: usize, region: &Region| region.area < LEAST_AREA_SHARE * whole && !is_limb(bone);
    while let Some(bone) = next_to_fold(&regions, &parents, &is_small, most) {
        let Some((parent, region)) = parents.remove(&bone).zip(regions.remove(&bone)) else {
            break;
        };
        regions.entry(parent).or_default().absorb(region);
        parents
            .values_mut()
            .chain(owners.values_mut())
            .filter(|it| **it == bone)
            .for_each(|it| *it = parent);
    }

    // Weights that were split among folded bones now count together, which moves the borders.
    let is_kept = |bone: &usize| regions.contains_key(bone);
    let counts_for = |joint: usize| character.lineage(*owners.get(&joint)?).find(is_kept);
    let mut summed = character.regions(&counts_for);
    let mut pending =
        Vec::from_iter(regions.keys().filter(|it| !parents.contains_key(it)).map(|&it| (it, None)));
    let mut segments: Vec<Segment> = Vec::new();
    while let Some((bone, parent)) = pending.pop() {
        let children = Vec::from_iter(parents.iter().filter(|it| *it.1 == bone).map(|it| *it.0));
        pending.extend(children.iter().rev().map(|&child| (child, Some(segments.len()))));
        let region = summed.remove(&bone).unwrap_or_else(|| regions[&bone].clone());
        let toward =
            if let [only] = children[..] { character.position(only) } else { region.centre() };
        let direction = (toward - character.position(bone)).normalize_or(DVec3::Y);
        segments.push(Segment { bone, parent, region, direction });
    }
    segments
}

fn is_helper(character: &Character, bone: usize) -> bool {
    let Some(humanoid) = &character.humanoid else { return is_twist(character, bone) };
    if let Some(name) = humanoid.name_of(bone) {
        return name.ends_with("Toes");
    }
    let Some(above) = character.lineage(bone).find_map(|it| humanoid.name_of(it)) else {
        return false;
    };
    let is_on_trunk = ["hips", "spine", "chest", "neck"].contains(&above);
    humanoid.is_declared || !is_on_trunk || is_twist(character, bone)
}

/// Whether it ends its branch, and lies along its parent on the way to another joint.
fn is_twist(character: &Character, bone: usize) -> bool {
    let nodes = &character.asset.nodes;
    let is_joint = |node: &&usize| character.joints.contains(node);
    let Some(parent) = nodes[bone].parent.filter(|parent| is_joint(&parent)) else { return false };
    let [start, own] = [parent, bone].map(|it| character.position(it));
    let lies_toward = |&sibling: &usize| {
        let end = start.lerp(character.position(sibling), TWIST_REACH);
        let is_short_of_it = own.distance(start) < end.distance(start);
        is_short_of_it
            && nearest_on_segment(start, end, own).distance(own)
                < TWIST_OFFSET * start.distance(end)
    };
    !nodes[bone].children.iter().any(|child| is_joint(&child))
        && nodes[parent].children.iter().filter(is_joint).any(lies_toward)
}

/// The parent of each bone but one. Some rigs have several roots, or none with skin: the largest branch is then
/// the root, and each other joins the skin that is nearest to its joint.
fn connect(character: &Character, regions: &Regions) -> BTreeMap<usize, usize> {
    let with_skin = |bone: usize| character.lineage(bone).filter(|it| regions.contains_key(it));
    let parent = |&bone: &usize| Some((bone, with_skin(bone).nth(1)?));
    let mut parents = BTreeMap::from_iter(regions.keys().filter_map(parent));

    let mut branches = BTreeMap::<usize, Vec<usize>>::new();
    for &bone in regions.keys() {
        branches.entry(with_skin(bone).last().unwrap_or(bone)).or_default().push(bone);
    }
    let area = |bones: &[usize]| bones.iter().map(|bone| regions[bone].area).sum::<f64>();
    let Some((&root, _)) = branches.iter().max_by(|a, b| area(a.1).total_cmp(&area(b.1))) else {
        return parents;
    };
    let gap = |top: usize, bone: usize| {
        let joint = character.position(top);
        regions[&bone].points.iter().map(|point| point.distance(joint)).fold(f64::MAX, f64::min)
    };
    // Prim's algorithm. Each branch that waits has its least gap so far, and the bone at that.
    let mut joined = branches.remove(&root).unwrap_or_default();
    let mut nearest = BTreeMap::from_iter(branches.keys().map(|&top| (top, (f64::MAX, root))));
    loop {
        for (&top, least) in &mut nearest {
            let gaps = joined.iter().map(|&bone| (gap(top, bone), bone));
            *least = gaps.fold(*least, |a, b| if b.0 < a.0 { b } else { a });
        }
        let Some((&top, &(_, bone))) = nearest.iter().min_by(|a, b| a.1.0.total_cmp(&b.1.0)) else {
            return parents;
        };
        parents.insert(top, bone);
        nearest.remove(&top);
        joined = branches.remove(&top).unwrap_or_default();
    }
}

fn next_to_fold(
    regions: &Regions,
    parents: &BTreeMap<usize, usize>,
    is_small: &dyn Fn(usize, &Region) -> bool,
    most: usize,
) -> Option<usize> {
    let cost = |bone: &usize| {
        let [own, parent] = [&regions[bone], &regions[&parents[bone]]];
        own.area * parent.area / (own.area + parent.area)
            * own.centre().distance_squared(parent.centre())
    };
    let cheaper = |a: &usize, b: &usize| cost(a).total_cmp(&cost(b));
    // The root has nothing to fold into, so a small one takes in a child.
    let is_due = |bone: &usize| {
        let parent = parents[bone];
        let is_under_root = !parents.contains_key(&parent);
        is_small(*bone, &regions[bone]) || (is_under_root && is_small(parent, &regions[&parent]))
    };
    let small = parents.keys().copied().filter(is_due).min_by(cheaper);
    small.or_else(|| parents.keys().copied().min_by(cheaper).filter(|_| regions.len() > most))
}
