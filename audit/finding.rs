//! The result of one check on one subject. Every report is a view of these.

use std::collections::HashMap;
use std::sync::Arc;

use forge_asset::Walker;
use forge_sim::pose::Runtime;
use glam::{DAffine3, DVec3};
use serde::{Deserialize, Serialize};

use crate::advice::{Advice, Case, Step};
use crate::check::Check;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Pass,
    Fail,
    Waived,
    NotEvaluable,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Waived => "waived",
            Self::NotEvaluable => "not-evaluable",
        }
    }

    pub fn fails_the_run(self) -> bool {
        matches!(self, Self::Fail | Self::NotEvaluable)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    None,
    /// Usable, but visibly off.
    Medium,
    /// Changes contacts or reachable motion.
    High,
    /// Changes topology, or leaves a major part unsupported.
    Critical,
    /// Cannot be compared.
    Blocker,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
            Self::Blocker => "blocker",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    pub take: usize,
    pub runtime: Runtime,
    pub frame: u64,
}

/// What a picture of a finding needs, beside its point.
#[derive(Debug)]
pub enum Site {
    /// An index into a track's lanes, and the metres from its start.
    Lane {
        lane: usize,
        distance: f64,
    },
    /// The way through it.
    Opening(DVec3),
    Walker {
        foot: DVec3,
        walker: Walker,
    },
    /// A character's hitboxes, with each node's world transform in the worst frame.
    Pose {
        bone: usize,
        worlds: Vec<DAffine3>,
    },
    /// An index into an avatar's chains. Without a moment, it is at rest.
    Chain {
        chain: usize,
        moment: Option<Moment>,
    },
    /// An index into an avatar's garments.
    Garment {
        garment: usize,
        moment: Moment,
    },
    /// An index into an avatar's colliders.
    SpringCollider(usize),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub subject: String,
    pub check: Check,
    /// In the check's unit, as the budget is. `None` if it could not be measured.
    pub value: Option<f64>,
    pub budget: f64,
    pub verdict: Verdict,
    pub severity: Severity,
    /// The worst point, in world space.
    #[serde(with = "as_array")]
    pub point: Option<DVec3>,
    /// How many measurements the value is the worst of.
    pub samples: u64,
    pub context: String,
    /// What to do about a failure by hand. The caller adds the words of `advice`, before any report is made.
    pub fix: String,
    #[serde(skip)]
    pub advice: Option<Advice>,
    /// Only the process that measured it draws it.
    #[serde(skip)]
    pub site: Option<Arc<Site>>,
    /// Other names by which waivers know it, such as those of its spring and its garment.
    pub aliases: Vec<String>,
    /// The audit was given no budget, and took what the file says of its own cook.
    pub is_on_own_terms: bool,
}

/// An error of up to this many budgets is `medium`. By judgement; it orders rows, and decides no verdict.
const MEDIUM_BUDGETS: f64 = 3.0;

impl Finding {
    /// Fails, with `fix`, if the size of `value` is over the budget.
    pub(crate) fn measured(
        subject: &str,
        check: Check,
        value: f64,
        budget: f64,
        fix: &str,
    ) -> Self {
        let (verdict, severity, fix) = match value.abs() {
            size if size <= budget => (Verdict::Pass, Severity::None, ""),
            size if size <= MEDIUM_BUDGETS * budget => (Verdict::Fail, Severity::Medium, fix),
            size if size.is_finite() => (Verdict::Fail, Severity::High, fix),
            _ => {
                return Self::not_evaluable(
                    subject,
                    check,
                    budget,
                    "the measurement is not finite",
                );
            }
        };
        Self {
            value: Some(value),
            verdict,
            severity,
            ..Self::not_evaluable(subject, check, budget, fix)
        }
    }

    pub(crate) fn not_evaluable(subject: &str, check: Check, budget: f64, fix: &str) -> Self {
        Self {
            subject: subject.into(),
            check,
            value: None,
            budget,
            verdict: Verdict::NotEvaluable,
            severity: Severity::Blocker,
            point: None,
            samples: 0,
            context: String::new(),
            fix: fix.into(),
            advice: None,
            site: None,
            aliases: Vec::new(),
            is_on_own_terms: false,
        }
    }

    /// Says how a cook would cure it, if it is a failure.
    pub(crate) fn advised(self, case: &Case) -> Self {
        let advice = (self.verdict == Verdict::Fail).then(|| case.advice(self.check, self.budget));
        Self { advice, ..self }
    }

    /// The same, where the check itself knows the step.
    pub(crate) fn with_step(self, step: Option<Step>) -> Self {
        Self { advice: step.filter(|_| self.verdict.fails_the_run()).map(Advice::from), ..self }
    }

    /// Makes a failure critical if `condition` holds.
    pub(crate) fn critical_if(mut self, condition: bool) -> Self {
        if condition && self.verdict == Verdict::Fail {
            self.severity = Severity::Critical;
        }
        self
    }

    /// Keeps a failure from heading the list.
    pub(crate) fn at_most(self, severity: Severity) -> Self {
        let severity =
            if self.verdict == Verdict::Fail { self.severity.min(severity) } else { self.severity };
        Self { severity, ..self }
    }

    /// The value's size in budgets; endless where there is no value.
    pub fn excess(&self) -> f64 {
        self.value.map_or(f64::INFINITY, |value| value.abs() / self.budget.max(f64::MIN_POSITIVE))
    }

    /// Sorts the worst first.
    pub fn worst_first(&self, other: &Self) -> std::cmp::Ordering {
        let rank = |finding: &Self| {
            (finding.verdict.fails_the_run(), finding.severity, finding.check.prominence)
        };
        rank(other).cmp(&rank(self)).then(other.excess().total_cmp(&self.excess()))
    }

    /// One row for each node and check, in their order: a node with many instances gets its worst.
    pub(crate) fn worst_of_each<Node: Copy + Ord>(mut by_node: Vec<(Node, Self)>) -> Vec<Self> {
        Self::keep_worst_of_each(&mut by_node);
        by_node.into_iter().map(|(_, finding)| finding).collect()
    }

    pub(crate) fn keep_worst_of_each<Node: Copy + Ord>(by_node: &mut Vec<(Node, Self)>) {
        by_node.sort_by(|(m, a), (n, b)| (m, a.check).cmp(&(n, b.check)).then(a.worst_first(b)));
        by_node.dedup_by_key(|(node, finding)| (*node, finding.check));
    }

    /// Each with the number of those before it that have its subject and its check.
    pub(crate) fn with_twins(findings: &[Self]) -> impl Iterator<Item = (&Self, usize)> {
        let mut seen = HashMap::<(&str, &str), usize>::new();
        findings.iter().map(move |finding| {
            let count = seen.entry((&finding.subject, finding.check.name())).or_default();
            *count += 1;
            (finding, *count - 1)
        })
    }

    pub(crate) fn add_context(&mut self, more: &str) {
        let separator = if self.context.is_empty() || more.is_empty() { "" } else { "; " };
        self.context = format!("{}{separator}{more}", self.context);
    }

    /// One line for people, without the file and the fix.
    pub fn describe(&self) -> String {
        let check = self.check.name();
        let budget = self.check.readable(self.budget);
        let mut line = match self.value {
            Some(value) => {
                format!("{}: {check} {}, budget {budget}", self.subject, self.check.readable(value))
            }
            None => format!("{}: {check}, {}", self.subject, self.verdict.name()),
        };
        if let Some(point) = self.point {
            line += &format!(", at ({:.3}, {:.3}, {:.3})", point.x, point.y, point.z);
        }
        if !self.context.is_empty() {
            line += &format!(" ({})", self.context);
        }
        line
    }
}

mod as_array {
    use glam::DVec3;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(
        point: &Option<DVec3>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        point.filter(|it| it.is_finite()).map(|it| it.to_array()).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<DVec3>, D::Error> {
        Ok(Option::<[f64; 3]>::deserialize(deserializer)?.map(DVec3::from))
    }
}
