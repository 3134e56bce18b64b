//! Joins the pieces of a level into one mesh, without the faces that they press together.
//!
//! In: static pieces. Out: one mesh collider. This is no Boolean union: only coplanar contacts are cut
//! away, which is how the tiles of a kit meet, and pieces that pass through each other keep their faces.
//!
//! 1. Each piece is welded, and all are put in one frame.
//! 2. Each triangle is clipped against the coplanar triangles of other pieces (Sutherland and Hodgman
//!    1974), and the overlaps that are buried go.
//! 3. The T-junctions that this leaves are split.
//! 4. The whole is simplified as any mesh is, with the vertices on seams held still.

use forge_asset::Piece;
use forge_geometry::{Aabb, Junctions, Mesh, Plane, Polygon, Surface, Triangle, position_key};
use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::layout::Layout;
use crate::error::Result;
use crate::goal::Recipe;
use crate::mesh::{
    Allowance, Decimated, Floors, Limits, ToleranceMap, cook_keeping, weld, welding_radius,
};
use crate::plan::Job;

/// The share of the tolerance that is kept for the welding here. [`welding_radius`] is at most 0.5%
/// of it, and a vertex may be moved by that in several steps; the rest is a margin, by judgement.
const WELDING_SHARE: f64 = 0.03;
/// The collider of the pieces, at `tolerance`, in the frame of their job.
pub fn cook(
    job: &Job,
    floors: Option<&Floors>,
    pieces: &[(&Piece, Recipe)],
    tolerance: f64,
    allowance: Option<Allowance>,
) -> Result<Option<Decimated>> {
    let Job { ref art, space, to_world, ref passages, .. } = *job;
    let tightest = floors.map_or(tolerance, |floors| tolerance / floors.slack);
    let welding_tolerance = tightest.min(passages.least_room());

    let placed = |(piece, _): &(&Piece, Recipe)| {
        let mesh = Mesh::clone(&piece.mesh).transformed(to_world.inverse() * piece.world);
        weld(mesh, space, welding_tolerance).mesh
    };
    let meshes: Vec<Mesh> = pieces.par_iter().map(placed).collect();
    let level = Level::of(&meshes, tolerance);

    let exposure = art.unburied(tolerance);
    let is_buried = |point: DVec3, normal: DVec3| exposure.hides(point, normal);
    let slots = (0..level.surface.triangles().len()).into_par_iter();
    let exposed: Vec<Triangle> =
        slots.flat_map_iter(|slot| level.exposed(slot, &is_buried)).collect();
    let whole = without_t_junctions(Mesh::of(exposed), level.gap);

    let balls: Vec<_> =
        pieces.iter().map(|(piece, recipe)| (*piece, recipe.track_ball())).collect();
    let seams = Seams { level, layout: Layout::of(&balls, to_world) };
    let least = (1.0 - WELDING_SHARE) * tolerance;
    let limits = Limits { tolerance: least, map: &seams, passages, allowance };
    let decimated = cook_keeping(job, floors, whole, limits)?;
    Ok(decimated.map(|it| Decimated { tolerance: it.tolerance + WELDING_SHARE * tolerance, ..it }))
}

fn without_t_junctions(mut soup: Mesh, gap: f64) -> Mesh {
    let mut seen = FxHashSet::default();
    let distinct =
        (0..soup.vertices.len()).filter(|&it| seen.insert(position_key(soup.vertices[it])));
    let junctions = Junctions::among(&soup, distinct.collect());
    for face in 0..soup.faces.len() {
        junctions.split(&mut soup, face, |_, _| Some(gap));
    }
    soup
}

/// The triangles of all the pieces.
struct Level {
    surface: Surface,
    /// The piece of each slot.
    owners: Vec<usize>,
    /// Faces this near are pressed together.
    gap: f64,
    tolerance: f64,
}

impl Level {
    fn of(meshes: &[Mesh], tolerance: f64) -> Self {
        let surface = Surface::new(meshes.iter().flat_map(Mesh::triangles));
        let owner_of = |(piece, mesh): (usize, &Mesh)| vec![piece; mesh.triangles().count()];
        let given: Vec<usize> = meshes.iter().enumerate().flat_map(owner_of).collect();
        let owners = (0..given.len()).map(|slot| given[surface.source_index(slot)]).collect();
        let gap = welding_radius(surface.bounds().diagonal(), tolerance);
        Self { surface, owners, gap, tolerance }
    }

    /// What is left of a triangle when the faces of other pieces that bury it are taken away.
    fn exposed(&self, slot: usize, is_buried: &impl Fn(DVec3, DVec3) -> bool) -> Vec<Triangle> {
        let triangle = self.surface.triangles()[slot];
        let plane = triangle.plane();
        let others = self.surface.slots_in(triangle.bounds().grown(self.gap));
        let others = others.filter(|&other| self.owners[other] != self.owners[slot]);
        let is_flush =
            |other: &&Triangle| other.0.iter().all(|&p| plane.height(p).abs() <= self.gap);
        let mut parts = vec![Polygon::from(triangle)];
        for cover in others.map(|other| &self.surface.triangles()[other]).filter(is_flush) {
            let uncovered = |part: Polygon| match self.cut_out(&part, cover) {
                Some((covered, rest)) if is_buried(covered.centre(), plane.normal) => rest,
                _ => vec![part],
            };
            parts = parts.into_iter().flat_map(uncovered).collect();
        }
        parts.iter().flat_map(Polygon::triangles).collect()
    }

    /// The part of `polygon` that `cover` overlaps, and the other parts. `None` if they only touch.
    fn cut_out(&self, polygon: &Polygon, cover: &Triangle) -> Option<(Polygon, Vec<Polygon>)> {
        let mut covered = polygon.clone();
        let mut rest = Vec::new();
        for [from, to] in cover.edges() {
            let edge = Plane::through(from, (to - from).cross(cover.normal()).try_normalize()?);
            // Heights are outward from the cover.
            let (lowest, highest) = covered.heights(&edge);
            if highest <= self.gap {
                continue;
            }
            if lowest >= -self.gap {
                return None;
            }
            let [inside, outside] = covered.split(&edge);
            covered = inside;
            rest.push(outside);
        }
        Some((covered, rest))
    }

    /// Whether two pieces are within the tolerance of the point.
    fn is_on_seam(&self, point: DVec3) -> bool {
        let near = self.surface.slots_in(Aabb::around([point]).grown(self.tolerance));
        let is_within = |slot: &usize| {
            self.surface.triangles()[*slot].distance_squared(point).sqrt() <= self.tolerance
        };
        let mut owners = near.filter(is_within).map(|slot| self.owners[slot]);
        owners.next().is_some_and(|first| owners.any(|other| other != first))
    }
}

/// Holds the vertices of seams still, so that no step is smoothed away.
struct Seams {
    level: Level,
    layout: Layout,
}

impl ToleranceMap for Seams {
    fn most_tolerances(&self) -> f64 {
        self.layout.most_tolerances()
    }

    fn tolerances(&self, triangle: &Triangle) -> f64 {
        self.layout.tolerances(triangle)
    }

    fn has_lanes(&self) -> bool {
        self.layout.has_lanes()
    }

    fn knows_ports(&self) -> bool {
        self.layout.knows_ports()
    }

    fn is_fixed(&self, vertex: DVec3) -> bool {
        self.level.is_on_seam(vertex) || self.layout.is_fixed(vertex)
    }
}
