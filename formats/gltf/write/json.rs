//! Edits of glTF's JSON.

use forge_geometry::Transform;
use serde_json::{Value, json};

use crate::gltf::document::{MARK, is_marked};

pub const TRANSFORM_KEYS: [&str; 4] = ["matrix", "translation", "rotation", "scale"];
/// What a product of matrices may leave of a zero.
const ROUNDING: f64 = 1e-12;

/// The member at `path`. Objects are made on the way, over anything else that stands there.
pub fn member<'a>(root: &'a mut Value, path: &[&str]) -> &'a mut Value {
    path.iter().fold(root, |value, key| {
        if !value.is_object() {
            *value = json!({});
        }
        &mut value[key]
    })
}

pub fn list_in<'a>(root: &'a mut Value, path: &[&str]) -> &'a mut Vec<Value> {
    let value = member(root, path);
    if !value.is_array() {
        *value = json!([]);
    }
    value.as_array_mut().expect("it was just made an array")
}

/// The objects in the array at `pointer`.
pub fn objects_at<'a>(
    root: &'a mut Value,
    pointer: &str,
) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    let list = root.pointer_mut(pointer).and_then(Value::as_array_mut);
    list.into_iter().flatten().filter(|entry| entry.is_object())
}

pub fn place(node: &mut Value, placement: &Transform) {
    let Transform { translation, rotation, scale } = *placement;
    if translation.length() > ROUNDING {
        node["translation"] = json!(translation.to_array());
    }
    if rotation.xyz().length() > ROUNDING {
        node["rotation"] = json!(rotation.to_array());
    }
    if !scale.abs_diff_eq(Transform::IDENTITY.scale, ROUNDING) {
        node["scale"] = json!(scale.to_array());
    }
}

pub fn replace_transform(node: &mut Value, placement: &Transform) {
    if let Value::Object(members) = node {
        members.retain(|key, _| !TRANSFORM_KEYS.contains(&key.as_str()));
    }
    place(node, placement);
}

pub fn marked(mut entry: Value) -> Value {
    entry["extras"] = json!({MARK: {}});
    entry
}

/// Keeps the authored value in the entry's `extras`. Null stands for a key that is not there.
pub fn replace(entry: &mut Value, key: &str, value: Value) {
    let authored = set(entry, key, value);
    *member(entry, &["extras", MARK, key]) = authored;
}

/// Undoes every [`replace`] on the entry, and says whether there was any.
pub fn restore(entry: &mut Value) -> bool {
    if !is_marked(entry) {
        return false;
    }
    let authored = set(&mut entry["extras"], MARK, Value::Null);
    if entry["extras"] == json!({}) {
        set(entry, "extras", Value::Null);
    }
    for (key, value) in authored.as_object().into_iter().flatten() {
        set(entry, key, value.clone());
    }
    true
}

fn set(entry: &mut Value, key: &str, value: Value) -> Value {
    let old = entry.as_object_mut().and_then(|members| match value {
        Value::Null => members.shift_remove(key),
        value => members.insert(key.into(), value),
    });
    old.unwrap_or_default()
}
