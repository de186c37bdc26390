//! `probe`: waiting for a Service to answer.

#![expect(
    clippy::too_many_arguments,
    reason = "they are the arguments that a script passes by name"
)]

use serde_json::{Value as Json, json};
use starlark::environment::GlobalsBuilder;
use starlark::eval::Evaluator;
use starlark::starlark_module;
use starlark::values::Value;
use windlass_contract::names::is_dns_label;
use windlass_contract::probe::{PORT, STATUS, is_port, is_status};
use windlass_sdk::{Bound, Port, Probe, Reason};

use crate::arguments::{self, must_be, optional_text, text};
use crate::context::Context;
use crate::convert::to_json;
use crate::error::{Result, failed};

#[starlark_module]
pub fn globals(builder: &mut GlobalsBuilder) {
    fn probe<'v>(
        service: Value<'v>,
        port: Value<'v>,
        path: Option<Value<'v>>,
        #[starlark(require = named)] namespace: Option<Value<'v>>,
        #[starlark(require = named)] scheme: Option<Value<'v>>,
        #[starlark(require = named)] status: Option<Value<'v>>,
        #[starlark(require = named)] contains: Option<Value<'v>>,
        #[starlark(require = named)] timeout: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Json> {
        let home = Context::for_effect(eval)?.namespace.as_str();
        let namespace = optional_text("namespace", namespace)?.unwrap_or(home);
        let number_or_name = port_of(port)?;
        let port = Port {
            service: service_of(service)?,
            port: &number_or_name,
            is_https: scheme.map_or(Ok(false), is_https)?,
        };
        let path = optional_text("path", path)?.unwrap_or("/");
        let bound = arguments::timeout(timeout)?.map_or(Bound::CALLERS, Bound::from);
        let mut probe = Probe::new(namespace, port, path, bound);
        if let Some(status) = status {
            probe = probe.statuses(statuses(status)?);
        }
        if let Some(text) = optional_text("contains", contains)? {
            probe = probe.containing(text);
        }
        let response = probe.run().map_err(|mut error| {
            if error.reason == Reason::Denied {
                let place = if namespace == home { String::new() } else { format!(" namespace: {namespace},") };
                error.message += &format!(
                    "; this call takes the rule {{resource: services, subresource: proxy,{place} name: \"{port}\", verbs: [get]}} under `allow`"
                );
            }
            failed(error)
        })?;
        Ok(json!(response))
    }
}

fn service_of(given: Value<'_>) -> Result<&str> {
    let name = Some(text("service", given)?).filter(|name| is_dns_label(name));
    name.ok_or_else(|| must_be("service", "the name of a Service", given))
}

fn port_of(given: Value<'_>) -> Result<String> {
    let number = given.unpack_i32().map(|number| number.to_string());
    let port = number.or_else(|| given.unpack_str().map(str::to_owned));
    port.filter(|port| is_port(port))
        .ok_or_else(|| must_be("port", PORT, given))
}

fn is_https(scheme: Value<'_>) -> Result<bool> {
    match scheme.unpack_str() {
        Some("http") => Ok(false),
        Some("https") => Ok(true),
        _ => Err(must_be("scheme", "\"http\" or \"https\"", scheme)),
    }
}

fn statuses(given: Value<'_>) -> Result<Vec<u16>> {
    let listed = match to_json(given)? {
        Json::Array(items) => items,
        one => vec![one],
    };
    let status = |item: &Json| u16::try_from(item.as_u64().filter(|it| is_status(*it))?).ok();
    let statuses: Option<Vec<u16>> = listed.iter().map(status).collect();
    statuses
        .filter(|statuses| !statuses.is_empty())
        .ok_or_else(|| must_be("status", &format!("{STATUS}, or a list of them"), given))
}
