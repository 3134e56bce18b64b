//! The colliders that an artist gave a prop, as they are written into its new body.

use std::sync::Arc;

use forge_asset::additions::NewCollider;
use forge_asset::physics::{Material, Substance};
use forge_asset::{Collider, Provenance, Shape};

use super::bodies::Fitted;
use super::verify::Promise;
use crate::plan::Rehoused;

impl<'a> Fitted<'a> {
    /// `ruled` is what the rules say that it is made of, which comes before what the artist said.
    pub fn rehoused(rehoused: &Rehoused<'a>, ruled: &Substance) -> Self {
        let collider = |(authored, shape): &(&Collider, Shape)| NewCollider {
            art: authored.owner.map(|_| rehoused.piece.node),
            instance: None,
            world: authored.world,
            shape: shape.clone(),
            provenance: Arc::new(Provenance {
                authored: true,
                shared: authored.owner.is_none(),
                ..Provenance::default()
            }),
            substance: Arc::new(substance(authored, ruled.clone())),
        };
        let promise = Promise {
            pieces: [rehoused.piece].into(),
            tolerance: None,
            ball: None,
            reach: None,
            first: 0,
            count: 0,
        };
        Fitted { promise, colliders: rehoused.shapes.iter().map(collider).collect() }
    }
}

fn substance(authored: &Collider, mut ruled: Substance) -> Substance {
    if authored.material != Material::PLAIN {
        ruled.friction = ruled.friction.or(Some(authored.material.dynamic_friction));
        ruled.restitution = ruled.restitution.or(Some(authored.material.restitution));
    }
    if let Some(filter) = authored.filter.as_ref().filter(|_| ruled.filter().is_none()) {
        ruled.layers.clone_from(&filter.collision_systems);
        ruled.collides_with.clone_from(&filter.collide_with_systems);
        ruled.passes_through.clone_from(&filter.not_collide_with_systems);
    }
    ruled
}
