//! Openings that a cook has closed in static art. The error that the file records of itself never excuses one.

use forge_asset::measure::ArtView;
use forge_asset::{Collider, Piece, Shape, Tolerance, readable};
use forge_geometry::Surface;

use super::view::{Loss, views};
use super::{FIX, NARROWEST, OpeningTerms};
use crate::check::Check;
use crate::finding::{Finding, Site};
use crate::inspection::Inspection;

// By judgement.
/// A smaller radius, of the piece's diagonal and in metres, is a gap between slats and no way through.
const LEAST_SHARE: f64 = 0.02;
const LEAST_RADIUS: f64 = 0.1;
/// In metres: the radius of the narrowest doorway.
const LEAST_DOOR: f64 = 0.2;

/// The widest one that has lost over half its radius.
pub fn finding<'a>(
    inspection: &Inspection,
    (piece, colliders): (&Piece, &[&Collider]),
    terms: &OpeningTerms,
    art: &Surface,
    collision: impl Fn() -> &'a Surface,
) -> Option<Finding> {
    let usual = Tolerance(None).metres(piece.diagonal);
    let is_on_own_terms =
        inspection.budgets(piece).given(Check::OPENING).is_none() && terms.budget > usual;
    // A mesh keeps its holes, unless a budget of triangles made it give them up.
    let may_close = |collider: &&Collider| {
        !matches!(collider.shape, Shape::Mesh(_))
            || collider.provenance.as_ref().is_some_and(|it| it.limit.is_some())
    };
    let is_scenery = inspection.asset.is_static(piece.node) && !inspection.asset.is_robot;
    if !(is_on_own_terms && is_scenery && colliders.iter().any(may_close)) {
        return None;
    }

    let least = terms
        .reach
        .unwrap_or((LEAST_SHARE * piece.diagonal).min(LEAST_RADIUS).max(NARROWEST * usual));
    let is_closed = |loss: &Loss| loss.lost > loss.radius / 2.0;
    let mut closed = Vec::new();
    for view in views(piece) {
        closed.extend(view.losses(art, &collision, least).into_iter().filter(is_closed));
        for wall in view.outer_walls() {
            let leads_into_room = |door: &Loss| {
                ArtView::new(inspection.asset, &[piece])
                    .in_world()
                    .surrounds(wall.behind(door.point, door.radius))
            };
            let doors = wall.losses(art, &collision, least.max(LEAST_DOOR));
            closed.extend(doors.into_iter().filter(is_closed).filter(leads_into_room));
        }
    }
    let worst = closed.iter().max_by(|a, b| a.lost.total_cmp(&b.lost))?;
    let subject = inspection.asset.label(piece.node);
    let finding = Finding::measured(&subject, Check::OPENING, worst.lost, worst.radius / 2.0, FIX);
    Some(Finding {
        point: Some(worst.point),
        site: Some(Site::Opening(worst.way).into()),
        samples: closed.len() as u64,
        context: format!("clear radius {} in the art; it is closed", readable(worst.radius)),
        ..finding.critical_if(true)
    })
}
