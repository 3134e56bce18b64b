//! `forge sim`.

use std::ops::ControlFlow;

use anyhow::Result;
use forge_asset::readable;
use forge_audit::report::as_text;
use forge_pipeline::sim::{self, Frame, Played, Request, Tracer};
use forge_pipeline::{FileKind, Project, Status};
use forge_sim::{AvatarSummary, NodePose};

use crate::args;
use crate::console::Console;
use crate::output::{self, Table};

const COLUMNS: [&str; 11] =
    ["frame", "instance", "node", "name", "x", "y", "z", "qx", "qy", "qz", "qw"];

pub fn run(args: &args::Sim, project: &Project, console: &Console) -> Result<Status> {
    let request = Request {
        input: args.input.clone(),
        overrides: args.reading.settings(),
        frames: args.frames,
        hz: args.hz,
        clip: args.clip.clone(),
        pose: args.pose.clone(),
        crowd: args.crowd,
        may_stagger: !args.no_stagger,
        segments: args.segments,
        backend: args.backend,
        precision: args.precision,
        position_iterations: args.position_iterations,
        may_sleep: !args.no_sleep,
        wants_glb: args.glb.is_some(),
        reports: output::given([(&args.csv, FileKind::Table), (&args.glb, FileKind::Model)]),
    };
    let table = args.csv.as_deref().map(|path| Table::new(path, &COLUMNS));
    let mut trace = table.map(|table| Trace { table, labels: Vec::new() });
    let mut print = trace.as_mut().map(|trace| |frame: &Frame| trace.add(frame));
    let tracer = print.as_mut().map(|print| print as Tracer);
    let Some(summary) = sim::run(project, &request, console, tracer)? else {
        return Ok(Status::Success);
    };
    trace.map(|trace| trace.table.finish()).transpose()?;
    output::write_report(args.glb.as_deref(), summary.glb)?;
    let text = match summary.played {
        Played::Avatar(avatar) => describe_avatar(&avatar, args),
        Played::Bodies { dynamic, stats } => format!(
            "{dynamic} dynamic bodies; at the end {} sleep, on {} contact points",
            stats.sleeping, stats.contact_points
        ),
    };
    let name = args.input.display();
    console.say(format_args!("{name}: {} frames at {} Hz; {text}", args.frames, args.hz));
    Ok(Status::Success)
}

fn describe_avatar(summary: &AvatarSummary, args: &args::Sim) -> String {
    let mut text = format!(
        "{} spring joints and {} colliders; {} joint steps; the widest swing is {:.1}°",
        summary.joints,
        summary.colliders,
        summary.joints as u64 * args.frames * args.crowd,
        summary.widest_swing.to_degrees()
    );
    if args.crowd > 1 {
        text += &format!(
            "; {} avatars: deepest overlap {}, {} steps taken, foot slide {}",
            args.crowd,
            readable(summary.crowd.deepest_overlap.into()),
            summary.crowd.steps,
            readable(summary.crowd.foot_slide.into())
        );
    }
    text
}

/// The CSV trace, written as it comes.
struct Trace<'a> {
    table: Table<'a>,
    /// Each node's index and name, from the first frame on.
    labels: Vec<[String; 2]>,
}

impl Trace<'_> {
    fn add(&mut self, frame: &Frame) -> forge_pipeline::Result<ControlFlow<()>> {
        if self.table.is_closed() {
            return Ok(ControlFlow::Break(()));
        }
        if self.labels.is_empty() {
            let nodes = frame.nodes.iter().enumerate();
            self.labels.extend(nodes.map(|(index, node)| [index.to_string(), as_text(&node.name)]));
        }
        let number = frame.number.to_string();
        let mut row = csv::ByteRecord::new();
        let mut digits = ryu::Buffer::new();
        for NodePose { instance, node, position, rotation } in frame.poses {
            row.clear();
            row.extend([&number, &instance.to_string()].into_iter().chain(&self.labels[*node]));
            for value in position.to_array().into_iter().chain(rotation.to_array()) {
                let text =
                    if frame.is_f32 { digits.format(value as f32) } else { digits.format(value) };
                row.push_field(text.as_bytes());
            }
            self.table.row(&row)?;
        }
        Ok(ControlFlow::Continue(()))
    }
}
