//! Geometry that knows no asset and no file: meshes and hulls, solid and air, and proven distances.
//!
//! Internal to `asset-forge`. The public interface is the command line and the files.

mod aabb;
mod art;
mod bvh;
mod creases;
mod directions;
pub mod distance;
pub mod fitting;
mod hull;
mod islands;
mod junctions;
mod key;
pub mod lanes;
mod medial;
mod mesh;
mod moments;
mod neighbours;
mod openings;
mod passages;
mod percentile;
mod plane;
mod polygon;
mod polytope;
mod primitive;
mod shell_labels;
pub mod solid;
mod stretch;
mod surface;
mod transform;
mod triangle;
mod union_find;
mod wide_tree;

pub use aabb::Aabb;
pub use art::Art;
pub use bvh::Bvh;
pub use creases::{Crease, creases};
pub use directions::{Directions, quasirandom};
pub use hull::{convex_hull, reduced_hull};
pub use junctions::Junctions;
pub use key::position_key;
pub use medial::spread_over;
pub use mesh::{EdgeUse, Mesh};
pub use moments::{Moments, spread_of};
pub use openings::{Opening, Shadow};
pub use passages::{Leg, MOST_LEGS, Passages};
pub use percentile::percentile;
pub use plane::Plane;
pub use polygon::Polygon;
pub use polytope::Polytope;
pub use primitive::Primitive;
pub use stretch::{each_axis_up, greatest_stretch, principal_axes};
pub use surface::{Nearest, Surface};
pub use transform::{Transform, axis_lengths, is_rotation, unit_axes};
pub use triangle::{Triangle, nearest_on_segment};
pub use union_find::UnionFind;
