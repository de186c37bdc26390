//! The builder of a rehearsal, and what stands in the cluster when it begins.

use std::collections::BTreeSet;
use std::fmt;
use std::io::Read;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use windlass_contract::limits;
use windlass_core::error::Error;
use windlass_core::store::snapshot::Snapshot;
use windlass_core::store::validity::DATA_BYTES;
use windlass_core::text;
use windlass_core::validate::check_namespace;

use crate::guest::loader::Loader;
use crate::rehearse::chart::Chart;
use crate::rehearse::clashes;
use crate::rehearse::helm::{Helm, Notes};
use crate::rehearse::job::{JobRunner, SweepSettings};
use crate::rehearse::job_line::JobReader;
use crate::rehearse::operation::Operation;
use crate::rehearse::play::{Play, Stop};
use crate::rehearse::readiness::{Readiness, Sight};
use crate::rehearse::report::{Rehearsed, RehearsedHook};
use crate::rehearse::stand_in::StandIn;
use crate::rehearse::venue::Venue;
use crate::run::cluster::{Cluster, Stage};
use crate::sweep::never_made::NeverMade;
use crate::sweep::runner::Sweep;

/// Plays one [`Operation`] on a rendered chart as Helm would, with each windlass Job under its own RBAC. Nothing is
/// written to any cluster.
///
/// ```no_run
/// use windlass::{Operation, Rehearsal};
///
/// # async fn example() -> Result<(), windlass::Error> {
/// let rehearsal = Rehearsal::new(Operation::Uninstall, std::io::stdin(), "standard input")?;
/// let rehearsed = rehearsal.run().await?;
/// assert!(rehearsed.passed(), "{rehearsed}");
/// # Ok(())
/// # }
/// ```
#[must_use = "a rehearsal does nothing until it is run"]
pub struct Rehearsal {
    operation: Operation,
    chart: Chart,
    namespace: Option<String>,
    cluster: Option<Cluster>,
    venue: Option<Venue>,
    loader: Loader,
    sweep: Option<SweepSettings>,
    listener: Box<dyn Fn(&RehearsedHook) + Send + Sync>,
    cancel: CancellationToken,
}

impl Rehearsal {
    /// Reads a chart as `helm template` prints it. `source` names it in errors.
    pub fn new(operation: Operation, rendered: impl Read, source: &str) -> Result<Self, Error> {
        let text =
            text::read(rendered, limits::DUMP).map_err(|error| Error::input(source, error))?;
        Ok(Self::of(operation, Chart::parse(&text, source)?))
    }

    pub(crate) fn of(operation: Operation, chart: Chart) -> Self {
        Self {
            operation,
            chart,
            venue: None,
            namespace: None,
            cluster: None,
            loader: Loader::new(),
            sweep: None,
            listener: Box::new(|_| ()),
            cancel: CancellationToken::new(),
        }
    }

    /// Plays on a cluster that earlier operations have left, and later ones will find.
    pub(crate) fn at(self, venue: Venue) -> Self {
        Self {
            venue: Some(venue),
            ..self
        }
    }

    /// The release's namespace: by default, that of the chart's windlass Jobs.
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        Self {
            namespace: Some(namespace.into()),
            ..self
        }
    }

    /// The cluster to play on: objects in memory, or a live one, which is only read. By default it is empty, except
    /// that the chart's own objects stand there before an upgrade or a rollback. Before an uninstall or a test they
    /// are added to any cluster in memory.
    pub fn on(self, cluster: Cluster) -> Self {
        Self {
            cluster: Some(cluster),
            ..self
        }
    }

    /// Loads the Jobs' guests: by default, with no cache.
    pub fn loader(self, loader: Loader) -> Self {
        Self { loader, ..self }
    }

    /// Sweeps each Job too, on the cluster as it finds it. `settings` gets each sweep, with its Job's name.
    pub fn sweep(self, settings: impl Fn(Sweep, &str) -> Sweep + Send + Sync + 'static) -> Self {
        Self {
            sweep: Some(Arc::new(settings)),
            ..self
        }
    }

    /// Calls `listener` with each hook, as soon as it has been played.
    pub fn on_hook(self, listener: impl Fn(&RehearsedHook) + Send + Sync + 'static) -> Self {
        Self {
            listener: Box::new(listener),
            ..self
        }
    }

    /// Once `token` is cancelled, the Job that is running fails, and no other begins.
    pub fn cancel_on(self, token: CancellationToken) -> Self {
        Self {
            cancel: token,
            ..self
        }
    }

    /// Plays the operation. A Job's command line is the chart's, so it reaches only the files that the Job mounts.
    pub async fn run(self) -> Result<Rehearsed, Error> {
        let namespace = self.chart.namespace(self.namespace.as_deref())?;
        check_namespace(&namespace).map_err(|cause| Error::input("--namespace", cause))?;
        let venue = self.venue.as_ref();
        let (cluster, reader, release) = match venue {
            Some(it) => (
                it.cluster.clone(),
                it.reader.clone(),
                Some(it.release.clone()),
            ),
            None => (
                Arc::new(self.stand_in().await?),
                JobReader::new(self.loader.clone()),
                self.chart.release(),
            ),
        };
        let is_helm = self.operation != Operation::Sync;
        // A cluster that is given shows a release that was installed, so there a hook that needs its objects only gets a warning.
        let only_warns = self.cluster.is_some();
        let sweep = self.sweep.clone().map(|settings| match self.operation {
            Operation::Uninstall => uninstalling(settings, &self.chart, &namespace, only_warns),
            _ => settings,
        });
        let mut play = Play {
            operation: self.operation,
            chart: &self.chart,
            helm: Helm {
                cluster: &cluster,
                chart: &self.chart,
                namespace: &namespace,
                application: (!is_helm).then(|| release.clone().unwrap_or(namespace.clone())),
                release: release.filter(|_| is_helm),
                previous: venue.map(|venue| venue.previous.as_slice()),
                is_first: matches!(self.operation, Operation::Install | Operation::Sync),
                notes: Notes::default(),
            },
            jobs: JobRunner {
                chart: &self.chart,
                cluster: &cluster,
                reader,
                overseer: venue.map(|venue| &*venue.overseer),
                sweep: sweep.as_ref(),
                cancel: &self.cancel,
                skipped: None,
            },
            readiness: Readiness {
                chart: &self.chart,
                cluster: &cluster,
                namespace: &namespace,
                sight: self.sight(&cluster),
                awaited: Vec::new(),
            },
            listener: &*self.listener,
            hooks: Vec::new(),
            is_retry: false,
        };
        let release_stands = match self.operation {
            Operation::Uninstall | Operation::Test => !cluster.is_live(),
            Operation::Upgrade | Operation::Rollback => self.cluster.is_none(),
            Operation::Install | Operation::Sync => false,
        };
        let mut ending = Ok(());
        if release_stands && venue.is_none() {
            ending = play.set_up_release().await;
        }
        if ending.is_ok() {
            ending = play.run().await;
        }

        Ok(self.judge(play, ending).await)
    }

    /// Adds what concerns the whole chart to what a play has shown.
    async fn judge(&self, play: Play<'_>, ending: Result<(), Stop>) -> Rehearsed {
        let (operation, namespace, notes) = (self.operation, play.helm.namespace, play.helm.notes);
        let mut rehearsed = Rehearsed {
            operation,
            problems: clashes::of_names(&self.chart, operation, namespace),
            warnings: clashes::of_twins(&self.chart, operation, namespace),
            pruned: notes.pruned,
            retried: play.is_retry,
            stopped: ending.is_err(),
            hooks: play.hooks,
            namespace: namespace.to_owned(),
        };
        rehearsed.problems.extend(clashes::of_results(&self.chart));
        match play
            .readiness
            .brought_too_late(operation.phases_after())
            .await
        {
            Ok(warnings) => rehearsed.warnings.extend(warnings),
            Err(error) => rehearsed.problems.push(error.message),
        }
        if self.namespace.is_none() && namespace == "default" && self.dump_leaves_out(namespace) {
            rehearsed.warnings.push(
                "the release is in the namespace default, where --objects has nothing; give `helm template` the dump's namespace with -n".into(),
            );
        }
        for missing in notes.assumed_namespaces {
            rehearsed.warnings.push(format!(
                "the chart puts objects into the namespace {missing}, which is taken to exist; where it does not, the release fails"
            ));
        }
        if let Err(Stop::Refused(error)) = ending {
            rehearsed.problems.push(error.message);
        }
        if matches!(
            operation,
            Operation::Install | Operation::Upgrade | Operation::Rollback
        ) {
            check_release_size(self.chart.recorded_size(), &mut rehearsed);
        }
        rehearsed
    }

    fn sight(&self, cluster: &StandIn) -> Sight {
        let replaces = matches!(self.operation, Operation::Upgrade | Operation::Rollback);
        match &self.cluster {
            Some(_) if cluster.is_live() => Sight::Everything,
            Some(_) if replaces => Sight::Part,
            _ => Sight::Release,
        }
    }

    /// Whether the dump holds objects of other namespaces, and none of this one.
    fn dump_leaves_out(&self, namespace: &str) -> bool {
        let Some(Ok(Stage::Memory(dump))) = self.cluster.as_ref().map(Cluster::stage) else {
            return false;
        };
        let mut namespaces: BTreeSet<&str> = dump.store.keys().map(|key| &*key.namespace).collect();
        namespaces.remove("");
        !namespaces.is_empty() && !namespaces.contains(namespace)
    }

    async fn stand_in(&self) -> Result<StandIn, Error> {
        match self.cluster.as_ref().map(Cluster::stage).transpose()? {
            None => Ok(StandIn::in_memory(Snapshot::default())),
            Some(Stage::Memory(objects)) => Ok(StandIn::in_memory(*objects)),
            Some(Stage::Live(connection)) => StandIn::over(connection, &self.cancel).await,
            Some(Stage::Replay(_) | Stage::Prepared(_)) => Err(Error::Usage(
                "a rehearsal needs objects in memory or a live cluster".into(),
            )),
        }
    }
}

/// Has the sweep of a delete hook also try it without the release's objects.
pub(crate) fn uninstalling(
    settings: SweepSettings,
    chart: &Chart,
    namespace: &str,
    only_warns: bool,
) -> SweepSettings {
    let ordinary = chart.ordinary().into_iter();
    let objects = ordinary
        .map(|manifest| manifest.identity(namespace))
        // Helm keeps the release in its namespace, so that stands.
        .filter(|[_, kind, _, name]| (*kind, *name) != ("Namespace", namespace))
        .map(|[_, kind, namespace, name]| [kind, namespace, name].map(str::to_owned));
    let release = Arc::new(NeverMade {
        objects: objects.collect(),
        only_warns,
    });
    Arc::new(move |sweep: Sweep, job: &str| settings(sweep.uninstalling(release.clone()), job))
}

/// Helm keeps the chart's own files in the same Secret. They are not in sight here, and may take as much again.
fn check_release_size(bytes: usize, rehearsed: &mut Rehearsed) {
    let told = |verdict| {
        format!(
            "the release {verdict} too large for Helm's own Secret, which holds {DATA_BYTES} bytes: its objects take {bytes} there, and the chart's files come on top"
        )
    };
    if bytes > DATA_BYTES {
        rehearsed.problems.push(told("is"));
    } else if 2 * bytes > DATA_BYTES {
        rehearsed.warnings.push(told("may be"));
    }
}

impl fmt::Debug for Rehearsal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rehearsal")
            .field("operation", &self.operation)
            .finish_non_exhaustive()
    }
}
