//! Shells: the connected surfaces of the art, each wound outward and capped so that it has an inside.

use std::sync::OnceLock;

use glam::DVec3;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Face;
use super::adjacency::{neighbours, partitions};
use super::cap::{self, Cap};
use super::stitch::{Stitched, stitch};
use crate::{Aabb, Surface, Triangle, UnionFind, position_key};

/// A shell faces inward when more than this share of its area does. A tie goes to the solid.
const INWARD_SHARE: f64 = 0.55;
/// A shell that is on average thinner than this share of its diagonal is a sheet: f32 rounds by a tenth of it.
const FLAT_SHARE: f64 = 1e-6;
/// Partitions are taken out if that closes this many times the volume, in shells whose openings are at most
/// this share of their area. Both are by judgement.
const CLEAR_GAIN: f64 = 1.01;
const NEARLY_CLOSED: f64 = 0.002;

/// The shells of some art that enclose a volume. What they are depends on their surroundings.
pub struct Shells {
    pub(super) shells: Vec<Shell>,
    /// For each face that was given, a number that those of its shell or sheet share.
    pub(super) labels: Vec<u32>,
}

pub(super) struct Shell {
    pub label: u32,
    /// Wound outward, whichever way the art has them.
    pub triangles: Vec<Triangle>,
    /// The faces that it was made of, each with whether it is wound inward.
    pub sources: Vec<(u32, bool)>,
    pub caps: Vec<Cap>,
    pub volume: f64,
    pub area: f64,
    pub bounds: Aabb,
    /// The art draws it from inside, as a room or a cavity.
    pub faces_inward: bool,
    /// The art draws it from both sides, by its material or by a second copy.
    pub is_two_sided: bool,
    /// Some of the art's faces are wound against the rest.
    pub has_mixed_winding: bool,
    /// Its triangles are its faces, just as the art has them, and it needs no cap.
    pub is_as_drawn: bool,
    /// In order.
    pub pieces: Vec<u32>,
    capped: OnceLock<Surface>,
}

impl Shells {
    /// Where faces lie on each other, what looks like a partition may be part of the skin. So each island
    /// is tried with its partitions and without, and takes the way that closes more volume.
    pub fn of(faces: &[Face]) -> Self {
        let stitched = stitch(faces);
        let edges = stitched.mesh.edge_uses();
        let count = stitched.sources.len();
        let apart_from = |is_partition: &[bool]| {
            Self::joined(faces, &stitched, &neighbours(&stitched.mesh, &edges, is_partition))
        };
        let with_partitions = apart_from(&vec![false; count]);
        let mut is_partition = partitions(&stitched.mesh, &edges);
        if !is_partition.contains(&true) {
            return with_partitions;
        }

        let mut islands = UnionFind::new(count);
        for pair in edges.windows(2).filter(|pair| pair[0].ends == pair[1].ends) {
            islands.join(pair[0].face as usize, pair[1].face as usize);
        }
        let mut gains = vec![0.0; count];
        for (shells, sign) in [(apart_from(&is_partition), 1.0), (with_partitions, -CLEAR_GAIN)] {
            for shell in shells.shells.iter().filter(|shell| shell.is_nearly_closed()) {
                gains[islands.root(shell.label as usize)] += sign * shell.volume;
            }
        }
        for (face, is_partition) in is_partition.iter_mut().enumerate() {
            *is_partition &= gains[islands.root(face)] > 0.0;
        }
        apart_from(&is_partition)
    }

    fn joined(
        faces: &[Face],
        stitched: &Stitched,
        neighbours: &[SmallVec<[(u32, bool); 3]>],
    ) -> Self {
        let mut labels = vec![u32::MAX; faces.len()];
        let mut is_reached = vec![false; stitched.sources.len()];
        let mut shells = Vec::new();
        for seed in 0..is_reached.len() {
            if !is_reached[seed] {
                let members = flood(seed, neighbours, &mut is_reached);
                members
                    .iter()
                    .for_each(|&(face, _)| labels[stitched.sources[face] as usize] = seed as u32);
                shells.extend(Shell::of(seed as u32, &members, stitched, faces));
            }
        }
        mark_doubled(&mut shells);
        Self { shells, labels }
    }
}

impl Shell {
    /// Each member is a face, and whether it is wound against the first. `None` for a sheet.
    fn of(
        label: u32,
        members: &[(usize, bool)],
        stitched: &Stitched,
        faces: &[Face],
    ) -> Option<Self> {
        let mesh = &stitched.mesh;
        let wound = |&(face, is_turned): &(usize, bool)| {
            let [a, b, c] = mesh.faces[face];
            if is_turned { [a, c, b] } else { [a, b, c] }
        };
        let corners: Vec<[u32; 3]> = members.iter().map(wound).collect();
        let mut triangles: Vec<Triangle> =
            corners.iter().map(|&face| mesh.triangle(face)).collect();
        let mut caps = cap::span_openings(&corners, &mesh.vertices);

        let bounds = triangles.iter().map(Triangle::bounds).fold(Aabb::EMPTY, Aabb::union);
        let area: f64 = triangles.iter().map(Triangle::area).sum();
        let all = triangles.iter().chain(caps.iter().flat_map(|cap| &cap.triangles));
        let volume: f64 = all.map(|t| t.scaled_normal().dot(t.0[0] - bounds.centre()) / 6.0).sum();
        if volume.abs() <= FLAT_SHARE * bounds.diagonal() * area {
            return None;
        }
        if volume < 0.0 {
            triangles.iter_mut().for_each(|triangle| *triangle = triangle.reversed());
            caps.iter_mut().for_each(Cap::reverse);
        }

        let source = |face: usize| &faces[stitched.sources[face] as usize];
        let share = |is_counted: &dyn Fn(usize, bool) -> bool| {
            let counted = members
                .iter()
                .zip(&triangles)
                .filter(|((face, turned), _)| is_counted(*face, *turned));
            counted.map(|(_, triangle)| triangle.area()).sum::<f64>() / area
        };
        let inward_share = share(&|_, is_turned| is_turned != (volume < 0.0));
        let is_two_sided = share(&|face, _| source(face).is_double_sided) > 0.5;
        let mut pieces: Vec<u32> = members.iter().map(|&(face, _)| source(face).piece).collect();
        pieces.dedup();
        pieces.sort_unstable();
        pieces.dedup();
        let wound_inward = |&(face, is_turned): &(usize, bool)| {
            (stitched.sources[face], is_turned != (volume < 0.0))
        };
        let mut sources: Vec<(u32, bool)> = members.iter().map(wound_inward).collect();
        sources.sort_unstable();
        sources.dedup_by_key(|(face, _)| *face);
        let is_unchanged = |(&(face, _), triangle): (&(usize, bool), &Triangle)| {
            source(face).triangle == *triangle
        };
        Some(Self {
            is_as_drawn: caps.is_empty() && members.iter().zip(&triangles).all(is_unchanged),
            sources,
            label,
            triangles,
            caps,
            volume: volume.abs(),
            area,
            bounds,
            faces_inward: inward_share > INWARD_SHARE,
            is_two_sided,
            has_mixed_winding: members.iter().any(|&(_, is_turned)| is_turned),
            pieces,
            capped: OnceLock::new(),
        })
    }

    fn is_nearly_closed(&self) -> bool {
        self.caps.iter().map(Cap::area).sum::<f64>() <= NEARLY_CLOSED * self.area
    }

    /// Its faces and its caps: watertight.
    pub fn closed(&self) -> impl Iterator<Item = Triangle> {
        let caps = self.caps.iter().flat_map(|cap| &cap.triangles);
        self.triangles.iter().chain(caps).copied().filter(Triangle::has_area)
    }

    pub fn encloses(&self, point: DVec3) -> bool {
        self.bounds.distance_squared(point) == 0.0 && self.winding(point) > 0
    }

    pub fn winding(&self, point: DVec3) -> i32 {
        self.capped.get_or_init(|| Surface::new(self.closed())).crossings(point)
    }
}

/// The faces that are joined to `seed`, each with whether it is wound against that.
fn flood(
    seed: usize,
    neighbours: &[SmallVec<[(u32, bool); 3]>],
    is_reached: &mut [bool],
) -> Vec<(usize, bool)> {
    let mut members = vec![(seed, false)];
    is_reached[seed] = true;
    let mut next = 0;
    while let Some(&(face, is_turned)) = members.get(next) {
        next += 1;
        for &(other, is_against) in &neighbours[face] {
            if !std::mem::replace(&mut is_reached[other as usize], true) {
                members.push((other as usize, is_turned != is_against));
            }
        }
    }
    members
}

/// A shell that is there twice, wound both ways, is one two-sided shell.
fn mark_doubled(shells: &mut Vec<Shell>) {
    let key = |shell: &Shell| {
        [shell.bounds.min, shell.bounds.max].map(|at| position_key(at.as_vec3().as_dvec3()))
    };
    let outward = shells.iter().enumerate().filter(|(_, shell)| !shell.faces_inward);
    let outward: FxHashMap<_, usize> = outward.map(|(index, shell)| (key(shell), index)).collect();
    let mut is_copy = vec![false; shells.len()];
    for index in 0..shells.len() {
        let original = outward.get(&key(&shells[index])).filter(|_| shells[index].faces_inward);
        // Bent quads that are split along their other diagonal change the volume a little.
        if let Some(&original) =
            original.filter(|&&it| (shells[it].volume / shells[index].volume - 1.0).abs() < 0.02)
        {
            shells[original].is_two_sided = true;
            is_copy[index] = true;
        }
    }
    let mut is_copy = is_copy.into_iter();
    shells.retain(|_| is_copy.next() == Some(false));
}
