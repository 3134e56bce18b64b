//! Why a file cannot be read or written, and where in it the fault lies.

use std::fmt::{self, Display};
use std::io;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Error {
    /// From the outermost in: a referenced file, a line, a JSON pointer.
    pub place: Vec<String>,
    pub cause: Cause,
}

/// Each text says what is wrong and what to do.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    /// The file breaks the rules of its format.
    #[error("{0}")]
    Invalid(String),
    /// The file may be sound, but needs something that forge does not have.
    #[error("{0}")]
    Unsupported(String),
    #[error("{count} {what} is past forge's limit of {most}; split the job")]
    PastLimit { what: &'static str, count: u64, most: u64 },
    #[error("it is not in the project, in or above the model's folder")]
    PackageNotFound,
    #[error("{link} has a ball joint, which URDF lacks")]
    BallJointInUrdf { link: String },
    /// A file that the model refers to.
    #[error("{0}")]
    Unreadable(io::Error),
}

impl Error {
    pub fn invalid(text: impl Display) -> Self {
        Cause::Invalid(text.to_string()).into()
    }

    pub fn unsupported(text: impl Display) -> Self {
        Cause::Unsupported(text.to_string()).into()
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self { place: Vec::new(), cause }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Cause::Unreadable(error).into()
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.place.iter().try_for_each(|place| write!(out, "{place}: "))?;
        self.cause.fmt(out)
    }
}

impl std::error::Error for Error {}

pub trait Locate<T> {
    /// Says where an error lies, outside the places that it names already.
    fn at<P: Display>(self, place: impl FnOnce() -> P) -> Result<T>;
}

impl<T, E: Into<Error>> Locate<T> for Result<T, E> {
    fn at<P: Display>(self, place: impl FnOnce() -> P) -> Result<T> {
        self.map_err(|error| {
            let mut error = error.into();
            error.place.insert(0, place().to_string());
            error
        })
    }
}

pub trait OrInvalid<T> {
    /// Takes a missing value, or another library's error, for a fault of the file.
    fn or_invalid<P: Display>(self, text: impl FnOnce() -> P) -> Result<T>;
}

impl<T> OrInvalid<T> for Option<T> {
    fn or_invalid<P: Display>(self, text: impl FnOnce() -> P) -> Result<T> {
        self.ok_or_else(|| Error::invalid(text()))
    }
}

impl<T, E: std::error::Error> OrInvalid<T> for Result<T, E> {
    fn or_invalid<P: Display>(self, text: impl FnOnce() -> P) -> Result<T> {
        self.map_err(|error| Error::invalid(format_args!("{}: {error}", text())))
    }
}

/// Returns [`Cause::Invalid`] with a formatted text.
#[macro_export]
macro_rules! reject {
    ($($text:tt)+) => {
        return Err($crate::Error::invalid(format_args!($($text)+)))
    };
}

/// Returns [`Cause::Unsupported`] with a formatted text.
#[macro_export]
macro_rules! decline {
    ($($text:tt)+) => {
        return Err($crate::Error::unsupported(format_args!($($text)+)))
    };
}

/// [`reject`]s the file unless the condition holds.
#[macro_export]
macro_rules! require {
    ($condition:expr, $($text:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::reject!($($text)+);
        }
    };
}
