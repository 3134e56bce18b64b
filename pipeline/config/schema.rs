//! forge.toml as it is written.

use std::collections::BTreeMap;

use forge_audit::Check;
use forge_sim::crowd::CrowdSettings;
use serde::Deserialize;
use toml::Spanned;

use super::settings::WrittenRule;
use super::values::{Bone, Metres, Names};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct File {
    pub inputs: Names,
    pub output: Option<String>,
    pub clips: Names,
    pub bones: BTreeMap<Bone, String>,
    pub allow_paths: Names,
    pub defaults: WrittenRule,
    #[serde(rename = "rule")]
    pub rules: Vec<Spanned<WrittenRule>>,
    #[serde(rename = "waiver")]
    pub waivers: Vec<Spanned<Waiver>>,
    pub baseline: Baseline,
    pub crowd: CrowdSettings,
}

/// The same settings untyped, to be quoted back.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tables {
    pub defaults: toml::Table,
    pub rule: Vec<toml::Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Waiver {
    pub file: String,
    pub subject: Option<String>,
    pub check: Check,
    pub ceiling: Metres,
    pub reason: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Baseline {
    pub dir: Option<String>,
    pub envelope: Option<Metres>,
    pub crowd: bool,
}
