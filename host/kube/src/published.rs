//! The schemas that a server publishes. A dry run and a `where` go by these, as the server may be newer than this
//! host, and as any user may read them, which is not so for a CRD.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Mutex;
use windlass_contract::answer::FieldSchema;
use windlass_contract::error::{EffectError, EffectResult, Reason};
use windlass_contract::names::split_group;
use windlass_core::resource::Resource;
use windlass_core::store::definitions::Definitions;
use windlass_core::store::schema::Schema;

use crate::request::{Request, root};
use crate::sender::Patience;
use crate::server::Server;

/// The definitions that have been fetched, by resource and version.
#[derive(Default)]
pub struct Published(Mutex<HashMap<(String, String), Arc<Definitions>>>);

/// The part of an OpenAPI document that is worth its memory.
#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    components: Value,
}

impl Published {
    /// The definitions of a resource's kind. There are none if the server publishes none.
    pub async fn of(&self, server: &Server, api: &Resource) -> EffectResult<Arc<Definitions>> {
        let mut fetched = self.0.lock().await;
        let key = (api.resource.clone(), api.version.clone());
        if let Some(definitions) = fetched.get(&key) {
            return Ok(definitions.clone());
        }
        let definitions = Arc::new(fetch(server, api).await?);
        fetched.insert(key, definitions.clone());
        Ok(definitions)
    }

    /// What a resource's schema says of a field. The server's document is large, so it is not fetched for a field
    /// that is built in.
    pub async fn describe(
        &self,
        server: &Server,
        api: &Resource,
        field: &[Value],
    ) -> EffectResult<FieldSchema> {
        if let present @ FieldSchema::Present { .. } = Schema::of(api, None, None).describe(field) {
            return Ok(present);
        }
        let definitions = self.of(server, api).await?;
        Ok(Schema::of(api, None, Some(&definitions)).describe(field))
    }
}

async fn fetch(server: &Server, api: &Resource) -> EffectResult<Definitions> {
    let group_version = root(split_group(&api.resource).1, &api.version);
    let request = Request::read(format!("/openapi/v3{group_version}"));
    let mut definitions = Definitions::default();
    let document = server.sender.call_with(Patience::Full, &request).await;
    match document.map_err(EffectError::from) {
        Ok(Document { components }) => {
            definitions.add_kind(&components["schemas"], &api.api_version(), &api.kind);
        }
        Err(error) if matches!(error.reason, Reason::NotFound | Reason::Forbidden) => {}
        Err(error) => return Err(error),
    }
    Ok(definitions)
}
