//! A platform installer that embeds windlass: it migrates the platform and keeps a record of that, renders a tenant's
//! workers and applies them.
//!
//!     cargo run --example installer -- VERSION RELEASE NAMESPACE VALUES
//!     cargo run --example installer -- undo

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use futures::StreamExt;
use indicatif::ProgressBar;
use kube::api::{DynamicObject, Patch, PatchParams};
use kube::core::GroupVersionKind;
use kube::{Api, Client, ResourceExt};
use serde_json::Value;
use windlass::{
    Call, CancellationToken, Cluster, Event, Guest, History, Kubeconfig, Loader, Outcome, Output,
    Record, RunStatus, Values,
};

const PLATFORM_NAMESPACE: &str = "cozy-system";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let client = Kubeconfig::new().client().await?;
    let cluster = Cluster::live(client.clone());
    let [version, release, namespace, values] = match arguments.as_slice() {
        [only] if only == "undo" => return undo(&cluster).await,
        [version, release, namespace, values] => [version, release, namespace, values],
        _ => bail!("usage: installer VERSION RELEASE NAMESPACE VALUES, or installer undo"),
    };

    migrate(version.parse()?, &cluster).await?;

    let render = Call::render(&Guest::bundled("kubernetes")?, "workers")
        .release(release)
        .namespace(namespace)
        .values(Values::new().file(values)?);
    let Some(Output::Objects(objects)) = with_progress(render, &cluster).await?.output else {
        bail!("the helper returned no objects")
    };
    for object in objects {
        writeln!(
            std::io::stdout(),
            "applied {}",
            apply(&client, object).await?
        )?;
    }
    Ok(())
}

/// Says what earlier runs did and what is left to do, and then does that.
async fn migrate(version: u32, cluster: &Cluster) -> Result<()> {
    let mut out = std::io::stdout();
    let history = History::of_namespace(PLATFORM_NAMESPACE).release("platform");
    for run in history.list(cluster).await?.runs {
        writeln!(out, "earlier run {}: {}", run.id, run.status)?;
    }

    let call = Call::migrate(&Guest::bundled("platform")?, Some(version))
        .release("platform")
        .keep_in(Record::new(PLATFORM_NAMESPACE, "installer-migrations"));
    for migration in call.pending(cluster.clone()).await? {
        writeln!(out, "pending: migration {}", migration.name)?;
    }
    writeln!(out, "{}", with_progress(call, cluster).await?)?;
    Ok(())
}

/// Takes back the last run that wrote anything, unless some of it could not be.
async fn undo(cluster: &Cluster) -> Result<()> {
    let history = History::of_namespace(PLATFORM_NAMESPACE).release("platform");
    let runs = history.list(cluster).await?.runs;
    let last = runs
        .iter()
        .find(|run| run.writes > 0 || run.status == RunStatus::CutOff)
        .context("no run has written")?;
    ensure!(
        last.status != RunStatus::CutOff,
        "run {} was cut off, and may have written more than its record shows",
        last.id
    );
    let undo = last
        .recording(cluster)
        .await?
        .context("it has no recording")?
        .undo()?;
    ensure!(
        undo.irreversible().is_empty(),
        "{}",
        undo.to_string().escape_debug()
    );
    let outcome = with_progress(undo.call(&Loader::new())?, cluster).await?;
    Ok(writeln!(std::io::stdout(), "{outcome}")?)
}

/// Runs a call to success, under a spinner. Ctrl-C stops it before its next write.
async fn with_progress(call: Call, cluster: &Cluster) -> Result<Outcome> {
    let (cancel, spinner) = (CancellationToken::new(), ProgressBar::new_spinner());
    let (call, mut events) = call.cancel_on(cancel.clone()).with_events();
    let display = async {
        loop {
            tokio::select! {
                _ = tokio::signal::ctrl_c() => cancel.cancel(),
                event = events.next() => match event {
                    Some(Event::Migration { number, .. }) => spinner.println(format!("migration {number}")),
                    Some(Event::Wrote { object, .. }) => spinner.set_message(object.escape_debug().to_string()),
                    Some(Event::Warning { message, .. }) => spinner.println(message.escape_debug().to_string()),
                    Some(_) => spinner.tick(),
                    None => break spinner.finish_and_clear(),
                },
            }
        }
    };
    let outcome = tokio::join!(call.run(cluster.clone()), display).0?;
    ensure!(outcome.is_done(), "{outcome}");
    Ok(outcome)
}

async fn apply(client: &Client, object: Value) -> Result<String> {
    let object: DynamicObject = serde_json::from_value(object)?;
    let kind = GroupVersionKind::try_from(object.types.as_ref().context("an object has no kind")?)?;
    let (resource, _) = kube::discovery::pinned_kind(client, &kind).await?;
    let api = Api::<DynamicObject>::namespaced_with(
        client.clone(),
        &object.namespace().context("an object has no namespace")?,
        &resource,
    );
    api.patch(
        &object.name_any(),
        &PatchParams::apply("installer").force(),
        &Patch::Apply(&object),
    )
    .await?;
    Ok(format!("{} {}", kind.kind, object.name_any()))
}
