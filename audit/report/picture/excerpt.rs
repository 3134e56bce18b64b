//! What is drawn of a level: no more than its unique geometry pays for, from round its worst findings.

use std::sync::Arc;

use forge_asset::{Collider, Piece};
use rustc_hash::FxHashSet;

use crate::{Finding, Inspection, Verdict};

/// This many triangles are drawn however few are unique: four times as many as a picture keeps.
const LEAST_ALLOWANCE: usize = 240_000;
const MOST_PLACES: usize = 16;

pub struct Excerpt<'a> {
    pub pieces: Vec<&'a Piece>,
    pub colliders: Vec<&'a Collider>,
    pub is_partial: bool,
}

impl<'a> Excerpt<'a> {
    /// Art that is meant to have no collider is left out, unless that is all of it.
    pub fn of(inspection: &Inspection<'a>, findings: &[Finding]) -> Self {
        let asset = inspection.asset;
        let is_shown = |piece: &&Piece| asset.is_shown(piece.node);
        let mut pieces: Vec<&Piece> = inspection.judged_pieces().filter(is_shown).collect();
        if pieces.is_empty() {
            pieces.extend(asset.pieces.iter().filter(is_shown));
        }
        let left_out = split_off_farthest(&mut pieces, findings);
        let theirs = left_out.iter().flat_map(|piece| inspection.coverage.own(piece));
        let theirs: FxHashSet<*const Collider> = theirs.map(std::ptr::from_ref).collect();
        let is_drawn =
            |it: &&Collider| asset.is_shown(it.node) && !theirs.contains(&std::ptr::from_ref(*it));
        let colliders = asset.colliders.iter().chain(&asset.triggers).filter(is_drawn).collect();
        Self { pieces, colliders, is_partial: !left_out.is_empty() }
    }
}

fn split_off_farthest<'a>(pieces: &mut Vec<&'a Piece>, findings: &[Finding]) -> Vec<&'a Piece> {
    let triangles = |piece: &&Piece| piece.mesh.faces.len();
    let mut seen = FxHashSet::default();
    let unique = pieces.iter().filter(|piece| seen.insert(Arc::as_ptr(&piece.mesh)));
    let allowance = unique.map(triangles).sum::<usize>().max(LEAST_ALLOWANCE);
    if pieces.iter().map(triangles).sum::<usize>() <= allowance {
        return Vec::new();
    }

    let mut worst: Vec<&Finding> = findings.iter().filter(|it| it.point.is_some()).collect();
    worst.sort_by(|a, b| a.worst_first(b));
    let failures = worst.iter().take_while(|it| it.verdict != Verdict::Pass).count();
    worst.truncate(failures.clamp(1, MOST_PLACES));
    pieces.sort_by_cached_key(|piece| {
        let places = worst.iter().filter_map(|finding| finding.point);
        // Floats that are not negative sort as their bits do.
        places.map(|place| piece.bounds.distance_squared(place).to_bits()).min()
    });
    let mut total = 0;
    let fits = |piece: &&&Piece| {
        total += triangles(piece);
        total <= allowance
    };
    pieces.split_off(pieces.iter().take_while(fits).count())
}
