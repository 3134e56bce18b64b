//! Indexed triangle meshes.

use glam::{DAffine3, DVec3};

use crate::{Aabb, Triangle};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub vertices: Vec<DVec3>,
    pub faces: Vec<[u32; 3]>,
}

/// One face's use of an edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct EdgeUse {
    /// The lower first.
    pub ends: [u32; 2],
    pub face: u32,
    /// The face runs from the lower end to the higher.
    pub is_forward: bool,
}

impl Mesh {
    pub fn edges_of([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
        [[a, b], [b, c], [c, a]]
    }

    /// Sorted, so that the uses of one edge are together.
    pub fn edge_uses(&self) -> Vec<EdgeUse> {
        Self::edge_uses_of(&self.faces)
    }

    /// A counting sort by the lower end leaves only a few uses at each vertex to be compared. The faces of a small part
    /// of a large mesh have ends that are far apart, so several then share a bucket.
    pub fn edge_uses_of(faces: &[[u32; 3]]) -> Vec<EdgeUse> {
        let corners = faces.as_flattened().iter().copied();
        let (Some(lowest), Some(highest)) = (corners.clone().min(), corners.max()) else {
            return Vec::new();
        };
        let shift =
            ((highest - lowest) as usize / (3 * faces.len()) + 1).next_power_of_two().ilog2();
        let bucket = |edge: &EdgeUse| (edge.ends[0] - lowest) as usize >> shift;
        let of_face = |(&corners, face): (&[u32; 3], u32)| {
            Self::edges_of(corners).map(|[from, to]| EdgeUse {
                ends: [from.min(to), from.max(to)],
                face,
                is_forward: from < to,
            })
        };
        let unsorted = || faces.iter().zip(0..).flat_map(of_face);

        let mut next = vec![0_u32; ((highest - lowest) as usize >> shift) + 1];
        unsorted().for_each(|edge| next[bucket(&edge)] += 1);
        let mut total = 0;
        for count in &mut next {
            total += std::mem::replace(count, total);
        }

        let mut uses = vec![EdgeUse::default(); 3 * faces.len()];
        unsorted().for_each(|edge| {
            let place = &mut next[bucket(&edge)];
            uses[*place as usize] = edge;
            *place += 1;
        });
        let mut start = 0;
        for end in next.into_iter().map(|end| end as usize) {
            uses[start..end]
                .sort_by_key(|edge| u64::from(edge.ends[0]) << 32 | u64::from(edge.ends[1]));
            start = end;
        }
        uses
    }

    /// Each triangle with vertices of its own.
    pub fn of(triangles: impl IntoIterator<Item = Triangle>) -> Self {
        let vertices: Vec<DVec3> = triangles.into_iter().flat_map(|triangle| triangle.0).collect();
        let faces = (0..vertices.len() as u32).step_by(3).map(|v| [v, v + 1, v + 2]).collect();
        Self { vertices, faces }
    }

    #[inline]
    pub fn triangle(&self, [a, b, c]: [u32; 3]) -> Triangle {
        Triangle([self.vertices[a as usize], self.vertices[b as usize], self.vertices[c as usize]])
    }

    /// The triangles that have area. The others are invisible, and no part of the surface.
    pub fn triangles(&self) -> impl Iterator<Item = Triangle> {
        self.faces.iter().map(|&face| self.triangle(face)).filter(Triangle::has_area)
    }

    /// As [`Mesh::triangles`], moved by `transform` and still facing the same way under a mirror.
    pub fn placed(&self, transform: DAffine3) -> impl Iterator<Item = Triangle> {
        let mirrored = transform.matrix3.determinant() < 0.0;
        let moved = self.triangles().map(move |Triangle([a, b, c])| {
            let corners = if mirrored { [a, c, b] } else { [a, b, c] };
            Triangle(corners.map(|corner| transform.transform_point3(corner)))
        });
        moved.filter(Triangle::has_area)
    }

    pub fn used_vertices(&self) -> impl Iterator<Item = DVec3> {
        self.faces.iter().flatten().map(|&vertex| self.vertices[vertex as usize])
    }

    pub fn bounds(&self) -> Aabb {
        Aabb::around(self.used_vertices())
    }

    pub fn transformed(mut self, transform: DAffine3) -> Self {
        self.vertices.iter_mut().for_each(|vertex| *vertex = transform.transform_point3(*vertex));
        if transform.matrix3.determinant() < 0.0 {
            self.faces.iter_mut().for_each(|face| face.swap(1, 2));
        }
        self
    }

    /// With the centre of its box at the origin, where f32 holds it best, and where that centre was.
    pub fn centred(self) -> (Self, DVec3) {
        if self.vertices.is_empty() {
            return (self, DVec3::ZERO);
        }
        let centre = Aabb::around(self.vertices.iter().copied()).centre();
        (self.transformed(DAffine3::from_translation(-centre)), centre)
    }

    /// Whether the point is behind every face.
    pub fn holds_if_convex(&self, point: DVec3) -> bool {
        self.triangles().all(|face| face.plane().height(point) <= 0.0)
    }

    pub fn append(&mut self, other: &Self) {
        let start = self.vertices.len() as u32;
        self.vertices.extend(&other.vertices);
        self.faces.extend(other.faces.iter().map(|face| face.map(|vertex| vertex + start)));
    }

    /// Without unused vertices, the others numbered in order of first use.
    pub fn compacted(mut self) -> Self {
        let mut renumbered = vec![u32::MAX; self.vertices.len()];
        let mut vertices = Vec::new();
        for vertex in self.faces.iter_mut().flatten() {
            let number = &mut renumbered[*vertex as usize];
            if *number == u32::MAX {
                *number = vertices.len() as u32;
                vertices.push(self.vertices[*vertex as usize]);
            }
            *vertex = *number;
        }
        Self { vertices, faces: self.faces }
    }

    /// Whether it encloses a volume: seen from any side, as much faces away as faces the viewer.
    pub fn is_closed(&self) -> bool {
        let net: DVec3 = self.triangles().map(|triangle| triangle.scaled_normal()).sum();
        let area: f64 = self.triangles().map(|triangle| triangle.area()).sum();
        // An open pipe has no net area either, but no volume when it is measured along its axis.
        let along = |axis: usize| {
            self.triangles().map(|t| t.scaled_normal()[axis] * t.centre()[axis] / 2.0).sum::<f64>()
        };
        let volume = self.volume();
        net.length() <= 1e-4 * area
            && (0..3).all(|axis| (along(axis) - volume).abs() < 0.02 * volume.abs())
    }

    /// Of a closed mesh; negative if it faces inward.
    pub fn volume(&self) -> f64 {
        let origin = self.vertices.first().copied().unwrap_or_default();
        self.triangles().map(|t| t.scaled_normal().dot(t.0[0] - origin)).sum::<f64>() / 6.0
    }
}
