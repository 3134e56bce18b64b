//! What Unreal's Interchange importer makes of a file's colliders, by the source of its versions 5.1 to 5.7 and with its default
//! settings. It knows them by their names alone.

use forge_asset::naming::NamedCollider;
use forge_asset::physics::BodyKind;
use forge_asset::{Collider, Convention, Shape, Target};
use forge_geometry::{Mesh, convex_hull};
use glam::DVec3;
use rustc_hash::FxHashMap;

use super::mujoco::gap;
use super::reading::{Reading, fix_for};
use crate::gltf::engines::{Fix, Recook};
use crate::gltf::write::unreal_key;

/// `AreParallel` in `AddBoxGeomFromTris`.
const PARALLEL_COSINE: f64 = 0.99;
const RENAME: &str = "name it UCX_, the mesh's name, and _00";

pub(super) fn read(reading: &mut Reading) {
    let asset = reading.asset;
    for extension in asset.unreadable_in(Target::Unreal).iter().filter(|it| !it.contains("draco")) {
        let how = format!("it does not read {extension}");
        reading.report_whole(None, how, Recook::For(Target::Unreal));
    }
    let mut by_name = FxHashMap::<String, Vec<usize>>::default();
    for node in reading.nodes().filter(|&node| asset.piece_at(node).is_some()) {
        // It makes a name up for a node that has none.
        let name = reading.json(node)["name"].as_str().filter(|name| !name.is_empty());
        name.into_iter().for_each(|name| by_name.entry(unreal_key(name)).or_default().push(node));
    }
    let colliders = Vec::from_iter(reading.colliders());
    for of_node in colliders.chunk_by(|a, b| a.node == b.node) {
        let collider = of_node[0];
        match misnaming(collider, &by_name) {
            Some((how, if_authored)) => {
                let fix = fix_for(collider, Recook::For(Target::Unreal), if_authored);
                reading.report_collider(collider, None, how, fix);
            }
            None => report_misshapen(reading, of_node),
        }
    }
    let moving = asset.bodies.iter().filter(|it| it.kind != BodyKind::Static);
    for body in moving.filter(|body| asset.is_shown(body.node)) {
        reading.report_whole(
            Some(body.subject),
            "it reads no motion, so the body is static",
            "make it movable in Unreal",
        );
    }
}

/// `GetCollisionMeshType` tries all that follows the prefix, and then that without its last part.
fn misnaming(
    collider: &Collider,
    by_name: &FxHashMap<String, Vec<usize>>,
) -> Option<(&'static str, Fix)> {
    let name = &collider.label;
    if collider.convention != Convention::Named {
        let how = "is not read: only a name such as UCX_ makes a collider";
        return Some((how, Fix::Recook(Recook::AfreshFor(Target::Unreal))));
    }
    if NamedCollider::complex(name).is_some() {
        return None;
    }
    if NamedCollider::unreal(name).is_none() {
        return Some(("is drawn, and does not collide", Fix::Text(RENAME)));
    }
    let whole = unreal_key(&name[4..]);
    let names = [whole.as_str()].into_iter().chain(whole.rsplit_once('_').map(|(stem, _)| stem));
    let found = names.filter_map(|name| by_name.get(name)).next();
    match found.map_or(&[][..], Vec::as_slice) {
        [] => Some(("is named after no mesh", Fix::Text(RENAME))),
        [art] if collider.owner.is_none_or(|owner| owner == *art) => None,
        [_] => Some((
            "goes to another mesh, whose name it has exactly",
            Fix::Text("give it a number that no mesh has"),
        )),
        _ => Some((
            "may belong to more than one mesh",
            Fix::Text("give the meshes names that differ"),
        )),
    }
}

/// Of the shapes that one named mesh stands for. Unity's importer makes the same of them.
pub(super) fn report_misshapen(reading: &mut Reading, of_node: &[&Collider]) {
    let collider = of_node[0];
    let mut all = Mesh::default();
    for collider in of_node {
        let Shape::Hull(hull) = &collider.shape else { return };
        all.append(&Mesh::clone(&hull.written).transformed(collider.world));
    }
    let Shape::Hull(first) = &collider.shape else { return };
    if collider.label.to_uppercase().starts_with("UBX_") && !is_box(&first.written) {
        let how = "is no box, so it does not collide as it is drawn";
        reading.report_collider(collider, None, how, "name it UCX_");
    } else if let Some(hull) = convex_hull(&all.vertices).filter(|_| of_node.len() > 1) {
        let budget = (reading.budget)(collider.owner.unwrap_or(collider.node));
        let filled = gap(&hull, all.triangles(), budget);
        let how = "has several islands, which become one hull";
        reading.report_collider(collider, Some(filled), how, "make each island a mesh of its own");
    }
}

/// Its faces lie in three sets of planes, which stand square to each other.
fn is_box(mesh: &Mesh) -> bool {
    let mut axes: Vec<DVec3> = Vec::new();
    for normal in mesh.triangles().filter(|face| face.has_area()).map(|face| face.normal()) {
        if axes.len() <= 3 && axes.iter().all(|axis| axis.dot(normal).abs() < PARALLEL_COSINE) {
            axes.push(normal);
        }
    }
    matches!(axes[..], [x, y, z] if x.cross(y).dot(z).abs() >= PARALLEL_COSINE)
}
