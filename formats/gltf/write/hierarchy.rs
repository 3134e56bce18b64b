//! Puts new nodes into the source's hierarchy. Every source node keeps its index and its place in the world.

use forge_geometry::{Transform, is_rotation};
use glam::{DAffine3, DVec3};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::json::{TRANSFORM_KEYS, marked, objects_at, place, replace_transform};
use super::output::{Holder, Output};
use crate::Imported;
use crate::gltf::document::{MARK, entries};
use crate::gltf::read::animated;

/// A place for new nodes, whose scale can be undone.
#[derive(Clone, Copy)]
pub struct Mount {
    pub holder: Holder,
    pub world: DAffine3,
}

impl Mount {
    /// Returns the new node as a mount.
    pub fn add(self, output: &mut Output, mut node: Value, local: Transform) -> Self {
        place(&mut node, &local);
        let index = output.attach(node, self.holder);
        Self { holder: Holder::Node(index), world: self.world * local.affine() }
    }

    /// Adds a node that has no scale, shear or mirror in the world.
    pub fn add_unscaled(self, output: &mut Output, node: Value) -> Self {
        let undoing =
            Transform::undoing(self.world.matrix3).filter(|_| !is_rotation(self.world.matrix3));
        self.add(output, node, undoing.unwrap_or(Transform::IDENTITY))
    }
}

pub struct Hierarchy<'a> {
    asset: &'a Imported,
    /// Source nodes that have left their parents, each with the new node that takes its place, if any.
    moved: FxHashMap<usize, Option<usize>>,
    /// Nodes whose transform must stay. Even a channel that holds one still would undo a change, and
    /// `MSFT_lod` puts nodes with the old transform in its place.
    pinned: FxHashSet<usize>,
}

impl<'a> Hierarchy<'a> {
    pub fn new(asset: &'a Imported) -> Self {
        let animations = entries(&asset.document.json["animations"]).iter();
        let channels = animations.flat_map(|animation| entries(&animation["channels"]));
        let targets = channels.filter_map(|channel| animated::target(&channel["target"]));
        let transforms = targets.filter(|(_, property)| TRANSFORM_KEYS.contains(property));
        let nodes = entries(&asset.document.json["nodes"]).iter().zip(0..);
        let with_levels = nodes.filter(|(node, _)| node["extensions"]["MSFT_lod"].is_object());
        let pinned = transforms.map(|(node, _)| node).chain(with_levels.map(|it| it.1)).collect();
        Self { asset, moved: FxHashMap::default(), pinned }
    }

    /// The node or, where a zero scale flattens it, the nearest ancestor that is whole.
    pub fn mount_at(&self, node: Option<usize>, scene: usize) -> Mount {
        let mut lineage = node.into_iter().flat_map(|node| self.asset.lineage(node));
        let world = |node: usize| self.asset.nodes[node].world;
        match lineage.find(|&node| Transform::undoing(world(node).matrix3).is_some()) {
            Some(node) => Mount { holder: Holder::Node(node), world: world(node) },
            None => Mount { holder: Holder::Scene(scene), world: DAffine3::IDENTITY },
        }
    }

    /// Adds `node` at `frame` in the world, and moves `parts` under it. It records where they were.
    pub fn wrap(
        &mut self,
        output: &mut Output,
        parts: &[usize],
        mut node: Value,
        frame: Transform,
        scene: usize,
    ) -> Mount {
        let origins = parts.iter().map(|&part| self.origin_of(part));
        node["extras"][MARK]["moved"] = origins.collect();
        let name = node["name"].as_str().unwrap_or_default().to_owned();
        let spacer = |ending: &str| marked(json!({"name": format!("{name}_{ending}")}));

        let mut above = self.mount_at(self.common_parent(parts), scene);
        let outermost = output.list(&["nodes"]).len();
        let first_holder = above.holder;
        if !is_rotation(above.world.matrix3) {
            above = above.add_unscaled(output, spacer("unscaled"));
        }
        let local = Transform::nearest(above.world.inverse() * frame.affine());
        let body = above.add(output, node, Transform { scale: DVec3::ONE, ..local });
        for &part in parts {
            self.adopt(output, part, body, &spacer("mount"));
        }
        // The body takes the first part's place among its siblings, where it has the same parent.
        let old_holder =
            self.asset.nodes[parts[0]].parent.map_or(Holder::Scene(scene), Holder::Node);
        if old_holder == first_holder {
            output.children_of(first_holder).and_then(Vec::pop);
            self.moved.insert(parts[0], Some(outermost));
        }
        body
    }

    /// Moves a source node under a new one, which must hold the record of [`Self::origin_of`] it.
    pub fn adopt(&mut self, output: &mut Output, part: usize, holder: Mount, spacer: &Value) {
        self.move_under(output, part, holder, spacer);
        self.moved.insert(part, None);
    }

    pub fn origin_of(&self, part: usize) -> Value {
        let written = &self.asset.document.json["nodes"][part];
        let mut origin = json!({"node": part, "parent": self.asset.nodes[part].parent});
        for key in TRANSFORM_KEYS.into_iter().filter(|key| written.get(key).is_some()) {
            origin[key] = written[key].clone();
        }
        origin
    }

    pub fn common_parent(&self, parts: &[usize]) -> Option<usize> {
        let is_above =
            |above: usize, part: usize| self.asset.lineage(part).any(|node| node == above);
        self.asset
            .lineage(parts[0])
            .skip(1)
            .find(|&above| parts.iter().all(|&part| is_above(above, part)))
    }

    /// A node that animations or skins rely on keeps its own transform, under nodes that stand for its
    /// old parent. So does one whose new transform would shear.
    fn move_under(&self, output: &mut Output, part: usize, body: Mount, spacer: &Value) {
        let node = &self.asset.nodes[part];
        let is_relied_on = node.is_joint || self.pinned.contains(&part);
        let mut holder = body;
        match Transform::of(body.world.inverse() * node.world).filter(|_| !is_relied_on) {
            Some(local) => replace_transform(&mut output.json["nodes"][part], &local),
            None => {
                let parent =
                    node.parent.map_or(DAffine3::IDENTITY, |parent| self.asset.nodes[parent].world);
                for link in Transform::chain(body.world.inverse() * parent) {
                    holder = holder.add(output, spacer.clone(), link);
                }
            }
        }
        output
            .children_of(holder.holder)
            .into_iter()
            .for_each(|children| children.push(part.into()));
    }

    /// Takes the moved nodes out of every list of the source that has them.
    pub fn finish(self, output: &mut Output) {
        let update = |list: Option<&mut Value>| {
            let Some(Value::Array(list)) = list else { return };
            let stand_in =
                |entry: Value| match entry.as_f64().and_then(|at| self.moved.get(&(at as usize))) {
                    Some(new) if entry != -1 => new.map(Value::from),
                    _ => Some(entry),
                };
            *list = std::mem::take(list).into_iter().filter_map(stand_in).collect();
        };
        let source_nodes = objects_at(&mut output.json, "/nodes").take(self.asset.nodes.len());
        source_nodes.for_each(|node| update(node.get_mut("children")));
        objects_at(&mut output.json, "/scenes").for_each(|scene| update(scene.get_mut("nodes")));

        // With this extension, Godot reads node 0 and passes over every other root.
        let roots = &output.json["scenes"][self.asset.default_scene]["nodes"];
        if *roots != json!([0]) {
            output.undeclare("GODOT_single_root");
        }
    }
}
