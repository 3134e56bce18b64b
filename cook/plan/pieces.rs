//! Decides which pieces need a collider, and how each of those moves.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use forge_asset::additions::Motion;
use forge_asset::limits::MOST_FLATTENED_TRIANGLES;
use forge_asset::measure::{ArtView, Collision, Scope};
use forge_asset::physics::{BodyKind, Substance};
use forge_asset::{Asset, Collider, Convention, Coverage, Length, Piece, Target};
use forge_geometry::Mesh;
use rustc_hash::{FxHashMap, FxHashSet};

use super::authored::{self, Rehoused};
use super::motion;
use crate::error::Result;
use crate::goal::{Brief, Recipe};
use crate::remark::{Note, Remark};

#[derive(Default)]
pub struct Plan<'a> {
    /// The pieces that get a collider of their own. Each recipe's body is what the piece will be part of.
    pub alone: Vec<(&'a Piece, Recipe)>,
    /// The pieces to merge. Those of one level share a scene and a substance.
    pub levels: Vec<Vec<(&'a Piece, Recipe)>>,
    /// The pieces that have an artist's collider.
    pub held: Vec<&'a Piece>,
    /// Those of them that get a moving body for it.
    pub rehoused: Vec<Rehoused<'a>>,
    /// The nodes of the authored colliders that go out of play, each with the art whose body takes their place.
    pub retired: BTreeMap<usize, usize>,
    /// By node, of all but triggers.
    pub motions: BTreeMap<usize, Motion>,
    pub substances: Substances,
    pub notes: Vec<Remark<Note>>,
    /// Of all the art.
    diagonal: f64,
    /// The meshes whose copies are too many to be made into one surface.
    instanced: FxHashSet<usize>,
}

/// Of the pieces that get a collider, by node and part.
#[derive(Default)]
pub struct Substances(BTreeMap<(usize, Option<u32>), Arc<Substance>>);

impl Substances {
    pub fn of(&self, piece: &Piece) -> &Arc<Substance> {
        &self.0[&(piece.node, piece.part)]
    }
}

impl<'a> Plan<'a> {
    /// All that get a collider.
    pub fn members(&self) -> impl Iterator<Item = &(&'a Piece, Recipe)> {
        self.alone.iter().chain(self.levels.iter().flatten())
    }

    /// The solid pieces that never move, whoever makes their colliders.
    pub fn fixtures(&self, asset: &Asset) -> impl Iterator<Item = &'a Piece> {
        let cooked = self.members().filter(|(_, it)| it.body == BodyKind::Static && !it.is_trigger);
        let held = self.held.iter().copied().filter(|piece| asset.is_static(piece.node));
        cooked.map(|(piece, _)| *piece).chain(held)
    }

    /// The labels of the blended and masked materials that become solid.
    pub fn see_through(&self, asset: &Asset) -> BTreeSet<String> {
        let solid = self.members().filter(|(_, recipe)| !recipe.is_trigger);
        let runs = solid.flat_map(|(piece, _)| piece.materials.iter());
        let used: BTreeSet<usize> = runs.filter_map(|run| run.material).collect();
        let materials = used.into_iter().map(|index| &asset.materials[index]);
        materials.filter(|it| it.is_see_through).map(|it| it.label.clone()).collect()
    }

    /// With each note once, however many instances it is true of.
    fn note(&mut self, asset: &Asset, piece: &Piece, note: Note) {
        if piece.instance.is_none_or(|(number, _)| number == 0) {
            self.notes.push(Remark::on(asset.label(piece.node), note));
        }
    }

    /// Notes what the piece is made of, and returns its recipe as part of its body.
    fn enter(&mut self, asset: &Asset, brief: &Brief, piece: &'a Piece, asked: Recipe) -> Recipe {
        let motion = self.motions.get(&piece.node).filter(|_| !asked.is_trigger);
        let recipe = asked.in_body(motion.map_or(BodyKind::Static, |it| kind_of(asset, it)));
        let recipe = recipe.in_file(self.diagonal);
        let is_animated = piece.anchor.is_some_and(|anchor| asset.animated_above(anchor).is_some());
        let is_authored = matches!(motion, Some(Motion::Authored(_)));
        let has_mass = matches!(motion, Some(Motion::Dynamic(..)));
        match motion {
            Some(Motion::Animated(_)) => self.note(asset, piece, Note::Animated),
            Some(Motion::Dynamic(..)) if is_animated => {
                self.note(asset, piece, Note::AnimatedWithinDynamicBody)
            }
            _ => {}
        }
        if piece.skin.is_some() || piece.is_morphed {
            self.note(asset, piece, Note::SkinnedOrMorphed);
        }
        if !self.substances.0.contains_key(&(piece.node, piece.part)) {
            let substance = brief.substance(asset, piece);
            if is_authored && substance.mass.or(substance.density).is_some() {
                self.note(asset, piece, Note::KeepsAuthoredMass);
            }
            let substance = if has_mass { substance } else { substance.weightless() };
            self.substances.0.insert((piece.node, piece.part), Arc::new(substance));
        }
        recipe
    }

    /// Where its body cannot hold the authored colliders, or another body has them, the piece is cooked.
    fn rehouse(
        &mut self,
        asset: &Asset,
        brief: &Brief,
        (piece, asked): (&'a Piece, Recipe),
        colliders: Vec<&'a Collider>,
    ) {
        let recipe = self.enter(asset, brief, piece, asked);
        let body_of = |node: usize| motion::mover(&self.motions[&node]);
        let taker = |collider: &&Collider| self.retired.get(&collider.node).copied();
        let is_elsewhere =
            colliders.iter().filter_map(taker).any(|art| body_of(art) != body_of(piece.node));
        if is_elsewhere || colliders.is_empty() {
            return self.alone.push((piece, recipe));
        }
        let is_its_own = |it: &&Collider| {
            taker(it).is_none() && it.owner.is_none_or(|owner| owner == piece.node)
        };
        let own = Vec::from_iter(colliders.into_iter().filter(is_its_own));
        self.retired.extend(own.iter().map(|collider| (collider.node, piece.node)));
        let shapes = |&collider: &&'a Collider| {
            Some(
                authored::shapes_for(recipe.body, collider)?
                    .into_iter()
                    .map(move |shape| (collider, shape)),
            )
        };
        match own.iter().map(shapes).collect::<Option<Vec<_>>>() {
            Some(shapes) => {
                self.note(asset, piece, Note::AuthoredColliderInBody(recipe.body));
                self.rehoused
                    .push(Rehoused { piece, shapes: shapes.into_iter().flatten().collect() });
            }
            None => {
                self.note(asset, piece, Note::ConcaveColliderReplaced);
                self.alone.push((piece, recipe));
            }
        }
    }

    fn add(&mut self, asset: &Asset, brief: &Brief, piece: &'a Piece, asked: Recipe) {
        let recipe = self.enter(asset, brief, piece, asked);
        if !self.joins_a_level(piece, &recipe) {
            return self.alone.push((piece, recipe));
        }
        // Only a merge that is asked for joins pieces of which different things are asked.
        let kind = |(piece, recipe): &(&Piece, Recipe)| {
            (asset.scene_of(piece), self.substances.of(piece), (!recipe.merge).then_some(*recipe))
        };
        let member = (piece, recipe.in_level());
        match self.levels.iter().position(|level| kind(&level[0]) == kind(&member)) {
            Some(level) => self.levels[level].push(member),
            None => self.levels.push(vec![member]),
        }
    }

    fn joins_a_level(&self, piece: &Piece, recipe: &Recipe) -> bool {
        let has_own_tolerance = matches!(recipe.goal.tolerance.0, Some(Length::Percent(_)));
        let is_scenery = matches!(self.motions.get(&piece.node), Some(Motion::Static(_)))
            && !self.instanced.contains(&Arc::as_ptr(&piece.mesh).addr());
        recipe.body == BodyKind::Static
            && (recipe.merge || (recipe.is_new_surface && is_scenery && !has_own_tolerance))
    }

    fn keep_authored(&mut self, asset: &Asset, brief: &Brief, piece: &'a Piece) {
        let ignores_rules = brief.substance(asset, piece).weightless() != Substance::default();
        self.note(asset, piece, Note::KeepsAuthoredCollider { ignores_rules });
        self.held.push(piece);
    }
}

pub fn plan<'a>(asset: &'a Asset, brief: &Brief) -> Result<Plan<'a>> {
    brief.check(asset)?;
    let mut plan = Plan { diagonal: asset.bounds().diagonal(), ..Plan::default() };
    let is_by_suffix =
        |collider: &&Collider| matches!(collider.convention, Convention::ArtSuffix { .. });
    let authored =
        Coverage::new(asset, asset.colliders.iter().filter(|collider| !is_by_suffix(collider)));
    let [bare, to_rehouse] = wanted(asset, brief, &authored, &mut plan);
    let mut asked = BTreeMap::new();
    for (piece, recipe) in bare.iter().chain(&to_rehouse).filter(|(_, recipe)| !recipe.is_trigger) {
        // The parts of a node cannot move apart, so the most mobile decides.
        let body = asked.entry(piece.node).or_insert(recipe.body);
        *body = recipe.body.max(*body);
    }
    let apart = bare.iter().chain(&to_rehouse).filter(|(_, recipe)| recipe.is_own_body);
    plan.motions = motion::motions(asset, &asked, &apart.map(|(piece, _)| piece.node).collect());
    let kept_suffixes = kept_suffixes(asset, brief, &bare, &plan.motions);
    plan.instanced = too_many_copies(&bare);
    plan.alone.reserve_exact(bare.len());
    for (piece, asked) in bare {
        match kept_suffixes.contains(&piece.node) {
            true => plan.keep_authored(asset, brief, piece),
            false => plan.add(asset, brief, piece, asked),
        }
    }
    for member in to_rehouse {
        plan.rehouse(asset, brief, member, authored::colliders_of(member.0, &authored));
    }
    plan.levels.sort_by_key(|level| asset.scene_of(level[0].0));
    let coarser =
        asset.first_instances().filter(|it| asset.nodes[it.node].is_coarser_level).count();
    if coarser > 0 {
        plan.notes.push(Remark::on_file(Note::CoarserLevels(coarser)));
    }
    plan.notes.dedup();
    Ok(plan)
}

/// By their addresses.
fn too_many_copies(pieces: &[(&Piece, Recipe)]) -> FxHashSet<usize> {
    let pieces = || pieces.iter().filter(|(_, it)| it.is_new_surface).map(|(piece, _)| piece);
    if pieces().map(|piece| piece.mesh.faces.len()).sum::<usize>() <= MOST_FLATTENED_TRIANGLES {
        return FxHashSet::default();
    }
    let mut seen = FxHashSet::default();
    pieces().map(|piece| Arc::as_ptr(&piece.mesh).addr()).filter(|&it| !seen.insert(it)).collect()
}

pub fn kind_of(asset: &Asset, motion: &Motion) -> BodyKind {
    match motion {
        Motion::Static(_) => BodyKind::Static,
        Motion::Authored(node) => asset.body_of(*node).map_or(BodyKind::Static, |body| body.kind),
        Motion::Animated(_) | Motion::Kinematic(_) => BodyKind::Kinematic,
        Motion::Dynamic(..) => BodyKind::Dynamic,
    }
}

/// The pieces that have no `authored` collider, and those whose own are to go into a moving body.
fn wanted<'a>(
    asset: &'a Asset,
    brief: &Brief,

    authored: &Coverage,
    plan: &mut Plan<'a>,
) -> [Vec<(&'a Piece, Recipe)>; 2] {
    let mut bare = Vec::new();
    let mut to_rehouse = Vec::new();
    for instances in asset.instance_runs() {
        let Some(recipe) = brief.recipe(asset, &instances[0]) else { continue };
        for piece in instances {
            if !piece.has_surface() {
                plan.notes.push(Remark::on(asset.label(piece.node), Note::NoArea));
            } else if !is_held(asset, piece, authored, recipe.metres(piece.diagonal)) {
                bare.push((piece, recipe));
            } else if !recipe.is_trigger && authored::is_needed(asset, piece, &recipe) {
                to_rehouse.push((piece, recipe));
            } else {
                plan.keep_authored(asset, brief, piece);
            }
        }
    }
    [bare, to_rehouse]
}

/// Whether an artist has given the piece a collider: its own, or a shared one that fits it.
fn is_held(asset: &Asset, piece: &Piece, authored: &Coverage, tolerance: f64) -> bool {
    if !authored.own(piece).is_empty() || authored.is_in_compound_body(piece) {
        return true;
    }
    let shared = authored.shared(piece);
    !shared.is_empty() && {
        let art = ArtView::new(asset, &[piece]).in_world();
        let collision = Collision::of(shared.iter().map(|c| (&c.shape, c.world)), tolerance);
        let missing = collision.missing(&art, &art, Scope::everywhere(tolerance));
        missing.is_some_and(|found| found.bound <= tolerance)
    }
}

/// The nodes whose `-col` is collider enough. It makes a static body, in Godot's editor alone, and
/// `Stone_Col_01` may never have meant one. A suffix on a mesh goes for all its nodes or for none.
fn kept_suffixes(
    asset: &Asset,
    brief: &Brief,
    bare: &[(&Piece, Recipe)],
    motions: &BTreeMap<usize, Motion>,
) -> FxHashSet<usize> {
    let suffixes = asset.colliders.iter().filter_map(|collider| match collider.convention {
        Convention::ArtSuffix { is_incidental } => Some((collider.node, is_incidental)),
        _ => None,
    });
    let suffixes: FxHashMap<usize, bool> = suffixes.collect();
    let is_enough = |(piece, recipe): &&(&Piece, Recipe)| {
        let is_read = match recipe.target {
            Target::Godot => true,
            Target::Gltf => !suffixes[&piece.node],
            Target::Unreal | Target::Unity | Target::Mujoco | Target::Urdf => false,
        };
        // A suffix cannot say that only a part collides, or what that is made of.
        let is_plain = piece.part.is_none()
            && brief.substance(asset, piece).weightless() == Substance::default();
        is_read && is_plain && matches!(motions[&piece.node], Motion::Static(_))
    };
    let with_suffix = bare.iter().filter(|(piece, _)| suffixes.contains_key(&piece.node));
    let (enough, replaced): (Vec<_>, Vec<_>) = with_suffix.partition(is_enough);
    let replaced: FxHashSet<*const Mesh> =
        replaced.iter().map(|(piece, _)| Arc::as_ptr(&piece.mesh)).collect();
    let kept = enough.iter().filter(|(piece, _)| !replaced.contains(&Arc::as_ptr(&piece.mesh)));
    kept.map(|(piece, _)| piece.node).collect()
}
