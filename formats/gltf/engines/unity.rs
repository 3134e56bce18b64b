//! What Unity makes of a file's colliders, with the importer in `integrations/unity`. That knows them by their names alone.

use forge_asset::naming::NamedCollider;
use forge_asset::physics::BodyKind;
use forge_asset::{Convention, Shape, Target};

use super::reading::{Reading, fix_for};
use super::unreal::report_misshapen;
use crate::gltf::engines::Recook;

/// Of a convex `MeshCollider`.
const MOST_TRIANGLES: usize = 255;

pub(super) fn read(reading: &mut Reading) {
    let colliders = Vec::from_iter(reading.colliders());
    for of_node in colliders.chunk_by(|a, b| a.node == b.node) {
        let collider = of_node[0];
        let name = &collider.label;
        let is_known =
            NamedCollider::unreal(name).or_else(|| NamedCollider::complex(name)).is_some();
        let how = match &collider.shape {
            _ if collider.convention != Convention::Named || !is_known => {
                "is not read: only a name such as UCX_ makes a collider"
            }
            Shape::Hull(hull) if hull.boundary.faces.len() > MOST_TRIANGLES => {
                "has over 255 triangles, and is coarsened"
            }
            _ => {
                report_misshapen(reading, of_node);
                continue;
            }
        };
        let fix = fix_for(collider, Recook::For(Target::Unity), Recook::AfreshFor(Target::Unity));
        reading.report_collider(collider, None, how, fix);
    }
    let asset = reading.asset;
    // A cook says of an animated node that it is kinematic.
    for body in asset.bodies.iter().filter(|it| it.kind == BodyKind::Dynamic && !asset.is_cooked())
    {
        let how = "it reads no motion, so the body is static";
        reading.report_whole(Some(body.subject), how, Recook::For(Target::Unity));
    }
}
