//! CRDs for the kinds that a test uses and nothing defines, so that both kinds of cluster serve the same.

use serde_json::{Value, json};
use windlass_contract::answer::Api;
use windlass_contract::built_in;
use windlass_contract::json::items;
use windlass_contract::names::{in_group, split_api_version, split_group};
use windlass_contract::object::ObjectExt;
use windlass_core::error::Error;
use windlass_core::object::CRDS;
use windlass_core::resource::Resource;
use windlass_core::store::catalog::guess_resource;
use windlass_core::store::key::Key;
use windlass_core::store::snapshot::Snapshot;

use crate::chart_test::site::Site;

const STAND_IN: &str = "windlass.dev/stand-in";

/// The resource that serves an object's kind at its version.
pub fn api_of(cluster: &Snapshot, object: &Value) -> Option<Resource> {
    let (group, version) = split_api_version(object.api_version());
    let is_it = |api: &Resource| {
        api.kind == object.kind() && api.version == version && split_group(&api.resource).1 == group
    };
    cluster.served().into_iter().find(is_it)
}

/// What an object tells of its resource, if a CRD could define that.
pub fn guess(api_version: &str, kind: &str, namespaced: bool) -> Option<Api> {
    let (group, version) = split_api_version(api_version);
    let is_built_in = built_in::all().any(|it| split_group(it.resource).1 == group);
    (group.contains('.') && !is_built_in).then(|| Api {
        resource: guess_resource(&in_group(kind, group)),
        version: version.to_owned(),
        kind: kind.to_owned(),
        namespaced,
    })
}

/// As [`guess`], for an object in a chart or in a test of it. That may leave out its namespace, so only the kind hints at its scope.
pub fn guess_in_chart(api_version: &str, kind: &str, namespace: &str) -> Option<Api> {
    let is_cluster_wide = namespace.is_empty() && kind.starts_with("Cluster");
    guess(api_version, kind, !is_cluster_wide)
}

/// The kinds that an error of Helm's finds no resource for.
pub fn unmatched_in(error: &str) -> Vec<Api> {
    let unmatched = error
        .split("resource mapping not found")
        .filter_map(|cause| {
            let quoted_after = |words: &str| Some(cause.split_once(words)?.1.split_once('"')?.0);
            guess_in_chart(
                quoted_after("in version \"")?,
                quoted_after("no matches for kind \"")?,
                quoted_after("namespace: \"")?,
            )
        });
    unmatched.collect()
}

/// Has the cluster serve each of these, with any content, unless a real CRD defines its kind. Returns the new CRDs.
pub async fn define(apis: &[Api], site: &dyn Site) -> Result<Vec<Key>, Error> {
    let mut made = Vec::new();
    if apis.is_empty() {
        return Ok(made);
    }
    let mut cluster = site.objects().await?;
    for api in apis {
        let known = cluster.defined_kind(&api.group_kind());
        let key = Key::new(CRDS, "", &known.as_ref().map_or(api, |it| &it.api).resource);
        let crd = match (known, cluster.store.object(&key).cloned()) {
            (None, _) => {
                let crd = stand_in(api);
                let crds = api_of(&cluster, &crd).expect("CRDs are built in");
                site.add(&crds, crd.clone()).await?;
                made.push(key.clone());
                crd
            }
            (Some(_), Some(mut crd)) if lacks_version(&crd, &api.version) => {
                let mut versions = items(&crd["spec"]["versions"]).to_vec();
                versions.push(version(&api.version, false));
                crd["spec"]["versions"] = versions.into();
                let crds = api_of(&cluster, &crd).expect("CRDs are built in");
                site.amend(&crds, &crd).await?;
                crd
            }
            _ => continue,
        };
        cluster.store.load(key, crd);
    }
    Ok(made)
}

fn lacks_version(crd: &Value, version: &str) -> bool {
    let mut versions = items(&crd["spec"]["versions"]).iter();
    crd["metadata"]["labels"][STAND_IN] == "true" && versions.all(|it| it["name"] != version)
}

fn stand_in(api: &Api) -> Value {
    let (plural, group) = split_group(&api.resource);
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": api.resource,
            "labels": {STAND_IN: "true"},
            "annotations": {"api-approved.kubernetes.io": "unapproved, a stand-in for tests"},
        },
        "spec": {
            "group": group,
            "scope": if api.namespaced { "Namespaced" } else { "Cluster" },
            "names": {"plural": plural, "kind": api.kind},
            "versions": [version(&api.version, true)],
        },
    })
}

fn version(name: &str, is_stored: bool) -> Value {
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    json!({"name": name, "served": true, "storage": is_stored, "schema": {"openAPIV3Schema": anything}})
}
