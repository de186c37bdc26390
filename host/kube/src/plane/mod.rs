//! A real control plane on loopback, for `windlass test --real` and for windlass's own tests.

pub mod api;
pub mod process;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use windlass_contract::answer::Answer;
use windlass_contract::local::Local;
use windlass_contract::tls::{Certificate, CertificateRequest};
use windlass_core::error::Error;
use windlass_core::local::real;

use self::api::Api;
use self::process::{Process, free_port};

pub const CONTROLLER_MANAGER: &str = "kube-controller-manager";
const SERVERS: [&str; 2] = ["kube-apiserver", "etcd"];

/// This only has to tell a slow machine from a server that hangs.
const HUNG: Duration = Duration::from_secs(180);

/// etcd and kube-apiserver. They end when it is dropped, and their files go.
pub struct Plane {
    /// The administrator's client.
    pub admin: Api,
    /// A client for etcd's JSON gateway.
    pub etcd: Api,
    pub server: String,
    /// A private folder, with the servers' logs.
    pub folder: PathBuf,
    /// The administrator's kubeconfig.
    pub kubeconfig: PathBuf,
    search_path: OsString,
    servers: [Process; 2],
    _janitor: Process,
}

impl Plane {
    /// Starts the programs that are found on `search_path`, and waits until they serve. `flags` are the apiserver's.
    pub async fn start(search_path: &OsStr, flags: &[&str]) -> Result<Self, Error> {
        if let Some(missing) = SERVERS.iter().find(|it| !is_on(search_path, it)) {
            return Err(Error::Usage(format!(
                "{missing} is neither on PATH nor in KUBEBUILDER_ASSETS. To get it, run \
                 `micromamba install -c conda-forge kubernetes-server etcd`, or \
                 `export KUBEBUILDER_ASSETS=$(setup-envtest use -p path)`"
            )));
        }
        let plane = Self::launch(search_path, flags)?;
        for path in [
            "/readyz",
            "/api/v1/namespaces/kube-system",
            "/api/v1/namespaces/default/services/kubernetes",
        ] {
            plane.until(path, |_| true).await?;
        }
        Ok(plane)
    }

    /// Runs these controllers, with commas between them, for as long as the result lives.
    pub fn control(&self, controllers: &str) -> Result<Process, Error> {
        let flags = [
            &format!("--kubeconfig={}", self.kubeconfig.display()),
            &format!("--controllers={controllers}"),
            "--secure-port=0",
            "--leader-elect=false",
            "--kube-api-qps=500",
            "--kube-api-burst=500",
        ];
        let flags = flags.map(str::to_owned);
        Process::start(&self.search_path, &self.folder, CONTROLLER_MANAGER, &flags)
            .map_err(|error| Error::input(CONTROLLER_MANAGER, error))
    }

    /// Waits until a GET succeeds, with a body that `is_ready`.
    pub async fn until(
        &self,
        path: &str,
        is_ready: impl Fn(&Value) -> bool,
    ) -> Result<Value, Error> {
        let began = Instant::now();
        loop {
            if let Ok(Some(body)) = self.admin.get(path).await
                && is_ready(&body)
            {
                return Ok(body);
            }
            for (program, process) in SERVERS.iter().zip(&self.servers) {
                if process.has_ended() {
                    return Err(self.end_of(program));
                }
            }
            if began.elapsed() > HUNG {
                let waited = HUNG.as_secs();
                return Err(Error::Task(format!(
                    "the control plane is not ready after {waited}s: it is {path} that is awaited"
                )));
            }
            let pause = began.elapsed() / 4;
            tokio::time::sleep(pause.clamp(Duration::from_millis(5), Duration::from_millis(50)))
                .await;
        }
    }

    /// A new token of a service account.
    pub async fn token_of(&self, namespace: &str, account: &str) -> Result<String, Error> {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token");
        let issued = self.admin.ask("POST", &path, &json!({"spec": {}})).await?;
        let token = issued["status"]["token"].as_str().unwrap_or_default();
        Ok(token.to_owned())
    }

    fn launch(search_path: &OsStr, more_flags: &[&str]) -> Result<Self, Error> {
        let cannot = |error| Error::input("starting the control plane", error);
        let mut private = tempfile::Builder::new();
        #[cfg(unix)]
        private.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = private.prefix("windlass-plane-").tempdir();
        let folder = folder.map_err(cannot)?.keep();
        let janitor = Process::janitor(&folder).map_err(cannot)?;

        let port = free_port().map_err(cannot)?;
        let server = format!("https://127.0.0.1:{port}");
        let etcd = format!("http://127.0.0.1:{}", free_port().map_err(cannot)?);
        let peer = format!("http://127.0.0.1:{}", free_port().map_err(cannot)?);
        let (token, signer) = (random_token()?, signing_key()?);
        let admin = kubeconfig(&server, json!({"token": token}));
        for (name, text) in [
            ("tokens", format!("{token},admin,admin,system:masters\n")),
            ("accounts.crt", signer.cert),
            ("accounts.key", signer.key),
            ("kubeconfig", admin.to_string()),
        ] {
            fs::write(folder.join(name), text).map_err(cannot)?;
        }

        let at = folder.display();
        let etcd_flags = [
            format!("--data-dir={at}/etcd"),
            "--unsafe-no-fsync".into(),
            format!("--listen-client-urls={etcd}"),
            format!("--advertise-client-urls={etcd}"),
            format!("--listen-peer-urls={peer}"),
            format!("--initial-advertise-peer-urls={peer}"),
            format!("--initial-cluster=default={peer}"),
        ];
        let mut flags = vec![
            format!("--etcd-servers={etcd}"),
            format!("--secure-port={port}"),
            format!("--cert-dir={at}/certs"),
            format!("--token-auth-file={at}/tokens"),
            format!("--service-account-key-file={at}/accounts.crt"),
            format!("--service-account-signing-key-file={at}/accounts.key"),
        ];
        let fixed = [
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--authorization-mode=RBAC",
            "--service-account-issuer=windlass",
            // Both count on controllers that do not run here.
            "--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection",
        ];
        flags.extend(fixed.iter().chain(more_flags).map(|&flag| flag.to_owned()));
        let start = |program, flags| Process::start(search_path, &folder, program, flags);
        let servers = [
            start("kube-apiserver", &flags).map_err(cannot)?,
            start("etcd", &etcd_flags).map_err(cannot)?,
        ];
        Ok(Self {
            admin: Api::new(&server, Some(&token))?,
            etcd: Api::new(&etcd, None)?,
            server,
            kubeconfig: folder.join("kubeconfig"),
            folder,
            search_path: search_path.to_owned(),
            servers,
            _janitor: janitor,
        })
    }

    /// The error for a program that has ended, with the last line of its log.
    pub fn end_of(&self, program: &str) -> Error {
        let log = fs::read_to_string(self.folder.join(format!("{program}.log")));
        let log = log.unwrap_or_default();
        let last_line = log.trim_end().lines().next_back().unwrap_or_default();
        Error::Task(format!("{program} has ended: {last_line}"))
    }
}

/// Whether a program is in one of these folders.
pub fn is_on(search_path: &OsStr, program: &str) -> bool {
    std::env::split_paths(search_path).any(|folder| Path::is_file(&folder.join(program)))
}

/// A kubeconfig for a server on loopback.
pub fn kubeconfig(server: &str, user: Value) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "lab",
        "clusters": [{"name": "lab", "cluster": {"server": server, "insecure-skip-tls-verify": true}}],
        "users": [{"name": "lab", "user": user}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
    })
}

/// Letters and digits that nobody can guess.
pub fn random_token() -> Result<String, Error> {
    match make(&Local::RandomText {
        length: 32,
        alphabet: None,
    })? {
        Answer::Text(token) => Ok(token),
        _ => unreachable!("a text was asked for"),
    }
}

fn signing_key() -> Result<Certificate, Error> {
    let request = CertificateRequest {
        name: "service-accounts".into(),
        days: 1,
        is_authority: false,
        dns_names: Vec::new(),
        ips: Vec::new(),
        signed_by: None,
        algorithm: None,
        usages: None,
    };
    match make(&Local::Certificate(request))? {
        Answer::Certificate(made) => Ok(made),
        _ => unreachable!("a certificate was asked for"),
    }
}

fn make(request: &Local) -> Result<Answer, Error> {
    real::answer(request).map_err(|error| Error::Task(error.message))
}
