//! Each test applies a stage to a rig, and looks at where things end up.

use forge_fixtures::avatar::Figure;
use forge_formats::{Imported, NoFiles};
use glam::{Quat, Vec3};

use super::context::FrameContext;
use super::*;
use crate::motion::{Motion, named_pose};
use crate::pose::{MovablePose, Pose, Rig, Root};

/// Both versions, and 1.0 with a rest rotation on every bone.
fn bodies() -> Vec<(Rig, Physique)> {
    let turned = Figure { has_turned_bones: true, ..Figure::default() };
    let body = |scene: forge_fixtures::Scene| {
        let asset = Imported::from_gltf(&scene.glb(), &NoFiles).unwrap();
        let rig = Rig::new(&asset).unwrap();
        let physique = Physique::of(&asset, &rig).unwrap();
        (rig, physique)
    };
    [Figure::default().vrm0(), Figure::default().vrm1(), turned.vrm1()].map(body).into()
}

fn with_bent_knee<'a>(rig: &'a Rig, physique: &Physique) -> Pose<'a> {
    let mut pose = Pose::rest(rig);
    let leg = physique.legs[0];
    let left = Vec3::Y.cross(physique.forward);
    pose.turn(leg.upper, Quat::from_axis_angle(left, -0.4));
    pose.turn(leg.lower, Quat::from_axis_angle(left, 0.8));
    pose
}

fn relaxed(rig: &Rig) -> Motion {
    Motion::held(rig, &named_pose("relaxed").unwrap())
}

fn four<'a>(rig: &'a Rig, motion: &'a Motion, physique: &'a Physique) -> Crowd<'a> {
    Crowd::new(
        rig,
        motion,
        60.0,
        Some(CrowdSetup { count: 4, physique, settings: CrowdSettings::default() }),
    )
}

#[test]
fn ik_leaves_a_limb_that_is_on_target_and_clamps_one_that_cannot_reach() {
    for (rig, physique) in bodies() {
        let leg = physique.legs[0];
        for start in [Pose::rest(&rig), with_bent_knee(&rig, &physique)] {
            let before @ [hip, knee, ankle] = leg.joints(&start);
            let reach = |target: Vec3| {
                let mut pose = start.clone();
                leg.reach(&mut pose, target, physique.forward);
                leg.joints(&pose)
            };
            let unmoved = reach(ankle);
            assert!(unmoved.iter().zip(before).all(|(a, b)| a.distance(b) < 1e-4), "{unmoved:?}");
            let opposite = hip + (hip - ankle) * 0.9;
            assert!(reach(opposite)[2].distance(opposite) < 1e-4);
            assert!((reach(opposite)[1] - hip).dot(physique.forward) > 0.1);
            let way = Vec3::new(0.6, -0.8, 0.0);
            let length = hip.distance(knee) + knee.distance(ankle);
            assert!(reach(hip + way * 3.0)[2].distance(hip + way * (length - 0.001)) < 1e-4);
        }
    }
}

#[test]
fn ik_reaches_any_target_with_the_knee_in_front() {
    let mut random = fastrand::Rng::with_seed(9);
    for (rig, physique) in bodies() {
        for case in 0..2000 {
            let mut pose =
                if case % 2 == 0 { Pose::rest(&rig) } else { with_bent_knee(&rig, &physique) };
            let leg = physique.legs[0];
            let mut signed = || 2.0 * random.f32() - 1.0;
            let way = Vec3::new(signed(), signed(), signed()).normalize();
            let target = pose.position(leg.upper) + way * (0.42 + 0.35 * signed());
            leg.reach(&mut pose, target, physique.forward);
            let [hip, knee, ankle] = leg.joints(&pose);
            assert!(ankle.distance(target) < 1e-4, "case {case}");
            let side = (knee - hip).reject_from_normalized(way);
            assert!(way.y > 0.0 || side.dot(physique.forward) > 0.0, "case {case}");
        }
    }
}

#[test]
fn the_order_of_the_stages_matters() {
    let (rig, physique) = &bodies()[1];
    let motion = relaxed(rig);
    let mut crowd = four(rig, &motion, physique);
    (0..122).for_each(|_| drop(crowd.step()));
    let partners = &crowd.snapshot().partners_of(0);
    let settings = &CrowdSettings::default();
    let context = FrameContext { physique, settings, partners, seconds: 2.05, dt: 1.0 / 60.0 };
    let neck_after = |order: [&str; 3]| {
        let mut pose = MovablePose::new(motion.sample(rig, 2.05), Root::default());
        let mut member = crowd.members[0];
        for stage in order {
            match stage {
                "S2a" => pose = member.approach.placed(pose.into_pose(), context.seconds),
                "S1" => member.lean.apply(&mut pose, &context),
                _ => member.shove.apply(&mut pose, &context, [None; 2]),
            }
        }
        pose.position(physique.neck)
    };
    let right = neck_after(["S2a", "S1", "S2b"]);
    assert!(neck_after(["S1", "S2a", "S2b"]).distance(right) > 1e-4);
    assert!(neck_after(["S2a", "S2b", "S1"]).distance(right) > 1e-4);
}

#[test]
fn members_step_without_sliding_and_regain_their_balance() {
    for (rig, physique) in bodies() {
        let motion = relaxed(&rig);
        let mut crowd = four(&rig, &motion, &physique);
        let mut worst_margin = 1.0_f32;
        let ground = rig.bones[physique.legs[0].end].world.translation.y;
        let mut planted: Option<Vec3> = None;
        for frame in 1..=360 {
            let ankle = Vec3::from(crowd.step()[0].pose.world(physique.legs[0].end).translation);
            assert!(ankle.y > ground - 1e-4, "frame {frame}");
            let is_down = frame > 120 && ankle.y < ground + 1e-4;
            planted = is_down.then(|| planted.unwrap_or(ankle));
            assert!(planted.is_none_or(|place| place.distance(ankle) < 1e-3), "frame {frame}");

            worst_margin = worst_margin.min(crowd.members[0].limbs.balance.margin);
        }
        let summary = crowd.summary();
        assert!(summary.steps >= 4 && summary.foot_slide < 1e-3, "{summary:?}");
        assert!(summary.deepest_overlap > 0.01 && summary.deepest_overlap < physique.trunk_radius);
        assert!(
            worst_margin < 0.0
                && crowd.members.iter().all(|member| member.limbs.balance.margin > 0.0)
        );
    }
}

#[test]
fn a_twist_bone_follows_a_wrist_that_the_limb_stage_moved() {
    let (rig, physique) = &bodies()[1];
    let motion = Motion::held(rig, &named_pose("rest").unwrap());
    let twist = rig.bones.iter().position(|bone| bone.label == "Twist_left").unwrap();
    let arm = physique.arms[0];
    let mut crowd = four(rig, &motion, physique);
    let mut widest = 0.0_f32;
    let weight =
        rig.avatar.constraints.iter().find(|constraint| constraint.node == twist).unwrap().weight;
    for _ in 0..200 {
        let all = crowd.step()[0].pose.orientations();
        let [wrist, twist] = [arm.end, twist]
            .map(|node| 2.0 * (all[arm.lower].quat().inverse() * all[node].quat()).x.asin());
        assert!((twist - weight as f32 * wrist).abs() < 1e-3);
        widest = widest.max(wrist.abs());
    }
    assert!(widest > 0.1);
}

#[test]
fn the_order_of_the_members_changes_no_bit() {
    let (rig, physique) = &bodies()[1];
    let motion = relaxed(rig);
    let mut plain = four(rig, &motion, physique);
    let mut reversed = four(rig, &motion, physique);
    reversed.members.reverse();
    for _ in 0..200 {
        for (a, b) in plain.step().iter().zip(reversed.step().iter().rev()) {
            assert!(rig.posed.iter().all(|&node| a.pose.world(node) == b.pose.world(node)));
            assert!(a.partners == b.partners);
        }
    }
}
