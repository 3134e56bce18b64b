//! Plays an asset's physics scene.

use forge_asset::physics::{BodyKind, Material};
use forge_asset::{Asset, Collider, Shape};
use forge_geometry::Aabb;
use glam::{DAffine3, DVec3};

use super::scene::Scene;
use super::settings::{Precision, Settings};
use super::world::{SolverStats, World};
use crate::error::{Error, Result};
use crate::trace::{NodePose, Observer};

pub struct RigidPlay<'a> {
    asset: &'a Asset,
    scene: Scene,
    /// The index and the node of each dynamic body or, if there is none, of each kinematic one.
    traced: Vec<(usize, usize)>,
    has_added_ground: bool,
}

impl<'a> RigidPlay<'a> {
    pub fn new(asset: &'a Asset) -> Result<Self> {
        let (mut scene, moving) = Scene::of(asset)?;
        let has_added_ground =
            Self::is_ragdoll(asset) && asset.colliders.iter().all(Collider::is_cooked_hitbox);
        if has_added_ground {
            let bounds = asset.colliders.iter().map(|it| it.shape.bounds().transformed(it.world));
            let height = bounds.fold(Aabb::EMPTY, Aabb::union).min.y;
            let placement = DAffine3::from_translation(DVec3::Y * height);
            let plane = Shape::Plane { double_sided: false };
            scene.add_collider(Scene::GROUND, &plane, placement, Material::PLAIN, None);
        }
        if moving.is_empty() {
            return Err(Error::NothingMoves);
        }
        let (dynamic, kinematic): (Vec<_>, _) =
            moving.into_iter().partition(|&(body, _)| scene.bodies[body].kind == BodyKind::Dynamic);
        let traced = if dynamic.is_empty() { kinematic } else { dynamic };
        Ok(Self { asset, scene, traced, has_added_ground })
    }

    /// Whether a cook has made dynamic bodies of the asset's bones.
    pub fn is_ragdoll(asset: &Asset) -> bool {
        let mut hitboxes = asset.colliders.iter().filter(|collider| collider.is_cooked_hitbox());
        hitboxes.any(|it| asset.body_of(it.node).is_some_and(|body| body.kind == BodyKind::Dynamic))
    }

    pub fn dynamic_bodies(&self) -> usize {
        self.scene.bodies.iter().filter(|body| body.kind == BodyKind::Dynamic).count()
    }

    /// What is not played as the file has it.
    pub fn warnings(&self) -> Vec<String> {
        let is_loose_mesh = |collider: &&Collider| {
            matches!(collider.shape, Shape::Mesh(_))
                && self
                    .asset
                    .body_of(collider.node)
                    .is_some_and(|body| body.kind == BodyKind::Dynamic)
        };
        let hulls = self.asset.colliders.iter().filter(is_loose_mesh).map(|Collider { label, .. }| {
            format!("{label} is a triangle mesh on a dynamic body, so it collides as its convex hull")
        });
        let ground = self
            .has_added_ground
            .then(|| "it has nothing to land on, so a floor is put under the ragdoll".into());
        hulls.chain(ground).chain(self.asset.unsimulated.clone()).collect()
    }

    pub fn run(
        &self,
        settings: Settings,
        frames: u64,
        mut observer: Option<Observer>,
    ) -> Result<SolverStats> {
        let mut world = self.scene.start(settings);
        for frame in 0..=frames {
            if frame > 0 {
                world.step().map_err(|body| Error::BodyBlewUp { body: self.label(body), frame })?;
            }
            if let Some(observer) = &mut observer {
                let pose = |&(body, node): &(usize, usize)| {
                    self.pose(&*world, body, node, frame, settings.precision)
                };
                observer(frame, &Vec::from_iter(self.traced.iter().map(pose)))?;
            }
        }
        Ok(world.stats())
    }

    fn label(&self, body: usize) -> String {
        let found = self.traced.iter().find(|&&(index, _)| index == body);
        found.map_or("a kinematic one".into(), |&(_, node)| self.asset.label(node))
    }

    /// The engine follows a body's centre of mass; a trace shows its node.
    fn pose(
        &self,
        world: &dyn World,
        body: usize,
        node: usize,
        frame: u64,
        precision: Precision,
    ) -> NodePose {
        let start = self.scene.bodies[body].start;
        let origin = self.asset.nodes[node].world.translation;
        let now = world.state(body);
        let from_centre = start.rotation.inverse() * (origin - start.position);
        let position = if frame == 0 { origin } else { now.position + now.rotation * from_centre };
        let position =
            if precision == Precision::F32 { position.as_vec3().as_dvec3() } else { position };
        // A cooked body lies along its axes of inertia, and its art need not.
        let at_rest = self.asset.nodes[node].orientation;
        let rotation = match at_rest == start.rotation {
            true => now.rotation,
            false => now.rotation * start.rotation.inverse() * at_rest,
        };
        NodePose { instance: 0, node, position, rotation }
    }
}
