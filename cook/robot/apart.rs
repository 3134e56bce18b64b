//! Keeps links apart by cutting their new parts back with planes, the deepest overlap first.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use forge_asset::{Hull, Shape};
use forge_formats::robot::Robot;
use forge_formats::robot::motion::{Contacts, Convex, Pair, Solid};
use forge_geometry::{Mesh, Plane, reduced_hull};
use glam::{DAffine3, DVec3};

use super::promises::Promise;
use super::twins::Family;

/// What a cut leaves between two links, as a share of the part's diagonal: some hundreds of f32's steps, and a fiftieth
/// of the default tolerance.
const CLEARANCE_SHARE: f64 = 5e-5;
/// How far a round part may sag once it is a hull, as a share of its half diagonal.
const SAG_SHARE: f64 = 2e-3;

#[derive(Default)]
pub struct Outcome {
    /// By the first link of a family: the links that it gave way to.
    pub cut_back: BTreeMap<usize, BTreeSet<usize>>,
    /// Pairs of links that no cut could part.
    pub touching: BTreeSet<Pair>,
    /// Separate things whose parts overlapped, as those of a peg and its hole do, and where they lie then.
    pub misfits: BTreeMap<Pair, [DAffine3; 2]>,
    /// Some links were left as they are, since their spheres are to enclose them.
    pub has_whole_spheres: bool,
}

pub struct Cutter<'a> {
    robot: &'a Robot,
    families: &'a mut [Family],
    /// By link: an index into the families, and the map from the axes of that one's parts to the link's.
    memberships: Vec<Option<(usize, DAffine3)>>,
    /// By family and part: its shape now, or `None` once it is cut away.
    shapes: Vec<Vec<Option<Convex>>>,
    /// Each as its family and its index in that.
    cut: BTreeSet<(usize, usize)>,
}

/// One of the two shapes that a cut parts.
#[derive(Clone, Copy)]
enum Side<'a> {
    /// Of a family.
    Part {
        family: usize,
        index: usize,
    },
    Authored(&'a Convex),
}

impl<'a> Cutter<'a> {
    pub fn new(robot: &'a Robot, families: &'a mut [Family]) -> Self {
        let mut by_element = BTreeMap::new();
        for (index, family) in families.iter().enumerate() {
            let members = family.members.iter();
            by_element
                .extend(members.map(|&(link, map)| (robot.links[link].element, (index, map))));
        }
        let memberships =
            robot.links.iter().map(|it| by_element.get(&it.element).copied()).collect();
        let convex = |(shape, place): &(Shape, DAffine3)| Convex::of(shape, *place);
        let shapes = families.iter().map(|it| it.parts.iter().map(convex).collect()).collect();
        Self { robot, families, memberships, shapes, cut: BTreeSet::new() }
    }

    pub fn family(&self, link: usize) -> Option<&Family> {
        Some(&self.families[self.memberships[link]?.0])
    }

    /// The shapes that the link has now: its parts in their order, and then the authored ones that stay.
    pub fn solids(&self, contacts: &Contacts, link: usize) -> Vec<Solid> {
        self.sides(contacts, link).into_iter().map(|(_, solid)| solid).collect()
    }

    fn sides<'c>(&self, contacts: &'c Contacts, link: usize) -> Vec<(Side<'c>, Solid)> {
        let authored =
            contacts.solids[link].iter().map(|it| (Side::Authored(&it.convex), it.clone()));
        let Some((family, map)) = self.memberships[link] else { return authored.collect() };
        let part = |(index, (shape, place)): (usize, &(Shape, DAffine3))| {
            self.shapes[family][index].as_ref()?;
            let placed = (shape.clone(), map * *place);
            let template = self.robot.links[link].template_of(&placed);
            let solid = Solid {
                convex: Convex::of(shape, placed.1)?,
                masks: template.map_or_else(|| self.robot.usual_masks(), |geom| geom.masks),
                margin: template.map_or(0.0, |geom| geom.margin),
                is_ground: false,
            };
            Some((Side::Part { family, index }, solid))
        };
        let parts = self.families[family].parts.iter().enumerate().filter_map(part);
        parts.chain(authored.filter(|(_, solid)| solid.is_ground)).collect()
    }

    pub fn keep(&mut self, contacts: &Contacts, mut promises: Vec<Promise>) -> Outcome {
        let mut outcome = Outcome::default();
        let sides = Vec::from_iter((0..self.robot.links.len()).map(|it| self.sides(contacts, it)));
        promises.sort_by(|a, b| b.depth.total_cmp(&a.depth));
        for promise @ Promise { pair: pair @ [a, b], worlds, .. } in promises {
            if pair.iter().any(|&it| self.family(it).is_some_and(|it| it.asked.spheres.is_some())) {
                outcome.has_whole_spheres = true;
                continue;
            }
            if !contacts.are_one_machine(pair) {
                outcome.misfits.entry(pair).or_insert(worlds);
            }
            let all =
                sides[a].iter().flat_map(|own| sides[b].iter().map(move |other| (own, other)));
            for ((own, own_solid), (other, other_solid)) in all {
                if contacts.are_tested(pair, [own_solid, other_solid]) {
                    let margin = own_solid.margin + other_solid.margin;
                    self.part([*own, *other], margin, promise, &mut outcome);
                }
            }
        }
        self.finish();
        outcome
    }

    /// Each of two parts gives way by its share of their thickness, so that a thin pad loses little to a thick palm.
    fn part(&mut self, sides: [Side; 2], margin: f64, promise: Promise, outcome: &mut Outcome) {
        let Promise { pair, worlds, allowed, .. } = promise;
        let worlds = [0, 1].map(|at| match (sides[at], self.memberships[pair[at]]) {
            (Side::Part { .. }, Some((_, map))) => worlds[at] * map,
            _ => worlds[at],
        });
        let shape = |side| match side {
            Side::Part { family, index } => self.shapes[family][index].as_ref(),
            Side::Authored(convex) => Some(convex),
        };
        let [Some(own), Some(other)] = sides.map(shape) else { return };
        let clearance = CLEARANCE_SHARE * own.bounds().diagonal().min(other.bounds().diagonal());
        let placed = [own.at(worlds[0]), other.at(worlds[1])];
        let Some(gap) = placed[0].gap_within(&placed[1], margin - allowed) else { return };
        let directions = [gap.direction, -gap.direction];
        let reaches = [0, 1].map(|at| placed[at].reach(directions[at]));
        let thicknesses = [0, 1].map(|at| match sides[at] {
            Side::Part { .. } => reaches[at] + placed[at].reach(-directions[at]),
            Side::Authored(_) => 0.0,
        });
        for at in 0..2 {
            let Side::Part { family, index } = sides[at] else { continue };
            let share = thicknesses[at] / (thicknesses[0] + thicknesses[1]);
            let level = reaches[at] - share * (margin + clearance - gap.width);
            let to_part = worlds[at].inverse();
            let on_plane = to_part.transform_point3(directions[at] * level);
            let plane = Plane::through(on_plane, to_part.transform_vector3(directions[at]));
            if self.cut_back(family, index, &plane) {
                let first = self.families[family].first();
                outcome.cut_back.entry(first).or_default().insert(pair[1 - at]);
            } else {
                outcome.touching.insert(pair);
            }
        }
    }

    /// Returns `false`, and cuts nothing, if the link would be left without a part.
    fn cut_back(&mut self, family: usize, index: usize, plane: &Plane) -> bool {
        let part = &mut self.families[family].parts[index];
        match outline(&part.0, part.1).and_then(|outline| behind(plane, &outline)) {
            Some(hull) => {
                self.shapes[family][index] = Some(Convex::around(hull.vertices.clone(), 0.0));
                *part = as_part(hull);
            }
            None if self.shapes[family].iter().flatten().count() == 1 => return false,
            None => self.shapes[family][index] = None,
        }
        self.cut.insert((family, index));
        true
    }

    /// Many cuts leave many vertices. Those that stay span a hull within the cut one, which is free too.
    fn finish(&mut self) {
        for &(of, index) in self.cut.iter().rev() {
            let family = &mut self.families[of];
            family.is_reshaped = true;
            let Some(Convex::Solid { points, .. }) = &self.shapes[of][index] else {
                family.parts.remove(index);
                continue;
            };
            if let Some((hull, _)) = reduced_hull(points, family.most_vertices(), 0.0) {
                family.parts[index] = as_part(hull);
            }
        }
    }
}

pub fn as_part(hull: Mesh) -> (Shape, DAffine3) {
    (Shape::Hull(Arc::new(Hull::of(Arc::new(hull)))), DAffine3::IDENTITY)
}

/// Of a convex part, in its link.
pub fn outline(shape: &Shape, place: DAffine3) -> Option<Mesh> {
    let outline = match shape {
        Shape::Hull(hull) => hull.boundary.clone(),
        Shape::Primitive(primitive) => {
            primitive.tessellate(SAG_SHARE * primitive.half_extents().length()).0
        }
        Shape::Mesh(_) | Shape::Plane { .. } => return None,
    };
    Some(outline.transformed(place))
}

/// The hull of what is behind the plane.
fn behind(plane: &Plane, outline: &Mesh) -> Option<Mesh> {
    let corners = outline.vertices.iter().copied().filter(|&corner| plane.height(corner) <= 0.0);
    let crossings = outline.triangles().filter_map(|face| face.crossing(plane)).flatten();
    let points: Vec<DVec3> = corners.chain(crossings).collect();
    let negligible = 1e-7 * outline.bounds().diagonal();
    Some(reduced_hull(&points, usize::MAX, negligible)?.0)
}
