//! The surface that is cut into convex parts: the art's solids, each on its own, and then its sheets.

use std::sync::OnceLock;

use forge_geometry::distance::{Exposure, first_escape};
use forge_geometry::solid::Lump;
use forge_geometry::{Art, Mesh, Surface, Triangle};
use rayon::prelude::*;

use super::form::Solidity;
use super::parameters::TUNED;
use super::patches::{COPLANAR_COSINE, Patch, flat_patches};
use super::problem::Problem;
use crate::mesh::weld;

/// In finenesses: a sheet that is this near a solid is a second copy of its face, and welding moves nothing farther.
pub const WELDED_ERROR: f64 = 0.01;

/// One solid, wall or island of sheets.
pub struct Group<'a> {
    /// Solids face outward. Each has whether it is a floor.
    pub faces: Vec<(Triangle, bool)>,
    /// `None` for sheets.
    lump: Option<&'a Lump>,
    inside: OnceLock<Surface>,
}

impl Group<'_> {
    pub fn is_sheet(&self) -> bool {
        self.lump.is_none()
    }

    /// The boundary of what these faces hold.
    pub fn inside(&self) -> &Surface {
        self.inside.get_or_init(|| match self.lump {
            Some(Lump { boundary: Some(boundary), .. }) => Surface::new(boundary.iter().copied()),
            Some(_) => Surface::new(self.faces.iter().map(|&(face, _)| face)),
            None => Surface::new([]),
        })
    }
}

pub fn groups<'a>(problem: &Problem<'a>) -> Vec<Group<'a>> {
    let art = problem.art;
    let group = |faces: Vec<Triangle>, lump: Option<&'a Lump>| Group {
        faces: with_floors(problem, faces),
        lump,
        inside: OnceLock::new(),
    };
    let solids = art.solid().lumps().iter().map(|lump| group(faces_of(art, lump), Some(lump)));

    let sheets =
        weld(Mesh::of(sheets(art, problem.fineness)), problem.terms.space, problem.fineness).mesh;
    let islands = walls_apart(problem, &sheets).into_iter().flat_map(|set| set.islands());
    let sheets = islands.map(|island| group(island.triangles().collect(), None));
    solids.chain(sheets).filter(|group| !group.faces.is_empty()).collect()
}

/// Each wide flat patch of some sheets, and then the rest. A hull across two walls would fill the corner
/// between them, and cuts by planes find that out only after many slivers.
fn walls_apart(problem: &Problem, sheets: &Mesh) -> Vec<Mesh> {
    // No box fits a lone triangle.
    let least_faces = if problem.terms.solidity == Solidity::Hulls { 1 } else { 2 };
    let is_wall = |patch: &Patch| {
        patch.width > TUNED.narrowest_wall * problem.fineness && patch.faces.len() >= least_faces
    };
    let (walls, rest): (Vec<Patch>, Vec<Patch>) =
        flat_patches(sheets).into_iter().partition(is_wall);

    let rest: Vec<usize> = rest.into_iter().flat_map(|patch| patch.faces).collect();
    let groups = walls.into_iter().map(|wall| wall.faces).chain([rest]);
    groups.filter(|faces| !faces.is_empty()).map(|faces| sheets.part(faces)).collect()
}

/// Each face, with whether it is part of a wide level patch that faces up.
fn with_floors(problem: &Problem, faces: Vec<Triangle>) -> Vec<(Triangle, bool)> {
    let Some(tolerance) = problem.ridge().and(problem.terms.tolerance) else {
        return faces.into_iter().map(|face| (face, false)).collect();
    };
    let (level, others): (Vec<_>, Vec<_>) =
        faces.into_iter().partition(|face| face.normal().dot(problem.up) > COPLANAR_COSINE);
    let level = weld(Mesh::of(level), problem.terms.space, problem.fineness).mesh;

    let mut marked = Vec::from_iter(others.into_iter().map(|face| (face, false)));
    for Patch { faces, width } in flat_patches(&level) {
        let is_floor = width > TUNED.narrowest_floor * tolerance;
        marked.extend(faces.into_iter().map(|face| (level.triangle(level.faces[face]), is_floor)));
    }
    marked
}

fn faces_of(art: &Art, lump: &Lump) -> Vec<Triangle> {
    let outward = |&(face, is_inward): &(u32, bool)| {
        let triangle = art.face(face as usize).triangle;
        if is_inward { triangle.reversed() } else { triangle }
    };
    lump.faces
        .iter()
        .map(outward)
        .chain(lump.caps.iter().copied())
        .filter(Triangle::has_area)
        .collect()
}

/// The faces that bound no solid, less those that lie on one or in one, as a second copy does.
fn sheets(art: &Art, fineness: f64) -> Vec<Triangle> {
    let mut is_in_lump = vec![false; art.faces().len()];
    for &(face, _) in art.solid().lumps().iter().flat_map(|lump| &lump.faces) {
        is_in_lump[face as usize] = true;
    }
    let solid = art.solid().fillable();
    let exposure = Exposure::new(art.nudge(fineness)).without_inside(solid);
    let stands_out = |face: &Triangle| {
        solid.is_empty()
            || first_escape([*face], solid, &exposure, WELDED_ERROR * fineness).is_some()
    };

    let others = (0..is_in_lump.len())
        .into_par_iter()
        .map(|face| art.face(face))
        .zip(is_in_lump)
        .filter(|(_, is_in_lump)| !is_in_lump);
    others.map(|(face, _)| face.triangle).filter(stands_out).collect()
}
