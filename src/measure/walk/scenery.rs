//! Placed meshes, indexed for the walker's queries.
//!
//! Faces are put in one tree in world space, which is the fastest to search. In a level with too many for that, meshes that have
//! copies stay in a hierarchy over the instances, with one over each distinct mesh below it. Its size then follows the unique
//! geometry.

use std::f64::consts::FRAC_1_SQRT_2;
use std::sync::{Arc, OnceLock};

use forge_geometry::{Aabb, Bvh, Mesh, Surface, Triangle};
use glam::{DAffine3, DMat3, DVec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::limits::MOST_FLATTENED_TRIANGLES;
use crate::measure::ArtView;
use crate::{Asset, Collider, Piece, Shape};

/// In metres: how far the triangles of a round collider may stray from it.
const SAG: f64 = 5e-4;
/// In metres: a convex collider that is thinner stands for a sheet, and its rim is no foothold. A cook's slabs have 3 mm.
const THINNEST_SOLID: f64 = 0.005;
/// Of 45°: a face that is turned farther from its sheet is on the rim.
const RIM_COSINE: f64 = FRAC_1_SQRT_2;

/// An *item* is an index into the pieces or the colliders that it was made of.
pub struct Scenery {
    models: Vec<Model>,
    items: Vec<Item>,
    /// Over all the items.
    tree: Bvh,
    /// The faces of the items that are not instanced, and the item of each as they were given.
    flat: Surface,
    flat_items: Vec<u32>,
    /// The other items, and a tree over them.
    instanced: Vec<usize>,
    instanced_tree: Bvh,
}

struct Model {
    mesh: Arc<Mesh>,
    /// Over the faces, if it is instanced.
    tree: Bvh,
    /// The boundary of its solid, in its own axes. Few are ever asked for.
    solid: OnceLock<Surface>,
}

struct Item {
    model: usize,
    world: DAffine3,
    bounds: Aabb,
    is_two_sided: bool,
    is_convex: bool,
    /// In the world, if it is convex and thin.
    sheet_normal: Option<DVec3>,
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
        Self::of_shapes_among(
            &Vec::from_iter(colliders.iter().map(|it| (&it.shape, it.world))),
            &[],
        )
    }

    /// Placed shapes, which are the first items, among art that stands for the other colliders.
    pub fn of_shapes_among(shapes: &[(&Shape, DAffine3)], others: &[&Piece]) -> Self {
        let mut hulls = FxHashMap::default();
        let of_shapes = shapes.iter().map(|&(shape, world)| {
            let mesh = match shape {
                Shape::Mesh(mesh) => mesh.clone(),
                Shape::Hull(hull) => {
                    let boundary = hulls.entry(Arc::as_ptr(hull));
                    boundary.or_insert_with(|| Arc::new(hull.boundary.clone())).clone()
                }
                Shape::Primitive(primitive) => {
                    let stretch = forge_geometry::greatest_stretch(world.matrix3);
                    Arc::new(primitive.tessellate(SAG / stretch).0)
                }
                plane @ Shape::Plane { .. } => {
                    let size = plane.bounds().size();
                    Arc::new(Mesh::rectangle(size.x, size.z))
                }
            };
            (mesh, world, true)
        });
        let others = others.iter().map(|piece| (piece.mesh.clone(), piece.world, true));
        let mut scenery = Self::new(of_shapes.chain(others));
        for (item, (shape, _)) in scenery.items.iter_mut().zip(shapes) {
            item.is_convex = matches!(shape, Shape::Hull(_) | Shape::Primitive(_));
            let mesh = &scenery.models[item.model].mesh;
            item.sheet_normal = item.is_convex.then(|| sheet_normal(mesh, item.world)).flatten();
        }
        scenery
    }

    fn new(placed: impl Iterator<Item = (Arc<Mesh>, DAffine3, bool)>) -> Self {
        let mut numbers = FxHashMap::<*const Mesh, usize>::default();
        let mut meshes = Vec::new();
        let mut items = Vec::new();
        for (mesh, world, is_two_sided) in placed {
            let model = *numbers.entry(Arc::as_ptr(&mesh)).or_insert(meshes.len());
            meshes.extend((model == meshes.len()).then_some(mesh));
            items.push(Item {
                model,
                world,
                bounds: Aabb::EMPTY,
                is_two_sided,
                is_convex: false,
                sheet_normal: None,
            });
        }
        let mut copies = vec![0; meshes.len()];
        items.iter().for_each(|item| copies[item.model] += 1);
        let triangles: usize = items.iter().map(|item| meshes[item.model].faces.len()).sum();
        let is_instanced = |model: usize| copies[model] > 1 && triangles > MOST_FLATTENED_TRIANGLES;

        let bounds: Vec<Aabb> = meshes.par_iter().map(|mesh| mesh.bounds()).collect();
        items.iter_mut().for_each(|item| item.bounds = bounds[item.model].transformed(item.world));
        let (instanced, others): (Vec<usize>, Vec<usize>) =
            (0..items.len()).partition(|&item| is_instanced(items[item].model));
        let faces_of = |item: usize| {
            let Item { model, world, .. } = items[item];
            meshes[model].placed(world).map(move |face| (face, item as u32))
        };
        let (faces, flat_items): (Vec<Triangle>, _) = others.into_iter().flat_map(faces_of).unzip();

        let model = |(number, mesh): (usize, Arc<Mesh>)| {
            let count = if is_instanced(number) { mesh.faces.len() } else { 0 };
            let tree = Bvh::new(count, |face| mesh.triangle(mesh.faces[face]).bounds());
            Model { tree, mesh, solid: OnceLock::new() }
        };
        Self {
            models: meshes.into_par_iter().enumerate().map(model).collect(),
            tree: Bvh::new(items.len(), |item| items[item].bounds),
            flat: Surface::new(faces),
            flat_items,
            instanced_tree: Bvh::new(instanced.len(), |index| items[instanced[index]].bounds),
            instanced,
            items,
        }
    }

    fn flat_face(&self, slot: usize) -> (&Triangle, usize) {
        (&self.flat.triangles()[slot], self.flat_items[self.flat.source_index(slot)] as usize)
    }

    fn instanced_item(&self, slot: usize) -> usize {
        self.instanced[self.instanced_tree.items()[slot] as usize]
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

    /// Whether a convex collider holds the point.
    pub fn is_in_convex(&self, point: DVec3) -> bool {
        self.items_at(point).any(|item| {
            let (mesh, world) = self.placed(item);
            self.items[item].is_convex
                && mesh.holds_if_convex(world.inverse().transform_point3(point))
        })
    }

    pub fn bounds_of(&self, item: usize) -> Aabb {
        self.items[item].bounds
    }

    /// The item's mesh, and its place in the world.
    pub fn placed(&self, item: usize) -> (&Arc<Mesh>, DAffine3) {
        let Item { model, world, .. } = self.items[item];
        (&self.models[model].mesh, world)
    }

    /// If the item is convex, and so thin that it stands for a sheet.
    pub(super) fn sheet_normal(&self, item: usize) -> Option<DVec3> {
        self.items[item].sheet_normal
    }

    pub(super) fn is_two_sided(&self, item: usize) -> bool {
        self.items[item].is_two_sided
    }

    /// The faces on the vertical line through `at`, between two heights, from the top down.
    pub fn column(&self, at: DVec3, [low, high]: [f64; 2]) -> SmallVec<[Hit; 4]> {
        let top = at.with_y(high);
        let region = Aabb { min: at.with_y(low), max: top };
        let mut hits = SmallVec::<[Hit; 4]>::new();
        let mut try_face = |triangle: &Triangle, item: usize| {
            let depth = triangle.cast(top, DVec3::NEG_Y).filter(|&depth| depth <= high - low);
            let Some(depth) = depth.filter(|_| triangle.has_area()) else { return };
            let front = triangle.normal();
            let is_rim = |sheet: DVec3| sheet.dot(front).abs() < RIM_COSINE;
            if self.items[item].sheet_normal.is_some_and(is_rim) {
                return;
            }
            let normal =
                if self.items[item].is_two_sided && front.y < 0.0 { -front } else { front };
            hits.push(Hit { point: at.with_y(high - depth), normal, item });
        };
        self.flat.visit_along(top, DVec3::NEG_Y, high - low, |slot| {
            let (triangle, item) = self.flat_face(slot);
            try_face(triangle, item);
            high - low
        });
        let is_near = |bounds: &Aabb| bounds.overlaps(&region);
        self.instanced_tree.for_each_slot(is_near, |slot| {
            let item = self.instanced_item(slot);
            let model = &self.models[self.items[item].model];
            let placement = Placement::new(self.items[item].world);
            model.tree.for_each_slot(
                |bounds| is_near(&placement.bounds(bounds)),
                |slot| try_face(&placement.triangle(model, slot), item),
            );
        });
        // Where a floor and the underside of what stands on it are flush, the floor comes first.
        hits.sort_by(|a, b| {
            let by_height = b.point.y.total_cmp(&a.point.y);
            by_height.then(b.normal.y.total_cmp(&a.normal.y)).then(a.item.cmp(&b.item))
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
        let mut least = reach;
        let mut found = None;
        // It returns the reach that is left.
        let mut try_face = |triangle: &Triangle, item: usize| {
            if gap_to(&triangle.bounds()) < least * least && triangle.has_area() {
                let (point, distance) = nearest_to_upright(triangle, span);
                if distance < least && counts(point) {
                    least = distance;
                    found = Some((point, distance, item));
                }
            }
            least
        };
        let mut left = reach;
        self.flat.visit_near_upright(span, reach, |slot| {
            let (triangle, item) = self.flat_face(slot);
            left = try_face(triangle, item);
            left
        });
        self.instanced_tree.search_by(gap_to, left * left, |slot| {
            let item = self.instanced_item(slot);
            let Item { model, world, bounds, .. } = &self.items[item];
            if gap_to(bounds) < left * left {
                let model = &self.models[*model];
                let placement = Placement::new(*world);
                let gap_to_placed = |bounds: &Aabb| gap_to(&placement.bounds(bounds));
                model.tree.search_by(gap_to_placed, left * left, |slot| {
                    left = try_face(&placement.triangle(model, slot), item);
                    left * left
                });
            }
            left * left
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

/// That of its largest face, if the convex mesh is thinner than a solid across that.
fn sheet_normal(mesh: &Mesh, world: DAffine3) -> Option<DVec3> {
    let plane = mesh.placed(world).max_by(|a, b| a.area().total_cmp(&b.area()))?.plane();
    let is_near =
        |&vertex: &DVec3| plane.height(world.transform_point3(vertex)).abs() < THINNEST_SOLID;
    mesh.vertices.iter().all(is_near).then_some(plane.normal)
}

/// An item's transform, made ready for the many boxes of one query.
struct Placement {
    world: DAffine3,
    spread: DMat3,
    is_mirrored: bool,
}

impl Placement {
    fn new(world: DAffine3) -> Self {
        Self {
            world,
            spread: world.matrix3.abs() * 0.5,
            is_mirrored: world.matrix3.determinant() < 0.0,
        }
    }

    #[inline]
    fn bounds(&self, own: &Aabb) -> Aabb {
        let centre = self.world.transform_point3((own.min + own.max) * 0.5);
        let half = self.spread * (own.max - own.min);
        Aabb { min: centre - half, max: centre + half }
    }

    /// It faces as in the mesh, even if that is mirrored.
    #[inline]
    fn triangle(&self, model: &Model, slot: usize) -> Triangle {
        let own = model.mesh.triangle(model.mesh.faces[model.tree.items()[slot] as usize]);
        let placed = Triangle(own.0.map(|corner| self.world.transform_point3(corner)));
        if self.is_mirrored { placed.reversed() } else { placed }
    }
}

/// Of a triangle that is wholly over or under the segment, only one end of that need be tried.
pub(super) fn nearest_to_upright(
    triangle: &Triangle,
    Aabb { min: low, max: high }: Aabb,
) -> (DVec3, f64) {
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
