//! What a rule can call a node by.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Asset;

/// Parts the names where they are stored as one text. It is a control character, which no exporter puts in a name.
const SEPARATOR: &str = "\u{1f}";
/// Marks an extra there.
const EXTRA_MARK: &str = "\u{1e}";

/// The label of a node, a spring or a link, and the names of the groups that it is in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct NodeName {
    pub own: String,
    /// The nearest first.
    pub groups: Vec<String>,
    /// Its own and its groups', each as `key=value`. Of two with one key, only the nearer is there.
    pub extras: Vec<String>,
}

impl NodeName {
    pub fn alone(own: &str) -> Self {
        Self { own: own.into(), groups: Vec::new(), extras: Vec::new() }
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        [&self.own].into_iter().chain(&self.groups).map(String::as_str)
    }
}

impl Asset {
    /// A *group* is a named node above it that has no mesh. A link of a robot is no group of the links beyond it, a joint is none
    /// of what it carries, and neither is a node that a cook has added for a body.
    pub fn name_of(&self, node: usize) -> NodeName {
        let is_added = |above: usize| {
            self.body_of(above).is_some_and(|body| body.node == above && body.subject != above)
        };
        let is_group = |&above: &usize| {
            let is_plain =
                !self.is_robot && !self.nodes[above].is_joint && self.piece_at(above).is_none();
            is_plain && !self.nodes[above].name.is_empty() && !is_added(above)
        };
        let groups = Vec::from_iter(self.lineage(node).skip(1).filter(is_group));
        let mut keys = BTreeSet::new();
        let extras = [&node].into_iter().chain(&groups).flat_map(|&it| &self.nodes[it].extras);
        NodeName {
            own: self.label(node),
            groups: groups.iter().map(|&above| self.label(above)).collect(),
            extras: extras.filter(|extra| keys.insert(extra.split('=').next())).cloned().collect(),
        }
    }
}

impl fmt::Display for NodeName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.own)
    }
}

impl From<String> for NodeName {
    fn from(stored: String) -> Self {
        let mut parts = stored.split(EXTRA_MARK);
        let mut names = parts.next().unwrap_or_default().split(SEPARATOR).map(String::from);
        Self {
            own: names.next().unwrap_or_default(),
            groups: names.collect(),
            extras: parts.map(String::from).collect(),
        }
    }
}

impl From<NodeName> for String {
    fn from(name: NodeName) -> Self {
        [vec![Vec::from_iter(name.all()).join(SEPARATOR)], name.extras].concat().join(EXTRA_MARK)
    }
}
