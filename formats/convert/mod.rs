//! What the readers of OBJ, STL, FBX and COLLADA share. Each describes its file as a [`Scene`], in the
//! file's own units and axes, and [`import`] does the rest.

mod budget;
mod import;
mod mesh;
mod normalise;
mod references;
mod scene;
mod text;
mod textures;
mod triangulate;
mod write;

pub use budget::Budget;
pub use import::import;
pub use mesh::{MeshBuilder, Vertex};
pub use references::find_file;
pub use scene::{Material, Node, Omission, Scene, Z_UP};
pub use text::{decode, refuse_placeholder};
pub use textures::Textures;
