//! The mesh files that a model names, even one that forge declines to read.

use super::includes;
use crate::Files;
use crate::mjcf::compiler::Compiler;
use crate::xml::{Element, Tree};

/// Each path at which one may be, from the model's folder. The included files are added to the `tree`, as far as they can be read.
pub fn mesh_paths(tree: &mut Tree, files: &dyn Files) -> Vec<String> {
    _ = includes::expand(tree, files);
    let Ok(compiler) = Compiler::read(tree) else { return Vec::new() };
    let meshes = tree.all().iter().filter(|it| matches!(it.tag.as_str(), "mesh" | "flexcomp"));
    let paths = |mesh: &Element| Some(compiler.paths(mesh, mesh.attributes.get("file")?));
    meshes.filter_map(paths).flatten().collect()
}
