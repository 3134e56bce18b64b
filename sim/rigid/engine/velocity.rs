//! The velocity solver: sequential impulses, which is projected Gauss–Seidel, with warm starting (Catto,
//! "Iterative Dynamics with Temporal Coherence", 2005).
//!
//! In: an island's bodies after gravity, and its contacts with last tick's impulses. Out: velocities that
//! respect the contacts, and the impulses that gave them. `row.rs` defines J, K and λ. An iteration visits
//! the joints' rows, then each manifold, and sets its accumulated impulses in this order:
//!
//! ```text
//! friction   λₜ ← λₜ − Jₜ v / K,  scaled back into the disc |λₜ| ≤ μ Σ λᵢ
//! twist      λᵣ ← λᵣ − Jᵣ v / K,  clamped to |λᵣ| ≤ μ Σ ρᵢ λᵢ
//! normals    λᵢ ← max(0, λᵢ − (Jᵢ v − bᵢ) / K)
//! ```
//!
//! ρᵢ is a point's distance from the manifold's centre. The departures from the paper are these:
//!
//! - There is no Baumgarte bias. `position.rs` removes penetration.
//! - Contacts are speculative: a point with a gap s may close it, so b = −s / h.
//! - Friction is for the manifold as a whole: a Coulomb cone at its centre, and a row against twisting.
//! - Restitution acts in the tick after the landing, when the gap has closed: b is then the rebound.

use super::body::Body;
use super::joints::{IslandJoint, JointRow};
use super::manifold::{Contact, Impulses, MAX_POINTS, separation};
use super::math::{Matrix, Real, Vector};
use super::params::StepParams;
use super::row::{Row, Velocity};

/// Impacts slower than this do not bounce, so that a body comes to rest. In m/s; Box2D's value.
const RESTITUTION_THRESHOLD: Real = 1.0;
/// A smaller gap is rounding, and counts as touching. By judgement: 0.05 mm, which is half of what the
/// tests allow a resting box to hover.
const TOUCHING_SLOPS: Real = 0.01;
/// Surfaces that slide faster than this many slops a second have dynamic friction. It is the speed under
/// which a body may sleep.
const SLIDING_SPEED_SLOPS: Real = 0.2;
/// A point with this gap has half the say in where friction acts. By judgement: 1 mm, so that a point
/// that is only near has next to none.
const FRICTION_FALLOFF_SLOPS: Real = 0.2;

#[derive(Clone)]
pub struct VelocitySolver {
    /// For each of the island's bodies.
    pub velocities: Vec<Velocity>,
    /// For each of them, in world space.
    pub inverse_inertias: Vec<Matrix>,
    /// For each of its contacts.
    pub constraints: Vec<ContactConstraint>,
    /// For each condition of each of its joints.
    pub joint_rows: Vec<JointRow>,
}

/// The rows of one manifold.
#[derive(Clone, Copy, Default)]
pub struct ContactConstraint {
    pub bodies: [usize; 2],
    pub tangents: [Row; 2],
    pub twist: Row,
    /// Those past `point_count` are zero, and do nothing.
    pub normals: [Row; MAX_POINTS],
    point_count: usize,
    /// ρ, for each point.
    pub twist_radii: [Real; MAX_POINTS],
    /// For each point, the speed at which it is to rebound if it lands in this tick.
    pub rebounds: [Real; MAX_POINTS],
    /// μ.
    pub friction: Real,
}

/// Names one of a [`ContactConstraint`]'s rows.
#[derive(Clone, Copy)]
pub enum RowKind {
    Tangent(usize),
    Twist,
    Normal(usize),
}

/// The largest impulses that friction can give.
pub struct FrictionLimits {
    pub tangent: Real,
    pub twist: Real,
}

impl VelocitySolver {
    /// The joints' rows are ready. The contacts wait for [`Self::start_contacts`], or for `bundles.rs`.
    pub fn new(bodies: &[Body], links: &[IslandJoint], params: &StepParams) -> Self {
        let mut velocities = Vec::from_iter(bodies.iter().map(Velocity::of));
        let inverse_inertias = Vec::from_iter(bodies.iter().map(Body::world_inverse_inertia));
        let rows =
            links.iter().flat_map(|it| it.velocity_rows(bodies, &inverse_inertias, params.dt));
        let mut joint_rows = Vec::from_iter(rows);
        let kept = links.iter().flat_map(|link| link.impulses.iter());
        for (row, &impulse) in joint_rows.iter_mut().zip(kept) {
            row.set_impulse(impulse, &mut velocities);
        }
        Self { velocities, inverse_inertias, constraints: Vec::new(), joint_rows }
    }

    /// With no contacts, and no velocities to start from.
    pub fn at_rest(bodies: &[Body], joint_rows: Vec<JointRow>) -> Self {
        let velocities = bodies.iter().map(Velocity::at_rest).collect();
        Self { velocities, inverse_inertias: Vec::new(), constraints: Vec::new(), joint_rows }
    }

    /// Makes the contacts' rows, and applies last tick's impulses: the warm start.
    pub fn start_contacts(&mut self, bodies: &[Body], contacts: &[Contact], params: &StepParams) {
        // They are large, so each is filled in where it lies.
        self.constraints = vec![ContactConstraint::default(); contacts.len()];
        for (constraint, contact) in self.constraints.iter_mut().zip(contacts) {
            constraint.prepare(contact, bodies, params);
            let [first, second] = constraint.bodies;
            constraint.weigh([&self.inverse_inertias[first], &self.inverse_inertias[second]]);
            let mut pair = [self.velocities[first], self.velocities[second]];
            let rows =
                constraint.tangents.iter().chain([&constraint.twist]).chain(constraint.normals());
            rows.for_each(|row| row.apply(row.impulse, &mut pair));
            [self.velocities[first], self.velocities[second]] = pair;
        }
    }

    /// Iterates until the residual is at most `target`, or the iterations run out. Returns the residual:
    /// the largest change that the last iteration made to a row's velocity.
    pub fn iterate(&mut self, max_iterations: usize, target: Real) -> Real {
        let mut residual = 0.0;
        for _ in 0..max_iterations {
            residual = 0.0;
            for row in &mut self.joint_rows {
                residual = row.solve(&mut self.velocities).max(residual);
            }
            for constraint in &mut self.constraints {
                let [first, second] = constraint.bodies;
                let mut pair = [self.velocities[first], self.velocities[second]];
                residual = constraint.solve(&mut pair).max(residual);
                [self.velocities[first], self.velocities[second]] = pair;
            }
            if residual <= target {
                break;
            }
        }
        residual
    }

    /// Gives the bodies their velocities, and the manifolds and joints their impulses for the next tick.
    pub fn store(&self, bodies: &mut [Body], contacts: &mut [Contact], links: &mut [IslandJoint]) {
        let mut rows = &self.joint_rows[..];
        for link in links {
            let own;
            (own, rows) = rows.split_at(link.impulses.len());
            link.store(own);
        }
        for (body, velocity) in bodies.iter_mut().zip(&self.velocities) {
            if body.is_dynamic() {
                body.linear = velocity.linear;
                body.angular = velocity.angular;
            }
        }
        for (Contact { manifold, .. }, constraint) in contacts.iter_mut().zip(&self.constraints) {
            manifold.keep(&Impulses {
                friction: constraint.tangents.iter().map(|row| row.direction * row.impulse).sum(),
                twist: constraint.twist.impulse,
                normals: std::array::from_fn(|point| constraint.normals[point].impulse),
                rebounds: constraint.rebounds,
            });
        }
    }
}

impl ContactConstraint {
    /// Of one that has its default value.
    pub fn prepare(&mut self, contact: &Contact, bodies: &[Body], params: &StepParams) {
        let manifold = &*contact.manifold;
        let pair = BodyPair::new(contact.bodies, bodies, params);
        self.bodies = contact.bodies;
        self.point_count = manifold.points.len();

        let mut first_arms = [Vector::ZERO; MAX_POINTS];
        let mut centre = FrictionCentre::default();
        for (index, point) in manifold.points.iter().enumerate() {
            let arms = point.arms(pair.bodies);
            let gap = separation(pair.bodies, arms, manifold.normal);
            let mut row = pair.row(manifold.normal, arms);
            if gap > TOUCHING_SLOPS * params.slop {
                row.target_velocity = -gap / params.dt;
            }
            if point.rebound > 0.0 {
                row.target_velocity = point.rebound;
            } else if manifold.restitution > 0.0 {
                self.rebounds[index] = pair.rebound(&row, gap, manifold.restitution, params.dt);
            }
            row.impulse = point.impulse;
            self.normals[index] = row;
            first_arms[index] = arms[0];
            centre.add(arms, gap, params.slop);
        }

        let centre_arms = centre.arms();
        self.twist_radii = first_arms.map(|arm| arm.distance(centre_arms[0]));
        self.twist = Row::new(Vector::ZERO, [manifold.normal; 2], 0.0);
        self.twist.impulse = manifold.twist_impulse;
        let (u, v) = manifold.normal.any_orthonormal_pair();
        self.tangents = [pair.row(u, centre_arms), pair.row(v, centre_arms)];
        for row in &mut self.tangents {
            row.impulse = manifold.friction_impulse.dot(row.direction);
        }
        self.friction = if pair.is_sliding(&self.tangents, params) {
            manifold.friction.sliding
        } else {
            manifold.friction.sticking
        };
    }

    /// Both tangents get one effective mass, so that a clamped impulse is exactly against the slip. It is
    /// Gershgorin's bound on the larger eigenvalue of their 2 × 2 K, so no step overshoots.
    fn weigh(&mut self, inverse_inertias: [&Matrix; 2]) {
        self.normals[..self.point_count].iter_mut().for_each(|row| row.weigh(inverse_inertias));
        self.twist.weigh(inverse_inertias);
        let [u, v] = &mut self.tangents;
        u.weigh(inverse_inertias);
        v.weigh(inverse_inertias);
        let bound = u.inverse_effective_mass.max(v.inverse_effective_mass) + u.coupling(v).abs();
        u.effective_mass = if bound > 0.0 { bound.recip() } else { 0.0 };
        v.effective_mass = u.effective_mass;
    }

    pub fn normals(&self) -> &[Row] {
        &self.normals[..self.point_count]
    }

    pub fn row_mut(&mut self, kind: RowKind) -> &mut Row {
        match kind {
            RowKind::Tangent(index) => &mut self.tangents[index],
            RowKind::Twist => &mut self.twist,
            RowKind::Normal(index) => &mut self.normals[index],
        }
    }

    /// For the normal impulses so far.
    #[inline(always)]
    pub fn friction_limits(&self) -> FrictionLimits {
        let mut load = 0.0;
        let mut moment = 0.0;
        for (row, radius) in self.normals().iter().zip(self.twist_radii) {
            load += row.impulse;
            moment += row.impulse * radius;
        }
        FrictionLimits { tangent: self.friction * load, twist: self.friction * moment }
    }

    /// Normals come last, as non-penetration matters more than friction. Returns the residual.
    #[inline(always)]
    fn solve(&mut self, pair: &mut [Velocity; 2]) -> Real {
        let limits = self.friction_limits();
        let mut residual = self.solve_tangents(limits.tangent, pair);

        let twist = self.twist.sticking_impulse(pair).min(limits.twist).max(-limits.twist);
        residual = residual.max(self.twist.set_impulse(twist, pair));

        for row in &mut self.normals[..self.point_count] {
            let error = row.velocity(pair) - row.target_velocity;
            let impulse = (row.impulse - row.effective_mass * error).max(0.0);
            residual = residual.max(row.set_impulse(impulse, pair));
        }
        residual
    }

    #[inline(always)]
    fn solve_tangents(&mut self, limit: Real, pair: &mut [Velocity; 2]) -> Real {
        let [u, v] = self.tangents.each_ref().map(|row| row.sticking_impulse(pair));
        let length_squared = u * u + v * v;
        let scale =
            if length_squared > limit * limit { limit / length_squared.sqrt() } else { 1.0 };
        let u_residual = self.tangents[0].set_impulse(u * scale, pair);
        let v_residual = self.tangents[1].set_impulse(v * scale, pair);
        u_residual.max(v_residual)
    }
}

/// The two bodies of a contact, before any impulse.
struct BodyPair<'a> {
    bodies: [&'a Body; 2],
    velocities: [Velocity; 2],
    /// Of the second against the first, from gravity.
    acceleration: Vector,
}

impl<'a> BodyPair<'a> {
    fn new(indices: [usize; 2], bodies: &'a [Body], params: &StepParams) -> Self {
        let [first, second] = indices;
        let bodies = [&bodies[first], &bodies[second]];
        Self {
            bodies,
            velocities: [Velocity::of(bodies[0]), Velocity::of(bodies[1])],
            acceleration: bodies[1].acceleration(params) - bodies[0].acceleration(params),
        }
    }

    #[inline(always)]
    fn row(&self, direction: Vector, arms: [Vector; 2]) -> Row {
        let inverse_mass = self.bodies[0].inverse_mass + self.bodies[1].inverse_mass;
        Row::new(
            direction,
            [self.bodies[0].lever(arms[0], direction), self.bodies[1].lever(arms[1], direction)],
            inverse_mass,
        )
    }

    /// By the slip before this tick's gravity, which a body at rest on a slope does not have.
    fn is_sliding(&self, tangents: &[Row; 2], params: &StepParams) -> bool {
        let slip = |row: &Row| {
            row.velocity(&self.velocities) - self.acceleration.dot(row.direction) * params.dt
        };
        slip(&tangents[0]).abs().max(slip(&tangents[1]).abs()) > SLIDING_SPEED_SLOPS * params.slop
    }

    /// Newton's rule, on the speed at the surface: √(v² − 2 a s) after the gap s. Zero unless the point
    /// lands in this tick, and fast enough.
    fn rebound(&self, normal: &Row, gap: Real, restitution: Real, dt: Real) -> Real {
        let velocity = normal.velocity(&self.velocities);
        let bounces = velocity < normal.target_velocity.min(-RESTITUTION_THRESHOLD);
        if !bounces {
            return 0.0;
        }
        // The integrator's velocities are half a tick ahead of its poses, going in and coming out.
        let acceleration = self.acceleration.dot(normal.direction);
        let half_tick = acceleration * dt / 2.0;
        let at_pose = velocity - half_tick;
        let impact_speed = (at_pose * at_pose - 2.0 * acceleration * gap.max(0.0)).max(0.0).sqrt();
        restitution * impact_speed + half_tick
    }
}

/// A weighted mean of a manifold's points. Friction acts where the bodies touch, not at points that are
/// only near.
#[derive(Default)]
struct FrictionCentre {
    weighted_arms: [Vector; 2],
    weight: Real,
}

impl FrictionCentre {
    fn add(&mut self, arms: [Vector; 2], gap: Real, slop: Real) {
        let weight = 1.0 / (1.0 + (gap.max(0.0) / (FRICTION_FALLOFF_SLOPS * slop)).powi(2));
        self.weighted_arms[0] += arms[0] * weight;
        self.weighted_arms[1] += arms[1] * weight;
        self.weight += weight;
    }

    fn arms(&self) -> [Vector; 2] {
        self.weighted_arms.map(|sum| sum / self.weight)
    }
}
