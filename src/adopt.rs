//! Colliders that are kept in a file of their own.

use rustc_hash::FxHashMap;

use crate::naming::NamedCollider;
use crate::physics::Material;
use crate::{Asset, Collider, Convention, Hull, Piece, Provenance, Shape};

impl Asset {
    /// Swaps this asset's colliders for those of `other`, or for its meshes if it has none. Convex meshes, as
    /// V-HACD and CoACD write them, are hulls. They are matched to the art by name, and are otherwise held to the whole scene.
    pub fn adopt_colliders(&mut self, other: &Self) {
        let mut by_name = FxHashMap::default();
        for piece in &self.pieces {
            let node = Some(piece.node);
            let known = by_name.entry(self.nodes[piece.node].name.as_str()).or_insert(node);
            *known = node.filter(|_| *known == node);
        }
        by_name.remove("");
        let mut colliders = match other.colliders.is_empty() {
            true => other.pieces.iter().flat_map(|piece| other.colliders_from(piece)).collect(),
            false => [other.colliders.as_slice(), &other.triggers].concat(),
        };
        colliders.retain(|collider| collider.scene == other.default_scene);
        for collider in &mut colliders {
            let mut names = NamedCollider::parse(&collider.label).map_or(vec![], |n| n.art_names);
            // A file of colliders alone has kept the nodes of its art, without their meshes.
            let owner = collider.owner.or(collider.provenance.as_ref().and_then(|it| it.owner));
            let owner = owner.and_then(|it| other.nodes.get(it)).map(|it| it.name.clone());
            match collider.provenance {
                Some(Provenance { merged: true, .. } | Provenance { shared: true, .. }) => {
                    names.clear()
                }
                Some(_) => names.splice(..0, owner).for_each(drop),
                None => names.extend(owner),
            }
            collider.owner = names.iter().find_map(|name| *by_name.get(name.as_str())?);
            collider.scene = self.default_scene;
            collider.node = collider.owner.unwrap_or_default();
        }
        (self.triggers, self.colliders) = colliders.into_iter().partition(|it| it.is_trigger);
        self.has_adopted_colliders = true;
    }

    /// A mesh that is meant as a collider: hulls if it is convex or its islands are, and else the mesh itself.
    pub(crate) fn colliders_from(&self, piece: &Piece) -> Vec<Collider> {
        let as_collider = |shape: Shape| Collider {
            node: piece.node,
            label: self.label(piece.node),
            material: Material::PLAIN,
            filter: None,
            shape,
            world: piece.world,
            scene: self.nodes[piece.node].scene.unwrap_or_default(),
            owner: Some(piece.node),
            provenance: None,
            convention: Convention::Declared,
            is_trigger: false,
        };
        match Hull::parts_of(&piece.mesh) {
            Some(hulls) => {
                hulls.into_iter().map(|hull| as_collider(Shape::Hull(hull.into()))).collect()
            }
            None => vec![as_collider(Shape::Mesh(piece.mesh.clone()))],
        }
    }
}
