//! The findings of one asset under its settings, for an audit, a baseline or a cook.

use forge_asset::clip::Clip;
use forge_audit::{Brief, Finding, Freshness};
use forge_formats::Imported;

use crate::config::ModelSettings;
use crate::progress::Meter;

/// How avatars are played, how copies are measured, and what is known of the file's source.
#[derive(Clone, Copy, Default)]
pub struct Method<'a> {
    pub clips: &'a [Clip],
    pub poses: &'a [String],
    pub segments: bool,
    pub measures_each_copy: bool,
    pub freshness: Option<&'a Freshness>,
}

pub fn findings(
    asset: &Imported,
    settings: &ModelSettings,
    method: Method,
    meter: Meter,
) -> Vec<Finding> {
    let mut findings =
        with_brief(asset, settings, method, meter, |brief| forge_audit::audit(asset, brief));
    findings.iter_mut().for_each(crate::wording::advice::complete);
    settings.apply_waivers(&mut findings);
    findings
}

pub fn with_brief<T>(
    asset: &Imported,
    settings: &ModelSettings,
    method: Method,
    progress: Meter,
    work: impl FnOnce(&Brief) -> T,
) -> T {
    let Method { clips, poses, segments, measures_each_copy, freshness } = method;
    let target = settings.engine_to_audit(asset);
    let budgets =
        &|node: &forge_asset::NodeName, material: Option<&str>| settings.budgets(node, material);
    work(&Brief {
        budgets,
        clips,
        poses,
        segments,
        measures_each_copy,
        freshness,
        target,
        progress,
    })
}
