//! Moves the vertices of a part's hull, so that it runs through the middle of the art's surface and not round it.
//!
//! In: a part, and at each step a limit. Out: a hull of few vertices with a low mean error, and with no more than the limit
//! at its worst, as nearly as can be had.
//!
//! It is point-to-plane fitting by iteratively reweighted least squares (Chen and Medioni 1992; Holland and Welsch 1977).
//! Points of the hull that are in the air pull it in, and points of the art that are outside it pull it out. Each is weighted
//! so that the sum of the errors is least, and pulls much harder for what it has over the limit. A pull is lumped onto the
//! three corners of its face, which leaves one small system a vertex.
//!
//! A hull that is exact does not move, and so keeps the art's own corners.

use forge_geometry::{Mesh, Triangle, quasirandom, reduced_hull};
use glam::DVec3;

use super::cell::Facet;
use super::clearance::cleared;
use super::enclose::enclosing;
use super::form::{Form, Outline};
use super::gauge::{Gauge, Witness};
use super::hull::ConvexMesh;
use super::parameters::TUNED;
use super::part::Part;
use super::problem::Problem;
use super::sketch::picked;
use super::vertex::{Load, Vertex, anchors};

/// The peaks that are followed from one step to the next.
const PEAKS: usize = 12;
/// Of the worst error: the farthest that a vertex moves in a step.
const LONGEST_STEP: f64 = 0.35;
/// Of the mean error: under this, a pull is that of a spring, and not constant (Huber 1964).
const HUBER_SHARE: f64 = 0.3;
/// A face that is more oblique than this to the way out of the air is moved as if it were not.
const LEAST_COSINE: f64 = 0.4;

pub struct Fitting<'a> {
    problem: &'a Problem<'a>,
    spans: bool,
    is_thickened: bool,
    vertices: Vec<Vertex>,
    hull: ConvexMesh,
    /// The art's extremes. Distance to a convex set is convex, so no art is farther from the hull than these.
    corners: Vec<DVec3>,
    /// Points of the art, each with the area that it counts for.
    samples: Vec<(DVec3, f64)>,
    peaks: Vec<DVec3>,
    pulls: Vec<Pull>,
    /// Each hull so far, with its sampled worst error.
    history: Vec<(Mesh, f64)>,
}

/// What one sample asks of the hull.
struct Pull {
    face: usize,
    /// On that face.
    point: DVec3,
    /// A unit vector.
    way: DVec3,
    error: f64,
    /// The error that a move along `way` takes off, over the move's length.
    gain: f64,
    /// What it counts for in the mean.
    area: f64,
    is_distance: bool,
}

impl<'a> Fitting<'a> {
    /// `None` if the ball's passages leave nothing of it.
    pub fn new(problem: &'a Problem<'a>, part: &Part, whole: &Outline) -> Option<Self> {
        let mut anchors = anchors(problem, part, &whole.mesh);
        let points = problem.completed(anchors.clone(), part.spans);
        let mut hull = ConvexMesh::new(reduced_hull(&points, usize::MAX, problem.negligible)?.0);
        if problem.terms.encloses {
            hull = enclosing(problem, hull, &whole.mesh.vertices);
            anchors = hull.mesh.vertices.clone();
        }
        let corners = reduced_hull(
            &whole.mesh.vertices,
            4 * problem.terms.most_vertices,
            problem.negligible,
        )?
        .0
        .vertices;

        let mut fitting = Self {
            problem,
            spans: part.spans,
            is_thickened: whole.is_thickened,
            vertices: Vertex::all_of(problem, part, &anchors),
            hull,
            corners,
            samples: Vec::new(),
            peaks: part.witnesses.iter().map(|witness| witness.point).collect(),
            pulls: Vec::new(),
            history: Vec::new(),
        };
        fitting.rebuild()?;
        fitting.read();
        if !fitting.is_settled() {
            fitting.samples = art_samples(problem, part);
            fitting.history.clear();
            fitting.read();
        }
        Some(fitting)
    }

    /// Of the hull as it is now. It is sampled.
    pub fn worst(&self) -> f64 {
        self.history.last().map_or(0.0, |(_, worst)| *worst)
    }

    /// Of any hull so far.
    pub fn least_worst(&self) -> f64 {
        self.history.iter().map(|(_, worst)| *worst).fold(f64::MAX, f64::min)
    }

    /// The latest hull whose worst error is within `limit`, or else the best.
    pub fn form(&self, limit: f64) -> Option<Form> {
        let limit = limit.max(self.least_worst());
        let (hull, _) = self.history.iter().rfind(|(_, worst)| *worst <= limit)?;
        Form::of_points(self.problem, &hull.vertices, self.is_thickened)
    }

    /// Starts afresh from the present hull, with a point that a proof has found too deep.
    pub fn remember(&mut self, point: DVec3) {
        self.peaks.insert(0, point);
        self.history.clear();
        self.read();
    }

    fn is_settled(&self) -> bool {
        self.problem.terms.encloses || self.worst() <= self.problem.exact()
    }

    pub fn step(&mut self, limit: f64) {
        if self.is_settled() {
            return;
        }
        let before = Vec::from_iter(self.vertices.iter().map(|vertex| vertex.position));
        let reach = LONGEST_STEP * self.worst();
        let loads = self.loads(limit);
        self.vertices
            .iter_mut()
            .zip(loads)
            .for_each(|(vertex, load)| vertex.yield_to(self.problem, load, reach));
        match self.rebuild() {
            Some(()) => self.read(),
            None => self
                .vertices
                .iter_mut()
                .zip(before)
                .for_each(|(vertex, position)| vertex.position = position),
        }
    }

    fn loads(&self, limit: f64) -> Vec<Load> {
        let area = self.hull.area();
        let mean = self.pulls.iter().map(|pull| pull.area * pull.error).sum::<f64>() / area;
        let huber = (HUBER_SHARE * mean).max(self.problem.exact());
        let owners =
            Vec::from_iter(self.hull.mesh.vertices.iter().map(|&corner| self.owner_of(corner)));

        let mut loads = vec![Load::NONE; self.vertices.len()];
        for &Pull { face, point, way, error, gain, area: own_area, is_distance } in &self.pulls {
            let weight = own_area / error.max(huber);
            let (mut stiffness, mut force) = (weight * gain * gain, weight * gain * error);
            if is_distance && error > limit {
                let weight = TUNED.peak_weight * area / huber.max(0.05 * limit);
                stiffness += weight;
                force += weight * (error - limit) / gain.max(LEAST_COSINE);
            }
            for (corner, share) in self.hull.mesh.faces[face]
                .into_iter()
                .zip(barycentric(self.hull.triangle(face), point))
            {
                let (owner, is_image) = owners[corner as usize];
                let mirror = self.problem.mirror.as_ref().filter(|_| is_image);
                let way = mirror.map_or(way, |mirror| way.reflect(mirror.plane.normal));
                loads[owner].add(way, share * stiffness, share * force);
            }
        }
        loads
    }

    /// The vertex that a corner of the hull is, and whether it is that vertex's image.
    fn owner_of(&self, corner: DVec3) -> (usize, bool) {
        let find = |point: DVec3| {
            let gaps = self
                .vertices
                .iter()
                .map(|vertex| vertex.position.distance_squared(point))
                .enumerate();
            gaps.fold((0, f64::MAX), |best, next| if next.1 < best.1 { next } else { best })
        };
        let (own, gap) = find(corner);
        let image = self
            .problem
            .mirror
            .as_ref()
            .filter(|_| self.spans && gap > 0.0)
            .map(|it| find(it.image(corner)));
        image.filter(|(_, other)| *other < gap).map_or((own, false), |(owner, _)| (owner, true))
    }

    /// `None`, and the hull stays, if the vertices have been pressed flat or the ball leaves nothing of them.
    fn rebuild(&mut self) -> Option<()> {
        let problem = self.problem;
        let mut positions = Vec::from_iter(self.vertices.iter().map(|vertex| vertex.position));
        let hull_of = |positions: &[DVec3]| {
            let points = problem.completed(positions.to_vec(), self.spans);
            let negligible = if problem.terms.encloses { 0.0 } else { problem.negligible };
            Some(ConvexMesh::new(reduced_hull(&points, problem.terms.most_vertices, negligible)?.0))
        };
        let hull = cleared(problem, &mut positions, hull_of)?;
        if hull.thickness() < 0.5 * self.hull.thickness().min(2.0 * problem.thickness())
            && hull.thickness() < problem.thickness()
        {
            return None;
        }
        self.vertices
            .iter_mut()
            .zip(positions)
            .for_each(|(vertex, position)| vertex.position = position);
        self.hull = hull;
        Some(())
    }

    /// Samples the hull, for its pulls and its worst error.
    fn read(&mut self) {
        self.pulls.clear();
        self.read_air();
        self.read_art();
        let distances = self.pulls.iter().filter(|pull| pull.is_distance).map(|pull| pull.error);
        let worst = distances.fold(0.0, f64::max);
        self.history.push((self.hull.mesh.clone(), worst));
    }

    fn read_air(&mut self) {
        let Self { problem, ref hull, .. } = *self;
        let least = if self.is_thickened { 1.1 * problem.thickness() } else { problem.exact() };
        let mut gauge = Gauge::new(problem, hull, least, None);
        let area = hull.area() / TUNED.fitting_samples as f64;

        // Each step has other samples, so that no error hides between them.
        let mut index = self.history.len() * TUNED.fitting_samples;
        let mut due = area * quasirandom(self.history.len()).z;
        for face in 0..hull.planes.len() {
            due -= hull.triangle(face).area();
            while due < 0.0 {
                (due, index) = (due + area, index + 1);
                let point = point_of(hull.triangle(face), index);
                let Some(air) = gauge.sample_face(point, face) else { continue };
                let way = -hull.planes[face].normal;
                let gain = -way.dot(air.uphill);
                self.pulls.push(Pull {
                    face,
                    point,
                    way,
                    error: air.depth,
                    gain,
                    area,
                    is_distance: false,
                });
                let error = gauge.height_over_level(point, face);
                let area = area * problem.level_weight;
                self.pulls.extend((error > 0.0).then_some(Pull {
                    face,
                    point,
                    way,
                    error,
                    gain: 1.0,
                    area,
                    is_distance: false,
                }));
            }
        }

        self.peaks.iter().for_each(|&peak| _ = gauge.sample(peak));
        if self.history.len().is_multiple_of(3) {
            gauge.sample_vertices();
            gauge.sample_edges();
        }
        gauge.climb(PEAKS / 2);
        let peaks = gauge.witnesses(PEAKS);
        self.pulls.extend(peaks.iter().map(|peak| pull_of_peak(hull, peak)));
        self.peaks = peaks.into_iter().map(|peak| peak.point).collect();
    }

    fn read_art(&mut self) {
        let corners = self.corners.iter().map(|&corner| (corner, 0.0));
        let near = HUBER_SHARE * self.worst();
        for (sample, area) in corners.chain(self.samples.iter().copied()) {
            let (_, height) = self.hull.highest_over(sample);
            // Art that lies on the hull holds it there.
            if height < -0.1 * near - self.problem.exact()
                || (area == 0.0 && height <= self.problem.exact())
            {
                continue;
            }
            let (face, point) = self.hull.nearest_on_boundary(sample);
            let (way, error) = match height > self.problem.negligible {
                true => (sample - point).normalize_and_length(),
                false => (self.hull.planes[face].normal, 0.0),
            };
            self.pulls.push(Pull {
                face,
                point,
                way,
                error,
                gain: 1.0,
                area,
                is_distance: area == 0.0,
            });
        }
    }
}

fn pull_of_peak(hull: &ConvexMesh, peak: &Witness) -> Pull {
    let (face, point) = hull.nearest_on_boundary(peak.point);
    let normal = hull.planes[face].normal;
    let is_at_edge = barycentric(hull.triangle(face), point).iter().any(|&share| share < 0.02);
    // An edge can be drawn straight to the art, but a face can only sink. Air that lies deep within is beyond any pull.
    let way = match () {
        () if point.distance(peak.point) > 0.3 * peak.depth => DVec3::ZERO,
        () if is_at_edge && normal.dot(peak.uphill) > 0.0 => -peak.uphill,
        () => -normal,
    };
    Pull {
        face,
        point,
        way,
        error: peak.depth,
        gain: -way.dot(peak.uphill),
        area: 0.0,
        is_distance: true,
    }
}

/// Evenly by area, less those that are buried. Level art counts for more, and so does art that has an image.
fn art_samples(problem: &Problem, part: &Part) -> Vec<(DVec3, f64)> {
    let facets = picked(|| part.facets(), |facet| facet.area, TUNED.fitting_samples);
    let sides = if part.spans { 2.0 } else { 1.0 };
    let area =
        sides * part.facets().map(|facet| facet.area).sum::<f64>() / TUNED.fitting_samples as f64;
    let exposure = problem.art.unburied(problem.fineness);

    let sample = |(index, facet): (usize, &Facet)| {
        let mut due = facet.area * quasirandom(index).z;
        let triangle = facet.polygon.triangles().find(|triangle| {
            due -= triangle.area();
            due <= 0.0
        })?;
        let point = point_of(triangle, index);
        let is_level = facet.normal.dot(problem.up) > TUNED.level_cosine;
        let weight = if is_level { 1.0 + problem.level_weight } else { 1.0 };
        (!exposure.hides(point, facet.normal)).then_some((point, weight * area))
    };
    facets.into_iter().enumerate().filter_map(sample).collect()
}

fn point_of(triangle: Triangle, index: usize) -> DVec3 {
    triangle.point_at(quasirandom(index).truncate())
}

/// Of a point on the triangle.
fn barycentric(Triangle([a, b, c]): Triangle, point: DVec3) -> [f64; 3] {
    let areas =
        [[b, c], [c, a], [a, b]].map(|[from, to]| (from - point).cross(to - point).length());
    let whole = areas.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    areas.map(|area| area / whole)
}
