//! Timing, the corpus, and runs of the binary.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use forge_asset::Asset;
use wait4::Wait4;

/// The least of several wall times in seconds, and the last result.
pub fn fastest<T>(runs: usize, mut job: impl FnMut() -> T) -> (f64, T) {
    let mut timed = || {
        let start = Instant::now();
        let result = std::hint::black_box(job());
        (start.elapsed().as_secs_f64(), result)
    };
    let first = timed();
    (1..runs).map(|_| timed()).fold(first, |best, next| (best.0.min(next.0), next.1))
}

/// A file or folder of the corpus. Says so if it is not there.
pub fn corpus(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("FORGE_CORPUS").map(|folder| PathBuf::from(folder).join(name));
    let path = path.filter(|path| path.exists());
    if path.is_none() {
        println!("not measured: {name} is not in FORGE_CORPUS");
    }
    path
}

pub fn no_files(path: &str) -> Result<Vec<u8>> {
    bail!("{path} is not read by benchmarks")
}

pub fn import(bytes: &[u8]) -> Result<Asset> {
    Asset::import(bytes, &no_files)
}

pub struct Usage {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_mib: f64,
}

/// Runs the real binary, which must succeed.
pub fn forge(args: &[&dyn AsRef<OsStr>]) -> Result<Usage> {
    let start = Instant::now();
    let mut command = Command::new(env!("CARGO_BIN_EXE_forge"));
    let ended = command.args(args).arg("--quiet").stdout(Stdio::null()).spawn()?.wait4()?;
    ensure!(ended.status.success(), "{command:?} failed");
    Ok(Usage {
        wall_seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        peak_mib: ended.rusage.maxrss as f64 / f64::from(1 << 20),
    })
}

/// A ratio beside its target.
pub fn at_most(value: f64, target: f64) -> String {
    format!("{value:.2} (at most {target}: {})", if value <= target { "met" } else { "MISSED" })
}
