//! What the cook says of a fit: for each garment, what came of it and what was changed.

use std::collections::BTreeSet;

use forge_asset::readable_area;
use forge_sim::skin::Tally;

use super::gate::{Candidate, Gate};
use super::rigging::Rigging;
use super::stages::Ladder;
use super::subject::Subject;

pub fn of(gate: &Gate, cooked: &Candidate, starts: &[Rigging], ladders: &[Ladder]) -> Vec<String> {
    let subject = gate.subject;
    let mut notes = Vec::new();
    for (index, garment) in subject.skinned.garments.iter().enumerate() {
        let tally = |is_test: bool| {
            cooked.comparison.tally(index, |it| (it.take < gate.test_count) == is_test)
        };
        let sunk = |tally: Tally| tally.sunk.map(readable_area).join(" → ");
        let unseen = tally(true);
        let changes = changes(subject, &starts[index], &ladders[index].top().rigging);
        if changes.is_empty() {
            notes.push(format!(
                "{}: sunk area {}; left as it was",
                garment.name,
                readable_area(unseen.sunk[1])
            ));
            continue;
        }
        let in_clips = (gate.takes.len() > gate.test_count)
            .then(|| format!(", and {} in the clips", sunk(tally(false))));
        notes.push(format!(
            "{}: sunk area {} in unseen motions{}; sway {:.2}, jitter {:.2}",
            garment.name,
            sunk(unseen),
            in_clips.unwrap_or_default(),
            unseen.liveliness.sway,
            unseen.liveliness.jitter,
        ));
        notes.push(format!("{}: {}", garment.name, changes.join("; ")));
    }
    let [old, new] = [&subject.rig, &cooked.rig].map(|rig| rig.colliders_in_use().len());
    notes.push(format!("colliders {old} → {new}"));
    notes
}

fn changes(subject: &Subject, authored: &Rigging, fitted: &Rigging) -> Vec<String> {
    let names = |bones: BTreeSet<usize>| {
        Vec::from_iter(bones.into_iter().map(|it| subject.asset.label(it))).join(", ")
    };
    let chains = || authored.chains().iter().zip(fitted.chains());
    let joints = || chains().flat_map(|(old, new)| old.joints.iter().zip(&new.joints));
    let mut changes = Vec::new();

    let made = fitted.count_made();
    let unlinked = authored.colliders().len().saturating_sub(fitted.colliders().len() - made);
    changes.extend((made > 0).then(|| format!("colliders added: {made}")));
    changes.extend((unlinked > 0).then(|| format!("the author's colliders unlinked: {unlinked}")));
    changes.extend(
        joints()
            .any(|(old, new)| old.hit_radius != new.hit_radius)
            .then(|| "hit radii changed".into()),
    );

    let reweighted = Vec::from_iter(fitted.new_weights(&subject.skinned));
    let gained = reweighted.iter().flat_map(|&(vertex, own)| {
        let had = move |node: usize| {
            authored.weights[&vertex].iter().find(|it| it.0 == node).map_or(0.0, |it| it.1)
        };
        own.iter().filter(move |&&(node, weight)| {
            subject.flesh.contains_key(&node) && weight > had(node) + 0.1
        })
    });
    let toward = Some(names(gained.map(|it| it.0).collect()))
        .filter(|it| !it.is_empty())
        .map(|it| format!(", toward {it}"));
    changes.extend((!reweighted.is_empty()).then(|| {
        format!("{} vertices reweighted{}", reweighted.len(), toward.unwrap_or_default())
    }));

    let added: usize = fitted.twins.iter().map(|twin| twin.copies.len()).sum();
    changes.extend((added > 0).then(|| {
        format!(
            "{added} joints added, on {}",
            names(fitted.twins.iter().map(|it| it.of.bone).collect())
        )
    }));
    changes.extend(
        chains()
            .any(|(old, new)| old.center != new.center)
            .then(|| "its center is the hips".into()),
    );
    let stiffer = joints().find(|(old, new)| old.stiffness != new.stiffness);
    changes.extend(
        stiffer
            .map(|(old, new)| format!("{:.1} times its stiffness", new.stiffness / old.stiffness)),
    );
    let calmer = joints().find(|(old, new)| old.drag != new.drag);
    changes.extend(calmer.map(|(old, new)| format!("{:+.2} to its drag", new.drag - old.drag)));
    changes
}

/// Only a budget that the author's colliders are over can leave any.
pub fn shortfalls(gate: &Gate, cooked: &Candidate, most: usize) -> Vec<String> {
    let subject = gate.subject;
    let count = cooked.rig.colliders_in_use().len();
    let is_over = (count > most).then(|| {
        format!("it has {count} colliders, not {most}, since springs that are not fitted need theirs; raise --colliders")
    });
    let mut garments =
        (0..subject.skinned.garments.len()).filter(|_| subject.rig.colliders_in_use().len() > most);
    let is_worse = garments.find_map(|garment| gate.harmed_in(cooked, garment)).map(|take| {
        format!(
            "with {most} colliders it clips more than its source in {}; raise --colliders",
            gate.takes[take].motion.name
        )
    });
    is_over.into_iter().chain(is_worse).collect()
}
