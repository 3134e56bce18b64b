//! The first centres: a greedy set cover of samples of the art.

use std::collections::BinaryHeap;

use forge_geometry::{Art, Directions, quasirandom, spread_over};
use glam::DVec3;
use rayon::prelude::*;

use super::{Body, Sphere};

// By judgement: they trade time against overshoot.
const LEAST_SAMPLES: usize = 1500;
const SAMPLES_PER_SPHERE: usize = 16;
const CANDIDATES: usize = 1200;
/// The overshoot is then known to within three hundredths.
const BISECTIONS: usize = 8;

/// Points of the surface, its extremes, and points in the solid.
pub fn samples(art: &Art, spheres: usize) -> Vec<DVec3> {
    let count = LEAST_SAMPLES.max(SAMPLES_PER_SPHERE * spheres);
    let bounds = art.surface.bounds();
    let corners = Vec::from_iter(art.surface.triangles().iter().flat_map(|face| face.0));
    let seen = Vec::from_iter(corners.iter().map(|&corner| (corner - bounds.centre()).as_vec3()));
    let extremes = Directions::spread(128).supports(&seen).into_iter().map(|index| corners[index]);
    let inner = (0..count / 2)
        .map(|index| bounds.min + bounds.size() * quasirandom(index))
        .filter(|&at| art.solid().contains(at));
    spread_over(art.triangles(), count)
        .into_iter()
        .map(|(point, _)| point)
        .chain(extremes)
        .chain(inner)
        .collect()
}

/// At most `most`, without their radii.
pub fn centres(body: &Body, samples: &[DVec3], most: usize) -> Vec<Sphere> {
    let bounds = body.skin.bounds();
    let under =
        |&(foot, normal): &(DVec3, DVec3)| Sphere::at(body, medial_point(body, foot, normal));
    let feet = spread_over(body.skin.triangles().iter().copied(), CANDIDATES.max(3 * most));
    let middle = Sphere::at(body, bounds.centre());
    let candidates: Vec<Sphere> = feet.par_iter().map(under).chain([middle]).collect();

    let mut best = vec![middle];
    let (mut too_little, mut enough) = (1e-3 * bounds.diagonal(), bounds.diagonal());
    for _ in 0..BISECTIONS {
        let overshoot = (too_little * enough).sqrt();
        match greedy_cover(&candidates, samples, overshoot, most) {
            Some(chosen) => (best, enough) = (chosen, overshoot),
            None => too_little = overshoot,
        }
    }
    best
}

/// Takes the sphere that holds most of what is left, over and over. A count can only fall, so it is found afresh only when it
/// comes to the front (Minoux 1978). `None` if that takes more than `most`.
fn greedy_cover(
    candidates: &[Sphere],
    samples: &[DVec3],
    overshoot: f64,
    most: usize,
) -> Option<Vec<Sphere>> {
    let holds = |sphere: &Sphere, point: DVec3| {
        let radius = sphere.depth + overshoot;
        radius > 0.0 && sphere.centre.distance_squared(point) <= radius * radius
    };
    let held = |index: usize, left: &[DVec3]| {
        left.iter().filter(|&&point| holds(&candidates[index], point)).count()
    };
    let mut left = samples.to_vec();
    let mut queue: BinaryHeap<(usize, usize)> =
        (0..candidates.len()).into_par_iter().map(|index| (held(index, &left), index)).collect();

    let mut chosen = Vec::new();
    while !left.is_empty() {
        let (known, index) = queue.pop()?;
        if known * (most - chosen.len()) < left.len() {
            return None;
        }
        let count = held(index, &left);
        if count < known {
            queue.push((count, index));
            continue;
        }
        left.retain(|&point| !holds(&candidates[index], point));
        chosen.push(candidates[index]);
    }
    Some(chosen)
}

/// The centre of the largest ball in the solid that touches its surface at `foot`. On a sheet it is the foot.
fn medial_point(body: &Body, foot: DVec3, normal: DVec3) -> DVec3 {
    let diagonal = body.skin.bounds().diagonal();
    let is_solid = |way: &DVec3| body.holds(foot + *way * (1e-4 * diagonal));
    let inward = [-normal, normal].into_iter().find(is_solid);
    inward.map_or(foot, |inward| foot + inward * body.skin.largest_ball(foot, inward))
}
