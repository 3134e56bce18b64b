//! Sorts an asset's art and colliders into MJCF bodies.

use std::collections::{BTreeMap, BTreeSet};

use forge_asset::physics::{Body, BodyKind, DENSITY};
use forge_asset::{Asset, Collider, Piece, Provenance};
use forge_geometry::{Moments, principal_axes};
use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::art::Paints;
use super::contact::{Contact, Contacts};
use crate::Imported;
use crate::robot::part::{Paint, Part, PartShape};
use crate::robot::{Dialect, Y_TO_Z};
use crate::xml::printable;

/// Ten times `mjMINVAL`, the least mass and moment of inertia that MuJoCo lets a moving body have.
const LEAST_INERTIA: f64 = 1e-14;

/// A child of the world, in the world's axes.
pub struct MjcfBody {
    /// No other body of the model has it.
    pub name: String,
    pub kind: BodyKind,
    pub origin: DVec3,
    /// `None` leaves it to MuJoCo, which derives it from the geoms.
    pub inertial: Option<Inertial>,
    pub art: Vec<(Part, Paint)>,
    pub colliders: Vec<(Part, Contact)>,
    pub provenance: Option<Provenance>,
}

pub struct Inertial {
    pub mass: f64,
    /// From the body's origin.
    pub centre: DVec3,
    pub axes: DQuat,
    pub moments: DVec3,
}

#[derive(Default)]
struct Members<'a> {
    pieces: Vec<&'a Piece>,
    colliders: Vec<&'a Collider>,
}

pub fn bodies_of(asset: &Imported, dialect: Dialect, warnings: &mut Vec<String>) -> Vec<MjcfBody> {
    let mut names = BTreeSet::new();
    let mut bodies = Vec::new();
    let contacts = Contacts::of(asset, warnings);
    let paints = Paints::of(asset, warnings);
    for (node, members) in members_by_node(asset) {
        let mut body = members.body(asset, node, (&contacts, &paints), dialect, warnings);
        while !names.insert(body.name.clone()) {
            body.name += &format!("_{}", node.unwrap_or_default());
        }
        bodies.push(body);
    }
    bodies
}

fn moving_body(asset: &Asset, node: usize) -> Option<&Body> {
    asset.body_of(node).filter(|body| body.kind != BodyKind::Static)
}

/// The key is the node of a moving body, else a visible node, else `None` for colliders of no art.
fn members_by_node(asset: &Asset) -> BTreeMap<Option<usize>, Members<'_>> {
    let carrier = |node: usize| moving_body(asset, node).map(|body| body.node);
    let mut groups = BTreeMap::<Option<usize>, Members>::new();
    // Art goes with its colliders, also where their body stands beside it.
    let mut group_of_owner = BTreeMap::new();
    for collider in asset.colliders.iter().filter(|collider| asset.is_shown(collider.node)) {
        let group = carrier(collider.node).or(collider.owner.and_then(carrier)).or(collider.owner);
        group_of_owner.extend(collider.owner.zip(group));
        groups.entry(group).or_default().colliders.push(collider);
    }
    // MuJoCo would draw all levels of detail at once.
    let is_drawn = |node: usize| asset.is_shown(node) && !asset.nodes[node].is_coarser_level;
    let is_wanted = |node: usize| is_drawn(node) || group_of_owner.contains_key(&node);
    for piece in asset.pieces.iter().filter(|piece| is_wanted(piece.node)) {
        let group = group_of_owner.get(&piece.node).copied().or(carrier(piece.node));
        groups.entry(group.or(Some(piece.node))).or_default().pieces.push(piece);
    }
    groups
}

impl Members<'_> {
    fn body(
        &self,
        asset: &Imported,
        node: Option<usize>,
        (contacts, paints): (&Contacts, &Paints),
        dialect: Dialect,
        warnings: &mut Vec<String>,
    ) -> MjcfBody {
        let motion = node.and_then(|node| moving_body(asset, node));
        let kind = motion.map_or(BodyKind::Static, |body| body.kind);
        let origin = node.map_or(DVec3::ZERO, |node| Y_TO_Z * asset.nodes[node].world.translation);
        let body_from_gltf = DAffine3::from_mat3_translation(Y_TO_Z, -origin);

        let geom = |collider: &&Collider| {
            let placed = (&collider.shape, body_from_gltf * collider.world);
            let geom = Part::of_shape(&collider.label, placed, dialect, warnings)?;
            Some((geom, contacts.of_collider(collider)))
        };
        let colliders: Vec<(Part, Contact)> = self.colliders.iter().filter_map(geom).collect();
        let inertial = motion.and_then(|body| {
            Inertial::stated(asset, body).or_else(|| Inertial::of_hulls(&colliders, body.mass))
        });

        // A body that a cook added goes by the name of its art, which is the one that people know.
        let namesake = motion.map(|body| body.subject).or(node);
        let name = namesake.map_or("scene".into(), |node| printable(&asset.label(node)));
        let provenance = self.colliders.iter().find_map(|collider| collider.provenance.clone());
        MjcfBody {
            name,
            kind,
            origin,
            inertial: inertial.map(Inertial::acceptable),
            art: paints.parts(asset, &self.pieces, body_from_gltf),
            colliders,
            // Indices into the glTF mean nothing here.
            provenance: provenance.map(|known| Provenance {
                instance: None,
                owner: None,
                shared: false,
                materials: Vec::new(),
                ..known
            }),
        }
    }
}

impl Inertial {
    fn stated(asset: &Asset, body: &Body) -> Option<Self> {
        // In glTF a zero is infinite, which MuJoCo cannot be told.
        let mass = body.mass.filter(|&mass| mass > 0.0)?;
        let inertia = body.inertia.filter(|inertia| inertia.moments.min_element() > 0.0)?;
        let node = &asset.nodes[body.node];
        let axes = Y_TO_Z * DMat3::from_quat(node.orientation) * inertia.axes;
        Some(Self {
            mass,
            centre: Y_TO_Z * node.world.transform_vector3(body.centre_of_mass?),
            axes: DQuat::from_mat3(&axes),
            moments: inertia.moments,
        })
    }

    /// MuJoCo would derive the same, and then refuse it for a small flat body. `None` unless every
    /// geom is a hull.
    fn of_hulls(geoms: &[(Part, Contact)], mass: Option<f64>) -> Option<Self> {
        // Moments about a far point would cancel to noise.
        let reference = geoms.first()?.0.position;
        let of_geom = |(geom, _): &(Part, Contact)| match &geom.shape {
            PartShape::Mesh(hull) => Some(Moments::of(
                hull.placed(DAffine3::from_translation(geom.position - reference)),
            )),
            PartShape::Primitive { .. } => None,
        };
        let solid: Moments = geoms.iter().map(of_geom).sum::<Option<_>>()?;
        let mass = mass.filter(|&mass| mass > 0.0).unwrap_or(DENSITY * solid.volume);
        let (moments, axes) = principal_axes(solid.inertia_about(solid.centre()) * mass);
        Some(Self {
            mass,
            centre: reference + solid.centre(),
            axes: DQuat::from_mat3(&axes),
            moments,
        })
    }

    /// MuJoCo refuses what is too light, and a moment above the sum of the other two, where rounding
    /// can put a sheet's.
    fn acceptable(self) -> Self {
        let moments = self.moments.max(DVec3::splat(LEAST_INERTIA));
        let DVec3 { x, y, z } = moments;
        let moments = moments.min(DVec3::new(y + z, x + z, x + y));
        Self { mass: self.mass.max(LEAST_INERTIA), moments, ..self }
    }
}
