//! `seam`: the step or gap in the colliders where the floor of one piece leads onto another.

use forge_asset::Piece;
use forge_asset::geometry::Triangle;
use forge_asset::measure::track::{STEEPEST_FLOOR, Slice, Survey};
use glam::{DVec2, DVec3};

use super::{Level, Sample, Trial, is_merged};
use crate::{Check, Finding};

/// Without a ball, a neighbour is looked for within this share of the piece's diagonal.
const REACH_SHARE: f64 = 0.01;
/// In radii of the ball: where a port is crossed, from its middle.
const OFFSETS: [f64; 3] = [-0.4, 0.013, 0.4];
const FIX: &str = "move the two pieces flush; if they are, cook them again";

/// A way off a piece.
#[derive(Clone, Copy)]
struct Crossing {
    point: DVec3,
    outward: DVec3,
    /// A wider gap or a higher step is a jump that was meant.
    reach: f64,
}

pub fn at_ports(trial: &Trial, survey: &Survey) -> Option<Finding> {
    let crossings = survey.ports.iter().flat_map(|port| {
        let aside = port.outward.cross(DVec3::Y) * survey.ball;
        let (outward, reach) = (port.outward, survey.ball);
        OFFSETS.map(|share| Crossing { point: port.point + aside * share, outward, reach })
    });
    judge(trial, crossings)
}

/// For a merged piece without a lane: wherever its top ends at another piece.
pub fn without_lanes(level: &Level, piece: &&Piece) -> Option<Finding> {
    let trial = level.trial(level.inspection.asset.label(piece.node), std::slice::from_ref(piece));
    let is_wanted = trial.colliders.iter().any(|collider| is_merged(collider));
    if !is_wanted || !level.inspection.lanes_on(trial.pieces).is_empty() {
        return None;
    }
    let reach = REACH_SHARE * piece.diagonal;
    let off_edges = |triangle: Triangle| {
        triangle.edges().into_iter().flat_map(move |[from, to]| {
            let outward = (to - from).cross(DVec3::Y).normalize_or_zero();
            [0.13, 0.51, 0.87].map(|share| Crossing { point: from.lerp(to, share), outward, reach })
        })
    };
    let tops =
        piece.mesh.placed(piece.world).filter(|triangle| triangle.normal().y >= STEEPEST_FLOOR);
    judge(&trial, tops.flat_map(off_edges))
}

fn judge(trial: &Trial, crossings: impl Iterator<Item = Crossing>) -> Option<Finding> {
    let budget = trial.budget(Check::Seam);
    let sample = |crossing: Crossing| {
        let width = distance_to_neighbour(trial, crossing.point, crossing.outward, crossing.reach)?;
        let (step, gap) = step_and_gap(trial.level, crossing, width);
        let is_critical = gap >= crossing.reach;
        Some(Sample {
            value: step.max(gap),
            budget,
            point: crossing.point,
            station: None,
            is_critical,
        })
    };
    trial.finding(Check::Seam, &crossings.filter_map(sample).collect::<Vec<_>>(), FIX)
}

/// How far on the floor of another piece begins, if one does within `reach`.
pub fn distance_to_neighbour(
    trial: &Trial,
    point: DVec3,
    outward: DVec3,
    reach: f64,
) -> Option<f64> {
    let Level { art, owners, pieces, .. } = trial.level;
    for distance in [0.1, 0.3, 0.6, 1.0].map(|share| share * reach) {
        let from = point + outward * distance + DVec3::Y * reach;
        let Some(hit) = art.cast(from, DVec3::NEG_Y, 2.0 * reach) else { continue };
        let owner = pieces[owners[art.source_index(hit.slot)] as usize];
        let is_other = !trial.pieces.iter().any(|piece| std::ptr::eq(*piece, owner));
        let is_floor = art.triangles()[hit.slot].normal().y.abs() >= STEEPEST_FLOOR;
        // From inside a taller neighbour, the ray finds its underside.
        return (is_other && is_floor && !art.contains(from)).then_some(distance);
    }
    None
}

/// The highest jump in the top of the colliders, and the length of the way over which they have none.
fn step_and_gap(level: &Level, crossing: Crossing, width: f64) -> (f64, f64) {
    let Crossing { point, outward, reach } = crossing;
    let (first, last) = (-0.2 * reach, width + 0.1 * reach);
    let slice = Slice::of(&level.collider, point, outward, last.max(-first));
    let floors = slice.lines.iter().filter(|(_, normal)| normal.y.abs() >= 0.2);
    let floors: Vec<[DVec2; 2]> = floors.map(|(line, _)| *line).collect();
    let mut breaks: Vec<f64> =
        floors.iter().flatten().map(|end| end.x.clamp(first, last)).collect();
    breaks.extend([first, last]);
    breaks.sort_by(f64::total_cmp);
    breaks.dedup();

    let height =
        |[from, to]: [DVec2; 2], x: f64| from.y + (to.y - from.y) * (x - from.x) / (to.x - from.x);
    let (mut step, mut gap, mut before) = (0.0_f64, 0.0, None);
    for span in breaks.windows(2) {
        let middle = span[0].midpoint(span[1]);
        let is_under = |line: &&[DVec2; 2]| {
            (line[0].x < middle) != (line[1].x < middle)
                && height(**line, middle).abs() <= reach + middle.abs()
        };
        let by_height =
            |a: &&[DVec2; 2], b: &&[DVec2; 2]| height(**a, middle).total_cmp(&height(**b, middle));
        // A hairline crack shows what lies under the floor, which is no step.
        match floors
            .iter()
            .filter(is_under)
            .max_by(by_height)
            .filter(|_| span[1] - span[0] > 1e-4 * reach)
        {
            Some(&top) => {
                let last_height = before.replace(height(top, span[1]));
                step =
                    last_height.map_or(step, |last| step.max((height(top, span[0]) - last).abs()));
            }
            None => gap += span[1] - span[0],
        }
    }
    (step, gap)
}
