//! Caps: triangles that span the openings of a shell, found by ear clipping (Meisters 1975).

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, dvec2};

use crate::{Aabb, Mesh, Triangle};

/// Ear clipping takes the square of a rim's length, so every other vertex of a longer rim is cut off first.
const MOST_RIM_VERTICES: usize = 512;
/// Rims are searched for one that lies in another, as under a ring of wall, up to this many in a shell.
const MOST_NESTED_RIMS: usize = 64;

pub struct Cap {
    /// They face the same way as their shell.
    pub triangles: Vec<Triangle>,
    /// The length of the rim.
    pub perimeter: f64,
}

impl Cap {
    pub fn reverse(&mut self) {
        self.triangles.iter_mut().for_each(|triangle| *triangle = triangle.reversed());
    }

    pub fn area(&self) -> f64 {
        self.triangles.iter().map(Triangle::area).sum()
    }

    /// The way that it faces on the whole.
    pub fn normal(&self) -> DVec3 {
        self.triangles.iter().map(Triangle::scaled_normal).sum::<DVec3>().normalize_or_zero()
    }

    /// The radius of a round opening, and the width of a slit.
    pub fn width(&self) -> f64 {
        2.0 * self.area() / self.perimeter
    }
}

/// With these caps, the faces are watertight.
pub fn span_openings(faces: &[[u32; 3]], vertices: &[DVec3]) -> Vec<Cap> {
    let points =
        |rim: Vec<u32>| Vec::from_iter(rim.into_iter().map(|vertex| vertices[vertex as usize]));
    let mut rims: Vec<Vec<DVec3>> = rims(faces).into_iter().map(points).collect();
    if rims.len() <= MOST_NESTED_RIMS {
        bridge_nested(&mut rims);
    }
    let cap = |rim: Vec<DVec3>| {
        let perimeter = edges(&rim).map(|[from, to]| from.distance(to)).sum();
        Cap { triangles: clip_ears(rim), perimeter }
    };
    rims.into_iter().map(cap).collect()
}

/// The loops of edges that no other face cancels, each in the direction in which its cap runs.
fn rims(faces: &[[u32; 3]]) -> Vec<Vec<u32>> {
    let mut onward = BTreeMap::<u32, Vec<u32>>::new();
    for uses in Mesh::edge_uses_of(faces).chunk_by(|a, b| a.ends == b.ends) {
        let [low, high] = uses[0].ends;
        let surplus: i32 = uses.iter().map(|edge| if edge.is_forward { 1 } else { -1 }).sum();
        let (from, to) = if surplus > 0 { (high, low) } else { (low, high) };
        (0..surplus.abs()).for_each(|_| onward.entry(from).or_default().push(to));
    }
    // As many edges leave each vertex as enter it, so every walk comes back to a vertex that it has met.
    let mut rims = Vec::new();
    while let Some((&start, _)) = onward.first_key_value() {
        let mut walk = vec![start];
        let mut places = BTreeMap::from([(start, 0)]);
        while let Some(next) = walk.last().and_then(|at| take_edge(&mut onward, *at)) {
            match places.get(&next) {
                Some(&place) => {
                    rims.push(walk[place..].to_vec());
                    walk.drain(place + 1..).for_each(|vertex| _ = places.remove(&vertex));
                }
                None => {
                    places.insert(next, walk.len());
                    walk.push(next);
                }
            }
        }
    }
    rims
}

fn take_edge(onward: &mut BTreeMap<u32, Vec<u32>>, from: u32) -> Option<u32> {
    let ends = onward.get_mut(&from)?;
    let to = ends.pop();
    if ends.is_empty() {
        onward.remove(&from);
    }
    to
}

fn edges(rim: &[DVec3]) -> impl Iterator<Item = [DVec3; 2]> {
    rim.iter().zip(rim.iter().cycle().skip(1)).map(|(&from, &to)| [from, to])
}

/// Twice the area of the rim, along its normal.
fn scaled_normal(rim: &[DVec3]) -> DVec3 {
    edges(rim).map(|[from, to]| (from - rim[0]).cross(to - rim[0])).sum()
}

/// The rim in its own plane, where it runs anticlockwise.
fn flattening(rim: &[DVec3]) -> impl Fn(DVec3) -> DVec2 + use<> {
    let (across, along) = scaled_normal(rim).normalize_or(DVec3::Y).any_orthonormal_pair();
    let origin = rim[0];
    move |point| dvec2((point - origin).dot(across), (point - origin).dot(along))
}

/// Joins a rim to one that it lies in, along a seam between their nearest vertices. The cap of the two is
/// then the ring between them.
fn bridge_nested(rims: &mut Vec<Vec<DVec3>>) {
    rims.sort_by(|a, b| scaled_normal(b).length().total_cmp(&scaled_normal(a).length()));
    for inner in (1..rims.len()).rev() {
        let Some(outer) = (0..inner).rev().find(|&outer| is_hole_in(&rims[inner], &rims[outer]))
        else {
            continue;
        };
        let hole = rims.remove(inner);
        let rim = &mut rims[outer];
        let nearest = |among: &[DVec3], to: DVec3| {
            (0..among.len())
                .min_by(|&a, &b| among[a].distance(to).total_cmp(&among[b].distance(to)))
                .unwrap_or(0)
        };
        let on_rim = nearest(rim, hole[0]);
        let on_hole = nearest(&hole, rim[on_rim]);
        let detour = hole[on_hole..].iter().chain(&hole[..=on_hole]).copied().chain([rim[on_rim]]);
        rim.splice(on_rim + 1..on_rim + 1, detour.collect::<Vec<_>>());
    }
}

/// Whether it runs the other way, inside the rim and in its plane to a hundredth of its own size.
fn is_hole_in(hole: &[DVec3], rim: &[DVec3]) -> bool {
    let normal = scaled_normal(rim).normalize_or_zero();
    let slack = 0.01 * Aabb::around(hole.iter().copied()).diagonal();
    let is_level =
        || hole.iter().chain(rim).all(|point| normal.dot(*point - rim[0]).abs() <= slack);
    let flat = flattening(rim);
    let point = flat(hole[0]);
    let is_crossed = |[from, to]: &[DVec2; 2]| {
        (from.y > point.y) != (to.y > point.y)
            && point.x < from.x + (point.y - from.y) / (to.y - from.y) * (to.x - from.x)
    };
    scaled_normal(hole).dot(normal) < 0.0
        && is_level()
        && edges(rim).map(|edge| edge.map(&flat)).filter(is_crossed).count() % 2 == 1
}

/// Always spans the whole rim. Where that crosses itself, so do the triangles.
fn clip_ears(mut rim: Vec<DVec3>) -> Vec<Triangle> {
    let flat = flattening(&rim);
    let mut triangles = Vec::new();
    let mut is_stuck = false;
    while rim.len() > 2 {
        let takes_any = is_stuck || rim.len() > MOST_RIM_VERTICES;
        let outline: Vec<DVec2> = rim.iter().map(|&point| flat(point)).collect();
        // Ears of one round share no edge, and the first vertex stays.
        let mut kept = vec![rim[0]];
        let mut may_clip = true;
        for tip in 1..rim.len() {
            let corners = [tip - 1, tip, (tip + 1) % rim.len()];
            if may_clip && (takes_any || is_ear(&outline, corners)) {
                triangles.push(Triangle(corners.map(|corner| rim[corner])));
                may_clip = false;
            } else {
                kept.push(rim[tip]);
                may_clip = true;
            }
        }
        is_stuck = kept.len() == rim.len();
        rim = kept;
    }
    triangles.retain(Triangle::has_area);
    triangles
}

/// Whether the tip is not reflex, and no other vertex lies in its triangle or on the cut.
fn is_ear(outline: &[DVec2], corners: [usize; 3]) -> bool {
    let [a, b, c] = corners.map(|corner| outline[corner]);
    let rounding = 1e-12 * (a.distance_squared(b) + b.distance_squared(c));
    let side = |from: DVec2, to: DVec2, point: DVec2| (to - from).perp_dot(point - from);
    let is_inside = |point: &DVec2| {
        ![a, b, c].contains(point)
            && [(a, b), (b, c), (c, a)]
                .iter()
                .all(|&(from, to)| side(from, to, *point) >= -rounding)
    };
    let turn = side(a, b, c);
    turn.abs() <= rounding || (turn > 0.0 && !outline.iter().any(is_inside))
}
