//! The page of `forge cook --html`: each avatar before and after its fit. It has no script.

mod drawing;

use std::fmt::Write;

use forge_asset::clip::Clip;
use forge_asset::{Asset, readable, readable_area};
use forge_sim::motion::Activity;
use forge_sim::pose::Rig;
use forge_sim::skin::{Clipping, Comparison, Played, Skinned, Take, Tally, test_takes};
use quick_xml::escape::escape;

/// For each garment: the motions whose worst frames are drawn, from the source's and from the fit's.
const WORST_BEFORE: usize = 3;
const WORST_AFTER: usize = 1;

const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const STYLE: &str = "body { font: 15px system-ui, sans-serif; margin: 1rem auto; max-width: 76rem; padding: 0 1rem }
    section > div { display: grid; grid-template-columns: 1fr 1fr; gap: 1rem }
    figure { margin: 0 } img { width: 100%; background: #f4f4f2 } h3 { margin-bottom: 0.3rem }
    table { border-collapse: collapse; display: block; overflow-x: auto }
    th, td { padding: 0.2rem 0.8rem; text-align: left; border-bottom: 1px solid #ddd; white-space: nowrap }";
const KEY: &str = "The sunk area is what lies over 5 mm inside the body, as a mean over frames in three-vrm and UniVRM. \
    The totals are of motions that took no part in the fit. Sway and jitter are ratios to the source's. \
    In the pictures the garment is blue, stiff hair is grey, its colliders are green, and a red dot is a sunk sample, hidden or not.";
const COLUMNS: &str = "<th>Sunk area<th>Left<th>Deepest<th>Sway<th>Jitter<th>Stretch";

/// What the page says of one file.
pub enum FitSection {
    Compared {
        file: String,
        /// For each garment, with its name.
        totals: Vec<(String, Tally)>,
        /// HTML.
        details: String,
    },
    NotFitted {
        file: String,
        reason: String,
    },
}

pub fn fit_page(sections: &[FitSection]) -> String {
    let [mut rows, mut unfitted, mut all_details] = [const { String::new() }; 3];
    let mut sunk = [0.0; 2];
    for section in sections {
        match section {
            FitSection::Compared { file, totals, details } => {
                for (garment, tally) in totals {
                    _ = writeln!(
                        rows,
                        "<tr><td>{}<td>{}{}",
                        escape(file),
                        escape(garment),
                        cells(tally)
                    );
                    sunk = [0, 1].map(|side| sunk[side] + tally.sunk[side]);
                }
                all_details += details;
            }
            FitSection::NotFitted { file, reason } => {
                _ = writeln!(unfitted, "<li>{}: {}", escape(file), escape(reason));
            }
        }
    }
    let verdict = match sunk {
        _ if rows.is_empty() => "No avatar with hair or cloth was fitted".into(),
        [0.0, 0.0] => "Nothing sinks into the body".into(),
        _ => format!("The fit leaves {} of the sunk area", share_left(sunk)),
    };
    if !rows.is_empty() {
        rows = format!("<table>\n<tr><th>File<th>Garment{COLUMNS}\n{rows}</table>\n<p>{KEY}</p>\n");
    }
    if !unfitted.is_empty() {
        unfitted = format!("<h2>Not fitted</h2>\n<ul>\n{unfitted}</ul>\n");
    }
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n<title>forge cook</title>\n\
         <style>{STYLE}</style>\n<h1>{verdict}</h1>\n{rows}{unfitted}{all_details}</html>\n"
    )
}

pub fn fit_section(
    file: &str,
    assets: [&Asset; 2],
    clips: &[Clip],
) -> Result<FitSection, forge_sim::Error> {
    let rigs = [Rig::new(assets[0])?, Rig::new(assets[1])?];
    let meshes = [0, 1].map(|side| Skinned::new(assets[side], &rigs[side]));
    let not_fitted =
        |reason: &str| Ok(FitSection::NotFitted { file: file.into(), reason: reason.into() });
    if !meshes[0].can_clip() {
        return not_fitted("no hair or cloth swings against a body");
    }
    if meshes[0].vertices.len() != meshes[1].vertices.len() {
        return not_fitted("the cooked copy has another mesh");
    }
    let mut takes = test_takes(&rigs[0]);
    let kept_out = takes.len();
    takes.extend(clips.iter().map(|clip| Take::of_clip(&rigs[0], clip)));
    let versions = [0, 1].map(|side| (&rigs[side], &meshes[side].vertices[..]));
    let comparison = Comparison::of(&meshes[0], versions, &takes)?;
    let subject = ComparedAvatar {
        rigs: &rigs,
        meshes: &meshes,
        takes: &takes,
        kept_out,
        comparison: &comparison,
    };

    let mut totals = Vec::new();
    let mut details = String::new();
    for (index, garment) in meshes[0].garments.iter().enumerate() {
        totals
            .push((garment.name.clone(), comparison.tally(index, |played| played.take < kept_out)));
        _ = writeln!(details, "<h2>{}: {}</h2>", escape(file), escape(&garment.name));
        details += &subject.worst_frames(index)?;
        details += &subject.motions(index);
    }
    Ok(FitSection::Compared { file: file.into(), totals, details })
}

fn share_left([before, after]: [f64; 2]) -> String {
    if before > 0.0 { format!("{:.0}%", 100.0 * after / before) } else { "–".into() }
}

/// Under [`COLUMNS`].
fn cells(tally: &Tally) -> String {
    format!(
        "<td>{}<td>{}<td>{}<td>{:.2}<td>{:.2}<td>{}",
        tally.sunk.map(readable_area).join(" → "),
        share_left(tally.sunk),
        tally.depth.map(readable).join(" → "),
        tally.liveliness.sway,
        tally.liveliness.jitter,
        tally.stretch.map(|ratio| format!("{ratio:.2}")).join(" → "),
    )
}

/// Each pair is before and after.
struct ComparedAvatar<'a> {
    rigs: &'a [Rig; 2],
    meshes: &'a [Skinned; 2],
    takes: &'a [Take],
    /// How many of the takes, from the first, took no part in the fit.
    kept_out: usize,
    comparison: &'a Comparison,
}

impl ComparedAvatar<'_> {
    fn motions(&self, garment: usize) -> String {
        let mut rows = String::new();
        for (index, take) in self.takes.iter().enumerate() {
            let tally = self.comparison.tally(garment, |played| played.take == index);
            let standing = if index < self.kept_out { "" } else { " (fitted to)" };
            _ = writeln!(rows, "<tr><td>{}{standing}{}", escape(&take.motion.name), cells(&tally));
        }
        format!("<h3>Every motion</h3>\n<table>\n<tr><th>Motion{COLUMNS}\n{rows}</table>\n")
    }

    /// Each from a motion of its own.
    fn worst_frames(&self, garment: usize) -> Result<String, forge_sim::Error> {
        let mut shown = Vec::new();
        let mut html = String::new();
        for (version, count, title) in
            [(0, WORST_BEFORE, "Worst in the source"), (1, WORST_AFTER, "Worst that is left")]
        {
            let plays = self.comparison.plays.iter().filter(|played| played.version == version);
            let mut frames = Vec::from_iter(plays.flat_map(|it| {
                it.garments[garment].into_body.iter().map(move |frame| (it, frame))
            }));
            // Nobody can read a picture of a roll or a fall.
            let is_athletic =
                |take: usize| (Activity::EVERYDAY.len()..self.kept_out).contains(&take);
            frames.retain(|(played, frame)| frame.area > 0.0 && !is_athletic(played.take));
            frames.sort_by(|a, b| b.1.seen_area().total_cmp(&a.1.seen_area()));
            for _ in 0..count {
                let is_new = |played: &Played| !shown.contains(&(version, played.take));
                let Some(&(played, frame)) = frames.iter().find(|(played, _)| is_new(played))
                else {
                    break;
                };
                shown.push((version, played.take));
                html += &self.frame(garment, title, played, frame.frame)?;
            }
        }
        Ok(html)
    }

    fn frame(
        &self,
        garment: usize,
        title: &str,
        played: &Played,
        frame: u64,
    ) -> Result<String, forge_sim::Error> {
        let take = &self.takes[played.take];
        let pose = |side: usize| {
            let rig = &self.rigs[side];
            let mut worlds = Vec::new();
            take.play_until(frame, &rig.played_in(played.runtime), false, |_, pose| {
                worlds = pose.worlds().to_vec()
            })?;
            Ok(drawing::Pose {
                skinned: &self.meshes[0],
                rig,
                vertices: &self.meshes[side].vertices,
                worlds,
            })
        };
        let poses: [Result<_, forge_sim::Error>; 2] = [0, 1].map(pose);
        let [before, after] = poses;
        let pictures = drawing::pair(&[before?, after?], &self.meshes[0].garments[garment]);
        let mut figures = String::new();
        for (side, (label, picture)) in ["Before", "After"].into_iter().zip(pictures).enumerate() {
            let is_same = |it: &&Played| {
                (it.version, it.take, it.runtime) == (side, played.take, played.runtime)
            };
            let frames = self
                .comparison
                .plays
                .iter()
                .filter(is_same)
                .flat_map(|it| &it.garments[garment].into_body);
            let Clipping { area, depth, .. } =
                frames.copied().find(|it| it.frame == frame).unwrap_or_default();
            _ = write!(
                figures,
                "<figure><img alt=\"{label}\" src=\"{picture}\"><figcaption><b>{label}</b>: {} sunk, up to {} deep</figcaption></figure>",
                readable_area(area),
                readable(depth),
            );
        }
        Ok(format!(
            "<section><h3>{title}: {} <small>(frame {frame}, in {})</small></h3><div>{figures}</div></section>\n",
            escape(&take.motion.name),
            played.runtime.name()
        ))
    }
}
