//! A real apiserver as a run's back end.

use std::sync::Arc;

use async_trait::async_trait;
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::EffectResult;
use windlass_contract::scope::Scope;
use windlass_core::backend::{Asked, Backend, HeldLease, Reply};
use windlass_core::error::Error;

use crate::lease::Lease;
use crate::local;
use crate::published::Published;
use crate::sender::Patience;
use crate::server::Server;

pub struct LiveCluster {
    server: Arc<Server>,
    published: Published,
}

impl LiveCluster {
    pub fn new(server: Server) -> Self {
        Self {
            server: Arc::new(server),
            published: Published::default(),
        }
    }

    async fn answer(&self, effect: &Effect) -> EffectResult<Answer> {
        let server = &self.server;
        match effect {
            Effect::Discover(scope) => server.discovery.api(scope).await.map(Answer::from),
            Effect::DiscoverKind { api_version, kind } => server
                .discovery
                .api_of_kind(api_version, kind)
                .await
                .map(Answer::from),
            Effect::DiscoverGroup { group } => {
                let resources = server.discovery.resources_of(group).await?;
                Ok(Answer::Resources(resources.into_iter().collect()))
            }
            Effect::DiscoverField { of, field } => {
                let api = server.discovery.api(of).await?;
                let described = self.published.describe(server, &api, field).await;
                described.map(Answer::Field)
            }
            Effect::Local(request) => local::answer(request).await,
            Effect::Get(scope) => {
                let api = server.discovery.api(scope).await?;
                let object = server.get(&api, scope).await?;
                Ok(Answer::Object(api.present(object, scope)))
            }
            Effect::List { of, after } => {
                let api = server.discovery.api(of).await?;
                let (page, _) = server.list(&api, of, after.clone(), Patience::Full).await?;
                Ok(Answer::Page(page))
            }
            Effect::Write(write) => {
                let api = server.discovery.api(&write.to).await?;
                server.write(&api, write).await.map(Answer::Receipt)
            }
            Effect::DryRun(write) => {
                let api = server.discovery.api(&write.to).await?;
                server.dry_run(&api, write).await.map(Answer::Accepted)
            }
            Effect::Probe(probe) => server.probe(probe).await.map(Answer::Response),
            Effect::Wait(wait) => server.wait(wait).await.map(Answer::Targets),
        }
    }
}

#[async_trait]
impl Backend for LiveCluster {
    async fn perform(&self, asked: Asked<'_>) -> Result<Reply, Error> {
        let answer = self.answer(asked.effect).await;
        Ok(self.server.reply(asked.effect, answer))
    }

    async fn connect(&self) -> Result<(), Error> {
        self.server.connect().await
    }

    fn is_live(&self) -> bool {
        true
    }

    async fn lease(
        &self,
        lease: &Scope,
        waiting: &(dyn Fn(String) + Sync),
    ) -> Option<Box<dyn HeldLease>> {
        Some(Box::new(Lease::take(&self.server, lease, waiting).await?))
    }
}
