//! Asking a Service, through the apiserver.

use std::fmt::{self, Display};

use windlass_contract::effect::Effect;
use windlass_contract::feature;
use windlass_contract::probe::{self, Port, Response};
use windlass_contract::rule::{Rule, Verb};

use crate::error::{Error, Result};
use crate::host::perform;
use crate::needs::Needs;
use crate::wait::Bound;

/// A GET of a Service, which is repeated until it is answered as awaited: by default, with any 2xx.
///
/// ```no_run
/// use windlass_sdk::{Bound, Needs, Port, Probe};
///
/// let web = Port { service: "web", port: "80", is_https: false };
/// let probe = Probe::new("shop", web, "/healthz", Bound::seconds(60)).containing("ok");
/// let needs = Needs::new().allow_probe(&probe);
/// let response = probe.run()?;
/// # Ok::<(), windlass_sdk::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a probe does nothing until it is run"]
pub struct Probe(probe::Probe);

impl Probe {
    /// A GET of this path, which may have a query.
    pub fn new(namespace: &str, port: Port<'_>, path: &str, bound: impl Into<Bound>) -> Self {
        Self(probe::Probe {
            of: port.scope(namespace),
            path: path.to_owned(),
            statuses: Vec::new(),
            contains: None,
            timeout_ms: bound.into().0,
        })
    }

    /// Until the status is one of these.
    pub fn statuses(mut self, statuses: impl IntoIterator<Item = u16>) -> Self {
        self.0.statuses = statuses.into_iter().collect();
        self
    }

    /// Until the body holds this text too.
    pub fn containing(mut self, text: &str) -> Self {
        self.0.contains = Some(text.to_owned());
        self
    }

    /// Waits for the response. The error is [`WaitExpired`](crate::Reason::WaitExpired) only if the Service was seen
    /// not to give it.
    pub fn run(&self) -> Result<Response, Error> {
        perform(Effect::Probe(self.0.clone()))
    }
}

impl Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Needs {
    /// Allows a probe, and states its wait.
    pub fn allow_probe(self, probe: &Probe) -> Self {
        self.allow_rule(Rule::over(&[Verb::Get], &probe.0.of))
            .wait(Bound(probe.0.timeout_ms))
            .requires(feature::PROBE)
    }
}
