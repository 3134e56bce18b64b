//! The shapes that Godot 4.6 builds, in Jolt and in Godot Physics. After `GLTFPhysicsShape::from_dictionary`.

use forge_asset::measure::walk::{Contact, Scenery, flights};
use forge_asset::measure::{ArtView, Collision};
use forge_asset::physics::BodyKind;
use forge_asset::{Collider, Coverage, Piece, Shape, Walker, readable};
use forge_geometry::{Aabb, Primitive, Side, Surface, Transform, Triangle, greatest_stretch};
use glam::DVec3;
use serde_json::Value;

use super::reading::{COOK_AGAIN, Departure, Misreading, OMI, Reading, fix_for};
use crate::gltf::engines::Recook;

/// What `GLTFPhysicsShape` starts from, in metres.
const DEFAULT_RADIUS: f64 = 0.5;
const DEFAULT_HEIGHT: f64 = 2.0;
/// `ConvexHullShapeSettings::mHullTolerance`, in the shape's own unit.
const JOLT_HULL_TOLERANCE: f64 = 1e-3;
/// Each side of about this many faces of a piece is tried.
const SAMPLED_FACES: usize = 2000;
/// A face that is within 3° of edge on to a side does not have its back to it.
const EDGE_ON_COSINE: f64 = -0.05;

pub(super) fn misshapen(reading: &mut Reading, collider: &Collider) {
    let stretch = greatest_stretch(collider.world.matrix3);
    let is_dynamic =
        reading.asset.body_of(collider.node).is_some_and(|body| body.kind == BodyKind::Dynamic);
    let bake_scale = fix_for(collider, COOK_AGAIN, "apply the node's scale to the shape");
    if Transform::of(collider.world).is_none() {
        let built = Transform::nearest(collider.world).affine().matrix3;
        let error = greatest_stretch(built - collider.world.matrix3)
            * collider.shape.bounds().diagonal()
            / 2.0;
        reading.report_collider(collider, Some(error), "loses its shear in Jolt", bake_scale);
    }
    match &collider.shape {
        Shape::Mesh(_) if is_dynamic => {
            let fix = fix_for(
                collider,
                Recook::AsConvexParts,
                "delete this collider and run `forge cook`",
            );
            reading.report_collider(
                collider,
                None,
                "is a triangle mesh on a dynamic body, which passes through other meshes",
                fix,
            );
        }
        Shape::Mesh(_) if collider.world.matrix3.determinant() < 0.0 => {
            reading.report_collider(
                collider,
                None,
                "is mirrored, so it faces the other way in Godot Physics",
                bake_scale,
            );
        }
        Shape::Hull(_) if stretch > 1.001 => {
            let error = JOLT_HULL_TOLERANCE * stretch;
            reading.report_collider(
                collider,
                Some(error),
                "is scaled up, and so is the millimetre to which Jolt builds a hull",
                bake_scale,
            );
        }
        Shape::Plane { .. } => {
            reading.report_collider(
                collider,
                None,
                "is a plane, which it does not read",
                "use a box",
            );
        }
        Shape::Primitive(primitive) => round_shape(reading, collider, primitive),
        Shape::Mesh(_) | Shape::Hull(_) => {}
    }
}

fn round_shape(reading: &mut Reading, collider: &Collider, meant: &Primitive) {
    let stretch = greatest_stretch(collider.world.matrix3);
    if !matches!(meant, Primitive::Box { .. }) && meant.placed(collider.world.matrix3).is_none() {
        let scale = Transform::nearest(collider.world).scale.abs();
        let error = (scale.max_element() - scale.min_element()) * meant.half_extents().x / 2.0;
        let fix = "give the shape an even scale, or use a hull";
        reading.report_collider(
            collider,
            Some(error),
            "is stretched out of round, which Jolt cannot build",
            fix,
        );
    }
    let (Primitive::Capsule { radius_bottom, radius_top, .. }
    | Primitive::Cylinder { radius_bottom, radius_top, .. }) = *meant
    else {
        return;
    };
    let written = dimensions(reading, collider.node, meant.name());
    let radius = written["radius"].as_f64().unwrap_or(DEFAULT_RADIUS);
    let height = written["height"].as_f64().unwrap_or(DEFAULT_HEIGHT);
    // A capsule that is set shorter than it is wide shrinks its radius to suit.
    let radius =
        if matches!(meant, Primitive::Capsule { .. }) { radius.min(height / 2.0) } else { radius };
    let errors = DVec3::new(
        radius - radius_bottom,
        radius - radius_top,
        height / 2.0 - meant.half_extents().y,
    );
    let error = errors.abs().max_element() * stretch;
    if error > 1e-6 * radius {
        let how = format!(
            "gets a radius of {} and a whole height of {}",
            readable(radius * stretch),
            readable(height * stretch)
        );
        let fix = fix_for(
            collider,
            COOK_AGAIN,
            "give the OMI shape one `radius`, and a capsule its `height` from tip to tip",
        );
        reading.report_collider(collider, Some(error), &how, fix);
    }
}

/// Of the node's OMI shape, in any edition.
fn dimensions<'a>(reading: &Reading<'a>, node: usize, kind: &str) -> &'a Value {
    let lists = &reading.asset.document.json["extensions"];
    let old = reading.extension(node, "OMI_collider");
    let shape_of = |key: &str| reading.extension(node, OMI)[key]["shape"].as_f64();
    let shape = match (shape_of("collider").or(shape_of("trigger")), old["collider"].as_f64()) {
        (Some(index), _) => &lists["OMI_physics_shape"]["shapes"][index as usize],
        (None, Some(index)) => &lists["OMI_collider"]["colliders"][index as usize],
        (None, None) => old,
    };
    shape.get(kind).unwrap_or(shape)
}

/// A triangle mesh is solid from the front alone, whatever the material says.
pub(super) fn one_sided(reading: &mut Reading, coverage: &Coverage) {
    let asset = reading.asset;
    let scene = asset.default_scene;
    let (alone, sharing): (Vec<&Piece>, Vec<&Piece>) = asset
        .pieces
        .iter()
        .filter(|piece| asset.scene_of(piece) == scene)
        .partition(|piece| !coverage.own(piece).is_empty());
    for piece in alone {
        open_sides(reading, &[piece], &coverage.own(piece));
    }
    let mut shared: Vec<&Collider> =
        sharing.iter().flat_map(|piece| coverage.shared(piece)).collect();
    shared.sort_by_key(|&collider| std::ptr::from_ref(collider));
    shared.dedup_by_key(|collider| std::ptr::from_ref(*collider));
    open_sides(reading, &sharing, &shared);
}

fn open_sides(reading: &mut Reading, pieces: &[&Piece], colliders: &[&Collider]) {
    let Some(mesh) = colliders.iter().find(|collider| matches!(collider.shape, Shape::Mesh(_)))
    else {
        return;
    };
    let art = ArtView::new(reading.asset, pieces).in_world();
    let collision = Collision::of(
        colliders.iter().map(|it| (&it.shape, it.world)),
        (reading.budget)(pieces[0].node),
    );
    let made_for = colliders.iter().filter_map(|it| it.provenance.as_ref()).find(|it| it.contact);
    let walker = made_for.and_then(|it| it.walker).filter(Walker::is_sound);
    let mut touched = vec![Vec::new(); pieces.len()];
    // Steps may lie under a ramp, which faces another way.
    let stairs = walker.iter().flat_map(|&walker| flights(&Scenery::of_art(pieces), walker));
    let ramps = Vec::from_iter(stairs.flat_map(|flight| flight.envelope()));
    let is_clear = |side: &Side| !ramps.iter().any(|it| it.holds_if_convex(side.triangle.centre()));
    for side in walker.iter().flat_map(|&walker| Contact::of(&art, walker).sides).filter(is_clear) {
        touched[art.face(side.face).piece as usize].push(side);
    }
    for (piece, touched) in pieces.iter().zip(touched) {
        let budget = (reading.budget)(piece.node);
        let step = 0.01 * art.nudge(budget).max(1e-4 * piece.diagonal);
        let is_open = |&(point, side): &(DVec3, DVec3)| {
            faces_away(collision.surface(), point, side, budget)
                && art.is_drawn_toward(point, side, step)
                && !art.solid().contains(point + side * step)
                && !collision.holds(point + side * step)
        };
        let faces = if walker.is_some() { touched.len() } else { piece.mesh.faces.len() };
        let stride = faces / SAMPLED_FACES + 1;
        // Each face that is tried, and whether it is open.
        let sampled: Vec<(Triangle, bool)> = if walker.is_some() {
            let try_side = |Side { triangle, approach, .. }: Side| {
                (triangle, faces_away(collision.surface(), triangle.centre(), approach, budget))
            };
            touched.into_iter().step_by(stride).map(try_side).collect()
        } else {
            let try_face = |face: Triangle| {
                (
                    face,
                    [face.normal(), -face.normal()].iter().any(|&it| is_open(&(face.centre(), it))),
                )
            };
            piece.mesh.placed(piece.world).step_by(stride).map(try_face).collect()
        };
        let open = sampled.iter().filter(|(_, is_open)| *is_open);
        let (points, areas): (Vec<DVec3>, Vec<f64>) =
            open.map(|(face, _)| (face.centre(), face.area())).unzip();
        // Detail that is narrower than the budget may have been simplified away, with the way that it faced.
        let width = (areas.iter().sum::<f64>() * stride as f64).sqrt();
        let share =
            areas.iter().sum::<f64>() / sampled.iter().map(|(face, _)| face.area()).sum::<f64>();
        if share > 0.01 {
            reading.found.push(Misreading {
                node: Some(piece.node),
                departure: Departure::By(width),
                point: points.first().copied(),
                reading: format!("{} stops nothing from a side that is drawn; sampled", mesh.label),
                fix: fix_for(
                    mesh,
                    COOK_AGAIN,
                    "give the collider both windings there, or delete it and run `forge cook`",
                ),
            });
        }
    }
}

/// Whether there are triangles within `reach` of the point, and all have their backs to `side`.
fn faces_away(surface: &Surface, point: DVec3, side: DVec3, reach: f64) -> bool {
    let near =
        surface.slots_in(Aabb::around([point]).grown(reach)).map(|slot| surface.triangles()[slot]);
    let mut near =
        near.filter(|triangle| triangle.distance_squared(point) <= reach * reach).peekable();
    near.peek().is_some() && near.all(|triangle| triangle.normal().dot(side) < EDGE_ON_COSINE)
}
