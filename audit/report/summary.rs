//! The short report for a terminal.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::{Reason, Unjudged};
use crate::{Finding, Verdict};

const MOST_SHOWN: usize = 10;

/// Counts, and the worst few findings. Its size does not grow with the number of files.
#[derive(Default)]
pub struct Summary {
    files: usize,
    passed_files: usize,
    unjudged: BTreeMap<Reason, FileList>,
    files_on_own_terms: usize,
    files_without_receipt: usize,
    passed: usize,
    failed: usize,
    waived: usize,
    not_evaluable: usize,
    /// For each family of checks, the subjects that it evaluated.
    coverage: BTreeMap<&'static str, usize>,
    worst: Vec<(String, Finding)>,
}

/// How many files there are, and the names of the first few.
#[derive(Default)]
struct FileList {
    count: usize,
    names: Vec<String>,
}

impl Summary {
    pub fn add_unjudged(&mut self, unjudged: &Unjudged) {
        self.files += 1;
        let list = self.unjudged.entry(unjudged.reason).or_default();
        list.count += 1;
        if list.names.len() < MOST_SHOWN {
            list.names.push(unjudged.file.clone());
        }
    }

    pub fn add(&mut self, file: &str, findings: &[Finding]) {
        self.files += 1;
        self.passed_files += usize::from(!findings.iter().any(|f| f.verdict.fails_the_run()));
        self.files_without_receipt += usize::from(findings.iter().any(Finding::lacks_receipt));
        self.files_on_own_terms +=
            usize::from(findings.iter().any(|finding| finding.is_on_own_terms));
        for finding in findings {
            *match finding.verdict {
                Verdict::Pass => &mut self.passed,
                Verdict::Fail => &mut self.failed,
                Verdict::Waived => &mut self.waived,
                Verdict::NotEvaluable => &mut self.not_evaluable,
            } += 1;
        }
        let evaluated = findings.iter().filter(|finding| finding.verdict != Verdict::NotEvaluable);
        let subjects: BTreeSet<_> = evaluated.map(|f| (f.check.family, &f.subject)).collect();
        subjects.iter().for_each(|(family, _)| *self.coverage.entry(family).or_default() += 1);
        self.worst.extend(findings.iter().map(|finding| (file.into(), finding.clone())));
        self.worst.sort_by(|a, b| a.1.worst_first(&b.1));
        self.worst.truncate(MOST_SHOWN);
    }

    /// The files that were not judged, the coverage, and last the verdicts.
    pub(super) fn counts(&self) -> Vec<String> {
        let Self { files, passed_files, passed, failed, waived, not_evaluable, .. } = self;
        let unjudged =
            self.unjudged.iter().map(|(reason, files)| format!("{}: {files}", reason.name()));
        let families: Vec<String> =
            self.coverage.iter().map(|(family, count)| format!("{family} {count}")).collect();
        let coverage = (!families.is_empty())
            .then(|| format!("Coverage, in pieces evaluated: {}", families.join(", ")));
        let verdicts = format!(
            "{passed_files} of {files} files pass. Checks: {passed} pass, {failed} fail, \
             {waived} waived, {not_evaluable} not-evaluable"
        );
        let own_terms = (self.files_on_own_terms > 0).then(|| {
            format!(
                "{} judged on the file's own terms, as no budget was given; --tolerance sets one",
                self.files_on_own_terms
            )
        });
        let without_receipt = (self.files_without_receipt > 0).then(|| {
            format!(
                "{} may have been cooked with other settings, as no cook left a record here",
                self.files_without_receipt
            )
        });
        unjudged.chain(coverage).chain(own_terms).chain(without_receipt).chain([verdicts]).collect()
    }

    pub fn has_failures(&self) -> bool {
        self.failed + self.not_evaluable > 0 || self.unjudged.keys().any(|it| it.fails_the_run())
    }

    pub(super) fn do_all_pass(&self) -> bool {
        self.passed_files == self.files
    }
}

impl fmt::Display for FileList {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.names.join(", "))?;
        match self.count - self.names.len() {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { failed, not_evaluable, .. } = self;
        for (file, finding) in self.worst.iter().filter(|(_, f)| f.verdict.fails_the_run()) {
            writeln!(f, "{:<8} {file}: {}", finding.severity.name(), finding.describe())?;
            writeln!(f, "{:<8} try: {}", "", finding.fix)?;
        }
        if let more @ 1.. = (failed + not_evaluable).saturating_sub(MOST_SHOWN) {
            writeln!(f, "and {more} more; --csv lists them all")?;
        }
        if let Some((file, finding)) = self.worst.first().filter(|_| !self.has_failures()) {
            let label = match finding.verdict {
                Verdict::Pass => "narrowest pass",
                other => other.name(),
            };
            writeln!(f, "{label}: {file}: {}", finding.describe())?;
        }
        write!(f, "{}", self.counts().join("\n"))
    }
}
