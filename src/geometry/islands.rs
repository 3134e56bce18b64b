//! Connected parts.

use rustc_hash::FxHashMap;

use super::Mesh;

/// Disjoint sets of indices. A set's root is its lowest member.
pub struct Sets(Vec<u32>);

impl Sets {
    pub fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    pub fn root(&mut self, member: usize) -> usize {
        let mut at = member;
        while self.0[at] as usize != at {
            self.0[at] = self.0[self.0[at] as usize];
            at = self.0[at] as usize;
        }
        at
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b) as u32;
    }

    /// Each set's members, ascending, in the order of the roots.
    pub fn groups(&mut self) -> Vec<Vec<usize>> {
        let mut groups = vec![Vec::new(); self.0.len()];
        (0..self.0.len()).for_each(|member| groups[self.root(member)].push(member));
        groups.retain(|group| !group.is_empty());
        groups
    }
}

impl Mesh {
    /// The parts whose triangles are joined by corners at the same position.
    pub fn islands(&self) -> Vec<Self> {
        let mut sets = Sets::new(self.faces.len());
        let mut first_face_at = FxHashMap::default();
        for (index, &face) in self.faces.iter().enumerate() {
            for corner in self.triangle(face).0 {
                let key = (corner + 0.0).to_array().map(f64::to_bits);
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
