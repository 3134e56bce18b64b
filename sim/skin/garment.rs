//! Garments, and samples that are spread over them by area.
//!
//! A count of vertices hides a thigh that passes through a coarse skirt behind the dense hair of the same avatar:
//! on one dress that was 54 of 8,751 clipped vertices. So each garment is measured alone, and by area.

use glam::{Affine3A, Vec3A};

use super::vertex::Vertex;

/// All the hair, or one piece of clothing: chains that share a name or a triangle, and what they move.
pub struct Garment {
    pub name: String,
    pub is_hair: bool,
    /// Indices into the avatar's chains, with every chain of each of their springs.
    pub chains: Vec<usize>,
    pub faces: Vec<[u32; 3]>,
    /// Those that are outside the body at rest. What starts inside is meant to be there.
    pub samples: Vec<Sample>,
    /// In square metres.
    pub area_per_sample: f64,
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub face: [u32; 3],
    /// Barycentric.
    pub shares: [f32; 3],
    /// The chain that mostly moves it.
    pub chain: usize,
}

impl Sample {
    pub fn corners(&self, vertices: &[Vertex], worlds: &[Affine3A]) -> [Vec3A; 3] {
        self.face.map(|vertex| vertices[vertex as usize].position(worlds))
    }

    pub fn among(&self, [a, b, c]: [Vec3A; 3]) -> Vec3A {
        a * self.shares[0] + b * self.shares[1] + c * self.shares[2]
    }

    pub fn position(&self, vertices: &[Vertex], worlds: &[Affine3A]) -> Vec3A {
        self.among(self.corners(vertices, worlds))
    }
}
