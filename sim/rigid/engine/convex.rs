//! Convex shapes, each the Minkowski sum of a core and a ball.
//!
//! The narrow phase works on the cores and takes the radii off afterwards, so a sphere or a capsule is
//! exact, and needs EPA only when it is sunk to its centre. A core gives a support point, for GJK, and a
//! support feature, for clipping.

use forge_geometry::Primitive;
use smallvec::{SmallVec, smallvec};

use super::math::parry::shape::SupportMap;
use super::math::{Pose, Real, Vector, vector};
use crate::rigid::polyhedron::Polyhedron;

/// The corners of a cylinder's cap, as cosine and sine.
const OCTAGON: [(Real, Real); 8] = {
    let d = std::f64::consts::FRAC_1_SQRT_2 as Real;
    [(1.0, 0.0), (d, d), (0.0, 1.0), (-d, d), (-1.0, 0.0), (-d, -d), (0.0, -1.0), (d, -d)]
};
/// A cap that is tilted by less than this cosine, about 0.6°, is level. By judgement.
const LEVEL_CAP: Real = 0.99995;

pub struct Convex {
    pub core: Core,
    /// The ball's radius.
    pub rounding: Real,
}

pub enum Core {
    Point,
    /// The hull of two balls, the lower first. A capsule that does not taper leaves a segment.
    Balls([End; 2]),
    /// The hull of two discs, the lower first.
    Discs([End; 2]),
    /// Its half extents.
    Cuboid(Vector),
    Hull {
        vertices: Vec<Vector>,
        /// The vertices again, for the search for a support point.
        quads: Vec<Quad>,
        faces: Vec<HullFace>,
    },
    Triangle([Vector; 3]),
}

/// A ball or a disc on the Y axis.
#[derive(Clone, Copy)]
pub struct End {
    y: Real,
    radius: Real,
}

/// The x, y and z of four vertices, which the compiler takes at once. The last vertex fills the last quad.
type Quad = [[Real; 4]; 3];

pub struct HullFace {
    normal: Vector,
    corners: Vec<u32>,
}

pub type Corners = SmallVec<[Vector; 8]>;

/// The point, edge or face of a core that is turned most toward a direction.
pub struct Feature {
    /// Anticlockwise from outside.
    pub corners: Corners,
    /// Outward, for a face.
    pub normal: Option<Vector>,
}

impl Convex {
    pub fn sharp(core: Core) -> Self {
        Self { core, rounding: 0.0 }
    }

    pub fn of_primitive(primitive: &Primitive) -> Self {
        let end = |y: f64, radius: f64| End { y: y as Real, radius: radius as Real };
        let ends = |height: f64, bottom, top| [end(-height / 2.0, bottom), end(height / 2.0, top)];
        match *primitive {
            Primitive::Box { size } => Self::sharp(Core::Cuboid(vector(size / 2.0))),
            Primitive::Sphere { radius } => Self { core: Core::Point, rounding: radius as Real },
            Primitive::Capsule { height, radius_bottom, radius_top } => {
                let least = radius_bottom.min(radius_top);
                let core = Core::Balls(ends(height, radius_bottom - least, radius_top - least));
                Self { core, rounding: least as Real }
            }
            Primitive::Cylinder { height, radius_bottom, radius_top } => {
                Self::sharp(Core::Discs(ends(height, radius_bottom, radius_top)))
            }
        }
    }

    pub fn of_polyhedron(hull: &Polyhedron) -> Self {
        let vertices: Vec<Vector> = hull.vertices.iter().copied().map(vector).collect();
        let quad = |four: &[Vector]| {
            [0, 1, 2].map(|axis| [0, 1, 2, 3].map(|lane| four[lane.min(four.len() - 1)][axis]))
        };
        let quads = vertices.chunks(4).map(quad).collect();
        let faces = hull
            .faces
            .iter()
            .map(|face| HullFace { normal: vector(face.normal), corners: face.corners.clone() });
        Self::sharp(Core::Hull { vertices, quads, faces: faces.collect() })
    }

    /// The support function: how far the shape reaches along a unit direction.
    pub fn support_distance(&self, toward: Vector) -> Real {
        self.core.local_support_point(toward).dot(toward) + self.rounding
    }
}

impl End {
    fn point(&self, outward: Vector) -> Vector {
        Vector::Y * self.y + outward * self.radius
    }
}

impl Core {
    /// `toward` has unit length.
    pub fn feature(&self, toward: Vector) -> Feature {
        match self {
            Self::Point => Feature { corners: smallvec![Vector::ZERO], normal: None },
            Self::Balls(ends) => side_edge(ends, toward),
            Self::Discs(ends) => cylinder_feature(ends, toward),
            Self::Cuboid(half) => cuboid_face(*half, toward),
            Self::Hull { vertices, faces, .. } => {
                let facing = |face: &HullFace| face.normal.dot(toward);
                match faces.iter().max_by(|a, b| facing(a).total_cmp(&facing(b))) {
                    Some(face) => Feature {
                        corners: face.corners.iter().map(|&it| vertices[it as usize]).collect(),
                        normal: Some(face.normal),
                    },
                    None => {
                        Feature { corners: smallvec![farthest(vertices, toward)], normal: None }
                    }
                }
            }
            Self::Triangle(corners) => triangle_face(*corners, toward),
        }
    }
}

fn side_edge(ends: &[End; 2], outward: Vector) -> Feature {
    Feature { corners: ends.iter().map(|end| end.point(outward)).collect(), normal: None }
}

fn cuboid_face(half: Vector, toward: Vector) -> Feature {
    let axis = toward.abs().max_position();
    let side = toward[axis].signum();
    let [normal, u, v] = [0, 1, 2].map(|next| Vector::AXES[(axis + next) % 3]);
    let corner = |(a, b): (Real, Real)| (normal * side + u * a * side + v * b) * half;
    let square = [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)];
    Feature { corners: square.into_iter().map(corner).collect(), normal: Some(normal * side) }
}

/// A triangle has two sides.
fn triangle_face([a, b, c]: [Vector; 3], toward: Vector) -> Feature {
    let normal = (b - a).cross(c - a).normalize_or(toward);
    if normal.dot(toward) >= 0.0 {
        Feature { corners: smallvec![a, b, c], normal: Some(normal) }
    } else {
        Feature { corners: smallvec![a, c, b], normal: Some(-normal) }
    }
}

/// A line along its side, or a cap as an octagon.
fn cylinder_feature(ends: &[End; 2], toward: Vector) -> Feature {
    let [bottom, top] = ends;
    let outward = toward.with_y(0.0).normalize_or(Vector::X);
    let side_normal = (outward * (top.y - bottom.y) + Vector::Y * (bottom.radius - top.radius))
        .normalize_or(outward);
    let cap = if toward.y > 0.0 { top } else { bottom };
    if toward.y.abs() <= side_normal.dot(toward) || cap.radius == 0.0 {
        return side_edge(ends, outward);
    }
    let normal = Vector::Y * toward.y.signum();
    // A level cap keeps its corners still. A tilted one has a corner at its lowest point.
    let first = if toward.y.abs() > LEVEL_CAP { Vector::X } else { outward };
    let corner =
        |&(cosine, sine): &(Real, Real)| cap.point(first * cosine + normal.cross(first) * sine);
    Feature { corners: OCTAGON.iter().map(corner).collect(), normal: Some(normal) }
}

impl Feature {
    /// Whether it is a face, and the point's foot on its plane is at least `inset` within it.
    pub fn lies_under(&self, point: Vector, inset: Real) -> bool {
        let mut edges = self.corners.iter().zip(self.corners.iter().cycle().skip(1));
        self.normal.is_some_and(|normal| {
            edges.all(|(&from, &to)| {
                (to - from).cross(point - from).dot(normal) >= inset * from.distance(to)
            })
        })
    }

    pub fn moved(mut self, by: &Pose) -> Self {
        self.corners.iter_mut().for_each(|corner| *corner = by.transform_point(*corner));
        Self { normal: self.normal.map(|normal| by.rotation * normal), ..self }
    }
}

impl SupportMap for Core {
    #[inline]
    fn local_support_point(&self, toward: Vector) -> Vector {
        let of_ends = |ends: &[End; 2], outward: Vector| {
            let outward = outward.normalize_or_zero();
            farthest(&ends.map(|end| end.point(outward)), toward)
        };
        match self {
            Self::Point => Vector::ZERO,
            Self::Balls(ends) => of_ends(ends, toward),
            Self::Discs(ends) => of_ends(ends, toward.with_y(0.0)),
            Self::Cuboid(half) => half.copysign(toward),
            Self::Hull { quads, .. } => farthest_of_quads(quads, toward),
            Self::Triangle(corners) => farthest(corners, toward),
        }
    }
}

#[inline]
fn farthest_of_quads(quads: &[Quad], toward: Vector) -> Vector {
    let mut reaches = [Real::NEG_INFINITY; 4];
    let mut places = [0.0; 4];
    let mut place: Real = 0.0;
    for [x, y, z] in quads {
        for lane in 0..4 {
            let reach = x[lane] * toward.x + y[lane] * toward.y + z[lane] * toward.z;
            let is_farther = reach > reaches[lane];
            places[lane] = if is_farther { place } else { places[lane] };
            reaches[lane] = if is_farther { reach } else { reaches[lane] };
        }
        place += 1.0;
    }
    let farther = |a: usize, b: usize| if reaches[b] > reaches[a] { b } else { a };
    let lane = farther(farther(0, 1), farther(2, 3));
    quads
        .get(places[lane] as usize)
        .map_or(Vector::ZERO, |[x, y, z]| Vector::new(x[lane], y[lane], z[lane]))
}

/// The first, of those that are as far.
#[inline]
fn farthest(points: &[Vector], toward: Vector) -> Vector {
    let mut best = (Real::NEG_INFINITY, 0);
    for (index, point) in points.iter().enumerate() {
        let reach = point.dot(toward);
        if reach > best.0 {
            best = (reach, index);
        }
    }
    points.get(best.1).copied().unwrap_or_default()
}
