//! The checks for a ball: what it meets on the colliders against what it would meet on the art.
//!
//! The art's [`Survey`] says where to look. Each check takes samples there, on both sides, and reports
//! its worst. Both sides are whole scenes, so a neighbour's collider that blocks a lane is found too.
//! Constants whose comment gives no derivation are by judgement, as those of the survey are.

mod kicks;
mod level;
mod opening;
mod roll;
mod seam;
mod subject;
mod surfaces;

use std::collections::BTreeMap;

use forge_asset::Piece;
use forge_asset::measure::track::{Survey, SurveyedTrack};
use rayon::prelude::*;

use crate::advice::Step;
use crate::check::Check;
use crate::finding::Finding;
use crate::inspection::Inspection;
use level::{Level, is_merged};
use subject::Subject;

/// Each gives `None` if it has no samples.
const ON_LANES: &[fn(&Subject, &Survey) -> Option<Finding>] = &[
    opening::check,
    surfaces::floor,
    surfaces::wall,
    surfaces::rim,
    surfaces::roof,
    seam::at_ports,
    roll::check,
];

pub fn check(inspection: &Inspection) -> Vec<Finding> {
    let mut by_node = Vec::new();
    for (scene, tracks) in tracks_by_scene(inspection) {
        let level = Level::of(inspection, scene);
        let of_track = |track: &&SurveyedTrack| {
            let node = (track.pieces.len() == 1).then_some(track.pieces[0].node);
            judge(&level, track).into_iter().map(move |finding| (node, finding))
        };
        by_node.par_extend(tracks.par_iter().flat_map_iter(of_track));
        let seams = |piece: &&Piece| Some((Some(piece.node), seam::without_lanes(&level, piece)?));
        by_node.par_extend(level.pieces.par_iter().filter_map(seams));
    }
    for piece in &inspection.asset.pieces {
        by_node.extend(without_area(inspection, piece).map(|finding| (Some(piece.node), finding)));
    }
    Finding::worst_of_each(by_node)
}

/// A scene with a merged collider is there even without tracks, for its seams.
fn tracks_by_scene<'a>(inspection: &'a Inspection) -> BTreeMap<usize, Vec<&'a SurveyedTrack<'a>>> {
    let asset = inspection.asset;
    let mut by_scene = BTreeMap::<usize, Vec<&SurveyedTrack>>::new();
    for track in &inspection.tracks {
        by_scene.entry(asset.scene_of(track.pieces[0])).or_default().push(track);
    }
    for merged in asset.colliders.iter().filter(|collider| is_merged(collider)) {
        by_scene.entry(merged.scene).or_default();
    }
    by_scene
}

fn judge(level: &Level, track: &SurveyedTrack) -> Vec<Finding> {
    let subject = Subject::new(level, track.subject.clone(), &track.pieces);
    let not_evaluable = |fix: &str| {
        let budget = subject.budget(Check::FLOOR);
        Finding::not_evaluable(&track.subject, Check::FLOOR, budget, fix)
    };
    match &track.survey {
        Err(error) => vec![not_evaluable(&format!("{}, or use a larger ball", error.cause))],
        Ok(survey) if survey.lanes.is_empty() && survey.bores.is_empty() => Vec::new(),
        Ok(_) if level.collider.is_empty() => {
            let step = Step::CookFirst(subject.case().first_cook(Check::FLOOR));
            vec![not_evaluable("there is no collider").with_step(Some(step))]
        }
        Ok(survey) => ON_LANES.par_iter().filter_map(|check| check(&subject, survey)).collect(),
    }
}

/// A piece that was given a ball must not pass for want of anything to measure.
fn without_area(inspection: &Inspection, piece: &Piece) -> Option<Finding> {
    if piece.has_surface() {
        return None;
    }
    let budgets = inspection.budgets(piece);
    let fix = "it has no triangle with area, so no check could evaluate it; export it again";
    (budgets.ball.is_some() && !budgets.is_exempt).then(|| {
        Finding::not_evaluable(&inspection.asset.label(piece.node), Check::FLOOR, 0.0, fix)
    })
}
