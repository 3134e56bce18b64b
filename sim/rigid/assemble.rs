//! From an asset's bodies and colliders to a scene.

use std::collections::BTreeMap;

use forge_asset::physics::{Body, BodyKind, DENSITY, Inertia};
use forge_asset::{Asset, Collider, Shape};
use forge_geometry::Moments;
use glam::{DAffine3, DMat3, DVec3};

use super::animated::AnimatedBody;
use super::scene::{BodySpec, Scene};
use super::world::State;
use crate::error::{BodyFault, Error, Result};

/// In m³: a cube the size of an atom. Less is what rounding leaves of a flat shape.
const LEAST_VOLUME: f64 = 1e-30;
/// In kg. The square of a mass in this range, and of its inverse, is a normal f32.
const MASSES: std::ops::Range<f64> = 1e-15..1e15;
/// In metres. A body with a mass and no shape, as a link between two joints may be, turns like a ball of this
/// radius. Neither extension says how it should.
const SHAPELESS_RADIUS: f64 = 0.5;

impl Scene {
    /// The default scene, and the subject of each of its bodies that move by the body's index.
    pub fn of(asset: &Asset) -> Result<(Self, Vec<(usize, usize)>)> {
        let moves = |body: &&Body| body.kind != BodyKind::Static && asset.is_shown(body.node);
        let mut by_body = BTreeMap::<Option<usize>, Vec<&Collider>>::new();
        for collider in asset.colliders.iter().filter(|collider| asset.is_shown(collider.node)) {
            let body = asset.body_of(collider.node).filter(moves);
            by_body.entry(body.map(|body| body.node)).or_default().push(collider);
        }
        let mut scene = Self::default();
        let mut subjects = Vec::new();
        let mut by_node = BTreeMap::new();
        let fixed = by_body.get(&None).map_or(&[][..], Vec::as_slice);
        scene.add_colliders(Self::GROUND, fixed);
        for body in asset.bodies.iter().filter(moves) {
            let colliders = by_body.get(&Some(body.node)).map_or(&[][..], Vec::as_slice);
            let index = scene.add_body(asset, body, colliders)?;
            subjects.push((index, body.subject));
            by_node.insert(body.node, index);
            if body.kind == BodyKind::Kinematic {
                scene.animated.extend(AnimatedBody::new(asset, index, body.node));
            }
        }
        scene.add_joints(asset, &by_node, fixed);
        Ok((scene, subjects))
    }

    /// Returns its index.
    pub fn add_body(
        &mut self,
        asset: &Asset,
        body: &Body,
        colliders: &[&Collider],
    ) -> Result<usize> {
        let spec = spec(asset, body, colliders)
            .map_err(|fault| Error::InvalidBody { body: asset.label(body.subject), fault })?;
        self.bodies.push(spec);
        self.add_colliders(self.bodies.len() - 1, colliders);
        Ok(self.bodies.len() - 1)
    }

    pub fn add_colliders(&mut self, body: usize, colliders: &[&Collider]) {
        for Collider { shape, world, material, filter, .. } in colliders {
            self.add_collider(body, shape, *world, *material, filter.clone());
        }
    }
}

/// The mass properties are the file's where it has them, and else those of the shapes at even density.
fn spec(asset: &Asset, body: &Body, colliders: &[&Collider]) -> Result<BodySpec, BodyFault> {
    let node = &asset.nodes[body.node];
    let origin = node.world.translation;
    let rotation = node.orientation;
    let linear = rotation * body.linear_velocity;
    let angular = rotation * body.angular_velocity;
    let start = State { position: origin, rotation, linear, angular };
    if body.kind == BodyKind::Kinematic {
        return Ok(BodySpec::driven(body.kind, start));
    }
    if colliders.is_empty() && body.mass.is_none() {
        return Err(BodyFault::NoShape);
    }
    if colliders.iter().any(|collider| matches!(collider.shape, Shape::Plane { .. })) {
        return Err(BodyFault::DynamicPlane);
    }
    let to_body = DAffine3::from_rotation_translation(rotation, origin).inverse();
    let solid: Moments = match colliders {
        [] => Moments::of_ball(DVec3::ZERO, SHAPELESS_RADIUS),
        _ => colliders.iter().map(|c| c.shape.moments(to_body * c.world)).sum(),
    };
    let has_mass = solid.volume > LEAST_VOLUME || (body.mass.is_some() && body.inertia.is_some());
    if !has_mass {
        return Err(BodyFault::NoVolume);
    }
    let mass = body.mass.unwrap_or(DENSITY * solid.volume);
    // JSON has no infinity, so KHR_physics_rigid_bodies writes it as zero.
    let is_infinite = mass == 0.0;
    if !is_infinite && !MASSES.contains(&mass) {
        return Err(BodyFault::MassOutOfRange(mass));
    }

    let derived = Some(solid.centre()).filter(|centre| centre.is_finite()).unwrap_or(DVec3::ZERO);
    let centre =
        body.centre_of_mass.map_or(derived, |given| (to_body * node.world).transform_point3(given));
    let start = State { position: origin + rotation * centre, ..start };
    let mut spec = match is_infinite {
        true => BodySpec::driven(body.kind, start),
        false => BodySpec {
            gravity_factor: body.gravity_factor,
            ..BodySpec::dynamic(start, mass, solid.inertia_about(derived))
        },
    };
    if let Some(Inertia { moments, axes }) = body.inertia {
        if moments.min_element() < 0.0 {
            return Err(BodyFault::NegativeInertia);
        }
        // A moment of zero locks its axis.
        let inverses = moments.map(|moment| if moment > 0.0 { moment.recip() } else { 0.0 });
        spec.inverse_inertia = axes * DMat3::from_diagonal(inverses) * axes.transpose();
    }
    Ok(spec)
}
