//! Helm's own writes: creating, applying and deleting a chart's objects.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::helm::{RELEASE_NAME, RELEASE_NAMESPACE, is_kept};
use windlass_contract::names::{in_group, split_api_version};
use windlass_contract::object::ObjectExt;
use windlass_contract::rule::{Rule, Verb};
use windlass_contract::scope::Scope;
use windlass_contract::write::{Action, Propagation, Write};
use windlass_core::object;
use windlass_core::redact::redactor::Redactor;
use windlass_core::store::key::Key;

use crate::rehearse::operation::Operation;
use crate::rehearse::previous;
use crate::rehearse::stand_in::StandIn;

const IN_EVERY_CLUSTER: [&str; 4] = ["default", "kube-system", "kube-public", "kube-node-lease"];

pub struct Helm<'a> {
    pub cluster: &'a StandIn,
    pub namespace: &'a str,
    /// The name that the release's objects are marked with. Argo CD leaves no such marks.
    pub release: Option<String>,
    /// The objects that this operation replaces, if they are known. Otherwise the cluster tells.
    pub previous: Option<&'a [Value]>,
    /// The namespaces that objects went into, and that the cluster in memory lacked.
    pub assumed_namespaces: BTreeSet<String>,
}

/// An object, and where it goes.
pub struct Placed {
    pub scope: Scope,
    pub object: Value,
}

impl Helm<'_> {
    /// Finds an object's resource, and gives it the release's namespace if it needs one.
    pub async fn place(&self, object: &Value) -> EffectResult<Placed> {
        let discover = Effect::DiscoverKind {
            api_version: object.api_version().to_owned(),
            kind: object.kind().to_owned(),
        };
        let mut answer = self.cluster.reply(&discover).await.answer;
        if answer.is_err() && !self.cluster.is_live() {
            self.cluster.ready_for([&rule_for_unknown_kind(object)]);
            answer = self.cluster.reply(&discover).await.answer;
        }
        let Answer::Api(api) = answer? else {
            unreachable!("discovery answers with a resource")
        };
        let namespace = match (api.namespaced, object.namespace()) {
            (false, _) => "",
            (true, "") => self.namespace,
            (true, own) => own,
        };
        let scope = Scope {
            version: Some(api.version.into()),
            ..Scope::object(&api.resource, namespace, object.name())
        };
        let placement = json!({"metadata": {"namespace": scope.namespace}, "status": null});
        Ok(Placed {
            object: object::merged(object.clone(), &placement),
            scope,
        })
    }

    pub async fn find(&self, placed: &Placed) -> EffectResult<Option<Value>> {
        self.cluster.get(placed.scope.clone()).await
    }

    /// Creates a hook. One whose name is taken fails.
    pub async fn create(&mut self, placed: &Placed) -> EffectResult<()> {
        self.ensure_namespace(placed).await?;
        self.write(&placed.scope, Action::Create(placed.object.clone()))
            .await
    }

    /// Applies one of the release's own objects, with Helm's marks on it.
    pub async fn apply(&mut self, placed: &Placed) -> EffectResult<()> {
        self.ensure_namespace(placed).await?;
        let mut object = placed.object.clone();
        if let Some(release) = &self.release {
            let labels = json!({"app.kubernetes.io/managed-by": "Helm"});
            let annotations = json!({RELEASE_NAME: release, RELEASE_NAMESPACE: self.namespace});
            let marks = json!({"metadata": {"labels": labels, "annotations": annotations}});
            json_patch::merge(&mut object, &marks);
        }
        self.write(&placed.scope, Action::Apply(object)).await
    }

    pub async fn delete(&self, scope: &Scope) -> EffectResult<()> {
        let delete = Action::Delete(Propagation::Background);
        match self.write(scope, delete).await {
            Err(error) if error.reason.is_absence() => Ok(()),
            deleted => deleted,
        }
    }

    /// Deletes the objects of the release before that are not among those `wanted` now.
    pub async fn prune(&self, operation: Operation, wanted: &BTreeSet<Key>) -> EffectResult<()> {
        let before = match (self.previous, &self.release) {
            (Some(known), _) => known.to_vec(),
            (None, Some(release)) if operation != Operation::Install => {
                previous::objects_of(operation, release, self.namespace, self.cluster).await?
            }
            (None, _) => Vec::new(),
        };
        for object in before {
            let placed = match self.place(&object).await {
                Err(error) if error.reason.is_absence() => continue,
                placed => placed?,
            };
            if !wanted.contains(&Key::at(&placed.scope))
                && self.find(&placed).await?.is_some_and(|now| !is_kept(&now))
            {
                self.delete(&placed.scope).await?;
            }
        }
        Ok(())
    }

    /// A dump need not hold every namespace, so only a live cluster can show that one is missing.
    async fn ensure_namespace(&mut self, placed: &Placed) -> EffectResult<()> {
        let Some(name) = placed.scope.namespace.as_deref() else {
            return Ok(());
        };
        let scope = Scope::object("namespaces", "", name);
        if self.cluster.get(scope.clone()).await?.is_some() {
            return Ok(());
        }
        if name != self.namespace && !IN_EVERY_CLUSTER.contains(&name) {
            if self.cluster.is_live() {
                let missing =
                    Reason::NotFound.because(format_args!("there is no namespace {name}"));
                return Err(missing.about(placed.object.title()));
            }
            self.assumed_namespaces.insert(name.to_owned());
        }
        let namespace = object::stub("v1", "Namespace", None, name);
        self.write(&scope, Action::Create(namespace)).await
    }

    async fn write(&self, scope: &Scope, action: Action) -> EffectResult<()> {
        let is_apply = matches!(action, Action::Apply(_));
        let effect = Effect::Write(Write {
            manager: Some("helm".into()),
            force: is_apply,
            ..Write::new(scope.clone(), action)
        });
        let Err(mut error) = self.cluster.reply(&effect).await.answer else {
            return Ok(());
        };
        let mut redactor = Redactor::default();
        redactor.effect(&effect);
        redactor.text(&mut error.message);
        Err(error)
    }
}

/// A chart may hold objects whose CRD is another chart's. Only a kind's name then hints at its scope.
fn rule_for_unknown_kind(object: &Value) -> Rule {
    let (group, _) = split_api_version(object.api_version());
    let is_cluster_wide = object.namespace().is_empty() && object.kind().starts_with("Cluster");
    Rule {
        verbs: vec![Verb::Create],
        kind: Some(in_group(object.kind(), group)),
        namespaces: Vec::from_iter((!is_cluster_wide).then(|| object.namespace().to_owned())),
        ..Rule::default()
    }
}
