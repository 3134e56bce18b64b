//! Whole levels, whose cost should follow their unique geometry. All on every core, by the real binary.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;
use forge_fixtures::{Scene, levels, props};

use crate::harness::{Usage, at_most, corpus, forge};

pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let bench = Bench(folder.path());
    bench.copies()?;
    bench.shared_accessors()?;
    bench.report()?;
    bench.open_ground()?;
    bench.instances()?;
    bench.growth()
}

struct Bench<'a>(&'a Path);

impl Bench<'_> {
    fn cooked(&self) -> PathBuf {
        self.0.join("cooked")
    }

    fn cook(&self, scene: &Scene, flags: &[&str]) -> Result<Usage> {
        let source = self.0.join("level.glb");
        std::fs::write(&source, scene.glb())?;
        let cooked = self.cooked();
        let mut args: Vec<&dyn AsRef<OsStr>> = vec![&"cook", &source, &"--force", &"-o", &cooked];
        args.extend(flags.iter().map(|flag| flag as &dyn AsRef<OsStr>));
        forge(&args)
    }

    /// Of the last cook.
    fn audit(&self) -> Result<Usage> {
        forge(&[&"audit", &self.cooked()])
    }

    fn copies(&self) -> Result<()> {
        let audit = |count: usize| -> Result<f64> {
            self.cook(&levels::scattered(&[props::scan(5000)], count), &[])?;
            Ok(self.audit()?.wall_seconds)
        };
        let [few, many] = [audit(10)?, audit(1000)?];
        println!("audit of 1,000 copies: {many:.2} s; to that of 10: {}", at_most(many / few, 3.0));
        Ok(())
    }

    fn shared_accessors(&self) -> Result<()> {
        if let Some(source) = corpus("khronos/MetalRoughSpheresNoTextures") {
            let cook = forge(&[&"cook", &source, &"-o", &self.0.join("spheres")])?;
            println!("cook of meshes that share accessors: {:.2} s", cook.wall_seconds);
        }
        Ok(())
    }

    fn report(&self) -> Result<()> {
        self.cook(&Scene::of("Crown", &levels::foliage(20_000)), &[])?;
        let plain = self.audit()?.wall_seconds;
        let page = self.0.join("report.html");
        let drawn = forge(&[&"audit", &self.cooked(), &"--html", &page])?.wall_seconds;
        println!(
            "--html on 20,000 leaf cards: {drawn:.2} s; to the audit alone: {}",
            at_most(drawn / plain, 2.0)
        );
        Ok(())
    }

    fn open_ground(&self) -> Result<()> {
        for side in [50.0, 500.0] {
            let floor = Scene::of("Floor", &levels::sheet([0.0, side], [0.0, side], 0.0));
            let cook = self.cook(&floor, &["--ball", "0.2"])?;
            let peak = cook.peak_mib.max(self.audit()?.peak_mib);
            println!(
                "--ball 0.2 on a floor of {side} m, cook or audit, in MiB: {}",
                at_most(peak, 190.0)
            );
        }
        Ok(())
    }

    fn instances(&self) -> Result<()> {
        let cook = self.cook(&levels::gpu_instanced(&props::cube(), 900_000), &[])?;
        println!(
            "cook of 900,000 instances: {:.1} s; in MiB: {}",
            cook.wall_seconds,
            at_most(cook.peak_mib, 2048.0)
        );
        Ok(())
    }

    fn growth(&self) -> Result<()> {
        let level = |times: usize| -> Result<[Usage; 2]> {
            let meshes = levels::distinct_meshes(200 * times, 5000);
            let cook = self.cook(&levels::scattered(&meshes, 20_000 * times), &[])?;
            Ok([cook, self.audit()?])
        };
        for ((job, small), large) in ["cook", "audit"].into_iter().zip(level(1)?).zip(level(10)?) {
            println!(
                "{job} of 20,000 instances, 200 meshes, 1 M triangles: {:.1} s on {:.1} cores, {:.0} MiB",
                small.wall_seconds,
                small.cpu_seconds / small.wall_seconds,
                small.peak_mib
            );
            println!(
                "  ten times that: time {}, memory {}",
                at_most(large.wall_seconds / small.wall_seconds, 12.0),
                at_most(large.peak_mib / small.peak_mib, 12.0)
            );
        }
        Ok(())
    }
}
