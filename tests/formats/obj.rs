use forge_fixtures::formats::{images, obj};
use forge_formats::{Assumptions, UpAxis};
use glam::DVec3;
use serde_json::json;

use super::reading::*;

const CORNERS: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

#[test]
fn a_concave_polygon_is_read_through_every_quirk_of_text() {
    let text = "o Caf\u{e9} table\nv 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\nf -6 -5 -4 \\\n 4 5 6";
    let utf_16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in [text.into(), marked.into(), text.replace('\n', "\r").into(), utf_16] {
        let asset = read("TABLE.OBJ", bytes);
        assert_eq!(areas(piece(&asset, "Caf\u{e9} table")), (DVec3::Z * 3.0, 3.0));
        assert_eq!(asset.warnings, [""; 0]);
    }
    let latin_1: Vec<u8> = text.chars().map(|letter| letter as u8).collect();
    assert_eq!(areas(piece(&read("a.obj", latin_1), "Caf\u{fffd} table")), (DVec3::Z * 3.0, 3.0));
}

#[test]
fn a_repeated_face_and_zbrushs_last_byte_are_dropped() {
    let asset = read("a.obj", format!("{CORNERS}g Top\nf 1 2 3\ng Top\nf 1 2 3\n\0\n"));
    assert_eq!(piece(&asset, "Top").mesh.faces.len(), 1);
}

#[test]
fn objects_and_groups_are_nodes() {
    let groups =
        read("a.obj", format!("{CORNERS}g Seat\nf 1 2 3\ng Leg\nf 1 2 3\ng Seat\nf 3 2 1\n"));
    assert_eq!(names(&groups), ["Seat", "Leg"]);
    assert_eq!(piece(&groups, "Seat").mesh.faces.len(), 2);

    let nested = read("a.obj", format!("{CORNERS}o Chair\ng Seat\nf 1 2 3\ng Leg\nf 1 2 3\n"));
    assert_eq!(names(&nested), ["Chair", "Seat", "Leg"]);
    assert_eq!(nested.nodes[0].children, [1, 2]);

    let by_material = format!("{CORNERS}o Chair\ng Chair_Oak\nf 1 2 3\ng Chair_Felt\nf 3 2 1\n");
    assert_eq!(names(&read("a.obj", by_material)), ["Chair"]);
}

#[test]
fn colours_textures_and_attributes_are_carried_over() {
    let text = "mtllib lib/my paints.mtl\nv 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1\nvt 0.25 0.125\nvn 0 0 2\n\
                usemtl Glass\nf 1/1/1 2/1/1 3//1\nusemtl Oak\nf 1 2 3\nusemtl Brick\nf 1 2 3\n";
    let library =
        b"newmtl Glass\nKd 0.5\nd 0.25\nnewmtl Oak\nKd 0 0 0\nmap_Kd C:\\Art\\maps\\oak bark.png\n\
                    newmtl Brick\nmap_Kd -s 2 2 1 brick.TGA\n";
    let beside: [(&str, &[u8]); 3] = [
        ("lib/my paints.mtl", library),
        ("lib/maps/oak bark.png", &images::png()),
        ("lib/brick.TGA", &images::tga()),
    ];
    let asset = read_with("a.obj", text, &beside);
    assert_eq!(asset.warnings, [""; 0]);
    let json = json(&asset);
    let [glass, oak] = [0, 1].map(|index| &json["materials"][index]);
    assert_eq!(glass["pbrMetallicRoughness"]["baseColorFactor"], json!([0.5, 0.5, 0.5, 0.25]));
    assert_eq!(glass["alphaMode"], "BLEND");
    assert_eq!(oak["pbrMetallicRoughness"]["baseColorFactor"], json!([1.0, 1.0, 1.0, 1.0]));
    assert_eq!(oak["pbrMetallicRoughness"]["baseColorTexture"]["index"], 0);
    assert!(holds(&asset, &images::png()));
    assert_eq!(json["images"][1]["mimeType"], "image/png");

    let attributes = json["meshes"][0]["primitives"][0]["attributes"].as_object().unwrap();
    assert!(attributes.keys().eq(["POSITION", "NORMAL", "TEXCOORD_0", "COLOR_0"]));
    assert!(holds(&asset, [0.25_f32, 0.875].map(f32::to_le_bytes).as_flattened()));
}

#[test]
fn what_is_missing_is_said_once() {
    let text = format!(
        "mtllib a.mtl gone.mtl\nmtllib gone.mtl\n{CORNERS}usemtl A\nf 1 2 3\nl 1 2\nusemtl B\nf 3 2 1\nl 2 3\n"
    );
    let library = b"newmtl A\nmap_Kd gone.png\nnewmtl B\nmap_Kd gone.png\n";
    let warnings = read_with("a.obj", text, &[("a.mtl", library)]).asset.warnings;
    assert_eq!(warnings.len(), 3, "{warnings:?}");
    for (warning, word) in warnings.iter().zip(["gone.mtl", "gone.png", "points and lines"]) {
        assert!(warning.contains(word), "{warning}");
    }
}

#[test]
fn units_and_axes_are_assumed_and_an_odd_size_gets_a_hint() {
    let assumptions = Assumptions { unit: Some(0.01), up: UpAxis::Z };
    let asset = try_read("a.obj", obj("Brick", &brick()), &[], assumptions).unwrap();
    assert_spans(piece(&asset, "Brick"), [0.0, 0.0, -0.02], [0.01, 0.03, 0.0]);
    assert_eq!(asset.nodes[0].world, glam::DAffine3::IDENTITY);

    let sandbox = crate::support::Sandbox::new();
    sandbox.write("a.obj", obj("Brick", &brick()));
    for (unit, hints) in [("0.1mm", 1), ("1mm", 0), ("300m", 0), ("400m", 1)] {
        let run = sandbox.forge(&format!("measure a.obj --unit {unit}")).exits(0);
        assert_eq!(run.stderr.matches("if that is wrong").count(), hints);
    }
}

#[test]
fn a_surveyed_model_keeps_its_precision() {
    let far = brick().transformed(glam::DAffine3::from_translation(DVec3::X * 5_000_000.123));
    let asset = read("a.obj", obj("Brick", &far));
    assert_spans(piece(&asset, "Brick"), [5_000_000.123, 0.0, 0.0], [5_000_001.123, 2.0, 3.0]);
}

#[test]
fn faults_are_named_with_their_line() {
    assert_refused("a.obj", format!("{CORNERS}f 1 2 9\n"), "line 4: a face uses a vertex");
    assert_refused("a.obj", format!("{CORNERS}f 1 2 -4\n"), "line 4");
    assert_refused("a.obj", format!("v 1 x 0\n{CORNERS}f 1 2 3\n"), "line 1");
    assert_refused("a.obj", format!("v 1 nan 0\n{CORNERS}f 1 2 3\n"), "line 1");
    assert_refused("a.obj", CORNERS, "no faces");
    assert_refused("a.obj", b"\x64\x86\x03\0\0\0.text", "compiler");
    assert_refused("a.obj", format!("{CORNERS}f {}\n", "1 2 3 ".repeat(20_000)), "limit of 50000");
}
