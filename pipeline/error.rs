//! Why something could not be done, and to which file.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

use crate::remedies;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Error {
    /// From the outermost in: a model, a file that it needs, a line of forge.toml.
    pub place: Vec<String>,
    pub cause: Cause,
}

/// Each text says what is wrong and what to do.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    /// A mistake in forge.toml.
    #[error("{0}")]
    Config(String),

    #[error("name a model or a folder, or list `inputs` in forge.toml")]
    NoInputs,
    #[error("it holds no {extensions} file")]
    NoModelInFolder { extensions: String },
    #[error(
        "it is no VRM avatar and has no hitboxes, so it cannot play a --clip; leave that out, or cook it with --shape bones"
    )]
    PlaysNoClips,
    #[error(
        "no model that was found is a VRM avatar or has hitboxes, so none can play a --clip; leave that out"
    )]
    NonePlaysClips,
    #[error("no file that was found could be read as a model")]
    NoReadableModel,
    #[error("{0}")]
    Search(walkdir::Error),
    /// A model or a clip cannot be read.
    #[error("{}{}", .0, remedies::of_asset(.0))]
    Import(forge_asset::Error),

    #[error("name the output folder with -o, or set `output` in forge.toml")]
    NoOutput,
    #[error("{0} is a file; -o takes a folder")]
    OutputIsFile(PathBuf),
    #[error("{0} is an input, and is never overwritten; choose another -o")]
    OutputIsInput(PathBuf),
    #[error("{0} is an input; write to another file")]
    ReportIsInput(PathBuf),
    #[error("{0} is named for two reports; give each a file of its own")]
    SharedReport(PathBuf),
    #[error(
        "{0} is there already, and forge did not write it as such a file; write elsewhere, or pass --overwrite to replace it"
    )]
    Foreign(PathBuf),
    #[error(
        "only an FBX can come back as FBX with its art; add --colliders-only, or leave --format out"
    )]
    FbxNeedsFbx,
    #[error(
        "an avatar's springs and colliders are part of its VRM; leave --format and --colliders-only out"
    )]
    AvatarStaysWhole,
    #[error("it has no colliders at {}; cook it with --colliders-only", .0.display())]
    NoColliderFile(PathBuf),
    #[error(
        "a tolerance of {number} is {number} metres, and the model measures {}; write its unit, as in {number}mm",
        forge_asset::readable(*size)
    )]
    ToleranceBeyondModel { number: f64, size: f64 },
    #[error("{first} and {second} would both be written to {output}; rename one")]
    SharedOutput { first: PathBuf, second: PathBuf, output: PathBuf },
    #[error("{first} and {second} would share a record; give each its own --dir")]
    SharedRecord { first: PathBuf, second: PathBuf },
    #[error("CI is set, so records are not updated; --force overrides")]
    UpdateInCi,
    #[error("it is not a VRM avatar, so it takes no clip, pose or crowd")]
    NotAnAvatar,
    #[error("node {node} has no finite pose at frame {frame}; check its scale")]
    NonFinitePose { node: usize, frame: u64 },

    #[error("cannot write {path}: {error}")]
    Write { path: PathBuf, error: io::Error },
    #[error("cannot remove {path}: {error}")]
    Remove { path: PathBuf, error: io::Error },
    #[error("{0}")]
    Io(io::Error),

    /// A limit, an export, or the reading of a file that is no model.
    #[error("{}{}", .0, remedies::of_asset(.0))]
    Asset(forge_asset::Error),
    #[error("{}{}", .0, remedies::of_cook(.0))]
    Cook(forge_cook::Error),
    #[error("{}{}", .0, remedies::of_simulation(.0))]
    Simulation(forge_sim::Error),
    /// A stored baseline record cannot be parsed.
    #[error("{0}")]
    Record(forge_audit::baseline::ParseError),
    /// What a worker said, as text.
    #[error("{0}")]
    Remote(String),
    #[error("each worker that took it died; it may need more memory than one has")]
    WorkersLost,
    #[error("forge has a bug; please report this file")]
    Panic,
}

impl Error {
    /// Says where the error lies, outside the places that it names already.
    pub fn at(mut self, place: impl Display) -> Self {
        self.place.insert(0, place.to_string());
        self
    }

    pub(crate) fn config(place: &str, text: impl Display) -> Self {
        Self::from(Cause::Config(text.to_string())).at(place)
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self { place: Vec::new(), cause }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Cause::Io(error).into()
    }
}

impl From<forge_asset::Error> for Error {
    fn from(error: forge_asset::Error) -> Self {
        Cause::Asset(error).into()
    }
}

impl From<forge_sim::Error> for Error {
    fn from(error: forge_sim::Error) -> Self {
        Cause::Simulation(error).into()
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.place.iter().try_for_each(|place| write!(out, "{place}: "))?;
        self.cause.fmt(out)
    }
}

impl std::error::Error for Error {}

pub(crate) trait InFile<T> {
    /// Names the file that an error concerns.
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Error>> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| error.into().at(path.display()))
    }
}
