//! A surface as thin convex pieces, for engines that take no triangle mesh.
//!
//! Triangles that lie in one plane are joined for as long as their outline stays convex (Hertel and Mehlhorn 1983, "Fast
//! triangulation of simple polygons"). Each polygon is then thickened downward, so that floors stay exact. Where that would
//! narrow a passage too far, it is thickened less, or the other way.

use std::sync::Arc;

use forge_asset::{Hull, Shape};
use forge_geometry::{Leg, Mesh, Passages, Transform, Triangle, convex_hull};
use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};

use super::demands::{Demand, Limits};
use super::mending::Mends;
use super::reduction::Reduction;
use crate::plan::{Job, Shapes};
use crate::remark::Note;

/// Of the tolerance, and at most in metres: the thickness of a slab. A thicker one would narrow the ways behind it.
const THICKNESS_SHARE: f64 = 0.25;
const MOST_THICKNESS: f64 = 0.003;
/// Of the thickness: how far from its plane a corner of a polygon may lie. It is under a floor's tolerance.
const FLATNESS: f64 = 0.01;
/// Upward, in thicknesses: for a slab beside a passage. They are thin, since a sheet may have another passage behind it.
const OTHER_THICKENINGS: [f64; 2] = [-0.25, 0.25];

/// A surface whose slabs are within its job's tolerance, and which can still be mended.
pub struct Slabs<'a> {
    job: &'a Job,
    reduction: Reduction<'a>,
}

impl<'a> Slabs<'a> {
    pub fn new(job: &'a Job, demands: &'a [Demand]) -> Self {
        let thickness = (THICKNESS_SHARE * job.tolerance).min(MOST_THICKNESS);
        let limits = Limits::within(job.tolerance - 1.1 * thickness, job.recipe.clearance.walker);
        let mut reduction = Reduction::new(job, demands, Limits { berth: thickness, ..limits });
        reduction.run(0);
        Self { job, reduction }
    }

    pub fn mend(&mut self, mends: Mends, round: usize) {
        self.reduction.mend(mends, round);
    }

    pub fn shapes(&self, most_vertices: usize) -> Shapes {
        let Self { job, reduction } = self;
        let thickness = reduction.limits().berth;
        let slabs =
            slabs(&reduction.mesh(), job.ups[0], thickness, most_vertices, reduction.passages());
        let hulls = slabs.into_iter().map(|slab| Hull::of(Arc::new(job.space.leave(slab))));
        let placed = |hull| (Shape::Hull(Arc::new(hull)), Transform::IDENTITY);
        Shapes {
            placed: hulls.filter(|hull| !hull.is_flat).map(placed).collect(),
            notes: vec![Note::Slabs],
            ..Shapes::default()
        }
    }
}

/// Each has at most `most_vertices`, or a triangle's six.
fn slabs(
    mesh: &Mesh,
    up: DVec3,
    thickness: f64,
    most_vertices: usize,
    passages: &Passages,
) -> Vec<Mesh> {
    // Turned upward, a face and its back are one.
    let upward = |&[a, b, c]: &[u32; 3]| {
        let askew = up + DVec3::new(0.31, 0.0, 0.17) * 1e-3;
        let mut face =
            if mesh.triangle([a, b, c]).normal().dot(askew) < 0.0 { [a, c, b] } else { [a, b, c] };
        let lowest = (0..3).min_by_key(|&corner| face[corner]).unwrap_or(0);
        face.rotate_left(lowest);
        face
    };
    let mut seen = FxHashSet::default();
    let faces = Vec::from_iter(mesh.faces.iter().map(upward).filter(|&face| seen.insert(face)));
    let edges =
        faces.iter().zip(0..).flat_map(|(&it, face)| Mesh::edges_of(it).map(|edge| (edge, face)));
    let along: FxHashMap<[u32; 2], usize> = edges.collect();

    let at = |vertex: u32| mesh.vertices[vertex as usize];
    let mut is_taken = vec![false; faces.len()];
    let mut slabs = Vec::new();
    for first in 0..faces.len() {
        if std::mem::replace(&mut is_taken[first], true) {
            continue;
        }
        let plane = mesh.triangle(faces[first]).plane();
        let turns_left =
            |[a, b, c]: [u32; 3]| (at(b) - at(a)).cross(at(c) - at(b)).dot(plane.normal) >= 0.0;
        let mut outline = faces[first].to_vec();
        let mut edge = 0;
        while edge < outline.len() && 2 * (outline.len() + 1) <= most_vertices {
            let count = outline.len();
            let [before, from, to, after] =
                [count - 1, 0, 1, 2].map(|it| outline[(edge + it) % count]);
            let joined =
                along.get(&[to, from]).filter(|&&face| !is_taken[face]).and_then(|&face| {
                    let apex = faces[face].into_iter().find(|&it| it != from && it != to)?;
                    let fits = plane.height(at(apex)).abs() <= FLATNESS * thickness
                        && [[before, from, apex], [from, apex, to], [apex, to, after]]
                            .into_iter()
                            .all(turns_left);
                    fits.then_some((face, apex))
                });
            match joined {
                Some((face, apex)) => {
                    is_taken[face] = true;
                    outline.insert(edge + 1, apex);
                }
                None => edge += 1,
            }
        }
        let thickened = |share: f64| {
            let offset = share * thickness * plane.normal;
            convex_hull(&Vec::from_iter(outline.iter().flat_map(|&it| [at(it), at(it) + offset])))
        };
        // A sliver that has no volume lies within rounding of its neighbours.
        let Some(downward) = thickened(-1.0) else { continue };
        let polygon = Vec::from_iter(
            outline.windows(2).skip(1).map(|it| mesh.triangle([outline[0], it[0], it[1]])),
        );
        // A leg that the polygon itself stands in says nothing of which side is the better.
        let is_clear = |leg: &&Leg| intrusion(polygon.iter().copied(), leg) <= 0.0;
        let legs =
            Vec::from_iter(passages.near(downward.bounds().grown(thickness)).filter(is_clear));
        let worst = |slab: &Mesh| {
            legs.iter().map(|leg| intrusion(slab.triangles(), leg)).fold(0.0, f64::max)
        };
        let others = (worst(&downward) > 0.0).then_some(OTHER_THICKENINGS);
        let choices =
            std::iter::once(downward).chain(others.into_iter().flatten().filter_map(thickened));
        slabs.extend(choices.min_by(|a, b| worst(a).total_cmp(&worst(b))));
    }
    slabs
}

/// How far the faces reach into the leg.
fn intrusion(faces: impl Iterator<Item = Triangle>, leg: &Leg) -> f64 {
    faces.map(|face| leg.kept_radius() - face.nearest_to_segment(leg.ends()).1).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use forge_geometry::Primitive;

    use super::*;

    #[test]
    fn a_box_with_both_windings_is_six_slabs_and_none_stands_over_its_top() {
        let mut mesh = Primitive::Box { size: DVec3::splat(2.0) }.tessellate(1.0).0;
        mesh.faces.extend(mesh.faces.clone().into_iter().map(|[a, b, c]| [a, c, b]));
        let slabs = slabs(&mesh, DVec3::Y, 0.01, 32, &Passages::default());
        assert_eq!(slabs.len(), 6);
        assert!(
            slabs.iter().all(|it| (it.volume() - 0.04).abs() < 1e-9 && it.bounds().max.y <= 1.0)
        );
    }

    #[test]
    fn a_wall_is_thickened_away_from_a_passage_on_either_side() {
        let vertices = vec![DVec3::ZERO, DVec3::Y, DVec3::Z];
        let wall = Mesh { vertices, faces: vec![[0, 1, 2]] };
        for side in [-1.0, 1.0] {
            let centre = DVec3::new(0.301 * side, 0.2, 0.2);
            let passages = Passages::from_iter([Leg::new([centre; 2], 0.3, 0.301)]);
            let slab = &slabs(&wall, DVec3::Y, 0.01, 32, &passages)[0];
            assert!(slab.bounds().centre().x * side < 0.0);
        }
    }
}
