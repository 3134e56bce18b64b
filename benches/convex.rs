//! Convex parts and tracks, beside CoACD.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::harness::{at_least, at_most, corpus, forge, import};

const MESHES: [&str; 11] = [
    "marble-kit/straight-hole.glb",
    "marble-kit/end-hole-rounded.glb",
    "marble-kit/curve.glb",
    "marble-kit/split-double.glb",
    "marble-kit/helix-left.glb",
    "props/mug.glb",
    "props/bowl.glb",
    "props/chair.glb",
    "props/table.glb",
    "props/wallDoorwayRound.glb",
    "props/torus.glb",
];

#[derive(Deserialize)]
struct Peer {
    cpu_seconds: f64,
    error: f64,
    convex_parts: usize,
}

/// For each of [`MESHES`].
static COACD: LazyLock<Option<Vec<Peer>>> = LazyLock::new(|| {
    let run = |name: &&str| {
        coacd(&corpus(name)?).inspect_err(|error| println!("not measured: {error:#}")).ok()
    };
    MESHES.iter().map(run).collect()
});

/// `FORGE_COACD` is a command that takes a model and an output, and prints a [`Peer`] as JSON.
fn coacd(model: &Path) -> Result<Peer> {
    let (command, folder) =
        (std::env::var("FORGE_COACD").context("FORGE_COACD")?, tempfile::tempdir()?);
    let mut words = command.split(' ');
    let mut command = Command::new(words.next().unwrap_or_default());
    let output = command.args(words).arg(model).arg(folder.path().join("out.glb")).output()?;
    Ok(serde_json::from_slice(&output.stdout)?)
}

pub fn run() -> Result<()> {
    let (Some(peers), folder) = (&*COACD, tempfile::tempdir()?) else { return Ok(()) };
    let cook = |model: &Path, tolerance: &str| {
        let usage = forge(&[
            &"cook",
            &model,
            &"-o",
            &folder.path(),
            &"--shape=convex",
            &"--jobs=1",
            &"--tolerance",
            &tolerance,
        ])?;
        let cooked =
            import(&std::fs::read(folder.path().join(model.file_name().unwrap_or_default()))?)?;
        anyhow::Ok((cooked.colliders.len(), usage.cpu_seconds))
    };
    let (mut hulls, mut seconds) = (0, 0.0);
    for (name, peer) in MESHES.iter().zip(peers) {
        let (count, cpu) = cook(&corpus(name).unwrap_or_default(), &peer.error.to_string())?;
        let share = at_most(count as f64 / peer.convex_parts as f64, 1.25);
        println!(
            "{name}: {count} hulls in {cpu:.2} s; to CoACD's {} in {:.1} s {share}",
            peer.convex_parts, peer.cpu_seconds
        );
        (hulls, seconds) = (hulls + count, seconds + cpu);
    }
    let peer_hulls: usize = peers.iter().map(|peer| peer.convex_parts).sum();
    println!(
        "{hulls} hulls; to CoACD's {peer_hulls} {}",
        at_most(hulls as f64 / peer_hulls as f64, 1.0)
    );
    println!(
        "{seconds:.2} s; CoACD takes times that {}",
        at_least(total_seconds(peers) / seconds, 20.0)
    );
    let mug = MESHES
        .iter()
        .zip(peers)
        .find(|(name, _)| name.contains("mug"))
        .map_or(0.0, |(_, peer)| peer.cpu_seconds);
    for scan in ["dense/skull.glb", "dense/koala.glb"].into_iter().filter_map(corpus) {
        let (count, cpu) = cook(&scan, "1%")?;
        println!(
            "{}: {count} hulls at 1% in {cpu:.1} s; to CoACD's mug {}",
            scan.display(),
            at_most(cpu / mug, 1.0)
        );
    }
    Ok(())
}

pub fn tracks() -> Result<()> {
    let (Some(kit), Some(peers)) = (corpus("marble-kit"), &*COACD) else { return Ok(()) };
    let folder = tempfile::tempdir()?;
    let seconds = forge(&[&"measure", &kit, &"--ball=0.2"])?.cpu_seconds
        + forge(&[&"cook", &kit, &"-o", &folder.path(), &"--shape=track", &"--ball=0.2"])?
            .cpu_seconds
        + forge(&[&"audit", &folder.path()])?.cpu_seconds;
    println!(
        "the marble kit is measured, cooked and audited in {seconds:.1} s; to CoACD {}",
        at_most(seconds / total_seconds(peers), 1.0)
    );
    Ok(())
}

fn total_seconds(peers: &[Peer]) -> f64 {
    peers.iter().map(|peer| peer.cpu_seconds).sum()
}
