//! Which pieces of an asset are surveyed, alone and together.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::survey::Survey;
use crate::error::{Locate, Result};
use crate::{Asset, Piece};

/// Art that has been surveyed as one.
pub struct SurveyedTrack<'a> {
    pub subject: String,
    pub pieces: Vec<&'a Piece>,
    /// An error's place is the subject.
    pub survey: Result<Survey>,
}

impl<'a> SurveyedTrack<'a> {
    /// One for each piece that `ball_for` gives a radius. Floors and walls may be nodes of their own,
    /// so pieces without a lane are tried together too, as the subject `scene`.
    pub fn all(asset: &'a Asset, ball_for: impl Fn(&Piece) -> Option<f64> + Sync) -> Vec<Self> {
        let pieces = asset.pieces.par_iter().filter(|piece| piece.has_surface());
        let of_piece = |piece: &'a Piece| {
            let ball = ball_for(piece)?;
            Some(Self::of(asset.label(piece.node), vec![piece], ball))
        };
        let mut tracks: Vec<Self> = pieces.filter_map(of_piece).collect();
        tracks.extend(Self::pooled(asset, &tracks));
        tracks
    }

    /// The pieces without a lane, by scene and ball, where they have one together.
    fn pooled(asset: &Asset, single: &[Self]) -> Vec<Self> {
        let mut pools = BTreeMap::<(usize, u64), Vec<&Piece>>::new();
        for Self { pieces, survey, .. } in single {
            if let Ok(survey) = survey
                && survey.lanes.is_empty()
            {
                let key = (asset.scene_of(pieces[0]), survey.ball.to_bits());
                pools.entry(key).or_default().push(pieces[0]);
            }
        }
        let mut tracks = Vec::new();
        for ((_, ball), pieces) in pools.into_iter().filter(|(_, pieces)| pieces.len() > 1) {
            let mut track = Self::of("scene".into(), pieces, f64::from_bits(ball));
            if let Ok(survey) = &mut track.survey
                && !survey.lanes.is_empty()
            {
                // Each piece has told of its own already.
                survey.bores.clear();
                tracks.push(track);
            }
        }
        tracks
    }

    fn of(subject: String, pieces: Vec<&'a Piece>, ball: f64) -> Self {
        let survey = Survey::of(&pieces, ball).at(|| &subject);
        Self { subject, pieces, survey }
    }
}
