//! The body round each humanoid bone, as a capsule.
//!
//! Each vertex of the body belongs to the humanoid bone that mostly moves it. The capsule's axis runs parallel
//! to the bone, through the centre of those vertices' box, and its radius is a percentile of their distances.

use std::collections::BTreeMap;

use forge_asset::Asset;
use forge_geometry::{Aabb, nearest_on_segment, percentile};
use glam::{DVec3, Vec3A};

use super::mesh::Skinned;
use crate::crowd::{Girths, Physique};
use crate::error::Result;
use crate::pose::Rig;

/// An octahedron's: fewer do not surround a bone.
const FEWEST_VERTICES: usize = 6;
/// The share of the vertices that lie within the radius. By judgement: it leaves out a nose or a pocket.
const RADIUS_PERCENTILE: f64 = 0.8;

#[derive(Clone, Copy, Debug)]
pub struct Flesh {
    /// In world space, at rest.
    pub ends: [DVec3; 2],
    pub radius: f64,
}

impl Flesh {
    /// From its surface to a point at rest. Negative inside.
    pub fn gap(&self, point: Vec3A) -> f32 {
        let point = point.as_dvec3();
        (nearest_on_segment(self.ends[0], self.ends[1], point).distance(point) - self.radius) as f32
    }
}

impl Skinned {
    /// By node. A bone with too little of the body on it has no entry.
    pub fn flesh(&self, rig: &Rig) -> BTreeMap<usize, Flesh> {
        let mut corners: Vec<u32> = [self.body.as_flattened(), self.arms.as_flattened()].concat();
        corners.sort_unstable();
        corners.dedup();
        let mut points = BTreeMap::<usize, Vec<DVec3>>::new();
        for vertex in corners.iter().map(|&corner| &self.vertices[corner as usize]) {
            if let Some(bone) = rig.humanoid_above(vertex.influences[0].node) {
                points.entry(bone).or_default().push(vertex.rest.as_dvec3());
            }
        }
        points
            .into_iter()
            .filter_map(|(bone, points)| Some((bone, fit(rig, bone, points)?)))
            .collect()
    }
}

impl Physique {
    /// With the trunk and the head measured from the mesh.
    pub fn of(asset: &Asset, rig: &Rig) -> Result<Self> {
        let flesh = Skinned::new(asset, rig).flesh(rig);
        let of_bone = |name: &str| flesh.get(&rig.avatar.bone(name)?);
        let trunk = ["hips", "spine", "chest", "upperChest"].into_iter().filter_map(of_bone);
        let head = of_bone("head");
        let girths = Girths {
            trunk_radius: trunk.map(|flesh| flesh.radius as f32).reduce(f32::max),
            head_radius: head.map(|flesh| flesh.radius as f32),
            head_centre: head.map(|flesh| flesh.ends[0].as_vec3()),
        };
        Self::new(rig, girths)
    }
}

fn fit(rig: &Rig, bone: usize, mut points: Vec<DVec3>) -> Option<Flesh> {
    let origin = rig.bones[bone].world.translation.as_dvec3();
    let span = rig.bone_span(bone);
    if span.x.abs() > span.y.abs() {
        // A shoulder that is fitted to what lies inboard of its socket creeps inward, and leaves a
        // funnel into the chest.
        points.retain(|point| (point - origin).dot(span) >= 0.0);
    }
    if points.len() < FEWEST_VERTICES {
        return None;
    }
    let across = |offset: DVec3| offset.reject_from_normalized(span.normalize_or_zero());
    let centre = Aabb::around(points.iter().copied()).centre();
    let start = origin + across(centre - origin);
    let mut distances: Vec<f64> =
        points.iter().map(|point| across(point - start).length()).collect();
    Some(Flesh {
        ends: [start, start + span],
        radius: percentile(&mut distances, RADIUS_PERCENTILE),
    })
}
