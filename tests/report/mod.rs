//! The HTML report, in headless Chromium.

mod browser;

use forge_fixtures::{Scene, props, track};
use serde_json::{Value, json};

use crate::support::Sandbox;
use browser::Visit;

/// Has these samples in the folder `in`.
fn with_samples(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, bytes) in forge_fixtures::samples() {
        if names.iter().any(|wanted| name.starts_with(wanted)) {
            sandbox.write(&format!("in/{}", name.split_once('/').unwrap().1), bytes);
        }
    }
    sandbox
}

fn report_on(names: &[&str], flags: &str) -> Sandbox {
    let sandbox = with_samples(names);
    sandbox.forge(format!("audit in --html report.html {flags}").trim()).exits(1);
    sandbox
}

fn has(seen: &Value, text: &str) -> bool {
    seen.as_str().unwrap().contains(text)
}

fn count(seen: &Value) -> u64 {
    seen.as_u64().unwrap()
}

#[test]
fn names_stay_text_and_an_error_has_the_terminals_words() {
    const NAME: &str = "</script><img src=x>&#";
    let sandbox = Sandbox::new();
    let [(_, art, collider), ..] = track::faulty();
    sandbox.write("in/track.glb", track::with_collider(NAME, &art, &collider).glb());
    sandbox.write("in/empty.glb", "");
    let run = sandbox.forge("audit in --html report.html").exits(2);
    assert!(sandbox.text("report.html").contains("three.js authors"));

    let seen = Visit::PLAIN.run(
        &sandbox,
        "
        const [error, headline] = [text('.error'), one('#headline').className];
        await click(link('asset', 'track.glb'));
        return { error, headline, heading: text('h2'), gone: text('.gone') };",
    );
    run.says(&format!("error: {}\n", seen["error"].as_str().unwrap()));
    assert!(has(&seen["heading"], NAME) && seen["gone"] == "", "{seen}");
    assert_eq!(seen["headline"], "critical");
}

#[test]
fn an_asset_opens_whole_and_the_controls_go_to_the_fault_and_back() {
    let sandbox = report_on(&["faulty/wall"], "");
    for width in [1200, 390] {
        let seen = Visit { width, ..Visit::PLAIN }.run(&sandbox, "
            const opened = pixels();
            await click(one('#fault'));
            const close = pixels();
            await click(one('#fit'));
            const parts = ['#list', '#finding', '#view', '#key', '#fit', '#check'];
            const boxes = parts.map((it) => one(it).getBoundingClientRect());
            const areUsable = boxes.every((it) => it.left >= 0 && it.right <= innerWidth && it.height > 15);
            const overflows = document.documentElement.scrollWidth > innerWidth;
            const view = Math.min(boxes[2].width, boxes[2].height);
            return { opened, close, again: pixels(), key: text('#key'), areUsable, overflows, view };");
        let opened = &seen["opened"];
        assert!(opened["onBorder"] == 0 && count(&opened["drawn"]) > 4000, "{seen}");
        assert!(count(&opened["red"]) > 100, "{seen}");
        assert!(count(&seen["close"]["drawn"]) > count(&opened["drawn"]), "{seen}");
        assert_eq!(&seen["again"], opened);
        assert!(["collider", "mm too large", "worst point"].iter().all(|it| has(&seen["key"], it)));
        assert!(seen["areUsable"] == true && seen["overflows"] == false, "{seen}");
        assert!(seen["view"].as_f64() > Some(300.0), "{seen}");
    }
}

#[test]
fn filled_air_is_drawn_and_its_marker_is_small_and_dimmed_behind_art() {
    let sandbox = report_on(&["faulty/corridor"], "");
    let seen = Visit::PLAIN.run(
        &sandbox,
        "
        await click(link('finding', 'filled'));
        const marker = () => [one('#marker').offsetWidth, getComputedStyle(one('#marker')).opacity];
        const air = pixels().violet;
        viewer.flyTo(new THREE.Vector3(0.1, 30, 0).add(viewer.fault.point), viewer.fault.point, 0);
        const behind = marker();
        await click(one('#art'));
        return { air, behind, bare: marker(), key: text('#key') };",
    );
    assert!(count(&seen["air"]) > 20 && has(&seen["key"], "air that a collider fills"), "{seen}");
    assert_eq!([&seen["behind"], &seen["bare"]], [&json!([12, "0.5"]), &json!([12, "1"])]);
}

#[test]
fn filters_keep_badges_true_and_the_address_keeps_both_them_and_the_finding() {
    let sandbox = report_on(&["faulty/wall", "faulty/funnel"], "");
    let state = "const state = () => [one('#verdict').value, text('#finding')];";
    let seen = Visit::PLAIN.run(
        &sandbox,
        &format!(
            "{state}
        await click(link('asset', 'wall.glb'));
        await filter('#verdict', 'pass');
        const badges = all('.asset .badge').map((it) => it.textContent);
        await click(link('finding', 'hull_size'));
        const focused = document.activeElement.closest('tr').className;
        const [chosen, address] = [state(), location.hash];
        await click(link('finding', 'missing'));
        await filter('#verdict', 'fail');
        history.back();
        while (location.hash !== address) await pause();
        await settled();
        return {{ badges, focused, chosen, address, back: state() }};"
        ),
    );
    assert!(seen["badges"].as_array().unwrap().iter().all(|it| it != "pass"), "{seen}");
    assert_eq!(seen["focused"], "finding chosen");
    assert!(seen["chosen"][0] == "pass" && has(&seen["chosen"][1], "hull_size"), "{seen}");
    assert_eq!(seen["back"], seen["chosen"]);

    // A new file changes every rank.
    let visit = Visit { address: seen["address"].as_str().unwrap(), ..Visit::PLAIN };
    sandbox.write("in/bare.glb", Scene::of("Cube", &props::cube()).glb());
    sandbox.forge("audit in --html report.html").exits(1);
    assert_eq!(visit.run(&sandbox, &format!("{state} return state();")), seen["chosen"]);
    sandbox.remove("in/wall.glb");
    sandbox.forge("audit in --html report.html").exits(1);
    assert!(has(&visit.run(&sandbox, "return text('.gone');"), "does not have the finding"));
}

#[test]
fn each_finding_of_an_avatar_has_its_own_frame_and_chain() {
    let sandbox = report_on(&["avatars/figure.vrm"], "");
    let seen = Visit::PLAIN.run(&sandbox, "
        const seen = [];
        for (const finding of shown.asset.findings.filter((it) => it.check === 'clipping')) {
          location.hash = addressOf(shown.asset, finding);
          await settled();
          const { chain, point } = shown.focus;
          const { array } = viewer.art.children[0].geometry.attributes.position;
          const gap = (_, vertex) => Math.hypot(...point.map((at, axis) => at - array[3 * vertex + axis]));
          const gaps = shown.picture.figure.chains.map((own, vertex) => point && chain.indices.includes(own) ? gap(own, vertex) : 1);
          const toClipped = chain.clipped.map((sample) => Math.hypot(...sample.map((at, axis) => at - point[axis])));
          seen.push({ context: finding.context, note: text('#note'), toVertex: point ? Math.min(...gaps) : 0,
            gap: toClipped.length ? Math.min(...toClipped) : 0, ...pixels() });
        }
        return seen;");
    let findings = seen.as_array().unwrap();
    assert!(findings.len() > 3 && count(&findings[0]["orange"]) > 0, "{seen}");
    for finding in findings {
        let frame = finding["note"].as_str().unwrap().trim_end_matches('.');
        assert!(frame.contains("frame") && has(&finding["context"], frame), "{finding}");
        assert!(
            finding["gap"].as_f64() < Some(1e-3),
            "the point is one of its chain's samples: {finding}"
        );
        assert!(
            finding["toVertex"].as_f64() < Some(0.1),
            "it is on a face of its chain: {finding}"
        );
    }
}

#[test]
fn each_finding_of_a_track_has_the_section_at_its_place() {
    let sandbox = report_on(&["faulty/funnel"], "--ball 0.1");
    let seen = Visit::PLAIN.run(&sandbox, "
        await click(link('finding', 'wall'));
        const labels = all('#charts text').map((it) => it.textContent);
        const strokes = one('#charts path.art').getAttribute('d').split('M').length - 1;
        return { strokes, context: text('.context'), title: text('figcaption'), labels, key: text('#charts .key') };");
    let place = seen["title"].as_str().unwrap().split_once("section ").unwrap().1;
    assert!(has(&seen["context"], &format!("lane 1 {place}")), "{seen}");
    for label in ["across the lane (mm)", "along the lane (m)", "over the floor (mm)", "0"] {
        assert!(seen["labels"].as_array().unwrap().contains(&label.into()), "{seen}");
    }
    assert_eq!(seen["key"], "artcolliderthis finding");
    assert!(place == "at 1.000 m" && count(&seen["strokes"]) >= 8, "at the lane's end: {seen}");
}

#[test]
fn going_to_an_opening_looks_through_it_at_what_blocks_it() {
    let sandbox = with_samples(&["props/tube"]);
    sandbox.forge("cook in -o out --hulls 1").exits(0);
    sandbox.forge("audit out --tolerance 5mm --html report.html").exits(1);
    let seen = Visit::PLAIN.run(&sandbox, "
        await click(link('finding', 'opening'));
        await click(one('#fault'));
        const look = viewer.camera.getWorldDirection(new THREE.Vector3());
        return { along: Math.abs(look.y), isHidden: one('#marker').matches('.behind'), red: pixels().red };");
    assert!(seen["along"].as_f64() > Some(0.99) && seen["isHidden"] == false, "{seen}");
    assert!(count(&seen["red"]) > 50, "{seen}");
}

#[test]
fn on_a_phone_what_is_opened_comes_into_view() {
    let sandbox = report_on(&["faulty"], "");
    let seen = Visit { width: 390, ..Visit::PLAIN }.run(
        &sandbox,
        "
        await click(link('asset', 'wall.glb'));
        scrollTo(0, 0);
        await click(link('finding', 'opening'));
        await pause();
        const [finding, view] = ['#finding', '#view'].map((it) => one(it).getBoundingClientRect());
        return finding.top >= -1 && view.bottom <= innerHeight;",
    );
    assert_eq!(seen, true);
}

#[test]
fn the_walker_hitboxes_robots_and_hulls_have_their_pictures() {
    let sandbox = with_samples(&["faulty/hallway", "robots/arm", "characters", "props/mug"]);
    sandbox.forge("cook in/walker.glb -o out --shape bones").exits(0);
    sandbox.forge("cook in/mug.glb -o out --hulls 12").exits(0);
    sandbox.write("forge.toml", "[[rule]]\nfiles = 'hallway.glb'\nwalker = '0.3x1.7'");
    sandbox.forge("audit out in/hallway.glb in/arm/arm.xml --html report.html").exits(1);
    let seen = Visit::PLAIN.run(&sandbox, "
        const look = () => ({ ...pixels(), key: text('#key'), note: text('#note'), count: text('#hull-count') });
        await click(link('asset', 'hallway'));
        await click(link('finding', 'walk'));
        const walker = look();
        await click(link('asset', 'arm.xml'));
        const robot = look();
        await click(link('asset', 'walker.glb'));
        const hitboxes = look();
        await click(link('asset', 'mug'));
        await click(one('#hulls'));
        return { walker, robot, hitboxes, mug: look() };");
    assert!(
        count(&seen["walker"]["yellow"]) > 20 && has(&seen["walker"]["key"], "walker"),
        "{seen}"
    );
    assert!(count(&seen["robot"]["red"]) > 0 && seen["robot"]["onBorder"] == 0, "{seen}");
    assert!(has(&seen["hitboxes"]["note"], "worst frame"), "{seen}");
    assert!(count(&seen["hitboxes"]["drawn"]) > 1000, "{seen}");
    assert!(has(&seen["mug"]["count"], "(12)") && count(&seen["mug"]["hues"]) >= 4, "{seen}");
}

#[test]
fn rows_follow_the_chosen_check_and_subject_and_keys_reach_and_turn_the_view() {
    let sandbox = report_on(&["faulty/wall", "faulty/funnel"], "");
    let seen = Visit::PLAIN.run(&sandbox, "
        await filter('#check', 'missing');
        const rows = all('.asset').map((it) => it.textContent);
        await filter('#check', '');
        await filter('#search', 'no such subject');
        const none = all('.asset').length;
        await filter('#search', '');
        const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
        const before = viewer.camera.position.clone();
        ['v', 'ArrowLeft'].forEach(press);
        return { rows, none, focused: document.activeElement.id, moved: viewer.camera.position.distanceTo(before) };");
    assert!(seen["rows"].as_array().unwrap().iter().all(|it| has(it, "missing")), "{seen}");
    assert!(seen["none"] == 0 && seen["focused"] == "view", "{seen}");
    assert!(seen["moved"].as_f64().unwrap() > 0.01, "{seen}");
}

#[test]
fn a_bare_model_is_not_painted_and_a_crate_in_a_large_level_is_drawn_exactly() {
    let sandbox = Sandbox::new();
    sandbox.write("in/bare.glb", Scene::of("Cube", &props::cube()).glb());
    let mut level = Scene::of(
        "Ground-col",
        &forge_fixtures::levels::sheet([-250.0, 250.0], [-250.0, 250.0], -0.5),
    );
    level.art("Crate", &props::cube());
    level.art("UCX_Crate", &props::cuboid(glam::DVec3::splat(1.046), glam::DVec3::ZERO));
    sandbox.write("in/level.glb", level.glb());
    sandbox.forge("audit in --html report.html").exits(1);
    let seen = Visit::PLAIN.run(
        &sandbox,
        "
        await click(link('asset', 'bare.glb'));
        const key = text('#key');
        await filter('#search', 'crate');
        const files = all('.asset').length;
        await click(link('asset', 'level.glb'));
        return { key, files, reach: new THREE.Box3().setFromObject(viewer.collider).max.x };",
    );
    assert!(
        has(&seen["key"], "no collider") && !has(&seen["key"], "too small") && seen["files"] == 1,
        "{seen}"
    );
    assert!((seen["reach"].as_f64().unwrap() - 0.523).abs() < 5e-4, "{seen}");
}
