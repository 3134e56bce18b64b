//! A robot as an asset, with Y up. Link N is node N, and its art is one mesh.
//!
//! The nodes are all roots, so that each link is held to its own art. Only the art goes by way of glTF: the collision
//! shapes keep their f64.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use forge_asset::physics::{Body, BodyKind, Material};
use forge_asset::{Collider, Convention, Result};
use forge_geometry::Mesh;
use glam::{DAffine3, DVec3};

use super::model::{Form, Geom, Link, Robot, Y_TO_Z};
use crate::convert::Budget;
use crate::gltf::Output;
use crate::{Imported, NoFiles};

pub(super) const Z_TO_Y: DAffine3 =
    DAffine3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y, DVec3::ZERO);

/// A node of the glTF, in the robot's axes.
pub(super) struct Frame<'a> {
    pub name: &'a str,
    pub parent: Option<usize>,
    pub local: DAffine3,
    pub art: Option<&'a Link>,
}

impl Robot {
    /// With its collision shapes. A plane belongs to the scene and to no art, and is left out.
    pub fn import(self: &Arc<Self>) -> Result<Imported> {
        let mut imported = self.import_art()?;
        for (node, link) in self.links.iter().enumerate() {
            let owner = imported.piece_at(node).map(|_| node);
            let is_wanted = |it: &&Geom| it.is_collision && !matches!(it.form, Form::Plane);
            let colliders = link.geoms.iter().filter(is_wanted).map(|it| collider(node, link, it));
            imported.asset.colliders.extend(colliders.map(|it| Collider { owner, ..it }));
        }
        imported.robot = Some(self.clone());
        Ok(imported)
    }

    /// Without them. What can move is a kinematic body.
    pub fn import_art(&self) -> Result<Imported> {
        let mut imported = self.import_still()?;
        let moving = (0..self.links.len()).filter(|&link| self.links[link].weld != 0);
        imported.asset.set_bodies(moving.map(|it| Body::new(it, BodyKind::Kinematic)).collect());
        Ok(imported)
    }

    /// Its art alone, as a plain model.
    pub fn import_still(&self) -> Result<Imported> {
        let frames = self.links.iter().map(|link| Frame {
            name: &link.name,
            parent: None,
            local: link.world,
            art: Some(link),
        });
        self.import_frames(&Vec::from_iter(frames), true)
    }

    /// With `centres_art`, each node moves to the middle of its art, where f32 holds that best.
    pub(super) fn import_frames(&self, frames: &[Frame], centres_art: bool) -> Result<Imported> {
        let mut output = Output::empty();
        let mut budget = Budget::default();
        let mut meshes = BTreeMap::<usize, (Option<usize>, DVec3)>::new();
        for frame in frames {
            let mut local = Z_TO_Y * frame.local * DAffine3::from_mat3(Y_TO_Z);
            let mut mesh = None;
            if let Some(link) = frame.art.filter(|link| link.art().next().is_some()) {
                let centre;
                (mesh, centre) = match meshes.entry(link.element) {
                    Entry::Occupied(of_replica) => *of_replica.get(),
                    Entry::Vacant(vacant) => {
                        let art = art_of(link, &mut budget)?;
                        let (art, centre) =
                            if centres_art { art.centred() } else { (art, DVec3::ZERO) };
                        *vacant.insert((output.add_art(art), centre))
                    }
                };
                local *= DAffine3::from_translation(centre);
            }
            output.add_frame(frame.parent, local, mesh);
        }
        // They are named afterwards, since a link may be called `wheel_col` and mean nothing by it.
        let mut imported = Imported::from_gltf(&output.finish()?, &NoFiles)?;
        for (node, frame) in frames.iter().enumerate() {
            imported.asset.nodes[node].name = frame.name.into();
            imported.document.json["nodes"][node]["name"] = frame.name.into();
        }
        imported.asset.is_robot = true;
        imported.asset.warnings.clone_from(&self.warnings);
        Ok(imported)
    }
}

fn art_of(link: &Link, budget: &mut Budget) -> Result<Mesh> {
    let mut art = Mesh::default();
    for mesh in link.art().map(Geom::drawn) {
        budget.spend(size_of_val(&*mesh.vertices) + size_of_val(&*mesh.faces))?;
        art.append(&mesh);
    }
    Ok(art.transformed(Z_TO_Y))
}

/// It has no owner.
pub(super) fn collider(node: usize, link: &Link, geom: &Geom) -> Collider {
    Collider {
        node,
        label: if geom.name.is_empty() { &link.name } else { &geom.name }.clone(),
        shape: geom.shape(),
        world: Z_TO_Y * link.world * geom.place,
        material: Material::PLAIN,
        filter: None,
        scene: 0,
        owner: None,
        provenance: link.provenance.clone(),
        convention: Convention::Declared,
        is_trigger: false,
    }
}
