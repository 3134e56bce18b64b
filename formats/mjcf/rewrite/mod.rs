//! Writes an MJCF model again as one file, with new collision geoms for some bodies and all else as it was.
//!
//! An old geom that is art, that weighs, or that places a sensor or a tendon stays, and collides no more. The new
//! ones weigh nothing. So MuJoCo compiles the same masses and inertias to the last bit, whatever its version.

mod files;
mod names;

use std::collections::BTreeSet;

use forge_asset::Result;

use super::classes::{Classes, MAIN, ORIENTATIONS};
use super::compiler::Compiler;
use super::convert::{NewMeshes, add_exclusions, geom_attributes};
use crate::Files;
use crate::files::beside;
use crate::robot::bundle::Bundle;
use crate::robot::part::Part;
use crate::robot::{Attached, Changes, Dialect, Geom, Link, Refit, Robot, Weight, Written};
use crate::xml::{Attributes, Tree};
use names::Names;

/// What a part takes from the geom that it replaces.
const CONTACT_SETTINGS: [&str; 12] = [
    "contype",
    "conaffinity",
    "condim",
    "priority",
    "friction",
    "solmix",
    "solref",
    "solimp",
    "margin",
    "gap",
    "adhesion",
    "user",
];
/// And these too, if that was not art.
const LOOK_SETTINGS: [&str; 3] = ["group", "rgba", "material"];
/// Beside the orientations, what a class can give that an element cannot take back.
const BINDING_DEFAULTS: [&str; 5] = ["fromto", "mesh", "hfield", "shellinertia", "fluidshape"];
/// The viewer hides both.
const PART_GROUP: &str = "3";
const RETIRED_GROUP: f64 = 4.0;

struct Editor<'a> {
    robot: &'a Robot,
    tree: Tree,
    classes: Classes,
    compiler: Compiler,
    bundle: Bundle,
    names: Names,
    new_meshes: NewMeshes,
    /// Those of the geoms that are gone.
    freed_meshes: BTreeSet<String>,
    blank_class: Option<String>,
}

pub fn rewrite(
    robot: &Robot,
    changes: &Changes,
    bundle: Bundle,
    files: &dyn Files,
) -> Result<Written> {
    let mut editor = Editor {
        robot,
        tree: robot.tree.clone(),
        classes: Classes::read(&robot.tree)?,
        compiler: Compiler::read(&robot.tree)?,
        bundle,
        names: Names::of(&robot.tree),
        new_meshes: NewMeshes::new(),
        freed_meshes: BTreeSet::new(),
        blank_class: None,
    };
    let is_own = |refit: &&Refit| robot.links[refit.link].element < robot.tree.all().len();
    changes.refits.iter().filter(is_own).try_for_each(|refit| editor.refit(refit))?;
    let excluded =
        Vec::from_iter(changes.excluded.iter().map(|it| it.map(|it| editor.name_of(it))));
    let Editor { mut tree, classes, compiler, mut bundle, names, new_meshes, freed_meshes, .. } =
        editor;
    names.repeat_pairs(&mut tree);
    files::drop_unused_meshes(&mut tree, freed_meshes, &new_meshes);
    files::gather(&mut tree, &compiler, &mut bundle, files)?;
    add_exclusions(&mut tree, excluded.into_iter());
    for (number, model) in robot.attached.iter().enumerate() {
        let path = rewrite_attached(robot, model, changes, number, &mut bundle, files)?;
        tree[model.element].attributes.set("file", path);
    }
    files::declare(&mut tree, new_meshes, classes.defaults(MAIN, "mesh")?);
    Ok(bundle.finish(tree.to_bytes()))
}

/// Writes it as a model of its own, in a folder of the bundle, and returns its path.
fn rewrite_attached(
    robot: &Robot,
    model: &Attached,
    changes: &Changes,
    number: usize,
    bundle: &mut Bundle,
    files: &dyn Files,
) -> Result<String> {
    let in_model = |refit: &Refit| {
        let element = robot.links[refit.link].element.checked_sub(model.first_element)?;
        let link = model.robot.links.iter().position(|link| link.element == element)?;
        Some(Refit { link, parts: refit.parts.clone(), provenance: refit.provenance.clone() })
    };
    let refits = changes.refits.iter().filter_map(in_model).collect();
    let name = model.path.rsplit('/').next().unwrap_or_default();
    let own = Changes { refits, ..Changes::default() };
    let written = rewrite(&model.robot, &own, Bundle::new(name), &beside(&model.path, files))?;
    let folder = format!("{}_meshes/model{number}", bundle.stem);
    written.files.into_iter().for_each(|(path, it)| bundle.put(format!("{folder}/{path}"), it));
    bundle.warnings.extend(written.warnings);
    Ok(format!("{folder}/{name}"))
}

impl Editor<'_> {
    /// A body that has no name is given one.
    fn name_of(&mut self, link: usize) -> String {
        let Link { name, element, .. } = &self.robot.links[link];
        let is_own = *element < self.robot.tree.all().len();
        if is_own && link > 0 && !self.tree[*element].attributes.has("name") {
            self.tree[*element].attributes.set("name", name);
        }
        name.clone()
    }

    fn refit(&mut self, refit: &Refit) -> Result<()> {
        let link = &self.robot.links[refit.link];
        let label = format!("a part of {}", link.name);
        let own_name = self.tree[link.element].attributes.get("name").map(String::from);
        let stem = own_name.unwrap_or_else(|| format!("{}_{}", self.bundle.stem, refit.link));
        let names = self.names.hand_on(&self.tree, link, refit, &stem, &mut self.bundle.warnings);
        let siblings = &self.tree[link.element].children;
        let after_geoms =
            siblings.iter().rposition(|&it| self.tree[it].tag == "geom").map_or(0, |it| it + 1);
        for (part, name) in refit.parts.iter().zip(&names).rev() {
            let Some(shape) =
                Part::of_shape(&label, (&part.0, part.1), Dialect::Mjcf, &mut self.bundle.warnings)
            else {
                continue;
            };
            let shape = geom_attributes(&shape, &mut self.bundle, &mut self.new_meshes);
            let settings = self.settings(link, link.template_of(part))?;
            let attributes =
                [("name", name.as_str())].into_iter().chain(shape.iter()).chain(settings.iter());
            let geom = self.tree.add(link.element, "geom", Attributes::from_iter(attributes));
            self.tree.move_to(geom, after_geoms);
        }
        link.solids().for_each(|geom| self.retire(geom, &names));
        self.tree.set_provenance(link.element, &refit.provenance);
        Ok(())
    }

    /// For a part of the link.
    fn settings(&mut self, link: &Link, template: Option<&Geom>) -> Result<Attributes> {
        let above = std::iter::successors(Some(link.element), |&element| self.tree[element].parent);
        let inherited = above.filter_map(|it| self.tree[it].attributes.get("childclass")).next();
        let inherited = inherited.unwrap_or(MAIN).to_owned();
        let mut class = template.map_or(inherited.clone(), |geom| geom.class.clone());
        let defaults = self.classes.defaults(&class, "geom")?;
        if BINDING_DEFAULTS.iter().chain(&ORIENTATIONS).any(|name| defaults.has(name)) {
            class = self.blank_class();
        }
        let mut settings = Attributes::from([("group", PART_GROUP.into())]);
        if class != inherited {
            settings.set("class", class);
        }
        let Some(template) = template else {
            let [own, met] = self.robot.usual_masks().map(|mask| (mask as i32).to_string());
            return Ok(settings.with("contype", own).with("conaffinity", met));
        };
        let looks = if template.is_art { &[][..] } else { &LOOK_SETTINGS };
        for name in CONTACT_SETTINGS.iter().chain(looks) {
            template.settings.get(name).into_iter().for_each(|value| settings.set(name, value));
        }
        Ok(settings)
    }

    /// A class that is declared before all others inherits nothing.
    fn blank_class(&mut self) -> String {
        let Self { tree, classes, bundle, blank_class, .. } = self;
        let declare = || {
            let name = format!("{}_parts", bundle.stem);
            if !classes.has(&name) {
                let section = tree.add(Tree::ROOT, "default", []);
                tree.add(section, "default", [("class", name.clone())]);
                tree.move_to(section, 0);
            }
            name
        };
        blank_class.get_or_insert_with(declare).clone()
    }

    /// `taken` are the names of the new parts.
    fn retire(&mut self, geom: &Geom, taken: &[String]) {
        let attributes = &mut self.tree[geom.element].attributes;
        if attributes.get("name").is_some_and(|name| taken.iter().any(|it| it == name)) {
            attributes.remove("name");
        }
        let is_named =
            attributes.get("name").is_some_and(|name| self.names.is_needed(name, &geom.name));
        let has_drag = geom.settings.get("fluidshape") == Some("ellipsoid");
        if !(geom.is_art || geom.weight != Weight::None || is_named || has_drag) {
            self.freed_meshes.extend(geom.settings.get("mesh").map(String::from));
            return self.tree.detach(geom.element);
        }
        attributes.set("contype", "0");
        attributes.set("conaffinity", "0");
        if !geom.is_art {
            attributes.set("rgba", "0 0 0 0");
            let weighs = |group: f64| self.compiler.weighing_groups.contains(&group);
            if weighs(geom.settings.number("group").ok().flatten().unwrap_or_default())
                == weighs(RETIRED_GROUP)
            {
                attributes.set("group", RETIRED_GROUP.to_string());
            }
        }
    }
}
