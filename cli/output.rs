//! The files that flags name, where `-` is standard output.

use std::io;
use std::path::{Path, PathBuf};

use forge_pipeline::{FileKind, ReportFile, Result, Sink};

pub fn open(path: &Path) -> Result<Sink> {
    if path == Path::new("-") {
        Ok(Sink::of_stream(path, io::stdout()))
    } else {
        Sink::create(path)
    }
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    open(path)?.finish_with(bytes)
}

/// Writes a report that was asked for, and so was made.
pub fn write_report(path: Option<&Path>, report: Option<impl AsRef<[u8]>>) -> Result<()> {
    path.zip(report).map_or(Ok(()), |(path, report)| write(path, report.as_ref()))
}

/// The files of the flags that were given.
pub fn given<const N: usize>(flags: [(&Option<PathBuf>, FileKind); N]) -> Vec<ReportFile> {
    let file =
        |(path, kind): (&Option<PathBuf>, FileKind)| Some(ReportFile { path: path.clone()?, kind });
    flags.into_iter().filter_map(file).filter(|file| file.path != Path::new("-")).collect()
}

/// A CSV table, as RFC 4180 has it. It is opened for its first row, so a run that is refused writes nothing.
pub struct Table<'a> {
    path: &'a Path,
    columns: &'a [&'a str],
    writer: Option<csv::Writer<Sink>>,
}

impl<'a> Table<'a> {
    pub fn new(path: &'a Path, columns: &'a [&'a str]) -> Self {
        Self { path, columns, writer: None }
    }

    pub fn row(&mut self, fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => self.writer.insert(self.start()?),
        };
        Ok(writer.write_record(fields).map_err(io::Error::from)?)
    }

    /// Whether the table goes to a pipe that its reader has closed.
    pub fn is_closed(&self) -> bool {
        self.writer.as_ref().is_some_and(|writer| writer.get_ref().is_closed())
    }

    pub fn finish(mut self) -> Result<()> {
        let writer = self.writer.take().map_or_else(|| self.start(), Ok)?;
        writer.into_inner().map_err(|error| error.into_error())?.finish()
    }

    fn start(&self) -> Result<csv::Writer<Sink>> {
        let mut writer = csv::WriterBuilder::new()
            .terminator(csv::Terminator::CRLF)
            .from_writer(open(self.path)?);
        writer.write_record(self.columns).map_err(io::Error::from)?;
        Ok(writer)
    }
}
