//! One engine's reading of a file, and the misreadings that are found in it.

use forge_asset::{Collider, Target};
use forge_geometry::Aabb;
use glam::DVec3;
use serde_json::Value;

use crate::Imported;

pub const KHR: &str = "KHR_physics_rigid_bodies";
pub const OMI: &str = "OMI_physics_body";
pub const COOK_AGAIN: &str = "cook it again with this release";

pub struct Misreading {
    /// The art or the body that it concerns; `None` for the whole file.
    pub node: Option<usize>,
    pub departure: Departure,
    pub point: Option<DVec3>,
    /// What the engine does.
    pub reading: String,
    pub fix: Fix,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fix {
    Text(&'static str),
    Recook(Recook),
}

/// A cook with other settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recook {
    For(Target),
    /// Once the authored collider is deleted.
    AfreshFor(Target),
    AsConvexParts,
}

impl From<&'static str> for Fix {
    fn from(text: &'static str) -> Self {
        Self::Text(text)
    }
}

impl From<Recook> for Fix {
    fn from(recook: Recook) -> Self {
        Self::Recook(recook)
    }
}

#[derive(Clone, Copy)]
pub enum Departure {
    /// A surface is this far from where it is meant to be.
    By(f64),
    /// Something with this diagonal is lost, or behaves as something else.
    Whole(f64),
}

impl Departure {
    pub fn metres(self) -> f64 {
        let (Self::By(metres) | Self::Whole(metres)) = self;
        metres
    }

    pub fn is_whole(self) -> bool {
        matches!(self, Self::Whole(_))
    }
}

pub struct Reading<'a> {
    pub asset: &'a Imported,
    pub budget: &'a dyn Fn(usize) -> f64,
    pub found: Vec<Misreading>,
}

impl<'a> Reading<'a> {
    /// Engines load the default scene.
    pub fn colliders(&self) -> impl Iterator<Item = &'a Collider> + use<'a> {
        let asset = self.asset;
        asset.colliders.iter().filter(move |collider| collider.scene == asset.default_scene)
    }

    pub fn nodes(&self) -> impl Iterator<Item = usize> + use<'a> {
        let asset = self.asset;
        (0..asset.nodes.len()).filter(|&node| asset.is_shown(node))
    }

    pub fn json(&self, node: usize) -> &'a Value {
        &self.asset.document.json["nodes"][node]
    }

    pub fn extension(&self, node: usize, name: &str) -> &'a Value {
        &self.json(node)["extensions"][name]
    }

    /// Of the art at and under the node, or of all the art.
    pub fn bounds_under(&self, node: Option<usize>) -> Aabb {
        let mut pending: Vec<usize> = Vec::from_iter(node);
        let mut pieces = Vec::from_iter(self.asset.pieces.iter().filter(|_| node.is_none()));
        while let Some(node) = pending.pop() {
            pieces.extend(self.asset.pieces_at(node));
            pending.extend(&self.asset.nodes[node].children);
        }
        pieces.iter().map(|piece| piece.bounds).fold(Aabb::EMPTY, Aabb::union)
    }

    pub fn report_whole(
        &mut self,
        node: Option<usize>,
        reading: impl Into<String>,
        fix: impl Into<Fix>,
    ) {
        let bounds = self.bounds_under(node);
        let point = Some(bounds.centre()).filter(|point| point.is_finite());
        let departure = Departure::Whole(bounds.diagonal());
        self.found.push(Misreading {
            node,
            departure,
            point,
            reading: reading.into(),
            fix: fix.into(),
        });
    }

    /// `reading` follows the collider's name. Without a `distance`, the whole collider is misread.
    pub fn report_collider(
        &mut self,
        collider: &Collider,
        distance: Option<f64>,
        reading: &str,
        fix: impl Into<Fix>,
    ) {
        let bounds = collider.shape.bounds().transformed(collider.world);
        self.found.push(Misreading {
            node: Some(collider.owner.unwrap_or(collider.node)),
            departure: distance.map_or(Departure::Whole(bounds.diagonal()), Departure::By),
            point: Some(bounds.centre()),
            reading: format!("{} {reading}", collider.label),
            fix: fix.into(),
        });
    }
}

/// The fix that suits who made the collider: a cook replaces its own, and keeps an author's.
pub fn fix_for(collider: &Collider, if_cooked: impl Into<Fix>, if_authored: impl Into<Fix>) -> Fix {
    if collider.provenance.is_some() { if_cooked.into() } else { if_authored.into() }
}
