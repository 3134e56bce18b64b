//! Shares the work and a budget of colliders among the spring groups.
//!
//! The groups are searched side by side, in rounds. In a round a group may link any collider that is *shared*, and
//! keep a quota of its *own*, which it may move and replace. In every second round all colliders are shared, so
//! that what one group has found serves its neighbours. In the others, those that one group alone uses are its
//! own. Shared colliders and quotas never add up to more than the budget, so no round can pass it.
//!
//! The authored colliders stay in the budget even where no spring uses them any more, since the gate may
//! give any spring its authored set-up back.

use forge_asset::additions::SpringFit;
use forge_asset::avatar::SpringCollider;
use forge_sim::pose::Rig;
use rayon::prelude::*;

use super::cost::{CostTerm, Score};
use super::group::{SetUp, SpringGroup};
use super::propose::Allowance;
use super::search::{SampledWorlds, Search};
use super::training::TrainingMotions;
use crate::error::Result;

/// The work for an avatar, in nanoseconds: so much, and so much for each vertex that springs drive, up to the
/// third. Tuned: it trades the time of a cook against the clipping that is left.
const LEAST_WORK: f32 = 4e9;
const WORK_PER_VERTEX: f32 = 5e6;
const MOST_WORK: f32 = 2.3e10;
/// A group's share of the work, the colliders and the allowances grows as this power of its cost. At 1, groups
/// that clip little get next to nothing; at 0, those that clip most are held back. Tuned.
const NEED_POWER: f32 = 0.85;
/// Of a round's work, for one group, whose search has one thread. By judgement.
const LARGEST_SHARE: f32 = 0.5;
/// A budget that the authored colliders are over keeps this share of itself for the best of them. By judgement.
const AUTHORED_SHARE: f32 = 0.6;
/// Twice as many did no better.
const ROUNDS: usize = 10;
/// More colliders than a round has the work to find.
const MOST_NEW_IN_A_ROUND: usize = 1000;
/// A collider must cure this share of the avatar's cost to be worth its place in the budget. Tuned.
const COLLIDER_PRICE: f32 = 0.0005;
/// Of all vertex samples. Float is reported as a 95th percentile, which this keeps from floating. Tuned.
const FLOATING_SHARE: f32 = 0.046;
/// Where there are clips, the built-in motions may float this many times as much. Tuned.
const FLOATING_BESIDE_CLIPS: f32 = 1.5;
/// At first, all that may float costs this share of the avatar's clipping. The price then rises while more than
/// the second share of it is in use, and falls while less is. Tuned.
const FIRST_FLOATING_PRICE: f32 = 0.1;
const FULLNESS: f32 = 0.93;
/// The share of a cook's progress that the rounds stand for.
const PROGRESS_SHARE: f64 = 0.8;

pub struct Fit<'a> {
    pub group: &'a SpringGroup<'a>,
    pub set_up: SetUp,
    /// The authored set-up, less the colliders that the budget has no room for.
    pub fallback: SetUp,
    /// What was wrong with the set-up that the search found, if the gate has dropped that.
    pub harm: Option<String>,
}

impl Fit<'_> {
    /// `None` for a spring that stays as it is.
    pub fn for_export(&self) -> Option<SpringFit> {
        (self.set_up != self.group.authored).then(|| self.group.fit(&self.set_up))
    }
}

/// One for each group. `most` is the budget of colliders.
pub fn fit<'a>(
    rig: &Rig,
    groups: &'a [SpringGroup<'a>],
    motions: &TrainingMotions,
    (most, driven_vertices): (usize, usize),
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Vec<Fit<'a>>> {
    let mut searches: Vec<Search> =
        groups.par_iter().map(|group| Search::new(group, motions)).collect::<Result<_>>()?;
    share_allowances(&mut searches);
    let authored = authored_within(most, rig, &mut searches)?;
    let fallbacks = Vec::from_iter(searches.iter().map(|search| search.set_up().clone()));

    let work = (LEAST_WORK + WORK_PER_VERTEX * driven_vertices as f32).min(MOST_WORK);
    let floating_leeway = groups.iter().map(|it| it.levers.floating_leeway()).fold(1.0, f32::max);
    for round in 0..ROUNDS {
        let made = made_with_users(&searches);
        let is_shared = |(_, users): &&(SpringCollider, usize)| *users > 1 || round % 2 == 1;
        let shared = Vec::from_iter(
            authored.iter().copied().chain(made.iter().filter(is_shared).map(|it| it.0)),
        );
        // What is free is handed out over the first two thirds of the rounds.
        let free = most.saturating_sub(authored.len() + made.len());
        let released = free.div_ceil((2 * ROUNDS / 3).saturating_sub(round).max(1));
        let shares = shares(&searches);
        ration_floating(&mut searches, &shares, round, floating_leeway);
        let price = COLLIDER_PRICE * searches.iter().map(Search::cost).sum::<f32>();

        let mut turns =
            Vec::from_iter(searches.iter_mut().zip(apportion(released, &shares)).zip(&shares));
        // The longest first, so that no thread is left with it at the end.
        turns.sort_by(|a, b| b.1.total_cmp(a.1));
        turns.into_iter().par_bridge().try_for_each(|((search, new), share)| {
            let mut allowance = Allowance { shared: &shared, most_own: new, price };
            allowance.most_own += allowance.own(search.set_up()).count();
            search.walk(&allowance, (work / ROUNDS as f32 * share.min(LARGEST_SHARE)) as u64)
        })?;
        tell_neighbours(&mut searches, motions)?;
        progress(PROGRESS_SHARE / ROUNDS as f64);
    }

    searches
        .par_iter_mut()
        .zip(&fallbacks)
        .try_for_each(|(search, it)| search.restore_colliders(it))?;
    let fit = |((group, search), fallback): ((_, &Search), _)| Fit {
        group,
        set_up: search.set_up().clone(),
        fallback,
        harm: None,
    };
    Ok(groups.iter().zip(&searches).zip(fallbacks).map(fit).collect())
}

/// By need. They add up to 1, unless nothing clips.
fn shares(searches: &[Search]) -> Vec<f32> {
    let needs =
        Vec::from_iter(searches.iter().map(|search| libm::powf(search.clipping(), NEED_POWER)));
    let total = needs.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    needs.iter().map(|need| need / total).collect()
}

/// The groups that clip more may float, sway and jitter more.
fn share_allowances(searches: &mut [Search]) {
    let avatar: [Score; 2] =
        [0, 1].map(|kind| searches.iter().map(|it| it.terms[kind].authored).sum());
    let shares = shares(searches);
    for (search, share) in searches.iter_mut().zip(shares) {
        for (term, avatar) in search.terms.iter_mut().zip(avatar) {
            term.avatar = avatar;
            term.share = share;
        }
    }
}

/// Floating is what limits a fit most, so it is sold at one price to all groups, which rises while little of it is
/// left. Each may also take its share of what is left, and no more.
fn ration_floating(searches: &mut [Search], shares: &[f32], round: usize, leeway: f32) {
    for kind in 0..2 {
        let Some(CostTerm { avatar, floating_price, .. }) =
            searches.first().map(|it| it.terms[kind])
        else {
            return;
        };
        let used = Vec::from_iter(searches.iter().map(|search| search.scores()[kind].floating));
        let is_stand_in = kind == 1 && searches[0].terms[0].weight > 0.0;
        let allowed = FLOATING_SHARE
            * avatar.tested
            * leeway
            * if is_stand_in { FLOATING_BESIDE_CLIPS } else { 1.0 };
        let fullness = used.iter().sum::<f32>() / allowed.max(f32::MIN_POSITIVE);
        let price = match round {
            0 => FIRST_FLOATING_PRICE * avatar.clipping / allowed.max(f32::MIN_POSITIVE),
            _ => floating_price * (fullness / FULLNESS).clamp(0.6, 1.5),
        };
        for ((search, used), share) in searches.iter_mut().zip(&used).zip(shares) {
            let term = &mut search.terms[kind];
            term.floating_price = price;
            term.most_floating = if fullness < 1.0 {
                used + share * (1.0 - fullness) * allowed
            } else {
                used / fullness
            };
        }
    }
}

/// Whole numbers in proportion to `shares`, by the method of Sainte-Laguë.
fn apportion(count: usize, shares: &[f32]) -> Vec<usize> {
    let mut given = vec![0; shares.len()];
    for _ in 0..count.min(MOST_NEW_IN_A_ROUND) {
        let claim = |index: &usize| shares[*index] / (2 * given[*index] + 1) as f32;
        if let Some(next) = (0..shares.len()).max_by(|a, b| claim(a).total_cmp(&claim(b))) {
            given[next] += 1;
        }
    }
    given
}

/// Each made collider once, with the number of groups that link it.
fn made_with_users(searches: &[Search]) -> Vec<(SpringCollider, usize)> {
    let mut all =
        Vec::from_iter(searches.iter().flat_map(|search| search.set_up().made().copied()));
    all.sort_by_key(SpringCollider::rank);
    all.chunk_by(|a, b| a == b).map(|same| (same[0], same.len())).collect()
}

fn tell_neighbours(searches: &mut [Search], motions: &TrainingMotions) -> Result<()> {
    let recorded = motions.batches.iter().map(|batch| {
        batch.samples.iter().map(|sample| batch.pose(sample.take, sample.frame).to_vec()).collect()
    });
    let mut worlds: SampledWorlds = recorded.collect();
    searches.iter().for_each(|search| search.publish(&mut worlds));
    searches.par_iter_mut().try_for_each(|search| search.follow(&worlds))
}

/// The authored colliders that stay. If they are over the budget, those that are missed least are taken out of
/// every search. Those of springs that are not searched must stay.
fn authored_within(most: usize, rig: &Rig, searches: &mut [Search]) -> Result<Vec<SpringCollider>> {
    let colliders = &rig.avatar.colliders;
    let mut authored =
        Vec::from_iter(rig.colliders_in_use().into_iter().map(|index| colliders[index]));
    if authored.len() <= most {
        return Ok(authored);
    }
    let is_searched = |entry: usize| searches.iter().any(|search| search.group.entry() == entry);
    let unsearched = rig.avatar.chains.iter().filter(|chain| !is_searched(chain.entry));
    let pinned = Vec::from_iter(
        unsearched.flat_map(|chain| &chain.colliders).map(|&index| colliders[index]),
    );

    let mut losses = Vec::new();
    for unit in authored.chunk_by(|a, b| a.goes_with(b)).filter(|unit| !pinned.contains(&unit[0])) {
        let loss = |search: &mut Search| {
            let mut without = search.set_up().clone();
            without.remove(&unit[0]);
            Ok(if without == *search.set_up() {
                0.0
            } else {
                search.cost_with(without)? - search.cost()
            })
        };
        let by_group: Vec<f32> = searches.par_iter_mut().map(loss).collect::<Result<_>>()?;
        losses.push((unit[0], by_group.iter().sum::<f32>() / unit.len() as f32));
    }
    losses.sort_by(|a, b| a.1.total_cmp(&b.1));
    for (collider, loss) in losses {
        // One that holds hair in its place at rest goes only if it must.
        let room = if loss.is_finite() { (AUTHORED_SHARE * most as f32) as usize } else { most };
        if authored.len() > room {
            authored.retain(|other| !collider.goes_with(other));
        }
    }
    searches.par_iter_mut().try_for_each(|search| {
        let mut set_up = search.set_up().clone();
        set_up.colliders.retain(|collider| authored.contains(collider));
        search.restart_from(set_up)
    })?;
    Ok(authored)
}
