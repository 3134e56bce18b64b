//! Proves that a demand lies within its limit of faces that look its way, and tells which faces the proof rests on.
//!
//! A broad demand is measured in a space that is stretched along its plane. Its cover may then lie the whole limit before or behind
//! it, as a wall behind a panel does, but only a part of that aside, so it is left with no hole to speak of.

use std::cell::RefCell;

use forge_geometry::distance::{Target, is_within};
use forge_geometry::{Nearest, Triangle};
use glam::DVec3;
use smallvec::SmallVec;

use super::demands::{Demand, Kind};
use super::faces::Snapshot;

/// Without it, a town of 138,000 triangles gets a sixth fewer, and walls have holes as wide as twice the limit.
const STRETCH: f64 = 3.0;
/// The least cosine between a cover's normal and the approach, for a broad demand and for trim. Trim may be covered edge on, so
/// that a wire can be one sheet with two sides.
const BROAD_COSINE: f64 = 0.25;
const TRIM_COSINE: f64 = -0.02;
/// Of the limit: a face that is this near ends a search. It bears on speed alone.
const NEAR_ENOUGH: f64 = 0.5;

pub type Supports = SmallVec<[u32; 8]>;

/// A face as it would be after a contraction.
#[derive(Clone, Copy)]
pub struct Moved {
    pub face: u32,
    pub triangle: Triangle,
    pub normal: DVec3,
}

/// The surface as it would be after a contraction. Its slots are those of `moved`, and then those of `snapshot`.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub snapshot: &'a Snapshot,
    /// The faces of the snapshot that would change or go.
    pub replaced: &'a [u32],
    pub moved: &'a [Moved],
}

impl Trial<'_> {
    /// `None` if the demand is not covered.
    pub fn supports(&self, demand: &Demand, limit: f64) -> Option<Supports> {
        let (plane_normal, least_cosine) = match demand.kind {
            Kind::Broad => (Some(demand.triangle.normal()), BROAD_COSINE),
            Kind::Floor | Kind::Wall => (None, BROAD_COSINE),
            Kind::Trim => (None, TRIM_COSINE),
        };
        let used = RefCell::default();
        let approach = demand.approach;
        let facing = Facing { trial: self, approach, least_cosine, limit, plane_normal, used };
        let own = facing.seen(demand.triangle);
        let holds = |face: Triangle| {
            own.0.iter().all(|&corner| face.distance_squared(corner) <= limit * limit)
        };
        let is_facing = |it: &&Moved| it.normal.dot(demand.approach) >= least_cosine;
        if let Some(one) =
            self.moved.iter().filter(is_facing).find(|it| holds(facing.seen(it.triangle)))
        {
            return Some(Supports::from_elem(one.face, 1));
        }

        // Most demands that fail do so at a corner, and most that pass have one face to hold them.
        let mut hint = 0;
        for corner in own.0 {
            hint = facing.within_limit(corner)?.slot;
            if holds(facing.triangle(hint)) {
                return Some(Supports::from_elem(self.face_in(hint), 1));
            }
        }
        is_within(own, &facing, hint, limit).then(|| facing.used.into_inner())
    }

    fn face_in(&self, slot: usize) -> u32 {
        match slot.checked_sub(self.moved.len()) {
            Some(slot) => self.snapshot.face_in(slot),
            None => self.moved[slot].face,
        }
    }
}

/// The faces of a trial that may cover one demand, as that measures them.
struct Facing<'a> {
    trial: &'a Trial<'a>,
    approach: DVec3,
    least_cosine: f64,
    limit: f64,
    /// Of the plane along which space is stretched.
    plane_normal: Option<DVec3>,
    /// Every face that a search was given.
    used: RefCell<Supports>,
}

impl Facing<'_> {
    #[inline]
    fn stretched(&self, point: DVec3, factor: f64) -> DVec3 {
        let along = |normal: DVec3| point * factor - normal * ((factor - 1.0) * normal.dot(point));
        self.plane_normal.map_or(point, along)
    }

    #[inline]
    fn seen(&self, triangle: Triangle) -> Triangle {
        Triangle(triangle.0.map(|corner| self.stretched(corner, STRETCH)))
    }

    fn nearest_of(&self, slot: usize, point: DVec3) -> Nearest {
        let foot = self.triangle(slot).nearest(point);
        Nearest { slot, point: foot, distance: foot.distance(point) }
    }

    /// A face that is near enough, or else the nearest within the limit. Moved faces come first.
    fn within_limit(&self, point: DVec3) -> Option<Nearest> {
        let Trial { snapshot, replaced, moved } = *self.trial;
        let Self { approach, least_cosine, .. } = *self;
        let near_enough = NEAR_ENOUGH * self.limit;
        let facing = (0..moved.len()).filter(|&it| moved[it].normal.dot(approach) >= least_cosine);
        let mut found = facing
            .map(|slot| self.nearest_of(slot, point))
            .filter(|found| found.distance <= self.limit)
            .min_by(|a, b| a.distance.total_cmp(&b.distance));
        let mut reach = found.map_or(self.limit, |found| found.distance);
        if reach > near_enough {
            // Stretching shortens no distance, so the tree misses nothing.
            snapshot.surface.visit_near(self.stretched(point, STRETCH.recip()), reach, |slot| {
                if snapshot.normals[slot].dot(approach) >= least_cosine
                    && !replaced.contains(&snapshot.face_in(slot))
                {
                    let other = self.nearest_of(slot + moved.len(), point);
                    if other.distance < reach {
                        (found, reach) = (Some(other), other.distance);
                    }
                }
                if reach > near_enough { reach } else { -1.0 }
            });
        }
        let (face, mut used) = (self.trial.face_in(found?.slot), self.used.borrow_mut());
        if !used.contains(&face) {
            used.push(face);
        }
        found
    }
}

impl Target for Facing<'_> {
    #[inline]
    fn triangle(&self, slot: usize) -> Triangle {
        self.seen(match slot.checked_sub(self.trial.moved.len()) {
            Some(slot) => self.trial.snapshot.surface.triangles()[slot],
            None => self.trial.moved[slot].triangle,
        })
    }

    /// Past the limit any face will do, since the proof then fails.
    fn nearest(&self, point: DVec3, hint: usize) -> Nearest {
        self.within_limit(point).unwrap_or_else(|| self.nearest_of(hint, point))
    }

    fn beneath(&self, _: DVec3, _: usize, _: f64) -> Option<Nearest> {
        None
    }
}
