//! Whether two triangle meshes pass into each other. Faces that only lie flush do not.

use forge_geometry::{Mesh, Surface, Triangle};
use glam::{DAffine3, DVec3};

/// In metres. CAD parts that touch cross by less, once they are faceted.
const LEAST_DEPTH: f64 = 1e-4;
/// Boxes of one section can overlap with no face through another. Only art that is drawn by hand is so exact, and it is small.
const MOST_FACES_BY_HAND: usize = 2000;

pub struct Skin(Surface);

impl Skin {
    /// `None` if it has no area.
    pub fn of(meshes: impl Iterator<Item = Mesh>) -> Option<Self> {
        let mut all = Mesh::default();
        meshes.for_each(|mesh| all.append(&mesh));
        Some(Surface::new(all.triangles())).filter(|it| !it.is_empty()).map(Self)
    }

    pub fn surface(&self) -> &Surface {
        &self.0
    }

    /// `to_other` takes its own axes to the other's.
    pub fn meets(&self, other: &Self, to_other: DAffine3) -> bool {
        let to_own = to_other.inverse();
        let in_reach = self.0.slots_in(other.0.bounds().transformed(to_own));
        let mut faces = in_reach.map(|slot| placed(&self.0.triangles()[slot], to_other));
        let crosses = |face: Triangle| {
            other.0.slots_in(face.bounds()).any(|slot| cross(&face, &other.0.triangles()[slot]))
        };
        faces.any(crosses) || self.lies_in(other, to_other) || other.lies_in(self, to_own)
    }

    /// Of a fine mesh that crosses nowhere, one face tells.
    fn lies_in(&self, other: &Self, to_other: DAffine3) -> bool {
        let faces = self.0.triangles();
        let tried = if faces.len() <= MOST_FACES_BY_HAND { faces } else { &faces[..1] };
        let is_inside = |point: DVec3| {
            other.0.bounds().distance_squared(point) == 0.0
                && other.0.seems_to_contain(point)
                && other.0.nearest(point, 0).distance > LEAST_DEPTH
        };
        let under_skin = |face: &Triangle| face.centre() - face.normal() * 2.0 * LEAST_DEPTH;
        tried.iter().any(|face| is_inside(to_other.transform_point3(under_skin(face))))
    }

    /// From the corners of each to the faces of the other.
    pub fn distance_to(&self, other: &Self, to_other: DAffine3) -> f64 {
        let one_way = |from: &Surface, to: &Surface, map: DAffine3| {
            let corners = from.triangles().iter().flat_map(|face| placed(face, map).0);
            corners.map(|corner| to.nearest(corner, 0).distance).fold(f64::MAX, f64::min)
        };
        one_way(&self.0, &other.0, to_other).min(one_way(&other.0, &self.0, to_other.inverse()))
    }
}

fn placed(face: &Triangle, map: DAffine3) -> Triangle {
    Triangle(face.0.map(|corner| map.transform_point3(corner)))
}

/// Möller, "A fast triangle-triangle intersection test" (1997): each cuts the other's plane, and the cuts overlap.
fn cross(a: &Triangle, b: &Triangle) -> bool {
    let cut = |face: &Triangle, by: &Triangle| {
        let plane = by.plane();
        let (low, high) = plane.span(&face.0);
        (low < -LEAST_DEPTH && high > LEAST_DEPTH).then(|| face.crossing(&plane))?
    };
    let Some(of_a) = cut(a, b) else { return false };
    let Some(of_b) = cut(b, a) else { return false };
    let line = a.normal().cross(b.normal());
    let [[a0, a1], [b0, b1]] = [of_a, of_b].map(|ends| ends.map(|end| end.dot(line)));
    a0.min(a1) < b0.max(b1) && b0.min(b1) < a0.max(a1)
}
