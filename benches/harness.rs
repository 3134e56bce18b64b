//! Timing, the corpus, and runs of the binary.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use forge_fixtures::{Scene, props};
use forge_formats::{Imported, NoFiles};
use forge_geometry::Mesh;
use glam::Vec3;
use wait4::Wait4;

/// The least of several wall times in seconds, and the last result.
pub fn fastest<T>(runs: usize, mut job: impl FnMut() -> T) -> (f64, T) {
    let mut timed = || {
        let start = Instant::now();
        let result = std::hint::black_box(job());
        (start.elapsed().as_secs_f64(), result)
    };
    let first = timed();
    (1..runs).map(|_| timed()).fold(first, |best, next| (best.0.min(next.0), next.1))
}

/// A file or folder of the corpus. Says so if it is not there.
pub fn corpus(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("FORGE_CORPUS").map(|folder| PathBuf::from(folder).join(name));
    let path = path.filter(|path| path.exists());
    if path.is_none() {
        println!("not measured: {name} is not in FORGE_CORPUS");
    }
    path
}

/// Files of a few props that are built in code, for a run without a corpus.
pub fn generated() -> impl Iterator<Item = PathBuf> {
    let props = [("wall", props::wall()), ("chair", props::chair()), ("tube", props::tube())];
    props.into_iter().map(|(name, mesh)| {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("generated-{name}.glb"));
        std::fs::write(&path, Scene::of(name, &mesh).glb()).expect("cargo's folder is writable");
        path
    })
}

/// With one vertex for each position in f32, as peers need.
pub fn welded(art: &Mesh) -> Mesh {
    let corners: Vec<[f32; 3]> =
        art.used_vertices().map(|vertex| (vertex.as_vec3() + 0.0).to_array()).collect();
    let (count, remap) = meshopt::generate_vertex_remap(&corners, None);
    mesh_of(&meshopt::remap_vertex_buffer(&corners, count, &remap), &remap)
}

pub fn mesh_of(positions: &[[f32; 3]], indices: &[u32]) -> Mesh {
    let vertices = positions.iter().map(|&at| Vec3::from(at).as_dvec3()).collect();
    Mesh { vertices, faces: indices.as_chunks().0.to_vec() }
}

pub fn import(bytes: &[u8]) -> Result<Imported> {
    Ok(Imported::from_gltf(bytes, &NoFiles)?)
}

pub struct Usage {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_mib: f64,
    pub has_passed: bool,
}

/// Runs the real binary, which must succeed.
pub fn forge(args: &[&dyn AsRef<OsStr>]) -> Result<Usage> {
    let usage = forge_whatever_its_verdict(args)?;
    ensure!(usage.has_passed, "a check failed");
    Ok(usage)
}

/// A child's peak memory starts at its parent's, so a fresh copy of this program stands between.
pub fn forge_whatever_its_verdict(args: &[&dyn AsRef<OsStr>]) -> Result<Usage> {
    let mut command = Command::new(std::env::current_exe()?);
    let output = command.arg(LAUNCH).args(args).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed");
    let (wall_seconds, cpu_seconds, peak_mib, has_passed) = serde_json::from_slice(&output.stdout)?;
    Ok(Usage { wall_seconds, cpu_seconds, peak_mib, has_passed })
}

pub const LAUNCH: &str = "--launch-forge";

pub fn launch(args: &[String]) -> Result<()> {
    let start = Instant::now();
    let mut command = Command::new(env!("CARGO_BIN_EXE_forge"));
    let ended = command
        .args(args)
        .arg("--quiet")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?
        .wait4()?;
    ensure!(matches!(ended.status.code(), Some(0 | 1)), "forge {args:?} failed");
    let cpu = (ended.rusage.utime + ended.rusage.stime).as_secs_f64();
    let peak_mib = ended.rusage.maxrss as f64 / f64::from(1 << 20);
    println!(
        "{}",
        serde_json::json!([start.elapsed().as_secs_f64(), cpu, peak_mib, ended.status.success()])
    );
    Ok(())
}

/// A ratio beside its target.
pub fn at_most(value: f64, target: f64) -> String {
    format!("{value:.2} (at most {target}: {})", if value <= target { "met" } else { "MISSED" })
}

pub fn at_least(value: f64, target: f64) -> String {
    format!("{value:.1} (at least {target}: {})", if value >= target { "met" } else { "MISSED" })
}

/// Of the last body of a rigid scene.
pub struct Outcome {
    pub moved: f64,
    pub top_vertical_speed: f64,
}
