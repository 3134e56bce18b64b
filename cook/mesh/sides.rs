//! Chooses the sides from which a mesh collider stops things. Godot collides with the front of a
//! triangle alone, so every side that is drawn and has air before it needs a front.
//!
//! In: a welded mesh, and the art with its solid. Out: the mesh with its faces turned out of the solid, and
//! the faces that need both windings. That is decided for a whole manifold patch, since a simplified face may
//! come to cover any part of its patch.

use forge_geometry::{Art, Mesh, UnionFind};

/// This many faces of a closed patch are tried for air behind them. Chosen by judgement: such a patch is in
/// the air all over or nowhere, but for what other shells bury.
const SAMPLES: usize = 32;
/// In diagonals: ten times the radius of a weld. The two distances below are shares of it.
const SCALE_SHARE: f64 = 1e-4;
/// The step off a face of the art at which the solid is asked: a millionth of the diagonal, which clears the
/// rounding of f32.
const STEP_SHARE: f64 = 0.01;
/// How near a welded face the art that it came from is: the radius of a weld.
const REACH_SHARE: f64 = 0.1;

/// Turns the faces that look into their solid. Returns, for each face, whether it needs both windings.
pub fn choose(mesh: &mut Mesh, art: &Art) -> Vec<bool> {
    let probe = SideTest { art, scale: SCALE_SHARE * art.surface.bounds().diagonal() };
    if art.solid().has_turned_faces() {
        for face in 0..mesh.faces.len() {
            if probe.solid_sides(mesh, face) == [true, false] {
                mesh.faces[face].swap(1, 2);
            }
        }
    }

    let mut is_two_sided = vec![false; mesh.faces.len()];
    for patch in patches(mesh) {
        if !probe.may_be_met_from_behind(mesh, &patch) {
            continue;
        }
        let in_air: Vec<usize> =
            patch.faces.iter().copied().filter(|&face| probe.is_in_air(mesh, face)).collect();
        // A patch that is mostly the skin of a solid is not doubled for the sake of a flap.
        let is_flap = 2 * in_air.len() < patch.faces.len();
        if is_flap {
            detach(mesh, &in_air);
        }
        let doubled = if is_flap { in_air } else { patch.faces };
        doubled.into_iter().for_each(|face| is_two_sided[face] = true);
    }
    is_two_sided
}

/// Asks the art about the faces of the welded mesh.
struct SideTest<'a> {
    art: &'a Art,
    /// In metres.
    scale: f64,
}

impl SideTest<'_> {
    /// Whether there is solid before the face, and behind it.
    fn solid_sides(&self, mesh: &Mesh, face: usize) -> [bool; 2] {
        let triangle = mesh.triangle(mesh.faces[face]);
        // From the art's own face, which the weld may have left.
        let point = self.art.surface.nearest(triangle.centre(), 0).point;
        let step = triangle.normal() * (STEP_SHARE * self.scale);
        [point + step, point - step].map(|side| self.art.solid().contains(side))
    }

    fn is_in_air(&self, mesh: &Mesh, face: usize) -> bool {
        self.solid_sides(mesh, face) == [false, false]
    }

    fn is_met_behind(&self, mesh: &Mesh, face: usize) -> bool {
        let triangle = mesh.triangle(mesh.faces[face]);
        self.art.is_met_from(triangle.centre(), -triangle.normal(), REACH_SHARE * self.scale)
    }

    fn may_be_met_from_behind(&self, mesh: &Mesh, patch: &Sheet) -> bool {
        let mut sampled = patch.faces.iter().step_by(patch.faces.len() / SAMPLES + 1);
        if patch.is_closed && !sampled.any(|&face| self.is_in_air(mesh, face)) {
            return false;
        }
        patch.has_mixed_winding || patch.faces.iter().any(|&face| self.is_met_behind(mesh, face))
    }
}

/// Gives the faces vertices of their own, so that a flap on a solid is a patch of its own.
fn detach(mesh: &mut Mesh, faces: &[usize]) {
    let flap = mesh.part(faces.iter().copied());
    let start = mesh.vertices.len() as u32;
    mesh.vertices.extend(flap.vertices);
    for (&face, corners) in faces.iter().zip(flap.faces) {
        mesh.faces[face] = corners.map(|corner| corner + start);
    }
}

/// Faces that are joined by edges with just two faces.
struct Sheet {
    faces: Vec<usize>,
    is_closed: bool,
    has_mixed_winding: bool,
}

fn patches(mesh: &Mesh) -> Vec<Sheet> {
    let mut sets = UnionFind::new(mesh.faces.len());
    let mut is_against_neighbour = vec![false; mesh.faces.len()];
    let mut is_on_border = vec![false; mesh.faces.len()];
    for uses in mesh.edge_uses().chunk_by(|a, b| a.ends == b.ends) {
        if let [a, b] = uses {
            sets.join(a.face as usize, b.face as usize);
            is_against_neighbour[a.face as usize] |= a.is_forward == b.is_forward;
        } else {
            uses.iter().for_each(|edge| is_on_border[edge.face as usize] = true);
        }
    }
    let patch = |faces: Vec<usize>| Sheet {
        is_closed: !faces.iter().any(|&face| is_on_border[face]),
        has_mixed_winding: faces.iter().any(|&face| is_against_neighbour[face]),
        faces,
    };
    sets.groups().into_iter().map(patch).collect()
}
