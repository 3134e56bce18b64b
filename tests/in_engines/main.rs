//! Cooks generated assets, and checks what Godot 4, MuJoCo, PyBullet, Rapier and PhysX make of them. `make test-engines`
//! installs them, and names two programs in `GODOT` and `MUJOCO_PYTHON`.

mod bullet;
mod godot;
mod mujoco;
mod node;
#[expect(dead_code, reason = "the end-to-end tests use the rest")]
#[path = "../support.rs"]
mod support;

use std::process::Command;

use support::{Run, Sandbox};

/// The program that the environment variable names, to be run in the sandbox.
fn engine(variable: &str, sandbox: &Sandbox) -> Command {
    let program = std::env::var(variable)
        .unwrap_or_else(|_| panic!("{variable} is not set; run `make test-engines`"));
    // A relative path starts where the tests do. A bare name is for the search path.
    let is_path = program.contains(std::path::is_separator);
    let absolute = std::path::absolute(&program).unwrap();
    sandbox.command(if is_path { absolute.to_str().unwrap() } else { &program })
}

fn run(command: &mut Command) -> Run {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Run::from(output)
}
