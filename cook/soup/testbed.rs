//! Tries the walker on finished colliders, as the audit will.
//!
//! The limits alone cannot keep a way open or shut that is within them of the walker's width. Such ways are few, so it costs less
//! time and fewer faces to find those that went wrong than to guard them all. After a first trial, only the places of its faults and
//! of what has changed since are tried.

use std::sync::Arc;

use forge_asset::measure::walk::{Fault, FaultKind, Probes, Scenery, Trial};
use forge_asset::{Asset, Piece, Shape, Walker};
use forge_geometry::{Aabb, Bvh, Mesh, position_key};
use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::goal::Recipe;
use crate::remark::Shortfall;

/// The static art of one scene.
pub struct Testbed<'a> {
    pub walker: Walker,
    pub art: Scenery,
    asset: &'a Asset,
    /// Those whose colliders are tried, and then the others.
    pieces: Vec<&'a Piece>,
    own_count: usize,
}

/// What a trial has found.
pub struct Outcome {
    /// In the world.
    pub faults: Vec<Fault>,
    /// The bounds of the faces or shapes that were tried, in the world.
    tried: FxHashMap<Key, Aabb>,
}

/// Three points that tell it from any other: a face's corners, or a shape's middle and the corners of its bounds.
type Key = [[u64; 3]; 3];

impl<'a> Testbed<'a> {
    /// The art of the `others` stands for their colliders.
    pub fn new(walker: Walker, asset: &'a Asset, [own, others]: [Vec<&'a Piece>; 2]) -> Self {
        let own_count = own.len();
        let pieces = [own, others].concat();
        Self { walker, asset, art: Scenery::of_art(&pieces), pieces, own_count }
    }

    /// Steps no higher than `tolerance` are let be.
    pub fn try_mesh(
        &self,
        (mesh, world): (Mesh, DAffine3),
        tolerance: f64,
        earlier: Option<&Outcome>,
    ) -> Outcome {
        let tried = mesh.placed(world).map(|it| (it.0.map(position_key), it.bounds())).collect();
        let colliders = self.colliders(&[(&Shape::Mesh(Arc::new(mesh)), world)]);
        let mut probes = Probes::of_items(&colliders, self.walker, [0]);
        if let Some(changes) = earlier.map(|it| it.changes(&tried)) {
            probes.retain(|it| changes.touch(it.transformed(world).grown(self.walker.height)));
        }
        Outcome { faults: self.faults(&colliders, &probes, &[0], tolerance), tried }
    }

    /// Faults blame a shape by its index.
    pub fn try_shapes(
        &self,
        shapes: &[(&Shape, DAffine3)],
        tolerance: f64,
        earlier: Option<&Outcome>,
    ) -> Outcome {
        let colliders = self.colliders(shapes);
        let entry = |item: usize| {
            let (mesh, world) = colliders.placed(item);
            let middle = mesh.vertices.iter().sum::<DVec3>() / mesh.vertices.len() as f64;
            let bounds = colliders.bounds_of(item);
            ([world.transform_point3(middle), bounds.min, bounds.max].map(position_key), bounds)
        };
        let tried = (0..shapes.len()).map(entry).collect();
        let mut items = Vec::from_iter(0..shapes.len());
        if let Some(changes) = earlier.map(|it| it.changes(&tried)) {
            items.retain(|&it| changes.touch(colliders.bounds_of(it).grown(self.walker.height)));
        }
        let probes = Probes::of_items(&colliders, self.walker, items.iter().copied());
        Outcome { faults: self.faults(&colliders, &probes, &items, tolerance), tried }
    }

    fn colliders(&self, shapes: &[(&Shape, DAffine3)]) -> Scenery {
        Scenery::of_shapes_among(shapes, &self.pieces[self.own_count..])
    }

    fn faults(
        &self,
        colliders: &Scenery,
        probes: &Probes,
        items: &[usize],
        tolerance: f64,
    ) -> Vec<Fault> {
        let is_in_solid_art = |point| self.art.is_buried(self.asset, &self.pieces, point);
        let trial = Trial::new(self.walker, [&self.art, colliders], &|_| false, &is_in_solid_art);
        let found = items.par_iter().flat_map_iter(|&item| trial.on_collider(probes, item).faults);
        found.filter(|fault| fault.most.is_some() || fault.value > tolerance).collect()
    }
}

impl Outcome {
    /// Where its faults were, and where what is to be tried `now` differs.
    fn changes(&self, now: &FxHashMap<Key, Aabb>) -> Places {
        let added = now.iter().filter(|(key, _)| !self.tried.contains_key(*key));
        let removed = self.tried.iter().filter(|(key, _)| !now.contains_key(*key));
        let at_faults = self.faults.iter().map(|fault| Aabb::around([fault.point]));
        Places::new(added.chain(removed).map(|(_, bounds)| *bounds).chain(at_faults).collect())
    }
}

pub struct Places {
    regions: Vec<Aabb>,
    tree: Bvh,
}

impl Places {
    pub fn new(regions: Vec<Aabb>) -> Self {
        Self { tree: Bvh::new(regions.len(), |index| regions[index]), regions }
    }

    /// The indices of those that overlap the region.
    pub fn at(&self, region: Aabb) -> impl Iterator<Item = usize> {
        self.tree.items_in(region).filter(move |&index| self.regions[index].overlaps(&region))
    }

    fn touch(&self, region: Aabb) -> bool {
        self.at(region).next().is_some()
    }
}

/// Of the gravest of the faults that are left.
pub fn shortfall<'f>(
    faults: impl IntoIterator<Item = &'f Fault>,
    recipe: &Recipe,
) -> Option<Shortfall> {
    let (clearance, limit) = (recipe.clearance, recipe.limit());
    let ranked = |&Fault { ref kind, point, value, .. }: &Fault| match kind {
        FaultKind::Stopped { .. } | FaultKind::Slope { .. } => {
            (0, Shortfall::BlocksPassage { clearance, point, limit })
        }
        FaultKind::Leak { .. } | FaultKind::Fall { .. } => (1, Shortfall::Leaks { point, limit }),
        FaultKind::Step => (2, Shortfall::FalseStep { point, height: value, limit }),
    };
    faults.into_iter().map(ranked).min_by_key(|(rank, _)| *rank).map(|(_, shortfall)| shortfall)
}
