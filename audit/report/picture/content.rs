//! All that the page can draw of one asset.

use serde::Serialize;

use super::figure::Figure;
use super::focus::Focus;
use super::lanes::Profile;
use super::stage::Stage;
use crate::Finding;

/// Findings that get a frame or a section of their own. Each adds some kilobytes to the page.
const MOST_DETAILED: usize = 200;

#[derive(Default, Serialize)]
pub struct Picture {
    /// The first is the asset at rest.
    pub stages: Vec<Stage>,
    pub figure: Option<Figure>,
    pub lanes: Vec<Profile>,
    /// For each finding, in the audit's order.
    pub foci: Vec<Focus>,
    #[serde(skip)]
    pub notes: Vec<&'static str>,
}

impl Picture {
    /// The worst of the findings that are `wanted`, with their indices.
    pub fn detailed<'a>(
        &mut self,
        findings: &'a [Finding],
        wanted: impl Fn(&Finding) -> bool,
    ) -> Vec<(usize, &'a Finding)> {
        let mut chosen: Vec<_> = findings.iter().enumerate().filter(|it| wanted(it.1)).collect();
        chosen.sort_by(|a, b| a.1.worst_first(b.1));
        if chosen.len() > MOST_DETAILED {
            chosen.truncate(MOST_DETAILED);
            self.notes.push("Only the worst findings have their own frame or section.");
        }
        chosen
    }
}
