//! Which links an engine tests against each other, where they meet, and how far a joint gets before they do.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use forge_asset::Shape;
use forge_geometry::{Aabb, Bvh, Mesh, convex_hull};
use glam::DAffine3;
use rayon::prelude::*;

use super::crossing::Skin;
use super::gap::Convex;
use super::poses::{Kinematics, STEPS, Sweep};
use crate::robot::{Dialect, Geom, Link, Robot};

/// In metres. In MuJoCo a shallower contact hardly holds a joint back.
pub const HOLDING_DEPTH: f64 = 2e-4;

/// An eighth of the way to the end of a range. The knuckles of common hands meet their palms within a twentieth.
const EARLY_STEP: usize = STEPS / 8;

/// Of links, the lower first.
pub type Pair = [usize; 2];

/// A convex collision shape, in its link's axes.
#[derive(Clone)]
pub struct Solid {
    pub convex: Convex,
    /// As in [`Geom`].
    pub masks: [u32; 2],
    pub margin: f64,
    pub is_ground: bool,
}

struct LinkArt {
    skin: Skin,
    /// `None` for flat art.
    hull: Option<Convex>,
}

/// Of a robot's own shapes and its art.
pub struct Contacts<'a> {
    pub robot: &'a Robot,
    pub kinematics: Kinematics<'a>,
    /// By link.
    pub solids: Vec<Vec<Solid>>,
    /// By link: whether it collides at all. A cook adds those that it gives their first shapes.
    pub collides: Vec<bool>,
    /// Beside those of the robot.
    pub excluded: BTreeSet<Pair>,
    /// By link: the highest link above it that is not the world.
    roots: Vec<usize>,
    art: Vec<OnceLock<Option<LinkArt>>>,
    /// Of the links that have a triangle mesh among their shapes: all those shapes as one.
    meshes: Vec<Option<Skin>>,
}

/// The pairs of links whose boxes overlap in a pose. `bounds` are in each link's axes.
pub fn near_pairs(bounds: &[Aabb], pose: &[DAffine3]) -> Vec<Pair> {
    let links = Vec::from_iter((0..bounds.len()).filter(|&it| bounds[it].overlaps(&bounds[it])));
    let boxes = Vec::from_iter(links.iter().map(|&link| bounds[link].transformed(pose[link])));
    let tree = Bvh::new(boxes.len(), |item| boxes[item]);
    let mut pairs = Vec::new();
    for (own, &bounds) in boxes.iter().enumerate() {
        let others = tree.items_in(bounds).filter(|&it| it > own && boxes[it].overlaps(&bounds));
        pairs.extend(others.map(|other| [links[own], links[other]]));
    }
    pairs.sort_unstable();
    pairs
}

impl Solid {
    fn of(geom: &Geom) -> Option<Self> {
        let convex = Convex::of(&geom.shape(), geom.place)?;
        Some(Self { convex, masks: geom.masks, margin: geom.margin, is_ground: geom.is_ground() })
    }

    pub fn bounds_of<'s>(solids: impl Iterator<Item = &'s Self>) -> Aabb {
        solids.map(|it| it.convex.bounds().grown(it.margin)).fold(Aabb::EMPTY, Aabb::union)
    }
}

fn shapes_as_skin(link: &Link) -> Option<Skin> {
    let outline = |geom: &Geom| match geom.shape() {
        Shape::Hull(hull) => hull.boundary.clone().transformed(geom.place),
        _ => geom.drawn(),
    };
    Skin::of(link.solids().map(outline))
}

impl<'a> Contacts<'a> {
    pub fn of(robot: &'a Robot) -> Self {
        let links = &robot.links;
        let solids = |link: &Link| {
            link.geoms.iter().filter(|it| it.is_collision).filter_map(Solid::of).collect()
        };
        let has_meshes = links.iter().flat_map(Link::solids).any(|geom| geom.is_concave);
        let mut roots = vec![0; links.len()];
        for (index, link) in links.iter().enumerate() {
            roots[index] = if link.parent == 0 { index } else { roots[link.parent] };
        }
        Self {
            robot,
            kinematics: Kinematics::of(robot),
            solids: links.par_iter().map(solids).collect(),
            collides: links.iter().map(|link| link.solids().next().is_some()).collect(),
            excluded: BTreeSet::new(),
            roots,
            art: links.iter().map(|_| OnceLock::new()).collect(),
            meshes: links.iter().map(|it| has_meshes.then(|| shapes_as_skin(it))?).collect(),
        }
    }

    /// Whether they belong to one machine, and neither is a loose object or the scenery round it.
    pub fn are_one_machine(&self, [a, b]: Pair) -> bool {
        self.roots[a] == self.roots[b] || (a == 0 && self.robot.dialect == Dialect::Urdf)
    }

    /// How many moving bodies down from one the other hangs, if it does.
    pub fn joints_between(&self, pair: Pair) -> Option<usize> {
        let links = &self.robot.links;
        let [upper, lower] = pair.map(|link| links[link].weld);
        let (upper, lower) = (upper.min(lower), upper.max(lower));
        let above = |&weld: &usize| (weld > upper).then(|| links[links[weld].parent].weld);
        let steps = std::iter::successors(Some(lower), above).position(|weld| weld == upper);
        steps.filter(|_| self.are_one_machine(pair))
    }

    /// Whether their meeting would stop a joint. Those who read URDF, but for MuJoCo, pass over a link and its parent.
    pub fn can_stop(&self, pair: Pair) -> bool {
        let is_passed = self.robot.dialect == Dialect::Urdf && self.joints_between(pair) == Some(1);
        pair.iter().all(|&link| self.collides[link])
            && self.are_one_machine(pair)
            && self.robot.may_touch(pair)
            && !self.excluded.contains(&pair)
            && !is_passed
    }

    pub fn are_tested(&self, pair: Pair, [a, b]: [&Solid; 2]) -> bool {
        let agree = (a.masks[0] & b.masks[1]) | (b.masks[0] & a.masks[1]) != 0;
        (agree || self.robot.paired.contains(&pair)) && !(a.is_ground && b.is_ground)
    }

    /// How far the deepest two of these shapes lie within their margins. It is not positive if they are free.
    pub fn depth_of(&self, pair: Pair, solids: [&[Solid]; 2], worlds: [DAffine3; 2]) -> f64 {
        let all = solids[0].iter().flat_map(|a| solids[1].iter().map(move |b| [a, b]));
        let depth = |[a, b]: [&Solid; 2]| {
            let margin = a.margin + b.margin;
            let gap = a.convex.at(worlds[0]).gap_within(&b.convex.at(worlds[1]), margin);
            gap.map_or(0.0, |gap| margin - gap.width)
        };
        all.filter(|&both| self.are_tested(pair, both)).map(depth).fold(0.0, f64::max)
    }

    /// Of their own shapes. Triangle meshes have no depth, and count as deep wherever they cross.
    pub fn depth(&self, pair @ [a, b]: Pair, worlds: [DAffine3; 2]) -> f64 {
        let is_concave = |link: usize| self.robot.links[link].solids().any(|it| it.is_concave);
        match (&self.meshes[a], &self.meshes[b]) {
            (Some(own), Some(other)) if is_concave(a) || is_concave(b) => {
                let crosses = own.meets(other, worlds[1].inverse() * worlds[0]);
                if crosses { 1.0 } else { 0.0 }
            }
            _ => self.depth_of(pair, [&self.solids[a], &self.solids[b]], worlds),
        }
    }

    fn art(&self, link: usize) -> Option<&LinkArt> {
        let made = self.art[link].get().or_else(|| {
            // Not `get_or_init`: building a surface may take up other work of this thread pool, which may ask for it again.
            let skin = Skin::of(self.robot.links[link].art().map(Geom::drawn));
            _ = self.art[link].set(skin.map(|skin| {
                let corners = Vec::from_iter(skin.surface().triangles().iter().flat_map(|it| it.0));
                let hull = convex_hull(&corners)
                    .map(|Mesh { vertices, .. }| Convex::around(vertices, 0.0));
                LinkArt { skin, hull }
            }));
            self.art[link].get()
        });
        made?.as_ref()
    }

    /// A link without art is stood for by its shapes.
    pub fn art_meets(&self, pair: Pair, worlds: [DAffine3; 2]) -> bool {
        let [Some(a), Some(b)] = pair.map(|link| self.art(link)) else {
            return self.depth(pair, worlds) > HOLDING_DEPTH;
        };
        let hulls = a.hull.as_ref().zip(b.hull.as_ref());
        let are_apart = hulls.is_some_and(|(a, b)| a.at(worlds[0]).is_apart(&b.at(worlds[1]), 0.0));
        !are_apart && a.skin.meets(&b.skin, worlds[1].inverse() * worlds[0])
    }

    /// About the least distance between their art, if both have some.
    pub fn art_gap(&self, pair: Pair, worlds: [DAffine3; 2]) -> Option<f64> {
        let [a, b] = pair.map(|link| self.art(link));
        Some(a?.skin.distance_to(&b?.skin, worlds[1].inverse() * worlds[0]))
    }

    /// Whether the two lie at a joint, and their art meets at rest or as soon as the joint turns, whichever way. Its author gave it
    /// its range all the same, as for a knuckle that is drawn snug in its palm.
    pub fn overlap_by_design(&self, pair: Pair, sweep: &Sweep) -> bool {
        let meets_at = |side: usize, step: usize| {
            let pose = self.kinematics.in_sweep(sweep, side, step);
            self.art_meets(pair, pair.map(|link| pose[link]))
        };
        let meets_at_once =
            || sweep.joint.range.is_some() && sweep.sides().all(|side| meets_at(side, EARLY_STEP));
        self.joints_between(pair).is_some_and(|joints| joints <= 2)
            && sweep.parts(pair)
            && (meets_at(0, 0) || meets_at_once())
    }

    /// How many steps a sweep takes before art meets that was apart at its start, and does not overlap by design.
    pub fn steps_of_art(&self, sweep: &Sweep, side: usize) -> usize {
        let bounds = |link: usize| match self.collides[link].then(|| self.art(link)) {
            Some(Some(art)) => art.skin.surface().bounds(),
            _ => self.bounds(link),
        };
        let bounds = Vec::from_iter((0..self.solids.len()).map(bounds));
        let mut by_design = BTreeMap::new();
        let depth = |pair, worlds| {
            let is_meant =
                *by_design.entry(pair).or_insert_with(|| self.overlap_by_design(pair, sweep));
            if !is_meant && self.art_meets(pair, worlds) { 1.0 } else { 0.0 }
        };
        self.first_stop(sweep, side, &bounds, depth).map_or(STEPS, |(steps, _)| steps)
    }

    /// How many steps a sweep takes before its shapes stop it, and the links that do. `None` if it reaches its end.
    pub fn stop_by_shapes(&self, sweep: &Sweep, side: usize) -> Option<(usize, Pair)> {
        let bounds = Vec::from_iter((0..self.solids.len()).map(|link| self.bounds(link)));
        self.first_stop(sweep, side, &bounds, |pair, worlds| self.depth(pair, worlds))
    }

    fn bounds(&self, link: usize) -> Aabb {
        let of_meshes = self.meshes[link].as_ref().map_or(Aabb::EMPTY, |it| it.surface().bounds());
        Solid::bounds_of(self.solids[link].iter().filter(|it| !it.is_ground)).union(of_meshes)
    }

    /// Links that overlap at the start stop it once they go deeper. In URDF they never do, since a planner's set-up leaves such
    /// pairs out.
    fn first_stop(
        &self,
        sweep: &Sweep,
        side: usize,
        bounds: &[Aabb],
        mut depth: impl FnMut(Pair, [DAffine3; 2]) -> f64,
    ) -> Option<(usize, Pair)> {
        let start = self.kinematics.in_sweep(sweep, side, 0);
        let mut at_start = BTreeMap::new();
        (1..=STEPS).find_map(|step| {
            let pose = self.kinematics.in_sweep(sweep, side, step);
            let stops = |&pair: &Pair| {
                let before =
                    *at_start.entry(pair).or_insert_with(|| depth(pair, pair.map(|it| start[it])));
                let is_left_out = before > HOLDING_DEPTH && self.robot.dialect == Dialect::Urdf;
                let allowed = if before > HOLDING_DEPTH { before } else { 0.0 } + HOLDING_DEPTH;
                !is_left_out && depth(pair, pair.map(|it| pose[it])) > allowed
            };
            let pairs = near_pairs(bounds, &pose).into_iter();
            let stop = pairs.filter(|&it| sweep.parts(it) && self.can_stop(it)).find(stops)?;
            Some((step - 1, stop))
        })
    }
}
