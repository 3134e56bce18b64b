//! The table of settings that flags, `[defaults]` and `[[rule]]` share.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use forge_asset::physics::BodyKind;
use forge_asset::{Length, Stairs, Target};
use forge_audit::Check;
use forge_cook::{Lever, ShapeChoice, ShapeKey};
use forge_formats::UpAxis;
use forge_geometry::solid::Inside;
use serde::Deserialize;
use toml::Spanned;

use super::values::{
    Capsule, Degrees, FileUnit, Friction, HullVertices, Layers, Metres, Names, Positive,
    Restitution, Speed, StepHeight, Triangles, TypedLength,
};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Art,
    Collider,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OutputFormat {
    #[default]
    Glb,
    Fbx,
}

/// What a setting can differ between.
#[derive(PartialEq)]
enum Scope {
    Node,
    File,
}

/// A setting's value, which may be left unsaid.
trait Layer {
    fn is_set(&self) -> bool;
    /// Takes on whatever `above` says.
    fn overlay(&mut self, above: &Self);
}

impl<T: Clone> Layer for Option<T> {
    fn is_set(&self) -> bool {
        self.is_some()
    }

    fn overlay(&mut self, above: &Self) {
        if above.is_some() {
            self.clone_from(above);
        }
    }
}

impl<K: Clone + Ord, V: Clone> Layer for BTreeMap<K, V> {
    fn is_set(&self) -> bool {
        !self.is_empty()
    }

    fn overlay(&mut self, above: &Self) {
        self.extend(above.clone());
    }
}

/// Declares `Settings`, and `WrittenRule` with the same keys. The second cannot hold the first by
/// `#[serde(flatten)]`, which would lose the line of a mistake and let unknown keys through.
macro_rules! settings {
    ($($(#[$doc:meta])* $key:ident: $value:ty => $scope:ident,)*) => {
        /// One layer of settings: the defaults, a rule, or a caller's overrides.
        #[derive(Clone, Debug, Default)]
        pub struct Settings {
            $($(#[$doc])* pub $key: $value,)*
        }

        /// `[defaults]` or a `[[rule]]`, as forge.toml has it.
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub(super) struct WrittenRule {
            pub files: Option<Spanned<Names>>,
            pub nodes: Option<Spanned<Names>>,
            pub materials: Option<Spanned<Names>>,
            pub extras: Option<Spanned<toml::Table>>,
            $($key: $value,)*
        }

        impl WrittenRule {
            pub fn into_settings(self) -> Settings {
                Settings { $($key: self.$key,)* }
            }
        }

        impl Settings {
            /// Takes on whatever `above` says, key by key.
            pub(super) fn overlay(&mut self, above: &Self) {
                self.give_way_to(above);
                $(self.$key.overlay(&above.$key);)*
            }

            /// Those that are set.
            pub(crate) fn keys(&self) -> impl Iterator<Item = &'static str> {
                let keys = [$((stringify!($key), self.$key.is_set()),)*];
                keys.into_iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key)
            }

            /// The keys that are set and their values. A key that a later release adds does not change it.
            pub(super) fn text(&self) -> String {
                let mut text = String::new();
                $(if self.$key.is_set() {
                    text += &format!("{}={:?} ", stringify!($key), self.$key);
                })*
                text
            }

            /// The first key that is set and cannot differ between the nodes of a file.
            pub(super) fn whole_file_key(&self) -> Option<&'static str> {
                let keys = [$((stringify!($key), Scope::$scope, self.$key.is_set()),)*];
                let mut set = keys.into_iter().filter(|(_, _, is_set)| *is_set);
                set.find(|(_, scope, _)| *scope == Scope::File).map(|(key, _, _)| key)
            }
        }
    };
}

settings! {
    shape: Option<ShapeChoice> => Node,
    /// Also the audit's budget.
    tolerance: Option<TypedLength> => Node,
    /// The radius of the ball that must get through.
    ball: Option<Metres> => Node,
    /// Of the ball, in an audit.
    speed: Option<Speed> => Node,
    /// The character that must get through.
    walker: Option<Capsule> => Node,
    step_height: Option<StepHeight> => Node,
    max_slope: Option<Degrees> => Node,
    stairs: Option<Stairs> => Node,
    merge: Option<bool> => Node,
    body: Option<BodyKind> => Node,
    max_hulls: Option<NonZeroUsize> => Node,
    /// A budget of convex parts, for a whole body.
    hulls: Option<NonZeroUsize> => Node,
    /// A budget of triangles, for a mesh.
    triangles: Option<Triangles> => Node,
    hull_vertices: Option<HullVertices> => Node,
    /// No art may stick out of convex parts.
    enclose: Option<bool> => Node,
    /// A robot's link gets new shapes even if its own pass their audit.
    replace: Option<bool> => Node,
    /// A budget of spring colliders, for an avatar.
    colliders: Option<usize> => File,
    /// What a fit may change of a spring, beside its colliders.
    vary: Option<Vec<Lever>> => Node,
    target: Option<Target> => File,
    /// `false` cooks none, and lets the audit accept that.
    collider: Option<bool> => Node,
    friction: Option<Friction> => Node,
    restitution: Option<Restitution> => Node,
    /// In kg/m³.
    density: Option<Positive> => Node,
    /// Of a whole body, in kg.
    mass: Option<Positive> => Node,
    layer: Option<Layers> => Node,
    collides_with: Option<Layers> => Node,
    /// Senses what enters it, and stops nothing.
    trigger: Option<bool> => Node,
    budgets: BTreeMap<Check, Length> => Node,
    /// One unit of a source that does not state its own.
    unit: Option<FileUnit> => File,
    /// The up axis of a source that does not state its own.
    up: Option<UpAxis> => File,
    /// What a closed shell holds, where forge would judge otherwise.
    inside: Option<Inside> => Node,
    /// A file that forge did not write may be replaced.
    overwrite: Option<bool> => File,
    /// A budget of spheres that enclose the art, for a whole body.
    spheres: Option<NonZeroUsize> => Node,
    /// It is a body apart from its prop, as a wheel is.
    own_body: Option<bool> => Node,
    /// What the node's mesh is, where the file does not say.
    role: Option<Role> => Node,
    /// Of what a cook writes.
    format: Option<OutputFormat> => File,
    /// A cook writes the colliders without the art.
    colliders_only: Option<bool> => File,
}

impl Settings {
    /// Some keys imply a mesh and others convex parts, and a density implies a mass. Where two layers
    /// disagree, the upper one decides.
    fn give_way_to(&mut self, above: &Self) {
        if above.density.is_some() {
            self.mass = None;
        }
        if above.trigger == Some(true) {
            self.collider = None;
        }
        let upper = [
            above.shape.map(ShapeKey::Shape),
            above.hulls.map(|_| ShapeKey::Hulls),
            above.enclose.filter(|&is_on| is_on).map(|_| ShapeKey::Enclose),
            above.triangles.map(|_| ShapeKey::Triangles),
            above.spheres.map(|_| ShapeKey::Spheres),
        ];
        let stays =
            |key: ShapeKey| !upper.into_iter().flatten().any(|above| key.gives_way_to(above));
        self.shape = self.shape.filter(|&shape| stays(ShapeKey::Shape(shape)));
        self.hulls = self.hulls.filter(|_| stays(ShapeKey::Hulls));
        self.enclose = self.enclose.filter(|_| stays(ShapeKey::Enclose));
        self.triangles = self.triangles.filter(|_| stays(ShapeKey::Triangles));
        self.spheres = self.spheres.filter(|_| stays(ShapeKey::Spheres));
        self.merge = self.merge.filter(|_| stays(ShapeKey::Merge));
    }
}
