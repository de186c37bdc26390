//! Which kubeconfig, which of its contexts, and as whom.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};
use kube::Client;
use windlass_core::error::{BoxError, Error};

use super::client;
use super::file::Merged;
use super::helm::HelmSettings;
use super::target::Target;

/// Finds a cluster and connects to it, as kubectl and the `windlass` command do.
///
/// It reads the files in `KUBECONFIG`, or else `~/.kube/config`. Without any of them it takes the service account of
/// its pod. The files are read once, when they are first needed, and clones share what was read.
#[derive(Clone, Default)]
#[must_use]
pub struct Kubeconfig {
    file: Option<PathBuf>,
    context: Option<String>,
    user: Option<String>,
    groups: Vec<String>,
    helm: HelmSettings,
    /// `None` inside if there is no file.
    merged: Arc<OnceLock<Option<Merged>>>,
}

impl Kubeconfig {
    /// The cluster that a plain `kubectl` would ask.
    pub fn new() -> Self {
        Self::default()
    }

    /// The cluster of the Helm that has started this process as its post-renderer.
    pub fn of_parent_helm() -> Self {
        let helm = HelmSettings::find();
        Self {
            file: helm.kubeconfig.clone().map(PathBuf::from),
            context: helm.context.clone(),
            helm,
            ..Self::default()
        }
    }

    /// Reads only this file, which must exist, as `--kubeconfig` does.
    pub fn file(self, path: impl Into<PathBuf>) -> Self {
        Self {
            file: Some(path.into()),
            merged: Arc::default(),
            ..self
        }
    }

    /// Takes this context in place of the current one, as `--context` does.
    pub fn context(self, name: impl Into<String>) -> Self {
        Self {
            context: Some(name.into()),
            ..self
        }
    }

    /// Impersonates a user or a service account, as `--as` does.
    pub fn impersonate(self, user: impl Into<String>) -> Self {
        Self {
            user: Some(user.into()),
            ..self
        }
    }

    /// The groups of the impersonated user, as `--as-group` gives them. With none, the kubeconfig's stay.
    pub fn impersonate_groups(self, groups: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            groups: groups.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    /// A client that neither retries nor times out, since a run bounds each request itself. It has sent nothing yet.
    ///
    /// This runs the kubeconfig's credential plugin, if it has one, which may write to standard error and ask at the
    /// terminal.
    ///
    /// # Errors
    ///
    /// [`Error::Kubeconfig`], if there is no kubeconfig and no pod, or if a file, the context or a credential cannot be
    /// used. A broken kubeconfig is never a reason to try another cluster.
    pub async fn client(&self) -> Result<Client, Error> {
        let mut target = self.target().map_err(no_cluster)?;
        self.helm.apply(&mut target);
        if let Some(user) = &self.user {
            target.user.impersonate.clone_from(user);
        }
        if !self.groups.is_empty() {
            target.user.impersonate_groups.clone_from(&self.groups);
        }
        client::connect(target).await.map_err(no_cluster)
    }

    /// The namespace of the context, or else of the pod, if there is one.
    ///
    /// # Errors
    ///
    /// [`Error::Kubeconfig`], if a file cannot be read, or the named context is not in any.
    pub fn namespace(&self) -> Result<Option<String>, Error> {
        let Some(merged) = self.read().map_err(no_cluster)? else {
            let pod = kube::Config::incluster().ok();
            return Ok(pod.map(|pod| pod.default_namespace));
        };
        let context = merged.context(self.context.as_deref());
        let namespace = context.map(|context| context.namespace.clone());
        Ok(namespace.filter(|namespace| !namespace.is_empty()))
    }

    /// The name of the context: the one that was given, or else the current one. A pod has none.
    pub fn context_name(&self) -> Option<String> {
        let current = || Some(self.read().ok()??.current_context.clone());
        let name = self.context.clone().or_else(current);
        name.filter(|name| !name.is_empty())
    }

    /// The files that it reads, if they exist.
    pub fn paths(&self) -> Vec<PathBuf> {
        let listed = std::env::var_os("KUBECONFIG").filter(|listed| !listed.is_empty());
        match (&self.file, listed) {
            (Some(path), _) => vec![path.clone()],
            (None, Some(listed)) => std::env::split_paths(&listed).collect(),
            (None, None) => {
                let home = std::env::home_dir().unwrap_or_default();
                vec![home.join(".kube/config")]
            }
        }
    }

    fn target(&self) -> Result<Target> {
        match self.read()? {
            Some(merged) if merged.context(self.context.as_deref()).is_some() => {
                Target::of_context(merged, self.context.as_deref())
            }
            // Helm then needs no context.
            _ if self.helm.server.is_some() => Ok(Target::default()),
            Some(merged) => Target::of_context(merged, None),
            None => Target::of_pod().with_context(|| {
                let tried: Vec<_> = self.paths().iter().map(|path| path.display().to_string()).collect();
                format!(
                    "there is no kubeconfig at {} and this is no pod; pass --kubeconfig, --objects or --replay",
                    tried.join(" or ")
                )
            }),
        }
    }

    /// The files as one, unless there is none. They have the named context.
    fn read(&self) -> Result<Option<&Merged>> {
        if self.merged.get().is_none() {
            let mut merged: Option<Merged> = None;
            for path in self.paths() {
                if self.file.is_some() || path.exists() {
                    merged.get_or_insert_default().add(&path)?;
                }
            }
            self.merged.get_or_init(|| merged);
        }
        let merged = self.merged.get().and_then(Option::as_ref);
        match (&self.context, merged) {
            (Some(name), None) => bail!("--context: there is no kubeconfig to find {name:?} in"),
            (Some(name), Some(merged)) if merged.context(Some(name)).is_none() => {
                bail!("--context: the kubeconfig has no context {name:?}")
            }
            _ => Ok(merged),
        }
    }
}

fn no_cluster(cause: anyhow::Error) -> Error {
    Error::Kubeconfig(BoxError::from(cause).into())
}

/// It shows no credential.
impl fmt::Debug for Kubeconfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kubeconfig")
            .field("paths", &self.paths())
            .field("context", &self.context)
            .finish_non_exhaustive()
    }
}
