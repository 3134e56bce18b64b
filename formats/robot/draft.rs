//! A robot that is to be written afresh, in a format that it did not come in.

use std::collections::BTreeMap;

use forge_asset::Provenance;
use forge_asset::additions::MassProperties;
use glam::DAffine3;

use super::model::{Dialect, Form, Geom, Joint, Link, Refit, Robot};
use super::part::Part;

pub struct Draft {
    pub name: String,
    /// The world, and then parents before their children.
    pub links: Vec<DraftLink>,
}

#[derive(Default)]
pub struct DraftLink {
    pub name: String,
    pub parent: usize,
    /// In its parent.
    pub local: DAffine3,
    pub joints: Vec<Joint>,
    pub mass: Option<MassProperties>,
    /// Each with its colour.
    pub visuals: Vec<(Part, Option<[f64; 4]>)>,
    /// Each with its name, which may be empty.
    pub collisions: Vec<(Part, String)>,
    pub friction: Option<f64>,
    pub provenance: Option<Provenance>,
}

impl Draft {
    pub fn of(
        robot: &Robot,
        refits: &[Refit],
        dialect: Dialect,
        warnings: &mut Vec<String>,
    ) -> Self {
        let mut lost = Vec::from_iter(robot.extras.iter().map(|tag| format!("<{tag}>")));
        if robot.dialect == Dialect::Mjcf {
            lost.push("sites, contact settings beside friction".into());
        }
        lost.push("textures".into());
        warnings.push(format!("not carried over into {}: {}", dialect.name(), lost.join(", ")));

        let refits =
            BTreeMap::from_iter(refits.iter().map(|it| (robot.links[it.link].element, it)));
        let draft = |link: &Link| {
            let refit = refits.get(&link.element).copied();
            let visual = |geom: &Geom| Some((visual(geom, dialect)?, geom.colour));
            DraftLink {
                name: link.name.clone(),
                parent: link.parent,
                local: robot.links[link.parent].world.inverse() * link.world,
                joints: link.joints.clone(),
                mass: link.mass(),
                visuals: link.art().filter_map(visual).collect(),
                collisions: collisions(link, refit, dialect, warnings),
                friction: link.solids().find_map(|geom| geom.friction),
                provenance: refit.map(|it| it.provenance.clone()).or(link.provenance.clone()),
            }
        };
        Self { name: robot.name.clone(), links: robot.links.iter().map(draft).collect() }
    }
}

fn visual(geom: &Geom, dialect: Dialect) -> Option<Part> {
    let is_native = matches!(geom.form, Form::Primitive(primitive)
        if primitive.name() != "capsule" && primitive.placed(geom.place.matrix3).is_some());
    match is_native {
        true => Part::of_shape("", (&geom.shape(), geom.place), dialect, &mut Vec::new()),
        false => Part::of_art(geom.drawn()),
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
