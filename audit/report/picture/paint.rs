//! Cuts triangles until the error at their corners tells the error between them: adaptive
//! refinement by longest-edge bisection, breadth first. Its constants trade looks against size, by judgement.

use forge_geometry::Triangle;
use glam::DVec3;
use rayon::prelude::*;

/// The error at a point with a normal, as a share of the full colour.
pub type Brush<'a> = &'a (dyn Fn(DVec3, DVec3) -> f64 + Sync);

/// A difference in colour that is not worth a cut.
const UNSEEN: f64 = 0.08;
/// Of the whole size: no smaller triangle is cut.
const FINEST: f64 = 0.01;
/// In the finest lengths: how far apart a large triangle is probed, so that a sealed window in it is not missed.
const PROBE_SPACING: f64 = 3.0;
/// The steps of Roberts's R2 sequence, which spreads any number of points evenly over a square.
const R2_STEPS: [f64; 2] = [0.754_877_666, 0.569_840_291];
const MOST_CUTS: usize = 20_000;
/// Among more triangles than this, each that is no longer than so many of the finest gets one colour.
const CROWDED: usize = 10_000;
const SMALL_IN_CROWD: f64 = 5.0;

/// Each part with the error at its corners, from −1 to 1.
pub fn paint(triangles: Vec<Triangle>, size: f64, brush: Brush) -> Vec<(Triangle, [f64; 3])> {
    let finest = FINEST * size;
    let plain = if triangles.len() > CROWDED { SMALL_IN_CROWD * finest } else { 0.0 };
    let mut pending = triangles;
    let mut painted = Vec::new();
    let mut cuts = 0;
    while !pending.is_empty() {
        let examined: Vec<_> =
            pending.par_iter().map(|it| examine(it, [finest, plain], brush)).collect();
        for (triangle, (errors, halves)) in std::mem::take(&mut pending).into_iter().zip(examined) {
            if let Some(halves) = halves.filter(|_| cuts < MOST_CUTS) {
                pending.extend(halves);
                cuts += 1;
            } else {
                painted.push((triangle, errors));
            }
        }
    }
    painted
}

/// The errors at its corners, and its halves if those do not tell the error between them.
fn examine(
    triangle: &Triangle,
    [finest, plain]: [f64; 2],
    brush: Brush,
) -> ([f64; 3], Option<[Triangle; 2]>) {
    let centre = triangle.centre();
    let normal = triangle.normal();
    // Just inside, since whether a face counts is not defined on its edges.
    let error = |point: DVec3| brush(point.lerp(centre, 0.01), normal).clamp(-1.0, 1.0);
    let lengths = triangle.edges().map(|[from, to]| from.distance(to));
    let longest = (0..3).max_by(|&a, &b| lengths[a].total_cmp(&lengths[b])).unwrap_or(0);
    if lengths[longest] <= plain {
        return ([error(centre); 3], None);
    }
    let errors = triangle.0.map(error);
    let [from, to, apex] = [0, 1, 2].map(|corner| triangle.0[(longest + corner) % 3]);
    let middle = from.midpoint(to);
    let differs = |point: DVec3, interpolated: f64| (error(point) - interpolated).abs() > UNSEEN;
    let probes = (triangle.area() / (PROBE_SPACING * finest).powi(2)) as u32;
    let differs_at = |weights: DVec3| {
        let [a, b, c] = triangle.0;
        differs(weights.x * a + weights.y * b + weights.z * c, weights.dot(errors.into()))
    };
    let is_uneven = lengths[longest] > finest
        && (differs(centre, errors.iter().sum::<f64>() / 3.0)
            || differs(middle, errors[longest].midpoint(errors[(longest + 1) % 3]))
            || (1..=probes).map(probe).any(differs_at));
    (errors, is_uneven.then(|| [[from, middle, apex], [middle, to, apex]].map(Triangle)))
}

/// In barycentric coordinates.
fn probe(number: u32) -> DVec3 {
    let [u, v] = R2_STEPS.map(|step| (step * f64::from(number)).fract());
    let [u, v] = if u + v > 1.0 { [1.0 - u, 1.0 - v] } else { [u, v] };
    DVec3::new(u, v, 1.0 - u - v)
}
