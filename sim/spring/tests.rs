//! The three paths, held to each other.

use forge_asset::avatar::{ColliderForm, SpringCollider};
use forge_fixtures::avatar::Figure;
use forge_formats::{Imported, NoFiles};
use glam::{Affine3A, DVec3, Quat, dvec3};

use super::*;
use crate::crowd::Crowd;
use crate::motion::{Activity, Motion, generate};
use crate::pose::{Rig, Runtime};

const FRAMES: usize = 400;

/// Every form of collider, one of them on a spring; a center; a mirrored and stretched chain.
fn rig() -> Rig {
    let mut figure = Figure { has_turned_bones: true, ..Figure::default() };
    figure.springs[0].center = Some(figure.bone("hips"));
    figure.springs[1].gravity = 0.5;
    let mut scene = figure.vrm1();
    scene.json["nodes"][figure.bone("HairBack_0")]["scale"] = [-1.0, 1.2, 0.9].as_slice().into();
    let mut rig = Rig::new(&Imported::from_gltf(&scene.glb(), &NoFiles).unwrap()).unwrap();
    let collider = |node, form, offset: DVec3, tail, radius| SpringCollider {
        node,
        form,
        offset,
        tail,
        radius,
        authored_entry: None,
    };
    rig.avatar.colliders.extend([
        collider(0, ColliderForm::Plane, DVec3::Y * 0.6, DVec3::Y, 0.0),
        collider(0, ColliderForm::Container, DVec3::ZERO, dvec3(0.0, 2.0, 0.1), 0.3),
        collider(figure.bone("HairFrontR_2"), ColliderForm::Sphere, DVec3::ZERO, DVec3::ZERO, 0.13),
    ]);
    rig.avatar.chains.iter_mut().for_each(|chain| chain.colliders.extend([4, 5]));
    rig.avatar.chains[0].colliders.push(6);
    rig
}

/// Each instance has its own motion and sizes. The frames are run in two parts.
fn turns(backend: &Backend, instances: usize, segments: bool, without: Option<usize>) -> Vec<Quat> {
    let mut rig = rig();
    rig.avatar.chains.iter_mut().for_each(|chain| chain.colliders.retain(|&c| Some(c) != without));
    turns_of(&rig, backend, instances, segments)
}

fn turns_of(rig: &Rig, backend: &Backend, instances: usize, segments: bool) -> Vec<Quat> {
    let springs = SpringRig::new(rig, &rig.avatar.chains, &rig.avatar.colliders);
    let mut tunings = Vec::new();
    let mut drives = Vec::<Vec<Affine3A>>::new();
    for instance in 0..instances {
        let motion =
            Motion::eased(rig, &generate(Activity::EVERYDAY[(instance + 1) % 6], instance as u64));
        let mut crowd = Crowd::new(rig, &motion, 60.0, None);
        let poses: Vec<_> =
            crowd.start().into_iter().chain((0..FRAMES).flat_map(|_| crowd.step())).collect();
        drives.push(poses.iter().flat_map(|frame| springs.anchors_in(&frame.pose)).collect());
        let tuning = tunings.push_mut(springs.tuning.clone());
        tuning.colliders.iter_mut().for_each(|size| size.radius *= 1.0 + 0.01 * instance as f32);
    }
    let from = |frame: usize| {
        Vec::from_iter(drives.iter().map(|drive| &drive[frame * springs.anchor_count()..]))
    };
    let mut batch =
        backend.start(&springs, &tunings, &from(0), Stepping { dt: 1.0 / 60.0, segments }).unwrap();
    let mut first = Vec::new();
    let mut second = Vec::new();
    batch.run(&from(1), 7, &mut first).unwrap();
    batch.run(&from(8), FRAMES - 7, &mut second).unwrap();
    [first, second].concat()
}

fn bits(turns: &[Quat]) -> &[u32] {
    bytemuck::cast_slice(turns)
}

#[test]
fn every_collider_and_the_segments_take_part() {
    let all = turns(&Backend::Reference, 6, false, None);
    assert!((0..7).all(|collider| all != turns(&Backend::Reference, 6, false, Some(collider))));
    assert!(all != turns(&Backend::Reference, 6, true, None));
}

#[test]
fn the_cpu_path_has_the_references_bits_at_any_width_and_thread_count() {
    let mut levels = vec![VectorLevel::baseline(), VectorLevel::new()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(VectorLevel::new().as_avx2().map(VectorLevel::Avx2));
    for (instances, segments) in [(1, false), (1, true), (19, false), (19, true)] {
        let expected = turns(&Backend::Reference, instances, segments, None);
        for (threads, &level) in (1..).zip(&levels) {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let found = pool.install(|| turns(&Backend::Cpu(level), instances, segments, None));
            assert!(
                bits(&found) == bits(&expected),
                "{level:?}, {instances} instances, segments {segments}"
            );
        }
    }
}

#[test]
#[cfg(not(feature = "gpu"))]
fn a_build_without_the_gpu_feature_says_so() {
    assert!(matches!(Gpu::open(), Err(crate::Error::Gpu(crate::GpuError::NotBuilt))));
}

#[test]
#[cfg(feature = "gpu")]
fn the_gpu_path_follows_the_reference() {
    if !forge_fixtures::gpu_tests_are_wanted() {
        return;
    }
    let gpu =
        Backend::Gpu(Gpu::open().expect("set FORGE_SKIP_GPU_TESTS=1 to test without a device"));
    for segments in [false, true] {
        let pairs = turns(&gpu, 19, segments, None).into_iter().zip(turns(
            &Backend::Reference,
            19,
            segments,
            None,
        ));
        let mut gaps: Vec<f32> =
            pairs.map(|(found, expected)| (found - expected).length()).collect();
        gaps.sort_by(f32::total_cmp);
        // Real devices may fuse and reorder. This turn moves a 10 cm tail by 0.2 mm.
        assert!(gaps[gaps.len() * 99 / 100] < 1e-3, "segments {segments}");
        // A contact that one side misses by rounding turns a joint by more for a frame, but not by 2 cm.
        assert!(gaps[gaps.len() - 1] < 0.1, "segments {segments}: {}", gaps[gaps.len() - 1]);
    }
}

#[test]
#[cfg(feature = "gpu")]
fn a_lost_device_is_an_error() {
    if !forge_fixtures::gpu_tests_are_wanted() {
        return;
    }
    let backend =
        Backend::Gpu(Gpu::open().expect("set FORGE_SKIP_GPU_TESTS=1 to test without a device"));
    let rig = rig();
    let springs = SpringRig::new(&rig, &rig.avatar.chains, &rig.avatar.colliders);
    let anchors = Vec::from_iter(springs.anchors_in(&crate::pose::FinalPose::rest(&rig)));
    let start = || {
        backend.start(
            &springs,
            std::slice::from_ref(&springs.tuning),
            &[&anchors],
            Stepping { dt: 1.0 / 60.0, segments: false },
        )
    };
    let mut running = start().unwrap();
    running.run(&[&anchors], 1, &mut Vec::new()).unwrap();

    let Backend::Gpu(gpu) = &backend else { unreachable!() };
    gpu.lose_device();
    let is_lost = |outcome| matches!(outcome, Err(crate::Error::Gpu(crate::GpuError::Device(_))));
    assert!(is_lost(running.run(&[&anchors], 1, &mut Vec::new())));
    assert!(is_lost(start().and_then(|mut batch| batch.run(&[&anchors], 1, &mut Vec::new()))));
}

#[test]
fn each_stock_runtime_changes_the_motion_alike_on_both_cpu_paths() {
    for rig in Runtime::STOCK.map(|runtime| rig().played_in(runtime)) {
        let stock = turns_of(&rig, &Backend::Reference, 3, false);
        assert!(stock == turns_of(&rig, &Backend::cpu(), 3, false));
        assert!(stock != turns(&Backend::Reference, 3, false, None));
    }
}
