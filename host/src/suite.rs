//! Folders of recordings as a conformance suite.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use windlass_core::error::Error;
use windlass_core::record::format::GuestStamp;
use windlass_core::record::replay::Replay;
use windlass_core::text;

use crate::call::builder::Call;
use crate::guest::compiled::Guest;
use crate::guest::loader::Loader;

/// Replays recordings, each with its own input.
///
/// ```no_run
/// // In a #[test]:
/// windlass::Suite::new(["tests/recordings"]).assert();
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Suite {
    paths: Vec<PathBuf>,
    guests: Vec<Guest>,
    loader: Loader,
    files: Option<PathBuf>,
}

/// How each recording of a [`Suite`] went. It prints as a line for each, and a count.
#[derive(Debug)]
#[non_exhaustive]
#[must_use]
pub struct Report {
    /// A verdict for each recording, in the order of their paths.
    pub verdicts: Vec<Verdict>,
}

/// How one recording went. It prints as a line, and the diff if it diverged.
#[derive(Debug)]
#[non_exhaustive]
pub struct Verdict {
    /// The recording.
    pub path: PathBuf,
    /// Why it did not pass: it diverged, or it could not be replayed at all.
    pub error: Option<Error>,
    /// The scripts and other files of which the recording's own copy was run, so that those on disk were not tried.
    pub own_copies: Vec<String>,
    /// How long the replay took.
    pub took: Duration,
}

impl Suite {
    /// The recordings at these paths: files, and the `.jsonl` files below folders.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self {
            paths: paths.into_iter().map(Into::into).collect(),
            guests: Vec::new(),
            loader: Loader::new(),
            files: None,
        }
    }

    /// Replays the recordings of the guest of this name with this build. Only a bundled guest needs none: a recording
    /// may come from anyone, so no file is read and no registry is asked on its word.
    pub fn guest(mut self, guest: &Guest) -> Self {
        self.guests.push(guest.clone());
        self
    }

    /// Runs the scripts and other files in this folder, in place of the recordings' own copies.
    pub fn files(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            files: Some(folder.into()),
            ..self
        }
    }

    /// Loads the bundled guests with this.
    pub fn loader(self, loader: Loader) -> Self {
        Self { loader, ..self }
    }

    /// Replays them all. Finding no recording, or none of a given guest, is an error and not a
    /// pass.
    pub async fn run(&self) -> Result<Report, Error> {
        let mut verdicts = Vec::new();
        let mut loaded = HashMap::new();
        let mut unused: Vec<&str> = self.guests.iter().map(Guest::name).collect();
        for path in &self.paths {
            let files = text::files_at(path, &["jsonl"])?;
            if files.is_empty() {
                return Err(Error::file(
                    path,
                    "there is no .jsonl recording in this folder",
                ));
            }
            for path in files {
                let began = Instant::now();
                let mut own_copies = Vec::new();
                let replayed = match Replay::open(&path) {
                    Ok(replay) => {
                        unused.retain(|name| *name != replay.header.guest.name);
                        if self.files.is_none() {
                            own_copies.extend(replay.header.call.files.keys().cloned());
                        }
                        self.replay(replay, &mut loaded).await
                    }
                    Err(error) => Err(error),
                };
                verdicts.push(Verdict {
                    path,
                    error: replayed.err(),
                    own_copies,
                    took: began.elapsed(),
                });
            }
        }
        let report = Report { verdicts };
        if report.passed()
            && let Some(name) = unused.first()
        {
            return Err(Error::Usage(format!(
                "none of the recordings is of a guest named {name}"
            )));
        }
        Ok(report)
    }

    /// Replays them all on a runtime of its own, for a plain `#[test]`.
    ///
    /// # Panics
    ///
    /// With the report, unless every recording passes.
    #[track_caller]
    pub fn assert(&self) {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .expect("a runtime starts");
        match runtime.block_on(self.run()) {
            Ok(report) => assert!(report.passed(), "\n{report}"),
            Err(error) => panic!("{error}"),
        }
    }

    async fn replay(
        &self,
        replay: Replay,
        loaded: &mut HashMap<String, Guest>,
    ) -> Result<(), Error> {
        let GuestStamp { name, source, .. } = &replay.header.guest;
        let given = self.guests.iter().find(|guest| guest.name() == name);
        let guest = match given.or(loaded.get(source)) {
            Some(guest) => guest.clone(),
            None if Loader::bundled_names().any(|bundled| bundled == source) => {
                let guest = self.loader.bundled(source)?;
                loaded.insert(source.clone(), guest.clone());
                guest
            }
            None => {
                return Err(replay.error(&format!(
                    "the recording is of the guest {name:?} from {source:?}, which is not loaded on a recording's word; pass it with --guest"
                )));
            }
        };
        Call::replay(&guest, replay, self.files.as_deref()).await
    }
}

impl Report {
    /// Whether every recording passed.
    pub fn passed(&self) -> bool {
        self.verdicts.iter().all(|verdict| verdict.error.is_none())
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for verdict in &self.verdicts {
            writeln!(f, "{verdict}")?;
        }
        let failed = self
            .verdicts
            .iter()
            .filter(|verdict| verdict.error.is_some())
            .count();
        writeln!(
            f,
            "{} passed, {failed} failed",
            self.verdicts.len() - failed
        )
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.error {
            None if self.own_copies.is_empty() => write!(f, "ok   {}", self.path.display()),
            None => write!(
                f,
                "ok   {} (with its own copy of {}; --files tries the scripts and files on disk)",
                self.path.display(),
                text::on_one_line(&self.own_copies.join(", "))
            ),
            Some(error) => {
                write!(
                    f,
                    "FAIL {}\n     {}",
                    self.path.display(),
                    error.to_string().replace('\n', "\n     ")
                )
            }
        }
    }
}
