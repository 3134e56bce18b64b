//! The sides of the art that a new surface must cover, and how nearly.

use forge_asset::Walker;
use forge_asset::measure::walk::Contact;
use forge_geometry::{Aabb, Side, Triangle, flat_patches, open_sides, touching_patches};
use glam::DVec3;
use rayon::prelude::*;

use crate::goal::PROVEN_SHARE;
use crate::mesh::Floors;
use crate::plan::Job;

/// In radii: the least area and the least mean width of a broad patch, which for a person are those of a stair's riser, and of a
/// wall, which are those of a door.
const BROAD: [f64; 2] = [2.0, 1.0 / 3.0];
const WALL: [f64; 2] = [20.0, 2.5];
/// Of 10°.
const UPRIGHT_SINE: f64 = 0.17;
/// In radii: how far a wall may be off. That tilts one of 2 m by a degree, so a person who slides along it keeps their course.
const WALL_LIMIT: f64 = 1.0 / 16.0;
/// Of the diagonal: what stands for the radius where there is no walker. It is a person's in a level of 30 m.
const SCALE_SHARE: f64 = 0.01;
/// In radii: how far a floor may reach past its art, in its own plane. So it spans what the `walk` check takes for a crack.
const OVERHANG: f64 = 0.25;
/// Of what a pinch lacks of the walker's radius: the faces that are within this of making it may be off by as much. Twice this is
/// under 1, so it stays shut.
const PINCH_SHARE: f64 = 0.45;
/// In radii: to keep to a budget, the walker may sink past its play once the tolerance is over the first, and floors are given up
/// once it is over the second. Both are by judgement.
const GIVING_UP: [f64; 2] = [1.0, 8.0];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It stays exact.
    Floor,
    /// It is upright, and so wide that the walker slides along it.
    Wall,
    /// A panel, a riser or a gutter, which must be left without holes.
    Broad,
    /// Anything near will do for it.
    Trim,
}

pub struct Demand {
    pub triangle: Triangle,
    /// Only faces that look this way can cover it.
    pub approach: DVec3,
    pub kind: Kind,
    /// The most that it may be off and still keep a pinch shut.
    pinch_limit: f64,
}

impl Demand {
    pub fn is_floor(&self) -> bool {
        self.kind == Kind::Floor
    }
}

/// What the walker can get at, in a job whose Y is up.
pub fn of_level(job: &Job, walker: Walker) -> Vec<Demand> {
    let Contact { sides, is_floor } = Contact::of(&job.art, walker);
    of_sides(job, &sides, &is_floor)
}

/// Every side that has air before it.
pub fn of_open_sides(job: &Job, floors: Option<&Floors>) -> Vec<Demand> {
    let sides = open_sides(&job.art, job.art.nudge(job.tolerance));
    let is_floor = |side: &Side| floors.is_some_and(|it| it.include(&side.triangle));
    let is_floor: Vec<bool> = sides.par_iter().map(is_floor).collect();
    of_sides(job, &sides, &is_floor)
}

fn of_sides(job: &Job, sides: &[Side], is_floor: &[bool]) -> Vec<Demand> {
    let demand = |(side, &is_floor): (&Side, &bool)| Demand {
        triangle: side.triangle,
        approach: side.approach,
        kind: if is_floor { Kind::Floor } else { Kind::Trim },
        pinch_limit: pinch_limit(job, &side.triangle),
    };
    let mut demands: Vec<Demand> = sides.par_iter().zip(is_floor).map(demand).collect();
    let walker = job.recipe.clearance.walker;
    let radius = walker.map_or(SCALE_SHARE * job.art.surface.bounds().diagonal(), |it| it.radius);
    let (flat, verges) = rayon::join(
        || in_flat_patches(&demands, radius, walker.map(|_| job.ups[0])),
        || walker.map_or_else(Vec::new, |walker| joined_to_floors(&demands, job.ups[0], walker)),
    );
    for (index, kind) in verges.into_iter().map(|it| (it, Kind::Broad)).chain(flat) {
        if !demands[index].is_floor() {
            demands[index].kind = kind;
        }
    }
    demands
}

fn pinch_limit(job: &Job, face: &Triangle) -> f64 {
    let limits = job.pinches.near(face.bounds()).filter_map(|pinch| {
        let limit = -PINCH_SHARE * pinch.spare();
        (face.nearest_to_segment(pinch.ends()).1 < pinch.clearance() + limit).then_some(limit)
    });
    limits.fold(f64::MAX, f64::min)
}

/// Those that are in a broad patch, or with `up` in a wall.
fn in_flat_patches(demands: &[Demand], radius: f64, up: Option<DVec3>) -> Vec<(usize, Kind)> {
    let faces = Vec::from_iter(demands.iter().map(|demand| demand.triangle));
    let kind_of = |patch: &[usize]| {
        let area: f64 = patch.iter().map(|&face| faces[face].area()).sum();
        let length = Aabb::around(patch.iter().flat_map(|&face| faces[face].0)).diagonal();
        let is_at_least =
            |[squares, width]: [f64; 2]| area >= (squares * radius).max(width * length) * radius;
        let is_upright =
            up.is_some_and(|up| up.dot(faces[patch[0]].normal()).abs() <= UPRIGHT_SINE);
        match is_upright && is_at_least(WALL) {
            true => Some(Kind::Wall),
            false => is_at_least(BROAD).then_some(Kind::Broad),
        }
    };
    let with_kind = |patch: Vec<usize>| {
        let kind = kind_of(&patch)?;
        Some(patch.into_iter().map(move |face| (face, kind)))
    };
    flat_patches(&faces).into_iter().filter_map(with_kind).flatten().collect()
}

/// Gentle ground that is connected to a floor, though no foot touches it.
fn joined_to_floors(demands: &[Demand], up: DVec3, walker: Walker) -> Vec<usize> {
    let least_cosine = walker.floor_cosine();
    let is_gentle = |&index: &usize| demands[index].triangle.normal().dot(up) >= least_cosine;
    let gentle = Vec::from_iter((0..demands.len()).filter(is_gentle));
    let faces = Vec::from_iter(gentle.iter().map(|&index| demands[index].triangle));
    let has_floor = |patch: &Vec<usize>| patch.iter().any(|&it| demands[gentle[it]].is_floor());
    touching_patches(&faces).into_iter().filter(has_floor).flatten().map(|it| gentle[it]).collect()
}

/// What the proofs may use.
#[derive(Clone, Copy)]
pub struct Limits {
    /// How far floors may lie from the surface, and walls, and all else.
    pub floor: f64,
    pub wall: f64,
    pub missing: f64,
    /// How far the faces of floors may lie from the art, and how far all others may.
    pub overhang: f64,
    pub phantom: f64,
    /// Whether passages stay open, and pinches shut.
    pub keeps_ways: bool,
    /// How far faces keep from a passage, for the thickness that they will be given.
    pub berth: f64,
}

impl Limits {
    /// No tolerance lets the walker sink in past its play, or it could leave the level.
    pub fn within(tolerance: f64, walker: Option<Walker>) -> Self {
        let at_most = |limit: fn(Walker) -> f64| {
            PROVEN_SHARE * walker.map_or(tolerance, |walker| limit(walker).min(tolerance))
        };
        Self {
            floor: at_most(|walker| walker.floor_tolerance()),
            wall: at_most(|walker| WALL_LIMIT * walker.radius),
            missing: at_most(|walker| walker.play()),
            overhang: at_most(|walker| OVERHANG * walker.radius),
            phantom: PROVEN_SHARE * tolerance,
            keeps_ways: true,
            berth: 0.0,
        }
    }

    /// As the tolerance grows, the walker loses first its true walls, then its play, and last its floors and its ways.
    pub fn for_budget(tolerance: f64, walker: Option<Walker>) -> Self {
        let strict = Self::within(tolerance, walker);
        let loose = Self::within(tolerance, None);
        match walker {
            Some(walker) if tolerance <= walker.play() => strict,
            Some(walker) if tolerance <= GIVING_UP[0] * walker.radius => {
                Self { wall: strict.missing, ..strict }
            }
            Some(walker) if tolerance <= GIVING_UP[1] * walker.radius => {
                Self { floor: strict.floor, ..loose }
            }
            _ => Self { keeps_ways: false, ..loose },
        }
    }

    pub fn of(&self, demand: &Demand) -> f64 {
        let limit = match demand.kind {
            Kind::Floor => self.floor,
            Kind::Wall => self.wall,
            Kind::Broad | Kind::Trim => self.missing,
        };
        if self.keeps_ways { limit.min(demand.pinch_limit) } else { limit }
    }
}
