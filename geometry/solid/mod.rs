//! The one definition of solid and air, for the cook, the audit and the mass.
//!
//! Art comes in as triangles, however they are wound, doubled or left open. Out comes a watertight
//! boundary, so that a point is solid where a ray from it leaves more faces than it enters.
//!
//! 1. `stitch` joins triangles along their edges, across hairline cracks and T-junctions.
//! 2. `shell` gathers them into shells, winds each outward, and spans its openings with `cap`s.
//! 3. `classify` decides which shells are solid, which are cavities, and which only bound air.
//!
//! The generalised winding number (Jacobson et al. 2013) is not used: it passes a half inside a room, a
//! pipe and a bucket, which is where the player stands.

mod adjacency;
mod cap;
mod classify;
mod shell;
mod stitch;
mod surroundings;

use std::sync::Arc;

use glam::DVec3;

use crate::{Aabb, Surface, Triangle};

pub use classify::Circumstances;
pub use shell::Shells;
pub use surroundings::{Inside, Neighbour, Surroundings};

/// One triangle of art.
#[derive(Clone, Copy)]
pub struct Face {
    pub triangle: Triangle,
    /// Its material is drawn from behind too.
    pub is_double_sided: bool,
    /// The piece that it belongs to, counted among those that are looked at together.
    pub piece: u32,
}

pub struct Solid {
    /// Watertight. Shells that overlap are all there, each facing away from its own inside.
    boundary: Arc<Surface>,
    /// The parts of the boundary that the art does not draw, such as the underside of a rock.
    undrawn: Vec<Triangle>,
    /// All that spans an opening: those, and what closes a pinhole or lies against other art.
    caps: Surface,
    /// As `boundary`, without the cavities of what moves. `None` where there are no such.
    without_cavities: Option<Surface>,
    lumps: Vec<Lump>,
    has_turned_faces: bool,
    /// In order: the faces of shells that look outward and hold air all the same.
    hollowed: Vec<u32>,
}

/// A solid that convex shapes can be cut from on its own: one shell or, where there is a cavity to keep
/// free, all of them.
#[derive(Default)]
pub struct Lump {
    /// The faces of the art, by their index and with whether they look into it.
    pub faces: Vec<(u32, bool)>,
    pub caps: Vec<Triangle>,
    /// Watertight. `None` where that is just its faces, as the art has them.
    pub boundary: Option<Vec<Triangle>>,
}

impl Solid {
    pub fn contains(&self, point: DVec3) -> bool {
        self.boundary.encloses(point)
    }

    pub fn boundary(&self) -> &Surface {
        &self.boundary
    }

    /// The boundary of what a convex shape may fill: the solid, and the sealed cavities of a moving body.
    pub fn fillable(&self) -> &Surface {
        self.without_cavities.as_ref().unwrap_or(&self.boundary)
    }

    pub fn has_fillable_cavity(&self) -> bool {
        self.without_cavities.is_some()
    }

    pub fn undrawn(&self) -> &[Triangle] {
        &self.undrawn
    }

    /// Whether the solid ends at nothing but the art within the region.
    pub fn is_drawn_in(&self, region: Aabb) -> bool {
        self.caps.slots_in(region).next().is_none()
    }

    pub fn lumps(&self) -> &[Lump] {
        &self.lumps
    }

    /// Whether the face has a room behind it, although it may be drawn from the front alone.
    pub fn is_hollow_behind(&self, face: usize) -> bool {
        self.hollowed.binary_search(&(face as u32)).is_ok()
    }

    /// Whether the art has faces that look into the solid that they bound.
    pub fn has_turned_faces(&self) -> bool {
        self.has_turned_faces
    }
}
