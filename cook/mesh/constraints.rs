//! What a collapse must keep, besides its distance from the art.

use forge_geometry::Mesh;
use glam::DVec3;

use super::borders::{Freedom, freedoms};
use super::facing::Facing;
use super::limits::ToleranceMap;

#[derive(Clone)]
pub struct Constraints {
    /// For each vertex.
    pub freedoms: Vec<Freedom>,
    /// Without it, faces may tip over and fold.
    pub facing: Option<Facing>,
    /// The distance that rounding to f32 can account for, in metres.
    pub rounding: f64,
}

impl Constraints {
    /// Without `ups`, the verticals of the mesh's instances, only what `map` fixes is kept.
    pub fn new(mesh: &Mesh, ups: Option<&[DVec3]>, map: &dyn ToleranceMap, rounding: f64) -> Self {
        let mut freedoms = match ups {
            Some(ups) => freedoms(mesh, ups, rounding, !map.knows_ports()),
            None => vec![Freedom::Free; mesh.vertices.len()],
        };
        for (freedom, &vertex) in freedoms.iter_mut().zip(&mesh.vertices) {
            if map.is_fixed(vertex) {
                *freedom = Freedom::Fixed;
            }
        }
        Self { freedoms, facing: ups.map(|ups| Facing::of(mesh, ups)), rounding }
    }

    /// After a collapse, the kept vertex is bound by whatever bound either end.
    pub fn merge(&mut self, kept: u32, removed: u32) {
        let of_removed = self.freedoms[removed as usize].clone();
        let of_kept = &mut self.freedoms[kept as usize];
        if of_removed.degrees() < of_kept.degrees() {
            *of_kept = of_removed;
        }
        if let Some(facing) = &mut self.facing {
            facing.merge(kept, removed);
        }
    }
}
