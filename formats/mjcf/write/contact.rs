//! Friction and collision filters, as the attributes of geoms.
//!
//! Two geoms meet if either's `contype` shares a bit with the other's `conaffinity`, while two filters must
//! both accept each other. So each distinct filter gets a bit, and its `conaffinity` holds the bits of those
//! that it meets. Bit 0 is for geoms without a filter, as MuJoCo's defaults have it.

use forge_asset::physics::{Filter, Material};
use forge_asset::{Asset, Collider};

/// The masks are signed 32-bit numbers, and one bit is taken.
const MOST_FILTERS: usize = 30;

#[derive(Clone, Copy, Default)]
pub struct Contact {
    pub friction: Option<f64>,
    /// `contype` and `conaffinity`.
    pub masks: Option<[u32; 2]>,
}

pub struct Contacts<'a> {
    /// By bit.
    filters: Vec<Option<&'a Filter>>,
}

impl<'a> Contacts<'a> {
    pub fn of(asset: &'a Asset, warnings: &mut Vec<String>) -> Self {
        let mut filters = vec![None];
        for filter in asset.colliders.iter().map(|collider| collider.filter.as_deref()) {
            if filters.contains(&filter) {
                continue;
            }
            if filters.len() > MOST_FILTERS {
                warnings.push(format!(
                    "MuJoCo holds {MOST_FILTERS} combinations of layers; the others collide with everything"
                ));
                break;
            }
            filters.push(filter);
        }
        Self { filters }
    }

    pub fn of_collider(&self, collider: &Collider) -> Contact {
        let own = collider.filter.as_deref();
        let bit = self.filters.iter().position(|filter| *filter == own).filter(|&bit| bit > 0);
        let met = self.filters.iter().zip(0..).filter(|(other, _)| Filter::allow([own, **other]));
        let affinity = met.map(|(_, bit)| 1_u32 << bit).sum();
        let friction = collider.material.dynamic_friction;
        Contact {
            friction: (friction != Material::PLAIN.dynamic_friction).then_some(friction),
            masks: bit.map(|bit| [1 << bit, affinity]),
        }
    }
}

impl Contact {
    /// At equal priority MuJoCo takes the greater friction, and ice would grip.
    pub fn attributes(&self) -> impl Iterator<Item = (&'static str, String)> {
        let friction =
            self.friction.map(|it| [("friction", it.to_string()), ("priority", "1".into())]);
        let masks = self
            .masks
            .map(|[own, met]| [("contype", own.to_string()), ("conaffinity", met.to_string())]);
        friction.into_iter().chain(masks).flatten()
    }
}
