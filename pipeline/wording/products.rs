//! What a cook made, in words.

use std::collections::BTreeMap;

use forge_asset::Shape;

use forge_cook::Product;

/// For example "1 mesh of 420 triangles, 2 boxes, from 6090 triangles". `None` if nothing was made.
pub fn describe(products: &[Product]) -> Option<String> {
    let (mut counts, mut triangles) = (BTreeMap::<&str, usize>::new(), 0);
    for (shape, _) in products.iter().flat_map(|product| &product.shapes) {
        *counts.entry(shape.name()).or_default() += 1;
        if let Shape::Mesh(mesh) = shape {
            triangles += mesh.faces.len();
        }
    }
    let part = |(name, count): (&str, usize)| match (name, count) {
        ("mesh", 1) => format!("1 mesh of {triangles} triangles"),
        ("mesh", _) => format!("{count} meshes of {triangles} triangles"),
        (_, 1) => format!("1 {name}"),
        ("box", _) => format!("{count} boxes"),
        _ => format!("{count} {name}s"),
    };
    let parts: Vec<String> = counts.into_iter().map(part).collect();
    let art: usize = products.iter().map(|product| product.art_triangles).sum();
    (!parts.is_empty()).then(|| format!("{}, from {art} triangles", parts.join(", ")))
}
