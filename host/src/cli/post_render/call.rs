//! A call document, and the objects that it stands for.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use windlass::arguments::bounds;
use windlass::arguments::with::With;
use windlass::{Call, Ceiling, Cluster, Guest, Job, Output, Snapshot, Values};

use super::flags::PostRender;
use crate::flags;
use crate::guests::loader;
use crate::terminal::{Failed, Terminal};

pub const GROUP: &str = "windlass.dev/";
/// Helm 4 puts each object back into the template that this names.
const TEMPLATE: &str = "postrenderer.helm.sh/postrender-filename";

/// The annotations with which kustomize and kpt steer a call. On its objects they would mean something else.
const FUNCTION_ANNOTATIONS: [&str; 2] = ["config.kubernetes.io/", "config.k8s.io/"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Spec {
    guest: String,
    task: Option<String>,
    from: Option<u32>,
    to: Option<u32>,
    release: Option<String>,
    namespace: Option<String>,
    values: Option<Value>,
    files: Option<PathBuf>,
    image: Option<String>,
    hooks: Option<Vec<String>>,
    deadline: Option<String>,
    wait_timeout: Option<String>,
    hook_timeout: Option<String>,
    weight: Option<i32>,
    pod: Option<Value>,
}

/// What a call's own metadata gives to its Job.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    name: Option<String>,
    namespace: Option<String>,
    labels: Option<BTreeMap<String, String>>,
    annotations: Option<BTreeMap<String, String>>,
}

pub struct Expander<'a> {
    flags: &'a PostRender,
    ceiling: Option<Ceiling>,
    terminal: &'a Terminal,
    objects: Snapshot,
    cluster: Cluster,
    guests: HashMap<String, Guest>,
}

pub fn is_call(object: &Value) -> bool {
    object["apiVersion"]
        .as_str()
        .is_some_and(|version| version.starts_with(GROUP))
}

impl<'a> Expander<'a> {
    pub fn new(
        flags: &'a PostRender,
        ceiling: Option<Ceiling>,
        terminal: &'a Terminal,
    ) -> Result<Self> {
        let objects = flags::objects(&flags.objects, terminal)?;
        let cluster = if flags.objects.is_empty() {
            flags.kubeconfig.cluster()
        } else {
            Cluster::in_memory(objects.clone())
        };
        Ok(Self {
            flags,
            ceiling,
            terminal,
            objects,
            cluster,
            guests: HashMap::new(),
        })
    }

    pub async fn expand(&mut self, document: &Value) -> Result<Vec<Value>> {
        ensure!(
            document["apiVersion"] == format!("{GROUP}v1"),
            "this windlass knows only {GROUP}v1"
        );
        let spec = Spec::deserialize(&document["spec"]).context("spec")?;
        let guest = self.guest(&spec.guest).await?;
        let kind = document["kind"].as_str().unwrap_or_default();
        let call = match (kind, spec.task.as_deref(), spec.to) {
            ("Helper", Some(task), None) => Call::render(&guest, task),
            ("Hook", Some(task), None) => Call::hook(&guest, task),
            ("Migrate", None, to) => Call::migrate(&guest, to),
            _ => bail!(
                "a call is a Helper or a Hook, with spec.task, or a Migrate, which may have spec.to"
            ),
        };
        let metadata = Option::<Metadata>::deserialize(&document["metadata"])
            .context("metadata")?
            .unwrap_or_default();
        let namespace = spec.namespace.as_ref().or(metadata.namespace.as_ref());
        ensure!(
            namespace.is_some() || kind == "Migrate",
            "the call needs metadata.namespace, since a post-renderer is not told the release's"
        );

        let terminal = self.terminal.clone();
        let call = self
            .flags
            .bounds
            .apply(call)
            .values(Values::new().merge(spec.values.clone().unwrap_or_else(|| json!({})))?)
            .with(spec.release.as_ref(), Call::release)
            .with(namespace, Call::namespace)
            .with(spec.from, Call::first_migration)
            .with(spec.files.as_ref(), Call::files)
            .with(
                spec.image.as_ref().or(self.flags.image.as_ref()),
                Call::image,
            )
            .with(duration("deadline", &spec.deadline)?, Call::deadline)
            .with(
                duration("waitTimeout", &spec.wait_timeout)?,
                Call::wait_timeout,
            )
            .on_event(move |event| terminal.event(event));
        if kind != "Helper" {
            return Ok(job(call, spec, metadata)?
                .definitions(self.objects.clone())
                .objects()?);
        }
        let mut objects = self.render(call).await?;
        if let Some(template) = document["metadata"]["annotations"].get(TEMPLATE) {
            for object in &mut objects {
                json_patch::merge(
                    object,
                    &json!({"metadata": {"annotations": {TEMPLATE: template}}}),
                );
            }
        }
        Ok(objects)
    }

    async fn render(&self, call: Call) -> Result<Vec<Value>> {
        let call = call.with(self.ceiling.clone(), Call::allow);
        let outcome = call.run(self.cluster.clone()).await?;
        match (outcome.exit_code(), outcome.output) {
            (0, Some(Output::Objects(objects))) => Ok(objects),
            (0, _) => {
                bail!("the helper returns a value, and only objects can stand among manifests")
            }
            (status, _) => {
                Err(anyhow!(outcome.failure.unwrap_or_default()).context(Failed(status)))
            }
        }
    }

    async fn guest(&mut self, name: &str) -> Result<Guest> {
        if !self.guests.contains_key(name) {
            self.guests
                .insert(name.to_owned(), loader().load(name).await?);
        }
        Ok(self.guests[name].clone())
    }
}

/// The Job of a `Hook` or a `Migrate`. Helm's own annotations on the call stand in for `hooks` and `weight`.
fn job(call: Call, spec: Spec, metadata: Metadata) -> Result<Job> {
    let mut job = Job::new(call).with(metadata.name, Job::named_after);
    for (key, value) in metadata.labels.unwrap_or_default() {
        job = job.label(key, value);
    }
    for (key, value) in metadata.annotations.unwrap_or_default() {
        job = match key.as_str() {
            "helm.sh/hook" => job.hooks(value.split(',').map(str::trim)),
            "helm.sh/hook-weight" => job.weight(
                value
                    .trim()
                    .parse()
                    .context("the annotation helm.sh/hook-weight")?,
            ),
            _ if FUNCTION_ANNOTATIONS
                .iter()
                .any(|domain| key.contains(domain)) =>
            {
                job
            }
            _ => job.annotation(key, value),
        };
    }
    Ok(job
        .with(spec.hooks, Job::hooks)
        .with(spec.weight, Job::weight)
        .with(spec.pod, Job::pod)
        .with(
            duration("hookTimeout", &spec.hook_timeout)?,
            Job::hook_timeout,
        ))
}

fn duration(key: &str, text: &Option<String>) -> Result<Option<Duration>> {
    text.as_deref()
        .map(bounds::duration)
        .transpose()
        .map_err(anyhow::Error::from_boxed)
        .with_context(|| format!("spec.{key}"))
}
