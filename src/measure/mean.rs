//! The mean distance between colliders and art, where things touch them.
//!
//! Rays come from all round. Where one first meets the colliders, the distance to the art is taken, and where it first meets the
//! art, the distance to the colliders. So it needs no notion of inside, and what is hidden does not count. It is sampled.

use std::collections::BTreeMap;

use forge_geometry::{Directions, Surface, quasirandom};

use super::{Collision, Measurement, surface_of};
use crate::{Asset, Coverage, Piece};

/// With this many, the mean of a prop is within a few hundredths of its limit.
const RAYS: usize = 2000;
/// Of the diagonal: a budget for which round shapes are tessellated finely enough for a mean.
const BUDGET_SHARE: f64 = 0.02;

/// `None` if either has no surface, or no ray meets it.
pub fn mean_error(art: &Surface, colliders: &Surface) -> Option<f64> {
    if art.is_empty() || colliders.is_empty() {
        return None;
    }
    let bounds = art.bounds();
    let standoff = 2.0 * bounds.diagonal();
    let directions = Directions::spread(RAYS);

    let mean_gap = |met: &Surface, other: &Surface| {
        let (mut sum, mut hits) = (0.0, 0_u32);
        for (index, &direction) in directions.all().iter().enumerate() {
            let through = bounds.min + bounds.size() * quasirandom(index);
            if let Some(hit) = met.cast(through - direction * standoff, direction, f64::MAX) {
                sum += other.nearest(hit.point, 0).distance;
                hits += 1;
            }
        }
        (hits > 0).then(|| sum / f64::from(hits))
    };
    let (phantom, missing) = rayon::join(|| mean_gap(colliders, art), || mean_gap(art, colliders));
    Some(phantom?.midpoint(missing?))
}

/// A row for each moving body, and for each static node, that has colliders. Of instances, the first stands for all.
pub fn mean_errors(asset: &Asset) -> Vec<Measurement> {
    let coverage = Coverage::new(asset, &asset.colliders);
    let mut bodies = BTreeMap::<usize, Vec<&Piece>>::new();
    for piece in asset.first_instances().filter(|piece| asset.is_shown(piece.node)) {
        let moving = asset.body_of(piece.node).filter(|_| !asset.is_static(piece.node));
        let owner = || coverage.first_holding(piece)?.owner;
        if coverage.first_holding(piece).is_some() {
            bodies
                .entry(moving.map(|body| body.subject).or_else(owner).unwrap_or(usize::MAX))
                .or_default()
                .push(piece);
        }
    }

    let row = |(node, pieces): (usize, Vec<&Piece>)| {
        let art = surface_of(pieces.iter().copied());
        let mut colliders = Vec::new();
        let mut sharers = std::collections::BTreeSet::new();
        for piece in &pieces {
            let own = coverage.own(piece);
            let is_new =
                !own.is_empty() || sharers.insert(Vec::from_iter(coverage.compound_owners(piece)));
            colliders.extend(is_new.then(|| coverage.holding(piece)).into_iter().flatten());
        }
        let shapes = colliders.iter().map(|collider| (&collider.shape, collider.world));
        let collision = Collision::of(shapes, BUDGET_SHARE * art.bounds().diagonal());
        let subject = if node == usize::MAX { "scene".into() } else { asset.label(node) };
        Some(Measurement::length(&subject, "mean_error", mean_error(&art, collision.surface())?))
    };
    bodies.into_iter().filter_map(row).collect()
}
