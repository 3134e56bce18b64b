//! Finds the links whose art is the same or mirrored. They share their parts, so that a robot's left behaves as its right does.

use std::collections::BTreeMap;

use forge_asset::{Provenance, Shape};
use forge_formats::robot::{Geom, Link, Robot};
use forge_geometry::Surface;
use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use crate::Asked;
use crate::goal::LEAST_ERROR_SHARE;
use crate::search::DEFAULT_HULL_VERTICES;

/// Of the diagonal. CAD tools facet a part and its mirror image each on its own, and they then lie about this far apart.
const FACETING_SHARE: f64 = 3e-3;

pub struct Family {
    /// Each link with the map from the axes of the first to its own.
    pub members: Vec<(usize, DAffine3)>,
    pub asked: Asked,
    /// In the axes of the first.
    pub parts: Vec<(Shape, DAffine3)>,
    pub provenance: Provenance,
    /// Its parts are no longer those that were proven.
    pub is_reshaped: bool,
}

impl Family {
    pub fn first(&self) -> usize {
        self.members[0].0
    }

    pub fn most_vertices(&self) -> usize {
        self.asked.hull_vertices.unwrap_or(DEFAULT_HULL_VERTICES)
    }

    /// Whether its art must lie within its parts.
    pub fn encloses(&self) -> bool {
        self.asked.encloses || self.asked.spheres.is_some()
    }

    /// Whether its parts need only be as near as they can.
    pub fn has_latitude(&self) -> bool {
        self.asked.tolerance.0.is_none() && !self.encloses()
    }
}

/// In the link's axes.
pub fn art_of(link: &Link) -> Surface {
    let meshes = Vec::from_iter(link.art().map(Geom::drawn));
    Surface::new(meshes.iter().flat_map(|mesh| mesh.triangles()))
}

/// They have no parts yet.
pub fn families(robot: &Robot, cooked: &BTreeMap<usize, Asked>) -> Vec<Family> {
    let art: BTreeMap<usize, Surface> =
        cooked.par_iter().map(|(&link, _)| (link, art_of(&robot.links[link]))).collect();
    let mut families: Vec<Family> = Vec::new();
    for (&link, &asked) in cooked {
        let kin = families.iter_mut().filter(|it| it.asked == asked).find_map(|family| {
            let share =
                if family.has_latitude() { FACETING_SHARE } else { LEAST_ERROR_SHARE / 100.0 };
            Some((likeness(&art[&family.first()], &art[&link], share)?, family))
        });
        match kin {
            Some((map, family)) => family.members.push((link, map)),
            None => families.push(Family {
                members: vec![(link, DAffine3::IDENTITY)],
                asked,
                parts: Vec::new(),
                provenance: Provenance::default(),
                is_reshaped: false,
            }),
        }
    }
    families
}

/// A shift, with any of the axes reversed, that takes each corner of either to within this share of the other.
fn likeness(from: &Surface, to: &Surface, share: f64) -> Option<DAffine3> {
    let reach = share * from.bounds().diagonal();
    if from.is_empty() || to.is_empty() || from.bounds().size().distance(to.bounds().size()) > reach
    {
        return None;
    }
    let lies_on = |own: &Surface, other: &Surface, map: DAffine3| {
        let corners = own.triangles().par_iter().flat_map_iter(|face| face.0);
        corners.all(|corner| other.any_near(map.transform_point3(corner), reach, |_| true))
    };
    let mut maps = (0..8).map(|bits: u32| {
        let signs = DVec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { 1.0 } else { -1.0 }));
        let shift = to.bounds().centre() - signs * from.bounds().centre();
        DAffine3::from_translation(shift) * DAffine3::from_scale(signs)
    });
    maps.find(|&map| lies_on(from, to, map) && lies_on(to, from, map.inverse()))
}
