//! Makes a model self-contained: each asset's file is copied, and named from the model's own folder.

use std::collections::BTreeSet;

use forge_asset::{Locate, Result};

use crate::Files;
use crate::mjcf::compiler::Compiler;
use crate::mjcf::convert::NewMeshes;
use crate::mjcf::read::name_of_asset;
use crate::paths::first_found;
use crate::robot::bundle::Bundle;
use crate::xml::{Attributes, Tree};

const FOLDER_SETTINGS: [&str; 4] = ["assetdir", "meshdir", "texturedir", "strippath"];

/// Those of `freed` that nothing refers to any more, and those that an earlier cook made and that are made again.
pub fn drop_unused_meshes(tree: &mut Tree, mut freed: BTreeSet<String>, new: &NewMeshes) {
    for element in tree.subtree(Tree::ROOT) {
        for key in ["mesh", "objname"] {
            tree[element].attributes.get(key).into_iter().for_each(|name| _ = freed.remove(name));
        }
    }
    for asset in Vec::from_iter(tree.section("asset")) {
        let name = name_of_asset(&tree[asset].attributes).unwrap_or_default();
        if tree[asset].tag == "mesh" && (freed.contains(&name) || new.contains_key(&name)) {
            tree.detach(asset);
        }
    }
}

pub fn gather(
    tree: &mut Tree,
    compiler: &Compiler,
    bundle: &mut Bundle,
    files: &dyn Files,
) -> Result<()> {
    let assets = tree.section("asset").chain(tree.section("deformable"));
    for asset in Vec::from_iter(assets.filter(|&it| tree[it].tag != "model")) {
        let attributes = tree[asset].attributes.clone();
        // A cube map has `fileup` and five more.
        for (key, written) in
            attributes.iter().filter(|(key, path)| key.starts_with("file") && !path.is_empty())
        {
            let found = first_found(&compiler.paths(&tree[asset], written), files);
            let copy = bundle.copy_found(written, found).at(|| tree.place(asset))?;
            copy.into_iter().for_each(|path| tree[asset].attributes.set(key, path));
        }
    }
    for element in Vec::from_iter(tree.tagged(Tree::ROOT, "compiler")) {
        FOLDER_SETTINGS.into_iter().for_each(|name| tree[element].attributes.remove(name));
    }
    Ok(())
}

/// `defaults` are those that a mesh would inherit.
pub fn declare(tree: &mut Tree, meshes: NewMeshes, defaults: &Attributes) {
    let mut section = tree.tagged(Tree::ROOT, "asset").next();
    for (name, file) in meshes {
        let mut mesh = Attributes::from([("name", name), ("file", file)]);
        for (key, neutral) in [("scale", "1 1 1"), ("maxhullvert", "-1")] {
            defaults.get(key).into_iter().for_each(|_| mesh.set(key, neutral));
        }
        let section = *section.get_or_insert_with(|| tree.add(Tree::ROOT, "asset", []));
        tree.add(section, "mesh", mesh);
    }
}
