//! The direct step: solves the loaded normal rows and the sticking friction rows of an island together.
//!
//! With M the masses, J the rows, r their errors in speed and D a large multiple of each row's mass, it
//! solves (M + JᵀDJ) Δv = −JᵀD r in f64. Each impulse then changes by −D (r + J Δv). The system is
//! written in the variables u of Δv = S u with S Sᵀ = M⁻¹, where M is the identity and locked axes vanish.

use forge_asset::geometry::principal_axes;
use glam::{DMat3, DVec3};

use super::body::Body;
use super::island::Contact;
use super::velocity::{Constraints, Row};
use super::{Real, vector, wide, wide_rotation};
use crate::rigid::cholesky::Envelope;

const STIFFNESS: f64 = 1e7;
/// The times that negative impulses are pinned at zero, and the rest solved again.
const MOST_PINNINGS: usize = 8;
/// The sum of the squared widths of the envelope, in bodies, may be this much and this much a body.
const WORK: (usize, usize) = (4000, 6);

pub struct Direct {
    /// For each dynamic body: its place in the matrix, and the linear and angular parts of S.
    bodies: Vec<(usize, f64, DMat3)>,
    matrix: Envelope,
}

struct Equation {
    /// Its manifold, and its place among that one's rows.
    source: (usize, usize),
    /// For each dynamic body: its first column, and the row's entries there.
    blocks: [Option<(usize, [f64; 6])>; 2],
    stiffness: f64,
    error: f64,
    impulse: f64,
    is_pinned: bool,
}

impl Direct {
    /// `None` if the island is too tangled for its matrix to be narrow.
    pub fn plan(dynamic: &[Body], contacts: &[Contact]) -> Option<Self> {
        let links =
            || contacts.iter().map(|contact| contact.0).filter(|pair| pair[1] < dynamic.len());
        let budget = WORK.0 + WORK.1 * dynamic.len();
        if links().count() > budget / 3 {
            return None;
        }
        let mut neighbours = vec![Vec::new(); dynamic.len()];
        for [a, b] in links() {
            neighbours[a].push(b);
            neighbours[b].push(a);
        }
        // Reverse Cuthill–McKee, from a body at the island's far end.
        let order = breadth_first(&neighbours, *breadth_first(&neighbours, 0).last()?);
        let mut places = vec![0; dynamic.len()];
        order.iter().rev().enumerate().for_each(|(place, &body)| places[body] = place);
        let first = |body: &usize| {
            neighbours[*body].iter().map(|&other| places[other]).fold(places[*body], usize::min)
        };
        if order.iter().map(|body| (places[*body] - first(body) + 1).pow(2)).sum::<usize>() > budget
        {
            return None;
        }
        let root = |(body, place): (&Body, &usize)| {
            let columns = [0, 1, 2].map(|axis| wide(body.inverse_inertia.col(axis)));
            let (inverses, axes) =
                principal_axes(DMat3::from_cols(columns[0], columns[1], columns[2]));
            let turned = DMat3::from_quat(wide_rotation(body.pose.rotation)) * axes;
            (
                *place,
                f64::from(body.inverse_mass).sqrt(),
                turned * DMat3::from_diagonal(inverses.map(|i| i.max(0.0).sqrt())),
            )
        };
        let firsts = order.iter().rev().flat_map(|body| [6 * first(body); 6]).collect();
        Some(Self {
            bodies: dynamic.iter().zip(&places).map(root).collect(),
            matrix: Envelope::new(firsts),
        })
    }

    pub fn step(&mut self, constraints: &mut Constraints) {
        let mut equations = self.equations(constraints);
        let mut solution = vec![0.0; 6 * self.bodies.len()];
        for round in 1..=MOST_PINNINGS {
            if !self.solve(&equations, &mut solution) {
                return;
            }
            let pulls = |equation: &&mut Equation| {
                equation.source.1 >= 3 && equation.solved(&solution) < 0.0
            };
            let mut pulling = equations.iter_mut().filter(pulls).peekable();
            if pulling.peek().is_none() || round == MOST_PINNINGS {
                break;
            }
            pulling.for_each(|equation| equation.is_pinned = true);
        }
        for equation in &equations {
            if let Some(row) =
                constraints.manifolds[equation.source.0].all_mut().nth(equation.source.1)
            {
                row.impulse = equation.solved(&solution) as Real;
            }
        }
        for (velocity, (place, linear, angular)) in
            constraints.velocities.iter_mut().zip(&self.bodies)
        {
            velocity.linear += vector(DVec3::from_slice(&solution[6 * place..]) * *linear);
            velocity.angular += vector(*angular * DVec3::from_slice(&solution[6 * place + 3..]));
        }
    }

    fn equations(&self, constraints: &Constraints) -> Vec<Equation> {
        let mut equations = Vec::new();
        for (manifold, rows) in constraints.manifolds.iter().enumerate() {
            let pair = rows.bodies.map(|body| constraints.velocities[body]);
            let mut add = |place: usize, row: &Row| {
                let block = |side: usize, sign: f64| {
                    let (place, linear, angular) = self.bodies.get(rows.bodies[side])?;
                    let (a, b) = (
                        wide(row.direction) * *linear * sign,
                        angular.transpose() * wide(row.levers[side]) * sign,
                    );
                    Some((6 * place, [a.x, a.y, a.z, b.x, b.y, b.z]))
                };
                equations.extend((row.compliance > 0.0).then(|| Equation {
                    source: (manifold, place),
                    blocks: [block(0, -1.0), block(1, 1.0)],
                    stiffness: STIFFNESS / f64::from(row.compliance),
                    error: (row.speed(&pair) - row.target).into(),
                    impulse: row.impulse.into(),
                    is_pinned: false,
                }));
            };
            let ((most, most_twist), [u, v]) = (rows.friction_limits(), &rows.tangents);
            if u.impulse * u.impulse + v.impulse * v.impulse < 0.98 * most * most {
                add(0, u);
                add(1, v);
            }
            if rows.twist.impulse.abs() < 0.99 * most_twist {
                add(2, &rows.twist);
            }
            // A point that is about to touch is tried too, and pinned if it would have to pull.
            let is_loaded =
                |row: &Row| row.impulse > 0.0 || row.target == 0.0 || row.speed(&pair) < row.target;
            (3..)
                .zip(rows.normals())
                .filter(|(_, row)| is_loaded(row))
                .for_each(|(place, row)| add(place, row));
        }
        equations
    }

    fn solve(&mut self, equations: &[Equation], solution: &mut [f64]) -> bool {
        self.matrix.clear();
        solution.fill(0.0);
        (0..solution.len()).for_each(|row| self.matrix.row_from(row, row)[0] = 1.0);
        for equation in equations {
            let push = if equation.is_pinned {
                -equation.impulse
            } else {
                -equation.stiffness * equation.error
            };
            for (start, entries) in equation.blocks.iter().flatten() {
                solution[*start..]
                    .iter_mut()
                    .zip(entries)
                    .for_each(|(sum, entry)| *sum += entry * push);
                let lower = equation
                    .blocks
                    .iter()
                    .flatten()
                    .filter(|(column, _)| column <= start && !equation.is_pinned);
                for (column, others) in lower {
                    for (row, entry) in (*start..).zip(entries) {
                        let scaled = equation.stiffness * entry;
                        self.matrix
                            .row_from(row, *column)
                            .iter_mut()
                            .zip(others)
                            .for_each(|(sum, other)| *sum += scaled * other);
                    }
                }
            }
        }
        self.matrix.solve(solution)
    }
}

impl Equation {
    /// The row's impulse once `solution` is applied.
    fn solved(&self, solution: &[f64]) -> f64 {
        let blocks = self.blocks.iter().flatten();
        let change: f64 = blocks
            .flat_map(|(start, entries)| entries.iter().zip(&solution[*start..]))
            .map(|(a, b)| a * b)
            .sum();
        if self.is_pinned { 0.0 } else { self.impulse - self.stiffness * (self.error + change) }
    }
}

fn breadth_first(neighbours: &[Vec<usize>], start: usize) -> Vec<usize> {
    let (mut order, mut is_seen, mut next) = (vec![start], vec![false; neighbours.len()], 0);
    is_seen[start] = true;
    while let Some(&body) = order.get(next) {
        order.extend(
            neighbours[body].iter().filter(|&&other| !std::mem::replace(&mut is_seen[other], true)),
        );
        next += 1;
    }
    order
}
