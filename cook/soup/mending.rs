//! Tries the walker on a finished surface, as the audit will, and says how to mend what it meets.
//!
//! The limits alone cannot keep a way open or shut that is within them of the walker's width. Such ways are few, so it costs less
//! time and fewer triangles to find those that went wrong than to guard them all.

use std::sync::Arc;

use forge_asset::measure::walk::{Fault, FaultKind, Footings, Probes, Scenery, Trial};
use forge_asset::physics::BodyKind;
use forge_asset::{Asset, Piece, Walker};
use forge_geometry::{Aabb, Bvh, Leg, Mesh, Triangle, nearest_on_segment, position_key};
use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::plan::Job;
use crate::remark::Shortfall;

/// In radii: the clearance that a way is taken to have at most. Colliders leave it a tenth of what is over the radius.
const WIDEST_WAY: f64 = 1.5;
/// In radii: how far new faces are kept from a foothold that the art does not have. It is as far as a foot looks for ground.
const BERTH: f64 = 0.35;
/// In heights: art that is farther from a piece has no part in a trial on it, which looks for ground a height below the foot.
const SURROUNDINGS: f64 = 2.0;

/// The level that a job stands in. A job that has several instances is tried in its first.
pub struct Testbed<'a> {
    job: &'a Job,
    walker: Walker,
    asset: &'a Asset,
    /// The job's own, and then the others.
    pieces: Vec<&'a Piece>,
    own_count: usize,
    art: Scenery,
}

/// In the job's frame.
#[derive(Default)]
pub struct Mends {
    /// No new face may come into these.
    pub ways: Vec<Leg>,
    /// Faces of the art to add as they are.
    pub stoppers: Vec<Triangle>,
}

/// What a trial has found. Places are in the world.
#[derive(Default)]
pub struct Outcome {
    pub mends: Mends,
    blockage: Option<DVec3>,
    leak: Option<DVec3>,
    /// The faces that were tried, and where the faults were, in the job's frame.
    faces: FxHashMap<[[u64; 3]; 3], Aabb>,
    places: Vec<Aabb>,
}

impl Outcome {
    pub fn shortfall(&self, job: &Job) -> Option<Shortfall> {
        let (clearance, limit) = (job.recipe.clearance, job.recipe.limit());
        let blockage =
            self.blockage.map(|point| Shortfall::BlocksPassage { clearance, point, limit });
        blockage.or(self.leak.map(|point| Shortfall::Leaks { point, limit }))
    }
}

impl<'a> Testbed<'a> {
    pub fn new(
        job: &'a Job,
        walker: Walker,
        asset: &'a Asset,
        [own, others]: [Vec<&'a Piece>; 2],
    ) -> Self {
        let own_count = own.len();
        let pieces = [own, others].concat();
        Self { job, walker, asset, art: Scenery::of_art(&pieces), pieces, own_count }
    }

    /// One static piece among the `fixtures` that are near it, if it is cooked for a walker.
    pub fn of_piece(
        job: &'a Job,
        asset: &'a Asset,
        piece: &'a Piece,
        fixtures: &[&'a Piece],
    ) -> Option<Self> {
        let walker = job.recipe.clearance.walker.filter(|_| job.recipe.body == BodyKind::Static)?;
        let region = piece.bounds.grown(SURROUNDINGS * walker.height);
        let is_near = |other: &&Piece| {
            other.id() != piece.id()
                && other.bounds.overlaps(&region)
                && asset.scene_of(other) == asset.scene_of(piece)
        };
        let others = fixtures.iter().copied().filter(is_near).collect();
        Some(Self::new(job, walker, asset, [vec![piece], others]))
    }

    /// Steps no higher than `tolerance` are let be. After an `earlier` trial, only its faults and what has changed are tried.
    pub fn try_out(&self, mesh: Mesh, tolerance: f64, earlier: Option<&Outcome>) -> Outcome {
        let faces =
            FxHashMap::from_iter(mesh.triangles().map(|it| (it.0.map(position_key), it.bounds())));
        let others = &self.pieces[self.own_count..];
        let colliders = Scenery::of_mesh_among(Arc::new(mesh), self.job.to_world, others);
        let mut probes = Probes::of_first(&colliders, self.walker);
        if let Some(earlier) = earlier {
            let only_in = |[one, other]: [&FxHashMap<_, Aabb>; 2]| {
                Vec::from_iter(
                    one.iter().filter(|(key, _)| !other.contains_key(*key)).map(|(_, it)| *it),
                )
            };
            let changed =
                [only_in([&faces, &earlier.faces]), only_in([&earlier.faces, &faces])].concat();
            let places = [changed.as_slice(), &earlier.places].concat();
            let tree = Bvh::new(places.len(), |index| places[index]);
            probes.retain(|probe| {
                let near = probe.grown(self.walker.height);
                tree.items_in(near).any(|index| places[index].overlaps(&near))
            });
        }

        let is_in_solid_art = |point| self.art.is_buried(self.asset, &self.pieces, point);
        let trial = Trial::new(self.walker, [&self.art, &colliders], &|_| false, &is_in_solid_art);
        let mut faults = trial.on_collider(&probes, 0).faults;
        faults.retain(|fault| fault.most.is_some() || fault.value > tolerance);

        let mut outcome = Outcome { faces, ..Outcome::default() };
        for fault in &faults {
            self.mend(fault, &mut outcome.mends);
            outcome.places.push(Aabb::around([self.in_job(fault.point)]));
            match fault.kind {
                FaultKind::Stopped { .. } | FaultKind::Slope { .. } => {
                    outcome.blockage = Some(fault.point)
                }
                FaultKind::Leak { .. } | FaultKind::Fall { .. } => outcome.leak = Some(fault.point),
                FaultKind::Step => {}
            }
        }
        outcome
    }

    fn in_job(&self, point: DVec3) -> DVec3 {
        self.job.to_world.inverse().transform_point3(point)
    }

    fn mend(&self, fault: &Fault, mends: &mut Mends) {
        let radius = self.walker.radius;
        match fault.kind {
            FaultKind::Stopped { ref way, footings, .. } => {
                let leg = |&foot: &DVec3| {
                    let sight = WIDEST_WAY * radius;
                    let axis = self.walker.axis(foot);
                    let nearest = self.art.nearest(axis, sight, f64::MIN, |_| true);
                    let clearance = nearest.map_or(sight, |(_, distance, _)| distance);
                    Leg::new(axis.map(|end| self.in_job(end)), radius, clearance.max(radius))
                };
                mends.ways.extend(way.iter().map(leg));
                self.mend_footing(footings, mends);
            }
            FaultKind::Leak { drawn_room, throat, footings } => {
                let axis = self.walker.axis(throat).map(|end| self.in_job(end));
                mends.stoppers.extend(self.round(axis, drawn_room.midpoint(radius)));
                self.mend_footing(footings, mends);
            }
            FaultKind::Step | FaultKind::Slope { .. } => {
                mends.ways.push(self.berth(fault.point));
                mends.stoppers.extend(self.floor_at(fault.foot));
            }
            FaultKind::Fall { .. } => mends.stoppers.extend(self.floor_at(fault.point)),
        }
    }

    fn mend_footing(&self, Footings { on_art, on_colliders }: Footings, mends: &mut Mends) {
        if (on_colliders.y - on_art.y).abs() > self.walker.floor_tolerance() {
            mends.ways.push(self.berth(on_colliders));
            mends.stoppers.extend(self.floor_at(on_art));
        }
    }

    fn berth(&self, point: DVec3) -> Leg {
        let berth = BERTH * self.walker.radius;
        Leg::new([self.in_job(point); 2], berth, berth)
    }

    /// The faces that a sole stands on.
    fn floor_at(&self, foot: DVec3) -> Vec<Triangle> {
        let over = self.in_job(foot + DVec3::Y * self.walker.floor_tolerance());
        self.round([over; 2], BERTH * self.walker.radius)
    }

    /// The nearest face of the art within `reach` of the axis, in each of a few directions, turned to face it.
    fn round(&self, axis: [DVec3; 2], reach: f64) -> Vec<Triangle> {
        let art = &self.job.art.surface;
        let with_contact = |slot: usize| {
            let face = art.triangles()[slot];
            let (point, distance) = face.nearest_to_segment(axis);
            (distance <= reach).then_some((distance, point, face))
        };
        let near = art.slots_in(Aabb::around(axis).grown(reach));
        let mut contacts = Vec::from_iter(near.filter_map(with_contact));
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
