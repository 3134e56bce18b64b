//! Which triangles of a soup lie across each other's edges.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};

use crate::{Triangle, position_key};

const NONE: u32 = u32::MAX;

/// Two triangles are neighbours if one runs along an edge just as the other runs back. Each edge has one neighbour at the
/// most, and the relation is mutual. A triangle is no neighbour of its own back.
#[derive(Clone)]
pub struct Neighbours(Vec<[u32; 3]>);

impl Neighbours {
    /// It is fastest where triangles that are near in space are near in the list, as few edges then wait for a partner.
    pub fn of(triangles: &[Triangle]) -> Self {
        let mut across = vec![[NONE; 3]; triangles.len()];
        let mut waiting = FxHashMap::<u64, SmallVec<[(u32, u8); 2]>>::default();
        for (index, triangle) in triangles.iter().enumerate() {
            let hashes = triangle.0.map(|corner| FxBuildHasher.hash_one(position_key(corner)));
            for edge in 0..3 {
                let own = (index as u32, edge as u8);
                let key = hashes[edge].wrapping_add(hashes[(edge + 1) % 3]);
                let mut entry = match waiting.entry(key) {
                    Entry::Occupied(entry) => entry,
                    Entry::Vacant(entry) => {
                        entry.insert(smallvec![own]);
                        continue;
                    }
                };

                let [from, to, apex] = starting_at(triangle, edge);
                let runs_back = |&(other, its_edge): &(u32, u8)| {
                    let [start, end, tip] =
                        starting_at(&triangles[other as usize], its_edge.into());
                    start == to && end == from && tip != apex
                };
                let Some(place) = entry.get().iter().position(runs_back) else {
                    entry.get_mut().push(own);
                    continue;
                };
                let (other, its_edge) = entry.get_mut().swap_remove(place);
                if entry.get().is_empty() {
                    entry.remove();
                }
                across[index][edge] = other;
                across[other as usize][usize::from(its_edge)] = index as u32;
            }
        }
        Self(across)
    }

    /// Edge `i` runs from corner `i` to the next.
    #[inline]
    pub fn across(&self, triangle: usize, edge: usize) -> Option<usize> {
        Some(self.0[triangle][edge]).filter(|&other| other != NONE).map(|other| other as usize)
    }
}

fn starting_at(triangle: &Triangle, corner: usize) -> [glam::DVec3; 3] {
    [triangle.0[corner], triangle.0[(corner + 1) % 3], triangle.0[(corner + 2) % 3]]
}
