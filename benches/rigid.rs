//! The rigid solver beside Rapier: accuracy, and time for piles of boxes, props and ragdolls.

use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use forge_asset::Asset;
use forge_fixtures::Scene;
use forge_fixtures::physics::{
    ball_on_a_mesh, dominoes, pile_of_boxes, pile_of_props, pile_of_ragdolls, stack,
};
use forge_sim::rigid::{self, Settings};

use crate::harness::{Outcome, at_most, fastest, import};
use crate::rapier;

/// Half a minute, for accuracy.
const LONG_TICKS: u32 = 1800;
/// A pile has fallen and settled by then.
const TIMED_TICKS: u32 = 300;
/// About twice what one takes to fall.
const MOST_TICKS_A_DOMINO: u32 = 15;

type Engine = fn(&Asset, u32) -> Result<Outcome>;

pub fn run() -> Result<()> {
    for (name, masses) in [
        ("20 cubes", &[1.0; 20][..]),
        ("1000:1", &[1.0, 1000.0]),
        ("mixed masses", &[1.0, 50.0, 0.2, 8.0, 300.0, 1.0]),
    ] {
        let asset = import(&stack(masses).glb())?;
        let ours = forge(&asset, LONG_TICKS)?.moved * 1e3;
        let theirs = rapier::play(&asset, LONG_TICKS)?.moved * 1e3;
        println!("{name}, jittered: the top moves {ours:.4} mm; in Rapier {theirs:.1} mm");
    }
    let rolling = import(&ball_on_a_mesh().glb())?;
    println!(
        "ball at 5 m/s: vertical speed up to {:.6} m/s; in Rapier {:.4}",
        forge(&rolling, LONG_TICKS)?.top_vertical_speed,
        rapier::play(&rolling, LONG_TICKS)?.top_vertical_speed
    );

    Ok(())
}

pub fn boxes() -> Result<()> {
    let small = race("1,000 boxes", &pile_of_boxes(10), 0.7)?;
    let large = milliseconds_a_tick(forge, &pile_of_boxes(100))?;
    println!("10,000 boxes: {large:.1} ms a tick; growth {}", at_most(large / small, 12.0));
    Ok(())
}

pub fn props() -> Result<()> {
    race("200 props of eight hulls", &pile_of_props(200), 1.0).map(drop)
}

pub fn ragdolls() -> Result<()> {
    race("50 ragdolls", &pile_of_ragdolls(50), 1.5).map(drop)
}

/// A row ten times as long also falls for ten times as long, so the two are compared both ways.
pub fn topple() -> Result<()> {
    let [short, long] = [seconds_until_asleep(300)?, seconds_until_asleep(3000)?];
    let ticks = short.len();
    let [short_fall, long_fall] = [short[ticks - 1], long[long.len() - 1]];
    println!("300 dominoes sleep after {ticks} ticks and {short_fall:.1} s");
    println!("3,000, for as many ticks: growth {}", at_most(long[ticks - 1] / short_fall, 12.0));
    println!(
        "3,000, until they sleep after {} ticks: growth {}",
        long.len(),
        at_most(long_fall / short_fall, 12.0)
    );
    Ok(())
}

/// The time since the start, after each tick.
fn seconds_until_asleep(count: u32) -> Result<Vec<f64>> {
    let asset = import(&dominoes(count).glb())?;
    let (scene, _) = rigid::Scene::of(&asset)?;
    let mut world = scene.start(Settings::default());
    let start = Instant::now();
    let mut seconds = Vec::new();
    for _ in 0..MOST_TICKS_A_DOMINO * count {
        world.step().map_err(|body| anyhow!("body {body} blew up"))?;
        seconds.push(start.elapsed().as_secs_f64());
        if world.stats().sleeping == count as usize {
            return Ok(seconds);
        }
    }
    bail!("{count} dominoes do not sleep")
}

/// Returns forge's time for a tick.
fn race(name: &str, scene: &Scene, target: f64) -> Result<f64> {
    let ours = milliseconds_a_tick(forge, scene)?;
    let theirs = milliseconds_a_tick(rapier::play, scene)?;
    println!(
        "{name}: {ours:.2} ms a tick, Rapier {theirs:.2}; ratio {}",
        at_most(ours / theirs, target)
    );
    Ok(ours)
}

fn milliseconds_a_tick(engine: Engine, scene: &Scene) -> Result<f64> {
    let asset = import(&scene.glb())?;
    let (seconds, outcome) = fastest(2, || engine(&asset, TIMED_TICKS));
    outcome.map(|_| seconds * 1e3 / f64::from(TIMED_TICKS))
}

fn forge(asset: &Asset, ticks: u32) -> Result<Outcome> {
    let (scene, _) = rigid::Scene::of(asset)?;
    let mut world = scene.start(Settings { may_sleep: false, ..Settings::default() });
    let last = scene.bodies.len() - 1;
    let mut top_vertical_speed = 0.0_f64;
    for _ in 0..ticks {
        world.step().map_err(|body| anyhow!("body {body} blew up"))?;
        top_vertical_speed = top_vertical_speed.max(world.state(last).linear.y.abs());
    }
    let moved = world.state(last).position.distance(scene.bodies[last].start.position);
    Ok(Outcome { moved, top_vertical_speed })
}
