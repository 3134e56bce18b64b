//! Points in the air of rooms and cavities, which no convex shape may hold.
//!
//! A hull whose faces all lie on the art may still fill a room. Proving that it does not is dear, so
//! each candidate is only tried against these points, and the final union is put to the proof.

use forge_geometry::distance::Reach;
use forge_geometry::{Aabb, Art, Bvh, Mesh, Plane, Triangle};
use glam::DVec3;

/// Rays are cast from about this many faces.
const MOST_RAYS: usize = 1500;

pub struct Pockets {
    /// Each with its distance from the art.
    points: Vec<(DVec3, f64)>,
    tree: Bvh,
}

impl Pockets {
    /// The middle of the way from a face to what stands opposite it, where that is farther than `least`
    /// from the art; and `known`, which an earlier proof has found.
    pub fn of(art: &Art, skin: &Mesh, reach: Option<Reach>, least: f64, known: &[DVec3]) -> Self {
        let outline = art.outline();
        let across = |face: Triangle, side: f64| {
            let direction = face.normal() * side;
            let start = face.centre() + direction * least;
            let hit = outline.cast(start, direction, f64::MAX)?;
            Some(face.centre().midpoint(hit.point))
        };
        let faces = skin.triangles().step_by(skin.faces.len() / MOST_RAYS + 1);
        let middles = faces.flat_map(|face| [1.0, -1.0].map(|side| across(face, side))).flatten();
        let is_air = |point: &DVec3| {
            !art.solid().fillable().encloses(*point)
                && reach.is_none_or(|reach| reach.covers(*point, DVec3::ZERO))
        };
        let with_distance = |point: DVec3| (point, outline.nearest(point, 0).distance);
        let mut points: Vec<(DVec3, f64)> =
            middles.filter(is_air).chain(known.iter().copied()).map(with_distance).collect();
        points.retain(|&(_, distance)| distance > least);
        Self { tree: Bvh::new(points.len(), |index| Aabb::around([points[index].0])), points }
    }

    /// The deepest of the points that a convex mesh holds, if that is beyond `tolerance`.
    pub fn held_by(&self, convex: &Mesh, tolerance: f64) -> Option<DVec3> {
        let planes: Vec<Plane> = convex.triangles().map(|face| face.plane()).collect();
        let near = self.tree.items_in(convex.bounds()).map(|index| self.points[index]);
        let held = near.filter(|&(point, distance)| {
            distance > tolerance && planes.iter().all(|plane| plane.height(point) < 0.0)
        });
        held.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(point, _)| point)
    }
}
