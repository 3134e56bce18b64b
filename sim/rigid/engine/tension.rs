//! Geometric stiffness: what keeps a light chain under a heavy load from shaking itself apart.
//!
//! A force f at the end of an arm r resists the body's turning like a spring of stiffness f r. The solver sees that
//! spring explicitly, so it is stable only while h² f r is under the body's inertia. Where it is not, the body is given
//! more inertia for the tick, from the last tick's forces (after Tournier et al., "Stable Constrained Dynamics", 2015,
//! and Andrews et al., "Geometric Stiffness for Real-time Constrained Multibody Dynamics", 2017).

use super::body::Body;
use super::joints::IslandJoint;
use super::math::{Matrix, Real};

/// The inertia is to be this many times h² f r. By judgement: a load may double from one tick to the next.
const MARGIN: Real = 2.0;

/// Of the dynamic bodies, which come first in an island.
pub fn stiffen(dynamic: &mut [Body], links: &[IslandJoint], dt: Real) {
    let mut needed: Vec<Real> = vec![0.0; dynamic.len()];
    for link in links {
        for (&body, frame) in link.bodies.iter().zip(&link.joint.frames) {
            if let Some(needed) = needed.get_mut(body) {
                *needed += MARGIN * dt * *link.load * frame.position.length() as Real;
            }
        }
    }
    for (body, needed) in dynamic.iter_mut().zip(needed) {
        let inverse = body.inverse_inertia;
        // No moment of inertia is under one over this trace.
        let added = needed - 1.0 / (inverse.x_axis.x + inverse.y_axis.y + inverse.z_axis.z);
        if added > 0.0 {
            // (I + a)⁻¹, in a form that holds with locked axes too.
            body.inverse_inertia = (Matrix::IDENTITY + inverse * added).inverse() * inverse;
        }
    }
}
