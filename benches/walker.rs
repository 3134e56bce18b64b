//! The surface that a level gets for a walker: its triangles beside meshoptimizer's at the same error, its time beside a plain
//! cook's, and a tick in Godot on it and on the art.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use forge_asset::measure::walk::Contact;
use forge_asset::measure::{ArtView, Collision};
use forge_asset::{Piece, Walker};
use forge_fixtures::levels;
use forge_geometry::distance::{Exposure, first_escape};
use forge_geometry::{Mesh, Surface};
use meshopt::{SimplifyOptions, VertexDataAdapter};

use crate::harness::{at_most, corpus, forge, forge_whatever_its_verdict, import, mesh_of, welded};

const FOR_WALKER: &str = "--walker=0.3x1.7";

pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let corridor = |bays: u32| -> Result<_> {
        let path = folder.path().join(format!("corridor-{bays}.glb"));
        std::fs::write(&path, levels::corridor(bays).glb())?;
        Ok(path)
    };
    let (small, large) = (corridor(20)?, corridor(200)?);
    let seconds =
        |level: &Path| forge(&[&"cook", &level, &"-o", &folder.path().join("growth"), &FOR_WALKER]);
    let growth = seconds(&large)?.wall_seconds / seconds(&small)?.wall_seconds;
    println!("ten times the level: time {}", at_most(growth, 12.0));

    let mut levels =
        [Some(small), corpus("production/space_ship_hallway.glb")].into_iter().flatten();
    levels.try_for_each(|level| compare(&level, &folder.path().join("cooked")))
}

fn compare(level: &Path, folder: &Path) -> Result<()> {
    let seconds = |flags: [&str; 2]| -> Result<f64> {
        let usage =
            forge_whatever_its_verdict(&[&"cook", &level, &"-o", &folder, &flags[0], &flags[1]])?;
        Ok(usage.wall_seconds)
    };
    let plain = seconds(["--force", "--shape=auto"])?;
    let to_budget = seconds(["--merge", "--triangles=2000"])?;
    let for_walker = seconds(["--force", FOR_WALKER])?;

    let name = level.file_name().unwrap_or_default();
    let cooked = import(&std::fs::read(folder.join(name))?)?;
    let walker = Walker::new(0.3, 1.7, None, None);
    let collision =
        Collision::of(cooked.colliders.iter().map(|it| (&it.shape, it.world)), walker.play());
    let count = collision.surface().triangles().len();
    let pieces: Vec<&Piece> = cooked.pieces.iter().collect();
    let art = ArtView::new(&cooked, &pieces).in_world();
    let touched = Vec::from_iter(Contact::of(&art, walker).sides.iter().map(|it| it.triangle));
    let holds = |mesh: &Mesh| {
        let surface = Surface::new(mesh.triangles());
        !surface.is_empty()
            && first_escape(mesh.triangles(), &art.surface, &Exposure::ALL, walker.play()).is_none()
            && first_escape(touched.iter().copied(), &surface, &Exposure::ALL, walker.play())
                .is_none()
    };
    let peer = fewest_from_meshoptimizer(&welded(&Mesh::of(art.triangles())), holds)?;

    println!("{}: {count} triangles from {}", name.display(), art.faces().len());
    println!(
        "  to meshoptimizer's {peer}, whose floors are not exact: {}",
        at_most(count as f64 / peer as f64, 0.5)
    );
    println!("  time, {for_walker:.2} s, to a plain cook's: {}", at_most(for_walker / plain, 3.0));
    println!("  --merge --triangles 2000, to a plain cook: {}", at_most(to_budget / plain, 2.0));
    let [on_art, on_colliders] = ticks(&folder.join(name))?;
    println!(
        "  a tick of 300 characters in Godot: {:.1} ms, and {:.1} ms on the art",
        1e3 * on_colliders,
        1e3 * on_art
    );
    Ok(())
}

/// The best that `holds`, of its plain, pruning and sloppy modes, each asked for ever less error.
fn fewest_from_meshoptimizer(art: &Mesh, holds: impl Fn(&Mesh) -> bool) -> Result<usize> {
    let positions = Vec::from_iter(art.vertices.iter().map(|it| it.as_vec3().to_array()));
    let adapter = VertexDataAdapter::new(meshopt::typed_to_bytes(&positions), 12, 0)?;
    let indices = art.faces.as_flattened();
    let simplified = |mode: Option<SimplifyOptions>, error: f32| match mode {
        Some(options) => meshopt::simplify(indices, &adapter, 0, error, options, None),
        None => meshopt::simplify_sloppy(indices, &adapter, 0, error, None),
    };
    let fewest = |mode: Option<SimplifyOptions>| {
        let errors = std::iter::successors(Some(0.02_f32), |error| Some(0.9 * error)).take(60);
        errors
            .map(|error| mesh_of(&positions, &simplified(mode, error)))
            .find(&holds)
            .map(|it| it.faces.len())
    };
    let modes = [Some(SimplifyOptions::None), Some(SimplifyOptions::Prune), None];
    Ok(modes.into_iter().filter_map(fewest).min().unwrap_or(art.faces.len()))
}

/// In seconds, with Jolt: on the art, and on the colliders.
fn ticks(cooked: &Path) -> Result<[f64; 2]> {
    let project = tempfile::tempdir()?;
    let settings = "config_version=5\n[physics]\n3d/physics_engine=\"Jolt Physics\"\n";
    std::fs::write(project.path().join("project.godot"), settings)?;
    std::fs::write(
        project.path().join("walks.gd"),
        include_str!("../tests/in_engines/godot/walks.gd"),
    )?;
    let mut godot = Command::new(std::env::var_os("GODOT").context("GODOT is not set")?);
    godot
        .args(["--headless", "--fixed-fps", "60", "--script", "walks.gd", "--path"])
        .arg(project.path());
    let printed = String::from_utf8(godot.arg("--").arg(cooked).arg("300").output()?.stdout)?;
    let line =
        printed.lines().find(|line| line.starts_with('{')).context("Godot printed no outcome")?;
    let outcome: serde_json::Value = serde_json::from_str(line)?;
    Ok(["art", "colliders"].map(|side| outcome[side]["tick_seconds"].as_f64().unwrap_or(f64::NAN)))
}
