//! The mass, centre and inertia of dynamic bodies, from the volume of their art.

use forge_asset::additions::{MassProperties, NewCollider};
use forge_asset::geometry::{Moments, Surface, Triangle, principal_axes};
use forge_asset::measure::{ArtView, Collision, union_moments};
use forge_asset::physics::DENSITY;
use forge_asset::{Asset, Piece};
use glam::{DAffine3, DMat3, DVec3};

use crate::plan::Substances;

/// Art with more than this many times the area of its solid is mostly sheets, as a bucket with a solid
/// handle is. Twice would be no more than a solid that is there twice.
const MOST_AREA_RATIO: f64 = 2.5;
/// No moment is under this share of the greatest. Rounding could make that of a needle negative.
const LEAST_MOMENT_SHARE: f64 = 1e-9;
/// A mesh collider has no inside, and weighs as a skin of this share of its diagonal: about as deep as a
/// flat hull is at the default tolerance.
const SHELL_DEPTH_SHARE: f64 = 1e-3;

/// Also says whether some of its art was open, so that its colliders stood in.
pub fn of_body(
    asset: &Asset,
    pieces: &[&Piece],
    colliders: &[NewCollider],
    substances: &Substances,
) -> (Option<MassProperties>, bool) {
    let density = |piece: &Piece| substances.of(piece).density.unwrap_or(DENSITY);
    let mut by_density = pieces.to_vec();
    by_density.sort_by(|a, b| density(a).total_cmp(&density(b)));
    let mut is_open = false;
    let mut lumps = Vec::new();
    for pieces in by_density.chunk_by(|a, b| density(a) == density(b)) {
        let density = density(pieces[0]);
        let is_its = |it: &&NewCollider| it.substance.density.unwrap_or(DENSITY) == density;
        let (lump, has_hole) = of_lump(asset, pieces, colliders.iter().filter(is_its), density);
        lumps.extend(lump);
        is_open |= has_hole;
    }
    let given = pieces.iter().filter_map(|piece| substances.of(piece).mass).reduce(f64::max);
    let scaled = |whole: MassProperties| given.map_or(whole, |mass| whole.weighing(mass));
    (lumps.into_iter().reduce(MassProperties::joined).map(scaled), is_open)
}

/// Of art with one density, and whether it is open.
fn of_lump<'a>(
    asset: &Asset,
    pieces: &[&Piece],
    colliders: impl Iterator<Item = &'a NewCollider>,
    density: f64,
) -> (Option<MassProperties>, bool) {
    // Moments about a far origin would lose their digits.
    let origin = pieces[0].bounds.centre();
    let from_world = DAffine3::from_translation(-origin);
    let art = ArtView { is_moving: Some(true), ..ArtView::new(asset, pieces) }.in_frame(from_world);
    let area = |surface: &Surface| surface.triangles().iter().map(Triangle::area).sum::<f64>();
    let is_open = area(&art.surface) > MOST_AREA_RATIO * area(art.solid().boundary());
    let moments = match is_open {
        false => union_moments(art.solid().boundary()),
        true => {
            let shapes = colliders.map(|collider| (&collider.shape, from_world * collider.world));
            // Round shapes then sag by a thousandth of the art's diagonal.
            let collision = Collision::of(shapes, art.surface.bounds().diagonal() / 4.0);
            match collision.solids().is_empty() {
                true => shell_moments(collision.surface()),
                false => union_moments(collision.solids()),
            }
        }
    };
    let mass = density * moments.volume;
    let inertia = positive(moments.inertia_about(moments.centre()) * mass);
    let properties = MassProperties { mass, centre: moments.centre() + origin, inertia };
    (Some(properties).filter(|_| mass > 0.0 && inertia.is_finite()), is_open)
}

/// Of a thin skin over the triangles.
fn shell_moments(sheets: &Surface) -> Moments {
    let half_depth = SHELL_DEPTH_SHARE * sheets.bounds().diagonal() / 2.0;
    let of_slab = |triangle: &Triangle| {
        let lift = triangle.normal() * half_depth;
        let [top, bottom] = [lift, -lift].map(|lift| Triangle(triangle.0.map(|at| at + lift)));
        let sides = triangle.edges().into_iter().flat_map(|[from, to]| {
            [[from - lift, to - lift, to + lift], [from - lift, to + lift, from + lift]]
                .map(Triangle)
        });
        Moments::of(sides.chain([top, bottom.reversed()]))
    };
    sheets.triangles().iter().map(of_slab).sum()
}

fn positive(inertia: DMat3) -> DMat3 {
    let (moments, axes) = principal_axes(inertia);
    let least = LEAST_MOMENT_SHARE * moments.abs().max_element();
    match moments.min_element() >= least {
        true => inertia,
        false => axes * DMat3::from_diagonal(moments.max(DVec3::splat(least))) * axes.transpose(),
    }
}
