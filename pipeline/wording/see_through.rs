//! Says once for a whole cook that leaves, decals or water may have become walls.

use std::collections::BTreeSet;

use crate::progress::{Notice, Progress};

/// A longer list is cut, and the rule is then only a start.
const MOST_NAMED: usize = 12;

/// `materials` are the blended and masked ones that were made solid, and that no rule names.
pub fn warn(materials: &BTreeSet<String>, progress: &dyn Progress) {
    if materials.is_empty() {
        return;
    }
    let literal = |label: &String| toml::Value::from(globset::escape(label).replace('\\', "\\\\"));
    let named = toml::Value::Array(materials.iter().take(MOST_NAMED).map(literal).collect());
    let more = match materials.len().saturating_sub(MOST_NAMED) {
        0 => String::new(),
        more => format!(" # and {more} more"),
    };
    progress.notice(Notice::Warning(format!(
        "blended or masked materials, such as leaves, decals and water have, were made solid. To drop them, add this to forge.toml; `collider = true` keeps one without this warning\n    [[rule]]\n    materials = {named}{more}\n    collider = false"
    )));
}
