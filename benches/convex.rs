//! Convex parts and tracks, beside CoACD.

use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;

use crate::harness::{at_least, at_most, corpus, forge, generated};
use crate::peers::{self, Parts};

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

static COACD: LazyLock<Vec<(PathBuf, Parts)>> = LazyLock::new(|| {
    let run = |model: PathBuf| {
        let found = peers::decompose(&model, &["coacd"]);
        let (parts, _) = found.inspect_err(|error| println!("not measured: {error:#}")).ok()?;
        Some((model, parts))
    };
    generated().chain(MESHES.into_iter().filter_map(corpus)).filter_map(run).collect()
});

pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut hulls = 0;
    let mut seconds = 0.0;
    for (model, peer) in &*COACD {
        let tolerance = format!("--tolerance={}", peer.error);
        let (own, _) = peers::cook(model, folder.path(), ["--shape=convex", &tolerance])?;
        println!(
            "{}: {} hulls in {:.2} s; to CoACD's {} in {:.1} s {}",
            model.file_name().unwrap_or_default().display(),
            own.count,
            own.cpu_seconds,
            peer.count,
            peer.cpu_seconds,
            at_most(own.count as f64 / peer.count as f64, 1.0)
        );
        hulls += own.count;
        seconds += own.cpu_seconds;
    }
    if hulls > 0 {
        let peer_hulls: usize = COACD.iter().map(|(_, peer)| peer.count).sum();
        let share = at_most(hulls as f64 / peer_hulls as f64, 0.4);
        println!("{hulls} hulls; to CoACD's {peer_hulls} {share}");
        let speed = at_least(coacd_seconds() / seconds, 60.0);
        println!("{seconds:.2} s; CoACD takes times that {speed}");
    }
    Ok(())
}

pub fn tracks() -> Result<()> {
    let Some(kit) = corpus("marble-kit").filter(|_| !COACD.is_empty()) else { return Ok(()) };
    let folder = tempfile::tempdir()?;
    let seconds = forge(&[&"measure", &kit, &"--ball=0.2"])?.cpu_seconds
        + forge(&[&"cook", &kit, &"-o", &folder.path(), &"--shape=track", &"--ball=0.2"])?
            .cpu_seconds
        + forge(&[&"audit", &folder.path()])?.cpu_seconds;
    println!(
        "the marble kit is measured, cooked and audited in {seconds:.1} s; to CoACD {}",
        at_most(seconds / coacd_seconds(), 1.0)
    );
    Ok(())
}

fn coacd_seconds() -> f64 {
    COACD.iter().map(|(_, peer)| peer.cpu_seconds).sum()
}
