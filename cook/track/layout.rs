//! The tolerance of a track from place to place, from the surveys of its pieces.

use forge_asset::Piece;
use forge_asset::measure::track::{Port, Survey, TRIM_TOLERANCES};
use forge_geometry::{Aabb, Bvh, Triangle};
use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use crate::mesh::ToleranceMap;
use crate::remark::Note;

/// In radii of the ball. An audit drops its balls on another grid, and must not find more to be tight,
/// so this is a little over the grid's pitch of a third.
const ZONE_MARGIN: f64 = 0.35;
/// In radii of the ball: a vertex this near a port's plane is in it. It is a track's default tolerance.
const PORT_THICKNESS: f64 = 0.02;
/// In a port's reaches, which span its floor: how far its walls' outer faces may be. By judgement.
const PORT_EXTENT: f64 = 1.5;

pub struct Layout {
    pieces: Vec<SurveyedPiece>,
    bvh: Bvh,
    /// From the space in which the mesh is cooked.
    to_world: DAffine3,
}

struct SurveyedPiece {
    /// In the world, grown by the ball.
    bounds: Aabb,
    /// `None` unless it has a lane.
    survey: Option<Survey>,
    is_past_limit: bool,
}

impl SurveyedPiece {
    fn new(piece: &Piece, ball: Option<f64>) -> Self {
        let survey = ball.map(|ball| Survey::of(&[piece], ball));
        // The piece's own bounds are loose where it is turned.
        let corners = piece.mesh.placed(piece.world).flat_map(|triangle| triangle.0);
        Self {
            bounds: Aabb::around(corners).grown(ball.unwrap_or(0.0)),
            is_past_limit: matches!(survey, Some(Err(_))),
            survey: survey.and_then(Result::ok).filter(|survey| !survey.lanes.is_empty()),
        }
    }
}

impl Layout {
    /// Each piece with the radius of its ball, if it is a track.
    pub fn of(pieces: &[(&Piece, Option<f64>)], to_world: DAffine3) -> Self {
        let surveyed = pieces.par_iter().map(|&(piece, ball)| SurveyedPiece::new(piece, ball));
        let pieces: Vec<SurveyedPiece> = surveyed.collect();
        let bvh = Bvh::new(pieces.len(), |index| pieces[index].bounds);
        Self { pieces, bvh, to_world }
    }

    /// Why none of it is trim, if that is so.
    pub fn note(&self) -> Option<Note> {
        if self.has_lanes() {
            None
        } else if self.pieces.iter().any(|piece| piece.is_past_limit) {
            Some(Note::TooLargeForLanes)
        } else {
            Some(Note::NoLane)
        }
    }

    /// One for each piece that reaches into the region.
    fn surveys_in(&self, region: Aabb) -> impl Iterator<Item = Option<&Survey>> {
        let near = self.bvh.items_in(region).map(|index| &self.pieces[index]);
        near.filter(move |piece| piece.bounds.overlaps(&region)).map(|piece| piece.survey.as_ref())
    }
}

impl ToleranceMap for Layout {
    fn most_tolerances(&self) -> f64 {
        TRIM_TOLERANCES
    }

    /// The ball may touch any part of a piece without a lane, such as a roof or a bumper.
    fn tolerances(&self, triangle: &Triangle) -> f64 {
        let triangle = Triangle(triangle.0.map(|corner| self.to_world.transform_point3(corner)));
        let is_clear = |survey: &Survey| !survey.zone.touches(&triangle, ZONE_MARGIN * survey.ball);
        let mut near = self.surveys_in(triangle.bounds()).peekable();
        let is_trim = near.peek().is_some() && near.all(|survey| survey.is_some_and(is_clear));
        if is_trim { TRIM_TOLERANCES } else { 1.0 }
    }

    fn has_lanes(&self) -> bool {
        self.pieces.iter().any(|piece| piece.survey.is_some())
    }

    /// The flat sides of a lane are trim, which no ball crosses.
    fn knows_ports(&self) -> bool {
        let has_ports = |survey: &Survey| !survey.ports.is_empty();
        self.pieces.iter().all(|piece| piece.survey.as_ref().is_some_and(has_ports))
    }

    fn is_fixed(&self, vertex: DVec3) -> bool {
        let point = self.to_world.transform_point3(vertex);
        let mut near = self.surveys_in(Aabb::around([point])).flatten();
        near.any(|survey| survey.ports.iter().any(|port| is_on_port(point, port, survey.ball)))
    }
}

fn is_on_port(point: DVec3, port: &Port, ball: f64) -> bool {
    let offset = point - port.point;
    let is_in_plane = offset.dot(port.outward).abs() <= PORT_THICKNESS * ball;
    is_in_plane && offset.length() <= PORT_EXTENT * port.reach
}
