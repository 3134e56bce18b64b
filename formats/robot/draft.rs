//! A robot that is to be written afresh, in a format that it did not come in.

use std::collections::{BTreeMap, BTreeSet};

use forge_asset::Provenance;
use forge_asset::additions::MassProperties;
use glam::{DAffine3, DVec3};

use super::meshes::extension;
use super::model::{Changes, Dialect, Form, Geom, Joint, JointKind, Link, Refit, Robot};
use super::part::{Paint, Part};

pub struct Draft {
    pub name: String,
    /// The world, and then parents before their children.
    pub links: Vec<DraftLink>,
    /// Pairs of links that pass through each other.
    pub excluded: BTreeSet<[usize; 2]>,
}

#[derive(Default)]
pub struct DraftLink {
    pub name: String,
    pub parent: usize,
    /// In its parent.
    pub local: DAffine3,
    pub joints: Vec<Joint>,
    pub mass: Option<MassProperties>,
    pub visuals: Vec<(Part, Paint)>,
    /// Each with its name, which may be empty.
    pub collisions: Vec<(Part, String)>,
    pub friction: Option<f64>,
    pub provenance: Option<Provenance>,
}

impl Draft {
    pub fn of(
        robot: &Robot,
        changes: &Changes,
        dialect: Dialect,
        warnings: &mut Vec<String>,
    ) -> Self {
        let lost = lost_in_conversion(robot).join(", ");
        let warning = format!("not carried over into {}: {lost}", dialect.name());
        warnings.extend((!lost.is_empty()).then_some(warning));

        let refits = changes.refits.iter().map(|it| (robot.links[it.link].element, it));
        let refits = BTreeMap::from_iter(refits);
        let world = |link: &Link| link.world * DAffine3::from_translation(origin(link));
        let draft = |link: &Link| {
            let refit = refits.get(&link.element).copied();
            let origin = origin(link);
            let moved = |part: Part| Part { position: part.position - origin, ..part };
            let visual = |geom: &Geom| {
                Some((moved(visual(geom, dialect)?), Paint { colour: geom.colour, png: None }))
            };
            let joint = |it: &Joint| Joint { position: it.position - origin, ..it.clone() };
            let collisions = collisions(link, refit, dialect, warnings).into_iter();
            DraftLink {
                name: link.name.clone(),
                parent: link.parent,
                local: world(&robot.links[link.parent]).inverse() * world(link),
                joints: link.joints.iter().map(joint).collect(),
                mass: link.mass().map(|it| MassProperties { centre: it.centre - origin, ..it }),
                visuals: link.art().filter_map(visual).collect(),
                collisions: collisions.map(|(part, name)| (moved(part), name)).collect(),
                friction: link.solids().find_map(|geom| geom.friction),
                provenance: refit.map(|it| it.provenance.clone()).or(link.provenance.clone()),
            }
        };
        Self {
            name: robot.name.clone(),
            links: robot.links.iter().map(draft).collect(),
            excluded: &robot.excluded | &changes.excluded,
        }
    }
}

/// Of the written link, in the link's own axes. In URDF it lies on the axis of the link's hinge.
fn origin(link: &Link) -> DVec3 {
    let hinge = link.joints.last().filter(|joint| joint.kind == JointKind::Hinge);
    hinge.map_or(DVec3::ZERO, |joint| joint.position)
}

fn lost_in_conversion(robot: &Robot) -> Vec<String> {
    let mut lost = Vec::from_iter(robot.extras.iter().map(|tag| format!("<{tag}>")));
    let elements = robot.tree.all();
    if robot.dialect == Dialect::Mjcf {
        lost.push("sites, contact settings beside friction".into());
    }
    if elements.iter().any(|it| it.tag == "texture") {
        lost.push("textures".into());
    }
    let mut files = elements.iter().filter_map(|it| it.attributes.get("filename"));
    if files.any(|file| ["dae", "glb", "gltf", "obj"].contains(&extension(file).as_str())) {
        lost.push("the materials inside its mesh files".into());
    }
    lost
}

fn visual(geom: &Geom, dialect: Dialect) -> Option<Part> {
    let is_native = matches!(geom.form, Form::Primitive(primitive)
        if primitive.name() != "capsule" && primitive.placed(geom.place.matrix3).is_some());
    match is_native {
        true => Part::of_shape("", (&geom.shape(), geom.place), dialect, &mut Vec::new()),
        false => Part::of_art(geom.drawn(), Vec::new()),
    }
}

fn collisions(
    link: &Link,
    refit: Option<&Refit>,
    dialect: Dialect,
    warnings: &mut Vec<String>,
) -> Vec<(Part, String)> {
    let is_kept = |geom: &&Geom| geom.is_collision && (refit.is_none() || geom.is_ground());
    let kept = link.geoms.iter().filter(is_kept).map(|it| (it.shape(), it.place, it.name.clone()));
    let new = refit
        .iter()
        .flat_map(|it| &it.parts)
        .map(|(shape, place)| (shape.clone(), *place, String::new()));
    let part = |(shape, place, name)| {
        Some((
            Part::of_shape(
                &format!("a shape of {}", link.name),
                (&shape, place),
                dialect,
                warnings,
            )?,
            name,
        ))
    };
    kept.chain(new).filter_map(part).collect()
}
