//! One track in its level, and how samples of it become a finding.

use std::sync::Arc;

use forge_asset::measure::track::{Station, Survey};
use forge_asset::{Collider, Piece};
use forge_geometry::percentile;
use glam::DVec3;

use super::level::Level;
use crate::advice::Case;
use crate::budgets::Budgets;
use crate::check::Check;
use crate::finding::{Finding, Site};

pub struct Subject<'a> {
    pub level: &'a Level<'a>,
    name: String,
    /// Never empty. The first decides the budgets.
    pub pieces: &'a [&'a Piece],
    pub budgets: Budgets,
    pub colliders: Vec<&'a Collider>,
}

/// One measured error.
#[derive(Clone, Copy)]
pub struct Sample {
    pub value: f64,
    pub budget: f64,
    pub point: DVec3,
    pub on_lane: Option<LanePosition>,
    /// Whether a failure here stops or loses the ball.
    pub is_critical: bool,
}

#[derive(Clone, Copy)]
pub struct LanePosition {
    /// An index into the survey's lanes.
    pub lane: usize,
    /// Metres from its start.
    pub distance: f64,
}

impl<'a> Subject<'a> {
    pub fn new(level: &'a Level<'a>, name: String, pieces: &'a [&'a Piece]) -> Self {
        let budgets = level.inspection.budgets(pieces[0]);
        let colliders = level.inspection.coverage.holding(pieces[0]);
        Self { level, name, pieces, budgets, colliders }
    }

    pub fn budget(&self, check: Check) -> f64 {
        self.budgets.fit(check, &self.colliders, self.pieces[0].diagonal)
    }

    pub fn case(&self) -> Case<'_> {
        Case {
            asset: self.level.inspection.asset,
            budgets: &self.budgets,
            colliders: &self.colliders,
            diagonal: self.pieces[0].diagonal,
            is_track: true,
        }
    }

    /// Of the worst sample, if there is any: critical failures first, then by size in budgets.
    pub fn finding(&self, check: Check, samples: &[Sample], fix: &str) -> Option<Finding> {
        let worst = samples.iter().max_by_key(|sample| {
            let excess = sample.value.abs() / sample.budget;
            // Floats that are not negative sort as their bits do.
            (sample.is_critical && excess > 1.0, excess.to_bits())
        })?;
        let mut sizes: Vec<f64> = samples.iter().map(|sample| sample.value.abs()).collect();
        let typical = check.readable(percentile(&mut sizes, 0.95));
        let place =
            worst.on_lane.map(|at| format!("lane {} at {:.3} m; ", at.lane + 1, at.distance));
        let finding = Finding::measured(&self.name, check, worst.value, worst.budget, fix);
        Some(Finding {
            point: Some(worst.point),
            site: worst
                .on_lane
                .map(|LanePosition { lane, distance }| Arc::new(Site::Lane { lane, distance })),
            samples: samples.len() as u64,
            context: format!("{}95th percentile {typical}", place.unwrap_or_default()),
            ..finding.critical_if(worst.is_critical).advised(&self.case())
        })
    }
}

/// Of all the lanes, in order.
pub fn stations(survey: &Survey) -> impl Iterator<Item = (LanePosition, &Station)> {
    survey.lanes.iter().enumerate().flat_map(|(index, lane)| {
        lane.stations
            .iter()
            .map(move |at| (LanePosition { lane: index, distance: at.distance }, at))
    })
}
