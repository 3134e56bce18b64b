//! Placed meshes, in a hierarchy over the instances with one over each distinct mesh below it. Its size
//! follows the unique geometry of a level.

use std::cell::Cell;
use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::geometry::{Aabb, Bvh, Mesh, Surface, Triangle};
use crate::measure::ArtView;
use crate::{Asset, Collider, Piece, Shape};

/// In metres: how far the triangles of a round collider may stray from it.
const SAG: f64 = 5e-4;

/// An *item* is an index into the pieces or the colliders that it was made of.
pub struct Scenery {
    models: Vec<Model>,
    items: Vec<Item>,
    tree: Bvh,
}

struct Model {
    mesh: Arc<Mesh>,
    /// Over the faces.
    tree: Bvh,
    /// The boundary of its solid, in its own axes. Few are ever asked for.
    solid: OnceLock<Surface>,
}

struct Item {
    model: usize,
    world: DAffine3,
    bounds: Aabb,
    is_two_sided: bool,
}

/// Where a vertical line meets a face.
#[derive(Clone, Copy)]
pub struct Hit {
    pub point: DVec3,
    /// Of the face's front. For a face with two fronts, the upper one's.
    pub normal: DVec3,
    pub item: usize,
}

impl Scenery {
    pub fn of_art(pieces: &[&Piece]) -> Self {
        let mut sides = FxHashMap::<*const Mesh, bool>::default();
        Self::new(pieces.iter().map(|piece| {
            let is_two_sided = sides.entry(Arc::as_ptr(&piece.mesh));
            let is_two_sided = *is_two_sided.or_insert_with(|| piece.double_sided.contains(&true));
            (piece.mesh.clone(), piece.world, is_two_sided)
        }))
    }

    /// Which way a collider faces is the `engine` check's to judge, so all have two sides here.
    pub fn of_colliders(colliders: &[&Collider]) -> Self {
        let mut hulls = FxHashMap::default();
        Self::new(colliders.iter().map(|collider| {
            let mesh = match &collider.shape {
                Shape::Mesh(mesh) => mesh.clone(),
                Shape::Hull(hull) => {
                    let boundary = hulls.entry(Arc::as_ptr(hull));
                    boundary.or_insert_with(|| Arc::new(hull.boundary.clone())).clone()
                }
                Shape::Primitive(primitive) => {
                    let stretch = crate::geometry::greatest_stretch(collider.world.matrix3);
                    Arc::new(primitive.tessellate(SAG / stretch).0)
                }
                plane @ Shape::Plane { .. } => {
                    let size = plane.bounds().size();
                    Arc::new(Mesh::rectangle(size.x, size.z))
                }
            };
            (mesh, collider.world, true)
        }))
    }

    fn new(placed: impl Iterator<Item = (Arc<Mesh>, DAffine3, bool)>) -> Self {
        let mut numbers = FxHashMap::<*const Mesh, usize>::default();
        let mut meshes = Vec::new();
        let mut items = Vec::new();
        for (mesh, world, is_two_sided) in placed {
            let model = *numbers.entry(Arc::as_ptr(&mesh)).or_insert(meshes.len());
            meshes.extend((model == meshes.len()).then_some(mesh));
            items.push(Item { model, world, bounds: Aabb::EMPTY, is_two_sided });
        }
        let model = |mesh: Arc<Mesh>| Model {
            tree: Bvh::new(mesh.faces.len(), |face| mesh.triangle(mesh.faces[face]).bounds()),
            mesh,
            solid: OnceLock::new(),
        };
        let models: Vec<Model> = meshes.into_par_iter().map(model).collect();
        for item in &mut items {
            item.bounds = models[item.model].tree.bounds().transformed(item.world);
        }
        Self { tree: Bvh::new(items.len(), |item| items[item].bounds), models, items }
    }

    pub fn count(&self) -> usize {
        self.items.len()
    }

    pub fn bounds(&self) -> Aabb {
        self.tree.bounds()
    }

    /// Those whose bounds hold the point.
    pub fn items_at(&self, point: DVec3) -> impl Iterator<Item = usize> {
        let near = self.tree.items_in(Aabb::around([point]));
        near.filter(move |&item| self.items[item].bounds.distance_squared(point) == 0.0)
    }

    pub fn bounds_of(&self, item: usize) -> Aabb {
        self.items[item].bounds
    }

    /// The item's mesh, and its place in the world.
    pub fn placed(&self, item: usize) -> (&Arc<Mesh>, DAffine3) {
        let Item { model, world, .. } = self.items[item];
        (&self.models[model].mesh, world)
    }

    pub(super) fn is_two_sided(&self, item: usize) -> bool {
        self.items[item].is_two_sided
    }

    /// Visits the triangles, in world space and with their items, whose boxes pass `wanted`.
    fn visit(&self, wanted: impl Fn(&Aabb) -> bool, mut visit: impl FnMut(usize, Triangle)) {
        self.tree.for_each_slot(&wanted, |slot| {
            let index = self.tree.items()[slot] as usize;
            let Item { model, world, .. } = self.items[index];
            let Model { mesh, tree, .. } = &self.models[model];
            let is_mirrored = world.matrix3.determinant() < 0.0;
            let in_world = |bounds: &Aabb| wanted(&bounds.transformed(world));
            tree.for_each_slot(in_world, |slot| {
                let own = mesh.triangle(mesh.faces[tree.items()[slot] as usize]);
                let placed = Triangle(own.0.map(|corner| world.transform_point3(corner)));
                if wanted(&placed.bounds()) && placed.has_area() {
                    visit(index, if is_mirrored { placed.reversed() } else { placed });
                }
            });
        });
    }

    /// The faces on the vertical line through `at`, between two heights, from the top down.
    pub fn column(&self, at: DVec3, [low, high]: [f64; 2]) -> SmallVec<[Hit; 4]> {
        let top = at.with_y(high);
        let region = Aabb { min: at.with_y(low), max: top };
        let mut hits = SmallVec::<[Hit; 4]>::new();
        self.visit(
            |bounds| bounds.overlaps(&region),
            |item, triangle| {
                let depth = triangle.cast(top, DVec3::NEG_Y).filter(|&depth| depth <= high - low);
                let Some(depth) = depth else { return };
                let front = triangle.normal();
                let is_turned = self.items[item].is_two_sided && front.y < 0.0;
                let normal = if is_turned { -front } else { front };
                hits.push(Hit { point: at.with_y(high - depth), normal, item });
            },
        );
        // Where a floor and the underside of what stands on it are flush, the floor comes first.
        hits.sort_by(|a, b| {
            b.point.y.total_cmp(&a.point.y).then(b.normal.y.total_cmp(&a.normal.y))
        });
        hits
    }

    /// The highest face within `reach` over or under the point.
    pub fn top(&self, at: DVec3, reach: f64) -> Option<Hit> {
        self.column(at, [at.y - reach, at.y + reach]).first().copied()
    }

    /// The nearest point to an upright segment, with its distance and its item, if that is under `reach`.
    /// A triangle is passed over unless its own nearest point `counts`.
    pub fn nearest(
        &self,
        segment: [DVec3; 2],
        reach: f64,
        counts: impl Fn(DVec3) -> bool,
    ) -> Option<(DVec3, f64, usize)> {
        let span = Aabb::around(segment);
        let reach = Cell::new(reach);
        let is_near = |bounds: &Aabb| {
            let gap = (bounds.min - span.max).max(span.min - bounds.max).max(DVec3::ZERO);
            gap.length_squared() < reach.get() * reach.get()
        };
        let mut found = None;
        self.visit(is_near, |item, triangle| {
            let (point, distance) = triangle.nearest_to_segment(segment);
            if distance < reach.get() && counts(point) {
                reach.set(distance);
                found = Some((point, distance, item));
            }
        });
        found
    }

    /// Whether the point is inside one of `pieces`, which this was made of. The copies of a mesh are taken
    /// to be as solid as the first.
    pub fn is_buried(&self, asset: &Asset, pieces: &[&Piece], point: DVec3) -> bool {
        let holds = |item: usize| {
            let Item { model, world, .. } = self.items[item];
            let model = &self.models[model];
            let boundary = || {
                let first = self.items.iter().position(|it| it.model == self.items[item].model);
                let first = &pieces[first.unwrap_or(item)..][..1];
                let art = ArtView::new(asset, first).in_own_axes(DVec3::ONE, first[0].world);
                art.solid().boundary().clone()
            };
            world.matrix3.determinant() != 0.0
                && model
                    .solid
                    .get_or_init(boundary)
                    .encloses(world.inverse().transform_point3(point))
        };
        self.items_at(point).any(holds)
    }
}
