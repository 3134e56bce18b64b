//! What a cook has to say, as data. Lengths are in metres and areas in square metres.

use forge_asset::physics::BodyKind;
use forge_sim::skin::Liveliness;
use glam::DVec3;

use crate::error::Error;
use crate::goal::{Clearance, Limit};

#[derive(Debug, PartialEq)]
pub struct Remark<T> {
    /// The name of a node, a link or a garment. `None` for the whole file.
    pub subject: Option<String>,
    pub what: T,
}

#[derive(Debug, PartialEq)]
pub enum Note {
    // Of the plan.
    Animated,
    AnimatedWithinDynamicBody,
    SkinnedOrMorphed,
    KeepsAuthoredMass,
    KeepsAuthoredCollider {
        ignores_rules: bool,
    },
    AuthoredColliderInBody(BodyKind),
    ConcaveColliderReplaced,
    NoArea,
    CoarserLevels(usize),
    StairsTooSteep {
        degrees: f64,
    },
    Ramps(usize),
    NoColliderByRules,
    Rewritten {
        target: forge_asset::Target,
        extensions: Vec<String>,
    },

    // Of a search.
    SharesSubstance,
    Merged {
        pieces: usize,
    },
    LanesMayTurnOver,
    NoLane,
    TooLargeForLanes,
    ProvenError {
        worst: f64,
        /// Where things touch it. It is sampled.
        mean: Option<f64>,
    },
    PoorFit,
    /// Of all the file's mesh colliders, and the art that they stand for.
    MoreTrianglesThanArt {
        colliders: usize,
        art: usize,
    },
    FloorsMissed(f64),
    CutBackFor(Clearance),
    Thickened,
    Slabs,
    SealedCavity,
    GivesUpTopology {
        triangles: usize,
    },
    WalkerMaySink {
        triangles: usize,
    },

    // Of a body.
    JoinedWith {
        meshes: usize,
    },
    Weighs {
        kilograms: f64,
        is_shell: bool,
    },
    SeveralMasses {
        greatest: f64,
    },
    /// `others` is the number of other bodies that have over `usual` too.
    ManyParts {
        count: usize,
        usual: usize,
        others: usize,
    },

    // Of a character.
    KeepsAuthoredHitboxes,
    Ragdoll {
        bodies: usize,
        kilograms: f64,
        is_humanoid: bool,
    },
    HitboxError {
        missing: WorstPlace,
        phantom: WorstPlace,
    },

    // Of an avatar. Each pair is before and after.
    NothingToFit,
    GarmentUnchanged {
        sunk: f64,
    },
    GarmentFitted {
        sunk: [f64; 2],
        sunk_in_clips: Option<[f64; 2]>,
        liveliness: Liveliness,
    },
    GarmentChanged(Vec<Change>),
    SpringColliders([usize; 2]),

    // Of a robot.
    Marker,
    LinksKept(usize),
    /// By name, as are the next.
    LinksBare(Vec<String>),
    Excluded(Vec<[String; 2]>),
    SpheresMayOverlap,
    /// With its own error, if that is more.
    Twin {
        of: String,
        error: Option<f64>,
    },
    PadsFlattened {
        error: f64,
    },
    /// Its art lies this near to the other's, and their parts overlapped.
    FitsClosely {
        other: String,
        gap: f64,
    },
    /// With its new error, if that has grown.
    CutBack {
        neighbours: Vec<String>,
        error: Option<f64>,
    },
}

/// Where hitboxes are farthest from the skin.
#[derive(Debug, PartialEq)]
pub struct WorstPlace {
    pub distance: f64,
    pub bone: String,
    pub moment: String,
}

/// To a garment's rigging.
#[derive(Debug, PartialEq)]
pub enum Change {
    CollidersAdded(usize),
    CollidersUnlinked(usize),
    HitRadii,
    Reweighted { vertices: usize, toward: Vec<String> },
    JointsAdded { count: usize, on: Vec<String> },
    Center,
    Stiffness { factor: f64 },
    Drag { added: f64 },
}

#[derive(Debug, PartialEq)]
pub enum Warning {
    /// In the words of the file's reader or writer.
    OfFormat(String),
    LicenceForbidsChanges {
        field: String,
    },
    NoVisibleMesh,
    UnreadableInGodot {
        extensions: Vec<String>,
    },
    PassageSearchStopped {
        segments: usize,
    },
    TooManyNodes {
        most: u64,
    },
    NoJointsInGodot,
    RobotKeepsSubstance,
}

/// Something that was asked for and could not be had.
#[derive(Debug)]
pub enum Shortfall {
    Failed(Error),
    /// Without a `limit`, it would take more parts than any engine can use.
    Parts {
        count: usize,
        miss: Miss,
        clearance: Clearance,
        limit: Option<Limit>,
    },
    Triangles {
        count: usize,
        miss: Miss,
    },
    /// It has this many at any error.
    TooFewTriangles {
        count: usize,
    },
    FloorsOverBudget {
        count: usize,
    },
    BlocksPassage {
        clearance: Clearance,
        point: DVec3,
        limit: Option<Limit>,
    },
    /// A step that the art does not have. Its height is in metres.
    FalseStep {
        point: DVec3,
        height: f64,
        limit: Option<Limit>,
    },
    Leaks {
        point: DVec3,
        limit: Option<Limit>,
    },
    Rounding(Miss),
    NoSkin,
    Hitboxes {
        miss: Miss,
        limit: Option<Limit>,
    },
    TooManySpringColliders {
        count: usize,
        most: usize,
    },
    WorseThanSource {
        colliders: usize,
        motion: String,
    },
    CutBack {
        neighbours: Vec<String>,
        error: f64,
    },
    /// Its art sticks out of parts that were to enclose it.
    CutOpen {
        neighbours: Vec<String>,
        by: f64,
    },
    Touches {
        link: String,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Miss {
    pub error: f64,
    pub tolerance: f64,
}

impl<T> Remark<T> {
    pub fn on(subject: impl Into<String>, what: T) -> Self {
        Self { subject: Some(subject.into()), what }
    }

    pub fn on_file(what: T) -> Self {
        Self { subject: None, what }
    }
}

impl Miss {
    /// `None` if the tolerance holds.
    pub fn of(error: f64, tolerance: f64) -> Option<Self> {
        (error > tolerance).then_some(Self { error, tolerance })
    }
}
