//! `<attach>`, which copies bodies from another model. That model has its own defaults, units and folders, so it is read as a robot
//! of its own, and its links are grafted on.

use std::collections::{BTreeMap, BTreeSet};

use forge_asset::{Locate, OrInvalid, Result, require};
use glam::DAffine3;

use crate::Files;
use crate::files::beside;
use crate::mjcf::compiler::Compiler;
use crate::paths::first_found;
use crate::robot::{Attached, Link};
use crate::xml::{Attributes, Tree};

/// A scene holds a robot, which holds a hand, which holds a sensor. More is a model that attaches itself.
const MOST_DEPTH: usize = 6;

#[derive(Default)]
pub struct Attachments {
    pub models: Vec<Attached>,
    /// Of the grafted links, as their own models have them.
    pub excluded: BTreeSet<[usize; 2]>,
    pub paired: BTreeSet<[usize; 2]>,
    /// Indices into `models`.
    by_name: BTreeMap<String, usize>,
}

/// Where an `<attach>` stands.
pub struct Socket<'a> {
    pub link: usize,
    /// In the link.
    pub frame: DAffine3,
    /// What replicas add to names.
    pub suffix: &'a str,
}

impl Attachments {
    pub fn read(tree: &Tree, compiler: &Compiler, files: &dyn Files, depth: usize) -> Result<Self> {
        let mut all = Self::default();
        let mut first_element = tree.all().len();
        for element in tree.section("asset").filter(|&it| tree[it].tag == "model") {
            let attributes = &tree[element].attributes;
            let load = || {
                require!(depth < MOST_DEPTH, "models are attached to each other in a circle");
                let written = attributes.required("file")?;
                let (path, bytes) =
                    first_found(&compiler.paths(&tree[element], written), files).at(|| written)?;
                let own = Tree::parse(&bytes).at(|| written)?;
                let robot =
                    super::describe(own, &beside(&path, files), depth + 1).at(|| written)?;
                Ok(Attached { element, path, robot, first_element })
            };
            let model: Attached = load().at(|| tree.place(element))?;
            first_element += model.robot.element_count();
            let name = attributes.get("name").unwrap_or(&model.robot.name);
            all.by_name.insert(name.into(), all.models.len());
            all.models.push(model);
        }
        Ok(all)
    }

    /// Adds the named body and all under it to the `links`. Without a name, it adds all the bodies of the model's world.
    pub fn graft(&mut self, own: &Attributes, socket: Socket, links: &mut Vec<Link>) -> Result<()> {
        own.require_known("attach", "body model prefix")?;
        let name = own.required("model")?;
        let found =
            self.by_name.get(name).or_invalid(|| format!("there is no <model> named `{name}`"))?;
        let Attached { robot, first_element, .. } = &self.models[*found];
        let top = match own.get("body") {
            None => 0,
            Some(body) => (robot.links.iter().position(|link| link.name == body))
                .or_invalid(|| format!("the model `{name}` has no body named `{body}`"))?,
        };
        let above = &robot.links[robot.links[top].parent];
        let to_world = links[socket.link].world * socket.frame * above.world.inverse();
        let renamed = |name: &mut String| {
            if !name.is_empty() {
                *name = format!("{}{name}{}", own.get("prefix").unwrap_or_default(), socket.suffix);
            }
        };
        let mut copies = BTreeMap::new();
        for (index, source) in robot.links.iter().enumerate().skip(top) {
            let parent = if index == top { Some(&socket.link) } else { copies.get(&source.parent) };
            let Some(&parent) = parent else { continue };
            let mut link = Link {
                parent,
                world: to_world * source.world,
                element: first_element + source.element,
                ..source.clone()
            };
            renamed(&mut link.name);
            link.joints.iter_mut().for_each(|joint| renamed(&mut joint.name));
            link.geoms.iter_mut().for_each(|geom| renamed(&mut geom.name));
            copies.insert(index, links.len());
            links.push(link);
        }
        let copied = |[a, b]: &[usize; 2]| Some([*copies.get(a)?, *copies.get(b)?]);
        self.excluded.extend(robot.excluded.iter().filter_map(copied));
        self.paired.extend(robot.paired.iter().filter_map(copied));
        Ok(())
    }
}
