//! The cook of one bare mesh, which is in no file.

use forge_asset::measure::{ArtView, Collision, Scope};
use forge_asset::physics::BodyKind;
use forge_asset::{Shape, Tolerance, limits};
use forge_formats::{Imported, NoFiles};
use forge_geometry::Mesh;

use crate::config::Settings;
use crate::cook::in_memory;
use crate::error::{Cause, Result};

pub struct Shapes {
    /// Closed hulls, or one simplified mesh, where the art is.
    pub meshes: Vec<Mesh>,
    /// An upper bound on the distance between them and the art, both ways.
    pub error: f64,
    /// Why a tolerance could not be met.
    pub shortfalls: Vec<String>,
}

/// `settings` ask for convex parts or a mesh. No way is up.
pub fn cook(mesh: Mesh, settings: &Settings) -> Result<Shapes> {
    check(&mesh)?;
    let settings = Settings { body: Some(BodyKind::Kinematic), ..settings.clone() };
    let cooked = in_memory(&Imported::of_mesh(mesh)?, &NoFiles, &settings)?;
    let shortfalls = Vec::from_iter(
        cooked.shortfalls.iter().map(|it| crate::wording::remarks::shortfall(&it.what)),
    );
    let asset = Imported::from_gltf(&cooked.bytes, &NoFiles)?;
    let measure = || {
        let piece = asset.pieces.first()?;
        let budget = Tolerance(asset.colliders.first()?.provenance.as_ref()?.tolerance)
            .metres(piece.diagonal);
        let collision =
            Collision::of(asset.colliders.iter().map(|it| (&it.shape, it.world)), budget);
        Some(
            collision
                .error(&ArtView::new(&asset, &[piece]).in_world(), Scope::everywhere(budget))?
                .bound,
        )
    };
    let error = measure().ok_or_else(|| invalid(shortfalls.join("; ")))?;
    let meshes = asset.colliders.iter().filter_map(|collider| match &collider.shape {
        Shape::Hull(hull) => Some(hull.boundary.clone().transformed(collider.world)),
        Shape::Mesh(mesh) => Some(Mesh::clone(mesh).transformed(collider.world)),
        Shape::Primitive(_) | Shape::Plane { .. } => None,
    });
    Ok(Shapes { meshes: meshes.collect(), error, shortfalls })
}

fn check(mesh: &Mesh) -> Result<()> {
    let count = mesh.vertices.len();
    let is_in_range = |vertex: &glam::DVec3| {
        vertex.is_finite() && vertex.abs().max_element() <= limits::COORDINATE
    };
    if let Some(index) = mesh.vertices.iter().position(|vertex| !is_in_range(vertex)) {
        return Err(invalid(format!(
            "vertex {index} is not a finite number within {:e}",
            limits::COORDINATE
        ))
        .into());
    }
    if let Some(index) =
        mesh.faces.iter().position(|face| face.iter().any(|&it| it as usize >= count))
    {
        return Err(
            invalid(format!("face {index} names a vertex that is not among the {count}")).into()
        );
    }
    if mesh.triangles().next().is_none() {
        return Err(invalid("the mesh has no triangle with area".into()).into());
    }
    Ok(())
}

fn invalid(text: String) -> Cause {
    Cause::Import(forge_asset::Error::invalid(text))
}
