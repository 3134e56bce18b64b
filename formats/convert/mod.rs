//! What the readers of OBJ, STL, FBX and COLLADA share. Each describes its file as a [`Scene`], in the
//! file's own units and axes, and [`import`] does the rest.

mod budget;
mod buffer;
mod import;
mod mesh;
mod motion;
mod normalise;
mod scene;
mod textures;
mod triangulate;
mod write;

pub use budget::Budget;
pub use import::{Conversion, import};
pub use mesh::{Joint, MOST_OTHER_UV_SETS, MeshBuilder, More, Vertex};
pub use scene::{Animation, Channel, Keys, Material, Node, Omission, Scene, Z_UP};
pub use textures::Textures;
