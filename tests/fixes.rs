//! A finding's fix works: each test does what it says, and audits again.

use std::collections::BTreeSet;

use forge_fixtures::{Scene, characters, levels, props, robots, track};
use forge_geometry::Mesh;

use crate::support::Sandbox;

/// Of the rows that fail. There must be some.
#[track_caller]
fn fixes(sandbox: &Sandbox, arguments: &str) -> BTreeSet<String> {
    let run = sandbox.forge(format!("audit --csv - {arguments}").trim()).exits(1);
    run.rows_where("verdict", "fail").iter().map(|row| row.text("fix").to_owned()).collect()
}

/// The flags that a fix quotes first.
#[track_caller]
fn flags_in(fix: &str) -> &str {
    let quoted = fix.split('`').nth(1).unwrap_or_else(|| panic!("no flags in: {fix}"));
    quoted.trim_start_matches("forge cook").trim()
}

fn cook(sandbox: &Sandbox, flags: &str) {
    sandbox.forge(format!("cook model.glb -o out {flags}").trim()).exits(0);
}

#[test]
fn an_authored_collider_is_cured_by_the_cook_that_its_fix_names() {
    let authored = |art: &Mesh, collider: &Mesh| track::with_collider("Art", art, collider);
    for (art, collider, terms) in [
        (props::scan(2000), props::cube(), "--tolerance 0.1%"),
        (track::funnel(), track::straight(), "--ball 0.1"),
        (
            levels::doorway(0.9, 2.0),
            levels::doorway(0.5, 2.0),
            "--walker 0.3x1.7 --step-height 0.1",
        ),
    ] {
        let sandbox = Sandbox::with(&Scene::of("Art", &art));
        sandbox.write("authored.glb", authored(&art, &collider).glb());
        for fix in fixes(&sandbox, &format!("authored.glb {terms}")) {
            assert!(fix.contains("delete it and run `forge cook"), "{fix}");
            cook(&sandbox, flags_in(&fix));
            sandbox.forge(&format!("audit out {terms}")).exits(0);
        }
    }
}

#[test]
fn a_cooked_collider_gets_the_flags_that_its_cook_lacked() {
    for (art, cooked_with, terms) in [
        (props::scan(2000), "--tolerance 2%", "--tolerance 0.1%"),
        (props::scan(2000), "--triangles 50", "--tolerance 0.1%"),
        (track::bend(24, 1.5, 0.0), "--tolerance 4cm", "--ball 0.1 --tolerance 1mm"),
    ] {
        let sandbox = Sandbox::with(&Scene::of("Art", &art));
        cook(&sandbox, cooked_with);
        for fix in fixes(&sandbox, &format!("out {terms}")) {
            assert_eq!(fix.contains("a limit"), cooked_with.contains("triangles"), "{fix}");
            cook(&sandbox, flags_in(&fix));
            sandbox.forge(&format!("audit out {terms}")).exits(0);
        }
    }
}

#[test]
fn an_audit_that_lacks_the_cooks_ball_is_told_so() {
    let sandbox = Sandbox::with(&Scene::of("Tube", &props::tube()));
    cook(&sandbox, "--shape convex --tolerance 5mm --ball 0.3");
    for fix in fixes(&sandbox, "out --tolerance 5mm") {
        assert!(fix.contains("give the audit that too"), "{fix}");
        sandbox.forge(&format!("audit out --tolerance 5mm {}", flags_in(&fix))).exits(0);
    }
}

#[test]
fn no_cook_is_offered_for_a_step_in_the_art() {
    let sandbox = Sandbox::with(&track::row(&[0.0, 0.02]));
    cook(&sandbox, "--shape track --ball 0.1");
    let fix = "the art has this step or gap too: move the two pieces flush";
    assert_eq!(fixes(&sandbox, "out"), [fix.to_owned()].into());
}

#[test]
fn a_robots_shapes_need_not_be_deleted_first() {
    let sandbox = Sandbox::holding(robots::arm());
    for fix in fixes(&sandbox, "arm/arm.xml") {
        assert!(fix.contains("run `forge cook`") && !fix.contains("delete"), "{fix}");
    }
    sandbox.forge("cook arm/arm.xml -o out").exits(0);
    sandbox.forge("audit out").exits(0);
}

#[test]
fn art_without_a_collider_is_offered_a_cook_on_the_audits_terms() {
    let sandbox = Sandbox::with(&Scene::of("Art", &track::bend(24, 1.5, 0.0)));
    let run = sandbox.forge("audit model.glb --csv - --ball 0.1").exits(1);
    assert_eq!(run.rows().len(), 2);
    for row in run.rows() {
        assert!(row.text("fix").ends_with("run `forge cook --shape track --ball 0.1`"), "{row:?}");
    }
}

#[test]
fn more_hitboxes_are_offered_only_where_their_number_was_the_limit() {
    let sandbox = Sandbox::with(&characters::walker());
    for (flags, is_limited) in [("--shape bones", false), ("--shape bones --hulls 4", true)] {
        cook(&sandbox, flags);
        let fixes = fixes(&sandbox, "out --tolerance 1mm");
        assert!(fixes.iter().all(|fix| fix.contains("`hulls`") == is_limited), "{fixes:?}");
    }
}

#[test]
fn a_budget_that_is_far_too_low_is_named_by_the_cook() {
    let sandbox = Sandbox::with(&Scene::of("Mug", &props::mug()));
    for (hulls, is_poor) in [(1, true), (12, false)] {
        let run = sandbox.forge(&format!("cook model.glb -o out --hulls {hulls}")).exits(0);
        assert_eq!(run.stderr.contains("over a tenth of its size"), is_poor, "{}", run.stderr);
    }
}
