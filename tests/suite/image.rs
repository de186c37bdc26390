//! The image, through a real registry and under chroot. skopeo and umoci check every digest on the way.

use std::fs;
use std::process::Command;
use std::time::Duration;

use lab::Lab;
use serde_json::{Value, json};

use crate::docker_registry::DockerRegistry;
use crate::harness::*;

/// A uid such as OpenShift picks, which the image knows nothing of.
const ANY_USER: &str = "1000680000:0";

/// A debug binary is large, and compiles slowly.
const MAKING: Duration = Duration::from_secs(900);

/// A guest that is not bundled.
const OWN_GUEST: &str = "tests/released/0.1.0/guests/steps.wasm";

/// Runs a program that needs root.
fn as_root(program: &str, arguments: String) -> Program {
    let script = r#"[ "$(id -u)" = 0 ] || as='sudo -n'; $as "$@""#;
    let mut shell = Command::new("sh");
    shell.args(["-c", script, "as-root", program]);
    Program::new(shell).words(arguments)
}

/// The words of a JSON list of strings.
fn words(list: &Value) -> String {
    let words: Vec<&str> = items(list).iter().filter_map(Value::as_str).collect();
    words.join(" ")
}

/// Mounts an account's token as a kubelet does, and returns the variables that go with it.
fn mount_account(lab: &Lab, scratch: &Scratch, files: &str) -> String {
    lab.create_all(&[config_map("hook", json!({"kind": "ServiceAccount"}))]);
    let token = scratch.file("token", lab.token_of("shop", "hook"));
    let namespace = scratch.file("namespace", "shop");
    let authority = lab.folder().join("certs/apiserver.crt");
    let authority = scratch.file("ca.crt", fs::read_to_string(authority).unwrap());
    let folder = format!("{files}/var/run/secrets/kubernetes.io/serviceaccount");
    as_root(
        "install",
        format!("-D -m 644 -t {folder} {token} {namespace} {authority}"),
    )
    .exits(0);
    let (_, port) = lab.server().rsplit_once(':').unwrap();
    format!("KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT={port}")
}

#[test]
fn the_pulled_image_runs_under_any_uid_as_its_pods_account_and_compiles_nothing() {
    for program in ["skopeo", "umoci"] {
        xtask::debian(program).unwrap();
    }
    let scratch = Scratch::new();
    let [archive, layout, files] =
        ["image.tar", "pulled:test", "files"].map(|name| scratch.path(name));
    let registry = DockerRegistry::start(&scratch, json!({}));
    let repository = format!("{}/windlass", registry.address);
    let guest = windlass(format!("push {OWN_GUEST} oci://{repository}-guest:1")).exits(0);
    let guest = guest.stdout.trim();
    // With no PATH, no other program can help.
    let image = |flags: String| {
        let made = windlass(format!("image --guest {guest} {flags}")).env("PATH", "");
        made.start().wait_within(MAKING).exited(0).stdout
    };
    let digest = image(format!("--archive {archive}"));
    let digest = digest.trim();
    client("skopeo", format!("inspect oci-archive:{archive}"))
        .exits(0)
        .says(digest);

    let pinned = image(format!("{repository}:test --join"));
    let index = pinned
        .trim()
        .strip_prefix(&format!("{repository}:test@"))
        .unwrap();
    let remote = format!("docker://{repository}@{index}");
    // The second build gave the same bytes.
    client(
        "skopeo",
        format!("inspect --raw --tls-verify=false {remote}"),
    )
    .exits(0)
    .says(digest);
    client(
        "skopeo",
        format!("copy --src-tls-verify=false {remote} oci:{layout}"),
    )
    .exits(0);
    drop(registry);
    as_root("umoci", format!("raw unpack --image {layout} {files}")).exits(0);

    let inspected = client("skopeo", format!("inspect --config oci:{layout}")).exits(0);
    let config = serde_json::from_str::<Value>(&inspected.stdout).unwrap()["config"].take();
    let (variables, entrypoint) = (words(&config["Env"]), words(&config["Entrypoint"]));
    let lab = lab::borrow();
    let variables = format!("{variables} {}", mount_account(&lab, &scratch, &files));
    let run_as = |user: &str, arguments: &str| {
        let chroot = format!("/usr/sbin/chroot --userspec {user} {files}");
        as_root(
            "env",
            format!("-i {variables} {chroot} {entrypoint} {arguments}"),
        )
    };
    let user = config["User"].as_str().unwrap();
    assert_eq!(user, "65532:65532");
    for user in [user, ANY_USER] {
        run_as(user, "render kubernetes node-groups")
            .exits(0)
            .says("md0");
    }
    run_as(ANY_USER, "migrate platform --to 48")
        .exits(1)
        .says("system:serviceaccount:shop:hook");
    let certificates = format!("{files}/etc/ssl/certs/ca-certificates.crt");
    client("openssl", format!("x509 -noout -in {certificates}")).exits(0);

    // This user can write nowhere, so `compile` succeeds only if every bundled guest is compiled already.
    run_as(ANY_USER, "compile").exits(0).says("platform");
    run_as(ANY_USER, &format!("compile {guest}")).exits(0);
    as_root("rm", format!("-r {files}/var/cache/windlass/compiled")).exits(0);
    run_as(ANY_USER, "compile steps")
        .exits(2)
        .says("cannot be written");
    as_root("rm", format!("-r {files}")).exits(0);
}

#[test]
fn a_wrong_call_names_its_cause_and_writes_no_archive() {
    let scratch = Scratch::new();
    let archive = scratch.path("image.tar");
    let image = |flags: &str| windlass(format!("image --archive {archive} {flags}").trim());
    windlass("image").exits(2).says("<REF>");
    image("--join").exits(2).says("<REF>");
    image("127.0.0.1:1/Upper:1").exits(2).says("lower case");
    image(&format!("127.0.0.1:1/a@sha256:{}", "0".repeat(64)))
        .exits(2)
        .says("only a tag");
    image("--guest missing.wasm").exits(2).says("missing.wasm");
    image("")
        .env("SSL_CERT_FILE", scratch.file("none.crt", ""))
        .env("SSL_CERT_DIR", "")
        .exits(2)
        .says("no CA certificates");
    assert!(!fs::exists(archive).unwrap());
}
