//! The mass, centre and inertia of dynamic bodies, from the volume of their art.

use std::collections::BTreeMap;

use forge_asset::additions::{MassProperties, Motion};
use forge_asset::measure::{ArtView, Measurement};
use forge_asset::physics::{BodyKind, DENSITY};
use forge_asset::{Asset, Piece};
use forge_geometry::distance::union_moments;
use forge_geometry::{Art, Moments, Triangle, position_key, principal_axes};
use glam::{DAffine3, DMat3, DVec3};
use rustc_hash::FxHashSet;

use crate::error::Result;
use crate::goal::Brief;
use crate::plan::{Substances, plan};

/// Art with more than this many times the area of its solid is mostly sheets, as a bucket with a solid
/// handle is. Twice would be no more than a solid that is there twice.
const MOST_AREA_RATIO: f64 = 2.5;
/// No moment is under this share of the greatest. Rounding could make that of a needle negative.
const LEAST_MOMENT_SHARE: f64 = 1e-9;
/// A sheet weighs as a wall of this share of the art's width. By judgement: 1.4 mm for a cup, and 17 mm for a crate.
const SHEET_DEPTH_SHARE: f64 = 0.01;

/// Of each dynamic body that the file has, or that a cook would make.
pub fn masses(asset: &Asset, brief: &Brief) -> Result<Vec<Measurement>> {
    let stated = asset.bodies.iter().filter(|body| body.kind == BodyKind::Dynamic);
    let mut by_node =
        BTreeMap::from_iter(stated.filter_map(|body| Some((body.subject, body.mass?))));
    let is_to_fall =
        |piece: &Piece| brief.recipe(asset, piece).is_some_and(|it| it.body == BodyKind::Dynamic);
    if asset.first_instances().any(is_to_fall) || asset.bodies.iter().any(|body| body.is_named) {
        let divided = brief.divide(asset);
        let asset = divided.as_ref().unwrap_or(asset);
        let plan = plan(asset, brief)?;
        let mut bodies = BTreeMap::<usize, Vec<&Piece>>::new();
        let cooked =
            plan.alone.iter().filter(|(_, recipe)| !recipe.is_trigger).map(|(piece, _)| *piece);
        for piece in cooked.chain(plan.rehoused.iter().map(|it| it.piece)) {
            if let Motion::Dynamic(parts, _) = &plan.motions[&piece.node] {
                bodies.entry(parts[0]).or_default().push(piece);
            }
        }
        let weigh = |(node, pieces): (usize, Vec<&Piece>)| {
            Some((node, of_body(asset, &pieces, &plan.substances).0?.mass))
        };
        by_node.extend(bodies.into_iter().filter_map(weigh));
    }
    let row = |(node, mass)| Measurement {
        unit: "kg",
        ..Measurement::length(&asset.label(node), "mass", mass)
    };
    Ok(by_node.into_iter().map(row).collect())
}

/// It follows from the art alone, whichever way up that lies. Also says whether some of the art was open.
pub fn of_body(
    asset: &Asset,
    pieces: &[&Piece],
    substances: &Substances,
) -> (Option<MassProperties>, bool) {
    let density = |piece: &Piece| substances.of(piece).density.unwrap_or(DENSITY);
    let mut by_density = pieces.to_vec();
    by_density.sort_by(|a, b| density(a).total_cmp(&density(b)));
    let mut is_open = false;
    let mut lumps = Vec::new();
    for pieces in by_density.chunk_by(|a, b| density(a) == density(b)) {
        let density = density(pieces[0]);
        let (lump, has_hole) = of_lump(asset, pieces, density);
        lumps.extend(lump);
        is_open |= has_hole;
    }
    let given = pieces.iter().filter_map(|piece| substances.of(piece).mass).reduce(f64::max);
    let scaled = |whole: MassProperties| given.map_or(whole, |mass| whole.weighing(mass));
    (lumps.into_iter().reduce(MassProperties::joined).map(scaled), is_open)
}

/// Of art with one density, and whether it is open.
fn of_lump(asset: &Asset, pieces: &[&Piece], density: f64) -> (Option<MassProperties>, bool) {
    // Moments about a far origin would lose their digits.
    let origin = pieces[0].bounds.centre();
    let from_world = DAffine3::from_translation(-origin);
    let art = ArtView { is_moving: Some(true), ..ArtView::new(asset, pieces) }.in_frame(from_world);
    let art = art.lying_any_way();
    let is_open =
        area(art.surface.triangles()) > MOST_AREA_RATIO * area(art.solid().boundary().triangles());
    let solid = union_moments(art.solid().boundary());
    let moments = if is_open { [solid, sheet_moments(&art)].into_iter().sum() } else { solid };
    let mass = density * moments.volume;
    let inertia = positive(moments.inertia_about(moments.centre()) * mass);
    let properties = MassProperties { mass, centre: moments.centre() + origin, inertia };
    (Some(properties).filter(|_| mass > 0.0 && inertia.is_finite()), is_open)
}

fn area(triangles: &[Triangle]) -> f64 {
    triangles.iter().map(Triangle::area).sum()
}

/// The faces that bound no solid. One that is there twice counts once.
fn sheets(art: &Art) -> Vec<Triangle> {
    let key = |face: &Triangle| {
        let mut corners = face.0.map(position_key);
        corners.sort_unstable();
        corners
    };
    let of_solid = art.solid().lumps().iter().flat_map(|lump| &lump.faces);
    let mut seen =
        FxHashSet::from_iter(of_solid.map(|&(face, _)| key(&art.face(face as usize).triangle)));
    art.triangles().filter(|face| seen.insert(key(face))).collect()
}

/// Of a thin wall along each sheet.
fn sheet_moments(art: &Art) -> Moments {
    // The width is that of the ball about the surface's centre, which no turn changes.
    let all = art.surface.triangles();
    let centre = all.iter().map(|face| face.centre() * face.area()).sum::<DVec3>() / area(all);
    let radius = all
        .iter()
        .flat_map(|face| face.0)
        .map(|corner| corner.distance(centre))
        .fold(0.0, f64::max);
    let half_depth = SHEET_DEPTH_SHARE * radius;
    let of_slab = |triangle: &Triangle| {
        let lift = triangle.normal() * half_depth;
        let [top, bottom] = [lift, -lift].map(|lift| Triangle(triangle.0.map(|at| at + lift)));
        let sides = triangle.edges().into_iter().flat_map(|[from, to]| {
            [[from - lift, to - lift, to + lift], [from - lift, to + lift, from + lift]]
                .map(Triangle)
        });
        Moments::of(sides.chain([top, bottom.reversed()]))
    };
    sheets(art).iter().map(of_slab).sum()
}

fn positive(inertia: DMat3) -> DMat3 {
    let (moments, axes) = principal_axes(inertia);
    let least = LEAST_MOMENT_SHARE * moments.abs().max_element();
    match moments.min_element() >= least {
        true => inertia,
        false => axes * DMat3::from_diagonal(moments.max(DVec3::splat(least))) * axes.transpose(),
    }
}

#[cfg(test)]
mod tests {
    use forge_fixtures::{Scene, props};
    use forge_formats::{Imported, NoFiles};
    use glam::dvec3;

    use super::*;

    fn lump_of(mesh: &forge_geometry::Mesh) -> (MassProperties, bool) {
        let asset = Imported::from_gltf(&Scene::of("Lump", mesh).glb(), &NoFiles).unwrap();
        let (lump, is_open) = of_lump(&asset, &[&asset.pieces[0]], 1000.0);
        (lump.unwrap(), is_open)
    }

    #[test]
    fn a_brick_has_the_mass_centre_and_inertia_of_its_formula() {
        let (brick, is_open) = lump_of(&props::cuboid(dvec3(1.0, 2.0, 3.0), DVec3::X * 8.0));
        assert!(!is_open && (brick.mass - 6000.0).abs() < 1e-6);
        assert!(brick.centre.abs_diff_eq(DVec3::X * 8.0, 1e-9));
        assert!(
            brick.inertia.abs_diff_eq(DMat3::from_diagonal(dvec3(13.0, 10.0, 5.0) * 500.0), 1e-6)
        );
    }

    #[test]
    fn a_sheet_weighs_as_a_thin_wall() {
        let (sheet, is_open) = lump_of(&props::grid(1, 1, |u, v| dvec3(u, 0.0, v)));
        assert!(is_open && (sheet.mass - 1000.0 * SHEET_DEPTH_SHARE * 2_f64.sqrt()).abs() < 1e-6);
    }
}
