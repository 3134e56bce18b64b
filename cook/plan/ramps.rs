//! `stairs = "ramp"`: puts a ramp into the art of each flight, before that is cooked like any other.

use std::collections::BTreeMap;
use std::sync::Arc;

use forge_asset::measure::walk::{Flight, Scenery, flights};
use forge_asset::physics::BodyKind;
use forge_asset::{Asset, Piece, PieceId, Stairs};
use forge_geometry::{Mesh, Polygon, Triangle};
use rustc_hash::FxHashMap;

use crate::goal::{Brief, Recipe};
use crate::remark::{Note, Remark};

/// Instances share their ramps if those agree to this share of the mesh's diagonal.
const LIKENESS: f64 = 1e-5;

/// The asset with its ramps, or `None` if it gets none.
pub fn with_ramps(asset: &Asset, brief: &Brief, notes: &mut Vec<Remark<Note>>) -> Option<Asset> {
    let recipe = |piece: &Piece| brief.recipe(asset, piece).filter(|it| stays(asset, piece, it));
    let wants_ramp = |piece: &Piece| recipe(piece).filter(|it| it.stairs == Stairs::Ramp);
    let mut levels = Vec::new();
    for piece in asset.first_instances() {
        let level =
            wants_ramp(piece).and_then(|it| Some((asset.scene_of(piece), it.clearance.walker?)));
        levels.extend(level.filter(|level| !levels.contains(level)));
    }

    let is_asked = !levels.is_empty();
    let mut by_piece = BTreeMap::<PieceId, Vec<Flight>>::new();
    for (scene, walker) in levels {
        let is_there = |piece: &&Piece| asset.scene_of(piece) == scene && recipe(piece).is_some();
        let pieces: Vec<&Piece> = asset.pieces.iter().filter(is_there).collect();
        for flight in flights(&Scenery::of_art(&pieces), walker) {
            let is_its_own = |piece: &&Piece| {
                wants_ramp(piece).is_some_and(|it| it.clearance.walker == Some(walker))
            };
            let owner = flight.items().map(|item| pieces[item]).find(is_its_own);
            let Some(owner) = owner else { continue };
            if flight.gradient() <= walker.floor_gradient() {
                by_piece.entry(owner.id()).or_default().push(flight);
            } else {
                let degrees = libm::atan(flight.gradient()).to_degrees();
                notes.push(Remark::on(asset.label(owner.node), Note::StairsTooSteep { degrees }));
            }
        }
    }
    let count: usize = by_piece.values().map(Vec::len).sum();
    notes.extend(is_asked.then(|| Remark::on_file(Note::Ramps(count))));
    if count == 0 {
        return None;
    }

    let mut known = FxHashMap::default();
    let with_own_ramps = |piece: &Piece| {
        let Some(flights) = by_piece.get(&piece.id()) else { return piece.clone() };
        let may_be_mesh = recipe(piece).is_some_and(|it| it.may_be_mesh() && !it.shape.is_convex());
        let ramps = in_own_axes(piece, flights.iter().flat_map(Flight::ramp));
        let key = (Arc::as_ptr(&piece.mesh), fingerprint(&ramps, piece), may_be_mesh);
        // Convex parts are cut from a solid, which must stay closed.
        let hidden = flights.iter().filter(|_| may_be_mesh).flat_map(Flight::hidden);
        let first = known.entry(key).or_insert_with(|| ramped(piece, &ramps, hidden));
        Piece {
            mesh: first.mesh.clone(),
            double_sided: first.double_sided.clone(),
            bounds: first.mesh.bounds().transformed(piece.world),
            ..piece.clone()
        }
    };
    Some(asset.with_pieces(asset.pieces.iter().map(with_own_ramps).collect()))
}

fn stays(asset: &Asset, piece: &Piece, recipe: &Recipe) -> bool {
    recipe.body == BodyKind::Static
        && !recipe.is_trigger
        && piece.skin.is_none()
        && piece.world.matrix3.determinant() != 0.0
        && asset.is_static(piece.node)
        && asset.animated_above(piece.node).is_none()
}

/// In f32, as the rest of the mesh is.
fn in_own_axes(piece: &Piece, solids: impl Iterator<Item = Mesh>) -> Mesh {
    let mut all = Mesh::default();
    solids.for_each(|solid| all.append(&solid.transformed(piece.world.inverse())));
    all.vertices.iter_mut().for_each(|vertex| *vertex = vertex.as_vec3().as_dvec3());
    all
}

fn fingerprint(ramps: &Mesh, piece: &Piece) -> Vec<[i64; 3]> {
    let grain = LIKENESS * piece.mesh.bounds().diagonal();
    let rounded = ramps.vertices.iter().map(|vertex| (vertex / grain).round().as_i64vec3());
    let mut corners: Vec<[i64; 3]> = rounded.map(|corner| corner.to_array()).collect();
    corners.sort_unstable();
    corners.dedup();
    corners
}

/// The piece with the ramps, and without what is in the `hidden` solids. An edge that touches a ramp from
/// below would catch a character as if it stood out.
fn ramped(piece: &Piece, ramps: &Mesh, hidden: impl Iterator<Item = Mesh>) -> Piece {
    let hidden: Vec<Mesh> = hidden.map(|solid| solid.transformed(piece.world.inverse())).collect();
    let mut mesh = Mesh { vertices: piece.mesh.vertices.clone(), faces: Vec::new() };
    let mut double_sided = Vec::new();
    for (&face, &is_double_sided) in piece.mesh.faces.iter().zip(piece.double_sided.iter()) {
        let triangle = piece.mesh.triangle(face);
        // A wall that a ramp only runs along stays whole.
        let hides = |solid: &&Mesh| solid.holds_if_convex(triangle.centre());
        match hidden.iter().find(hides) {
            None => mesh.faces.push(face),
            Some(solid) => {
                for part in outside(triangle, solid) {
                    let corners = part.0.map(|corner| corner.as_vec3().as_dvec3());
                    mesh.append(&Mesh { vertices: corners.into(), faces: vec![[0, 1, 2]] });
                }
            }
        }
        double_sided.resize(mesh.faces.len(), is_double_sided);
    }
    mesh.append(ramps);
    double_sided.resize(mesh.faces.len(), false);
    Piece { mesh: Arc::new(mesh), double_sided: double_sided.into(), ..piece.clone() }
}

fn outside(triangle: Triangle, convex: &Mesh) -> Vec<Triangle> {
    let mut parts = Vec::new();
    let mut rest = Polygon::from(triangle);
    for face in convex.triangles() {
        let [below, above] = rest.split(&face.plane());
        parts.extend(above.triangles().filter(Triangle::has_area));
        rest = below;
    }
    parts
}
