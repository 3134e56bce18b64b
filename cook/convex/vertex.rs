//! A vertex of a hull that is being fitted, and what holds it in place.

use forge_geometry::{Mesh, Plane, Surface, convex_hull, reduced_hull};
use glam::{DMat3, DVec3};

use super::part::Part;
use super::problem::Problem;

/// In the stiffness of a vertex: that of a hold, and that of its resistance to any move.
const HOLD_STIFFNESS: f64 = 1e4;
const DAMPING: f64 = 0.03;

pub struct Vertex {
    pub position: DVec3,
    /// The corner of the part that it began as.
    anchor: DVec3,
    is_pinned: bool,
    /// Directions against which it may not move from its anchor.
    holds: Vec<DVec3>,
}

/// The normal equations of one vertex.
#[derive(Clone, Copy)]
pub struct Load {
    stiffness: DMat3,
    force: DVec3,
}

impl Load {
    pub const NONE: Self = Self { stiffness: DMat3::ZERO, force: DVec3::ZERO };

    pub fn add(&mut self, way: DVec3, stiffness: f64, force: f64) {
        self.stiffness += DMat3::from_cols(way * way.x, way * way.y, way * way.z) * stiffness;
        self.force += way * force;
    }

    fn trace(&self) -> f64 {
        self.stiffness.x_axis.x + self.stiffness.y_axis.y + self.stiffness.z_axis.z
    }
}

impl Vertex {
    /// What a prop stands on stays, and so do floors. No gap opens at a joint or between sheets, and what is in the mirror stays there.
    pub fn all_of(problem: &Problem, part: &Part, anchors: &[DVec3]) -> Vec<Self> {
        let joints = joints(problem, part);
        let floors = Vec::from_iter(part.cells.iter().flat_map(|cell| &cell.floors));
        // Sheets are parted along their own edges too, where there is no plane of a joint.
        let has_sheet = part.cells.iter().any(|cell| cell.group.is_sheet());
        let centre = problem.completed(part.points.clone(), part.spans);
        let centre = centre.iter().sum::<DVec3>() / centre.len() as f64;
        let along_sheet = |anchor: DVec3| {
            let art = problem.art;
            let is_on_solid = |solid: &Surface| {
                !solid.is_empty() && solid.beneath(anchor, 0, problem.exact()).is_some()
            };
            let on_sheet = (has_sheet && !is_on_solid(art.solid().boundary()))
                .then(|| art.surface.nearest(anchor, 0))?;
            (anchor - centre)
                .reject_from(art.surface.triangles()[on_sheet.slot].normal())
                .try_normalize()
        };
        let vertex = |&anchor: &DVec3| {
            let is_at = |floor: &&DVec3| {
                problem.ridge().is_some_and(|it| (**floor - anchor).dot(problem.up).abs() < it)
            };
            let is_foot = problem.grounds.iter().any(|ground| ground.is_corner(anchor));
            let on_joints = joints.iter().filter(|plane| plane.height(anchor) > -problem.exact());
            let on_grounds =
                problem.grounds.iter().filter(|ground| ground.touches(anchor)).map(|it| it.plane);
            let mirror = problem.mirror.as_ref().map(|mirror| mirror.plane);
            let in_mirror =
                mirror.filter(|plane| part.spans && plane.height(anchor).abs() <= problem.exact());
            let both_ways =
                on_grounds.chain(in_mirror).flat_map(|plane| [plane.normal, -plane.normal]);
            Self {
                position: anchor,
                anchor,
                is_pinned: problem.terms.encloses || is_foot || floors.iter().any(is_at),
                holds: on_joints
                    .map(|plane| plane.normal)
                    .chain(along_sheet(anchor))
                    .chain(both_ways)
                    .collect(),
            }
        };
        anchors.iter().map(vertex).collect()
    }

    /// Moves to where the load is in balance, but by no more than `reach`.
    pub fn yield_to(&mut self, problem: &Problem, mut load: Load, reach: f64) {
        let scale = load.trace();
        if self.is_pinned || scale == 0.0 {
            return;
        }
        load.stiffness += DMat3::IDENTITY * (DAMPING * scale);
        let balanced =
            |load: &Load| (load.stiffness * scale.recip()).inverse() * (load.force / scale);
        let free = self.position + balanced(&load) - self.anchor;
        for &hold in self.holds.iter().filter(|hold| free.dot(**hold) < 0.0) {
            load.add(hold, HOLD_STIFFNESS * scale, 0.0);
        }

        let mut moved = self.position + balanced(&load).clamp_length_max(reach) - self.anchor;
        for hold in self.holds.iter().cycle().take(3 * self.holds.len()) {
            moved -= *hold * moved.dot(*hold).min(0.0);
        }
        self.position = self.anchor + moved;
        for ground in problem.grounds.iter().filter(|it| it.plane.height(self.anchor) >= 0.0) {
            self.position = ground.settle(self.position, 0.0);
        }
    }
}

/// As many of the whole hull's vertices as are allowed. Of a part that spans the mirror, those in front of it.
pub fn anchors(problem: &Problem, part: &Part, whole: &Mesh) -> Vec<DVec3> {
    let most = problem.terms.most_vertices;
    let Some(mirror) = problem.mirror.as_ref().filter(|_| part.spans) else {
        return capped(problem, whole, most).vertices;
    };
    let folded = |most: usize| {
        let mut half: Vec<DVec3> = Vec::new();
        for vertex in capped(problem, whole, most).vertices.into_iter().map(|it| mirror.folded(it))
        {
            if half.iter().all(|known| known.distance(vertex) > problem.exact()) {
                half.push(vertex);
            }
        }
        half
    };
    // A vertex brings its image, so the count is known only afterwards.
    let is_few_enough = |half: &Vec<DVec3>| problem.completed(half.clone(), true).len() <= most;
    (4..=most)
        .rev()
        .step_by(most / 16 + 1)
        .map(folded)
        .find(is_few_enough)
        .unwrap_or_else(|| folded(4))
}

/// The hull of `most` of the vertices, the farthest first, and with its feet.
fn capped(problem: &Problem, whole: &Mesh, most: usize) -> Mesh {
    if whole.vertices.len() <= most {
        return whole.clone();
    }
    let reduced = |most: usize| Some(reduced_hull(&whole.vertices, most, problem.negligible)?.0);
    let feet_of = |hull: &Mesh| {
        problem.grounds.first().map_or(Vec::new(), |it| it.feet_among(&hull.vertices))
    };
    let feet = feet_of(whole);
    let stands = |hull: &Mesh| feet_of(hull).len() >= feet.len().min(3);
    let with_feet = || {
        // A tetrahedron has room for three feet and the top.
        let feet = &feet[..feet.len().min(most - 1)];
        let mut others = reduced((most - feet.len()).max(4))?.vertices;
        others.sort_by(|a, b| b.dot(problem.up).total_cmp(&a.dot(problem.up)));
        others.truncate(most - feet.len());
        convex_hull(&[feet, &others].concat())
    };
    let hull = reduced(most).filter(stands).or_else(with_feet).or_else(|| reduced(most));
    hull.unwrap_or_else(|| whole.clone())
}

/// The planes at which the part ends against another, or against the next tile.
fn joints(problem: &Problem, part: &Part) -> Vec<Plane> {
    let bounds = problem.art.surface.bounds();
    let sides = |axis: DVec3| [Plane::through(bounds.max, axis), Plane::through(bounds.min, -axis)];
    let tile = DVec3::AXES.into_iter().flat_map(sides).filter(|_| problem.terms.is_static);
    part.joints.iter().copied().chain(tile).collect()
}
