//! Makes the colliders of one batch, one compound or one level, and places them.

use std::sync::Arc;

use forge_asset::additions::NewCollider;
use forge_asset::measure::{Collision, mean_error};
use forge_asset::physics::Substance;
use forge_asset::{Asset, Length, Piece, Provenance};
use forge_geometry::greatest_stretch;
use glam::DAffine3;
use rustc_hash::FxHashSet;

use super::{choice, convex_parts};
use crate::error::Result;
use crate::goal::{Recipe, rounded_up};
use crate::output::{Fitted, Product, Promise};
use crate::plan::{
    Batch, Compound, Job, Members, PassageMap, Shapes, Space, Substances, batches, frame_of,
    level_job, obstruction,
};
use crate::remark::{Note, Shortfall};

/// Of the art's diagonal. An audit with a tolerance would call an error past this critical.
const POOR_SHARE: f64 = 0.1;
/// For the mean error, round shapes are tessellated as for a budget this many times as wide.
const MEAN_COARSENING: f64 = 4.0;

pub struct Built<'a> {
    pub products: Vec<Product>,
    pub fitted: Vec<Fitted<'a>>,

    pub notes: Vec<Note>,
    pub shortfall: Option<Shortfall>,
}

pub struct Maker<'a, 'b> {
    pub asset: &'a Asset,
    pub passages: &'b PassageMap,
    pub substances: &'b Substances,
    /// The solid pieces that never move.
    pub fixtures: Vec<&'a Piece>,
}

/// Where one copy of a job's shapes goes, and what it says of itself.
struct Instance<'a> {
    /// The one piece that it stands for, if it is only one's.
    own: Option<&'a Piece>,
    world: DAffine3,
    provenance: Arc<Provenance>,
    substance: &'a Arc<Substance>,
}

impl<'a> Maker<'a, '_> {
    pub fn batch(&self, batch: &Batch<'a>) -> Result<Built<'a>> {
        let job = batch.job(self.asset, self.passages);
        let shapes = choice::shapes(&job, batch.pieces[0])?;
        Ok(self.place(batch, &job, shapes))
    }

    /// At each instance of the batch.
    pub fn place(&self, batch: &Batch<'a>, job: &Job, shapes: Shapes) -> Built<'a> {
        let mut shared = Arc::new(Provenance::default());
        let fit = |&piece: &&'a Piece| {
            let stretch = || greatest_stretch(job.space.to_world(piece).matrix3);
            let materials = self.asset.materials_of_part(piece);
            let own = Provenance { materials, ..provenance(&job.recipe, &shapes, stretch) };
            if *shared != own {
                shared = Arc::new(own);
            }
            let placement = Instance {
                own: Some(piece),
                world: Space::unflattened(piece),
                provenance: shared.clone(),
                substance: self.substances.of(piece),
            };
            placement.fit(job, &shapes, &[piece], job.recipe.metres(piece.diagonal))
        };
        let fitted = batch.pieces.iter().map(fit).collect();
        built(job, shapes, batch.pieces[0].mesh.faces.len(), fitted)
    }

    /// With a tolerance, meshes that are cooked apart may need fewer parts, since a share of the diagonal is
    /// more on a large mesh than on a small one.
    pub fn compound(&self, compound: &Compound<'a>) -> Result<Built<'a>> {
        let job = compound.job(self.asset, self.passages);
        let mut shapes = convex_parts::decompose(&job)?;
        let surface = |piece: &Piece| Substance::clone(self.substances.of(piece)).weightless();
        if compound
            .bodies
            .iter()
            .any(|all| all.iter().any(|it| surface(it.0) != surface(largest(all))))
        {
            shapes.notes.push(Note::SharesSubstance);
        }
        let fit = |members: &Members<'a>| {
            let world = frame_of(members);
            let own = provenance(&job.recipe, &shapes, || greatest_stretch(world.matrix3));
            let placement = Instance {
                own: None,
                world,
                provenance: Arc::new(Provenance { shared: true, ..own }),
                substance: self.substances.of(largest(members)),
            };
            placement.fit(&job, &shapes, &pieces_of(members), job.tolerance)
        };
        let fitted = compound.bodies.iter().map(fit).collect();
        let together = built(&job, shapes, triangles_of(&compound.bodies[0]), fitted);
        if job.recipe.goal.seeks_least_error() {
            return Ok(together);
        }
        let parts = |built: &Built| built.fitted.iter().map(|it| it.colliders.len()).sum::<usize>();
        let allowed =
            job.recipe.goal.parts().map_or(0, usize::from).saturating_mul(compound.bodies.len());
        let most = if together.shortfall.is_some() { allowed } else { parts(&together) - 1 };
        let members = compound.bodies.concat();
        let apart = (members.len() <= most).then(|| self.each_apart(&members)).flatten();
        Ok(apart.filter(|apart| parts(apart) <= most).unwrap_or(together))
    }

    /// `None` if any of them falls short.
    fn each_apart(&self, members: &Members<'a>) -> Option<Built<'a>> {
        let mut all = Built { products: vec![], fitted: vec![], notes: vec![], shortfall: None };
        for one in batches(self.asset, members, self.passages) {
            let built = self.batch(&one).ok().filter(|built| built.shortfall.is_none())?;
            all.products.extend(built.products);
            all.fitted.extend(built.fitted);
            for note in built.notes {
                if !all.notes.contains(&note) {
                    all.notes.push(note);
                }
            }
        }
        Some(all)
    }

    /// The other fixtures of the scene that the pieces are in.
    pub fn surroundings(&self, pieces: &[&Piece]) -> Vec<&'a Piece> {
        let own = FxHashSet::from_iter(pieces.iter().map(|piece| piece.id()));
        let scene = self.asset.scene_of(pieces[0]);
        let is_around = |it: &&Piece| self.asset.scene_of(it) == scene && !own.contains(&it.id());
        self.fixtures.iter().copied().filter(is_around).collect()
    }

    pub fn level(&self, pieces: &Members<'a>) -> Result<Built<'a>> {
        let job = level_job(self.asset, pieces, self.passages);
        let surroundings = self.surroundings(&pieces_of(pieces));
        let mut shapes = choice::level(&job, self.asset, pieces, surroundings)?;
        if pieces.len() > 1 {
            shapes.notes.insert(0, Note::Merged { pieces: pieces.len() });
        }
        let contact = job.recipe.is_new_surface;
        let mut provenance =
            Provenance { merged: true, contact, ..provenance(&job.recipe, &shapes, || 1.0) };
        if shapes.error.is_none() && pieces.iter().any(|(_, recipe)| *recipe != pieces[0].1) {
            provenance.tolerance = Some(Length::Metres(job.tolerance));
        }
        let placement = Instance {
            own: None,
            world: job.to_world,
            provenance: Arc::new(provenance),
            substance: self.substances.of(pieces[0].0),
        };
        let fitted = placement.fit(&job, &shapes, &pieces_of(pieces), job.tolerance);
        Ok(built(&job, shapes, triangles_of(pieces), vec![fitted]))
    }
}

impl Instance<'_> {
    /// `asked` is the tolerance in metres, which holds unless the search found an error of its own.
    fn fit<'a>(&self, job: &Job, shapes: &Shapes, pieces: &[&'a Piece], asked: f64) -> Fitted<'a> {
        let colliders = shapes.placed.iter().map(|(shape, local)| NewCollider {
            art: self.own.map(|piece| piece.node),
            instance: self.own.and_then(|piece| piece.id().instance),
            world: self.world * local.affine(),
            shape: shape.clone(),
            provenance: self.provenance.clone(),
            substance: self.substance.clone(),
        });
        let recorded = self.provenance.tolerance.filter(|_| shapes.error.is_some());
        let promise = Promise {
            pieces: pieces.into(),
            tolerance: Some(recorded.map_or(asked, |error| error.metres(0.0))),
            ball: job.recipe.clearance.ball,
            reach: job.recipe.clearance.reach(1.0),
            first: 0,
            count: 0,
        };
        Fitted { promise, colliders: colliders.collect() }
    }
}

fn pieces_of<'a>(members: &Members<'a>) -> Vec<&'a Piece> {
    members.iter().map(|(piece, _)| *piece).collect()
}

fn largest<'a>(members: &Members<'a>) -> &'a Piece {
    let pieces = members.iter().map(|(piece, _)| *piece);
    pieces.fold(members[0].0, |a, b| if b.diagonal > a.diagonal { b } else { a })
}

fn triangles_of(members: &Members) -> usize {
    members.iter().map(|(piece, _)| piece.mesh.faces.len()).sum()
}

/// For an instance that is `stretch` times as large as the job's space.
fn provenance(recipe: &Recipe, shapes: &Shapes, stretch: impl Fn() -> f64) -> Provenance {
    let asked = recipe.provenance();
    let found = shapes.error.map(|error| Length::Metres(rounded_up(error * stretch())));
    let is_held_back = shapes.error.is_some() || shapes.shortfall.is_some();
    let limit = recipe.limit().filter(|_| is_held_back).map(|limit| limit.key().into());
    Provenance { tolerance: found.or(asked.tolerance), limit, ..asked }
}

fn built<'a>(
    job: &Job,
    mut shapes: Shapes,
    art_triangles: usize,
    fitted: Vec<Fitted<'a>>,
) -> Built<'a> {
    let shortfall = shapes.shortfall.take().or_else(|| blocks_passage(job, &shapes));
    let Shapes { placed, error, mut notes, .. } = shapes;
    if let Some(error) = error {
        let recorded = fitted.iter().filter_map(|it| it.colliders.first()?.provenance.tolerance);
        let worst = recorded.map(|length| length.metres(0.0)).fold(0.0, f64::max);
        let in_space = DAffine3::from_scale(job.space.scale);
        let collision = Collision::of(
            placed.iter().map(|(shape, at)| (shape, in_space * at.affine())),
            MEAN_COARSENING * error,
        );
        // Both are of the largest instance.
        let mean =
            mean_error(&job.art.surface, collision.surface()).map(|mean| mean * worst / error);
        notes.push(Note::ProvenError { worst, mean });
    }
    if error.is_some_and(|error| error > POOR_SHARE * job.art.surface.bounds().diagonal()) {
        notes.push(Note::PoorFit);
    }
    Built { products: vec![Product { art_triangles, shapes: placed }], fitted, notes, shortfall }
}

fn blocks_passage(job: &Job, shapes: &Shapes) -> Option<Shortfall> {
    let in_space = DAffine3::from_scale(job.space.scale);
    let mut placed = shapes.placed.iter();
    let point =
        placed.find_map(|(shape, at)| obstruction(&job.passages, shape, in_space * at.affine()))?;
    let point = job.to_world.transform_point3(point);
    let clearance = Some(job.recipe.clearance).filter(|it| !it.is_empty())?;
    Some(Shortfall::BlocksPassage { clearance, point, limit: job.recipe.limit() })
}
