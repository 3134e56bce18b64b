//! Finds the bones of hair and cloth: a VRM's springs and, in any skeleton, chains whose skin is a sheet.

use std::collections::{BTreeMap, BTreeSet};

use forge_asset::Asset;
use forge_geometry::{Aabb, spread_of};

use super::humanoid::Humanoid;
use super::region::{Region, Regions};

/// Normals that sum to this share of the area are those of one side. Half a tube has 0.64, and a whole one 0.
const ONE_SIDED: f64 = 0.6;
/// A region that is thinner than this share of its width is a sheet with two sides. A palm has about 0.3.
const THIN: f64 = 0.1;

pub fn loose_bones(
    asset: &Asset,
    joints: &BTreeSet<usize>,
    regions: &Regions,
    declared: Option<&Humanoid>,
) -> BTreeSet<usize> {
    // For each joint, the sheets at or below it. `None` once there is flesh among them.
    let mut sheets = BTreeMap::<usize, Option<usize>>::new();
    for (&bone, region) in regions {
        let is_sheet = is_sheet(region);
        for above in asset.lineage(bone) {
            let count = sheets.entry(above).or_insert(Some(0));
            *count = count.filter(|_| is_sheet).map(|count| count + 1);
        }
    }
    // One sheet alone may be a cheek or a shoulder blade. A chain must hang from flesh, or it is all there is.
    let is_chain = |node: usize| {
        let hangs =
            asset.nodes[node].parent.is_some_and(|parent| sheets.get(&parent) == Some(&None));
        hangs && sheets.get(&node).copied().flatten().is_some_and(|count| count > 1)
    };
    let springs = asset.avatar.iter().flat_map(|avatar| avatar.joints());
    let springs = BTreeSet::from_iter(springs.map(|joint| joint.node));
    let is_human = |node: usize| declared.is_some_and(|humanoid| humanoid.name_of(node).is_some());
    let is_loose = |&joint: &usize| {
        let mut lineage = asset.lineage(joint).take_while(|&above| !is_human(above));
        lineage.any(|above| springs.contains(&above) || is_chain(above))
    };
    joints.iter().copied().filter(is_loose).collect()
}

fn is_sheet(region: &Region) -> bool {
    let (_, axes) = spread_of(&region.points);
    let size = Aabb::around(region.points.iter().map(|&point| axes.transpose() * point)).size();
    region.facing.length() > ONE_SIDED * region.area || size.z < THIN * size.y
}
