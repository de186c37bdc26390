//! Which objects a `kube(…)` names, and reading them.

use std::fmt::{self, Display};

use serde_json::Value as Json;
use starlark::values::Value;
use windlass_contract::scope::Scope;
use windlass_contract::slips;
use windlass_sdk::{Api, Error, Object, Objects, Reason};

use crate::arguments::{must_be, optional_text};
use crate::context::Context;
use crate::error::{Result, failed, fault};

#[derive(Clone, Debug)]
pub struct Set {
    pub resource: String,
    pub version: Option<String>,
    /// `None` under `cluster_wide`.
    pub namespace: Option<String>,
    pub selector: Option<String>,
    pub field_selector: Option<String>,
    pub optional: bool,
}

/// A part of an object that has rules of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Whole,
    Status,
    Scale,
}

impl Set {
    /// Refuses what is well formed, and would take too many objects or none without a word.
    pub fn checked(self) -> Result<Self> {
        if !self
            .selector
            .as_deref()
            .is_none_or(slips::is_label_selector)
        {
            return Err(fault(format!(
                "`selector` must be {}",
                slips::LABEL_SELECTOR
            )));
        }
        if !self
            .field_selector
            .as_deref()
            .is_none_or(slips::is_field_selector)
        {
            return Err(fault(format!(
                "`field_selector` must be {}",
                slips::FIELD_SELECTOR
            )));
        }
        if self.optional
            && let Some(advice) = slips::resource_advice(&self.resource)
        {
            return Err(fault(format!(
                "no cluster serves `{}`; {advice}",
                self.resource
            )));
        }
        Ok(self)
    }

    pub fn has_selector(&self) -> bool {
        self.selector.is_some() || self.field_selector.is_some()
    }

    /// All of its objects.
    pub fn all(&self) -> Objects {
        let mut objects = self.without_selectors();
        if let Some(selector) = &self.selector {
            objects = objects.matching(selector);
        }
        if let Some(selector) = &self.field_selector {
            objects = objects.matching_fields(selector);
        }
        objects
    }

    /// The object of this name. A request for it takes no selector, so [`selects`](Self::selects) must test it.
    pub fn named(&self, name: &str) -> Objects {
        self.without_selectors().named(name)
    }

    pub fn selects(&self, object: &Json) -> bool {
        let selectors = Scope {
            labels: self.selector.clone(),
            fields: self.field_selector.clone(),
            ..Scope::default()
        };
        selectors.selects()(object)
    }

    pub fn get(&self, name: &str, context: &Context) -> Result<Option<Object>> {
        if self.api_for_name(context)?.is_none() {
            return Ok(None);
        }
        let found = self.named(name).get().map_err(failed)?;
        Ok(found.filter(|object| self.selects(object)))
    }

    /// How the cluster serves the resource. That it does not is an error unless `optional`, so that a misspelt
    /// resource does not pass for one with no objects.
    pub fn api(&self, context: &Context) -> Result<Option<Api>> {
        match self.discover(context)? {
            None if !self.optional => Err(self.not_served()),
            found => Ok(found),
        }
    }

    /// As [`api`](Self::api), for a method that takes a name.
    pub fn api_for_name(&self, context: &Context) -> Result<Option<Api>> {
        let api = self.api(context)?;
        if self.namespace.is_none() && api.as_ref().is_some_and(|api| api.namespaced) {
            return Err(fault(format!(
                "{} is namespaced, so a name needs `namespace`, and cannot go with `cluster_wide`",
                self.resource
            )));
        }
        Ok(api)
    }

    /// How the cluster serves the resource, if it does yet.
    pub fn discover(&self, context: &Context) -> Result<Option<Api>> {
        let key = format!(
            "{}/{}",
            self.resource,
            self.version.as_deref().unwrap_or_default()
        );
        let known = context.apis.borrow().get(&key).cloned();
        let api = match known {
            Some(api) => api,
            None => match self.everywhere().discover().map_err(failed)? {
                Some(api) => api,
                None => return Ok(None),
            },
        };
        context.apis.borrow_mut().insert(key, api.clone());
        if !api.namespaced && self.namespace.is_some() {
            return Err(fault(format!(
                "{} is cluster-scoped, so it needs `cluster_wide = True`",
                self.resource
            )));
        }
        Ok(Some(api))
    }

    pub fn not_served(&self) -> starlark::Error {
        let advice = match slips::resource_advice(&self.resource) {
            _ if self.optional => String::new(),
            Some(advice) => format!("; {advice}"),
            None => {
                "; write it as plural.group, with `optional = True` if it may be missing".into()
            }
        };
        failed(Error::new(
            Reason::NotInstalled,
            format!("the cluster does not serve {}{advice}", self.resource),
        ))
    }

    /// The rule of `allow` that lets a script use these verbs on the set, or on one of its objects.
    pub fn rule(
        &self,
        verbs: &str,
        name: Option<&str>,
        part: Part,
        release_namespace: &str,
    ) -> String {
        let mut keys = vec![format!("resource: {}", self.resource)];
        keys.extend(part.name().map(|part| format!("subresource: {part}")));
        match &self.namespace {
            None => keys.push("clusterWide: true".into()),
            Some(other) if other != release_namespace => keys.push(format!("namespace: {other}")),
            Some(_) => {}
        }
        match (name, &self.selector) {
            (Some(name), _) => keys.push(format!("name: {}", Json::from(name))),
            (None, Some(selector)) => {
                keys.push(format!("selector: {}", Json::from(selector.as_str())))
            }
            (None, None) => {}
        }
        format!("{{{}, verbs: [{verbs}]}}", keys.join(", "))
    }

    fn everywhere(&self) -> Objects {
        let objects = Objects::resource_named(&self.resource);
        match &self.version {
            Some(version) => objects.version(version),
            None => objects,
        }
    }

    fn without_selectors(&self) -> Objects {
        let mut objects = self.everywhere();
        if !self.optional {
            objects = objects.required();
        }
        match &self.namespace {
            Some(namespace) => objects.within(namespace),
            None => objects,
        }
    }
}

impl Display for Set {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.all().fmt(f)
    }
}

impl Part {
    pub fn parse(subresource: Option<Value<'_>>) -> Result<Self> {
        match optional_text("subresource", subresource)?.zip(subresource) {
            None => Ok(Self::Whole),
            Some(("status", _)) => Ok(Self::Status),
            Some(("scale", _)) => Ok(Self::Scale),
            Some((_, given)) => Err(must_be("subresource", "\"status\" or \"scale\"", given)),
        }
    }

    pub fn of(self, object: Objects) -> Objects {
        match self {
            Self::Whole => object,
            Self::Status => object.status(),
            Self::Scale => object.scale(),
        }
    }

    fn name(self) -> Option<&'static str> {
        match self {
            Self::Whole => None,
            Self::Status => Some("status"),
            Self::Scale => Some("scale"),
        }
    }
}
