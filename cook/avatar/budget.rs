//! Shares the colliders and the work among the garments, by how much each sinks.
//!
//! The author's colliders stay in the budget even where no spring links them any more, since the gate may give any garment
//! its author's rigging back.

use forge_asset::avatar::SpringCollider;
use forge_sim::pose::Rig;

use super::colliders::contacts;
use super::objective::Objective;
use super::rigging::Rigging;
use crate::error::Result;

/// In nanoseconds of descent: for an avatar, and for one garment at the most. With the recordings and the gate, a cook then
/// takes some 20 CPU seconds. Three times as much cured little more.
const WORK: [f32; 2] = [10e9, 7e9];
/// A budget that the author's colliders are over keeps this share of itself for the best of them. By judgement.
const AUTHORED_SHARE: f32 = 0.6;
/// In square metres on an adult: a garment that sinks by less than this on average has nothing to cure.
const NEGLIGIBLE: f32 = 3e-5;

#[derive(Clone, Copy)]
pub struct Allowance {
    /// The most that may be made.
    pub colliders: usize,
    /// In nanoseconds. Zero for a garment that is to be left as it is.
    pub work: f32,
    /// Of the avatar's need.
    pub share: f32,
}

/// One for each garment. If the author's colliders are over the budget of `most`, some are taken out of `starts`.
pub fn share(
    rig: &Rig,
    objectives: &[Objective],
    starts: &mut [Rigging],
    most: usize,
) -> Result<Vec<Allowance>> {
    let room = most.saturating_sub(keep_within(most, rig, objectives, starts)?);
    // By the square root, so that a garment that sinks little is not starved.
    let need = |(objective, start): (&Objective, &Rigging)| {
        let area = objective.authored_area() / (objective.stature * objective.stature);
        let is_frozen = start.frozen.len() == start.springs().count();
        if area < NEGLIGIBLE || is_frozen { 0.0 } else { area.sqrt() }
    };
    let needs = Vec::from_iter(objectives.iter().zip(&*starts).map(need));
    let total = needs.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    let allowance = |need: &f32| {
        let share = need / total;
        Allowance {
            colliders: (share * room as f32) as usize,
            work: (share * WORK[0]).min(WORK[1]),
            share,
        }
    };
    Ok(needs.iter().map(allowance).collect())
}

/// Returns how many of the author's colliders stay. Those that tails touch least go first, but not those of a spring that is
/// not fitted.
fn keep_within(
    most: usize,
    rig: &Rig,
    objectives: &[Objective],
    starts: &mut [Rigging],
) -> Result<usize> {
    let mut kept =
        Vec::from_iter(rig.colliders_in_use().into_iter().map(|index| rig.avatar.colliders[index]));
    if kept.len() <= most {
        return Ok(kept.len());
    }
    let is_fitted = |entry: usize| {
        starts
            .iter()
            .any(|it| !it.frozen.contains(&entry) && it.chains().iter().any(|it| it.entry == entry))
    };
    let unfitted = rig.avatar.chains.iter().filter(|chain| !is_fitted(chain.entry));
    let pinned = Vec::from_iter(
        unfitted.flat_map(|chain| &chain.colliders).map(|&index| rig.avatar.colliders[index]),
    );

    let mut touches = Vec::new();
    for (objective, start) in objectives.iter().zip(&*starts) {
        let by_spring = contacts(objective, start, start.colliders(), 0.01)?;
        touches.extend(
            by_spring.into_iter().flat_map(|own| start.colliders().iter().copied().zip(own)),
        );
    }
    let touched = |unit: &SpringCollider| {
        touches.iter().filter(|it| it.0.goes_with(unit)).map(|it| it.1).sum::<f32>()
    };
    let mut order =
        Vec::from_iter(kept.iter().copied().filter(|collider| !pinned.contains(collider)));
    order.sort_by(|a, b| touched(a).total_cmp(&touched(b)));
    for collider in order {
        if kept.len() > (AUTHORED_SHARE * most as f32) as usize {
            kept.retain(|other| !collider.goes_with(other));
        }
    }
    for start in starts {
        let is_kept =
            Vec::from_iter(start.colliders().iter().map(|collider| kept.contains(collider)));
        start.keep_links(|_, index| is_kept[index]);
    }
    Ok(kept.len())
}
