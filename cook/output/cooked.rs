//! What a cook returns.

use std::collections::BTreeSet;

use forge_asset::Shape;
use forge_asset::physics::BodyKind;
use forge_geometry::Transform;

use crate::remark::{Note, Remark, Shortfall, Warning};

/// So few cost nothing that is worth a word, as for a sign that is drawn from both sides.
const FEW_TRIANGLES: usize = 32;

#[derive(Default)]
pub struct Cooked {
    /// A self-contained GLB.
    pub bytes: Vec<u8>,
    /// One for each mesh that was cooked, however many instances it has.
    pub products: Vec<Product>,
    /// The blended and masked materials that were made solid, by label.
    pub see_through: BTreeSet<String>,
    /// The kinds of body that were made or added to.
    pub bodies: BTreeSet<BodyKind>,
    /// In metres: the longest side of one.
    pub largest_dynamic_body: f64,
    pub has_fitted_springs: bool,
    pub notes: Vec<Remark<Note>>,
    pub warnings: Vec<Warning>,
    pub shortfalls: Vec<Remark<Shortfall>>,
}

impl Cooked {
    /// A collider is meant to be cheaper than its art.
    pub fn excess_of_triangles(&self) -> Option<Remark<Note>> {
        let (mut colliders, mut art) = (0, 0);
        for product in &self.products {
            if let [(Shape::Mesh(mesh), _)] = &product.shapes[..] {
                colliders += mesh.faces.len();
                art += product.art_triangles;
            }
        }
        (colliders > art.max(FEW_TRIANGLES))
            .then(|| Remark::on_file(Note::MoreTrianglesThanArt { colliders, art }))
    }
}

pub struct Product {
    pub art_triangles: usize,
    pub shapes: Vec<(Shape, Transform)>,
}
