//! A platform installer that embeds windlass: it migrates the platform, renders a tenant's workers and applies them.
//!
//!     cargo run --example installer -- VERSION RELEASE NAMESPACE VALUES

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use futures::StreamExt;
use indicatif::ProgressBar;
use kube::api::{DynamicObject, Patch, PatchParams};
use kube::core::GroupVersionKind;
use kube::{Api, Client, ResourceExt};
use serde_json::Value;
use windlass::{
    Call, CancellationToken, Cluster, Event, Guest, Kubeconfig, Outcome, Output, Values,
};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let Ok([version, release, namespace, values]) =
        <[String; 4]>::try_from(std::env::args().skip(1).collect::<Vec<_>>())
    else {
        bail!("usage: installer VERSION RELEASE NAMESPACE VALUES")
    };
    let client = Kubeconfig::new().client().await?;
    let cluster = Cluster::live(client.clone());

    let migrate = Call::migrate(&Guest::bundled("platform")?, Some(version.parse()?));
    writeln!(
        std::io::stdout(),
        "{}",
        with_progress(migrate, &cluster).await?
    )?;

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
