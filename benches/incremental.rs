//! A second cook beside a first, and a large library beside a small one.

use std::fs;

use anyhow::Result;
use forge_fixtures::{Scene, props};

use crate::harness::{Usage, at_most, corpus, fastest, forge};

pub fn run() -> Result<()> {
    if let Some(kit) = corpus("marble-kit") {
        let output = tempfile::tempdir()?;
        let cook = || forge(&[&"cook", &kit, &"-o", &output.path()]);
        let (first, (second, last)) = (cook()?.wall_seconds, fastest(3, cook));
        last?;
        let ratio = at_most(second / first, 0.1);
        println!(
            "marble kit: first cook {:.0} ms, second {:.0} ms, ratio {ratio}",
            first * 1e3,
            second * 1e3
        );
    }
    let (small, large) = (library(1_000)?, library(10_000)?);
    println!(
        "1,000 files take {:.2} s and {:.1} MiB; 10,000 take {:.2} s and {:.1} MiB; time ratio {}",
        small.wall_seconds,
        small.peak_mib,
        large.wall_seconds,
        large.peak_mib,
        at_most(large.wall_seconds / small.wall_seconds, 12.0),
    );
    Ok(())
}

fn library(files: usize) -> Result<Usage> {
    let (sources, output) = (tempfile::tempdir()?, tempfile::tempdir()?);
    for number in 0..files {
        let name = format!("chair-{number}");
        fs::write(
            sources.path().join(format!("{name}.glb")),
            Scene::of(&name, &props::chair()).glb(),
        )?;
    }
    forge(&[&"cook", &sources.path(), &"-o", &output.path()])
}
