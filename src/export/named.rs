//! Writes colliders as mesh nodes that Godot and Unreal know by their names.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::json;

use super::{Holder, NewCollider, Output, Target, place};
use crate::document::MARK;
use crate::geometry::Mesh;
use crate::{Asset, Provenance, Shape, Transform};

impl Output {
    pub(super) fn add_named_colliders(
        &mut self,
        asset: &Asset,
        colliders: &[NewCollider],
        target: Target,
    ) {
        let mut written: FxHashMap<*const Mesh, usize> = FxHashMap::default();
        let mut counts: FxHashMap<String, usize> = FxHashMap::default();
        for NewCollider { holder, placement, shape, provenance } in colliders {
            let mut shared = |mesh: &Arc<Mesh>| {
                *written.entry(Arc::as_ptr(mesh)).or_insert_with(|| self.add_mesh(mesh))
            };
            let (mesh, placement, prefix, suffix) = match shape {
                Shape::Mesh(mesh) => (shared(mesh), *placement, "", "colonly"),
                Shape::Hull(hull) => (shared(&hull.written), *placement, "UCX", "convcolonly"),
                Shape::Primitive(cuboid) => {
                    let mut mesh = cuboid.tessellate(f64::MAX).0.transformed(placement.affine());
                    mesh.vertices
                        .iter_mut()
                        .for_each(|vertex| *vertex = vertex.as_vec3().as_dvec3());
                    (self.add_mesh(&mesh), Transform::IDENTITY, "UBX", "convcolonly")
                }
                Shape::Plane { .. } => continue,
            };
            let stem = holder.stem(asset);
            let count = counts.entry(stem.clone()).and_modify(|count| *count += 1).or_default();
            let mut node = json!({"name": format!("{stem}_{count:02}-{suffix}"), "mesh": mesh});
            let (mut holder, mut placement, mut owner) = (*holder, placement, None);
            if let (Target::Unreal, Holder::Node(art)) = (target, holder) {
                node["name"] = format!("{prefix}_{stem}_{count:02}").into();
                let place = &asset.nodes[art];
                holder = place
                    .parent
                    .map_or(Holder::Scene(place.scene.unwrap_or_default()), Holder::Node);
                (placement, owner) = (place.local.holding(&placement), Some(art));
            }
            place(&mut node, &placement);
            node["extras"] = json!({MARK: Provenance { owner, ..provenance.clone() }});
            self.attach(node, holder);
        }
    }
}
