//! Objects and their kinds, and what each effect means for them.

use std::sync::Arc;
use std::time::SystemTime;

use serde_json::Value;
use windlass_contract::answer::{Answer, FieldSchema};
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::rule::Rule;
use windlass_contract::scope::Scope;
use windlass_contract::wait::{Target, TargetState, Wait};
use windlass_contract::write::Write;

use crate::local::simulated::Simulated;
use crate::resource::Resource;
use crate::store::catalog::Catalog;
use crate::store::change::Change;
use crate::store::conform::{self, Duplicates};
use crate::store::objects::Store;
use crate::store::schema::Schema;

/// Kubernetes objects to run against in place of a cluster. Clones are cheap and independent.
///
/// ```no_run
/// # use windlass_core::{error::Error, store::snapshot::Snapshot};
/// let objects = Snapshot::read(["dump.yaml", "crds/"])?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub(super) catalog: Arc<Catalog>,
    #[doc(hidden)]
    pub store: Store,
    #[doc(hidden)]
    pub local: Simulated,
}

impl Snapshot {
    /// No objects, and a clock that starts at this time.
    #[doc(hidden)]
    pub fn empty_at(time: SystemTime) -> Self {
        Self {
            store: Store::at(time),
            local: Simulated::starting_at(time),
            ..Self::default()
        }
    }

    /// Installs the kinds that these rules may create.
    #[doc(hidden)]
    pub fn ready_for<'a>(mut self, rules: impl IntoIterator<Item = &'a Rule>) -> Self {
        for rule in rules {
            Arc::make_mut(&mut self.catalog).learn_from_rule(rule);
        }
        self
    }

    /// The resource that is known to serve `Kind.group`, with no guess about its name or scope.
    #[doc(hidden)]
    pub fn defined_kind(&self, group_kind: &str) -> Option<Resource> {
        Catalog::default().of_kind(&self.store, group_kind, None)
    }

    /// What the schema of a resource says of a field.
    #[doc(hidden)]
    pub fn describe(&self, api: &Resource, field: &[Value]) -> FieldSchema {
        Schema::of(api, self.store.crd_of(api).as_deref(), None).describe(field)
    }

    /// Refuses an object with a field that its schema lacks, or with a value of another type.
    #[doc(hidden)]
    pub fn check_fields(&self, api: &Resource, object: &Value) -> EffectResult<()> {
        let crd = self.store.crd_of(api);
        let schema = Schema::of(api, crd.as_deref(), None);
        conform::check(schema, &Value::Null, object, Duplicates::WhereBuiltIn)
    }

    #[doc(hidden)]
    pub fn perform(&mut self, effect: &Effect, dry_run: bool) -> EffectResult<Answer> {
        match effect {
            Effect::Discover(scope) => Ok(self.api(scope)?.into()),
            Effect::DiscoverKind { api_version, kind } => {
                Ok(self.catalog.of_type(&self.store, api_version, kind)?.into())
            }
            Effect::DiscoverGroup { group } => {
                Ok(Answer::Resources(self.catalog.of_group(&self.store, group)))
            }
            Effect::DiscoverField { of, field } => {
                Ok(Answer::Field(self.describe(&self.api(of)?, field)))
            }
            Effect::Local(local) => self.local.answer(local),
            Effect::Get(scope) => self.store.get(&self.api(scope)?, scope).map(Answer::Object),
            Effect::List { of, after } => self
                .store
                .page(&self.api(of)?, of, after.as_deref())
                .map(Answer::Page),
            Effect::Write(write) => {
                let api = self.api_for(write)?;
                self.store.write(&api, write).map(Answer::Receipt)
            }
            Effect::DryRun(write) => {
                let api = self.api_for(write)?;
                self.store.dry_run(&api, write, None).map(Answer::Accepted)
            }
            Effect::Probe(probe) => match self.store.answer_to(probe)? {
                Some(response) => Ok(Answer::Response(response)),
                None if dry_run && self.store.was_written() => Ok(Answer::Response(probe.awaited())),
                None => Err(Reason::WaitExpired.because(
                    "nothing answers in memory; add an object of the kind Answer, in windlass.dev/v1",
                )),
            },
            Effect::Wait(wait) => Ok(Answer::Targets(
                self.wait(wait, dry_run && self.store.was_written()),
            )),
        }
    }

    /// Each target's state now, or as it would be if the run's own writes had had their effect.
    #[doc(hidden)]
    pub fn wait(&mut self, wait: &Wait, assumed: bool) -> Vec<TargetState> {
        let mut state = |target: &Target| match self.api(&target.of) {
            Err(error) if error.reason == Reason::NotInstalled && assumed => TargetState::met([]),
            Err(error) if error.reason == Reason::NotInstalled => target.state([]),
            Err(error) => target.fail(TargetState::default(), error),
            Ok(api) => match self.store.all(&api, &target.watched()) {
                Ok(objects) if assumed => self.store.assume(target, objects),
                Ok(objects) => target.state(objects),
                Err(error) => target.fail(TargetState::default(), error),
            },
        };
        wait.targets
            .iter()
            .map(|target| wait.told(target.expire(state(target), None)))
            .collect()
    }

    #[doc(hidden)]
    pub fn take_changes(&mut self) -> Vec<Change> {
        self.store.take_changes()
    }

    fn api_for(&mut self, write: &Write) -> EffectResult<Resource> {
        if self.api(&write.to)?.kind.is_empty() {
            Arc::make_mut(&mut self.catalog).learn_from_write(write);
        }
        self.api(&write.to)
    }

    fn api(&self, scope: &Scope) -> EffectResult<Resource> {
        self.catalog.of_scope(&self.store, scope)
    }
}
