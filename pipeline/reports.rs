//! Gathers an audit's results for the terminal, the page and JUnit, so that the three agree.

use forge_audit::Finding;
use forge_audit::report::{Illustration, Page, Suite, Summary, Unjudged};

pub struct Reports {
    pub verdicts: Summary,
    pub suites: Option<Vec<Suite>>,
    pub page: Option<Page>,
}

impl Reports {
    pub fn add(&mut self, file: &str, findings: &[Finding], illustration: Option<Illustration>) {
        if findings.iter().all(Finding::only_says_up_to_date) {
            return self.add_unjudged(Unjudged::nothing_to_test(file));
        }
        self.verdicts.add(file, findings);
        if let Some(suites) = &mut self.suites {
            suites.push(Suite::of_findings(file, findings));
        }
        if let Some((page, illustration)) = self.page.as_mut().zip(illustration) {
            page.add(file, findings, illustration);
        }
    }

    pub fn add_unjudged(&mut self, unjudged: Unjudged) {
        self.verdicts.add_unjudged(&unjudged);
        if let Some(suites) = &mut self.suites {
            suites.push(Suite::of_unjudged(&unjudged));
        }
        if let Some(page) = &mut self.page {
            page.add_unjudged(unjudged);
        }
    }
}
