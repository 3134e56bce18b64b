//! What the cook says of a fit: before and after, motion by motion, and what is left for the artist.

use std::slice::from_ref;

use forge_asset::readable;
use forge_sim::pose::Runtime;
use forge_sim::skin::{CLIPPED, Liveliness, Played};

use super::gate::{Gate, Trial};
use super::pool::Fit;

/// The most chains that are named as past a collider's help. The audit has them all.
const MOST_INCURABLE: usize = 5;

pub fn of(gate: &Gate, after: &Trial, fits: &[Fit]) -> Vec<String> {
    let fitted = Vec::from_iter(fits.iter().filter(|fit| fit.set_up != fit.group.authored));
    let [old, new] = [&gate.before, after].map(|trial| trial.rig.colliders_in_use().len());
    let mut notes =
        vec![format!("fitted {} springs; the others keep their authored set-up", fitted.len())];

    let runtimes = Runtime::STOCK.len();
    let pairs = gate.before.plays.chunks(runtimes).zip(after.plays.chunks(runtimes));
    for (take, (before, after)) in gate.takes.iter().zip(pairs) {
        let motion = of_motion(gate, before, after);
        notes.push(format!("{}: {motion}; colliders {old} → {new}", take.motion.name));
    }
    let [before, after_fit] =
        [&gate.before, after].map(|it| it.plays.split_at(gate.test_count * runtimes));
    notes.push(in_all(gate, "unfitted motions", before.0, after_fit.0));
    if !before.1.is_empty() {
        notes.push(in_all(gate, "fitted motions", before.1, after_fit.1));
    }

    for fit in fits {
        let name = &fit.group.chains[0].subject;
        notes.extend(
            fit.harm.iter().map(|harm| format!("{name} is left as it was, since its fit {harm}")),
        );
    }
    for fit in fitted {
        let changes = fit.set_up.dynamics.changes();
        if !changes.is_empty() {
            notes.push(format!("{} has {}", fit.group.chains[0].subject, changes.join(", and ")));
        }
    }
    notes.extend(incurable(gate, after));
    notes
}

/// Each has a play for each runtime.
fn of_motion(gate: &Gate, before: &[Played], after: &[Played]) -> String {
    let tally = |plays: &[Played]| gate.skinned.tally(plays, |_| true);
    let in_runtime = |(old, new): (&Played, &Played)| {
        format!(
            "{} → {} in {}",
            tally(from_ref(old)).clipped,
            tally(from_ref(new)).clipped,
            new.runtime.name()
        )
    };
    let clipped = Vec::from_iter(before.iter().zip(after).map(in_runtime)).join(", ");
    let [old, new] = [before, after].map(tally);
    let Liveliness { sway, jitter } = new.liveliness.over(old.liveliness);
    let [old_depth, new_depth] = [old.depth, new.depth].map(readable);
    format!(
        "clipped {clipped}; depth {old_depth} → {new_depth}; sway {sway:.2}; jitter {jitter:.2}"
    )
}

fn in_all(gate: &Gate, title: &str, before: &[Played], after: &[Played]) -> String {
    let [old, new] = [before, after].map(|plays| gate.skinned.tally(plays, |_| true));
    let [old_depth, new_depth] = [old.depth, new.depth].map(readable);
    format!(
        "{title}: before, {} vertex samples clip, up to {old_depth}; after, {}, up to {new_depth}",
        old.clipped, new.clipped
    )
}

/// The deepest first.
fn incurable(gate: &Gate, after: &Trial) -> Vec<String> {
    let rig = &after.rig;
    let flesh = gate.skinned.flesh(rig);
    let mut found = Vec::new();
    for (index, chain) in rig.avatar.chains.iter().enumerate() {
        let deepest =
            after.plays.iter().map(|played| (played.take, played.chains[index].deepest()));
        let deepest = deepest.max_by(|a, b| a.1.depth.total_cmp(&b.1.depth));
        if let Some((take, worst)) = deepest.filter(|(_, worst)| worst.depth > 2.0 * CLIPPED)
            && let Some(advice) = gate.skinned.incurable(rig, &flesh, chain, &worst)
        {
            let motion = &gate.takes[take].motion.name;
            found.push((
                worst.depth,
                format!(
                    "{} still clips by {} in {motion}; {advice}",
                    chain.subject,
                    readable(worst.depth)
                ),
            ));
        }
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found.into_iter().take(MOST_INCURABLE).map(|(_, note)| note).collect()
}

/// Only a budget that the authored colliders are over can leave any.
pub fn shortfalls(gate: &Gate, after: &Trial, most: usize) -> Vec<String> {
    let count = after.rig.colliders_in_use().len();
    let is_over = (count > most).then(|| {
        format!("it has {count} colliders, not {most}, since springs that are not fitted need theirs; raise --colliders")
    });
    let is_worse = gate.worse_play(after).map(|played| {
        let motion = &gate.takes[played.take].motion.name;
        format!("with {most} colliders it clips more than its source in {motion}, in {}; raise --colliders", played.runtime.name())
    });
    is_over.into_iter().chain(is_worse).collect()
}
