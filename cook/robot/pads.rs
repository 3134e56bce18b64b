//! Lays parts onto the large flat faces of the links at a robot's ends. A budget of parts spreads its error over all of a link, but
//! a finger's pad that is tilted drops what it holds, and a sole that is sunk changes the robot's height.

use forge_asset::Tolerance;
use forge_formats::robot::{Link, Robot};
use forge_geometry::{Mesh, Plane, Surface, Triangle, flat_patches, reduced_hull};
use glam::DVec3;

use super::apart::{as_part, outline};
use super::twins::{Family, art_of};
use crate::goal::LEAST_ERROR_SHARE;

/// Of the link's area. By judgement: the pads of common grippers have 2% to 15%, and a screw's head far less.
const LEAST_AREA_SHARE: f64 = 0.01;
/// Those of a box, and two more.
const MOST_PADS: usize = 8;
/// Of the diagonal: a part that is farther from a pad does not stand for it.
const MOST_REACH_SHARE: f64 = 0.05;

struct Pad<'a> {
    faces: Surface,
    plane: Plane,
    art: &'a Surface,
    /// How far a part may lie from the art.
    reach: f64,
    negligible: f64,
}

pub fn flatten(robot: &Robot, family: &mut Family) {
    let weld = robot.links[family.first()].weld;
    let carries = |link: &Link| link.weld != weld && robot.links[link.parent].weld == weld;
    if !family.has_latitude() || weld == 0 || robot.links.iter().any(carries) {
        return;
    }
    let art = art_of(&robot.links[family.first()]);
    let diagonal = art.bounds().diagonal();
    let error = Tolerance(family.provenance.tolerance).metres(diagonal);
    let (reach, negligible) =
        (error.min(MOST_REACH_SHARE * diagonal), LEAST_ERROR_SHARE * diagonal);
    let most_vertices = family.most_vertices();
    // The largest comes last, so that it has the last word.
    for faces in largest_flat_patches(art.triangles()).into_iter().rev() {
        let plane = faces[0].plane();
        let pad = Pad { faces: Surface::new(faces), plane, art: &art, reach, negligible };
        for (shape, place) in &mut family.parts {
            let laid = outline(shape, *place).and_then(|part| pad.lay(&part));
            let Some((hull, _)) = laid.and_then(|it| reduced_hull(&it, most_vertices, 0.0)) else {
                continue;
            };
            (*shape, *place) = as_part(hull);
            family.is_reshaped = true;
        }
    }
}

/// The largest first, and in each its largest face.
fn largest_flat_patches(all: &[Triangle]) -> Vec<Vec<Triangle>> {
    let area = |faces: &[Triangle]| faces.iter().map(Triangle::area).sum::<f64>();
    let least = LEAST_AREA_SHARE * area(all);
    let patches =
        flat_patches(all).into_iter().map(|it| Vec::from_iter(it.iter().map(|&at| all[at])));
    let mut patches = Vec::from_iter(patches.filter(|faces| area(faces) >= least));
    patches.sort_by(|a, b| area(b).total_cmp(&area(a)));
    patches.truncate(MOST_PADS);
    patches.iter_mut().for_each(|faces| faces.sort_by(|a, b| b.area().total_cmp(&a.area())));
    patches
}

impl Pad<'_> {
    /// The corners of the part with its top on the pad. `None` if it is there already, or does not stand for the pad.
    fn lay(&self, part: &Mesh) -> Option<Vec<DVec3>> {
        let Self { plane, reach, negligible, .. } = *self;
        let (bottom, top) = plane.span(&part.vertices);
        let to_pad = |corner: DVec3| self.faces.nearest(corner, 0);
        let faces_pad = |corner: DVec3| {
            plane.height(corner) > bottom.midpoint(top) && to_pad(corner).distance <= reach
        };
        let near = Vec::from_iter(part.vertices.iter().copied().filter(|&it| faces_pad(it)));
        let on_pad = near.iter().filter(|&&it| plane.height(it).abs() <= negligible).count();
        let is_laid = top <= negligible && on_pad >= 3;
        if near.len() < 3 || top.abs() > reach || is_laid || self.has_art_over(part) {
            return None;
        }
        let mut corners = Vec::new();
        for &corner in &part.vertices {
            let onto = to_pad(corner);
            let is_its_own = onto.distance <= self.art.nearest(corner, 0).distance + negligible;
            corners.extend(faces_pad(corner).then_some(onto.point));
            let lowered = corner - plane.normal * plane.height(corner).max(0.0);
            corners.extend((!(is_its_own && faces_pad(corner))).then_some(lowered));
        }
        Some(corners)
    }

    /// Whether the part also stands for a rim or a boss that rises from the pad's plane.
    fn has_art_over(&self, part: &Mesh) -> bool {
        let near = self.art.slots_in(part.bounds()).flat_map(|slot| self.art.triangles()[slot].0);
        let rises = |corner: &DVec3| self.plane.height(*corner) > self.negligible;
        near.filter(rises).any(|corner| part.holds_if_convex(corner))
    }
}
