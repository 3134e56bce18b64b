//! Where earlier runs have left their files, by which a file is known to be a model even once it cannot be read.

use std::path::{Path, PathBuf};

use super::input::Input;
use crate::ownership::FileKind;
use crate::paths::{name_key, relative, resolved, slashed};

/// Under an output folder. Engines' importers pass over folders whose names start with a dot.
pub const CACHE_FOLDER: &str = ".forge";
pub const RECORD_EXTENSION: &str = "baseline";

#[derive(Clone, Copy)]
pub struct Places<'a> {
    /// The folder of cooked copies, which is not searched for models.
    pub output: Option<&'a Path>,
    /// The folder of baseline records.
    pub records: &'a Path,
}

impl Places<'_> {
    /// Whether the file has a record or a cooked copy, or is a cooked copy itself.
    pub(super) fn know(&self, model: &Input) -> bool {
        let has_copy = |output: &Path| {
            let has_robot = |extension| {
                FileKind::Robot.is_at(&output.join(&model.name).with_extension(extension))
            };
            FileKind::Model.is_at(&output.join(model.cooked_name()))
                || ["xml", "urdf"].into_iter().any(has_robot)
                || receipt_path(output, &slashed(&model.name)).exists()
        };
        record_path(&resolved(self.records), model).exists()
            || self.output.is_some_and(has_copy)
            || receipt_path(&model.root.resolved, &slashed(&model.name)).exists()
    }
}

/// Of the output that has this `name` under the folder `output`.
pub fn receipt_path(output: &Path, name: &str) -> PathBuf {
    output.join(CACHE_FOLDER).join(format!("{:016x}", name_key(name)))
}

/// By the model's path under the nearest folder that holds the resolved folder `records` too. It does not depend on
/// the working directory, or on whether the model or its folder was named.
pub fn record_path(records: &Path, model: &Input) -> PathBuf {
    let source = relative(&model.absolute(), records).replace(':', "");
    let name = source.trim_start_matches("../").trim_start_matches('/');
    records.join(format!("{name}.{RECORD_EXTENSION}"))
}
