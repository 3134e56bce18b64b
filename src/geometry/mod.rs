//! Plain geometry in f64, with no knowledge of files.

mod aabb;
mod bvh;
mod creases;
mod hull;
mod islands;
mod mesh;
mod moments;
mod plane;
mod polygon;
mod polytope;
mod primitive;
mod stretch;
mod surface;
mod transform;
mod triangle;
mod union_find;

pub use aabb::Aabb;
pub use bvh::Bvh;
pub use creases::{Crease, creases};
pub use hull::{convex_hull, reduced_hull};
pub use mesh::{EdgeUse, Mesh};
pub use moments::{Moments, spread_of};
pub use plane::Plane;
pub use polygon::Polygon;
pub use polytope::Polytope;
pub use primitive::Primitive;
pub use stretch::{each_axis_up, greatest_stretch, principal_axes};
pub use surface::{Nearest, Surface};
pub use transform::{Transform, axis_lengths, is_rotation, unit_axes};
pub use triangle::{Triangle, nearest_on_segment};
pub use union_find::UnionFind;
