//! A robot at rest, as either format describes it.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::sync::Arc;

use forge_asset::additions::MassProperties;
use forge_asset::{Provenance, Shape};
use forge_geometry::{Mesh, Primitive};
use glam::{DAffine3, DMat3, DVec3};

use super::meshes::GeomMesh;
use crate::xml::{Attributes, Tree};

/// From glTF's axes to a robot's.
pub const Y_TO_Z: DMat3 = DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y);
/// How far a drawn primitive may sag, as a share of its half diagonal: a sixteenth of the default tolerance.
const ART_SAG: f64 = 3e-4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Mjcf,
    Urdf,
}

impl Dialect {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mjcf => "MJCF",
            Self::Urdf => "URDF",
        }
    }
}

pub struct Robot {
    pub name: String,
    pub dialect: Dialect,
    /// The world, and then parents before their children.
    pub links: Vec<Link>,
    /// Pairs of links, the lower first: those that never collide, and those that do whatever their masks say.
    pub excluded: BTreeSet<[usize; 2]>,
    pub paired: BTreeSet<[usize; 2]>,
    /// A link does not collide with its parent.
    pub filters_parents: bool,
    /// MuJoCo's `qpos` of each.
    pub(crate) keyframes: Vec<Vec<f64>>,
    /// The joints that an `<equality>` couples to another, by name.
    pub(crate) equalities: Vec<(String, Mimic)>,
    /// The models that `<attach>` takes links from.
    pub(crate) attached: Vec<Attached>,
    /// The tags of what it has beside links and joints, such as `actuator`.
    pub extras: BTreeSet<String>,
    pub warnings: Vec<String>,
    pub(crate) tree: Tree,
}

/// A model of its own, with its own defaults and files.
pub(crate) struct Attached {
    /// Its `<model>` element, and the path of its file.
    pub element: usize,
    pub path: String,
    pub robot: Robot,
    /// A link that is taken from it has its own element plus this.
    pub first_element: usize,
}

#[derive(Clone, Default)]
pub struct Link {
    /// No other link has it.
    pub name: String,
    pub parent: usize,
    pub world: DAffine3,
    /// Between it and its parent, the outermost first.
    pub joints: Vec<Joint>,
    /// The user moves it, as MuJoCo's mocap bodies are.
    pub is_mocap: bool,
    /// The highest link to which it is fixed.
    pub weld: usize,
    /// In its own axes. Without it, the geoms decide.
    pub inertial: Option<MassProperties>,
    pub geoms: Vec<Geom>,
    pub provenance: Option<Provenance>,
    /// In the tree. Replicas share theirs.
    pub element: usize,
}

#[derive(Clone)]
pub struct Geom {
    /// Empty where it has none.
    pub name: String,
    pub form: Form,
    /// In its link. An ellipsoid is a stretched sphere.
    pub place: DAffine3,
    pub is_art: bool,
    pub is_collision: bool,
    /// MuJoCo's viewer shows it among the art, though it collides.
    pub is_drawn: bool,
    /// Its mesh collides as it is drawn, and not as its hull.
    pub is_concave: bool,
    /// MuJoCo's `contype` and `conaffinity`.
    pub masks: [u32; 2],
    /// In metres: MuJoCo reports a contact this far out.
    pub margin: f64,
    pub friction: Option<f64>,
    pub colour: Option<[f64; 4]>,
    /// What it adds to its link.
    pub weight: Weight,
    pub(crate) element: usize,
    /// In MJCF: its defaults class, and its attributes over those of that.
    pub(crate) class: String,
    pub(crate) settings: Arc<Attributes>,
}

#[derive(Clone)]
pub enum Form {
    Primitive(Primitive),
    /// It collides as its hull.
    Mesh(Arc<GeomMesh>),
    /// A height field, which collides as it is drawn.
    Terrain(Arc<Mesh>),
    /// Endless, and facing along Y.
    Plane,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    None,
    /// In kg.
    Mass(f64),
    /// In kg/m³.
    Density(f64),
}

#[derive(Clone, Default)]
pub struct Joint {
    pub name: String,
    pub kind: JointKind,
    /// In the link's axes.
    pub position: DVec3,
    pub axis: DVec3,
    /// From the rest pose, in radians or metres.
    pub range: Option<[f64; 2]>,
    /// Its value in the rest pose.
    pub reference: f64,
    pub damping: f64,
    pub friction: f64,
    /// The most force or torque.
    pub effort: Option<f64>,
    pub mimic: Option<Mimic>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum JointKind {
    #[default]
    Hinge,
    Slide,
    Ball,
    Free,
}

/// A joint that stands at `offset + multiplier × leader`.
#[derive(Clone)]
pub struct Mimic {
    pub leader: String,
    pub multiplier: f64,
    pub offset: f64,
}

/// The new collision shapes of one link, and so of its replicas.
pub struct Refit {
    pub link: usize,
    /// Placed in the link. There are none for a link that is to stay bare.
    pub parts: Vec<(Shape, DAffine3)>,
    pub provenance: Provenance,
}

/// What a cook does to a robot.
#[derive(Default)]
pub struct Changes {
    pub refits: Vec<Refit>,
    /// Pairs of links that are to pass through each other, the lower first.
    pub excluded: BTreeSet<[usize; 2]>,
}

impl Robot {
    pub(crate) fn new(name: &str, dialect: Dialect, tree: Tree) -> Self {
        Self {
            name: name.into(),
            dialect,
            links: vec![Link { name: "world".into(), ..Link::default() }],
            excluded: BTreeSet::new(),
            paired: BTreeSet::new(),
            filters_parents: true,
            keyframes: Vec::new(),
            equalities: Vec::new(),
            attached: Vec::new(),
            extras: BTreeSet::new(),
            warnings: Vec::new(),
            tree,
        }
    }

    /// Gives each link its weld, and a name of its own.
    pub(crate) fn finish(mut self) -> Self {
        let mut names = BTreeSet::new();
        for index in 0..self.links.len() {
            let above = self.links[self.links[index].parent].weld;
            let link = &mut self.links[index];
            link.weld = if link.joints.is_empty() && !link.is_mocap { above } else { index };
            while !names.insert(link.name.clone()) {
                link.name += &format!(" {index}");
            }
        }
        self.warnings.dedup();
        self
    }

    /// Those of its own tree, and of all the models that are attached to it.
    pub(crate) fn element_count(&self) -> usize {
        let last = self.attached.last();
        last.map_or(self.tree.all().len(), |it| it.first_element + it.robot.element_count())
    }

    /// The attributes of each element that bears on contacts and belongs to no link, after its tag.
    pub fn contact_settings(&self) -> Vec<(&str, Vec<String>)> {
        let of_section = |section: usize| self.tree.children(section).chain([section]);
        let is_wanted = |&section: &usize| {
            ["option", "contact", "equality"].contains(&self.tree[section].tag.as_str())
        };
        let elements = self.tree.children(Tree::ROOT).filter(is_wanted).flat_map(of_section);
        let described = elements
            .map(|it| (self.tree[it].tag.as_str(), as_words(&self.tree[it].attributes, |_| true)));
        described.filter(|(_, settings)| !settings.is_empty()).collect()
    }

    /// For the parts of a link that had no collision shape: those of the first moving link that has one.
    pub fn usual_masks(&self) -> [u32; 2] {
        let solids = self.links.iter().filter(|link| link.weld != 0).flat_map(Link::solids);
        solids.map(|geom| geom.masks).find(|&masks| masks != [0, 0]).unwrap_or([1, 1])
    }

    /// Whether MuJoCo tests the geoms of two links against each other, where their masks agree.
    pub fn may_touch(&self, pair: [usize; 2]) -> bool {
        let [a, b] = pair.map(|link| self.links[link].weld);
        let weld_above = |weld: usize| self.links[self.links[weld].parent].weld;
        let are_joined = a != 0 && b != 0 && (weld_above(a) == b || weld_above(b) == a);
        let is_filtered = a == b || (are_joined && self.filters_parents);
        self.paired.contains(&pair) || !(is_filtered || self.excluded.contains(&pair))
    }
}

impl Link {
    pub fn art(&self) -> impl Iterator<Item = &Geom> {
        self.geoms.iter().filter(|geom| geom.is_art && !matches!(geom.form, Form::Plane))
    }

    /// Its collision geoms, but for the ground.
    pub fn solids(&self) -> impl Iterator<Item = &Geom> {
        self.geoms.iter().filter(|geom| geom.is_collision && !geom.is_ground())
    }

    /// The authored shape whose settings a new part takes: the nearest to its middle, or the smallest of those that
    /// hold that.
    pub fn template_of(&self, part: &(Shape, DAffine3)) -> Option<&Geom> {
        let rank = |geom: &&Geom| (geom.distance_to(part), geom.shape().bounds().diagonal());
        self.solids().min_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(Ordering::Equal))
    }

    /// In its own axes.
    pub fn mass(&self) -> Option<MassProperties> {
        let of_geoms = self.geoms.iter().filter_map(Geom::mass);
        self.inertial.or_else(|| of_geoms.reduce(MassProperties::joined))
    }
}

impl Geom {
    /// It is neither art nor collision yet, and weighs nothing.
    pub(crate) fn new(form: Form, place: DAffine3, element: usize) -> Self {
        Self {
            name: String::new(),
            form,
            place,
            is_art: false,
            is_collision: false,
            is_drawn: false,
            is_concave: false,
            masks: [1, 1],
            margin: 0.0,
            friction: None,
            colour: None,
            weight: Weight::None,
            element,
            class: String::new(),
            settings: Arc::default(),
        }
    }

    /// What MuJoCo's solver reads of it, beside its masks and its margin.
    pub fn contact_settings(&self) -> Vec<String> {
        let keys = ["condim", "friction", "gap", "priority", "solimp", "solmix", "solref"];
        as_words(&self.settings, |name| keys.contains(&name))
    }

    pub fn is_ground(&self) -> bool {
        matches!(self.form, Form::Plane | Form::Terrain(_))
    }

    /// What it collides as.
    pub fn shape(&self) -> Shape {
        match &self.form {
            Form::Primitive(primitive) => Shape::Primitive(*primitive),
            Form::Mesh(mesh) if self.is_concave => Shape::Mesh(mesh.triangles.clone()),
            Form::Mesh(mesh) => Shape::Hull(mesh.hull()),
            Form::Terrain(mesh) => Shape::Mesh(mesh.clone()),
            Form::Plane => Shape::Plane { double_sided: false },
        }
    }

    /// From its own box to the middle of a part.
    pub(crate) fn distance_to(&self, (shape, place): &(Shape, DAffine3)) -> f64 {
        let middle = (self.place.inverse() * *place).transform_point3(shape.bounds().centre());
        self.shape().bounds().distance_squared(middle).sqrt()
    }

    /// What is drawn, in the link's axes.
    pub fn drawn(&self) -> Mesh {
        let mesh = match &self.form {
            Form::Primitive(it) => it.tessellate(ART_SAG * it.half_extents().length()).0,
            Form::Mesh(mesh) => Mesh::clone(&mesh.triangles),
            Form::Terrain(mesh) => Mesh::clone(mesh),
            Form::Plane => Mesh::default(),
        };
        mesh.transformed(self.place)
    }

    fn mass(&self) -> Option<MassProperties> {
        let unit = match &self.form {
            _ if self.weight == Weight::None => return None,
            Form::Mesh(mesh) => mesh.at_unit_density(),
            Form::Primitive(primitive) if self.settings.get("shellinertia") == Some("true") => {
                super::inertia::of_hollow_primitive(primitive)
            }
            Form::Primitive(primitive) => super::inertia::of_primitive(primitive),
            Form::Terrain(_) | Form::Plane => return None,
        };
        let unit = unit.placed(self.place);
        let mass = match self.weight {
            Weight::Mass(mass) => mass,
            Weight::Density(density) => density * unit.mass,
            Weight::None => 0.0,
        };
        (unit.mass > 0.0).then(|| unit.weighing(mass))
    }
}

/// As `name=value`, whatever their order and their spacing.
fn as_words(attributes: &Attributes, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let word = |(name, value): (&str, &str)| {
        format!("{name}={}", Vec::from_iter(value.split_whitespace()).join(" "))
    };
    Vec::from_iter(BTreeSet::from_iter(
        attributes.iter().filter(|(name, _)| is_wanted(name)).map(word),
    ))
}
