//! What a fit may change beside colliders and hit radii, if it is asked to. Each changes how a spring moves.

use std::ops::RangeInclusive;

use fastrand::Rng;
use forge_asset::avatar::Chain;
use serde::Deserialize;

/// Of the authored stiffness, and added to the authored drag. By judgement, as are the ratios below.
const STIFFNESS_FACTORS: [f64; 5] = [0.5, 0.7, 1.0, 1.4, 2.0];
const DRAG_CHANGES: [f64; 5] = [-0.2, -0.1, 0.0, 0.1, 0.2];
/// The least sway that a fit may leave, as a share of the authored one: with no lever, with stiffness or
/// drag, and with a center, which takes out all that travel adds.
const LEAST_SWAY: [f32; 3] = [0.85, 0.7, 0.5];
/// Likewise, how many times as many vertices may stand off the body as without a lever.
const FLOATING_LEEWAY: [f32; 3] = [1.0, 2.0, 6.0];
const MOST_SWAY: f32 = 1.2;
pub const MOST_JITTER: f32 = 1.15;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lever {
    Center,
    Stiffness,
    Drag,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Levers {
    center: bool,
    stiffness: bool,
    drag: bool,
}

/// Where the levers stand.
#[derive(Clone, Copy, PartialEq)]
pub struct Dynamics {
    /// In place of the authored one.
    pub center: Option<usize>,
    pub stiffness_factor: f64,
    pub drag_change: f64,
}

impl Levers {
    pub fn of(levers: &[Lever]) -> Self {
        let [center, stiffness, drag] =
            [Lever::Center, Lever::Stiffness, Lever::Drag].map(|it| levers.contains(&it));
        Self { center, stiffness, drag }
    }

    pub(super) fn are_any(self) -> bool {
        self != Self::default()
    }

    /// As ratios to the authored sway.
    pub(super) fn sway_range(self) -> RangeInclusive<f32> {
        LEAST_SWAY[self.rank()]..=MOST_SWAY
    }

    pub(super) fn floating_leeway(self) -> f32 {
        FLOATING_LEEWAY[self.rank()]
    }

    /// How much the look may change, as an index.
    fn rank(self) -> usize {
        if self.center { 2 } else { usize::from(self.are_any()) }
    }

    /// With one lever moved. `hips` is `None` where they cannot be the center.
    pub(super) fn pull(self, from: Dynamics, hips: Option<usize>, random: &mut Rng) -> Dynamics {
        let center = Dynamics { center: from.center.xor(hips), ..from };
        let stiffer =
            Dynamics { stiffness_factor: STIFFNESS_FACTORS[random.u32(..5) as usize], ..from };
        let calmer = Dynamics { drag_change: DRAG_CHANGES[random.u32(..5) as usize], ..from };
        let moves = [
            self.center.then_some(center),
            self.stiffness.then_some(stiffer),
            self.drag.then_some(calmer),
        ];
        random.choice(Vec::from_iter(moves.into_iter().flatten())).unwrap_or(from)
    }
}

impl Dynamics {
    pub const AUTHORED: Self = Self { center: None, stiffness_factor: 1.0, drag_change: 0.0 };

    pub fn apply(self, chain: &mut Chain) {
        chain.center = self.center.or(chain.center);
        for joint in &mut chain.joints {
            joint.stiffness *= self.stiffness_factor;
            if self.drag_change != 0.0 {
                joint.drag = (joint.drag + self.drag_change).clamp(0.0, 1.0);
            }
        }
    }

    /// What differs from the authored spring, in words.
    pub fn changes(self) -> Vec<String> {
        let center = self.center.map(|_| "its center at the hips".into());
        let stiffness = (self.stiffness_factor != 1.0)
            .then(|| format!("{} times its stiffness", self.stiffness_factor));
        let drag = (self.drag_change != 0.0).then(|| format!("{:+} to its drag", self.drag_change));
        [center, stiffness, drag].into_iter().flatten().collect()
    }
}
