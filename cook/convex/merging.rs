//! Merges parts, the cheapest pair first: agglomerative clustering, by what each merge adds to the objective.
//!
//! Parts need not touch to be merged, and their hulls may overlap. A part may also be merged with its own twin.

use std::collections::BTreeMap;
use std::sync::Arc;

use forge_geometry::{Aabb, Bvh};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::objective::{Cost, untied};
use super::parameters::TUNED;
use super::part::{Part, Parts};
use super::problem::Problem;

/// Among many parts, one in this many is merged in a round. It bears on speed, and little on the result.
const ROUND_SHARE: usize = 24;
/// A part of more cells than this is seldom taken in by its neighbours.
const MOST_DISSOLVED: usize = 8;
/// In the objective: what a merge pays for a box as long as the art. It only orders the merges that are free.
const SIZE_PRICE: f64 = 1e-4;

/// A number that no other part of the partition ever has.
pub type PartId = usize;

#[derive(Clone)]
pub struct Partition<'a> {
    problem: &'a Problem<'a>,
    /// No union with a greater estimate is made.
    pub limit: f64,
    /// In the order of their numbers.
    parts: Vec<(PartId, Arc<Part<'a>>)>,
    next_id: PartId,
    /// Of the pairs that have been priced, the lower number first. A part that is paired with itself meets its twin.
    unions: FxHashMap<[PartId; 2], Option<Arc<Part<'a>>>>,
    /// The parts from this number on have not looked for their neighbours.
    first_unpaired: PartId,
}

impl<'a> Partition<'a> {
    pub fn new(problem: &'a Problem<'a>, parts: Parts<'a>) -> Self {
        let next_id = parts.len();
        let parts = parts.into_iter().enumerate().collect();
        Self {
            problem,
            limit: f64::MAX,
            parts,
            next_id,
            unions: FxHashMap::default(),
            first_unpaired: 0,
        }
    }

    pub fn members(&self) -> &[(PartId, Arc<Part<'a>>)] {
        &self.parts
    }

    pub fn parts(&self) -> Parts<'a> {
        self.parts.iter().map(|(_, part)| part.clone()).collect()
    }

    pub fn count(&self) -> usize {
        self.parts.iter().map(|(_, part)| part.copies).sum()
    }

    pub fn cost(&self) -> Cost {
        self.parts.iter().map(|(_, part)| part.cost).sum()
    }

    pub fn get(&self, id: PartId) -> &Arc<Part<'a>> {
        &self.parts[self.parts.partition_point(|(other, _)| *other < id)].1
    }

    /// The pairs of neighbours with their unions, in a fixed order.
    pub fn pairs(&mut self) -> Vec<([PartId; 2], Arc<Part<'a>>)> {
        self.price_new_pairs();
        let mut pairs = Vec::from_iter(
            self.unions.iter().filter_map(|(&ids, union)| Some((ids, union.clone()?))),
        );
        pairs.sort_unstable_by_key(|(ids, _)| *ids);
        pairs
    }

    pub fn replace(&mut self, gone: &FxHashSet<PartId>, new: Parts<'a>) {
        self.parts.retain(|(id, _)| !gone.contains(id));
        self.unions.retain(|ids, _| !ids.iter().any(|id| gone.contains(id)));
        self.parts.extend((self.next_id..).zip(new.iter().cloned()));
        self.next_id += new.len();
    }

    /// One round: the cheapest pair whose union `will_do`, and among many parts the next few too. A union that will not do is
    /// never tried again. False if there is none.
    pub fn merge(&mut self, will_do: &(dyn Fn(&Part) -> bool + Sync)) -> bool {
        loop {
            let cheapest = self.cheapest_pairs();
            if cheapest.is_empty() {
                return false;
            }
            let (taken, refused): (Vec<_>, Vec<_>) =
                cheapest.into_par_iter().partition(|(_, union)| will_do(union));
            refused.iter().for_each(|(ids, _)| _ = self.unions.insert(*ids, None));
            if !taken.is_empty() {
                let gone = taken.iter().flat_map(|(ids, _)| *ids).collect();
                self.replace(&gone, taken.into_iter().map(|(_, union)| union).collect());
                return true;
            }
        }
    }

    /// Does away with each part whose cells can all go to neighbours, the smallest first.
    pub fn dissolve(&mut self, will_do: &(dyn Fn(&Part) -> bool + Sync)) {
        let pairs = self.pairs_of_neighbours();
        let mut order =
            Vec::from_iter(self.parts.iter().map(|(id, part)| (part.bounds.diagonal(), *id)));
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut parts: BTreeMap<PartId, Arc<Part<'a>>> = self.parts.iter().cloned().collect();
        for (_, id) in order {
            let neighbours = pairs
                .get(&id)
                .into_iter()
                .flatten()
                .filter_map(|other| Some((*other, parts.get(other)?.clone())));
            if let Some(hosts) = self.hosts_for(&parts[&id], neighbours.collect(), will_do) {
                parts.remove(&id);
                parts.extend(hosts);
            }
        }
        *self =
            Self { limit: self.limit, ..Self::new(self.problem, parts.into_values().collect()) };
    }

    fn pairs_of_neighbours(&self) -> FxHashMap<PartId, Vec<PartId>> {
        let mut neighbours = FxHashMap::<PartId, Vec<PartId>>::default();
        for &[a, b] in self.unions.keys().filter(|[a, b]| a != b) {
            neighbours.entry(a).or_default().push(b);
            neighbours.entry(b).or_default().push(a);
        }
        neighbours.values_mut().for_each(|ids| ids.sort_unstable());
        neighbours
    }

    /// The neighbours, once they have taken in all the part's cells.
    fn hosts_for(
        &self,
        part: &Part<'a>,
        mut hosts: Vec<(PartId, Arc<Part<'a>>)>,
        will_do: &(dyn Fn(&Part) -> bool + Sync),
    ) -> Option<Vec<(PartId, Arc<Part<'a>>)>> {
        if !(2..=MOST_DISSOLVED).contains(&part.cells.len()) {
            return None;
        }
        let mut cells = Vec::from_iter(
            part.cells
                .iter()
                .filter_map(|cell| Part::new(self.problem, vec![cell.clone()], false, &[])),
        );
        cells.sort_by(|a, b| b.bounds.diagonal().total_cmp(&a.bounds.diagonal()));
        for cell in cells {
            let grown = |(at, (_, host)): (usize, &(PartId, Arc<Part<'a>>))| {
                let is_beside = host.bounds.grown(self.limit).overlaps(&cell.bounds);
                let union =
                    is_beside.then(|| Part::union(self.problem, &[host, &cell], host.spans))??;
                (union.misfit.worst <= self.limit && will_do(&union)).then_some((at, union))
            };
            let (at, union) = hosts.par_iter().enumerate().find_map_first(grown)?;
            hosts[at].1 = union;
        }
        Some(hosts)
    }

    /// No two of them share a part.
    fn cheapest_pairs(&mut self) -> Vec<([PartId; 2], Arc<Part<'a>>)> {
        let (problem, whole) = (self.problem, self.cost());
        let objective = whole.objective(problem);
        let mut pairs = self.pairs();
        pairs.retain(|(_, union)| union.misfit.worst <= self.limit);
        let priced = |(ids, union): ([PartId; 2], Arc<Part<'a>>)| {
            let members =
                || ids[..1 + usize::from(ids[0] != ids[1])].iter().map(|&id| self.get(id));
            let saved = members().map(|part| part.copies).sum::<usize>() - union.copies;
            let after = whole - members().map(|part| part.cost).sum() + union.cost;
            let size = untied(union.bounds.diagonal() / problem.diagonal, ids[0] + 7 * ids[1]);
            ((after.objective(problem) - objective + SIZE_PRICE * size) / saved as f64, ids, union)
        };
        let mut priced: Vec<_> = pairs.into_iter().map(priced).collect();
        priced.sort_by(|a, b| a.0.total_cmp(&b.0));

        let most = (self.parts.len() / ROUND_SHARE).max(1);
        let (mut gone, mut unions) = (FxHashSet::default(), Vec::new());
        for (_, ids, union) in priced {
            if unions.len() < most && !ids.iter().any(|id| gone.contains(id)) {
                gone.extend(ids);
                unions.push((ids, union));
            }
        }
        unions
    }

    fn price_new_pairs(&mut self) {
        let first = self.parts.partition_point(|(id, _)| *id < self.first_unpaired);
        self.first_unpaired = self.next_id;
        if first == self.parts.len() {
            return;
        }
        let tree = Bvh::new(self.parts.len(), |index| self.parts[index].1.bounds);
        let pairs_of = |index: usize| {
            let id = self.parts[index].0;
            self.neighbours(&tree, index)
                .into_iter()
                .map(move |other| [id.min(other), id.max(other)])
        };
        let mut pairs: Vec<[PartId; 2]> = (first..self.parts.len()).flat_map(pairs_of).collect();
        pairs.sort_unstable();
        pairs.dedup();

        let united = |ids: [PartId; 2]| {
            let [a, b] = ids.map(|id| &**self.get(id));
            let union = match ids[0] == ids[1] {
                true => Part::union(self.problem, &[a], true),
                false => Part::union(self.problem, &[a, b], a.spans || b.spans),
            };
            (ids, union)
        };
        let unions: Vec<_> = pairs.into_par_iter().map(united).collect();
        self.unions.extend(unions);
    }

    /// The parts whose boxes are nearest, and of those that touch, the ones whose middles are. The part itself
    /// is among them if its twin is as near.
    fn neighbours(&self, tree: &Bvh, index: usize) -> Vec<PartId> {
        let (id, part) = &self.parts[index];
        let gap = |other: &Aabb| {
            (other.min - part.bounds.max)
                .max(part.bounds.min - other.max)
                .max(glam::DVec3::ZERO)
                .length()
        };
        let remoteness =
            |other: &Aabb| gap(other) + 0.2 * other.distance_squared(part.bounds.centre()).sqrt();

        let mut nearest: Vec<(f64, PartId)> = Vec::new();
        let mut reach = f64::MAX;
        tree.search_by(remoteness, f64::MAX, |slot| {
            let (other_id, other) = &self.parts[tree.items()[slot] as usize];
            if other_id != id {
                let apart = remoteness(&other.bounds)
                    + 0.05 * other.bounds.centre().distance(part.bounds.centre());
                let apart = untied(apart + self.problem.exact(), *other_id);
                nearest
                    .insert(nearest.partition_point(|known| known.0 <= apart), (apart, *other_id));
                nearest.truncate(TUNED.neighbours);
                reach = nearest.get(TUNED.neighbours - 1).map_or(f64::MAX, |farthest| farthest.0);
            }
            reach
        });

        let to_twin = self
            .problem
            .mirror
            .as_ref()
            .filter(|_| !part.spans)
            .map(|it| 2.0 * it.plane.span(&part.points).0);
        let twin = to_twin.is_some_and(|gap| gap < reach).then_some(*id);
        nearest.into_iter().map(|(_, id)| id).chain(twin).collect()
    }
}
