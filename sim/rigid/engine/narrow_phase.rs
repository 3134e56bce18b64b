//! The narrow phase for two convex shapes: first the normal and the gap, then the points of contact.
//!
//! | Cores | The normal comes from |
//! | --- | --- |
//! | Two boxes | The separating axis test |
//! | A point, and a point, a box or a triangle | The nearest point, in closed form |
//! | Any, and a box or a triangle whose face is under its nearest point | That face |
//! | Any others | GJK, and EPA if they overlap |
//!
//! The searches are parry's, since `Surface` is in f64 alone and gives no depth of an overlap. What is added here is that a face's normal is
//! preferred whenever it is nearly as good, and that a whole manifold is made at once, by `clip.rs`.

use smallvec::smallvec;

use super::clip::{ContactPoint, ContactPoints, clip_features};
use super::convex::{Convex, Core, Feature};
use super::math::parry::query::{PointQuery, details, sat};
use super::math::parry::shape::{Cuboid, SupportMap, Triangle};
use super::math::{Pose, Real, Vector};

/// A face's normal is taken if its gap is this near to the best. By judgement: 0.2 mm, which trades a
/// normal that flips between ticks against a gap that is too small by as much.
const FACE_TOLERANCE_SLOPS: Real = 0.04;
/// A ball's contacts are exact, so it needs room for rounding alone: 1 µm.
const BALL_FACE_TOLERANCE_SLOPS: Real = 2e-4;
/// Cores that are nearer than this share of their radii have no direction between them that rounding
/// leaves alone. By judgement: some 800 ε of an f32.
const COINCIDENT_SHARE: Real = 1e-4;

/// Two shapes, in the axes of the first.
#[derive(Clone, Copy)]
pub struct ShapePair<'a> {
    pub first: &'a Convex,
    pub second: &'a Convex,
    second_pose: Pose,
    /// In metres.
    face_tolerance: Real,
}

#[derive(Clone, Copy)]
pub struct Proximity {
    /// From the first shape to the second.
    pub normal: Vector,
    /// Negative where they overlap.
    pub gap: Real,
    /// The nearest point of the second's core, where that is known.
    pub witness: Option<Vector>,
    /// The normal is that of a face of the second.
    pub is_on_face: bool,
}

impl<'a> ShapePair<'a> {
    pub fn new(first: &'a Convex, second: &'a Convex, second_pose: Pose, slop: Real) -> Self {
        let is_ball = matches!(first.core, Core::Point);
        let slops = if is_ball { BALL_FACE_TOLERANCE_SLOPS } else { FACE_TOLERANCE_SLOPS };
        Self { first, second, second_pose, face_tolerance: slops * slop }
    }

    fn rounding(&self) -> Real {
        self.first.rounding + self.second.rounding
    }

    /// `None` if they are farther apart than `margin`.
    pub fn proximity(&self, margin: Real) -> Option<Proximity> {
        if let (Core::Cuboid(a), Core::Cuboid(b)) = (&self.first.core, &self.second.core) {
            return self.separating_axis([*a, *b].map(Cuboid::new), margin);
        }
        let found = match self.in_closed_form() {
            Some(found) => found,
            None => match self.over_face() {
                Some(found) => return (found.gap <= margin).then_some(found),
                None => self.by_gjk(margin)?,
            },
        };
        (found.gap <= margin && found.normal.is_finite()).then(|| self.snapped_to_face(found))
    }

    fn between_cores(&self, normal: Vector, distance: Real, witness: Vector) -> Proximity {
        Proximity {
            normal,
            gap: distance - self.rounding(),
            witness: Some(witness),
            is_on_face: false,
        }
    }

    /// `None` unless the first is a ball whose centre is outside a simple core.
    fn in_closed_form(&self) -> Option<Proximity> {
        let pose = &self.second_pose;
        let nearest = match (&self.first.core, &self.second.core) {
            (Core::Point, Core::Point) => pose.translation,
            (Core::Point, Core::Cuboid(half)) => {
                Cuboid::new(*half).project_point(pose, Vector::ZERO, true).point
            }
            (Core::Point, Core::Triangle([a, b, c])) => {
                Triangle::new(*a, *b, *c).project_point(pose, Vector::ZERO, true).point
            }
            _ => return None,
        };
        if nearest.length() > COINCIDENT_SHARE * self.rounding() {
            return Some(self.between_cores(nearest.normalize(), nearest.length(), nearest));
        }
        // Two balls with one centre may part in any direction.
        let are_balls = matches!(self.second.core, Core::Point);
        are_balls.then(|| self.between_cores(Vector::Y, 0.0, Vector::ZERO))
    }

    /// `None` unless the second is a box or a triangle, and the first's lowest point is over the face that parts
    /// them best. It is exact on a floor of any size, and where GJK has no direction since the cores just touch.
    fn over_face(&self) -> Option<Proximity> {
        let pose = &self.second_pose;
        let best = match self.second.core {
            Core::Cuboid(half) => self.best_face_of_box(half),
            Core::Triangle([a, b, c]) => {
                let normal = pose.rotation * (b - a).cross(c - a).try_normalize()?;
                let [front, back] = [normal, -normal].map(|normal| self.along(normal));
                if front.gap > back.gap { front } else { back }
            }
            _ => return None,
        };
        let lowest = self.first.core.local_support_point(best.normal);
        let [_, face] = self.features(best.normal);
        let core_gap = best.gap + self.rounding();
        let witness = lowest + best.normal * core_gap;
        // A point that is sunk deeper than it is far from an edge has a shorter way out past that edge.
        face.lies_under(lowest, (-core_gap).max(0.0))
            .then_some(Proximity { witness: Some(witness), ..best })
    }

    /// Of the second, which is a box with these half extents. No face parts the first from it by more than it parts any one of the
    /// first's points, which spares most faces a search.
    fn best_face_of_box(&self, half: Vector) -> Proximity {
        let pose = &self.second_pose;
        let point = pose.inverse_transform_point(self.first.core.local_support_point(Vector::Y));
        let along =
            |axis: usize, side: Real| self.along(pose.rotation * Vector::AXES[axis] * -side);

        let likely = (point.abs() - half).max_position();
        let mut best = along(likely, point[likely].signum());
        for (axis, side) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
            let is_tried = axis == likely && side == point[likely].signum();
            if !is_tried && side * point[axis] - half[axis] - self.rounding() > best.gap {
                let other = along(axis, side);
                best = if other.gap > best.gap { other } else { best };
            }
        }
        best
    }

    fn by_gjk(&self, margin: Real) -> Option<Proximity> {
        let Self { first, second, second_pose, .. } = self;
        let reach = margin + self.rounding();
        let found = details::contact_support_map_support_map(
            second_pose,
            &first.core,
            &second.core,
            reach,
        )?;
        Some(self.between_cores(
            found.normal1,
            found.dist,
            second_pose.transform_point(found.point2),
        ))
    }

    /// An iterative search leaves its normal a little off, which is enough to make a stack creep.
    fn snapped_to_face(&self, found: Proximity) -> Proximity {
        let [first, second] = self.features(found.normal);
        let try_normal = |normal: Vector, is_on_face: bool| {
            let snapped = Proximity { is_on_face, witness: found.witness, ..self.along(normal) };
            (snapped.gap >= found.gap - self.face_tolerance).then_some(snapped)
        };
        let on_second = second.normal.and_then(|normal| try_normal(-normal, true));
        on_second.or_else(|| try_normal(first.normal?, false)).unwrap_or(found)
    }

    /// Within the tolerance, the second's faces come before the first's, and those before pairs of edges.
    fn separating_axis(&self, [first, second]: [Cuboid; 2], margin: Real) -> Option<Proximity> {
        use sat::cuboid_cuboid_find_local_separating_edge_twoway as best_edge_axis;
        use sat::cuboid_cuboid_find_local_separating_normal_oneway as best_face_axis;

        let pose = &self.second_pose;
        let within = |(gap, normal): (Real, Vector)| (gap <= margin).then_some((gap, normal));
        let (first_gap, first_normal) = within(best_face_axis(&first, &second, pose))?;
        let (second_gap, second_normal) = within(best_face_axis(&second, &first, &pose.inverse()))?;
        let (edge_gap, edge_normal) = within(best_edge_axis(&first, &second, pose))?;
        let is_on_face = second_gap + self.face_tolerance >= first_gap.max(edge_gap);
        let (gap, normal) = if is_on_face {
            (second_gap, pose.rotation * -second_normal)
        } else if first_gap + self.face_tolerance >= edge_gap {
            (first_gap, first_normal)
        } else {
            (edge_gap, edge_normal)
        };
        Some(Proximity { normal, gap, witness: None, is_on_face })
    }

    /// Where the second is a triangle that cuts the first, the shortest way out may be through it. Then this gives
    /// the way out on the side that the first's `centre` is on.
    pub fn toward_side_of(&self, centre: Vector, found: Proximity) -> Proximity {
        let Core::Triangle([corner, ..]) = self.second.core else { return found };
        if found.gap >= 0.0 {
            return found;
        }
        let face = self.second.core.feature((centre - corner).normalize_or(-found.normal));
        match face.normal {
            Some(outward) if found.normal.dot(outward) > 0.0 && face.lies_under(centre, 0.0) => {
                self.along(-outward)
            }
            _ => found,
        }
    }

    /// The gap between the two shapes' extents along a given normal.
    pub fn along(&self, normal: Vector) -> Proximity {
        let first = self.first.core.local_support_point(normal);
        let second = self.second.core.support_point(&self.second_pose, -normal);
        let gap = (second - first).dot(normal) - self.first.rounding - self.second.rounding;
        Proximity { normal, gap, witness: None, is_on_face: true }
    }

    /// Those of the two cores that face each other along `normal`.
    pub fn features(&self, normal: Vector) -> [Feature; 2] {
        let back = self.second_pose.rotation.inverse() * -normal;
        [self.first.core.feature(normal), self.second.core.feature(back).moved(&self.second_pose)]
    }

    /// Where those features overlap, moved out from the cores to the surfaces.
    pub fn clipped_features(&self, normal: Vector) -> ContactPoints {
        let mut points = clip_features(&self.features(normal), normal);
        for point in &mut points {
            point.position += normal * self.first.rounding;
            point.gap -= self.rounding();
        }
        points
    }

    /// The clipped features, and the nearest point too if they have missed it.
    pub fn contact_points(&self, proximity: &Proximity) -> ContactPoints {
        let Proximity { normal, gap, witness, .. } = *proximity;
        if matches!(self.first.core, Core::Point) {
            return smallvec![ContactPoint { position: normal * self.first.rounding, gap }];
        }
        let mut points = self.clipped_features(normal);
        let least_gap = points.iter().map(|point| point.gap).fold(Real::MAX, Real::min);
        if let Some(witness) = witness
            && least_gap > gap + 2.0 * self.face_tolerance
        {
            let position = witness - normal * (gap + self.second.rounding);
            points.push(ContactPoint { position, gap });
        }
        points
    }
}
