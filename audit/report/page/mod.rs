//! The HTML report: one file that needs nothing else. `types.d.ts` describes the data in it.

use serde_json::{Value, json};

use super::{Illustration, Summary, Unjudged};
use crate::Finding;

/// Of all pictures together, packed. Past this, those of the best assets are left out.
const MOST_PICTURE_BYTES: usize = 24 << 20;
const LEFT_OUT: &str =
    "Its geometry was left out to keep the report small; audit it alone to see it.";
/// Nothing may be fetched, whatever a name in the data says.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'";
const SCRIPTS: [&str; 9] = [
    include_str!("vendor/three.min.js"),
    include_str!("dom.js"),
    include_str!("address.js"),
    include_str!("list.js"),
    include_str!("shapes.js"),
    include_str!("viewer.js"),
    include_str!("key.js"),
    include_str!("charts.js"),
    include_str!("page.js"),
];

#[derive(Default)]
pub struct Page {
    assets: Vec<PageEntry>,
    unjudged: Vec<Unjudged>,
    picture_bytes: usize,
    left_out: usize,
}

struct PageEntry {
    file: String,
    /// Never empty; the worst first.
    rows: Vec<Row>,
    illustration: Illustration,
}

struct Row {
    finding: Finding,
    /// Its place in the audit's order.
    index: usize,
    /// How many before it in that order have its subject and check. With those, it makes its address.
    twin: usize,
}

impl Page {
    /// `findings` is not empty, and is in the order that `illustration` was made for.
    pub fn add(&mut self, file: &str, findings: &[Finding], illustration: Illustration) {
        let row = |(index, (finding, twin)): (usize, (&Finding, usize))| Row {
            finding: Finding { site: None, ..finding.clone() },
            index,
            twin,
        };
        let mut rows: Vec<Row> = Finding::with_twins(findings).enumerate().map(row).collect();
        rows.sort_by(|a, b| a.finding.worst_first(&b.finding));
        self.picture_bytes += illustration.packed.as_ref().map_or(0, String::len);
        self.assets.push(PageEntry { file: file.into(), rows, illustration });
        if self.picture_bytes > 2 * MOST_PICTURE_BYTES {
            self.trim();
        }
    }

    pub fn add_unjudged(&mut self, unjudged: Unjudged) {
        self.unjudged.push(unjudged);
    }

    pub fn html(mut self, summary: &Summary) -> String {
        self.trim();
        let mut lines = summary.counts();
        let headline = lines.pop();
        if self.left_out > 0 {
            lines
                .push(format!("The geometry of {} assets, the best, was left out.", self.left_out));
        }
        let data = json!({
            "headline": headline,
            "doAllPass": summary.do_all_pass(),
            "hasFailures": summary.has_failures(),
            "summary": lines,
            "assets": self.listed(),
        });
        // Escaped, so that no name can end the script element.
        let data = data.to_string().replace('<', "\\u003c");
        let style = include_str!("page.css");
        let body = include_str!("body.html");
        let licence = include_str!("vendor/LICENSE");
        let scripts = SCRIPTS.map(|script| format!("<script>{script}</script>\n")).concat();
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n<title>forge audit</title>\n\
             <style>{style}</style>\n{body}<script type=\"application/json\" id=\"report\">{data}</script>\n\
             <!-- The first script is three.js.\n\n{licence}-->\n{scripts}</html>\n"
        )
    }

    /// What fails the run comes first, and what passes last.
    fn listed(&self) -> Vec<Value> {
        let fails = |entry: &&PageEntry| entry.rows[0].finding.verdict.fails_the_run();
        let (failed, passed): (Vec<_>, Vec<_>) = self.assets.iter().partition(fails);
        let (broken, untested): (Vec<_>, Vec<_>) =
            self.unjudged.iter().partition(|it| it.reason.fails_the_run());
        let broken = broken.into_iter().map(unjudged_data);
        let untested = untested.into_iter().map(unjudged_data);
        let [failed, passed] =
            [failed, passed].map(|entries| entries.into_iter().map(PageEntry::data));
        broken.chain(failed).chain(untested).chain(passed).collect()
    }

    fn trim(&mut self) {
        self.assets.sort_by(|a, b| a.rows[0].finding.worst_first(&b.rows[0].finding));
        self.picture_bytes = 0;
        for PageEntry { illustration, .. } in &mut self.assets {
            let bytes = illustration.packed.as_ref().map_or(0, String::len);
            if self.picture_bytes + bytes <= MOST_PICTURE_BYTES {
                self.picture_bytes += bytes;
            } else {
                illustration.packed = None;
                illustration.note = LEFT_OUT.into();
                self.left_out += 1;
            }
        }
    }
}

impl PageEntry {
    fn data(&self) -> Value {
        let Illustration { packed, note } = &self.illustration;
        let findings: Vec<Value> = self.rows.iter().map(Row::data).collect();
        json!({"file": self.file, "findings": findings, "picture": packed, "note": note})
    }
}

impl Row {
    fn data(&self) -> Value {
        let Finding { check, value, point, .. } = self.finding;
        json!({
            "subject": self.finding.subject,
            "check": check.name(),
            "twin": self.twin,
            "value": value.map(|value| check.readable(value)).unwrap_or_default(),
            "budget": value.map(|_| check.readable(self.finding.budget)).unwrap_or_default(),
            "verdict": self.finding.verdict.name(),
            "severity": self.finding.severity.name(),
            "place": point.map(|it| format!("({:.3}, {:.3}, {:.3})", it.x, it.y, it.z)),
            "context": self.finding.context,
            "fix": self.finding.fix,
            "focus": self.index,
        })
    }
}

/// As an asset with one finding, whose verdict is the reason.
fn unjudged_data(Unjudged { file, reason, text }: &Unjudged) -> Value {
    let finding = json!({
        "subject": "", "check": "", "twin": 0, "value": "", "budget": "", "verdict": reason.name(),
        "severity": "", "place": null, "context": text, "fix": "", "focus": 0,
    });
    json!({"file": file, "findings": [finding], "picture": null, "note": ""})
}
