//! Writes fitted spring colliders. The authored colliders and groups stay in their lists, and each
//! changed spring keeps its authored values in `extras`.

use forge_asset::additions::{JointFit, SpringFit};
use forge_asset::avatar::{ColliderForm, HOLDER_PREFIX, SpringCollider, TWIN_PREFIX, VrmVersion};
use serde_json::{Value, json};

use super::Output;
use super::json::{marked, member, objects_at, replace, restore};
use super::output::Holder;
use crate::gltf::document::is_marked;

pub(super) const V0: [&str; 3] = ["extensions", "VRM", "secondaryAnimation"];
pub(super) const V1: [&str; 2] = ["extensions", "VRMC_springBone"];

impl Output {
    /// Each made collider is written once, however many springs link it.
    pub fn add_spring_fits(&mut self, version: VrmVersion, fits: &[SpringFit]) {
        let all = fits.iter().flat_map(|fit| &fit.colliders);
        let mut made = Vec::from_iter(all.filter(|it| it.authored_entry.is_none()).copied());
        made.sort_by_key(SpringCollider::rank);
        made.dedup();
        match version {
            VrmVersion::Zero => self.fit_bone_groups(fits, &made),
            VrmVersion::One => self.fit_springs(fits, &made),
        }
    }

    /// UniVRM exports one collider group of each node, so each new group gets a new node under its bone.
    fn fit_bone_groups(&mut self, fits: &[SpringFit], made: &[SpringCollider]) {
        let users = |collider: &SpringCollider| {
            Vec::from_iter(fits.iter().map(|fit| fit.colliders.contains(collider)))
        };
        let sphere = |&SpringCollider { offset, radius, .. }: &SpringCollider| json!({"offset": {"x": offset.x, "y": offset.y, "z": 0.0 - offset.z}, "radius": radius});
        let mut groups = Vec::new();
        for run in made.chunk_by(|a, b| a.node == b.node && users(a) == users(b)) {
            let holder = json!({"name": format!("{HOLDER_PREFIX}{}", groups.len())});
            let holder = self.attach(holder, Holder::Node(run[0].node));
            let group =
                json!({"node": holder, "colliders": Vec::from_iter(run.iter().map(sphere))});
            groups.push((run, self.push(&[&V0[..], &["colliderGroups"]].concat(), marked(group))));
        }
        for fit in fits {
            let mut links = Vec::from_iter(fit.colliders.iter().filter_map(|it| it.authored_entry));
            links.dedup();
            links.extend(
                groups.iter().filter(|(run, _)| fit.colliders.contains(&run[0])).map(|it| it.1),
            );
            let written = &mut member(&mut self.json, &V0)["boneGroups"][fit.entry];
            replace(written, "colliderGroups", json!(links));
            replace_if_any(written, "center", fit.center);
            if let Some(joint) = fit.joints.first() {
                fit_joint(written, joint, "stiffiness");
            }
        }
    }

    fn fit_springs(&mut self, fits: &[SpringFit], made: &[SpringCollider]) {
        let add = |collider: &SpringCollider| {
            let SpringCollider { node, offset, tail, radius, .. } = *collider;
            let [offset, tail] = [offset, tail].map(|end| end.to_array());
            let shape = match collider.form {
                ColliderForm::Sphere => json!({"sphere": {"offset": offset, "radius": radius}}),
                _ => json!({"capsule": {"offset": offset, "radius": radius, "tail": tail}}),
            };
            self.push(
                &[&V1[..], &["colliders"]].concat(),
                marked(json!({"node": node, "shape": shape})),
            )
        };
        let indices = Vec::from_iter(made.iter().map(add));
        for fit in fits {
            let index = |collider: &SpringCollider| {
                collider
                    .authored_entry
                    .or_else(|| Some(indices[made.iter().position(|it| it == collider)?]))
            };
            let colliders: Vec<usize> = fit.colliders.iter().filter_map(index).collect();
            let group = (!colliders.is_empty()).then(|| {
                let group = json!({"name": format!("forge_{}", fit.entry), "colliders": colliders});
                self.push(&[&V1[..], &["colliderGroups"]].concat(), marked(group))
            });
            let written = &mut member(&mut self.json, &V1)["springs"][fit.entry];
            replace(written, "colliderGroups", group.map_or(Value::Null, |group| json!([group])));
            replace_if_any(written, "center", fit.center);
            for joint in &fit.joints {
                fit_joint(&mut written["joints"][joint.entry], joint, "stiffness");
            }
        }
    }

    /// Those at the end of the list. One that another tool has appended after stays, unused.
    fn remove_nodes_named(&mut self, prefix: &str) {
        let Some(Value::Array(nodes)) = self.json.get_mut("nodes") else { return };
        let is_added =
            |node: &mut Value| node["name"].as_str().is_some_and(|it| it.starts_with(prefix));
        while nodes.pop_if(is_added).is_some() {}
        let count = nodes.len() as u64;
        for node in nodes.iter_mut().filter_map(Value::as_object_mut) {
            node.retain(|key, value| {
                let Some(children) =
                    value.as_array_mut().filter(|it| key == "children" && !it.is_empty())
                else {
                    return true;
                };
                children.retain(|child| child.as_u64().is_none_or(|child| child < count));
                !children.is_empty()
            });
        }
    }

    /// Puts back what the author wrote.
    pub fn remove_avatar_fit(&mut self) {
        self.remove_skin_weights();
        // An editor that drops `extras` makes the author's own of the groups, and so of their holders.
        if objects_at(&mut self.json, &format!("/{}/colliderGroups", V0.join("/")))
            .last()
            .is_some_and(|it| is_marked(it))
        {
            self.remove_nodes_named(HOLDER_PREFIX);
        }
        if self.remove_twin_springs() {
            self.remove_nodes_named(TWIN_PREFIX);
        }
        for (root, list) in [(V0.join("/"), "boneGroups"), (V1.join("/"), "springs")] {
            for spring in objects_at(&mut self.json, &format!("/{root}/{list}")) {
                restore(spring);
                objects_at(spring, "/joints").for_each(|joint| _ = restore(joint));
            }
            let Some(Value::Object(extension)) = self.json.pointer_mut(&format!("/{root}")) else {
                continue;
            };
            extension.retain(|_, list| {
                let Value::Array(entries) = list else { return true };
                let count = entries.len();
                while entries.pop_if(|entry| is_marked(entry)).is_some() {}
                count == 0 || !entries.is_empty() || root.ends_with("secondaryAnimation")
            });
        }
    }
}

fn fit_joint(written: &mut Value, joint: &JointFit, stiffness_key: &str) {
    replace(written, "hitRadius", json!(joint.hit_radius));
    replace_if_any(written, stiffness_key, joint.stiffness);
    replace_if_any(written, "dragForce", joint.drag);
}

fn replace_if_any(entry: &mut Value, key: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        replace(entry, key, value.into());
    }
}
