//! The tick, in the precision of `parry`.

mod body;
mod contacts;
mod convex;
mod direct;
mod island;
mod manifold;
mod position;
#[cfg(test)]
mod tests;
mod touch;
mod velocity;

use forge_asset::physics::BodyKind;
use glam::{DQuat, DVec3};
use rayon::prelude::*;

use super::parry;
use crate::rigid::{Effort, Scene, Settings, State, World};
use body::Body;
use contacts::Colliders;
use island::Island;
use manifold::Manifold;
use parry::math::{Matrix, Pose, Real, Rotation, Vector};

pub struct Engine<'a> {
    tuning: Tuning,
    bodies: Vec<Body>,
    colliders: Colliders<'a>,
    /// In ascending order of their pairs.
    manifolds: Vec<Manifold>,
    effort: Effort,
}

/// The settings, in this precision.
struct Tuning {
    settings: Settings,
    dt: Real,
    gravity: Vector,
    slop: Real,
}

impl<'a> Engine<'a> {
    pub fn new(scene: &'a Scene, settings: Settings) -> Self {
        let (dt, gravity, slop) =
            ((1.0 / settings.hz) as Real, vector(settings.gravity), settings.slop as Real);
        Self {
            tuning: Tuning { settings, dt, gravity, slop },
            bodies: scene.bodies.iter().map(Body::new).collect(),
            colliders: Colliders::new(scene),
            manifolds: Vec::new(),
            effort: Effort::default(),
        }
    }
}

impl World for Engine<'_> {
    fn step(&mut self) -> Result<(), usize> {
        let Self { tuning, bodies, colliders, manifolds, effort } = self;
        if let Some(body) = bodies.iter().position(Body::has_blown_up) {
            return Err(body);
        }
        effort.ghosts += colliders.update(manifolds, bodies, tuning);
        effort.contact_points = manifolds.iter().map(|manifold| manifold.points.len()).sum();

        let mut islands = Island::awake(bodies, manifolds);
        islands.par_iter_mut().with_min_len(8).for_each(|island| island.advance(tuning));

        let residual = islands.iter().map(|island| island.residual).fold(0.0, Real::max);
        effort.unconverged_ticks += u64::from(residual > 0.0);
        effort.worst_residual = effort.worst_residual.max(residual.into());
        for island in islands {
            effort.direct_steps += island.direct_steps;
            effort.position_corrections += island.corrections;
            island.store(bodies);
        }
        for body in bodies.iter_mut().filter(|body| body.kind == BodyKind::Kinematic) {
            body.integrate_pose(tuning.dt);
        }
        effort.sleeping = bodies.iter().filter(|body| body.is_asleep).count();
        bodies.iter().position(Body::has_blown_up).map_or(Ok(()), Err)
    }

    fn state(&self, body: usize) -> State {
        let Body { pose, linear, angular, .. } = self.bodies[body];
        State {
            position: wide(pose.translation),
            rotation: wide_rotation(pose.rotation),
            linear: wide(linear),
            angular: wide(angular),
        }
    }

    fn effort(&self) -> Effort {
        self.effort
    }
}

fn vector(v: DVec3) -> Vector {
    Vector::new(v.x as Real, v.y as Real, v.z as Real)
}

fn wide(v: Vector) -> DVec3 {
    DVec3::new(v.x.into(), v.y.into(), v.z.into())
}

fn pose(position: DVec3, rotation: DQuat) -> Pose {
    Pose::from_parts(
        vector(position),
        Rotation::from_array(rotation.to_array().map(|part| part as Real)),
    )
}

fn wide_rotation(rotation: Rotation) -> DQuat {
    DQuat::from_array(rotation.to_array().map(f64::from))
}
