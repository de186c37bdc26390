//! The control plane of `windlass test --real`, with what the project's own tests need of it.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};
use windlass_kube::plane::process::Process;
use windlass_kube::plane::{Plane, kubeconfig};

use crate::api::Api;
use crate::dump::Dumper;
use crate::patience::until;
use crate::process::PATH;
use crate::runtime::RUNTIME;

/// etcd and kube-apiserver, with a schema-free CRD for each line of `kinds.txt`. It is its
/// administrator's [`Api`].
pub struct Lab {
    api: Api,
    dumper: Mutex<Dumper>,
    plane: Plane,
}

impl Lab {
    /// Starts a new control plane.
    pub fn start() -> Self {
        Self::with(&[])
    }

    /// Starts a control plane that compacts its history every two seconds, so that a continue token
    /// soon expires.
    pub fn forgetful() -> Self {
        Self::with(&["--etcd-compaction-interval=2s", "--watch-cache=false"])
    }

    /// Starts a control plane that takes the client certificates of the authority in this file.
    pub fn trusting(authority: &str) -> Self {
        Self::with(&[&format!("--client-ca-file={authority}")])
    }

    fn with(flags: &[&str]) -> Self {
        let plane = RUNTIME.block_on(Plane::start(&PATH, flags)).unwrap();
        let api = Api(plane.admin.clone());
        let lab = Self {
            dumper: Mutex::new(Dumper::new(api.clone(), Api(plane.etcd.clone()))),
            api,
            plane,
        };
        lab.install_kinds();
        lab
    }

    /// Every stored object, by its URL, at the first version that serves it.
    pub fn dump(&self) -> BTreeMap<String, Value> {
        self.dumper.lock().unwrap().dump()
    }

    /// Installs those of the CRDs that are missing.
    pub fn install_kinds(&self) {
        let installed = self.get("/apis/apiextensions.k8s.io/v1/customresourcedefinitions");
        let is_installed = |crd: &Value| {
            installed["items"]
                .as_array()
                .unwrap()
                .iter()
                .any(|it| it["metadata"]["name"] == crd["metadata"]["name"])
        };
        let missing: Vec<Value> = include_str!("../kinds.txt")
            .lines()
            .map(definition)
            .filter(|crd| !is_installed(crd))
            .collect();
        self.create_all(&missing);
    }

    /// Runs these controllers, with commas between them, for as long as the result lives.
    pub fn control(&self, controllers: &str) -> Process {
        self.plane.control(controllers).unwrap()
    }

    /// Runs the garbage and namespace controllers for as long as the result lives.
    pub fn collect(&self) -> Process {
        let manager = self.control("garbage-collector-controller,namespace-controller");
        let owner = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "none", "uid": "none"});
        let orphan = json!({"metadata": {"name": "orphan", "ownerReferences": [owner]}});
        self.call("POST", "/api/v1/namespaces/default/configmaps", &orphan);
        until("the garbage collector", || {
            (!self.is_there("/api/v1/namespaces/default/configmaps/orphan")).then_some(())
        });
        manager
    }

    /// The administrator's kubeconfig.
    pub fn kubeconfig(&self) -> PathBuf {
        self.plane.kubeconfig.clone()
    }

    /// A kubeconfig with a real token of a service account.
    pub fn kubeconfig_of(&self, namespace: &str, account: &str) -> PathBuf {
        self.kubeconfig_for(
            self.server(),
            json!({"token": self.token_of(namespace, account)}),
        )
    }

    /// A new token of a service account.
    pub fn token_of(&self, namespace: &str, account: &str) -> String {
        RUNTIME
            .block_on(self.plane.token_of(namespace, account))
            .unwrap()
    }

    /// A kubeconfig for any server and user.
    pub fn kubeconfig_for(&self, server: &str, user: Value) -> PathBuf {
        let config = kubeconfig(server, user);
        let path = self.folder().join(format!(
            "kubeconfig-{}",
            SystemTime::now()
                .duration_since(UNIX_EPOCH)
                .unwrap()
                .as_nanos()
        ));
        fs::write(&path, config.to_string()).unwrap();
        path
    }

    /// The apiserver's URL.
    pub fn server(&self) -> &str {
        &self.plane.server
    }

    /// The folder with its logs, which goes when it does.
    pub fn folder(&self) -> &Path {
        &self.plane.folder
    }
}

impl Deref for Lab {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

fn definition(line: &str) -> Value {
    let [name, version, kind, scope] = line.split(' ').collect::<Vec<_>>()[..] else {
        panic!("kinds.txt: {line}")
    };
    let (plural, group) = name.split_once('.').unwrap();
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": name,
            "labels": {"lab": "stand-in"},
            "annotations": {"api-approved.kubernetes.io": "unapproved, a stand-in for tests"},
        },
        "spec": {
            "group": group, "scope": scope, "names": {"plural": plural, "kind": kind},
            "versions": [{"name": version, "served": true, "storage": true, "schema": schema}],
        },
    })
}
