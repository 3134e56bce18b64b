//! What an audit holds an asset to.

use std::collections::BTreeMap;

use forge_asset::clip::Clip;
use forge_asset::{Collider, Length, Tolerance};

use crate::Check;

pub struct Brief<'a> {
    /// For the node or spring with the given name.
    pub budgets: &'a (dyn Fn(&str) -> Budgets + Sync),
    /// Motions for avatars. With neither, the named poses and the built-in motions are played.
    pub clips: &'a [Clip],
    pub poses: &'a [String],
    pub segments: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Budgets {
    pub tolerance: Option<Length>,
    pub by_check: BTreeMap<Check, Length>,
    /// The node is meant to have no collider.
    pub is_exempt: bool,
}

impl Budgets {
    /// In metres: the check's own budget, else the tolerance, else what the cook of `colliders` was
    /// asked for, else the default.
    pub(crate) fn fit(&self, check: Check, colliders: &[&Collider], diagonal: f64) -> f64 {
        let asked =
            || colliders.iter().find_map(|collider| collider.provenance.as_ref()?.tolerance);
        let length = self.by_check.get(&check).copied().or(self.tolerance).or_else(asked);
        Tolerance(length).metres(diagonal)
    }
}
