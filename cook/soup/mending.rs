//! What mends each fault that the walker meets: a way that is kept clear of new faces, or faces of the art that are put back.

use forge_asset::measure::walk::{Fault, FaultKind, Footings};
use forge_geometry::{Aabb, Leg, Triangle, greatest_stretch, nearest_on_segment};
use glam::{DAffine3, DVec3};
use rustc_hash::FxHashSet;

use super::testbed::Testbed;
use crate::plan::Job;

/// Mending makes new faces, which may have faults of their own. Production levels are sound after two to four rounds. From the
/// second number on, what is put back is left as it is drawn. From the third on, so is all the art round a fault.
pub const MOST_ROUNDS: usize = 8;
pub const TIDIED_ROUNDS: usize = 3;
const SPARING_ROUNDS: usize = 4;

/// In radii: the clearance that a way is taken to have at most. Colliders leave it a tenth of what is over the radius.
const WIDEST_WAY: f64 = 1.5;
/// In radii: how far new faces are kept from a foothold that the art does not have. It is as far as a foot looks for ground.
const BERTH: f64 = 0.35;
/// In radii: a little more than the ground is sounded round a step.
const SOUNDED: f64 = 1.05;

/// In the job's frame.
#[derive(Default)]
pub struct Mends {
    /// No new face may come into these.
    pub ways: Vec<Leg>,
    /// Faces of the art to add as they are.
    pub stoppers: Vec<Triangle>,
}

/// Works for one instance of a job.
pub struct Mender<'a> {
    testbed: &'a Testbed<'a>,
    job: &'a Job,
    from_world: DAffine3,
    /// The most that a metre can be in the job's frame.
    stretch: f64,
}

impl<'a> Mender<'a> {
    pub fn new(testbed: &'a Testbed<'a>, job: &'a Job, to_world: DAffine3) -> Self {
        let from_world = to_world.inverse();
        Self { testbed, job, from_world, stretch: greatest_stretch(from_world.matrix3) }
    }

    /// In the world: a collider outside this has no part in the fault.
    pub fn region(testbed: &Testbed, fault: &Fault) -> Aabb {
        let way = match &fault.kind {
            FaultKind::Stopped { way, .. } => way.as_slice(),
            FaultKind::Leak { throat, .. } => std::slice::from_ref(throat),
            FaultKind::Fall { .. } | FaultKind::Step | FaultKind::Slope { .. } => &[],
        };
        let axes = way.iter().flat_map(|&foot| testbed.walker.axis(foot));
        let points = axes.chain([fault.point, fault.foot]).chain(way.iter().copied());
        Aabb::around(points).grown(WIDEST_WAY * testbed.walker.radius)
    }

    pub fn mend(&self, fault: &Fault, round: usize, mends: &mut Mends) {
        if round >= SPARING_ROUNDS {
            self.restore(fault, mends);
        }
        let walker = self.testbed.walker;
        match fault.kind {
            FaultKind::Stopped { ref way, footings, .. } => {
                let leg = |&foot: &DVec3| {
                    let sight = WIDEST_WAY * walker.radius;
                    let axis = walker.axis(foot);
                    let nearest = self.testbed.art.nearest(axis, sight, f64::MIN, |_| true);
                    let clearance = nearest.map_or(sight, |(_, distance, _)| distance);
                    self.leg(axis, walker.radius, clearance.max(walker.radius))
                };
                mends.ways.extend(way.iter().map(leg));
                self.mend_footing(footings, mends);
            }
            FaultKind::Leak { drawn_room, throat, footings } => {
                let reach = drawn_room.midpoint(walker.radius);
                mends.stoppers.extend(self.round(walker.axis(throat), reach));
                self.mend_footing(footings, mends);
            }
            FaultKind::Step | FaultKind::Slope { .. } => {
                mends.ways.push(self.berth(fault.point));
                mends.stoppers.extend(self.floor_at(fault.foot));
            }
            FaultKind::Fall { .. } => mends.stoppers.extend(self.floor_at(fault.point)),
        }
    }

    /// Makes the collider the same as the art wherever the trial looked. It is sure, and dear in faces.
    fn restore(&self, fault: &Fault, mends: &mut Mends) {
        let walker = self.testbed.walker;
        let foot = match fault.kind {
            FaultKind::Stopped { footings, .. } | FaultKind::Leak { footings, .. } => {
                footings.on_art
            }
            FaultKind::Fall { .. } | FaultKind::Step | FaultKind::Slope { .. } => fault.point,
        };
        let reach = DVec3::Y * walker.step.max(walker.radius);
        let radius = SOUNDED * walker.radius;
        let place = self.leg([foot - reach, foot + reach], radius, radius);
        let near = self.contacts(place.ends(), place.clearance());
        mends.stoppers.extend(near.map(|(_, _, face)| face));
        mends.ways.push(place);
    }

    fn mend_footing(&self, Footings { on_art, on_colliders }: Footings, mends: &mut Mends) {
        if (on_colliders.y - on_art.y).abs() > self.testbed.walker.floor_tolerance() {
            mends.ways.push(self.berth(on_colliders));
            mends.stoppers.extend(self.floor_at(on_art));
        }
    }

    fn in_job(&self, axis: [DVec3; 2]) -> [DVec3; 2] {
        axis.map(|end| self.from_world.transform_point3(end))
    }

    fn leg(&self, axis: [DVec3; 2], radius: f64, clearance: f64) -> Leg {
        Leg::new(self.in_job(axis), self.stretch * radius, self.stretch * clearance)
    }

    fn berth(&self, point: DVec3) -> Leg {
        let berth = BERTH * self.testbed.walker.radius;
        self.leg([point; 2], berth, berth)
    }

    /// The faces that a sole stands on.
    fn floor_at(&self, foot: DVec3) -> Vec<Triangle> {
        let walker = self.testbed.walker;
        self.round([foot + DVec3::Y * walker.floor_tolerance(); 2], BERTH * walker.radius)
    }

    /// The faces of the art within `reach` of the axis, each after its distance and its nearest point. All is in the job's frame.
    fn contacts(
        &self,
        axis: [DVec3; 2],
        reach: f64,
    ) -> impl Iterator<Item = (f64, DVec3, Triangle)> {
        let art = &self.job.art.surface;
        art.slots_in(Aabb::around(axis).grown(reach)).filter_map(move |slot| {
            let face = art.triangles()[slot];
            let (point, distance) = face.nearest_to_segment(axis);
            (distance <= reach).then_some((distance, point, face))
        })
    }

    /// The nearest face of the art within `reach` of the axis, in each of a few directions, turned to face it.
    fn round(&self, axis: [DVec3; 2], reach: f64) -> Vec<Triangle> {
        let (axis, reach) = (self.in_job(axis), self.stretch * reach);
        let mut contacts = Vec::from_iter(self.contacts(axis, reach));
        contacts.sort_by(|a, b| a.0.total_cmp(&b.0));

        let mut directions = FxHashSet::default();
        let facing = |(_, point, face): (f64, DVec3, Triangle)| {
            let toward =
                (nearest_on_segment(axis[0], axis[1], point) - point).normalize_or(self.job.ups[0]);
            let face = if face.normal().dot(toward) < 0.0 { face.reversed() } else { face };
            directions.insert(toward.round().as_i8vec3()).then_some(face)
        };
        contacts.into_iter().filter_map(facing).collect()
    }
}
