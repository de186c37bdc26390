//! What tells Helm its cluster, besides the kubeconfig. A helper must read the cluster that Helm writes to.

use std::path::{Path, PathBuf};

use super::target::Target;

/// Helm's setting to skip the check of the server's certificate is not among these: that takes the kubeconfig's word.
#[derive(Clone, Default)]
pub struct HelmSettings {
    pub kubeconfig: Option<String>,
    pub context: Option<String>,
    pub server: Option<String>,
    authority: Option<String>,
    tls_server_name: Option<String>,
    token: Option<String>,
    user: Option<String>,
    groups: Vec<String>,
}

impl HelmSettings {
    /// As in Helm, a flag wins over its variable.
    pub fn find() -> Self {
        let arguments = helms_arguments();
        let setting = |flag, variable| {
            flag_values(&arguments, flag)
                .pop()
                .or_else(|| std::env::var(variable).ok())
                .filter(|value| !value.is_empty())
        };
        let mut groups = flag_values(&arguments, "--kube-as-group");
        if groups.is_empty() {
            let listed = std::env::var("HELM_KUBEASGROUPS").unwrap_or_default();
            groups.extend(
                listed
                    .split(',')
                    .filter(|group| !group.is_empty())
                    .map(str::to_owned),
            );
        }
        Self {
            kubeconfig: flag_values(&arguments, "--kubeconfig")
                .pop()
                .filter(|path| !path.is_empty()),
            context: setting("--kube-context", "HELM_KUBECONTEXT"),
            server: setting("--kube-apiserver", "HELM_KUBEAPISERVER"),
            authority: setting("--kube-ca-file", "HELM_KUBECAFILE"),
            tls_server_name: setting("--kube-tls-server-name", "HELM_KUBETLS_SERVER_NAME"),
            token: setting("--kube-token", "HELM_KUBETOKEN"),
            user: setting("--kube-as-user", "HELM_KUBEASUSER"),
            groups,
        }
    }

    pub fn apply(&self, Target { cluster, user, .. }: &mut Target) {
        if let Some(server) = &self.server {
            cluster.server.clone_from(server);
            cluster.tls_server_name.clear();
        }
        if let Some(name) = &self.tls_server_name {
            cluster.tls_server_name.clone_from(name);
        }
        if let Some(path) = &self.authority {
            cluster.certificate_authority = PathBuf::from(path);
            cluster.certificate_authority_data.clear();
            cluster.insecure_skip_tls_verify = false;
        }
        if let Some(token) = &self.token {
            user.token.clone_from(token);
            user.token_file.clear();
        }
        if let Some(name) = &self.user {
            user.impersonate.clone_from(name);
        }
        if !self.groups.is_empty() {
            user.impersonate_groups.clone_from(&self.groups);
        }
    }
}

/// Helm hands a post-renderer its environment and not its flags. Linux shows those, if Helm is the parent process.
fn helms_arguments() -> Vec<String> {
    let path = format!("/proc/{}/cmdline", std::os::unix::process::parent_id());
    let line = std::fs::read(path).unwrap_or_default();
    let line = String::from_utf8_lossy(&line);
    let mut words = line.split('\0');
    let program = words
        .next()
        .and_then(|path| Path::new(path).file_name()?.to_str());
    if !program.is_some_and(is_helm) {
        return Vec::new();
    }
    words.map(str::to_owned).collect()
}

/// Helm is also installed as `helm3`, `helmv4` or `helm-linux-amd64`. `helmfile` is another program.
fn is_helm(program: &str) -> bool {
    let rest = program.strip_prefix("helm");
    rest.is_some_and(|rest| {
        !rest
            .trim_start_matches('v')
            .starts_with(char::is_alphabetic)
    })
}

/// The values of `--flag value` and of `--flag=value`.
fn flag_values(arguments: &[String], flag: &str) -> Vec<String> {
    let mut values = Vec::new();
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        match argument.split_once('=') {
            Some((name, value)) if name == flag => values.push(value.to_owned()),
            None if argument == flag => values.extend(arguments.next().cloned()),
            // Its value is for windlass, and may look like a flag of Helm's.
            None if argument == "--post-renderer-args" => drop(arguments.next()),
            _ => {}
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn helm_is_known_under_its_usual_names() {
        for name in ["helm", "helm3", "helmv4", "helm-4.2", "helm-linux-amd64"] {
            assert!(is_helm(name), "{name}");
        }
        for name in ["helmfile", "helmwave", "sh"] {
            assert!(!is_helm(name), "{name}");
        }
    }
}
