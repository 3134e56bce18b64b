//! Adds a cook's colliders to an FBX, or writes them as one of their own. They come from the cooked glTF, where they were proven.
//!
//! Each is a child of its art, so it follows whatever pivots and animation that has. No other record of the source changes.
//!
//! | Job | Module |
//! | --- | --- |
//! | Colliders as models and meshes | `nodes`, into `record` |
//! | Putting those into a file, or taking them out | `binary`, `text` |
//! | A file round them | `fresh` |

mod binary;
mod fresh;
mod nodes;
mod record;
mod text;

use std::collections::BTreeSet;

use forge_asset::{Result, require};
use glam::{DAffine3, DMat3};

use super::load::{BINARY_SIGNATURE, affine, load_fbx};
use crate::Imported;
use crate::gltf::document::MARK;
use crate::gltf::write::unreal_name;
use nodes::Parent;
use record::Edit;

/// It stands where a modelling tool drops it, so a file that an artist has saved again is theirs.
const STAMP: &str = "forge cooked this file.";
/// Earlier versions connect objects by name, and have no ids.
const FIRST_VERSION: u32 = 7000;
/// For new objects. Exporters take theirs from addresses or hashes, and a clash is passed over.
const FIRST_ID: i64 = 7_000_000_000_000_000;

fn holds(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

pub fn is_written_by_forge(bytes: &[u8]) -> bool {
    holds(bytes, STAMP)
}

fn load(bytes: &[u8]) -> Result<ufbx::SceneRoot> {
    let options =
        ufbx::LoadOpts { retain_dom: true, ignore_all_content: true, ..Default::default() };
    let file = load_fbx(bytes, options)?;
    require!(
        file.metadata.version >= FIRST_VERSION,
        "forge adds colliders to FBX 2011 or later; export it as that, or pass --colliders-only"
    );
    Ok(file)
}

fn id_of(element: &ufbx::Element) -> Option<i64> {
    Some(element.dom_node.as_ref()?.values.first()?.value_int)
}

fn edited(bytes: &[u8], edit: &Edit) -> Result<Vec<u8>> {
    match bytes.starts_with(BINARY_SIGNATURE) {
        true => binary::edited(bytes, edit),
        false => text::edited(&crate::text::decode_lines(bytes), edit),
    }
}

/// The file without the nodes of an earlier cook. `None` if it has none.
pub fn uncooked(bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let Some(file) = holds(bytes, MARK).then(|| load(bytes).ok()).flatten() else {
        return Ok(None);
    };
    let is_cooked = |node: &&ufbx::Node| {
        let record = ufbx::find_prop(&node.element.props, MARK);
        node.children.is_empty() && record.is_some_and(|it| it.value_str.starts_with('{'))
    };
    let mut removed = BTreeSet::new();
    for node in file.nodes.iter().map(|it| &**it).filter(is_cooked) {
        removed.extend(id_of(&node.element));
        removed.extend(node.mesh.as_ref().and_then(|mesh| id_of(&mesh.element)));
    }
    let edit = Edit { removed, ..Edit::default() };
    (!edit.removed.is_empty()).then(|| edited(bytes, &edit)).transpose()
}

/// In metres, and from the source's axes to glTF's.
fn unit_and_axes(source: &Imported) -> (f64, DMat3) {
    source.conversion.as_ref().map_or((1.0, DMat3::IDENTITY), |it| (it.unit, it.axes))
}

/// `source` was read from the `bytes`, and `cooked` was made of that.
pub fn with_colliders(bytes: &[u8], source: &Imported, cooked: &Imported) -> Result<Vec<u8>> {
    let file = load(bytes)?;
    let taken = BTreeSet::from_iter(file.elements.iter().filter_map(|it| id_of(it)));
    let mut ids = (FIRST_ID..).step_by(2).filter(|&id| taken.range(id..id + 2).next().is_none());
    let in_fbx = |node: usize| {
        let own = &file.nodes[*source.conversion.as_ref()?.node_ids.get(&node)? as usize];
        let (world, world_in_gltf) = (affine(&own.node_to_world), source.nodes[node].world);
        let parent = Parent { id: id_of(&own.element)?, world, world_in_gltf };
        (world.inverse().is_finite() && world_in_gltf.inverse().is_finite()).then_some(parent)
    };
    let (unit, axes) = unit_and_axes(source);
    let mut edit = Edit::default();
    for (mut added, id) in nodes::added(cooked, false)?.into_iter().zip(&mut ids) {
        let holder = added.holder.filter(|&it| it < source.nodes.len());
        if let Some(art) = holder.filter(|&it| !source.nodes[it].name.is_empty()) {
            // The glTF may have renamed it, and the FBX does not.
            added.name = added.name.replacen(
                unreal_name(&cooked.document.json, art),
                &source.nodes[art].name,
                1,
            );
        }
        let parent = holder.and_then(|it| source.lineage(it).find_map(in_fbx));
        added.add_to(
            &mut edit,
            id,
            parent.unwrap_or(Parent::ROOT),
            DAffine3::from_mat3(axes * unit),
        );
    }
    edited(bytes, &edit)
}

/// In the unit and the axes of the `source`, which may have had any format.
pub fn colliders_alone(source: &Imported, cooked: &Imported) -> Result<Vec<u8>> {
    let (unit, axes) = unit_and_axes(source);
    let mut edit = Edit::default();
    for (added, id) in nodes::added(cooked, true)?.into_iter().zip((FIRST_ID..).step_by(2)) {
        added.add_to(&mut edit, id, Parent::ROOT, DAffine3::from_mat3(axes * unit));
    }
    fresh::file(edit, unit, axes)
}
