//! Linear blend skinning, as glTF defines it: a vertex is at Σ wᵢ Mᵢ pᵢ, where Mᵢ is the world matrix of a
//! node, and pᵢ the vertex times that node's inverse bind matrix, which is worked out once.

use forge_asset::geometry::{Nearest, Surface, Triangle};
use glam::{Affine3A, DVec3, Vec3A};
use smallvec::SmallVec;

use crate::pose::FinalPose;

/// An avatar's visible vertices, split into a body and what springs swing against it.
pub struct Skinned {
    pub vertices: Vec<Vertex>,
    /// Without the forearms and the hands.
    pub body: Vec<[u32; 3]>,
    /// Those, which pass through a skirt whatever its colliders are.
    pub arms: Vec<[u32; 3]>,
    /// All the other triangles: hair, cloth that sways, and what is worn on the head.
    pub worn: Vec<[u32; 3]>,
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
    /// Into [`Skinned::vertices`].
    pub vertex: usize,
    pub chain: usize,
}

impl Influence {
    /// Its term of the sum.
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

/// The way out of `body` for a point that is inside it: the nearest point of its surface. Inside is by
/// winding number, as pseudonormals gave false depths of 290 to 577 mm on an open mesh.
pub fn way_out(body: &Surface, point: DVec3) -> Option<Nearest> {
    body.seems_to_contain(point).then(|| body.nearest(point, 0))
}
