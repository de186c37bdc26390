//! Starting the control plane.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::api::Api;
use crate::dump::Dumper;
use crate::patience::until;
use crate::process::{Process, free_port, tool};

/// etcd and kube-apiserver, with a schema-free CRD for each line of `kinds.txt`. It is its
/// administrator's [`Api`].
pub struct Lab {
    api: Api,
    dumper: Mutex<Dumper>,
    folder: PathBuf,
    server: String,
    token: String,
    _processes: [Process; 3],
}

impl Lab {
    /// Starts a new control plane.
    pub fn start() -> Self {
        Self::with("")
    }

    /// Starts a control plane that compacts its history every two seconds, so that a continue token
    /// soon expires.
    pub fn forgetful() -> Self {
        Self::with("--etcd-compaction-interval=2s --watch-cache=false")
    }

    /// Starts a control plane that takes the client certificates of the authority in this file.
    pub fn trusting(authority: &str) -> Self {
        Self::with(&format!("--client-ca-file={authority}"))
    }

    fn with(flags: &str) -> Self {
        let folder = tempfile::Builder::new()
            .prefix("windlass-lab-")
            .tempdir()
            .unwrap()
            .keep();
        let at = folder.display();
        let port = free_port();
        let [etcd, peer] =
            [free_port(), free_port()].map(|port| format!("http://127.0.0.1:{port}"));
        let token = openssl(&["rand", "-hex", "16"]);
        fs::write(
            folder.join("tokens"),
            format!("{token},admin,admin,system:masters\n"),
        )
        .unwrap();
        openssl(&["genrsa", "-out", &format!("{at}/sa.key"), "2048"]);

        let start = |program, flags: String| Process::start(&folder, program, &words(&flags));
        let etcd_flags = format!(
            "--data-dir={at}/etcd --unsafe-no-fsync --listen-client-urls={etcd} --advertise-client-urls={etcd}
             --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        );
        let apiserver_flags = format!(
            "--etcd-servers={etcd} --cert-dir={at}/certs --bind-address=127.0.0.1 --advertise-address=127.0.0.1
             --secure-port={port} --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/16
             --token-auth-file={at}/tokens --authorization-mode=RBAC --service-account-issuer=lab
             --service-account-key-file={at}/sa.key --service-account-signing-key-file={at}/sa.key
             --disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection {flags}"
        );
        let processes = [
            start("kube-apiserver", apiserver_flags),
            start("etcd", etcd_flags),
            Process::janitor(&folder),
        ];
        let server = format!("https://127.0.0.1:{port}");
        let api = Api::new(&server, Some(&token));
        let lab = Self {
            dumper: Mutex::new(Dumper::new(api.clone(), Api::new(&etcd, None))),
            api,
            folder,
            server,
            token,
            _processes: processes,
        };
        for path in [
            "/readyz",
            "/api/v1/namespaces/kube-system",
            "/api/v1/namespaces/default/services/kubernetes",
        ] {
            until(path, || lab.is_there(path).then_some(()));
        }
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
        let flags = format!(
            "--kubeconfig={} --secure-port=0 --leader-elect=false --kube-api-qps=500 --kube-api-burst=500
             --controllers={controllers}",
            self.kubeconfig().display()
        );
        Process::start(&self.folder, "kube-controller-manager", &words(&flags))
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
        self.kubeconfig_for(&self.server, json!({"token": self.token}))
    }

    /// A kubeconfig with a real token of a service account.
    pub fn kubeconfig_of(&self, namespace: &str, account: &str) -> PathBuf {
        self.kubeconfig_for(
            &self.server,
            json!({"token": self.token_of(namespace, account)}),
        )
    }

    /// A new token of a service account.
    pub fn token_of(&self, namespace: &str, account: &str) -> String {
        let (_, issued) = self.call(
            "POST",
            &format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"),
            &json!({"spec": {}}),
        );
        issued["status"]["token"]
            .as_str()
            .unwrap_or_else(|| panic!("{issued}"))
            .to_owned()
    }

    /// A kubeconfig for any server and user.
    pub fn kubeconfig_for(&self, server: &str, user: Value) -> PathBuf {
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": {"server": server, "insecure-skip-tls-verify": true}}],
            "users": [{"name": "lab", "user": user}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
        });
        let path = self.folder.join(format!(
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
        &self.server
    }

    /// The folder with its logs, which goes when it does.
    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

impl Deref for Lab {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

/// Runs openssl, and returns what it printed.
fn openssl(arguments: &[&str]) -> String {
    let output = tool("openssl").args(arguments).output().unwrap();
    assert!(output.status.success(), "openssl {arguments:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

fn words(flags: &str) -> Vec<String> {
    flags.split_whitespace().map(str::to_owned).collect()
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
