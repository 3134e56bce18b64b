//! The engines that a cook can write for.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// The physics extensions of Khronos and OMI.
    #[default]
    Gltf,
    /// Mesh nodes with suffixes.
    Godot,
    /// Mesh nodes with prefixes.
    Unreal,
    /// As `Gltf`, with an MJCF file beside it.
    Mujoco,
    /// As `Gltf`, with a URDF file beside it.
    Urdf,
    /// Mesh nodes with Unreal's prefixes, under their art, for forge's importer.
    Unity,
}

impl Target {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gltf => "glTF",
            Self::Godot => "Godot",
            Self::Unreal => "Unreal",
            Self::Mujoco => "MuJoCo",
            Self::Urdf => "URDF",
            Self::Unity => "Unity",
        }
    }

    pub fn takes_meshes(self) -> bool {
        matches!(self, Self::Gltf | Self::Godot | Self::Unity)
    }

    /// Unreal takes one as complex collision, which must be assigned by hand. Motion planners take one from URDF.
    pub fn takes_meshes_if_asked(self) -> bool {
        self != Self::Mujoco
    }

    /// URDF has spheres, but no capsules.
    pub fn takes_spheres(self) -> bool {
        self.takes_round_shapes() || self == Self::Urdf
    }

    pub fn takes_round_shapes(self) -> bool {
        self.takes_cylinders() || self.goes_by_prefixes()
    }

    pub fn takes_cylinders(self) -> bool {
        matches!(self, Self::Gltf | Self::Mujoco)
    }

    /// It knows a collider by a name such as `UCX_Crate_00` alone.
    pub fn goes_by_prefixes(self) -> bool {
        matches!(self, Self::Unreal | Self::Unity)
    }
}
