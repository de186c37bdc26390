//! Where a recording is read from.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;

/// The most that a compressed recording holds, once inflated.
pub const LARGEST_INFLATED: usize = 64 << 20;

/// A recording, which can be opened any number of times. It prints as a message names it.
#[derive(Clone, Debug)]
pub enum Source {
    File(PathBuf),
    Gzip { name: String, bytes: Arc<[u8]> },
}

impl Source {
    pub fn gzip(name: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self::Gzip {
            name: name.to_owned(),
            bytes: bytes.into(),
        }
    }

    pub fn open(&self) -> io::Result<Box<dyn Read + Send + Sync>> {
        Ok(match self {
            Self::File(path) => Box::new(File::open(path)?),
            Self::Gzip { bytes, .. } => {
                let inflated = MultiGzDecoder::new(Cursor::new(bytes.clone()));
                Box::new(inflated.take(LARGEST_INFLATED as u64))
            }
        })
    }
}

impl<P: AsRef<Path>> From<P> for Source {
    fn from(path: P) -> Self {
        Self::File(path.as_ref().to_owned())
    }
}

impl Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Gzip { name, .. } => f.write_str(name),
        }
    }
}
