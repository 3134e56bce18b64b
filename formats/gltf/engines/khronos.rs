//! What a reader of the KHR physics extensions, such as Babylon.js, makes of a file.

use forge_asset::Convention;
use forge_asset::physics::BodyKind;

use super::reading::{KHR, Reading, fix_for};

pub(super) fn read(reading: &mut Reading) {
    for collider in reading.colliders() {
        let how = match collider.convention {
            Convention::Declared
                if reading.extension(collider.node, KHR)["collider"].is_object() =>
            {
                continue;
            }
            Convention::Declared => "is an OMI collider alone, which a KHR reader passes over",
            Convention::Named | Convention::ArtSuffix { .. } => "is drawn, and does not collide",
        };
        let fix = fix_for(
            collider,
            "cook with the default target",
            "delete this collider or its suffix, and run `forge cook`",
        );
        reading.report_collider(collider, None, how, fix);
    }
    let asset = reading.asset;
    for body in asset
        .bodies
        .iter()
        .filter(|body| body.kind != BodyKind::Static && asset.is_shown(body.node))
    {
        if !reading.extension(body.node, KHR)["motion"].is_object() {
            let fix = "give the body a KHR_physics_rigid_bodies motion too";
            reading.report_whole(
                Some(body.subject),
                "the body has no KHR motion, so it is static",
                fix,
            );
        }
    }
}
