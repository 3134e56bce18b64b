//! Every feature on a small and a large input, through the command and through Python, so that a slow one stands out.
//!
//! Only the avatars were used to tune a search. All run on every core.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use forge_fixtures::{Scene, levels, props};
use forge_geometry::{Mesh, Primitive};
use glam::{DAffine3, DVec3, dvec3};

use crate::harness::{corpus, forge_whatever_its_verdict};

/// Takes the call's name, the model, the output and the flags, and prints the seconds that the call took.
const TIMER: &str = "
import asset_forge, sys, time, warnings
warnings.simplefilter('ignore')
call, model, output, *flags = sys.argv[1:]
pairs = (flag[2:].partition('=') for flag in flags)
keywords = {key: value or True for key, _, value in pairs}
start = time.perf_counter()
getattr(asset_forge, call)(*[model, output][: 2 if call == 'cook' else 1], **keywords)
print(time.perf_counter() - start)
";

enum Input {
    /// From a number that is about its count of triangles.
    Built(fn(usize) -> Mesh, usize),
    Sample(&'static str),
    Corpus(&'static str),
}

struct Feature {
    name: &'static str,
    command: &'static str,
    flags: &'static [&'static str],
    inputs: [Input; 2],
}

fn features() -> Vec<Feature> {
    use Input::{Built, Corpus, Sample};
    let cook = |name, flags, inputs| Feature { name, command: "cook", flags, inputs };
    let measure = |name, flags, inputs| Feature { name, command: "measure", flags, inputs };
    let sized = |mesh: fn(usize) -> Mesh| [Built(mesh, 2000), Built(mesh, 100_000)];
    vec![
        cook("a mesh", &[], sized(knot)),
        cook("a budget of triangles", &["--triangles=600"], sized(knot)),
        cook("a box", &[], sized(block)),
        cook("a sphere", &[], sized(ball)),
        cook("a cylinder", &[], sized(drum)),
        cook("a chain in one mesh", &[], sized(chain)),
        cook("leaf cards", &[], sized(|count| levels::foliage(count / 2))),
        cook("a walker's terrain", &["--walker=0.3x1.7"], sized(terrain)),
        cook("a dynamic body", &["--body=dynamic"], sized(knot)),
        cook("eight hulls", &["--hulls=8"], sized(knot)),
        cook("hulls within 1%", &["--shape=convex", "--tolerance=1%"], sized(knot)),
        cook("primitives within 2%", &["--shape=primitive", "--tolerance=2%"], sized(knot)),
        cook("32 spheres", &["--spheres=32"], sized(knot)),
        cook(
            "a merged level",
            &["--merge"],
            [Sample("levels/hallway.glb"), Corpus("production/space_ship_hallway.glb")],
        ),
        cook(
            "a track",
            &["--shape=track", "--ball=0.1"],
            [Sample("tracks/marble-run.glb"), Corpus("marble-kit/helix-left.glb")],
        ),
        cook(
            "hitboxes",
            &["--shape=bones"],
            [Sample("characters/walker.glb"), Corpus("production/mannequiny.glb")],
        ),
        cook("an avatar", &[], [Sample("avatars/figure.vrm"), Corpus("avatars/suzuha.vrm")]),
        measure("measurements", &[], sized(knot)),
        measure(
            "an error curve",
            &["--curve"],
            [Sample("props/mug.glb"), Corpus("production/GlamVelvetSofa.glb")],
        ),
    ]
}

pub fn run() -> Result<()> {
    let python = std::env::var_os("FORGE_PYTHON");
    if python.is_none() {
        println!("not measured: Python, since FORGE_PYTHON is not set");
    }
    println!("| Feature | Input | Seconds | MiB | Its audit, to that | Through Python, to that |");
    for Feature { name, command, flags, inputs } in features() {
        for (size, input) in ["small", "large"].into_iter().zip(inputs) {
            let folder = tempfile::tempdir()?;
            let Some(model) = input.file_in(folder.path())? else { continue };
            let output = folder.path().join("cooked");

            let mut args: Vec<&dyn AsRef<OsStr>> = vec![&command, &model];
            args.extend(flags.iter().map(|flag| flag as &dyn AsRef<OsStr>));
            if command == "cook" {
                args.extend([&"-o" as &dyn AsRef<OsStr>, &output]);
            }
            let usage = forge_whatever_its_verdict(&args)?;

            let to_that = |seconds: Option<f64>| {
                seconds.map(|it| format!("{:.2}", it / usage.wall_seconds)).unwrap_or_default()
            };
            let audit = output
                .exists()
                .then(|| forge_whatever_its_verdict(&[&"audit", &output]))
                .transpose()?;
            let again = folder.path().join("again");
            let through_python =
                python.as_ref().map(|it| python_seconds(it, command, [&model, &again], flags));
            println!(
                "| {name} | {size} | {:.2} | {:.0} | {} | {} |",
                usage.wall_seconds,
                usage.peak_mib,
                to_that(audit.map(|it| it.wall_seconds)),
                to_that(through_python.transpose()?),
            );
        }
    }
    Ok(())
}

fn python_seconds(python: &OsStr, call: &str, paths: [&Path; 2], flags: &[&str]) -> Result<f64> {
    let output = Command::new(python).args(["-c", TIMER, call]).args(paths).args(flags).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(str::from_utf8(&output.stdout)?.trim().parse()?)
}

impl Input {
    /// `None` if the corpus lacks it.
    fn file_in(self, folder: &Path) -> Result<Option<PathBuf>> {
        let (name, bytes) = match self {
            Self::Corpus(name) => return Ok(corpus(name)),
            Self::Built(mesh, triangles) => {
                ("model.glb".into(), Scene::of("Model", &mesh(triangles)).glb())
            }
            Self::Sample(name) => {
                let sample = forge_fixtures::samples().into_iter().find(|(own, _)| *own == name);
                (name.replace('/', "-"), sample.expect("the sample is built").1)
            }
        };
        std::fs::write(folder.join(&name), bytes)?;
        Ok(Some(folder.join(name)))
    }
}

/// The side of a square grid with about so many triangles.
fn side(triangles: usize) -> u32 {
    (triangles / 2).isqrt() as u32
}

/// A tube round a trefoil.
fn knot(triangles: usize) -> Mesh {
    let turn = |share: f64| glam::DVec2::from_angle(std::f64::consts::TAU * share.fract());
    let centre = |along: f64| {
        let (round, wind) = (turn(2.0 * along), turn(3.0 * along));
        dvec3(round.x * (2.0 + wind.x), wind.y, round.y * (2.0 + wind.x)) / 6.0
    };
    props::grid(3 * side(triangles), side(triangles) / 3, |along, across| {
        let ahead = (centre(along + 1e-4) - centre(along)).normalize();
        let aside = ahead.cross(DVec3::Y).normalize();
        centre(along) + 0.07 * (aside * turn(across).x + ahead.cross(aside) * turn(across).y)
    })
}

fn block(triangles: usize) -> Mesh {
    let steps = side(triangles / 6);
    let lines = Vec::from_iter((0..=steps).map(|step| f64::from(step) / f64::from(steps)));
    props::lattice([&lines; 3], |_| true)
}

fn ball(triangles: usize) -> Mesh {
    Primitive::Sphere { radius: 0.5 }.tessellate(4.0 / triangles as f64).0
}

fn drum(triangles: usize) -> Mesh {
    let rings = side(triangles) / 4;
    let wall = (0..=rings).map(|ring| glam::dvec2(0.3, f64::from(ring) / f64::from(rings)));
    let outline =
        Vec::from_iter([glam::DVec2::ZERO].into_iter().chain(wall).chain([glam::DVec2::Y]));
    Mesh::revolved(&outline, 4 * side(triangles))
}

/// Rows of links that pass through each other.
fn chain(triangles: usize) -> Mesh {
    let link = props::torus(12);
    let pitch = 0.6 * link.bounds().size().x;
    let placed = |number: usize| {
        let turn = DAffine3::from_rotation_x(std::f64::consts::FRAC_PI_2 * (number % 2) as f64);
        let at = dvec3((number % 50) as f64, 3.0 * (number / 50) as f64, 0.0) * pitch;
        link.clone().transformed(DAffine3::from_translation(at) * turn)
    };
    props::joined((0..triangles / link.faces.len()).map(placed))
}

/// With cells of half a metre.
fn terrain(triangles: usize) -> Mesh {
    let width = f64::from(side(triangles)) / 2.0;
    props::grid(side(triangles), side(triangles), |along, across| {
        let (x, z) = (along * width, across * width);
        dvec3(
            x,
            3.0 * libm::sin(x / 17.0) * libm::cos(z / 23.0) + 0.3 * libm::sin(x / 2.0 + z / 3.0),
            z,
        )
    })
}
