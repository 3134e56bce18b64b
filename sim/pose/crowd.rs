//! Steps all the members of a crowd, each against a snapshot of the others.

use glam::Affine3A;
use rayon::prelude::*;

use super::member::{Member, Moment, finish};
use super::root::{Approach, CLOSING_SECONDS};
use super::snapshot::{NEAREST_PARTNERS, Snapshot};
use super::{FinalPose, Manner, Physique, Pose, Rig};
use crate::motion::Motion;
use crate::spring::Guest;

/// Who plays together.
#[derive(Clone, Copy)]
pub struct Company<'a> {
    pub count: usize,
    pub physique: &'a Physique,
    pub manner: Manner,
}

pub struct Crowd<'a> {
    rig: &'a Rig,
    motion: &'a Motion,
    hz: f64,
    frame: u64,
    /// `None` for one avatar, which has no partners and is not moved.
    company: Option<Company<'a>>,
    pub(super) members: Vec<Member>,
    deepest_overlap: f32,
}

/// One member's frame, before springs.
pub struct Frame<'a> {
    pub pose: FinalPose<'a>,
    /// The anchors of [`Crowd::guests`].
    pub partners: Vec<Affine3A>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CrowdSummary {
    /// Of two trunks, in metres.
    pub deepest_overlap: f32,
    pub steps: u64,
    /// The farthest that a planted ankle left its place, in metres.
    pub foot_slide: f32,
}

impl<'a> Crowd<'a> {
    pub fn new(rig: &'a Rig, motion: &'a Motion, hz: f64, company: Option<Company<'a>>) -> Self {
        let scaled = |company: Company<'a>| Company {
            manner: company.manner.scaled(company.physique.size),
            ..company
        };
        let company = company.filter(|company| company.count > 1).map(scaled);
        let members = company.map_or_else(Vec::new, |Company { count, physique, .. }| {
            let approaches = Approach::all(
                count,
                physique,
                motion.sample(rig, CLOSING_SECONDS).position(rig.hips),
            );
            approaches
                .into_iter()
                .map(|approach| Member::new(approach, physique, Pose::rest(rig)))
                .collect()
        });
        Self { rig, motion, hz, frame: 0, company, members, deepest_overlap: 0.0 }
    }

    /// The partners' trunks and heads, as colliders for springs.
    pub fn guests(&self) -> Vec<Guest> {
        let of_partner = |Company { physique, .. }| {
            [Guest::Capsule(physique.trunk_radius), Guest::Sphere(physique.head_radius)]
        };
        self.company.map_or_else(Vec::new, |company| of_partner(company).repeat(NEAREST_PARTNERS))
    }

    /// Each member's frame 0.
    pub fn start(&self) -> Vec<Frame<'a>> {
        if self.members.is_empty() {
            return vec![Frame { pose: FinalPose::rest(self.rig), partners: Vec::new() }];
        }
        let snapshot = self.snapshot();
        let placed = |(index, member): (usize, &Member)| {
            let mut pose = Pose::rest(self.rig);
            member.approach.place(&mut pose, 0.0);
            Frame {
                pose: FinalPose::unconstrained(pose),
                partners: snapshot.partners_of(index).anchors().into(),
            }
        };
        self.members.iter().enumerate().map(placed).collect()
    }

    /// Each member's next frame.
    pub fn step(&mut self) -> Vec<Frame<'a>> {
        self.frame += 1;
        let seconds = self.frame as f64 / self.hz;
        let sampled = self.motion.sample(self.rig, seconds);
        let Some(Company { physique, manner, .. }) = &self.company else {
            return vec![Frame { pose: finish(sampled, None), partners: Vec::new() }];
        };
        let (snapshot, dt) = (self.snapshot(), (1.0 / self.hz) as f32);
        let step = |(index, member): (usize, &mut Member)| {
            let partners = &snapshot.partners_of(index);
            let overlap = partners.overlap(member.figure.trunk).deepest;
            let pose = finish(
                sampled.clone(),
                Some((member, &Moment { physique, manner, partners, seconds, dt })),
            );
            (Frame { pose, partners: partners.anchors().into() }, overlap)
        };
        let (frames, overlaps): (_, Vec<f32>) =
            self.members.par_iter_mut().enumerate().with_min_len(8).map(step).unzip();
        self.deepest_overlap = overlaps.into_iter().fold(self.deepest_overlap, f32::max);
        frames
    }

    pub fn summary(&self) -> CrowdSummary {
        let (snapshot, limbs) =
            (self.snapshot(), || self.members.iter().map(|member| member.limbs));
        let now = (0..self.members.len()).map(|member| snapshot.deepest_overlap(member));
        CrowdSummary {
            deepest_overlap: now.fold(self.deepest_overlap, f32::max),
            steps: limbs().map(|limbs| limbs.steps).sum(),
            foot_slide: limbs().map(|limbs| limbs.slide).fold(0.0, f32::max),
        }
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        Snapshot::of(self.members.iter().map(|member| member.figure).collect())
    }
}
