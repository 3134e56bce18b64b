//! Keeps the promise of a clearance: finds the passages of each rigid assembly, for its colliders
//! to stay out of.

use std::collections::BTreeMap;

use forge_asset::measure::ArtView;
use forge_asset::measure::track::TRIM_TOLERANCES;
use forge_asset::measure::walk::{Squeezes, squeezes};
use forge_asset::physics::BodyKind;
use forge_asset::{Asset, Piece, Shape};
use forge_geometry::{Leg, MOST_LEGS, Passages, greatest_stretch};
use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::motion::mover;
use super::pieces::Plan;
use crate::Clearance;
use crate::goal::Recipe;
use crate::remark::Warning;

pub struct PassageMap {
    of_ball: Assemblies,
    of_walker: Assemblies,
}

#[derive(Default)]
struct Assemblies {
    /// In the world, for each assembly.
    squeezes: Vec<Squeezes>,
    /// By node and part: its assembly, and how far its colliders may reach out of its art, in the world.
    members: BTreeMap<(usize, Option<u32>), (usize, f64)>,
}

type RigidGroup<'a> = Vec<&'a (&'a Piece, Recipe)>;

impl PassageMap {
    /// The gap between two pieces is a passage if they are cooked for one ball or walker, and cannot move apart.
    pub fn of(asset: &Asset, plan: &Plan) -> Self {
        let mut of_ball = BTreeMap::<_, RigidGroup>::new();
        let mut of_walker = BTreeMap::<_, RigidGroup>::new();
        for member @ (piece, recipe) in plan.members() {
            let scene = asset.scene_of(piece);
            let mover = || mover(&plan.motions[&piece.node]);
            if let Some(ball) = recipe.clearance.ball {
                of_ball.entry((scene, mover(), ball.to_bits())).or_default().push(member);
            }
            if let Some(walker) = recipe.clearance.walker {
                let sizes = [walker.radius, walker.height, walker.step, walker.slope];
                of_walker
                    .entry((scene, mover(), sizes.map(f64::to_bits)))
                    .or_default()
                    .push(member);
            }
        }
        let of_ball = Assemblies::new(of_ball.into_values().collect(), |assembly| Squeezes {
            passages: ball_passages(asset, assembly),
            ..Squeezes::default()
        });
        let of_walker = Assemblies::new(of_walker.into_values().collect(), |assembly| {
            walker_passages(asset, assembly, plan)
        });
        Self { of_ball, of_walker }
    }

    /// The legs that the colliders of a piece could reach, in the frame that `from_world` leads to.
    pub fn legs_near(&self, piece: &Piece, from_world: DAffine3) -> Vec<Leg> {
        let both = [&self.of_ball, &self.of_walker].into_iter();
        both.flat_map(|assemblies| assemblies.near(piece, from_world, |it| &it.passages)).collect()
    }

    /// As [`Self::legs_near`], for the walker's pinches.
    pub fn pinches_near(&self, piece: &Piece, from_world: DAffine3) -> Vec<Leg> {
        self.of_walker.near(piece, from_world, |it| &it.pinches).collect()
    }

    /// Whether the piece's colliders could stand in a narrow way of the walker, or open one.
    pub fn passes_by(&self, piece: &Piece) -> bool {
        let has = |kind| self.of_walker.near(piece, DAffine3::IDENTITY, kind).next().is_some();
        has(|it| &it.passages) || has(|it| &it.pinches)
    }

    pub fn warning(&self) -> Option<Warning> {
        let is_partial = self.of_ball.squeezes.iter().any(|it| it.passages.is_partial());
        is_partial.then_some(Warning::PassageSearchStopped { segments: MOST_LEGS })
    }
}

impl Assemblies {
    fn new(
        assemblies: Vec<RigidGroup>,
        squeezes: impl Fn(&RigidGroup) -> Squeezes + Sync + Send,
    ) -> Self {
        let mut members = BTreeMap::new();
        for (index, assembly) in assemblies.iter().enumerate() {
            for member @ (piece, _) in assembly {
                let (_, error) = members.entry((piece.node, piece.part)).or_insert((index, 0.0));
                *error = greatest_error(member).max(*error);
            }
        }
        Self { squeezes: assemblies.par_iter().map(squeezes).collect(), members }
    }

    fn near(
        &self,
        piece: &Piece,
        from_world: DAffine3,
        kind: fn(&Squeezes) -> &Passages,
    ) -> impl Iterator<Item = Leg> {
        let bounds = piece.bounds;
        let member = self.members.get(&(piece.node, piece.part)).into_iter();
        member.flat_map(move |&(at, error)| {
            kind(&self.squeezes[at]).legs_in(bounds.grown(error), from_world)
        })
    }
}

fn greatest_error((piece, recipe): &(&Piece, Recipe)) -> f64 {
    if recipe.goal.seeks_least_error() {
        // A new surface keeps the walker's ways for errors of up to its radius. No point of a hull round the piece is farther from
        // it than half its diagonal.
        let walker = recipe.clearance.walker.filter(|_| recipe.is_new_surface);
        return walker.map_or(piece.diagonal / 2.0, |walker| walker.radius);
    }
    let tolerances = if recipe.track_ball().is_some() { TRIM_TOLERANCES } else { 1.0 };
    tolerances * recipe.metres(piece.diagonal)
}

fn ball_passages(asset: &Asset, assembly: &RigidGroup) -> Passages {
    let (_, Recipe { clearance: Clearance { ball, .. }, body, .. }) = *assembly[0];
    let pieces: Vec<&Piece> = assembly.iter().map(|(piece, _)| *piece).collect();
    let view = ArtView { asset, pieces: &pieces, is_moving: Some(body != BodyKind::Static), ball };
    let error = assembly.iter().copied().map(greatest_error).fold(0.0, f64::max);
    ball.map_or_else(Passages::default, |ball| Passages::of(&view.in_world(), ball, error))
}

/// In the static world, the walker also stands on and squeezes past art that is not cooked for it.
fn walker_passages(asset: &Asset, assembly: &RigidGroup, plan: &Plan) -> Squeezes {
    let (first, Recipe { clearance: Clearance { walker, .. }, body, .. }) = *assembly[0];
    // One new surface that has the scene's walker to itself is tried and mended as a whole.
    let is_all = |level: &Vec<(&Piece, Recipe)>| {
        level[0].1.is_new_surface && level[0].0.id() == first.id() && level.len() == assembly.len()
    };
    if plan.levels.iter().any(is_all) {
        return Squeezes::default();
    }
    let mut errors: BTreeMap<_, (&Piece, f64)> =
        assembly.iter().map(|member| (member.0.id(), (member.0, greatest_error(member)))).collect();
    if body == BodyKind::Static {
        for piece in plan.fixtures(asset).filter(|it| asset.scene_of(it) == asset.scene_of(first)) {
            errors.entry(piece.id()).or_insert((piece, 0.0));
        }
    }
    let (pieces, errors): (Vec<&Piece>, Vec<f64>) = errors.into_values().unzip();
    let Some(walker) = walker else { return Squeezes::default() };
    let of_new_surfaces =
        assembly.iter().copied().filter(|(_, it)| it.is_new_surface || it.is_convex_scenery());
    let depth = of_new_surfaces.map(greatest_error).fold(0.0, f64::max).min(walker.play());
    squeezes(asset, &pieces, &errors, walker, depth)
}

/// A point of a finished shape that is in the way.
pub fn obstruction(passages: &Passages, shape: &Shape, placed: DAffine3) -> Option<DVec3> {
    let room = Some(passages.least_room()).filter(|room| room.is_finite())?;
    let solid = match shape {
        Shape::Mesh(mesh) => {
            return mesh.placed(placed).find_map(|face| passages.obstruction(&face, 0.0));
        }
        Shape::Hull(hull) => hull.boundary.clone(),
        Shape::Primitive(primitive) => {
            primitive.tessellate(0.05 * room / greatest_stretch(placed.matrix3)).0
        }
        Shape::Plane { .. } => return None,
    };
    passages.obstruction_by_solid(&solid.transformed(placed), 0.0)
}
