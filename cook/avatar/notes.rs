//! What the cook says of a fit: for each garment, what came of it and what was changed.

use std::collections::BTreeSet;

use super::gate::{Candidate, Gate};
use super::rigging::Rigging;
use super::stages::Kept;
use super::subject::Subject;
use crate::remark::{Change, Note, Remark, Shortfall};

/// A bone that gains less of any vertex's weight is not named.
const NOTABLE_WEIGHT: f32 = 0.1;

pub fn of(
    gate: &Gate,
    cooked: &Candidate,
    starts: &[Rigging],
    all_kept: &[Kept],
) -> Vec<Remark<Note>> {
    let subject = gate.subject;
    let mut notes = Vec::new();
    for (index, garment) in subject.skinned.garments.iter().enumerate() {
        let tally = |is_test: bool| {
            cooked.comparison.tally(index, |it| (it.take < gate.test_count) == is_test)
        };
        let unseen = tally(true);
        let changes = changes(subject, &starts[index], &all_kept[index].top().rigging);
        if changes.is_empty() {
            notes.push(Remark::on(&garment.name, Note::GarmentUnchanged { sunk: unseen.sunk[1] }));
            continue;
        }
        let sunk_in_clips = (gate.takes.len() > gate.test_count).then(|| tally(false).sunk);
        let fitted =
            Note::GarmentFitted { sunk: unseen.sunk, sunk_in_clips, liveliness: unseen.liveliness };
        notes.extend(
            [fitted, Note::GarmentChanged(changes)].map(|note| Remark::on(&garment.name, note)),
        );
    }
    let counts = [&subject.rig, &cooked.rig].map(|rig| rig.colliders_in_use().len());
    notes.push(Remark::on_file(Note::SpringColliders(counts)));
    notes
}

fn changes(subject: &Subject, authored: &Rigging, fitted: &Rigging) -> Vec<Change> {
    let names =
        |bones: BTreeSet<usize>| bones.into_iter().map(|it| subject.asset.label(it)).collect();
    let chains = || authored.chains().iter().zip(fitted.chains());
    let joints = || chains().flat_map(|(old, new)| old.joints.iter().zip(&new.joints));
    let made = fitted.count_made();
    let unlinked = authored.colliders().len().saturating_sub(fitted.colliders().len() - made);
    let reweighted = Vec::from_iter(fitted.new_weights(&subject.skinned));
    let gained = reweighted.iter().flat_map(|&(vertex, own)| {
        let had = move |node: usize| {
            authored.weights[&vertex].iter().find(|it| it.0 == node).map_or(0.0, |it| it.1)
        };
        own.iter().filter(move |&&(node, weight)| {
            subject.flesh.contains_key(&node) && weight > had(node) + NOTABLE_WEIGHT
        })
    });
    let toward = names(gained.map(|it| it.0).collect());
    let added: usize = fitted.twins.iter().map(|twin| twin.copies.len()).sum();
    let on = names(fitted.twins.iter().map(|it| it.of.bone).collect());
    let stiffer = joints().find(|(old, new)| old.stiffness != new.stiffness);
    let calmer = joints().find(|(old, new)| old.drag != new.drag);
    let changes = [
        (made > 0).then_some(Change::CollidersAdded(made)),
        (unlinked > 0).then_some(Change::CollidersUnlinked(unlinked)),
        joints().any(|(old, new)| old.hit_radius != new.hit_radius).then_some(Change::HitRadii),
        (!reweighted.is_empty())
            .then_some(Change::Reweighted { vertices: reweighted.len(), toward }),
        (added > 0).then_some(Change::JointsAdded { count: added, on }),
        chains().any(|(old, new)| old.center != new.center).then_some(Change::Center),
        stiffer.map(|(old, new)| Change::Stiffness { factor: new.stiffness / old.stiffness }),
        calmer.map(|(old, new)| Change::Drag { added: new.drag - old.drag }),
    ];
    changes.into_iter().flatten().collect()
}

/// Only a budget that the author's colliders are over can leave any.
pub fn shortfalls(gate: &Gate, cooked: &Candidate, most: usize) -> Vec<Remark<Shortfall>> {
    let subject = gate.subject;
    let count = cooked.rig.colliders_in_use().len();
    let is_over = (count > most).then_some(Shortfall::TooManySpringColliders { count, most });
    let mut garments =
        (0..subject.skinned.garments.len()).filter(|_| subject.rig.colliders_in_use().len() > most);
    let harmed_in = garments.find_map(|garment| gate.harmed_in(cooked, garment));
    let is_worse = harmed_in.map(|take| Shortfall::WorseThanSource {
        colliders: most,
        motion: gate.takes[take].motion.name.clone(),
    });
    is_over.into_iter().chain(is_worse).map(Remark::on_file).collect()
}
