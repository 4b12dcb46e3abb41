//! A trace file that gets its name only once it is whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::names::PART_SUFFIX;

/// Writes to `PATH.part` and renames that at the end, so that an existing trace is replaced only
/// by a whole one. Dropped unfinished, it leaves the `.part` file behind.
#[derive(Debug)]
pub struct TraceFile {
    path: PathBuf,
    part: PathBuf,
    encoding: Encoding,
}

#[derive(Debug)]
enum Encoding {
    Plain(File),
    Gzip(Box<GzEncoder<File>>),
}

impl TraceFile {
    /// Creates the folders and the `.part` file. A path that ends in `.gz` is compressed.
    ///
    /// If `PATH.part` exists, another process is writing it or died doing so. It is left alone,
    /// and a number goes before `.part`.
    pub fn create(path: &Path) -> io::Result<Self> {
        let (part, file) = create_part(path)?;
        let encoding = match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("gz") => {
                Encoding::Gzip(Box::new(GzEncoder::new(file, Compression::fast())))
            }
            _ => Encoding::Plain(file),
        };
        Ok(Self {
            path: path.to_owned(),
            part,
            encoding,
        })
    }

    /// The name that the file has until it is finished.
    pub fn part_path(&self) -> &Path {
        &self.part
    }

    /// The name that the file will get.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Changes the name that the file will get, and that of the `.part` file with it.
    pub fn move_to(&mut self, path: &Path) -> io::Result<()> {
        let (part, _reserved) = create_part(path)?;
        fs::rename(&self.part, &part)?;
        (self.path, self.part) = (path.to_owned(), part);
        Ok(())
    }

    /// Gives the file its final name, and returns that.
    pub fn finish(self) -> io::Result<PathBuf> {
        match self.encoding {
            Encoding::Plain(_closed) => {}
            Encoding::Gzip(encoder) => _ = encoder.finish()?,
        }
        fs::rename(&self.part, &self.path)?;
        Ok(self.path)
    }

    /// Removes the unfinished file.
    pub fn discard(self) -> io::Result<()> {
        drop(self.encoding);
        fs::remove_file(&self.part)
    }

    fn output(&mut self) -> &mut dyn Write {
        match &mut self.encoding {
            Encoding::Plain(file) => file,
            Encoding::Gzip(encoder) => encoder,
        }
    }
}

impl Write for TraceFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.output().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output().flush()
    }
}

fn create_part(path: &Path) -> io::Result<(PathBuf, File)> {
    // Renaming over a folder would fail at the very end, and over `/dev/null` would replace it.
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Err(io::Error::other("it exists and is not a regular file"));
    }
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    for number in 1_u64.. {
        let mut part = path.as_os_str().to_owned();
        if number > 1 {
            part.push(format!(".{number}"));
        }
        part.push(PART_SUFFIX);
        match File::create_new(&part) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return Ok((part.into(), created?)),
        }
    }
    Err(ErrorKind::AlreadyExists.into())
}
