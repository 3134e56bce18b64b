//! Whether an avatar's licence lets it be changed.

use crate::Imported;

impl Imported {
    /// The field of a VRM's `meta` that forbids changes, with its value.
    pub fn licence_against_changes(&self) -> Option<String> {
        let extensions = &self.document.json["extensions"];
        if let meta @ serde_json::Value::Object(_) = &extensions["VRMC_vrm"]["meta"] {
            return match meta["modification"].as_str() {
                None => Some("`meta.modification` is absent, which means `prohibited`".into()),
                Some("prohibited") => Some("`meta.modification` is `prohibited`".into()),
                Some(_) => None,
            };
        }
        let meta = &extensions["VRM"]["meta"];
        if let Some(name @ ("CC_BY_ND" | "CC_BY_NC_ND")) = meta["licenseName"].as_str() {
            return Some(format!("`meta.licenseName` is `{name}`"));
        }
        // VRoid Hub writes its terms into the query of a URL.
        let forbids = |key: &&str| {
            meta[key].as_str().is_some_and(|url| url.contains("modification=disallow"))
        };
        let key = ["otherLicenseUrl", "otherPermissionUrl"].into_iter().find(forbids)?;
        Some(format!("`meta.{key}` has `modification=disallow`"))
    }
}
