//! Decides what each shell holds.
//!
//! | Shell | Holds |
//! | --- | --- |
//! | Open, as a pipe or a bucket | Air |
//! | Closed, facing outward | Solid; air if it is static, holds other art and has room to stand in |
//! | Closed, facing inward, within a solid | Air: a cavity |
//! | Closed, facing inward, elsewhere | Air, a room; solid if it moves and holds no other art |
//!
//! A shell is closed if each of its openings is a pinhole, is sealed by other art, or is the underside of
//! something that is drawn from outside only.

use std::sync::Arc;

use glam::DVec3;

use super::cap::Cap;
use super::shell::{Shell, Shells};
use super::surroundings::{Furniture, Inside, Surroundings};
use super::{Lump, Solid};
use crate::{Aabb, Bvh, Surface, Triangle};

/// An opening is a pinhole while its width is under this share of the shell's thickness, 3 V / A. The
/// end of a pipe has 0.67, the door of a room about 0.2, and the neck of a bottle 0.25.
const PINHOLE_WIDTH: f64 = 0.1;
/// So is a wider one that is a mere speck of a one-sided shell, as where a scan lacks a few triangles.
const SPECK_WIDTH: f64 = 0.5;
const SPECK_AREA: f64 = 0.002;
/// An underside faces down to within 45°, and its rim varies by at most this share of the shell's height.
const UNDERSIDE_COSINE: f64 = 0.7;
const UNDERSIDE_RELIEF: f64 = 0.25;
/// The shell may dip under its cap by this share of its height, as a scan does near a ragged rim.
const UNDERSIDE_DIP: f64 = 0.02;
/// A face that leans less than this stands square to a cap. It is far over what f32 leaves of an upright one.
const UPRIGHT_SINE: f64 = 1e-3;
/// Art within this share of a shell's diagonal seals an opening.
const SEAL_SHARE: f64 = 1e-3;
/// Openings and cavities are tried at about this many triangles.
const MOST_SAMPLES: usize = 256;

/// All that the surroundings change. Instances of a mesh with equal circumstances have the same solid.
#[derive(Clone, PartialEq)]
pub struct Circumstances(Vec<Circumstance>);

#[derive(Clone, PartialEq)]
struct Circumstance {
    /// For each cap: whether its opening needs nothing to seal it.
    is_excused: Vec<bool>,
    /// It would hold air, closed or not.
    is_room: bool,
    /// If it is a cavity: it moves, and nothing stands in it.
    may_be_filled: bool,
    /// The rules say so, even of a cavity.
    is_told_solid: bool,
}

impl Shells {
    pub fn circumstances(&self, surroundings: &Surroundings) -> Circumstances {
        let furniture = Furniture::new(self, &surroundings.neighbours);
        let of_shell = |shell: &Shell| {
            let pieces = || shell.pieces.iter().map(|&piece| piece as usize);
            let is_moving = pieces().any(|piece| surroundings.is_moving[piece]);
            let told = pieces().find_map(|piece| surroundings.inside[piece]);
            let is_room = match (told, shell.faces_inward, is_moving) {
                (Some(inside), ..) => inside == Inside::Air,
                (None, true, false) => true,
                (None, true, true) => furniture.has_piece_in(shell),
                (None, false, false) => {
                    (shell.is_two_sided && furniture.has_piece_in(shell))
                        || (furniture.has_anything_in(shell)
                            && surroundings.has_room_to_stand_in(shell))
                }
                (None, false, true) => false,
            };
            let widest = shell.caps.iter().max_by(|a, b| a.area().total_cmp(&b.area()));
            let up = widest
                .filter(|_| surroundings.lies_any_way)
                .map_or(surroundings.up(), |cap| -cap.normal());
            let is_told_solid = told == Some(Inside::Solid);
            let excuses = |cap| {
                is_told_solid
                    || is_pinhole(shell, cap, surroundings.ball)
                    || is_underside(shell, cap, up)
            };
            Circumstance {
                is_excused: shell.caps.iter().map(excuses).collect(),
                is_room,
                may_be_filled: shell.faces_inward && !is_room,
                is_told_solid,
            }
        };
        Circumstances(self.shells.iter().map(of_shell).collect())
    }

    /// `art` holds the faces that the shells were made of, given in the same order.
    pub fn solid(&self, art: &Arc<Surface>, Circumstances(circumstances): &Circumstances) -> Solid {
        let tree = Bvh::new(self.shells.len(), |index| self.shells[index].bounds);
        let is_closed = self.closed_shells(art, &tree, circumstances);
        let is_outward_solid = |index: usize| {
            is_closed[index] && !self.shells[index].faces_inward && !circumstances[index].is_room
        };
        let is_in_solid = |point: DVec3| {
            tree.items_in(Aabb::around([point]))
                .any(|at| is_outward_solid(at) && self.shells[at].encloses(point))
        };

        let mut solids = Vec::new();
        let mut cavities = Vec::new();
        let mut hollowed = Vec::new();
        for (index, shell) in self.shells.iter().enumerate().filter(|(index, _)| is_closed[*index])
        {
            let step = 1e-6 * shell.bounds.diagonal();
            let may_be_cavity = shell.faces_inward && !circumstances[index].is_told_solid;
            if may_be_cavity && points_off(&shell.triangles, step).all(is_in_solid) {
                cavities.push((shell, circumstances[index].may_be_filled));
            } else if !circumstances[index].is_room {
                solids.push(shell);
            } else if !shell.faces_inward {
                hollowed.extend(shell.sources.iter().map(|&(face, _)| face));
            }
        }
        hollowed.sort_unstable();
        Solid { hollowed, ..assemble(art, &solids, &cavities) }
    }

    /// Starts from all, and drops those with an opening that leads out, until none is left to drop. So
    /// two halves that plug each other are closed, and a chain of pipes with one open end is not.
    fn closed_shells(
        &self,
        art: &Surface,
        tree: &Bvh,
        circumstances: &[Circumstance],
    ) -> Vec<bool> {
        let mut is_closed = vec![true; self.shells.len()];
        let mut pending: Vec<usize> = (0..self.shells.len()).collect();
        while let Some(index) = pending.pop() {
            let shell = &self.shells[index];
            let gap = SEAL_SHARE * shell.bounds.diagonal();
            let is_plugged = |point: DVec3| {
                let plugs = |other: usize| {
                    other != index
                        && is_closed[other]
                        && !circumstances[other].is_room
                        && self.shells[other].encloses(point)
                };
                tree.items_in(Aabb::around([point])).any(plugs)
            };
            let is_covered = |point: DVec3| {
                let is_other = |slot: &usize| self.labels[art.source_index(*slot)] != shell.label;
                let mut near = art.slots_in(Aabb::around([point]).grown(gap)).filter(is_other);
                near.any(|slot| art.triangles()[slot].distance_squared(point) <= gap * gap)
            };
            let leads_out = |(cap, is_excused): (&Cap, &bool)| {
                !is_excused
                    && !points_off(&cap.triangles, 0.1 * gap)
                        .all(|at| is_covered(at) || is_plugged(at))
            };
            if is_closed[index]
                && shell.caps.iter().zip(&circumstances[index].is_excused).any(leads_out)
            {
                is_closed[index] = false;
                pending.extend(
                    tree.items_in(shell.bounds.grown(gap)).filter(|&other| is_closed[other]),
                );
            }
        }
        is_closed
    }
}

/// Each cavity comes with whether convex shapes may fill it.
fn assemble(art: &Arc<Surface>, solids: &[&Shell], cavities: &[(&Shell, bool)]) -> Solid {
    let hollow = |(shell, _): &(&Shell, bool)| {
        Vec::from_iter(shell.closed().map(|triangle| triangle.reversed()))
    };
    let outer = || solids.iter().flat_map(|shell| shell.closed());
    let kept: Vec<(&Shell, bool)> =
        cavities.iter().copied().filter(|(_, may_be_filled)| !may_be_filled).collect();
    let fillable = || outer().chain(kept.iter().flat_map(hollow));

    let lump = |shell: &&Shell| Lump {
        faces: shell.sources.clone(),
        caps: shell.caps.iter().flat_map(|cap| cap.triangles.iter().copied()).collect(),
        boundary: (!shell.is_as_drawn).then(|| shell.closed().collect()),
    };
    let mut lumps: Vec<Lump> = solids.iter().map(lump).collect();
    if !kept.is_empty() {
        let inward = kept
            .iter()
            .flat_map(|(shell, _)| &shell.sources)
            .map(|&(face, is_turned)| (face, !is_turned));
        let faces =
            lumps.iter().flat_map(|lump| lump.faces.iter().copied()).chain(inward).collect();
        let caps = lumps.iter().flat_map(|lump| lump.caps.iter().copied()).collect();
        lumps = vec![Lump { faces, caps, boundary: Some(fillable().collect()) }];
    }
    let backed = |shell: &&Shell| {
        Vec::from_iter(shell.caps.iter().flat_map(|cap| backed_triangles(shell, cap)))
    };
    let shells = solids.iter().chain(cavities.iter().map(|(shell, _)| shell));
    let as_drawn = solids.iter().filter(|shell| shell.is_as_drawn);
    let is_the_art =
        as_drawn.map(|shell| shell.triangles.len()).sum::<usize>() == art.triangles().len();
    let boundary = || Arc::new(Surface::new(outer().chain(cavities.iter().flat_map(hollow))));
    Solid {
        caps: Surface::new(
            shells.flat_map(|shell| &shell.caps).flat_map(|cap| &cap.triangles).copied(),
        ),
        boundary: if is_the_art { art.clone() } else { boundary() },
        undrawn: solids.iter().flat_map(backed).collect(),
        without_cavities: (kept.len() < cavities.len()).then(|| Surface::new(fillable())),
        lumps,
        hollowed: Vec::new(),
        has_turned_faces: solids.iter().any(|shell| shell.has_mixed_winding || shell.faces_inward)
            || cavities.iter().any(|(shell, _)| shell.has_mixed_winding),
    }
}

/// Points `step` in front of some of the triangles: at the middle of each, and toward its corners.
fn points_off(triangles: &[Triangle], step: f64) -> impl Iterator<Item = DVec3> {
    triangles.iter().step_by(triangles.len() / MOST_SAMPLES + 1).flat_map(move |triangle| {
        let centre = triangle.centre();
        let toward_corners = triangle.0.map(|corner| centre.lerp(corner, 0.8));
        let offset = triangle.normal() * step;
        [centre].into_iter().chain(toward_corners).map(move |point| point + offset)
    })
}

fn is_pinhole(shell: &Shell, cap: &Cap, ball: Option<f64>) -> bool {
    let thickness = 3.0 * shell.volume / shell.area;
    let is_speck = !shell.is_two_sided && cap.area() < SPECK_AREA * shell.area;
    let widest = thickness * if is_speck { SPECK_WIDTH } else { PINHOLE_WIDTH };
    cap.width() < widest.min(ball.unwrap_or(f64::MAX))
}

/// A tunnel's rim climbs its arches, and a terrain's valleys dip under its cap: neither is an underside.
fn is_underside(shell: &Shell, cap: &Cap, up: DVec3) -> bool {
    let inward = -cap.normal();
    if shell.faces_inward || shell.is_two_sided || inward.dot(up) < UNDERSIDE_COSINE {
        return false;
    }
    let height = extent(&shell.triangles, inward);
    extent(&cap.triangles, inward) <= UNDERSIDE_RELIEF * height
        && dips(shell, cap).iter().all(|&(_, depth)| depth <= UNDERSIDE_DIP * height)
}

fn extent(triangles: &[Triangle], direction: DVec3) -> f64 {
    let heights =
        || triangles.iter().flat_map(|triangle| triangle.0).map(|point| point.dot(direction));
    heights().fold(f64::MIN, f64::max) - heights().fold(f64::MAX, f64::min)
}

/// Where the shell passes out through its cap: the cap's triangle, and how far.
fn dips(shell: &Shell, cap: &Cap) -> Vec<(usize, f64)> {
    let lid = Surface::new(cap.triangles.iter().copied());
    let inward = -cap.normal();
    let reach = cap.width() + extent(&cap.triangles, inward);
    let near = lid.bounds().grown(reach);
    let rounding = 1e-5 * shell.bounds.diagonal();
    // The way from an upright face to the cap runs in that face, where rounding would decide the winding.
    let leans = |face: &&Triangle| face.normal().dot(inward).abs() > UPRIGHT_SINE;
    let centres = shell
        .triangles
        .iter()
        .filter(leans)
        .map(Triangle::centre)
        .filter(|&at| near.distance_squared(at) == 0.0);
    // Between a dip and the cap, the shell is inside out. Between a lower part of it and the cap, it is not.
    let hits = centres.filter_map(|centre| Some((centre, lid.cast(centre, inward, reach)?)));
    let dips = hits.filter(|(centre, hit)| {
        hit.distance > rounding && shell.winding(centre.midpoint(hit.point)) < 0
    });
    dips.map(|(_, hit)| (lid.source_index(hit.slot), hit.distance)).collect()
}

/// The triangles of a cap that have the shell's solid behind them.
fn backed_triangles(shell: &Shell, cap: &Cap) -> Vec<Triangle> {
    let mut is_backed = vec![true; cap.triangles.len()];
    // A pinhole is too small to matter, and there may be thousands.
    if !is_pinhole(shell, cap, None) {
        dips(shell, cap).into_iter().for_each(|(triangle, _)| is_backed[triangle] = false);
    }
    cap.triangles
        .iter()
        .zip(is_backed)
        .filter_map(|(triangle, is_backed)| is_backed.then_some(*triangle))
        .collect()
}
