//! Placed meshes, in a hierarchy over the instances with one over each distinct mesh below it. Its size
//! follows the unique geometry of a level.

use std::sync::{Arc, OnceLock};

use forge_geometry::{Aabb, Bvh, Mesh, Surface, Triangle};
use glam::{DAffine3, DMat3, DVec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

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
                    let stretch = forge_geometry::greatest_stretch(collider.world.matrix3);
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

    /// The faces on the vertical line through `at`, between two heights, from the top down.
    pub fn column(&self, at: DVec3, [low, high]: [f64; 2]) -> SmallVec<[Hit; 4]> {
        let top = at.with_y(high);
        let region = Aabb { min: at.with_y(low), max: top };
        let mut hits = SmallVec::<[Hit; 4]>::new();
        let is_near = |bounds: &Aabb| bounds.overlaps(&region);
        self.tree.for_each_slot(is_near, |slot| {
            let item = self.tree.items()[slot] as usize;
            let Item { model, world, is_two_sided, .. } = self.items[item];
            let model = &self.models[model];
            let placement = Placement::new(world);
            model.tree.for_each_slot(
                |bounds| is_near(&placement.bounds(bounds)),
                |slot| {
                    let triangle = placement.triangle(model, slot);
                    let depth =
                        triangle.cast(top, DVec3::NEG_Y).filter(|&depth| depth <= high - low);
                    let Some(depth) = depth.filter(|_| triangle.has_area()) else { return };
                    let front = triangle.normal() * world.matrix3.determinant().signum();
                    let normal = if is_two_sided && front.y < 0.0 { -front } else { front };
                    hits.push(Hit { point: at.with_y(high - depth), normal, item });
                },
            );
        });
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
    /// A triangle is passed over unless it reaches `above` that height, and its own nearest point `counts`.
    pub fn nearest(
        &self,
        segment: [DVec3; 2],
        reach: f64,
        above: f64,
        counts: impl Fn(DVec3) -> bool,
    ) -> Option<(DVec3, f64, usize)> {
        let span = Aabb::around(segment);
        let gap_to = |bounds: &Aabb| {
            let gap = (bounds.min - span.max).max(span.min - bounds.max).max(DVec3::ZERO);
            if bounds.max.y > above { gap.length_squared() } else { f64::INFINITY }
        };
        let mut least = reach * reach;
        let mut found = None;
        self.tree.search_by(gap_to, least, |slot| {
            let item = self.tree.items()[slot] as usize;
            let Item { model, world, bounds, .. } = &self.items[item];
            if gap_to(bounds) >= least {
                return least;
            }
            let model = &self.models[*model];
            let placement = Placement::new(*world);
            model.tree.search_by(
                |bounds| gap_to(&placement.bounds(bounds)),
                least,
                |slot| {
                    let triangle = placement.triangle(model, slot);
                    if gap_to(&triangle.bounds()) < least && triangle.has_area() {
                        let (point, distance) = nearest_to_upright(&triangle, span);
                        if distance * distance < least && counts(point) {
                            least = distance * distance;
                            found = Some((point, distance, item));
                        }
                    }
                    least
                },
            );
            least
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

/// An item's transform, made ready for the many boxes of one query.
struct Placement {
    world: DAffine3,
    spread: DMat3,
}

impl Placement {
    fn new(world: DAffine3) -> Self {
        Self { world, spread: world.matrix3.abs() * 0.5 }
    }

    #[inline]
    fn bounds(&self, own: &Aabb) -> Aabb {
        let centre = self.world.transform_point3((own.min + own.max) * 0.5);
        let half = self.spread * (own.max - own.min);
        Aabb { min: centre - half, max: centre + half }
    }

    /// Wound as in the mesh, even if that is mirrored.
    #[inline]
    fn triangle(&self, model: &Model, slot: usize) -> Triangle {
        let own = model.mesh.triangle(model.mesh.faces[model.tree.items()[slot] as usize]);
        Triangle(own.0.map(|corner| self.world.transform_point3(corner)))
    }
}

/// Of a triangle that is wholly over or under the segment, only one end of that need be tried.
fn nearest_to_upright(triangle: &Triangle, Aabb { min: low, max: high }: Aabb) -> (DVec3, f64) {
    let bounds = triangle.bounds();
    let to_end = |end: DVec3| {
        let point = triangle.nearest(end);
        (point, point.distance(end))
    };
    if bounds.max.y <= low.y {
        to_end(low)
    } else if bounds.min.y >= high.y {
        to_end(high)
    } else {
        triangle.nearest_to_segment([low, high])
    }
}
