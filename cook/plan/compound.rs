//! Gathers the meshes of a moving body that share one budget of convex parts.
//!
//! They are cooked as one piece of art, so parts go where they are needed and one may span several meshes.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use forge_asset::additions::Motion;
use forge_asset::measure::ArtView;
use forge_asset::{Asset, Piece, Target};
use forge_geometry::{Mesh, Transform};
use glam::{DAffine3, DVec3};
use rustc_hash::FxHashMap;

use super::job::Job;
use super::motion::mover;
use super::passages::PassageMap;
use super::space::Space;
use crate::Clearance;
use crate::goal::{Budget, ConvexLimits, Goal, Recipe, ShapeChoice};

/// Bodies are copies if their meshes lie alike to this share of a diagonal: a thousandth of the least
/// error that is recorded.
const LIKENESS: f64 = 1e-7;

pub type Members<'a> = Vec<(&'a Piece, Recipe)>;

/// Copies of one body, which get the same parts.
pub struct Compound<'a> {
    /// Each has two pieces or more.
    pub bodies: Vec<Members<'a>>,
}

/// Takes the pieces of compounds out of `planned`. Unreal ties each hull to one mesh, so it gets none.
pub fn take_compounds<'a>(
    planned: &mut Members<'a>,
    motions: &BTreeMap<usize, Motion>,
) -> Vec<Compound<'a>> {
    let body_of = |(piece, recipe): &(&Piece, Recipe)| {
        let may_share = recipe.goal.hulls().is_some() && recipe.target != Target::Unreal;
        mover(motions.get(&piece.node)?).filter(|_| may_share && !recipe.is_trigger)
    };
    let mut bodies = BTreeMap::<usize, Members>::new();
    for member in planned.iter() {
        if let Some(body) = body_of(member) {
            bodies.entry(body).or_default().push(*member);
        }
    }
    bodies.retain(|_, members| members.len() > 1);
    planned.retain(|member| body_of(member).is_none_or(|body| !bodies.contains_key(&body)));

    let mut compounds: Vec<Compound> = Vec::new();
    let mut by_meshes = FxHashMap::<Vec<*const Mesh>, Vec<usize>>::default();
    for members in bodies.into_values() {
        let meshes = members.iter().map(|(piece, _)| Arc::as_ptr(&piece.mesh)).collect();
        let alike = by_meshes.entry(meshes).or_default();
        match alike.iter().find(|&&index| is_copy(&compounds[index].bodies[0], &members)) {
            Some(&index) => compounds[index].bodies.push(members),
            None => {
                alike.push(compounds.len());
                compounds.push(Compound { bodies: vec![members] });
            }
        }
    }
    compounds
}

/// A body is cooked in the axes of its first piece, without their scale.
pub fn frame_of(members: &Members) -> DAffine3 {
    Transform { scale: DVec3::ONE, ..Transform::nearest(members[0].0.world) }.affine()
}

/// Of two bodies with the same meshes. A ball's passages are found for each on its own.
fn is_copy(a: &Members, b: &Members) -> bool {
    let [from_a, from_b] = [a, b].map(|members| frame_of(members).inverse());
    let lies_alike = |(a, b): (&(&Piece, Recipe), &(&Piece, Recipe))| {
        let bounds = a.0.mesh.bounds();
        let shift = |point: DVec3| {
            let in_a = (from_a * a.0.world).transform_point3(point);
            in_a.distance((from_b * b.0.world).transform_point3(point))
        };
        let corners = DVec3::AXES.map(|axis| bounds.min + axis * bounds.size());
        let mut shifts = corners.into_iter().chain([bounds.min]).map(shift);
        a.1 == b.1
            && a.1.clearance.ball.is_none()
            && shifts.all(|shift| shift <= LIKENESS * a.0.diagonal)
    };
    let stands_alike = from_a.matrix3.y_axis.abs_diff_eq(from_b.matrix3.y_axis, 1e-6);
    stands_alike && a.iter().zip(b).all(lies_alike)
}

impl Compound<'_> {
    /// The node that it goes by.
    pub fn first_node(&self) -> usize {
        let (piece, _) = self.bodies[0][0];
        piece.node
    }

    /// Where the meshes' recipes differ, the strictest terms hold for all.
    pub fn job(&self, asset: &Asset, passages: &PassageMap) -> Job {
        let members = &self.bodies[0];
        let recipes = || members.iter().map(|(_, recipe)| recipe);
        let tolerances = members.iter().filter(|(_, recipe)| !recipe.goal.seeks_least_error());
        let tolerances = tolerances.map(|(piece, recipe)| (recipe.metres(piece.diagonal), recipe));
        let tightest = tolerances.min_by(|a, b| a.0.total_cmp(&b.0));
        let (first, first_recipe) = &members[0];
        let (tolerance, recipe) =
            tightest.unwrap_or((first_recipe.metres(first.diagonal), first_recipe));
        let is_asked = |shape: &ShapeChoice| recipes().any(|recipe| recipe.shape == *shape);
        let shape = [ShapeChoice::Primitive, ShapeChoice::Convex].into_iter().find(is_asked);
        let add_cap =
            |sum: usize, recipe: &Recipe| Some(sum.saturating_add(recipe.convex.most_parts?.get()));
        let hulls = recipes().filter_map(|recipe| recipe.goal.hulls()).min();
        let convex = ConvexLimits {
            // That cap is for each mesh.
            most_parts: recipes().try_fold(0, add_cap).and_then(NonZeroUsize::new),
            most_vertices: recipes().filter_map(|recipe| recipe.convex.most_vertices).min(),
            encloses: recipes().any(|recipe| recipe.convex.encloses),
        };
        let ball = recipes().find_map(|recipe| recipe.clearance.ball);
        let recipe = Recipe {
            shape: shape.unwrap_or_default(),
            goal: Goal { budget: hulls.map(Budget::Hulls), ..recipe.goal },
            clearance: Clearance { ball, ..recipe.clearance },
            convex,
            ..*recipe
        };

        let pieces: Vec<&Piece> = members.iter().map(|(piece, _)| *piece).collect();
        let view =
            ArtView { asset, pieces: &pieces, is_moving: Some(true), ball: recipe.clearance.ball };
        let to_world = frame_of(members);
        let from_world = to_world.inverse();
        Job {
            art: view.in_frame(from_world),
            recipe,
            space: Space::METRES,
            to_world,
            tolerance,
            keeps_shapes: true,
            reach: recipe.clearance.reach(1.0),
            ups: vec![from_world.transform_vector3(DVec3::Y)],
            passages: pieces
                .iter()
                .flat_map(|piece| passages.legs_near(piece, from_world))
                .collect(),
        }
    }
}
