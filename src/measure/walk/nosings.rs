//! The front edges of steps: straight, level edges beyond which the ground drops.

use forge_geometry::{Aabb, Bvh, Triangle, UnionFind, position_key};
use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::scenery::Scenery;
use crate::Walker;

/// The cosine of 2.5°, within which a tread is level and two edges are parallel.
const ALIGNED_COSINE: f64 = 0.999;
/// In radii: edges and treads that are this near are flush.
pub const FLUSH: f64 = 0.03;
/// In radii: a nosing runs on over a gap that the walker would bridge, as between planks or at a notch.
const PLANK_GAP: f64 = 2.0;
/// In radii: how far in front of a nosing the tread below is looked for, past any bevel.
const LOOK_AHEAD: f64 = 0.5;
/// In radii: a lower step is a joint in the paving.
const LEAST_RISE: f64 = 0.15;
/// In heights of the walker. The stairs of stylised kits rise half a metre a step, and are meant to be walked.
const MOST_RISE: f64 = 1.0 / 3.0;

#[derive(Clone, Copy)]
pub struct Nosing {
    /// From left to right, as one who climbs the step sees it.
    pub ends: [DVec3; 2],
    pub item: usize,
}

impl Nosing {
    pub fn middle(&self) -> DVec3 {
        self.ends[0].midpoint(self.ends[1])
    }

    pub fn along(&self) -> DVec3 {
        (self.ends[1] - self.ends[0]).with_y(0.0).normalize_or_zero()
    }

    /// Level, and down the stairs.
    pub fn outward(&self) -> DVec3 {
        self.along().cross(DVec3::Y)
    }

    pub fn length(&self) -> f64 {
        self.ends[0].distance(self.ends[1])
    }

    /// How far under `point`, which is on it, the ground in front lies. `None` if that is over a step.
    pub fn rise_at(&self, point: DVec3, scenery: &Scenery, walker: Walker) -> Option<f64> {
        let ahead = point + self.outward() * (LOOK_AHEAD * walker.radius);
        Some(point.y - scenery.top(ahead, most_rise(walker))?.point.y)
    }
}

pub fn most_rise(walker: Walker) -> f64 {
    (MOST_RISE * walker.height).max(walker.step + FLUSH * walker.radius)
}

pub fn least_rise(walker: Walker) -> f64 {
    LEAST_RISE * walker.radius
}

/// Each is at least a radius long.
pub fn nosings(scenery: &Scenery, walker: Walker) -> Vec<Nosing> {
    let drops = |edge: &Nosing| {
        let drops_at = |share: f64| {
            let point = edge.ends[0].lerp(edge.ends[1], share);
            let behind = point - edge.outward() * (FLUSH * walker.radius);
            let is_covered = |top: super::Hit| top.point.y > point.y + FLUSH * walker.radius;
            edge.rise_at(point, scenery, walker).is_none_or(|rise| rise >= least_rise(walker))
                && !scenery.top(behind, most_rise(walker)).is_some_and(is_covered)
        };
        [0.5, 0.1, 0.9].into_iter().any(drops_at)
    };
    let items = (0..scenery.count()).into_par_iter();
    let edges: Vec<Nosing> =
        items.flat_map_iter(|item| tread_edges(scenery, item).into_iter().filter(drops)).collect();
    let mut nosings = joined(&edges, walker.radius);
    nosings.retain(|nosing| nosing.length() >= walker.radius);
    nosings
}

/// The outlines of the item's level faces.
fn tread_edges(scenery: &Scenery, item: usize) -> Vec<Nosing> {
    let (mesh, world) = scenery.placed(item);
    let treads = mesh.placed(world).filter(|face| face.normal().y >= ALIGNED_COSINE);
    let edges: Vec<[DVec3; 2]> = treads.flat_map(|face: Triangle| face.edges()).collect();
    let bits = |ends: [DVec3; 2]| ends.map(position_key);
    let all: FxHashSet<_> = edges.iter().map(|&ends| bits(ends)).collect();
    let outline = edges.into_iter().filter(|&[from, to]| !all.contains(&bits([to, from])));
    outline.map(|ends| Nosing { ends, item }).collect()
}

/// Makes one of edges that continue each other.
fn joined(edges: &[Nosing], radius: f64) -> Vec<Nosing> {
    let tree = Bvh::new(edges.len(), |edge| Aabb::around(edges[edge].ends));
    let mut lines = UnionFind::new(edges.len());
    for (index, edge) in edges.iter().enumerate() {
        let near = Aabb::around(edge.ends).grown(PLANK_GAP * radius);
        for other in tree.items_in(near).filter(|&other| other < index) {
            let is_on_line = |end: &DVec3| {
                (end - edge.ends[0]).reject_from_normalized(edge.along()).length() <= FLUSH * radius
            };
            if Aabb::around(edges[other].ends).overlaps(&near)
                && edges[other].along().dot(edge.along()) >= ALIGNED_COSINE
                && edges[other].ends.iter().all(is_on_line)
            {
                lines.join(index, other);
            }
        }
    }
    let whole = |line: Vec<usize>| {
        let first = edges[line[0]];
        let mut ends: Vec<DVec3> = line.iter().flat_map(|&edge| edges[edge].ends).collect();
        ends.sort_by(|a, b| a.dot(first.along()).total_cmp(&b.dot(first.along())));
        Nosing { ends: [ends[0], ends[ends.len() - 1]], ..first }
    };
    lines.groups().into_iter().map(whole).collect()
}
