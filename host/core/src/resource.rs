//! A served resource, and the rules that the live cluster and the store both keep for its objects.

use std::ops::Deref;

use serde_json::{Value, json};
use windlass_contract::answer::{Answer, Api};
use windlass_contract::built_in;
use windlass_contract::error::{EffectError, EffectResult, Reason};
use windlass_contract::json::{Path, items, parse_pointer};
use windlass_contract::scope::{Scope, Subresource};
use windlass_contract::write::{Action, Write};

use crate::object;

/// A resource that a cluster serves, at one version. It dereferences to the part of it that a guest
/// is told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub api: Api,
    /// Whether `status` is written only through its subresource.
    pub has_status: bool,
    pub has_scale: bool,
}

impl Resource {
    /// A resource with no subresources.
    pub fn new(resource: &str, version: &str, kind: &str, namespaced: bool) -> Self {
        let api = Api {
            resource: resource.to_owned(),
            version: version.to_owned(),
            kind: kind.to_owned(),
            namespaced,
        };
        Self {
            api,
            has_status: false,
            has_scale: false,
        }
    }

    /// The error for a request at a version that does not serve the resource. Its objects exist, so
    /// it is not "not installed".
    pub fn not_at(&self, version: &str) -> EffectError {
        Reason::Invalid.because(format_args!(
            "the resource is served at {}, and not at {version}",
            self.version
        ))
    }

    /// Refuses a namespace that the resource does not have: ignoring it would carry a request out
    /// of its grant.
    pub fn check_collection(&self, scope: &Scope) -> EffectResult<()> {
        if !self.namespaced && scope.namespace.is_some() {
            return Err(
                Reason::Invalid.because("the resource is cluster-scoped, and takes no namespace")
            );
        }
        Ok(())
    }

    pub fn check_object(&self, scope: &Scope) -> EffectResult<()> {
        if self.namespaced && scope.namespace.is_none() {
            return Err(
                Reason::Invalid.because("the resource is namespaced, and no namespace is given")
            );
        }
        self.check_collection(scope)
    }

    /// Refuses a patch of which the server would drop a part, and still answer with success.
    pub fn check_write(&self, write: &Write) -> EffectResult<()> {
        self.check_object(&write.to)?;
        for path in patched_paths(&write.action) {
            let keys: Vec<&str> = path.iter().map(String::as_str).collect();
            let is_kept = match (write.to.subresource, keys.as_slice()) {
                (
                    _,
                    ["apiVersion" | "kind"]
                    | ["metadata", "name" | "namespace" | "uid" | "resourceVersion"],
                ) => true,
                (None, ["status", ..]) => !self.has_status,
                (None, _) => true,
                (Some(Subresource::Status), ["status", ..]) => true,
                // The status of a custom resource takes no metadata with it. A built-in resource's
                // status may.
                (Some(Subresource::Status), ["metadata", ..]) => built_in::contains(&self.resource),
                (Some(Subresource::Scale), ["spec"] | ["spec", "replicas"]) => true,
                (Some(_), _) => false,
            };
            if !is_kept {
                let remedy = match write.to.subresource {
                    None => {
                        "patch the status subresource (in a step, `subresource: status`)".to_owned()
                    }
                    Some(subresource) => format!(
                        "patch it apart from the {}, with no subresource",
                        subresource.name()
                    ),
                };
                let field = keys.first().unwrap_or(&"");
                return Err(Reason::Invalid.because(format_args!(
                    "the server would drop the change to `{field}`; {remedy}"
                )));
            }
        }
        Ok(())
    }

    /// An object as a guest sees it: of this type even in a list, and without `managedFields`
    /// unless it asks for them.
    pub fn present(&self, mut object: Value, scope: &Scope) -> Value {
        if !scope.keeps_managed_fields() {
            object::remove(&mut object, "/metadata", "managedFields");
        }
        if scope.subresource != Some(Subresource::Scale)
            && let Some(fields) = object.as_object_mut()
        {
            fields.insert("apiVersion".into(), self.api_version().into());
            fields.insert("kind".into(), self.kind.as_str().into());
        }
        match &scope.keep {
            _ if scope.metadata_only => object::metadata_only(object),
            Some(fields) => object::keeping(object, fields),
            None => object,
        }
    }

    /// The answer to a write. Deletions give no more than the name, as servers differ in what else
    /// they say.
    pub fn receipt(&self, write: &Write, written: Value) -> Value {
        match write.action {
            Action::Delete(_) => self.stub(&write.to),
            _ => self.present(
                written,
                &Scope {
                    metadata_only: true,
                    keep: write.to.keep.clone(),
                    ..Scope::default()
                },
            ),
        }
    }

    /// What a create or apply sends: the guest's body, with whatever it left out of the object's
    /// type and name.
    pub fn complete(&self, scope: &Scope, body: &Value) -> Value {
        let mut whole = body.clone();
        let mut identity = self.stub(scope);
        if scope.subresource == Some(Subresource::Scale) {
            identity = object::merged(
                identity,
                &json!({"apiVersion": "autoscaling/v1", "kind": "Scale"}),
            );
        }
        if !self.namespaced {
            object::remove(&mut whole, "/metadata", "namespace");
        }
        for key in ["apiVersion", "kind"] {
            if body.get(key).is_some() {
                object::remove(&mut identity, "", key);
            }
        }
        object::merged(whole, &identity)
    }

    /// The least that names the object in `scope`.
    pub fn stub(&self, scope: &Scope) -> Value {
        let name = scope.name.as_deref().unwrap_or_default();
        object::stub(
            &self.api_version(),
            &self.kind,
            scope.namespace.as_deref(),
            name,
        )
    }
}

impl Deref for Resource {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

impl From<Resource> for Answer {
    fn from(resource: Resource) -> Self {
        Self::Api(resource.api)
    }
}

/// The fields that a patch changes. A whole object, as in a create or an apply, is no patch.
fn patched_paths(action: &Action) -> Vec<Path> {
    match action {
        Action::Merge(patch) => {
            let changed = object::leaves(patch)
                .into_iter()
                .filter(|(_, value)| !value.is_object());
            changed.map(|(path, _)| path).collect()
        }
        Action::JsonPatch(operations) => {
            let changes = items(operations)
                .iter()
                .filter(|operation| operation["op"] != "test");
            changes
                .filter_map(|operation| operation["path"].as_str())
                .map(parse_pointer)
                .collect()
        }
        Action::Create(_) | Action::Apply(_) | Action::Delete(_) => Vec::new(),
    }
}
