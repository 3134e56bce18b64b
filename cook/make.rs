//! Makes the colliders of one batch, one compound or one level, and places them.

use std::sync::Arc;

use forge_asset::additions::NewCollider;
use forge_asset::physics::{BodyKind, Substance};
use forge_asset::{Asset, Length, Piece, Provenance, readable};
use forge_geometry::greatest_stretch;
use glam::DAffine3;

use crate::batch::{Batch, batches};
use crate::bodies::Fitted;
use crate::compound::{self, Compound, Members};
use crate::cooked::Product;
use crate::error::Result;
use crate::floors::{self, Floors};
use crate::job::{Job, Shapes};
use crate::mesh::{Limits, ToleranceMap, Uniform};
use crate::plan::Substances;
use crate::proof::rounded_up;
use crate::recipe::{Recipe, ShapeChoice};
use crate::space::Space;
use crate::track::{Layout, merge};
use crate::verify::Promise;
use crate::ways::{Ways, obstruction};
use crate::{parts, triangles};

/// Of the art's diagonal. An audit with a tolerance would call an error past this critical.
const POOR_SHARE: f64 = 0.1;

pub struct Built<'a> {
    pub products: Vec<Product>,
    pub fitted: Vec<Fitted<'a>>,
    /// Each follows the subject's name.
    pub notes: Vec<String>,
    pub shortfall: Option<String>,
}

pub struct Maker<'a, 'b> {
    pub asset: &'a Asset,
    pub ways: &'b Ways,
    pub substances: &'b Substances,
}

/// Where one copy of a job's shapes goes, and what it says of itself.
struct Placement<'a> {
    /// The one piece that it stands for, if it is only one's.
    own: Option<&'a Piece>,
    world: DAffine3,
    provenance: Arc<Provenance>,
    substance: &'a Arc<Substance>,
}

impl<'a> Maker<'a, '_> {
    pub fn batch(&self, batch: &Batch<'a>) -> Result<Built<'a>> {
        let job = batch.job(self.asset, self.ways);
        let shapes = shapes(&job, batch.pieces[0])?;
        let mut shared = Arc::new(Provenance::default());
        let fit = |&piece: &&'a Piece| {
            let stretch = || greatest_stretch(job.space.to_world(piece).matrix3);
            let materials = self.asset.materials_of_part(piece);
            let own = Provenance { materials, ..provenance(&job.recipe, &shapes, stretch) };
            if *shared != own {
                shared = Arc::new(own);
            }
            let placement = Placement {
                own: Some(piece),
                world: Space::unflattened(piece),
                provenance: shared.clone(),
                substance: self.substances.of(piece),
            };
            placement.fit(&job, &shapes, &[piece], job.recipe.metres(piece.diagonal))
        };
        let fitted = batch.pieces.iter().map(fit).collect();
        Ok(built(&job, shapes, batch.pieces[0].mesh.faces.len(), fitted))
    }

    /// With a tolerance, meshes that are cooked apart may need fewer parts, since a share of the diagonal is
    /// more on a large mesh than on a small one.
    pub fn compound(&self, compound: &Compound<'a>) -> Result<Built<'a>> {
        let job = compound.job(self.asset, self.ways);
        let mut shapes = parts::decompose(&job)?;
        let provenance = Provenance { shared: true, ..provenance(&job.recipe, &shapes, || 1.0) };
        let provenance = Arc::new(provenance);
        let surface = |piece: &Piece| Substance::clone(self.substances.of(piece)).weightless();
        if compound
            .bodies
            .iter()
            .any(|all| all.iter().any(|it| surface(it.0) != surface(largest(all))))
        {
            let note = "shares its parts between meshes, so all have the largest one's friction and layers";
            shapes.notes.push(note.into());
        }
        let fit = |members: &Members<'a>| {
            let placement = Placement {
                own: None,
                world: compound::frame(members),
                provenance: provenance.clone(),
                substance: self.substances.of(largest(members)),
            };
            placement.fit(&job, &shapes, &pieces_of(members), job.tolerance)
        };
        let fitted = compound.bodies.iter().map(fit).collect();
        let together = built(&job, shapes, triangles_of(&compound.bodies[0]), fitted);
        if job.recipe.seeks_least_error() {
            return Ok(together);
        }
        let parts = |built: &Built| built.fitted.iter().map(|it| it.colliders.len()).sum::<usize>();
        let allowed = job.recipe.hulls.map_or(0, usize::from).saturating_mul(compound.bodies.len());
        let most = if together.shortfall.is_some() { allowed } else { parts(&together) - 1 };
        let members = compound.bodies.concat();
        let apart = (members.len() <= most).then(|| self.each_apart(&members)).flatten();
        Ok(apart.filter(|apart| parts(apart) <= most).unwrap_or(together))
    }

    /// `None` if any of them falls short.
    fn each_apart(&self, members: &Members<'a>) -> Option<Built<'a>> {
        let mut all = Built { products: vec![], fitted: vec![], notes: vec![], shortfall: None };
        for one in batches(self.asset, members, self.ways) {
            let built = self.batch(&one).ok().filter(|built| built.shortfall.is_none())?;
            all.products.extend(built.products);
            all.fitted.extend(built.fitted);
            all.notes.extend(built.notes);
        }
        all.notes.sort();
        all.notes.dedup();
        Some(all)
    }

    pub fn level(&self, pieces: &Members<'a>) -> Result<Built<'a>> {
        let job = merge::job(self.asset, pieces, self.ways);
        let floors = Floors::of(&job);
        let merged = |tolerance: f64| merge::cook(&job, floors.as_ref(), pieces, tolerance);
        let mut shapes = triangles::cook(&job, &merged, false)?;
        shapes.notes.insert(0, format!("{} pieces into one collider", pieces.len()));
        let mut provenance =
            Provenance { merged: true, ..provenance(&job.recipe, &shapes, || 1.0) };
        if shapes.error.is_none() && pieces.iter().any(|(_, recipe)| *recipe != pieces[0].1) {
            provenance.tolerance = Some(Length::Metres(job.tolerance));
        }
        let placement = Placement {
            own: None,
            world: job.to_world,
            provenance: Arc::new(provenance),
            substance: self.substances.of(pieces[0].0),
        };
        let fitted = placement.fit(&job, &shapes, &pieces_of(pieces), job.tolerance);
        Ok(built(&job, shapes, triangles_of(pieces), vec![fitted]))
    }
}

impl Placement<'_> {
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
            tolerance: recorded.map_or(asked, |error| error.metres(0.0)),
            ball: job.recipe.ball,
            reach: job.recipe.reach(1.0),
            first: 0,
            count: 0,
        };
        Fitted { promise, colliders: colliders.collect() }
    }
}

/// `piece` is the first instance.
fn shapes(job: &Job, piece: &Piece) -> Result<Shapes> {
    let Job { recipe, space, .. } = *job;
    let floors = Floors::of(job);
    let floors = floors.as_ref();
    let simplified = |map: &dyn ToleranceMap, note: Option<&str>| {
        let simplify = |tolerance: f64| {
            let limits = Limits { tolerance, map, passages: &job.passages };
            floors::simplify(job, floors, space.enter(&piece.mesh), limits)
        };
        let mut shapes = triangles::cook(job, &simplify, map.most_tolerances() == 1.0)?;
        shapes.notes.extend(note.map(String::from));
        Ok(shapes)
    };
    if let ball @ Some(_) = recipe.track_ball() {
        if recipe.body != BodyKind::Static {
            return simplified(&Uniform, Some("can turn its lanes over, so it is tight all over"));
        }
        let layout = Layout::of(&[(piece, ball)], job.to_world);
        return simplified(&layout, layout.note());
    }
    let keeps_floors =
        |it: &Shapes| floors.is_none_or(|all| all.error_of(job, it) <= all.tolerance);
    // A mesh has no inside, and would not sense what is wholly in it.
    let needs_volume = || recipe.is_trigger && !job.art.solid().lumps().is_empty();
    match recipe.shape {
        ShapeChoice::Convex | ShapeChoice::Primitive => parts::decompose_keeping(job, floors),
        ShapeChoice::Auto if recipe.seeks_least_error() => parts::decompose_keeping(job, floors),
        ShapeChoice::Auto if let Some(single) = parts::single(job).filter(keeps_floors) => {
            Ok(single)
        }
        ShapeChoice::Auto if !recipe.may_be_mesh() || needs_volume() => {
            parts::decompose_keeping(job, floors)
        }
        ShapeChoice::Auto | ShapeChoice::Mesh | ShapeChoice::Track => simplified(&Uniform, None),
        ShapeChoice::Bones => unreachable!("an order gives no rigid piece this shape"),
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
    let limit = recipe.limit().filter(|_| is_held_back).map(String::from);
    Provenance { tolerance: found.or(asked.tolerance), limit, ..asked }
}

fn built<'a>(
    job: &Job,
    shapes: Shapes,
    art_triangles: usize,
    fitted: Vec<Fitted<'a>>,
) -> Built<'a> {
    let shortfall = shapes.shortfall.clone().or_else(|| blocks_passage(job, &shapes));
    let Shapes { placed, error, mut notes, .. } = shapes;
    if error.is_some() {
        let recorded = fitted.iter().filter_map(|it| it.colliders.first()?.provenance.tolerance);
        let worst = recorded.map(|length| length.metres(0.0)).fold(0.0, f64::max);
        notes.push(format!("has a proven error of {}", readable(worst)));
    }
    if error.is_some_and(|error| error > POOR_SHARE * job.art.surface.bounds().diagonal()) {
        notes
            .push("is off by over a tenth of its size; a higher budget would fit it better".into());
    }
    Built { products: vec![Product { art_triangles, shapes: placed }], fitted, notes, shortfall }
}

fn blocks_passage(job: &Job, shapes: &Shapes) -> Option<String> {
    let in_space = DAffine3::from_scale(job.space.scale);
    let mut placed = shapes.placed.iter();
    let point =
        placed.find_map(|(shape, at)| obstruction(&job.passages, shape, in_space * at.affine()))?;
    let point = job.to_world.transform_point3(point);
    let advice = match job.recipe {
        Recipe { triangles: Some(_), .. } => "raise --triangles",
        Recipe { hulls: Some(_), .. } => "raise --hulls",
        _ => "allow more parts with --max-hulls, or use --shape mesh",
    };
    Some(format!(
        "its collider stops {} at ({:.3}, {:.3}, {:.3}), where the art lets it pass; {advice}",
        job.recipe.visitor()?,
        point.x,
        point.y,
        point.z
    ))
}
