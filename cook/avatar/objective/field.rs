//! The signed distance to the posed body, on a sparse grid, for the millions of queries that a fit makes.
//!
//! The body's outer skin is sampled once, at rest, where the winding number says what is inside. Each sample is a
//! *needle* along its normal, from a little outside the skin to the middle of the flesh. In a pose, the needles are
//! skinned and drawn into the grid, and each cell keeps the tangent plane of the nearest. That is scan conversion of
//! the distance, as in Mauch 2003, "Efficient algorithms for solving static Hamilton–Jacobi equations", with points in
//! place of faces. No reported figure depends on it: `gate` measures afresh.

use forge_geometry::{Aabb, Bvh, Triangle};
use forge_sim::pose::{FinalPose, Rig};
use forge_sim::skin::Skinned;
use glam::{Affine3A, IVec3, Vec3A};
use rayon::prelude::*;

// Lengths are in metres on an adult, and are scaled by the avatar's stature.
/// A plane is within a millimetre of a thigh over a cell of this size.
const CELL: f32 = 0.0125;
/// Between needles, and between the steps along one: close enough that they miss hardly any cell.
const SPACING: f32 = 0.7 * CELL;
/// How far outside the skin distances are known.
const BAND: f32 = 0.015;
/// And inside: half of a trunk.
const DEEPEST: f32 = 0.12;
/// Nothing is over 5 mm deep in a part that is thinner than twice this, such as an ear or a ribbon.
const THINNEST: f32 = 0.004;
/// The step of a stored distance, so that a byte holds the deepest.
const QUANTUM: f32 = 0.001;
/// How far to either side of a face its needle asks what is inside. Under the gap between skin and a tight shirt.
const PROBE_OFFSET: f32 = 0.001;
/// Cells along each side of a brick.
const BRICK: i32 = 4;

/// The outer skin of a body.
pub struct Needles {
    /// Those of the body that the faces use, as indices into [`Skinned::vertices`].
    vertices: Vec<usize>,
    pub needles: Vec<Needle>,
    stature: f32,
}

pub struct Needle {
    /// Into [`Needles::vertices`], wound so that it faces the air.
    face: [u32; 3],
    shares: [f32; 2],
    /// To the middle of the flesh.
    depth: f32,
    pub at_rest: Vec3A,
    inward: Vec3A,
    /// The humanoid bone that mostly moves it.
    pub bone: usize,
}

impl Needles {
    pub fn of(rig: &Rig, skinned: &Skinned) -> Self {
        let stature = rig.stature();
        let body = skinned.surface(&skinned.body, FinalPose::rest(rig).worlds());
        let is_inside = |point: Vec3A| body.seems_to_contain(point.as_dvec3());
        let needle = |(face, shares): ([u32; 3], [f32; 2])| {
            let corners = face.map(|vertex| skinned.vertices[vertex as usize].rest);
            let (at_rest, normal) = tangent_plane(corners, shares);
            let sides =
                [1.0, -1.0].map(|side| is_inside(at_rest + normal * side * PROBE_OFFSET * stature));
            let [a, b, c] = face;
            let (face, shares, inward) = match sides {
                [false, true] => (face, shares, -normal),
                [true, false] => ([a, c, b], [shares[1], shares[0]], normal),
                _ => return None,
            };
            let bone = rig.humanoid_above(skinned.vertices[a as usize].influences[0].node)?;
            Some(Needle { face, shares, depth: 0.0, at_rest, inward, bone })
        };
        let places = spread_over_body(skinned, SPACING * stature);
        let mut needles: Vec<Needle> = places.into_par_iter().filter_map(needle).collect();

        let cloud = Bvh::new(needles.len(), |it| Aabb::around([needles[it].at_rest.as_dvec3()]));
        let depth = |needle: &Needle| {
            let mut depth = medial_depth(needle, &needles, &cloud, DEEPEST * stature);
            // Where the mesh is open, the inside ends though no skin says so.
            while depth > THINNEST * stature && !is_inside(needle.at_rest + needle.inward * depth) {
                depth /= 2.0;
            }
            depth
        };
        let depths: Vec<f32> = needles.par_iter().map(depth).collect();
        needles.iter_mut().zip(depths).for_each(|(needle, depth)| needle.depth = depth);
        needles.retain(|needle| needle.depth > THINNEST * stature);

        let mut vertices = Vec::new();
        let mut renumbered = vec![None; skinned.vertices.len()];
        for corner in needles.iter_mut().flat_map(|needle| &mut needle.face) {
            *corner = *renumbered[*corner as usize].get_or_insert_with(|| {
                vertices.push(*corner as usize);
                vertices.len() as u32 - 1
            });
        }
        Self { vertices, needles, stature }
    }

    /// Within the box from `low` to `high`.
    pub fn field(
        &self,
        skinned: &Skinned,
        worlds: &[Affine3A],
        [low, high]: [Vec3A; 2],
    ) -> DistanceField {
        let posed =
            Vec::from_iter(self.vertices.iter().map(|&it| skinned.vertices[it].position(worlds)));
        let band = BAND * self.stature;
        let low = low.max(posed.iter().copied().fold(Vec3A::MAX, Vec3A::min) - band);
        let high = high.min(posed.iter().copied().fold(Vec3A::MIN, Vec3A::max) + band);
        let mut field = DistanceField::empty(low, high, self.stature);
        for needle in &self.needles {
            let (point, normal) =
                tangent_plane(needle.face.map(|it| posed[it as usize]), needle.shares);
            if point.clamp(low, high).distance_squared(point) < needle.depth * needle.depth {
                let step = SPACING * self.stature;
                let steps = ((band + needle.depth) / step) as usize;
                let stored = (normal * f32::from(i8::MAX)).to_array().map(|part| part as i8);
                for height in (0..=steps).map(|count| band - step * count as f32) {
                    field.draw(point + normal * height, point, normal, stored);
                }
            }
        }
        field.bricks.shrink_to_fit();
        field
    }
}

/// The radius of the largest ball inside the skin that touches it at the needle: Ma, Bae and Choi 2012, "3D medial axis point
/// approximation using nearest neighbors and the normal field".
fn medial_depth(needle: &Needle, all: &[Needle], cloud: &Bvh, mut radius: f32) -> f32 {
    /// A neighbour that is seen from the centre within 40° of the needle is the next facet, and not the other side.
    const NEXT_FACET: f32 = 0.77;
    /// The radius has settled when it shrinks by less than this factor.
    const SETTLED: f32 = 0.98;
    loop {
        let centre = needle.at_rest + needle.inward * radius;
        let mut nearest = (SETTLED * radius * SETTLED * radius, None);
        cloud.search(centre.as_dvec3(), nearest.0.into(), |slot| {
            let other = all[cloud.items()[slot] as usize].at_rest;
            if other.distance_squared(centre) < nearest.0 {
                nearest = (other.distance_squared(centre), Some(other));
            }
            nearest.0.into()
        });
        let is_across =
            |other: &Vec3A| (centre - *other).normalize_or_zero().dot(needle.inward) < NEXT_FACET;
        let Some(other) = nearest.1.filter(is_across) else { return radius };
        let chord = other - needle.at_rest;
        radius = chord.length_squared() / (2.0 * chord.dot(needle.inward));
    }
}

fn tangent_plane([a, b, c]: [Vec3A; 3], [u, v]: [f32; 2]) -> (Vec3A, Vec3A) {
    (a + (b - a) * u + (c - a) * v, (b - a).cross(c - a).normalize_or_zero())
}

/// Faces, and barycentric shares of their last two corners, about `spacing` apart.
fn spread_over_body(skinned: &Skinned, spacing: f32) -> Vec<([u32; 3], [f32; 2])> {
    /// Bounds the work on a body that is far too large for its skeleton.
    const MOST_NEEDLES: f64 = 200_000.0;
    let triangle =
        |face: &[u32; 3]| Triangle(face.map(|it| skinned.vertices[it as usize].rest.as_dvec3()));
    let area: f64 = skinned.body.iter().map(|face| triangle(face).area()).sum();
    let count = (area / f64::from(spacing * spacing)).min(MOST_NEEDLES) as usize;
    let (places, _) = forge_sim::skin::spread(&skinned.vertices, &skinned.body, count);
    places.into_iter().map(|(face, [_, u, v])| (face, [u, v])).collect()
}

pub struct DistanceField {
    origin: Vec3A,
    cell: f32,
    cells_per_metre: f32,
    quantum: f32,
    /// Bricks along each axis.
    size: IVec3,
    /// For each brick of the box, its index in `bricks`. The first of those is far from the body everywhere.
    index: Vec<u16>,
    bricks: Vec<[Voxel; (BRICK * BRICK * BRICK) as usize]>,
}

#[derive(Clone, Copy)]
struct Voxel {
    normal: [i8; 3],
    /// At its centre, in quanta.
    distance: i8,
}

impl Voxel {
    const FAR: Self = Self { normal: [0; 3], distance: i8::MAX };

    /// The least wins: the nearest skin, except that the inside of one limb beats the air round another.
    fn rank(distance: i8) -> i16 {
        const ON_SKIN: i8 = (0.5 * CELL / QUANTUM) as i8;
        i16::from(distance).abs() + if distance > ON_SKIN { i16::from(i8::MAX) } else { 0 }
    }
}

impl DistanceField {
    fn empty(low: Vec3A, high: Vec3A, stature: f32) -> Self {
        /// Two metres on an adult, and few enough for a brick's index to fit 16 bits.
        const MOST_BRICKS: i32 = 40;
        let cell = CELL * stature;
        let size = ((high - low) / (cell * BRICK as f32)).ceil().as_ivec3();
        let size = size.clamp(IVec3::ZERO, IVec3::splat(MOST_BRICKS));
        Self {
            origin: low,
            cell,
            cells_per_metre: cell.recip(),
            quantum: QUANTUM * stature,
            size,
            index: vec![0; size.element_product() as usize],
            bricks: vec![[Voxel::FAR; _]],
        }
    }

    /// The point's place in `index`, its place in that brick, and its offset from the centre of that cell.
    #[inline]
    fn locate(&self, point: Vec3A) -> Option<(usize, usize, Vec3A)> {
        let scaled = (point - self.origin) * self.cells_per_metre;
        let cell = scaled.as_ivec3();
        let brick = cell >> BRICK.ilog2();
        if scaled.cmplt(Vec3A::ZERO).any() || brick.cmpge(self.size).any() {
            return None;
        }
        let within = cell & (BRICK - 1);
        Some((
            ((brick.z * self.size.y + brick.y) * self.size.x + brick.x) as usize,
            ((within.z * BRICK + within.y) * BRICK + within.x) as usize,
            (scaled - cell.as_vec3a() - 0.5) * self.cell,
        ))
    }

    /// Offers the plane through `on_skin` to the cell at `point`.
    #[inline]
    fn draw(&mut self, point: Vec3A, on_skin: Vec3A, normal: Vec3A, stored: [i8; 3]) {
        let Some((brick, within, offset)) = self.locate(point) else { return };
        if self.index[brick] == 0 {
            self.index[brick] = self.bricks.len() as u16;
            self.bricks.push([Voxel::FAR; _]);
        }
        let cell = &mut self.bricks[usize::from(self.index[brick])][within];
        let quanta = normal.dot(point - offset - on_skin) / self.quantum;
        let distance = (quanta + 0.5_f32.copysign(quanta)) as i8;
        if Voxel::rank(distance) < Voxel::rank(cell.distance) {
            *cell = Voxel { normal: stored, distance };
        }
    }

    /// How deep the point is in the body, and the way out. `None` if it is well outside.
    #[inline(always)]
    pub fn depth(&self, point: Vec3A) -> Option<(f32, Vec3A)> {
        let (brick, within, offset) = self.locate(point)?;
        let cell = self.bricks[usize::from(self.index[brick])][within];
        (cell.distance != Voxel::FAR.distance).then(|| {
            let normal = Vec3A::from(cell.normal.map(f32::from)) * f32::from(i8::MAX).recip();
            (-(f32::from(cell.distance) * self.quantum + normal.dot(offset)), normal)
        })
    }
}
