//! A few facets that stand for a part while planes are tried on it.

use std::sync::Arc;

use forge_geometry::Plane;
use glam::DVec3;

use super::cell::{Cell, Facet, push_beside};
use super::parameters::TUNED;

/// A sketch of low-poly art is all of it, so the hulls of its sides are exact.
pub struct Sketch<'a> {
    pub facets: Vec<&'a Facet>,
    /// The cells' own points, and corners of those facets.
    pub points: Vec<DVec3>,
}

impl<'a> Sketch<'a> {
    /// Facets are picked by their length, which is how likely a plane is to cut them.
    pub fn of(cells: &'a [Arc<Cell>]) -> Self {
        let all = || cells.iter().flat_map(|cell| &cell.facets);
        if cells.iter().map(|cell| cell.facets.len()).sum::<usize>() <= 2 * TUNED.sketched_facets {
            let points = cells.iter().flat_map(|cell| &cell.corners).copied().collect();
            return Self { facets: all().collect(), points };
        }
        let mut facets = picked(all, |facet| facet.length, TUNED.sketched_facets);
        facets.dedup_by(|a, b| std::ptr::eq(*a, *b));
        let corners = facets.iter().map(|facet| &facet.polygon.corners[0]);
        let points = cells.iter().flat_map(|cell| &cell.points).chain(corners).copied().collect();
        Self { facets, points }
    }

    /// The points that the parts below and above the plane would have, or nearly.
    pub fn beside(&self, plane: &Plane, gap: f64) -> [Vec<DVec3>; 2] {
        let mut sides = [(); 2].map(|()| Vec::with_capacity(self.points.len()));
        push_beside(&self.points, plane, gap, &mut sides);
        self.facets.iter().for_each(|facet| facet.push_section(plane, gap, &mut sides));
        sides
    }
}

/// Systematic sampling: about `count` facets, each as often as its weight deserves.
pub fn picked<'a, I: Iterator<Item = &'a Facet>>(
    all: impl Fn() -> I,
    weight: impl Fn(&Facet) -> f64,
    count: usize,
) -> Vec<&'a Facet> {
    let stride = all().map(&weight).sum::<f64>() / count as f64;
    // No simple fraction, on which the sums of like facets would land.
    let mut due = 0.4142 * stride;
    let mut facets = Vec::with_capacity(count);
    for facet in all() {
        due -= weight(facet);
        while due < 0.0 && facets.len() < count {
            facets.push(facet);
            due += stride;
        }
    }
    facets
}
