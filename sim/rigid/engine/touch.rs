//! Where two convex shapes touch: first the axis between them, then the points of contact.

use smallvec::{SmallVec, smallvec};

use super::convex::{Convex, Core, Feature};
use super::parry::query::{PointQuery, details, sat};
use super::parry::shape::{Cuboid, SupportMap, Triangle};
use super::{Pose, Real, Vector};

/// Features that face each other by less than this cosine meet at one point.
const FACING: Real = 0.7;

/// Two shapes, in the axes of the first.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub first: &'a Convex,
    pub second: &'a Convex,
    pub second_pose: Pose,
    /// A face's normal is taken if it is this near to being the best axis. In metres.
    pub leeway: Real,
}

#[derive(Clone, Copy)]
pub struct Touch {
    /// From the first shape to the second.
    pub normal: Vector,
    /// Negative where they overlap.
    pub gap: Real,
    /// On the second's core, where that is known.
    pub point: Option<Vector>,
    pub is_on_face: bool,
}

/// A point on the first shape's surface, and the gap from it along the normal.
pub type Points = SmallVec<[(Vector, Real); 8]>;

impl Pair<'_> {
    /// `None` if they are farther apart than `margin`.
    pub fn touch(&self, margin: Real) -> Option<Touch> {
        let Self { first, second, second_pose, .. } = self;
        let rounding = first.rounding + second.rounding;
        let nearest = match (&first.core, &second.core) {
            (Core::Cuboid(a), Core::Cuboid(b)) => {
                return self.of_boxes([*a, *b].map(Cuboid::new), margin);
            }
            (Core::Point, Core::Point) => Some(second_pose.translation),
            (Core::Point, Core::Cuboid(half)) => {
                Some(Cuboid::new(*half).project_point(second_pose, Vector::ZERO, true).point)
            }
            (Core::Point, Core::Triangle([a, b, c])) => {
                Some(Triangle::new(*a, *b, *c).project_point(second_pose, Vector::ZERO, true).point)
            }
            _ => None,
        };
        let (normal, distance, point) =
            match nearest.filter(|point| point.length() > 1e-4 * rounding) {
                Some(point) => (point.normalize(), point.length(), point),
                None if matches!((&first.core, &second.core), (Core::Point, Core::Point)) => {
                    (Vector::Y, 0.0, Vector::ZERO)
                }
                None => {
                    let found = details::contact_support_map_support_map(
                        second_pose,
                        &first.core,
                        &second.core,
                        margin + rounding,
                    )?;
                    (found.normal1, found.dist, second_pose.transform_point(found.point2))
                }
            };
        let touch =
            Touch { normal, gap: distance - rounding, point: Some(point), is_on_face: false };
        (touch.gap <= margin && normal.is_finite()).then(|| self.onto_face(touch))
    }

    /// An iterative search leaves its normal a little off, which is enough to make a stack creep.
    fn onto_face(&self, touch: Touch) -> Touch {
        let [own, other] = self.features(touch.normal);
        let normals = [(other.normal.map(|normal| -normal), true), (own.normal, false)];
        let on_face = normals.into_iter().filter_map(|(normal, is_on_face)| {
            Some(Touch { is_on_face, point: touch.point, ..self.along(normal?) })
        });
        on_face.into_iter().find(|face| face.gap >= touch.gap - self.leeway).unwrap_or(touch)
    }

    fn of_boxes(&self, [first, second]: [Cuboid; 2], margin: Real) -> Option<Touch> {
        let within = |(gap, normal): (Real, Vector)| (gap <= margin).then_some((gap, normal));
        let pose = &self.second_pose;
        let own =
            within(sat::cuboid_cuboid_find_local_separating_normal_oneway(&first, &second, pose))?;
        let other = within(sat::cuboid_cuboid_find_local_separating_normal_oneway(
            &second,
            &first,
            &pose.inverse(),
        ))?;
        let edges =
            within(sat::cuboid_cuboid_find_local_separating_edge_twoway(&first, &second, pose))?;
        let is_on_face = other.0 + self.leeway >= own.0.max(edges.0);
        let (gap, normal) = match () {
            () if is_on_face => (other.0, pose.rotation * -other.1),
            () if own.0 + self.leeway >= edges.0 => own,
            () => edges,
        };
        Some(Touch { normal, gap, point: None, is_on_face })
    }

    /// The gap between the two shapes' extents along a given normal.
    pub fn along(&self, normal: Vector) -> Touch {
        let (own, other) = (
            self.first.core.local_support_point(normal),
            self.second.core.support_point(&self.second_pose, -normal),
        );
        let gap = (other - own).dot(normal) - self.first.rounding - self.second.rounding;
        Touch { normal, gap, point: None, is_on_face: true }
    }

    pub fn features(&self, normal: Vector) -> [Feature; 2] {
        let back = self.second_pose.rotation.inverse() * -normal;
        [self.first.core.feature(normal), self.second.core.feature(back).moved(&self.second_pose)]
    }

    /// Where the features that face each other overlap, seen along `normal`.
    pub fn overlap(&self, normal: Vector) -> Points {
        let [own, other] = self.features(normal);
        let facing = |feature: &Feature| feature.normal.map_or(0.0, |face| face.dot(normal).abs());
        let mut points = if facing(&other) >= facing(&own).max(FACING) {
            clip(&own, &other, normal)
        } else if facing(&own) >= FACING {
            clip(&other, &own, -normal)
                .iter()
                .map(|&(point, gap)| (point - normal * gap, gap))
                .collect()
        } else {
            side_by_side(&own, &other, normal)
        };
        let rounding = self.first.rounding + self.second.rounding;
        points.iter_mut().for_each(|(point, gap)| {
            (*point, *gap) = (*point + normal * self.first.rounding, *gap - rounding)
        });
        points
    }

    /// The overlap, with the nearest point added if that is not in it.
    pub fn points(&self, touch: &Touch) -> Points {
        if matches!(self.first.core, Core::Point) {
            return smallvec![(touch.normal * self.first.rounding, touch.gap)];
        }
        let mut points = self.overlap(touch.normal);
        let least = points.iter().map(|point| point.1).fold(Real::MAX, Real::min);
        if let Some(point) = touch.point.filter(|_| least > touch.gap + 2.0 * self.leeway) {
            points.push((point - touch.normal * (touch.gap + self.second.rounding), touch.gap));
        }
        points
    }
}

/// The part of `incident` that is over `face`, with each point's distance to it along `direction`.
fn clip(incident: &Feature, face: &Feature, direction: Vector) -> Points {
    let mut polygon = incident.corners.clone();
    for (&from, &to) in face.corners.iter().zip(face.corners.iter().cycle().skip(1)) {
        let height = |point: Vector| (point - from).dot(direction.cross(to - from));
        let mut kept = SmallVec::new();
        for (index, &point) in polygon.iter().enumerate() {
            let next = polygon[(index + 1) % polygon.len()];
            let (here, there) = (height(point), height(next));
            kept.extend((here <= 0.0).then_some(point));
            // A segment is not closed.
            if (here <= 0.0) != (there <= 0.0) && (polygon.len() > 2 || index == 0) {
                kept.push(point.lerp(next, here / (here - there)));
            }
        }
        polygon = kept;
    }
    let normal = face.normal.unwrap_or(-direction);
    polygon
        .iter()
        .map(|&point| (point, (face.corners[0] - point).dot(normal) / direction.dot(normal)))
        .collect()
}

/// The ends of the stretch that two parallel edges share.
fn side_by_side(own: &Feature, other: &Feature, normal: Vector) -> Points {
    let (&[a, b], &[c, d]) = (&own.corners[..], &other.corners[..]) else { return smallvec![] };
    let [start, end] = [c, d].map(|point| (point - a).dot(b - a) / a.distance_squared(b));
    let (low, high) = (start.min(end).max(0.0), start.max(end).min(1.0));
    let is_parallel = (b - a).normalize_or_zero().dot((d - c).normalize_or_zero()).abs() > 0.998;
    let point = |share: Real| {
        let point = a.lerp(b, share);
        (point, (c.lerp(d, (share - start) / (end - start)) - point).dot(normal))
    };
    if is_parallel && low < high { smallvec![point(low), point(high)] } else { smallvec![] }
}
