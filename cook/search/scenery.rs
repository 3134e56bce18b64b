//! The static art of a level, for an engine that takes no mesh: convex pieces, and each node with its own.
//!
//! A mesh gets solid parts or, where those cannot hold the tolerance and the floors, slabs, which always can. The errors of two
//! meshes can add up to a step, a gap or a shut way where they meet. So the walker is tried on all the scene's pieces together, and
//! each mesh that has a part in a fault is mended.

use std::sync::OnceLock;

use forge_asset::measure::walk::{Blame, Fault};
use forge_asset::physics::BodyKind;
use forge_asset::{Piece, Shape, Walker};
use glam::DAffine3;
use rayon::prelude::*;

use super::choice::single_keeping;
use super::colliders::{Built, Maker};
use super::{a_few_at_a_time, convex_parts};
use crate::error::Result;
use crate::mesh::Floors;
use crate::plan::{Batch, Job, Shapes, Space};
use crate::remark::Note;
use crate::soup::{
    self, Demand, MOST_ROUNDS, Mender, Mends, Outcome, Places, Slabs, TIDIED_ROUNDS, Testbed,
};

/// Of one mesh of a walker's scenery. Each solid part is proven against all that the walker can reach. That takes seconds for a kit's
/// piece, which has fewer triangles than this, and many minutes for a production room.
const MOST_TRIANGLES_FOR_SOLIDS: usize = 300;

/// `None` if they would miss the tolerance or the floors, or take too long.
pub fn solid_parts(job: &Job, floors: Option<&Floors>) -> Result<Option<Shapes>> {
    let is_dense = job.art.surface.triangles().len() > MOST_TRIANGLES_FOR_SOLIDS;
    if is_dense && job.recipe.clearance.walker.is_some() {
        return Ok(None);
    }
    let solid = convex_parts::decompose_keeping(job, floors)?;
    let misses_floors = solid.notes.iter().any(|note| matches!(note, Note::FloorsMissed(_)));
    Ok((solid.shortfall.is_none() && !misses_floors).then_some(solid))
}

pub fn slabs(job: &Job, floors: Option<&Floors>) -> Shapes {
    Slabs::new(job, &soup::of_open_sides(job, floors)).shapes(most_vertices(job))
}

fn most_vertices(job: &Job) -> usize {
    convex_parts::terms(job).most_vertices
}

/// The walker, if the batch is convex scenery that is cooked for one.
pub fn walker_of(batch: &Batch) -> Option<Walker> {
    let recipe = batch.recipe;
    let is_fixed = recipe.body == BodyKind::Static;
    let is_for_walker = recipe.is_convex_scenery() && is_fixed && recipe.clearance.ball.is_none();
    recipe.clearance.walker.filter(|_| is_for_walker)
}

/// What a batch is cooked from.
struct Source<'a, 'b> {
    batch: &'b Batch<'a>,
    job: Job,
    floors: Option<Floors>,
    demands: OnceLock<Vec<Demand>>,
}

/// A batch's shapes so far.
struct Draft<'a, 'b> {
    source: &'b Source<'a, 'b>,
    shapes: Result<Shapes>,
    /// What they were made of, unless they are solid parts.
    slabs: Option<Slabs<'b>>,
}

/// A fault that is so near an instance that its collider may have a part in it.
struct Suspicion<'a> {
    fault: &'a Fault,
    piece: &'a Piece,
    /// The walker met this batch there, or none of the level's.
    is_blamed: bool,
}

impl<'a, 'b> Draft<'a, 'b> {
    fn new(source: &'b Source<'a, 'b>) -> Self {
        let (job, floors) = (&source.job, source.floors.as_ref());
        let solid = single_keeping(job, floors).map(Ok);
        match solid.or_else(|| solid_parts(job, floors).transpose()) {
            Some(shapes) => Self { source, shapes, slabs: None },
            None => {
                let slabs = source.slabs();
                Self { source, shapes: Ok(slabs.shapes(most_vertices(job))), slabs: Some(slabs) }
            }
        }
    }

    /// Solid parts become slabs for that. They are fewer, so those of a bystander are the last to go.
    fn mend(&mut self, testbed: &Testbed, suspicions: &[Suspicion], round: usize) {
        let is_blamed = suspicions.iter().any(|it| it.is_blamed);
        if self.slabs.is_none() && !is_blamed && round < TIDIED_ROUNDS {
            return;
        }
        let job = &self.source.job;
        let mut mends = Mends::default();
        for Suspicion { fault, piece, .. } in suspicions {
            Mender::new(testbed, job, job.space.to_world(piece)).mend(fault, round, &mut mends);
        }
        let slabs = self.slabs.get_or_insert_with(|| self.source.slabs());
        slabs.mend(mends, round < TIDIED_ROUNDS);
        self.shapes = Ok(slabs.shapes(most_vertices(job)));
    }

    fn fall_short(&mut self, suspicions: &[Suspicion]) {
        let own = suspicions.iter().filter(|it| it.is_blamed).map(|it| it.fault);
        if let Ok(shapes) = &mut self.shapes {
            shapes.shortfall = soup::shortfall(own, &self.source.job.recipe);
        }
    }

    /// Of one instance, in the world.
    fn placed(&self, piece: &Piece) -> impl Iterator<Item = (&Shape, DAffine3)> {
        let world = Space::unflattened(piece);
        let placed = self.shapes.iter().flat_map(|shapes| &shapes.placed);
        placed.map(move |(shape, local)| (shape, world * local.affine()))
    }
}

impl Source<'_, '_> {
    fn slabs(&self) -> Slabs<'_> {
        let demands = || soup::of_open_sides(&self.job, self.floors.as_ref());
        Slabs::new(&self.job, self.demands.get_or_init(demands))
    }
}

/// A result for each of the batches, which all have a [walker](walker_of).
pub fn cook<'a>(
    maker: &Maker<'a, '_>,
    batches: &[Batch<'a>],
    done: impl Fn() + Sync,
) -> Vec<Result<Built<'a>>> {
    let sources = a_few_at_a_time(batches, |batch| {
        let job = batch.job(maker.asset, maker.passages);
        job.art.solid();
        Source { batch, floors: Floors::of(&job), job, demands: OnceLock::new() }
    });
    let mut drafts = a_few_at_a_time(&sources, |source| {
        let draft = Draft::new(source);
        done();
        draft
    });
    let mut levels: Vec<(usize, Walker)> = Vec::new();
    for batch in batches {
        for piece in &batch.pieces {
            let level = walker_of(batch).map(|walker| (maker.asset.scene_of(piece), walker));
            levels.extend(level.filter(|level| !levels.contains(level)));
        }
    }
    for (scene, walker) in levels {
        Level::new(maker, batches, scene, walker).mend(&mut drafts);
    }
    let built = |Draft { source, shapes, .. }: Draft<'a, '_>| {
        Ok(maker.place(source.batch, &source.job, shapes?))
    };
    drafts.into_iter().map(built).collect()
}

/// The pieces of one scene that are cooked for one walker.
struct Level<'a> {
    /// Each with the index of its batch. They are the testbed's first items.
    members: Vec<(&'a Piece, usize)>,
    testbed: Testbed<'a>,
    /// In metres: the least of theirs.
    tolerance: f64,
}

impl<'a> Level<'a> {
    fn new(maker: &Maker<'a, '_>, batches: &[Batch<'a>], scene: usize, walker: Walker) -> Self {
        let own = batches.iter().zip(0..).filter(|(batch, _)| walker_of(batch) == Some(walker));
        let mut members = Vec::from_iter(
            own.flat_map(|(it, at)| it.pieces.iter().map(move |&piece| (piece, at))),
        );
        members.retain(|(piece, _)| maker.asset.scene_of(piece) == scene);
        let pieces = Vec::from_iter(members.iter().map(|(piece, _)| *piece));
        let surroundings = maker.surroundings(&pieces);
        let tolerances =
            members.iter().map(|&(piece, at)| batches[at].recipe.metres(piece.diagonal));
        Self {
            tolerance: tolerances.fold(f64::MAX, f64::min),
            testbed: Testbed::new(walker, maker.asset, [pieces, surroundings]),
            members,
        }
    }

    /// A fault that outlasts the rounds becomes the shortfall of the batch that is blamed for it.
    fn mend(&self, drafts: &mut [Draft]) {
        let mut outcome: Option<Outcome> = None;
        for round in 0..=MOST_ROUNDS {
            let of_member = |&(piece, at): &(&'a Piece, usize)| {
                drafts[at].placed(piece).map(move |it| (it, at))
            };
            let (shapes, owners): (Vec<_>, Vec<usize>) =
                self.members.iter().flat_map(of_member).unzip();
            let found = self.testbed.try_shapes(&shapes, self.tolerance, outcome.as_ref());
            let suspicions = self.suspicions(&outcome.insert(found).faults, &owners, drafts.len());
            if suspicions.iter().all(Vec::is_empty) {
                return;
            }
            let suspects = drafts.par_iter_mut().zip(suspicions).filter(|(_, all)| !all.is_empty());
            suspects.for_each(|(draft, suspicions)| match round {
                MOST_ROUNDS => draft.fall_short(&suspicions),
                _ => draft.mend(&self.testbed, &suspicions, round),
            });
        }
    }

    /// For each batch. `owners` has the batch of each shape that was tried.
    fn suspicions<'f>(
        &self,
        faults: &'f [Fault],
        owners: &[usize],
        batches: usize,
    ) -> Vec<Vec<Suspicion<'f>>>
    where
        'a: 'f,
    {
        let blamed = |fault: &Fault| match fault.blame {
            Blame::Piece(item) => self.members.get(item).map(|(_, at)| *at),
            Blame::Collider(item) => owners.get(item).copied(),
        };
        let regions =
            Places::new(faults.iter().map(|it| Mender::region(&self.testbed, it)).collect());
        let mut suspicions = Vec::from_iter((0..batches).map(|_| Vec::new()));
        for &(piece, at) in &self.members {
            for fault in regions.at(piece.bounds.grown(self.tolerance)).map(|index| &faults[index])
            {
                let is_blamed = blamed(fault).is_none_or(|batch| batch == at);
                suspicions[at].push(Suspicion { fault, piece, is_blamed });
            }
        }
        suspicions
    }
}
