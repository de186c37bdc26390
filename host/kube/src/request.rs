//! Every URL and body that is sent, built from validated parts.

use std::time::Duration;

use http::Method;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};
use windlass_contract::json::items;
use windlass_contract::limits;
use windlass_contract::names::split_group;
use windlass_contract::probe::Probe;
use windlass_contract::scope::Scope;
use windlass_contract::write::{Action, Write};
use windlass_core::object;
use windlass_core::resource::Resource;

use crate::page_sizes::PageSize;

const JSON: &str = "application/json";
const METADATA: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

pub const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
/// What a URL cannot hold. A probe's path keeps its own escapes and its query.
const PROBED_PATH: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

pub struct Request {
    pub method: Method,
    pub url: String,
    pub accept: &'static str,
    /// The media type and the bytes.
    pub body: Option<(&'static str, Vec<u8>)>,
    /// What it is about, for a warning.
    pub subject: String,
    /// Whether it can change anything.
    pub writes: bool,
    /// Whether sending it twice does no more than sending it once.
    pub repeatable: bool,
    /// The most bytes that are read of a reply.
    pub largest_reply: usize,
}

impl Request {
    pub fn read(url: String) -> Self {
        Self {
            method: Method::GET,
            subject: url.clone(),
            url,
            accept: JSON,
            body: None,
            writes: false,
            repeatable: true,
            largest_reply: limits::REPLY,
        }
    }

    pub fn get(api: &Resource, scope: &Scope) -> Self {
        let accept = if scope.metadata_only { METADATA } else { JSON };
        Self {
            accept,
            subject: scope.to_string(),
            ..Self::read(object_path(api, scope))
        }
    }

    pub fn list(api: &Resource, scope: &Scope, size: PageSize, after: Option<&str>) -> Self {
        let limit = size.objects.to_string();
        let url = selecting(api, scope, &[("limit", Some(&limit)), ("continue", after)]);
        let accept = if scope.metadata_only {
            METADATA_LIST
        } else {
            JSON
        };
        Self {
            accept,
            subject: scope.to_string(),
            largest_reply: size.largest_reply(),
            ..Self::read(url)
        }
    }

    pub fn watch(api: &Resource, scope: &Scope, since: &str, lasting: Duration) -> Self {
        let seconds = (lasting.as_secs() + 1).to_string();
        let query = [
            ("watch", Some("true")),
            ("resourceVersion", Some(since)),
            ("timeoutSeconds", Some(&seconds)),
        ];
        Self {
            url: selecting(api, scope, &query),
            ..Self::get(api, scope)
        }
    }

    /// A creation has a query already.
    pub fn dry_run(api: &Resource, create: &Write) -> Self {
        let request = Self::write(api, create);
        Self {
            url: format!("{}&dryRun=All", request.url),
            writes: false,
            ..request
        }
    }

    pub fn probe(probe: &Probe) -> Self {
        let services = Resource::new("services", "v1", "Service", true);
        let path = utf8_percent_encode(&probe.path, PROBED_PATH);
        Self {
            accept: "*/*",
            largest_reply: limits::PROBED_BODY,
            ..Self::read(format!("{}{path}", object_path(&services, &probe.of)))
        }
    }

    pub fn write(api: &Resource, write: &Write) -> Self {
        let preconditions = [
            ("uid", &write.uid),
            ("resourceVersion", &write.resource_version),
        ];
        let preconditions: Map<String, Value> = preconditions
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value.clone()?.into())))
            .collect();
        // The server takes a uid or version in a patched object for a precondition.
        let conditional = |body| {
            if preconditions.is_empty() {
                body
            } else {
                object::merged(body, &json!({"metadata": preconditions}))
            }
        };

        let (method, media, body) = match &write.action {
            Action::Create(body) => (Method::POST, JSON, api.complete(&write.to, body)),
            Action::Merge(patch) => (
                Method::PATCH,
                "application/merge-patch+json",
                conditional(patch.clone()),
            ),
            Action::Apply(body) => (
                Method::PATCH,
                "application/apply-patch+yaml",
                conditional(api.complete(&write.to, body)),
            ),
            // Every server applies the tests of a JSON patch, even one that ignores a stale version
            // in a body.
            Action::JsonPatch(operations) => {
                let tests = preconditions
                    .iter()
                    .map(|(key, value)| json!({"op": "test", "path": format!("/metadata/{key}"), "value": value}));
                (
                    Method::PATCH,
                    "application/json-patch+json",
                    tests.chain(items(operations).iter().cloned()).collect(),
                )
            }
            Action::Delete(propagation) => (
                Method::DELETE,
                JSON,
                json!({"propagationPolicy": propagation, "preconditions": preconditions}),
            ),
        };
        let path = if method == Method::POST {
            collection_path(api, &write.to)
        } else {
            object_path(api, &write.to)
        };
        let manager = (method != Method::DELETE).then(|| write.manager());
        let validation = (method != Method::DELETE).then_some("Strict");
        let force = (write.force && matches!(write.action, Action::Apply(_))).then_some("true");
        Self {
            url: with_query(
                path,
                [
                    ("fieldManager", manager),
                    ("fieldValidation", validation),
                    ("force", force),
                ],
            ),
            accept: if method == Method::DELETE {
                JSON
            } else {
                METADATA
            },
            method,
            body: Some((media, body.to_string().into_bytes())),
            subject: write.to.to_string(),
            writes: true,
            repeatable: write.is_repeatable(),
            largest_reply: limits::REPLY,
        }
    }
}

/// Where a version of a group is served.
pub fn root(group: &str, version: &str) -> String {
    let version = utf8_percent_encode(version, SEGMENT);
    if group.is_empty() {
        format!("/api/{version}")
    } else {
        format!("/apis/{group}/{version}")
    }
}

fn collection_path(api: &Resource, scope: &Scope) -> String {
    let (plural, group) = split_group(&api.resource);
    let namespace = scope
        .namespace
        .as_ref()
        .map(|namespace| format!("/namespaces/{namespace}"))
        .unwrap_or_default();
    format!("{}{namespace}/{plural}", root(group, &api.version))
}

fn object_path(api: &Resource, scope: &Scope) -> String {
    let name = utf8_percent_encode(scope.name.as_deref().unwrap_or_default(), SEGMENT);
    let subresource = scope
        .subresource
        .map(|subresource| format!("/{}", subresource.name()))
        .unwrap_or_default();
    format!("{}/{name}{subresource}", collection_path(api, scope))
}

fn selecting(api: &Resource, scope: &Scope, more: &[(&str, Option<&str>)]) -> String {
    let fields = scope.field_selector();
    let selectors = [
        ("labelSelector", scope.labels.as_deref()),
        ("fieldSelector", fields.as_deref()),
    ];
    with_query(
        collection_path(api, scope),
        selectors.into_iter().chain(more.iter().copied()),
    )
}

fn with_query<'a>(
    path: String,
    pairs: impl IntoIterator<Item = (&'a str, Option<&'a str>)>,
) -> String {
    let pairs = pairs
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)));
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(pairs)
        .finish();
    if query.is_empty() {
        path
    } else {
        format!("{path}?{query}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text_in_a_path_and_in_a_query() {
        let api = Resource::new("pods", "v1", "Pod", true);
        let scope = Scope::object("pods", "shop", "a?watch=1&b#c d");
        assert_eq!(
            Request::get(&api, &scope).url,
            "/api/v1/namespaces/shop/pods/a%3Fwatch%3D1%26b%23c%20d"
        );
        assert_eq!(
            Request::list(&api, &scope, PageSize::FIRST, None).url,
            "/api/v1/namespaces/shop/pods?fieldSelector=metadata.name%3Da%3Fwatch%5C%3D1%26b%23c+d&limit=500"
        );
    }
}
