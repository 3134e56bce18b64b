//! One time step of the whole world:
//!
//! 1. pose the animated bodies, and find the contact manifolds;
//! 2. group the bodies that touch or are joined into islands;
//! 3. advance each island that is awake, in parallel, and hold back what would pass through a static collider;
//! 4. move the kinematic bodies.
//!
//! Islands share no state that changes, so the thread count cannot change a bit.

use forge_asset::physics::BodyKind;
use rayon::prelude::*;

use super::backstop::Backstop;
use super::body::Body;
use super::broad_phase::BroadPhase;
use super::colliders::Colliders;
use super::contacts::update_manifolds;
use super::front;
use super::grouping::awake_islands;
use super::joints::JointState;
use super::manifold::Manifold;
use super::math::{Real, pose, rotation_f64, vector, vector_f64};
use super::params::StepParams;
use crate::rigid::scene::Scene;
use crate::rigid::settings::Settings;
use crate::rigid::world::{SolverStats, State, World};

/// The fewest islands that are worth a thread's task. By judgement; it changes the speed alone.
const ISLANDS_PER_TASK: usize = 8;
/// In slops a second. By judgement: 1 cm/s, at which a body visibly sinks or creeps.
const VISIBLE_RESIDUAL_SLOPS: Real = 2.0;

pub struct Engine<'a> {
    params: StepParams,
    bodies: Vec<Body>,
    colliders: Colliders<'a>,
    broad_phase: BroadPhase,
    /// For each item of the broad phase, those in which it comes first.
    manifolds: Vec<Vec<Manifold>>,
    joints: Vec<JointState<'a>>,
    ticks: u64,
    stats: SolverStats,
}

impl<'a> Engine<'a> {
    pub fn new(scene: &'a Scene, settings: Settings) -> Self {
        let colliders = Colliders::new(scene);
        let broad_phase = BroadPhase::new(&colliders);
        Self {
            params: StepParams::new(settings),
            bodies: scene.bodies.iter().map(Body::new).collect(),
            colliders,
            manifolds: vec![Vec::new(); broad_phase.moving.len()],
            broad_phase,
            joints: scene.joints.iter().map(JointState::new).collect(),
            ticks: 0,
            stats: SolverStats::default(),
        }
    }

    fn check_bodies(&self) -> Result<(), usize> {
        self.bodies.iter().position(Body::has_blown_up).map_or(Ok(()), Err)
    }

    fn pose_animated_bodies(&mut self) {
        let dt = 1.0 / self.params.settings.hz;
        for animated in &self.colliders.scene.animated {
            let state = animated.state(self.ticks as f64 * dt, dt);
            let body = &mut self.bodies[animated.body];
            body.pose = pose(state.position, state.rotation);
            body.linear = vector(state.linear);
            body.angular = vector(state.angular);
        }
    }

    fn detect_collisions(&mut self) {
        let placed = self.colliders.placed_on(&self.broad_phase.moving, &self.bodies, &self.params);
        self.broad_phase.update(&placed);
        self.stats.ghosts += update_manifolds(&mut self.manifolds, &placed, &self.broad_phase);
    }

    fn advance_islands(&mut self) {
        let Self { params, bodies, manifolds, joints, stats, colliders, broad_phase, .. } = self;
        let backstop = Backstop { colliders, broad_phase };
        let mut islands = awake_islands(bodies, manifolds, joints);
        islands.par_iter_mut().with_min_len(ISLANDS_PER_TASK).for_each(|island| {
            front::advance(island, params);
            if params.settings.is_speculative {
                for (index, body) in island.members_mut() {
                    backstop.hold_back(index, bodies[index].pose, body);
                }
            }
        });

        let residual = islands.iter().map(|island| island.work.residual).fold(0.0, Real::max);
        stats.unconverged_ticks += u64::from(residual > 0.0);
        stats.residual = residual.into();
        let is_visible = residual > VISIBLE_RESIDUAL_SLOPS * params.slop;
        stats.unsettled_seconds =
            if is_visible { stats.unsettled_seconds + f64::from(params.dt) } else { 0.0 };
        for island in islands {
            stats.direct_steps += island.work.direct_steps;
            stats.position_corrections += island.work.position_corrections;
            island.store(bodies);
        }
    }
}

impl World for Engine<'_> {
    fn step(&mut self) -> Result<(), usize> {
        self.pose_animated_bodies();
        // Other states were checked at the end of the last tick.
        if self.ticks == 0 || !self.colliders.scene.animated.is_empty() {
            self.check_bodies()?;
        }
        self.ticks += 1;
        self.detect_collisions();
        self.advance_islands();
        for body in self.bodies.iter_mut().filter(|body| body.kind == BodyKind::Kinematic) {
            body.integrate_pose(self.params.dt);
        }
        self.check_bodies()
    }

    fn state(&self, body: usize) -> State {
        let Body { pose, linear, angular, .. } = self.bodies[body];
        State {
            position: vector_f64(pose.translation),
            rotation: rotation_f64(pose.rotation),
            linear: vector_f64(linear),
            angular: vector_f64(angular),
        }
    }

    fn stats(&self) -> SolverStats {
        SolverStats {
            contact_points: self.manifolds.iter().flatten().map(|it| it.points.len()).sum(),
            sleeping: self.bodies.iter().filter(|body| body.is_asleep).count(),
            ..self.stats
        }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;
    use forge_formats::{Imported, NoFiles};

    use super::super::bundles;
    use super::super::velocity::VelocitySolver;
    use super::*;

    #[test]
    fn bundles_give_the_velocities_of_the_scalar_iterations() {
        let asset = Imported::from_gltf(&forge_fixtures::physics::pile_of_boxes(1).glb(), &NoFiles);
        let (scene, _) = Scene::of(&asset.unwrap()).unwrap();
        let mut engine = Engine::new(&scene, Settings::default());
        (0..30).for_each(|_| engine.step().unwrap());
        engine.detect_collisions();
        let mut islands = awake_islands(&engine.bodies, &mut engine.manifolds, &mut engine.joints);
        let (island, params) = (&mut islands[0], &engine.params);
        assert!(island.contacts.len() > 100);
        island.members_mut().for_each(|(_, body)| body.integrate_velocity(params));
        let manifolds = Vec::from_iter(island.contacts.iter().map(|it| it.manifold.clone()));
        let start = VelocitySolver::new(&island.bodies, &island.links, params);
        let mut scalar = start.clone();
        scalar.start_contacts(&island.bodies, &island.contacts, params);
        let residual = scalar.iterate(8, 0.0);
        for level in [Level::baseline(), Level::new()] {
            let mut bundled = start.clone();
            island
                .contacts
                .iter_mut()
                .zip(&manifolds)
                .for_each(|(it, before)| it.manifold.clone_from(before));
            assert!(
                residual > 0.0
                    && residual == bundles::solve(level, &mut bundled, island, params, (8, 0.0))
            );
            for (constraint, contact) in scalar.constraints.iter().zip(&island.contacts) {
                assert_eq!(constraint.normals[0].impulse, contact.manifold.points[0].impulse);
            }
            for (a, b) in scalar.velocities.iter().zip(&bundled.velocities) {
                assert_eq!((a.linear, a.angular), (b.linear, b.angular));
            }
        }
    }
}
