//! MJCF to a [`Robot`]. Whatever places a shape and is not understood is refused by name.

mod assets;
mod attach;
mod bodies;
mod geoms;
mod includes;
mod outline;
mod roles;

use std::collections::BTreeMap;

use forge_asset::{Locate, Result, decline, require};

use super::classes::Classes;
use super::compiler::Compiler;
use super::write::{NAMESPACE_END, PROVENANCE_PREFIX};
use crate::Files;
use crate::robot::{Dialect, Link, Mimic, Robot};
use crate::xml::Tree;

use attach::Attachments;

pub(super) use assets::name_of_asset;
pub(crate) use outline::mesh_paths;

/// The sections that say more than links and joints do.
const EXTRAS: [&str; 4] = ["actuator", "equality", "sensor", "tendon"];
const OTHER_SECTIONS: &str = "asset compiler contact custom default deformable extension keyframe option size statistic visual worldbody";

/// `depth` counts the models that it is attached to.
pub fn describe(mut tree: Tree, files: &dyn Files, depth: usize) -> Result<Robot> {
    includes::expand(&mut tree, files)?;
    refuse_unread(&tree)?;
    let compiler = Compiler::read(&tree)?;
    let classes = Classes::read(&tree)?;
    let mut attachments = Attachments::read(&tree, &compiler, files, depth)?;
    let mut links = bodies::read(&tree, &compiler, &classes, &mut attachments, files)?;

    let name = tree[Tree::ROOT].attributes.get("model").unwrap_or_default().to_owned();
    let mut robot = Robot::new(&name, Dialect::Mjcf, Tree::default());
    Attachments { models: robot.attached, excluded: robot.excluded, paired: robot.paired, .. } =
        attachments;
    read_contacts(&tree, &mut links, &mut robot);
    read_motions(&tree, &mut robot)?;
    roles::assign(&mut links);
    read_provenance(&tree, &name, &mut links);
    robot.links = bodies::with_terrain_apart(links);
    let flags = tree.section("option").filter_map(|flag| tree[flag].attributes.get("filterparent"));
    robot.filters_parents = flags.last() != Some("disable");
    let is_used = |tag: &&str| tree.section(tag).next().is_some();
    robot.extras = EXTRAS.into_iter().filter(is_used).map(String::from).collect();
    if tree.section("asset").chain(tree.section("deformable")).any(|it| tree[it].tag == "skin") {
        robot.warnings.push("a <skin> belongs to no one body, and is not measured".into());
    }
    robot.tree = tree;
    Ok(robot.finish())
}

fn refuse_unread(tree: &Tree) -> Result<()> {
    for section in tree.children(Tree::ROOT) {
        let tag = tree[section].tag.as_str();
        require!(
            OTHER_SECTIONS.split(' ').chain(EXTRAS).any(|known| known == tag),
            "{}: <{tag}> is no section of MJCF; if this is a part of a model, name the file that includes it",
            tree.place(section)
        );
    }
    if let Some(flex) = tree.section("deformable").find(|&it| tree[it].tag == "flex") {
        decline!(
            "{}: forge does not read <flex>, as it measures rigid shapes alone",
            tree.place(flex)
        );
    }
    Ok(())
}

/// Its keyframes, and the joints that follow others. Of a polynomial, only the straight part is kept.
fn read_motions(tree: &Tree, robot: &mut Robot) -> Result<()> {
    for key in tree.section("keyframe") {
        robot.keyframes.push(tree[key].attributes.list("qpos").at(|| tree.place(key))?);
    }
    for equality in tree.section("equality").filter(|&it| tree[it].tag == "joint") {
        let attributes = &tree[equality].attributes;
        let [Some(follower), Some(leader)] = ["joint1", "joint2"].map(|it| attributes.get(it))
        else {
            continue;
        };
        let [offset, multiplier] =
            attributes.leading("polycoef", [0.0, 1.0]).at(|| tree.place(equality))?;
        robot
            .equalities
            .push((follower.into(), Mimic { leader: leader.into(), multiplier, offset }));
    }
    Ok(())
}

/// A geom that a `<pair>` names collides, whatever its masks.
fn read_contacts(tree: &Tree, links: &mut [Link], robot: &mut Robot) {
    let mut bodies = BTreeMap::new();
    let mut geoms = BTreeMap::new();
    for (index, link) in links.iter().enumerate() {
        bodies.insert(link.name.clone(), index);
        geoms.extend(link.geoms.iter().enumerate().map(|(at, it)| (it.name.clone(), (index, at))));
    }
    for contact in tree.section("contact") {
        let name = |key: &str| tree[contact].attributes.get(key);
        if let [Some(&a), Some(&b)] = ["body1", "body2"].map(|key| bodies.get(name(key)?)) {
            robot.excluded.insert([a.min(b), a.max(b)]);
        }
        if let [Some(&a), Some(&b)] = ["geom1", "geom2"].map(|key| geoms.get(name(key)?)) {
            robot.paired.insert([a.0.min(b.0), a.0.max(b.0)]);
            [a, b].into_iter().for_each(|(link, at)| links[link].geoms[at].is_collision = true);
        }
    }
}

/// The MJCF of a plain model has it in custom texts, and has the model's name before each body's own.
fn read_provenance(tree: &Tree, model: &str, links: &mut [Link]) {
    let texts = tree.section("custom").filter_map(|text| {
        let attributes = &tree[text].attributes;
        Some((attributes.get("name")?.strip_prefix(PROVENANCE_PREFIX)?, attributes.get("data")?))
    });
    let texts = BTreeMap::from_iter(texts);
    for link in links {
        let Some(text) = texts.get(link.name.as_str()) else { continue };
        link.provenance = link.provenance.take().or_else(|| serde_json::from_str(text).ok());
        if let Some(own) =
            link.name.strip_prefix(model).and_then(|it| it.strip_prefix(NAMESPACE_END))
        {
            link.name = own.into();
        }
    }
}
