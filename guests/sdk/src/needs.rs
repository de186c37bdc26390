//! What a task says about itself before it runs.

use std::time::Duration;

use serde::Serialize;
use windlass_contract::description::{Description, SecretField};
use windlass_contract::names::{in_group, split_api_version};
use windlass_contract::rule::{Rule, Verb};
use windlass_contract::scope::Subresource;

use crate::field::Field;
use crate::objects::Objects;
use crate::wait::Bound;

/// A task's grant, waits and secrets. The host refuses any request that the grant does not
/// cover.
///
/// ```
/// use windlass_sdk::prelude::*;
///
/// let pods = Objects::of("pods").within("shop").labelled("app", "web");
/// let needs = Needs::new()
///     .allow(&[List, Delete, Watch], &pods)
///     .wait(Bound::seconds(60));
/// ```
#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
#[must_use]
pub struct Needs(pub(crate) Description);

impl Needs {
    /// Nothing but discovery.
    pub fn new() -> Self {
        Self::default()
    }

    /// Allows the verbs on the objects: their resource, and their namespace, name, label selector,
    /// subresource and "metadata only" where those are set.
    ///
    /// Under a label selector, only an object that an earlier answer showed to match can be changed
    /// or deleted, and the host pins the write to its uid.
    pub fn allow(mut self, verbs: &[Verb], objects: &Objects) -> Self {
        self.0.grant.push(rule(verbs, objects));
        self
    }

    /// Allows what a rule of the contract does, for a guest that takes its rules from its values.
    #[doc(hidden)]
    pub fn allow_rule(mut self, rule: Rule) -> Self {
        self.0.grant.push(rule);
        self
    }

    /// Allows patches that change nothing but these fields.
    pub fn allow_patch(self, objects: &Objects, fields: &[Field<'_>]) -> Self {
        self.allow_fields(&[Verb::Patch], objects, fields)
    }

    /// Allows the verbs, with writes that set nothing but these fields.
    pub fn allow_fields(mut self, verbs: &[Verb], objects: &Objects, fields: &[Field<'_>]) -> Self {
        let fields = Some(fields.iter().map(|field| field.pointer()).collect());
        self.0.grant.push(Rule {
            fields,
            ..rule(verbs, objects)
        });
        self
    }

    /// Allows what [`Objects::update`] does to set these fields.
    pub fn allow_update(self, objects: &Objects, fields: &[Field<'_>]) -> Self {
        self.allow(&[Verb::List], objects)
            .allow_patch(objects, fields)
    }

    /// Allows the server-side apply of one manifest, whose resource only
    /// [`api_of_kind`](crate::discovery::api_of_kind) can tell. The namespace counts only if the kind is
    /// namespaced.
    pub fn allow_apply(self, api_version: &str, kind: &str, namespace: &str, name: &str) -> Self {
        let verbs = [Verb::Create, Verb::Patch];
        self.allow_on_kind(&verbs, api_version, kind, namespace, name)
    }

    /// Allows these verbs on one object that is known by its kind, as a manifest or an owner is. The namespace counts
    /// only if the kind is namespaced.
    pub fn allow_on_kind(
        mut self,
        verbs: &[Verb],
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Self {
        let (group, _) = split_api_version(api_version);
        self.0.grant.push(Rule {
            verbs: verbs.to_vec(),
            kind: Some(in_group(kind, group)),
            namespaces: vec![namespace.to_owned()],
            names: vec![name.to_owned()],
            ..Rule::default()
        });
        self
    }

    /// Gives the account `update` on the `finalizers` of these objects. A server that checks owner references, as
    /// OpenShift's does, asks for that before it takes one with `blockOwnerDeletion`.
    pub fn allow_blocking_deletion_of(self, owners: &Objects) -> Self {
        self.allow_rule(Rule {
            subresource: Some(Subresource::Finalizers),
            ..rule(&[Verb::Update], owners)
        })
    }

    /// Says that each apply stands for a whole object, as a manifest does. It then replaces what
    /// `kubectl apply` has set, and drops the fields of that which it leaves out. Otherwise an apply
    /// removes only what this hook has applied before.
    pub fn applies_whole_objects(mut self) -> Self {
        self.0.applies_whole_objects = true;
        self
    }

    /// Names an effect or a feature that the task relies on, such as `rolledOut`. A host that lacks
    /// it refuses the task before any effect.
    pub fn requires(mut self, feature: &str) -> Self {
        self.0.requires.push(feature.to_owned());
        self
    }

    /// States one of the waits that the task may make, so that a Job's deadline can be checked
    /// against their sum.
    pub fn wait(mut self, bound: impl Into<Bound>) -> Self {
        self.0.waits_ms.push(bound.into().0);
        self
    }

    /// The deadline of a run without `--deadline`.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self(Description {
            deadline_ms: Bound::from(deadline).0,
            ..self.0
        })
    }

    /// Names the top-level keys of the values that the task reads. It is given no others, so the
    /// rest of a chart's values, which may hold passwords, stays out of its recordings.
    pub fn reads_values(mut self, keys: &[&str]) -> Self {
        self.0
            .reads_values
            .get_or_insert_default()
            .extend(keys.iter().map(|&key| key.to_owned()));
        self
    }

    /// Marks everything under a JSON pointer into the values as secret.
    pub fn secret_value(mut self, pointer: impl Into<String>) -> Self {
        self.0.secret_values.push(pointer.into());
        self
    }

    /// Marks a field of a resource as secret, as a Secret's data always is. The pointer may go on
    /// into a string that holds YAML; a diff then hides that whole string.
    pub fn secret_field(mut self, objects: &Objects, pointer: &str) -> Self {
        self.0.secret_fields.push(SecretField {
            resource: objects.resource().to_owned(),
            path: pointer.to_owned(),
        });
        self
    }

    /// Accepts a finding of `windlass sweep` as inherent in the task. The sweep prints each
    /// finding's name, and will show this reason beside it. A part of the name may be `*`.
    pub fn accept_finding(mut self, name: &str, reason: &str) -> Self {
        self.0
            .accepted_findings
            .insert(name.to_owned(), reason.to_owned());
        self
    }
}

fn rule(verbs: &[Verb], objects: &Objects) -> Rule {
    Rule {
        optional: objects.may_lack_namespace,
        ..Rule::over(verbs, &objects.scope)
    }
}
