//! From a joint's limits and drives to scalar conditions, each of which becomes one row of the solver.
//!
//! A distance or an angle has no gradient where it is zero, so a limit that holds one at zero becomes a condition for
//! each axis.

use std::f64::consts::TAU;

use forge_asset::joint::{Drive, DriveKind, DriveMode, JointSettings, Limit};
use glam::DVec3;

use super::measure::{Gradient, Measure, PlacedFrame};

#[derive(Clone, Copy)]
pub struct Condition {
    measure: Measure,
    target: f64,
    /// A twist is read within half a turn of this.
    middle: f64,
    pub side: LimitSide,
    /// `None` if it is hard.
    pub spring: Option<Spring>,
}

/// How the measure is held to the target.
#[derive(Clone, Copy, PartialEq)]
pub enum LimitSide {
    At,
    Above,
    Below,
}

#[derive(Clone, Copy)]
pub struct Spring {
    pub stiffness: f64,
    pub damping: f64,
    /// The damper draws the measure's rate to this.
    pub velocity: f64,
    pub max_force: f64,
    pub mode: DriveMode,
}

impl LimitSide {
    /// Whether a measure that is `error` above the target has room to spare.
    pub fn allows(self, error: f64) -> bool {
        match self {
            Self::At => false,
            Self::Above => error > 0.0,
            Self::Below => error < 0.0,
        }
    }
}

impl Condition {
    /// Its value is how far the measure is above the target.
    pub fn error(&self, frames: &[PlacedFrame; 2]) -> Gradient {
        let mut gradient = self.measure.of(frames);
        if matches!(self.measure, Measure::Twist(_)) {
            gradient.value -= TAU * ((gradient.value - self.middle) / TAU).round();
        }
        Gradient { value: gradient.value - self.target, ..gradient }
    }
}

/// The drives come first, so that the limits have the last word in an iteration.
pub fn conditions(settings: &JointSettings) -> Vec<Condition> {
    let mut all = Vec::from_iter(settings.drives.iter().filter_map(of_drive));
    // Exporters lock a hinge's two axes one by one, which as twists would be undefined at half a turn.
    let mut locked = [false; 3];
    for limit in &settings.limits {
        let [linear, angular] = [&limit.linear_axes, &limit.angular_axes]
            .map(|axes| [0, 1, 2].map(|axis| axes.contains(&axis)));
        all.extend(of_limit(limit, linear_measures(linear, is_lock(limit, linear))));
        if is_lock(limit, angular) && limit.stiffness.is_none() {
            locked = [0, 1, 2].map(|axis| locked[axis] || angular[axis]);
        } else {
            all.extend(of_limit(limit, angular_measures(angular, is_lock(limit, angular))));
        }
    }
    let lock = Limit { min: Some(0.0), max: Some(0.0), ..Limit::default() };
    all.extend(of_limit(&lock, angular_measures(locked, true)));
    all
}

fn listed(axes: [bool; 3]) -> Vec<usize> {
    (0..3).filter(|&axis| axes[axis]).collect()
}

fn is_lock(limit: &Limit, axes: [bool; 3]) -> bool {
    limit.max == Some(0.0) && (limit.min == Some(0.0) || listed(axes).len() > 1)
}

/// The measures, and whether they are all held at zero.
type Limited = (Vec<Measure>, bool);

fn linear_measures(axes: [bool; 3], is_lock: bool) -> Limited {
    let measures = match listed(axes) {
        each if is_lock || each.len() < 2 => each.into_iter().map(Measure::Offset).collect(),
        _ => vec![Measure::Distance(DVec3::from(axes.map(f64::from)))],
    };
    (measures, is_lock)
}

fn angular_measures(axes: [bool; 3], is_lock: bool) -> Limited {
    let measures = match (&listed(axes)[..], is_lock) {
        ([], _) => vec![],
        (&[axis], _) => vec![Measure::Twist(axis)],
        (&[a, b], true) => [a, b].map(|toward| Measure::Lean { axis: 3 - a - b, toward }).into(),
        (&[a, b], false) => vec![Measure::Swing(3 - a - b)],
        (_, true) => [0, 1, 2].map(Measure::Turn).into(),
        (_, false) => vec![Measure::Angle],
    };
    (measures, is_lock)
}

fn of_limit(limit: &Limit, (measures, is_lock): Limited) -> Vec<Condition> {
    let spring = limit.stiffness.map(|stiffness| Spring {
        stiffness,
        damping: limit.damping,
        velocity: 0.0,
        max_force: f64::INFINITY,
        mode: DriveMode::Force,
    });
    let middle =
        limit.min.zip(limit.max).filter(|_| !is_lock).map_or(0.0, |(min, max)| min.midpoint(max));
    let mut conditions = Vec::new();
    for measure in measures {
        let is_signed = matches!(measure, Measure::Offset(_) | Measure::Twist(_));
        let min = limit.min.filter(|&min| is_signed || min > 0.0);
        let bounds = match (min, limit.max) {
            _ if is_lock => [Some((LimitSide::At, 0.0)), None],
            (Some(min), Some(max)) if min == max => [Some((LimitSide::At, min)), None],
            (Some(min), Some(max)) if matches!(measure, Measure::Twist(_)) && max - min >= TAU => {
                [None; 2]
            }
            (min, max) => {
                [min.map(|it| (LimitSide::Above, it)), max.map(|it| (LimitSide::Below, it))]
            }
        };
        let condition = |(side, target)| Condition { measure, target, middle, side, spring };
        conditions.extend(bounds.into_iter().flatten().map(condition));
    }
    conditions
}

/// `None` for one that exerts nothing.
fn of_drive(drive: &Drive) -> Option<Condition> {
    let spring = Spring {
        stiffness: drive.position_target.map_or(0.0, |_| drive.stiffness),
        damping: drive.damping,
        velocity: drive.velocity_target.unwrap_or(0.0),
        max_force: drive.max_force.unwrap_or(f64::INFINITY),
        mode: drive.mode,
    };
    let measure = match drive.kind {
        DriveKind::Linear => Measure::Offset(drive.axis),
        DriveKind::Angular => Measure::Twist(drive.axis),
    };
    let target = drive.position_target.unwrap_or(0.0);
    let condition =
        Condition { measure, target, middle: target, side: LimitSide::At, spring: Some(spring) };
    (spring.stiffness + spring.damping > 0.0).then_some(condition)
}
