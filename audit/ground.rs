//! Ground colliders that are thick on purpose, so that nothing fast falls through them.
//!
//! In: an artist's static convex collider that is wide and flat, and its art. Out: the *earth* under that art, as a watertight
//! solid. Nothing can reach the earth, so the collider may fill it. A collider that holds a cellar or a cave is no such ground, and
//! neither is one that only wraps its art.

use forge_asset::measure::surface_of;
use forge_asset::{Asset, Collider, Piece, Shape};
use forge_geometry::{Aabb, Polytope, Surface, Triangle, open_edges};
use glam::DVec3;

// In metres, and by judgement.
/// A narrower shape is a prop, which may be put on top of something.
const LEAST_WIDTH: f64 = 4.0;
/// A floor that lies less far under the collider's top is the buried rim of a mesh, and no cellar, unless it has a ceiling
/// with room to crawl under.
const LEAST_HEADROOM: f64 = 1.2;
const LEAST_CRAWL_SPACE: f64 = 0.25;
/// The earth reaches this far past each edge of the art. That closes the cracks between meshes, and takes in a side of the collider
/// that is flush with the art's edge.
const SKIRT: f64 = 0.05;

/// Of 10°. A cellar's floor is level, and the inside of a tyre that is half buried is not.
const LEVEL_COSINE: f64 = 0.985;

/// By its own shape, whatever it holds.
pub fn may_be_ground(asset: &Asset, collider: &Collider) -> bool {
    let size = bounds_of(collider).size();
    matches!(collider.shape, Shape::Primitive(_) | Shape::Hull(_))
        && collider.is_authored()
        && asset.is_static(collider.node)
        && !asset.is_robot
        && size.x.min(size.z) >= size.y.max(LEAST_WIDTH)
}

pub fn is_ground(asset: &Asset, collider: &Collider) -> bool {
    may_be_ground(asset, collider)
        && reaches_under_the_art(asset, collider)
        && !holds_a_cellar(asset, collider)
}

/// Whether a corner of its lower half is clear of all art, as none of a hull's is that was made of that art.
fn reaches_under_the_art(asset: &Asset, collider: &Collider) -> bool {
    let corners = match &collider.shape {
        Shape::Hull(hull) => hull.boundary.vertices.clone(),
        shape => Polytope::from(shape.bounds()).corners().to_vec(),
    };
    let is_clear = |corner: DVec3| {
        let near = Aabb::around([corner]).grown(SKIRT);
        let mut faces = asset.pieces_in(near).flat_map(|piece| piece.mesh.placed(piece.world));
        faces.all(|face| face.distance_squared(corner) > SKIRT * SKIRT)
    };
    let middle = bounds_of(collider).centre().y;
    let placed = corners.into_iter().map(|corner| collider.world.transform_point3(corner));
    placed.filter(|corner| corner.y < middle).any(is_clear)
}

/// A level floor inside the collider that has art over its middle: any art if it is deep, and else a ceiling. A sloping one counts
/// if it has headroom under a ceiling. One that is open to the sky shows as an error of the collider's top.
fn holds_a_cellar(asset: &Asset, collider: &Collider) -> bool {
    let bounds = bounds_of(collider);
    let deep = Aabb { min: bounds.min, max: bounds.max - DVec3::Y * LEAST_CRAWL_SPACE };
    let is_fixture =
        |piece: &&Piece| asset.scene_of(piece) == collider.scene && asset.is_static(piece.node);
    if !asset.pieces_in(deep).any(|piece| is_fixture(&piece)) {
        return false;
    }
    let art = surface_of(asset.pieces_in(column_over(bounds)).filter(is_fixture));
    let is_covered = |floor: Triangle| {
        let cover = art.cast(floor.centre() + DVec3::Y * SKIRT, DVec3::Y, f64::MAX);
        cover.is_some_and(|cover| {
            let is_ceiling = art.triangles()[cover.slot].normal().y < 0.0;
            let has_ceiling = |room: f64| is_ceiling && cover.distance + SKIRT >= room;
            let is_deep = floor.bounds().min.y <= bounds.max.y - LEAST_HEADROOM;
            match floor.normal().y >= LEVEL_COSINE {
                true => is_deep || has_ceiling(LEAST_CRAWL_SPACE),
                false => is_deep && has_ceiling(LEAST_HEADROOM),
            }
        })
    };
    floors_in(&art, deep).any(is_covered)
}

/// Under the floors of `pieces`. The skirts lie `margin` lower, so that a top which overhangs the art's edge still counts.
pub fn earth_under(pieces: &[&Piece], collider: &Collider, margin: f64) -> Vec<Triangle> {
    let bounds = bounds_of(collider);
    let column = column_over(bounds).grown(margin);
    let art = surface_of(pieces.iter().copied().filter(|piece| piece.bounds.overlaps(&column)));
    let floors = Vec::from_iter(floors_in(&art, column));
    let bottom = art.bounds().min.y.min(bounds.min.y) - 1.0;

    let mut earth = extruded(&floors, bottom);
    for [from, to] in open_edges(&floors) {
        let along = (to - from).with_y(0.0).normalize_or_zero() * SKIRT;
        let (aside, down) = (along.cross(DVec3::Y), DVec3::Y * margin);
        let (start, end) = (from - along - down, to + along - down);
        let corners = [start + aside, end + aside, end - aside, start - aside];
        let skirt = [[0, 1, 2], [0, 2, 3]].map(|half| Triangle(half.map(|corner| corners[corner])));
        earth.extend(extruded(&skirt, bottom));
    }
    earth
}

fn bounds_of(collider: &Collider) -> Aabb {
    collider.shape.bounds().transformed(collider.world)
}

fn column_over(bounds: Aabb) -> Aabb {
    Aabb { max: bounds.max.with_y(f64::INFINITY), ..bounds }
}

/// The faces that look up at all.
fn floors_in(art: &Surface, region: Aabb) -> impl Iterator<Item = Triangle> {
    art.slots_in(region)
        .map(|slot| art.triangles()[slot])
        .filter(|face| face.scaled_normal().y > 0.0)
}

/// The solid between some floors and the height `bottom`.
fn extruded(floors: &[Triangle], bottom: f64) -> Vec<Triangle> {
    let lowered = |point: DVec3| point.with_y(bottom);
    let wall = |[from, to]: [DVec3; 2]| {
        [Triangle([to, from, lowered(from)]), Triangle([to, lowered(from), lowered(to)])]
    };
    let undersides = floors.iter().map(|floor| Triangle(floor.0.map(lowered)).reversed());
    floors
        .iter()
        .copied()
        .chain(undersides)
        .chain(open_edges(floors).into_iter().flat_map(wall))
        .collect()
}
