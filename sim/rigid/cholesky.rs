//! Solves A x = b for a symmetric positive definite A, by Cholesky factorisation in envelope (skyline)
//! storage: the bordering method of George and Liu, Computer Solution of Large Sparse Positive Definite
//! Systems, chapter 4.
//!
//! Each row is stored from its first entry that is not zero to the diagonal. The factor L of A = L Lᵀ has
//! the same envelope, so it takes A's place:
//!
//! ```text
//! Lᵢⱼ = (Aᵢⱼ − Σₖ Lᵢₖ Lⱼₖ) / Lⱼⱼ        Lᵢᵢ = √(Aᵢᵢ − Σₖ Lᵢₖ²)        over k < j, and k < i
//! ```

pub struct EnvelopeMatrix {
    first_columns: Vec<usize>,
    /// Where each row starts in `values`, and where the last one ends.
    row_starts: Vec<usize>,
    values: Vec<f64>,
}

impl EnvelopeMatrix {
    /// Zeros, with the given first column in each row.
    pub fn new(first_columns: Vec<usize>) -> Self {
        let mut row_starts = vec![0];
        for (row, first) in first_columns.iter().enumerate() {
            row_starts.push(row_starts[row] + row - first + 1);
        }
        Self { values: vec![0.0; row_starts[first_columns.len()]], first_columns, row_starts }
    }

    pub fn set_identity(&mut self) {
        self.values.fill(0.0);
        for end in &self.row_starts[1..] {
            self.values[end - 1] = 1.0;
        }
    }

    /// The entries of `row` from `column` to the diagonal.
    #[inline]
    pub fn row_from(&mut self, row: usize, column: usize) -> &mut [f64] {
        let start = self.row_starts[row] + column - self.first_columns[row];
        &mut self.values[start..self.row_starts[row + 1]]
    }

    /// Overwrites the matrix with its factor and `vector` with the solution. False if the matrix is not
    /// positive definite.
    pub fn solve(&mut self, vector: &mut [f64]) -> bool {
        let is_positive_definite = (0..vector.len()).all(|row| self.factor_row(row));
        if is_positive_definite {
            self.substitute_forward(vector);
            self.substitute_back(vector);
        }
        is_positive_definite
    }

    /// The rows above must be factored. False if the pivot is not positive.
    fn factor_row(&mut self, row: usize) -> bool {
        let first = self.first_columns[row];
        let (above, rest) = self.values.split_at_mut(self.row_starts[row]);
        let entries = &mut rest[..=row - first];
        for column in first..row {
            // Left of `shared`, one of the two rows is zero.
            let shared = first.max(self.first_columns[column]);
            let start = self.row_starts[column] + shared - self.first_columns[column];
            let other = &above[start..self.row_starts[column + 1]];
            let sum = dot(&entries[shared - first..column - first], other);
            entries[column - first] = (entries[column - first] - sum) / other[column - shared];
        }
        let (left, diagonal) = entries.split_at_mut(row - first);
        diagonal[0] = (diagonal[0] - dot(left, left)).sqrt();
        diagonal[0].is_normal()
    }

    /// A row's entries left of the diagonal, and the one on it.
    fn split_row(&self, row: usize) -> (&[f64], f64) {
        let diagonal = self.row_starts[row + 1] - 1;
        (&self.values[self.row_starts[row]..diagonal], self.values[diagonal])
    }

    /// Solves L y = b.
    fn substitute_forward(&self, vector: &mut [f64]) {
        for (row, &first) in self.first_columns.iter().enumerate() {
            let (left, diagonal) = self.split_row(row);
            vector[row] = (vector[row] - dot(left, &vector[first..row])) / diagonal;
        }
    }

    /// Solves Lᵀ x = y.
    fn substitute_back(&self, vector: &mut [f64]) {
        for (row, &first) in self.first_columns.iter().enumerate().rev() {
            let (left, diagonal) = self.split_row(row);
            let solved = vector[row] / diagonal;
            for (value, entry) in vector[first..row].iter_mut().zip(left) {
                *value -= entry * solved;
            }
            vector[row] = solved;
        }
    }
}

/// As far as the shorter goes. Four sums run side by side, since one would wait on itself.
#[inline]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let length = a.len().min(b.len());
    let (a_fours, a_rest) = a[..length].as_chunks::<4>();
    let (b_fours, b_rest) = b[..length].as_chunks::<4>();
    let mut sums = [0.0; 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        for lane in 0..4 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tridiagonal(diagonal: f64) -> EnvelopeMatrix {
        let mut matrix = EnvelopeMatrix::new(vec![0, 0, 1]);
        matrix.row_from(0, 0).copy_from_slice(&[4.0]);
        matrix.row_from(1, 0).copy_from_slice(&[2.0, diagonal]);
        matrix.row_from(2, 1).copy_from_slice(&[2.0, diagonal]);
        matrix
    }

    #[test]
    fn it_solves_a_definite_system_and_refuses_another() {
        let mut vector = [8.0, 18.0, 19.0];
        assert!(tridiagonal(5.0).solve(&mut vector));
        assert_eq!(vector, [1.0, 2.0, 3.0]);
        assert!(!tridiagonal(0.5).solve(&mut vector));
    }
}
