//! The cook of a robot: its own shapes are audited, and those that fail are replaced.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use forge_asset::Target;
use forge_cook::{Brief, Cooked};
use forge_formats::description;
use forge_formats::robot::{Dialect, Link, Robot, Written};

use crate::config::ModelSettings;
use crate::error::{Cause, Result};
use crate::findings::{Method, findings};
use crate::progress::Meter;
use crate::source::Source;

/// As the file `name`, in `dialect`.
pub fn cook(
    robot: &Arc<Robot>,
    (dialect, name): (Dialect, &str),
    source: &Source,
    settings: &ModelSettings,
    progress: Meter,
) -> Result<(Written, Cooked)> {
    if settings.has_bare_tolerance() {
        settings.refuse_tolerance_beyond(&robot.import_still()?.asset)?;
    }
    let failing = LazyCell::new(|| {
        let asset = robot.import().ok()?;
        let found = findings(&asset, settings, Method::default(), &|_| ()).into_iter();
        let failed = found.filter(|it| it.verdict.fails_the_run());
        // A joint's finding has the links that stop it for its other names.
        Some(BTreeSet::from_iter(failed.flat_map(|it| it.aliases.into_iter().chain([it.subject]))))
    });
    let fails_audit = |link: &Link| failing.as_ref().is_none_or(|it| it.contains(&link.name));
    let target = if dialect == Dialect::Mjcf { Target::Mujoco } else { Target::Urdf };
    let brief = Brief { rules: settings, clips: &[], target, progress };
    let (changes, cooked) =
        forge_cook::cook_robot(robot, &fails_audit, &brief).map_err(Cause::Cook)?;
    Ok((description::write(robot, &changes, dialect, name, source)?, cooked))
}

/// It writes nothing.
pub fn and_read_back(
    robot: &Arc<Robot>,
    source: &Source,
    settings: &ModelSettings,
    progress: Meter,
) -> Result<Arc<Robot>> {
    const NAME: &str = "robot.xml";
    let dialect = settings.dialect(None).unwrap_or(robot.dialect);
    let (written, _) = cook(robot, (dialect, NAME), source, settings, progress)?;
    let files = |path: &str| {
        let found = written.files.iter().find(|(known, _)| known == path);
        found.map(|(_, bytes)| bytes.clone()).ok_or(io::ErrorKind::NotFound.into())
    };
    Ok(description::describe(&files(NAME)?, &files)?)
}
