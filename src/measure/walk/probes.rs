//! The points of a level at which a walker is tried: along the edges at which a surface bends or ends, and
//! in the middle of faces. They are found once for each mesh, and thinned on a grid.

use std::sync::Arc;

use forge_geometry::{Aabb, Crease, Mesh, Triangle, axis_lengths, creases};
use glam::{DMat3, DVec3, I8Vec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::course::level;
use super::scenery::Scenery;
use crate::Walker;

/// In radii: the spacing of probes. Nothing that a walker fits through lies between two.
const PITCH: f64 = 0.7;
/// Past this many on one mesh they are spread more thinly, so that a tiny walker cannot take for ever.
const MOST_PROBES: f64 = 2e6;
/// It bears on speed alone.
const PROBES_PER_TASK: usize = 4096;
/// In pitches: the middle of a face with no longer edge stands for its smooth edges too. The middles of two such faces are
/// at most two thirds of this apart, which is less than the walker's width.
const SMALL_FACE: f64 = 4.0;

#[derive(Clone, Copy)]
pub struct Probe {
    pub point: DVec3,
    /// Of its face.
    pub normal: DVec3,
    /// On a sharp edge: the direction across that, in the face's plane and away from the face.
    pub beyond: Option<DVec3>,
    /// The face's far corner. A wall is met by a walker on any floor between this and the point.
    apex: DVec3,
}

/// A place from which to walk up to a face.
#[derive(Clone, Copy)]
pub struct Obstacle {
    /// On a floor, half a radius from the face.
    pub foot: DVec3,
    /// Level, and away from the face.
    pub away: DVec3,
}

impl Obstacle {
    /// It bears on speed, and on how often one passage is walked.
    pub const PER_TASK: usize = 8192;
}

pub struct Probes<'a> {
    scenery: &'a Scenery,
    walker: Walker,
    /// In a mesh's own axes, by its allocation and the power of two that is over its scale.
    by_mesh: FxHashMap<(usize, i32), Vec<Probe>>,
}

impl<'a> Probes<'a> {
    pub fn of(scenery: &'a Scenery, walker: Walker) -> Self {
        Self::of_items(scenery, walker, 0..scenery.count())
    }

    pub fn of_items(
        scenery: &'a Scenery,
        walker: Walker,
        items: impl IntoIterator<Item = usize>,
    ) -> Self {
        let distinct: FxHashMap<_, usize> =
            items.into_iter().map(|item| (key(scenery, item), item)).collect();
        let of_mesh = |((address, exponent), item): ((usize, i32), usize)| {
            let pitch = libm::ldexp(PITCH * walker.radius, -exponent);
            ((address, exponent), on_mesh(scenery.placed(item).0, pitch))
        };
        Self { scenery, walker, by_mesh: distinct.into_par_iter().map(of_mesh).collect() }
    }

    /// Keeps those that stand for a place which is wanted: the upright from the probe to the height of its apex, in the mesh's own axes.
    pub fn retain(&mut self, is_wanted: impl Fn(Aabb) -> bool) {
        for probes in self.by_mesh.values_mut() {
            probes.retain(|it| is_wanted(Aabb::around([it.point, it.point.with_y(it.apex.y)])));
        }
    }

    /// In world space.
    pub fn on(&self, item: usize) -> impl Iterator<Item = Probe> {
        self.placed(item, &self.by_mesh[&key(self.scenery, item)])
    }

    /// The same, in runs that threads can share.
    pub fn in_runs_on(
        &self,
        item: usize,
    ) -> impl IndexedParallelIterator<Item = impl Iterator<Item = Probe> + Send> {
        let runs = self.by_mesh[&key(self.scenery, item)].par_chunks(PROBES_PER_TASK);
        runs.map(move |run| self.placed(item, run))
    }

    fn placed(&self, item: usize, probes: &[Probe]) -> impl Iterator<Item = Probe> + Send {
        let (_, world) = self.scenery.placed(item);
        let DMat3 { x_axis, y_axis, z_axis } = world.matrix3;
        let cofactors =
            DMat3::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis));
        let side = if world.matrix3.determinant() < 0.0 { -1.0 } else { 1.0 };
        probes.iter().filter_map(move |probe| {
            Some(Probe {
                point: world.transform_point3(probe.point),
                normal: (cofactors * probe.normal * side).try_normalize()?,
                beyond: probe.beyond.map(|it| world.transform_vector3(it).normalize_or_zero()),
                apex: world.transform_point3(probe.apex),
            })
        })
    }

    /// The places from which a walker could bump into the item. `floors` gives the heights of the floors at
    /// a point, between two heights.
    pub fn obstacles(
        &self,
        item: usize,
        floors: impl Fn(DVec3, [f64; 2]) -> Vec<f64> + Sync,
    ) -> Vec<Obstacle> {
        let Walker { radius, height, .. } = self.walker;
        let floor_cosine = self.walker.floor_cosine();
        let size = DVec3::new(PITCH * radius, height / 2.0, PITCH * radius);
        let cell = |at: DVec3, away: DVec3| ((at / size).floor().as_i64vec3(), compass(away));
        let mut probed = FxHashSet::default();
        let mut places = Vec::new();
        for Probe { point, normal, beyond, apex } in self.on(item) {
            let front = (normal.y < floor_cosine).then_some(normal);
            let back = front.filter(|_| self.scenery.is_two_sided(item)).map(|front| -front);
            let heights = [point.y.min(apex.y) - height - radius / 2.0, point.y.max(apex.y)];
            for away in [front, back, beyond].into_iter().flatten().filter_map(level) {
                let at = point + away * (radius / 2.0);
                if probed.insert((cell(at, away), (apex.y / size.y).floor() as i64)) {
                    places.push((at, away, heights));
                }
            }
        }
        let on_floors = |&(at, away, heights): &(DVec3, DVec3, [f64; 2])| {
            floors(at, heights).into_iter().map(move |it| Obstacle { foot: at.with_y(it), away })
        };
        let runs = places.par_iter().with_min_len(PROBES_PER_TASK);
        let mut obstacles: Vec<Obstacle> = runs.flat_map_iter(on_floors).collect();
        let mut stood_on = FxHashSet::default();
        obstacles.retain(|it| stood_on.insert(cell(it.foot, it.away)));
        obstacles
    }
}

fn key(scenery: &Scenery, item: usize) -> (usize, i32) {
    let (mesh, world) = scenery.placed(item);
    // A scale of one, give or take rounding, gets the exponent 0.
    let (_, exponent) = libm::frexp(0.999 * axis_lengths(world.matrix3).max_element());
    (Arc::as_ptr(mesh).addr(), exponent)
}

/// The nearest of the 26 directions to a cell's neighbours.
fn compass(direction: DVec3) -> I8Vec3 {
    (1.3 * direction).round().as_i8vec3()
}

fn on_mesh(mesh: &Mesh, pitch: f64) -> Vec<Probe> {
    let triangles: Vec<Triangle> = mesh.triangles().collect();
    let is_on_small_face = |Crease { ends: [from, to], apex, .. }: &Crease| {
        [from - to, apex - from, apex - to].iter().all(|edge| edge.length() <= SMALL_FACE * pitch)
    };
    let edges = creases(&triangles).filter(|edge| edge.is_sharp || !is_on_small_face(edge));
    let length: f64 = edges.clone().map(|edge| edge.length()).sum();
    let spacing = pitch.max(length / MOST_PROBES);
    let along_edge = |Crease { ends: [from, to], apex, normal, is_sharp }| {
        let beyond = is_sharp.then(|| (to - from).cross(normal).normalize_or_zero());
        let count = (from.distance(to) / spacing).ceil();
        let point = move |number: u32| from.lerp(to, (f64::from(number) + 0.5) / count);
        (0..count as u32).map(move |number| Probe { point: point(number), normal, beyond, apex })
    };
    let in_middle = |triangle: &Triangle| {
        let point = triangle.centre();
        Probe { point, normal: triangle.normal(), beyond: None, apex: point }
    };
    let mut taken = FxHashSet::default();
    let is_first_in_cell = |probe: &Probe| {
        let cell = |point: DVec3, size: f64| (point / size).floor().as_ivec3();
        let reach = cell(probe.apex - probe.point + 2.0 * pitch, 4.0 * pitch);
        taken.insert((
            cell(probe.point, pitch),
            reach,
            compass(probe.normal),
            probe.beyond.map(compass),
        ))
    };
    let all = edges.flat_map(along_edge).chain(triangles.iter().map(in_middle));
    all.filter(is_first_in_cell).collect()
}
