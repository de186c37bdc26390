//! Putting objects into the cluster.

use std::collections::HashMap;

use futures::{StreamExt, stream};
use serde_json::{Value, json};

use crate::api::Api;
use crate::patience::until;
use crate::runtime::RUNTIME;

/// `Kind namespace/name`.
pub fn title(object: &Value) -> String {
    let namespace = object["metadata"]["namespace"]
        .as_str()
        .map(|namespace| format!("{namespace}/"))
        .unwrap_or_default();
    format!(
        "{} {namespace}{}",
        text(&object["kind"]),
        text(&object["metadata"]["name"])
    )
}

impl Api {
    /// Creates objects in order, with any missing namespace. A `status` is set, a
    /// `deletionTimestamp` deletes the object, and an owner reference without a uid means an
    /// earlier object.
    pub fn create_all(&self, objects: &[Value]) {
        let mut uids = HashMap::new();
        for mut object in objects.iter().cloned() {
            let owners = object["metadata"]
                .get_mut("ownerReferences")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten();
            for owner in owners.filter(|owner| owner["uid"].is_null()) {
                owner["uid"] = Value::clone(&uids[&format!("{} {}", owner["kind"], owner["name"])]);
            }
            uids.insert(
                format!("{} {}", object["kind"], object["metadata"]["name"]),
                self.create(object)["metadata"]["uid"].take(),
            );
        }
        for spec in objects
            .iter()
            .filter(|object| object["kind"] == "CustomResourceDefinition")
            .map(|crd| &crd["spec"])
        {
            let version = items(&spec["versions"])
                .iter()
                .find(|version| version["served"] == true)
                .unwrap();
            let api_version = format!("{}/{}", text(&spec["group"]), text(&version["name"]));
            self.collection(&json!({"apiVersion": api_version, "kind": spec["names"]["kind"]}));
            until("the group to be listed", || {
                self.api_versions().contains(&api_version).then_some(())
            });
        }
    }

    /// Creates many objects of one kind in one existing namespace, concurrently.
    pub fn create_many(&self, objects: &[Value]) {
        let Some(first) = objects.first() else {
            return;
        };
        let path = self.collection(first);
        RUNTIME.block_on(
            stream::iter(objects).for_each_concurrent(16, async |object| {
                let (status, reply) = self.send("POST", &path, object).await;
                assert_eq!(status, 201, "{reply}");
            }),
        );
    }

    /// Creates a namespace, unless it exists.
    pub fn namespace(&self, name: &str) {
        self.call(
            "POST",
            "/api/v1/namespaces",
            &json!({"metadata": {"name": name}}),
        );
    }

    /// An object's URL.
    pub fn path(&self, object: &Value) -> String {
        format!(
            "{}/{}",
            self.collection(object),
            text(&object["metadata"]["name"])
        )
    }

    fn create(&self, mut object: Value) -> Value {
        let is_terminating = object["metadata"]
            .as_object_mut()
            .unwrap()
            .remove("deletionTimestamp")
            .is_some();
        let collection = self.collection(&object);
        let (mut status, mut made) = self.call("POST", &collection, &object);
        if let (404, Some(namespace)) = (status, object["metadata"]["namespace"].as_str()) {
            self.namespace(namespace);
            (status, made) = until("the namespace", || {
                Some(self.call("POST", &collection, &object)).filter(|(status, _)| *status != 404)
            });
        }
        assert_eq!(status, 201, "creating {}: {made}", title(&object));
        let path = format!("{collection}/{}", text(&object["metadata"]["name"]));
        if object
            .get("status")
            .is_some_and(|status| *status != made["status"])
        {
            self.call(
                "PATCH",
                &format!("{path}/status"),
                &json!({"status": object["status"]}),
            );
        }
        if is_terminating {
            self.delete(&path);
        }
        made
    }

    fn collection(&self, object: &Value) -> String {
        until(&format!("{} to be served", object["kind"]), || {
            let (_, served) = self.call("GET", &root(text(&object["apiVersion"])), &Value::Null);
            let is_it = |resource: &&Value| {
                resource["kind"] == object["kind"] && !text(&resource["name"]).contains('/')
            };
            Some(collection_of(
                object,
                items(&served["resources"]).iter().find(is_it)?,
            ))
        })
    }

    pub(crate) fn api_versions(&self) -> Vec<String> {
        let groups = self.get("/apis");
        let versions = items(&groups["groups"])
            .iter()
            .flat_map(|group| items(&group["versions"]));
        ["v1"]
            .into_iter()
            .chain(versions.map(|version| text(&version["groupVersion"])))
            .map(str::to_owned)
            .collect()
    }
}

pub(crate) fn root(api_version: &str) -> String {
    format!(
        "/{}/{api_version}",
        if api_version == "v1" { "api" } else { "apis" }
    )
}

pub(crate) fn collection_of(object: &Value, resource: &Value) -> String {
    let scope = match object["metadata"]["namespace"].as_str() {
        Some(namespace) if resource["namespaced"] == true => format!("/namespaces/{namespace}"),
        _ => String::new(),
    };
    format!(
        "{}{scope}/{}",
        root(text(&object["apiVersion"])),
        text(&resource["name"])
    )
}

/// The items of a list, or none of anything else.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
