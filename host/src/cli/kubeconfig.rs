//! The flags that choose a cluster.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::OnceLock;

use clap::Args;
use windlass::arguments::with::With;
use windlass::{Cluster, Kubeconfig};

#[derive(Args, Default)]
#[command(next_help_heading = "Cluster, as kubectl finds it")]
pub struct ClusterFlags {
    /// [default: KUBECONFIG, then ~/.kube/config, then the pod's service account]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// [default: the current context]
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
    #[command(flatten)]
    identity: Identity,
    /// It is made once, since it reads its files once, and one may be a pipe.
    #[arg(skip)]
    chosen: OnceLock<Kubeconfig>,
}

/// The same, for any number of clusters.
#[derive(Args)]
#[command(next_help_heading = "Clusters, as kubectl finds them")]
pub struct FleetFlags {
    /// [default: KUBECONFIG, then ~/.kube/config, then the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// May be given several times [default: the current context]
    #[arg(long = "context", value_name = "NAME")]
    contexts: Vec<String>,
    #[command(flatten)]
    identity: Identity,
}

#[derive(Args, Default)]
struct Identity {
    /// The user or service account to impersonate
    #[arg(long = "as", value_name = "USER")]
    user: Option<String>,
    /// A group to impersonate
    #[arg(long = "as-group", value_name = "GROUP", requires = "user")]
    groups: Vec<String>,
}

impl FleetFlags {
    /// One for each context, however often it is named.
    pub fn members(&self) -> Vec<Kubeconfig> {
        let kubeconfig = Kubeconfig::new().with(self.kubeconfig.as_ref(), Kubeconfig::file);
        let kubeconfig = self.identity.over(kubeconfig);
        if self.contexts.is_empty() {
            return vec![kubeconfig];
        }
        let contexts = BTreeSet::from_iter(&self.contexts).into_iter();
        contexts
            .map(|name| kubeconfig.clone().context(name))
            .collect()
    }
}

impl Identity {
    fn over(&self, kubeconfig: Kubeconfig) -> Kubeconfig {
        kubeconfig
            .with(self.user.as_ref(), Kubeconfig::impersonate)
            .impersonate_groups(&self.groups)
    }
}

impl ClusterFlags {
    pub fn chosen(&self) -> &Kubeconfig {
        self.chosen.get_or_init(|| self.over(Kubeconfig::new()))
    }

    pub fn cluster(&self) -> Cluster {
        Cluster::from_kubeconfig(self.chosen().clone())
    }

    /// Leads to the cluster of the Helm that has started this post-renderer.
    pub fn follow_helm(&mut self) {
        self.chosen = self.over(Kubeconfig::of_parent_helm()).into();
    }

    /// These flags win over what `kubeconfig` has chosen.
    fn over(&self, kubeconfig: Kubeconfig) -> Kubeconfig {
        self.identity
            .over(kubeconfig)
            .with(self.kubeconfig.as_ref(), Kubeconfig::file)
            .with(self.context.as_ref(), Kubeconfig::context)
    }
}
