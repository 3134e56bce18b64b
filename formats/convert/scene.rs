//! A model as a reader finds it: in the file's units and axes, with any affine map on a node.

use std::collections::BTreeSet;

use forge_asset::{Result, require};
use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4};

use super::budget::Budget;
use super::mesh::Mesh;

/// From Z up and −Y in front, to glTF's Y up and Z in front.
pub const Z_UP: DMat3 = DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y);

#[derive(Default)]
pub struct Scene {
    /// Metres in one unit, where the file says.
    pub unit: Option<f64>,
    /// From the file's axes to glTF's, where the file says.
    pub axes: Option<DMat3>,
    /// Parents before their children.
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    pub animations: Vec<Animation>,
    pub materials: Vec<Material>,
    pub images: Vec<Image>,
    pub omissions: BTreeSet<Omission>,
    pub warnings: Vec<String>,
}

pub struct Animation {
    pub name: String,
    pub channels: Vec<Channel>,
}

pub struct Channel {
    /// The [`Node::id`] of what it moves.
    pub node_id: u32,
    /// In seconds, rising. Between them the values change evenly.
    pub times: Vec<f32>,
    pub keys: Keys,
}

pub enum Keys {
    Translation(Vec<DVec3>),
    Rotation(Vec<DQuat>),
    Scale(Vec<DVec3>),
}

pub struct Node {
    /// What its file knows it by, where skins, animations or a writer need that.
    pub id: Option<u32>,
    pub name: String,
    pub parent: Option<usize>,
    pub local: DAffine3,
    pub mesh: Option<usize>,
    /// With all that is under it.
    pub is_hidden: bool,
    /// Those that its artist added, which become its extras.
    pub properties: Vec<(String, serde_json::Value)>,
}

impl Node {
    /// For the formats that have no transforms, and need not name a mesh.
    pub fn in_place(name: &str, parent: Option<usize>, mesh: Option<usize>) -> Self {
        let name = if name.is_empty() { "Mesh" } else { name };
        Self {
            id: None,
            name: name.into(),
            parent,
            local: DAffine3::IDENTITY,
            mesh,
            is_hidden: false,
            properties: Vec::new(),
        }
    }
}

/// Textures are indices into [`Scene::images`], and stand in place of their colours.
pub struct Material {
    pub name: String,
    /// With the opacity last.
    pub base_colour: DVec4,
    pub base_texture: Option<usize>,
    pub has_texture_alpha: bool,
    pub emission: DVec3,
    pub emission_texture: Option<usize>,
    pub normal_texture: Option<usize>,
    pub is_double_sided: bool,
}

impl Material {
    pub fn of_texture(image: usize) -> Self {
        Self {
            name: "Texture".into(),
            base_colour: DVec4::ONE,
            base_texture: Some(image),
            has_texture_alpha: false,
            emission: DVec3::ZERO,
            emission_texture: None,
            normal_texture: None,
            is_double_sided: false,
        }
    }

    pub fn has_textures(&self) -> bool {
        self.base_texture.or(self.emission_texture).or(self.normal_texture).is_some()
    }
}

pub struct Image {
    pub name: String,
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

/// Something in the file that the GLB will not have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    Animations,
    Skins,
    BlendShapes,
    Cameras,
    Lights,
    PointsAndLines,
    Curves,
    LevelsOfDetail,
    OtherTextures,
    FacetColours,
    Physics,
    OtherFiles,
}

impl Omission {
    pub fn words(self) -> &'static str {
        match self {
            Self::Animations => "animations",
            Self::Skins => "skins (their meshes are in the rest pose)",
            Self::BlendShapes => "blend shapes",
            Self::Cameras => "cameras",
            Self::Lights => "lights",
            Self::PointsAndLines => "points and lines",
            Self::Curves => "curves and curved surfaces",
            Self::LevelsOfDetail => "coarser levels of detail",
            Self::OtherTextures => "textures other than base colour, emission and normal maps",
            Self::FacetColours => "facet colours",
            Self::Physics => "physics",
            Self::OtherFiles => "parts that are in other files",
        }
    }
}

impl Scene {
    /// Returns its index, unless it has no triangles.
    pub fn add_mesh(&mut self, mesh: Mesh) -> Option<usize> {
        (!mesh.primitives.is_empty()).then(|| {
            self.meshes.push(mesh);
            self.meshes.len() - 1
        })
    }

    pub fn add_node(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn require_faces(&self) -> Result<()> {
        require!(
            self.nodes.iter().any(|node| node.mesh.is_some()),
            "it holds no faces; export the model as a polygon mesh"
        );
        Ok(())
    }

    /// All the triangles in their places, in the file's units and axes.
    /// Repeated faces stay, as MuJoCo counts each toward a mesh's mass.
    pub fn flattened(&self) -> Result<forge_geometry::Mesh> {
        let mut all = forge_geometry::Mesh::default();
        self.placed_meshes()?.iter().for_each(|mesh| all.append(mesh));
        Ok(all)
    }

    /// The same, as one mesh for each node that has one.
    pub fn placed_meshes(&self) -> Result<Vec<forge_geometry::Mesh>> {
        self.require_faces()?;
        let mut budget = Budget::default();
        let mut meshes = Vec::new();
        let mut worlds: Vec<DAffine3> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let world = node.parent.map_or(node.local, |parent| worlds[parent] * node.local);
            worlds.push(world);
            let Some(mesh) = node.mesh else { continue };
            let mut own = forge_geometry::Mesh::default();
            for primitive in &self.meshes[mesh].primitives {
                let part = forge_geometry::Mesh {
                    vertices: primitive.vertices.iter().map(|vertex| vertex.position).collect(),
                    faces: primitive.triangles.clone(),
                };
                budget.spend(size_of_val(&*part.vertices) + size_of_val(&*part.faces))?;
                own.append(&part.transformed(world));
            }
            meshes.push(own);
        }
        Ok(meshes)
    }
}
