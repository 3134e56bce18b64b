//! Writes a cooked asset as MJCF and OBJ files for MuJoCo, whose Z is up.
//!
//! Each visible node, or each moving body with all that it carries, is one MJCF body. Its art is a
//! geom that does not collide.

mod art;
mod body;
mod contact;
mod xml;

use forge_asset::additions::MassProperties;
use glam::{DAffine3, DMat3, DVec3};

use crate::Imported;
use crate::robot::draft::{Draft, DraftLink};
use crate::robot::part::Part;
use crate::robot::{Dialect, Written};
use body::{Inertial, MjcfBody};

pub(super) use xml::{NAMESPACE_END, PROVENANCE_PREFIX};

/// `path` leads to the model from its input folder, and lacks the extension.
pub fn write(asset: &Imported, path: &str) -> Written {
    let mut warnings = Vec::new();
    let bodies = body::bodies_of(asset, Dialect::Mjcf, &mut warnings);
    let files = xml::files(&bodies, path);
    Written { files, warnings }
}

/// The same bodies for URDF, which has one root: the others are fixed to the first.
pub fn draft_of(asset: &Imported, name: &str, warnings: &mut Vec<String>) -> Draft {
    let bodies = body::bodies_of(asset, Dialect::Urdf, warnings);
    if bodies.len() > 1 {
        warnings.push(format!(
            "a URDF is one thing, so its {} bodies are fixed together",
            bodies.len()
        ));
    }
    let world = DraftLink { name: "world".into(), ..DraftLink::default() };
    let links = bodies
        .into_iter()
        .enumerate()
        .map(|(index, body)| DraftLink { parent: index.min(1), ..link(body) });
    let links = [world].into_iter().chain(links).collect();
    Draft { name: name.into(), links, excluded: Default::default() }
}

/// Its origin is the model's.
fn link(
    MjcfBody { name, origin, inertial, art, colliders, provenance, .. }: MjcfBody,
) -> DraftLink {
    let moved = |part: Part| Part { position: origin + part.position, ..part };
    let mass = |Inertial { mass, centre, axes, moments }| {
        let principal =
            MassProperties { mass, centre: DVec3::ZERO, inertia: DMat3::from_diagonal(moments) };
        principal.placed(DAffine3::from_rotation_translation(axes, origin + centre))
    };
    DraftLink {
        name,
        mass: inertial.map(mass),
        visuals: art.into_iter().map(|(part, paint)| (moved(part), paint)).collect(),
        friction: colliders.iter().find_map(|(_, contact)| contact.friction),
        collisions: colliders.into_iter().map(|(part, _)| (moved(part), String::new())).collect(),
        provenance,
        ..DraftLink::default()
    }
}
