//! A script that has run in a lab, and its recording.

use std::fmt::Display;
use std::path::Path;

use lab::Borrowed;
use serde_json::{Value, json};

use crate::harness::*;
use crate::script::Script;

pub struct Recorded {
    pub lab: Borrowed,
    pub script: Script,
    pub path: String,
}

impl Recorded {
    /// Runs a `main()` with these lines on these objects, with every right.
    pub fn hook(objects: &[Value], lines: impl Display) -> Self {
        let parts = [
            json!({}),
            json!({"subresource": "status"}),
            json!({"subresource": "scale"}),
        ];
        let allow = parts.map(|mut rule| {
            json_patch::merge(
                &mut rule,
                &json!({"resource": "*", "clusterWide": true, "verbs": ["*"]}),
            );
            rule
        });
        Self::run(
            objects,
            Script::main(lines).with(json!({"allow": allow})),
            "run script run",
            0,
        )
    }

    pub fn run(objects: &[Value], script: Script, command: &str, status: i32) -> Self {
        let lab = lab::borrow();
        lab.namespace("shop");
        lab.create_all(objects);
        let path = script.folder.path("run.jsonl");
        script
            .command(&format!("{command} --record {path}"))
            .on(lab.kubeconfig())
            .exits(status);
        Self { lab, script, path }
    }

    /// Runs other lines in the same lab, and records those instead.
    pub fn again(&self, lines: impl Display) {
        self.again_on(&self.lab.kubeconfig(), lines);
    }

    pub fn again_on(&self, kubeconfig: &Path, lines: impl Display) {
        let body = lines.to_string().trim().replace('\n', "\n    ");
        self.script
            .folder
            .file("main.star", format!("def main():\n    {body}\n"));
        let run = format!("run script run --record {}", self.path);
        self.script.command(&run).on(kubeconfig).exits(0);
    }

    pub fn undo(&self, flags: impl Display) -> Program {
        windlass(format!("undo {} {flags}", self.path)).on(self.lab.kubeconfig())
    }

    /// The data of a ConfigMap.
    pub fn data(&self, name: &str) -> Value {
        self.lab.get(&path_of(name))["data"].take()
    }

    pub fn edit(&self, name: &str, patch: Value) {
        self.lab.patch(&path_of(name), &patch);
    }
}

pub fn path_of(config_map: &str) -> String {
    format!("/api/v1/namespaces/shop/configmaps/{config_map}")
}

/// A ConfigMap whose key `k` is `old`.
pub fn old(name: &str) -> Value {
    config_map(name, json!({"data": {"k": "old"}}))
}

/// The line that sets that key.
pub fn set(name: &str, value: &str) -> String {
    format!("kube('configmaps').patch('{name}', {{'data': {{'k': '{value}'}}}})\n")
}

/// The line that creates an object with nothing but this metadata.
pub fn create(resource: &str, metadata: &str) -> String {
    format!("kube('{resource}').create({{'metadata': {metadata}}})\n")
}
