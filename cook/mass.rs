//! The mass, centre and inertia of dynamic bodies, from the volume of their art.

use std::collections::BTreeMap;

use forge_asset::geometry::{Mesh, Moments, principal_axes};
use forge_asset::physics::{Body, BodyKind, DENSITY, Inertia};
use forge_asset::{Asset, Piece, Shape, Transform};
use glam::{DAffine3, DVec3};

use crate::batch::Space;
use crate::mesh::weld;

/// A piece, and the shapes that were made for it.
pub type Member<'a> = (&'a Piece, &'a [(Shape, Transform)]);

/// A mesh that is under another moves with it. What is part of an authored body stays so.
pub fn bodies(asset: &Asset, members: &[Member], notes: &mut Vec<String>) -> Vec<Body> {
    let mut by_node = BTreeMap::<usize, Vec<Member>>::from_iter(
        members.iter().map(|(piece, _)| (piece.node, Vec::new())),
    );
    for member in members {
        let top = asset.lineage(member.0.node).filter(|node| by_node.contains_key(node)).last();
        by_node.entry(top.unwrap_or(member.0.node)).or_default().push(*member);
    }
    by_node.retain(|&node, members| {
        !members.is_empty() && asset.body_of(node).is_none_or(|body| body.is_cooked)
    });
    let body = |(node, members): (usize, Vec<Member>)| {
        let place = &asset.nodes[node];
        let to_body =
            DAffine3::from_rotation_translation(place.orientation, place.world.translation)
                .inverse();
        let of_member = |&(piece, shapes): &Member| {
            of_art(piece, to_body).unwrap_or_else(|| {
                notes.push(format!(
                    "{} is open, so its mass is that of its colliders",
                    asset.label(piece.node)
                ));
                shapes
                    .iter()
                    .map(|(shape, at)| shape.moments(to_body * piece.world * at.affine()))
                    .sum()
            })
        };
        let solid: Moments = members.iter().map(of_member).sum();
        let mass = DENSITY * solid.volume;
        let (moments, axes) = principal_axes(solid.inertia_about(solid.centre()) * mass);
        let centre = (to_body * place.world).inverse().transform_point3(solid.centre());
        let is_sound = mass > 0.0 && centre.is_finite();
        Body {
            node,
            kind: BodyKind::Dynamic,
            mass: is_sound.then_some(mass),
            centre_of_mass: is_sound.then_some(centre),
            inertia: is_sound.then_some(Inertia { moments, axes }),
            linear_velocity: DVec3::ZERO,
            angular_velocity: DVec3::ZERO,
            gravity_factor: 1.0,
            is_cooked: true,
        }
    };
    by_node.into_iter().map(body).collect()
}

fn of_art(piece: &Piece, to_body: DAffine3) -> Option<Moments> {
    let placed = Mesh::clone(&piece.mesh).transformed(to_body * piece.world);
    let welded = weld(placed, Space { scale: DVec3::ONE }, piece.diagonal).mesh;
    welded.is_closed().then(|| Moments::of(welded.triangles()))
}
