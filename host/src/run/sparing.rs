//! Keeping a selector away from what a deployment runs on: Helm's records of its releases, and the objects of
//! windlass's hooks. "Delete all Secrets" would otherwise make Helm forget the release, "delete all Jobs" would end the
//! hook halfway, and "wait until no pod is left" would never end.

use std::sync::Arc;

use async_trait::async_trait;
use windlass_contract::effect::Effect;
use windlass_contract::error::Reason;
use windlass_contract::scope::Scope;
use windlass_contract::selector::FieldSelector;
use windlass_core::backend::{Asked, Backend, Layer, Reply};
use windlass_core::error::Error;
use windlass_core::history::secret;

/// The label that a Job, its pod, its Secret, its account and its RBAC carry. Its value is the name that
/// those share, which the Job's own begins with.
pub const JOB_LABEL: &str = "windlass.dev/job";

/// The label of the ConfigMap that owns the records of a chart's runs, and would take them with it.
pub const ANCHOR_LABEL: &str = "windlass.dev/anchor";

/// The type of a Secret in which Helm records a revision. It labels that `owner=helm`, as it does a ConfigMap where
/// it is told to use those.
const HELM_RECORD: &str = "helm.sh/release.v1";

/// What a Job needs in order to run. Helm makes these for every hook before it starts the first.
const SUPPORT: [&str; 6] = [
    "secrets",
    "serviceaccounts",
    "roles.rbac.authorization.k8s.io",
    "rolebindings.rbac.authorization.k8s.io",
    "clusterroles.rbac.authorization.k8s.io",
    "clusterrolebindings.rbac.authorization.k8s.io",
];

/// A cluster in which those objects are listed or awaited only by a request that asks for them. The objects of the
/// run's own Job never are, and cannot be written to. The records of runs and their anchor are found only by name.
pub struct Sparing {
    pub cluster: Arc<dyn Backend>,
    pub job: Option<String>,
}

impl Sparing {
    fn narrow(&self, scope: &mut Scope) {
        let labels = scope.label_selector();
        let fields = scope.fields.as_deref().and_then(|text| text.parse().ok());
        let fields: FieldSelector = fields.unwrap_or_default();
        let is_named = scope.name.is_some();

        let asks_for_records =
            is_named || labels.asks_for("owner", "helm") || fields.asks_for("type", HELM_RECORD);
        match &*scope.resource {
            _ if asks_for_records => {}
            "secrets" => add_term(&mut scope.fields, format!("type!={HELM_RECORD}")),
            "configmaps" => add_term(&mut scope.labels, "owner!=helm".into()),
            _ => {}
        }

        match &*scope.resource {
            _ if is_named => {}
            "secrets" => add_term(&mut scope.fields, format!("type!={}", secret::TYPE)),
            "configmaps" => add_term(&mut scope.labels, format!("!{ANCHOR_LABEL}")),
            _ => {}
        }

        let is_support = SUPPORT.contains(&&*scope.resource);
        if !is_support && !matches!(&*scope.resource, "pods" | "jobs.batch") {
            return;
        }
        let asks_for_hooks = is_named || labels.requires(JOB_LABEL);
        let term = match &self.job {
            None if asks_for_hooks => return,
            // A later hook of this phase may still need its account.
            Some(own) if asks_for_hooks && !is_support => format!("{JOB_LABEL}!={own}"),
            _ => format!("!{JOB_LABEL}"),
        };
        add_term(&mut scope.labels, term);
    }

    fn is_own(&self, scope: &Scope) -> bool {
        let (Some(own), Some(name)) = (&self.job, &scope.name) else {
            return false;
        };
        match name.strip_prefix(own) {
            Some(suffix) if scope.resource == "jobs.batch" => {
                suffix.is_empty() || suffix.starts_with('-')
            }
            Some("") => SUPPORT.contains(&&*scope.resource),
            _ => false,
        }
    }
}

fn add_term(selector: &mut Option<String>, term: String) {
    *selector = Some(match selector.take() {
        Some(terms) => format!("{terms},{term}"),
        None => term,
    });
}

#[async_trait]
impl Layer for Sparing {
    fn below(&self) -> &dyn Backend {
        &*self.cluster
    }

    async fn intercept(&self, asked: Asked<'_>) -> Result<Reply, Error> {
        let mut narrowed = match asked.effect {
            Effect::Write(write) if self.is_own(&write.to) => {
                let cause = "a hook never changes its own Job, Secret, account or RBAC";
                return Ok(Reply::to(asked.effect, Err(Reason::Denied.because(cause))));
            }
            Effect::List { .. } | Effect::Wait(_) => asked.effect.clone(),
            _ => return self.cluster.perform(asked).await,
        };
        match &mut narrowed {
            Effect::List { of, .. } => self.narrow(of),
            Effect::Wait(wait) => {
                for target in &mut wait.targets {
                    self.narrow(&mut target.of);
                }
            }
            _ => {}
        }
        self.cluster
            .perform(Asked {
                effect: &narrowed,
                ..asked
            })
            .await
    }
}
