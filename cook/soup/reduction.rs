//! Contracts vertices and drops faces in passes, cheapest first.
//!
//! A pass picks vertices that share no face, proves a contraction for each in parallel against the surface as it stands, and then
//! makes them in order. One whose proof rests on a face that an earlier one has changed waits for the next pass. So the result does
//! not depend on the thread count.

use forge_geometry::{Mesh, Passages, Surface, Triangle};
use rayon::prelude::*;

use super::contraction::{Contraction, Proof, Terms};
use super::cover::Trial;
use super::demands::{Demand, Limits};
use super::faces::{Faces, Snapshot};
use super::mending::{Mends, TIDIED_ROUNDS};
use super::targets::{Pricer, Targets, across_crack};
use crate::plan::{Job, Space};

/// In tolerances: the root of the dearest cost that each stage tries. Flat and nearly flat places so go first.
const STAGES: [f64; 4] = [0.03, 0.15, 0.5, f64::INFINITY];
/// Cracks are crossed from this stage on. Earlier, that costs time and gains no triangle.
const FIRST_CROSSING: f64 = 0.5;
/// The last stage ends with a pass that tries under the first share of the faces, and each other under the second. They bear on
/// speed, and on the last percent of the count.
const IDLE_SHARES: [f64; 2] = [0.01, 0.1];
/// A vertex with more faces stays, which keeps fans from costing their square.
const MOST_FACES_AT_VERTEX: usize = 64;
const UNTRIED: f64 = -1.0;

pub struct Reduction<'a> {
    faces: Faces,
    terms: Terms<'a>,
    pricer: Pricer,
    space: Space,
    /// Faces of the art that keep the walker out, and so stay as they are.
    stoppers: Vec<Triangle>,
    /// For each vertex, the cost up to which its targets have failed since its faces last changed.
    failed_up_to: Vec<f64>,
    /// Passes are numbered from 1. For each face: the last that changed it, and the last in which it came to cover more.
    pass: u32,
    changed_in: Vec<u32>,
    burdened_in: Vec<u32>,
}

impl<'a> Reduction<'a> {
    /// It starts from the art itself, without what the floors cover.
    pub fn new(job: &'a Job, demands: &'a [Demand], limits: Limits) -> Self {
        let mut faces = Faces::new(demands, job.space);
        let (floors, others): (Vec<u32>, Vec<u32>) =
            (0..demands.len() as u32).partition(|&it| demands[it as usize].is_floor());
        for &floor in &floors {
            faces.add(floor);
        }

        let snapshot = faces.snapshot();
        let trial = Trial { snapshot: &snapshot, replaced: &[], moved: &[] };
        let on_floors = |&index: &u32| {
            let demand = &demands[index as usize];
            trial.supports(demand, limits.of(demand))
        };
        let supports: Vec<_> = others.par_iter().map(on_floors).collect();
        let mut obstacles = Vec::new();
        for (index, supports) in others.into_iter().zip(supports) {
            if let Some(floors) = supports {
                floors.into_iter().for_each(|floor| faces.cover(floor, index));
            } else {
                faces.add(index);
                obstacles.push(demands[index as usize].triangle);
            }
        }

        let floors = Surface::new(floors.iter().map(|&it| demands[it as usize].triangle));
        let obstacles = Surface::new(obstacles);
        Self {
            pricer: Pricer::new(&faces, job.art.surface.bounds()),
            terms: Terms {
                demands,
                limits,
                floors,
                obstacles,
                passages: job.passages.legs().iter().copied().collect(),
            },
            failed_up_to: vec![UNTRIED; faces.vertex_count()],
            space: job.space,
            stoppers: Vec::new(),
            pass: 0,
            changed_in: vec![0; faces.face_count()],
            burdened_in: vec![0; faces.face_count()],
            faces,
        }
    }

    pub fn count(&self) -> usize {
        self.faces.count() + self.stoppers.len()
    }

    pub fn limits(&self) -> Limits {
        self.terms.limits
    }

    /// The job's own, and those that mending has found.
    pub fn passages(&self) -> &Passages {
        &self.terms.passages
    }

    pub fn loosen(&mut self, limits: Limits) {
        self.terms.limits = limits;
        self.failed_up_to.fill(UNTRIED);
    }

    pub fn mesh(&self) -> Mesh {
        self.faces.mesh_with(&self.stoppers)
    }

    /// Takes away the faces that stand in the ways, and puts back the art that they covered. In an early `round`, that is contracted
    /// again.
    pub fn mend(&mut self, Mends { ways, stoppers }: Mends, round: usize) {
        let known = self.stoppers.len();
        for stopper in stoppers.iter().map(|it| Triangle(it.0.map(|at| self.space.snap(at)))) {
            if !self.stoppers.contains(&stopper) {
                self.stoppers.push(stopper);
            }
        }

        let ways = Passages::from_iter(ways);
        let is_in_the_way = |&face: &u32| {
            !self.faces.is_as_drawn(face)
                && ways.obstruction(&self.faces.triangle(face), self.terms.limits.berth).is_some()
        };
        let in_the_way = Vec::from_iter(self.faces.live().filter(is_in_the_way));
        let mut bare =
            Vec::from_iter(in_the_way.iter().flat_map(|&it| self.faces.covered_by(it)).copied());
        bare.sort_unstable();
        bare.dedup();
        self.note_replaced(&in_the_way);
        in_the_way.iter().for_each(|&face| self.faces.remove(face));

        let snapshot = self.faces.snapshot();
        let trial = Trial { snapshot: &snapshot, replaced: &[], moved: &[] };
        for index in bare {
            let demand = &self.terms.demands[index as usize];
            match trial.supports(demand, self.terms.limits.of(demand)) {
                Some(faces) => faces.into_iter().for_each(|face| self.faces.cover(face, index)),
                None => self
                    .faces
                    .add(index)
                    .iter()
                    .for_each(|&it| self.failed_up_to[it as usize] = UNTRIED),
            }
        }
        self.changed_in.resize(self.faces.face_count(), 0);
        self.burdened_in.resize(self.faces.face_count(), 0);
        self.terms.passages =
            self.terms.passages.legs().iter().chain(ways.legs()).copied().collect();
        let has_changed = !in_the_way.is_empty() || self.stoppers.len() > known;
        if has_changed && round < TIDIED_ROUNDS {
            self.take_stage(f64::INFINITY, 0);
        }
    }

    /// Until nothing more can go, or no more than `enough` faces are left. Faces are dropped only once the surface is light, since
    /// the borders which that leaves hinder contractions.
    pub fn run(&mut self, enough: usize) {
        STAGES.into_iter().for_each(|stage| self.take_stage(stage, enough));
        while self.count() > enough {
            if self.drop_faces(enough) as f64 <= IDLE_SHARES[0] * self.count() as f64 {
                break;
            }
        }
        self.take_stage(f64::INFINITY, enough);
    }

    fn take_stage(&mut self, stage: f64, enough: usize) {
        let idle_share = IDLE_SHARES[usize::from(stage.is_finite())];
        while self.count() > enough {
            if self.contract_vertices(stage, enough) as f64 <= idle_share * self.count() as f64 {
                break;
            }
        }
    }

    /// One pass. Returns the number of vertices that were tried.
    fn contract_vertices(&mut self, stage: f64, enough: usize) -> usize {
        self.pass += 1;
        let dearest = (stage * self.terms.limits.phantom).powi(2);
        let snapshot = self.faces.snapshot();
        let chosen = self.choose(&snapshot, dearest, stage >= FIRST_CROSSING);
        let prove = |(from, targets): &(u32, Targets)| {
            let mut pairs = targets.iter().map(|&(_, onto)| [*from, onto]);
            pairs.find_map(|pair| self.terms.contraction(&self.faces, &snapshot, pair))
        };
        let proven: Vec<Option<Contraction>> = chosen.par_iter().map(prove).collect();
        for (&(vertex, _), contraction) in chosen.iter().zip(proven) {
            let Some(Contraction { from, onto, kept, proof }) = contraction else {
                self.failed_up_to[vertex as usize] = dearest;
                continue;
            };
            let replaced = self.faces.around(from).to_vec();
            if self.count() > enough && self.may_replace(&replaced, &proof) {
                self.note_replaced(&replaced);
                self.failed_up_to[onto as usize] = UNTRIED;
                self.faces.contract(from, onto, &kept);
                self.pricer.merge(from, onto);
                self.adopt(proof);
            }
        }
        chosen.len()
    }

    /// One pass, smallest first. Only faces at a border go, so that no hole is opened. Returns the number of faces that went.
    fn drop_faces(&mut self, enough: usize) -> usize {
        self.pass += 1;
        let (before, snapshot) = (self.count(), self.faces.snapshot());
        let area = |face: u32| self.faces.triangle(face).area();
        let at_borders = self.faces.live().filter(|&face| self.faces.is_at_border(face));
        let mut live = Vec::from_iter(at_borders.map(|face| (area(face), face)));
        live.sort_by(|a, b| a.0.total_cmp(&b.0));
        let without = |&(_, face): &(f64, u32)| {
            let trial = Trial { snapshot: &snapshot, replaced: &[face], moved: &[] };
            Some((face, self.terms.proof(&self.faces, trial)?))
        };
        let needless: Vec<(u32, Proof)> = live.par_iter().filter_map(without).collect();
        for (face, proof) in needless {
            if self.count() > enough && self.may_replace(&[face], &proof) {
                self.note_replaced(&[face]);
                self.faces.remove(face);
                self.adopt(proof);
            }
        }
        before - self.count()
    }

    /// Vertices that share no face and that are not each other's targets, with their untried targets.
    fn choose(
        &mut self,
        snapshot: &Snapshot,
        dearest: f64,
        may_cross: bool,
    ) -> Vec<(u32, Targets)> {
        let (faces, terms) = (&self.faces, &self.terms);
        let with_targets = |vertex: u32| {
            let failed_up_to = self.failed_up_to[vertex as usize];
            let is_movable = (1..=MOST_FACES_AT_VERTEX).contains(&faces.around(vertex).len());
            (is_movable && failed_up_to < dearest).then(|| {
                let across =
                    || across_crack(faces, snapshot, terms.demands, vertex, terms.limits.phantom);
                let mut targets =
                    self.pricer.targets(faces, vertex, may_cross.then(across).flatten());
                targets.retain(|(cost, _)| *cost > failed_up_to && *cost <= dearest);
                (vertex, targets)
            })
        };
        let vertices = (0..faces.vertex_count() as u32).into_par_iter();
        let mut due: Vec<(u32, Targets)> = vertices.filter_map(with_targets).collect();
        for (vertex, _) in due.extract_if(.., |(_, targets)| targets.is_empty()) {
            self.failed_up_to[vertex as usize] = dearest;
        }
        due.par_sort_by(|a, b| a.1[0].0.total_cmp(&b.1[0].0));

        let mut is_claimed = vec![false; faces.vertex_count()];
        let mut may_move = vec![false; faces.vertex_count()];
        due.retain_mut(|(vertex, targets)| {
            targets.retain(|(_, onto)| !may_move[*onto as usize]);
            let is_free = !is_claimed[*vertex as usize] && !targets.is_empty();
            if is_free {
                may_move[*vertex as usize] = true;
                let near = faces.ring(*vertex).chain(targets.iter().map(|&(_, onto)| onto));
                near.for_each(|other| is_claimed[other as usize] = true);
            }
            is_free
        });
        due
    }

    /// Whether what this pass has done so far leaves the proof standing, and whole.
    fn may_replace(&self, faces: &[u32], proof: &Proof) -> bool {
        faces.iter().all(|&face| self.burdened_in[face as usize] != self.pass)
            && proof.iter().all(|&(face, _)| self.changed_in[face as usize] != self.pass)
    }

    fn note_replaced(&mut self, faces: &[u32]) {
        for &face in faces {
            self.changed_in[face as usize] = self.pass;
            self.faces
                .corners(face)
                .iter()
                .for_each(|&it| self.failed_up_to[it as usize] = UNTRIED);
        }
    }

    fn adopt(&mut self, proof: Proof) {
        for (face, demand) in proof {
            self.faces.cover(face, demand);
            self.burdened_in[face as usize] = self.pass;
        }
    }
}
