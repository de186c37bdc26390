//! What answers effects: a live cluster, a dry run over one, objects in memory, or a recording.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use futures::{FutureExt, TryFutureExt};
use kube::Client;
use windlass_core::backend::Backend;
use windlass_core::bounds::Bounds;
use windlass_core::error::{BoxError, Error};
use windlass_core::record::replay::Replay;
use windlass_core::store::snapshot::Snapshot;
use windlass_kube::direct::Direct;
use windlass_kube::kubeconfig::choice::Kubeconfig;
use windlass_kube::transport::Connection;

/// What a [`Call`](crate::Call) runs against. Clones share one connection.
///
/// ```no_run
/// use windlass::{Cluster, Kubeconfig, Snapshot};
///
/// # fn clusters(client: kube::Client) -> Result<(), windlass::Error> {
/// let staging = Cluster::from_kubeconfig(Kubeconfig::new().context("staging"));
/// let live = Cluster::live(client);
/// let dumped = Cluster::in_memory(Snapshot::read(["dump.yaml"])?);
/// let recorded = Cluster::replay("upgrade.jsonl");
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Cluster(Arc<dyn Fn() -> Result<Stage, Error> + Send + Sync>);

/// What one run goes against.
pub(crate) enum Stage {
    Live(Connection),
    Memory(Box<Snapshot>),
    Replay(Box<Replay>),
    /// A back end that the sweep or a rehearsal has prepared, and will look into afterwards.
    Prepared(Arc<dyn Backend>),
}

impl Cluster {
    /// The cluster that a [`Kubeconfig`] leads to. Nothing is read until a task asks for the cluster, and what is wrong
    /// then is that run's [`Error::Kubeconfig`].
    pub fn from_kubeconfig(kubeconfig: Kubeconfig) -> Self {
        let connect = async move {
            kubeconfig.client().await.map_err(|error| match error {
                Error::Kubeconfig(cause) => cause,
                other => Arc::new(other),
            })
        };
        Self::over(connect.boxed().shared())
    }

    /// The cluster behind a client. windlass retries by itself, where that is safe, so take the client from
    /// [`Kubeconfig::client`], or build it from a `kube::Config` whose `default_retry` is off.
    pub fn live(client: Client) -> Self {
        Self::on_demand(async { Ok(client) })
    }

    /// As [`live`](Self::live), but the client is made only once a task asks for the cluster. The error says why
    /// there is none.
    pub fn on_demand(
        connect: impl Future<Output = Result<Client, BoxError>> + Send + 'static,
    ) -> Self {
        Self::over(connect.map_err(Arc::from).boxed().shared())
    }

    /// Objects in memory. The run reports what it changes as [`Event::Diff`](crate::Event::Diff).
    pub fn in_memory(objects: Snapshot) -> Self {
        Self(Arc::new(move || Ok(Stage::Memory(objects.clone().into()))))
    }

    /// A recording. Anything but the recorded input, effects and outcome is
    /// [`Error::Diverged`].
    pub fn replay(recording: impl AsRef<Path>) -> Self {
        let path = recording.as_ref().to_owned();
        Self(Arc::new(move || {
            Ok(Stage::Replay(Replay::open(&path)?.into()))
        }))
    }

    /// A back end that outlives the run, so that the next hook finds what this one wrote.
    pub(crate) fn prepared(backend: Arc<dyn Backend>) -> Self {
        Self(Arc::new(move || Ok(Stage::Prepared(backend.clone()))))
    }

    /// The stage for a new run. A recording is read as the run goes, so each run opens it anew.
    pub(crate) fn stage(&self) -> Result<Stage, Error> {
        (self.0)()
    }

    /// Its connection, if it is a live one.
    pub(crate) fn connection(&self) -> Option<Connection> {
        match self.stage() {
            Ok(Stage::Live(connection)) => Some(connection),
            _ => None,
        }
    }

    /// A connection that is logged in, for reading records.
    pub(crate) async fn direct(&self) -> Result<Direct, Error> {
        let not_live = || Error::Usage("only a live cluster has a history".into());
        let connection = self.connection().ok_or_else(not_live)?;
        let direct = Direct::new(connection, Bounds::default(), Box::new(|_| {}));
        direct.connect().await?;
        Ok(direct)
    }

    fn over(connection: Connection) -> Self {
        Self(Arc::new(move || Ok(Stage::Live(connection.clone()))))
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").finish_non_exhaustive()
    }
}
