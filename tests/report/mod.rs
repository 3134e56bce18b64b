//! The HTML report, in headless Chromium.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use forge_fixtures::avatar::Figure;
use forge_fixtures::track;
use serde_json::Value;

use crate::support::Sandbox;

const NAME: &str = "</script><img src=x>";

/// What `probe.js` saw.
fn browse(sandbox: &Sandbox, page: &str) -> Value {
    let probe = format!("<title>probe</title><script>{}</script><title>", include_str!("probe.js"));
    sandbox.write("probed.html", sandbox.text(page).replacen("<title>", &probe, 1));
    let flags = "--headless --no-sandbox --enable-unsafe-swiftshader --enable-logging=stderr --window-size=1200,800 \
                 --disable-background-networking --user-data-dir=profile probed.html";
    let program = std::env::var("FORGE_CHROMIUM").unwrap_or("chromium".into());
    let mut browser = sandbox
        .command(&program)
        .args(flags.split(' '))
        .stderr(Stdio::piped())
        .spawn()
        .expect("Chromium is needed");
    let log = BufReader::new(browser.stderr.take().unwrap());
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        log.lines()
            .map_while(Result::ok)
            .filter(|line| line.contains("SEEN "))
            .for_each(|line| drop(sender.send(line)))
    });
    let line = receiver.recv_timeout(std::time::Duration::from_secs(180));
    browser.kill().and_then(|()| browser.wait()).unwrap();
    let line = line.expect("the page never finished");
    serde_json::from_slice(
        &BASE64_STANDARD
            .decode(line.split_once("SEEN ").unwrap().1.split(' ').next().unwrap())
            .unwrap(),
    )
    .unwrap()
}

#[test]
fn the_report_shows_each_fault_offline_and_keeps_names_as_text() {
    let sandbox = Sandbox::new();
    let [(_, art, collider), ..] = track::faulty();
    sandbox.write("in/track.glb", track::with_collider(NAME, &art, &collider).glb());
    sandbox.write("in/avatar.vrm", Figure::default().vrm1().glb());
    sandbox.write("in/empty.glb", "");
    sandbox.forge("audit in --ball 0.1 --html report.html").exits(2);
    assert!(sandbox.text("report.html").contains("three.js authors"));

    let seen = browse(&sandbox, "report.html");
    assert_eq!(
        (seen["problems"].to_string().as_str(), &seen["requests"], &seen["images"]),
        ("[]", &0.into(), &0.into())
    );
    let has = |asset: &Value, key: &str, text: &str| asset[key].as_str().unwrap().contains(text);
    let [empty, track, avatar] = &seen["assets"].as_array().unwrap()[..] else { panic!("{seen}") };
    assert!(has(empty, "heading", "not-evaluable empty.glb"), "{seen}");
    assert!(
        has(track, "heading", NAME) && has(track, "chosen", NAME) && track["charts"] == 4,
        "{seen}"
    );
    assert!(has(avatar, "chosen", "clipping") && has(avatar, "note", "frame"), "{seen}");
    for asset in [track, avatar] {
        assert!(asset["drawn"].as_u64() > Some(200) && asset["red"].as_u64() > Some(0), "{seen}");
    }
    assert_eq!(seen["filtered"], 1);
}
