//! A robot as dynamic bodies and joints, for the rigid solver. It is limp: nothing drives its joints.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use forge_asset::additions::MassProperties;
use forge_asset::joint::{Joint, JointSettings, Limit};
use forge_asset::physics::{Body, BodyKind, Filter, Inertia, Material};
use forge_asset::{Collider, Result};
use forge_geometry::principal_axes;
use glam::{DAffine3, DMat3, DVec3};

use super::import::{Frame, Z_TO_Y, collider};
use super::model::{JointKind, Link, Robot};
use crate::Imported;

/// In kg, for a moving link that has no mass. In glTF a zero would be infinite.
const LEAST_MASS: f64 = 1e-3;
/// In m²: the inertia of a ball of 5 mm, for each kg, where a link has less.
const LEAST_GYRATION: f64 = 1e-5;
/// The cosine between a joint's axis and that of the frame, above which they are one.
const ALIGNED: f64 = 0.999;

impl Robot {
    /// Links that are fixed to each other are one body, at the node of the highest.
    pub fn articulate(&self) -> Result<Imported> {
        let mut frames = Vec::from_iter(self.links.iter().enumerate().map(|(index, link)| {
            let parent = (link.weld != index).then_some(link.weld);
            let above = parent.map_or(DAffine3::IDENTITY, |weld| self.links[weld].world);
            Frame { name: &link.name, parent, local: above.inverse() * link.world, art: Some(link) }
        }));
        let mut joints = Vec::new();
        let mut unplayed = Vec::from_iter(self.extras.iter().map(|tag| format!("<{tag}>")));
        for (index, link) in self.links.iter().enumerate() {
            if link.joints.iter().all(|joint| joint.kind == JointKind::Free) {
                continue;
            }
            let (place, limits, is_exact) = merged_joints(link);
            unplayed.extend((!is_exact).then(|| format!("the exact joints of {}", link.name)));
            let nodes = [link.parent, index].map(|holder| {
                // The frames are to have the same axes in glTF as here.
                let world = link.world * place * Z_TO_Y;
                let local = self.links[holder].world.inverse() * world;
                frames.push(Frame {
                    name: &link.joints[0].name,
                    parent: Some(holder),
                    local,
                    art: None,
                });
                frames.len() - 1
            });
            let settings = Arc::new(JointSettings { limits, drives: Vec::new() });
            joints.push(Joint { nodes, settings, has_collision: true });
        }

        let mut imported = self.import_frames(&frames, false)?;
        let asset = &mut imported.asset;
        asset.set_bodies(self.bodies());
        asset.colliders = self.colliders();
        asset.joints = joints;
        unplayed.push("the damping and springs of joints".into());
        asset.unsimulated.push(format!("the robot is limp; not played: {}", unplayed.join(", ")));
        Ok(imported)
    }

    fn bodies(&self) -> Vec<Body> {
        let mut masses = BTreeMap::<usize, Vec<MassProperties>>::new();
        for link in self.links.iter().filter(|link| link.weld != 0) {
            let to_body = Z_TO_Y * self.links[link.weld].world.inverse() * link.world;
            let mass = link.mass().filter(|it| it.mass > 0.0).map(|it| it.placed(to_body));
            masses.entry(link.weld).or_default().extend(mass);
        }
        let body = |(weld, masses): (usize, Vec<MassProperties>)| {
            let whole = masses.into_iter().reduce(MassProperties::joined);
            let mass = whole.map_or(LEAST_MASS, |it| it.mass);
            let (moments, axes) = principal_axes(whole.map_or(DMat3::ZERO, |it| it.inertia));
            let moments = moments.max(DVec3::splat(LEAST_GYRATION * mass));
            let kind =
                if self.links[weld].is_mocap { BodyKind::Kinematic } else { BodyKind::Dynamic };
            Body {
                mass: Some(mass),
                centre_of_mass: Some(whole.map_or(DVec3::ZERO, |it| it.centre)),
                inertia: Some(Inertia { moments, axes }),
                ..Body::new(weld, kind)
            }
        };
        masses.into_iter().map(body).collect()
    }

    /// Each pair of masks is a collision system, and so is each link that some other one passes through.
    fn colliders(&self) -> Vec<Collider> {
        let solid = |link: &usize| self.links[*link].geoms.iter().any(|geom| geom.is_collision);
        let solid_links = Vec::from_iter((0..self.links.len()).filter(solid));
        let geoms = self.links.iter().flat_map(|link| &link.geoms);
        let all_masks = BTreeSet::from_iter(geoms.map(|geom| geom.masks));
        let mut colliders = Vec::new();
        for &index in &solid_links {
            let link = &self.links[index];
            let is_passed = |other: &&usize| {
                **other < index
                    && self.links[**other].weld != link.weld
                    && !self.may_touch([**other, index])
            };
            let passed = Vec::from_iter(solid_links.iter().filter(is_passed).map(usize::to_string));
            for geom in link.geoms.iter().filter(|geom| geom.is_collision) {
                let [own_type, own_affinity] = geom.masks;
                let is_missed = |[kind, affinity]: &&[u32; 2]| {
                    (own_type & affinity) | (kind & own_affinity) == 0
                };
                let missed = all_masks.iter().filter(is_missed).map(|masks| format!("{masks:?}"));
                let filter = Filter {
                    collision_systems: vec![index.to_string(), format!("{:?}", geom.masks)],
                    collide_with_systems: None,
                    not_collide_with_systems: missed.chain(passed.clone()).collect(),
                };
                let friction = geom.friction.unwrap_or(1.0);
                let material = Material {
                    static_friction: friction,
                    dynamic_friction: friction,
                    ..Material::PLAIN
                };
                colliders.push(Collider {
                    material,
                    filter: Some(Arc::new(filter)),
                    ..collider(index, link, geom)
                });
            }
        }
        colliders
    }
}

/// One frame in the link, and limits on its six axes, for all the link's joints together. Also says whether those share
/// an anchor and stand square to each other, as they nearly always do.
fn merged_joints(link: &Link) -> (DAffine3, Vec<Limit>, bool) {
    let mut joints = Vec::from_iter(&link.joints);
    joints.sort_by_key(|joint| joint.kind == JointKind::Slide);
    let x = joints[0].axis;
    let across = joints.iter().map(|it| it.axis.reject_from(x)).find(|it| it.length() > 0.1);
    let y = across.map_or(x.any_orthonormal_vector(), DVec3::normalize);
    let axes = DMat3::from_cols(x, y, x.cross(y));

    // By axis, the linear ones first. `None` is free.
    let mut ranges = [Some([0.0; 2]); 6];
    let mut is_exact = true;
    for joint in &joints {
        let along = axes.transpose() * joint.axis;
        let axis = along.abs().max_position();
        let range = joint
            .range
            .map(|[low, high]| if along[axis] > 0.0 { [low, high] } else { [-high, -low] });
        is_exact &= along[axis].abs() > ALIGNED
            && (joint.kind == JointKind::Slide || joint.position == joints[0].position);
        match joint.kind {
            JointKind::Slide => ranges[axis] = range,
            // An angle is measured within half a turn, so a range past that is no limit.
            JointKind::Hinge => {
                ranges[3 + axis] = range.filter(|it| it.iter().all(|end| end.abs() < 3.1))
            }
            JointKind::Ball => ranges[3..].fill(joint.range.map(|[_, most]| [-most, most])),
            JointKind::Free => ranges.fill(None),
        }
    }
    let limit = |(axis, range): (usize, Option<[f64; 2]>)| {
        let [min, max] = range?.map(Some);
        let (linear_axes, angular_axes) =
            if axis < 3 { (vec![axis], vec![]) } else { (vec![], vec![axis - 3]) };
        Some(Limit { linear_axes, angular_axes, min, max, ..Limit::default() })
    };
    let limits = ranges.into_iter().enumerate().filter_map(limit).collect();
    (DAffine3::from_mat3_translation(axes, joints[0].position), limits, is_exact)
}
