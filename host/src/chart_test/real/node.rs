//! Standing in for the Job controller and the kubelet while Helm runs: each new Job of Helm's runs once.

use std::collections::HashSet;
use std::pin::pin;
use std::time::{Duration, SystemTime};

use futures::FutureExt;
use serde_json::{Value, json};
use windlass_contract::helm::RELEASE_NAME;
use windlass_contract::json::items;
use windlass_contract::object::ObjectExt;
use windlass_core::error::Error;
use windlass_core::object;
use windlass_core::outcome::Outcome;
use windlass_kube::plane::api::Api;

use crate::chart_test::helm::{HelmCall, Said};
use crate::rehearse::job::JobRunner;
use crate::rehearse::manifest::{HOOK, Manifest};
use crate::rehearse::operation::Operation;
use crate::rehearse::readiness::Readiness;
use crate::rehearse::report::RehearsedHook;

const PAUSE: Duration = Duration::from_millis(30);

/// The kinds that a hook can run as, each with its type and the parts of its URL.
const RUNNABLE: [(&str, &str, &str, &str); 2] = [
    ("Job", "batch/v1", "/apis/batch/v1", "jobs"),
    ("Pod", "v1", "/api/v1", "pods"),
];

pub struct Node<'a> {
    pub operation: Operation,
    pub admin: &'a Api,
    pub jobs: JobRunner<'a>,
    pub readiness: Readiness<'a>,
}

impl Node<'_> {
    /// Runs Helm, and beside it what Helm starts. Helm does not wait for a Job that is no hook, and this does.
    pub async fn serve(mut self, helm: HelmCall) -> Result<(Said, Vec<RehearsedHook>), Error> {
        let mut seen = HashSet::new();
        self.arrivals(&mut seen).await?;
        let (mut helm, mut hooks) = (pin!(helm.run()), Vec::new());
        loop {
            let said = tokio::time::timeout(PAUSE, &mut helm)
                .await
                .ok()
                .transpose()?;
            for (path, manifest) in self.arrivals(&mut seen).await? {
                hooks.extend(self.run(&path, &manifest).await?);
            }
            if let Some(said) = said {
                return Ok((said, hooks));
            }
        }
    }

    /// The Jobs and Pods of Helm's that have not been seen yet, oldest first, each with its URL.
    async fn arrivals(&self, seen: &mut HashSet<String>) -> Result<Vec<(String, Manifest)>, Error> {
        let mut arrived = Vec::new();
        for (kind, api_version, root, plural) in RUNNABLE {
            let listed = self
                .admin
                .ask("GET", &format!("{root}/{plural}"), &Value::Null)
                .await?;
            for item in items(&listed["items"]) {
                let marks = &item["metadata"]["annotations"];
                let is_helms = marks[HOOK].is_string() || marks[RELEASE_NAME].is_string();
                if is_helms && seen.insert(item.uid().to_owned()) {
                    let path = format!(
                        "{root}/namespaces/{}/{plural}/{}",
                        item.namespace(),
                        item.name()
                    );
                    let typed = object::merged(
                        item.clone(),
                        &json!({"apiVersion": api_version, "kind": kind}),
                    );
                    arrived.push((
                        path,
                        Manifest::new(typed, item.name().to_owned()).map_err(Error::Task)?,
                    ));
                }
            }
        }
        arrived.sort_by_key(|(_, it)| it.object.resource_version().parse::<u64>().ok());
        Ok(arrived)
    }

    async fn run(
        &mut self,
        path: &str,
        manifest: &Manifest,
    ) -> Result<Option<RehearsedHook>, Error> {
        let (job, operation) = (&manifest.object, self.operation);
        let phases = [operation.phases_before(), operation.phases_after()].concat();
        let mut report = RehearsedHook {
            phase: manifest.phase_among(&phases).map(str::to_owned),
            object: job.title(),
            source: manifest.source().to_owned(),
            ..RehearsedHook::default()
        };
        if report.phase.is_none() && !manifest.is_windlass_job() {
            return Ok(None);
        }
        let played = self.jobs.play(manifest, job, &self.readiness, &mut report);
        played
            .boxed_local()
            .await
            .map_err(|error| Error::Task(error.message))?;
        let succeeded =
            report.skipped.is_some() || report.outcome.as_ref().is_some_and(Outcome::is_done);
        let status = json!({"status": finished(job.kind(), succeeded)});
        self.admin
            .try_ask("PATCH", &format!("{path}/status"), &status)
            .await?;
        Ok(Some(report))
    }
}

/// The status of a Job or a Pod that has just ended. The apiserver takes no less.
pub fn finished(kind: &str, succeeded: bool) -> Value {
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let conditions = |types: [&str; 2]| {
        types.map(|it| json!({"type": it, "status": "True", "reason": "Played"}))
    };
    match (kind, succeeded) {
        ("Pod", true) => json!({"phase": "Succeeded"}),
        ("Pod", false) => json!({"phase": "Failed"}),
        (_, true) => {
            let conditions = conditions(["SuccessCriteriaMet", "Complete"]);
            json!({"startTime": now, "completionTime": now, "succeeded": 1, "conditions": conditions})
        }
        (_, false) => {
            json!({"startTime": now, "failed": 1, "conditions": conditions(["FailureTarget", "Failed"])})
        }
    }
}
