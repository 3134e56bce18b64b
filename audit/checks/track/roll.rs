//! `roll`: the same ball is sent along the art and along the colliders, and its kicks are compared.
//!
//! Runs are short and overlap, because two balls that bounce between walls soon part for no reason.

use std::sync::Arc;

use forge_asset::geometry::{Primitive, Surface};
use forge_asset::measure::track::{Bore, Lane, Survey};
use forge_asset::physics::Material;
use forge_asset::{Length, readable};
use forge_sim::STOCK_HZ;
use forge_sim::rigid::{Precision, Scene, Settings, State};
use glam::{DVec3, dvec2};
use rayon::prelude::*;

use super::seam::distance_to_neighbour;
use super::{Sample, Trial};
use crate::{Check, Finding};

/// In radii a second.
const DEFAULT_SPEED: f64 = 10.0;
/// Of the speed.
const DEFAULT_BUDGET: Length = Length::Percent(5.0);
/// In radii of the ball: the length of a run, and the way from the start of one to the next.
const RUN: f64 = 8.0;
const STRIDE: f64 = 5.0;
/// Ticks for each radius that the ball covers at its first speed.
const TICKS_PER_RADIUS: f64 = 6.0;
/// A change of velocity counts as one kick within this many ticks, so facets compare with a curve.
const KICK_TICKS: usize = 12;
/// Friction on a wall lifts and slows the ball by up to this share of the turn that the wall gives.
const WALL_SHARE: f64 = 0.5;
/// A wall of facets may turn the ball this many times as sharply as the curve that they stand for.
const FACETED_TURN: f64 = 1.25;
/// Other starts for a run that fails, as a shift in radii of the ball and a turn in radians. A true
/// fault kicks the ball on all of them, harder than the art does on any; chance does not.
const VARIATIONS: [(f64, f64); 7] =
    [(0.0, 0.0), (0.1, 0.0), (-0.1, 0.0), (0.0, 0.08), (0.0, -0.08), (0.2, -0.04), (-0.2, 0.04)];
/// In radii of the ball: ends that are farther apart than this are different fates.
const PARTED: f64 = 3.0;

#[derive(Clone, Copy)]
struct Run {
    start: State,
    aside: DVec3,
    /// A point and a direction: the run ends when the ball is past them.
    finish: (DVec3, DVec3),
    station: Option<(usize, f64)>,
}

type Path = Vec<State>;

struct Roller<'a> {
    trial: &'a Trial<'a>,
    ball: f64,
    speed: f64,
    budget: f64,
}

pub fn check(trial: &Trial, survey: &Survey) -> Option<Finding> {
    let ball = survey.ball;
    let speed = trial.budgets.speed.unwrap_or(DEFAULT_SPEED * ball);
    let budget = trial.budgets.by_check.get(&Check::Roll).unwrap_or(&DEFAULT_BUDGET);
    let roller = Roller { trial, ball, speed, budget: budget.metres(speed) };
    let mut runs: Vec<Run> = survey.bores.iter().map(|bore| roller.through(bore)).collect();
    runs.extend(
        survey.lanes.iter().enumerate().flat_map(|(index, lane)| roller.along(index, lane)),
    );
    let outcomes: Vec<(Sample, &str)> = runs.par_iter().map(|run| roller.compare(run)).collect();
    let samples: Vec<Sample> = outcomes.iter().map(|(sample, _)| *sample).collect();
    let fix = "smooth the collider here, or cook it as a track with a finer tolerance";
    let mut finding = trial.finding(Check::Roll, &samples, fix)?;
    let is_worst =
        |(sample, fate): &&(Sample, &str)| Some(sample.point) == finding.point && !fate.is_empty();
    if let Some((_, fate)) = outcomes.iter().find(is_worst) {
        finding.add_context(fate);
    }
    // Once its centre is past a sheet, the ball is pushed out on the far side.
    finding.add_context(&format!(
        "a plain 60 Hz engine tunnels above {:.2} m/s, and a contact margin of {} prevents it at {speed:.2} m/s",
        STOCK_HZ * ball,
        readable(speed / STOCK_HZ)
    ));
    Some(finding)
}

impl Roller<'_> {
    fn through(&self, bore: &Bore) -> Run {
        let (position, linear) = (bore.mouth + DVec3::Y * self.ball, DVec3::NEG_Y * self.speed);
        let finish = (bore.mouth.with_y(bore.bottom - self.ball), DVec3::NEG_Y);
        let aside = DVec3::X * (bore.radius - self.ball).min(self.ball);
        Run { start: State { position, linear, ..State::default() }, aside, finish, station: None }
    }

    /// Downhill, and on over a seam at its end.
    fn along(&self, index: usize, lane: &Lane) -> Vec<Run> {
        let mut line: Vec<(DVec3, f64)> =
            lane.stations.iter().map(|s| (s.section.floor, s.distance)).collect();
        let mut ports = lane.ports;
        let rise = line[line.len() - 1].0.y - line[0].0.y;
        let mut runs = Vec::new();
        for is_downhill in [rise <= 0.1 * self.ball, rise >= -0.1 * self.ball] {
            let mut last_start = f64::MIN;
            let leads_on = ports[1].is_some_and(|port| {
                distance_to_neighbour(self.trial, port.point, port.outward, self.ball).is_some()
            });
            // Room for the ball itself at a dead end, and to meet a step at a seam.
            let first = line.partition_point(|stop| {
                ports[0].is_none() && (stop.1 - line[0].1).abs() < 1.2 * self.ball
            });
            for from in (first..line.len() - 1).filter(|_| is_downhill) {
                let (floor, distance) = line[from];
                if (distance - last_start).abs() < STRIDE * self.ball {
                    continue;
                }
                last_start = distance;
                let to = line.partition_point(|stop| {
                    (stop.1 - line[0].1).abs() < (distance - line[0].1).abs() + RUN * self.ball
                });
                let to = to.clamp(from + 1, line.len() - 1);
                let onward = (line[to].0 - line[to - 1].0).normalize_or_zero();
                let overrun = if to + 1 == line.len() && leads_on { 1.5 } else { -0.2 } * self.ball;
                let finish = (line[to].0 + onward * overrun, onward);
                runs.extend(self.launch(floor, line[from + 1].0, finish, (index, distance)));
            }
            line.reverse();
            ports.reverse();
        }
        runs
    }

    fn launch(
        &self,
        floor: DVec3,
        next: DVec3,
        finish: (DVec3, DVec3),
        station: (usize, f64),
    ) -> Option<Run> {
        let way = (next - floor).try_normalize()?;
        let across = DVec3::Y.cross(way).try_normalize()?;
        let (linear, angular) = (way * self.speed, across * (self.speed / self.ball));
        let position = floor + (way.cross(across) + way * 0.1) * self.ball;
        let start = State { position, linear, angular, ..State::default() };
        Some(Run { start, aside: across * self.ball, finish, station: Some(station) })
    }

    /// The excess kick, and what became of the ball if that differs.
    fn compare(&self, run: &Run) -> (Sample, &'static str) {
        let judge = |variations: &[(f64, f64)]| {
            let play = |surface| {
                variations.iter().map(|&v| self.play(surface, run, v)).collect::<Vec<_>>()
            };
            self.judge(run, &play(&self.trial.level.art), &play(&self.trial.level.collider))
        };
        let first = judge(&VARIATIONS[..1]);
        if first.0.value <= self.budget { first } else { judge(&VARIATIONS) }
    }

    fn judge(&self, run: &Run, on_art: &[Path], on_collider: &[Path]) -> (Sample, &'static str) {
        let by_size = |a: &(f64, DVec3), b: &(f64, DVec3)| a.0.total_cmp(&b.0);
        let excess = |measure: fn(&[State]) -> (f64, DVec3), allowance: f64| {
            let most = on_art.iter().map(|path| measure(path).0).fold(0.0, f64::max);
            let (least, point) =
                on_collider.iter().map(|path| measure(path)).min_by(by_size).unwrap_or_default();
            ((least - allowance * most).max(0.0), point)
        };
        let (value, point) =
            std::cmp::max_by(excess(worst_jolt, 1.0), excess(worst_swerve, FACETED_TURN), by_size);
        let sample =
            Sample { value, budget: self.budget, point, station: run.station, is_critical: false };

        let end = |path: &Path| path[path.len() - 1];
        let arrives = |path: &Path| self.has_finished(run, &end(path));
        let is_astray = |path: &Path| {
            on_art
                .iter()
                .all(|other| end(other).position.distance(end(path).position) > PARTED * self.ball)
        };
        let fate = match () {
            () if !on_art.iter().all(arrives) => return (sample, ""),
            () if on_collider
                .iter()
                .all(|path| !arrives(path) && end(path).linear.length() < self.speed) =>
            {
                "the ball sticks"
            }
            () if on_collider.iter().all(is_astray) => "the ball leaves its way",
            () => return (sample, ""),
        };
        (Sample { value: value.max(self.speed), is_critical: true, ..sample }, fate)
    }

    fn has_finished(&self, run: &Run, state: &State) -> bool {
        (state.position - run.finish.0).dot(run.finish.1) >= 0.0
    }

    fn play(&self, surface: &Arc<Surface>, run: &Run, (shift, turn): (f64, f64)) -> Path {
        let State { position, linear, angular, rotation } = run.start;
        let [linear, angular] = [linear, angular].map(|velocity| velocity.rotate_y(turn));
        let mut start = State { position: position + run.aside * shift, linear, angular, rotation };
        // A ball that began inside a slightly higher floor would be pushed out of it.
        let nearest = surface.nearest(start.position, 0);
        if (0.5 * self.ball..self.ball).contains(&nearest.distance) {
            start.position = nearest.point.lerp(start.position, self.ball / nearest.distance);
        }
        let mut scene = Scene::default();
        scene.add_surface(surface.clone());
        let body =
            scene.add_solid(Primitive::Sphere { radius: self.ball }, 1.0, start, Material::PLAIN);
        // Gravity takes a slow ball over, and needs ticks that are fine enough for it.
        let hz = TICKS_PER_RADIUS * self.speed.max(DEFAULT_SPEED * self.ball) / self.ball;
        let (precision, slop) = (Precision::F64, self.ball / 40.0);
        let mut world =
            scene.start(Settings { precision, hz, slop, may_sleep: false, ..Settings::default() });
        let length = run.start.position.distance(run.finish.0) + 2.0 * self.ball;
        let ticks = (2.5 * hz * length / self.speed).min(5000.0) as usize;
        let mut states = vec![start];
        while states.len() <= ticks
            && !self.has_finished(run, &world.state(body))
            && world.step().is_ok()
        {
            states.push(world.state(body));
        }
        states
    }
}

/// The largest sudden rise or loss of speed, and where it happened.
fn worst_jolt(states: &[State]) -> (f64, DVec3) {
    let mut worst = (0.0, states[0].position);
    for (tick, before) in states.iter().enumerate() {
        let side = before.linear.cross(DVec3::Y).normalize_or_zero();
        for after in states[tick..].iter().take(KICK_TICKS + 1) {
            let loss = (before.linear.length() - after.linear.length()).max(0.0);
            let jolt = dvec2((after.linear.y - before.linear.y).max(0.0), loss).length()
                - WALL_SHARE * (after.linear - before.linear).dot(side).abs();
            if jolt > worst.0 {
                worst = (jolt, after.position);
            }
        }
    }
    worst
}

/// The largest turn to a side, of the mean velocity. A ball rattles along any wall that has facets.
fn worst_swerve(states: &[State]) -> (f64, DVec3) {
    let mean = |states: &[State]| {
        states.iter().map(|state| state.linear).sum::<DVec3>() / states.len() as f64
    };
    let swerve = |states: &[State]| {
        let (before, after) = states.split_at(KICK_TICKS);
        let side = mean(before).cross(DVec3::Y).normalize_or_zero();
        (mean(after).dot(side).abs(), after[0].position)
    };
    let swerves = states.windows(2 * KICK_TICKS).map(swerve);
    swerves.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, states[0].position))
}
