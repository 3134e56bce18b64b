//! Orders the vertices of a graph so that its adjacency matrix has a narrow envelope: reverse
//! Cuthill–McKee (George and Liu, Computer Solution of Large Sparse Positive Definite Systems, chapter 4).
//!
//! Unlike theirs, it does not sort neighbours by degree, and takes one search to find the vertex to start
//! from. Stacks and chains, for which it is meant, need neither.

use smallvec::SmallVec;

type Neighbours = SmallVec<[usize; 8]>;

pub struct EnvelopeOrdering {
    /// Each vertex's row.
    pub places: Vec<usize>,
    /// For each row, the first column that is not zero.
    pub first_columns: Vec<usize>,
}

impl EnvelopeOrdering {
    pub fn reverse_cuthill_mckee(count: usize, edges: impl Iterator<Item = [usize; 2]>) -> Self {
        let mut neighbours = vec![Neighbours::new(); count];
        for [a, b] in edges {
            neighbours[a].push(b);
            neighbours[b].push(a);
        }
        let mut is_scouted = vec![false; count];
        let mut is_ordered = vec![false; count];
        let mut order = Vec::with_capacity(count);
        for start in 0..count {
            if !is_scouted[start] {
                let far_end = breadth_first(&neighbours, start, &mut is_scouted).pop();
                order.extend(breadth_first(&neighbours, far_end.unwrap_or(start), &mut is_ordered));
            }
        }
        order.reverse();

        let mut places = vec![0; count];
        for (place, &vertex) in order.iter().enumerate() {
            places[vertex] = place;
        }
        let first_column = |&vertex: &usize| {
            neighbours[vertex].iter().map(|&other| places[other]).fold(places[vertex], usize::min)
        };
        Self { first_columns: order.iter().map(first_column).collect(), places }
    }

    /// The sum of the squares of the rows' widths, with which the work of a factorisation grows.
    pub fn cost(&self) -> usize {
        self.first_columns.iter().enumerate().map(|(row, first)| (row - first + 1).pow(2)).sum()
    }
}

/// The component of `start`.
fn breadth_first(neighbours: &[Neighbours], start: usize, is_seen: &mut [bool]) -> Vec<usize> {
    let mut order = vec![start];
    is_seen[start] = true;
    let mut next = 0;
    while let Some(&vertex) = order.get(next) {
        for &other in &neighbours[vertex] {
            if !is_seen[other] {
                is_seen[other] = true;
                order.push(other);
            }
        }
        next += 1;
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shuffled_chain_becomes_tridiagonal() {
        let edges = [[3, 0], [0, 4], [4, 1], [1, 2]];
        let ordering = EnvelopeOrdering::reverse_cuthill_mckee(5, edges.into_iter());
        assert_eq!(ordering.first_columns, [0, 0, 1, 2, 3]);
        assert_eq!(ordering.cost(), 1 + 4 * 4);
    }

    #[test]
    fn every_component_gets_its_rows() {
        let ordering = EnvelopeOrdering::reverse_cuthill_mckee(5, [[0, 3], [1, 4]].into_iter());
        assert_eq!(ordering.first_columns, [0, 1, 1, 3, 3]);
    }
}
