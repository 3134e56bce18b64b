//! One asset under audit, and what several checks need to know of it.

use std::collections::{BTreeMap, BTreeSet};

use forge_asset::measure::track::{Survey, SurveyedTrack};
use forge_asset::physics::BodyKind;
use forge_asset::{Asset, Collider, Convention, Coverage, NodeName, Piece, PieceId, Walker};
use forge_formats::Imported;
use forge_formats::robot::JointKind;
use forge_geometry::{Aabb, Surface};

use crate::rigged::Rigged;
use crate::walkway::Walkway;
use crate::{Brief, Budgets, Check};

/// The share of an audit's progress that one pass over all the pieces stands for. There are two.
const PASS_SHARE: f64 = 0.45;

pub struct Inspection<'a> {
    /// With its pieces divided as the colliders are.
    pub asset: &'a Asset,
    /// The asset with its file, for checks of how that is written.
    pub imported: &'a Imported,
    pub brief: &'a Brief<'a>,
    /// The characters that have hitboxes.
    pub rigged: Vec<Rigged<'a>>,
    /// The nodes of their skins, and of what they carry.
    rigged_art: BTreeSet<usize>,
    /// Of the other colliders and triggers.
    pub coverage: Coverage<'a>,
    /// The static pieces that have a ball.
    pub tracks: Vec<SurveyedTrack<'a>>,
    /// One for each scene and walker.
    pub walkways: Vec<Walkway<'a>>,
    /// The first that any collider was cooked for.
    pub walker_of_file: Option<Walker>,
    /// Of all the art, if it is a robot's.
    robot_diagonal: Option<f64>,
    /// The track of each piece on its own.
    tracks_by_piece: BTreeMap<PieceId, usize>,
}

impl<'a> Inspection<'a> {
    /// `divided` is what [`Brief::divide`] makes of the asset.
    pub fn new(imported: &'a Imported, divided: Option<&'a Asset>, brief: &'a Brief<'a>) -> Self {
        let mut inspection = Self::without_walkways(imported, divided, brief);
        if inspection.asset.avatar.is_none() {
            inspection.walkways = inspection.find_walkways();
        }
        inspection
    }

    pub fn without_walkways(
        imported: &'a Imported,
        divided: Option<&'a Asset>,
        brief: &'a Brief<'a>,
    ) -> Self {
        let asset = divided.unwrap_or(imported);
        let rigged = Rigged::all(asset, brief);
        let hitboxes =
            BTreeSet::from_iter(rigged.iter().flat_map(|it| &it.hitboxes).map(|(_, it)| it.node));
        let is_rigged = |piece: &&Piece| rigged.iter().any(|it| it.character.includes(piece));
        let shapes = asset.colliders.iter().chain(&asset.triggers);
        let mut inspection = Self {
            asset,
            imported,
            brief,
            rigged_art: asset.first_instances().filter(is_rigged).map(|piece| piece.node).collect(),
            rigged,
            coverage: Coverage::new(asset, shapes.filter(|it| !hitboxes.contains(&it.node))),
            tracks: Vec::new(),
            walkways: Vec::new(),
            walker_of_file: asset.colliders.iter().find_map(|it| it.provenance.as_ref()?.walker),
            robot_diagonal: asset.is_robot.then(|| asset.bounds().diagonal()),
            tracks_by_piece: BTreeMap::new(),
        };
        if asset.avatar.is_none() {
            inspection.tracks = SurveyedTrack::all(asset, |piece| inspection.ball_on(piece));
        }
        let alone = inspection.tracks.iter().zip(0..).filter(|(track, _)| track.pieces.len() == 1);
        inspection.tracks_by_piece = alone.map(|(track, at)| (track.pieces[0].id(), at)).collect();
        inspection
    }

    fn ball_on(&self, piece: &Piece) -> Option<f64> {
        let budgets = self.budgets(piece);
        let ball = budgets.track_ball(self.coverage.first_holding(piece).as_slice());
        ball.filter(|_| !budgets.is_exempt && self.is_fixture(piece))
    }

    fn find_walkways(&self) -> Vec<Walkway<'a>> {
        let mut wanted: Vec<(usize, Walker)> = Vec::new();
        for piece in self.asset.first_instances() {
            let walker =
                self.budgets(piece).any_walker(self.coverage.first_holding(piece).as_slice());
            let key = walker.map(|walker| (self.asset.scene_of(piece), walker));
            wanted.extend(key.filter(|key| !wanted.contains(key) && self.is_fixture(piece)));
        }
        let walkway = |(scene, walker)| Walkway::new(scene, walker, self.scenery(scene));
        wanted.into_iter().map(walkway).collect()
    }

    /// Whether the piece never moves, and is meant to stop what meets it.
    fn is_fixture(&self, piece: &Piece) -> bool {
        let own = self.coverage.own(piece);
        let is_solid = match own.is_empty() {
            true => !self.budgets(piece).is_exempt,
            false => own.iter().any(|it| it.is_solid() && !self.follows_animation(it)),
        };
        is_solid && self.asset.is_static(piece.node)
    }

    /// A name cannot say that a body moves, but such a collider goes where its art does.
    fn follows_animation(&self, collider: &Collider) -> bool {
        let is_animated = |owner: usize| self.asset.animated_above(owner).is_some();
        collider.convention == Convention::Named && collider.owner.is_some_and(is_animated)
    }

    pub fn budgets(&self, piece: &Piece) -> Budgets {
        self.budgets_for(&self.asset.label(piece.node), Some(piece))
    }

    /// Of a subject, which may be a piece.
    pub fn budgets_for(&self, subject: &str, piece: Option<&Piece>) -> Budgets {
        let of_art = piece.map_or(NodeName::alone(""), |it| self.asset.name_of(it.node));
        let name = NodeName { own: subject.into(), ..of_art };
        let budgets =
            (self.brief.budgets)(&name, piece.and_then(|it| self.asset.first_material(it)));
        let is_coarser = piece.is_some_and(|it| self.asset.nodes[it.node].is_coarser_level);
        let is_rigged = piece.is_some_and(|it| self.rigged_art.contains(&it.node));
        let link = self.imported.robot.as_ref().zip(piece).map(|(it, piece)| &it.links[piece.node]);
        let is_left_bare = budgets.given(Check::MISSING).is_none()
            && link.is_some_and(|it| it.provenance.as_ref().is_some_and(|cooked| cooked.bare));
        Budgets {
            is_exempt: budgets.is_exempt || is_coarser || is_rigged || is_left_bare,
            robot_diagonal: self.robot_diagonal,
            walker_of_file: self.walker_of_file,
            ..budgets
        }
    }

    /// Of a robot's link: the links that are fixed to it or one joint away, and near it. Its shapes may stand for their art, and
    /// theirs for its own.
    pub fn neighbours(&self, piece: &Piece) -> Vec<usize> {
        let Some(robot) = &self.imported.robot else { return Vec::new() };
        let links = &robot.links;
        // Links with nothing to them only carry a joint's second axis.
        let has_body = |weld: usize| weld == 0 || !links[weld].geoms.is_empty();
        let above = |weld: usize| {
            let welds = std::iter::successors(Some(weld), |&it| Some(links[links[it].parent].weld));
            welds.skip(1).find(|&it| has_body(it))
        };
        let is_loose = |weld: usize| links[weld].joints.iter().any(|it| it.kind == JointKind::Free);
        let hangs_from = |lower: usize, upper| !is_loose(lower) && above(lower) == Some(upper);
        let own = links[piece.node].weld;
        let is_neighbour = |&link: &usize| {
            let other = links[link].weld;
            link != piece.node && (other == own || hangs_from(own, other) || hangs_from(other, own))
        };
        let reach = piece.bounds.grown(piece.diagonal);
        let is_near =
            |&link: &usize| self.asset.piece_at(link).is_none_or(|it| it.bounds.overlaps(&reach));
        (0..links.len()).filter(is_neighbour).filter(is_near).collect()
    }

    /// The piece that a collider stands for, or the first of several.
    pub fn art_of(&self, collider: &Collider) -> Option<&'a Piece> {
        self.coverage.art_of(collider)
    }

    /// The pieces that have area, and that are meant to have a collider.
    pub fn judged_pieces(&self) -> impl Iterator<Item = &'a Piece> {
        let pieces = self.asset.pieces.iter();
        pieces.filter(|piece| piece.has_surface() && !self.budgets(piece).is_exempt)
    }

    /// Of the piece on its own, if it has a ball.
    pub fn survey(&self, piece: &Piece) -> Option<&Survey> {
        self.tracks[*self.tracks_by_piece.get(&piece.id())?].survey.as_ref().ok()
    }

    /// The surveys of the pieces that found a lane.
    pub fn lanes_on(&self, pieces: &[&Piece]) -> Vec<&Survey> {
        pieces
            .iter()
            .filter_map(|piece| self.survey(piece))
            .filter(|survey| !survey.lanes.is_empty())
            .collect()
    }

    /// The walker whose needs excuse the piece's colliders from a check. A dynamic body meets other things.
    fn excusing_walker(
        &self,
        piece: &Piece,
        check: Check,
        colliders: &[&Collider],
    ) -> Option<Walker> {
        let is_loose =
            self.asset.body_of(piece.node).is_some_and(|it| it.kind == BodyKind::Dynamic);
        let is_met = !is_loose && colliders.iter().all(|collider| !collider.is_trigger);
        self.budgets(piece).excusing_walker(check, colliders).filter(|_| is_met)
    }

    /// The walker that some of the colliders were made for alone, if that excuses them from what it cannot touch.
    pub fn walker_in_contact(&self, piece: &Piece, colliders: &[&Collider]) -> Option<Walker> {
        let is_for_contact = |it: &&Collider| it.provenance.as_ref().is_some_and(|it| it.contact);
        let made = colliders.iter().copied().find(is_for_contact)?;
        self.excusing_walker(piece, Check::MISSING, &[made])
    }

    /// Convex shapes may fill what a ball of this radius cannot reach.
    pub fn reach(&self, piece: &Piece, check: Check, colliders: &[&Collider]) -> Option<f64> {
        let ball = self.budgets(piece).excusing_ball(check, colliders);
        let walker = self.excusing_walker(piece, check, colliders).map(|walker| walker.radius);
        ball.into_iter().chain(walker).reduce(f64::min)
    }

    /// The boundary of the places where the colliders of these pieces may be a ramp over stairs.
    pub fn ramps(
        &self,
        pieces: &[&Piece],
        check: Check,
        colliders: &[&Collider],
    ) -> Option<Surface> {
        let walker = self.excusing_walker(pieces.first()?, check, colliders)?;
        let scene = self.asset.scene_of(pieces[0]);
        let walkway = self.walkways.iter().find(|it| it.scene == scene && it.walker == walker)?;
        let of_colliders = colliders.iter().map(|it| it.shape.bounds().transformed(it.world));
        let bounds = pieces.iter().map(|piece| piece.bounds).chain(of_colliders);
        walkway.ramps_in(bounds.fold(Aabb::EMPTY, Aabb::union))
    }

    /// The art and the colliders that a ball or a walker in the scene can meet.
    pub fn scenery(&self, scene: usize) -> (Vec<&'a Piece>, Vec<&'a Collider>) {
        let asset = self.asset;
        let is_there = |piece: &&Piece| asset.scene_of(piece) == scene && self.is_fixture(piece);
        let is_fixed = |collider: &&Collider| {
            let stays = asset.is_static(collider.node) && !self.follows_animation(collider);
            collider.scene == scene && collider.is_solid() && stays
        };
        let pieces = asset.pieces.iter().filter(is_there).collect();
        let colliders = asset.colliders.iter().filter(is_fixed).collect();
        (pieces, colliders)
    }

    /// This share of one pass over the pieces is done.
    pub fn advance(&self, share: f64) {
        (self.brief.progress)(PASS_SHARE * share);
    }
}
