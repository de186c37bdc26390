//! The library's front door: one task, its input, and the bounds that it runs under.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures::Stream;
use tokio_util::sync::CancellationToken;
use windlass_core::backend::Backend;
use windlass_core::bounds::Bounds;
use windlass_core::event::Event;
use windlass_core::grant::ceiling::Ceiling;
use windlass_core::record::format::Work;
use windlass_core::run_log::Listener;
use windlass_core::values::Values;

use crate::call::destination::Destination;
use crate::guest::compiled::Guest;
use crate::keep::record::Record;
use crate::keep::run::KeptRun;

/// Puts something between a run and its back end, as a chart's test does to break requests.
pub(crate) type Around = Arc<dyn Fn(Arc<dyn Backend>) -> Arc<dyn Backend> + Send + Sync>;

/// One call of a guest. Build it, and then [`run`](Self::run) it, or derive its [`rbac`](Self::rbac), its
/// [`hook_file`](Self::hook_file) or a [`Sweep`](crate::Sweep).
///
/// ```
/// use serde_json::json;
/// use windlass::{Call, Cluster, Guest, Snapshot, Values};
///
/// # async fn example() -> Result<(), windlass::Error> {
/// let steps = Values::new().merge(json!({"steps": [{"delete": {"resource": "configmaps", "name": "lock"}}]}))?;
/// let call = Call::hook(&Guest::bundled("steps")?, "run").namespace("shop").values(steps);
/// let outcome = call.run(Cluster::in_memory(Snapshot::read(["cluster.yaml"])?)).await?;
/// assert!(outcome.is_clean(), "{outcome}");
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use = "a call does nothing until it is run"]
pub struct Call {
    pub(crate) guest: Guest,
    pub(crate) work: Work,
    /// Whether the target of the migrations was left to the guest. Its values may yet move it.
    pub(crate) is_to_latest: bool,
    pub(crate) first_migration: u32,
    pub(crate) release: Option<String>,
    pub(crate) namespace: Option<String>,
    pub(crate) release_namespace: Option<String>,
    pub(crate) default_namespace: Option<String>,
    /// The namespace of the run that an undo takes back. It is a recording's word, so it places no rule of a ceiling.
    pub(crate) recorded_namespace: Option<String>,
    pub(crate) values: Values,
    pub(crate) files: Option<PathBuf>,
    pub(crate) hook: Option<String>,
    pub(crate) job: Option<String>,
    pub(crate) destination: Option<Destination>,
    pub(crate) dry_run: bool,
    pub(crate) bounds: Bounds,
    pub(crate) record: Option<PathBuf>,
    pub(crate) keep_secrets: bool,
    pub(crate) keep_in: Option<Record>,
    /// Set only for the length of a run that is being kept.
    pub(crate) kept: Option<Arc<KeptRun>>,
    pub(crate) ceiling: Option<Ceiling>,
    pub(crate) listener: Option<Listener>,
    pub(crate) around: Option<Around>,
    pub(crate) cancel: CancellationToken,
}

impl Call {
    /// A helper, which reads the cluster and returns an [`Output`](crate::Output).
    pub fn render(guest: &Guest, task: &str) -> Self {
        Self::new(guest, Work::Helper(task.to_owned()))
    }

    /// A hook.
    pub fn hook(guest: &Guest, task: &str) -> Self {
        Self::new(guest, Work::Hook(task.to_owned()))
    }

    /// The pending migrations, until the ledger holds `to`: by default, the guest's last migration plus one.
    pub fn migrate(guest: &Guest, to: Option<u32>) -> Self {
        let target = to.unwrap_or_else(|| guest.latest_version());
        Self {
            is_to_latest: to.is_none(),
            ..Self::new(guest, Work::MigrateTo(target))
        }
    }

    pub(crate) fn new(guest: &Guest, work: Work) -> Self {
        Self {
            guest: guest.clone(),
            work,
            is_to_latest: false,
            first_migration: 0,
            release: None,
            namespace: None,
            release_namespace: None,
            default_namespace: None,
            recorded_namespace: None,
            values: Values::new(),
            files: None,
            hook: None,
            job: None,
            destination: None,
            dry_run: false,
            bounds: Bounds::default(),
            record: None,
            keep_secrets: false,
            keep_in: None,
            kept: None,
            ceiling: None,
            listener: None,
            around: None,
            cancel: CancellationToken::new(),
        }
    }

    /// Leaves out the migrations below this one. The RBAC has no rights for them, so a run refuses a ledger that is lower.
    pub fn first_migration(self, number: u32) -> Self {
        Self {
            first_migration: number,
            ..self
        }
    }

    /// The Helm release's name.
    pub fn release(self, release: impl Into<String>) -> Self {
        Self {
            release: Some(release.into()),
            ..self
        }
    }

    /// The release's namespace; for migrations, the ledger's.
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        Self {
            namespace: Some(namespace.into()),
            ..self
        }
    }

    /// The release's namespace, for a hook that works in another. Helm's marks on the release's objects name this one.
    pub fn release_namespace(self, namespace: impl Into<String>) -> Self {
        Self {
            release_namespace: Some(namespace.into()),
            ..self
        }
    }

    /// The namespace of a helper or hook that is given none, in place of `default`. Migrations never take it.
    pub fn default_namespace(self, namespace: impl Into<String>) -> Self {
        Self {
            default_namespace: Some(namespace.into()),
            ..self
        }
    }

    /// The chart's values.
    pub fn values(self, values: Values) -> Self {
        Self { values, ..self }
    }

    /// The one folder that the guest may read.
    pub fn files(self, folder: impl AsRef<Path>) -> Self {
        Self {
            files: Some(folder.as_ref().to_owned()),
            ..self
        }
    }

    /// Says which of the release's hooks the call is, by a name that stays the same from revision to revision. What
    /// it applies, and its ledger, then belong to that hook.
    pub fn hook_name(self, name: impl Into<String>) -> Self {
        Self {
            hook: Some(name.into()),
            ..self
        }
    }

    /// Says that the call runs in the pod of this Job. The task then neither sees nor changes the Job's own objects, and
    /// for a while a refusal is taken for a RoleBinding that does not count yet.
    pub fn in_job(mut self, name: impl Into<String>) -> Self {
        self.bounds.awaits_rights = true;
        self.job = Some(name.into());
        self
    }

    /// Stores a helper's result in the cluster, and leaves it out of the outcome. The helper itself still only reads.
    pub fn store_in(self, destination: Destination) -> Self {
        Self {
            destination: Some(destination),
            ..self
        }
    }

    /// Keeps every write in memory, and reports it as an [`Event::Diff`].
    pub fn dry_run(self, dry_run: bool) -> Self {
        Self { dry_run, ..self }
    }

    /// How long one attempt at a request may take: 30 seconds by default.
    pub fn request_timeout(mut self, timeout: Duration) -> Self {
        self.bounds.request_timeout = Some(timeout);
        self
    }

    /// Caps each wait. A wait that leaves its bound to the caller lasts five minutes by default.
    pub fn wait_timeout(mut self, timeout: Duration) -> Self {
        self.bounds.wait_timeout = Some(timeout);
        self
    }

    /// How long the run may take: by default what the task states, or else an hour more than its waits.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.bounds.deadline = Some(deadline);
        self
    }

    /// How long requests that are safe to repeat are retried while the server fails: 15 seconds by default.
    pub fn retry_for(mut self, time: Duration) -> Self {
        self.bounds.retry_for = Some(time);
        self
    }

    /// How many requests and watches may be under way at once: 16 by default.
    pub fn concurrency(mut self, requests: usize) -> Self {
        self.bounds.concurrency = Some(requests);
        self
    }

    /// Records the run to this file.
    pub fn record(self, path: impl AsRef<Path>) -> Self {
        Self {
            record: Some(path.as_ref().to_owned()),
            ..self
        }
    }

    /// Keeps the run in the cluster, redacted, unless its writes stay in memory. If it cannot be stored, that is an
    /// [`Event::Warning`], and the outcome is as it would have been.
    pub fn keep_in(self, record: Record) -> Self {
        Self {
            keep_in: Some(record),
            ..self
        }
    }

    /// Leaves secrets in the recording. Events are redacted all the same.
    pub fn keep_secrets(self, keep_secrets: bool) -> Self {
        Self {
            keep_secrets,
            ..self
        }
    }

    /// The most that the guest may do on a live cluster. By default a bundled guest has no ceiling, and any other
    /// has ConfigMaps in the release's namespace.
    pub fn allow(self, ceiling: Ceiling) -> Self {
        Self {
            ceiling: Some(ceiling),
            ..self
        }
    }

    /// Calls `listener` with each event, on the run's own task, so it should return at once.
    pub fn on_event(self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        Self {
            listener: Some(Arc::new(listener)),
            ..self
        }
    }

    /// The events as a stream, in place of a listener. It ends with the run.
    pub fn with_events(self) -> (Self, impl Stream<Item = Event> + Send + Unpin + use<>) {
        let (sender, mut receiver) = tokio::sync::mpsc::unbounded_channel();
        // Whoever drops the stream has lost interest, which is no reason to stop the run.
        let call = self.on_event(move |event| _ = sender.send(event.clone()));
        (
            call,
            futures::stream::poll_fn(move |context| receiver.poll_recv(context)),
        )
    }

    /// Once `token` is cancelled the run sends no further write, closes its recording, releases its Lease and
    /// fails. Dropping the run's future does none of that but the first.
    pub fn cancel_on(self, token: CancellationToken) -> Self {
        Self {
            cancel: token,
            ..self
        }
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("guest", &self.guest)
            .field("work", &self.work)
            .finish_non_exhaustive()
    }
}
