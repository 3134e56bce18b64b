//! JUnit XML, with a suite for each asset.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Reason, Unjudged};
use crate::{Finding, Verdict};

pub struct Suite {
    pub file: String,
    pub cases: Vec<TestCase>,
}

pub struct TestCase {
    pub name: String,
    pub outcome: TestOutcome,
}

pub enum TestOutcome {
    Passed,
    Failed(String),
    Skipped(String),
    /// The file could not be judged at all.
    Error(String),
}

impl Suite {
    pub fn of_findings(file: &str, findings: &[Finding]) -> Self {
        let outcome = |finding: &Finding| match finding.verdict {
            Verdict::Pass if !finding.lacks_receipt() => TestOutcome::Passed,
            Verdict::Pass | Verdict::Waived => TestOutcome::Skipped(finding.describe()),
            _ => TestOutcome::Failed(format!("{}; try: {}", finding.describe(), finding.fix)),
        };
        // CI services merge cases that have one name.
        let case = |(finding, twin): (&Finding, usize)| {
            let number = if twin > 0 { format!(" ({})", twin + 1) } else { String::new() };
            let name = format!("{}: {}{number}", finding.subject, finding.check.name());
            TestCase { name, outcome: outcome(finding) }
        };
        Self { file: file.into(), cases: Finding::with_twins(findings).map(case).collect() }
    }

    pub fn of_unjudged(Unjudged { file, reason, text }: &Unjudged) -> Self {
        let (name, outcome): (_, fn(String) -> TestOutcome) = match reason {
            Reason::Unreadable => ("import", TestOutcome::Error),
            Reason::PassedOver => ("import", TestOutcome::Skipped),
            Reason::StaleWaiver => (reason.name(), TestOutcome::Failed),
            Reason::NothingToTest => (reason.name(), TestOutcome::Skipped),
        };
        Self::single(file, name, outcome(text.clone()))
    }

    pub fn single(file: &str, name: &str, outcome: TestOutcome) -> Self {
        Self { file: file.into(), cases: vec![TestCase { name: name.into(), outcome }] }
    }
}

impl TestOutcome {
    fn element(&self) -> Option<(&'static str, &str)> {
        match self {
            Self::Passed => None,
            Self::Failed(message) => Some(("failure", message)),
            Self::Skipped(message) => Some(("skipped", message)),
            Self::Error(message) => Some(("error", message)),
        }
    }
}

pub fn junit(title: &str, suites: &[Suite]) -> io::Result<Vec<u8>> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let totals = counts(title, suites.iter().flat_map(|suite| &suite.cases));
    let root = xml.create_element("testsuites").with_attributes(borrowed(&totals));
    root.write_inner_content(|xml| suites.iter().try_for_each(|suite| write_suite(xml, suite)))?;
    Ok([xml.into_inner(), vec![b'\n']].concat())
}

fn write_suite(xml: &mut Writer<Vec<u8>>, suite: &Suite) -> io::Result<()> {
    let write_case = |xml: &mut Writer<Vec<u8>>, case: &TestCase| {
        let names = [("classname", legal(&suite.file)), ("name", legal(&case.name))];
        let element = xml.create_element("testcase").with_attributes(borrowed(&names));
        let Some((kind, message)) = case.outcome.element() else {
            return element.write_empty().map(drop);
        };
        let message = legal(message);
        let write_outcome = |xml: &mut Writer<Vec<u8>>| {
            let element = xml.create_element(kind).with_attribute(("message", message.as_str()));
            element.write_text_content(BytesText::new(&message)).map(drop)
        };
        element.write_inner_content(write_outcome).map(drop)
    };
    let totals = counts(&suite.file, suite.cases.iter());
    let element = xml.create_element("testsuite").with_attributes(borrowed(&totals));
    element
        .write_inner_content(|xml| suite.cases.iter().try_for_each(|case| write_case(xml, case)))?;
    Ok(())
}

fn counts<'a>(
    name: &str,
    cases: impl Iterator<Item = &'a TestCase> + Clone,
) -> [(&'static str, String); 5] {
    let of = |kind| {
        let is_kind =
            |case: &&TestCase| case.outcome.element().is_some_and(|(found, _)| found == kind);
        cases.clone().filter(is_kind).count().to_string()
    };
    [
        ("name", legal(name)),
        ("tests", cases.clone().count().to_string()),
        ("failures", of("failure")),
        ("errors", of("error")),
        ("skipped", of("skipped")),
    ]
}

fn borrowed<'a>(pairs: &'a [(&'static str, String)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    pairs.iter().map(|(key, value)| (*key, value.as_str()))
}

/// XML 1.0 has no way to write control characters, even escaped.
fn legal(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}
