//! A call document, and the objects that it stands for.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use windlass::arguments::with::With;
use windlass::{Call, Ceiling, Cluster, Guest, Loader, Output, Values};
use windlass_contract::duration;

use super::flags::PostRender;
use crate::flags;
use crate::terminal::{Failed, Terminal};

pub const GROUP: &str = "windlass.dev/";
/// Helm 4 puts each object back into the template that this names.
const TEMPLATE: &str = "postrenderer.helm.sh/postrender-filename";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Spec {
    guest: String,
    task: String,
    release: Option<String>,
    namespace: Option<String>,
    values: Option<Value>,
    files: Option<PathBuf>,
    deadline: Option<String>,
    wait_timeout: Option<String>,
    /// A helper makes no Job, so it has no use for an image. Charts that give one still render.
    #[serde(rename = "image")]
    _image: Option<String>,
}

pub struct Expander<'a> {
    flags: &'a PostRender,
    ceiling: Option<Ceiling>,
    loader: &'a Loader,
    terminal: &'a Terminal,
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
        loader: &'a Loader,
        terminal: &'a Terminal,
    ) -> Result<Self> {
        let cluster = if flags.objects.is_empty() {
            flags.kubeconfig.cluster()
        } else {
            Cluster::in_memory(flags::objects(&flags.objects, terminal)?)
        };
        Ok(Self {
            flags,
            ceiling,
            loader,
            terminal,
            cluster,
            guests: HashMap::new(),
        })
    }

    pub async fn expand(&mut self, document: &Value) -> Result<Vec<Value>> {
        ensure!(
            document["apiVersion"] == format!("{GROUP}v1"),
            "this windlass knows only {GROUP}v1"
        );
        match document["kind"].as_str() {
            Some("Helper") => {}
            Some(kind @ ("Hook" | "Migrate")) => bail!(
                "a hook file takes the place of a {kind} call. Run `windlass init` in the chart, and put this in its hooks/: {}. `windlass job --hook-file` prints it whole",
                hook_file_for(&document["spec"])
            ),
            _ => bail!("a call's kind is Helper"),
        }
        let spec = Spec::deserialize(&document["spec"]).context("spec")?;
        let namespace = spec
            .namespace
            .as_deref()
            .or(document["metadata"]["namespace"].as_str())
            .context("the call needs metadata.namespace, since a post-renderer is not told the release's")?;

        let call = Call::render(&self.guest(&spec.guest).await?, &spec.task);
        let terminal = self.terminal.clone();
        let call = self
            .flags
            .bounds
            .apply(call)
            .values(Values::new().merge(spec.values.clone().unwrap_or_else(|| json!({})))?)
            .with(spec.release.as_ref(), Call::release)
            .namespace(namespace)
            .with(spec.files.as_ref(), Call::files)
            .with(duration("deadline", &spec.deadline)?, Call::deadline)
            .with(
                duration("waitTimeout", &spec.wait_timeout)?,
                Call::wait_timeout,
            )
            .on_event(move |event| terminal.event(event));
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
                .insert(name.to_owned(), self.loader.load(name).await?);
        }
        Ok(self.guests[name].clone())
    }
}

/// The hook file for a `Hook` or a `Migrate`, on one line. The values may be secret, so they are left to fill in.
fn hook_file_for(spec: &Value) -> String {
    let mut keys = Vec::new();
    for key in ["guest", "task", "from", "to", "weight"] {
        keys.extend(spec.get(key).map(|value| format!("{key}: {value}")));
    }
    match spec.get("hooks") {
        Some(phases) => keys.push(format!("phases: {phases}")),
        None if spec.get("task").is_some() => keys.push("phases: [pre-delete]".into()),
        None => {}
    }
    format!("{{{}, values: VALUES, allow: RULES}}", keys.join(", "))
}

fn duration(key: &str, text: &Option<String>) -> Result<Option<Duration>> {
    text.as_deref()
        .map(duration::parse_bound)
        .transpose()
        .with_context(|| format!("spec.{key}"))
}
