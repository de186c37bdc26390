//! The host's own requests about a run, which are no part of it: they keep its record, and read those of others. Their
//! kinds are built in, so they take no discovery.

use serde_json::Value;
use windlass_contract::answer::{Api, Page};
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::scope::Scope;
use windlass_contract::write::Write;
use windlass_core::bounds::Bounds;
use windlass_core::error::Error;
use windlass_core::resource::Resource;

use crate::halt::Halt;
use crate::page_sizes::PageSize;
use crate::request::Request;
use crate::sender::Patience;
use crate::server::Server;
use crate::transport::{Connection, Scrub};

/// A connection for Secrets, ConfigMaps and Events. Neither a run's deadline nor a signal ends it.
pub struct Direct(Server);

impl Direct {
    pub fn new(connection: Connection, bounds: Bounds, scrub: Scrub) -> Self {
        Self(Server::new(connection, bounds, Halt::never(), scrub))
    }

    pub async fn connect(&self) -> Result<(), Error> {
        self.0.connect().await
    }

    /// The object, or `None` if the server says that there is none.
    pub async fn get(&self, scope: &Scope) -> EffectResult<Option<Value>> {
        match self.0.get(&built_in(scope), scope).await {
            Err(error) if error.reason == Reason::NotFound => Ok(None),
            found => found.map(Some).map_err(|error| error.about(scope)),
        }
    }

    /// Calls `each` with every object, and holds one page at a time.
    pub async fn for_each(&self, scope: &Scope, mut each: impl FnMut(Value)) -> EffectResult<()> {
        let (api, mut after) = (built_in(scope), None);
        loop {
            let listed = self.0.list(&api, scope, after, Patience::Full).await;
            let (Page { items, next }, _) = listed.map_err(|error| error.about(scope))?;
            items.into_iter().for_each(&mut each);
            after = next;
            if after.is_none() {
                return Ok(());
            }
        }
    }

    /// Returns the object's metadata.
    pub async fn write(&self, write: &Write) -> EffectResult<Value> {
        let written = self.0.send(&built_in(&write.to), write).await;
        written.map_err(|error| error.about(&write.to))
    }

    /// The metadata of an object of any kind, with its `managedFields`. A task may have the right to list it and not
    /// the right to get it.
    pub async fn metadata(&self, api: Api, object: &Scope) -> EffectResult<Value> {
        let api = Resource::new(&api.resource, &api.version, &api.kind, api.namespaced);
        let scope = Scope {
            metadata_only: true,
            ..object.whole()
        };
        match self.0.get(&api, &scope).await {
            Err(error) if error.reason == Reason::Forbidden => {
                let list = Request::list(&api, &scope, PageSize::FIRST, None);
                let mut listed: Value = self.0.sender.call(&list).await?;
                listed.pointer_mut("/items/0").map(Value::take).ok_or(error)
            }
            found => found,
        }
    }
}

fn built_in(scope: &Scope) -> Resource {
    let kind = match &*scope.resource {
        "secrets" => "Secret",
        "configmaps" => "ConfigMap",
        "events" => "Event",
        other => unreachable!("the host has no request of its own for {other}"),
    };
    Resource::new(&scope.resource, "v1", kind, true)
}
