//! Edits a binary FBX through the `fbxcel` crate.

use std::io::Cursor;

use fbxcel::low::FbxVersion;
use fbxcel::low::v7400::{ArrayAttributeEncoding, AttributeValue as Value};
use fbxcel::tree::any::AnyTree;
use fbxcel::tree::v7400::{NodeHandle, NodeId, Tree};
use fbxcel::writer::v7400::binary::{self, FbxFooter, Writer};
use forge_asset::{Error, OrInvalid, Result, decline};

use super::STAMP;
use super::record::{Edit, Record, text};

/// Autodesk's SDK compresses an array of about this many numbers or more.
const LEAST_COMPRESSED: usize = 32;
/// It reads no take unless these end as a record with children does.
const ALWAYS_CLOSED: [&str; 2] = ["AnimationStack", "AnimationLayer"];

pub fn edited(bytes: &[u8], edit: &Edit) -> Result<Vec<u8>> {
    let damaged = |error| {
        Error::invalid(format!(
            "it cannot be written again as it is ({error}); export it again, or pass --colliders-only"
        ))
    };
    let AnyTree::V7400(version, mut tree, footer) =
        AnyTree::from_seekable_reader(Cursor::new(bytes)).map_err(damaged)?
    else {
        decline!("this version of FBX is unknown; export it as FBX 2020 or older");
    };
    let section = |name: &str| {
        let found = tree.root().first_child_by_name(name).map(|it| it.node_id());
        found.or_invalid(|| format!("it has no {name}; export it again"))
    };
    let (header, objects) = (section("FBXHeaderExtension")?, section("Objects")?);
    let connections = section("Connections")?;
    let is_removed = |value: &Value| value.get_i64().is_some_and(|id| edit.removed.contains(&id));
    let children = [objects, connections].into_iter().flat_map(|it| it.to_handle(&tree).children());
    let removed = children.filter(|it| it.attributes().iter().any(is_removed));
    let stamps = header.to_handle(&tree).children_by_name("CookedBy");
    for node in Vec::from_iter(removed.chain(stamps).map(|it| it.node_id())) {
        tree.detach(node);
    }
    count_objects(&mut tree, edit);
    append(&mut tree, header, &Record::new("CookedBy", [text(STAMP)]));
    edit.objects.iter().for_each(|record| append(&mut tree, objects, record));
    edit.connections.iter().for_each(|record| append(&mut tree, connections, record));
    // The SDK checks it against the file's id and time, which stay.
    let code = footer.ok().map(|footer| footer.unknown1);
    encoded(version, &tree, code.as_ref())
}

/// `Definitions` says how many objects there are, and how many of each class.
fn count_objects(tree: &mut Tree, edit: &Edit) {
    let Some(definitions) = tree.root().first_child_by_name("Definitions") else { return };
    let objects = tree.root().children_by_name("Objects").flat_map(|it| it.children());
    let classes = objects.map(|it| it.name()).chain(edit.objects.iter().map(|it| it.name));
    let classes = Vec::from_iter(classes);
    let mut counts = Vec::from_iter(
        definitions.first_child_by_name("Count").map(|it| (it.node_id(), classes.len() + 1)),
    );
    for of_class in definitions.children_by_name("ObjectType") {
        let class = of_class.attributes().first().and_then(Value::get_string);
        let class = class.filter(|it| ["Model", "Geometry"].contains(it));
        let Some((class, count)) = class.zip(of_class.first_child_by_name("Count")) else {
            continue;
        };
        counts.push((count.node_id(), classes.iter().filter(|it| **it == class).count()));
    }
    for (node, count) in counts {
        tree.set_attributes_vec(node, vec![Value::I32(count as i32)]);
    }
}

/// `code` ends the file.
pub fn of_records(records: &[Record], code: &[u8; 16]) -> Result<Vec<u8>> {
    let mut tree = Tree::default();
    let root = tree.root().node_id();
    records.iter().for_each(|record| append(&mut tree, root, record));
    encoded(FbxVersion::V7_4, &tree, Some(code))
}

fn append(tree: &mut Tree, parent: NodeId, record: &Record) {
    let node = tree.append_new(parent, record.name);
    tree.set_attributes_vec(node, record.values.clone());
    record.children.iter().for_each(|child| append(tree, node, child));
}

fn encoded(version: FbxVersion, tree: &Tree, code: Option<&[u8; 16]>) -> Result<Vec<u8>> {
    let encode = || {
        let mut writer = Writer::new(Cursor::new(Vec::new()), version)?;
        tree.root().children().try_for_each(|node| write(&mut writer, node))?;
        writer.finalize(&FbxFooter { unknown1: code, ..FbxFooter::default() })
    };
    let failed = |error| Error::invalid(format!("it cannot be written as FBX: {error}"));
    Ok(encode().map_err(failed)?.into_inner())
}

/// The crate's own walk compresses nothing.
fn write(writer: &mut Writer<Cursor<Vec<u8>>>, node: NodeHandle) -> binary::Result<()> {
    let encoding =
        |count: usize| (count >= LEAST_COMPRESSED).then_some(ArrayAttributeEncoding::Zlib);
    let mut values = writer.new_node(node.name())?;
    for value in node.attributes() {
        match value {
            Value::Bool(it) => values.append_bool(*it),
            Value::I16(it) => values.append_i16(*it),
            Value::I32(it) => values.append_i32(*it),
            Value::I64(it) => values.append_i64(*it),
            Value::F32(it) => values.append_f32(*it),
            Value::F64(it) => values.append_f64(*it),
            Value::ArrBool(it) => {
                values.append_arr_bool_from_iter(encoding(it.len()), it.iter().copied())
            }
            Value::ArrI32(it) => {
                values.append_arr_i32_from_iter(encoding(it.len()), it.iter().copied())
            }
            Value::ArrI64(it) => {
                values.append_arr_i64_from_iter(encoding(it.len()), it.iter().copied())
            }
            Value::ArrF32(it) => {
                values.append_arr_f32_from_iter(encoding(it.len()), it.iter().copied())
            }
            Value::ArrF64(it) => {
                values.append_arr_f64_from_iter(encoding(it.len()), it.iter().copied())
            }
            Value::Binary(it) => values.append_binary_direct(it),
            Value::String(it) => values.append_string_direct(it),
        }?;
    }
    if node.first_child().is_none() && ALWAYS_CLOSED.contains(&node.name()) {
        writer.new_node("Properties70")?;
        writer.close_node()?;
    }
    node.children().try_for_each(|child| write(writer, child))?;
    writer.close_node()
}
