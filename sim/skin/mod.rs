//! Skinning, and how deep cloth and hair sink into the body.

mod flesh;
mod split;
mod survey;

use forge_asset::geometry::{Nearest, Surface, Triangle};
use glam::{Affine3A, DVec3, Vec3A};
use smallvec::SmallVec;

pub use flesh::Flesh;
pub use survey::{CLIPPED, Clipping, Survey, Take, rest_drift};

use crate::pose::FinalPose;

/// An avatar's visible vertices, split into a body and what springs swing against it.
pub struct Skinned {
    pub vertices: Vec<Vertex>,
    pub body: Vec<[u32; 3]>,
    /// Mostly moved by springs, and outside the body at rest.
    pub driven: Vec<Driven>,
}

#[derive(Clone)]
pub struct Vertex {
    pub rest: Vec3A,
    /// The heaviest first.
    pub influences: SmallVec<[Influence; 2]>,
}

#[derive(Clone, Copy)]
pub struct Influence {
    pub node: usize,
    pub weight: f32,
    /// The vertex in the node's axes.
    pub local: Vec3A,
}

#[derive(Clone, Copy)]
pub struct Driven {
    pub vertex: usize,
    pub chain: usize,
}

impl Influence {
    #[inline]
    pub fn share(&self, world: &Affine3A) -> Vec3A {
        world.transform_point3a(self.local) * self.weight
    }
}

impl Vertex {
    pub fn position(&self, pose: &FinalPose) -> Vec3A {
        self.influences.iter().map(|influence| influence.share(&pose.world(influence.node))).sum()
    }
}

impl Skinned {
    /// The triangles `faces`, which are the body's or stand for them, in a pose.
    pub fn surface(&self, faces: &[[u32; 3]], pose: &FinalPose) -> Surface {
        let mut posed = vec![None; self.vertices.len()];
        let mut corner = |vertex: u32| {
            *posed[vertex as usize]
                .get_or_insert_with(|| self.vertices[vertex as usize].position(pose).as_dvec3())
        };
        Surface::new(faces.iter().map(|&[a, b, c]| Triangle([corner(a), corner(b), corner(c)])))
    }
}

/// The way out of `body` for a point that is inside it.
pub fn way_out(body: &Surface, point: DVec3) -> Option<Nearest> {
    body.contains(point).then(|| body.nearest(point, 0))
}
