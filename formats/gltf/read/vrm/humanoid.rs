//! Which node is which bone.

use std::collections::BTreeMap;

use super::VrmReader;

/// As VRM 1.0 and VRMA write it: an object with a member for each bone.
pub fn by_name(reader: &mut VrmReader, pointer: &str) -> BTreeMap<String, usize> {
    let names = reader.value(pointer).as_object().into_iter().flat_map(|bones| bones.keys());
    let bones = names
        .filter_map(|name| Some((name.clone(), reader.node(&format!("{pointer}/{name}/node"))?)));
    let bones: BTreeMap<String, usize> = bones.collect();
    let has_old_thumbs = bones.keys().any(|name| name.ends_with("ThumbIntermediate"));
    bones
        .into_iter()
        .map(|(name, node)| (if has_old_thumbs { renamed(&name) } else { name }, node))
        .collect()
}

/// As VRM 0.x writes it: a list.
pub fn listed(reader: &mut VrmReader) -> BTreeMap<String, usize> {
    let mut bones = BTreeMap::new();
    for pointer in reader.items("/extensions/VRM/humanoid/humanBones") {
        let name = reader.value(&pointer)["bone"].as_str();
        if let (Some(name), Some(node)) = (name, reader.node(&format!("{pointer}/node"))) {
            bones.entry(renamed(name)).or_insert(node);
        }
    }
    bones
}

/// VRM 1.0 moved the names of the thumb's bones along by one.
fn renamed(old: &str) -> String {
    old.replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal")
}
