//! The faces of a level that a walker can come into contact with, and which of them are floors.
//!
//! A walker that sinks into the art by no more than its [play](Walker::play) has a core that never touches the art. So the faces
//! that this core can get at are all that a collider needs: they enclose every place that the core can be in. It is taken to be a
//! ball, since players also crouch and jump. No starting point is known, so every place that it fits into counts.

use forge_geometry::{
    Aabb, Art, Side, Surface, Triangle, flat_patches, quasirandom, touched_sides, touching_patches,
};
use glam::{DQuat, DVec3};
use rayon::prelude::*;

use super::scenery::nearest_to_upright;
use crate::Walker;

/// The most points of one face at which the walker is stood. They are about a radius apart on a smaller face.
const MOST_STANCES: f64 = 64.0;
/// In radii: the clearance with which it is taken to stand. Under 1, since only some points are tried.
const ROOM: f64 = 0.8;
/// In radii: a foot with this much clearance touches the point under it. For a person it is held off by 3 mm at most.
const TOUCH: f64 = 0.99;
/// A ridge is looked for across this many level directions, evenly spread.
const RIDGE_DIRECTIONS: u32 = 4;

pub struct Contact {
    pub sides: Vec<Side>,
    /// For each side.
    pub is_floor: Vec<bool>,
}

impl Contact {
    /// A floor is a flat patch on which the walker can stand somewhere, in connected ground that is gentle and as large as a
    /// footprint. Y is up in `art`.
    pub fn of(art: &Art, walker: Walker) -> Self {
        let sides =
            touched_sides(art, walker.radius - walker.play(), walker.height - 2.0 * walker.play());
        let least_cosine = walker.floor_cosine();
        let is_gentle = |&side: &usize| sides[side].triangle.normal().y >= least_cosine;
        let gentle = Vec::from_iter((0..sides.len()).filter(is_gentle));
        let faces = Vec::from_iter(gentle.iter().map(|&side| sides[side].triangle));

        let mut is_ground = vec![false; faces.len()];
        for patch in touching_patches(&faces) {
            let area: f64 = patch.iter().map(|&face| faces[face].area()).sum();
            patch.into_iter().for_each(|face| is_ground[face] = area >= walker.footprint());
        }
        let fronts = Surface::new(sides.iter().map(|side| side.triangle));
        let is_trodden = |&face: &usize| {
            let normal = faces[face].normal();
            points_on(&faces[face], walker.radius).any(|it| can_stand(&fronts, walker, it, normal))
        };
        let is_floor = |flat: &Vec<usize>| is_ground[flat[0]] && flat.iter().any(is_trodden);
        let floors: Vec<Vec<usize>> =
            flat_patches(&faces).into_par_iter().filter(is_floor).collect();
        let mut is_floor = vec![false; sides.len()];
        floors.into_iter().flatten().for_each(|face| is_floor[gentle[face]] = true);
        Self { sides, is_floor }
    }
}

/// The faces of one piece that are in contact.
#[derive(Default)]
pub struct Touched {
    pub floors: Vec<Triangle>,
    pub others: Vec<Triangle>,
}

impl Touched {
    /// For each of the `count` pieces of the art.
    pub fn in_each(art: &Art, count: usize, walker: Walker) -> Vec<Self> {
        let Contact { sides, is_floor } = Contact::of(art, walker);
        let mut pieces = Vec::from_iter((0..count).map(|_| Self::default()));
        for (side, is_floor) in sides.into_iter().zip(is_floor) {
            let Self { floors, others } = &mut pieces[art.face(side.face).piece as usize];
            if is_floor { floors } else { others }.push(side.triangle);
        }
        pieces
    }
}

fn points_on(face: &Triangle, spacing: f64) -> impl Iterator<Item = DVec3> {
    let others = (face.area() / (spacing * spacing)).min(MOST_STANCES) as usize;
    let spread = (0..others).map(|index| face.point_at(quasirandom(index).truncate()));
    std::iter::once(face.centre()).chain(spread)
}

/// Whether its foot touches the point, it has room there, and it is on no ridge such as a wire or a rail, off which it would slide
/// a radius to either side. Only the fronts of the faces stop it.
fn can_stand(fronts: &Surface, walker: Walker, foot: DVec3, normal: DVec3) -> bool {
    let radius = walker.radius;
    let faces = |slot: usize, point: DVec3| fronts.triangles()[slot].plane().height(point) > 0.0;

    // What is farther off than this is a kerb or a riser, which it steps onto.
    let is_underfoot = |slot: usize, centre: DVec3| {
        fronts.triangles()[slot].nearest(centre).distance(foot) <= radius / 2.0
    };
    let centre = foot + normal * radius;
    let lifts = |slot: usize| faces(slot, centre) && is_underfoot(slot, centre);
    if fronts.nearest_where(centre, TOUCH * radius, lifts).is_some() {
        return false;
    }

    let axis = Aabb::around(walker.axis(foot));
    let mut has_room = true;
    fronts.visit_near_upright(axis, ROOM * radius, |slot| {
        let (_, distance) = nearest_to_upright(&fronts.triangles()[slot], axis);
        has_room = distance >= ROOM * radius || !faces(slot, axis.min);
        if has_room { ROOM * radius } else { -1.0 }
    });

    // A ball that rests on an edge at the steepest slope has its centre this far over that.
    let lift = DVec3::Y * (radius * walker.floor_cosine());
    let holds =
        |aside: DVec3| fronts.nearest_where(foot + aside + lift, radius, |_| true).is_some();
    let is_held_across = |direction: u32| {
        let angle = std::f64::consts::PI * f64::from(direction) / f64::from(RIDGE_DIRECTIONS);
        let aside = DQuat::from_rotation_y(angle) * DVec3::X * radius;
        holds(aside) || holds(-aside)
    };
    has_room && (0..RIDGE_DIRECTIONS).all(is_held_across)
}
