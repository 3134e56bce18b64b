//! The shapes of `KHR_implicit_shapes` and `OMI_physics_shape`.

use std::sync::Arc;

use forge_asset::{ENDLESS, Locate, OrInvalid, Result, Shape, decline, limits, require};
use forge_geometry::{Mesh, Primitive};
use glam::DVec3;
use serde::Deserialize;

use super::meshes::Meshes;
use crate::gltf::document::Document;

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Khr,
    Omi,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dimensions {
    size: Option<[f64; 3]>,
    radius: Option<f64>,
    radius_bottom: Option<f64>,
    radius_top: Option<f64>,
    height: Option<f64>,
    size_x: Option<f64>,
    size_z: Option<f64>,
    #[serde(default)]
    double_sided: bool,
    mesh: Option<usize>,
}

pub fn read(
    document: &Document,
    meshes: &mut Meshes,
    family: Family,
    index: usize,
) -> Result<Shape> {
    let pointer = match family {
        Family::Khr => format!("/extensions/KHR_implicit_shapes/shapes/{index}"),
        Family::Omi => format!("/extensions/OMI_physics_shape/shapes/{index}"),
    };
    read_at(document, meshes, family, pointer)
}

/// The shape of the node's `OMI_collider`, unless that is a trigger.
pub fn read_omi_collider(
    document: &Document,
    meshes: &mut Meshes,
    node: usize,
) -> Result<Option<Shape>> {
    let own = format!("/nodes/{node}/extensions/OMI_collider");
    let pointer = match document.parse_optional::<usize>(&format!("{own}/collider"))? {
        Some(index) => format!("/extensions/OMI_collider/colliders/{index}"),
        None if document.json.pointer(&format!("{own}/type")).is_some() => own,
        None => return Ok(None),
    };
    if document.parse_optional(&format!("{pointer}/isTrigger"))? == Some(true) {
        return Ok(None);
    }
    read_at(document, meshes, Family::Omi, pointer).map(Some)
}

fn read_at(
    document: &Document,
    meshes: &mut Meshes,
    family: Family,
    pointer: String,
) -> Result<Shape> {
    let kind: String = document.parse(&format!("{pointer}/type"))?;
    // Early OMI files put the dimensions beside the type.
    let nested = document.parse_optional(&format!("{pointer}/{kind}"))?;
    let dimensions = nested.map_or_else(|| document.parse(&pointer), Ok)?;
    shape(&kind, &dimensions, family, meshes).at(|| &pointer)
}

fn shape(kind: &str, given: &Dimensions, family: Family, meshes: &mut Meshes) -> Result<Shape> {
    let lengths = [
        given.radius,
        given.radius_bottom,
        given.radius_top,
        given.height,
        given.size_x,
        given.size_z,
    ];
    let mut lengths = lengths.into_iter().flatten().chain(given.size.into_iter().flatten());
    require!(
        lengths.all(|l| (0.0..=limits::COORDINATE).contains(&l)),
        "a dimension is negative or overflows"
    );
    let (radius, capsule_height, cylinder_height) = match family {
        Family::Khr => (0.25, 0.5, 0.5),
        Family::Omi => (0.5, 1.0, 2.0),
    };
    let radius_bottom = given.radius_bottom.or(given.radius).unwrap_or(radius);
    let radius_top = given.radius_top.or(given.radius).unwrap_or(radius);
    let mesh = || given.mesh.or_invalid(|| "it names no mesh");
    Ok(Shape::Primitive(match kind {
        "box" => Primitive::Box { size: given.size.map_or(DVec3::ONE, DVec3::from) },
        "sphere" => Primitive::Sphere { radius: given.radius.unwrap_or(0.5) },
        "capsule" => {
            // OMI files with one `radius`, as Godot writes them, give the height from tip to tip.
            let is_tip_to_tip = family == Family::Omi && given.radius_top.is_none();
            let height = match given.radius.filter(|_| is_tip_to_tip) {
                Some(radius) => (given.height.unwrap_or(2.0) - 2.0 * radius).max(0.0),
                None => given.height.unwrap_or(capsule_height),
            };
            Primitive::Capsule { height, radius_bottom, radius_top }
        }
        "cylinder" => {
            let height = given.height.unwrap_or(cylinder_height);
            Primitive::Cylinder { height, radius_bottom, radius_top }
        }
        "plane" => return Ok(plane(given)),
        "convex" | "hull" => return Ok(Shape::Hull(meshes.hull(mesh()?)?)),
        "trimesh" => return Ok(Shape::Mesh(meshes.mesh(mesh()?)?)),
        _ => decline!("the shape type `{kind}` is not one that forge knows"),
    }))
}

fn plane(given: &Dimensions) -> Shape {
    if given.size_x.is_none() && given.size_z.is_none() {
        return Shape::Plane { double_sided: given.double_sided };
    }
    let [x, z] = [given.size_x, given.size_z].map(|size| size.unwrap_or(ENDLESS));
    Shape::Mesh(Arc::new(Mesh::rectangle(x, z)))
}
