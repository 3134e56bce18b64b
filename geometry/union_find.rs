//! Disjoint sets, by union-find with path halving (Tarjan and van Leeuwen 1984).
//!
//! There is no union by rank: the lowest member is the root, so that groups come out in a stable order.

/// The parent of each index.
pub struct UnionFind(Vec<u32>);

impl UnionFind {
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
