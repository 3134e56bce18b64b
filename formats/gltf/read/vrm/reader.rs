//! Reads the entries of a VRM extension by JSON pointer, and warns of those that it skips.

use std::collections::BTreeSet;

use forge_asset::avatar::Chain;
use forge_asset::{Node, lineage};
use glam::DVec3;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::gltf::document::{Document, MARK, entries};

/// Spring lengths and strengths past this would overflow the simulation's f32.
const LARGEST_VALUE: f64 = 1e6;

pub struct VrmReader<'a> {
    pub document: &'a Document,
    pub nodes: &'a [Node],
    pub warnings: &'a mut Vec<String>,
}

impl<'a> VrmReader<'a> {
    pub fn value(&self, pointer: &str) -> &'a Value {
        self.document.json.pointer(pointer).unwrap_or(&Value::Null)
    }

    pub fn skip<T>(&mut self, pointer: &str, why: &str) -> Option<T> {
        self.warnings.push(format!("{pointer} is skipped: {why}"));
        None
    }

    /// The pointers of an array's items.
    pub fn items(&self, pointer: &str) -> Vec<String> {
        (0..entries(self.value(pointer)).len()).map(|index| format!("{pointer}/{index}")).collect()
    }

    pub fn parse<T: DeserializeOwned>(&mut self, pointer: &str) -> Option<T> {
        fn overflows(value: &Value) -> bool {
            match value {
                Value::Array(items) => items.iter().any(overflows),
                Value::Object(members) => {
                    members.iter().any(|(key, v)| key != "extras" && overflows(v))
                }
                _ => value.as_f64().is_some_and(|number| number.abs() > LARGEST_VALUE),
            }
        }
        if overflows(self.value(pointer)) {
            return self.skip(pointer, "a value is past the limit of a million");
        }
        self.document
            .parse(pointer)
            .map_err(|error| self.skip::<T>(pointer, &error.to_string()))
            .ok()
    }

    /// The index at `pointer`, into a list of `count`.
    pub fn index(&mut self, pointer: &str, count: usize, what: &str) -> Option<usize> {
        let value = self.value(pointer);
        let index = value.as_f64().filter(|&index| index >= 0.0 && index < count as f64);
        index
            .map(|index| index as usize)
            .or_else(|| self.skip(pointer, &format!("there is no {what} {value}")))
    }

    pub fn node(&mut self, pointer: &str) -> Option<usize> {
        self.index(pointer, self.nodes.len(), "node")
    }

    /// A chain with no joints yet, from the spring or bone group at `pointer`.
    pub fn chain(
        &mut self,
        pointer: &str,
        entry: usize,
        name_key: &str,
        groups: &[Vec<usize>],
    ) -> Chain {
        let name = self.value(pointer)[name_key].as_str().filter(|name| !name.is_empty());
        let has_center = self.value(pointer)["center"].as_f64().is_some_and(|center| center >= 0.0);
        let center = has_center.then(|| self.node(&format!("{pointer}/center"))).flatten();
        let links = self.items(&format!("{pointer}/colliderGroups")).into_iter();
        let linked = links.filter_map(|link| self.index(&link, groups.len(), "collider group"));
        let colliders = linked.flat_map(|group| groups[group].iter().copied()).collect();
        Chain {
            name: name.map_or(entry.to_string(), String::from),
            subject: String::new(),
            older_subject: String::new(),
            is_twin: self.value(pointer)["extras"][MARK]["twin_of"].is_number(),
            entry,
            joints: vec![],
            center,
            colliders,
        }
    }

    /// The hit radius that the entry at `pointer` had before a fit, where it has had one.
    pub fn authored_radius(&self, pointer: &str) -> Option<f64> {
        Some(self.value(pointer)["extras"][MARK].get("hitRadius")?.as_f64().unwrap_or(0.0))
    }

    /// False, with a warning, for a node that is a joint already.
    pub fn claim(&mut self, claimed: &mut BTreeSet<usize>, node: usize, pointer: &str) -> bool {
        claimed.insert(node)
            || self.skip(pointer, &format!("node {node} is in an earlier chain")).unwrap_or(false)
    }

    /// Where `below` rests, in the axes of its ancestor `node`.
    pub fn offset(&self, node: usize, below: usize) -> DVec3 {
        let path = lineage(self.nodes, below).take_while(|&at| at != node);
        path.fold(DVec3::ZERO, |point, at| self.nodes[at].local.affine().transform_point3(point))
    }
}
