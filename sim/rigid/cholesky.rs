//! Cholesky factorisation of a symmetric matrix that is stored by its envelope: each row from its first
//! entry that is not zero to the diagonal. The factor has the same envelope.

pub struct Envelope {
    firsts: Vec<usize>,
    /// Where each row starts in `values`.
    starts: Vec<usize>,
    values: Vec<f64>,
}

impl Envelope {
    /// Zeros. `firsts` holds the first column of each row.
    pub fn new(firsts: Vec<usize>) -> Self {
        let mut starts = vec![0];
        for (row, first) in firsts.iter().enumerate() {
            starts.push(starts[row] + row - first + 1);
        }
        Self { values: vec![0.0; starts[firsts.len()]], firsts, starts }
    }

    pub fn clear(&mut self) {
        self.values.fill(0.0);
    }

    /// The entries of `row` from `column` to the diagonal.
    pub fn row_from(&mut self, row: usize, column: usize) -> &mut [f64] {
        &mut self.values[self.starts[row] + column - self.firsts[row]..self.starts[row + 1]]
    }

    /// Overwrites the matrix with its factor and `vector` with the solution. False if the matrix is not
    /// positive definite.
    pub fn solve(&mut self, vector: &mut [f64]) -> bool {
        for row in 0..vector.len() {
            let (above, rest) = self.values.split_at_mut(self.starts[row]);
            let (first, entries) = (self.firsts[row], &mut rest[..=row - self.firsts[row]]);
            for column in first..row {
                let from = first.max(self.firsts[column]);
                let other = &above
                    [self.starts[column] + from - self.firsts[column]..self.starts[column + 1]];
                let known = dot(&entries[from - first..column - first], other);
                entries[column - first] = (entries[column - first] - known) / other[column - from];
            }
            let (left, diagonal) = entries.split_at_mut(row - first);
            diagonal[0] = (diagonal[0] - dot(left, left)).sqrt();
            if !diagonal[0].is_normal() {
                return false;
            }
            vector[row] = (vector[row] - dot(left, &vector[first..row])) / diagonal[0];
        }
        for row in (0..vector.len()).rev() {
            let (first, entries) =
                (self.firsts[row], &self.values[self.starts[row]..self.starts[row + 1]]);
            let solved = vector[row] / entries[row - first];
            vector[first..row]
                .iter_mut()
                .zip(entries)
                .for_each(|(value, entry)| *value -= entry * solved);
            vector[row] = solved;
        }
        true
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
