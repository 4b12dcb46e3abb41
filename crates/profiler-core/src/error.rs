use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};

/// Why a capture could not start, or its trace could not be written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The specification cannot be used.
    #[non_exhaustive]
    Spec {
        /// Names the part, and what is allowed.
        why: String,
    },
    /// The trace could not be written.
    #[non_exhaustive]
    Write {
        /// Where it was to go.
        path: PathBuf,
        /// What the operating system said.
        source: Arc<io::Error>,
    },
    /// The profiler is in no state to do this.
    #[non_exhaustive]
    Unavailable {
        /// What stands in the way.
        why: String,
    },
}

impl Error {
    pub(crate) fn spec(why: impl fmt::Display) -> Self {
        let why = why.to_string();
        Self::Spec { why }
    }

    pub(crate) fn unavailable(why: impl fmt::Display) -> Self {
        let why = why.to_string();
        Self::Unavailable { why }
    }

    pub(crate) fn write(path: impl Into<PathBuf>, source: io::Error) -> Self {
        Self::Write {
            path: path.into(),
            source: Arc::new(source),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Spec { why } | Self::Unavailable { why } => f.write_str(why),
            Self::Write { path, source } => write!(f, "cannot write {}: {source}", path.display()),
        }
    }
}

impl std::error::Error for Error {}
