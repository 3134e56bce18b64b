//! Divides pieces by their materials, so that the trunk of a tree can collide and its leaves need not.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use forge_geometry::solid::Inside;
use forge_geometry::{Aabb, Mesh};
use rustc_hash::FxHashMap;

use crate::{Asset, MaterialRun, Piece};

/// For each run of a mesh's faces: the part that it goes to, or `None` if it is left out.
type Assignment = Vec<Option<u32>>;

/// The faces of one part, which the instances of a mesh share.
struct Part {
    mesh: Arc<Mesh>,
    bounds: Aabb,
    double_sided: Arc<[bool]>,
    materials: Arc<[MaterialRun]>,
}

impl Asset {
    /// A copy in which a node has one piece for each value that `key` gives its materials. Those that get
    /// `None` are left out, unless that is all of them. `None` if no node is divided.
    pub fn divided<K: PartialEq>(
        &self,
        key: impl Fn(usize, Option<&str>) -> Option<K>,
    ) -> Option<Self> {
        let by_node = || self.pieces.chunk_by(|a, b| a.node == b.node);
        let assignments: Vec<Option<Assignment>> =
            by_node().map(|instances| self.assign(&instances[0], &key)).collect();
        if assignments.iter().all(Option::is_none) {
            return None;
        }
        let mut known = FxHashMap::<_, Vec<Part>>::default();
        let mut pieces = Vec::new();
        for (instances, assignment) in by_node().zip(assignments) {
            let Some(assignment) = assignment else {
                pieces.extend_from_slice(instances);
                continue;
            };
            let whole = &instances[0];
            let identity = (Arc::as_ptr(&whole.mesh), whole.materials.clone(), assignment.clone());
            let parts = known.entry(identity).or_insert_with(|| parts_of(whole, &assignment));
            for (part, number) in parts.iter().zip(0..) {
                pieces.extend(instances.iter().map(|instance| part.placed_as(instance, number)));
            }
        }
        Some(self.with_pieces(pieces))
    }

    /// Divided as its cook divided it. Materials that no cooked shape stands for are left out if they are
    /// exempt.
    pub fn divided_as_cooked(
        &self,
        is_exempt: impl Fn(usize, Option<&str>) -> bool,
    ) -> Option<Self> {
        let mut cooked = FxHashMap::<usize, BTreeSet<&[String]>>::default();
        for shape in self.colliders.iter().chain(&self.triggers) {
            if let Some((owner, provenance)) = shape.owner.zip(shape.provenance.as_ref())
                && !provenance.shared
            {
                cooked.entry(owner).or_default().insert(&provenance.materials);
            }
        }
        self.divided(|node, material| {
            let holds = |materials: &&&[String]| stands_for(materials, material);
            let part = cooked.get(&node).and_then(|parts| parts.iter().find(holds));
            (part.is_some() || !is_exempt(node, material)).then_some(part)
        })
    }

    /// A copy whose pieces hold what `inside` says. `None` if it says nothing of any.
    pub fn with_insides(&self, inside: impl Fn(&Piece) -> Option<Inside>) -> Option<Self> {
        let insides = Vec::from_iter(self.instance_runs().map(|run| inside(&run[0])));
        let told = |(run, inside): (&[Piece], &Option<Inside>)| {
            Vec::from_iter(run.iter().map(|piece| Piece { inside: *inside, ..piece.clone() }))
        };
        let pieces = || self.instance_runs().zip(&insides).flat_map(told).collect();
        insides.iter().any(Option::is_some).then(|| self.with_pieces(pieces()))
    }

    /// A copy with other art, which is in node order.
    pub fn with_pieces(&self, pieces: Vec<Piece>) -> Self {
        Self {
            nodes: self.nodes.clone(),
            pieces,
            materials: self.materials.clone(),
            colliders: self.colliders.clone(),
            triggers: self.triggers.clone(),
            authored_triggers: self.authored_triggers.clone(),
            bodies: self.bodies.clone(),
            joints: self.joints.clone(),
            animations: self.animations.clone(),
            avatar: self.avatar.clone(),
            warnings: self.warnings.clone(),
            unsimulated: self.unsimulated.clone(),
            is_robot: self.is_robot,
            states_unit: self.states_unit,
            converted_unit: self.converted_unit,
            states_up: self.states_up,
            has_adopted_colliders: self.has_adopted_colliders,
            default_scene: self.default_scene,
            body_at: self.body_at.clone(),
            piece_tree: OnceLock::new(),
        }
    }

    /// As [`Provenance::materials`](crate::Provenance::materials) has them.
    pub fn materials_of_part(&self, piece: &Piece) -> Vec<String> {
        let labels = self.materials_of(piece).filter(|_| piece.part.is_some());
        let labels: BTreeSet<&str> = labels.map(Option::unwrap_or_default).collect();
        labels.into_iter().map(String::from).collect()
    }

    /// `None` for a piece that stays whole.
    fn assign<K: PartialEq>(
        &self,
        piece: &Piece,
        key: impl Fn(usize, Option<&str>) -> Option<K>,
    ) -> Option<Assignment> {
        if piece.materials.len() < 2 {
            return None;
        }
        let mut keys: Vec<K> = Vec::new();
        let mut part_of = |key: K| {
            let part = keys.iter().position(|known| *known == key).unwrap_or(keys.len());
            keys.extend((part == keys.len()).then_some(key));
            part as u32
        };
        let of_material = |material| key(piece.node, material).map(&mut part_of);
        let assignment: Assignment = self.materials_of(piece).map(of_material).collect();
        assignment.iter().any(|part| *part != assignment[0]).then_some(assignment)
    }
}

/// Whether a shape that was cooked for `materials` stands for faces of this one.
pub fn stands_for(materials: &[String], material: Option<&str>) -> bool {
    materials.is_empty() || materials.iter().any(|label| label == material.unwrap_or_default())
}

fn parts_of(whole: &Piece, assignment: &Assignment) -> Vec<Part> {
    let part = |number: u32| {
        let mut faces = Vec::new();
        let mut double_sided = Vec::new();
        let mut materials = Vec::new();
        let mut start = 0;
        for (run, part) in whole.materials.iter().zip(assignment) {
            if *part == Some(number) {
                faces.extend(&whole.mesh.faces[start..][..run.faces]);
                double_sided.extend(&whole.double_sided[start..][..run.faces]);
                materials.push(*run);
            }
            start += run.faces;
        }
        // Every vertex stays, so that a skin's indices hold.
        let mesh = Mesh { vertices: whole.mesh.vertices.clone(), faces };
        Part {
            bounds: mesh.bounds(),
            mesh: Arc::new(mesh),
            double_sided: double_sided.into(),
            materials: materials.into(),
        }
    };
    let last = assignment.iter().flatten().max();
    last.map_or_else(Vec::new, |&last| (0..=last).map(part).collect())
}

impl Part {
    fn placed_as(&self, whole: &Piece, number: u32) -> Piece {
        Piece {
            part: Some(number),
            mesh: self.mesh.clone(),
            double_sided: self.double_sided.clone(),
            materials: self.materials.clone(),
            bounds: self.bounds.transformed(whole.world),
            diagonal: Piece::diagonal_of(&self.bounds, &whole.world),
            ..whole.clone()
        }
    }
}
