//! Asking the cluster which resources it serves.

use serde_json::Value;
use windlass_contract::answer::{Api, FieldSchema};
use windlass_contract::effect::Effect;

use crate::error::{Error, Result, ResultExt};
use crate::host::perform;
use crate::objects::Objects;

/// The resource that serves a manifest's `apiVersion` and `kind`, if any does.
pub fn api_of_kind(api_version: &str, kind: &str) -> Result<Option<Api>, Error> {
    let effect = Effect::DiscoverKind {
        api_version: api_version.to_owned(),
        kind: kind.to_owned(),
    };
    perform(effect).optional()
}

/// The resources that an API group serves, as `plural.group` and in order. A group that is not installed has none.
/// A task that asks [`requires`](crate::Needs::requires) [`feature::DISCOVER_GROUP`](crate::feature).
pub fn resources_of(group: &str) -> Result<Vec<String>, Error> {
    let group = group.to_owned();
    perform(Effect::DiscoverGroup { group })
}

impl Objects {
    /// One object of a resource that was discovered. The namespace counts only if the resource is namespaced.
    pub fn one_of(api: &Api, namespace: &str, name: &str) -> Self {
        let named = Self::resource_named(&api.resource)
            .version(&api.version)
            .named(name);
        if api.namespaced {
            named.within(namespace)
        } else {
            named
        }
    }

    /// How the cluster serves the resource, if it does.
    pub fn discover(&self) -> Result<Option<Api>, Error> {
        let resource = Self::new(self.scope.resource.clone(), self.scope.version.clone());
        self.unless_absent(perform(Effect::Discover(resource.scope)))
    }

    /// What the resource's schema says of the field that these map keys and list indexes lead to, if the cluster
    /// serves the resource. A task that asks [`requires`](crate::Needs::requires)
    /// [`feature::DISCOVER_FIELD`](crate::feature).
    pub fn discover_field(&self, field: &[Value]) -> Result<Option<FieldSchema>, Error> {
        let of = Self::new(self.scope.resource.clone(), self.scope.version.clone()).scope;
        let field = field.to_vec();
        self.unless_absent(perform(Effect::DiscoverField { of, field }))
    }
}
