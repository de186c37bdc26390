//! A dry run: reads are live, writes stay in memory, and later reads see them.
//!
//! An object is copied into the store just before its first write. From then on the store answers
//! for it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use async_trait::async_trait;
use serde_json::Value;
use windlass_contract::answer::{Answer, FieldSchema, Page};
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::scope::Scope;
use windlass_contract::wait::{Target, TargetState, Wait};
use windlass_contract::write::Write;
use windlass_core::backend::{Asked, Backend, Reply};
use windlass_core::error::Error;
use windlass_core::object::CRDS;
use windlass_core::resource::Resource;
use windlass_core::store::catalog::{Catalog, check_not_deleted};
use windlass_core::store::change::Change;
use windlass_core::store::definitions::Definitions;
use windlass_core::store::key::Key;
use windlass_core::store::objects::Store;
use windlass_core::store::schema::Schema;
use windlass_core::store::selection;
use windlass_core::sync::locked;

use crate::local;
use crate::published::Published;
use crate::sender::Patience;
use crate::server::Server;

pub struct DryRun {
    server: Server,
    published: Published,
    written: Mutex<Written>,
}

struct Written {
    store: Store,
    /// What the live cluster has of each object that the store answers for.
    originals: BTreeMap<Key, Option<Arc<Value>>>,
}

/// A resource, and whether the live cluster has it or only a CRD of this run.
struct Served {
    api: Resource,
    is_live: bool,
}

#[async_trait]
impl Backend for DryRun {
    async fn perform(&self, asked: Asked<'_>) -> Result<Reply, Error> {
        let answer = self.answer(asked.effect).await;
        Ok(self.server.reply(asked.effect, answer))
    }

    async fn connect(&self) -> Result<(), Error> {
        self.server.connect().await
    }

    fn take_changes(&self) -> Vec<Change> {
        locked(&self.written).store.take_changes()
    }
}

impl DryRun {
    pub fn new(server: Server) -> Self {
        Self {
            server,
            published: Published::default(),
            written: Mutex::new(Written {
                store: Store::at(SystemTime::now()),
                originals: BTreeMap::new(),
            }),
        }
    }

    async fn answer(&self, effect: &Effect) -> EffectResult<Answer> {
        match effect {
            Effect::Discover(scope) => Ok(self.served(scope).await?.api.into()),
            Effect::DiscoverKind { api_version, kind } => {
                let found = self.server.discovery.api_of_kind(api_version, kind).await;
                let served = self.or_defined(found, |store| {
                    Catalog::default().of_type(store, api_version, kind)
                })?;
                Ok(served.api.into())
            }
            Effect::DiscoverGroup { group } => {
                let mut resources = self.server.discovery.resources_of(group).await?;
                let written = locked(&self.written);
                let known = Catalog::default().of_group(&written.store, group);
                let is_defined = |resource: &String| {
                    written
                        .store
                        .object(&Key::new(CRDS, "", resource))
                        .is_some()
                };
                resources.extend(known.into_iter().filter(is_defined));
                resources.retain(|resource| check_not_deleted(&written.store, resource).is_ok());
                Ok(Answer::Resources(resources.into_iter().collect()))
            }
            Effect::DiscoverField { of, field } => {
                self.describe(of, field).await.map(Answer::Field)
            }
            Effect::Local(request) => local::answer(request).await,
            Effect::Get(scope) => self.get(scope).await.map(Answer::Object),
            Effect::List { of, after } => self
                .page(&self.served(of).await?, of, after.clone())
                .await
                .map(Answer::Page),
            Effect::Write(write) => self.write(write).await.map(Answer::Receipt),
            Effect::DryRun(write) => self.try_write(write).await.map(Answer::Accepted),
            Effect::Probe(probe) if locked(&self.written).store.was_written() => {
                Ok(Answer::Response(probe.awaited()))
            }
            Effect::Probe(probe) => self.server.probe(probe).await.map(Answer::Response),
            Effect::Wait(wait) if locked(&self.written).store.was_written() => {
                self.assume(wait).await.map(Answer::Targets)
            }
            Effect::Wait(wait) => self.server.wait(wait).await.map(Answer::Targets),
        }
    }

    /// A CRD that this run has written goes before what the server publishes.
    async fn describe(&self, scope: &Scope, field: &[Value]) -> EffectResult<FieldSchema> {
        let api = self.served(scope).await?.api;
        let key = Key::new(CRDS, "", &api.resource);
        let crd = locked(&self.written).store.shared(&key);
        match crd {
            Some(crd) => Ok(Schema::of(&api, Some(&crd), None).describe(field)),
            None => self.published.describe(&self.server, &api, field).await,
        }
    }

    async fn get(&self, scope: &Scope) -> EffectResult<Value> {
        let Served { api, is_live } = self.served(scope).await?;
        if is_live && !self.answers_for(scope) {
            return Ok(api.present(self.server.get(&api, scope).await?, scope));
        }
        locked(&self.written).store.get(&api, scope)
    }

    /// Written objects take their originals' places. Those that the live list lacks come on its
    /// last page.
    async fn page(
        &self,
        Served { api, is_live }: &Served,
        scope: &Scope,
        after: Option<String>,
    ) -> EffectResult<Page> {
        let live = if *is_live {
            self.server.list(api, scope, after, Patience::Full).await?.0
        } else {
            Page::default()
        };
        let written = locked(&self.written);
        let selects = selection::selects(scope);
        let own = |key: &Key| {
            let object = written.store.object(key)?;
            selects(object).then(|| api.present(object.clone(), scope))
        };
        let current = |object| match Key::of(&api.resource, &object) {
            key if written.originals.contains_key(&key) => own(&key),
            _ => Some(object),
        };
        let mut items: Vec<Value> = live.items.into_iter().filter_map(current).collect();
        if live.next.is_none() {
            let unlisted = written.originals.iter().filter(|(key, original)| {
                *key.resource == api.resource && !original.as_deref().is_some_and(&selects)
            });
            items.extend(unlisted.filter_map(|(key, _)| own(key)));
        }
        Ok(Page {
            items,
            next: live.next,
        })
    }

    async fn write(&self, write: &Write) -> EffectResult<Value> {
        let (api, definitions) = self.prepare(write).await?;
        let store = &mut locked(&self.written).store;
        store.write_with(&api, write, definitions.as_deref())
    }

    /// The server's own dry run takes the right to write, and would not see what this run has written.
    async fn try_write(&self, write: &Write) -> EffectResult<Value> {
        let (api, definitions) = self.prepare(write).await?;
        let store = &locked(&self.written).store;
        store.dry_run(&api, write, definitions.as_deref())
    }

    /// Copies the object of a write into the store, and finds the schemas to check it by.
    async fn prepare(&self, write: &Write) -> EffectResult<(Resource, Option<Arc<Definitions>>)> {
        let Served { api, is_live } = self.served(&write.to).await?;
        let original = if is_live && !self.answers_for(&write.to) {
            match self.server.get(&api, &write.to.whole()).await {
                Err(error) if error.reason == Reason::NotFound => None,
                other => Some(other?),
            }
        } else {
            None
        };
        let definitions = if is_live && write.action.body().is_some() {
            Some(self.published.of(&self.server, &api).await?)
        } else {
            None
        };
        let key = Key::at(&write.to);
        let mut written = locked(&self.written);
        if !written.originals.contains_key(&key) {
            let original = original.and_then(|object| {
                written.store.load(key.clone(), object);
                written.store.shared(&key)
            });
            written.originals.insert(key, original);
        }
        Ok((api, definitions))
    }

    /// What a write sets off cannot be known, so after the first one every wait counts as met.
    async fn assume(&self, wait: &Wait) -> EffectResult<Vec<TargetState>> {
        let mut states = Vec::new();
        for target in &wait.targets {
            states.push(match self.all(target).await {
                Ok(objects) => locked(&self.written).store.assume(target, objects),
                Err(error) if error.ends_the_run() => return Err(error),
                Err(error) if error.reason == Reason::NotInstalled => TargetState::met([]),
                Err(error) => target.fail(TargetState::default(), error),
            });
        }
        Ok(states.into_iter().map(|state| wait.told(state)).collect())
    }

    async fn all(&self, target: &Target) -> EffectResult<Vec<Value>> {
        let served = self.served(&target.of).await?;
        let scope = target.watched();
        let mut all = self.page(&served, &scope, None).await?;
        while let Some(after) = all.next.take() {
            let page = self.page(&served, &scope, Some(after)).await?;
            all.items.extend(page.items);
            all.next = page.next;
        }
        Ok(all.items)
    }

    async fn served(&self, scope: &Scope) -> EffectResult<Served> {
        self.or_defined(self.server.discovery.api(scope).await, |store| {
            Catalog::default().of_scope(store, scope)
        })
    }

    /// The live resource unless this run has deleted its CRD, or else the one that a CRD of this run defines.
    fn or_defined(
        &self,
        live: EffectResult<Resource>,
        defined: impl FnOnce(&Store) -> EffectResult<Resource>,
    ) -> EffectResult<Served> {
        match live {
            Err(error) if error.reason == Reason::NotInstalled => {
                let store = &locked(&self.written).store;
                match defined(store) {
                    Ok(api) if store.object(&Key::new(CRDS, "", &api.resource)).is_some() => {
                        Ok(Served {
                            api,
                            is_live: false,
                        })
                    }
                    _ => Err(error),
                }
            }
            Err(error) => Err(error),
            Ok(api) => {
                check_not_deleted(&locked(&self.written).store, &api.resource)?;
                Ok(Served { api, is_live: true })
            }
        }
    }

    fn answers_for(&self, scope: &Scope) -> bool {
        locked(&self.written)
            .originals
            .contains_key(&Key::at(scope))
    }
}
