//! The rigid solver beside Rapier: accuracy, and time for a pile.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use forge_asset::Shape;
use forge_asset::geometry::{Mesh, Primitive};
use forge_asset::physics::Material;
use forge_fixtures::physics::jittered_stack;
use forge_fixtures::props::grid;
use forge_sim::rigid::{Scene, Settings, State};
use glam::{DAffine3, DVec3, dvec3};
use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder};

use crate::harness::{at_most, fastest};

/// Unit cubes on a box, or a ball of diameter 1 on a mesh.
struct Layout {
    bodies: Vec<(f64, State)>,
    mesh: Option<Mesh>,
}

/// Of the last body: how far it moved, and its greatest vertical speed.
type Outcome = (f64, f64);

pub fn run() -> Result<()> {
    let stack = |masses: &[f64]| {
        let state = |(position, rotation)| State { position, rotation, ..State::default() };
        Layout {
            bodies: masses.iter().copied().zip(jittered_stack(7).map(state)).collect(),
            mesh: None,
        }
    };
    for (name, masses) in [
        ("20 cubes", &[1.0; 20][..]),
        ("1000:1", &[1.0, 1000.0]),
        ("mixed masses", &[1.0, 50.0, 0.2, 8.0, 300.0, 1.0]),
    ] {
        let (ours, theirs) =
            (forge(&stack(masses), 1800)?.0 * 1e3, rapier(&stack(masses), 1800)?.0 * 1e3);
        println!("{name}, jittered: the top moves {ours:.4} mm; in Rapier {theirs:.1} mm");
    }
    let ball = State {
        position: DVec3::Y * 0.5,
        linear: DVec3::X * 5.0,
        angular: DVec3::Z * -10.0,
        ..State::default()
    };
    let mesh = grid(1700, 10, |u, v| dvec3(170.0 * u - 5.0, 0.0, 20.0 * v - 10.0));
    let rolling = Layout { bodies: vec![(1.0, ball)], mesh: Some(mesh) };
    println!(
        "ball at 5 m/s: vertical speed up to {:.6} m/s; in Rapier {:.4}",
        forge(&rolling, 1800)?.1,
        rapier(&rolling, 1800)?.1
    );

    const TICKS: u32 = 300;
    let per_tick = |play: fn(&Layout, u32) -> Result<Outcome>, layout: &Layout| {
        let (seconds, outcome) = fastest(2, || play(layout, TICKS));
        outcome.map(|_| seconds * 1e3 / f64::from(TICKS))
    };
    let (ours, theirs, large) =
        (per_tick(forge, &pile(10))?, per_tick(rapier, &pile(10))?, per_tick(forge, &pile(100))?);
    println!(
        "1,000 boxes: {ours:.2} ms a tick, Rapier {theirs:.2}; ratio {}",
        at_most(ours / theirs, 1.5)
    );
    println!("10,000 boxes: {large:.1} ms a tick; growth {}", at_most(large / ours, 15.0));
    Ok(())
}

/// Ten layers of ten rows, laid like bricks and dropped, so that they make one island.
fn pile(columns: u32) -> Layout {
    let cube = |index: u32| {
        let cell = dvec3((index / 100).into(), (index % 10).into(), (index / 10 % 10).into());
        (
            1.0,
            State {
                position: cell * 1.1 + dvec3(0.3, 0.0, 0.3) * (cell.y % 2.0) + DVec3::Y * 0.6,
                ..State::default()
            },
        )
    };
    Layout { bodies: (0..100 * columns).map(cube).collect(), mesh: None }
}

fn forge(layout: &Layout, ticks: u32) -> Result<Outcome> {
    let cuboid = |size: DVec3| Primitive::Box { size };
    let (ground, y, solid) = match &layout.mesh {
        Some(mesh) => (Shape::Mesh(Arc::new(mesh.clone())), 0.0, Primitive::Sphere { radius: 0.5 }),
        None => (Shape::Primitive(cuboid(dvec3(400.0, 1.0, 400.0))), -0.5, cuboid(DVec3::ONE)),
    };
    let mut scene = Scene::default();
    scene.add_collider(
        Scene::GROUND,
        &ground,
        DAffine3::from_translation(DVec3::Y * y),
        Material::PLAIN,
        None,
    );
    layout
        .bodies
        .iter()
        .for_each(|&(mass, start)| _ = scene.add_solid(solid, mass, start, Material::PLAIN));
    let (mut world, last, mut vertical) = (
        scene.start(Settings { may_sleep: false, ..Settings::default() }),
        layout.bodies.len(),
        0.0_f64,
    );
    for _ in 0..ticks {
        world.step().map_err(|body| anyhow!("body {body} blew up"))?;
        vertical = vertical.max(world.state(last).linear.y.abs());
    }
    Ok((world.state(last).position.distance(layout.bodies[last - 1].1.position), vertical))
}

fn rapier(layout: &Layout, ticks: u32) -> Result<Outcome> {
    let (ground, solid) = match &layout.mesh {
        Some(mesh) => {
            let vertices = mesh.vertices.iter().map(|vertex| vertex.as_vec3()).collect();
            let flags = rapier3d::prelude::TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED;
            (
                ColliderBuilder::trimesh_with_flags(vertices, mesh.faces.clone(), flags)?,
                ColliderBuilder::ball(0.5),
            )
        }
        None => (
            ColliderBuilder::cuboid(200.0, 0.5, 200.0).translation(glam::Vec3::Y * -0.5),
            ColliderBuilder::cuboid(0.5, 0.5, 0.5),
        ),
    };
    let mut world = PhysicsWorld::new();
    world.insert_collider(ground, None);
    let insert = |&(mass, start): &(f64, State)| {
        let body = RigidBodyBuilder::dynamic()
            .translation(start.position.as_vec3())
            .rotation(start.rotation.to_scaled_axis().as_vec3());
        let body =
            body.linvel(start.linear.as_vec3()).angvel(start.angular.as_vec3()).can_sleep(false);
        (world.insert(body, solid.clone().mass(mass as f32)).0, start.position)
    };
    let (last, start) = Vec::from_iter(layout.bodies.iter().map(insert))[layout.bodies.len() - 1];
    let mut vertical = 0.0_f64;
    for _ in 0..ticks {
        world.step();
        vertical = vertical.max(world.bodies[last].linvel().y.abs().into());
    }
    Ok((world.bodies[last].translation().as_dvec3().distance(start), vertical))
}
