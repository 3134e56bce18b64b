//! The static part of one scene, for one walker.

use forge_asset::measure::walk::{Flight, Scenery, flights};
use forge_asset::{Collider, Piece, Walker};
use forge_geometry::{Aabb, Bvh, Mesh, Surface};
use glam::DVec3;

pub struct Walkway<'a> {
    pub scene: usize,
    pub walker: Walker,
    pub pieces: Vec<&'a Piece>,
    pub colliders: Vec<&'a Collider>,
    /// Of `pieces`.
    pub art: Scenery,
    /// Convex solids round the flights of stairs, within which a collider may be a ramp.
    envelopes: Vec<Mesh>,
    tree: Bvh,
}

impl<'a> Walkway<'a> {
    pub fn new(
        scene: usize,
        walker: Walker,
        (pieces, colliders): (Vec<&'a Piece>, Vec<&'a Collider>),
    ) -> Self {
        let art = Scenery::of_art(&pieces);
        let envelopes: Vec<Mesh> =
            flights(&art, walker).iter().flat_map(Flight::envelope).collect();
        let tree = Bvh::new(envelopes.len(), |index| envelopes[index].bounds());
        Self { scene, walker, pieces, colliders, art, envelopes, tree }
    }

    fn envelopes_in(&self, region: Aabb) -> impl Iterator<Item = &Mesh> {
        let near = self.tree.items_in(region).map(|index| &self.envelopes[index]);
        near.filter(move |envelope| envelope.bounds().overlaps(&region))
    }

    /// The boundary of the places in a region where a collider may be a ramp.
    pub fn ramps_in(&self, region: Aabb) -> Option<Surface> {
        let faces = self.envelopes_in(region).flat_map(Mesh::triangles);
        Some(Surface::new(faces)).filter(|surface| !surface.is_empty())
    }

    pub fn is_at_ramp(&self, point: DVec3) -> bool {
        self.envelopes_in(Aabb::around([point])).any(|envelope| envelope.holds_if_convex(point))
    }
}
