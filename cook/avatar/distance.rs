//! A cache of the signed distance from one probe to the body in one frame.
//!
//! The search puts a probe in much the same few places over and over. So each exact answer of
//! [`Surface::nearest`] is kept with its gradient n, and serves the points near it to first order:
//!
//! ```text
//! d(p) ≈ d(q) + n · (p − q),   where |p − q| ≤ max(REACH_SHARE · |d(q)|, LEAST_REACH)
//! ```
//!
//! That is exact over a flat face. No reported figure depends on it: `gate` measures afresh.

use forge_asset::geometry::Surface;
use glam::Vec3A;

/// In metres. This and the next trade the error over a curved body against queries; by judgement.
const LEAST_REACH: f32 = 0.008;
/// Far from the body an error costs nothing, so the reach grows with the distance.
const REACH_SHARE: f32 = 0.4;
/// Bounds the memory and the linear scan; by judgement. When full, the newest is replaced.
const MOST_ENTRIES: usize = 24;
/// Estimates of a look-up and of an exact query, in nanoseconds. See `search` for counted work.
const LOOKUP_WORK: u64 = 100;
const QUERY_WORK: u64 = 6000;

#[derive(Clone, Default)]
pub struct DistanceCache(Vec<Entry>);

#[derive(Clone, Copy)]
pub struct SignedDistance {
    /// Negative inside the body.
    pub distance: f32,
    /// The gradient.
    pub outward: Vec3A,
    /// Of the nearest triangle in the body's surface.
    pub slot: usize,
}

/// An exact answer.
#[derive(Clone, Copy)]
struct Entry {
    point: Vec3A,
    outward: Vec3A,
    distance: f32,
    /// Of the nearest triangle.
    slot: u32,
}

impl DistanceCache {
    /// `body` must be the same in every call. Adds the effort to `work`.
    pub fn at(&mut self, body: &Surface, point: Vec3A, work: &mut u64) -> SignedDistance {
        *work += LOOKUP_WORK;
        let (entry, distance) = match self.0.iter().find(|entry| entry.serves(point)) {
            Some(&entry) => (entry, entry.distance + entry.outward.dot(point - entry.point)),
            None => {
                *work += QUERY_WORK;
                let entry = self.query(body, point);
                self.0.truncate(MOST_ENTRIES - 1);
                self.0.push(entry);
                (entry, entry.distance)
            }
        };
        SignedDistance { distance, outward: entry.outward, slot: entry.slot as usize }
    }

    fn query(&self, body: &Surface, point: Vec3A) -> Entry {
        let hint = self.0.last().map_or(0, |entry| entry.slot as usize);
        let nearest = body.nearest(point.as_dvec3(), hint);
        let unsigned = nearest.distance as f32;
        // No surface lies between two points that are nearer to each other than one is to it.
        let is_on_same_side =
            |entry: &&Entry| entry.point.distance(point) < entry.distance.abs().max(unsigned);
        let is_inside = match self.0.iter().find(is_on_same_side) {
            Some(entry) => entry.distance < 0.0,
            None => body.seems_to_contain(point.as_dvec3()),
        };
        let sign = if is_inside { -1.0 } else { 1.0 };
        Entry {
            point,
            outward: (point - nearest.point.as_vec3a()).normalize_or_zero() * sign,
            distance: sign * unsigned,
            slot: nearest.slot as u32,
        }
    }
}

impl Entry {
    fn serves(&self, point: Vec3A) -> bool {
        let reach = (REACH_SHARE * self.distance.abs()).max(LEAST_REACH);
        self.point.distance_squared(point) <= reach * reach
    }
}
