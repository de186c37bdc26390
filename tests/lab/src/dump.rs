//! Seeing all that is in the cluster.
//!
//! Listing every kind costs more than most tests do. An object's `resourceVersion` is the revision
//! of its key in etcd, so one request to etcd tells which objects of the last dump still stand as
//! they were, and hints at the kinds of the rest.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use futures::future::join_all;
use k8s_openapi::ByteString;
use serde_json::{Value, json};

use crate::api::Api;
use crate::objects::{collection_of, items, root, text};
use crate::runtime::RUNTIME;

/// What the server makes and changes by itself. The last two are only keys in etcd.
const VOLATILE: [&str; 9] = [
    "componentstatuses",
    "events",
    "leases",
    "ipaddresses",
    "flowschemas",
    "prioritylevelconfigurations",
    "servicecidrs",
    "masterleases",
    "ranges",
];

/// Dumps one cluster, and remembers what it has seen.
pub struct Dumper {
    api: Api,
    etcd: Api,
    kinds: Vec<Kind>,
    /// Each object with its URL, by its `resourceVersion`.
    seen: HashMap<String, (String, Value)>,
}

struct Kind {
    api_version: String,
    /// Its entry in discovery.
    resource: Value,
}

impl Dumper {
    pub fn new(api: Api, etcd: Api) -> Self {
        Self {
            api,
            etcd,
            kinds: Vec::new(),
            seen: HashMap::new(),
        }
    }

    pub fn dump(&mut self) -> BTreeMap<String, Value> {
        let stored = self.keys_by_revision();
        let changed: Vec<&String> = stored
            .iter()
            .filter(|(revision, _)| !self.seen.contains_key(*revision))
            .map(|(_, key)| key)
            .collect();
        let hinted = self.kinds.iter().filter(|kind| {
            let folder = format!("/{}/", kind.plural());
            changed.iter().any(|key| key.contains(&folder))
        });
        self.seen.extend(self.list(hinted.collect()));
        self.seen
            .retain(|revision, _| stored.contains_key(revision));

        // A kind is new, or its keys have another name, or an object has changed meanwhile.
        if self.seen.len() < stored.len() {
            self.kinds = self.discover();
            self.seen = self.list(self.kinds.iter().collect());
        }
        let is_the_servers = |object: &Value| {
            !object["metadata"]["labels"]["kube-aggregator.kubernetes.io/automanaged"].is_null()
        };
        let objects = self.seen.values();
        objects
            .filter(|(_, object)| !is_the_servers(object))
            .cloned()
            .collect()
    }

    fn keys_by_revision(&self) -> HashMap<String, String> {
        // `0` is the character after `/`.
        let [key, end] = ["/registry/", "/registry0"].map(|key| ByteString(key.into()));
        let range = json!({"key": key, "range_end": end, "keys_only": true});
        let (status, reply) = self.etcd.call("POST", "/v3/kv/range", &range);
        assert_eq!(status, 200, "etcd: {reply}");
        let mut keys = HashMap::new();
        for entry in items(&reply["kvs"]) {
            let ByteString(key) = serde_json::from_value(entry["key"].clone()).unwrap();
            let key = String::from_utf8(key).unwrap();
            if !VOLATILE.contains(&key.split('/').nth(2).unwrap()) {
                keys.insert(text(&entry["mod_revision"]).to_owned(), key);
            }
        }
        keys
    }

    fn discover(&self) -> Vec<Kind> {
        let api_versions = self.api.api_versions();
        let served = self.get_all(api_versions.iter().map(|it| root(it)).collect());
        let mut kinds = Vec::new();
        for (api_version, list) in api_versions.iter().zip(&served) {
            kinds.extend(items(&list["resources"]).iter().map(|resource| Kind {
                api_version: api_version.clone(),
                resource: resource.clone(),
            }));
        }
        kinds.retain(|kind| {
            items(&kind.resource["verbs"]).contains(&"list".into())
                && !VOLATILE.contains(&kind.plural())
        });
        kinds
    }

    /// The objects of these kinds, as `seen` holds them. Each is at the first version that serves it.
    fn list(&self, kinds: Vec<&Kind>) -> HashMap<String, (String, Value)> {
        let url = |kind: &&Kind| format!("{}/{}", root(&kind.api_version), kind.plural());
        let lists = self.get_all(kinds.iter().map(url).collect());
        let mut objects = HashMap::new();
        for (kind, list) in kinds.into_iter().zip(lists) {
            for mut object in items(&list["items"]).iter().cloned() {
                object["apiVersion"] = json!(kind.api_version);
                object["kind"] = kind.resource["kind"].clone();
                let collection = collection_of(&object, &kind.resource);
                let path = format!("{collection}/{}", text(&object["metadata"]["name"]));
                let revision = text(&object["metadata"]["resourceVersion"]).to_owned();
                objects.entry(revision).or_insert((path, object));
            }
        }
        objects
    }

    fn get_all(&self, paths: Vec<String>) -> Vec<Value> {
        let get = async |path: &String| loop {
            // The server turns lists away while it fills a new kind's cache.
            match self.api.send("GET", path, &Value::Null).await {
                (429, _) => tokio::time::sleep(Duration::from_millis(50)).await,
                (_, body) => return body,
            }
        };
        paths
            .chunks(16)
            .flat_map(|some| RUNTIME.block_on(join_all(some.iter().map(get))))
            .collect()
    }
}

impl Kind {
    fn plural(&self) -> &str {
        text(&self.resource["name"])
    }
}
