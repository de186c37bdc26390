//! `windlass job`: its flags become a hook file, and Helm makes the Job of that.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Map, Value, json};
use windlass::arguments::with::With;
use windlass::{Call, Guest, HookFile, Loader, Values};
use windlass_contract::duration;

use crate::helm;
use crate::rbac::{Deploying, print_objects};
use crate::terminal::Terminal;

/// These stand in for a release and a namespace that `--hook-file` leaves to Helm. Each begins with a digit, so YAML
/// quotes it, and a release named `123` stays a text.
const ANY_RELEASE: &str = "0windlass0release0";
const ANY_NAMESPACE: &str = "0windlass0namespace0";

/// A client-side apply copies an object into an annotation, which holds this much.
const ANNOTATION_BYTES: usize = 256 * 1024;

#[derive(Args)]
pub struct JobFlags {
    /// Print the hook file, for a chart's hooks/; without --release and -n, it serves any release
    #[arg(long)]
    hook_file: bool,
    /// The hook's name, which stands between the release and a hash [default: the guest, the task and a hash]
    #[arg(long)]
    name: Option<String>,
    /// The Job's place among the chart's hooks; its account and RBAC come before it [default: 10]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    weight: Option<i32>,
    /// A part of a pod template, with `metadata` and `spec`, to merge over the generated one
    #[arg(long, value_name = "FILE")]
    pod: Option<PathBuf>,
    /// The image with the windlass binary [default: windlass:VERSION]
    #[arg(long, env = "WINDLASS_IMAGE")]
    image: Option<String>,
    /// The Helm hook phases, or `none` [default: pre-delete for steps and scripts; pre-install,pre-upgrade for migrations]
    #[arg(long, value_name = "PHASE", value_delimiter = ',')]
    hook: Option<Vec<String>>,
    /// The time that Helm or Flux gives the hook [default: 5m]
    #[arg(long, value_name = "DURATION", value_parser = duration::parse_bound)]
    hook_timeout: Option<Duration>,
    /// For the run in the pod [default: 30s less than --hook-timeout]
    #[arg(long, value_name = "DURATION", value_parser = duration::parse_bound)]
    deadline: Option<Duration>,
    /// Refused, with what takes its place
    #[arg(long, hide = true)]
    template: bool,
    /// The bounds that a hook file cannot set, which are refused too
    #[arg(long, hide = true, aliases = ["request-timeout", "retry-for", "concurrency"])]
    wait_timeout: Vec<String>,
    #[command(flatten)]
    pub deploying: Deploying,
}

impl JobFlags {
    pub async fn run(self, loader: &Loader, terminal: &Terminal) -> Result<()> {
        ensure!(
            !self.template,
            "a hook file takes the place of --template: print it with --hook-file, put it in the chart's hooks/, and run `windlass init` there"
        );
        ensure!(
            self.wait_timeout.is_empty(),
            "a Job's bounds follow from its hook file's `timeout`, so `job` takes no --wait-timeout, --request-timeout, --retry-for or --concurrency; pass --hook-timeout"
        );
        let guest = self.deploying.selection.load(loader).await?;
        let call = self
            .deploying
            .call(&guest, terminal)?
            .with(self.deadline, Call::deadline);

        if self.hook_file {
            let text = self
                .hook_file(self.for_any_release(call, &guest))?
                .to_string()
                .replace(ANY_RELEASE, "{{ .Release.Name }}")
                .replace(ANY_NAMESPACE, "{{ .Release.Namespace }}");
            return terminal.result("hookFile", &text, &json!({"text": text}));
        }
        let release = self.deploying.input.release.as_deref();
        let objects = helm::template(
            self.hook_file(call)?,
            release.unwrap_or("windlass"),
            self.image.as_deref(),
        )?;
        let is_large = |object: &Value| object.to_string().len() > ANNOTATION_BYTES;
        if objects.iter().any(is_large) {
            terminal.warn("a client-side `kubectl apply` takes objects of at most 256 KiB, and one of these is larger; apply them with --server-side");
        }
        print_objects(&objects, terminal)
    }

    /// Gives the call a stand-in for what the flags leave open. A guest may fix the namespace of its migrations.
    fn for_any_release(&self, mut call: Call, guest: &Guest) -> Call {
        let Deploying {
            input, selection, ..
        } = &self.deploying;
        let is_fixed = selection.task.is_none()
            && guest
                .ledger()
                .is_some_and(|ledger| ledger.namespace.is_some());
        if input.release.is_none() {
            call = call.release(ANY_RELEASE);
        }
        if input.namespace.is_none() && !is_fixed {
            call = call.namespace(ANY_NAMESPACE);
        }
        call
    }

    fn hook_file(&self, call: Call) -> Result<HookFile> {
        let mut keys = Map::new();
        if let Some(name) = &self.name {
            keys.insert("name".into(), json!(name));
        }
        if let Some(phases) = &self.hook {
            let phases = phases.iter().filter(|phase| *phase != "none");
            keys.insert("phases".into(), phases.cloned().collect());
        }
        if let Some(weight) = self.weight {
            keys.insert("weight".into(), json!(weight));
        }
        if let Some(timeout) = self.hook_timeout {
            keys.insert(
                "timeout".into(),
                json!(format!("{}ms", timeout.as_millis())),
            );
        }
        if let Some(path) = &self.pod {
            keys.insert("pod".into(), Values::new().file(path)?.to_value());
        }
        Ok(call.hook_file(keys, &self.deploying.definitions()?)?)
    }
}
