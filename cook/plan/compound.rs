//! Gathers the meshes of a moving body that share one budget of convex parts.
//!
//! They are cooked as one piece of art, so parts go where they are needed and one may span several meshes. Meshes that a rule
//! gives other terms are cooked apart from the rest.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use forge_asset::additions::Motion;
use forge_asset::measure::ArtView;
use forge_asset::physics::Substance;
use forge_asset::{Asset, Piece, Target};
use forge_geometry::{Bvh, Mesh, Passages, Transform, UnionFind};
use glam::{DAffine3, DVec3};
use rustc_hash::{FxHashMap, FxHashSet};

use super::job::Job;
use super::motion::mover;
use super::passages::PassageMap;
use super::pieces::Substances;
use super::space::Space;
use crate::Clearance;
use crate::goal::{Budget, ConvexLimits, Recipe};

/// Bodies are copies if their meshes lie alike to this share of a diagonal: a thousandth of the least
/// error that is recorded.
const LIKENESS: f64 = 1e-7;

pub type Members<'a> = Vec<(&'a Piece, Recipe)>;

/// Copies of one body, which get the same parts.
pub struct Compound<'a> {
    /// Each has two pieces or more.
    pub bodies: Vec<Members<'a>>,
    /// The node that it goes by: the first body's root, or the first mesh where it is only some of that body.
    pub root: usize,
}

/// Takes the pieces of compounds out of `planned`. Unreal ties each hull to one mesh, so it gets none.
pub fn take_compounds<'a>(
    planned: &mut Members<'a>,
    motions: &BTreeMap<usize, Motion>,
    substances: &Substances,
) -> Vec<Compound<'a>> {
    let body_of = |(piece, recipe): &(&Piece, Recipe)| {
        let may_share = recipe.goal.parts().is_some() && recipe.target != Target::Unreal;
        mover(motions.get(&piece.node)?).filter(|_| may_share && !recipe.is_trigger)
    };
    let mut bodies = BTreeMap::<usize, Members>::new();
    for member in planned.iter() {
        if let Some(body) = body_of(member) {
            bodies.entry(body).or_default().push(*member);
        }
    }
    let sharers = |(body, members): (usize, Members<'a>)| {
        let sets = sharing_sets(&members, substances).into_iter().enumerate();
        sets.map(move |(index, set)| (if index == 0 { body } else { set[0].0.node }, set))
    };
    let sets =
        Vec::from_iter(bodies.into_iter().flat_map(sharers).filter(|(_, set)| set.len() > 1));
    let taken =
        FxHashSet::from_iter(sets.iter().flat_map(|(_, set)| set).map(|(piece, _)| piece.id()));
    planned.retain(|(piece, _)| !taken.contains(&piece.id()));

    let mut compounds: Vec<Compound> = Vec::new();
    let mut by_meshes = FxHashMap::<Vec<*const Mesh>, Vec<usize>>::default();
    for (root, members) in sets {
        let meshes = members.iter().map(|(piece, _)| Arc::as_ptr(&piece.mesh)).collect();
        let alike = by_meshes.entry(meshes).or_default();
        match alike.iter().find(|&&index| is_copy(&compounds[index].bodies[0], &members)) {
            Some(&index) => compounds[index].bodies.push(members),
            None => {
                alike.push(compounds.len());
                compounds.push(Compound { bodies: vec![members], root });
            }
        }
    }
    compounds
}

/// First the meshes that have the terms of the largest. Then, of the others, those that have like terms and touch, as a tyre and
/// its rim do, and four wheels do not.
fn sharing_sets<'a>(members: &Members<'a>, substances: &Substances) -> Vec<Members<'a>> {
    let terms = |(piece, recipe): &(&Piece, Recipe)| {
        // Parts that are shared have one surface, which only a budget that was asked for is worth.
        let surface = (recipe.goal.budget == Some(Budget::NearEnough))
            .then(|| Substance::clone(substances.of(piece)).weightless());
        (recipe.shape, recipe.goal, recipe.convex, surface)
    };
    let largest =
        members.iter().reduce(|a, b| if b.0.diagonal > a.0.diagonal { b } else { a }).map(terms);
    let (main, others): (Members, Members) =
        members.iter().partition(|member| Some(terms(member)) == largest);

    let tree = Bvh::new(others.len(), |index| others[index].0.bounds);
    let mut sets = UnionFind::new(others.len());
    for (index, member) in others.iter().enumerate() {
        let shares = |&other: &usize| {
            others[other].0.bounds.overlaps(&member.0.bounds)
                && terms(&others[other]) == terms(member)
        };
        tree.items_in(member.0.bounds).filter(shares).for_each(|other| sets.join(index, other));
    }
    let others =
        sets.groups().into_iter().map(|set| set.into_iter().map(|index| others[index]).collect());
    [main].into_iter().chain(others).collect()
}

/// A body is cooked in the axes of its first piece: in metres, or at that piece's own size where no length is asked.
pub fn frame_of(members: &Members) -> DAffine3 {
    let place = Transform::nearest(members[0].0.world);
    let is_scale_free = members.iter().all(|(_, recipe)| recipe.is_scale_free());
    let size = if is_scale_free { place.scale.abs().max_element() } else { 1.0 };
    Transform { scale: DVec3::splat(size), ..place }.affine()
}

/// Of two bodies with the same meshes. A ball's passages are found for each on its own.
fn is_copy(a: &Members, b: &Members) -> bool {
    let [from_a, from_b] = [a, b].map(|members| frame_of(members).inverse());
    let lies_alike = |(a, b): (&(&Piece, Recipe), &(&Piece, Recipe))| {
        let bounds = a.0.mesh.bounds();
        let shift = |point: DVec3| {
            let in_a = (from_a * a.0.world).transform_point3(point);
            in_a.distance((from_b * b.0.world).transform_point3(point)) / from_a.x_axis.length()
        };
        let corners = DVec3::AXES.map(|axis| bounds.min + axis * bounds.size());
        let mut shifts = corners.into_iter().chain([bounds.min]).map(shift);
        a.1 == b.1
            && a.1.clearance.ball.is_none()
            && shifts.all(|shift| shift <= LIKENESS * a.0.diagonal)
    };
    let stands_alike = from_a.y_axis.normalize().abs_diff_eq(from_b.y_axis.normalize(), 1e-6);
    stands_alike && a.iter().zip(b).all(lies_alike)
}

impl Compound<'_> {
    /// A tolerance that is a share of the diagonal is that of the smallest mesh.
    pub fn job(&self, asset: &Asset, passages: &PassageMap) -> Job {
        let members = &self.bodies[0];
        let recipes = || members.iter().map(|(_, recipe)| recipe);
        let tolerance = members
            .iter()
            .map(|(piece, recipe)| recipe.metres(piece.diagonal))
            .fold(f64::MAX, f64::min);
        let (_, recipe) = members[0];
        let add_cap =
            |sum: usize, recipe: &Recipe| Some(sum.saturating_add(recipe.convex.most_parts?.get()));
        // That cap is for each mesh.
        let most_parts = recipes().try_fold(0, add_cap).and_then(NonZeroUsize::new);
        let convex = ConvexLimits { most_parts, ..recipe.convex };
        let ball = recipes().find_map(|recipe| recipe.clearance.ball);
        let recipe = Recipe { clearance: Clearance { ball, ..recipe.clearance }, convex, ..recipe };

        let pieces: Vec<&Piece> = members.iter().map(|(piece, _)| *piece).collect();
        let view =
            ArtView { asset, pieces: &pieces, is_moving: Some(true), ball: recipe.clearance.ball };
        let to_world = frame_of(members);
        let from_world = to_world.inverse();
        Job {
            pinches: Passages::default(),
            art: view.in_steady_frame(from_world),
            recipe,
            space: Space::METRES,
            to_world,
            tolerance: tolerance / to_world.x_axis.length(),
            keeps_shapes: true,
            reach: recipe.clearance.reach(1.0),
            ups: vec![
                from_world
                    .y_axis
                    .normalize()
                    .as_vec3()
                    .as_dvec3()
                    .map(|part| if part.abs() < 1e-9 { 0.0 } else { part })
                    .normalize(),
            ],
            passages: pieces
                .iter()
                .flat_map(|piece| passages.legs_near(piece, from_world))
                .collect(),
        }
    }
}
