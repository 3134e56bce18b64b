//! Rigid bodies, and what their colliders are made of.

use glam::{DMat3, DVec3};
use serde::Deserialize;

/// For a body that gives no mass: water's, in kg/m³.
pub const DENSITY: f64 = 1000.0;

/// A node that moves as one with the colliders at and below it.
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    pub node: usize,
    pub kind: BodyKind,
    /// Each of these three is derived from the colliders where it is `None`.
    pub mass: Option<f64>,
    /// In the node's axes.
    pub centre_of_mass: Option<DVec3>,
    pub inertia: Option<Inertia>,
    /// In the node's axes, without its scale.
    pub linear_velocity: DVec3,
    pub angular_velocity: DVec3,
    pub gravity_factor: f64,
    /// The node by which reports know it: its own or, where a cook added it, the one that it is for.
    pub subject: usize,
    /// Only a name such as `Crate-rigid` makes it a body.
    pub is_named: bool,
}

impl Body {
    /// At rest, and with all of its mass properties left to be derived.
    pub fn new(node: usize, kind: BodyKind) -> Self {
        Self {
            node,
            kind,
            mass: None,
            centre_of_mass: None,
            inertia: None,
            linear_velocity: DVec3::ZERO,
            angular_velocity: DVec3::ZERO,
            gravity_factor: 1.0,
            subject: node,
            is_named: false,
        }
    }
}

/// From the least mobile to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BodyKind {
    #[default]
    Static,
    Kinematic,
    Dynamic,
}

impl BodyKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Static => "static",
            Self::Kinematic => "kinematic",
            Self::Dynamic => "dynamic",
        }
    }
}

/// About the centre of mass, in kg m². A moment of zero locks its axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inertia {
    pub moments: DVec3,
    /// Its columns are the principal axes, in the node's.
    pub axes: DMat3,
}

impl Inertia {
    /// In the node's axes.
    pub fn tensor(&self) -> DMat3 {
        self.axes * DMat3::from_diagonal(self.moments) * self.axes.transpose()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Material {
    pub static_friction: f64,
    pub dynamic_friction: f64,
    pub restitution: f64,
    pub friction_combine: Option<Combine>,
    pub restitution_combine: Option<Combine>,
}

/// The values that both extensions give to what a material leaves out.
impl Default for Material {
    fn default() -> Self {
        Self { static_friction: 0.6, dynamic_friction: 0.6, ..Self::PLAIN }
    }
}

/// Where two materials differ, the first of these wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Combine {
    Average,
    Minimum,
    Maximum,
    Multiply,
}

impl Material {
    /// Of a collider that names none.
    pub const PLAIN: Self = Self {
        static_friction: 0.5,
        dynamic_friction: 0.5,
        restitution: 0.0,
        friction_combine: None,
        restitution_combine: None,
    };

    /// What acts between the two.
    pub fn against(&self, other: &Self) -> Self {
        let mix =
            |rules: [Option<Combine>; 2], a: f64, b: f64| match rules.into_iter().flatten().min() {
                None | Some(Combine::Average) => a.midpoint(b),
                Some(Combine::Minimum) => a.min(b),
                Some(Combine::Maximum) => a.max(b),
                Some(Combine::Multiply) => a * b,
            };
        let friction = [self.friction_combine, other.friction_combine];
        let restitution = [self.restitution_combine, other.restitution_combine];
        Self {
            static_friction: mix(friction, self.static_friction, other.static_friction),
            dynamic_friction: mix(friction, self.dynamic_friction, other.dynamic_friction),
            restitution: mix(restitution, self.restitution, other.restitution),
            ..Self::PLAIN
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Filter {
    pub collision_systems: Vec<String>,
    /// `None` for every system.
    pub collide_with_systems: Option<Vec<String>>,
    pub not_collide_with_systems: Vec<String>,
}

impl Filter {
    /// Each must accept the other. A collider without a filter is in no system, and accepts all.
    pub fn allow(filters: [Option<&Self>; 2]) -> bool {
        let accepts = |filter: Option<&Self>, other: Option<&Self>| {
            let is_among = |systems: &[String]| {
                other.is_some_and(|other| {
                    other.collision_systems.iter().any(|s| systems.contains(s))
                })
            };
            filter.is_none_or(|filter| {
                filter.collide_with_systems.as_deref().is_none_or(is_among)
                    && !is_among(&filter.not_collide_with_systems)
            })
        };
        accepts(filters[0], filters[1]) && accepts(filters[1], filters[0])
    }
}

/// What the rules say that a cooked collider, and its body, are made of.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Substance {
    pub friction: Option<f64>,
    pub restitution: Option<f64>,
    /// In kg/m³.
    pub density: Option<f64>,
    /// Of the whole body, in kg.
    pub mass: Option<f64>,
    pub layers: Vec<String>,
    /// `None` for everything.
    pub collides_with: Option<Vec<String>>,
    /// Layers that it passes through, where `collides_with` names none.
    pub passes_through: Vec<String>,
    pub is_trigger: bool,
}

impl Substance {
    pub fn material(&self) -> Option<Material> {
        let friction = self.friction.unwrap_or(Material::PLAIN.dynamic_friction);
        self.friction.or(self.restitution).map(|_| Material {
            static_friction: friction,
            dynamic_friction: friction,
            restitution: self.restitution.unwrap_or_default(),
            ..Material::PLAIN
        })
    }

    pub fn filter(&self) -> Option<Filter> {
        (!self.layers.is_empty() || self.collides_with.is_some()).then(|| Filter {
            collision_systems: self.layers.clone(),
            collide_with_systems: self.collides_with.clone(),
            not_collide_with_systems: self.passes_through.clone(),
        })
    }

    /// What is left of it on a body that does not fall.
    pub fn weightless(self) -> Self {
        Self { density: None, mass: None, ..self }
    }

    /// The keys of forge.toml that it has a value for.
    pub fn keys(&self) -> impl Iterator<Item = &'static str> + use<> {
        let keys = [
            ("friction", self.friction.is_some()),
            ("restitution", self.restitution.is_some()),
            ("density", self.density.is_some()),
            ("mass", self.mass.is_some()),
            ("layer", !self.layers.is_empty()),
            ("collides_with", self.collides_with.is_some()),
            ("trigger", self.is_trigger),
        ];
        keys.into_iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key)
    }
}
