//! Which joint of a skeleton is which humanoid bone, by the names that the usual rigs give them.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::{decline, reject};

/// The user's names of joints, by VRM's names of bones.
pub type BoneNames = BTreeMap<String, String>;

/// VRM's names: the midline, then each side. Fingers, eyes and the jaw move no spring, and are left at rest.
#[rustfmt::skip]
pub const BONES: [&str; 22] = [
    "hips", "spine", "chest", "upperChest", "neck", "head",
    "leftShoulder", "leftUpperArm", "leftLowerArm", "leftHand",
    "leftUpperLeg", "leftLowerLeg", "leftFoot", "leftToes",
    "rightShoulder", "rightUpperArm", "rightLowerArm", "rightHand",
    "rightUpperLeg", "rightLowerLeg", "rightFoot", "rightToes",
];
const OPTIONAL: [&str; 6] = ["spine", "chest", "upperChest", "neck", "Shoulder", "Toes"];
const MIDLINE: usize = 6;
const SIDE: usize = 8;

/// A rig's names for the midline and for one side, as [`plain`] leaves them. `|` parts alternatives, the best first.
type NamingScheme = [&'static str; MIDLINE + SIDE];

#[rustfmt::skip]
const CONVENTIONS: [NamingScheme; 6] = [
    // VRM, VRoid and Unity.
    ["hips", "spine", "chest", "upperchest", "neck", "head",
     "shoulder", "upperarm", "lowerarm", "hand", "upperleg", "lowerleg", "foot", "toes|toebase|toe"],
    // Mixamo, MotionBuilder, and the CMU library.
    ["hips", "spine", "spine1", "spine3|spine2", "neck", "head",
     "shoulder", "arm", "forearm", "hand", "upleg", "leg", "foot", "toebase|toe"],
    // Unreal 4 and 5.
    ["pelvis", "spine01", "spine02", "spine05|spine04|spine03", "neck01", "head",
     "clavicle", "upperarm", "lowerarm", "hand", "thigh", "calf", "foot", "ball"],
    // Rigify, whose spine runs from the hips to the head.
    ["hips|spine", "spine001", "spine002", "spine003", "neck|spine004", "head|spine006",
     "shoulder", "upperarm", "forearm", "hand", "thigh", "shin", "foot", "toe"],
    // Biovision, which names a bone by the joint at its top.
    ["hips", "chest", "chest2", "chest4|chest3", "neck", "head",
     "collar", "shoulder|uparm", "elbow|lowarm", "wrist|hand", "hip|upleg", "knee|lowleg", "ankle|foot", "toe"],
    // 3ds Max's Biped.
    ["pelvis", "spine", "spine1", "spine2", "neck", "head",
     "clavicle", "upperarm", "forearm", "hand", "thigh", "calf", "foot", "toe0"],
];

/// What rigs put before every name. Rigify's deforming bones come first, since its controls have the bare names.
const PREFIXES: [&str; 8] =
    ["def", "", "mixamorig", "mixamorig1", "jbipc", "jbip", "bip01", "bip001"];

/// By the convention that lacks the fewest bones, and then has the most. `given` names beat it.
pub fn find(joints: &[String], given: &BoneNames) -> Result<BTreeMap<&'static str, usize>> {
    let by_name: BTreeMap<String, usize> =
        joints.iter().enumerate().rev().map(|(joint, name)| (plain(name), joint)).collect();
    let by_convention = |convention: &NamingScheme| {
        let joint = |(index, bone): (usize, &'static str)| {
            let named = given.get(bone).and_then(|name| {
                joints
                    .iter()
                    .position(|it| it == name)
                    .or_else(|| by_name.get(&plain(name)).copied())
            });
            let usual =
                || spellings(convention, index).find_map(|name| by_name.get(&name).copied());
            Some((bone, named.or_else(usual)?))
        };
        BTreeMap::from_iter(BONES.into_iter().enumerate().filter_map(joint))
    };
    let lacking = |found: &BTreeMap<&str, usize>| {
        let is_needed = |bone: &&str| !OPTIONAL.iter().any(|optional| bone.ends_with(optional));
        Vec::from_iter(BONES.into_iter().filter(is_needed).filter(|bone| !found.contains_key(bone)))
    };
    let candidates = CONVENTIONS.iter().map(by_convention);
    let found =
        candidates.min_by_key(|it| (lacking(it).len(), BONES.len() - it.len())).unwrap_or_default();
    if joints.is_empty() {
        reject!("it has no skeleton; export it with one");
    }
    if let lacking @ [first, ..] = &lacking(&found)[..] {
        decline!(
            "its skeleton is not one that forge knows, and lacks {}; name them under [bones] in forge.toml, as in {first} = {:?}",
            lacking.join(", "),
            joints[joints.len() / 2]
        );
    }
    Ok(found)
}

pub fn parent(bone: &str) -> Option<&'static str> {
    match BONES.iter().position(|it| *it == bone)? {
        0 => None,
        _ if bone.ends_with("Shoulder") => Some("upperChest"),
        _ if bone.ends_with("UpperLeg") => Some("hips"),
        index => Some(BONES[index - 1]),
    }
}

/// Of `BONES[index]`, the best first.
fn spellings(convention: &NamingScheme, index: usize) -> impl Iterator<Item = String> {
    let (column, sides): (usize, &[&str]) = match index.checked_sub(MIDLINE) {
        None => (index, &[""]),
        Some(limb) if limb < SIDE => (index, &["left", "l"]),
        Some(_) => (index - SIDE, &["right", "r"]),
    };
    let names = convention[column];
    PREFIXES.into_iter().flat_map(move |prefix| {
        let sided = move |name| {
            sides.iter().flat_map(move |side| {
                [format!("{prefix}{side}{name}"), format!("{prefix}{name}{side}")]
            })
        };
        names.split('|').flat_map(sided)
    })
}

/// In lower case, without a namespace or punctuation.
fn plain(name: &str) -> String {
    let own = name.rsplit([':', '|']).next().unwrap_or(name);
    own.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
