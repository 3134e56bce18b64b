//! Plays one garment's springs through a recording, in many tunings at once.
//!
//! In: a rigging, and a tuning for each lane. Out: a skinning matrix for each node and measured frame, which takes a
//! point from its place at rest.

use forge_geometry::lanes::{Frame, Lanes, Vector};
use forge_sim::STOCK_HZ;
use forge_sim::pose::{Rig, Runtime};
use forge_sim::spring::{Backend, SpringRig, Stepping, Tuning};
use glam::{Affine3A, Quat, Vec3, Vec3A, Vec4};

use super::population::{POPULATION, mean_vector};
use super::training::{FRAMES, LEAD_FRAMES, MEASURED_FRAMES, Recorder, Recording, measured_frame};
use crate::avatar::rigging::{ManyWeights, Rigging};
use crate::error::Result;

/// Estimates for one step of a population, in nanoseconds: for a joint, and for a joint against a collider.
const JOINT_WORK: usize = 350;
const CONTACT_WORK: usize = 6;

pub struct Player<'a> {
    recorder: &'a Recorder<'a>,
    /// For each of [`Runtime::STOCK`].
    pub rigs: [Rig; 2],
    pub springs: [SpringRig; 2],
    /// The swaying nodes, parents first. In a palette they follow the recorded ones.
    links: Vec<Link>,
    /// By node: its place in a palette.
    slots: Vec<usize>,
    /// By slot: the inverse of its matrix at rest.
    from_rest: Vec<Affine3A>,
    /// By slot: the recorded one that it would move with if every spring were stiff.
    anchors: Vec<usize>,
}

struct Link {
    node: usize,
    parent_slot: usize,
    joint: Option<usize>,
    /// As in [`Rigging::spring_of_nodes`].
    spring: usize,
    /// Its orientation at rest, times two.
    doubled_axes: Affine3A,
}

/// One recording, played.
pub struct Performance<L: Lanes> {
    pub token: L::Token,
    /// For each measured frame.
    pub palettes: Vec<Palette<L>>,
    /// `[lane][frame][joint]`, from the frame after the first.
    turns: Vec<Quat>,
}

/// Skinning matrices, by slot.
pub struct Palette<L> {
    pub lanes: Vec<Frame<L>>,
    /// Over the lanes.
    pub mean: Vec<Affine3A>,
}

impl<'a> Player<'a> {
    pub fn new(recorder: &'a Recorder<'a>, rigging: &Rigging) -> Self {
        let rig = &rigging.rig;
        let rigs = Runtime::STOCK.map(|runtime| rig.played_in(runtime));
        let springs =
            rigs.each_ref().map(|it| SpringRig::new(it, rigging.chains(), rigging.colliders()));
        let joint_at = |node: usize| {
            (0..springs[0].joint_count()).find(|&it| springs[0].joint_node(it) == node)
        };

        let inverse =
            |node: usize| Some(rig.bones[node].world.inverse()).filter(Affine3A::is_finite);
        let recorded = recorder.nodes.iter().map(|&node| inverse(node).unwrap_or_default());
        let mut from_rest = Vec::from_iter(recorded.chain([Affine3A::IDENTITY]));
        let mut anchors = Vec::from_iter(0..from_rest.len());
        let mut slots =
            Vec::from_iter((0..rig.bones.len()).map(|it| recorder.slot(rig.posed_above(it))));
        let mut links = Vec::new();
        let spring_of_nodes = rigging.spring_of_nodes();
        for &node in &rig.swaying {
            // The springs of other garments count as stiff.
            if let Some(spring) = spring_of_nodes[node] {
                let doubled_axes = Affine3A::from_scale_rotation_translation(
                    Vec3::splat(2.0),
                    rig.bones[node].orientation,
                    Vec3::ZERO,
                );
                let parent_slot =
                    rig.bones[node].parent.map_or(recorder.slot(None), |it| slots[it]);
                links.push(Link { node, parent_slot, joint: joint_at(node), spring, doubled_axes });
                slots[node] = from_rest.len();
                from_rest.push(inverse(node).unwrap_or_default());
                anchors.push(anchors[parent_slot]);
            }
        }
        Self { recorder, rigs, springs, links, slots, from_rest, anchors }
    }

    pub fn slot(&self, node: usize) -> usize {
        self.slots[node]
    }

    /// The slot that `slot` would move with if every spring were stiff.
    pub fn anchor(&self, slot: usize) -> usize {
        self.anchors[slot]
    }

    /// Of one play by a population, in nanoseconds. Work is counted and never timed, so that the bytes repeat.
    pub fn work(&self) -> u64 {
        let chains = self.rigs[0].avatar.chains.iter();
        let step: usize = chains
            .map(|it| it.joints.len() * (JOINT_WORK + CONTACT_WORK * it.colliders.len()))
            .sum();
        (FRAMES * step) as u64
    }

    /// With the rigging's own tuning.
    pub fn play_alone(&self, recording: &Recording) -> Result<Performance<f32>> {
        self.play((), recording, std::slice::from_ref(&self.springs[recording.runtime].tuning))
    }

    /// `tunings` has one for each lane.
    pub fn play<L: Lanes>(
        &self,
        token: L::Token,
        recording: &Recording,
        tunings: &[Tuning],
    ) -> Result<Performance<L>> {
        let springs = &self.springs[recording.runtime];
        let anchors = Vec::from_iter(springs.anchors().iter().map(|&it| self.recorder.slot(it)));
        let frames = (0..=FRAMES).map(|frame| recording.frame(frame));
        let drive =
            Vec::from_iter(frames.flat_map(|worlds| anchors.iter().map(|&slot| worlds[slot])));
        let stepping = Stepping { dt: (1.0 / STOCK_HZ) as f32, segments: false };
        let mut turns = Vec::new();
        Backend::cpu().start(springs, tunings, &vec![&drive[..]; L::WIDTH], stepping)?.run(
            &vec![&drive[anchors.len()..]; L::WIDTH],
            FRAMES,
            &mut turns,
        )?;
        let palette = |index: usize| {
            L::compiled_for(
                token,
                #[inline(always)]
                || self.palette(token, recording, &turns, measured_frame(index)),
            )
        };
        Ok(Performance { token, palettes: (0..MEASURED_FRAMES).map(palette).collect(), turns })
    }

    #[inline(always)]
    fn palette<L: Lanes>(
        &self,
        token: L::Token,
        recording: &Recording,
        turns: &[Quat],
        frame: usize,
    ) -> Palette<L> {
        let mut mean = Vec::with_capacity(self.anchors.len());
        let mut lanes = Vec::with_capacity(self.anchors.len());
        for (world, from_rest) in recording.frame(frame).iter().zip(&self.from_rest) {
            lanes.push(Frame::splat(token, mean.push_mut(*world * *from_rest)));
        }
        for link in &self.links {
            let mut skinning: Frame<L> = lanes[link.parent_slot];
            if let Some(joint) = link.joint {
                let (vector_part, scalar_part) = self.turn(token, turns, frame, joint);
                let unturned = skinning.child(token, &self.rigs[0].bones[link.node].world);
                skinning = unturned
                    .turned(vector_part, scalar_part)
                    .child(token, &self.from_rest[lanes.len()]);
            }
            let Frame { x, y, z, origin } = skinning;
            mean.push(Affine3A::from_cols(
                mean_vector(x),
                mean_vector(y),
                mean_vector(z),
                mean_vector(origin),
            ));
            lanes.push(skinning);
        }
        Palette { lanes, mean }
    }

    /// For each link, the part of the garment that it carries: Σ m (p, 1), over points p at rest with masses m. `points`
    /// have their shares of the area, and their weights.
    pub fn loads<'w>(
        &self,
        points: impl Iterator<Item = (Vec3A, f32, &'w ManyWeights)>,
    ) -> Vec<Vec4> {
        let first_link = self.anchors.len() - self.links.len();
        let mut loads = vec![Vec4::ZERO; self.links.len()];
        for (point, share, weights) in points {
            let on_links = || {
                weights.iter().filter_map(|&(node, weight)| {
                    Some((self.slots[node].checked_sub(first_link)?, weight))
                })
            };
            // Jitter is a square, so it goes with the square of the weight on springs.
            let swaying: f32 = on_links().map(|(_, weight)| weight).sum();
            on_links().for_each(|(link, weight)| {
                loads[link] += point.extend(1.0) * (share * weight * swaying)
            });
        }
        loads
    }

    /// For each link, its spring and the mean square of the second differences of its load's swing. That is needed in every
    /// frame, so it is taken to first order: a joint at h whose turn has the second difference α gives a point p the
    /// acceleration α × (p − h).
    #[inline(always)]
    pub fn jitters<L: Lanes>(
        &self,
        performance: &Performance<L>,
        loads: &[Vec4],
    ) -> Vec<(usize, L)> {
        let token = performance.token;
        let zero = Vector::splat(token, Vec3A::ZERO);
        let first_link = self.anchors.len() - self.links.len();
        // By link: the sums of α and of h × α over its joint and those above.
        let mut twists = vec![[zero; 2]; self.links.len()];
        let mut last_two = twists.clone();
        let mut jitters = Vec::from_iter(self.links.iter().map(|link| (link.spring, zero.0)));
        for frame in LEAD_FRAMES..=FRAMES {
            for (index, link) in self.links.iter().enumerate() {
                let [mut angular, mut linear] =
                    link.parent_slot.checked_sub(first_link).map_or([zero; 2], |it| twists[it]);
                if let Some(joint) = link.joint {
                    // A quaternion's vector part is half the angle.
                    let (half, _) = self.turn::<L>(token, &performance.turns, frame, joint);
                    let [older, old] = last_two[index];
                    last_two[index] = [old, half];
                    let bone = &self.rigs[0].bones[link.node];
                    let difference =
                        Frame::splat(token, &link.doubled_axes).vector(older + half - old - old);
                    angular = angular + difference;
                    linear =
                        linear + Vector::splat(token, bone.world.translation).cross(difference);
                }
                twists[index] = [angular, linear];
                let load = loads[index];
                if frame >= LEAD_FRAMES + 2 && load.w > 0.0 {
                    let acceleration =
                        angular.cross(Vector::splat(token, load.truncate() / load.w)) + linear;
                    let mass = L::splat(token, load.w / (FRAMES - LEAD_FRAMES) as f32);
                    jitters[index].1 = jitters[index].1 + acceleration.dot(acceleration) * mass;
                }
            }
        }
        jitters
    }

    /// A quaternion's vector part and its scalar part.
    #[inline(always)]
    fn turn<L: Lanes>(
        &self,
        token: L::Token,
        turns: &[Quat],
        frame: usize,
        joint: usize,
    ) -> (Vector<L>, L) {
        let joints = self.springs[0].joint_count();
        let mut parts = [[0.0; POPULATION]; 4];
        for lane in 0..L::WIDTH {
            let turn = turns[(lane * FRAMES + frame - 1) * joints + joint].to_array();
            (0..4).for_each(|part| parts[part][lane] = turn[part]);
        }
        let [x, y, z, w] = &parts;
        (Vector(L::load(token, x), L::load(token, y), L::load(token, z)), L::load(token, w))
    }
}
