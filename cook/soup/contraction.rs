//! Decides whether a vertex may be moved onto another, or a face be dropped. The cheap tests come first.

use forge_geometry::distance::{Exposure, first_escape};
use forge_geometry::{Passages, Surface, Triangle};
use smallvec::SmallVec;

use super::cover::{Moved, Trial};
use super::demands::{Demand, Limits};
use super::faces::{Faces, Snapshot};

/// Each a face, and a demand whose proof rests on it.
pub type Proof = Vec<(u32, u32)>;

/// One that is proven against a snapshot.
pub struct Contraction {
    pub from: u32,
    pub onto: u32,
    /// The faces at `from` that live on.
    pub kept: SmallVec<[u32; 8]>,
    pub proof: Proof,
}

/// What the faces must cover, stay near, and stay out of.
pub struct Terms<'a> {
    pub demands: &'a [Demand],
    pub limits: Limits,
    pub floors: Surface,
    /// The other demands, but for those that floors cover. So no face comes to lie over an open floor, as a bump on it.
    pub obstacles: Surface,
    pub passages: Passages,
}

impl Terms<'_> {
    pub fn contraction(
        &self,
        faces: &Faces,
        snapshot: &Snapshot,
        [from, onto]: [u32; 2],
    ) -> Option<Contraction> {
        let moved = self.moved_faces(faces, from, onto)?;
        let replaced = faces.around(from);
        let proof = self.proof(faces, Trial { snapshot, replaced, moved: &moved })?;

        let is_in_the_way =
            |it: &Moved| self.passages.obstruction(&it.triangle, self.limits.berth).is_some();
        if self.limits.keeps_ways && moved.iter().any(is_in_the_way) {
            return None;
        }
        let (art, limit) = match self.demands[faces.origin(replaced[0])].is_floor() {
            true => (&self.floors, self.limits.overhang),
            false => (&self.obstacles, self.limits.phantom),
        };
        let triangles = moved.iter().map(|it| it.triangle);
        let is_near_art = first_escape(triangles, art, &Exposure::ALL, limit).is_none();
        let kept = moved.iter().map(|it| it.face).collect();
        is_near_art.then_some(Contraction { from, onto, kept, proof })
    }

    /// For all that the replaced faces cover. `None` if some of it would be left bare.
    pub fn proof(&self, faces: &Faces, trial: Trial) -> Option<Proof> {
        let mut affected =
            Vec::from_iter(trial.replaced.iter().flat_map(|&it| faces.covered_by(it)));
        affected.sort_unstable();
        affected.dedup();
        let mut proof = Vec::with_capacity(2 * affected.len());
        for &index in affected {
            let demand = &self.demands[index as usize];
            let supports = trial.supports(demand, self.limits.of(demand))?;
            proof.extend(supports.into_iter().map(|face| (face, index)));
        }
        Some(proof)
    }

    /// Without the faces that would lose their area, or become another's double. `None` if one would fold over, or if a floor
    /// would leave the plane that it was drawn in.
    fn moved_faces(&self, faces: &Faces, from: u32, onto: u32) -> Option<SmallVec<[Moved; 8]>> {
        let position = faces.position(onto);
        let mut moved = SmallVec::new();
        for &face in faces.around(from) {
            let others = faces.others(face, from);
            let triangle =
                Triangle([position, faces.position(others[0]), faces.position(others[1])]);
            let is_double =
                || faces.around(onto).iter().any(|&it| faces.others(it, onto) == others);
            if others.contains(&onto) || !triangle.has_area() || is_double() {
                continue;
            }
            let normal = triangle.normal();
            let drawn = &self.demands[faces.origin(face)];
            let folds = normal.dot(faces.triangle(face).scaled_normal()) <= 0.0;
            let tilts = drawn.is_floor()
                && drawn.triangle.plane().height(position).abs() > self.limits.floor;
            if folds || tilts {
                return None;
            }
            moved.push(Moved { face, triangle, normal });
        }
        Some(moved)
    }
}
