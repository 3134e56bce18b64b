//! The terms of a fit's cost in one recording, and their gradient in the skin weights.
//!
//! With the joints' motion fixed, a vertex is linear in its weights, so the gradient needs no replay.

use std::array::from_fn;

use forge_geometry::lanes::{Lanes, Vector};
use glam::Vec3A;

use super::field::DistanceField;
use super::patches::Patches;
use super::player::{Performance, Player};
use super::population::{POPULATION, mean, mean_vector, to_lanes};
use super::probe::{self, CornerWeights, Probe, Pull, SkinnedProbe};
use super::training::MEASURED_FRAMES;

/// In metres: a distance is rounded off below this, so that it has a gradient at zero.
const SOFTENING: f32 = 0.005;
/// In metres on an adult: lanes that are all this near to their mean share its tangent plane.
const SHARED_PLANE: f32 = 0.012;

/// Each is a mean over the garment's area and the measured frames.
#[derive(Clone, Copy, Default)]
pub struct CostTerms<T> {
    /// Of [`Probe::penalty`].
    pub sunk: T,
    /// In metres, from where the author's rigging has the garment.
    pub strayed: T,
    /// In square metres, as in [`Liveliness`](forge_sim::skin::Liveliness).
    pub sway: T,
    pub jitter: T,
    /// Of the stretch beyond what the author's rigging reaches, and the share of the edges that have any.
    pub overstretch: T,
    pub overstretched: T,
}

impl<T: Copy> CostTerms<T> {
    fn parts(self) -> [T; 6] {
        [self.sunk, self.strayed, self.sway, self.jitter, self.overstretch, self.overstretched]
    }

    fn of_parts([sunk, strayed, sway, jitter, overstretch, overstretched]: [T; 6]) -> Self {
        Self { sunk, strayed, sway, jitter, overstretch, overstretched }
    }
}

impl CostTerms<f32> {
    pub fn mean_of(all: &[Self]) -> Self {
        Self::of_parts(from_fn(|part| {
            all.iter().map(|it| it.parts()[part]).sum::<f32>() / all.len() as f32
        }))
    }

    pub fn times(self, factors: Self) -> Self {
        Self::of_parts(from_fn(|part| self.parts()[part] * factors.parts()[part]))
    }
}

impl<L: Lanes> CostTerms<L> {
    pub fn cost(self, prices: CostTerms<f32>) -> L {
        let products = self.parts().into_iter().zip(prices.parts());
        products
            .fold(self.sunk.constant(0.0), |sum, (term, price)| sum + term * term.constant(price))
    }

    fn plus(self, other: Self, factor: f32) -> Self {
        let [own, other] = [self.parts(), other.parts()];
        Self::of_parts(from_fn(|part| own[part] + other[part] * other[part].constant(factor)))
    }

    /// There must be one at least.
    pub fn sum(all: &[Self]) -> Self {
        all[1..].iter().fold(all[0], |sum, terms| sum.plus(*terms, 1.0))
    }

    pub fn mean(self) -> CostTerms<f32> {
        CostTerms::of_parts(self.parts().map(mean))
    }
}

/// What the author's rigging does in one recording, probe by probe.
#[derive(Default)]
pub struct Reference {
    pub points: Vec<[Vec3A; MEASURED_FRAMES]>,
    /// The ratio of an edge's length to its length at rest above which it is overstretched.
    pub most_stretch: f32,
}

/// Some probes in one performance.
pub struct Measurement<'a, L: Lanes> {
    pub player: &'a Player<'a>,
    pub performance: &'a Performance<L>,
    pub bodies: &'a [DistanceField],
    pub reference: &'a Reference,
    pub stature: f32,
    pub patches: &'a Patches,
}

impl<L: Lanes> Measurement<'_, L> {
    /// Each of `probes` has its index in the reference. With `prices`, there is also the gradient of the cost, as a mean
    /// over the lanes and in the shape of `weights`.
    pub fn of(
        &self,
        probes: &[(usize, &Probe)],
        weights: &[CornerWeights],
        prices: Option<CostTerms<f32>>,
    ) -> (Vec<CostTerms<L>>, Vec<CornerWeights>) {
        let Performance { token, ref palettes, .. } = *self.performance;
        let mut by_patch =
            vec![CostTerms::of_parts([L::splat(token, 0.0); 6]); self.patches.count()];
        let mut gradient = Vec::new();
        let area: f32 = probes.iter().map(|(_, probe)| probe.area).sum();
        for (&(index, probe), weights) in probes.iter().zip(weights) {
            let share = probe.area / area / MEASURED_FRAMES as f32;
            let skinned = SkinnedProbe::new(self.player, probe, weights);
            let own_prices = prices.map(|prices| prices.times(CostTerms::of_parts([share; 6])));
            let (terms, pulls) = L::compiled_for(
                token,
                #[inline(always)]
                || self.of_probe(index, probe, &skinned, own_prices),
            );
            by_patch[probe.patch] = by_patch[probe.patch].plus(terms, share);
            gradient.extend(
                prices.map(|_| probe::gradient(self.player, probe, weights, palettes, &pulls)),
            );
        }
        let corners = probes.iter().zip(weights).flat_map(|((_, probe), weights)| {
            (0..3).map(move |at| (probe.corners[at], probe.area / area / 3.0, &weights[at]))
        });
        let loads = self.player.loads(corners);
        for (spring, jitter) in L::compiled_for(
            token,
            #[inline(always)]
            || self.player.jitters(self.performance, &loads),
        ) {
            let own = &mut by_patch[spring];
            own.jitter = own.jitter + jitter;
        }
        (by_patch, gradient)
    }

    /// The terms are sums over the frames, and the pulls are those on the lanes' mean.
    #[inline(always)]
    fn of_probe(
        &self,
        index: usize,
        probe: &Probe,
        skinned: &SkinnedProbe,
        prices: Option<CostTerms<f32>>,
    ) -> (CostTerms<L>, [Pull; MEASURED_FRAMES]) {
        let token = self.performance.token;
        let zero = L::splat(token, 0.0);
        let mut terms = CostTerms::of_parts([zero; 6]);
        let mut pulls = [Pull::default(); MEASURED_FRAMES];
        let mut swing_sum = Vector(zero, zero, zero);
        for (frame, palette) in self.performance.palettes.iter().enumerate() {
            let [point, edge] = skinned.posed(token, palette);
            let centre = mean_vector(point);

            let mut deeper = Vec3A::ZERO;
            if let Some((depth, outward)) = self.depth(&self.bodies[frame], point, centre) {
                let (penalty, slope) = probe.penalty(depth, self.stature);
                terms.sunk = terms.sunk + penalty;
                deeper = -mean_vector(outward * slope);
            }

            let wanted = self.reference.points[index][frame];
            let astray = point - Vector::splat(token, wanted);
            let distance = (astray.dot(astray) + zero.constant(SOFTENING * SOFTENING)).sqrt();
            terms.strayed = terms.strayed + distance - zero.constant(SOFTENING);

            let stiff = skinned.stiff(&palette.mean);
            let swing = point - Vector::splat(token, stiff);
            swing_sum = swing_sum + swing;
            terms.sway = terms.sway + swing.dot(swing);

            let length = edge.dot(edge).sqrt();
            let over = length * zero.constant(probe.per_length)
                - zero.constant(self.reference.most_stretch);
            let is_over = zero.less_than(over);
            let mut longer = Vec3A::ZERO;
            if L::any(is_over) {
                terms.overstretch = terms.overstretch + over.at_least(zero);
                terms.overstretched =
                    terms.overstretched + L::select(is_over, zero.constant(1.0), zero);
                longer = mean_vector(
                    edge * L::select(is_over, zero.constant(probe.per_length) / length, zero),
                );
            }

            if let Some(prices) = prices {
                let farther = (centre - wanted)
                    / (centre.distance_squared(wanted) + SOFTENING * SOFTENING).sqrt();
                pulls[frame] = Pull {
                    on_point: deeper * prices.sunk + farther * prices.strayed,
                    on_swing: (centre - stiff) * 2.0 * prices.sway,
                    on_edge: longer * prices.overstretch,
                };
            }
        }
        // So far both are about zero, and sway is about the mean.
        terms.sway = terms.sway - swing_sum.dot(swing_sum) / zero.constant(MEASURED_FRAMES as f32);
        let mean_pull =
            pulls.iter().map(|pull| pull.on_swing).sum::<Vec3A>() / MEASURED_FRAMES as f32;
        pulls.iter_mut().for_each(|pull| pull.on_swing -= mean_pull);
        (terms, pulls)
    }

    /// With the way out. `None` if all lanes are well outside.
    #[inline(always)]
    fn depth(
        &self,
        body: &DistanceField,
        point: Vector<L>,
        centre: Vec3A,
    ) -> Option<(L, Vector<L>)> {
        let token = self.performance.token;
        let offset = point - Vector::splat(token, centre);
        let reach = L::splat(token, SHARED_PLANE * self.stature);
        if !L::any((reach * reach).less_than(offset.dot(offset))) {
            let (depth, outward) = body.depth(centre)?;
            let outward = Vector::splat(token, outward);
            return Some((L::splat(token, depth) - offset.dot(outward), outward));
        }
        let [x, y, z] = [to_lanes(point.0), to_lanes(point.1), to_lanes(point.2)];
        let mut parts = [[-1.0; POPULATION]; 4];
        for lane in 0..L::WIDTH {
            if let Some((depth, outward)) = body.depth(Vec3A::new(x[lane], y[lane], z[lane])) {
                (0..4).for_each(|part| parts[part][lane] = outward.extend(depth)[part]);
            }
        }
        let [x, y, z, depth] = &parts;
        Some((
            L::load(token, depth),
            Vector(L::load(token, x), L::load(token, y), L::load(token, z)),
        ))
    }
}
