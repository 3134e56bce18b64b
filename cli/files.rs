//! Reading with a limit, and writing so that no one ever sees half a file.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use forge_asset::limits;
use tempfile::NamedTempFile;

use crate::paths::folder_of;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    ensure!(metadata.is_file(), "it is a folder, a device or a pipe, not a regular file");
    limits::FILE_BYTES.check(metadata.len())?;
    Ok(fs::read(path)?)
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read(path)?).0.into_owned())
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_through(folder_of(path), path, bytes)
}

/// Keeps the unfinished file in `scratch`, which must be on the same file system.
pub fn write_through(scratch: &Path, path: &Path, bytes: &[u8]) -> Result<()> {
    let mut sink = Sink::create_in(scratch, path)?;
    sink.write_all(bytes)?;
    sink.finish()
}

/// A file that appears whole when it is finished, or a stream.
pub struct Sink {
    path: PathBuf,
    writer: BufWriter<Destination>,
}

enum Destination {
    Unfinished(NamedTempFile),
    Stream(Box<dyn Write + Send>),
    /// The reader has had enough, as `head` does.
    Closed,
}

impl Sink {
    /// `-` is standard output.
    pub fn create(path: &Path) -> Result<Self> {
        Self::create_in(folder_of(path), path)
    }

    fn create_in(scratch: &Path, path: &Path) -> Result<Self> {
        let open = || -> io::Result<Destination> {
            if path == Path::new("-") {
                return Ok(Destination::Stream(Box::new(io::stdout())));
            }
            // A rename would put a file in the place of a pipe or a device.
            if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
                || path.starts_with("/dev/stdout")
            {
                return Ok(Destination::Stream(Box::new(File::options().append(true).open(path)?)));
            }
            fs::create_dir_all(scratch)?;
            fs::create_dir_all(folder_of(path))?;
            let mut builder = tempfile::Builder::new();
            // Unlike the builder's own, a plain new file has ordinary permissions.
            let created = builder
                .prefix(".forge-")
                .suffix(".tmp")
                .make_in(scratch, |at| File::create_new(at));
            created.map(Destination::Unfinished)
        };
        let destination = open().with_context(|| cannot_write(path))?;
        Ok(Self { path: path.into(), writer: BufWriter::with_capacity(1 << 16, destination) })
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        if let (Destination::Unfinished(file), _) = self.writer.into_parts() {
            file.persist(&self.path)
                .map_err(|e| e.error)
                .with_context(|| cannot_write(&self.path))?;
        }
        Ok(())
    }

    fn named(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("{}: {error}", cannot_write(&self.path)))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|error| self.named(error))
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Unfinished(file) => file.as_file_mut().write(bytes),
            Self::Stream(stream) => match stream.write_all(bytes).and_then(|()| stream.flush()) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                    *self = Self::Closed;
                    Ok(bytes.len())
                }
                written => written.map(|()| bytes.len()),
            },
            Self::Closed => Ok(bytes.len()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A CSV table, as RFC 4180 has it.
pub struct Table(csv::Writer<Sink>);

impl Table {
    pub fn create(path: &Path, columns: &[&str]) -> Result<Self> {
        let mut writer = csv::WriterBuilder::new()
            .terminator(csv::Terminator::CRLF)
            .from_writer(Sink::create(path)?);
        writer.write_record(columns)?;
        Ok(Self(writer))
    }

    pub fn row(&mut self, fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
        Ok(self.0.write_record(fields)?)
    }

    /// Whether the table goes to a pipe that its reader has closed.
    pub fn is_closed(&self) -> bool {
        matches!(self.0.get_ref().writer.get_ref(), Destination::Closed)
    }

    pub fn finish(self) -> Result<()> {
        self.0.into_inner().map_err(|error| error.into_error())?.finish()
    }
}
