//! Takes out what an earlier cook added, without moving any other index.

use serde_json::Value;

use super::{Output, objects_at};
use crate::document::{entries, is_marked};

const SHAPE_LISTS: [&str; 2] =
    ["/extensions/OMI_physics_shape/shapes", "/extensions/KHR_implicit_shapes/shapes"];
const PHYSICS: [&str; 2] = ["OMI_physics_body", "KHR_physics_rigid_bodies"];

impl Output {
    /// Entries at the end of their list go. One that another tool has appended after stays, unused.
    pub fn remove_cooked_colliders(&mut self) {
        self.detach_nodes();
        let mut is_clear = true;
        let lists =
            ["/nodes", SHAPE_LISTS[0], SHAPE_LISTS[1], "/meshes", "/accessors", "/bufferViews"];
        for pointer in lists {
            let Some(Value::Array(list)) = self.json.pointer_mut(pointer) else { continue };
            let kept = list.iter().rposition(|entry| !is_marked(entry)).map_or(0, |last| last + 1);
            // What stays may refer to any entry of the later lists.
            if !is_clear {
                continue;
            }
            let removed = list.split_off(kept);
            is_clear = pointer == "/nodes" || !list.iter().any(is_marked);
            let start = |view: &Value| view["byteOffset"].as_u64().filter(|_| view["buffer"] == 0);
            if pointer == "/bufferViews"
                && let Some(cut) = removed.iter().filter_map(start).min()
                && list.iter().filter_map(start).all(|other| other < cut)
            {
                self.binary.truncate(cut as usize);
            }
        }
    }

    fn detach_nodes(&mut self) {
        let is_cooked = |node: &Value| is_marked(node) && entries(&node["children"]).is_empty();
        let cooked: Vec<bool> = entries(&self.json["nodes"]).iter().map(is_cooked).collect();
        let is_kept =
            |child: &Value| child.as_u64().and_then(|c| cooked.get(c as usize)) != Some(&true);
        for node in objects_at(&mut self.json, "/nodes") {
            let is_collider = is_marked(node);
            if let Some(Value::Array(children)) = node.get_mut("children") {
                children.retain(is_kept);
            }
            if let Some(Value::Object(extensions)) = node.get_mut("extensions") {
                let is_cooked = |name: &str, body: &Value| {
                    is_marked(body) || is_collider && PHYSICS.contains(&name)
                };
                extensions.retain(|name, body| !is_cooked(name, body));
            }
        }
        for scene in objects_at(&mut self.json, "/scenes") {
            if let Some(Value::Array(roots)) = scene.get_mut("nodes") {
                roots.retain(is_kept);
            }
        }
    }

    /// glTF forbids empty lists. They stay until the end so that a second cook keeps the key order.
    pub(super) fn remove_empty_lists(&mut self) {
        let prune = |value: &mut Value| {
            if let Value::Object(members) = value {
                members.retain(|key, member| match member {
                    Value::Array(items) => !items.is_empty() || key == "extras",
                    Value::Object(inner) => !inner.is_empty() || key != "extensions",
                    _ => true,
                });
            }
        };
        if let Some(Value::Object(extensions)) = self.json.get_mut("extensions") {
            extensions.retain(|_, extension| extension["shapes"] != Value::Array(Vec::new()));
        }
        objects_at(&mut self.json, "/nodes").for_each(prune);
        objects_at(&mut self.json, "/scenes").for_each(prune);
        prune(&mut self.json);
    }
}
