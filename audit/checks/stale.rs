//! `stale`: whether a cooked copy still is what its source and its settings would give.

use crate::budgets::Freshness;
use crate::check::{Check, DefaultBudget, Release, Unit};
use crate::finding::{Finding, Verdict};
use crate::inspection::Inspection;

impl Check {
    pub(crate) const STALE: Self = Self {
        unit: Unit::Count("changes"),
        budget: DefaultBudget::Own,
        ..Self::new("stale", Release(0, 2))
    };
}

pub fn check(inspection: &Inspection) -> Vec<Finding> {
    let changes = |count: usize, context: String| Finding {
        context,
        samples: 1,
        ..Finding::measured("scene", Check::STALE, count as f64, 0.0, "run `forge cook`")
    };
    let finding = |freshness: &Freshness| match freshness {
        Freshness::Known(changed) if changed.is_empty() => changes(0, String::new()),
        Freshness::Known(changed) => {
            changes(changed.len(), format!("changed since its cook: {}", changed.join(", ")))
        }
        Freshness::SameArt => {
            changes(0, "its cook left no record here, so only its art was compared".into())
        }
        Freshness::SourceUnreadable(error) => Finding {
            context: error.clone(),
            ..Finding::not_evaluable("scene", Check::STALE, 0.0, "mend the source, and cook it")
        },
    };
    inspection.brief.freshness.map(finding).into_iter().collect()
}

impl Finding {
    /// Such a row says nothing of the file's colliders.
    pub fn only_says_up_to_date(&self) -> bool {
        self.check == Check::STALE && self.verdict == Verdict::Pass
    }
}
