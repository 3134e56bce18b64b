//! What is solid and what is air, for the cook, the audit and the mass.

use forge_fixtures::avatar::Figure;
use forge_fixtures::oracle::{Colliders, File, Mass};
use forge_fixtures::solids::{self, TABLE, block, doubled, inverted, lathe, partly_flipped};
use forge_fixtures::{Scene, props, track};
use forge_geometry::Mesh;
use glam::{DAffine3, DVec3, dvec2, dvec3};
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, assert_near};

const TOLERANCE: f64 = 0.05;
const SHAPES: [&str; 5] = ["auto", "mesh", "convex", "primitive", "track --ball 0.1"];
const OWN_TERMS: &str = "the file's own terms";

fn art(mesh: &Mesh) -> Scene {
    Scene::of("Art", mesh)
}

fn cook(scene: &Scene, flags: &str) -> File {
    Sandbox::with(scene).cook_for_oracle(&format!("{flags} --tolerance {TOLERANCE}"))
}

fn hulls(scene: &Scene) -> Colliders {
    cook(scene, "--shape convex").colliders()
}

fn audit(scene: &Scene) -> Run {
    Sandbox::with(scene).forge(&format!("audit model.glb --tolerance {TOLERANCE} --csv -"))
}

/// With every shape, each point is as far from the colliders as from the art.
#[track_caller]
fn assert_air(scene: &Scene, points: &[DVec3]) {
    for shape in SHAPES {
        let cooked = cook(scene, &format!("--shape {shape}"));
        let colliders = cooked.colliders();
        for &point in points {
            let room = cooked.art().distance(point);
            let left = colliders.distance(point);
            assert!(room > 2.0 * TOLERANCE, "{point} is too near the art to tell");
            assert!((left - room).abs() <= TOLERANCE, "{shape}: {left} of {room} free at {point}");
        }
    }
}

/// As a dynamic body, the art weighs as the clean shells of `union` do.
#[track_caller]
fn assert_weighs_as(mesh: &Mesh, union: &Mesh) {
    let truth = Mass::within(File::read(&art(union).glb()).art().triangles());
    let masses = cook(&art(mesh), "--body dynamic").masses();
    assert_eq!(masses.len(), 1);
    assert_eq!(masses[0].compare(&truth), Ok(()));
}

#[track_caller]
fn assert_solid_unit_cube(mesh: &Mesh) {
    assert!(hulls(&art(mesh)).fill(DVec3::ZERO));
    assert_weighs_as(mesh, &props::cube());
}

#[test]
fn a_room_stays_free_and_its_furniture_is_solid() {
    let room = art(&solids::room());
    assert_air(&room, &[dvec3(1.0, 1.5, 0.0), TABLE + DVec3::Y]);
    assert!(hulls(&room).fill(TABLE));
}

#[test]
fn an_empty_room_stays_free() {
    assert_air(&art(&inverted(props::cube())), &[DVec3::ZERO]);
}

#[test]
fn a_double_sided_shell_is_a_room_only_if_it_holds_other_art() {
    let mut hall = solids::hall();
    let middle = dvec3(1.0, 1.5, 0.0);
    assert_air(&hall, &[middle, TABLE + DVec3::Y]);
    assert!(hulls(&hall).fill(TABLE));
    hall.json["nodes"][1]["translation"] = json!([20, 0, 0]);
    assert!(hulls(&hall).fill(middle));
}

#[test]
fn a_corridor_stays_free() {
    assert_air(&art(&solids::corridor()), &[0.1, 0.5, 0.9].map(solids::in_corridor));
}

#[test]
fn a_pipe_stays_free_whichever_way_it_faces() {
    for pipe in [solids::pipe(), inverted(solids::pipe())] {
        assert_air(&art(&pipe), &[0.5, 4.0, 7.5].map(|x| DVec3::X * x));
    }
}

#[test]
fn a_bucket_is_not_filled() {
    assert_air(&art(&solids::bucket()), &[DVec3::Y * 0.3, DVec3::Y * 0.8]);
}

#[test]
fn a_sealed_cavity_stays_free_in_static_art() {
    let scene = art(&solids::tilted_cavity());
    assert_air(&scene, &[DVec3::ZERO]);
    assert!(hulls(&scene).fill(DVec3::splat(1.7)));
}

#[test]
fn a_sealed_cavity_weighs_nothing() {
    assert_weighs_as(&solids::tilted_cavity(), &solids::tilted_cavity());
}

#[test]
fn both_sides_of_a_sheet_are_air() {
    let fold = props::grid(2, 1, |u, v| dvec3(2.0 * u - 1.0, (2.0 * u - 1.0).abs(), 2.0 * v - 1.0));
    for sheet in [doubled(&fold), fold] {
        assert_air(&art(&sheet), &[DVec3::Y * 0.6, DVec3::Y * -0.3]);
    }
}

#[test]
fn a_closed_shell_is_solid_whatever_a_minority_of_its_faces_do() {
    assert_solid_unit_cube(&props::cube());
    assert_solid_unit_cube(&partly_flipped(props::cube(), 0));
}

#[test]
fn a_partition_does_not_open_a_solid_and_a_fin_adds_nothing_to_it() {
    let lines: [&[f64]; 3] = [&[-0.5, -0.2, 0.2, 0.5]; 3];
    let cube = props::lattice(lines, |_| true);
    let partition = |x: f64| {
        props::grid(3, 3, |u, v| {
            let [y, z] = [u, v].map(|share| lines[0][(3.0 * share).round() as usize]);
            dvec3(x, y, z)
        })
    };
    let partitioned = props::joined([cube, partition(-0.2), inverted(partition(0.2))]);
    assert!(hulls(&art(&partitioned)).fill(DVec3::X * 0.35));
    assert_weighs_as(&partitioned, &props::cube());

    let fin = props::grid(1, 1, |u, v| dvec3(0.5 + u, 0.5 + u, v - 0.5));
    assert_solid_unit_cube(&props::joined([props::cube(), inverted(fin.clone())]));
    assert_solid_unit_cube(&props::joined([props::cube(), fin]));
}

#[test]
fn a_shell_that_is_wound_both_ways_is_solid() {
    assert_solid_unit_cube(&doubled(&props::cube()));
}

#[test]
fn a_box_with_t_junctions_is_solid() {
    assert_solid_unit_cube(&solids::box_with_t_junctions());
}

#[test]
fn an_inward_shell_alone_in_a_moving_body_is_solid() {
    let shell = inverted(props::cube());
    assert!(cook(&art(&shell), "--body dynamic").colliders().fill(DVec3::ZERO));
    assert_weighs_as(&shell, &props::cube());
}

#[test]
fn a_bottomless_rock_is_solid_unless_it_is_drawn_from_inside_too() {
    let inside = DVec3::Y * 0.4;
    assert!(hulls(&art(&solids::rock())).fill(inside));
    assert!(!hulls(&art(&doubled(&solids::rock()))).fill(inside));
}

#[test]
fn a_buried_face_needs_no_collider() {
    let first = block(DVec3::ZERO, DVec3::ONE);
    let core = block(DVec3::splat(0.3), DVec3::splat(0.7));
    audit(&track::with_collider("Art", &props::joined([first.clone(), core]), &first)).exits(0);
}

#[test]
fn overlapping_nested_and_repeated_shells_weigh_as_their_union() {
    let chest = block(DVec3::ZERO, DVec3::ONE);
    let drawer = block(dvec3(0.2, 0.1, 0.1), dvec3(1.3, 0.6, 0.9));
    let front = block(dvec3(1.0, 0.1, 0.1), dvec3(1.3, 0.6, 0.9));
    let core = block(DVec3::splat(0.1), DVec3::splat(0.7));
    let with_chest = |other: Mesh| props::joined([chest.clone(), other]);
    assert_weighs_as(&with_chest(drawer), &with_chest(front));
    assert_weighs_as(&with_chest(core), &chest);
    assert_weighs_as(&with_chest(chest.clone()), &chest);
}

#[test]
fn a_shell_that_was_mirrored_and_not_rewound_keeps_its_weight() {
    let right = block(dvec3(1.0, -0.5, -0.5), dvec3(2.0, 0.5, 0.5));
    let left = right.clone().transformed(DAffine3::from_scale(dvec3(-1.0, 1.0, 1.0)));
    let bar = |reach: f64| props::cuboid(dvec3(2.0 * reach, 0.3, 0.3), DVec3::ZERO);
    let dumbbell = props::joined([right.clone(), inverted(left.clone()), bar(1.2)]);
    assert_weighs_as(&dumbbell, &props::joined([right, left, bar(1.0)]));
}

#[test]
fn a_carelessly_wound_ring_keeps_its_weight() {
    let mut ring = props::torus(8);
    let third = ring.faces.len() / 3;
    ring.faces[..third].iter_mut().for_each(|face| face.swap(1, 2));
    assert_weighs_as(&ring, &props::torus(8));
    assert_weighs_as(&partly_flipped(props::torus(8), 3), &props::torus(8));
}

#[test]
fn a_plug_in_a_corridor_fails_filled() {
    let row = audit(&solids::corridor_plugged()).exits(1).row("check", "filled");
    assert_eq!(row.text("verdict"), "fail");
    assert_near(row.number("value"), 1.0, 0.05);
}

#[test]
fn a_box_round_a_house_fails_filled() {
    let row = audit(&solids::house_solid()).exits(1).row("check", "filled");
    assert_eq!(row.text("verdict"), "fail");
    assert!((1.25..1.3).contains(&row.number("value")), "{row:?}");
}

#[test]
fn furniture_that_a_halls_loose_collider_lacks_fails_missing() {
    let failures = audit(&solids::hall_loose(false)).exits(1).rows_where("verdict", "fail");
    let faults =
        Vec::from_iter(failures.iter().map(|row| (row.text("subject"), row.text("check"))));
    assert_eq!(faults, [("Table", "missing")]);
    audit(&solids::hall_loose(true)).exits(0);
}

#[test]
fn six_planes_in_one_body_are_a_solid_that_a_box_fits() {
    let filled = audit(&solids::box_of_planes()).exits(0).rows_where("check", "filled");
    assert!(!filled.is_empty());
}

/// A tube with a bore of radius 0.06, which its hull fills, and what the collider claims of its cook.
fn plugged_tube(claim: Value) -> Sandbox {
    let section = [(0.06, 0.0), (0.1, 0.0), (0.1, 0.4), (0.06, 0.4), (0.06, 0.0)];
    let tube = lathe(&section.map(|(radius, height)| dvec2(radius, height)), 16);
    let mut scene = art(&tube);
    let extensions = scene.mesh_collider(&tube, true);
    scene.child(0, json!({"extensions": extensions, "extras": {"forge": claim}}));
    Sandbox::with(&scene)
}

fn excuses() -> [Value; 4] {
    [
        json!({"ball": 0.5}),
        json!({"ball": 0.5, "track": true}),
        json!({"track": true}),
        json!({"tolerance": "10m"}),
    ]
}

#[test]
fn a_file_cannot_excuse_itself_from_a_budget() {
    for claim in excuses() {
        let run = plugged_tube(claim.clone()).forge("audit model.glb --tolerance 5mm --csv -");
        assert_eq!(run.status, 1, "{claim}");
        for check in ["phantom", "filled"] {
            let rows = run.rows_where("check", check);
            let is_caught = rows.iter().any(|row| {
                let is_in_full = row.number("value") > 0.058 && row.number("budget") == 0.005;
                row.text("verdict") == "fail" && is_in_full
            });
            assert!(is_caught, "{claim}, {check}: {rows:?}");
        }
        assert!(!run.stdout.contains(OWN_TERMS) && !run.stderr.contains(OWN_TERMS), "{claim}");
    }
}

#[test]
fn an_audit_on_the_files_own_terms_says_so() {
    for claim in
        [json!({"ball": 0.5}), json!({"ball": 0.5, "track": true}), json!({"tolerance": "10m"})]
    {
        let run = plugged_tube(claim.clone()).forge("audit model.glb --csv -").says(OWN_TERMS);
        let rows = run.rows_where("check", "phantom");
        assert!(
            rows.iter().any(|row| row.text("context").contains(OWN_TERMS)),
            "{claim}: {rows:?}"
        );
    }
    let plain = Sandbox::with(&solids::house_solid()).forge("audit model.glb --csv -");
    assert!(!plain.stdout.contains(OWN_TERMS) && !plain.stderr.contains(OWN_TERMS));
}

#[track_caller]
fn assert_sampled(run: &Run, checks: &[&str], is_sampled: bool) {
    for check in checks {
        let rows = run.rows_where("check", check);
        assert!(!rows.is_empty(), "no {check} in:\n{}", run.stdout);
        for row in rows {
            assert_eq!(row.text("context").contains("sampled"), is_sampled, "{row:?}");
        }
    }
}

#[test]
fn a_props_rows_say_which_are_sampled() {
    let sandbox = Sandbox::with(&art(&props::plate()));
    sandbox.cook("--body dynamic");
    let run = sandbox.forge("audit out --csv -");
    assert_sampled(&run, &["opening", "drop"], true);
    assert_sampled(&run, &["phantom", "missing", "filled"], false);
}

#[test]
fn a_tracks_rows_say_that_they_are_sampled() {
    let sandbox = Sandbox::with(&art(&track::straight()));
    sandbox.cook("--shape track --ball 0.1");
    assert_sampled(&sandbox.forge("audit out --csv -"), &["floor", "roll"], true);
}

#[test]
fn an_avatars_clipping_says_that_it_is_sampled() {
    let sandbox = Sandbox::new();
    sandbox.write("a.vrm", Figure::default().vrm1().glb());
    assert_sampled(&sandbox.forge("audit a.vrm --pose look-down --csv -"), &["clipping"], true);
}

#[test]
fn a_thin_gap_in_a_collider_is_bounded_in_few_cells() {
    let gap = 4e-4;
    let halves = [-0.25, 0.25].map(|y| props::cuboid(dvec3(1.0, 0.5 - gap, 1.0), DVec3::Y * y));
    let mut scene = art(&props::joined(halves));
    let whole = props::cuboid(dvec3(1.0, 1.0 - gap, 1.0), DVec3::ZERO);
    scene.json["nodes"][0]["extensions"] = scene.mesh_collider(&whole, true);
    let run = Sandbox::with(&scene).forge("audit model.glb --tolerance 0.21mm --csv -").exits(0);
    let filled = run.row("check", "filled");
    assert_near(filled.number("value"), gap / 2.0, 1e-5);
    assert!(filled.number("samples") < 10_000.0);
}
