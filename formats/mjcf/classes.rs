//! Defaults classes. Each starts as a copy of the one that it stands in.

use std::collections::BTreeMap;

use forge_asset::{Locate, OrInvalid, Result};

use crate::xml::{Attributes, Tree};

pub const MAIN: &str = "main";
/// The ways to turn something besides `quat`. Any of the five replaces those of the class.
pub const ORIENTATIONS: [&str; 4] = ["axisangle", "xyaxes", "zaxis", "euler"];
/// Of these, an element may give the first numbers and inherit the rest.
const PARTIAL: [&str; 4] = ["size", "friction", "solref", "solimp"];
const TAGS: [&str; 3] = ["geom", "mesh", "joint"];

/// By class, in the order of [`TAGS`].
pub struct Classes(BTreeMap<String, [Attributes; 3]>);

impl Classes {
    pub fn read(tree: &Tree) -> Result<Self> {
        let mut classes = Self(BTreeMap::from([(MAIN.into(), Default::default())]));
        for section in tree.tagged(Tree::ROOT, "default") {
            classes.add(tree, section, MAIN, classes.0[MAIN].clone())?;
        }
        Ok(classes)
    }

    fn add(
        &mut self,
        tree: &Tree,
        section: usize,
        name: &str,
        mut class: [Attributes; 3],
    ) -> Result<()> {
        for (tag, defaults) in TAGS.into_iter().zip(&mut class) {
            tree.tagged(section, tag).for_each(|it| overlay(defaults, &tree[it].attributes));
        }
        for nested in tree.tagged(section, "default") {
            let name = tree[nested].attributes.required("class").at(|| tree.place(nested))?;
            self.add(tree, nested, name, class.clone())?;
        }
        self.0.insert(name.into(), class);
        Ok(())
    }

    pub fn has(&self, class: &str) -> bool {
        self.0.contains_key(class)
    }

    pub fn defaults(&self, class: &str, tag: &str) -> Result<&Attributes> {
        let found =
            self.0.get(class).or_invalid(|| format!("there is no defaults class `{class}`"))?;
        Ok(&found[TAGS.iter().position(|known| *known == tag).expect("its defaults are read")])
    }

    /// An element's attributes over those of its class, which is `inherited` unless it names one.
    pub fn resolve(&self, tag: &str, own: &Attributes, inherited: &str) -> Result<Attributes> {
        let mut settings = self.defaults(own.get("class").unwrap_or(inherited), tag)?.clone();
        overlay(&mut settings, own);
        Ok(settings)
    }
}

fn overlay(below: &mut Attributes, above: &Attributes) {
    if above.has("quat") || ORIENTATIONS.iter().any(|name| above.has(name)) {
        ORIENTATIONS.iter().for_each(|name| below.remove(name));
    }
    for (name, value) in above.iter() {
        let inherited = below.get(name).filter(|_| PARTIAL.contains(&name)).unwrap_or_default();
        let rest = inherited.split_whitespace().skip(value.split_whitespace().count());
        let merged = rest.fold(value.to_owned(), |text, word| text + " " + word);
        below.set(name, merged);
    }
}
