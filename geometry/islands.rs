//! Connected parts.

use rustc_hash::FxHashMap;

use crate::{Mesh, UnionFind, position_key};

impl Mesh {
    /// The parts whose triangles are joined by corners at the same position.
    pub fn islands(&self) -> Vec<Self> {
        let mut sets = UnionFind::new(self.faces.len());
        let mut first_face_at = FxHashMap::default();
        for (index, &face) in self.faces.iter().enumerate() {
            for corner in self.triangle(face).0 {
                let key = position_key(corner);
                sets.join(index, *first_face_at.entry(key).or_insert(index));
            }
        }
        sets.groups().iter().map(|faces| self.part(faces.iter().copied())).collect()
    }

    /// The given faces, with their vertices alone.
    pub fn part(&self, faces: impl IntoIterator<Item = usize>) -> Self {
        let (mut part, mut renumbered) = (Self::default(), FxHashMap::default());
        for face in faces {
            part.faces.push(self.faces[face].map(|vertex| {
                *renumbered.entry(vertex).or_insert_with(|| {
                    part.vertices.push(self.vertices[vertex as usize]);
                    part.vertices.len() as u32 - 1
                })
            }));
        }
        part
    }
}
