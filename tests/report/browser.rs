//! Opens a report in headless Chromium.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use crate::support::Sandbox;

const FLAGS: &str = "--headless --no-sandbox --enable-unsafe-swiftshader --enable-logging=stderr \
                     --window-size=1300,900 --disable-background-networking";

pub struct Visit<'a> {
    pub width: u32,
    /// With its `#`.
    pub address: &'a str,
}

impl Visit<'_> {
    pub const PLAIN: Self = Self { width: 1200, address: "" };

    /// What `steps`, the body of an async function with the helpers of `probe.js`, returns on `report.html`.
    /// The page must raise no error, and fetch nothing.
    #[track_caller]
    pub fn run(&self, sandbox: &Sandbox, steps: &str) -> Value {
        let helpers = include_str!("probe.js");
        let probe = format!("<script>{helpers}probe(async () => {{{steps}}})</script><title>");
        sandbox.write("probed.html", sandbox.text("report.html").replacen("<title>", &probe, 1));
        // A window cannot be as narrow as a phone, and a frame can.
        let Self { width, address } = self;
        let frame =
            format!("<iframe src='probed.html{address}' width={width} height=750></iframe>");
        sandbox.write("frame.html", frame);

        let profile = tempfile::tempdir().unwrap();
        let program = std::env::var("FORGE_CHROMIUM").unwrap_or("chromium".into());
        let mut command = sandbox.command(&program);
        command.args(FLAGS.split(' ')).arg(format!("--user-data-dir={}", profile.path().display()));
        let started = command.arg("frame.html").stderr(Stdio::piped()).spawn();
        let mut browser = started.expect("Chromium is needed");
        let log = BufReader::new(browser.stderr.take().unwrap());
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let lines = log.lines().map_while(Result::ok);
            lines.filter(|line| line.contains("SEEN ")).for_each(|line| drop(sender.send(line)))
        });
        let line = receiver.recv_timeout(Duration::from_secs(180));
        browser.kill().and_then(|()| browser.wait()).unwrap();

        let line = line.expect("the page never finished");
        let packed = line.split_once("SEEN ").unwrap().1.split(' ').next().unwrap();
        let mut result: Value =
            serde_json::from_slice(&BASE64_STANDARD.decode(packed).unwrap()).unwrap();
        assert_eq!(result["problems"].to_string(), "[]");
        result["seen"].take()
    }
}
