//! `sunk_area`, `clipping` and `arm_clipping`: where garments sink into the body, and whether a viewer would see it.

use std::sync::Arc;

use forge_asset::{readable, readable_area};
use forge_geometry::percentile;
use forge_sim::skin::{Clipping, Garment, Played, Survey, Take};

use super::{SpringError, Springs};
use crate::check::Check;
use crate::finding::{Finding, Moment, Severity, Site};

// All are by judgement of what shows in rendered frames, and the areas are on an adult.
/// In square metres, beside what creases hide: about a palm. A thigh that passes through a skirt takes twice that, or more.
const SUNK_BUDGET: f64 = 0.0075;
/// A chain is *seen* to sink while this area of it does, in square metres, for this many sampled frames on end, which is
/// some 0.4 s.
const SEEN_AREA: f64 = 0.002;
const SEEN_FRAMES: usize = 4;
/// In metres: how deep it may then be in the body, and in an arm, which brushes every skirt.
const SEEN_BUDGETS: [f64; 2] = [0.01, 0.025];
/// And at any other time. A tip that flicks through a thigh for one frame is about this deep.
const FLEETING_BUDGET: f64 = 0.08;

const FIX_ARMS: &str = "an arm passes through it, and a collider there would push it into the body: hold the arms farther out in this motion, or make it narrower";

impl Springs<'_> {
    pub(super) fn clipping(&self) -> Result<Vec<Finding>, SpringError> {
        if self.skinned.body.is_empty() {
            return Err(SpringError::NoBody);
        }
        let takes = self.brief.takes(&self.rig);
        let survey = Survey {
            versions: &[(&self.rig, &self.skinned.vertices)],
            skinned: &self.skinned,
            runtimes: self.brief.runtimes(),
            segments: self.brief.segments,
            sample_stride: 1,
            tests_arms: true,
        };
        let plays = survey.run(&takes)?;
        let mut findings = Vec::new();
        for (index, garment) in self.skinned.garments.iter().enumerate() {
            findings.extend(self.sunk_area_of(index, &plays, &takes)?);
            for check in [Check::CLIPPING, Check::ARM_CLIPPING] {
                for &chain in &garment.chains {
                    findings.extend(self.clipping_of(check, garment, chain, &plays, &takes)?);
                }
            }
        }
        findings.sort_by_key(|finding| finding.check);
        Ok(findings)
    }

    fn sunk_area_of(
        &self,
        index: usize,
        plays: &[Played],
        takes: &[Take],
    ) -> Result<Option<Finding>, SpringError> {
        let garment = &self.skinned.garments[index];
        let frames = Vec::from_iter(
            plays
                .iter()
                .flat_map(|it| it.garments[index].into_body.iter().map(move |frame| (it, frame))),
        );
        let budgets = (self.brief.budgets)(&forge_asset::NodeName::alone(&garment.name), None);
        let usual = SUNK_BUDGET * f64::from(self.rig.stature()).powi(2);
        let budget = |frame: &Clipping| budgets.own(Check::SUNK_AREA, usual + frame.hidden_area);
        // The largest that is over its budget, or else the largest. Backward, so that the first of equals wins.
        let worst =
            frames.iter().rev().max_by_key(|(_, it)| (it.area > budget(it), it.area.to_bits()));
        let Some(&(played, worst)) = worst else { return Ok(None) };
        let moment = Moment { take: played.take, runtime: played.runtime, frame: worst.frame };
        let take = &takes[played.take];
        let budget = budget(worst);
        let chains =
            Vec::from_iter(garment.chains.iter().map(|&chain| &self.rig.avatar.chains[chain]));
        let (fix, step) = if worst.area > budget {
            self.fix(&chains, take, moment, worst)?
        } else {
            (String::new(), None)
        };
        let mean = frames.iter().map(|(_, frame)| frame.area).sum::<f64>() / frames.len() as f64;
        let finding = Finding {
            point: (worst.depth > 0.0).then_some(worst.point),
            site: Some(Arc::new(Site::Garment { garment: index, moment })),
            samples: frames.iter().map(|(_, frame)| frame.tested).sum(),
            context: format!(
                "{} frame {}, in {}; up to {} deep; {} hidden in creases; mean over all frames {}",
                take.motion.name,
                worst.frame,
                played.runtime.name(),
                readable(worst.depth),
                readable_area(worst.hidden_area),
                readable_area(mean),
            ),
            ..Finding::measured(&garment.name, Check::SUNK_AREA, worst.area, budget, &fix)
                .with_step(step)
        };
        Ok(Some(finding))
    }

    /// `None` for a chain that moves flesh, or no visible vertex, and so has nothing to clip.
    fn clipping_of(
        &self,
        check: Check,
        garment: &Garment,
        index: usize,
        plays: &[Played],
        takes: &[Take],
    ) -> Result<Option<Finding>, SpringError> {
        let chain = &self.rig.avatar.chains[index];
        let is_of_arms = check == Check::ARM_CLIPPING;
        let defaults = [FLEETING_BUDGET, SEEN_BUDGETS[usize::from(is_of_arms)]];
        let [fleeting, seen] = defaults.map(|default| self.budget(&chain.name, check, default));
        let seen_area = SEEN_AREA * f64::from(self.rig.stature()).powi(2);
        let mut frames = Vec::new();
        for played in plays {
            let own = &played.chains[index];
            let own = if is_of_arms { &own.into_arms } else { &own.into_body };
            let budgets =
                are_seen(own, seen_area).map(|is_seen| if is_seen { seen } else { fleeting });
            frames.extend(own.iter().zip(budgets).map(|(frame, budget)| (played, frame, budget)));
        }
        // The deepest that is over its budget, or else the deepest. Backward, so that the first of equals wins.
        let rank = |&(_, frame, budget): &(&Played, &Clipping, f64)| {
            (frame.depth > budget, frame.depth.to_bits())
        };
        let worst = frames.iter().rev().max_by_key(|it| rank(it));
        let Some(&(played, worst, budget)) = worst.filter(|it| it.1.tested > 0) else {
            return Ok(None);
        };
        let moment = Moment { take: played.take, runtime: played.runtime, frame: worst.frame };
        let take = &takes[played.take];
        let (fix, step) = match check {
            _ if worst.depth <= budget => (String::new(), None),
            Check::ARM_CLIPPING => (FIX_ARMS.into(), None),
            _ => self.fix(&[chain], take, moment, worst)?,
        };
        let mut depths: Vec<f64> = frames.iter().map(|it| it.1.depth).collect();
        Ok(Some(Finding {
            point: (worst.depth > 0.0).then_some(worst.point),
            site: Some(Arc::new(Site::Chain { chain: index, moment: Some(moment) })),
            aliases: vec![chain.name.clone(), chain.older_subject.clone(), garment.name.clone()],
            samples: frames.iter().map(|it| it.1.tested).sum(),
            context: format!(
                "{} frame {}, in {}; 95th percentile {}; chain from {}",
                take.motion.name,
                worst.frame,
                played.runtime.name(),
                readable(percentile(&mut depths, 0.95)),
                self.asset.label(chain.joints[0].node),
            ),
            // A garment's sunk area says more of what is seen than one deep point does.
            ..Finding::measured(&chain.subject, check, worst.depth, budget, &fix)
                .with_step(step)
                .at_most(Severity::Medium)
        }))
    }
}

/// For each of the frames of one play.
fn are_seen(frames: &[Clipping], least_area: f64) -> impl Iterator<Item = bool> {
    let is_large = move |frame: &Clipping| frame.seen_area() > least_area;
    let runs = frames.chunk_by(move |a, b| is_large(a) == is_large(b));
    runs.flat_map(move |run| {
        std::iter::repeat_n(is_large(&run[0]) && run.len() >= SEEN_FRAMES, run.len())
    })
}
