//! `drop`: a dynamic body settles on a plane, and its art should then touch the plane too.
//!
//! The value is the height of the art's lowest point over the colliders' lowest point, once the rigid
//! solver has put the body to sleep. It is positive where the art floats. The constants are by
//! judgement: they decide how soon the body rests, and the value depends only on the face it rests on.

use std::collections::BTreeMap;

use forge_asset::measure::Collision;
use forge_asset::physics::{Body, BodyKind, Material};
use forge_asset::{Asset, Collider, Piece, Shape};
use forge_geometry::{Aabb, Triangle};
use forge_sim::rigid::{Precision, Scene, Settings};
use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use crate::advice::Case;
use crate::check::{Check, Release};
use crate::finding::Finding;
use crate::inspection::Inspection;

impl Check {
    pub const DROP: Self = Self { is_sampled: true, ..Self::new("drop", Release(0, 1)) };
}

/// Ten seconds. A body that still rolls is measured where it is.
const MOST_TICKS: u64 = 600;
/// In diagonals: low enough that the body stays the way up that it was drawn.
const DROP_HEIGHT: f64 = 0.01;
/// In diagonals: the most slop, for bodies that are too small for the solver's default.
const LARGEST_SLOP: f64 = 0.002;
/// Stops round bodies from rocking for long.
const DAMPING: f64 = 0.5;

const FIX_FLOATING: &str = "the collider reaches below the art: shrink it";
const FIX_SINKING: &str = "the art reaches below the collider: extend it";

pub fn check(inspection: &Inspection) -> Vec<Finding> {
    let judge = |prop: &Prop| {
        let subject = inspection.asset.label(prop.body.subject);
        let diagonal = prop.pieces.iter().map(|piece| piece.diagonal).fold(0.0, f64::max);
        let budgets = inspection.budgets_for(&subject, prop.pieces.first().copied());
        let budget = budgets.fit(Check::DROP, &prop.colliders, diagonal);
        let (asset, colliders) = (inspection.asset, &prop.colliders);
        let case = Case { asset, budgets: &budgets, colliders, diagonal, is_track: false };
        match prop.finding(asset, &subject, budget) {
            Ok(finding) => finding.advised(&case),
            Err(error) => Finding::not_evaluable(&subject, Check::DROP, budget, &error.to_string()),
        }
    };
    props(inspection).par_iter().map(judge).collect()
}

#[derive(Debug, thiserror::Error)]
enum DropError {
    #[error(transparent)]
    Body(#[from] forge_sim::Error),
    #[error("the body blew up in the solver; check its mass and inertia")]
    BlewUp,
}

/// A dynamic body, with its art and its colliders.
struct Prop<'a> {
    body: &'a Body,
    pieces: Vec<&'a Piece>,
    colliders: Vec<&'a Collider>,
}

fn props<'a>(inspection: &Inspection<'a>) -> Vec<Prop<'a>> {
    let asset = inspection.asset;
    let dynamic_body = |node: usize| asset.body_of(node).filter(|b| b.kind == BodyKind::Dynamic);
    let mut by_node = BTreeMap::new();
    for piece in inspection.judged_pieces() {
        let is_trigger = inspection.coverage.first_holding(piece).is_some_and(|it| it.is_trigger);
        if let Some(body) = dynamic_body(piece.node).filter(|_| !is_trigger) {
            let empty = Prop { body, pieces: Vec::new(), colliders: Vec::new() };
            by_node.entry(body.node).or_insert(empty).pieces.push(piece);
        }
    }
    for collider in &asset.colliders {
        if let Some(prop) = dynamic_body(collider.node).and_then(|b| by_node.get_mut(&b.node)) {
            prop.colliders.push(collider);
        }
    }
    // A body without colliders is `missing`'s to report.
    by_node.into_values().filter(|prop| !prop.colliders.is_empty()).collect()
}

impl Prop<'_> {
    fn finding(&self, asset: &Asset, subject: &str, budget: f64) -> Result<Finding, DropError> {
        let collision = Collision::of(self.colliders.iter().map(|c| (&c.shape, c.world)), budget);
        let (moved, ticks) = self.settle(asset, collision.surface().bounds())?;
        // The ground is taken to be at the colliders' lowest point, which leaves out the solver's slop.
        let (ground, _) = lowest_corner(collision.surface().triangles().iter().copied(), moved);
        let art = self.pieces.iter().flat_map(|piece| piece.mesh.placed(piece.world));
        let (height, point) = lowest_corner(art, moved);
        let (fate, fix) =
            if height > ground { ("floats", FIX_FLOATING) } else { ("sinks", FIX_SINKING) };
        Ok(Finding {
            point: Some(point),
            samples: ticks,
            context: format!("the art {fate}, after {ticks} ticks"),
            ..Finding::measured(subject, Check::DROP, height - ground, budget, fix)
        })
    }

    /// How the body has moved when it sleeps, and the ticks that it took.
    fn settle(&self, asset: &Asset, bounds: Aabb) -> Result<(DAffine3, u64), DropError> {
        let mut scene = Scene::default();
        let under = bounds.centre().with_y(bounds.min.y - DROP_HEIGHT * bounds.diagonal());
        let plane = Shape::Plane { double_sided: false };
        let placement = DAffine3::from_translation(under);
        scene.add_collider(Scene::GROUND, &plane, placement, Material::PLAIN, None);

        // Whatever the file says, the body starts still, falls, and meets the ground.
        let still = Body {
            linear_velocity: DVec3::ZERO,
            angular_velocity: DVec3::ZERO,
            gravity_factor: 1.0,
            ..self.body.clone()
        };
        let unfiltered: Vec<Collider> =
            self.colliders.iter().map(|&c| Collider { filter: None, ..c.clone() }).collect();
        let body = scene.add_body(asset, &still, &Vec::from_iter(&unfiltered))?;

        let mut world = scene.start(Settings {
            precision: Precision::F64,
            slop: Settings::default().slop.min(LARGEST_SLOP * bounds.diagonal()),
            damping: DAMPING,
            ..Settings::default()
        });
        let mut ticks = 0;
        while ticks < MOST_TICKS && world.stats().sleeping == 0 {
            world.step().map_err(|_| DropError::BlewUp)?;
            ticks += 1;
        }
        let [start, end] = [scene.bodies[body].start, world.state(body)]
            .map(|state| DAffine3::from_rotation_translation(state.rotation, state.position));
        Ok((end * start.inverse(), ticks))
    }
}

/// The height of the corner that is lowest after `moved`, and where that corner was before.
fn lowest_corner(triangles: impl Iterator<Item = Triangle>, moved: DAffine3) -> (f64, DVec3) {
    let corners = triangles.flat_map(|triangle| triangle.0);
    let heights = corners.map(|corner| (moved.transform_point3(corner).y, corner));
    heights.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
}
