//! Lloyd's method: each sample goes to the sphere that would overshoot least for it, and each centre to where its samples make it
//! overshoot least.

use glam::DVec3;
use rayon::prelude::*;

use super::{Body, Sphere};

// By judgement: they trade time against overshoot.
const ROUNDS: usize = 16;
const STEPS: usize = 8;
/// A centre makes this norm of its samples' overshoots least. The greatest alone would not move for any but the worst.
const NORM: i32 = 16;

/// Also adds spheres at the worst samples, until there are `most`, and gives each the radius that holds its own.
pub fn relax(body: &Body, samples: &[DVec3], spheres: &mut Vec<Sphere>, most: usize) {
    let exact = 1e-3 * body.skin.bounds().diagonal();
    for round in 0..=ROUNDS {
        let mut clusters = clusters(samples, spheres);
        for (sphere, own) in spheres.iter_mut().zip(&clusters) {
            sphere.radius =
                own.iter().map(|&point| sphere.centre.distance(point)).fold(0.0, f64::max);
        }
        let mut is_used = clusters.iter().map(|own| !own.is_empty());
        spheres.retain(|_| is_used.next() == Some(true));
        clusters.retain(|own| !own.is_empty());
        if round == ROUNDS {
            return;
        }

        let worst_of = |(sphere, own): (&Sphere, &Vec<DVec3>)| {
            own.iter()
                .map(|&point| (sphere.overshoot_for(point), point))
                .max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut worst = Vec::from_iter(
            spheres
                .iter()
                .zip(&clusters)
                .filter_map(worst_of)
                .filter(|(overshoot, _)| *overshoot > exact),
        );
        worst.sort_by(|a, b| b.0.total_cmp(&a.0));
        worst.truncate(most - spheres.len());

        spheres
            .par_iter_mut()
            .zip(&clusters)
            .for_each(|(sphere, own)| *sphere = centred(body, *sphere, own));
        spheres.extend(worst.into_iter().map(|(_, point)| Sphere::at(body, point)));
    }
}

fn clusters(samples: &[DVec3], spheres: &[Sphere]) -> Vec<Vec<DVec3>> {
    let owner = |&point: &DVec3| {
        let overshoots = spheres.iter().map(|sphere| sphere.overshoot_for(point)).enumerate();
        overshoots.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)
    };
    let owners: Vec<usize> = samples.par_iter().map(owner).collect();
    let mut clusters = vec![Vec::new(); spheres.len()];
    owners.into_iter().zip(samples).for_each(|(owner, &point)| clusters[owner].push(point));
    clusters
}

/// Compass search, which also polls toward the samples that are worst.
fn centred(body: &Body, start: Sphere, own: &[DVec3]) -> Sphere {
    let weight = |sphere: &Sphere, point: DVec3| {
        (sphere.overshoot_for(point).max(0.0) / start.radius).powi(NORM)
    };
    let cost = |sphere: &Sphere| own.iter().map(|&point| weight(sphere, point)).sum::<f64>();
    let mut best = (cost(&start), start);
    let mut step = 0.25 * (start.radius - start.depth);
    for _ in 0..STEPS {
        let (_, sphere) = best;
        let pull: DVec3 =
            own.iter().map(|&point| (point - sphere.centre) * weight(&sphere, point)).sum();
        let ways =
            DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).chain(pull.try_normalize());
        let polled = ways
            .map(|way| Sphere::at(body, sphere.centre + way * step))
            .map(|moved| (cost(&moved), moved));
        match polled.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some(better) if better.0 < best.0 => best = better,
            _ => step /= 2.0,
        }
    }
    best.1
}
