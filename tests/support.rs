//! A scratch project in which to run forge.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use forge_asset::Asset;
use forge_asset::measure::Collision;
use forge_fixtures::Scene;
use forge_fixtures::oracle::{File, Soup};
use forge_formats::{Imported, NoFiles};
use forge_geometry::Surface;
use glam::DVec3;
use tempfile::TempDir;

pub struct Sandbox(TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Debug)]
pub struct Row(BTreeMap<String, String>);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Holds the scene as `model.glb`.
    pub fn with(scene: &Scene) -> Self {
        let sandbox = Self::new();
        sandbox.write("model.glb", scene.glb());
        sandbox
    }

    pub fn holding(files: Vec<(&str, Vec<u8>)>) -> Self {
        let sandbox = Self::new();
        files.into_iter().for_each(|(name, bytes)| sandbox.write(name, bytes));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("CI").env_remove("MAKEFLAGS");
        command
    }

    /// Arguments are split at spaces.
    pub fn forge(&self, args: &str) -> Run {
        Run::from(self.command(FORGE).args(args.split(' ')).output().unwrap())
    }

    pub fn asset(&self, name: &str) -> Imported {
        Imported::from_gltf(&self.read(name), &NoFiles).unwrap()
    }

    /// The file as the oracle reads it.
    pub fn oracle(&self, name: &str) -> File {
        File::read(&self.read(name))
    }

    /// As [`Self::cook`], but read by the oracle.
    pub fn cook_for_oracle(&self, flags: &str) -> File {
        self.cook(flags);
        self.oracle("out/model.glb")
    }

    /// Cooks `model.glb`, and checks that the result passes its audit.
    pub fn cook(&self, flags: &str) -> Imported {
        self.forge(format!("cook model.glb -o out {flags}").trim()).exits(0);
        self.forge("audit out").exits(0);
        self.asset("out/model.glb")
    }
}

pub const FORGE: &str = env!("CARGO_BIN_EXE_forge");

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}", self.stderr);
        assert!(!self.stderr.contains("panicked"), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` in:\n{}", self.stderr);
        self
    }

    /// Standard output as a table.
    pub fn rows(&self) -> Vec<Row> {
        csv::Reader::from_reader(self.stdout.as_bytes())
            .deserialize()
            .map(|row| Row(row.unwrap()))
            .collect()
    }

    /// The rows whose `column` holds `value`.
    pub fn rows_where(&self, column: &str, value: &str) -> Vec<Row> {
        self.rows().into_iter().filter(|row| row.text(column) == value).collect()
    }

    #[track_caller]
    pub fn row(&self, column: &str, value: &str) -> Row {
        let mut rows = self.rows_where(column, value);
        assert_eq!(rows.len(), 1, "rows with {column} = {value} in:\n{}", self.stdout);
        rows.remove(0)
    }
}

impl Row {
    pub fn text(&self, column: &str) -> &str {
        &self.0[column]
    }

    #[track_caller]
    pub fn number(&self, column: &str) -> f64 {
        self.text(column).parse().unwrap()
    }

    pub fn point(&self) -> DVec3 {
        DVec3::new(self.number("x"), self.number("y"), self.number("z"))
    }
}

/// All the asset's colliders, in world space.
pub fn collider_surface(asset: &Asset) -> Surface {
    Collision::of(asset.colliders.iter().map(|c| (&c.shape, c.world)), 1e-2).surface().clone()
}

/// The radius of the largest ball that can go straight from one point to the other.
pub fn clearance(surface: &Surface, from: DVec3, to: DVec3) -> f64 {
    Soup::from_iter(surface.triangles().iter().map(|triangle| triangle.0)).clearance(from, to)
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, within: f64) {
    assert!((value - expected).abs() <= within, "{value} is not within {within} of {expected}");
}
