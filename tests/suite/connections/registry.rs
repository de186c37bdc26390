//! What `push` sends, to a registry that takes anything from whoever has logged in.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::harness::*;

/// `u:new`.
const PASSWORD: &str = "Basic dTpuZXc=";

#[derive(Clone)]
struct Registry {
    address: String,
    bodies: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl Registry {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let registry = Self {
            address: listener.local_addr().unwrap().to_string(),
            bodies: Arc::default(),
        };
        let serving = registry.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                serving.serve(&stream).ok();
            }
        });
        registry
    }

    fn serve(&self, mut stream: &TcpStream) -> std::io::Result<()> {
        let mut reader = BufReader::new(stream);
        if !reader
            .fill_buf()?
            .first()
            .is_some_and(u8::is_ascii_uppercase)
        {
            return Ok(());
        }
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let header = |name| head.iter().find_map(|line| line.strip_prefix(name));
        let mut body =
            vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body)?;

        let is_token_request = head[0].contains("/token");
        let has_login = header("authorization: ") == Some(PASSWORD)
            || String::from_utf8_lossy(&body)
                .contains("grant_type=refresh_token&refresh_token=good&");
        let (status, reply) = match header("authorization: ") {
            _ if is_token_request && has_login => (200, r#"{"access_token": "access"}"#),
            Some("Bearer access") if head[0].starts_with("PUT") => (201, ""),
            Some("Bearer access") => (202, ""),
            _ => (401, ""),
        };
        self.bodies.lock().unwrap().push(body);
        let challenge = format!(
            "www-authenticate: Bearer realm=\"http://{}/token\",service=\"r\"",
            self.address
        );
        let headers =
            format!("{challenge}\r\nlocation: /v2/g/blobs/uploads/1\r\nconnection: close");
        write!(
            stream,
            "HTTP/1.1 {status} \r\n{headers}\r\ncontent-length: {}\r\n\r\n{reply}",
            reply.len()
        )
    }
}

/// With this Docker config, and a helper `mock` that knows the password.
fn push(registry: &Registry, config: Value) -> Ended {
    let scratch = Scratch::new();
    scratch.file("config.json", config.to_string());
    let helper = scratch.file(
        "docker-credential-mock",
        "#!/bin/sh\nread server\necho '{\"Username\": \"u\", \"Secret\": \"new\"}'\n",
    );
    client("chmod", format!("+x {helper}")).exits(0);
    windlass(format!(
        "push host/bundled/steps.wasm oci://{}/g:1",
        registry.address
    ))
    .env("DOCKER_CONFIG", scratch.path(""))
    .env("PATH", scratch.path(""))
    .run()
}

#[test]
fn the_login_is_the_one_that_docker_would_use() {
    let registry = Registry::start();
    let with = |login: Value, store: &str| {
        push(
            &registry,
            json!({"auths": {&registry.address: login}, "credsStore": store}),
        )
    };
    let old = json!({"auth": "dTpvbGQ="});
    with(old.clone(), "").exited(2);
    with(old, "mock").exited(0);
    with(json!({"auth": ""}), "")
        .exited(2)
        .says("no login was sent");
    with(json!({"identitytoken": "good"}), "").exited(0);
    with(json!({"identitytoken": "hunter2"}), "")
        .exited(2)
        .says("log in again")
        .hides("hunter2");
}

#[test]
fn a_registry_that_is_not_on_loopback_is_asked_without_tls_only_on_request() {
    let registry = Registry::start();
    // The mock stands in as the proxy, so this name is never looked up.
    let proxy = format!("http://{}", registry.address);
    let scratch = Scratch::new();
    let login = json!({"auths": {"registry.test": {"auth": "dTpuZXc="}}});
    scratch.file("config.json", login.to_string());
    let push = || {
        windlass("push host/bundled/steps.wasm oci://registry.test/g:1")
            .env("DOCKER_CONFIG", scratch.path(""))
            .env("HTTP_PROXY", &proxy)
            .env("HTTPS_PROXY", &proxy)
    };
    push().exits(2).says("https://registry.test");
    for told in [
        push().arg("--plain-http"),
        push().env("WINDLASS_PLAIN_HTTP", "true"),
    ] {
        told.exits(0).says("oci://registry.test/g@sha256:");
    }
}

#[test]
fn the_reference_is_of_what_was_pushed_and_the_config_is_the_standard_one() {
    let registry = Registry::start();
    let pushed = push(&registry, json!({"credsStore": "mock"})).exited(0);
    let bodies = registry.bodies.lock().unwrap();
    pushed.says(&format!(
        "/g@sha256:{}",
        hex::encode(Sha256::digest(bodies.last().unwrap()))
    ));

    let mut documents = bodies
        .iter()
        .filter_map(|body| serde_json::from_slice::<Value>(body).ok());
    let config = documents
        .find(|document| document["os"] == "wasip2")
        .unwrap();
    assert_eq!(config["created"], "1970-01-01T00:00:00Z");
    assert!(
        config["component"]["imports"][0]
            .as_str()
            .unwrap()
            .starts_with("windlass:"),
        "{config}"
    );
    assert!(config["component"]["exports"][0].is_string(), "{config}");
}
