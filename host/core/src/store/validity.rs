//! What a server asks of names, and of the contents of Secrets, ConfigMaps and CRDs.

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use serde_json::Value;
use windlass_contract::json::items;
use windlass_contract::names::{is_namespace, is_subdomain, split_group};
use windlass_contract::object::ObjectExt;

use crate::grant::rbac;
use crate::object::CRDS;

/// What a Secret or a ConfigMap can hold.
pub const DATA_BYTES: usize = 1024 * 1024;
const ANNOTATION_BYTES: usize = 256 * 1024;

/// The resources besides RBAC's whose names need only suit a URL, or have a form of their own.
const FREELY_NAMED: [&str; 8] = [
    "apiservices.apiregistration.k8s.io",
    "certificatesigningrequests.certificates.k8s.io",
    "clustertrustbundles.certificates.k8s.io",
    "csidrivers.storage.k8s.io",
    "events",
    "ipaddresses.networking.k8s.io",
    "leasecandidates.coordination.k8s.io",
    "poddisruptionbudgets.policy",
];

/// What is wrong with the name of a new object.
pub fn flaw_of_name(resource: &str, object: &Value) -> Option<String> {
    let name = object.name();
    let (is_sound, form) = match resource {
        _ if FREELY_NAMED.contains(&resource) || split_group(resource).1 == rbac::GROUP => {
            return None;
        }
        "services" => (
            is_namespace(name) && name.starts_with(char::is_alphabetic),
            "at most 63 lower-case letters, digits and inner dashes, and begin with a letter",
        ),
        "namespaces" | "statefulsets.apps" => (
            is_namespace(name),
            "at most 63 lower-case letters, digits and inner dashes",
        ),
        // The name goes into a label of the pods, and a CronJob's into the names of its Jobs.
        "jobs.batch" if name.len() > 63 && object["spec"]["manualSelector"] != true => {
            (false, "at most 63 characters")
        }
        "cronjobs.batch" if name.len() > 52 => (false, "at most 52 characters"),
        _ => (
            is_subdomain(name),
            "at most 253 lower-case letters, digits, inner dashes and dots",
        ),
    };
    (!is_sound).then(|| format!("metadata.name: must have {form}"))
}

/// The first flaw that a write brings. One that the object had before, as an example may, is let pass.
pub fn flaw(resource: &str, old: &Value, new: &Value) -> Option<String> {
    let mut found = flaws(resource, new);
    if !found.is_empty() && !old.is_null() {
        let known = flaws(resource, old);
        found.retain(|flaw| !known.contains(flaw));
    }
    found.into_iter().next()
}

/// Reads base64 as Go does.
pub fn decoded(text: &str) -> Option<Vec<u8>> {
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    let text = text.replace(['\r', '\n'], "");
    GeneralPurpose::new(&STANDARD, config).decode(text).ok()
}

fn flaws(resource: &str, object: &Value) -> Vec<String> {
    let mut flaws = match resource {
        "secrets" => {
            let mut flaws = of_data(object, &[("data", true)]);
            flaws.extend(of_secret_type(object));
            flaws
        }
        "configmaps" => of_data(object, &[("data", false), ("binaryData", true)]),
        CRDS => of_stored_versions(object),
        "apiservices.apiregistration.k8s.io" => Vec::from_iter(of_trust(&object["spec"])),
        _ => Vec::new(),
    };
    let annotations = texts(&object["metadata"]["annotations"]);
    let bytes: usize = annotations.map(|(key, text)| key.len() + text.len()).sum();
    if bytes > ANNOTATION_BYTES {
        flaws.push(format!(
            "metadata.annotations: they take {bytes} bytes, and may take {ANNOTATION_BYTES}"
        ));
    }
    flaws
}

fn of_trust(spec: &Value) -> Option<String> {
    let has_bundle = spec["caBundle"].as_str().is_some_and(|it| !it.is_empty());
    (has_bundle && spec["insecureSkipTLSVerify"] == true)
        .then(|| "spec.insecureSkipTLSVerify: may not be true if caBundle is present".to_owned())
}

/// `fields` are the maps that hold the data, each with whether it is in base64.
fn of_data(object: &Value, fields: &[(&str, bool)]) -> Vec<String> {
    let mut flaws = Vec::new();
    let mut bytes = 0;
    for &(field, is_encoded) in fields {
        for (key, text) in texts(&object[field]) {
            if !is_data_key(key) {
                flaws.push(format!(
                    "{field}: the key {key:?} must have only letters, digits, dashes, underscores and dots"
                ));
            }
            if field == "binaryData" && object["data"].get(key).is_some() {
                flaws.push(format!("binaryData: the key {key:?} is in data too"));
            }
            match is_encoded.then(|| decoded(text)) {
                None => bytes += text.len(),
                Some(Some(contents)) => bytes += contents.len(),
                Some(None) => flaws.push(format!("{field}.{key}: must be base64")),
            }
        }
    }
    if bytes > DATA_BYTES {
        flaws.push(format!(
            "it is too large: its data take {bytes} bytes, and it can hold {DATA_BYTES}"
        ));
    }
    flaws
}

fn is_data_key(key: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    (1..=253).contains(&key.len())
        && key.chars().all(is_allowed)
        && key != "."
        && !key.starts_with("..")
}

fn of_secret_type(secret: &Value) -> Option<String> {
    let has = |key: &str| secret["data"].get(key).is_some();
    let holds_json = |key: &str| {
        let contents = secret["data"][key].as_str().and_then(decoded);
        let parsed = serde_json::from_slice::<Value>(&contents.unwrap_or_default());
        parsed.is_ok_and(|json| json.is_object())
    };
    let account = &secret["metadata"]["annotations"]["kubernetes.io/service-account.name"];
    let kind = secret["type"].as_str()?;
    let (is_met, needed) = match kind.strip_prefix("kubernetes.io/")? {
        "basic-auth" => (
            has("username") || has("password"),
            "the key username or password",
        ),
        "dockercfg" => (holds_json(".dockercfg"), "JSON under the key .dockercfg"),
        "dockerconfigjson" => (
            holds_json(".dockerconfigjson"),
            "JSON under the key .dockerconfigjson",
        ),
        "service-account-token" => (
            account.is_string(),
            "the annotation kubernetes.io/service-account.name",
        ),
        "ssh-auth" => (has("ssh-privatekey"), "the key ssh-privatekey"),
        "tls" => (
            has("tls.crt") && has("tls.key"),
            "the keys tls.crt and tls.key",
        ),
        _ => return None,
    };
    (!is_met).then(|| format!("a Secret of type {kind} needs {needed}"))
}

fn of_stored_versions(crd: &Value) -> Vec<String> {
    let versions = items(&crd["spec"]["versions"]);
    let stored = items(&crd["status"]["storedVersions"]).iter();
    stored
        .filter(|name| versions.iter().all(|version| version["name"] != **name))
        .map(|name| format!("status.storedVersions: {name} must appear in spec.versions"))
        .collect()
}

fn texts(map: &Value) -> impl Iterator<Item = (&str, &str)> {
    let entries = map.as_object().into_iter().flatten();
    entries.filter_map(|(key, value)| Some((key.as_str(), value.as_str()?)))
}
