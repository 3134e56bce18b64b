//! Solves A x = b for a symmetric positive definite A, by Cholesky factorisation in envelope (skyline)
//! storage: the bordering method of George and Liu, Computer Solution of Large Sparse Positive Definite
//! Systems, chapter 4. The entries here are blocks of 6 × 6, one for each pair of bodies.
//!
//! Each row is stored from its first block that is not zero to the diagonal. The factor L of A = L Lᵀ has
//! the same envelope, so it takes A's place:
//!
//! ```text
//! Lᵢⱼ = (Aᵢⱼ − Σₖ Lᵢₖ Lⱼₖᵀ) Lⱼⱼ⁻ᵀ        Lᵢᵢ Lᵢᵢᵀ = Aᵢᵢ − Σₖ Lᵢₖ Lᵢₖᵀ        over k < j, and k < i
//! ```
//!
//! Blocks within the envelope that stay zero are passed over. A tree of joints leaves most of them so.

/// A body's degrees of freedom: three linear, then three angular.
pub const DOF: usize = 6;

pub type Column = [f64; DOF];
/// By columns, so that all the work is to add a multiple of one column to another, which takes vector instructions well.
type Block = [Column; DOF];

const ZERO: Block = [[0.0; DOF]; DOF];

pub struct EnvelopeMatrix {
    first_columns: Vec<usize>,
    /// Where each row starts in `blocks`, and where the last one ends.
    row_starts: Vec<usize>,
    /// Once a diagonal block is factored, only its lower triangle counts, and it has the reciprocals on its diagonal.
    blocks: Vec<Block>,
    /// What a block holds counts only if it is filled.
    is_filled: Vec<bool>,
}

impl EnvelopeMatrix {
    /// Zeros, with the given first column in each row.
    pub fn new(first_columns: Vec<usize>) -> Self {
        let mut row_starts = vec![0];
        for (row, first) in first_columns.iter().enumerate() {
            row_starts.push(row_starts[row] + row - first + 1);
        }
        let count = row_starts[first_columns.len()];
        Self { blocks: vec![ZERO; count], is_filled: vec![false; count], first_columns, row_starts }
    }

    pub fn set_identity(&mut self) {
        self.is_filled.fill(false);
        for row in 0..self.first_columns.len() {
            let block = self.filled(self.place(row, row));
            (0..DOF).for_each(|at| block[at][at] = 1.0);
        }
    }

    /// Adds `factor` a bᵀ to a block of the lower triangle.
    #[inline]
    pub fn add_product(&mut self, [row, column]: [usize; 2], a: &Column, b: &Column, factor: f64) {
        let block = self.filled(self.place(row, column));
        for at in 0..DOF {
            add_scaled(&mut block[at], a, factor * b[at]);
        }
    }

    #[inline]
    fn place(&self, row: usize, column: usize) -> usize {
        self.row_starts[row] + column - self.first_columns[row]
    }

    #[inline]
    fn filled(&mut self, place: usize) -> &mut Block {
        if !std::mem::replace(&mut self.is_filled[place], true) {
            self.blocks[place] = ZERO;
        }
        &mut self.blocks[place]
    }

    /// Overwrites the matrix with its factor and `vector` with the solution. False if the matrix is not
    /// positive definite.
    pub fn solve(&mut self, vector: &mut [Column]) -> bool {
        let is_positive_definite = (0..vector.len()).all(|row| self.factor_row(row));
        if is_positive_definite {
            self.substitute_forward(vector);
            self.substitute_back(vector);
        }
        is_positive_definite
    }

    /// The rows above must be factored. False if a pivot is not positive.
    fn factor_row(&mut self, row: usize) -> bool {
        let first = self.first_columns[row];
        for column in first..=row {
            let place = self.place(row, column);
            // Left of this, one of the two rows is zero.
            for shared in first.max(self.first_columns[column])..column {
                let [own, other] = [self.place(row, shared), self.place(column, shared)];
                if self.is_filled[own] && self.is_filled[other] {
                    let mut block = *self.filled(place);
                    subtract_product(&mut block, &self.blocks[own], &self.blocks[other]);
                    self.blocks[place] = block;
                }
            }
            if column < row && self.is_filled[place] {
                self.blocks[place] =
                    divided(self.blocks[place], &self.blocks[self.place(column, column)]);
            }
        }
        factor(self.filled(self.place(row, row)))
    }

    /// The filled blocks of a row that are left of its diagonal, each with its column.
    #[inline]
    fn left_of_diagonal(&self, row: usize) -> impl Iterator<Item = (usize, &Block)> {
        let places = (self.first_columns[row]..row).zip(self.row_starts[row]..);
        places
            .filter(|&(_, place)| self.is_filled[place])
            .map(|(column, place)| (column, &self.blocks[place]))
    }

    /// Solves L y = b.
    fn substitute_forward(&self, vector: &mut [Column]) {
        for row in 0..vector.len() {
            let mut rest = vector[row];
            for (column, block) in self.left_of_diagonal(row) {
                (0..DOF).for_each(|at| add_scaled(&mut rest, &block[at], -vector[column][at]));
            }
            let diagonal = &self.blocks[self.place(row, row)];
            for at in 0..DOF {
                let solved = rest[at] * diagonal[at][at];
                add_scaled(&mut rest, &diagonal[at], -solved);
                vector[row][at] = solved;
            }
        }
    }

    /// Solves Lᵀ x = y.
    fn substitute_back(&self, vector: &mut [Column]) {
        for row in (0..vector.len()).rev() {
            let diagonal = &self.blocks[self.place(row, row)];
            let mut solved = [0.0; DOF];
            for at in (0..DOF).rev() {
                solved[at] = (vector[row][at] - dot(&diagonal[at], &solved)) * diagonal[at][at];
            }
            vector[row] = solved;
            for (column, block) in self.left_of_diagonal(row) {
                (0..DOF).for_each(|at| vector[column][at] -= dot(&block[at], &solved));
            }
        }
    }
}

/// Takes a bᵀ from the block.
#[inline(always)]
fn subtract_product(block: &mut Block, a: &Block, b: &Block) {
    for (at, column) in block.iter_mut().enumerate() {
        (0..DOF).for_each(|inner| add_scaled(column, &a[inner], -b[inner][at]));
    }
}

/// The block times the inverse of the transpose of a factored diagonal block.
#[inline(always)]
fn divided(mut block: Block, diagonal: &Block) -> Block {
    for at in 0..DOF {
        let mut column = block[at];
        (0..at)
            .for_each(|earlier| add_scaled(&mut column, &block[earlier], -diagonal[earlier][at]));
        block[at] = column.map(|entry| entry * diagonal[at][at]);
    }
    block
}

/// Factors a diagonal block in its place. False if a pivot is not positive.
#[inline(always)]
fn factor(block: &mut Block) -> bool {
    for at in 0..DOF {
        let mut column = block[at];
        (0..at).for_each(|earlier| add_scaled(&mut column, &block[earlier], -block[earlier][at]));
        let reciprocal = column[at].sqrt().recip();
        if !reciprocal.is_normal() {
            return false;
        }
        block[at] =
            std::array::from_fn(|row| if row > at { column[row] * reciprocal } else { 0.0 });
        block[at][at] = reciprocal;
    }
    true
}

#[inline(always)]
pub fn add_scaled(sums: &mut Column, terms: &Column, factor: f64) {
    (0..DOF).for_each(|at| sums[at] += terms[at] * factor);
}

/// In pairs, since one running sum would wait on itself.
#[inline(always)]
pub fn dot(a: &Column, b: &Column) -> f64 {
    (a[0] * b[0] + a[2] * b[2] + a[4] * b[4]) + (a[1] * b[1] + a[3] * b[3] + a[5] * b[5])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The second and third bodies meet only through the first, which fills their block in. The fourth leaves a zero in its row.
    const PAIRS: [[usize; 2]; 4] = [[1, 0], [2, 0], [3, 1], [3, 1]];

    #[test]
    fn it_solves_a_definite_system_and_refuses_another() {
        let column = |seed: usize| std::array::from_fn(|at| libm::sin((7 * seed + at * at) as f64));
        let wanted: Vec<Column> = (20..24).map(column).collect();
        let assembled = |factor: f64| {
            let mut matrix = EnvelopeMatrix::new(vec![0, 0, 0, 0]);
            matrix.set_identity();
            let mut vector = wanted.clone();
            for (index, [high, low]) in PAIRS.into_iter().enumerate() {
                let (a, b) = (column(2 * index), column(2 * index + 1));
                matrix.add_product([high, high], &a, &a, factor);
                matrix.add_product([high, low], &a, &b, factor);
                matrix.add_product([low, low], &b, &b, factor);
                let along = factor * (dot(&a, &wanted[high]) + dot(&b, &wanted[low]));
                add_scaled(&mut vector[high], &a, along);
                add_scaled(&mut vector[low], &b, along);
            }
            (matrix, vector)
        };

        let (mut matrix, mut vector) = assembled(50.0);
        assert!(matrix.solve(&mut vector));
        for (found, wanted) in vector.as_flattened().iter().zip(wanted.as_flattened()) {
            assert!((found - wanted).abs() < 1e-10, "{found} for {wanted}");
        }
        let (mut matrix, mut vector) = assembled(-50.0);
        assert!(!matrix.solve(&mut vector));
    }
}
