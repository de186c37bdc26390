//! The `probe` verb.

use windlass_contract::probe::{STATUS, is_status};
use windlass_sdk::prelude::*;
use windlass_sdk::{Port, Probe};

use crate::action::Action;
use crate::node::Node;
use crate::syntax;
use crate::target::release_namespace;
use crate::wait::timeout;

const KEYS: &[&str] = &[
    "service",
    "port",
    "path",
    "namespace",
    "scheme",
    "status",
    "contains",
    "timeout",
];

pub fn parse(node: &Node) -> Result<Probe> {
    node.expect_keys(&[KEYS])?;
    let schemes = [("http", false), ("https", true)];
    let port = Port {
        service: &node.required("service")?.text_in(&syntax::SERVICE)?,
        port: &port(&node.required("port")?)?,
        is_https: node.optional("scheme", |scheme| scheme.choice(&schemes))? == Some(true),
    };
    let namespace = match node.get("namespace") {
        Some(namespace) => namespace.text_in(&syntax::NAMESPACE)?,
        None => release_namespace(node)?,
    };
    let path = node.optional("path", |path| path.text_in(&syntax::PATH))?;
    let probe = Probe::new(
        &namespace,
        port,
        path.as_deref().unwrap_or("/"),
        timeout(node)?,
    )
    .statuses(node.optional("status", statuses)?.unwrap_or_default());
    Ok(match node.optional("contains", Node::text)? {
        Some(text) => probe.containing(&text),
        None => probe,
    })
}

impl Action for Probe {
    fn needs(&self, needs: Needs) -> Needs {
        needs.allow_probe(self)
    }

    fn run(&self) -> Result<Vec<Error>, Error> {
        Probe::run(self).map(|_| Vec::new())
    }
}

fn port(node: &Node) -> Result<String> {
    let Some(number) = node.raw().as_u64().map(|number| number.to_string()) else {
        return node.text_in(&syntax::PORT);
    };
    let checked = syntax::PORT.check(&number);
    checked.map_err(|complaint| node.refuse(complaint))?;
    Ok(number)
}

fn statuses(node: &Node) -> Result<Vec<u16>> {
    let status = |node: &Node| {
        let number = node.raw().as_u64().filter(|number| is_status(*number));
        let status = number.and_then(|number| u16::try_from(number).ok());
        status.ok_or_else(|| node.refuse(format!("must be {STATUS}")))
    };
    if node.raw().is_array() {
        node.each(status)
    } else {
        Ok(vec![status(node)?])
    }
}
