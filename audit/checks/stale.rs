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

const WITHOUT_RECEIPT: &str = "its cook left no record here, so its settings were not compared";

pub fn check(inspection: &Inspection) -> Vec<Finding> {
    let changes = |count: usize, context: String, fix: &str| Finding {
        context,
        samples: 1,
        ..Finding::measured("scene", Check::STALE, count as f64, 0.0, fix)
    };
    let finding = |freshness: &Freshness| match freshness {
        Freshness::Known { changed, .. } if changed.is_empty() => changes(0, String::new(), ""),
        Freshness::Known { changed, flags } => {
            let context = format!("changed since its cook: {}", changed.join(", "));
            let again = match flags.is_empty() {
                true => String::new(),
                false => format!(", with the {} of its last cook", flags.join(" and ")),
            };
            changes(changed.len(), context, &format!("run `forge cook`{again}"))
        }
        Freshness::SameArt => changes(0, WITHOUT_RECEIPT.into(), ""),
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

    pub(crate) fn lacks_receipt(&self) -> bool {
        self.check == Check::STALE && self.context == WITHOUT_RECEIPT
    }
}
