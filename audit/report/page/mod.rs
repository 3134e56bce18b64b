//! The HTML report: one file that needs nothing else. `types.d.ts` describes the data in it.

use serde_json::{Value, json};

use super::{Illustration, Summary};
use crate::{Check, Finding};

/// Of all pictures together, packed. Past this, those of the best assets are left out.
const MOST_PICTURE_BYTES: usize = 24 << 20;
const LEFT_OUT: &str =
    "Its geometry was left out to keep the report small; audit it alone to see it.";
/// Nothing may be fetched, whatever a name in the data says.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'";
const SCRIPTS: [&str; 4] = [
    include_str!("vendor/three.min.js"),
    include_str!("viewer.js"),
    include_str!("charts.js"),
    include_str!("page.js"),
];

#[derive(Default)]
pub struct Page {
    assets: Vec<Entry>,
    picture_bytes: usize,
    left_out: usize,
}

struct Entry {
    file: String,
    /// Never empty; the worst first.
    findings: Vec<Finding>,
    illustration: Illustration,
}

impl Page {
    pub fn add(&mut self, file: &str, mut findings: Vec<Finding>, illustration: Illustration) {
        if findings.is_empty() {
            return;
        }
        findings.sort_by(Finding::worst_first);
        self.picture_bytes += illustration.packed.as_ref().map_or(0, String::len);
        self.assets.push(Entry { file: file.into(), findings, illustration });
        if self.picture_bytes > 2 * MOST_PICTURE_BYTES {
            self.trim();
        }
    }

    pub fn add_unreadable(&mut self, file: &str, error: &str) {
        self.add(
            file,
            vec![Finding::not_evaluable("scene", Check::MISSING, 0.0, error)],
            Illustration::default(),
        );
    }

    pub fn html(mut self, summary: &Summary) -> String {
        self.trim();
        let mut lines = summary.counts();
        lines.extend(
            (self.left_out > 0).then(|| {
                format!("The geometry of {} assets, the best, was left out.", self.left_out)
            }),
        );
        let assets: Vec<Value> = self.assets.iter().map(Entry::data).collect();
        // Escaped, so that no name can end the script element.
        let data = json!({"summary": lines, "assets": assets}).to_string().replace('<', "\\u003c");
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

    fn trim(&mut self) {
        self.assets.sort_by(|a, b| a.findings[0].worst_first(&b.findings[0]));
        self.picture_bytes = 0;
        for Entry { illustration, .. } in &mut self.assets {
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

impl Entry {
    fn data(&self) -> Value {
        let row = |finding: &Finding| {
            let Finding {
                subject,
                check,
                value,
                budget,
                verdict,
                severity,
                point,
                context,
                fix,
                ..
            } = finding;
            json!({
                "subject": subject,
                "check": check.name(),
                "value": value.map(|value| check.readable(value)).unwrap_or_default(),
                "budget": value.map(|_| check.readable(*budget)).unwrap_or_default(),
                "verdict": verdict.name(),
                "severity": severity.name(),
                "point": point.map(|it| if self.illustration.is_z_up { [it.x, it.z, -it.y] } else { it.to_array() }),
                "context": context,
                "fix": fix,
                "stage": self.illustration.moments.iter().position(|moment| *moment == finding.moment),
            })
        };
        let Illustration { packed, note, .. } = &self.illustration;
        json!({"file": self.file, "findings": Vec::from_iter(self.findings.iter().map(row)), "picture": packed, "note": note})
    }
}
