//! Robot descriptions, whichever of MJCF and URDF they are in.

use std::sync::Arc;

use forge_asset::{Result, decline, reject};

use super::robot::bundle::Bundle;
use super::robot::draft::Draft;
use super::robot::{Changes, Dialect, Robot, Written};
use super::{Assumptions, Imported, mjcf, urdf};
use crate::Files;
use crate::xml::Tree;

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

/// What the search of a folder needs to know of an XML file.
pub struct Outline {
    /// It has bodies and shapes, and is no mere part of another file, such as its materials or one of its limbs.
    pub is_robot: bool,
    /// Each path at which one of its meshes may be, from its folder.
    pub meshes: Vec<String>,
}

/// `None` for a file that is neither MJCF nor URDF. A damaged one counts as far as it can be read.
pub fn outline(bytes: &[u8], files: &dyn Files) -> Option<Outline> {
    let mut tree = Tree::default();
    _ = tree.load(bytes, "");
    let root = tree.all().first()?.tag.clone();
    let meshes = match root.as_str() {
        "mujoco" | "mujocoinclude" => mjcf::mesh_paths(&mut tree, files),
        "robot" => {
            let meshes = tree.all().iter().filter(|it| it.tag == "mesh");
            meshes
                .filter_map(|it| it.attributes.get("filename"))
                .flat_map(urdf::candidates)
                .collect()
        }
        _ => return None,
    };
    let has = |tags: [&str; 2]| tree.all().iter().any(|it| tags.contains(&it.tag.as_str()));
    let is_robot =
        root != "mujocoinclude" && has(["worldbody", "link"]) && has(["geom", "geometry"]);
    Some(Outline { is_robot, meshes })
}

/// The root element decides, and not the extension.
pub fn describe(bytes: &[u8], files: &dyn Files) -> Result<Arc<Robot>> {
    let tree = Tree::parse(bytes)?;
    match tree[Tree::ROOT].tag.as_str() {
        "mujoco" => mjcf::describe(tree, files, 0).map(Arc::new),
        "robot" => urdf::describe(tree, files).map(Arc::new),
        "sdf" => decline!("it is SDFormat, which forge does not read; export it as URDF"),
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
    changes: &Changes,
    dialect: Dialect,
    name: &str,
    files: &dyn Files,
) -> Result<Written> {
    let mut bundle = Bundle::new(name);
    if dialect == Dialect::Urdf {
        urdf::add_srdf(robot, &changes.excluded, &mut bundle);
    }
    let mut draft = || Draft::of(robot, changes, dialect, &mut bundle.warnings);
    match (robot.dialect, dialect) {
        (Dialect::Mjcf, Dialect::Mjcf) => mjcf::rewrite(robot, changes, bundle, files),
        (Dialect::Urdf, Dialect::Urdf) => urdf::rewrite(robot, &changes.refits, bundle, files),
        (Dialect::Urdf, Dialect::Mjcf) => mjcf::convert(&draft(), bundle),
        (Dialect::Mjcf, Dialect::Urdf) => urdf::write(&draft(), bundle),
    }
    .map(stamped)
}

/// A cooked model that is no robot. `path` leads to it from its input folder, and lacks the extension. Its names come from that,
/// since every scan of a library may have the same file name.
pub fn write_plain(asset: &Imported, dialect: Dialect, path: &str) -> Result<Written> {
    if dialect == Dialect::Mjcf {
        return Ok(stamped(mjcf::write(asset, path)));
    }
    let stem = path.rsplit('/').next().unwrap_or(path);
    let mut bundle = Bundle::new(&format!("{stem}.urdf"));
    urdf::write(&mjcf::draft_of(asset, path, &mut bundle.warnings), bundle).map(stamped)
}
