//! The flags of `windlass post-render`.

use std::path::PathBuf;

use clap::Args;
use windlass::arguments::bounds::Bounds;

use crate::kubeconfig::ClusterFlags;

#[derive(Args)]
pub struct PostRender {
    /// Roles and ClusterRoles that limit the helpers [default, unless bundled: ConfigMaps in the namespace]
    #[arg(long, value_name = "FILE")]
    pub allow: Option<PathBuf>,
    /// On failure, print YAML that Helm cannot read and that names the cause, since Helm 4 discards standard error
    #[arg(long)]
    pub fail_in_output: bool,
    #[command(flatten)]
    pub kubeconfig: ClusterFlags,
    /// Run helpers against the objects in these YAML files
    #[arg(long, value_name = "PATH", conflicts_with_all = ["kubeconfig", "context"])]
    pub objects: Vec<PathBuf>,
    #[command(flatten)]
    pub bounds: Bounds,
}
