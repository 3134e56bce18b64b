//! What Unreal's Interchange importer makes of a file's colliders, by its documentation. It knows them
//! by their names alone.

use forge_asset::naming::NamedCollider;
use forge_asset::physics::BodyKind;
use forge_asset::{Convention, Target};
use rustc_hash::FxHashMap;

use super::reading::{Reading, fix_for};
use crate::gltf::engines::{Fix, Recook};
use crate::gltf::write::{unreal_key, unreal_name};

pub(super) fn read(reading: &mut Reading) {
    let asset = reading.asset;
    let name_of = |node: usize| unreal_name(&asset.document.json, node);
    let mut namesakes = FxHashMap::<String, usize>::default();
    for node in reading.nodes().filter(|&node| asset.piece_at(node).is_some()) {
        *namesakes.entry(unreal_key(name_of(node))).or_default() += 1;
    }
    for collider in reading.colliders() {
        let name = name_of(collider.node);
        let (how, if_authored) = match collider.convention {
            Convention::Named if NamedCollider::complex(name).is_some() => continue,
            Convention::Named if NamedCollider::unreal(name).is_some() => {
                // After the prefix comes the mesh's name, with or without a number.
                let whole = &name[4..];
                let stem =
                    whole.rsplit_once('_').filter(|(_, number)| number.parse::<u32>().is_ok());
                let candidates = [whole].into_iter().chain(stem.map(|(stem, _)| stem));
                match candidates.filter_map(|name| namesakes.get(&unreal_key(name))).sum::<usize>()
                {
                    1 => continue,
                    0 => (
                        "is named after no mesh",
                        Fix::Text("name it UCX_, the mesh's name, and _00"),
                    ),
                    _ => (
                        "may belong to more than one mesh",
                        Fix::Text("give the meshes names that differ in more than a number"),
                    ),
                }
            }
            Convention::Named => (
                "is drawn, and does not collide",
                Fix::Text("name it UCX_, the mesh's name, and _00"),
            ),
            _ => (
                "is not read: only a name such as UCX_ makes a collider",
                Fix::Recook(Recook::AfreshFor(Target::Unreal)),
            ),
        };
        reading.report_collider(
            collider,
            None,
            how,
            fix_for(collider, Recook::For(Target::Unreal), if_authored),
        );
    }
    for body in asset
        .bodies
        .iter()
        .filter(|body| body.kind != BodyKind::Static && asset.is_shown(body.node))
    {
        reading.report_whole(
            Some(body.subject),
            "it reads no motion, so the body is static",
            "make it movable in Unreal",
        );
    }
}
