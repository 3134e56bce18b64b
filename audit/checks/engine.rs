//! `engine`: what the chosen engine will read otherwise than the file means.
//!
//! The format's folder knows how each engine reads it. This turns each misreading into a finding.

use forge_asset::Target;
use forge_formats::gltf::engines::{Fix, Misreading, misreadings};

use crate::advice::Step;
use crate::check::{Check, Release};
use crate::finding::{Finding, Severity, Verdict};
use crate::inspection::Inspection;

impl Check {
    pub const ENGINE: Self = Self::new("engine", Release(0, 2));
}

pub fn check(inspection: &Inspection) -> Vec<Finding> {
    let Some(target) = inspection.brief.target else { return Vec::new() };
    let found = misreadings(inspection.imported, target, &|node| budget(inspection, Some(node)));
    if found.is_empty() {
        let pass = Finding::measured("scene", Check::ENGINE, 0.0, budget(inspection, None), "");
        let context = format!("{} reads it as it is meant", target.name());
        return vec![Finding { context, ..pass }];
    }
    found.into_iter().map(|misreading| finding(inspection, target, misreading)).collect()
}

fn finding(inspection: &Inspection, target: Target, misreading: Misreading) -> Finding {
    let Misreading { node, departure, point, reading, fix } = misreading;
    let subject = subject(inspection, node);
    let budget = budget(inspection, node);
    let (fix, step) = match fix {
        Fix::Text(text) => (text, None),
        Fix::Recook(recook) => ("", Some(Step::Recook(recook))),
    };
    let mut finding = Finding {
        point,
        samples: 1,
        context: format!("{}: {reading}", target.name()),
        ..Finding::measured(&subject, Check::ENGINE, departure.metres(), budget, fix)
    };
    // What is lost altogether is no matter of degree.
    if departure.is_whole() {
        finding.verdict = Verdict::Fail;
        finding.severity = Severity::Critical;
        finding.fix = fix.into();
    }
    finding.with_step(step)
}

/// By the size of the node's art or, if it has none, of the file's first piece.
fn budget(inspection: &Inspection, node: Option<usize>) -> f64 {
    let Inspection { asset, coverage, .. } = inspection;
    let piece = node.and_then(|node| asset.piece_at(node)).or(asset.pieces.first());
    let colliders = piece.map_or_else(Vec::new, |piece| coverage.holding(piece));
    let diagonal = piece.map_or(0.0, |piece| piece.diagonal);
    inspection.budgets_for(&subject(inspection, node), piece).fit(
        Check::ENGINE,
        &colliders,
        diagonal,
    )
}

fn subject(inspection: &Inspection, node: Option<usize>) -> String {
    node.map_or("scene".into(), |node| inspection.asset.label(node))
}
