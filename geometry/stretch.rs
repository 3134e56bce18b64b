//! Eigenvectors of symmetric 3 × 3 matrices, by cyclic Jacobi rotations.

use glam::{DMat3, DVec3};

/// The eigenvalues, and a rotation whose columns are their axes.
pub fn principal_axes(symmetric: DMat3) -> (DVec3, DMat3) {
    let (mut matrix, mut axes) = (symmetric, DMat3::IDENTITY);
    // Convergence is quadratic: eight sweeps reach rounding.
    for (p, q) in [(0, 1), (0, 2), (1, 2)].into_iter().cycle().take(24) {
        let (pp, qq, pq) = (matrix.col(p)[p], matrix.col(q)[q], matrix.col(q)[p]);
        if pq.abs() <= 1e-17 * (pp.abs() + qq.abs()) {
            continue;
        }
        let cotangent = (qq - pp) / (2.0 * pq);
        let tangent = cotangent.signum() / (cotangent.abs() + (cotangent * cotangent + 1.0).sqrt());
        let cosine = 1.0 / (tangent * tangent + 1.0).sqrt();
        let mut turn = DMat3::IDENTITY;
        (turn.col_mut(p)[p], turn.col_mut(q)[q]) = (cosine, cosine);
        (turn.col_mut(q)[p], turn.col_mut(p)[q]) = (tangent * cosine, -tangent * cosine);
        matrix = turn.transpose() * matrix * turn;
        axes *= turn;
    }
    (DVec3::new(matrix.x_axis.x, matrix.y_axis.y, matrix.z_axis.z), axes)
}

/// The three rotations that have one of the frame's axes as their Y.
pub fn each_axis_up(frame: DMat3) -> [DMat3; 3] {
    [0, 1, 2]
        .map(|up| DMat3::from_cols(frame.col((up + 2) % 3), frame.col(up), frame.col((up + 1) % 3)))
}

/// The most that `linear` lengthens any vector.
pub fn greatest_stretch(linear: DMat3) -> f64 {
    principal_axes(linear.transpose() * linear).0.max_element().sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretch_is_found_between_two_rotations() {
        let scale = DMat3::from_diagonal(DVec3::new(0.5, -3.0, 2.0));
        let linear = DMat3::from_rotation_x(0.4) * scale * DMat3::from_rotation_z(1.1);
        assert!((greatest_stretch(linear) - 3.0).abs() < 1e-12);
    }
}
