//! Robot descriptions, whichever of MJCF and URDF they are in.

use forge_asset::{Asset, Result, reject};

use super::robot::bundle::Bundle;
use super::robot::draft::Draft;
use super::robot::xml::Tree;
use super::robot::{Dialect, Refit, Robot, Written};
use super::{Assumptions, Imported, mjcf, urdf};
use crate::Files;

/// The last line of every description that forge writes. It stands after the root, where a reader drops it.
const STAMP: &str = "<!-- forge cooked this file. -->\n";

/// Earlier releases wrote no stamp, but said what each link or body was cooked for.
pub fn is_written_by_forge(text: &str) -> bool {
    [STAMP.trim_end(), "<!-- forge: {", "<text name=\"forge:"]
        .iter()
        .any(|mark| text.contains(mark))
}

fn stamped(mut written: Written) -> Written {
    if let Some((_, description)) = written.files.last_mut() {
        description.extend(STAMP.bytes());
    }
    written
}

/// The root element decides, and not the extension.
pub fn describe(bytes: &[u8], files: &dyn Files) -> Result<Robot> {
    let tree = Tree::parse(bytes)?;
    match tree[Tree::ROOT].tag.as_str() {
        "mujoco" => mjcf::describe(tree, files),
        "robot" => urdf::describe(tree, files),
        "mujocoinclude" => reject!("it is a part of a model; name the file that includes it"),
        other => reject!("it is XML, but not MJCF or URDF: its root is <{other}>"),
    }
}

/// Both are in metres with Z up, whatever is assumed.
pub fn read(bytes: &[u8], files: &dyn Files, _: &Assumptions) -> Result<Imported> {
    describe(bytes, files)?.import()
}

/// The robot with new collision shapes, as the file `name` and all that it needs.
pub fn write(
    robot: &Robot,
    refits: &[Refit],
    dialect: Dialect,
    name: &str,
    files: &dyn Files,
) -> Result<Written> {
    let mut bundle = Bundle::new(name);
    let mut draft = || Draft::of(robot, refits, dialect, &mut bundle.warnings);
    match (robot.dialect, dialect) {
        (Dialect::Mjcf, Dialect::Mjcf) => mjcf::rewrite(robot, refits, bundle, files),
        (Dialect::Urdf, Dialect::Urdf) => urdf::rewrite(robot, refits, bundle, files),
        (Dialect::Urdf, Dialect::Mjcf) => mjcf::convert(&draft(), bundle),
        (Dialect::Mjcf, Dialect::Urdf) => urdf::write(&draft(), bundle),
    }
    .map(stamped)
}

/// A cooked model that is no robot. `stem` is its file name without the extension.
pub fn write_plain(asset: &Asset, dialect: Dialect, stem: &str) -> Result<Written> {
    if dialect == Dialect::Mjcf {
        return Ok(stamped(mjcf::write(asset, stem)));
    }
    let mut bundle = Bundle::new(&format!("{stem}.urdf"));
    urdf::write(&mjcf::draft_of(asset, stem, &mut bundle.warnings), bundle).map(stamped)
}
