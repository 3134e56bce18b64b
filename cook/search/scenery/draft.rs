//! The convex pieces of one mesh: solid parts or, where those cannot hold the tolerance and the floors, slabs, which always can.

use std::sync::OnceLock;

use forge_asset::measure::walk::Fault;
use forge_asset::{Piece, Shape};
use glam::DAffine3;

use crate::error::Result;
use crate::mesh::Floors;
use crate::plan::{Job, Shapes, Space};
use crate::remark::Note;
use crate::search::choice::single_keeping;
use crate::search::convex_parts;
use crate::soup::{self, Demand, Mender, Mends, Slabs, TIDIED_ROUNDS, Testbed};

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

/// What a mesh is cooked from.
pub struct Source {
    pub job: Job,
    floors: Option<Floors>,
    demands: OnceLock<Vec<Demand>>,
}

impl Source {
    pub fn new(job: Job) -> Self {
        job.art.solid();
        Self { floors: Floors::of(&job), job, demands: OnceLock::new() }
    }

    fn slabs(&self) -> Slabs<'_> {
        let demands = || soup::of_open_sides(&self.job, self.floors.as_ref());
        Slabs::new(&self.job, self.demands.get_or_init(demands))
    }
}

/// A mesh's shapes so far.
pub struct Draft<'a> {
    source: &'a Source,
    pub shapes: Result<Shapes>,
    /// What they were made of, unless they are solid parts.
    slabs: Option<Slabs<'a>>,
}

/// A fault that is so near an instance that its collider may have a part in it.
pub struct Suspicion<'a> {
    pub fault: &'a Fault,
    pub piece: &'a Piece,
    /// The walker met this mesh there, or none of the level's.
    pub is_blamed: bool,
}

impl<'a> Draft<'a> {
    pub fn new(source: &'a Source) -> Self {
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
    pub fn mend(&mut self, testbed: &Testbed, suspicions: &[Suspicion], round: usize) {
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
        slabs.mend(mends, round);
        self.shapes = Ok(slabs.shapes(most_vertices(job)));
    }

    pub fn fall_short(&mut self, suspicions: &[Suspicion]) {
        let own = suspicions.iter().filter(|it| it.is_blamed).map(|it| it.fault);
        if let Ok(shapes) = &mut self.shapes {
            shapes.shortfall = soup::shortfall(own, &self.source.job.recipe);
        }
    }

    /// Of one instance, in the world.
    pub fn placed(&self, piece: &Piece) -> impl Iterator<Item = (&Shape, DAffine3)> {
        let world = Space::unflattened(piece);
        let placed = self.shapes.iter().flat_map(|shapes| &shapes.placed);
        placed.map(move |(shape, local)| (shape, world * local.affine()))
    }
}
