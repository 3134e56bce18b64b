//! Decides how each piece moves, and which pieces move as one body.

use std::collections::{BTreeMap, BTreeSet};

use forge_asset::additions::Motion;
use forge_asset::measure::surface_of;
use forge_asset::physics::BodyKind;
use forge_asset::{Asset, Piece};
use forge_geometry::{Aabb, Bvh, Surface, UnionFind};

/// Meshes within this share of the larger one's diagonal touch.
const CONTACT_SHARE: f64 = 0.01;
/// Meshes that the artist has grouped belong together across a gap of this share of the larger one.
const GROUP_GAP_SHARE: f64 = 0.5;

/// The motion of each node that has art, given the kind of body that each is asked to be, and those that are to be `apart`
/// from their prop.
pub fn motions(
    asset: &Asset,
    asked: &BTreeMap<usize, BodyKind>,
    apart: &BTreeSet<usize>,
) -> BTreeMap<usize, Motion> {
    let mut motions = BTreeMap::new();
    let mut free = BTreeMap::<usize, (BodyKind, usize)>::new();
    for node in asset.top_down() {
        let (Some(&kind), Some(piece)) = (asked.get(&node), asset.piece_at(node)) else { continue };
        let carrier = asset.lineage(node).skip(1).find_map(|above| free.get(&above).copied());
        let animated = piece.anchor.and_then(|anchor| asset.animated_above(anchor));
        let body = asset.body_of(node).filter(|body| body.kind != BodyKind::Static);
        let is_inside =
            |outer: usize, inner: usize| asset.lineage(inner).skip(1).any(|above| above == outer);
        let moving_kind =
            Some(kind).filter(|&it| it != BodyKind::Static).or(carrier.map(|(kind, _)| kind));
        let leaves_prop =
            apart.contains(&node) && carrier.is_none_or(|(_, top)| !apart.contains(&top));
        match (body, carrier, animated) {
            (None, ..) if leaves_prop && let Some(kind) = moving_kind => {
                _ = free.insert(node, (kind, node))
            }
            (Some(body), _, Some(moved))
                if body.kind == BodyKind::Kinematic && is_inside(body.node, moved) =>
            {
                motions.insert(node, Motion::Animated(moved));
            }
            (Some(body), ..) if !body.is_named => {
                _ = motions.insert(node, Motion::Authored(body.node))
            }
            // A kinematic lid would push its own chest about, so it is cooked shut.
            (_, Some(carrier @ (BodyKind::Dynamic, _)), _) => _ = free.insert(node, carrier),
            (.., Some(moved)) => _ = motions.insert(node, Motion::Animated(moved)),
            (Some(body), ..) => _ = free.insert(node, (BodyKind::Dynamic, body.node)),
            (_, Some(carrier), _) if kind != BodyKind::Dynamic => _ = free.insert(node, carrier),
            _ if kind == BodyKind::Static => _ = motions.insert(node, Motion::Static(piece.anchor)),
            _ => _ = free.insert(node, (kind, node)),
        }
    }
    for kind in [BodyKind::Kinematic, BodyKind::Dynamic] {
        let mut assemblies = BTreeMap::<usize, Vec<usize>>::new();
        for (&node, &(_, top)) in free.iter().filter(|(_, (own, _))| *own == kind) {
            assemblies.entry(top).or_default().push(node);
        }
        for prop in props(asset, assemblies, apart) {
            let parts = parts_to_carry(asset, &prop);
            let motion = match kind {
                BodyKind::Dynamic => Motion::Dynamic(parts, None),
                _ => Motion::Kinematic(parts),
            };
            motions.extend(prop.into_iter().map(|node| (node, motion.clone())));
        }
    }
    motions
}

/// A node that stands for the body. `None` for the static world.
pub fn mover(motion: &Motion) -> Option<usize> {
    match motion {
        Motion::Static(_) => None,
        Motion::Authored(node) | Motion::Animated(node) => Some(*node),
        Motion::Kinematic(parts) | Motion::Dynamic(parts, _) => parts.first().copied(),
    }
}

/// A mesh node and those under it, which move together in any case.
struct Assembly<'a> {
    top: usize,
    nodes: Vec<usize>,
    pieces: Vec<&'a Piece>,
    bounds: Aabb,
    surface: Surface,
    area: f64,
    is_apart: bool,
}

/// The nodes of each prop. Exporters split a prop by material or by part, and say no more of it.
fn props(
    asset: &Asset,
    assemblies: BTreeMap<usize, Vec<usize>>,
    apart: &BTreeSet<usize>,
) -> Vec<Vec<usize>> {
    if assemblies.len() == 1 {
        return assemblies.into_values().collect();
    }
    let assembly = |(top, nodes): (usize, Vec<usize>)| {
        let pieces: Vec<&Piece> = nodes.iter().flat_map(|&node| asset.pieces_at(node)).collect();
        let surface = surface_of(pieces.iter().copied());
        let area = surface.triangles().iter().map(|triangle| triangle.area()).sum();
        Assembly {
            top,
            nodes,
            pieces,
            bounds: surface.bounds(),
            surface,
            area,
            is_apart: apart.contains(&top),
        }
    };
    let assemblies: Vec<Assembly> = assemblies.into_iter().map(assembly).collect();
    let tree = Bvh::new(assemblies.len(), |index| assemblies[index].bounds);
    let mut sets = UnionFind::new(assemblies.len());
    let mut first_on_skeleton = BTreeMap::new();
    for (index, assembly) in
        assemblies.iter().enumerate().filter(|(_, it)| it.pieces[0].skin.is_some() && !it.is_apart)
    {
        let skeleton = (asset.nodes[assembly.top].scene, assembly.pieces[0].anchor);
        if !is_named_body(asset, assembly) {
            sets.join(index, *first_on_skeleton.entry(skeleton).or_insert(index));
        }
    }
    for (index, larger) in assemblies.iter().enumerate() {
        let size = larger.bounds.diagonal();
        for other in tree.items_in(larger.bounds.grown(GROUP_GAP_SHARE * size)) {
            let smaller = &assemblies[other];
            let is_open_question =
                smaller.bounds.diagonal() <= size && sets.root(index) != sets.root(other);
            if is_open_question && belong_together(asset, larger, smaller) {
                sets.join(index, other);
            }
        }
    }
    let nodes = |group: Vec<usize>| {
        group.into_iter().flat_map(|index| assemblies[index].nodes.clone()).collect()
    };
    sets.groups().into_iter().map(nodes).collect()
}

fn is_named_body(asset: &Asset, assembly: &Assembly) -> bool {
    asset.body_of(assembly.top).is_some_and(|body| body.is_named)
}

fn belong_together(asset: &Asset, larger: &Assembly, smaller: &Assembly) -> bool {
    let [one, other] = [larger, smaller].map(|assembly| &asset.nodes[assembly.top]);
    if one.scene != other.scene
        || is_named_body(asset, larger)
        || is_named_body(asset, smaller)
        || larger.is_apart != smaller.is_apart
    {
        return false;
    }
    let size = larger.bounds.diagonal();
    let is_within = |share: f64| larger.bounds.grown(share * size).overlaps(&smaller.bounds);
    let is_grouped = !larger.is_apart
        && one.parent.is_some()
        && one.parent == other.parent
        && is_within(GROUP_GAP_SHARE);
    !are_copies(larger, smaller)
        && (is_grouped
            || (is_within(CONTACT_SHARE) && touch(larger, smaller, CONTACT_SHARE * size)))
}

/// Crates in a stack are not parts of each other. The two open halves of a vase are.
fn are_copies(a: &Assembly, b: &Assembly) -> bool {
    let is_same_mesh = std::sync::Arc::ptr_eq(&a.pieces[0].mesh, &b.pieces[0].mesh);
    let is_alike = a.surface.triangles().len() == b.surface.triangles().len()
        && (a.area / b.area - 1.0).abs() < 1e-4;
    let is_mirror_image = (a.pieces[0].world.matrix3.determinant() < 0.0)
        != (b.pieces[0].world.matrix3.determinant() < 0.0);
    (is_same_mesh && !is_mirror_image) || (is_alike && a.pieces[0].mesh.is_closed())
}

/// Whether one is near the other, passes through it, or lies within its bounds, as a drawer does.
fn touch(larger: &Assembly, smaller: &Assembly, reach: f64) -> bool {
    let meets = |from: &Surface, to: &Surface| {
        let near = from.slots_in(to.bounds().grown(reach)).map(|slot| from.triangles()[slot]);
        near.flat_map(|triangle| triangle.edges()).any(|[start, end]| {
            let (direction, length) = (end - start).normalize_and_length();
            to.beneath(start, 0, reach).is_some() || to.cast(start, direction, length).is_some()
        })
    };
    larger.bounds.union(smaller.bounds) == larger.bounds
        || meets(&smaller.surface, &larger.surface)
        || meets(&larger.surface, &smaller.surface)
}

/// The fewest nodes that hold all of a prop's art, with its skeletons and levels of detail, and no other art.
fn parts_to_carry(asset: &Asset, prop: &[usize]) -> Vec<usize> {
    let mut needed: BTreeSet<usize> = prop.iter().copied().collect();
    for skin in prop.iter().filter_map(|&node| asset.piece_at(node)?.skin.as_ref()) {
        let top_joint =
            |joint: usize| asset.lineage(joint).filter(|&above| asset.nodes[above].is_joint).last();
        needed.extend(skin.joint_nodes().filter_map(top_joint));
    }
    let above = prop.iter().flat_map(|&node| asset.lineage(node));
    needed.extend(above.flat_map(|node| &asset.nodes[node].coarser_levels));
    let is_carried =
        |node: &usize| asset.lineage(*node).skip(1).any(|above| needed.contains(&above));
    let tops: Vec<usize> = needed.iter().copied().filter(|node| !is_carried(node)).collect();
    let holds_all =
        |group: &usize| tops.iter().all(|&top| asset.lineage(top).any(|above| above == *group));
    let group = asset.lineage(tops[0]).find(holds_all).filter(|_| tops.len() > 1);
    match group.filter(|&group| holds_only(asset, group, &tops)) {
        Some(group) => vec![group],
        None => tops,
    }
}

/// Whether every leaf under `group` is at or under one of `tops`.
fn holds_only(asset: &Asset, group: usize, tops: &[usize]) -> bool {
    let mut pending = vec![group];
    while let Some(node) = pending.pop() {
        if tops.binary_search(&node).is_err() {
            if asset.nodes[node].children.is_empty() || asset.piece_at(node).is_some() {
                return false;
            }
            pending.extend(&asset.nodes[node].children);
        }
    }
    true
}
