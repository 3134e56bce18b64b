//! Puts the content of each included file in the place of its `<include>`.

use std::collections::BTreeSet;

use forge_asset::{Locate, Result, limits, require};

use crate::Files;
use crate::paths::{first_found, folder_of, joined, normalised};
use crate::xml::Tree;

pub fn expand(tree: &mut Tree, files: &dyn Files) -> Result<()> {
    let mut included = BTreeSet::new();
    let mut pending = vec![(Tree::ROOT, 0)];
    while let Some((parent, depth)) = pending.pop() {
        limits::XML_DEPTH.check(depth)?;
        let mut waiting = std::mem::take(&mut tree[parent].children);
        waiting.reverse();
        while let Some(child) = waiting.pop() {
            if tree[child].tag == "include" {
                let place = tree.place(child);
                let root = load(tree, child, files, &mut included).at(|| place)?;
                waiting.extend(tree[root].children.iter().rev());
            } else {
                tree[child].parent = Some(parent);
                tree[parent].children.push(child);
                pending.push((child, depth + 1));
            }
        }
    }
    Ok(())
}

/// Returns the root of the file. It is sought from the model's folder, and then from that of the file which names it.
fn load(
    tree: &mut Tree,
    include: usize,
    files: &dyn Files,
    included: &mut BTreeSet<String>,
) -> Result<usize> {
    let written = tree[include].attributes.required("file")?.replace('\\', "/");
    let paths = [written.clone(), joined(folder_of(&tree[include].file), &written)];
    let (path, bytes) = first_found(&paths, files).at(|| &written)?;
    require!(
        included.insert(normalised(&path)),
        "{written} is included twice, which MuJoCo refuses too"
    );
    tree.load(&bytes, &path).at(|| &written)
}
