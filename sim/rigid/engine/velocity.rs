//! The velocity pass: sequential impulses, with no bias for penetration.
//!
//! Each manifold has a row for each point's normal, two for friction at its centre, and one for twist.

use super::body::Body;
use super::island::Contact;
use super::manifold::separation;
use super::{Matrix, Real, Tuning, Vector};

/// Impacts slower than this do not bounce. In m/s.
const BOUNCE_SPEED: Real = 1.0;
/// A gap under this many slops is rounding, and counts as touching.
const TOUCHING_SLOPS: Real = 0.01;
/// Surfaces that slide faster than this many slops a second have dynamic friction.
const SLIDING_SLOPS: Real = 0.2;

#[derive(Clone)]
pub struct Constraints {
    pub velocities: Vec<Velocity>,
    pub manifolds: Vec<Rows>,
}

#[derive(Clone, Copy)]
pub struct Velocity {
    pub linear: Vector,
    pub angular: Vector,
    inverse_mass: Real,
}

#[derive(Clone, Copy, Default)]
pub struct Row {
    /// Zero for twist.
    pub direction: Vector,
    /// For each body: the arm across the direction, and the spin that a unit impulse gives.
    pub levers: [Vector; 2],
    spins: [Vector; 2],
    /// The change in the row's speed for a unit impulse, and its inverse.
    pub compliance: Real,
    mass: Real,
    /// The least speed at which the bodies may part.
    pub target: Real,
    pub impulse: Real,
}

#[derive(Clone, Copy, Default)]
pub struct Rows {
    pub bodies: [usize; 2],
    pub tangents: [Row; 2],
    pub twist: Row,
    normals: [Row; 4],
    count: usize,
    /// For each point: its distance from the centre, and its rebound if it lands in this tick.
    radii: [Real; 4],
    rebounds: [Real; 4],
    friction: Real,
}

impl Row {
    fn new(
        direction: Vector,
        levers: [Vector; 2],
        inverse_mass: Real,
        inertias: [&Matrix; 2],
    ) -> Self {
        let spins = [*inertias[0] * levers[0], *inertias[1] * levers[1]];
        let compliance = inverse_mass + spins[0].dot(levers[0]) + spins[1].dot(levers[1]);
        let mass = if compliance > 0.0 { compliance.recip() } else { 0.0 };
        Self { direction, levers, spins, compliance, mass, target: 0.0, impulse: 0.0 }
    }

    #[inline(always)]
    pub fn speed(&self, [first, second]: &[Velocity; 2]) -> Real {
        self.direction.dot(second.linear - first.linear) + self.levers[1].dot(second.angular)
            - self.levers[0].dot(first.angular)
    }

    /// Sets the impulse, and returns the change that this makes to the row's speed.
    #[inline(always)]
    fn set(&mut self, impulse: Real, [first, second]: &mut [Velocity; 2]) -> Real {
        let change = impulse - std::mem::replace(&mut self.impulse, impulse);
        first.linear -= self.direction * (change * first.inverse_mass);
        first.angular -= self.spins[0] * change;
        second.linear += self.direction * (change * second.inverse_mass);
        second.angular += self.spins[1] * change;
        change.abs() * self.compliance
    }
}

impl Rows {
    pub fn normals(&self) -> &[Row] {
        &self.normals[..self.count]
    }

    /// Tangents, twist, then normals.
    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut Row> {
        self.tangents.iter_mut().chain([&mut self.twist]).chain(&mut self.normals[..self.count])
    }

    /// The most impulse that friction can give: along the surface, and about the normal.
    #[inline(always)]
    pub fn friction_limits(&self) -> (Real, Real) {
        let loads = self.normals().iter().zip(self.radii);
        let (load, moment) = loads.fold((0.0, 0.0), |(load, moment), (row, radius)| {
            (load + row.impulse, moment + row.impulse * radius)
        });
        (self.friction * load, self.friction * moment)
    }

    /// Friction first, against the normal impulses so far. Returns the largest change of a speed.
    #[inline(always)]
    fn sweep(&mut self, pair: &mut [Velocity; 2]) -> Real {
        let (most, most_twist) = self.friction_limits();
        let wanted = self.tangents.each_ref().map(|row| row.impulse - row.mass * row.speed(pair));
        let squared = wanted[0] * wanted[0] + wanted[1] * wanted[1];
        let share = if squared > most * most { most / squared.sqrt() } else { 1.0 };
        let mut residual = self.tangents[0]
            .set(wanted[0] * share, pair)
            .max(self.tangents[1].set(wanted[1] * share, pair));
        let twist = self.twist.impulse - self.twist.mass * self.twist.speed(pair);
        residual = residual.max(self.twist.set(twist.min(most_twist).max(-most_twist), pair));
        for row in &mut self.normals[..self.count] {
            residual = residual.max(
                row.set((row.impulse - row.mass * (row.speed(pair) - row.target)).max(0.0), pair),
            );
        }
        residual
    }
}

impl Constraints {
    /// Makes the rows, and applies last tick's impulses.
    pub fn prepare(bodies: &[Body], contacts: &[Contact], tuning: &Tuning) -> Self {
        let velocity = |&Body { linear, angular, inverse_mass, .. }: &Body| Velocity {
            linear,
            angular,
            inverse_mass,
        };
        let mut velocities: Vec<Velocity> = bodies.iter().map(velocity).collect();
        let inertias: Vec<Matrix> = bodies.iter().map(Body::world_inverse_inertia).collect();
        let mut manifolds: Vec<Rows> = contacts
            .iter()
            .map(|contact| rows(contact, bodies, &velocities, &inertias, tuning))
            .collect();
        for (rows, (_, manifold)) in manifolds.iter_mut().zip(contacts) {
            let mut pair = rows.bodies.map(|body| velocities[body]);
            let friction = rows.tangents.map(|row| manifold.friction_impulse.dot(row.direction));
            let impulses = friction
                .into_iter()
                .chain([manifold.twist_impulse])
                .chain(manifold.points.iter().map(|point| point.impulse));
            rows.all_mut().zip(impulses).for_each(|(row, impulse)| _ = row.set(impulse, &mut pair));
            [velocities[rows.bodies[0]], velocities[rows.bodies[1]]] = pair;
        }
        Self { velocities, manifolds }
    }

    /// Sweeps until the residual is under `aim`, at most `most` times. Returns the last residual.
    pub fn sweep(&mut self, most: usize, aim: Real) -> Real {
        let mut residual = 0.0;
        for _ in 0..most {
            residual = 0.0;
            for rows in &mut self.manifolds {
                let [first, second] = rows.bodies;
                let mut pair = [self.velocities[first], self.velocities[second]];
                residual = rows.sweep(&mut pair).max(residual);
                [self.velocities[first], self.velocities[second]] = pair;
            }
            if residual <= aim {
                break;
            }
        }
        residual
    }

    pub fn store(&self, bodies: &mut [Body], contacts: &mut [Contact]) {
        for (body, velocity) in
            bodies.iter_mut().zip(&self.velocities).filter(|(body, _)| body.is_dynamic())
        {
            (body.linear, body.angular) = (velocity.linear, velocity.angular);
        }
        for ((_, manifold), rows) in contacts.iter_mut().zip(&self.manifolds) {
            manifold.friction_impulse =
                rows.tangents.iter().map(|row| row.direction * row.impulse).sum();
            manifold.twist_impulse = rows.twist.impulse;
            let has_landed = rows.normals().iter().any(|row| row.impulse > 0.0);
            for ((point, row), rebound) in
                manifold.points.iter_mut().zip(rows.normals()).zip(rows.rebounds)
            {
                (point.impulse, point.rebound) =
                    (row.impulse, if has_landed { rebound } else { 0.0 });
            }
        }
    }
}

fn rows(
    (indices, manifold): &Contact,
    bodies: &[Body],
    velocities: &[Velocity],
    inertias: &[Matrix],
    tuning: &Tuning,
) -> Rows {
    let (pair, inertias) = (indices.map(|body| &bodies[body]), indices.map(|body| &inertias[body]));
    let (now, normal, dt) = (indices.map(|body| velocities[body]), manifold.normal, tuning.dt);
    let along = |direction: Vector, arms: [Vector; 2]| {
        Row::new(
            direction,
            arms.map(|arm| arm.cross(direction)),
            pair[0].inverse_mass + pair[1].inverse_mass,
            inertias,
        )
    };
    let pull = pair[1].acceleration(tuning) - pair[0].acceleration(tuning);
    let mut rows = Rows { bodies: *indices, count: manifold.points.len(), ..Rows::default() };
    let (mut all_arms, mut centres, mut weight) = ([Vector::ZERO; 4], [Vector::ZERO; 2], 0.0);
    for (index, point) in manifold.points.iter().enumerate() {
        let arms = point.arms(pair);
        let (mut row, gap) = (along(normal, arms), separation(pair, arms, normal));
        row.target = if gap > TOUCHING_SLOPS * tuning.slop { -gap / dt } else { 0.0 };
        if point.rebound > 0.0 {
            row.target = point.rebound;
        } else if manifold.restitution > 0.0 && row.speed(&now) < row.target.min(-BOUNCE_SPEED) {
            // Stored speeds are half a tick from the poses. This gives the true speed at the surface.
            let (speed, pull) = (row.speed(&now) - pull.dot(normal) * dt / 2.0, pull.dot(normal));
            let impact = (speed * speed - 2.0 * pull * gap.max(0.0)).max(0.0).sqrt();
            rows.rebounds[index] = manifold.restitution * impact + pull * dt / 2.0;
        }
        // Friction acts where the bodies touch, not at points that are only near.
        let share = 1.0 / (1.0 + (gap.max(0.0) / (0.2 * tuning.slop)).powi(2));
        (centres, weight) = ([0, 1].map(|side| centres[side] + arms[side] * share), weight + share);
        (rows.normals[index], all_arms[index]) = (row, arms[0]);
    }
    let centres = centres.map(|sum| sum / weight);
    rows.radii = all_arms.map(|arm| arm.distance(centres[0]));
    rows.twist = Row::new(Vector::ZERO, [normal; 2], 0.0, inertias);
    rows.tangents =
        <[Vector; 2]>::from(normal.any_orthonormal_pair()).map(|tangent| along(tangent, centres));
    // One mass for both rows keeps a clamped impulse exactly against the slip.
    let [u, v] = rows.tangents;
    let coupling = u.spins[0].dot(v.levers[0]) + u.spins[1].dot(v.levers[1]);
    rows.tangents
        .iter_mut()
        .for_each(|row| row.mass = (u.compliance.max(v.compliance) + coupling.abs()).recip());
    let slip = [u, v].map(|row| row.speed(&now) - pull.dot(row.direction) * dt);
    let is_sliding = slip[0].abs().max(slip[1].abs()) > SLIDING_SLOPS * tuning.slop;
    Rows { friction: manifold.friction[usize::from(is_sliding)], ..rows }
}
