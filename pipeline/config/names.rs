//! The names in a model that rules can match.

use std::collections::{BTreeMap, BTreeSet};

use forge_asset::{Asset, NodeName};
use forge_formats::robot::Robot;
use serde::{Deserialize, Serialize};

/// By the name of each visible node and each spring, the labels of its materials. An empty one stands for
/// faces that have none.
#[derive(Default, Serialize, Deserialize)]
pub struct ModelNames(BTreeMap<NodeName, BTreeSet<String>>);

impl ModelNames {
    pub fn of_robot(robot: &Robot) -> Self {
        let drawn = robot.links.iter().filter(|link| link.art().next().is_some());
        Self(
            drawn
                .map(|link| (NodeName::alone(&link.name), BTreeSet::from([String::new()])))
                .collect(),
        )
    }

    pub fn of(asset: &Asset) -> Self {
        let mut names = BTreeMap::<NodeName, BTreeSet<String>>::new();
        for piece in asset.first_instances() {
            let labels = asset.materials_of(piece).map(|label| label.unwrap_or_default().into());
            names.entry(asset.name_of(piece.node)).or_default().extend(labels);
        }
        for chain in asset.avatar.iter().flat_map(|avatar| &avatar.chains) {
            names.entry(NodeName::alone(&chain.name)).or_default().insert(String::new());
        }
        Self(names)
    }

    /// Each node with each of its materials.
    pub fn pairs(&self) -> impl Iterator<Item = (&NodeName, Option<&str>)> {
        self.0.iter().flat_map(|(node, materials)| {
            let labels =
                materials.iter().map(|label| Some(label.as_str()).filter(|it| !it.is_empty()));
            labels.map(move |label| (node, label))
        })
    }

    pub fn nodes(&self) -> Vec<&str> {
        Vec::from_iter(BTreeSet::from_iter(self.0.keys().flat_map(NodeName::all)))
    }

    pub fn extras(&self) -> Vec<&str> {
        Vec::from_iter(BTreeSet::from_iter(
            self.0.keys().flat_map(|node| &node.extras).map(String::as_str),
        ))
    }

    pub fn materials(&self) -> Vec<&str> {
        Vec::from_iter(BTreeSet::from_iter(self.pairs().filter_map(|(_, material)| material)))
    }
}
