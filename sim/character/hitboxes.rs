//! How well shapes that follow bones fit the skin that those bones move.
//!
//! Both errors are the greatest of samples, over the frames of a repertoire:
//!
//! - `missing`: from a vertex outside every hitbox to the nearest one. Hair and cloth do not count;
//! - `phantom`: from a point of a hitbox, outside the skin and every other hitbox, to the skin.

use forge_asset::measure::Collision;
use forge_asset::{Collider, Piece, Shape};
use forge_geometry::{Surface, Triangle};
use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::figure::{Character, skin_of};
use super::repertoire::{Frame, Repertoire};

// By judgement: all of these trade time against the samples' density.
/// Vertices times frames, and the bounds on the frames that this buys.
const VERTEX_VISITS: usize = 4_000_000;
const FEWEST_FRAMES: usize = 60;
const MOST_FRAMES: usize = 600;
/// A mesh with fewer faces has long ones, whose centres are tried too.
const FEW_FACES: usize = 5000;
const PROBES_PER_HITBOX: usize = 300;
/// What `Collision` is asked for, as a share of the character's diagonal. Round shapes then sag by 1/5000 of that.
const TESSELLATION_SHARE: f64 = 0.05;

pub struct Hitbox {
    pub bone: usize,
    /// At rest.
    collision: Collision,
    probes: Vec<DVec3>,
}

#[derive(Clone, Copy)]
pub struct Deviation {
    pub distance: f64,
    /// Where that place is at rest.
    pub point: DVec3,
    pub bone: usize,
    pub frame: Frame,
}

pub struct HitboxError {
    pub missing: Deviation,
    pub phantom: Deviation,
    pub frames: usize,
}

impl Hitbox {
    pub fn new(character: &Character, bone: usize, shape: &Shape, world: DAffine3) -> Self {
        let collision = Collision::of([(shape, world)], TESSELLATION_SHARE * character.diagonal());
        let of_face = |triangle: &Triangle| {
            let [a, b, c] = triangle.0;
            [a, a.midpoint(b), b, b.midpoint(c), c, c.midpoint(a), triangle.centre()]
        };
        let triangles = collision.surface().triangles();
        let stride = (7 * triangles.len()).div_ceil(PROBES_PER_HITBOX).max(1);
        // An odd stride, which does not lock onto the two halves of quads.
        let probes = triangles.iter().flat_map(of_face).step_by(stride | 1).collect();
        Self { bone, collision, probes }
    }

    /// Of a point at rest. Zero inside.
    pub fn distance(&self, point: DVec3) -> f64 {
        if self.collision.holds(point) {
            0.0
        } else {
            self.collision.surface().nearest(point, 0).distance
        }
    }

    /// Whether the two are within `margin` of each other at rest, as far as their probes tell.
    pub fn is_near(&self, other: &Self, margin: f64) -> bool {
        let reaches =
            |from: &Self, to: &Self| from.probes.iter().any(|&it| to.distance(it) <= margin);
        let [own, others] = [self, other].map(|it| it.collision.surface().bounds());
        own.grown(margin).overlaps(&others) && (reaches(self, other) || reaches(other, self))
    }
}

impl Character<'_> {
    /// The bone that a collider follows, if it is one of this character's hitboxes.
    pub fn bone_of(&self, collider: &Collider) -> Option<usize> {
        let asset = self.asset;
        let body = asset.body_of(collider.node);
        if collider.provenance.is_some() {
            let bone = body.map(|body| body.subject).filter(|_| collider.is_cooked_hitbox());
            return bone.filter(|bone| self.joints.contains(bone));
        }
        // One under a sword is the sword's.
        let is_prop = |node: usize| asset.piece_at(node).is_some_and(|piece| piece.skin.is_none());
        let mut lineage = asset.lineage(collider.node).take_while(|&node| !is_prop(node));
        let is_joint = |node: &usize| self.joints.contains(node);
        let carried = || asset.nodes[body?.node].children.iter().copied().find(is_joint);
        let is_character_capsule =
            |bone: &usize| self.lineage(*bone).nth(1).is_none() && asset.joints.is_empty();
        lineage.find(is_joint).or_else(|| carried().filter(|bone| !is_character_capsule(bone)))
    }

    /// `None` if no hitbox has a surface.
    pub fn hitbox_error(
        &self,
        hitboxes: &[Hitbox],
        repertoire: &Repertoire,
    ) -> Option<HitboxError> {
        let hitboxes = Vec::from_iter(hitboxes.iter().filter(|it| !it.probes.is_empty()));
        let nothing = Deviation {
            distance: 0.0,
            point: hitboxes.first()?.probes[0],
            bone: hitboxes[0].bone,
            frame: Frame::Rest,
        };
        let vertices: usize = self.pieces.iter().map(|piece| piece.mesh.vertices.len()).sum();
        let frames =
            repertoire.frames((VERTEX_VISITS / vertices).clamp(FEWEST_FRAMES, MOST_FRAMES));
        let samples = Vec::from_iter(self.pieces.iter().map(|piece| self.samples(piece)));
        let measure = |&frame: &Frame| {
            let posed = Posed::new(self, &hitboxes, &repertoire.worlds(frame));
            let nothing = Deviation { frame, ..nothing };
            [posed.missing(&samples, nothing), posed.phantom(nothing)]
        };
        let by_frame: Vec<[Deviation; 2]> = frames.par_iter().map(measure).collect();
        // A later frame must be worse by more than rounding, so that a rigid part is reported at rest.
        let worse =
            |a: Deviation, b: Deviation| if b.distance > 1.0001 * a.distance { b } else { a };
        let [missing, phantom] =
            [0, 1].map(|it| by_frame.iter().map(|both| both[it]).fold(nothing, worse));
        Some(HitboxError { missing, phantom, frames: frames.len() })
    }

    fn samples(&self, piece: &Piece) -> Vec<SkinPoint> {
        let leaders = self.leading_joints(piece);
        let mut used = piece.mesh.faces.as_flattened().to_vec();
        used.sort_unstable();
        used.dedup();
        let centres =
            piece.mesh.faces.iter().copied().filter(|_| piece.mesh.faces.len() < FEW_FACES);
        let sample = |corners: [u32; 3]| {
            let [bone, second, third] = corners.map(|corner| leaders[corner as usize]);
            Some(SkinPoint { corners, bone: third.and(second).and(bone)? })
        };
        used.into_iter().map(|vertex| [vertex; 3]).chain(centres).filter_map(sample).collect()
    }
}

/// The mean of three vertices, which may be the same.
struct SkinPoint {
    corners: [u32; 3],
    bone: usize,
}

impl SkinPoint {
    fn among(&self, vertices: &[DVec3]) -> DVec3 {
        self.corners.iter().map(|&corner| vertices[corner as usize]).sum::<DVec3>() / 3.0
    }
}

/// A character in one frame.
struct Posed<'a> {
    character: &'a Character<'a>,
    /// For each piece.
    vertices: Vec<Vec<DVec3>>,
    /// Each with the way from this frame back to its rest.
    hitboxes: Vec<(&'a Hitbox, DAffine3)>,
}

impl<'a> Posed<'a> {
    fn new(character: &'a Character, hitboxes: &[&'a Hitbox], worlds: &[DAffine3]) -> Self {
        let skinned = |piece: &Piece| skin_of(piece).positions(|node| worlds[node]).collect();
        let to_rest = |bone: usize| character.asset.nodes[bone].world * worlds[bone].inverse();
        let placed = hitboxes.iter().map(|&hitbox| (hitbox, to_rest(hitbox.bone)));
        Self {
            character,
            vertices: character.pieces.iter().map(skinned).collect(),
            // An animation may hide a bone by scaling it to nothing.
            hitboxes: placed.filter(|(_, to_rest)| to_rest.is_finite()).collect(),
        }
    }

    fn missing(&self, samples: &[Vec<SkinPoint>], mut worst: Deviation) -> Deviation {
        // Neighbours in a mesh tend to share a hitbox, so the last one that served is asked first.
        let mut hint = 0;
        for ((piece, vertices), samples) in
            self.character.pieces.iter().zip(&self.vertices).zip(samples)
        {
            for sample in samples {
                let point = sample.among(vertices);
                let mut least = f64::INFINITY;
                for index in (hint..self.hitboxes.len()).chain(0..hint) {
                    let (hitbox, to_rest) = self.hitboxes[index];
                    let at_rest = to_rest.transform_point3(point);
                    let bounds = hitbox.collision.surface().bounds();
                    if least > worst.distance && bounds.distance_squared(at_rest) < least * least {
                        let distance = hitbox.distance(at_rest);
                        hint = if distance < least { index } else { hint };
                        least = least.min(distance);
                    }
                }
                if least > worst.distance && least.is_finite() {
                    let point = sample.among(&piece.mesh.vertices);
                    worst = Deviation { distance: least, point, bone: sample.bone, ..worst };
                }
            }
        }
        worst
    }

    fn phantom(&self, mut worst: Deviation) -> Deviation {
        let triangles =
            self.character.pieces.iter().zip(&self.vertices).flat_map(|(piece, vertices)| {
                piece.mesh.faces.iter().map(|face| Triangle(face.map(|it| vertices[it as usize])))
            });
        let skin = Surface::new(triangles.filter(Triangle::has_area));
        let mut hint = 0;
        for (index, &(hitbox, to_rest)) in
            self.hitboxes.iter().enumerate().filter(|_| !skin.is_empty())
        {
            let from_rest = to_rest.inverse();
            for &probe in &hitbox.probes {
                let point = from_rest.transform_point3(probe);
                let nearest = skin.nearest(point, hint);
                hint = nearest.slot;
                let is_in = |(other, (hitbox, to_rest)): (usize, &(&Hitbox, DAffine3))| {
                    other != index && hitbox.collision.holds(to_rest.transform_point3(point))
                };
                if nearest.distance > worst.distance
                    && !self.hitboxes.iter().enumerate().any(is_in)
                    && !skin.contains(point)
                {
                    worst = Deviation {
                        distance: nearest.distance,
                        point: probe,
                        bone: hitbox.bone,
                        ..worst
                    };
                }
            }
        }
        worst
    }
}
