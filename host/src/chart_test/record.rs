//! Helm's records of a release, as it keeps them in Secrets. Helm reads them to render an upgrade.

use std::io::Read;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::read::GzEncoder;
use serde_json::{Value, json};
use windlass_contract::json::items;
use windlass_contract::object::ObjectExt;
use windlass_core::error::Error;
use windlass_core::store::key::Key;
use windlass_core::store::snapshot::Snapshot;

use crate::chart_test::kinds::api_of;
use crate::chart_test::site::Site;
use crate::rehearse::chart::Chart;
use crate::rehearse::previous::release_in;

/// One revision of a release, in the form that `helm install -o json` prints.
#[derive(Clone)]
pub struct Revision(Value);

impl Revision {
    /// The chart's own files are left out, since no later step needs them.
    pub fn printed(json: &str) -> Result<Self, Error> {
        let mut release: Value =
            serde_json::from_str(json).map_err(|it| Error::input("what helm printed", it))?;
        release["chart"] = json!({"metadata": release["chart"]["metadata"]});
        Ok(Self(release))
    }

    /// The revisions that stand in a cluster, oldest first.
    pub fn all(objects: &Snapshot, release: &str, namespace: &str) -> Result<Vec<Self>, Error> {
        let mut all = Vec::new();
        for (_, secret) in objects.store.of_resource("secrets") {
            let labels = &secret["metadata"]["labels"];
            if secret.namespace() == namespace
                && labels["owner"] == "helm"
                && labels["name"] == release
            {
                let unreadable = || Error::input(secret.title(), "it holds no release of Helm's");
                all.push(Self(release_in(secret).ok_or_else(unreadable)?));
            }
        }
        all.sort_by_key(Self::number);
        Ok(all)
    }

    pub fn number(&self) -> u64 {
        self.0["version"].as_u64().unwrap_or_default()
    }

    pub fn status(&self) -> &str {
        self.0["info"]["status"].as_str().unwrap_or_default()
    }

    /// The revision that a rollback to this one makes.
    pub fn renumbered(mut self, number: u64) -> Self {
        self.0["version"] = number.into();
        self
    }

    /// Its objects and its hooks.
    pub fn chart(&self) -> Result<Chart, Error> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let mut rendered = text(&self.0["manifest"]);
        for hook in items(&self.0["hooks"]) {
            let (path, manifest) = (text(&hook["path"]), text(&hook["manifest"]));
            rendered += &format!("\n---\n# Source: {path}\n{manifest}\n");
        }
        parse(&rendered)
    }

    /// Stores it, in place of any record with its number.
    pub async fn store(mut self, status: &str, site: &dyn Site) -> Result<(), Error> {
        self.0["info"]["status"] = status.into();
        let mut compressed = Vec::new();
        GzEncoder::new(self.0.to_string().as_bytes(), Compression::fast())
            .read_to_end(&mut compressed)
            .expect("compressing in memory cannot fail");
        let key = self.key();
        let version = self.number().to_string();
        let labels =
            json!({"owner": "helm", "name": self.0["name"], "status": status, "version": version});
        let secret = json!({
            "apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1",
            "metadata": {"name": *key.name, "namespace": *key.namespace, "labels": labels},
            "stringData": {"release": BASE64_STANDARD.encode(compressed)},
        });
        site.remove(&key).await?;
        let api = api_of(&Snapshot::default(), &secret).expect("Secrets are built in");
        site.add(&api, secret).await.map(drop)
    }

    pub fn key(&self) -> Key {
        let [name, namespace] =
            ["name", "namespace"].map(|it| self.0[it].as_str().unwrap_or_default());
        let secret = format!("sh.helm.release.v1.{name}.v{}", self.number());
        Key::new("secrets", namespace, &secret)
    }
}

/// Reads what Helm has rendered. Helm has succeeded, so a chart with no object is no mistake here.
pub fn parse(rendered: &str) -> Result<Chart, Error> {
    let is_blank = |line: &str| matches!(line.trim(), "" | "---") || line.trim().starts_with('#');
    if rendered.lines().all(is_blank) {
        return Ok(Chart::default());
    }
    Chart::parse(rendered, "the rendered chart")
}
