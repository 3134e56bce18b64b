//! Says which layer of settings decided what, for each node and material.

use std::collections::BTreeMap;

use super::rule::Rule;
use super::settings::Settings;

/// The keys that are in force, grouped by the layer that set them, in the order of the layers.
pub fn explain<'a>(rules: impl Iterator<Item = &'a Rule>, overrides: &Settings) -> String {
    let rules: Vec<&Rule> = rules.collect();
    let mut settings = Settings::default();
    let mut set_by = BTreeMap::new();
    for (index, layer) in rules.iter().map(|rule| &rule.settings).chain([overrides]).enumerate() {
        settings.overlay(layer);
        set_by.extend(layer.keys().map(|key| (key, index)));
    }
    let keys_of =
        |layer: usize| settings.keys().filter(|key| set_by[key] == layer).collect::<Vec<_>>();

    let mut decisions = Vec::new();
    for (index, rule) in rules.iter().enumerate() {
        let lines: Vec<String> =
            keys_of(index).iter().map(|key| format!("{key} = {}", rule.written[*key])).collect();
        if !lines.is_empty() {
            decisions.push(format!("{} ({})", lines.join(", "), rule.place));
        }
    }
    let flags = keys_of(rules.len());
    if !flags.is_empty() {
        decisions.push(format!("{} (the command line)", flags.join(", ")));
    }
    if decisions.is_empty() { "no rule".into() } else { decisions.join("; ") }
}
