//! What a cook adds to an asset, for a writer to put in its own format.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::avatar::SpringCollider;
use crate::physics::Substance;
use crate::{Provenance, Shape};

pub struct NewBody {
    pub motion: Motion,
    pub scene: usize,
    /// The nodes whose art it stands for.
    pub art: Vec<usize>,
    pub colliders: Vec<NewCollider>,
    /// The nodes of the authored colliders that its own take the place of.
    pub replaces: Vec<usize>,
    /// It senses rays and what enters it, and pushes nothing.
    pub is_hitbox: bool,
}

impl NewBody {
    /// A trigger is static, and has no solid shape.
    pub fn is_trigger(&self) -> bool {
        self.colliders.iter().any(|collider| collider.substance.is_trigger)
    }
}

#[derive(Clone)]
pub struct NewCollider {
    /// The node whose art it stands for; `None` where it stands for several.
    pub art: Option<usize>,
    /// The GPU instance of that node.
    pub instance: Option<usize>,
    pub world: DAffine3,
    /// Vertices must be exact in f32. Colliders that share an allocation share a mesh where they can.
    pub shape: Shape,
    pub provenance: Arc<Provenance>,
    pub substance: Arc<Substance>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Motion {
    /// Under the given node, or at the root of the scene.
    Static(Option<usize>),
    /// The shapes join the body that the file has on this node.
    Authored(usize),
    /// Kinematic, and follows the animation of this node.
    Animated(usize),
    /// Moved by the game. The nodes are put under it.
    Kinematic(Vec<usize>),
    /// The nodes are put under it. Without mass properties, the engine derives them.
    Dynamic(Vec<usize>, Option<MassProperties>),
}

/// In world space, unless its holder says otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MassProperties {
    /// In kg.
    pub mass: f64,
    pub centre: DVec3,
    /// About the centre, in kg m².
    pub inertia: DMat3,
}

impl MassProperties {
    /// `spread` is the integral of x xᵀ over the mass, about the centre.
    pub fn of_spread(mass: f64, centre: DVec3, spread: DMat3) -> Self {
        Self { mass, centre, inertia: DMat3::IDENTITY * spread.diagonal().element_sum() - spread }
    }

    /// By the parallel axis theorem.
    pub fn joined(self, other: Self) -> Self {
        let mass = self.mass + other.mass;
        let apart = other.centre - self.centre;
        let outer = DMat3::from_cols(apart * apart.x, apart * apart.y, apart * apart.z);
        let spread =
            (DMat3::IDENTITY * apart.length_squared() - outer) * (self.mass * other.mass / mass);
        let centre = self.centre + apart * (other.mass / mass);
        Self { mass, centre, inertia: self.inertia + other.inertia + spread }
    }

    /// With its density scaled to give this mass.
    pub fn weighing(self, mass: f64) -> Self {
        Self { mass, inertia: self.inertia * (mass / self.mass), ..self }
    }

    /// A stretch leaves its density as it is.
    pub fn placed(self, place: DAffine3) -> Self {
        let growth = place.matrix3.determinant().abs();
        let growth = if (growth - 1.0).abs() < 1e-12 { 1.0 } else { growth };
        let spread = DMat3::IDENTITY * (self.inertia.diagonal().element_sum() / 2.0) - self.inertia;
        let spread = place.matrix3 * spread * place.matrix3.transpose() * growth;
        Self::of_spread(self.mass * growth, place.transform_point3(self.centre), spread)
    }
}

/// One body of a ragdoll. The first has no joint.
pub struct Limb {
    pub bone: usize,
    /// In kg.
    pub mass: f64,
    pub collider: NewCollider,
    pub joint: Option<LimbJoint>,
}

/// It holds the two limbs together at the origin of the bone.
pub struct LimbJoint {
    /// An index among the limbs.
    pub parent: usize,
    /// In world space: the axes on the parent, and those on the limb. They agree in the middle of the range.
    pub frames: [DQuat; 2],
    /// In radians, to either side about each axis. Zero locks one.
    pub reach: DVec3,
    /// Per second: how fast friction takes its speed.
    pub damping: f64,
}

/// A copy of a spring chain, in the same place at rest, that hangs from another bone.
#[derive(Clone, Copy, PartialEq)]
pub struct TwinChain {
    /// An index into the avatar's chains.
    pub chain: usize,
    pub bone: usize,
}

/// The new skin weights of one vertex.
#[derive(Clone)]
pub struct VertexWeights {
    /// Indices into the asset's pieces, and into that piece's vertices.
    pub piece: usize,
    pub vertex: usize,
    /// At most four nodes. The weights sum to one.
    pub weights: Vec<(usize, f32)>,
}

/// The new set-up of one 1.0 spring or 0.x bone group.
pub struct SpringFit {
    pub entry: usize,
    /// In the order in which they push.
    pub colliders: Vec<SpringCollider>,
    /// In place of the authored one.
    pub center: Option<usize>,
    /// In 0.x, all are the same.
    pub joints: Vec<JointFit>,
}

/// What is `None` stays as it is.
pub struct JointFit {
    pub entry: usize,
    pub hit_radius: f64,
    pub stiffness: Option<f64>,
    pub drag: Option<f64>,
}
