//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand, value_parser};
use clap_complete::Shell;
use forge_asset::physics::BodyKind;
use forge_asset::{Stairs, Target};
use forge_cook::{Lever, ShapeChoice};
use forge_formats::UpAxis;
use forge_pipeline::config::{
    Capsule, Degrees, FileUnit, HullVertices, Metres, OutputFormat, Positive, Speed, StepHeight,
    Triangles, TypedLength,
};
use forge_pipeline::{BackendChoice, Settings, Shard};
use forge_sim::motion::POSE_NAMES;
use forge_sim::rigid::Precision;
use serde::de::{DeserializeOwned, IntoDeserializer, value};

const TARGETS: &[&str] = &["gltf", "godot", "unreal", "unity", "mujoco", "urdf"];
const BODIES: &[&str] = &["static", "kinematic", "dynamic"];

pub(crate) const LEVERS: &[&str] = &["none", "weights", "joints", "center", "stiffness", "drag"];

/// Cooks colliders for 3D models, and proves them against the visible mesh.
#[derive(Parser)]
#[command(
    name = "forge",
    version,
    after_help = "Exit status: 0 all well; 1 a check, a baseline or a \
    tolerance failed; 2 something could not be done."
)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    /// Threads to use [default: one for each core]
    #[arg(long, short, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// The settings [default: the nearest forge.toml, if there is one]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Print errors and failures only
    #[arg(long, short, global = true)]
    pub quiet: bool,
    /// Let models refer to files in this folder, outside the project
    #[arg(long, global = true, value_name = "DIR")]
    pub allow_path: Vec<PathBuf>,
    /// Replace files that forge did not write; never an input
    #[arg(long, global = true)]
    pub overwrite: bool,
}

impl Args {
    /// As rayon takes it: 0 is one for each core.
    pub fn threads(&self) -> usize {
        self.jobs.map_or(0, usize::from)
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a copy of each model with colliders that are within a tolerance of its art
    #[command(
        after_help = "Example:\n  forge cook props -o cooked --tolerance 5mm\n  forge cook props -o cooked --body dynamic --hulls 8\n  forge cook level.glb -o cooked --walker 0.3x1.7 --stairs ramp\n  forge cook robot.urdf -o cooked"
    )]
    Cook(Cook),
    /// Measure colliders against the art, whoever made them
    #[command(after_help = "Example:\n  forge audit cooked --csv audit.csv")]
    Audit(Audit),
    /// Compare what forge makes of each model with a stored record
    #[command(
        after_help = "A source is cooked in memory, with the settings in forge.toml. To hold what `forge cook` made with flags, name the cooked files.\n\nExample:\n  forge baseline cooked --update\n  forge baseline cooked"
    )]
    Baseline(Baseline),
    /// Report the dimensions of models
    #[command(
        after_help = "Example:\n  forge measure props --csv sizes.csv\n  forge measure mug.glb --body dynamic --curve"
    )]
    Measure(Measure),
    /// Play an avatar or a physics scene headless
    #[command(
        after_help = "Example:\n  forge sim avatar.vrm --clip walk.vrma --csv trace.csv\n  forge sim scene.glb --frames 1800 --precision f64 --glb baked.glb"
    )]
    Sim(Sim),
    /// Write a short, commented forge.toml
    #[command(after_help = "Example:\n  forge init")]
    Init,
    /// Print a script that completes forge's commands in a shell
    #[command(
        after_help = "Example:\n  forge completions bash > ~/.local/share/bash-completion/completions/forge"
    )]
    Completions { shell: Shell },
}

impl Command {
    pub fn inputs(&self) -> &[PathBuf] {
        match self {
            Self::Cook(Cook { inputs, .. })
            | Self::Audit(Audit { inputs, .. })
            | Self::Baseline(Baseline { inputs, .. })
            | Self::Measure(Measure { inputs, .. }) => inputs,
            Self::Sim(_) | Self::Init | Self::Completions { .. } => &[],
        }
    }
}

#[derive(clap::Args)]
pub struct Cook {
    /// Models, or folders to search [default: the inputs of forge.toml]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The folder to write to [default: the output of forge.toml]
    #[arg(long, short, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// The kind of collider [default: auto]
    #[arg(long, ignore_case = true, value_parser = one_of::<ShapeChoice>(&["auto", "mesh", "convex", "primitive", "track", "bones"]))]
    pub shape: Option<ShapeChoice>,
    /// The most that collider and art may differ: 5mm, 2cm, 0.2m, 0.5% [default: 0.25%, at most 1cm; a dynamic body gets few parts instead]
    #[arg(long, value_name = "LEN")]
    pub tolerance: Option<TypedLength>,
    /// The engine to write for [default: gltf; for a robot, its own format]
    #[arg(long, ignore_case = true, value_parser = one_of::<Target>(TARGETS))]
    pub target: Option<Target>,
    /// The format to write; fbx gives an FBX back with all that it had [default: glb]
    #[arg(long, ignore_case = true, value_parser = one_of::<OutputFormat>(&["glb", "fbx"]))]
    pub format: Option<OutputFormat>,
    /// Write the colliders alone, as NAME.collider.glb or .fbx
    #[arg(long)]
    pub colliders_only: bool,
    /// Kinematic is moved by the game; dynamic gets convex shapes, and a mass [default: static; for urdf, dynamic]
    #[arg(long, ignore_case = true, value_parser = one_of::<BodyKind>(BODIES))]
    pub body: Option<BodyKind>,
    #[command(flatten)]
    pub weighing: Weighing,
    /// The best collider with at most this many convex parts for a body
    #[arg(long, value_name = "N")]
    pub hulls: Option<NonZeroUsize>,
    /// At most this many spheres for a body, which enclose its art
    #[arg(long, value_name = "N")]
    pub spheres: Option<NonZeroUsize>,
    /// The best mesh collider with at most this many triangles for a mesh
    #[arg(long, value_name = "N")]
    pub triangles: Option<Triangles>,
    /// The most vertices of a hull [default: 32]
    #[arg(long, value_name = "N")]
    pub hull_vertices: Option<HullVertices>,
    /// Make convex parts that no art sticks out of
    #[arg(long)]
    pub enclose: bool,
    /// Give a robot's links new shapes even where their own pass the audit
    #[arg(long)]
    pub replace: bool,
    /// The most convex parts for one mesh; the cook fails if they cannot hold the tolerance
    #[arg(long, value_name = "N")]
    pub max_hulls: Option<NonZeroUsize>,
    /// The radius of the ball that must get through
    #[arg(long, value_name = "LEN")]
    pub ball: Option<Metres>,
    #[command(flatten)]
    pub walking: Walking,
    /// With a walker, make a slope of each flight of steps [default: steps]
    #[arg(long, ignore_case = true, value_parser = one_of::<Stairs>(&["steps", "ramp"]))]
    pub stairs: Option<Stairs>,
    /// Join the static pieces of each scene into one collider, without the faces between them
    #[arg(long)]
    pub merge: bool,
    /// A motion (VRMA, FBX, BVH or glTF) to fit avatars to, beside the built-in motions; may be repeated
    #[arg(long, value_name = "FILE")]
    pub clip: Vec<PathBuf>,
    /// The most spring colliders in a fitted avatar [default: 64, or as many as it has]
    #[arg(long, value_name = "N")]
    pub colliders: Option<usize>,
    /// What the fit of an avatar may change beside its colliders [default: weights,joints,center]
    #[arg(long, value_name = "LEVER", value_delimiter = ',', ignore_case = true, value_parser = one_of::<Lever>(LEVERS))]
    pub vary: Vec<Lever>,
    /// Write a page that shows each avatar before and after its fit
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// List on standard output which rule decides what, for each node and material
    #[arg(long)]
    pub explain: bool,
    /// Cook every input, changed or not
    #[arg(long)]
    pub force: bool,
    /// Remove outputs that forge wrote and whose source is gone
    #[arg(long)]
    pub prune: bool,
    /// Write the files that each output depends on, for make or ninja
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
    /// Name this one target in the depfile, such as a stamp, in place of the outputs
    #[arg(long, value_name = "FILE", requires = "depfile")]
    pub depfile_target: Option<PathBuf>,
    /// Cook only part I of N, counted from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub ray: Ray,
    #[command(flatten)]
    pub reading: Reading,
}

impl Cook {
    pub fn settings(&self) -> Settings {
        Settings {
            shape: self.shape,
            format: self.format,
            colliders_only: self.colliders_only.then_some(true),
            tolerance: self.tolerance,
            target: self.target,
            body: self.body,
            max_hulls: self.max_hulls,
            hulls: self.hulls,
            spheres: self.spheres,
            triangles: self.triangles,
            hull_vertices: self.hull_vertices,
            enclose: self.enclose.then_some(true),
            replace: self.replace.then_some(true),
            ball: self.ball,
            stairs: self.stairs,
            colliders: self.colliders,
            vary: Some(self.vary.clone()).filter(|levers| !levers.is_empty()),
            merge: self.merge.then_some(true),
            mass: self.weighing.mass,
            density: self.weighing.density,
            ..self.walking.over(self.reading.settings())
        }
    }
}

#[derive(clap::Args)]
pub struct Audit {
    /// Models, or folders to search [default: the inputs of forge.toml, as cooked]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Write every finding as CSV; - is standard output
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Write a report with a 3D view, as one file that works offline
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write JUnit XML for a CI server
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Take the colliders from this file, or from each model's NAME.collider file in this folder
    #[arg(long, value_name = "PATH")]
    pub collider: Option<PathBuf>,
    /// The budget [default: what the cook was asked for, else 0.25%, at most 1cm]
    #[arg(long, value_name = "LEN")]
    pub tolerance: Option<TypedLength>,
    /// Audit as a track for a ball with this radius [default: the ball that it was cooked for]
    #[arg(long, value_name = "LEN")]
    pub ball: Option<Metres>,
    #[command(flatten)]
    pub walking: Walking,
    /// Also judge each file as this engine reads it
    #[arg(long, value_name = "ENGINE", ignore_case = true, value_parser = one_of::<Target>(TARGETS))]
    pub target: Option<Target>,
    /// How fast the ball rolls [default: ten radii a second]
    #[arg(long, value_name = "M_PER_S")]
    pub speed: Option<Speed>,
    /// A motion (VRMA, FBX, BVH or glTF) to play avatars in; may be repeated [default: the named poses and built-in motions]
    #[arg(long, value_name = "FILE")]
    pub clip: Vec<PathBuf>,
    /// A pose to play avatars in; may be repeated
    #[arg(long, value_name = "NAME", value_parser = POSE_NAMES)]
    pub pose: Vec<String>,
    /// Play avatars with segment collision, for runtimes that have it
    #[arg(long)]
    pub segments: bool,
    /// Audit only part I of N, counted from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub ray: Ray,
    #[command(flatten)]
    pub reading: Reading,
}

impl Audit {
    pub fn settings(&self) -> Settings {
        Settings {
            tolerance: self.tolerance,
            ball: self.ball,
            target: self.target,
            speed: self.speed,
            ..self.walking.over(self.reading.settings())
        }
    }
}

#[derive(clap::Args)]
pub struct Baseline {
    /// Models, source or cooked, or folders to search [default: the inputs of forge.toml]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The folder of records [default: baselines]
    #[arg(long, value_name = "DIR")]
    pub dir: Option<PathBuf>,
    /// Write the records, and remove orphans
    #[arg(long)]
    pub update: bool,
    /// Update although CI is set
    #[arg(long, requires = "update")]
    pub force: bool,
    /// Let lengths differ by this much, such as 1mm [default: bit-exact]
    #[arg(long, value_name = "LEN")]
    pub envelope: Option<Metres>,
    /// Where springs run
    #[arg(long, default_value = "cpu", ignore_case = true, value_parser = one_of::<BackendChoice>(&["cpu", "gpu"]))]
    pub backend: BackendChoice,
    /// Write JUnit XML for a CI server
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(clap::Args)]
pub struct Measure {
    /// Models, or folders to search [default: the inputs of forge.toml]
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// Also find the lanes and bores of a ball with this radius
    #[arg(long, value_name = "LEN")]
    pub ball: Option<Metres>,
    /// Also find the proven error of each body with 1, 2, 4 ... 64 convex parts
    #[arg(long)]
    pub curve: bool,
    /// As for a cook; a dynamic body has a mass, and its meshes share their parts [default: static]
    #[arg(long, ignore_case = true, value_parser = one_of::<BodyKind>(BODIES))]
    pub body: Option<BodyKind>,
    #[command(flatten)]
    pub weighing: Weighing,
    /// As for a cook [default: 32]
    #[arg(long, requires = "curve", value_name = "N")]
    pub hull_vertices: Option<HullVertices>,
    /// As for a cook
    #[arg(long, requires = "curve")]
    pub enclose: bool,
    /// Write the table as CSV; - is standard output
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

impl Measure {
    pub fn settings(&self) -> Settings {
        Settings {
            ball: self.ball,
            body: self.body,
            hull_vertices: self.hull_vertices,
            enclose: self.enclose.then_some(true),
            mass: self.weighing.mass,
            density: self.weighing.density,
            ..self.reading.settings()
        }
    }
}

#[derive(clap::Args)]
pub struct Sim {
    /// A VRM avatar, a glTF scene with dynamic bodies, or a robot
    pub input: PathBuf,
    /// Write every frame's world poses as CSV; - is standard output
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Write the model with the motion baked in
    #[arg(long, value_name = "FILE")]
    pub glb: Option<PathBuf>,
    /// Steps to take
    #[arg(long, value_name = "N", default_value_t = 300)]
    pub frames: u64,
    /// Steps in a second
    #[arg(long, value_name = "N", default_value_t = 60.0, value_parser = rate)]
    pub hz: f64,
    /// A motion (VRMA, FBX, BVH or glTF) to loop
    #[arg(long, value_name = "FILE", conflicts_with = "pose")]
    pub clip: Option<PathBuf>,
    /// A pose to reach in half a second [default: rest]
    #[arg(long, value_name = "NAME", value_parser = POSE_NAMES)]
    pub pose: Option<String>,
    /// Bring this many copies of the avatar into contact, on closing rings
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u64).range(1..))]
    pub crowd: u64,
    /// Let a crowd lean, but not be shoved or take steps
    #[arg(long)]
    pub no_stagger: bool,
    /// Keep the spans between spring joints out of colliders too
    #[arg(long)]
    pub segments: bool,
    /// Where springs run
    #[arg(long, default_value = "cpu", ignore_case = true, value_parser = one_of::<BackendChoice>(&["cpu", "gpu"]))]
    pub backend: BackendChoice,
    /// The numbers of the rigid solver
    #[arg(long, default_value = "f32", ignore_case = true, value_parser = one_of::<Precision>(&["f32", "f64"]))]
    pub precision: Precision,
    /// Passes that push bodies out of each other; 0 turns that off
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(..=1000))]
    pub position_iterations: u32,
    /// Keep solving bodies that have come to rest
    #[arg(long)]
    pub no_sleep: bool,
    #[command(flatten)]
    pub reading: Reading,
}

// The flag of a cook and an audit that may run on a cluster.
#[derive(clap::Args)]
pub struct Ray {
    /// Share the models out over a Ray cluster, or a local Ray with --jobs workers; needs the Python package
    #[arg(long, value_name = "ADDRESS", require_equals = true)]
    ray: Option<Option<String>>,
}

impl Ray {
    /// `Some(None)` for a local one.
    pub fn address(&self) -> Option<Option<&str>> {
        self.ray.as_ref().map(Option::as_deref)
    }
}

// The flags of a dynamic body's mass.
#[derive(clap::Args)]
pub struct Weighing {
    /// The mass of each dynamic body [default: that of its art, at its density]
    #[arg(long, value_name = "KG", conflicts_with = "density")]
    pub mass: Option<Positive>,
    /// The density of dynamic bodies [default: 1000, which is water's]
    #[arg(long, value_name = "KG_PER_M3")]
    pub density: Option<Positive>,
}

// The flags of a character, for a cook and an audit.
#[derive(clap::Args)]
pub struct Walking {
    /// The character that must get through: a capsule's radius and whole height, such as 0.3x1.7
    #[arg(long, value_name = "RADIUSxHEIGHT")]
    pub walker: Option<Capsule>,
    /// The highest that the walker steps up; 0 for one that cannot [default: 0.3m]
    #[arg(long, value_name = "LEN")]
    pub step_height: Option<StepHeight>,
    /// The steepest that the walker climbs [default: 45]
    #[arg(long, value_name = "DEGREES")]
    pub max_slope: Option<Degrees>,
}

impl Walking {
    fn over(&self, others: Settings) -> Settings {
        let Self { walker, step_height, max_slope } = *self;
        Settings { walker, step_height, max_slope, ..others }
    }
}

// The flags of every command that reads a model. A doc comment here would become their commands' help.
#[derive(clap::Args)]
pub struct Reading {
    /// One unit of a model whose file does not say, such as 1mm for an OBJ or an STL [default: 1m]
    #[arg(long, value_name = "LEN")]
    pub unit: Option<FileUnit>,
    /// The up axis of a model whose file does not say [default: y; z for mujoco and urdf]
    #[arg(long, ignore_case = true, value_parser = one_of::<UpAxis>(&["y", "z"]))]
    pub up: Option<UpAxis>,
}

impl Reading {
    pub fn settings(&self) -> Settings {
        Settings { unit: self.unit, up: self.up, ..Settings::default() }
    }
}

/// A choice that is spelled as it is in forge.toml, in any case.
fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    let parse = |name: String| -> Result<T, value::Error> {
        T::deserialize(name.to_lowercase().into_deserializer())
    };
    PossibleValuesParser::new(names).try_map(parse)
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|hz| (1.0..=1e5).contains(hz)).ok_or("write a rate from 1 to 100000")
}
