//! The page of `forge cook --html`: each avatar before and after its fit, side by side. It has no script.

mod drawing;

use std::slice::from_ref;

use forge_asset::clip::Clip;
use forge_asset::{Asset, readable};
use forge_sim::pose::Rig;
use forge_sim::skin::{Liveliness, Played, Skinned, Take, test_takes};
use quick_xml::escape::escape;
use rayon::prelude::*;

const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const STYLE: &str = "body { font: 15px system-ui, sans-serif; margin: 1rem auto; max-width: 60rem; padding: 0 1rem }
    section > div { display: grid; grid-template-columns: 1fr 1fr; gap: 1rem }
    figure { margin: 0 } img { width: 100%; background: #f4f4f2 } h3 { margin-bottom: 0.3rem }";
const KEY: &str = "Each motion is shown from two sides, in the frame and the runtime in which the source clips most. \
    The body is grey, what springs move is blue, and a red dot is a vertex over 5 mm inside the body, hidden or not. \
    Sway and jitter are ratios to the source's.";

/// `sections` are from [`fit_section`].
pub fn fit_page(sections: &[String]) -> String {
    let body = if sections.is_empty() {
        "<p>No avatar with hair or cloth was cooked.</p>".into()
    } else {
        sections.concat()
    };
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n<title>forge cook</title>\n\
         <style>{STYLE}</style>\n<h1>Before and after</h1>\n<p>{KEY}</p>\n{body}</html>\n"
    )
}

/// `None` if nothing swings against a body.
pub fn fit_section(
    file: &str,
    [source, fitted]: [&Asset; 2],
    clips: &[Clip],
) -> Result<Option<String>, forge_sim::Error> {
    let rigs = [Rig::new(source)?, Rig::new(fitted)?];
    let skinned = Skinned::new(source, &rigs[0]);
    if skinned.driven.is_empty() || skinned.body.is_empty() {
        return Ok(None);
    }
    let mut takes = test_takes(&rigs[0]);
    let kept_out = takes.len();
    takes.extend(clips.iter().map(|clip| Take::of_clip(&rigs[0], clip)));
    let plays = [skinned.try_out(&rigs[0], &takes)?, skinned.try_out(&rigs[1], &takes)?];
    let comparison = Comparison { skinned: &skinned, rigs: &rigs };
    let of_take = |(index, take): (usize, &Take)| {
        let own = plays
            .each_ref()
            .map(|all| &all[index * all.len() / takes.len()..][..all.len() / takes.len()]);
        comparison.of_motion(
            take,
            if index < kept_out { "kept out of the fit" } else { "fitted to" },
            own,
        )
    };
    let motions: Vec<String> =
        takes.par_iter().enumerate().map(of_take).collect::<Result<_, _>>()?;
    Ok(Some(format!("<h2>{}</h2>\n{}", escape(file), motions.concat())))
}

struct Comparison<'a> {
    skinned: &'a Skinned,
    /// Before and after.
    rigs: &'a [Rig; 2],
}

impl Comparison<'_> {
    /// `plays` are those of the take, before and after.
    fn of_motion(
        &self,
        take: &Take,
        standing: &str,
        plays: [&[Played]; 2],
    ) -> Result<String, forge_sim::Error> {
        let tally = |plays: &[Played]| self.skinned.tally(plays, |_| true);
        let frames = plays[0].iter().flat_map(|played| {
            let in_frame = move |at: usize| {
                played.chains.iter().map(|chain| chain.into_body[at].clipped).sum::<u64>()
            };
            let samples = played.chains[0].into_body.iter().enumerate();
            samples.map(move |(at, sample)| (in_frame(at), played.runtime, sample.frame))
        });
        let (_, runtime, frame) = frames.max_by_key(|(clipped, ..)| *clipped).unwrap_or_default();

        let mut figures = String::new();
        for ((title, rig), own) in ["Before", "After"].into_iter().zip(self.rigs).zip(plays) {
            let mut picture = String::new();
            take.play(&rig.played_in(runtime), false, |now, pose| {
                if now == frame {
                    picture = drawing::of(self.skinned, rig, pose);
                }
            })?;
            let in_runtime = |played: &Played| {
                format!("{} in {}", tally(from_ref(played)).clipped, played.runtime.name())
            };
            let clipped = Vec::from_iter(own.iter().map(in_runtime)).join(", ");
            let Liveliness { sway, jitter } =
                tally(own).liveliness.over(tally(plays[0]).liveliness);
            figures += &format!(
                "<figure><img alt=\"{title}\" src=\"{picture}\"><figcaption><b>{title}</b>: clipped {clipped}; \
                 depth {}; sway {sway:.2}; jitter {jitter:.2}; colliders {}</figcaption></figure>",
                readable(tally(own).depth),
                rig.colliders_in_use().len()
            );
        }
        Ok(format!(
            "<section><h3>{} <small>({standing}; frame {frame}, in {})</small></h3><div>{figures}</div></section>\n",
            escape(&take.motion.name),
            runtime.name()
        ))
    }
}
