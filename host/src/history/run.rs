//! One run in the history, and its recording.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Serialize, Serializer};
use windlass_contract::scope::Scope;
use windlass_core::error::Error;
use windlass_core::history::entry::{Entry, RunStatus};
use windlass_core::history::secret::Runs;
use windlass_core::record::journal::create_private;
use windlass_core::record::source::Source;
use windlass_core::record::story::Story;
use windlass_core::text::count;

use crate::run::cluster::Cluster;
use crate::undo::Undo;

/// A run that a [`Record`](crate::Record) holds. It prints as a few lines on how it ended, and its JSON form has the
/// fields of the event `run`. The texts are a stranger's: escape them before they meet a terminal.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Run {
    /// Eight hexadecimal digits, chosen at random.
    pub id: String,
    /// The namespace of its record, which is its release's.
    pub namespace: String,
    /// Its release, or nothing if it had none.
    pub release: String,
    /// The revision that its Job was rendered for. A Job that is no hook outlives revisions, and has none.
    pub revision: Option<u32>,
    /// Its hook, such as `migrate`, or `queue/migrate` in a subchart. Outside a chart, its guest and its task.
    pub hook: String,
    /// When it began, by its own clock.
    #[serde(serialize_with = "to_the_second")]
    pub started_at: SystemTime,
    /// How it ended.
    pub status: RunStatus,
    /// How many writes succeeded. A run that was cut off may have made more.
    pub writes: usize,
    /// The work that it left undone, and the objects that it left behind, up to about 3 kB.
    pub warnings: Vec<String>,
    /// Why it failed, up to 2 kB.
    pub failure: Option<String>,
    /// The name of its record.
    #[serde(skip)]
    secret: String,
}

/// The recording of a [`Run`], or its summary if that did not fit.
#[derive(Clone, Debug)]
pub struct Recording(Source);

impl Run {
    pub(crate) fn new(entry: Entry, namespace: &str, secret: &str) -> Self {
        Self {
            id: entry.id,
            namespace: namespace.to_owned(),
            release: entry.release,
            revision: entry.revision,
            hook: entry.hook,
            started_at: SystemTime::UNIX_EPOCH + Duration::from_millis(entry.started_ms),
            status: entry.status,
            writes: entry.writes,
            warnings: entry.warnings,
            failure: entry.failure,
            secret: secret.to_owned(),
        }
    }

    /// Fetches its recording. A run that failed before its guest started has none.
    ///
    /// # Errors
    ///
    /// [`Error::Task`], if the cluster does not answer, or the record is damaged or no longer holds the run.
    pub async fn recording(&self, cluster: &Cluster) -> Result<Option<Recording>, Error> {
        let scope = Scope::object("secrets", &self.namespace, &self.secret);
        let found = cluster.direct().await?.get(&scope).await;
        let gone = || Error::Task(format!("{scope} no longer holds the run {}", self.id));
        let secret = found
            .map_err(|error| Error::Task(error.message))?
            .ok_or_else(gone)?;
        let runs = Runs::read(&secret).map_err(|why| Error::Task(why.about(&secret)))?;
        let entry = runs.entries.iter().find(|entry| entry.id == self.id);
        let gzip = (runs.recording(entry.ok_or_else(gone)?))
            .map_err(|why| Error::Task(why.about(&secret)))?;
        Ok(gzip.map(|gzip| Recording(Source::gzip(&format!("run {}", self.id), gzip))))
    }
}

impl Recording {
    /// What the run did, as `windlass show` tells it.
    pub fn story(&self) -> Result<Story, Error> {
        Story::of(self.0.clone())
    }

    /// The plan that takes the run back, as [`Undo::read`] makes it of a file.
    pub fn undo(&self) -> Result<Undo, Error> {
        Undo::of(self.0.clone())
    }

    /// Writes it as a file that only its owner can read, as [`Call::record`](crate::Call::record) would have.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let copy_to = |mut out: &mut dyn io::Write| io::copy(&mut self.0.open()?, &mut out);
        // A damaged recording must not take the place of a file.
        copy_to(&mut io::sink()).map_err(|error| Error::input(&self.0, error))?;
        create_private(path)
            .and_then(|mut file| copy_to(&mut file))
            .map_err(|error| Error::file(path, error))?;
        Ok(())
    }
}

impl Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let started = humantime::format_rfc3339_seconds(self.started_at);
        let (id, hook) = (&self.id, self.hook.escape_debug());
        let (namespace, writes) = (&self.namespace, count(self.writes, "write"));
        write!(f, "run {id} of {hook} in {namespace}, started {started}: ")?;
        write!(f, "{} ({writes})", self.status)?;
        for text in self.failure.iter().chain(&self.warnings) {
            write!(f, "\n  {}", text.replace('\n', "\n  "))?;
        }
        Ok(())
    }
}

fn to_the_second<S: Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&humantime::format_rfc3339_seconds(*time))
}
