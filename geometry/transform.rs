//! Translation, rotation and scale, and how any affine map is taken apart into them.
//!
//! A node cannot hold a shear, and physics engines hold no scale on a moving body. Both are dealt with
//! by the singular value decomposition `M = U Σ Vᵀ`: `U Σ` and `V Σ⁻¹` each fit in one node.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::principal_axes;

/// Exporters round matrices to f32, so axes within this cosine of square count as square.
const SQUARE_COSINE: f64 = 1e-6;
/// An axis that is this much shorter than the longest is flattened: f32 cannot undo its scale.
const FLATTENED_SHARE: f64 = 1e-6;

/// Scale first, then rotation, then translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    pub translation: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

impl Transform {
    pub const IDENTITY: Self =
        Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE };

    /// `None` if the map shears. A mirror is put on the axis that leaves the least rotation.
    pub fn of(affine: DAffine3) -> Option<Self> {
        let mut axes = unit_axes(affine.matrix3);
        let mut scale = axis_lengths(affine.matrix3);
        if !affine.is_finite()
            || !(axes.transpose() * axes).abs_diff_eq(DMat3::IDENTITY, SQUARE_COSINE)
        {
            return None;
        }
        if axes.determinant() < 0.0 {
            let most_reversed = axes.diagonal().min_position();
            *axes.col_mut(most_reversed) *= -1.0;
            scale[most_reversed] *= -1.0;
        }
        let rotation = DQuat::from_mat3(&axes).normalize();
        Some(Self { translation: affine.translation, rotation, scale })
    }

    /// One transform or, for a map that shears, two: the outer first.
    pub fn chain(affine: DAffine3) -> Vec<Self> {
        if let Some(single) = Self::of(affine) {
            return vec![single];
        }
        let inner = stretch_axes(affine.matrix3);
        let outer = Self::nearest(affine * DAffine3::from_quat(inner));
        vec![outer, Self { rotation: inner.inverse(), ..Self::IDENTITY }]
    }

    /// The transform of a child that has no scale, shear or mirror in the world, although its parent
    /// has `linear`. `None` if that flattens.
    pub fn undoing(linear: DMat3) -> Option<Self> {
        let rotation = match Self::of(DAffine3::from_mat3(linear)) {
            Some(_) => DQuat::IDENTITY,
            None => stretch_axes(linear),
        };
        let stretch = Self::nearest(DAffine3::from_mat3(linear * DMat3::from_quat(rotation))).scale;
        let is_flattened =
            stretch.abs().min_element() <= FLATTENED_SHARE * stretch.abs().max_element();
        (!is_flattened).then(|| Self { translation: DVec3::ZERO, rotation, scale: stretch.recip() })
    }

    /// The map without any shear that it has.
    pub fn nearest(affine: DAffine3) -> Self {
        Self::of(affine).unwrap_or_else(|| {
            let axes = unit_axes(affine.matrix3);
            let y = axes
                .y_axis
                .reject_from(axes.x_axis)
                .normalize_or(axes.x_axis.any_orthonormal_vector());
            let square = DMat3::from_cols(axes.x_axis, y, axes.x_axis.cross(y));
            Self {
                translation: affine.translation,
                rotation: DQuat::from_mat3(&square).normalize(),
                scale: (square.transpose() * affine.matrix3).diagonal(),
            }
        })
    }

    /// This transform after `inner`. Together they must not shear.
    pub fn holding(&self, inner: &Self) -> Self {
        if *inner == Self::IDENTITY {
            return *self;
        }
        Self::nearest(self.affine() * inner.affine())
    }

    pub fn affine(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

/// Whether the map only turns.
pub fn is_rotation(linear: DMat3) -> bool {
    let is_orthonormal =
        (linear.transpose() * linear).abs_diff_eq(DMat3::IDENTITY, 2.0 * SQUARE_COSINE);
    is_orthonormal && linear.determinant() > 0.0
}

pub fn axis_lengths(linear: DMat3) -> DVec3 {
    DVec3::from([0, 1, 2].map(|axis| linear.col(axis).length()))
}

/// The direction of each axis. One that is scaled to nothing is put square to the others.
pub fn unit_axes(linear: DMat3) -> DMat3 {
    let mut axes = [0, 1, 2].map(|axis| linear.col(axis).normalize_or_zero());
    for axis in 0..3 {
        if axes[axis] == DVec3::ZERO {
            let next = axes[(axis + 1) % 3];
            let last = axes[(axis + 2) % 3];
            let beside_either = (next + last).normalize_or(DVec3::X).any_orthonormal_vector();
            axes[axis] = next.cross(last).normalize_or(beside_either);
        }
    }
    DMat3::from_cols(axes[0], axes[1], axes[2])
}

/// `V`: the directions that stay square to each other under the map.
fn stretch_axes(linear: DMat3) -> DQuat {
    let (_, axes) = principal_axes(linear.transpose() * linear);
    DQuat::from_mat3(&axes).normalize()
}

#[cfg(test)]
mod tests {
    use glam::dvec3;

    use super::*;

    fn sheared(mirror: f64) -> DAffine3 {
        DAffine3::from_scale(dvec3(2.0 * mirror, 1.0, 0.5)) * DAffine3::from_rotation_z(0.6)
    }

    #[test]
    fn a_shear_takes_two_nodes_and_a_mirror_or_a_zero_scale_one() {
        let flat = DAffine3::from_rotation_x(0.3) * DAffine3::from_scale(dvec3(1.0, 0.0, 2.0));
        let mirror = DAffine3::from_scale(dvec3(1.0, -3.0, 1.0));
        for (affine, nodes) in [(sheared(1.0), 2), (sheared(-1.0), 2), (flat, 1), (mirror, 1)] {
            let chain = Transform::chain(affine);
            let product = chain.iter().fold(DAffine3::IDENTITY, |all, one| all * one.affine());
            assert_eq!(chain.len(), nodes);
            assert!(product.abs_diff_eq(affine, 1e-12), "{product} is not {affine}");
        }
    }

    #[test]
    fn any_scale_but_zero_can_be_undone() {
        for linear in [sheared(1.0).matrix3, sheared(-1.0).matrix3, DMat3::IDENTITY * -0.01] {
            assert!(is_rotation(linear * Transform::undoing(linear).unwrap().affine().matrix3));
        }
        assert!(Transform::undoing(DMat3::from_diagonal(dvec3(1.0, 0.0, 1.0))).is_none());
    }
}
