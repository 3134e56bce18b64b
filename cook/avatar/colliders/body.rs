//! Colliders that are measured from the body's mesh, for a fit to start from.
//!
//! Each bone's skin is cut into slices along the bone, and each slice gets the sphere that its box holds, or two
//! abreast where it is wide. They are spheres because both VRM versions have those, and because UniVRM takes a capsule
//! for one sphere anyway.

use std::collections::BTreeMap;

use forge_asset::avatar::{ColliderForm, SpringCollider};
use forge_geometry::percentile;
use glam::{DMat3, DVec3};

use crate::avatar::objective::Needles;
use crate::avatar::subject::Subject;

/// A slice that is this many times as wide as it is deep gets two spheres.
const WIDE: f64 = 1.3;
/// A slice's box leaves out this share of its skin on each side, such as a nose or a pocket.
const OUTLYING: f64 = 0.03;
/// Fewer points do not surround a bone.
const FEWEST_POINTS: usize = 20;

pub fn body_spheres(subject: &Subject, needles: &Needles) -> Vec<SpringCollider> {
    let rig = &subject.rig;
    let mut skins = BTreeMap::<usize, Vec<DVec3>>::new();
    needles
        .needles
        .iter()
        .for_each(|it| skins.entry(it.bone).or_default().push(it.at_rest.as_dvec3()));
    let mut spheres = Vec::new();
    for (bone, skin) in skins {
        let Some(flesh) = subject.flesh.get(&bone) else { continue };
        let world = rig.bones[bone].world.as_daffine3();
        for (centre, radius) in
            along_bone(&skin, world.translation, rig.bone_span(bone), flesh.radius)
        {
            let offset = world.inverse().transform_point3(centre);
            let (form, radius) = (ColliderForm::Sphere, radius.min(subject.largest_radius(bone)));
            spheres.push(SpringCollider {
                node: bone,
                form,
                offset,
                tail: offset,
                radius,
                authored_entry: None,
            });
        }
    }
    spheres
}

/// Centres and radii.
fn along_bone(skin: &[DVec3], start: DVec3, span: DVec3, thickness: f64) -> Vec<(DVec3, f64)> {
    let along = span.normalize_or(DVec3::Y);
    let sideways = DVec3::X.reject_from_normalized(along).try_normalize().unwrap_or(DVec3::Y);
    let axes = DMat3::from_cols(sideways, along, sideways.cross(along));
    let points = Vec::from_iter(skin.iter().map(|point| axes.transpose() * (point - start)));
    let slices = (span.length() / thickness).round().max(1.0);
    let mut spheres = Vec::new();
    for slice in 0..slices as usize {
        let is_in = |point: &&DVec3| {
            slices == 1.0
                || (point.y / span.length() * slices).floor().clamp(0.0, slices - 1.0)
                    == slice as f64
        };
        let own = Vec::from_iter(points.iter().filter(is_in));
        if own.len() < FEWEST_POINTS {
            continue;
        }
        let [low, high] =
            [OUTLYING, 1.0 - OUTLYING].map(|share| {
                DVec3::from([0, 1, 2].map(|axis| {
                    percentile(&mut Vec::from_iter(own.iter().map(|it| it[axis])), share)
                }))
            });
        let half = (high - low) / 2.0;
        let radius = half.x.min(half.z);
        let shifts = if half.x > WIDE * radius { &[-1.0, 1.0][..] } else { &[0.0] };
        let centre = |side: &f64| low.midpoint(high) + DVec3::X * side * (half.x - radius);
        spheres.extend(shifts.iter().map(|side| (start + axes * centre(side), radius)));
    }
    spheres
}
