//! Linear blend skinning, as glTF defines it: a vertex is at Σ wᵢ Mᵢ pᵢ, where Mᵢ is the world matrix of a
//! node, and pᵢ the vertex times that node's inverse bind matrix, which is worked out once.

use forge_geometry::{Nearest, Surface, Triangle};
use glam::{Affine3A, DVec3};

use super::garment::Garment;
use super::vertex::Vertex;

/// An avatar's visible mesh, split into a body and the garments that springs swing against it.
pub struct Skinned {
    pub vertices: Vec<Vertex>,
    /// For each piece of the asset and each vertex of its mesh: its index in `vertices`, if it is shown.
    pub welded: Vec<Vec<Option<u32>>>,
    /// Without the forearms and the hands.
    pub body: Vec<[u32; 3]>,
    /// Those, which pass through a skirt whatever its colliders are.
    pub arms: Vec<[u32; 3]>,
    pub garments: Vec<Garment>,
    /// For each vertex of a garment, the chain that swings it most.
    pub swung_by: Vec<Option<usize>>,
    /// All the other triangles: stiff hair, eyes, and what is worn on the head.
    pub headwear: Vec<[u32; 3]>,
}

impl Skinned {
    /// The triangles `faces` in a pose.
    pub fn surface(&self, faces: &[[u32; 3]], worlds: &[Affine3A]) -> Surface {
        let mut posed = vec![None; self.vertices.len()];
        let mut corner = |vertex: u32| {
            *posed[vertex as usize]
                .get_or_insert_with(|| self.vertices[vertex as usize].position(worlds).as_dvec3())
        };
        Surface::new(faces.iter().map(|&[a, b, c]| Triangle([corner(a), corner(b), corner(c)])))
    }

    /// Whether anything swings against a body.
    pub fn can_clip(&self) -> bool {
        !self.garments.is_empty() && !self.body.is_empty()
    }
}

/// The way out of `body` for a point that is inside it: the nearest point of its surface. Inside is by
/// winding number, as pseudonormals gave false depths of 290 to 577 mm on an open mesh.
pub fn way_out(body: &Surface, point: DVec3) -> Option<Nearest> {
    body.seems_to_contain(point).then(|| body.nearest(point, 0))
}
