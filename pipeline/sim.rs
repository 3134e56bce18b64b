//! Plays an avatar or a physics scene headless.

use std::ops::ControlFlow;
use std::path::PathBuf;

use forge_asset::{Asset, Node, limits};
use forge_formats::gltf::Output;
use forge_formats::{Imported, Standing};
use forge_sim::crowd::{CrowdSettings, CrowdSetup, Physique};
use forge_sim::motion::{Motion, named_pose};
use forge_sim::pose::Rig;
use forge_sim::rigid::{self, Precision, RigidPlay, SolverStats};
use forge_sim::{AvatarPlay, AvatarSummary, NodePose, Observer};
use glam::DQuat;

use crate::backend::BackendChoice;
use crate::baker::Baker;
use crate::clips::load_clip;
use crate::config::{ModelSettings, Project, Settings};
use crate::error::{Cause, Error, InFile, Result};
use crate::inputs::Input;
use crate::ownership::ReportFile;
use crate::progress::{Progress, warn_about};
use crate::source::Source;

pub struct Request {
    pub input: PathBuf,
    pub overrides: Settings,
    pub frames: u64,
    pub hz: f64,
    /// A clip to loop.
    pub clip: Option<PathBuf>,
    /// A named pose to reach, if there is no clip.
    pub pose: Option<String>,
    /// Copies of the avatar; 1 is no crowd.
    pub crowd: u64,
    /// `false` keeps a crowd from being shoved and from taking steps, whatever the project says.
    pub may_stagger: bool,
    pub segments: bool,
    pub backend: BackendChoice,
    pub precision: Precision,
    pub position_iterations: u32,
    pub may_sleep: bool,
    /// Bake the motion into a copy of the model.
    pub wants_glb: bool,
    /// Files that the caller will write. It is an error if one is an input.
    pub reports: Vec<ReportFile>,
}

pub struct Frame<'a> {
    /// 0 is the file as it is.
    pub number: u64,
    /// All finite.
    pub poses: &'a [NodePose],
    /// What a pose's `node` is an index of.
    pub nodes: &'a [Node],
    /// The poses are exact in f32.
    pub is_f32: bool,
}

/// Hears each frame. `Break` says that it wants no more, which ends a run that bakes nothing.
pub type Tracer<'a> = &'a mut dyn FnMut(&Frame) -> Result<ControlFlow<()>>;

pub struct Summary {
    pub played: Played,
    pub glb: Option<Vec<u8>>,
}

pub enum Played {
    Avatar(AvatarSummary),
    Bodies { dynamic: usize, stats: SolverStats },
}

/// Returns `None` if the tracer ended the run.
pub fn run(
    project: &Project,
    request: &Request,
    progress: &dyn Progress,
    tracer: Option<Tracer>,
) -> Result<Option<Summary>> {
    check(request)?;
    let input = Input::of_file(&request.input);
    project.check_reports(
        &request.reports,
        std::slice::from_ref(&input),
        request.clip.as_slice(),
    )?;
    let source = Source::new(&input, project);
    let assumptions = ModelSettings::new(project, &input, &request.overrides).assumptions();
    let load = || match input.standing() {
        Standing::Robot => Ok(source.describe(&source.bytes()?)?.articulate()?),
        _ => source.import(&assumptions),
    };
    let asset = load().in_file(&request.input)?;
    warn_about(request.input.display(), &asset.warnings, progress);

    let baker = request.wants_glb.then(|| Baker::new(&asset));
    let is_observed = tracer.is_some() || baker.is_some();
    let asks_for_motion = request.clip.is_some() || request.pose.is_some() || request.crowd != 1;
    let is_avatar = asset.avatar.is_some() && (asks_for_motion || !RigidPlay::is_ragdoll(&asset));
    let is_f32 = is_avatar || request.precision == Precision::F32;
    let mut recorder =
        FrameSink { asset: &asset, request, is_f32, baker, tracer, interruption: None };
    let mut observe = |frame: u64, poses: &[NodePose]| {
        progress.advance(1.0);
        recorder.interruption = recorder.add(frame, poses).err();
        match recorder.interruption {
            Some(_) => Err(forge_sim::Error::Stopped),
            None => Ok(()),
        }
    };
    let observer = is_observed.then_some::<Observer>(&mut observe);
    progress.start("playing", request.frames + 1);
    let played = match is_avatar {
        true => play_avatar(&asset, project, request, progress, observer),
        false => play_bodies(&asset, request, progress, observer),
    };
    progress.finish();
    let played = match recorder.interruption {
        Some(Interruption::Unwanted) => return Ok(None),
        Some(Interruption::Failed(error)) => Err(error),
        None => played,
    };
    let played = played.in_file(&request.input)?;

    let bake = |baker: Baker| {
        let mut output = Output::of(&asset, &source)?;
        baker.finish(&mut output, request.hz);
        warn_about(request.input.display(), &output.warnings, progress);
        output.finish()
    };
    Ok(Some(Summary { played, glb: recorder.baker.map(bake).transpose()? }))
}

fn check(request: &Request) -> Result<()> {
    limits::FRAMES.check(request.frames)?;
    limits::CROWD.check(request.crowd)?;
    Ok(())
}

/// Hands each frame to the baker and the tracer.
struct FrameSink<'a, 'tracer> {
    asset: &'a Imported,
    request: &'a Request,
    is_f32: bool,
    baker: Option<Baker<'a>>,
    tracer: Option<Tracer<'tracer>>,
    /// Why the simulator was told to stop.
    interruption: Option<Interruption>,
}

enum Interruption {
    Unwanted,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Interruption {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

impl FrameSink<'_, '_> {
    fn add(&mut self, number: u64, poses: &[NodePose]) -> Result<(), Interruption> {
        let nodes = &self.asset.nodes;
        if let Some(baker) = &mut self.baker {
            limits::NODES.check(self.request.crowd * nodes.len() as u64)?;
            limits::BAKED_POSES.check((self.request.frames + 1) * poses.len() as u64)?;
            baker.add(poses);
        }
        let Some(tracer) = &mut self.tracer else { return Ok(()) };
        let is_finite = |pose: &&NodePose| pose.position.is_finite() && pose.rotation.is_finite();
        if let Some(pose) = poses.iter().find(|pose| !is_finite(pose)) {
            return Err(Cause::NonFinitePose { node: pose.node, frame: number }.into());
        }
        let in_file_axes = |pose: &NodePose| {
            let axis = self.asset.in_file_axes(pose.rotation.xyz());
            let rotation = DQuat::from_vec4(axis.extend(pose.rotation.w));
            NodePose { position: self.asset.in_file_axes(pose.position), rotation, ..*pose }
        };
        let turned = self.asset.is_robot.then(|| Vec::from_iter(poses.iter().map(in_file_axes)));
        let poses = turned.as_deref().unwrap_or(poses);
        if tracer(&Frame { number, poses, nodes, is_f32: self.is_f32 })?.is_break() {
            self.tracer = None;
            if self.baker.is_none() {
                return Err(Interruption::Unwanted);
            }
        }
        Ok(())
    }
}

fn play_avatar(
    asset: &Imported,
    project: &Project,
    request: &Request,
    progress: &dyn Progress,
    observer: Option<Observer>,
) -> Result<Played> {
    let Request { frames, hz, segments, .. } = *request;
    let rig = Rig::new(asset)?;
    let motion = match &request.clip {
        Some(path) => Motion::looping(&rig, &load_clip(path, project, progress)?),
        None => {
            Motion::held(&rig, &request.pose.as_deref().and_then(named_pose).unwrap_or_default())
        }
    };
    let backend = request.backend.open(progress)?;
    let physique = (request.crowd > 1).then(|| Physique::of(asset, &rig)).transpose()?;
    let settings =
        CrowdSettings { stagger: project.crowd.stagger && request.may_stagger, ..project.crowd };
    let count = request.crowd as usize;
    let crowd = physique.as_ref().map(|physique| CrowdSetup { count, physique, settings });
    let play =
        AvatarPlay { rig: &rig, motion: &motion, frames, hz, segments, backend: &backend, crowd };
    Ok(Played::Avatar(play.run(observer)?))
}

/// An impact leaves a residual too, but not for this long. By judgement.
const UNSETTLED_SECONDS: f64 = 0.5;

fn play_bodies(
    asset: &Asset,
    request: &Request,
    progress: &dyn Progress,
    observer: Option<Observer>,
) -> Result<Played> {
    let play = RigidPlay::new(asset)?;
    if request.clip.is_some() || request.pose.is_some() || request.crowd != 1 {
        return Err(Cause::NotAnAvatar.into());
    }
    warn_about(request.input.display(), &play.warnings(), progress);
    let Request { precision, hz, position_iterations, may_sleep, .. } = *request;
    let settings =
        rigid::Settings { precision, hz, position_iterations, may_sleep, ..Default::default() };
    let stats = play.run(settings, request.frames, observer)?;
    if stats.unsettled_seconds >= UNSETTLED_SECONDS {
        let warning = format!(
            "an island did not converge in the last {:.1} s, and ended {:.1e} m/s off, so bodies may sink or creep; \
             play more --frames for it to settle, raise --hz, or bring the masses that touch nearer to each other",
            stats.unsettled_seconds, stats.residual
        );
        warn_about(request.input.display(), &[warning], progress);
    }
    Ok(Played::Bodies { dynamic: play.dynamic_bodies(), stats })
}
