//! Checks that an effect is well formed.
//!
//! Names are validated before the grant is asked, so a `/` or `?` in one cannot reach an object
//! outside the grant.

use std::collections::BTreeSet;
use std::net::IpAddr;

use serde_json::Value;
use windlass_contract::effect::Effect;
use windlass_contract::limits;
use windlass_contract::local::Local;
use windlass_contract::names::{
    is_api_version, is_dns_label, is_namespace, is_object_name, is_subdomain,
};
use windlass_contract::probe::{self, Probe};
use windlass_contract::scope::{Scope, Subresource};
use windlass_contract::selector::{FieldSelector, LabelSelector};
use windlass_contract::tls::{CertificateRequest, Usage};
use windlass_contract::write::{Action, Write};

use crate::object;

type Check = Result<(), String>;

pub fn check_effect(effect: &Effect) -> Check {
    for scope in effect.scopes() {
        check_scope(scope)?;
        let is_proxy = scope.subresource == Some(Subresource::Proxy);
        require(is_proxy == matches!(effect, Effect::Probe(_)), || {
            "a probe, and nothing else, names the subresource `proxy`".into()
        })?;
    }
    match effect {
        Effect::Discover(_)
        | Effect::DiscoverField { .. }
        | Effect::Local(Local::Now | Local::Sleep { .. } | Local::NameSuffix | Local::Inspect(_)) => {
            Ok(())
        }
        Effect::DiscoverGroup { group } => require(group.is_empty() || is_subdomain(group), || {
            format!("{group:?} is no API group")
        }),
        Effect::Local(Local::RandomText { length, alphabet }) => {
            check_random_length(*length)?;
            alphabet.as_deref().map_or(Ok(()), check_alphabet)
        }
        Effect::Local(Local::RandomBytes { length }) => check_random_length(*length),
        Effect::Local(Local::Certificate(request)) => check_certificate(request),
        Effect::DiscoverKind { api_version, kind } => {
            require(is_api_version(api_version), || {
                format!("{api_version:?} is no API version")
            })?;
            require(!kind.is_empty(), || "the kind is empty".into())
        }
        Effect::Get(scope) => check_one_object(scope),
        Effect::Write(write) => check_write(write),
        Effect::DryRun(write) => {
            require(matches!(write.action, Action::Create(_)), || {
                "only a creation can be a dry run".into()
            })?;
            check_write(write)
        }
        Effect::Probe(probe) => check_probe(probe),
        Effect::List { .. } | Effect::Wait(_) => {
            let are_whole = effect
                .scopes()
                .iter()
                .all(|scope| scope.subresource.is_none());
            require(are_whole, || {
                "a subresource cannot be listed or awaited".into()
            })
        }
    }
}

pub fn check_namespace(namespace: &str) -> Check {
    require(is_namespace(namespace), || {
        format!(
            "{namespace:?} is no namespace; that takes up to 63 lower-case letters, digits and inner dashes"
        )
    })
}

pub fn check_name(name: &str) -> Check {
    require(is_object_name(name), || {
        format!("{name:?} is no object name")
    })
}

fn check_scope(scope: &Scope) -> Check {
    let resource = &scope.resource;
    require(is_subdomain(resource), || {
        format!("{resource:?} is no resource; write it as plural.group")
    })?;
    require(scope.subresource != Some(Subresource::Finalizers), || {
        "only a rule can name the subresource `finalizers`; patch `metadata.finalizers`".into()
    })?;
    if let Some(version) = &scope.version {
        require(is_dns_label(version), || {
            format!("{version:?} is no version")
        })?;
    }
    if let Some(namespace) = &scope.namespace {
        check_namespace(namespace)?;
    }
    if let Some(name) = &scope.name {
        check_name(name)?;
    }
    if let Some(labels) = &scope.labels {
        labels.parse::<LabelSelector>()?;
    }
    if let Some(fields) = &scope.fields {
        fields.parse::<FieldSelector>()?;
    }
    Ok(())
}

fn check_one_object(scope: &Scope) -> Check {
    require(scope.name.is_some(), || "no object is named".into())?;
    require(scope.labels.is_none() && scope.fields.is_none(), || {
        "a selector cannot go with one object".into()
    })
}

fn check_write(write: &Write) -> Check {
    check_one_object(&write.to)?;
    limits::check_depth(write.action.body().map_or(0, object::depth))?;
    for precondition in [&write.uid, &write.resource_version].into_iter().flatten() {
        require(!precondition.is_empty(), || {
            "a precondition is empty".into()
        })?;
    }
    match &write.action {
        Action::Create(_) | Action::Delete(_) if write.to.subresource.is_some() => {
            Err("a subresource cannot be created or deleted".into())
        }
        Action::Delete(_) => Ok(()),
        Action::JsonPatch(operations) => {
            let is_patch = serde_json::from_value::<json_patch::Patch>(operations.clone()).is_ok();
            require(is_patch, || "the body is no JSON patch".into())
        }
        Action::Create(body) | Action::Merge(body) | Action::Apply(body) => {
            check_identity(&write.to, body)
        }
    }
}

/// The server takes a new object's name from the body, so the body may not name another than the
/// grant saw.
fn check_identity(to: &Scope, body: &Value) -> Check {
    require(body.is_object(), || "the body is no map".into())?;
    require(body.get("metadata").is_none_or(Value::is_object), || {
        "the body's metadata is no map".into()
    })?;
    for (key, addressed) in [("name", &to.name), ("namespace", &to.namespace)] {
        if let (Some(addressed), Some(given)) = (addressed, body["metadata"].get(key)) {
            require(given == addressed, || format!("the body has another {key}"))?;
        }
    }
    Ok(())
}

fn check_probe(probe: &Probe) -> Check {
    check_one_object(&probe.of)?;
    let is_of_a_port =
        probe.of.resource == "services" && probe.of.namespace.is_some() && probe.port().is_some();
    require(is_of_a_port, || {
        "it must name one of the `services` of a namespace, as NAME:PORT or https:NAME:PORT".into()
    })?;
    require(probe::is_path(&probe.path), || {
        format!("its path must be {}", probe::PATH)
    })?;
    let is_status = |status: &u16| probe::is_status((*status).into());
    require(probe.statuses.iter().all(is_status), || {
        format!("each status must be {}", probe::STATUS)
    })
}

fn check_random_length(length: usize) -> Check {
    require((1..=limits::RANDOM_TEXT).contains(&length), || {
        format!("the length must be from 1 to {}", limits::RANDOM_TEXT)
    })
}

fn check_alphabet(alphabet: &str) -> Check {
    let distinct = BTreeSet::from_iter(alphabet.chars()).len();
    require((2..=limits::ALPHABET).contains(&distinct), || {
        format!(
            "the alphabet must have from 2 to {} different characters",
            limits::ALPHABET
        )
    })
}

fn check_certificate(request: &CertificateRequest) -> Check {
    require(
        (1..=limits::CERTIFICATE_DAYS).contains(&request.days),
        || format!("the days must be from 1 to {}", limits::CERTIFICATE_DAYS),
    )?;
    let names = request.dns_names.len() + request.ips.len();
    require(
        request
            .usages
            .as_ref()
            .is_none_or(|usages| !usages.is_empty()),
        || "it has no usage".into(),
    )?;
    require(names > 0 || !request.is_for(Usage::Server), || {
        "it has no DNS name and no address".into()
    })?;
    require(names <= limits::CERTIFICATE_NAMES, || {
        format!(
            "it has more names than the limit of {}",
            limits::CERTIFICATE_NAMES
        )
    })?;
    require(!request.name.is_empty(), || "its name is empty".into())?;
    for name in &request.dns_names {
        let domain = name.strip_prefix("*.").unwrap_or(name).to_ascii_lowercase();
        require(is_subdomain(&domain), || format!("{name:?} is no DNS name"))?;
    }
    for ip in &request.ips {
        require(ip.parse::<IpAddr>().is_ok(), || {
            format!("{ip:?} is no IP address")
        })?;
    }
    Ok(())
}

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Check {
    if holds { Ok(()) } else { Err(complaint()) }
}
