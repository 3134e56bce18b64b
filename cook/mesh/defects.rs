//! Finds the defects that a simplified mesh has and its art lacks: a flipped face, neighbours that lie folded
//! flat, or a self-intersection. A bound on distance sees none of these.
//!
//! In: the art, and faces of the simplified mesh. Out: the collapses to blame.
//!
//! Each face is tested against those whose boxes touch its own. Art often has defects of its own, which are
//! not repaired, so one is excused where the art has the like nearby. The art's are looked for only there, and
//! remembered. An *island* is a connected component of the art.

use std::sync::{Mutex, OnceLock};

use forge_geometry::{Mesh, Surface, Triangle, UnionFind};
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
    rounding: f64,
    /// The island of each face.
    islands: Vec<u32>,
    members: FxHashMap<u32, Island>,
    /// For the slots of the art that have been asked about, how each meets which islands.
    of_art: Mutex<FxHashMap<usize, Contacts>>,
}

type Contacts = SmallVec<[(Contact, u32); 2]>;

#[derive(Default)]
struct Island {
    slots: Vec<u32>,
    /// The islands that it crosses or touches in the art.
    overlapped: OnceLock<Vec<u32>>,
}

impl<'a> Defects<'a> {
    /// Face `i` of `mesh` must be slot `i` of `art`.
    pub fn new(mesh: &Mesh, art: &'a Surface, rounding: f64) -> Self {
        let mut components = UnionFind::new(mesh.vertices.len());
        for &[a, b, c] in &mesh.faces {
            components.join(a as usize, b as usize);
            components.join(a as usize, c as usize);
        }
        let islands: Vec<u32> =
            mesh.faces.iter().map(|face| components.root(face[0] as usize) as u32).collect();
        let mut members = FxHashMap::<u32, Island>::default();
        for (slot, &island) in islands.iter().enumerate() {
            members.entry(island).or_default().slots.push(slot as u32);
        }
        Self { art, rounding, islands, members, of_art: Mutex::default() }
    }

    /// The collapses behind the new defects of the faces that are `changed`, which are in order.
    /// `collider` is made of the faces in `live`, among which are all that are near those.
    pub fn culprits(
        &self,
        mesh: &ProgressiveMesh,
        changed: &[u32],
        collider: &Surface,
        live: &[u32],
        limits: Limits,
    ) -> Vec<CollapseId> {
        let of_face = |&face: &u32| {
            let latest = mesh.latest_at(face);
            let triangle = mesh.triangle(face);
            if latest != NO_COLLAPSE && self.is_flipped(face, &triangle, limits.of(&triangle)) {
                return vec![latest];
            }
            let mut culprits = Vec::new();
            for slot in collider.slots_in(triangle.bounds()) {
                let (other, second) =
                    (&live[collider.source_index(slot)], &collider.triangles()[slot]);
                // A pair of changed faces is tried once.
                if *other <= face && changed.binary_search(other).is_ok() {
                    continue;
                }
                let culprit = latest.max(mesh.latest_at(*other));
                if culprit != NO_COLLAPSE
                    && self.is_new_contact([face, *other], [&triangle, second], limits)
                {
                    culprits.push(culprit);
                }
            }
            culprits
        };
        changed.par_iter().flat_map_iter(of_face).collect()
    }

    /// Whether two faces, were they to become these triangles, would fold or intersect as the art does not.
    pub fn is_new_contact(
        &self,
        faces: [u32; 2],
        [first, second]: [&Triangle; 2],
        limits: Limits,
    ) -> bool {
        contact(first, second, self.rounding).is_some_and(|(kind, place)| {
            !self.art_has(kind, faces, place, EXCUSE_REACH * limits.of(first))
        })
    }

    /// Whether all of the face's own island that is within the limit of its centre looks the other way.
    fn is_flipped(&self, face: u32, triangle: &Triangle, limit: f64) -> bool {
        let centre = triangle.centre();
        let normal = triangle.scaled_normal();

        let agrees = |slot: usize| {
            let art = &self.art.triangles()[slot];
            self.islands[slot] == self.islands[face as usize]
                && art.scaled_normal().dot(normal) > 0.0
                && art.distance_squared(centre) <= limit * limit
        };
        !self.art.any_near(centre, limit, agrees)
    }

    /// Whether the art of the two faces' islands has such a contact within `reach` of `place`, or the
    /// islands overlap.
    fn art_has(&self, kind: Contact, faces: [u32; 2], place: DVec3, reach: f64) -> bool {
        let [first, second] = faces.map(|face| self.islands[face as usize]);
        if first != second && self.overlap(first, second) {
            return true;
        }
        self.art.any_near(place, reach, |slot| {
            self.islands[slot] == first
                && self.art.triangles()[slot].distance_squared(place) <= reach * reach
                && self.known_contacts(slot).contains(&(kind, second))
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
        for slot in self.members[&island].slots.iter().map(|&slot| slot as usize) {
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

    fn known_contacts(&self, slot: usize) -> Contacts {
        let known = || self.of_art.lock().expect("nothing panics with the lock");
        let remembered = known().get(&slot).cloned();
        remembered.unwrap_or_else(|| {
            let found = self.contacts_in_art(slot);
            known().insert(slot, found.clone());
            found
        })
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
