//! `roll`: the same ball is sent along the art and along the colliders, and its kicks are compared.
//!
//! It is a differential test, in the rigid solver. Runs are short and overlap, because two balls that
//! bounce between walls soon part for no reason. For the same reason a run that fails is repeated from
//! other starts, and its value is then:
//!
//! ```text
//! the least kick on the colliders, over all starts − the greatest kick on the art
//! ```

use std::sync::Arc;

use forge_asset::measure::track::{Bore, Lane, Port, Station, Survey};
use forge_asset::physics::Material;
use forge_asset::{Length, readable};
use forge_geometry::{Primitive, Surface};
use forge_sim::STOCK_HZ;
use forge_sim::rigid::{Precision, Scene, Settings, State};
use glam::DVec3;
use rayon::prelude::*;

use super::kicks::{Kick, worst_jolt, worst_swerve};
use super::seam::{Crossing, distance_to_neighbour};
use super::subject::{LanePosition, Sample, Subject};
use crate::check::{Check, DefaultBudget, Release, Unit};
use crate::finding::Finding;

impl Check {
    pub const ROLL: Self = Self {
        unit: Unit::Other("m/s"),
        budget: DefaultBudget::FromBall,
        is_sampled: true,
        ..Self::new("roll", Release(0, 1))
    };
}

/// In radii a second.
const DEFAULT_SPEED: f64 = 10.0;
/// Of the speed.
const DEFAULT_BUDGET: Length = Length::Percent(5.0);
/// A wall of facets may turn the ball this many times as sharply as the curve that they stand for.
const FACETED_TURN: f64 = 1.25;
/// The starts of a run, as a shift in radii of the ball and a turn in radians. A true fault kicks the
/// ball on all of them, harder than the art does on any; chance does not.
const VARIATIONS: [(f64, f64); 7] =
    [(0.0, 0.0), (0.1, 0.0), (-0.1, 0.0), (0.0, 0.08), (0.0, -0.08), (0.2, -0.04), (-0.2, 0.04)];

// These are in radii of the ball.
/// The length of a run, and the way from the start of one to the next. They overlap by more than a kick.
const RUN: f64 = 8.0;
const STRIDE: f64 = 5.0;
/// A lane whose ends differ by less in height is rolled both ways.
const LEVEL: f64 = 0.1;
/// Room for the ball itself at a dead end.
const DEAD_END: f64 = 1.2;
/// A run goes this far past a seam, to meet its step, and otherwise stops just short of its last station.
const PAST_SEAM: f64 = 1.5;
const SHORT_OF_END: f64 = -0.2;
/// The ball starts this far along, so as not to be on a port's very edge.
const HEAD_START: f64 = 0.1;
/// Ends that are farther apart than this are different fates.
const PARTED: f64 = 3.0;

/// Ticks for each radius that the ball covers at its first speed. At the default speed that is 60 Hz.
const TICKS_PER_RADIUS: f64 = 6.0;
/// The solver's slop is the radius over this.
const SLOPS_PER_RADIUS: f64 = 40.0;
/// A ball has this many times as long as its run would take at its first speed, up to so many ticks.
const PATIENCE: f64 = 2.5;
const MOST_TICKS: f64 = 5000.0;

const FIX: &str = "smooth the collider here";

pub fn check(subject: &Subject, survey: &Survey) -> Option<Finding> {
    let ball = survey.ball;
    let speed = subject.budgets.speed.unwrap_or(DEFAULT_SPEED * ball);
    let budget = subject.budgets.by_check.get(&Check::ROLL).unwrap_or(&DEFAULT_BUDGET);
    let roller = Roller { subject, ball, speed, budget: budget.metres(speed) };
    let mut runs: Vec<Run> = survey.bores.iter().map(|bore| roller.run_through(bore)).collect();
    for (index, lane) in survey.lanes.iter().enumerate() {
        runs.extend(roller.runs_along(index, lane));
    }

    let outcomes: Vec<Outcome> = runs.par_iter().map(|run| roller.compare(run)).collect();
    let samples: Vec<Sample> = outcomes.iter().map(|it| at_kick(it.sample, survey)).collect();
    let mut finding = subject.finding(Check::ROLL, &samples, FIX)?;
    let mut worst = outcomes.iter().filter(|outcome| Some(outcome.sample.point) == finding.point);
    if let Some(fate) = worst.find_map(|outcome| outcome.fate) {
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

/// Moves a sample's place on its lane from the start of its run to the station nearest its kick.
fn at_kick(sample: Sample, survey: &Survey) -> Sample {
    let nearest = |start: LanePosition| {
        let gap = |station: &&Station| station.section.floor.distance(sample.point);
        let stations = survey.lanes[start.lane].stations.iter();
        let station = stations.min_by(|a, b| gap(a).total_cmp(&gap(b)))?;
        Some(LanePosition { distance: station.distance, ..start })
    };
    Sample { on_lane: sample.on_lane.and_then(nearest), ..sample }
}

struct Run {
    start: State,
    /// What a variation's shift of 1 moves the start by.
    aside: DVec3,
    finish: FinishLine,
    on_lane: Option<LanePosition>,
}

#[derive(Clone, Copy)]
struct FinishLine {
    point: DVec3,
    onward: DVec3,
}

impl FinishLine {
    fn is_passed(&self, state: &State) -> bool {
        (state.position - self.point).dot(self.onward) >= 0.0
    }
}

/// The ball's state at each tick; never empty.
type Trajectory = Vec<State>;

struct Outcome {
    sample: Sample,
    /// What became of the ball on the colliders, if that differs from the art.
    fate: Option<&'static str>,
}

/// A station's point of the floor.
type Mark = (DVec3, LanePosition);

struct Roller<'a> {
    subject: &'a Subject<'a>,
    ball: f64,
    speed: f64,
    budget: f64,
}

impl Roller<'_> {
    fn run_through(&self, bore: &Bore) -> Run {
        let position = bore.mouth + DVec3::Y * self.ball;
        let below = bore.mouth.with_y(bore.bottom - self.ball);
        Run {
            start: State { position, linear: DVec3::NEG_Y * self.speed, ..State::default() },
            aside: DVec3::X * (bore.radius - self.ball).min(self.ball),
            finish: FinishLine { point: below, onward: DVec3::NEG_Y },
            on_lane: None,
        }
    }

    /// Downhill, or both ways along a level lane.
    fn runs_along(&self, index: usize, lane: &Lane) -> Vec<Run> {
        let mut marks: Vec<Mark> = Vec::new();
        for station in &lane.stations {
            let position = LanePosition { lane: index, distance: station.distance };
            marks.push((station.section.floor, position));
        }
        let [start, end] = lane.ports;
        let rise = marks[marks.len() - 1].0.y - marks[0].0.y;
        let mut runs = Vec::new();
        if rise <= LEVEL * self.ball {
            runs.extend(self.runs_one_way(&marks, [start, end]));
        }
        if rise >= -LEVEL * self.ball {
            marks.reverse();
            runs.extend(self.runs_one_way(&marks, [end, start]));
        }
        runs
    }

    fn runs_one_way(&self, marks: &[Mark], [entry, exit]: [Option<Port>; 2]) -> Vec<Run> {
        let ball = self.ball;
        let last = marks.len() - 1;
        let travelled = |mark: &Mark| (mark.1.distance - marks[0].1.distance).abs();
        let ends_at_seam = exit.is_some_and(|Port { point, outward, .. }| {
            distance_to_neighbour(self.subject, Crossing { point, outward, reach: ball }).is_some()
        });
        let first = marks.partition_point(|at| entry.is_none() && travelled(at) < DEAD_END * ball);

        let mut runs = Vec::new();
        let mut last_start = f64::MIN;
        for from in first..last {
            let distance = marks[from].1.distance;
            if (distance - last_start).abs() < STRIDE * ball {
                continue;
            }
            last_start = distance;
            let goal = travelled(&marks[from]) + RUN * ball;
            let to = marks.partition_point(|at| travelled(at) < goal).clamp(from + 1, last);
            let onward = (marks[to].0 - marks[to - 1].0).normalize_or_zero();
            let overrun = if to == last && ends_at_seam { PAST_SEAM } else { SHORT_OF_END };
            let finish = FinishLine { point: marks[to].0 + onward * (overrun * ball), onward };
            runs.extend(self.run_from(marks[from], marks[from + 1].0, finish));
        }
        runs
    }

    /// The ball starts on the floor, rolling without slip toward `next`.
    fn run_from(&self, (floor, on_lane): Mark, next: DVec3, finish: FinishLine) -> Option<Run> {
        let way = (next - floor).try_normalize()?;
        let across = DVec3::Y.cross(way).try_normalize()?;
        let start = State {
            position: floor + (way.cross(across) + way * HEAD_START) * self.ball,
            linear: way * self.speed,
            angular: across * (self.speed / self.ball),
            ..State::default()
        };
        Some(Run { start, aside: across * self.ball, finish, on_lane: Some(on_lane) })
    }

    fn compare(&self, run: &Run) -> Outcome {
        let first = self.compare_from(run, &VARIATIONS[..1]);
        if first.sample.value <= self.budget { first } else { self.compare_from(run, &VARIATIONS) }
    }

    fn compare_from(&self, run: &Run, variations: &[(f64, f64)]) -> Outcome {
        let simulate_all = |surface: &Arc<Surface>| -> Vec<Trajectory> {
            variations.iter().map(|&variation| self.simulate(surface, run, variation)).collect()
        };
        let on_art = simulate_all(&self.subject.level.art);
        let on_collider = simulate_all(&self.subject.level.collider);
        let excess = |measure: fn(&[State]) -> Kick, allowance: f64| {
            let hardest = on_art.iter().map(|path| measure(path).size).fold(0.0, f64::max);
            let kicks = on_collider.iter().map(|path| measure(path));
            let mildest = kicks.min_by(Kick::by_size).unwrap_or_default();
            Kick { size: (mildest.size - allowance * hardest).max(0.0), ..mildest }
        };
        let jolt = excess(worst_jolt, 1.0);
        let swerve = excess(worst_swerve, FACETED_TURN);
        let kick = std::cmp::max_by(jolt, swerve, Kick::by_size);

        let fate = self.fate(run, &on_art, &on_collider);
        let sample = Sample {
            // To stick or to leave is as bad as to lose all speed.
            value: if fate.is_some() { kick.size.max(self.speed) } else { kick.size },
            budget: self.budget,
            point: kick.point,
            on_lane: run.on_lane,
            is_critical: fate.is_some(),
        };
        Outcome { sample, fate }
    }

    /// What goes wrong from every start on the colliders, where every start on the art arrives.
    fn fate(
        &self,
        run: &Run,
        on_art: &[Trajectory],
        on_collider: &[Trajectory],
    ) -> Option<&'static str> {
        let end = |path: &Trajectory| path[path.len() - 1];
        let arrives = |path: &Trajectory| run.finish.is_passed(&end(path));
        let sticks = |path: &Trajectory| !arrives(path) && end(path).linear.length() < self.speed;
        let strays = |path: &Trajectory| {
            let apart = |other: &Trajectory| end(other).position.distance(end(path).position);
            on_art.iter().all(|other| apart(other) > PARTED * self.ball)
        };
        if !on_art.iter().all(arrives) {
            None
        } else if on_collider.iter().all(sticks) {
            Some("the ball sticks")
        } else {
            on_collider.iter().all(strays).then_some("the ball leaves its way")
        }
    }

    fn simulate(&self, surface: &Arc<Surface>, run: &Run, variation: (f64, f64)) -> Trajectory {
        let ball = self.ball;
        let start = self.varied_start(surface, run, variation);
        let mut scene = Scene::default();
        scene.add_surface(surface.clone());
        let body = scene.add_solid(Primitive::Sphere { radius: ball }, 1.0, start, Material::PLAIN);
        // Gravity takes a slow ball over, and needs ticks that are fine enough for it.
        let hz = TICKS_PER_RADIUS * self.speed.max(DEFAULT_SPEED * ball) / ball;
        let mut world = scene.start(Settings {
            precision: Precision::F64,
            hz,
            slop: ball / SLOPS_PER_RADIUS,
            may_sleep: false,
            ..Settings::default()
        });

        let length = run.start.position.distance(run.finish.point) + 2.0 * ball;
        let ticks = (PATIENCE * hz * length / self.speed).min(MOST_TICKS) as usize;
        let mut states = vec![start];
        for _ in 0..ticks {
            if run.finish.is_passed(&world.state(body)) || world.step().is_err() {
                break;
            }
            states.push(world.state(body));
        }
        states
    }

    fn varied_start(&self, surface: &Surface, run: &Run, (shift, turn): (f64, f64)) -> State {
        let mut position = run.start.position + run.aside * shift;
        // A ball that began inside a slightly higher floor would be kicked out of it, so it is lifted.
        let nearest = surface.nearest(position, 0);
        if (0.5 * self.ball..self.ball).contains(&nearest.distance) {
            position = nearest.point.lerp(position, self.ball / nearest.distance);
        }
        let linear = run.start.linear.rotate_y(turn);
        let angular = run.start.angular.rotate_y(turn);
        State { position, linear, angular, ..run.start }
    }
}
