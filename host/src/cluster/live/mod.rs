//! A real apiserver. This file says what each effect means there; `request` builds what is sent, `retry` sends it,
//! and `trouble` says what a failure means.

mod discovery;
mod lease;
mod request;
mod retry;
mod throttle;
mod transport;
mod trouble;
mod wait;

use futures::future::{BoxFuture, Shared};
use kube::Client;
use serde::Deserialize;
use serde_json::Value;

use self::discovery::Discovery;
pub use self::lease::Lease;
use self::request::Request;
use self::throttle::Throttle;
use self::trouble::{Cause, Trouble};
use crate::bounds::Bounds;
use crate::effect::{Action, Answer, Api, Effect, EffectError, Page, Reason, Scope, Subresource, Write};
use crate::object::{self, CRDS, Object};
use crate::session::Halt;
use crate::{Error, limits};

/// The client, made when it is first awaited.
pub type Connection = Shared<BoxFuture<'static, Result<Client, String>>>;

pub struct Live {
    connection: Connection,
    bounds: Bounds,
    halt: Halt,
    discovery: Discovery,
    throttle: Throttle,
}

#[derive(Deserialize)]
struct List {
    #[serde(default)]
    metadata: Value,
    #[serde(deserialize_with = "Option::deserialize")]
    items: Option<Vec<Item>>,
}

/// An object less its `managedFields`, which are dropped item by item as they are often most of a page.
#[derive(Deserialize)]
#[serde(from = "Value")]
struct Item(Value);

impl From<Value> for Item {
    fn from(mut object: Value) -> Self {
        object::remove(&mut object, "/metadata", "managedFields");
        Self(object)
    }
}

impl Live {
    pub fn new(connection: Connection, bounds: Bounds, halt: Halt) -> Self {
        Self { connection, bounds, halt, discovery: Discovery::default(), throttle: Throttle::new(bounds.at_once()) }
    }

    /// Finds credentials. If the run ends meanwhile, its next effect says so.
    pub async fn connect(&self) -> Result<(), Error> {
        tokio::select! {
            biased;
            client = self.connection.clone() => client.map(drop).map_err(Error::Kubeconfig),
            _ = self.halt.reached(std::time::Duration::ZERO) => Ok(()),
        }
    }

    pub async fn perform(&self, effect: &Effect) -> Answer {
        match effect {
            Effect::Discover(scope) => Ok(self.api(scope).await?.into()),
            Effect::DiscoverKind { api_version, kind } => Ok(self.api_of_kind(api_version, kind).await?.into()),
            Effect::Get(scope) => {
                let api = self.api(scope).await?;
                Ok(api.present(self.get(&api, scope).await?, scope))
            }
            Effect::List { of, after } => Ok(self.list(&self.api(of).await?, of, after.clone()).await?.0.into()),
            Effect::Write(write) => self.write(&self.api(&write.to).await?, write).await,
            Effect::Wait(wait) => self.wait(wait).await,
        }
    }

    /// An object as the server has it.
    pub async fn get(&self, api: &Api, scope: &Scope) -> Answer {
        check_object(api, scope)?;
        match self.call(&Request::get(api, scope)).await {
            Ok(object) => Ok(object),
            Err(trouble) => Err(self.explain(trouble, scope, Reason::NotFound).await),
        }
    }

    /// A page, and the version of the collection that it shows.
    pub async fn list(&self, api: &Api, scope: &Scope, mut after: Option<String>) -> Answer<(Page, String)> {
        api.check_collection(scope)?;
        let (mut size, mut renewals) = (limits::PAGE, 0..3);
        let List { metadata, items } = loop {
            match self.call(&Request::list(api, scope, size, after.as_deref())).await {
                Ok(list) => break list,
                Err(Trouble { cause: Cause::TooLarge, .. }) if size > 1 => size = size.div_ceil(8),
                Err(trouble) => match trouble.fresh_token().filter(|_| renewals.next().is_some()) {
                    Some(token) => after = Some(token.to_owned()),
                    None => return Err(self.explain(trouble, scope, Reason::Unavailable).await),
                },
            }
        };
        let text = |key: &str| metadata[key].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let items = items.into_iter().flatten().map(|Item(object)| api.present(object, scope)).collect();
        Ok((Page { items, next: text("continue") }, text("resourceVersion").unwrap_or_default()))
    }

    async fn write(&self, api: &Api, write: &Write) -> Answer {
        check_object(api, &write.to)?;
        let written = match self.call(&Request::write(api, write)).await {
            Ok(written) => written,
            Err(trouble) => {
                let error = self.explain(trouble, &write.to, Reason::NotFound).await;
                self.landed(api, write, &error).await.ok_or(error)?
            }
        };
        if api.resource == CRDS && write.action.body().is_some() {
            self.discovery.expect(write.to.name.as_deref().unwrap_or_default());
        }
        Ok(api.receipt(write, written))
    }

    /// After a lost reply, a repeat may fail just because the first attempt landed. Returns the object if it did.
    async fn landed(&self, api: &Api, write: &Write, error: &EffectError) -> Option<Value> {
        let deletes = matches!(write.action, Action::Delete(_));
        let now = match error.reason {
            _ if !error.uncertain => return None,
            Reason::NotFound if deletes => return Some(Value::Null),
            Reason::Conflict => self.get(api, &Scope { metadata_only: false, ..write.to.clone() }).await.ok()?,
            _ => return None,
        };
        let is_same = write.uid.as_ref().is_none_or(|uid| uid == now.uid());
        let landed = match &write.action {
            Action::Delete(_) => !is_same || object::is_terminating(&now),
            Action::Create(body) | Action::Merge(body) | Action::Apply(body) => {
                let mut wanted = object::as_stored(&api.resource, body.clone());
                object::remove(&mut wanted, "/metadata", "resourceVersion");
                is_same && object::contains(&now, &wanted)
            }
            Action::JsonPatch(_) => false,
        };
        landed.then_some(now)
    }

    /// A 404 that names no object may mean that the kind has gone since it was discovered. If it has not, the 404
    /// means `otherwise`.
    async fn explain(&self, trouble: Trouble, scope: &Scope, otherwise: Reason) -> EffectError {
        if !trouble.is_bare_404() {
            return trouble.into();
        }
        match self.api_afresh(scope).await {
            Ok(_) if trouble.is_from_apiserver() => trouble.meaning(otherwise),
            Ok(_) => trouble.meaning(Reason::Unavailable),
            Err(error) => error.uncertain_if(trouble.uncertain),
        }
    }
}

/// The server answers for a missing subresource as it does for a missing object, which would read as "gone".
fn check_object(api: &Api, scope: &Scope) -> Answer<()> {
    match scope.subresource {
        Some(Subresource::Status) if !api.has_status => {
            Err(Reason::Invalid.because("the resource has no status subresource"))
        }
        Some(Subresource::Scale) if !api.has_scale => {
            Err(Reason::Invalid.because("the resource has no scale subresource"))
        }
        _ => api.check_object(scope),
    }
}
