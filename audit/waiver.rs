//! Known offenders, pinned so that debt can only shrink.

use crate::check::Check;
use crate::finding::{Finding, Severity, Verdict};

#[derive(Clone, Debug)]
pub struct Waiver {
    /// `None` stands for every subject of the file.
    pub subject: Option<String>,
    pub check: Check,
    /// In the check's unit.
    pub ceiling: f64,
    pub reason: String,
    /// Where it is written, for messages.
    pub place: String,
}

impl Waiver {
    /// Applies the waiver to the findings of its file. A waiver that nothing needs is a failure itself.
    pub fn apply(&self, findings: &mut Vec<Finding>) {
        let is_needed =
            |finding: &Finding| self.covers(finding) && finding.severity != Severity::None;
        if !findings.iter().any(is_needed) {
            return self.report_stale(findings);
        }
        let Self { place, reason, .. } = self;
        let ceiling = self.check.readable(self.ceiling);
        // A failure within its budget is that of a stale waiver, which no other one lifts.
        let is_open = |it: &Finding| it.verdict == Verdict::Fail && it.excess() > 1.0;
        for finding in findings
            .iter_mut()
            .filter(|it| self.covers(it) && (it.check.name == self.check.name || is_open(it)))
        {
            if finding.value.is_some_and(|value| value.abs() <= self.ceiling) {
                finding.verdict = Verdict::Waived;
                finding.add_context(&format!("waived up to {ceiling}: {reason}"));
            } else {
                finding.add_context(&format!("worse than the ceiling of {ceiling} at {place}"));
            }
        }
    }

    fn covers(&self, finding: &Finding) -> bool {
        finding.check.governed_by().any(|check| check.name == self.check.name)
            && self.names(finding)
    }

    fn names(&self, finding: &Finding) -> bool {
        self.subject
            .as_ref()
            .is_none_or(|subject| *subject == finding.subject || finding.aliases.contains(subject))
    }

    /// On the worst finding that it covers, or else in a row of its own.
    fn report_stale(&self, findings: &mut Vec<Finding>) {
        let covered =
            findings.iter_mut().filter(|it| it.check.name == self.check.name && self.names(it));
        if let Some(worst) = covered.min_by(|a, b| a.worst_first(b)) {
            return self.mark_stale(worst, "it passes unaided");
        }
        let subject = self.subject.as_deref().unwrap_or("scene");
        let mut finding = Finding::not_evaluable(subject, self.check, self.ceiling, "");
        self.mark_stale(&mut finding, "there is no such finding");
        findings.push(finding);
    }

    fn mark_stale(&self, finding: &mut Finding, why: &str) {
        finding.verdict = Verdict::Fail;
        finding.severity = Severity::Medium;
        finding.fix = format!("remove the stale waiver at {}", self.place);
        finding.add_context(&format!("stale waiver: {why}"));
    }
}
