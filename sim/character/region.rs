//! The skin of one bone.

use std::collections::BTreeMap;

use glam::DVec3;

/// The skin that one bone has the most say over, at rest.
#[derive(Clone, Default)]
pub struct Region {
    /// Its vertices, and the places on its edges where another bone takes over.
    pub points: Vec<DVec3>,
    pub area: f64,
    /// The integrals of position and of the normal over it.
    pub(super) moment: DVec3,
    pub facing: DVec3,
}

/// By bone.
pub type Regions = BTreeMap<usize, Region>;

impl Region {
    pub fn centre(&self) -> DVec3 {
        self.moment / self.area
    }

    pub fn absorb(&mut self, other: Self) {
        self.points.extend(other.points);
        self.area += other.area;
        self.moment += other.moment;
        self.facing += other.facing;
    }
}
