//! What MuJoCo makes of a file's colliders. It collides each mesh as its convex hull, in f32.

use forge_asset::{Shape, Target};
use forge_geometry::distance::{Exposure, Precision, directed_hausdorff};
use forge_geometry::{Mesh, Surface, Triangle, convex_hull, greatest_stretch};

use super::reading::{Reading, fix_for};
use crate::gltf::engines::Recook;
use crate::robot::{Form, Geom};

pub(super) fn read(reading: &mut Reading) {
    let links = reading.asset.robot.iter().flat_map(|robot| robot.links.iter().enumerate());
    for (node, link) in links {
        let of_one_element = link.geoms.chunk_by(|a, b| a.element == b.element);
        for geoms in of_one_element.filter(|it| it[0].is_collision) {
            let what = match geoms {
                [Geom { form: Form::Mesh(_), .. }, _, ..] if geoms[0].place == geoms[1].place => {
                    "is an OBJ of several objects, of which MuJoCo makes one hull"
                }
                [geom] if geom.is_concave => "is a triangle mesh, of which MuJoCo makes one hull",
                _ => continue,
            };
            let mut all = Mesh::default();
            geoms.iter().for_each(|geom| all.append(&geom.drawn()));
            let budget = (reading.budget)(node);
            let filled = convex_hull(&all.vertices).map(|hull| gap(&hull, all.triangles(), budget));
            if let Some(collider) = reading.colliders().find(|it| it.node == node) {
                reading.report_collider(collider, filled, what, Recook::For(Target::Mujoco));
            }
        }
    }
    read_as_urdf(reading);
}

/// The farthest that a hull's faces lie from those that it was made of.
pub(super) fn gap(hull: &Mesh, drawn: impl Iterator<Item = Triangle>, budget: f64) -> f64 {
    let (faces, drawn) = (Vec::from_iter(hull.triangles()), Surface::new(drawn));
    directed_hausdorff(&faces, &drawn, &Exposure::ALL, Precision { budget, slack: 0.0 }).bound
}

/// The other simulators that read URDF take a mesh for its hull too, unless the file says otherwise.
pub(super) fn read_as_urdf(reading: &mut Reading) {
    for collider in reading.colliders() {
        let fix = fix_for(collider, Recook::For(Target::Mujoco), Recook::AfreshFor(Target::Mujoco));
        let budget = (reading.budget)(collider.owner.unwrap_or(collider.node));
        let mesh = match &collider.shape {
            // It is a height field, or is marked as concave.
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
            reading.report_collider(
                collider,
                Some(gap(&hull, mesh.placed(collider.world), budget)),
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
