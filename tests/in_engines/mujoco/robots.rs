//! Robots, as forge reads and cooks them and as MuJoCo compiles them. `FORGE_ROBOTS` names a folder of more.

use std::path::{Path, PathBuf};

use forge_fixtures::robots;
use forge_formats::description::describe;
use forge_formats::robot::{Form, Geom};
use glam::DVec3;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::support::Sandbox;
use crate::{engine, run};

/// As in `robots.py`.
const DIRECTIONS: [[f64; 3]; 8] = [
    [1., 0., 0.],
    [0., 1., 0.],
    [0., 0., 1.],
    [-1., 0., 0.],
    [0., -1., 0.],
    [0., 0., -1.],
    [0.6, 0.48, 0.64],
    [-0.48, 0.8, -0.36],
];

#[derive(Deserialize)]
struct Compiled {
    /// For each geom but planes, how far it reaches in each direction.
    reaches: Vec<[f64; 8]>,
    mass: f64,
}

fn ask<T: DeserializeOwned>(sandbox: &Sandbox, question: &str, models: &[&Path]) -> T {
    sandbox.write("robots.py", include_str!("robots.py"));
    let mut command = engine("MUJOCO_PYTHON", sandbox);
    serde_json::from_str(&run(command.args(["robots.py", question]).args(models)).stdout).unwrap()
}

fn more_robots() -> Vec<PathBuf> {
    let files =
        std::env::var_os("FORGE_ROBOTS").into_iter().flat_map(walkdir::WalkDir::new).flatten();
    files
        .map(|entry| entry.into_path())
        .filter(|path| path.extension().is_some_and(|it| it == "xml"))
        .collect()
}

/// What differs between forge's reading and MuJoCo's.
fn disagreement(model: &Path, Compiled { mut reaches, mass }: Compiled) -> Option<String> {
    let files = |name: &str| std::fs::read(model.with_file_name(name));
    let robot = match describe(&std::fs::read(model).unwrap(), &files) {
        Ok(robot) => robot,
        Err(error) => return Some(error.to_string()),
    };
    for link in &robot.links {
        for geom in link.geoms.iter().filter(|geom: &&Geom| !matches!(geom.form, Form::Plane)) {
            let mesh = geom.drawn().transformed(link.world);
            let reach = |along: [f64; 3]| {
                mesh.vertices.iter().map(|it| it.dot(DVec3::from(along))).fold(f64::MIN, f64::max)
            };
            let own = DIRECTIONS.map(reach);
            // Round shapes are drawn with facets.
            let share = if matches!(geom.form, Form::Primitive(_)) { 4e-4 } else { 1e-5 };
            let within = share * mesh.bounds().diagonal();
            match reaches
                .iter()
                .position(|its| its.iter().zip(own).all(|(a, b)| (a - b).abs() <= within))
            {
                Some(found) => _ = reaches.swap_remove(found),
                None => {
                    return Some(format!("the geom `{}` of {} is elsewhere", geom.name, link.name));
                }
            }
        }
    }
    let own_mass: f64 = robot.links.iter().filter_map(|link| link.mass()).map(|it| it.mass).sum();
    if (own_mass - mass).abs() > 1e-4 * mass {
        return Some(format!("it weighs {own_mass} kg, and not {mass}"));
    }
    (!reaches.is_empty()).then(|| format!("{} geoms are dropped", reaches.len()))
}

#[test]
fn every_geom_is_where_mujoco_puts_it() {
    let sandbox = Sandbox::holding(robots::arm());
    sandbox.write(
        "arm/bounds.xml",
        sandbox.text("arm/shapes.xml").replace("<compiler ", "<compiler fitaabb='true' "),
    );
    let wedge = sandbox.text("arm/meshes/wedge.obj");
    let face = wedge.lines().find(|line| line.starts_with("f ")).unwrap();
    sandbox.write("arm/meshes/twice.obj", format!("{wedge}\n{face}\n"));
    sandbox.write(
        "arm/twice.xml",
        "<mujoco><asset><mesh file='meshes/twice.obj'/></asset>\
         <worldbody><body><geom type='mesh' mesh='twice'/></body></worldbody></mujoco>",
    );
    sandbox.write("two.xml", robots::TWO_ARMS);
    sandbox.write("weighed.xml", WEIGHED);
    let own = [
        "arm/arm.xml",
        "arm/shapes.xml",
        "arm/bounds.xml",
        "arm/twice.xml",
        "two.xml",
        "weighed.xml",
    ];
    let mut models = own.map(|it| sandbox.path(it)).to_vec();
    models.extend(more_robots());
    let compiled: Vec<Option<Compiled>> =
        ask(&sandbox, "geoms", &Vec::from_iter(models.iter().map(|it| &**it)));
    assert!(compiled[..own.len()].iter().all(Option::is_some));
    println!("MuJoCo loads {} of {} files", compiled.iter().flatten().count(), models.len());
    let faults = models
        .iter()
        .zip(compiled)
        .filter_map(|(model, it)| Some((model, disagreement(model, it?)?)));
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "{faults:#?}");
}

fn changes(sandbox: &Sandbox, question: &str, source: &str, cooked: &str) -> Vec<String> {
    ask(sandbox, question, &[&sandbox.path(source), &sandbox.path(cooked)])
}

#[test]
fn a_cooked_robot_compiles_to_what_it_was_and_gains_no_contact() {
    let sandbox = Sandbox::holding([robots::arm(), robots::ball_in_fork()].concat());
    for (name, flags) in
        [("arm", "--hulls 3"), ("arm", "--replace"), ("shapes", "--hulls 2"), ("ball", "--hulls 1")]
    {
        sandbox.forge(&format!("cook arm/{name}.xml -o out {flags}")).exits(0);
        assert_eq!(
            changes(&sandbox, "changes", &format!("arm/{name}.xml"), &format!("out/{name}.xml")),
            [""; 0],
            "{name}"
        );
    }

    sandbox.write(
        "out/ball.xml",
        sandbox.text("out/ball.xml").replace(r#"size=".03""#, r#"size=".08""#),
    );
    assert!(
        changes(&sandbox, "changes", "arm/ball.xml", "out/ball.xml")
            .contains(&"ball touches fork".into())
    );
}

#[test]
fn a_urdf_keeps_its_masses_and_joints_in_either_format() {
    let sandbox = Sandbox::holding(robots::arm());
    // MuJoCo knows no packages, and leaves visual meshes unread.
    let plain = sandbox
        .text("arm/urdf/arm.urdf")
        .replace("package://arm/", "../")
        .replace("package://arm_description/", "../");
    sandbox.write("arm/urdf/arm.urdf", plain);
    for (source, target, cooked) in [
        ("arm/urdf/arm.urdf", "urdf", "out/arm.urdf"),
        ("arm/urdf/arm.urdf", "mujoco", "out/arm.xml"),
        ("arm/arm.xml", "urdf", "out/arm.urdf"),
    ] {
        sandbox.forge(&format!("cook {source} -o out --target {target}")).exits(0);
        assert_eq!(changes(&sandbox, "dynamics", source, cooked), [""; 0], "{source} to {target}");
    }
}

/// A body that is lighter than its compiler allows, one whose inertial is in a frame, and a shell on a hinge off its origin.
const WEIGHED: &str = r#"<mujoco><compiler boundmass="0.3" boundinertia="0.001"/><worldbody>
  <body name="light"><joint axis="1 0 0"/><geom type="box" size=".01 .01 .01" pos="0 .1 0"/>
    <body name="framed" pos="0 0 1"><joint axis="0 1 0"/><geom type="box" size=".1 .1 .1"/>
      <frame pos="1 0 0"><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/></frame>
      <body name="shell" pos="0 0 1"><joint pos=".2 0 0" axis="0 1 0"/>
        <geom type="box" size=".1 .1 .1" shellinertia="true" density="20"/>
</body></body></body></worldbody></mujoco>"#;

#[test]
fn masses_carry_over_into_urdf_as_mujoco_compiles_them() {
    let sandbox = Sandbox::new();
    sandbox.write("weighed.xml", WEIGHED);
    sandbox.forge("cook weighed.xml -o out --target urdf").exits(0);
    assert_eq!(changes(&sandbox, "dynamics", "weighed.xml", "out/weighed.urdf"), [""; 0]);
}

#[test]
fn joints_keep_their_travel_and_attached_models_load() {
    let filled = robots::plunger(r#"type="mesh" mesh="fork""#);
    let sandbox = Sandbox::holding([robots::knuckle(-0.004), filled, robots::arm()].concat());
    let stop = |model: &str| ask::<f64>(&sandbox, "stops", &[&sandbox.path(model)]);
    assert!(stop("plunger.xml") < 0.02);
    sandbox.write("two.xml", robots::TWO_ARMS);
    for hulls in [1, 4] {
        sandbox
            .forge(&format!("cook hand.xml plunger.xml two.xml -o out --hulls {hulls}"))
            .exits(0);
        assert!(stop("out/hand.xml") == 1.2 && stop("out/plunger.xml") > 0.11);
        assert_eq!(changes(&sandbox, "dynamics", "two.xml", "out/two.xml"), [""; 0]);
    }
}
