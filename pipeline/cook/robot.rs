//! The cook of a robot: its own shapes are audited, and those that fail are replaced.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use forge_asset::Target;
use forge_audit::{Check, Finding};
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
        Some(failing_links(findings(&asset, settings, Method::default(), &|_| ())))
    });
    let fails_audit = |link: &Link| failing.as_ref().is_none_or(|it| it.contains(&link.name));
    let target = if dialect == Dialect::Mjcf { Target::Mujoco } else { Target::Urdf };
    let brief = Brief { rules: settings, clips: &[], target, progress };
    let (changes, cooked) =
        forge_cook::cook_robot(robot, &fails_audit, &brief).map_err(Cause::Cook)?;
    Ok((description::write(robot, &changes, dialect, name, source)?, cooked))
}

/// A joint's finding has for its other names the links that stop it. A link that passes only by its neighbours' shapes has those
/// neighbours, and cannot stay as it is once one of them is cooked.
fn failing_links(findings: Vec<Finding>) -> BTreeSet<String> {
    let (failed, mut passed): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|it| it.verdict.fails_the_run());
    let names = failed.into_iter().flat_map(|it| it.aliases.into_iter().chain([it.subject]));
    let mut failing = BTreeSet::from_iter(names);
    passed.retain(|it| it.check == Check::MISSING);
    while let Some(at) =
        passed.iter().position(|it| it.aliases.iter().any(|it| failing.contains(it)))
    {
        failing.insert(passed.swap_remove(at).subject);
    }
    failing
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
