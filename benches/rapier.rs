//! Plays the benchmark's physics scenes in Rapier, at its defaults and without sleep.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use forge_asset::joint::Joint;
use forge_asset::physics::{Body, DENSITY};
use forge_asset::{Asset, Shape};
use forge_geometry::{Mesh, Primitive};
use glam::DAffine3;
use rapier3d::prelude::*;

use crate::harness::Outcome;

const ANGULAR_AXES: [JointAxis; 3] = [JointAxis::AngX, JointAxis::AngY, JointAxis::AngZ];

pub fn play(asset: &Asset, ticks: u32) -> Result<Outcome> {
    let mut world = PhysicsWorld::new();
    let insert = |body: &Body| (body.node, world.insert_body(rigid_body(asset, body)));
    let handles = BTreeMap::from_iter(asset.bodies.iter().map(insert));
    for collider in &asset.colliders {
        let body = asset.body_of(collider.node);
        let shape = shape(&collider.shape)?.position(pose_in_body(asset, collider.node));
        let shape = match body.and_then(|body| body.mass) {
            Some(mass) => shape.mass(mass as f32),
            None => shape.density(DENSITY as f32),
        };
        world.insert_collider(shape, body.map(|body| handles[&body.node]));
    }
    for joint in &asset.joints {
        let [first, second] = joint.nodes.map(|node| Some(handles[&asset.body_of(node)?.node]));
        let (first, second) = first.zip(second).context("a joint to the world")?;
        world.insert_impulse_joint(first, second, ball_joint(asset, joint));
    }

    let (_, &last) = handles.last_key_value().context("no body")?;
    let start = world.bodies[last].translation();
    let mut top_vertical_speed = 0.0_f64;
    for _ in 0..ticks {
        world.step();
        top_vertical_speed = top_vertical_speed.max(world.bodies[last].linvel().y.abs().into());
    }
    Ok(Outcome {
        moved: world.bodies[last].translation().distance(start).into(),
        top_vertical_speed,
    })
}

fn pose(world: DAffine3) -> Pose {
    let (_, rotation, translation) = world.to_scale_rotation_translation();
    Pose::from_parts(translation.as_vec3(), rotation.as_quat())
}

fn pose_in_body(asset: &Asset, node: usize) -> Pose {
    let body = asset.body_of(node).map_or(DAffine3::IDENTITY, |it| asset.nodes[it.node].world);
    pose(body.inverse() * asset.nodes[node].world)
}

fn rigid_body(asset: &Asset, body: &Body) -> RigidBodyBuilder {
    RigidBodyBuilder::dynamic()
        .pose(pose(asset.nodes[body.node].world))
        .linvel(body.linear_velocity.as_vec3())
        .angvel(body.angular_velocity.as_vec3())
        .can_sleep(false)
}

fn shape(shape: &Shape) -> Result<ColliderBuilder> {
    let vertices = |mesh: &Mesh| Vec::from_iter(mesh.vertices.iter().map(|it| it.as_vec3()));
    Ok(match *shape {
        Shape::Primitive(Primitive::Box { size }) => {
            let half = size.as_vec3() / 2.0;
            ColliderBuilder::cuboid(half.x, half.y, half.z)
        }
        Shape::Primitive(Primitive::Sphere { radius }) => ColliderBuilder::ball(radius as f32),
        Shape::Primitive(Primitive::Capsule { height, radius_top, .. }) => {
            ColliderBuilder::capsule_y(height as f32 / 2.0, radius_top as f32)
        }
        Shape::Hull(ref hull) => {
            ColliderBuilder::convex_hull(&vertices(&hull.boundary)).context("a flat hull")?
        }
        Shape::Mesh(ref mesh) => {
            let flags = TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED;
            ColliderBuilder::trimesh_with_flags(vertices(mesh), mesh.faces.clone(), flags)?
        }
        _ => bail!("the benchmark has no {}", shape.name()),
    })
}

/// The scenes' joints all hold a point, and limit each angle.
fn ball_joint(asset: &Asset, joint: &Joint) -> GenericJointBuilder {
    let mut built = GenericJointBuilder::new(JointAxesMask::LOCKED_SPHERICAL_AXES)
        .local_frame1(pose_in_body(asset, joint.nodes[0]))
        .local_frame2(pose_in_body(asset, joint.nodes[1]))
        .contacts_enabled(joint.has_collision);
    for limit in &joint.settings.limits {
        let range = [limit.min, limit.max].map(|bound| bound.unwrap_or_default() as f32);
        for &axis in &limit.angular_axes {
            built = built.limits(ANGULAR_AXES[axis], range);
        }
    }
    built
}
