//! Says in each finding what its value rests on: samples, or the file's own word.

use std::collections::BTreeMap;

use forge_asset::{Provenance, readable};

use crate::check::DefaultBudget;
use crate::finding::Finding;
use crate::inspection::Inspection;

pub fn add(inspection: &Inspection, findings: &mut [Finding]) {
    let claims = Claims::of(inspection);
    for finding in findings {
        if finding.check.is_sampled && finding.value.is_some() {
            finding.add_context("sampled");
        }
        let has_budget =
            (inspection.brief.budgets)(&forge_asset::NodeName::alone(&finding.subject), None)
                .given(finding.check)
                .is_some();
        let takes_claims = finding.check.budget != DefaultBudget::Own;
        if takes_claims
            && !has_budget
            && let Some(terms) = claims.for_subject(&finding.subject)
        {
            finding.add_context(&format!("on the file's own terms: {terms}"));
            finding.is_on_own_terms = true;
        }
    }
}

/// What cooked colliders say that they were made for, in words.
struct Claims {
    /// By the names under which a collider may be reported. `None` for one that claims nothing.
    by_subject: BTreeMap<String, Option<String>>,
    /// Of a collider that belongs to no one node, such as a merged one.
    shared: Option<String>,
}

impl Claims {
    fn of(inspection: &Inspection) -> Self {
        let asset = inspection.asset;
        let mut claims = Self { by_subject: BTreeMap::new(), shared: None };
        let of_authored = Provenance { walker: inspection.walker_of_file, ..Provenance::default() };
        // Of a body's terms, the widest is the one that it is held to.
        let mut colliders = Vec::from_iter(asset.colliders.iter().chain(&asset.triggers));
        let width = |collider: &forge_asset::Collider| {
            Some(collider.provenance.as_ref()?.tolerance?.metres(0.0))
        };
        colliders.sort_by(|a, b| width(b).unwrap_or(0.0).total_cmp(&width(a).unwrap_or(0.0)));
        for collider in colliders {
            let terms = terms(collider.provenance.as_ref().unwrap_or(&of_authored));
            let body = asset.body_of(collider.node).map(|body| body.subject);
            let nodes = collider.owner.into_iter().chain(body).map(|node| asset.label(node));
            for subject in nodes.chain([collider.label.clone()]) {
                let known = claims.by_subject.entry(subject).or_default();
                *known = known.take().or(terms.clone());
            }
            if collider.owner.is_none_or(|owner| asset.piece_at(owner).is_none()) {
                claims.shared = claims.shared.or(terms);
            }
        }
        claims
    }

    fn for_subject(&self, subject: &str) -> Option<&String> {
        self.by_subject.get(subject).unwrap_or(&self.shared).as_ref()
    }
}

fn terms(provenance: &Provenance) -> Option<String> {
    let tolerance = provenance.tolerance.map(|length| format!("tolerance {length}"));
    let kind = if provenance.track { "a track for a ball" } else { "a ball" };
    let ball = provenance.ball.map(|radius| format!("{kind} of {}", readable(radius)));
    let walker = provenance.walker.map(|it| format!("a walker of {}x{} m", it.radius, it.height));
    tolerance
        .into_iter()
        .chain(ball)
        .chain(walker)
        .chain(provenance.inside.map(|inside| format!("{inside:?} inside").to_lowercase()))
        .reduce(|first, second| format!("{first}, {second}"))
}
