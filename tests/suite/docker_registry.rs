//! A real registry on loopback.

use std::net::TcpStream;

use lab::Process;
use serde_json::{Value, json};

use crate::harness::Scratch;

pub struct DockerRegistry {
    pub address: String,
    _process: Process,
}

impl DockerRegistry {
    /// `settings` are merged into its config.
    pub fn start(scratch: &Scratch, settings: Value) -> Self {
        xtask::debian("docker-registry").unwrap();
        let address = format!("127.0.0.1:{}", lab::free_port());
        let storage = json!({"filesystem": {"rootdirectory": scratch.path("store")}});
        let mut config = json!({"version": "0.1", "http": {"addr": address}, "storage": storage});
        json_patch::merge(&mut config, &settings);
        let arguments = [
            "serve".into(),
            scratch.file("registry.yaml", config.to_string()),
        ];
        let process = lab::serve(scratch.path("").as_ref(), "docker-registry", &arguments);
        lab::until("the registry", || TcpStream::connect(&address).ok());
        Self {
            address,
            _process: process,
        }
    }
}
