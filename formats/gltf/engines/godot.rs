//! The nodes and bodies that Godot 4.6 makes of a file.
//!
//! After `GLTFDocumentExtensionPhysics::generate_scene_node` and `ResourceImporterScene::_pre_fix_node`.

use forge_asset::naming::{Hint, NamedCollider, Suffix};
use forge_asset::physics::{Body, BodyKind, Material};
use forge_asset::{Collider, Convention, Coverage, Target};
use forge_geometry::{axis_lengths, is_rotation};
use glam::DVec3;
use serde_json::Value;

use super::godot_shapes;
use super::reading::{COOK_AGAIN, Departure, KHR, Misreading, OMI, Reading, fix_for};
use crate::gltf::document::{MARK, entries, is_marked};
use crate::gltf::engines::Recook;

const COOK_INTO_BODY: &str =
    "run `forge cook`, which makes one dynamic body that holds the authored shapes";

pub(super) fn read(reading: &mut Reading) {
    for extension in reading.asset.unreadable_in(Target::Godot) {
        reading.report_whole(
            None,
            format!("it cannot read {extension}"),
            Recook::For(Target::Godot),
        );
    }
    let coverage = Coverage::new(reading.asset, reading.colliders());
    for node in reading.nodes() {
        lost_art(reading, node);
        name_hints(reading, &coverage, node);
        ignored_joint(reading, node);
    }
    let asset = reading.asset;
    for body in asset.bodies.iter().filter(|body| asset.is_shown(body.node) && !body.is_named) {
        moving_body(reading, body);
    }
    for collider in reading.colliders() {
        if is_built(reading, collider) {
            attachment(reading, collider);
            godot_shapes::misshapen(reading, collider);
        }
    }
    godot_shapes::one_sided(reading, &coverage);
}

/// A node becomes one thing, and physics comes first.
fn lost_art(reading: &mut Reading, node: usize) {
    let body = reading.extension(node, OMI);
    let is_physics = ["motion", "type", "trigger"].iter().any(|key| !body[key].is_null())
        || !body["collider"]["shape"].is_null()
        || reading.extension(node, "OMI_collider").is_object();
    if is_physics && reading.asset.piece_at(node).is_some() {
        let fix = if is_marked(body) {
            COOK_AGAIN
        } else {
            "move the mesh to a child of the body's node"
        };
        reading.report_whole(Some(node), "a node with a body or a shape loses its mesh", fix);
    }
}

fn name_hints(reading: &mut Reading, coverage: &Coverage, node: usize) {
    let name = reading.json(node)["name"].as_str().unwrap_or_default();
    let mesh = reading.json(node)["mesh"]
        .as_u64()
        .map(|mesh| &reading.asset.document.json["meshes"][mesh as usize]);
    let mesh_name = mesh.and_then(|mesh| mesh["name"].as_str()).unwrap_or_default();
    let Some(suffix) = Suffix::of_mesh_node(name, mesh_name).filter(Suffix::makes_body) else {
        return;
    };
    let is_other =
        |collider: &&Collider| !matches!(collider.convention, Convention::ArtSuffix { .. });
    let has_other = coverage.of_node(node).iter().any(is_other);
    let is_in_moving_body = reading
        .asset
        .body_of(node)
        .is_some_and(|body| body.kind != BodyKind::Static && body.node != node);
    let fix = "rename it, so that it does not end in a suffix of Godot's";
    match suffix.hint {
        Hint::Vehicle if suffix.is_incidental => {
            reading.report_whole(Some(node), "its name makes it a VehicleBody3D, which falls", fix);
        }
        Hint::Rigid if mesh.is_some() && has_other && !is_in_moving_body => {
            reading.report_whole(
                Some(node),
                "`-rigid` gives it a hull of its art, beside its own collider",
                COOK_INTO_BODY,
            );
        }
        Hint::Collider(_) | Hint::Rigid if mesh.is_some() && (has_other || is_in_moving_body) => {
            reading.report_whole(Some(node), "a suffix gives it a second body in the editor", fix);
        }
        _ => {}
    }
}

fn ignored_joint(reading: &mut Reading, node: usize) {
    if !reading.extension(node, KHR)["joint"].is_null()
        || !reading.extension(node, "OMI_physics_joint").is_null()
    {
        reading.report_whole(Some(node), "it reads no joints", "add the joint in Godot");
    }
}

fn moving_body(reading: &mut Reading, body: &Body) {
    let node = &reading.asset.nodes[body.node];
    let written = reading.extension(body.node, OMI);
    let motion = if written["type"].is_string() { written } else { &written["motion"] };
    let is_cooked = is_marked(written) || is_marked(reading.json(body.node));
    let fix = |if_authored| if is_cooked { COOK_AGAIN } else { if_authored };
    let subject = Some(body.subject);
    match body.kind {
        BodyKind::Static => {}
        // It is an `Area3D`, which goes where its parent does.
        BodyKind::Kinematic if written["trigger"].is_object() => {}
        _ if reading.asset.lineage(body.subject).any(|it| reading.asset.nodes[it].is_joint)
            && motion["type"] == "character"
            && is_hitbox(reading, body) =>
        {
            let how = "a solid body under a bone collides with the character that carries it";
            reading.report_whole(subject, how, fix("make it an OMI trigger"));
        }
        _ if !motion.is_object() => {
            reading.report_whole(
                subject,
                "it does not read a KHR motion, so the body is static",
                "give the body an OMI_physics_body motion too",
            );
        }
        BodyKind::Kinematic if motion["type"] == "kinematic" => {
            let own = node.animated;
            let channels =
                [own.translation, own.rotation, own.scale].iter().filter(|&&moves| moves).count();
            if channels > 1
                || node.parent.is_some_and(|parent| reading.asset.animated_above(parent).is_some())
            {
                let how = "an AnimatableBody3D follows one channel of its own, and no parent";
                reading.report_whole(subject, how, "turn its `sync_to_physics` off in Godot, or remove the body and run `forge cook`");
            }
        }
        BodyKind::Kinematic => {}
        BodyKind::Dynamic => {
            let bounds = reading.bounds_under(Some(body.node));
            if !is_rotation(node.world.matrix3) {
                let lengths = axis_lengths(node.world.matrix3);
                let mirror = if node.world.matrix3.determinant() < 0.0 { 1.0 } else { 0.0 };
                let change = (lengths.recip() - 1.0).abs().max_element().max(mirror);
                reading.found.push(Misreading {
                    node: subject,
                    departure: Departure::By(change * bounds.diagonal()),
                    point: Some(node.world.translation),
                    reading: "a dynamic body loses its scale and its mirror when it first moves"
                        .into(),
                    fix: fix("put the scale into the shapes, and on the art's node under the body")
                        .into(),
                });
            }
            if is_inertia_turned(body, motion) {
                let how = "it ignores `inertiaOrientation`, so the moments land on the wrong axes";
                reading.report_whole(
                    subject,
                    how,
                    fix("give OMI's motion the diagonal of the tensor in the body's own axes"),
                );
            }
            if body.gravity_factor != 1.0 {
                reading.report_whole(
                    subject,
                    "it ignores `gravityFactor`",
                    "set `gravity_scale` in Godot",
                );
            }
        }
    }
}

fn is_hitbox(reading: &Reading, body: &Body) -> bool {
    let children = &reading.asset.nodes[body.node].children;
    children.iter().any(|&child| reading.json(child)["extras"][MARK]["hitbox"] == true)
}

/// Whether a moment about one of the body's own axes is off by more than the 2% to which forge itself holds one.
fn is_inertia_turned(body: &Body, omi_motion: &Value) -> bool {
    let as_read = serde_json::from_value::<[f64; 3]>(omi_motion["inertiaDiagonal"].clone());
    body.inertia.zip(as_read.ok()).is_some_and(|(inertia, as_read)| {
        let meant = inertia.tensor().diagonal();
        (DVec3::from(as_read) - meant).abs().cmpgt(0.02 * meant).any()
    })
}

/// Reports a collider that Godot makes nothing of.
fn is_built(reading: &mut Reading, collider: &Collider) -> bool {
    let name = reading.json(collider.node)["name"].as_str().unwrap_or_default();
    let used = entries(&reading.asset.document.json["extensionsUsed"]);
    let is_declared = [OMI, "OMI_physics_shape", "OMI_collider"]
        .iter()
        .any(|name| used.contains(&(*name).into()));
    let has_omi = ["collider", "trigger"]
        .iter()
        .any(|key| !reading.extension(collider.node, OMI)[key].is_null())
        || reading.extension(collider.node, "OMI_collider").is_object();
    let how = match collider.convention {
        Convention::Declared if !has_omi => "is a KHR collider alone, which it does not read",
        Convention::Declared if !is_declared => {
            "is not read, since `extensionsUsed` lacks OMI_physics_body"
        }
        Convention::Named
            if NamedCollider::unreal(name).or(NamedCollider::complex(name)).is_some() =>
        {
            "is drawn, and does not collide"
        }
        _ => return true,
    };
    let fix = fix_for(
        collider,
        Recook::For(Target::Godot),
        "delete this collider and run `forge cook`, or write it as OMI_physics_shape",
    );
    reading.report_collider(collider, None, how, fix);
    false
}

/// A shape belongs to its direct parent, or else gets a static body of its own.
fn attachment(reading: &mut Reading, collider: &Collider) {
    let asset = reading.asset;
    let body = asset.body_of(collider.node).filter(|body| body.kind != BodyKind::Static);
    let is_attached = |body: &Body| {
        let is_direct =
            body.node == collider.node || asset.nodes[collider.node].parent == Some(body.node);
        match collider.convention {
            Convention::Declared => is_direct,
            _ => body.is_named && body.node == collider.node,
        }
    };
    let is_in_static_body =
        asset.body_of(collider.node).is_some_and(|body| body.kind == BodyKind::Static);
    let is_under_dynamic = || {
        let mut above = asset.lineage(collider.node).filter_map(|node| asset.body_of(node));
        above.any(|body| body.kind == BodyKind::Dynamic)
    };
    if body.is_some_and(|body| !is_attached(body)) || (is_in_static_body && is_under_dynamic()) {
        let if_authored = match (collider.convention, body) {
            (Convention::Declared, _) => "make the shape a direct child of the moving body's node",
            (_, Some(Body { is_named: true, .. })) => COOK_INTO_BODY,
            _ => "a suffix always makes a static body: write the shape as an OMI_physics_shape",
        };
        let fix = fix_for(collider, COOK_AGAIN, if_authored);
        reading.report_collider(collider, None, "becomes a static body inside a moving one", fix);
    } else if body.is_none() && asset.animated_above(collider.node).is_some() {
        let fix = fix_for(collider, COOK_AGAIN, "make the animated node a kinematic body");
        reading.report_collider(
            collider,
            None,
            "is static although it is animated, so it carries and pushes nothing",
            fix,
        );
    }
    if collider.material != Material::PLAIN || collider.filter.is_some() {
        let fix = "set the body's physics material and collision layers in Godot";
        reading.report_collider(
            collider,
            None,
            "loses its physics material and its collision filter",
            fix,
        );
    }
}
