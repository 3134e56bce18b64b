//! Signed distance to a posed body, for one probe. Trials put a probe in much the same few places, so
//! each exact answer is kept as a plane that serves the points near it.

use forge_asset::geometry::Surface;
use glam::Vec3A;

/// A plane serves points within this many metres, or within a share of its distance.
const LEAST_REACH: f32 = 0.008;
const REACH_SHARE: f32 = 0.4;
const MOST_PLANES: usize = 24;
/// About what a plane and an exact answer cost, in nanoseconds.
const PLANE_WORK: u64 = 100;
const QUERY_WORK: u64 = 6000;

#[derive(Clone, Default)]
pub struct Distances(Vec<Known>);

#[derive(Clone, Copy)]
pub struct Known {
    at: Vec3A,
    /// Negative inside the body.
    pub distance: f32,
    pub outward: Vec3A,
    /// The nearest triangle, as it was given to the surface.
    pub triangle: u32,
    slot: u32,
}

impl Distances {
    pub fn at(&mut self, body: &Surface, point: Vec3A, work: &mut u64) -> Known {
        *work += PLANE_WORK;
        let serves = |known: &&Known| {
            let reach = (REACH_SHARE * known.distance.abs()).max(LEAST_REACH);
            known.at.distance_squared(point) <= reach * reach
        };
        if let Some(known) = self.0.iter().find(serves) {
            return Known {
                distance: known.distance + known.outward.dot(point - known.at),
                ..*known
            };
        }
        *work += QUERY_WORK;
        let nearest =
            body.nearest(point.as_dvec3(), self.0.last().map_or(0, |known| known.slot as usize));
        // No surface lies between two points that are nearer to each other than to it.
        let clear = self
            .0
            .iter()
            .find(|k| k.at.distance(point) < k.distance.abs().max(nearest.distance as f32));
        let is_inside = clear
            .map_or_else(|| body.seems_to_contain(point.as_dvec3()), |known| known.distance < 0.0);
        let side = if is_inside { -1.0 } else { 1.0 };
        let known = Known {
            at: point,
            distance: side * nearest.distance as f32,
            outward: (point - nearest.point.as_vec3a()).normalize_or_zero() * side,
            triangle: body.source_index(nearest.slot) as u32,
            slot: nearest.slot as u32,
        };
        self.0.truncate(MOST_PLANES - 1);
        *self.0.push_mut(known)
    }
}
