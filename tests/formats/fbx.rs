use std::sync::Arc;

use forge_fixtures::formats::fbx::{Fbx, Properties};
use forge_fixtures::formats::images;
use forge_formats::{Assumptions, Imported, UpAxis};
use glam::DVec3;
use serde_json::json;

use super::reading::*;

const METRES_Y_UP: Properties = &[
    ("UnitScaleFactor", &[100.0]),
    ("UpAxis", &[1.0]),
    ("FrontAxis", &[2.0]),
    ("CoordAxis", &[0.0]),
];

/// As binary, and as text with either kind of line end, which must agree.
#[track_caller]
fn read_both(fbx: &Fbx) -> Imported {
    let asset = read("a.fbx", fbx.binary());
    assert!(glb(&asset) == glb(&read("A.FBX", fbx.text())));
    assert!(glb(&asset) == glb(&read("a.fbx", fbx.text().replace('\n', "\r"))));
    asset
}

fn one_brick(settings: Properties, properties: Properties) -> Fbx {
    let mut fbx = Fbx::new(settings);
    let geometry = fbx.geometry(&brick());
    fbx.node("Brick", Fbx::ROOT, &[geometry], properties);
    fbx
}

#[test]
fn the_files_units_and_axes_win_over_assumptions() {
    let assumptions = Assumptions { unit: Some(10.0), up: UpAxis::Z };
    let assumed = |settings| try_read("a.fbx", one_brick(settings, &[]).binary(), &[], assumptions);
    assert_spans(&assumed(Fbx::CENTIMETRES_Y_UP).unwrap().pieces[0], [0.0; 3], [0.01, 0.02, 0.03]);
    assert_spans(&assumed(Fbx::METRES_Z_UP).unwrap().pieces[0], [0.0, 0.0, -2.0], [1.0, 3.0, 0.0]);
    assert_spans(&assumed(&[]).unwrap().pieces[0], [0.0, 0.0, -20.0], [10.0, 30.0, 0.0]);
}

#[test]
fn left_handed_axes_keep_faces_outwards() {
    let settings = [METRES_Y_UP, &[("CoordAxisSign", &[-1.0])]].concat();
    let asset = read_both(&one_brick(&settings, &[]));
    assert_spans(&asset.pieces[0], [-1.0, 0.0, 0.0], [0.0, 2.0, 3.0]);
    assert!(placed(&asset.pieces[0]).volume() > 0.0);
}

#[test]
fn blenders_scale_of_100_leaves_the_nodes() {
    let mut fbx = Fbx::new(Fbx::CENTIMETRES_Y_UP);
    let geometry = fbx.geometry(&brick());
    let exported: Properties =
        &[("Lcl Scaling", &[100.0; 3]), ("Lcl Translation", &[500.0, 0.0, 0.0])];
    let parent = fbx.node("Parent", Fbx::ROOT, &[geometry], exported);
    fbx.node("Child", parent, &[geometry], &[("Lcl Translation", &[0.0, 4.0, 0.0])]);
    let asset = read_both(&fbx);
    assert_spans(piece(&asset, "Child"), [5.0, 4.0, 0.0], [6.0, 6.0, 3.0]);
    assert!(asset.nodes.iter().all(|node| node.local.scale == DVec3::ONE));
    assert_eq!(asset.nodes[1].parent, Some(0));
    assert!(Arc::ptr_eq(&asset.pieces[0].mesh, &asset.pieces[1].mesh));
}

#[test]
fn pivots_mirrors_and_geometric_transforms_come_out_in_place() {
    let mut fbx = Fbx::new(METRES_Y_UP);
    let geometry = fbx.geometry(&brick());
    let hinged: Properties =
        &[("RotationPivot", &[1.0, 0.0, 0.0]), ("Lcl Rotation", &[0.0, 0.0, 90.0])];
    fbx.node("Hinged", Fbx::ROOT, &[geometry], hinged);
    let geometric: Properties =
        &[("GeometricTranslation", &[5.0, 0.0, 0.0]), ("GeometricScaling", &[-1.0, 1.0, 1.0])];
    let offset = fbx.node("Offset", Fbx::ROOT, &[geometry], geometric);
    fbx.node("Mirrored", offset, &[geometry], &[("Lcl Scaling", &[1.0, -1.0, 1.0])]);
    let asset = read_both(&fbx);
    assert_spans(piece(&asset, "Hinged"), [-1.0, -1.0, 0.0], [1.0, 0.0, 3.0]);
    assert_spans(piece(&asset, "Offset"), [4.0, 0.0, 0.0], [5.0, 2.0, 3.0]);
    assert_spans(piece(&asset, "Mirrored"), [0.0, -2.0, 0.0], [1.0, 0.0, 3.0]);
    assert!(asset.pieces.iter().all(|piece| placed(piece).volume() > 0.0));
}

#[test]
fn each_way_to_inherit_a_scale_comes_out_in_place() {
    let half_root = 0.5_f64.sqrt();
    // The parent's scale of 2 along X: before the child's rotation, after it, or not at all.
    let cases = [(0.0, [-2.0, 2.0, 4.0]), (1.0, [-4.0, 2.0, 3.0]), (2.0, [-2.0, 1.0, 3.0])];
    for (inherit_type, extents) in cases {
        let mut fbx = Fbx::new(METRES_Y_UP);
        let geometry = fbx.geometry(&brick());
        let parent = fbx.node("Parent", Fbx::ROOT, &[], &[("Lcl Scaling", &[2.0, 1.0, 1.0])]);
        let turned: Properties =
            &[("Lcl Rotation", &[0.0, 0.0, 45.0]), ("InheritType", &[inherit_type])];
        fbx.node("Child", parent, &[geometry], turned);
        let [left, right, top] = extents.map(|extent: f64| extent * half_root);
        assert_spans(piece(&read_both(&fbx), "Child"), [left, 0.0, 0.0], [right, top, 3.0]);
    }
}

#[test]
fn materials_and_textures_are_carried_over() {
    let mut fbx = Fbx::new(METRES_Y_UP);
    let geometry = fbx.geometry(&brick());
    let glass = fbx.material("Glass", &[("DiffuseColor", &[0.0, 0.5, 1.0]), ("Opacity", &[0.25])]);
    let oak = fbx.material("Oak", &[]);
    fbx.texture(oak, r"D:\gone\oak.png", &images::png());
    let slate = fbx.material("Slate", &[]);
    fbx.texture(slate, r"..\art\slate roof.tga", &[]);
    for material in [glass, oak, slate] {
        fbx.node("Brick", Fbx::ROOT, &[geometry, material], &[]);
    }
    for bytes in [fbx.binary(), fbx.text().into()] {
        let asset = read_with("a.fbx", bytes, &[("slate roof.tga", &images::tga())]);
        assert_eq!(asset.warnings, [""; 0]);
        let json = json(&asset);
        let colour = &json["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"];
        assert_eq!(*colour, json!([0.0, 0.5, 1.0, 0.25]));
        assert_eq!(json["meshes"][2]["primitives"][0]["material"], 2);
        assert_eq!(json["images"][1]["name"], "slate roof.tga");
        assert!(holds(&asset, &images::png()));
    }
}

#[test]
fn what_is_left_out_is_said_once() {
    let mut fbx = Fbx::new(METRES_Y_UP);
    let geometry = fbx.geometry(&brick());
    let levels = fbx.attribute("LodGroup");
    let group = fbx.node("Rock", Fbx::ROOT, &[levels], &[]);
    for name in ["Fine", "Coarse", "Coarser"] {
        fbx.node(name, group, &[geometry], &[]);
        let light = fbx.attribute("Light");
        fbx.node("Lamp", Fbx::ROOT, &[light], &[]);
    }
    let asset = read_both(&fbx);
    assert_eq!(asset.warnings, ["not carried over: lights; coarser levels of detail"]);
    assert_eq!(asset.pieces.len(), 1);
    assert_eq!(asset.label(asset.pieces[0].node), "Fine");
}

#[test]
fn faults_are_named() {
    let whole = one_brick(METRES_Y_UP, &[]).binary();
    assert_refused("a.fbx", &whole[..whole.len() / 2], "truncated");
    assert_refused("a.fbx", "some notes", "not an FBX file");
    assert_refused(
        "a.fbx",
        one_brick(METRES_Y_UP, &[("Lcl Scaling", &[1e300; 3])]).binary(),
        "limit",
    );
    let mut deep = one_brick(METRES_Y_UP, &[]);
    (0..5000).fold(Fbx::ROOT, |parent, _| deep.node("Link", parent, &[], &[]));
    assert_refused("a.fbx", deep.binary(), "limit of 4096");
}
