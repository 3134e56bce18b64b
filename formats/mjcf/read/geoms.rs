//! One `<geom>`: its shape, its place, and what it weighs.

use std::sync::Arc;

use forge_asset::physics::DENSITY;
use forge_asset::{Result, decline, require};
use forge_geometry::{Aabb, Primitive};
use glam::{DAffine3, DVec3};

use super::assets::Assets;
use crate::mjcf::compiler::{Compiler, turning_z_to};
use crate::robot::inertia::principal_frame;
use crate::robot::meshes::GeomMesh;
use crate::robot::{Form, Geom, Weight, Y_TO_Z};
use crate::xml::Attributes;

const ATTRIBUTES: &str = "adhesion axisangle castshadow class conaffinity condim contype density euler fitscale \
    fluidcoef fluidshape friction fromto gap group hfield margin mass material mesh name pos priority quat rgba \
    shellinertia size solimp solmix solref surfacevel type user xyaxes zaxis";

/// `settings` are its attributes over those of its class. It is placed in the element that holds it.
pub fn read(
    element: usize,
    settings: Attributes,
    compiler: &Compiler,
    assets: &mut Assets,
) -> Result<Geom> {
    settings.require_known("geom", ATTRIBUTES)?;
    let (form, place) = form(&settings, compiler, assets)?;
    let mask = |name: &str| {
        Ok::<_, forge_asset::Error>(settings.number(name)?.unwrap_or(1.0) as i64 as u32)
    };
    let masks = [mask("contype")?, mask("conaffinity")?];
    let group = settings.number("group")?.unwrap_or_default();
    let weight = match (settings.number("mass")?, settings.number("density")?) {
        _ if !compiler.weighing_groups.contains(&group) => Weight::None,
        (Some(0.0), _) | (None, Some(0.0)) => Weight::None,
        (Some(mass), _) => Weight::Mass(mass),
        (None, density) => Weight::Density(density.unwrap_or(DENSITY)),
    };
    let of_material = || assets.colour_of(settings.get("material")?);
    Ok(Geom {
        is_collision: masks != [0, 0],
        masks,
        margin: settings.number("margin")?.unwrap_or_default()
            + settings.number("gap")?.unwrap_or_default(),
        friction: settings.list("friction")?.first().copied(),
        colour: settings.numbers("rgba")?.or_else(of_material),
        weight,
        settings: Arc::new(settings),
        ..Geom::new(form, place, element)
    })
}

fn form(
    settings: &Attributes,
    compiler: &Compiler,
    assets: &mut Assets,
) -> Result<(Form, DAffine3)> {
    let kind = settings.get("type").unwrap_or("sphere");
    let mut place = compiler.placement(settings)?;
    let mut size = DVec3::from(settings.leading("size", [0.0; 3])?);
    match kind {
        "mesh" => return Ok((Form::Mesh(assets.mesh(settings.required("mesh")?)?), place)),
        "hfield" => {
            return Ok((
                Form::Terrain(Arc::new(assets.height_field(settings.required("hfield")?)?)),
                place,
            ));
        }
        "plane" => return Ok((Form::Plane, place * DAffine3::from_mat3(Y_TO_Z))),
        "sphere" | "capsule" | "cylinder" | "box" | "ellipsoid" => {}
        other => decline!("forge does not read a geom of `type=\"{other}\"`"),
    }
    if let Some(ends) = settings.numbers::<6>("fromto")? {
        let [from, to] = [&ends[..3], &ends[3..]].map(DVec3::from_slice);
        let (direction, length) = (from - to).normalize_and_length();
        require!(
            length > 0.0 && kind != "sphere",
            "`fromto` needs two points, and a shape with a length"
        );
        place = DAffine3::from_rotation_translation(turning_z_to(direction), from.midpoint(to));
        size = match kind {
            "box" | "ellipsoid" => DVec3::new(size.x, size.x, length / 2.0),
            _ => size.with_y(length / 2.0),
        };
    } else if let Some(name) = settings.get("mesh") {
        let (frame, fitted) = fit(kind, &*assets.mesh(name)?, compiler.is_on("fitaabb"));
        place *= frame;
        size = fitted * settings.number("fitscale")?.unwrap_or(1.0);
    }
    primitive(kind, size, place)
}

/// `size` is as MuJoCo has it. Its round shapes lie along Z, and forge's along Y.
fn primitive(kind: &str, size: DVec3, place: DAffine3) -> Result<(Form, DAffine3)> {
    let (height, radius_bottom, radius_top) = (2.0 * size.y, size.x, size.x);
    let upright = DAffine3::from_mat3(Y_TO_Z);
    let (primitive, own, needed) = match kind {
        "sphere" => (Primitive::Sphere { radius: size.x }, DAffine3::IDENTITY, 1),
        "capsule" => (Primitive::Capsule { height, radius_bottom, radius_top }, upright, 2),
        "cylinder" => (Primitive::Cylinder { height, radius_bottom, radius_top }, upright, 2),
        "box" => (Primitive::Box { size: 2.0 * size }, DAffine3::IDENTITY, 3),
        _ => {
            let radius = size.max_element();
            (Primitive::Sphere { radius }, DAffine3::from_scale(size / radius), 3)
        }
    };
    let is_sound = size.to_array()[..needed].iter().all(|&length| length > 0.0);
    require!(is_sound && place.is_finite(), "a {kind} needs a `size` of {needed} positive numbers");
    Ok((Form::Primitive(primitive), place * own))
}

/// The frame and the size of a primitive that stands for a mesh: by the box that has the mesh's inertia or, with
/// `by_bounds`, by its bounds in its principal axes.
fn fit(kind: &str, mesh: &GeomMesh, by_bounds: bool) -> (DAffine3, DVec3) {
    let solid = mesh.at_unit_density();
    let (moments, axes) = principal_frame(solid.inertia);
    let frame = DAffine3::from_rotation_translation(axes, solid.centre);
    if by_bounds {
        let to_frame = frame.inverse();
        let bounds =
            Aabb::around(mesh.triangles.vertices.iter().map(|&it| to_frame.transform_point3(it)));
        let half = bounds.size() / 2.0;
        let radius = half.x.max(half.y);
        let size = match kind {
            "sphere" => DVec3::splat(half.max_element()),
            "capsule" => DVec3::new(radius, half.z - radius, 0.0),
            "cylinder" => DVec3::new(radius, half.z, 0.0),
            _ => half,
        };
        return (frame * DAffine3::from_translation(bounds.centre()), size);
    }
    let half = (1.5 * (moments.element_sum() - 2.0 * moments) / solid.mass).map(f64::sqrt);
    let radius = half.x.midpoint(half.y);
    let size = match kind {
        "sphere" => DVec3::splat(half.element_sum() / 3.0),
        "capsule" => DVec3::new(radius, half.z - radius / 2.0, 0.0),
        "cylinder" => DVec3::new(radius, half.z, 0.0),
        _ => half,
    };
    (frame, size)
}
