//! A few spheres that enclose the art, and stick out of it as little as can be found.
//!
//! In: art, and a number. Out: spheres that hold every triangle, and the proven distance that they reach from the art.
//!
//! A sphere of radius r, whose centre lies at a depth s in the solid, sticks out by at most r − s. That is its *overshoot*, and s
//! is negative in the air. So for a given overshoot each centre has a largest sphere, and choosing among those is a set cover.
//!
//! 1. `cover` picks centres near the medial axis, greedily, at the least overshoot for which few enough hold samples of the art
//!    (Bradshaw and O'Sullivan 2004, "Adaptive medial-axis approximation for sphere-tree construction").
//! 2. `relax` moves them by Lloyd's method (Wang et al. 2006, "Variational sphere set approximation for solid objects").
//! 3. `enclose` grows them until every triangle is proven to be held. What it had to grow them for is sampled, and 2 runs again.

mod cover;
mod enclose;
mod relax;

use forge_geometry::distance::Exposure;
use forge_geometry::fitting::Placed;
use forge_geometry::{Art, Primitive, Surface, Triangle};
use glam::{DMat3, DVec3};
use rayon::prelude::*;

use crate::convex::{Form, Proven};

/// The search takes the square of the number, and no planner wants more.
const MOST_SPHERES: usize = 1024;
/// A third time gains under a hundredth.
const RELAXATIONS: usize = 2;
/// What is left of a buried face is then an eighth of its size.
const EXPOSURE_SPLITS: usize = 3;
/// Of the distance from the origin: some roundings of f32, which a file must not take off a radius.
const ROUNDING: f64 = 1e-6;

#[derive(Clone, Copy)]
struct Sphere {
    centre: DVec3,
    /// Of the centre in the solid.
    depth: f64,
    radius: f64,
}

/// The art, with the faces that depths are measured to: those that are not buried.
struct Body<'a> {
    art: &'a Art,
    skin: Surface,
}

impl<'a> Body<'a> {
    fn of(art: &'a Art) -> Self {
        let buried = art.unburied(art.surface.bounds().diagonal());
        let of_face = |&face: &Triangle| exposed_parts(face, &buried, EXPOSURE_SPLITS);
        let exposed: Vec<Triangle> =
            art.outline().triangles().par_iter().flat_map_iter(of_face).collect();
        Self {
            art,
            skin: if exposed.is_empty() { art.outline().clone() } else { Surface::new(exposed) },
        }
    }

    fn holds(&self, point: DVec3) -> bool {
        self.art.solid().fillable().encloses(point)
    }
}

/// A face that is partly buried is quartered, up to `splits` times.
fn exposed_parts(face: Triangle, buried: &Exposure, splits: usize) -> Vec<Triangle> {
    let is_hidden =
        face.0.map(|corner| buried.hides(corner.lerp(face.centre(), 0.03), face.normal()));
    if is_hidden == [true; 3] && buried.hides(face.centre(), face.normal()) {
        return Vec::new();
    }
    if is_hidden == [false; 3] || splits == 0 {
        return vec![face];
    }
    let [a, b, c] = face.0;
    let [ab, bc, ca] = face.edges().map(|[from, to]| from.midpoint(to));
    let quarters = [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]].map(Triangle);
    quarters.into_iter().flat_map(|quarter| exposed_parts(quarter, buried, splits - 1)).collect()
}

impl Sphere {
    fn at(body: &Body, centre: DVec3) -> Self {
        let distance = body.skin.nearest(centre, 0).distance;
        Self { centre, depth: if body.holds(centre) { distance } else { -distance }, radius: 0.0 }
    }

    /// What it would have if it just held the point.
    fn overshoot_for(&self, point: DVec3) -> f64 {
        self.centre.distance(point) - self.depth
    }
}

/// At most `most`. With a tolerance, no more than hold it. `None` if the art has no extent.
pub fn enclosing(art: &Art, most: usize, tolerance: Option<f64>) -> Option<Proven> {
    let most = most.min(MOST_SPHERES);
    let body = Body::of(art);
    let with = |count: usize| {
        let spheres = fitted(&body, count);
        let overshoot =
            spheres.iter().map(|sphere| sphere.radius - sphere.depth).fold(0.0, f64::max);
        (spheres, overshoot)
    };
    let holds =
        |count: &usize| tolerance.is_some_and(|tolerance| with(*count).1 <= 0.97 * tolerance);
    let counts = Vec::from_iter(1..most);
    let fewest =
        if tolerance.is_some() { 1 + counts.partition_point(|count| !holds(count)) } else { most };

    let (spheres, overshoot) = with(fewest);
    let form = |sphere: Sphere| {
        let radius = sphere.radius + ROUNDING * (sphere.centre.length() + sphere.radius);
        Form::of_primitive(
            Placed::new(Primitive::Sphere { radius }, DMat3::IDENTITY, sphere.centre),
            false,
        )
    };
    Proven::of(art, spheres.into_iter().map(form).collect(), None, overshoot)
}

fn fitted(body: &Body, count: usize) -> Vec<Sphere> {
    let mut samples = cover::samples(body.art, count);
    let mut spheres = cover::centres(body, &samples, count);
    for _ in 0..RELAXATIONS {
        relax::relax(body, &samples, &mut spheres, count);
        samples.extend(enclose::enclose(body.art, &mut spheres));
    }
    spheres
}
