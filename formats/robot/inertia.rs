//! The mass properties that MuJoCo derives from shapes, and the principal axes by which it fits a geom to a mesh.

use std::f64::consts::{FRAC_PI_2, PI};

use forge_asset::additions::MassProperties;
use forge_geometry::{Mesh, Moments, Primitive, Triangle};
use glam::{DMat3, DQuat, DVec3};

/// MuJoCo's `kEigEPS`. It is absolute, so the axes of a small mesh are only roughly its principal ones.
const EIGEN_EPSILON: f64 = 1e-12;
const MOST_ROTATIONS: usize = 500;
/// Of a round shell's half diagonal. Its area is then short by about as much.
const SHELL_SAG: f64 = 5e-5;

/// The `inertia` of a `<mesh>`.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum MeshInertia {
    /// Every face adds the cone from the middle, whichever way it faces.
    #[default]
    Legacy,
    Exact,
    Convex,
    Shell,
}

/// At a density of 1. For [`MeshInertia::Convex`], `mesh` is the hull.
pub fn of_mesh(mesh: &Mesh, method: MeshInertia) -> MassProperties {
    let area: f64 = mesh.triangles().map(|face| face.area()).sum();
    let middle = mesh.triangles().map(|face| face.centre() * face.area()).sum::<DVec3>() / area;
    let from = |origin: DVec3| mesh.triangles().map(move |it| Triangle(it.0.map(|at| at - origin)));
    if method == MeshInertia::Shell {
        let spread = from(middle).map(|face| {
            let corners: DMat3 = face.0.into_iter().map(square).sum();
            (corners + square(3.0 * face.centre())) * (face.area() / 12.0)
        });
        return MassProperties::of_spread(area, middle, spread.sum());
    }
    let cones = |apex: DVec3| -> Moments {
        let sign =
            |cone: &Moments| if method == MeshInertia::Legacy { cone.volume.signum() } else { 1.0 };
        from(apex).map(Moments::of_cone).map(|cone| cone * sign(&cone)).sum()
    };
    let centre = middle + cones(middle).centre();
    let solid = cones(centre);
    let inertia = solid.inertia_about(DVec3::ZERO) * solid.volume;
    MassProperties { mass: solid.volume, centre, inertia }
}

/// At a density of 1. It is not tapered.
pub fn of_primitive(primitive: &Primitive) -> MassProperties {
    let ball = |radius: f64| 4.0 / 3.0 * PI * radius.powi(3);
    let rod = |radius: f64, height: f64| {
        let volume = PI * radius * radius * height;
        (volume, volume * DVec3::splat(radius * radius / 4.0).with_y(height * height / 12.0))
    };
    let (volume, spread) = match *primitive {
        Primitive::Box { size } => {
            (size.element_product(), size.element_product() * size * size / 12.0)
        }
        Primitive::Sphere { radius } => {
            (ball(radius), DVec3::splat(ball(radius) * radius * radius / 5.0))
        }
        Primitive::Cylinder { height, radius_top, .. } => rod(radius_top, height),
        Primitive::Capsule { height, radius_top: radius, .. } => {
            let (volume, spread) = rod(radius, height);
            let shift = height * (height / 4.0 + 3.0 * radius / 8.0);
            let caps = DVec3::splat(radius * radius / 5.0) + DVec3::Y * shift;
            (volume + ball(radius), spread + ball(radius) * caps)
        }
    };
    MassProperties::of_spread(volume, DVec3::ZERO, DMat3::from_diagonal(spread))
}

/// At a density of 1 for each m² of its surface.
pub fn of_hollow_primitive(primitive: &Primitive) -> MassProperties {
    let (surface, _) = primitive.tessellate(SHELL_SAG * primitive.half_extents().length());
    of_mesh(&surface, MeshInertia::Shell)
}

/// The principal moments, the greatest first, and their axes.
///
/// It is the classical Jacobi method with MuJoCo's choice of pivot and its stopping rule, since those decide the axes
/// where two moments are equal.
pub fn principal_frame(inertia: DMat3) -> (DVec3, DQuat) {
    let mut rotation = DQuat::IDENTITY;
    let mut moments = inertia.diagonal();
    for _ in 0..MOST_ROTATIONS {
        let axes = DMat3::from_quat(rotation);
        let local = axes.transpose() * inertia * axes;
        moments = local.diagonal();
        // By the axis about which a rotation clears it.
        let product = |axis: usize| local.col((axis + 1) % 3)[(axis + 2) % 3];
        let greater = |a: usize, b: usize| if product(b).abs() > product(a).abs() { b } else { a };
        let axis = greater(greater(0, 1), 2);
        let [first, second] = [[1, 2], [0, 2], [0, 1]][axis];
        let cotangent = (moments[second] - moments[first]) / (2.0 * product(axis));
        let sign = if cotangent >= 0.0 { 1.0 } else { -1.0 };
        let angle = sign * libm::atan(1.0 / (cotangent.abs() + libm::hypot(1.0, cotangent)));
        if product(axis).abs() < EIGEN_EPSILON || libm::cos(angle) > 1.0 - EIGEN_EPSILON {
            break;
        }
        let angle = if axis == 1 { angle } else { -angle };
        rotation = (rotation * DQuat::from_axis_angle(DVec3::AXES[axis], angle)).normalize();
    }
    for first in [0, 1, 0] {
        if moments[first] + EIGEN_EPSILON < moments[first + 1] {
            (moments[first], moments[first + 1]) = (moments[first + 1], moments[first]);
            rotation *= DQuat::from_axis_angle(DVec3::AXES[(first + 2) % 3], FRAC_PI_2);
        }
    }
    (moments, rotation.normalize())
}

fn square(v: DVec3) -> DMat3 {
    DMat3::from_cols(v * v.x, v * v.y, v * v.z)
}
