//! What a kubelet would give the windlass container of a Job: its arguments, and the files of its volumes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use tempfile::TempDir;
use windlass_contract::json::items;
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::Scope;
use windlass_core::quantity;

use crate::rehearse::pod;
use crate::rehearse::stand_in::StandIn;

/// The windlass container of a Job in a rehearsal. Its files lie in a private temporary folder,
/// which goes when the last clone does.
#[derive(Clone, Debug)]
pub struct Container {
    arguments: Vec<String>,
    root: Arc<TempDir>,
}

impl Container {
    /// Its command line, after the word `windlass`.
    pub fn arguments(&self) -> &[String] {
        &self.arguments
    }

    /// Where a file or a folder that it has mounted lies on this machine. Any other path is an error.
    pub fn file(&self, path: &str) -> Result<PathBuf, String> {
        let local = path
            .strip_prefix('/')
            .and_then(|relative| below(self.root.path(), relative));
        local
            .filter(|local| local.exists())
            .ok_or_else(|| format!("{path} is in no Secret or ConfigMap that the Job mounts"))
    }

    /// Mounts the volumes of a Job that is in the cluster. The error says why its pod would not start.
    pub async fn of(job: &Value, cluster: &StandIn) -> Result<Self, String> {
        let root =
            private_folder().map_err(|error| format!("no folder for the Job's files: {error}"))?;
        let container = Self {
            arguments: windlass_arguments(job).unwrap_or_default(),
            root: Arc::new(root),
        };
        let volumes = pod::spec_of(job).map_or(&[][..], |spec| items(&spec["volumes"]));
        let mounts = windlass_container(job).map_or(&[][..], |own| items(&own["volumeMounts"]));
        for mount in mounts {
            let Some(volume) = volumes.iter().find(|it| it["name"] == mount["name"]) else {
                return Err(format!("its pod has no volume {}", mount["name"]));
            };
            for (path, contents) in files_of(volume, job.namespace(), cluster).await? {
                container.mount(mount, &path, &contents)?;
            }
        }
        Ok(container)
    }

    /// Makes a message name files as the pod would.
    pub fn in_its_terms(&self, message: &str) -> String {
        message.replace(&*self.root.path().to_string_lossy(), "")
    }

    fn mount(&self, mount: &Value, path: &str, contents: &[u8]) -> Result<(), String> {
        let Ok(inner) = Path::new(path).strip_prefix(text(&mount["subPath"])) else {
            return Ok(());
        };
        let in_pod: PathBuf = Path::new(text(&mount["mountPath"]).trim_start_matches('/'))
            .components()
            .chain(inner.components())
            .collect();
        let local = below(self.root.path(), &in_pod)
            .ok_or_else(|| format!("its pod cannot mount {path}, which leaves the volume"))?;
        let folder = local.parent().unwrap_or(&local);
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&local, contents))
            .map_err(|error| format!("/{}: {error}", in_pod.display()))
    }
}

/// The arguments of a Job's windlass container, if it is a Job or a Pod and has one.
pub fn windlass_arguments(object: &Value) -> Option<Vec<String>> {
    let container = windlass_container(object)?;
    let words = items(&container["command"])[1..]
        .iter()
        .chain(items(&container["args"]));
    // The kubelet reads `$$` as one `$`.
    Some(words.map(|word| text(word).replace("$$", "$")).collect())
}

/// The bytes that a Job's windlass container may take, if it has a limit.
pub fn memory_limit(object: &Value) -> Option<usize> {
    let limit = &windlass_container(object)?["resources"]["limits"]["memory"];
    Some((quantity::thousandths(limit)? / 1000.0) as usize).filter(|bytes| *bytes > 0)
}

fn windlass_container(object: &Value) -> Option<&Value> {
    let spec = pod::spec_of(object).filter(|_| pod::runs_once(object))?;
    items(&spec["containers"])
        .iter()
        .find(|container| text(&container["command"][0]).rsplit('/').next() == Some("windlass"))
}

/// The files of a Secret's or a ConfigMap's volume, by their paths in it. Any other volume has none.
async fn files_of(
    volume: &Value,
    namespace: &str,
    cluster: &StandIn,
) -> Result<BTreeMap<String, Vec<u8>>, String> {
    let (resource, source, name) = match (volume.get("secret"), volume.get("configMap")) {
        (Some(source), _) => ("secrets", source, text(&source["secretName"])),
        (_, Some(source)) => ("configmaps", source, text(&source["name"])),
        _ => return Ok(BTreeMap::new()),
    };
    let scope = Scope::object(resource, namespace, name);
    let found = cluster.get(scope.clone()).await;
    let mut contents = match found.map_err(|error| error.message)? {
        Some(object) => contents_of(&object),
        None => BTreeMap::new(),
    };
    let is_optional = source["optional"] == true;
    if contents.is_empty() && !is_optional {
        return Err(format!(
            "its pod cannot start, as it mounts {scope}, which is missing or empty at that moment"
        ));
    }
    if items(&source["items"]).is_empty() {
        return Ok(contents);
    }
    let by_key = std::mem::take(&mut contents);
    for item in items(&source["items"]) {
        let key = text(&item["key"]);
        match by_key.get(key) {
            Some(bytes) => _ = contents.insert(text(&item["path"]).to_owned(), bytes.clone()),
            None if is_optional => {}
            None => return Err(format!("its pod cannot start, as {scope} has no key {key}")),
        }
    }
    Ok(contents)
}

/// What a Secret or a ConfigMap holds, by key.
fn contents_of(object: &Value) -> BTreeMap<String, Vec<u8>> {
    let mut contents = BTreeMap::new();
    for field in ["data", "binaryData"] {
        let is_encoded = object.kind() == "Secret" || field == "binaryData";
        for (key, value) in object[field].as_object().into_iter().flatten() {
            let bytes = if is_encoded {
                BASE64_STANDARD.decode(text(value)).unwrap_or_default()
            } else {
                text(value).into()
            };
            contents.insert(key.clone(), bytes);
        }
    }
    contents
}

/// A path in a folder, unless it could lead out of that.
fn below(folder: &Path, relative: impl AsRef<Path>) -> Option<PathBuf> {
    let relative = relative.as_ref();
    let stays = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    relative
        .components()
        .all(stays)
        .then(|| folder.join(relative))
}

fn private_folder() -> std::io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("windlass-").tempdir()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
