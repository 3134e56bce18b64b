//! How a GLB shows that forge wrote it.
//!
//! What a cook adds carries a mark in its `extras`. An editor that imports a cooked file may export the marks of its nodes
//! again, but none of the others, so those alone count. A file to which forge added nothing gets a mark on its `asset`.

use forge_asset::{Cause, Error};
use serde_json::Value;

use super::document::{MARK, entries, is_marked, read_container};

const MARKED_LISTS: [&str; 4] = [
    "/accessors",
    "/extensions/KHR_implicit_shapes/shapes",
    "/extensions/VRMC_springBone/springs",
    "/extensions/VRM/secondaryAnimation/boneGroups",
];

pub fn is_written_by_forge(bytes: &[u8]) -> bool {
    read_container(bytes).is_ok_and(|(json, _)| is_stamped(&json))
}

/// False for a file that is cut short, or is no glTF at all.
pub fn is_whole(bytes: &[u8]) -> bool {
    !matches!(read_container(bytes), Err(Error { cause: Cause::Invalid(_), .. }))
}

/// Release 0.2 left a file without a mark if it added nothing to it.
pub fn differ_by_stamp_alone(old: &[u8], new: &[u8]) -> bool {
    let (Ok((mut old_json, old_data)), Ok((new_json, new_data))) =
        (read_container(old), read_container(new))
    else {
        return false;
    };
    stamp(&mut old_json);
    old_json == new_json && old_data == new_data
}

fn is_stamped(json: &Value) -> bool {
    let has_mark =
        |list: &&str| json.pointer(list).is_some_and(|it| entries(it).iter().any(is_marked));
    json["asset"]["generator"] == "forge"
        || is_marked(&json["asset"])
        || MARKED_LISTS.iter().any(has_mark)
}

/// `extras` that are no object stay as they are.
pub(super) fn stamp(json: &mut Value) {
    let extras = &json["asset"]["extras"];
    if !is_stamped(json) && (extras.is_null() || extras.is_object()) {
        json["asset"]["extras"][MARK] = Value::Object(Default::default());
    }
}

/// Takes off a stamp that an earlier pass left, since what is added next may make it needless.
pub(super) fn unstamp(json: &mut Value) {
    let Some(Value::Object(asset)) = json.get_mut("asset") else { return };
    if let Some(Value::Object(extras)) = asset.get_mut("extras")
        && extras.shift_remove(MARK).is_some()
        && extras.is_empty()
    {
        asset.shift_remove("extras");
    }
}
