//! Keeps links apart that did not touch at rest, by cutting their new parts back with planes.
//!
//! A contact that is there from the first step locks a joint or throws the robot. An `<exclude>` would hide it, but
//! also let those links pass through each other in every other pose.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use forge_asset::{Hull, Shape};
use forge_formats::robot::{Geom, Link, Refit, Robot};
use forge_geometry::{Aabb, Bvh, Mesh, Plane, reduced_hull};
use glam::{DAffine3, DVec3};

use super::gap::Convex;

/// What a cut leaves between two links, as a share of the part's diagonal: some hundreds of f32's steps, and a fiftieth
/// of the default tolerance.
const CLEARANCE_SHARE: f64 = 5e-5;
/// How far a round part may sag once it is a hull, as a share of its half diagonal.
const SAG_SHARE: f64 = 2e-3;

#[derive(Default)]
pub struct Outcome {
    /// By the index of a refit: the links that it gave way to.
    pub cut_back: BTreeMap<usize, BTreeSet<usize>>,
    /// Pairs of links that no cut could part.
    pub touching: BTreeSet<[usize; 2]>,
    /// Some links were left as they are, since their spheres are to enclose them.
    pub has_whole_spheres: bool,
}

struct Cutter<'a> {
    robot: &'a Robot,
    refits: &'a mut [Refit],
    /// By link.
    refit_of: Vec<Option<usize>>,
    authored: Vec<Vec<(&'a Geom, Convex)>>,
    most_vertices: &'a dyn Fn(&Link) -> usize,
    outcome: Outcome,
}

pub fn keep_apart(
    robot: &Robot,
    refits: &mut [Refit],
    most_vertices: &dyn Fn(&Link) -> usize,
    has_spheres: &dyn Fn(&Link) -> bool,
) -> Outcome {
    let by_element = BTreeMap::from_iter(
        refits.iter().zip(0..).map(|(it, at)| (robot.links[it.link].element, at)),
    );
    let refit_of = robot.links.iter().map(|link| by_element.get(&link.element).copied()).collect();
    let authored = robot.links.iter().map(authored).collect();
    let mut cutter =
        Cutter { robot, refits, refit_of, authored, most_vertices, outcome: Outcome::default() };
    let bounds = Vec::from_iter((0..robot.links.len()).map(|link| cutter.bounds(link)));
    let solid =
        Vec::from_iter((0..bounds.len()).filter(|&link| bounds[link].overlaps(&bounds[link])));
    let tree = Bvh::new(solid.len(), |item| bounds[solid[item]]);
    for &link in &solid {
        let near = BTreeSet::from_iter(tree.items_in(bounds[link]).map(|item| solid[item]));
        for pair in near.range(link + 1..).map(|&other| [link, other]) {
            match cutter.must_stay_apart(pair) {
                true if pair.iter().any(|&link| has_spheres(&robot.links[link])) => {
                    cutter.outcome.has_whole_spheres = true
                }
                true => cutter.part(pair),
                false => {}
            }
        }
    }
    cutter.outcome
}

fn authored(link: &Link) -> Vec<(&Geom, Convex)> {
    let geoms = link.geoms.iter().filter(|geom| geom.is_collision);
    geoms
        .filter_map(|geom| Some((geom, Convex::of(&geom.shape(), link.world * geom.place)?)))
        .collect()
}

fn masks_agree([a_type, a_affinity]: [u32; 2], [b_type, b_affinity]: [u32; 2]) -> bool {
    (a_type & b_affinity) | (b_type & a_affinity) != 0
}

impl Cutter<'_> {
    fn margin(&self, link: usize) -> f64 {
        self.authored[link].iter().map(|(geom, _)| geom.margin).fold(0.0, f64::max)
    }

    /// Its new parts, in their order.
    fn parts(&self, link: usize) -> Vec<Convex> {
        let parts = self.refit_of[link].iter().flat_map(|&refit| &self.refits[refit].parts);
        parts
            .filter_map(|(shape, place)| Convex::of(shape, self.robot.links[link].world * *place))
            .collect()
    }

    /// The authored shapes that stay.
    fn kept(&self, link: usize) -> impl Iterator<Item = &Convex> {
        let is_kept =
            move |(geom, _): &&(&Geom, Convex)| self.refit_of[link].is_none() || geom.is_ground();
        self.authored[link].iter().filter(is_kept).map(|(_, convex)| convex)
    }

    fn bounds(&self, link: usize) -> Aabb {
        let parts = self.parts(link);
        let bounds =
            parts.iter().chain(self.kept(link)).map(Convex::bounds).fold(Aabb::EMPTY, Aabb::union);
        bounds.grown(self.margin(link))
    }

    fn must_stay_apart(&self, pair @ [a, b]: [usize; 2]) -> bool {
        if pair.iter().all(|&link| self.refit_of[link].is_none()) || !self.robot.may_touch(pair) {
            return false;
        }
        let meet =
            |a: [u32; 2], b: [u32; 2]| masks_agree(a, b) || self.robot.paired.contains(&pair);
        let [of_a, of_b] = pair.map(|link| {
            let is_bare =
                self.robot.links[link].solids().next().is_none() && self.refit_of[link].is_some();
            let masks = self.authored[link].iter().map(|(geom, _)| geom.masks);
            BTreeSet::from_iter(masks.chain(is_bare.then(|| self.robot.usual_masks())))
        });
        let touched =
            |((own, own_shape), (other, other_shape)): (&(&Geom, Convex), &(&Geom, Convex))| {
                let margin = own.margin + other.margin;
                meet(own.masks, other.masks)
                    && !(own.is_ground() && other.is_ground())
                    && own_shape.bounds().grown(margin).overlaps(&other_shape.bounds())
                    && own_shape.gap_to(other_shape).width < margin - 1e-9
            };
        let mut geoms = self.authored[a]
            .iter()
            .flat_map(|own| self.authored[b].iter().map(move |other| (own, other)));
        of_a.iter().any(|&a| of_b.iter().any(|&b| meet(a, b))) && !geoms.any(touched)
    }

    /// From the last part to the first, so that one which is cut away shifts none that is still to come.
    fn part(&mut self, pair @ [a, b]: [usize; 2]) {
        let margin = self.margin(a) + self.margin(b);
        for [own, other] in [[a, b], [b, a]] {
            for index in (0..self.parts(own).len()).rev() {
                let count = self.parts(own).len();
                let parts = self.parts(other);
                let obstacles = Vec::from_iter(
                    parts
                        .iter()
                        .map(|it| (it, own == a))
                        .chain(self.kept(other).map(|it| (it, false))),
                );
                let Some(cut) = self.cut_back(own, index, &obstacles, margin) else { continue };
                let refit = self.refit_of[own].expect("it has parts");
                match cut {
                    Some(hull) => self.refits[refit].parts[index] = (hull, DAffine3::IDENTITY),
                    None if count > 1 => _ = self.refits[refit].parts.remove(index),
                    None => {
                        self.outcome.touching.insert(pair);
                        continue;
                    }
                }
                self.outcome.cut_back.entry(refit).or_default().insert(other);
            }
        }
    }

    /// What is left of one part, in its link, or `None` if it is clear already. Each obstacle says whether it will
    /// give way by half itself.
    fn cut_back(
        &self,
        link: usize,
        index: usize,
        obstacles: &[(&Convex, bool)],
        margin: f64,
    ) -> Option<Option<Shape>> {
        let refit = &self.refits[self.refit_of[link]?];
        let world = self.robot.links[link].world;
        let most_vertices = (self.most_vertices)(&self.robot.links[refit.link]);
        let (mut shape, mut place) = refit.parts[index].clone();
        let mut part = Convex::of(&shape, world * place)?;
        let clearance = CLEARANCE_SHARE * part.bounds().diagonal();
        let mut is_cut = false;
        for &(obstacle, gives_way) in obstacles {
            let needed = margin + clearance / 2.0;
            if !part.bounds().grown(needed).overlaps(&obstacle.bounds())
                || part.gap_to(obstacle).width >= needed
            {
                continue;
            }
            let gap = part.least_overlap(obstacle);
            let depth = (margin + clearance - gap.width) * if gives_way { 0.5 } else { 1.0 };
            let on_plane = gap.direction * (part.reach(gap.direction) - depth);
            let to_link = world.inverse();
            let plane = Plane::through(
                to_link.transform_point3(on_plane),
                to_link.transform_vector3(gap.direction),
            );
            let Some(hull) = behind(&plane, &shape, place, most_vertices) else {
                return Some(None);
            };
            (shape, place) = (Shape::Hull(Arc::new(Hull::of(Arc::new(hull)))), DAffine3::IDENTITY);
            part = Convex::of(&shape, world)?;
            is_cut = true;
        }
        is_cut.then_some(Some(shape))
    }
}

/// A hull within what is behind the plane.
fn behind(plane: &Plane, shape: &Shape, place: DAffine3, most_vertices: usize) -> Option<Mesh> {
    let outline = match shape {
        Shape::Hull(hull) => hull.boundary.clone(),
        Shape::Primitive(primitive) => {
            primitive.tessellate(SAG_SHARE * primitive.half_extents().length()).0
        }
        Shape::Mesh(_) | Shape::Plane { .. } => return None,
    };
    let outline = outline.transformed(place);
    let corners = outline.vertices.iter().copied().filter(|&corner| plane.height(corner) <= 0.0);
    let crossings = outline.triangles().filter_map(|face| face.crossing(plane)).flatten();
    let points: Vec<DVec3> = corners.chain(crossings).collect();
    let negligible = 1e-7 * outline.bounds().diagonal();
    Some(reduced_hull(&points, most_vertices, negligible)?.0)
}
