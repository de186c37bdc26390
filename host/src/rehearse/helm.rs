//! The writes of Helm, or of Argo CD in its place: applying and deleting a chart's objects.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use windlass_contract::answer::{Answer, Api};
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectError, EffectResult, Reason};
use windlass_contract::helm::{RELEASE_NAME, RELEASE_NAMESPACE, is_of_release};
use windlass_contract::json::items;
use windlass_contract::object::ObjectExt;
use windlass_contract::rule::{Rule, Verb};
use windlass_contract::scope::Scope;
use windlass_contract::write::{Action, Propagation, Write};
use windlass_core::object::{self, CRDS};
use windlass_core::redact::redactor::Redactor;
use windlass_core::store::key::Key;

use crate::rehearse::argo;
use crate::rehearse::chart::Chart;
use crate::rehearse::manifest::group_kind;
use crate::rehearse::stand_in::StandIn;

const IN_EVERY_CLUSTER: [&str; 4] = ["default", "kube-system", "kube-public", "kube-node-lease"];
const MANAGED_BY: &str = "app.kubernetes.io/managed-by";

pub struct Helm<'a> {
    pub cluster: &'a StandIn,
    pub chart: &'a Chart,
    pub namespace: &'a str,
    /// The name that the release's objects are marked with. Argo CD leaves no such marks.
    pub release: Option<String>,
    /// The Application that tracks them instead, under Argo CD.
    pub application: Option<String>,
    /// The objects that this operation replaces, if they are known. Otherwise the cluster tells.
    pub previous: Option<&'a [Value]>,
    /// Whether nothing of the chart's can be there but what the cluster shows.
    pub is_first: bool,
    pub notes: Notes,
}

/// What Helm's part has shown so far.
#[derive(Default)]
pub struct Notes {
    /// The namespaces that objects went into, and that the cluster in memory lacked.
    pub assumed_namespaces: BTreeSet<String>,
    /// The same for the kinds of the release's objects.
    assumed_kinds: BTreeSet<String>,
    deleted_namespaces: BTreeSet<String>,
    pub pruned: Vec<String>,
}

/// An object, and where it goes.
#[derive(Clone)]
pub struct Placed {
    pub scope: Scope,
    pub object: Value,
}

impl Helm<'_> {
    /// Finds an object's resource, and gives it the release's namespace if it needs one.
    pub async fn place(&self, object: &Value) -> EffectResult<Placed> {
        let mut api = self.discover(object).await;
        if api.is_err() && self.may_assume_kind(object) {
            self.cluster.ready_for([&rule_for_unknown_kind(object)]);
            api = self.discover(object).await;
        }
        let api = api?;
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

    /// Places one of the release's own objects, as is done before the first hook.
    pub async fn resolve(&mut self, object: &Value) -> EffectResult<Placed> {
        match self.discover(object).await {
            Err(_) if self.may_assume_kind(object) => {
                self.notes.assumed_kinds.insert(group_kind(object));
            }
            Err(error) if error.reason.is_absence() => {
                return Err(unresolved(&group_kind(object)).about(object.title()));
            }
            _ => {}
        }
        self.place(object).await
    }

    /// A kind that was taken to be another chart's has turned out not to be, if a hook has brought its CRD.
    pub fn check_assumed_kinds(&self) -> EffectResult<()> {
        let is_defined = |kind: &&String| {
            let defined = self.cluster.with_objects(|it| it.defined_kind(kind));
            defined.flatten().is_some()
        };
        match self.notes.assumed_kinds.iter().find(is_defined) {
            Some(kind) if self.is_first => Err(unresolved(kind)),
            _ => Ok(()),
        }
    }

    /// Helm takes over an object that is there only if it has this release's marks.
    pub async fn check_ownership(&self, placed: &Placed) -> EffectResult<()> {
        // A dump implies the namespaces of its objects, and does not show their marks.
        let is_implied = placed.object.kind() == "Namespace" && !self.cluster.is_live();
        if let Some(release) = &self.release
            && !is_implied
            && let Some(found) = self.find(placed).await?
            && !(is_of_release(&found, release, self.namespace)
                && found["metadata"]["labels"][MANAGED_BY] == "Helm")
        {
            let cause = Reason::Conflict.because(format_args!(
                "it exists and is not marked as an object of the release {release}, so Helm takes it over only with --take-ownership"
            ));
            return Err(cause.about(found.title()));
        }
        Ok(())
    }

    pub async fn find(&self, placed: &Placed) -> EffectResult<Option<Value>> {
        self.cluster.get(placed.scope.clone()).await
    }

    /// Applies one of the release's own objects, with the marks that say whose it is.
    pub async fn apply_marked(&mut self, placed: &Placed) -> EffectResult<()> {
        let mut marked = placed.clone();
        let marks = match (&self.release, &self.application) {
            (Some(release), _) => json!({
                "labels": {MANAGED_BY: "Helm"},
                "annotations": {RELEASE_NAME: release, RELEASE_NAMESPACE: self.namespace},
            }),
            // Argo CD tracks no CRD, and so prunes none.
            (_, Some(application)) if placed.scope.resource != CRDS => {
                let id = argo::tracking_id(application, &placed.object, self.namespace);
                json!({"annotations": {argo::TRACKING_ID: id}})
            }
            _ => json!({}),
        };
        json_patch::merge(&mut marked.object, &json!({"metadata": marks}));
        self.apply(&marked).await
    }

    pub async fn apply(&mut self, placed: &Placed) -> EffectResult<()> {
        self.ensure_namespace(placed).await?;
        let (manager, force) = self.manager_of(placed).await?;
        let apply = Write::new(placed.scope.clone(), Action::Apply(placed.object.clone()));
        self.write(Write { force, ..apply }, manager).await
    }

    pub async fn delete(&mut self, scope: &Scope) -> EffectResult<()> {
        if scope.resource == "namespaces" {
            self.notes.deleted_namespaces.extend(scope.name.clone());
        }
        let delete = Write::new(scope.clone(), Action::Delete(Propagation::Background));
        match self.write(delete, "helm").await {
            Err(error) if error.reason.is_absence() => Ok(()),
            deleted => deleted,
        }
    }

    /// Deletes those of the objects from `before` that are not `wanted` now, and that `may_go` as they stand.
    pub async fn prune(
        &mut self,
        before: Vec<Value>,
        wanted: &BTreeSet<Key>,
        may_go: impl Fn(&Value) -> bool,
    ) -> EffectResult<()> {
        for object in before {
            let placed = match self.place(&object).await {
                Err(error) if error.reason.is_absence() => continue,
                placed => placed?,
            };
            if !wanted.contains(&Key::at(&placed.scope))
                && self.find(&placed).await?.is_some_and(|now| may_go(&now))
            {
                self.delete(&placed.scope).await?;
                self.notes.pruned.push(placed.object.title());
            }
        }
        Ok(())
    }

    async fn discover(&self, object: &Value) -> EffectResult<Api> {
        let discover = Effect::DiscoverKind {
            api_version: object.api_version().to_owned(),
            kind: object.kind().to_owned(),
        };
        match self.cluster.reply(&discover).await.answer? {
            Answer::Api(api) => Ok(api),
            _ => unreachable!("discovery answers with a resource"),
        }
    }

    /// A dump need not hold the CRDs of other charts.
    fn may_assume_kind(&self, object: &Value) -> bool {
        !self.cluster.is_live() && !self.chart.defines_kind_of(object)
    }

    /// Who applies an object, and whether by force. Helm 4 uses none. But it goes on patching a release that Helm 3 has
    /// installed, and neither such a patch, nor Flux, nor Argo CD is stopped by another manager.
    async fn manager_of(&self, placed: &Placed) -> EffectResult<(&'static str, bool)> {
        if self.application.is_some() {
            return Ok(("argocd-controller", true));
        }
        let managed_fields = ["metadata", "managedFields"].map(str::to_owned);
        let scope = Scope {
            keep: Some(vec![managed_fields.to_vec()]),
            ..placed.scope.clone()
        };
        let found = self.cluster.get(scope).await?.unwrap_or_default();
        let has = |manager: &str, operation: &str| {
            let mut entries = items(&found["metadata"]["managedFields"]).iter();
            entries.any(|entry| entry["manager"] == manager && entry["operation"] == operation)
        };
        let is_fluxs = has("helm-controller", "Apply") || has("helm-controller", "Update");
        Ok(match (has("helm", "Apply"), is_fluxs) {
            (true, _) => ("helm", false),
            (false, true) => ("helm-controller", true),
            (false, false) => ("helm", has("helm", "Update")),
        })
    }

    /// A dump need not hold every namespace, so one that it lacks is taken to exist, unless the chart tells otherwise.
    async fn ensure_namespace(&mut self, placed: &Placed) -> EffectResult<()> {
        let Some(name) = placed.scope.namespace.as_deref() else {
            return Ok(());
        };
        let scope = Scope::object("namespaces", "", name);
        if self.cluster.get(scope.clone()).await?.is_some() {
            return Ok(());
        }
        let is_given = name == self.namespace || IN_EVERY_CLUSTER.contains(&name);
        let is_yet_to_come = self.is_first && self.chart.makes_namespace(name);
        if self.notes.deleted_namespaces.contains(name)
            || (!is_given && (self.cluster.is_live() || is_yet_to_come))
        {
            let missing = format!("there is no namespace {name} at that moment");
            return Err(Reason::NotFound
                .because(missing)
                .about(placed.object.title()));
        }
        if !is_given {
            self.notes.assumed_namespaces.insert(name.to_owned());
        }
        let namespace = object::stub("v1", "Namespace", None, name);
        self.write(Write::new(scope, Action::Apply(namespace)), "helm")
            .await
    }

    async fn write(&self, write: Write, manager: &str) -> EffectResult<()> {
        let effect = Effect::Write(Write {
            manager: Some(manager.into()),
            ..write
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

fn unresolved(kind: &str) -> EffectError {
    Reason::NotInstalled.because(format_args!(
        "the cluster does not serve {kind} before the first hook, when every kind of the chart is looked up. A CRD from a template or a hook comes too late for Helm, and one from crds/ comes only with an install"
    ))
}

/// A chart may hold objects whose CRD is another chart's. Only a kind's name then hints at its scope.
fn rule_for_unknown_kind(object: &Value) -> Rule {
    let is_cluster_wide = object.namespace().is_empty() && object.kind().starts_with("Cluster");
    Rule {
        verbs: vec![Verb::Create],
        kind: Some(group_kind(object)),
        namespaces: Vec::from_iter((!is_cluster_wide).then(|| object.namespace().to_owned())),
        ..Rule::default()
    }
}
