//! Cuts triangles until the error at their corners tells the error between them.

use std::collections::VecDeque;

use forge_asset::geometry::Triangle;
use glam::DVec3;

/// The error at a point with a normal, as a share of the full colour.
pub type Brush<'a> = &'a dyn Fn(DVec3, DVec3) -> f64;

/// A difference in colour that is not worth a cut.
const UNSEEN: f64 = 0.08;
/// Of the whole size: no smaller triangle is cut.
const FINEST: f64 = 0.01;
const MOST_CUTS: usize = 20_000;

/// Each part with the error at its corners, from −1 to 1.
pub fn paint(triangles: Vec<Triangle>, size: f64, brush: Brush) -> Vec<(Triangle, [f64; 3])> {
    let (mut pending, mut painted, mut cuts) = (VecDeque::from(triangles), Vec::new(), 0);
    while let Some(triangle) = pending.pop_front() {
        let (centre, normal) = (triangle.centre(), triangle.normal());
        // Just inside, since whether a face counts is not defined on its edges.
        let error = |point: DVec3| brush(point.lerp(centre, 0.01), normal).clamp(-1.0, 1.0);
        let (errors, edges) = (triangle.0.map(error), triangle.edges());
        let length = |edge: &usize| edges[*edge][0].distance(edges[*edge][1]);
        let longest = (0..3).max_by(|a, b| length(a).total_cmp(&length(b))).unwrap_or(0);
        let ([from, to], across) = (edges[longest], triangle.0[(longest + 2) % 3]);
        let is_uneven = || {
            (error(centre) - errors.iter().sum::<f64>() / 3.0).abs() > UNSEEN
                || (error(from.midpoint(to)) - errors[longest].midpoint(errors[(longest + 1) % 3]))
                    .abs()
                    > UNSEEN
        };
        if cuts < MOST_CUTS && length(&longest) > FINEST * size && is_uneven() {
            pending.extend(
                [[from, from.midpoint(to), across], [from.midpoint(to), to, across]].map(Triangle),
            );
            cuts += 1;
        } else {
            painted.push((triangle, errors));
        }
    }
    painted
}
