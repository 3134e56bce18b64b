//! `seam`: the step or gap in the colliders where the floor of one piece leads onto another.
//!
//! The colliders are cut by an upright plane across the seam, and the upper envelope of the cut is
//! followed. The value is the larger of its highest jump and the length over which it is missing.

use forge_asset::Piece;
use forge_asset::measure::track::{STEEPEST_FLOOR, Slice, Survey};
use forge_geometry::{Surface, Triangle};
use glam::{DVec2, DVec3};

use super::level::{Level, is_merged};
use super::subject::{Sample, Subject};
use crate::check::{Check, Release};
use crate::finding::{Finding, Verdict};

impl Check {
    pub const SEAM: Self = Self { is_sampled: true, ..Self::new("seam", Release(0, 1)) };
}

/// Without a ball, a neighbour is looked for within this share of the piece's diagonal.
const REACH_SHARE: f64 = 0.01;
/// In radii of the ball: where a port is crossed, from its middle. None is on the middle itself, along
/// which art tends to have an edge.
const PORT_OFFSETS: [f64; 3] = [-0.4, 0.013, 0.4];
/// Likewise where an edge is crossed, as shares of it.
const EDGE_SHARES: [f64; 3] = [0.13, 0.51, 0.87];
/// In reaches: where a neighbour's floor is looked for, nearest first.
const NEIGHBOUR_DISTANCES: [f64; 4] = [0.1, 0.3, 0.6, 1.0];
/// In reaches: the envelope is followed from this far before the seam, to this far onto the neighbour.
const RUN_UP: f64 = 0.2;
const RUN_OUT: f64 = 0.1;
/// The cosine of 78°: a steeper face is the riser of a step, and no part of the envelope.
const STEEPEST_TREAD: f64 = 0.2;
/// In reaches. A crack this narrow shows what lies under the floor, which is no step.
const HAIRLINE: f64 = 1e-4;
const FIX: &str = "make the collider meet its neighbour flush here";
const FIX_ART: &str = "the art has this step or gap too: move the two pieces flush";

/// A way off a piece.
#[derive(Clone, Copy)]
pub struct Crossing {
    pub point: DVec3,
    pub outward: DVec3,
    /// A wider gap or a higher step is a jump that was meant.
    pub reach: f64,
}

pub fn at_ports(subject: &Subject, survey: &Survey) -> Option<Finding> {
    let crossings = survey.ports.iter().flat_map(|port| {
        let aside = port.outward.cross(DVec3::Y) * survey.ball;
        PORT_OFFSETS.map(|offset| Crossing {
            point: port.point + aside * offset,
            outward: port.outward,
            reach: survey.ball,
        })
    });
    judge(subject, crossings)
}

/// For a merged piece without a lane: wherever its top ends at another piece.
pub fn without_lanes(level: &Level, piece: &Piece) -> Option<Finding> {
    let pieces = [piece];
    let subject = Subject::new(level, level.inspection.asset.label(piece.node), &pieces);
    let is_wanted = subject.colliders.iter().any(|collider| is_merged(collider));
    if !is_wanted || !level.inspection.lanes_on(&pieces).is_empty() {
        return None;
    }
    let reach = REACH_SHARE * piece.diagonal;
    let off_edge = |[from, to]: [DVec3; 2]| {
        let outward = (to - from).cross(DVec3::Y).normalize_or_zero();
        EDGE_SHARES.map(|share| Crossing { point: from.lerp(to, share), outward, reach })
    };
    let is_top = |triangle: &Triangle| triangle.normal().y >= STEEPEST_FLOOR;
    let edges = piece.mesh.placed(piece.world).filter(is_top).flat_map(|top| top.edges());
    let walkways = &level.inspection.walkways;
    let is_under_ramp = |at: &Crossing| walkways.iter().any(|it| it.is_at_ramp(at.point));
    judge(&subject, edges.flat_map(off_edge).filter(|crossing| !is_under_ramp(crossing)))
}

fn judge(subject: &Subject, crossings: impl Iterator<Item = Crossing>) -> Option<Finding> {
    let budget = subject.budget(Check::SEAM);
    let with_width = |crossing| Some((crossing, distance_to_neighbour(subject, crossing)?));
    let crossings: Vec<(Crossing, f64)> = crossings.filter_map(with_width).collect();
    let sample = |surface: &Surface, &(crossing, width): &(Crossing, f64)| {
        let (step, gap) = step_and_gap(surface, crossing, width);
        Sample {
            value: step.max(gap),
            budget,
            point: crossing.point,
            on_lane: None,
            is_critical: gap >= crossing.reach,
        }
    };
    let Level { art, collider, .. } = subject.level;
    let samples: Vec<Sample> = crossings.iter().map(|it| sample(collider, it)).collect();
    let mut finding = subject.finding(Check::SEAM, &samples, FIX)?;
    let mut worst = crossings.iter().filter(|(crossing, _)| Some(crossing.point) == finding.point);
    if finding.verdict == Verdict::Fail && worst.any(|it| sample(art, it).value > budget) {
        finding.fix = FIX_ART.into();
        finding.advice = None;
    }
    Some(finding)
}

/// How far on the floor of another piece begins, if one does within reach.
pub fn distance_to_neighbour(subject: &Subject, crossing: Crossing) -> Option<f64> {
    let Crossing { point, outward, reach } = crossing;
    let art = &subject.level.art;
    for distance in NEIGHBOUR_DISTANCES.map(|share| share * reach) {
        let from = point + outward * distance + DVec3::Y * reach;
        let Some(hit) = art.cast(from, DVec3::NEG_Y, 2.0 * reach) else { continue };
        let owner = subject.level.owner(hit.slot);
        let is_other = !subject.pieces.iter().any(|piece| std::ptr::eq(*piece, owner));
        let is_floor = art.triangles()[hit.slot].normal().y.abs() >= STEEPEST_FLOOR;
        // From inside a taller neighbour, the ray finds its underside.
        return (is_other && is_floor && !art.contains(from)).then_some(distance);
    }
    None
}

/// The highest jump in the top of the surface, and the length of the way over which it has none.
fn step_and_gap(surface: &Surface, crossing: Crossing, width: f64) -> (f64, f64) {
    let Crossing { point, outward, reach } = crossing;
    let first = -RUN_UP * reach;
    let last = width + RUN_OUT * reach;
    let slice = Slice::of(surface, point, outward, last.max(-first));
    let treads = slice.lines.iter().filter(|(_, normal)| normal.y.abs() >= STEEPEST_TREAD);
    let treads: Vec<[DVec2; 2]> = treads.map(|(line, _)| *line).collect();

    // Between two breaks no tread starts or ends.
    let mut breaks: Vec<f64> = treads.iter().flatten().map(|at| at.x.clamp(first, last)).collect();
    breaks.extend([first, last]);
    breaks.sort_by(f64::total_cmp);
    breaks.dedup();

    let mut step = 0.0_f64;
    let mut gap = 0.0;
    let mut height_before: Option<f64> = None;
    for span in breaks.windows(2) {
        let length = span[1] - span[0];
        match top_at(&treads, span[0].midpoint(span[1]), reach) {
            Some(top) if length > HAIRLINE * reach => {
                if let Some(before) = height_before {
                    step = step.max((height_at(top, span[0]) - before).abs());
                }
                height_before = Some(height_at(top, span[1]));
            }
            _ => gap += length,
        }
    }
    (step, gap)
}

/// The highest tread at `x` that the floor could lead onto, by a step of `reach` and a slope of 45°.
fn top_at(treads: &[[DVec2; 2]], x: f64, reach: f64) -> Option<[DVec2; 2]> {
    let spanning = treads.iter().copied().filter(|[from, to]| (from.x < x) != (to.x < x));
    let near = spanning.filter(|&tread| height_at(tread, x).abs() <= reach + x.abs());
    near.max_by(|&a, &b| height_at(a, x).total_cmp(&height_at(b, x)))
}

fn height_at([from, to]: [DVec2; 2], x: f64) -> f64 {
    from.y + (to.y - from.y) * (x - from.x) / (to.x - from.x)
}
