//! MoveIt's SRDF, which says for a URDF what MJCF's `<exclude>` does.

use std::collections::BTreeSet;

use crate::robot::Robot;
use crate::robot::bundle::Bundle;
use crate::xml::Tree;

/// Only for a robot that has pairs to leave out. Each link and its parent are listed too, so that a planner needs no other file.
pub fn add_srdf(robot: &Robot, excluded: &BTreeSet<[usize; 2]>, bundle: &mut Bundle) {
    let excluded = &robot.excluded | excluded;
    if excluded.is_empty() {
        return;
    }
    let name = if robot.name.is_empty() { &bundle.stem } else { &robot.name };
    let mut tree = Tree::new("robot", [("name", name.clone())].into());
    let links = robot.links.iter().enumerate().filter(|(_, link)| link.parent != 0);
    let adjacent = BTreeSet::from_iter(links.map(|(index, link)| [link.parent, index]));
    for pair in &adjacent | &excluded {
        let reason = if adjacent.contains(&pair) { "Adjacent" } else { "Default" };
        let [first, second] = pair.map(|link| robot.links[link].name.clone());
        let attributes = [("link1", first), ("link2", second), ("reason", reason.into())];
        tree.add(Tree::ROOT, "disable_collisions", attributes);
    }
    bundle.put(format!("{}.srdf", bundle.stem), tree.to_bytes());
}
