//! What MuJoCo makes of a file's colliders. It collides each mesh as its convex hull, in f32.

use forge_asset::{Shape, Target};
use forge_geometry::distance::{Exposure, Precision, directed_hausdorff};
use forge_geometry::{Surface, convex_hull, greatest_stretch};

use super::reading::{Reading, fix_for};
use crate::gltf::engines::Recook;

pub(super) fn read(reading: &mut Reading) {
    for collider in reading.colliders() {
        let fix = fix_for(collider, Recook::For(Target::Mujoco), Recook::AfreshFor(Target::Mujoco));
        let budget = (reading.budget)(collider.owner.unwrap_or(collider.node));
        let mesh = match &collider.shape {
            // It is a height field.
            Shape::Mesh(_) if reading.asset.is_robot => continue,
            Shape::Mesh(mesh) => &**mesh,
            Shape::Hull(hull) => &hull.boundary,
            Shape::Primitive(_) | Shape::Plane { .. } => continue,
        };
        let points: Vec<_> =
            mesh.used_vertices().map(|point| collider.world.transform_point3(point)).collect();
        let Some(hull) = convex_hull(&points) else {
            reading.report_collider(
                collider,
                None,
                "has no volume, so the model does not compile",
                fix,
            );
            continue;
        };
        if matches!(collider.shape, Shape::Mesh(_)) {
            let drawn = Surface::new(mesh.placed(collider.world));
            let faces: Vec<_> = hull.triangles().collect();
            let filled = directed_hausdorff(
                &faces,
                &drawn,
                &Exposure::ALL,
                Precision { budget, slack: 0.0 },
            );
            reading.report_collider(
                collider,
                Some(filled.bound),
                "is a triangle mesh, and collides as its hull",
                fix,
            );
        }
        let reach = mesh.used_vertices().map(|point| point.length()).fold(0.0, f64::max);
        let rounding = f64::from(f32::EPSILON) * reach * greatest_stretch(collider.world.matrix3);
        if rounding > 0.1 * budget {
            reading.report_collider(
                collider,
                Some(rounding),
                "lies so far from its own origin that f32 rounds it",
                fix,
            );
        }
    }
}
