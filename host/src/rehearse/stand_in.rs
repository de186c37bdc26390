//! The cluster that a rehearsal plays on. It keeps what each hook writes, for the next one to find.

use std::borrow::Cow;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio_util::sync::CancellationToken;
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::rule::Rule;
use windlass_contract::scope::Scope;
use windlass_core::backend::{Asked, Backend, Reply};
use windlass_core::bounds::{Bounds, LONGEST};
use windlass_core::error::Error;
use windlass_core::redact::redactor::Redactor;
use windlass_core::store::change::Change;
use windlass_core::store::snapshot::Snapshot;
use windlass_core::sync::locked;
use windlass_kube::dry_run::DryRun;
use windlass_kube::halt::Halt;
use windlass_kube::server::Server;
use windlass_kube::transport::Connection;

pub struct StandIn {
    objects: Objects,
    /// What the controllers were taken to do, since that was last asked.
    assumed: Mutex<Vec<String>>,
    /// Knows the secrets of the Job that is running.
    pub redactor: Arc<Mutex<Redactor>>,
}

enum Objects {
    Memory(Box<Mutex<Snapshot>>),
    Live(Box<dyn Backend>),
}

impl StandIn {
    pub fn in_memory(objects: Snapshot) -> Self {
        Self {
            objects: Objects::Memory(Box::new(Mutex::new(objects))),
            assumed: Mutex::default(),
            redactor: Arc::default(),
        }
    }

    /// Reads are live, and writes stay in memory.
    pub async fn over(connection: Connection, cancel: &CancellationToken) -> Result<Self, Error> {
        let redactor = Arc::new(Mutex::new(Redactor::default()));
        let shared = redactor.clone();
        let scrub = Box::new(move |text: &mut String| locked(&shared).text(text));
        let halt = Halt::new(LONGEST, cancel);
        let live = DryRun::new(Server::new(connection, Bounds::default(), halt, scrub));
        live.connect().await?;
        Ok(Self {
            objects: Objects::Live(Box::new(live)),
            assumed: Mutex::default(),
            redactor,
        })
    }

    /// Writes reach the cluster too, so it must be one that was started for the purpose.
    pub fn real(cluster: impl Backend + 'static) -> Self {
        Self {
            objects: Objects::Live(Box::new(cluster)),
            assumed: Mutex::default(),
            redactor: Arc::default(),
        }
    }

    /// Reads or changes the objects past any check, unless the cluster is live.
    pub fn with_objects<T>(&self, work: impl FnOnce(&mut Snapshot) -> T) -> Option<T> {
        match &self.objects {
            Objects::Memory(objects) => Some(work(&mut locked(objects))),
            Objects::Live(_) => None,
        }
    }

    /// The objects as they are now, unless the cluster is live.
    pub fn snapshot(&self) -> Option<Snapshot> {
        match &self.objects {
            Objects::Memory(objects) => Some(locked(objects).clone()),
            Objects::Live(_) => None,
        }
    }

    /// All the objects that pass a test, unless the cluster is live.
    pub fn matching(&self, is_wanted: impl Fn(&Value) -> bool) -> Option<Vec<Value>> {
        self.with_objects(|objects| {
            let wanted = objects.store.peek_at_all().filter(|it| is_wanted(it));
            wanted.map(Cow::into_owned).collect()
        })
    }

    pub fn is_live(&self) -> bool {
        matches!(self.objects, Objects::Live(_))
    }

    /// In memory, installs the kinds that these rules may create.
    pub fn ready_for<'a>(&self, rules: impl IntoIterator<Item = &'a Rule>) {
        if let Objects::Memory(objects) = &self.objects {
            let mut objects = locked(objects);
            *objects = std::mem::take(&mut *objects).ready_for(rules);
        }
    }

    pub async fn reply(&self, effect: &Effect) -> Reply {
        match &self.objects {
            Objects::Memory(objects) => {
                let assumed = &mut locked(&self.assumed);
                let answer = locked(objects).perform_with_controllers(effect, assumed);
                Reply::to(effect, answer)
            }
            Objects::Live(live) => {
                if matches!(effect, Effect::Wait(_) | Effect::Probe(_)) {
                    locked(&self.assumed).push(format!("the {effect} is met"));
                }
                let asked = Asked {
                    effect,
                    redacted: effect,
                    redact: &Effect::clone,
                };
                match live.perform(asked).await {
                    Ok(reply) => reply,
                    Err(error) => Reply::to(effect, Err(Reason::Unavailable.because(error))),
                }
            }
        }
    }

    /// The object, or `None` if it or its kind is not there.
    pub async fn get(&self, scope: Scope) -> EffectResult<Option<Value>> {
        match self.reply(&Effect::Get(scope)).await.answer {
            Ok(Answer::Object(object)) => Ok(Some(object)),
            Err(error) if !error.reason.is_absence() => Err(error),
            _ => Ok(None),
        }
    }

    pub async fn list(&self, scope: Scope) -> EffectResult<Vec<Value>> {
        let (mut objects, mut after) = (Vec::new(), None);
        loop {
            let list = Effect::List {
                of: scope.clone(),
                after: after.take(),
            };
            if let Answer::Page(page) = self.reply(&list).await.answer? {
                objects.extend(page.items);
                after = page.next;
            }
            if after.is_none() {
                return Ok(objects);
            }
        }
    }

    pub fn take_changes(&self) -> Vec<Change> {
        match &self.objects {
            Objects::Memory(objects) => locked(objects).take_changes(),
            Objects::Live(live) => live.take_changes(),
        }
    }

    pub fn take_assumed(&self) -> Vec<String> {
        std::mem::take(&mut locked(&self.assumed))
    }
}
