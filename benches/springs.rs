//! Joint steps a second, beside three-vrm and the scalar reference.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use forge_fixtures::avatar::{Figure, walk};
use forge_sim::crowd::Crowd;
use forge_sim::motion::{Activity, Motion, generate};
use forge_sim::pose::Rig;
use forge_sim::spring::{Backend, Gpu, SpringRig, Stepping};

use crate::harness::{at_least, at_most, corpus, fastest, forge, import};

const FRAMES: usize = 16;

pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [avatar, clip] = avatar_and_clip(folder.path())?;
    let rig = Rig::new(&import(&std::fs::read(&avatar)?)?.asset)?;
    let springs = SpringRig::new(&rig, &rig.avatar.chains, &rig.avatar.colliders);
    let peer = three_vrm(&avatar, &clip)?;
    let beside_peer = |rate: f64, target| {
        peer.map_or("not measured".into(), |peer| at_least(rate / peer, target))
    };

    let usage = forge(&[&"sim", &avatar, &"--clip", &clip, &"--frames=100000"])?;
    let single = 1e5 * springs.joint_count() as f64 / usage.cpu_seconds;
    println!(
        "one avatar, pose included: {:.1} M a second; to three-vrm {}",
        single / 1e6,
        beside_peer(single, 15.0)
    );

    let rate =
        |backend, instances, segments| batch_rate(&rig, &springs, backend, instances, segments);
    let (cpu, reference) = (Backend::cpu(), Backend::Reference);
    let (plain, scalar, segments) =
        (rate(&cpu, 1024, false)?, rate(&reference, 1024, false)?, rate(&cpu, 1024, true)?);
    println!(
        "batch of 1,024, one core: {:.1} M a second; to three-vrm {}",
        plain / 1e6,
        beside_peer(plain, 150.0)
    );
    println!(
        "to the scalar reference {}; segments cost {}",
        at_least(plain / scalar, 4.0),
        at_most(plain / segments, 1.6)
    );
    Ok(())
}

/// Beside the vector kernel on every core of the same machine.
pub fn on_gpu() -> Result<()> {
    let gpu = match Gpu::open() {
        Ok(gpu) => gpu,
        Err(error) => {
            println!("not measured: {error}");
            return Ok(());
        }
    };
    let folder = tempfile::tempdir()?;
    let [avatar, _] = avatar_and_clip(folder.path())?;
    let rig = Rig::new(&import(&std::fs::read(&avatar)?)?.asset)?;
    let springs = SpringRig::new(&rig, &rig.avatar.chains, &rig.avatar.colliders);
    let all_cores = rayon::ThreadPoolBuilder::new().build()?;
    println!("{}, transfers included, beside {} cores", gpu.name, all_cores.current_num_threads());
    let sizes: &[usize] = if gpu.is_software { &[1024] } else { &[1024, 8192, 65_536] };
    let backends = [Backend::Gpu(gpu), Backend::cpu()];
    for &instances in sizes {
        let rate =
            |backend| all_cores.install(|| batch_rate(&rig, &springs, backend, instances, false));
        let on_device = rate(&backends[0])?;
        let on_cores = rate(&backends[1])?;
        println!(
            "batch of {instances}: {:.1} M a second; to the cores {:.2}",
            on_device / 1e6,
            on_device / on_cores
        );
    }
    Ok(())
}

/// From the corpus, or else the fixture's, written into `folder`.
pub fn avatar_and_clip(folder: &Path) -> Result<[PathBuf; 2]> {
    if let Some(real) = corpus("avatars/suzuha.vrm").zip(corpus("clips/ual_walk_loop.vrma")) {
        return Ok(real.into());
    }
    let paths = [folder.join("figure.vrm"), folder.join("walk.vrma")];
    std::fs::write(&paths[0], Figure::default().vrm1().glb())?;
    std::fs::write(&paths[1], walk(&Figure::bare()).glb())?;
    Ok(paths)
}

/// `FORGE_THREE_VRM` names a Node script whose `--bench` prints the rate as its fourth field.
fn three_vrm(avatar: &Path, clip: &Path) -> Result<Option<f64>> {
    let Some(script) = std::env::var_os("FORGE_THREE_VRM") else {
        println!("not measured: FORGE_THREE_VRM is not set");
        return Ok(None);
    };
    let output = Command::new("node")
        .arg(script)
        .arg(avatar)
        .arg("--clip")
        .arg(clip)
        .arg("--bench")
        .output()?;
    let rate: f64 = String::from_utf8(output.stdout)?
        .split('\t')
        .nth(3)
        .context("three-vrm gave no rate")?
        .parse()?;
    println!("three-vrm: {:.2} M a second", rate / 1e6);
    Ok(Some(rate))
}

/// Each instance has its own motion and collider sizes.
fn batch_rate(
    rig: &Rig,
    springs: &SpringRig,
    backend: &Backend,
    instances: usize,
    segments: bool,
) -> Result<f64> {
    let (mut tunings, mut recorded) = (Vec::new(), Vec::new());
    for instance in 0..instances {
        let tuning = tunings.push_mut(springs.tuning.clone());
        tuning
            .colliders
            .iter_mut()
            .for_each(|size| size.radius *= 0.9 + 0.2 * instance as f32 / instances as f32);
    }
    for variation in 0..1024 {
        let motion =
            Motion::looping(rig, &generate(Activity::EVERYDAY[variation % 6], variation as u64));
        let mut crowd = Crowd::new(rig, &motion, 60.0, None);
        let poses: Vec<_> = (0..FRAMES).flat_map(|_| crowd.step()).collect();
        recorded
            .push(Vec::from_iter(poses.iter().flat_map(|frame| springs.anchors_in(&frame.pose))));
    }
    let drives: Vec<_> = recorded.iter().map(Vec::as_slice).cycle().take(instances).collect();
    let mut batch =
        backend.start(springs, &tunings, &drives, Stepping { dt: 1.0 / 60.0, segments })?;
    let mut turns = Vec::new();
    let (seconds, result) = fastest(7, || batch.run(&drives, FRAMES, &mut turns));
    result?;
    Ok(turns.len() as f64 / seconds)
}

pub fn crowds() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [avatar, clip] = avatar_and_clip(folder.path())?;
    for backend in ["cpu", "gpu"].into_iter().filter(|&name| name == "cpu" || Gpu::open().is_ok()) {
        let seconds = |count: &str| {
            let args: [&dyn AsRef<OsStr>; 9] = [
                &"sim",
                &avatar,
                &"--clip",
                &clip,
                &"--frames=240",
                &"--backend",
                &backend,
                &"--crowd",
                &count,
            ];
            anyhow::Ok(forge(&args)?.wall_seconds.min(forge(&args)?.wall_seconds))
        };
        let (hundred, thousand) = (seconds("100")?, seconds("1000")?);
        println!(
            "{backend}: 1,000 avatars take {thousand:.1} s for 240 frames; to 100 {}",
            at_most(thousand / hundred, 12.0)
        );
    }
    Ok(())
}
