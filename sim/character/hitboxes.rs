//! How well shapes that follow bones fit the skin that those bones move.
//!
//! Both errors are the greatest of samples, over the frames of a repertoire:
//!
//! - `missing`: from a vertex outside every hitbox to the nearest one. Hair and cloth do not count;
//! - `phantom`: from a point of a hitbox, outside the skin and every other hitbox, to the skin.
//!
//! Only the greatest is sought, so a sample is passed over once it is known to be no worse than the worst so far. What was
//! nearest to it at rest is usually enough to show that.

use std::cell::LazyCell;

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
/// One frame in this many is measured first, which gives the others a worst to beat. It bears on speed alone.
const SCOUTING_STRIDE: usize = 24;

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
        let samples =
            Vec::from_iter(self.pieces.iter().map(|piece| self.samples(piece, &hitboxes)));
        let faces = self.faces_nearest_to_probes(&hitboxes);

        let worst_of = |frames: Vec<&Frame>, known: [Deviation; 2]| {
            let measure = |&&frame: &&Frame| {
                let posed = Posed::new(self, &hitboxes, &repertoire.worlds(frame));
                let [missing, phantom] = known.map(|it| Deviation { frame, ..it });
                [posed.missing(&samples, missing), posed.phantom(&faces, phantom)]
            };
            let by_frame: Vec<[Deviation; 2]> = frames.par_iter().map(measure).collect();
            // A later frame must be worse by more than rounding, so that a rigid part is reported at rest.
            let worse =
                |a: Deviation, b: Deviation| if b.distance > 1.0001 * a.distance { b } else { a };
            [0, 1].map(|it| by_frame.iter().map(|both| both[it]).fold(known[it], worse))
        };
        let scouted = worst_of(frames.iter().step_by(SCOUTING_STRIDE).collect(), [nothing; 2]);
        let others = frames.chunks(SCOUTING_STRIDE).flat_map(|chunk| &chunk[1..]);
        let [missing, phantom] = worst_of(others.collect(), scouted);
        Some(HitboxError { missing, phantom, frames: frames.len() })
    }

    /// For each probe of each hitbox: the piece and the face that are nearest at rest.
    fn faces_nearest_to_probes(&self, hitboxes: &[&Hitbox]) -> Vec<Vec<(usize, [u32; 3])>> {
        let pieces = self.pieces.iter().enumerate();
        let faces = pieces
            .flat_map(|(index, piece)| piece.mesh.faces.iter().map(move |&face| (index, face)));
        let triangle = |&(piece, face): &(usize, [u32; 3])| self.pieces[piece].mesh.triangle(face);
        let faces = Vec::from_iter(faces.filter(|face| triangle(face).has_area()));
        let skin = Surface::new(faces.iter().map(triangle));
        let nearest = |probe: &DVec3| faces[skin.source_index(skin.nearest(*probe, 0).slot)];
        hitboxes.iter().map(|hitbox| hitbox.probes.iter().map(nearest).collect()).collect()
    }

    fn samples(&self, piece: &Piece, hitboxes: &[&Hitbox]) -> Vec<SkinPoint> {
        let leaders = self.leading_joints(piece);
        let mut used = piece.mesh.faces.as_flattened().to_vec();
        used.sort_unstable();
        used.dedup();
        let centres =
            piece.mesh.faces.iter().copied().filter(|_| piece.mesh.faces.len() < FEW_FACES);
        let sample = |corners: [u32; 3]| {
            let [bone, second, third] = corners.map(|corner| leaders[corner as usize]);
            let bone = third.and(second).and(bone)?;
            let point = mean_of(corners, &piece.mesh.vertices);
            let own = hitboxes.iter().position(|it| it.bone == bone);
            let gap =
                |index: usize| hitboxes[index].collision.surface().bounds().distance_squared(point);
            let hitbox =
                own.or_else(|| (0..hitboxes.len()).min_by(|&a, &b| gap(a).total_cmp(&gap(b))))?;
            Some(SkinPoint {
                corners,
                bone,
                hitbox,
                point,
                distance: hitboxes[hitbox].distance(point),
            })
        };
        let all = Vec::from_iter(used.into_iter().map(|vertex| [vertex; 3]).chain(centres));
        all.into_par_iter().filter_map(sample).collect()
    }
}

/// The mean of three vertices, which may be the same.
struct SkinPoint {
    corners: [u32; 3],
    bone: usize,
    /// At rest: where it is, a hitbox that is near, and its distance from that.
    point: DVec3,
    hitbox: usize,
    distance: f64,
}

fn mean_of(corners: [u32; 3], vertices: &[DVec3]) -> DVec3 {
    corners.iter().map(|&corner| vertices[corner as usize]).sum::<DVec3>() / 3.0
}

/// A character in one frame.
struct Posed<'a> {
    character: &'a Character<'a>,
    /// For each piece.
    vertices: Vec<Vec<DVec3>>,
    /// Each with the way from this frame back to its rest. An animation may hide a bone by scaling it to nothing.
    hitboxes: Vec<Option<(&'a Hitbox, DAffine3)>>,
}

impl<'a> Posed<'a> {
    fn new(character: &'a Character, hitboxes: &[&'a Hitbox], worlds: &[DAffine3]) -> Self {
        let skinned = |piece: &Piece| skin_of(piece).positions(|node| worlds[node]).collect();
        let to_rest = |bone: usize| character.asset.nodes[bone].world * worlds[bone].inverse();
        let placed = hitboxes.iter().map(|&hitbox| (hitbox, to_rest(hitbox.bone)));
        Self {
            character,
            vertices: character.pieces.iter().map(skinned).collect(),
            hitboxes: placed.map(|it| it.1.is_finite().then_some(it)).collect(),
        }
    }

    fn missing(&self, samples: &[Vec<SkinPoint>], mut worst: Deviation) -> Deviation {
        for (vertices, samples) in self.vertices.iter().zip(samples) {
            for sample in samples {
                let point = mean_of(sample.corners, vertices);
                // A distance changes by no more than the point moves.
                let moved = |(_, to_rest): (_, DAffine3)| {
                    to_rest.transform_point3(point).distance(sample.point)
                };
                let most =
                    sample.distance + self.hitboxes[sample.hitbox].map_or(f64::INFINITY, moved);
                if most <= worst.distance {
                    continue;
                }

                let mut least = f64::INFINITY;
                let (earlier, later) = self.hitboxes.split_at(sample.hitbox);
                for (hitbox, to_rest) in later.iter().chain(earlier).flatten() {
                    let at_rest = to_rest.transform_point3(point);
                    if hitbox.collision.surface().bounds().distance_squared(at_rest) < least * least
                    {
                        least = least.min(hitbox.distance(at_rest));
                    }
                    if least <= worst.distance {
                        break;
                    }
                }
                if least > worst.distance && least.is_finite() {
                    worst = Deviation {
                        distance: least,
                        point: sample.point,
                        bone: sample.bone,
                        ..worst
                    };
                }
            }
        }
        worst
    }

    fn skin(&self) -> Surface {
        let pieces = self.character.pieces.iter().enumerate();
        let triangles = pieces.flat_map(|(index, piece)| {
            piece.mesh.faces.iter().map(move |&face| self.triangle(index, face))
        });
        Surface::new(triangles.filter(Triangle::has_area))
    }

    fn triangle(&self, piece: usize, [a, b, c]: [u32; 3]) -> Triangle {
        let vertices = &self.vertices[piece];
        Triangle([vertices[a as usize], vertices[b as usize], vertices[c as usize]])
    }

    /// `faces` has, for each probe, one that is likely to be near it.
    fn phantom(&self, faces: &[Vec<(usize, [u32; 3])>], mut worst: Deviation) -> Deviation {
        let skin = LazyCell::new(|| self.skin());
        for (index, placed) in self.hitboxes.iter().enumerate() {
            let Some((hitbox, to_rest)) = placed else { continue };
            let from_rest = to_rest.inverse();
            for (&probe, &(piece, face)) in hitbox.probes.iter().zip(&faces[index]) {
                let point = from_rest.transform_point3(probe);
                let squared = worst.distance * worst.distance;
                let is_in = |(other, placed): (usize, &Option<(&Hitbox, DAffine3)>)| {
                    let holds = |(hitbox, to_rest): (&Hitbox, DAffine3)| {
                        hitbox.collision.holds(to_rest.transform_point3(point))
                    };
                    other != index && placed.is_some_and(holds)
                };
                let has_near_corner = || {
                    let mut corners =
                        self.character.pieces[piece].mesh.faces.iter().map(|face| face[0]);
                    corners.any(|corner| {
                        self.vertices[piece][corner as usize].distance_squared(point) <= squared
                    })
                };
                let is_harmless = self.triangle(piece, face).distance_squared(point) <= squared
                    || self.hitboxes.iter().enumerate().any(is_in)
                    || has_near_corner();
                if is_harmless || skin.is_empty() {
                    continue;
                }

                let distance = skin.nearest(point, 0).distance;
                if distance > worst.distance && !skin.contains(point) {
                    worst = Deviation { distance, point: probe, bone: hitbox.bone, ..worst };
                }
            }
        }
        worst
    }
}
