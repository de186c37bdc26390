//! Writing a guest, and getting it to a cluster through a real registry.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::docker_registry::DockerRegistry;
use crate::harness::*;

#[test]
fn the_tutorials_commands_work() {
    // A guest's path is among its compiler flags, so in a new folder cargo would build every dependency again.
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tutorial");
    fs::remove_dir_all(&folder).ok();
    fs::create_dir(&folder).unwrap();
    let tutorial = fs::read_to_string(root().join("docs/tutorial.md")).unwrap();
    let script: String = tutorial
        .split("```sh\n")
        .skip(1)
        .map(|block| block.split_once("```").unwrap().0)
        .collect();
    let mut shell = Command::new("bash");
    xtask::with_guest_toolchain(shell.args(["-euxc", &script])).unwrap();
    // Cargo must reach its registry however this machine does, and may take its time, so this is no
    // `Program`.
    let path = std::env::split_paths(&xtask::GUEST_TOOLCHAIN.path().unwrap()).collect::<Vec<_>>();
    let path = std::env::join_paths(
        [Path::new(BINARY).parent().unwrap().to_owned()]
            .into_iter()
            .chain(path),
    )
    .unwrap();
    let output = shell
        .env("PATH", path)
        .env("KUBECONFIG", "/nonexistent")
        .current_dir(folder)
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let ended = Ended {
        status: output.status.code(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    };
    ended
        .exited(0)
        .says("finding stamp/forbidden/list/configmaps")
        .says("runs, 0 findings")
        .says("test tests::settings_without_a_tier_become_standard ... ok")
        .says("test tests::colour_becomes_theme ... ok")
        .says("test the_recordings_replay ... ok")
        .says("guest: shop.wasm");
}

#[test]
fn new_overwrites_nothing_and_build_names_the_missing_target() {
    let scratch = Scratch::new();
    windlass(format!("new {}", scratch.path("Shop")))
        .exits(2)
        .says("lower-case");
    windlass(format!("new {}", scratch.path("shop"))).exits(0);
    windlass(format!("new {}", scratch.path("shop")))
        .exits(2)
        .says("exists already");

    let rustc = scratch.file(
        "bin/rustc",
        "#!/bin/sh\necho /nonexistent/rustlib/wasm32-unknown-unknown/lib\n",
    );
    client("chmod", format!("+x {rustc}")).exits(0);
    windlass(format!("build {}", scratch.path("shop")))
        .env("PATH", scratch.path("bin"))
        .exits(2)
        .says("rustup target add wasm32-unknown-unknown");
}

#[test]
fn a_guest_is_pushed_pulled_by_digest_and_cached() {
    let scratch = Scratch::new();
    // The bcrypt hash of the password `secret`.
    let users = scratch.file(
        "users",
        "pusher:$2b$04$UsI2WNzr97Ab/PkxzvM9HeezKlJL7enJpyQHUCQdy6v/sMbWU9Bl.\n",
    );
    let login = json!({"auth": {"htpasswd": {"realm": "test", "path": users}}});
    let registry = DockerRegistry::start(&scratch, login);
    let address = registry.address.clone();
    let with = |docker: &str, command: String| {
        windlass(command)
            .env("DOCKER_CONFIG", scratch.path(docker))
            .env("WINDLASS_CACHE_DIR", scratch.path("cache"))
    };
    scratch.file(
        "logged-in/config.json",
        json!({"auths": {&address: {"auth": "cHVzaGVyOnNlY3JldA=="}}}).to_string(),
    );

    let push = format!("push host/bundled/steps.wasm oci://{address}/guests/steps:1");
    with("anonymous", push.clone()).exits(2);
    let pinned = with("logged-in", push).exits(0).stdout.trim().to_owned();
    let run = |reference: &str| {
        with(
            "logged-in",
            format!("run {reference} run --set-json steps=[]"),
        )
    };
    run(&format!("oci://{address}/guests/steps:1"))
        .exits(2)
        .says("pin it with @sha256:");
    run(&format!(
        "oci://{address}/guests/steps@sha256:{}",
        "0".repeat(64)
    ))
    .exits(2);

    let digest = windlass("inspect steps -o json").exits(0).events()[0]["digest"]
        .as_str()
        .unwrap()["sha256:".len()..]
        .to_owned();
    let blob = scratch.path(&format!(
        "store/docker/registry/v2/blobs/sha256/{}/{digest}/data",
        &digest[..2]
    ));
    let sound = fs::read(&blob).unwrap();
    fs::write(&blob, [&sound[1..], b"x"].concat()).unwrap();
    run(&pinned).exits(2).says("igest");
    fs::write(&blob, sound).unwrap();
    run(&pinned).exits(0);

    drop(registry);
    run(&pinned).exits(0);
    with(
        "anonymous",
        format!("job {pinned} run --set-json steps=[] --hook-file"),
    )
    .exits(0)
    .says(&format!("guest: {pinned}"));
}
