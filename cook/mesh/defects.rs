//! Finds the defects that a simplified mesh has and its art lacks: a flipped face, neighbours that lie folded
//! flat, or a self-intersection. A bound on distance sees none of these.
//!
//! In: the art, and faces of the simplified mesh. Out: the collapses to blame.
//!
//! Each face is tested against those whose boxes touch its own. Art often has defects of its own, which are
//! not repaired, so one is excused where the art has the like nearby. The art's are looked for only there, and
//! remembered. An *island* is a connected component of the art.

use std::sync::OnceLock;

use forge_geometry::{Aabb, Mesh, Surface, Triangle, UnionFind};
use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::contact::{Contact, contact, touches};
use super::limits::Limits;
use super::progressive::{CollapseId, NO_COLLAPSE, ProgressiveMesh};

/// In limits: how near the art's own defect must be to excuse one. Each of two faces may be a limit off.
const EXCUSE_REACH: f64 = 2.0;

pub struct Defects<'a> {
    art: &'a Surface,
    limits: Limits<'a>,
    rounding: f64,
    /// The island of each face.
    islands: Vec<u32>,
    members: FxHashMap<u32, Island>,
    /// For each slot of the art, how it meets which islands.
    of_art: Vec<OnceLock<Contacts>>,
}

type Contacts = SmallVec<[(Contact, u32); 2]>;

#[derive(Default)]
struct Island {
    slots: Vec<usize>,
    /// The islands that it crosses or touches in the art.
    overlapped: OnceLock<Vec<u32>>,
}

impl<'a> Defects<'a> {
    /// Face `i` of `mesh` must be slot `i` of `art`.
    pub fn new(mesh: &Mesh, art: &'a Surface, limits: Limits<'a>, rounding: f64) -> Self {
        let mut components = UnionFind::new(mesh.vertices.len());
        for &[a, b, c] in &mesh.faces {
            components.join(a as usize, b as usize);
            components.join(a as usize, c as usize);
        }
        let islands: Vec<u32> =
            mesh.faces.iter().map(|face| components.root(face[0] as usize) as u32).collect();
        let mut members = FxHashMap::<u32, Island>::default();
        for (slot, &island) in islands.iter().enumerate() {
            members.entry(island).or_default().slots.push(slot);
        }
        Self {
            art,
            limits,
            rounding,
            islands,
            members,
            of_art: vec![OnceLock::new(); mesh.faces.len()],
        }
    }

    /// The collapses behind the new defects of the faces that are `changed`, which are in order.
    /// `collider` is made of the `live` faces.
    pub fn culprits(
        &self,
        mesh: &ProgressiveMesh,
        changed: &[u32],
        collider: &Surface,
        live: &[(u32, Triangle)],
    ) -> Vec<CollapseId> {
        let of_face = |&face: &u32| {
            let latest = mesh.latest_at(face);
            let triangle = mesh.triangle(face);
            if latest != NO_COLLAPSE && self.is_flipped(face, &triangle) {
                return vec![latest];
            }
            let mut culprits = Vec::new();
            for slot in collider.slots_in(triangle.bounds()) {
                let (other, second) = &live[collider.source_index(slot)];
                // A pair of changed faces is tried once.
                if *other <= face && changed.binary_search(other).is_ok() {
                    continue;
                }
                let culprit = latest.max(mesh.latest_at(*other));
                if culprit != NO_COLLAPSE && self.is_new_contact(face, &triangle, *other, second) {
                    culprits.push(culprit);
                }
            }
            culprits
        };
        changed.par_iter().flat_map_iter(of_face).collect()
    }

    /// Whether `face`, were it to become `triangle`, would fold on or intersect `other` as the art does not.
    pub fn is_new_contact(
        &self,
        face: u32,
        triangle: &Triangle,
        other: u32,
        second: &Triangle,
    ) -> bool {
        contact(triangle, second, self.rounding).is_some_and(|(kind, place)| {
            let reach = EXCUSE_REACH * self.limits.of(triangle);
            !self.art_has(kind, [face, other], place, reach)
        })
    }

    /// Whether all of the face's own island that is within the limit of its centre looks the other way.
    fn is_flipped(&self, face: u32, triangle: &Triangle) -> bool {
        let centre = triangle.centre();
        let normal = triangle.scaled_normal();
        let limit = self.limits.of(triangle);
        let agrees = |slot: usize| {
            let art = &self.art.triangles()[slot];
            self.islands[slot] == self.islands[face as usize]
                && art.scaled_normal().dot(normal) > 0.0
                && art.distance_squared(centre) <= limit * limit
        };
        !self.art.slots_in(Aabb::around([centre]).grown(limit)).any(agrees)
    }

    /// Whether the art of the two faces' islands has such a contact within `reach` of `place`, or the
    /// islands overlap.
    fn art_has(&self, kind: Contact, faces: [u32; 2], place: DVec3, reach: f64) -> bool {
        let [first, second] = faces.map(|face| self.islands[face as usize]);
        if first != second && self.overlap(first, second) {
            return true;
        }
        self.art.slots_in(Aabb::around([place]).grown(reach)).any(|slot| {
            self.islands[slot] == first
                && self.art.triangles()[slot].distance_squared(place) <= reach * reach
                && self.of_art[slot]
                    .get_or_init(|| self.contacts_in_art(slot))
                    .contains(&(kind, second))
        })
    }

    /// Whether two islands cross or touch anywhere. They are then one solid, with no wall between them.
    fn overlap(&self, first: u32, second: u32) -> bool {
        let size = |island: u32| (self.members[&island].slots.len(), island);
        let [small, large] =
            if size(first) < size(second) { [first, second] } else { [second, first] };
        let island = &self.members[&small];
        island.overlapped.get_or_init(|| self.overlapped_by(small)).contains(&large)
    }

    /// The islands that one crosses or touches, and itself.
    fn overlapped_by(&self, island: u32) -> Vec<u32> {
        let mut found = vec![island];
        for &slot in &self.members[&island].slots {
            let triangle = &self.art.triangles()[slot];
            for other in self.art.slots_in(triangle.bounds().grown(self.rounding)) {
                if !found.contains(&self.islands[other])
                    && self.contact_in_art(slot, other).is_some()
                {
                    found.push(self.islands[other]);
                }
            }
        }
        found
    }

    fn contacts_in_art(&self, slot: usize) -> Contacts {
        let near = self.art.slots_in(self.art.triangles()[slot].bounds().grown(self.rounding));
        let mut found = SmallVec::new();
        for other in near.filter(|&other| other != slot) {
            let entry = self.contact_in_art(slot, other).map(|kind| (kind, self.islands[other]));
            found.extend(entry.filter(|entry| !found.contains(entry)));
        }
        found
    }

    /// Art that touches itself counts as intersecting, as where one shell rests on another.
    fn contact_in_art(&self, slot: usize, other: usize) -> Option<Contact> {
        let [a, b] = [slot, other].map(|slot| &self.art.triangles()[slot]);
        let is_touching = || touches(a, b, self.rounding) || touches(b, a, self.rounding);
        let kind = contact(a, b, self.rounding).map(|(kind, _)| kind);
        kind.or_else(|| is_touching().then_some(Contact::Intersection))
    }
}
