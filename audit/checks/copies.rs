//! Measures one of the pieces that have the same art and colliders, and carries its findings over to the others.
//!
//! An affine map that stretches by between σ₁ and σ₂ changes every distance by a factor between those. So
//! a copy that is moved, turned, mirrored or evenly scaled has the same findings, to scale. For one that is
//! stretched unevenly, σ₂ times the value is still an upper bound, and σ₁ times it a lower one. A copy whose
//! verdict these leave open is measured itself.

use std::sync::Arc;

use forge_asset::measure::ArtView;
use forge_asset::{Collider, Piece, Shape};
use forge_geometry::{Primitive, axis_lengths, greatest_stretch};
use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::check::Check;
use crate::finding::{Finding, Verdict};
use crate::ground;
use crate::inspection::Inspection;

/// Colliders lie alike if they do to this share of their size, which is the rounding of f32.
const LIKENESS: f64 = 1e-7;
/// Stretches within this ratio are equal.
const EVEN: f64 = 1.0 + 1e-6;
/// A bound may be 2% and a hundredth of its budget over the truth.
const SURELY_REACHED: f64 = 0.96;
/// Up to this many copies, each that is stretched unevenly is measured, and so gets its true value.
const FEW: usize = 12;

pub type Measure<'a> = &'a (dyn Fn(&Piece) -> Vec<Finding> + Sync);

/// What `measure` finds on each piece, against its own colliders.
pub fn measure_each<'a>(
    inspection: &Inspection,
    pieces: &[&'a Piece],
    measure: Measure,
) -> Vec<(&'a Piece, Finding)> {
    let keys: Vec<Key> = pieces.par_iter().map(|piece| key(inspection, piece)).collect();
    let mut numbers = FxHashMap::default();
    let mut groups: Vec<Vec<&Piece>> = Vec::new();
    for (key, &piece) in keys.into_iter().zip(pieces) {
        let number = *numbers.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push(piece);
    }
    let alike: Vec<Vec<&Piece>> =
        groups.into_par_iter().flat_map_iter(|group| by_solid(inspection, group)).collect();
    let share = 1.0 / alike.len() as f64;
    let of_group = |copies: Vec<&'a Piece>| {
        let found = measure_copies(inspection, copies, measure);
        inspection.advance(share);
        found
    };
    alike.into_par_iter().with_max_len(1).flat_map_iter(of_group).collect()
}

/// Equal for copies: the mesh, the bits of the radius that excuses hollows, and each collider's shape and
/// place on the mesh.
type Key = (usize, Option<u64>, Vec<(usize, [i64; 15])>);

fn key(inspection: &Inspection, piece: &Piece) -> Key {
    let colliders = inspection.coverage.own(piece);
    // A ball's lanes are found in the world.
    let has_ball = inspection.budgets(piece).any_ball(&colliders).is_some();
    // So is the earth round a ground collider.
    let has_ground =
        colliders.iter().any(|collider| ground::may_be_ground(inspection.asset, collider));
    if has_ball
        || has_ground
        || inspection.brief.measures_each_copy
        || piece.world.matrix3.determinant() == 0.0
    {
        return (std::ptr::from_ref(piece).addr(), None, Vec::new());
    }
    let from_world = piece.world.inverse();
    let placed = |collider: &&Collider| {
        let (shape, proportions, scale) = normalised(&collider.shape);
        let local = from_world * collider.world * DAffine3::from_scale(scale);
        let magnitude = axis_lengths(local.matrix3).max_element();
        let mut numbers = [0.0; 15];
        numbers[..9].copy_from_slice(&(local.matrix3 / magnitude).to_cols_array());
        numbers[9..12].copy_from_slice(&(local.translation / magnitude).to_array());
        numbers[12..].copy_from_slice(&[libm::log2(magnitude), proportions[0], proportions[1]]);
        (shape, numbers.map(|number| (number / LIKENESS).round() as i64))
    };
    let reach = inspection.reach(piece, Check::PHANTOM, &colliders).map(f64::to_bits);
    (Arc::as_ptr(&piece.mesh).addr(), reach, colliders.iter().map(placed).collect())
}

/// A shape as one of unit size, by a number for its kind or its allocation, its proportions, and its scale.
/// Cooks write each instance's primitives in metres.
fn normalised(shape: &Shape) -> (usize, [f64; 2], DVec3) {
    match *shape {
        Shape::Mesh(ref mesh) => (Arc::as_ptr(mesh).addr(), [0.0; 2], DVec3::ONE),
        Shape::Hull(ref hull) => (Arc::as_ptr(hull).addr(), [0.0; 2], DVec3::ONE),
        Shape::Plane { .. } => (0, [0.0; 2], DVec3::ONE),
        Shape::Primitive(Primitive::Box { size }) => (1, [0.0; 2], size),
        Shape::Primitive(Primitive::Sphere { radius }) => (2, [0.0; 2], DVec3::splat(radius)),
        Shape::Primitive(
            round @ (Primitive::Capsule { height, radius_bottom, radius_top }
            | Primitive::Cylinder { height, radius_bottom, radius_top }),
        ) => {
            let size = height + radius_bottom + radius_top;
            let kind = if matches!(round, Primitive::Capsule { .. }) { 3 } else { 4 };
            (kind, [radius_bottom / size, radius_top / size], DVec3::splat(size))
        }
    }
}

/// One copy of a mesh may be a rock and another, upside down, a bucket.
fn by_solid<'a>(inspection: &Inspection, copies: Vec<&'a Piece>) -> Vec<Vec<&'a Piece>> {
    if copies.len() == 1 {
        return vec![copies];
    }
    let asset = inspection.asset;
    let scale = axis_lengths(copies[0].world.matrix3);
    let to_world = |piece: &Piece| piece.world * DAffine3::from_scale(scale.recip());
    let shells = ArtView::new(asset, &copies[..1]).in_own_axes(scale, to_world(copies[0])).shells();
    let mut kinds: Vec<(_, Vec<&Piece>)> = Vec::new();
    for piece in copies {
        let circumstances = ArtView::new(asset, &[piece]).circumstances(&shells, to_world(piece));
        let colliders = inspection.coverage.own(piece);
        let has_ramp = inspection.ramps(&[piece], Check::PHANTOM, &colliders).is_some();
        let kind = (circumstances, [has_ramp, asset.is_static(piece.node)]);
        match kinds.iter_mut().find(|(known, _)| *known == kind) {
            Some((_, pieces)) => pieces.push(piece),
            None => kinds.push((kind, vec![piece])),
        }
    }
    kinds.into_iter().map(|(_, pieces)| pieces).collect()
}

/// In rounds that each measure twice as many as the last. The first copy goes first, since a cook proves its
/// colliders in that one's proportions, and then the largest, whose budgets are the tightest.
fn measure_copies<'a>(
    inspection: &Inspection,
    mut waiting: Vec<&'a Piece>,
    measure: Measure,
) -> Vec<(&'a Piece, Finding)> {
    let are_few = waiting.len() <= FEW;
    waiting[1..].sort_by(|a, b| b.diagonal.total_cmp(&a.diagonal));
    let mut found = Vec::new();
    let mut count = 1;
    while !waiting.is_empty() {
        let rest = waiting.split_off(count.min(waiting.len()));
        let measured: Vec<_> = waiting.into_par_iter().map(|it| (it, measure(it))).collect();
        let carried = |copy: &'a Piece| {
            let from = |(original, findings): &(&Piece, Vec<Finding>)| {
                carry_over(inspection, original, findings, copy, are_few)
            };
            (copy, measured.iter().find_map(from))
        };
        let carried: Vec<_> = rest.into_par_iter().map(carried).collect();
        waiting = carried.iter().filter(|(_, it)| it.is_none()).map(|(copy, _)| *copy).collect();
        let settled = carried.into_iter().filter_map(|(copy, findings)| Some((copy, findings?)));
        for (piece, findings) in measured.iter().cloned().chain(settled) {
            found.extend(findings.into_iter().map(|finding| (piece, finding)));
        }
        count *= 2;
    }
    found
}

/// `None` if that leaves a verdict open.
fn carry_over(
    inspection: &Inspection,
    original: &Piece,
    findings: &[Finding],
    copy: &Piece,
    needs_true_values: bool,
) -> Option<Vec<Finding>> {
    let map = copy.world * original.world.inverse();
    let most = greatest_stretch(map.matrix3);
    let least = greatest_stretch(map.matrix3.inverse()).recip();
    let is_even = most <= EVEN * least;
    let is_rigid = is_even && (EVEN.recip()..EVEN).contains(&most);
    let colliders = inspection.coverage.own(copy);
    // A walker gets into less of a smaller copy, and into more of a larger one.
    let has_convex = colliders.iter().any(|collider| !matches!(collider.shape, Shape::Mesh(_)));
    let has_reach = has_convex && inspection.reach(copy, Check::PHANTOM, &colliders).is_some();
    if (!is_even && needs_true_values) || (has_reach && most > EVEN) {
        return None;
    }
    let budgets = inspection.budgets(copy);
    let carried = |finding: &Finding| {
        let value = finding.value?;
        let budget = budgets.fit(finding.check, &colliders, copy.diagonal);
        let is_settled = match finding.verdict {
            Verdict::Pass => value * most <= budget,
            _ => SURELY_REACHED * value * least > budget && (is_rigid || !has_reach),
        };
        let subject = inspection.asset.label(copy.node);
        let mut scaled = Finding {
            point: finding.point.map(|point| map.transform_point3(point)),
            samples: finding.samples,
            advice: finding.advice.clone(),
            ..Finding::measured(&subject, finding.check, value * most, budget, &finding.fix)
        };
        scaled.severity = scaled.severity.max(finding.severity);
        // A context may quote lengths.
        if is_rigid || finding.check != Check::OPENING {
            scaled.context.clone_from(&finding.context);
        }
        if !is_even {
            scaled.add_context("bounded by a copy in other proportions");
        }
        is_settled.then_some(scaled)
    };
    findings.iter().map(carried).collect()
}
