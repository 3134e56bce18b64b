//! Cooks every case into one project, and starts Godot once for each way of loading it.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use glam::DVec3;
use serde::Deserialize;

use super::cases::{Case, cases};
use crate::support::{Run, Sandbox};
use crate::{engine, run};

pub const BACK_ENDS: [&str; 2] = ["Jolt Physics", "GodotPhysics3D"];
/// Ends a probe that has failed before it could quit. A sound one takes a quarter as many.
const MOST_FRAMES: &str = "1000";

#[derive(Debug, Deserialize)]
pub struct Outcome {
    pub art_before: Art,
    pub art_after: Art,
    pub bodies: Vec<Body>,
    pub shapes: Vec<Shape>,
    /// The height of the floor, if the case was dropped on one.
    pub floor: Option<f64>,
    /// Where each ended.
    pub visitors: Vec<[f64; 3]>,
    /// Where the sole of the character was after each tick.
    pub trail: Vec<[f64; 3]>,
    /// What each sounding hit.
    pub heights: Vec<Option<f64>>,
    /// Where the `CharacterBody3D` that carries it ended.
    pub carrier: Option<[f64; 3]>,
    /// How many of its areas a ray at their shape hits.
    pub areas_hit: usize,
}

/// All that is drawn, in world space, before skins and morphs.
#[derive(Debug, Deserialize)]
pub struct Art {
    pub area: f64,
    pub min: [f64; 3],
    pub max: [f64; 3],
    pub materials: Vec<String>,
    pub skins: usize,
    pub morph_weights: Vec<f64>,
}

#[derive(Debug, Deserialize)]
pub struct Body {
    pub class: String,
    pub mass: Option<f64>,
    /// Its own Y, in the world.
    pub up: [f64; 3],
    /// In the world's axes.
    pub inertia: Option<[[f64; 3]; 3]>,
}

#[derive(Debug, Deserialize)]
pub struct Shape {
    pub class: String,
    pub radius: Option<f64>,
    pub height: Option<f64>,
}

impl Art {
    pub fn size(&self) -> DVec3 {
        DVec3::from(self.max) - DVec3::from(self.min)
    }
}

/// One loader with one physics back end.
struct Way {
    name: String,
    /// Of each case that this way should load; `None` if it did not.
    outcomes: BTreeMap<&'static str, Option<Outcome>>,
}

struct Results {
    ways: Vec<Way>,
    /// What forge said of each case that it did not cook.
    refusals: BTreeMap<&'static str, String>,
    errors: Vec<String>,
}

static RESULTS: LazyLock<Results> = LazyLock::new(play_all);

/// Runs the assertions for every way of loading the case, and names all the ways in which they fail.
#[track_caller]
pub fn check(case: &str, assertions: impl Fn(&Outcome)) {
    if let Some(message) = RESULTS.refusals.get(case) {
        panic!("forge did not cook `{case}`: {message}");
    }
    let ways: Vec<_> = RESULTS.ways.iter().filter(|way| way.outcomes.contains_key(case)).collect();
    assert!(!ways.is_empty(), "there is no case `{case}`");
    let mut failures = Vec::new();
    for way in ways {
        let outcome = way.outcomes[case].as_ref();
        let verdict = || assertions(outcome.expect("Godot did not load the file"));
        if catch_unwind(AssertUnwindSafe(verdict)).is_err() {
            failures.push(format!("{}: {outcome:?}", way.name));
        }
    }
    assert!(failures.is_empty(), "`{case}` is wrong in\n{}", failures.join("\n"));
}

/// Every error that Godot printed, in any way of loading.
pub fn errors() -> &'static [String] {
    &RESULTS.errors
}

fn play_all() -> Results {
    let project = Sandbox::new();
    let mut results = Results { ways: vec![], refusals: BTreeMap::new(), errors: vec![] };
    let mut cooked = Vec::new();
    for case in cases() {
        match cook(&case) {
            Ok(bytes) => {
                project.write(&format!("cooked/{}.glb", case.name), bytes);
                cooked.push(case);
            }
            Err(message) => drop(results.refusals.insert(case.name, message)),
        }
    }
    project.write("probe.gd", include_str!("probe.gd"));
    project.write("project.godot", settings(BACK_ENDS[0]));
    results.errors = errors_in(&godot(&project, &["--import"]));
    for back_end in BACK_ENDS {
        project.write("project.godot", settings(back_end));
        for loader in ["--imported", "--at-run-time"] {
            let is_loadable = |case: &&Case| loader == "--imported" || !case.needs_editor();
            let cases = cooked.iter().filter(is_loadable).map(|case| (case.name, case)).collect();
            let (outcomes, errors) = play(&project, &cases, loader);
            let name = format!("{back_end} {loader}");
            results.errors.extend(errors.iter().map(|error| format!("{name}: {error}")));
            results.ways.push(Way { name, outcomes });
        }
    }
    results
}

fn cook(case: &Case) -> Result<Vec<u8>, String> {
    let sandbox = Sandbox::with(&case.source);
    sandbox.write("forge.toml", case.rules);
    let run = sandbox.forge(format!("cook model.glb -o out {}", case.flags).trim());
    if run.status == 0 { Ok(sandbox.read("out/model.glb")) } else { Err(run.stderr) }
}

pub fn settings(back_end: &str) -> String {
    format!("config_version=5\n\n[physics]\n\n3d/physics_engine=\"{back_end}\"\n")
}

/// Returns the outcomes, and the errors that Godot printed.
fn play(
    project: &Sandbox,
    cases: &BTreeMap<&'static str, &Case>,
    loader: &str,
) -> (BTreeMap<&'static str, Option<Outcome>>, Vec<String>) {
    project.write("cases.json", serde_json::to_vec(cases).unwrap());
    let pace = ["--fixed-fps", "60", "--quit-after", MOST_FRAMES];
    let errors =
        errors_in(&godot(project, &[pace, ["--script", "probe.gd", "--", loader]].concat()));
    assert!(project.has("outcomes.json"), "the probe did not finish: {errors:#?}");
    let mut outcomes: BTreeMap<String, Outcome> =
        serde_json::from_slice(&project.read("outcomes.json"))
            .unwrap_or_else(|error| panic!("{error}, after {errors:#?}"));
    project.remove("outcomes.json");
    (cases.keys().map(|&name| (name, outcomes.remove(name))).collect(), errors)
}

pub fn godot(project: &Sandbox, arguments: &[&str]) -> Run {
    let mut command = engine("GODOT", project);
    // Godot keeps settings and caches in these. It does not import from a hidden folder.
    for variable in ["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"] {
        command.env(variable, project.path(".home"));
    }
    command.arg("--headless").arg("--path").arg(project.path("")).args(arguments);
    run(&mut command)
}

fn errors_in(run: &Run) -> Vec<String> {
    run.stderr.lines().filter(|line| line.contains("ERROR")).map(String::from).collect()
}
