//! The surface that is cut into convex parts: the art's solids, each on its own, and then its sheets.

use std::ops::Range;

use forge_geometry::distance::{Exposure, first_escape};
use forge_geometry::solid::Lump;
use forge_geometry::{Art, Mesh, Surface, Triangle};

use super::form::Solidity;
use super::ground::Ground;
use super::patches::{Patch, flat_patches};
use super::terms::{Aim, Terms};
use crate::mesh::{self, weld};

/// Art with more triangles than this is cut in a simplified copy. By judgement.
const MOST_PLAIN_TRIANGLES: usize = 3000;
/// In tolerances: the error of that copy, and of one that is only welded. The rest is left to the shapes.
const SIMPLIFIED_ERROR: f64 = 0.2;
const WELDED_ERROR: f64 = 0.01;
/// Under a budget of parts, the copy may be a whole default tolerance off. By judgement: it trades
/// time against the least error that many hulls can reach.
const BUDGET_ERROR: f64 = 1.0;
/// In tolerances. A hull across a right-angled corner between narrower walls nearly fits.
const NARROWEST_WALL: f64 = 4.0;

pub struct Skin {
    /// Solids face outward.
    pub mesh: Mesh,
    pub groups: Vec<Group>,
    /// How far it may be from the art.
    pub error: f64,
    pub is_simplified: bool,
}

pub struct Group {
    pub faces: Range<usize>,
    /// The watertight boundary of what these faces hold; empty for sheets.
    pub inside: Surface,
}

impl Skin {
    pub fn of(art: &Art, terms: Terms, aim: Aim, grounds: &[Ground]) -> Self {
        let tolerance = terms.fineness();
        let is_simplified = art.faces().len() > MOST_PLAIN_TRIANGLES;
        let allowance = match aim {
            Aim::FewestParts => SIMPLIFIED_ERROR * tolerance,
            Aim::LeastError => {
                (BUDGET_ERROR * terms.tolerance).min(SIMPLIFIED_ERROR * terms.passages.least_room())
            }
        };
        let solids =
            art.solid().lumps().iter().map(|lump| (faces_of(art, lump), lump.boundary.clone()));
        let mut skin =
            Self { mesh: Mesh::default(), groups: Vec::new(), error: 0.0, is_simplified };
        for (faces, inside) in solids.chain([(sheets(art, tolerance), Vec::new())]) {
            let welded = weld(Mesh::of(faces), terms.space, tolerance);
            let mut mesh = welded.mesh;
            if mesh.faces.is_empty() {
                continue;
            }
            skin.error = skin.error.max(if is_simplified { allowance } else { welded.moved });
            if is_simplified {
                let standing = Vec::from_iter(
                    grounds.iter().filter(|it| mesh.vertices.iter().any(|&v| it.touches(v))),
                );
                mesh = mesh::within(mesh, terms.space, allowance - WELDED_ERROR * tolerance);
                standing
                    .into_iter()
                    .for_each(|ground| stand_on(&mut mesh, ground, terms, allowance));
            }
            if !inside.is_empty() {
                skin.add(&mesh, inside);
                continue;
            }
            let sets = if aim == Aim::FewestParts { walls_apart(&mesh, terms) } else { vec![mesh] };
            sets.iter().flat_map(Mesh::islands).for_each(|island| skin.add(&island, Vec::new()));
        }
        skin
    }

    pub fn solid_faces(&self) -> impl Iterator<Item = Triangle> {
        let solids = self.groups.iter().filter(|group| !group.inside.is_empty());
        solids
            .flat_map(|group| group.faces.clone())
            .map(|face| self.mesh.triangle(self.mesh.faces[face]))
    }

    fn add(&mut self, mesh: &Mesh, inside: Vec<Triangle>) {
        let start = self.mesh.faces.len();
        self.mesh.append(mesh);
        self.groups
            .push(Group { faces: start..self.mesh.faces.len(), inside: Surface::new(inside) });
    }
}

/// Simplifying may have lifted a base off the ground or sunk it, by up to `allowance`. This puts back the
/// corners of the base, what is under the ground, and the lowest vertices.
fn stand_on(mesh: &mut Mesh, ground: &Ground, terms: Terms, allowance: f64) {
    let (lowest, _) = ground.plane.span(&mesh.vertices);
    for vertex in &mut mesh.vertices {
        let settled = || ground.settle(*vertex, lowest.max(0.0) + ground.band);
        *vertex =
            terms.space.snap(ground.corner_near(*vertex, 1.5 * allowance).unwrap_or_else(settled));
    }
}

/// Each wide flat patch of some sheets, and then the rest. A hull across two walls would fill the corner
/// between them, and cuts by planes find that out only after many slivers.
fn walls_apart(sheets: &Mesh, terms: Terms) -> Vec<Mesh> {
    // No box fits a lone triangle.
    let least_faces = if terms.solidity == Solidity::Hulls { 1 } else { 2 };
    let is_wall = |patch: &Patch| {
        patch.width > NARROWEST_WALL * terms.tolerance && patch.faces.len() >= least_faces
    };
    let (walls, rest): (Vec<Patch>, Vec<Patch>) =
        flat_patches(sheets).into_iter().partition(is_wall);
    if walls.len() > MOST_PLAIN_TRIANGLES {
        return vec![sheets.clone()];
    }
    let rest: Vec<usize> = rest.into_iter().flat_map(|patch| patch.faces).collect();
    let groups = walls.into_iter().map(|wall| wall.faces).chain([rest]);
    groups.filter(|faces| !faces.is_empty()).map(|faces| sheets.part(faces)).collect()
}

fn faces_of(art: &Art, lump: &Lump) -> Vec<Triangle> {
    let outward = |&(face, is_inward): &(u32, bool)| {
        let triangle = art.faces()[face as usize].triangle;
        if is_inward { triangle.reversed() } else { triangle }
    };
    lump.faces.iter().map(outward).chain(lump.caps.iter().copied()).collect()
}

/// The faces that bound no solid, less those that lie on one or in one, as a second copy does.
fn sheets(art: &Art, tolerance: f64) -> Vec<Triangle> {
    let mut is_in_lump = vec![false; art.faces().len()];
    for &(face, _) in art.solid().lumps().iter().flat_map(|lump| &lump.faces) {
        is_in_lump[face as usize] = true;
    }
    let solid = art.solid().fillable();
    let exposure = Exposure::new(art.nudge(tolerance)).without_inside(solid);
    let stands_out = |face: &Triangle| {
        solid.is_empty()
            || first_escape([*face], solid, &exposure, WELDED_ERROR * tolerance).is_some()
    };
    let others = art.faces().iter().zip(is_in_lump).filter(|(_, is_in_lump)| !is_in_lump);
    others.map(|(face, _)| face.triangle).filter(stands_out).collect()
}
