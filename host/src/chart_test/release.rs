//! Doing one step to a test's release: through Helm where the cluster is real, and otherwise as Helm would.

use std::path::Path;
use std::sync::Arc;

use futures::FutureExt;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use windlass_core::error::Error;

use crate::chart_test::file::{Step, Test};
use crate::chart_test::helm::HelmCall;
use crate::chart_test::oversight::Oversight;
use crate::chart_test::real::node::Node;
use crate::chart_test::record::{self, Revision};
use crate::chart_test::render::Renderer;
use crate::chart_test::site::Site;
use crate::rehearse::chart::Chart;
use crate::rehearse::job::{JobRunner, SweepSettings};
use crate::rehearse::job_line::JobReader;
use crate::rehearse::operation::Operation;
use crate::rehearse::readiness::{Readiness, Sight};
use crate::rehearse::rehearsal::{Rehearsal, uninstalling};
use crate::rehearse::report::RehearsedHook;
use crate::rehearse::venue::Venue;

/// What all Jobs of all tests run with.
pub struct Tools {
    pub reader: JobReader,
    pub sweep: Option<SweepSettings>,
    pub cancel: CancellationToken,
}

pub struct Release<'a> {
    pub test: &'a Test,
    pub site: &'a Arc<dyn Site>,
    pub tools: &'a Tools,
    /// What Argo CD rendered last, unless Helm has had the release since.
    pub synced: Option<String>,
}

/// How a step went.
#[derive(Default)]
pub struct Done {
    pub hooks: Vec<RehearsedHook>,
    /// What failed, apart from the hooks.
    pub problems: Vec<String>,
    pub doubts: Vec<String>,
    /// Whether Helm's command has failed, as it does not for a Job that is no hook.
    stopped: bool,
}

impl Done {
    fn refused(why: impl Into<String>) -> Self {
        Self {
            problems: vec![why.into()],
            stopped: true,
            ..Self::default()
        }
    }
}

impl Release<'_> {
    /// `chart` is for a step that renders one.
    pub async fn play(
        &mut self,
        step: &Step,
        chart: &Path,
        oversight: &Arc<Oversight>,
    ) -> Result<Done, Error> {
        let mut renderer = Renderer {
            test: self.test,
            step,
            chart,
            site: &**self.site,
            assumed: Vec::new(),
        };
        let mut done = match (step.operation, self.synced.take()) {
            (Operation::Sync, before) => self.sync(&mut renderer, before, oversight).await?,
            // Argo CD keeps no record of Helm's, and deletes the Application by itself.
            (Operation::Uninstall, Some(synced)) => {
                let chart = record::parse(&synced)?;
                let done = self
                    .rehearse(step.operation, chart, Vec::new(), oversight)
                    .await?;
                self.synced = done.stopped.then_some(synced);
                done
            }
            (Operation::Install | Operation::Upgrade, _) => {
                self.deploy(&mut renderer, oversight).await?
            }
            (operation, synced) => {
                self.synced = synced;
                self.on_what_is_stored(operation, oversight).await?
            }
        };
        done.doubts.extend(renderer.assumed);
        Ok(done)
    }

    async fn sync(
        &mut self,
        renderer: &mut Renderer<'_>,
        before: Option<String>,
        oversight: &Arc<Oversight>,
    ) -> Result<Done, Error> {
        let rendered = match renderer.for_argo().await? {
            Ok(rendered) => rendered,
            Err(why) => {
                self.synced = before;
                return Ok(Done::refused(why));
            }
        };
        let previous = objects_of(&record::parse(before.as_deref().unwrap_or_default())?);
        let chart = record::parse(&rendered)?;
        self.synced = Some(rendered);
        self.rehearse(Operation::Sync, chart, previous, oversight)
            .await
    }

    /// An install or an upgrade.
    async fn deploy(
        &self,
        renderer: &mut Renderer<'_>,
        oversight: &Arc<Oversight>,
    ) -> Result<Done, Error> {
        let (operation, site) = (renderer.step.operation, &**self.site);
        let history = self.history().await?;
        // Helm does not look in a dry run.
        if operation == Operation::Install && !history.is_empty() {
            return Ok(Done::refused("cannot reuse a name that is still in use"));
        }
        let (revision, chart) = match renderer.for_helm().await? {
            Ok(rendered) => rendered,
            Err(why) => return Ok(Done::refused(why)),
        };
        if renderer.step.makes_nothing {
            revision.store("failed", site).await?;
            return Ok(Done::default());
        }
        if site.is_real() {
            return self
                .through_helm(operation, renderer.call(&[])?, &chart, oversight)
                .await;
        }
        let deployed = history.iter().rfind(|it| it.status() == "deployed");
        let replaced = deployed.or(history.last());
        self.replace(operation, replaced, (revision, chart), oversight)
            .await
    }

    /// A rollback, a test or an uninstall.
    async fn on_what_is_stored(
        &self,
        operation: Operation,
        oversight: &Arc<Oversight>,
    ) -> Result<Done, Error> {
        let (test, site) = (self.test, &**self.site);
        let history = self.history().await?;
        let last = history.last();
        let steps_back = u64::from(operation == Operation::Rollback);
        let wanted = last.map_or(0, |last| last.number().saturating_sub(steps_back));
        let stored = history.iter().find(|it| it.number() == wanted);
        let chart = stored.map(Revision::chart).transpose()?.unwrap_or_default();
        if site.is_real() {
            let words = [operation.name(), &test.release];
            let call = HelmCall::new(&words, site.kubeconfig(), &test.namespace);
            return self.through_helm(operation, call, &chart, oversight).await;
        }
        let (last, stored) = match (last, stored) {
            (Some(last), Some(stored)) => (last, stored),
            (Some(_), None) => {
                return Ok(Done::refused(format!("release has no {wanted} version")));
            }
            (None, _) => return Ok(Done::refused("release: not found")),
        };
        if operation == Operation::Rollback {
            let next = (stored.clone().renumbered(last.number() + 1), chart);
            return self.replace(operation, Some(last), next, oversight).await;
        }
        let done = self
            .rehearse(operation, chart, Vec::new(), oversight)
            .await?;
        if operation == Operation::Uninstall {
            let is_afterwards = |hook: &RehearsedHook| hook.phase.as_deref() == Some("post-delete");
            if done.stopped && !done.hooks.last().is_some_and(is_afterwards) {
                last.clone().store("uninstalling", site).await?;
            } else {
                for revision in &history {
                    site.remove(&revision.key()).await?;
                }
            }
        }
        Ok(done)
    }

    /// Plays a new revision, and keeps the records as Helm does.
    async fn replace(
        &self,
        operation: Operation,
        replaced: Option<&Revision>,
        (revision, chart): (Revision, Chart),
        oversight: &Arc<Oversight>,
    ) -> Result<Done, Error> {
        let site = &**self.site;
        let previous = replaced
            .map(Revision::chart)
            .transpose()?
            .unwrap_or_default();
        let done = self
            .rehearse(operation, chart, objects_of(&previous), oversight)
            .await?;
        if done.stopped {
            revision.store("failed", site).await?;
            return Ok(done);
        }
        for earlier in self.history().await? {
            let is_replaced = replaced.is_some_and(|it| it.number() == earlier.number());
            if earlier.status() == "deployed" || (is_replaced && operation == Operation::Upgrade) {
                earlier.store("superseded", site).await?;
            }
        }
        revision.store("deployed", site).await?;
        Ok(done)
    }

    async fn rehearse(
        &self,
        operation: Operation,
        chart: Chart,
        previous: Vec<Value>,
        oversight: &Arc<Oversight>,
    ) -> Result<Done, Error> {
        let venue = Venue {
            cluster: self.site.as_admin(),
            reader: self.tools.reader.clone(),
            overseer: oversight.clone(),
            release: self.test.release.clone(),
            previous,
        };
        let mut rehearsal = Rehearsal::of(operation, chart)
            .at(venue)
            .namespace(&self.test.namespace)
            .cancel_on(self.tools.cancel.clone());
        if let Some(settings) = self.tools.sweep.clone() {
            rehearsal = rehearsal.sweep(move |sweep, job| settings(sweep, job));
        }
        let rehearsed = rehearsal.run().boxed_local().await?;
        Ok(Done {
            hooks: rehearsed.hooks,
            problems: rehearsed.problems,
            doubts: rehearsed.warnings,
            stopped: rehearsed.stopped,
        })
    }

    /// `chart` is what Helm will play.
    async fn through_helm(
        &self,
        operation: Operation,
        helm: HelmCall,
        chart: &Chart,
        oversight: &Arc<Oversight>,
    ) -> Result<Done, Error> {
        let (cluster, namespace) = (&self.site.as_admin(), self.test.namespace.as_str());
        let sweep = self.tools.sweep.clone().map(|settings| match operation {
            Operation::Uninstall => uninstalling(settings, chart, namespace, false),
            _ => settings,
        });
        let node = Node {
            operation,
            admin: self.site.client().expect("only a real cluster has a Helm"),
            jobs: JobRunner {
                chart,
                cluster,
                reader: self.tools.reader.clone(),
                sweep: sweep.as_ref(),
                overseer: Some(&**oversight),
                cancel: &self.tools.cancel,
                skipped: None,
            },
            readiness: Readiness {
                chart,
                cluster,
                namespace,
                sight: Sight::Release,
                awaited: Vec::new(),
            },
        };
        let (said, hooks) = node.serve(helm).boxed_local().await?;
        let done = said.err().map(Done::refused).unwrap_or_default();
        Ok(Done { hooks, ..done })
    }

    async fn history(&self) -> Result<Vec<Revision>, Error> {
        let objects = self.site.objects().await?;
        Revision::all(&objects, &self.test.release, &self.test.namespace)
    }
}

fn objects_of(chart: &Chart) -> Vec<Value> {
    chart
        .ordinary()
        .into_iter()
        .map(|it| it.object.clone())
        .collect()
}
