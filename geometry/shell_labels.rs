//! The connected shells of a watertight surface.
//!
//! Where hundreds of shells overlap, their faces cut each other into very many pieces. But what one shell holds is solid whatever
//! the others do, so only that shell's faces, and those of cavities, can end it.

use rustc_hash::FxHashMap;

use crate::{Triangle, UnionFind, position_key};

#[derive(Clone)]
pub struct ShellLabels {
    /// For each triangle.
    shells: Vec<u32>,
    /// For each shell. That of a cavity is negative.
    volumes: Vec<f64>,
}

impl ShellLabels {
    pub fn of(triangles: &[Triangle]) -> Self {
        let mut sets = UnionFind::new(triangles.len());
        let mut first_users = FxHashMap::default();
        for (index, triangle) in triangles.iter().enumerate() {
            for corner in triangle.0 {
                sets.join(index, *first_users.entry(position_key(corner)).or_insert(index));
            }
        }

        let mut labels = Self { shells: vec![0; triangles.len()], volumes: Vec::new() };
        for (shell, members) in sets.groups().into_iter().enumerate() {
            let apex = triangles[members[0]].0[0];
            let cone = |&index: &usize| {
                triangles[index].scaled_normal().dot(triangles[index].0[0] - apex) / 6.0
            };
            labels.volumes.push(members.iter().map(cone).sum());
            members.into_iter().for_each(|index| labels.shells[index] = shell as u32);
        }
        labels
    }

    /// The largest shell that holds a point with no help from any other. `crossings` are those of a ray from the point: each
    /// triangle, with 1 where the ray leaves by it and −1 where it enters.
    pub fn holder(&self, crossings: &[(usize, i32)]) -> Option<u32> {
        let winding = |shell: u32| {
            let counted = crossings.iter().filter(|&&(triangle, _)| self.may_end(shell, triangle));
            counted.map(|(_, sign)| sign).sum::<i32>()
        };
        let met = crossings.iter().map(|&(triangle, _)| self.shells[triangle]);
        let volume = |shell: &u32| self.volumes[*shell as usize];
        met.filter(|&shell| winding(shell) > 0)
            .max_by(|a, b| volume(a).total_cmp(&volume(b)).then(a.cmp(b)))
    }

    /// Whether what the shell holds may end at the triangle.
    pub fn may_end(&self, shell: u32, triangle: usize) -> bool {
        let own = self.shells[triangle];
        own == shell || self.volumes[own as usize] < 0.0
    }
}
