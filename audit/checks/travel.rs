//! `travel`: how much of a joint's range its robot's colliders take away, where the art would let it move.
//!
//! Each joint is moved from its rest toward either end, with the joints that follow it, until two links meet.

use forge_formats::robot::motion::{Contacts, MOST_SWEEPS, STEPS, Sweep};
use forge_formats::robot::{JointKind, Y_TO_Z};
use rayon::prelude::*;

use crate::advice::Step;
use crate::check::{Check, DefaultBudget, Release, Unit};
use crate::finding::Finding;
use crate::inspection::Inspection;

impl Check {
    pub const TRAVEL: Self = Self {
        unit: Unit::Other("rad"),
        budget: DefaultBudget::Own,
        is_sampled: true,
        ..Self::new("travel", Release(0, 3))
    };
    pub const TRAVEL_OF_SLIDE: Self = Self { unit: Unit::Metres, ..Self::TRAVEL };
}

/// Of the travel that the art has. A collider that is a little stout stops a joint a little early, and harms nothing.
const BUDGET_SHARE: f64 = 0.1;
/// Likewise: a joint that loses more is as good as frozen.
const CRITICAL_SHARE: f64 = 0.5;
const FIX: &str = "shrink the shapes that meet, or exclude that contact";

pub fn check(inspection: &Inspection) -> Vec<Finding> {
    let Some(robot) = &inspection.imported.robot else { return Vec::new() };
    let contacts = Contacts::of(robot);
    let Some(sweeps) = contacts.kinematics.sweeps() else {
        let fix = format!("it has over {MOST_SWEEPS} joints; audit each of its robots alone");
        return vec![Finding::not_evaluable("scene", Check::TRAVEL, 0.0, &fix)];
    };
    let possible = sweeps.par_iter().filter(|sweep| !sweep.is_uncoupled);
    possible.map(|sweep| judge(inspection, &contacts, sweep)).collect()
}

fn judge(inspection: &Inspection, contacts: &Contacts, sweep: &Sweep) -> Finding {
    let links = &contacts.robot.links;
    let stops = Vec::from_iter(sweep.sides().map(|it| (it, contacts.stop_by_shapes(sweep, it))));
    let is_stopped = stops.iter().any(|(_, stop)| stop.is_some());
    let (mut of_art, mut lost, mut samples) = (0.0, 0.0, 0);
    let mut worst = None;
    for (side, stop) in stops {
        let steps = if is_stopped { contacts.steps_of_art(sweep, side) } else { STEPS };
        of_art += steps as f64 * sweep.step_length(side);
        samples += steps as u64;
        let Some((taken, pair)) = stop.filter(|&(taken, _)| taken < steps) else { continue };
        let own = (steps - taken) as f64 * sweep.step_length(side);
        if own > lost {
            worst = Some((pair, sweep.value(side, taken) + sweep.joint.reference));
        }
        lost += own;
    }

    let link = &links[sweep.link];
    let subject = if sweep.joint.name.is_empty() { &link.name } else { &sweep.joint.name };
    let check = match sweep.joint.kind {
        JointKind::Slide => Check::TRAVEL_OF_SLIDE,
        _ => Check::TRAVEL,
    };
    let given = inspection.budgets_for(subject, None).of_check(check);
    let budget = given.map_or(BUDGET_SHARE * of_art, |given| given.metres(of_art));
    let mut finding = Finding {
        point: Some(Y_TO_Z.transpose() * link.world.transform_point3(sweep.joint.position)),
        samples,
        ..Finding::measured(subject, check, lost, budget, FIX)
    };
    if let Some((pair, value)) = worst {
        let [first, second] = pair.map(|link| links[link].name.clone());
        let (value, of_art) = (check.readable(value), check.readable(of_art));
        finding.context =
            format!("{first} meets {second} at {value}; its art is free for {of_art}");
        finding.aliases = vec![first, second];
    }
    finding.critical_if(lost > CRITICAL_SHARE * of_art).with_step(Some(Step::Cook(Vec::new())))
}
