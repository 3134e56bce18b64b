//! A character and its hitboxes in the worst frame of a finding.

use forge_asset::Piece;
use forge_geometry::{Surface, Triangle};
use glam::{DAffine3, DVec3};

use super::content::Picture;
use super::focus::point;
use super::stage::{Drawn, Stage};
use crate::finding::Site;
use crate::rigged::Rigged;
use crate::{Check, Finding, Inspection};

/// Each is a whole painted mesh, so a crowd gets them for its worst characters only.
const MOST_FRAMES: usize = 6;
/// Hitboxes have wide budgets. Colours as for a third of one span the budget itself.
const FINER: f64 = 3.0;

pub fn add_frames(picture: &mut Picture, inspection: &Inspection, findings: &[Finding]) {
    let is_posed = |finding: &Finding| matches!(finding.site.as_deref(), Some(Site::Pose { .. }));
    for (index, finding) in picture.detailed(findings, is_posed).into_iter().take(MOST_FRAMES) {
        let Some(Site::Pose { bone, worlds }) = finding.site.as_deref() else { continue };
        let has_bone = |rigged: &&Rigged| rigged.character.joints.contains(bone);
        let Some(rigged) = inspection.rigged.iter().find(has_bone) else { continue };
        let from_rest = |bone: usize| worlds[bone] * inspection.asset.nodes[bone].world.inverse();

        let skin = Surface::new(rigged.character.pieces.iter().flat_map(|it| posed(it, worlds)));
        let shapes =
            rigged.hitboxes.iter().map(|&(bone, it)| (&it.shape, from_rest(bone) * it.world));
        let shapes: Vec<_> = shapes.filter(|(_, world)| world.is_finite()).collect();
        let drawn = Drawn::new(&shapes, finding.value.unwrap_or_default(), finding.budget / FINER);
        if skin.is_empty() || drawn.collision.surface().is_empty() {
            continue;
        }

        // Skin that several bones move is only near where its main bone would take it.
        let onto_skin =
            |at| if finding.check == Check::MISSING { skin.nearest(at, 0).point } else { at };
        let moved = finding.point.map(|at| onto_skin(from_rest(*bone).transform_point3(at)));
        let focus = &mut picture.foci[index];
        (focus.stage, focus.point) = (picture.stages.len(), moved.map(point));
        picture
            .stages
            .push(Stage { label: "In its worst frame.".into(), ..painted(&skin, &drawn) });
    }
}

fn posed(piece: &Piece, worlds: &[DAffine3]) -> Vec<Triangle> {
    let vertices: Vec<DVec3> =
        piece.skin.iter().flat_map(|skin| skin.positions(|node| worlds[node])).collect();
    let triangle = |face: &[u32; 3]| Triangle(face.map(|corner| vertices[corner as usize]));
    piece.mesh.faces.iter().map(triangle).collect()
}

fn painted(skin: &Surface, drawn: &Drawn) -> Stage {
    let Drawn { collision, scale, .. } = drawn;
    let on_skin = |at, _| match collision.holds(at) {
        true => 0.0,
        false => -collision.surface().nearest(at, 0).distance / scale,
    };
    let on_hitboxes = |at, _| match skin.seems_to_contain(at) {
        true => 0.0,
        false => skin.nearest(at, 0).distance / scale,
    };
    drawn.painted(skin, [&on_skin, &on_hitboxes])
}
