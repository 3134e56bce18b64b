//! What a cook returns.

use std::collections::BTreeSet;

use forge_asset::Shape;
use forge_asset::physics::BodyKind;
use forge_geometry::Transform;

use crate::remark::{Note, Remark, Shortfall, Warning};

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

pub struct Product {
    pub art_triangles: usize,
    pub shapes: Vec<(Shape, Transform)>,
}
