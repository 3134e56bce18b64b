//! A budget of eight hulls, beside V-HACD's eight: their error, and what a pile of them costs in Jolt.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::harness::{at_most, corpus, generated};
use crate::peers;

/// V-HACD takes about ten seconds a model, so this many are taken from each folder, evenly through it.
/// `BENCH_MODELS` sets another number.
const MODELS_PER_FOLDER: usize = 6;

pub fn run() -> Result<()> {
    let project = tempfile::tempdir()?;
    let mut ratios = Vec::new();
    let mut mean_ratios = Vec::new();
    let mut seconds = 0.0;
    let mut peer_seconds = 0.0;
    let mut props = Vec::new();
    for (number, model) in models()?.iter().enumerate() {
        let found = peers::decompose(model, &["vhacd", "8"]);
        let Ok((peer, printed)) = found.inspect_err(|error| println!("not measured: {error:#}"))
        else {
            continue;
        };
        let folder = project.path().join(number.to_string());
        let (own, cooked) = peers::cook(model, &folder, ["--body=dynamic", "--hulls=8"])?;
        let name = model.file_name().unwrap_or_default();
        if cooked.bodies.len() > 1 {
            println!("not measured: {} is several bodies, each with its own eight", name.display());
            continue;
        }
        println!(
            "{}: {:.2} mm in {:.2} s; to V-HACD's {:.2} mm in {:.1} s {}",
            name.display(),
            own.error * 1e3,
            own.cpu_seconds,
            peer.error * 1e3,
            peer.cpu_seconds,
            at_most(own.error / peer.error, 1.0)
        );
        ratios.push(own.error / peer.error);
        mean_ratios.push(own.mean / peer.mean);
        seconds += own.cpu_seconds;
        peer_seconds += peer.cpu_seconds;
        let diagonal = peers::art_of(&cooked).surface.bounds().diagonal();
        props
            .push(json!({"file": folder.join(name), "diagonal": diagonal, "hulls": printed.hulls}));
    }
    ratios.sort_by(f64::total_cmp);
    let Some(&median) = ratios.get(ratios.len() / 2) else { return Ok(()) };
    println!("the median error of {} models, to V-HACD's {}", ratios.len(), at_most(median, 0.5));
    mean_ratios.sort_by(f64::total_cmp);
    println!("the same of their mean error {}", at_most(mean_ratios[mean_ratios.len() / 2], 0.5));
    println!("{seconds:.1} s; to V-HACD's {}", at_most(seconds / peer_seconds, 0.04));
    pile(project.path(), &props)
}

fn models() -> Result<Vec<PathBuf>> {
    let wanted = std::env::var("BENCH_MODELS").map_or(Ok(MODELS_PER_FOLDER), |it| it.parse())?;
    let mut models: Vec<PathBuf> = generated().collect();
    for folder in
        ["production", "props", "furniture-kit", "dungeon-kit"].into_iter().filter_map(corpus)
    {
        let entries = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
        let mut found: Vec<PathBuf> = entries.collect::<Result<_>>()?;
        found.retain(|path| path.extension().is_some_and(|extension| extension == "glb"));
        found.sort();
        let stride = found.len().div_ceil(wanted.max(1)).max(1);
        models.extend(found.into_iter().step_by(stride));
    }
    Ok(models)
}

fn pile(project: &Path, props: &[Value]) -> Result<()> {
    let Some(godot) = std::env::var_os("GODOT") else {
        println!("not measured: the pile, as GODOT is not set");
        return Ok(());
    };
    let settings = "config_version=5\n[physics]\n3d/physics_engine=\"Jolt Physics\"\n";
    std::fs::write(project.join("project.godot"), settings)?;
    std::fs::write(project.join("pile.gd"), include_str!("peers/pile.gd"))?;
    std::fs::write(project.join("props.json"), serde_json::to_vec(props)?)?;
    let tick = |shapes: &str| {
        let mut command = Command::new(&godot);
        command.args(["--headless", "--fixed-fps", "60", "--quit-after", "1000", "--path"]);
        let output = command.arg(project).args(["--script", "pile.gd", "--", shapes]).output()?;
        let printed = String::from_utf8(output.stdout)?;
        let seconds = printed.lines().find_map(|line| line.parse::<f64>().ok());
        seconds.with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
    };
    let own = tick("--own")?;
    let peer = tick("--peer")?;
    println!(
        "a pile of 200 in Jolt: {:.2} ms a tick; to V-HACD's {:.2} ms {}",
        own * 1e3,
        peer * 1e3,
        at_most(own / peer, 1.0)
    );
    Ok(())
}
