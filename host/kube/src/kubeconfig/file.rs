//! The kubeconfig's format. As for kubectl, a blank or null field is one that is not set.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use kube::config::AuthProviderConfig;
use serde::Deserialize;
use serde_json::Value;
use windlass_core::yaml::from_yaml_file;

/// Several files as one. The first to set a name, or the current context, wins.
#[derive(Default)]
pub struct Merged {
    pub current_context: String,
    pub clusters: HashMap<String, Cluster>,
    pub users: HashMap<String, User>,
    contexts: HashMap<String, Context>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct File {
    current_context: String,
    clusters: Vec<Named>,
    users: Vec<Named>,
    contexts: Vec<Named>,
}

/// An item of any of the lists. It has one field besides its name.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Named {
    name: String,
    cluster: Cluster,
    user: User,
    context: Context,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Context {
    pub cluster: String,
    pub user: String,
    pub namespace: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Cluster {
    pub server: String,
    pub tls_server_name: String,
    pub insecure_skip_tls_verify: bool,
    pub certificate_authority: PathBuf,
    pub certificate_authority_data: String,
    pub proxy_url: String,
    pub extensions: Vec<Value>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct User {
    pub token: String,
    #[serde(rename = "tokenFile")]
    pub token_file: PathBuf,
    pub client_certificate: PathBuf,
    pub client_certificate_data: String,
    pub client_key: PathBuf,
    pub client_key_data: String,
    pub username: String,
    pub password: String,
    pub auth_provider: Option<AuthProviderConfig>,
    pub exec: Option<Exec>,
    #[serde(rename = "as")]
    pub impersonate: String,
    #[serde(rename = "as-uid")]
    pub impersonate_uid: String,
    #[serde(rename = "as-groups")]
    pub impersonate_groups: Vec<String>,
    #[serde(rename = "as-user-extra")]
    pub impersonate_extra: HashMap<String, Vec<String>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Exec {
    pub api_version: String,
    pub command: PathBuf,
    pub args: Vec<String>,
    pub env: Vec<Variable>,
    pub install_hint: String,
    pub interactive_mode: String,
    pub provide_cluster_info: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Variable {
    pub name: String,
    pub value: String,
}

impl Merged {
    pub fn add(&mut self, path: &Path) -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        for mut document in from_yaml_file(path)? {
            remove_nulls(&mut document);
            // serde's own message would quote the value, which may be a credential.
            let file: File = serde_path_to_error::deserialize(document).map_err(|error| {
                anyhow!(
                    "{}: the value at {} has the wrong type for a kubeconfig",
                    path.display(),
                    error.path()
                )
            })?;
            if self.current_context.is_empty() {
                self.current_context = file.current_context;
            }
            for Named {
                name, mut cluster, ..
            } in file.clusters
            {
                resolve(&mut cluster.certificate_authority, folder);
                self.clusters.entry(name).or_insert(cluster);
            }
            for Named { name, mut user, .. } in file.users {
                user.resolve_paths(folder);
                self.users.entry(name).or_insert(user);
            }
            for Named { name, context, .. } in file.contexts {
                self.contexts.entry(name).or_insert(context);
            }
        }
        Ok(())
    }

    /// The named context, or else the current one.
    pub fn context(&self, name: Option<&str>) -> Option<&Context> {
        self.contexts.get(name.unwrap_or(&self.current_context))
    }
}

impl User {
    fn resolve_paths(&mut self, folder: &Path) {
        resolve(&mut self.token_file, folder);
        resolve(&mut self.client_certificate, folder);
        resolve(&mut self.client_key, folder);
        // A bare command is looked up in PATH.
        if let Some(exec) = &mut self.exec
            && exec.command.components().count() > 1
        {
            resolve(&mut exec.command, folder);
        }
    }
}

pub fn is_set(path: &Path) -> bool {
    !path.as_os_str().is_empty()
}

/// A relative path starts from the kubeconfig's folder.
fn resolve(path: &mut PathBuf, folder: &Path) {
    if is_set(path) {
        *path = folder.join(&path);
    }
}

fn remove_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(remove_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_nulls),
        _ => {}
    }
}
