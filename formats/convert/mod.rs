//! What the readers of OBJ, STL, FBX and COLLADA share. Each describes its file as a [`Scene`], in the
//! file's own units and axes, and [`import`] does the rest.

mod budget;
mod import;
mod mesh;
mod normalise;
mod scene;
mod textures;
mod triangulate;
mod write;

pub use budget::Budget;
pub use import::import;
pub use mesh::{MeshBuilder, Vertex};
pub use scene::{Material, Node, Omission, Scene, Z_UP};
pub use textures::Textures;
