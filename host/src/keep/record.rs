//! Where a call's runs are kept.

use windlass_contract::names::is_subdomain;
use windlass_contract::rule::{Rule, Verb};
use windlass_contract::scope::Scope;
use windlass_core::error::Error;
use windlass_core::validate::check_namespace;

/// The Secret in which a [`Call`](crate::Call) keeps its last runs, for [`History`](crate::History) to find.
///
/// It holds the last five, and always the last that failed. A run is entered before its first write, so one that is
/// killed leaves a trace. A run that fails or warns also leaves a Kubernetes Event.
///
/// ```no_run
/// use windlass::{Call, Guest, Record};
///
/// # fn call() -> Result<Call, windlass::Error> {
/// let record = Record::new("cozy-system", "installer-migrations");
/// Ok(Call::migrate(&Guest::bundled("platform")?, None).keep_in(record))
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Record {
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) anchor: Option<String>,
    pub(crate) revision: Option<u32>,
}

impl Record {
    /// The Secret of this name, which the first run makes. One of another type is never written to.
    pub fn new(namespace: impl Into<String>, name: impl Into<String>) -> Self {
        Self {
            namespace: namespace.into(),
            name: name.into(),
            anchor: None,
            revision: None,
        }
    }

    /// Has the record owned by this ConfigMap in its namespace, so that it goes when that does. While the ConfigMap is
    /// missing, a run is kept only if it failed, warned, or changed or deleted something that windlass had not made.
    pub fn anchor(self, config_map: impl Into<String>) -> Self {
        Self {
            anchor: Some(config_map.into()),
            ..self
        }
    }

    /// The release's revision, which the history shows.
    pub fn revision(self, revision: u32) -> Self {
        Self {
            revision: Some(revision),
            ..self
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        check_namespace(&self.namespace).map_err(|cause| Error::input("the record", cause))?;
        for (flag, name) in [
            ("--keep-in", Some(&self.name)),
            ("--anchor", self.anchor.as_ref()),
        ] {
            if let Some(name) = name.filter(|name| !is_subdomain(name)) {
                let cause = format!(
                    "{name:?} is no name; that takes lower-case letters, digits, dashes and dots"
                );
                return Err(Error::input(flag, cause));
            }
        }
        Ok(())
    }

    pub(crate) fn secret(&self) -> Scope {
        Scope::object("secrets", &self.namespace, &self.name)
    }

    pub(crate) fn anchor_scope(&self) -> Option<Scope> {
        Some(Scope {
            metadata_only: true,
            ..Scope::object("configmaps", &self.namespace, self.anchor.as_ref()?)
        })
    }

    pub(crate) fn events(&self) -> Scope {
        Scope {
            name: None,
            ..Scope::object("events", &self.namespace, "")
        }
    }

    /// What keeping a run takes. The Secret is made by an apply, which has the name in its URL. It is deleted when the
    /// only run in it proves not worth keeping, and OpenShift asks for that right too of whoever changes an owner.
    pub(crate) fn rules(&self) -> Vec<Rule> {
        let mut verbs = vec![Verb::Get, Verb::Create, Verb::Patch];
        verbs.extend(self.anchor.is_some().then_some(Verb::Delete));
        let secret = Rule {
            kind: Some("Secret".into()),
            ..Rule::over(&verbs, &self.secret())
        };
        let anchor = self.anchor_scope();
        let anchor = anchor.map(|anchor| Rule::over(&[Verb::Get], &anchor));
        let events = Rule::over(&[Verb::Create], &self.events());
        [secret, events].into_iter().chain(anchor).collect()
    }
}
