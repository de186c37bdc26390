//! The library, as an installer uses it.

use std::io;
use std::path::Path;
use std::process::Command;

use futures::StreamExt;
use serde_json::json;
use windlass::{
    Call, CancellationToken, Cluster, Error, Event, Guest, Kubeconfig, Snapshot, Status, Values,
};

use crate::harness::*;

fn platform() -> Guest {
    loader().bundled("platform").unwrap()
}

#[test]
fn the_example_installer_migrates_renders_and_applies() {
    let lab = lab::borrow();
    lab.create_all(&[unmigrated(2), yaml_file("tests/clusters/workers.yaml")].concat());
    let installer = Path::new(BINARY).with_file_name("examples/installer");
    assert!(
        installer.exists(),
        "run `cargo build --examples` first, as `cargo xtask test` does"
    );
    let install = || {
        Program::new(Command::new(&installer))
            .words("48 kubernetes-demo tenant-demo tests/clusters/workers.values.yaml")
    };
    install().exits(1);
    install()
        .on(lab.kubeconfig())
        .exits(0)
        .says("pending: migration 47")
        .says("ledger at 48")
        .says("applied MachineDeployment");
    let again = install().on(lab.kubeconfig()).exits(0);
    again.says("earlier run").says(": done").hides("pending");
    assert_eq!(lab.get(LEDGER)["data"]["version"], "48");
    let deployments = "/apis/cluster.x-k8s.io/v1beta1/namespaces/tenant-demo/machinedeployments";
    assert!(!items(&lab.get(deployments)["items"]).is_empty());

    let undo = Program::new(Command::new(&installer)).arg("undo");
    undo.on(lab.kubeconfig()).exits(0).says("3 writes");
    assert_eq!(lab.get(LEDGER)["data"]["version"], "47");
}

#[test]
fn a_run_can_be_spawned_on_the_callers_client_and_streams_its_events() {
    let lab = lab::borrow();
    lab.create_all(&unmigrated(2));
    let (call, events) = Call::migrate(&platform(), Some(48)).with_events();
    let run = lab::RUNTIME.spawn(call.run(Cluster::live(lab.client())));
    let events: Vec<Event> = lab::RUNTIME.block_on(events.collect());
    let outcome = lab::RUNTIME.block_on(run).unwrap().unwrap();
    assert_eq!(
        (outcome.is_clean(), outcome.writes, outcome.version),
        (true, 3, Some(48))
    );
    let names: Vec<_> = events
        .iter()
        .map(|event| json!(event)["event"].take())
        .collect();
    assert_eq!(
        names,
        [
            "started",
            "migration",
            "wrote",
            "wrote",
            "info",
            "wrote",
            "stamped",
            "finished"
        ]
    );
}

#[test]
fn a_cancelled_run_writes_no_more() {
    let token = CancellationToken::new();
    let cancel = token.clone();
    let call = Call::migrate(&platform(), Some(48))
        .cancel_on(token)
        .on_event(move |event| {
            if matches!(event, Event::Wrote { .. }) {
                cancel.cancel();
            }
        });
    let outcome = lab::RUNTIME
        .block_on(call.run(Cluster::in_memory(
            Snapshot::from_objects(unmigrated(3)).unwrap(),
        )))
        .unwrap();
    assert_eq!(
        (outcome.status, outcome.writes, outcome.version),
        (Status::Failed, 1, Some(47))
    );
}

#[test]
fn errors_are_typed() {
    assert!(matches!(
        Guest::from_bytes("notes.txt", b"text"),
        Err(Error::Guest { .. })
    ));
    let run = |task| {
        lab::RUNTIME.block_on(
            Call::render(&platform(), task).run(Cluster::on_demand(async { Err("none".into()) })),
        )
    };
    assert!(matches!(run("unknown"), Err(Error::Usage(_))));
    let migrate =
        Call::migrate(&platform(), None).run(Cluster::on_demand(async { Err("none".into()) }));
    assert!(matches!(
        lab::RUNTIME.block_on(migrate),
        Err(Error::Kubeconfig(_))
    ));
}

#[test]
fn an_error_tells_its_cause_once_and_keeps_it_as_its_source() {
    let missing = lab::RUNTIME.block_on(loader().load("missing.wasm"));
    let unread = Values::new().set_file("a=missing.txt");
    for error in [missing.unwrap_err(), unread.unwrap_err()] {
        let source = std::error::Error::source(&error).unwrap();
        let source: &io::Error = source.downcast_ref().unwrap();
        assert_eq!(source.kind(), io::ErrorKind::NotFound);
        assert!(error.to_string().ends_with(&source.to_string()), "{error}");
    }
    let said = windlass("inspect missing.wasm").exits(2).said();
    assert_eq!(said.matches("No such file").count(), 1, "{said}");
}

#[test]
fn a_kubeconfig_connects_as_its_context_and_its_user() {
    let lab = lab::borrow();
    lab.create_all(&unmigrated(1));
    let migrate = |kubeconfig: Kubeconfig| {
        let cluster = Cluster::from_kubeconfig(kubeconfig.file(lab.kubeconfig()));
        lab::RUNTIME.block_on(Call::migrate(&platform(), Some(48)).run(cluster))
    };
    let error = migrate(Kubeconfig::new().context("other")).unwrap_err();
    assert!(matches!(error, Error::Kubeconfig(_)), "{error}");
    assert!(
        error.to_string().contains(r#"no context "other""#),
        "{error}"
    );
    let refused = migrate(Kubeconfig::new().impersonate("nobody")).unwrap();
    assert!(refused.failure.unwrap().contains("nobody"));
    let outcome = migrate(Kubeconfig::new().context("lab")).unwrap();
    assert_eq!(outcome.version, Some(48), "{outcome}");
}

#[test]
fn the_library_alone_has_no_cli_dependency() {
    let tree = |features: &str| {
        let arguments = format!(
            "tree --offline --package windlass --edges normal,no-proc-macro --prefix none {features}"
        );
        Program::new(Command::new(env!("CARGO")))
            .words(arguments)
            .exits(0)
    };
    // clap is not among them, since a rehearsal reads a Job's command line with it.
    for name in [
        "clap_complete",
        "indicatif",
        "console",
        "oci-client",
        "quick-junit",
        "wit-component",
    ]
    .map(|name| format!("\n{name} v"))
    {
        tree("--no-default-features").hides(&name);
        tree("").says(&name);
    }
}
