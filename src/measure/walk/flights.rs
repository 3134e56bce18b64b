//! Flights of stairs, straight or winding, and the ramps that lie on their nosings.
//!
//! A nosing leads to the nearest one behind it whose riser stands on its tread. A flight is a chain of
//! such links with like rises and goings. Its steps may be one mesh or many.

use std::ops::RangeInclusive;

use forge_geometry::{Aabb, Bvh, Mesh, convex_hull};
use glam::DVec3;

use super::nosings::{FLUSH, Nosing, least_rise, most_rise, nosings};
use super::scenery::Scenery;
use crate::Walker;

/// The cosine of 40°: the most that a winding stair turns in one step.
const TURN_COSINE: f64 = 0.766;
/// In radii, and in heights of the walker: a deeper tread is a landing.
const LEAST_GOING: f64 = 0.3;
const MOST_GOING: f64 = 0.5;
/// As building codes have it. Two are as often a sofa, a bench or a kerb on a plinth.
const LEAST_RISERS: usize = 3;
/// The rises, and the goings, of the steps of one flight differ by less than this ratio.
const EVENNESS: f64 = 1.35;
/// The first step may be this much lower or higher than the next, as a flight is often sunk into its floor.
const FIRST_RISES: RangeInclusive<f64> = 0.25..=1.35;
/// In radii: nosings whose ends are this near to two lines make a straight flight.
const STRAIGHT: f64 = 0.003;
/// In rises: how far a bevel or a rounded nosing may stand out of the ramp, and still go with the steps.
const NOSE_ROOM: f64 = 0.1;
/// How far an artist's ramp may be from forge's: up and down in rises, along in goings, aside in radii.
const LEEWAY: [f64; 3] = [0.25, 0.5, 0.2];

pub struct Flight {
    /// From the bottom up, two or more. The first is on the floor, one going before the first riser, where
    /// that has a floor.
    lines: Vec<Nosing>,
    radius: f64,
}

/// One step: from a nosing to the next.
#[derive(Clone, Copy)]
struct Link {
    upper: usize,
    /// The two nosings, each cut to about the other's width.
    lines: [Nosing; 2],
    rise: f64,
    going: f64,
}

pub fn flights(scenery: &Scenery, walker: Walker) -> Vec<Flight> {
    let nosings = nosings(scenery, walker);
    let links = links(&nosings, scenery, walker);
    let is_alike = |a: f64, b: f64| a.max(b) <= EVENNESS * a.min(b);
    let next = |link: &Link| {
        let is_even = |it: &Link| is_alike(it.rise, link.rise) && is_alike(it.going, link.going);
        links[link.upper].filter(is_even)
    };
    let mut is_continued = vec![false; nosings.len()];
    for link in links.iter().flatten().filter(|link| next(link).is_some()) {
        is_continued[link.upper] = true;
    }
    let firsts = links.iter().zip(is_continued).filter_map(|(link, it)| link.filter(|_| !it));
    let flight = |first: Link| {
        let steps: Vec<Link> = std::iter::successors(Some(first), next).collect();
        let nosings = [first.lines[0]].into_iter().chain(steps.iter().map(|step| step.lines[1]));
        let lines: Vec<Nosing> = foot(&first, scenery, walker).into_iter().chain(nosings).collect();
        (lines.len() > LEAST_RISERS).then_some(Flight { lines, radius: walker.radius })
    };
    firsts.filter_map(flight).collect()
}

/// For each nosing, the step that starts at it.
fn links(nosings: &[Nosing], scenery: &Scenery, walker: Walker) -> Vec<Option<Link>> {
    let tree = Bvh::new(nosings.len(), |index| Aabb::around(nosings[index].ends));
    let goings = LEAST_GOING * walker.radius..=MOST_GOING * walker.height;
    let rises = least_rise(walker)..=most_rise(walker);
    let from = |lower: &Nosing| {
        let link = |upper: usize| {
            let rise = nosings[upper].middle().y - lower.middle().y;
            if !rises.contains(&rise) || nosings[upper].along().dot(lower.along()) < TURN_COSINE {
                return None;
            }
            let lines =
                [cut_to(lower, &nosings[upper], walker)?, cut_to(&nosings[upper], lower, walker)?];
            let going = (lines[0].middle() - lines[1].middle()).dot(lower.outward());
            let drop = lines[1].rise_at(lines[1].middle(), scenery, walker)?;
            let stands_on_tread = (drop - rise).abs() <= FLUSH * walker.radius;
            (goings.contains(&going) && stands_on_tread).then_some(Link {
                upper,
                lines,
                rise,
                going,
            })
        };
        let near = tree.items_in(Aabb::around(lower.ends).grown(*goings.end()));
        near.filter_map(link).min_by(|a, b| a.going.total_cmp(&b.going))
    };
    nosings.iter().map(from).collect()
}

/// The stretch of `line` that is abreast of `other`. An end that overhangs by a going or less stays, as
/// on a pyramid or a spiral. `None` if that is under a radius.
fn cut_to(line: &Nosing, other: &Nosing, walker: Walker) -> Option<Nosing> {
    let along = line.along();
    let [start, end] = other.ends.map(|end| (end - line.ends[0]).dot(along));
    let overhang = 1.1 * (other.middle() - line.middle()).dot(line.outward()).abs();
    let start = if start <= overhang { 0.0 } else { start };
    let end = if end >= line.length() - overhang { line.length() } else { end };
    let ends = [start, end].map(|at| line.ends[0].lerp(line.ends[1], at / line.length()));
    (end - start >= walker.radius).then_some(Nosing { ends, ..*line })
}

/// Where the ramp meets the floor. Without one, a flight stands on the lowest point of the scenery, or
/// else of its own first piece.
fn foot(first: &Link, scenery: &Scenery, walker: Walker) -> Option<Nosing> {
    let [lowest, second] = first.lines;
    let over = |bounds: Aabb| lowest.middle().y - bounds.min.y;
    let rises = match lowest.rise_at(lowest.middle(), scenery, walker) {
        Some(rise) => [rise; 2],
        None => [over(scenery.bounds()), over(scenery.bounds_of(lowest.item))],
    };
    let mut shares = rises.into_iter().map(|rise| rise / first.rise);
    let share = shares.find(|share| FIRST_RISES.contains(share))?;
    let ends = [0, 1].map(|end| lowest.ends[end] + (lowest.ends[end] - second.ends[end]) * share);
    Some(Nosing { ends, ..lowest })
}

impl Flight {
    /// The items that its steps belong to, from the bottom up.
    pub fn items(&self) -> impl Iterator<Item = usize> {
        self.lines.iter().map(|line| line.item)
    }

    /// Its rise over its length, along its middle.
    pub fn gradient(&self) -> f64 {
        let steps = self.lines.windows(2).map(|pair| pair[1].middle() - pair[0].middle());
        let (rise, run) = steps
            .fold((0.0, 0.0), |(rise, run), step| (rise + step.y, run + step.with_y(0.0).length()));
        rise / run
    }

    /// Convex solids that fill the steps up to their nosings: one for a straight flight, else one a step.
    pub fn ramp(&self) -> Vec<Mesh> {
        self.sections().filter_map(|lines| convex_hull(&corners(lines))).collect()
    }

    /// Convex solids round the faces that the ramp hides.
    pub fn hidden(&self) -> Vec<Mesh> {
        let rounding = STRAIGHT * self.radius;
        self.grown(|rise, _| ([-rounding, NOSE_ROOM * rise], [-rounding, rounding], rounding))
    }

    /// Convex solids within which any ramp for this flight lies. One through the steps' inner corners
    /// reaches the top a going later.
    pub fn envelope(&self) -> Vec<Mesh> {
        let [up, along, aside] = LEEWAY;
        self.grown(|rise, going| {
            ([-up * rise, up * rise], [-(1.0 + along) * going, along * going], aside * self.radius)
        })
    }

    /// Each section's Minkowski sum with a box. From a rise and a going, `margins` gives the box's extent
    /// upward and outward, and half its width.
    fn grown(&self, margins: impl Fn(f64, f64) -> ([f64; 2], [f64; 2], f64)) -> Vec<Mesh> {
        let grown = |lines: &[Nosing]| {
            let [.., below, top] = lines else { return None };
            let step = top.middle() - below.middle();
            let (ups, outs, aside) = margins(step.y, step.with_y(0.0).length());
            let offset = |corner: usize| {
                DVec3::Y * ups[corner & 1]
                    + top.outward() * outs[corner >> 1 & 1]
                    + top.along() * [-aside, aside][corner >> 2]
            };
            let spread = |point: DVec3| (0..8).map(move |corner| point + offset(corner));
            convex_hull(&Vec::from_iter(corners(lines).into_iter().flat_map(spread)))
        };
        self.sections().filter_map(grown).collect()
    }

    fn sections(&self) -> impl Iterator<Item = &[Nosing]> {
        let [first, last] = [self.lines[0], self.lines[self.lines.len() - 1]];
        let is_in_line = |line: &Nosing| {
            (0..2).all(|end| {
                let stringer = last.ends[end] - first.ends[end];
                let offset = (line.ends[end] - first.ends[end]).reject_from(stringer);
                offset.length() <= STRAIGHT * self.radius
            })
        };
        let is_straight = self.lines.iter().all(is_in_line);
        self.lines.windows(if is_straight { self.lines.len() } else { 2 })
    }
}

/// Of the solid between some steps' nosings and their inner corners.
fn corners(lines: &[Nosing]) -> Vec<DVec3> {
    let under = |step: usize| lines[step + 1].ends.map(|end| end.with_y(lines[step].middle().y));
    let last = lines.len() - 1;
    [lines[0].ends, lines[last].ends, under(0), under(last - 1)].concat()
}
