//! Hands the names of replaced geoms on to their parts, and repeats each `<pair>` for all the parts.

use std::collections::{BTreeMap, BTreeSet};

use crate::robot::{Link, Refit};
use crate::xml::Tree;

const PAIR_KEYS: [&str; 2] = ["geom1", "geom2"];

#[derive(Default)]
pub struct Names {
    /// Of all geoms.
    taken: BTreeSet<String>,
    /// Those whose pose or shape a sensor or a tendon depends on. They stay on the old geoms.
    pinned: BTreeSet<String>,
    /// Those that a pair refers to, and those that a contact sensor does.
    paired: BTreeSet<String>,
    sensed: BTreeSet<String>,
    /// By the name of an old geom: the parts that stand for it.
    heirs: BTreeMap<String, Vec<String>>,
}

impl Names {
    pub fn of(tree: &Tree) -> Self {
        let mut names = Self::default();
        for element in tree.subtree(Tree::ROOT) {
            let tag = tree[element].tag.as_str();
            let get = |key: &str| tree[element].attributes.get(key).map(String::from);
            let if_geom =
                |kind: &str, key: &str| get(key).filter(|_| get(kind).as_deref() == Some("geom"));
            names.taken.extend(get("name").filter(|_| tag == "geom"));
            names.pinned.extend(
                [get("geom"), if_geom("objtype", "objname"), if_geom("reftype", "refname")]
                    .into_iter()
                    .flatten(),
            );
            let list = match tag {
                "pair" => &mut names.paired,
                "contact" => &mut names.sensed,
                _ => &mut names.pinned,
            };
            list.extend(PAIR_KEYS.into_iter().filter_map(get));
        }
        names
    }

    /// Whether anything refers to a geom, by its name as it is written or as a replica has it.
    pub fn is_needed(&self, written: &str, in_full: &str) -> bool {
        written != in_full
            || [&self.pinned, &self.paired, &self.sensed].iter().any(|it| it.contains(written))
    }

    /// A name for each part. That of an old geom goes to the nearest part that has none yet.
    pub fn hand_on(
        &mut self,
        tree: &Tree,
        link: &Link,
        refit: &Refit,
        stem: &str,
        warnings: &mut Vec<String>,
    ) -> Vec<String> {
        let copies = |element: usize| link.solids().filter(|geom| geom.element == element).count();
        let named = link
            .solids()
            .filter_map(|geom| Some((geom, tree[geom.element].attributes.get("name")?)));
        let mut named = Vec::from_iter(named);
        named.sort_by_key(|(_, name)| !self.is_needed(name, name));

        let mut names: Vec<Option<String>> = vec![None; refit.parts.len()];
        let mut heirs = Vec::new();
        for (geom, name) in named {
            let mut by_distance = Vec::from_iter(0..refit.parts.len());
            by_distance.sort_by(|&a, &b| {
                geom.distance_to(&refit.parts[a]).total_cmp(&geom.distance_to(&refit.parts[b]))
            });
            let is_free = !self.pinned.contains(name) && copies(geom.element) == 1;
            let namesake =
                by_distance.iter().copied().find(|&part| is_free && names[part].is_none());
            namesake.into_iter().for_each(|part| names[part] = Some(name.into()));
            let is_its = |part: &usize| {
                link.template_of(&refit.parts[*part]).is_some_and(|it| it.element == geom.element)
            };
            let own = by_distance.iter().copied().filter(is_its);
            let mut parts = Vec::from_iter(namesake.or(by_distance.first().copied()));
            let first = parts.first().copied();
            parts.extend(own.filter(|&part| Some(part) != first));
            if self.sensed.contains(name) && (parts.len() > 1 || namesake.is_none()) {
                warnings.push(format!("a contact sensor on the geom `{name}` misses some of its parts; have it name the body"));
            }
            heirs.push((name, parts));
        }
        let names =
            Vec::from_iter(names.into_iter().map(|name| name.unwrap_or_else(|| self.fresh(stem))));
        for (name, parts) in heirs {
            self.heirs
                .insert(name.into(), parts.into_iter().map(|part| names[part].clone()).collect());
        }
        names
    }

    fn fresh(&mut self, stem: &str) -> String {
        let mut candidates = (0..).map(|number| format!("{stem}_part{number}"));
        candidates.find(|name| self.taken.insert(name.clone())).expect("the numbers never end")
    }

    /// The first of each keeps the pair's name.
    pub fn repeat_pairs(&self, tree: &mut Tree) {
        let pairs = Vec::from_iter(tree.section("contact").filter(|&it| tree[it].tag == "pair"));
        let mut seen = BTreeSet::new();
        let mut repeats = Vec::new();
        for pair in pairs {
            let [first, second] = PAIR_KEYS.map(|key| {
                let name = tree[pair].attributes.get(key).unwrap_or_default();
                self.heirs.get(name).cloned().unwrap_or_else(|| vec![name.into()])
            });
            let mut all =
                first.iter().flat_map(|a| second.iter().map(move |b| [a.clone(), b.clone()]));
            if let Some(geoms) = all.next() {
                seen.insert(BTreeSet::from(geoms.clone()));
                PAIR_KEYS
                    .into_iter()
                    .zip(geoms)
                    .for_each(|(key, name)| tree[pair].attributes.set(key, name));
            }
            repeats.extend(all.map(|geoms| (pair, geoms)));
        }
        for (pair, geoms) in
            repeats.into_iter().filter(|(_, it)| seen.insert(BTreeSet::from(it.clone())))
        {
            let repeat = tree.copy(pair, tree[pair].parent.unwrap_or_default());
            tree[repeat].attributes.remove("name");
            PAIR_KEYS
                .into_iter()
                .zip(geoms)
                .for_each(|(key, name)| tree[repeat].attributes.set(key, name));
        }
    }
}
