//! The certified mesh cook, beside meshoptimizer.

use anyhow::{Context, Result};
use forge_asset::{Length, Shape};
use forge_cook::ShapeChoice;
use forge_fixtures::{Scene, props};
use forge_formats::{Imported, NoFiles};
use forge_geometry::distance::{Exposure, first_escape};
use forge_geometry::{Mesh, Surface};
use forge_pipeline::config::Count;
use forge_pipeline::{Settings, cook};
use meshopt::{SimplifyOptions, VertexDataAdapter};

use crate::harness::{at_most, corpus, fastest, forge, import, mesh_of, welded};

const TOLERANCE: Length = Length::Percent(0.25);
/// A mesh of fewer triangles is small, and its fixed costs weigh more.
const DENSE: usize = 20_000;
const MESHES: [&str; 5] = [
    "dense/skull.glb",
    "dense/koala.glb",
    "dense/boot.glb",
    "props/torus.glb",
    "props/wingnut.glb",
];

pub fn run() -> Result<()> {
    for_each_mesh(compare)
}

/// `--triangles` beside the tolerance that gives so many.
pub fn budgets() -> Result<()> {
    for_each_mesh(|name, bytes| {
        let (plain_seconds, at_tolerance) = fastest(3, || cooked(bytes, &by_tolerance()));
        let at_tolerance = at_tolerance?;
        let count = triangles(&at_tolerance);
        let settings = Settings { triangles: Some(Count(count)), ..Settings::default() };
        let (seconds, at_budget) = fastest(3, || cooked(bytes, &settings));
        let at_budget = at_budget?;
        let recorded = at_budget.colliders[0].provenance.as_ref().and_then(|it| it.tolerance);
        let diagonal = at_budget.pieces[0].diagonal;
        let ratio = recorded.context("no error")?.metres(diagonal) / TOLERANCE.metres(diagonal);
        println!(
            "{name}: {count} triangles; the time's ratio {}; the error's {}",
            at_most(seconds / plain_seconds, 1.5),
            at_most(ratio, 1.1)
        );
        Ok(())
    })
}

fn for_each_mesh(measure: fn(&str, &[u8]) -> Result<()>) -> Result<()> {
    measure("generated scan", &Scene::of("Scan", &props::scan(100_000)).glb())?;
    for name in MESHES {
        if let Some(path) = corpus(name) {
            measure(name, &std::fs::read(path)?)?;
        }
    }
    Ok(())
}

fn by_tolerance() -> Settings {
    Settings {
        shape: Some(ShapeChoice::Mesh),
        tolerance: Some(TOLERANCE.into()),
        ..Settings::default()
    }
}

fn cooked(bytes: &[u8], settings: &Settings) -> Result<Imported> {
    import(&cook::in_memory(&import(bytes)?, &NoFiles, settings)?.bytes)
}

fn triangles(asset: &Imported) -> usize {
    let count = |shape: &Shape| if let Shape::Mesh(mesh) = shape { mesh.faces.len() } else { 0 };
    asset.colliders.iter().map(|collider| count(&collider.shape)).sum()
}

fn compare(name: &str, bytes: &[u8]) -> Result<()> {
    let settings = by_tolerance();
    let (seconds, cooked) =
        fastest(3, || anyhow::Ok(cook::in_memory(&import(bytes)?, &NoFiles, &settings)?));
    let cooked = import(&cooked?.bytes)?;
    let triangles = triangles(&cooked);

    let art = welded(&cooked.pieces.first().context("no art")?.mesh);
    let tolerance = TOLERANCE.metres(art.bounds().diagonal());
    let peers = [false, true].map(|moves_vertices| Peer::new(&art, moves_vertices));
    let tried = peers.iter().map(|peer| (peer.triangles_to_hold(tolerance), peer));
    let (needed, peer) = tried.min_by_key(|(needed, _)| *needed).context("no peer")?;
    let (peer_seconds, _) = fastest(5, || peer.simplify(tolerance));
    println!(
        "{name}: {triangles} triangles to {}'s {needed}, ratio {}; {:.0} ms to its {:.1} ms, ratio {}",
        if peer.moves_vertices { "simplifyWithUpdate" } else { "simplify" },
        at_most(triangles as f64 / needed as f64, 0.6),
        seconds * 1e3,
        peer_seconds * 1e3,
        at_most(seconds / peer_seconds, if art.faces.len() < DENSE { 12.0 } else { 6.0 }),
    );
    let (search_seconds, _) = fastest(3, || peer.bisected_to_hold(tolerance));
    println!("  to its search for that error: {}", at_most(seconds / search_seconds, 0.5));
    Ok(())
}

/// meshoptimizer, on a mesh that is welded for it beforehand.
struct Peer<'a> {
    mesh: &'a Mesh,
    positions: Vec<[f32; 3]>,
    moves_vertices: bool,
}

impl<'a> Peer<'a> {
    fn new(mesh: &'a Mesh, moves_vertices: bool) -> Self {
        let positions = mesh.vertices.iter().map(|vertex| vertex.as_vec3().to_array()).collect();
        Self { mesh, positions, moves_vertices }
    }

    /// Positions and indices.
    fn simplify(&self, error: f64) -> (Vec<[f32; 3]>, Vec<u32>) {
        let error = error as f32;
        let options = SimplifyOptions::ErrorAbsolute;
        let mut positions = self.positions.clone();
        let mut indices = self.mesh.faces.as_flattened().to_vec();
        if self.moves_vertices {
            let count = meshopt::simplify_with_update(
                &mut indices,
                &mut positions,
                &mut [],
                &[],
                0,
                None,
                0,
                error,
                options,
                None,
            );
            indices.truncate(count);
        } else {
            let vertices = VertexDataAdapter::new(meshopt::typed_to_bytes(&positions), 12, 0);
            let vertices = vertices.expect("the stride fits");
            indices = meshopt::simplify(&indices, &vertices, 0, error, options, None);
        }
        (positions, indices)
    }

    /// The triangles that it gives when it is asked for `error`, if they hold `tolerance`. They are measured by forge's own proof, which
    /// stops at the first point that is too far.
    fn holding(&self, error: f64, art: &Surface, tolerance: f64) -> Option<usize> {
        let (positions, indices) = self.simplify(error);
        let result = Surface::new(mesh_of(&positions, &indices).triangles());
        let within = |from: &Surface, to| {
            first_escape(from.triangles().iter().copied(), to, &Exposure::ALL, tolerance).is_none()
        };
        (within(&result, art) && within(art, &result)).then_some(indices.len() / 3)
    }

    /// Asks for less and less error, until the true error is within `tolerance`.
    fn triangles_to_hold(&self, tolerance: f64) -> usize {
        let art = Surface::new(self.mesh.triangles());
        let holds = |step: i32| self.holding(tolerance * 0.95_f64.powi(step), &art, tolerance);
        (0..100).find_map(holds).unwrap_or(self.mesh.faces.len())
    }

    /// The fastest search for the same: it bisects between an eighth of the tolerance and all of it, to within 7%.
    fn bisected_to_hold(&self, tolerance: f64) -> f64 {
        let art = Surface::new(self.mesh.triangles());
        let (mut low, mut high) = (tolerance / 8.0, tolerance);
        for _ in 0..5 {
            let middle = (low * high).sqrt();
            *if self.holding(middle, &art, tolerance).is_some() { &mut low } else { &mut high } =
                middle;
        }
        low
    }
}

pub fn scaling() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (model, output) = (folder.path().join("scan.glb"), folder.path().join("cooked"));
    let cook = |triangles: usize, jobs: &str| {
        std::fs::write(&model, Scene::of("Scan", &props::scan(triangles)).glb())?;
        forge(&[&"cook", &model, &"-o", &output, &"--shape=mesh", &"--force", &"--jobs", &jobs])
    };
    let (small, large) = (cook(100_000, "1")?, cook(1_000_000, "1")?);
    println!(
        "100,000 triangles take {:.2} s and 1,000,000 take {:.2} s, ratio {}; peak MiB {}",
        small.cpu_seconds,
        large.cpu_seconds,
        at_most(large.cpu_seconds / small.cpu_seconds, 13.0),
        at_most(large.peak_mib, 300.0),
    );
    for (triangles, alone) in [(100_000, small), (1_000_000, large)] {
        let ratio = cook(triangles, "2")?.wall_seconds / alone.wall_seconds;
        println!("{triangles} triangles on two cores, to one: {}", at_most(ratio, 0.6));
    }
    Ok(())
}
