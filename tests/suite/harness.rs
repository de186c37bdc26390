//! Running the binary, and looking at what it did.

use std::ffi::OsStr;
use std::fmt::Display;
use std::fs;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_windlass");
pub const LEDGER: &str = "/api/v1/namespaces/cozy-system/configmaps/cozystack-version";
pub const CLUSTERS: &str = "/apis/apps.cozystack.io/v1alpha1/namespaces/cozy-system/kuberneteses";

/// The path of the guest in `tests/guests`.
pub static TEST_GUEST: LazyLock<String> = LazyLock::new(|| built("tests/guests"));

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

pub fn built(folder: &str) -> String {
    let path = format!("{}/{}.wasm", env!("CARGO_TARGET_TMPDIR"), folder.replace('/', "-"));
    xtask::build_guest(BINARY.as_ref(), folder, path.as_ref()).unwrap();
    path
}

pub fn yaml(text: &str) -> Vec<Value> {
    windlass::from_yaml(text, "the test's YAML").unwrap()
}

pub fn yaml_file(path: impl AsRef<Path>) -> Vec<Value> {
    yaml(&fs::read_to_string(root().join(path)).unwrap())
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn config_map(name: &str, more: Value) -> Value {
    let mut object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "shop"}});
    json_patch::merge(&mut object, &more);
    object
}

/// The platform's ledger at 47, and so many tenant clusters for that migration to pin.
pub fn unmigrated(clusters: usize) -> Vec<Value> {
    let ledger =
        config_map("cozystack-version", json!({"metadata": {"namespace": "cozy-system"}, "data": {"version": "47"}}));
    let cluster = |number| {
        let metadata = json!({"name": format!("c{number:04}"), "namespace": "cozy-system"});
        json!({"apiVersion": "apps.cozystack.io/v1alpha1", "kind": "Kubernetes", "metadata": metadata, "spec": {"nodeGroups": {"gpu": {"max": 1}}}})
    };
    [ledger].into_iter().chain((0..clusters).map(cluster)).collect()
}

/// A folder for one test's files.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    pub fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn objects(&self, objects: &[Value]) -> String {
        self.file("objects.yaml", windlass::to_yaml_documents(objects))
    }

    /// The test guest's `raw` hook, with these batches of effects. `rules` is its grant, by default everything.
    pub fn raw(&self, rules: Option<Value>, batches: Value) -> Program {
        self.raw_task("run", "raw", rules, batches)
    }

    pub fn raw_task(&self, command: &str, task: &str, rules: Option<Value>, batches: Value) -> Program {
        let all = |subresource| json!({"verbs": ["get", "list", "watch", "create", "patch", "delete"], "resource": "*", "subresource": subresource});
        let grant = rules.unwrap_or_else(|| json!([all(None), all(Some("status")), all(Some("scale"))]));
        let values = self.file("raw.json", json!({"needs": {"grant": grant}, "batches": batches}).to_string());
        windlass(format!("{command} {} {task} -n shop -o json -f {values}", *TEST_GUEST))
    }

    /// A ceiling that allows everything.
    pub fn no_ceiling(&self) -> String {
        let role = json!({"kind": "ClusterRole", "rules": [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]});
        format!("--allow={}", self.file("allow.json", role.to_string()))
    }
}

/// The binary with these space-separated arguments, in the checkout, and with no cluster to find.
pub fn windlass(arguments: impl Display) -> Program {
    Program::new(Command::new(BINARY)).words(arguments)
}

/// One of the control plane's clients, which finds the binary on PATH.
pub fn client(program: &str, arguments: impl Display) -> Program {
    let command = lab::tool(program);
    let path = command.get_envs().find_map(|(name, value)| value.filter(|_| name == "PATH")).unwrap().to_owned();
    Program::new(command).path(&path).words(arguments)
}

#[must_use]
pub struct Program {
    pub command: Command,
    input: Vec<u8>,
}

pub struct Running {
    pub child: Child,
    outputs: [fs::File; 2],
}

#[derive(Debug)]
pub struct Ended {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Program {
    pub fn new(mut command: Command) -> Self {
        command
            .current_dir(root())
            .env("KUBECONFIG", "/nonexistent")
            .env("WINDLASS_CACHE_DIR", env!("CARGO_TARGET_TMPDIR"));
        for name in [
            "KUBERNETES_SERVICE_HOST",
            "HTTPS_PROXY",
            "https_proxy",
            "HTTP_PROXY",
            "http_proxy",
            "NO_PROXY",
            "no_proxy",
            "NO_COLOR",
        ] {
            command.env_remove(name);
        }
        Self { command, input: Vec::new() }
    }

    pub fn words(mut self, arguments: impl Display) -> Self {
        self.command.args(arguments.to_string().split_whitespace());
        self
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// This PATH, after the binary's folder.
    pub fn path(self, path: &OsStr) -> Self {
        let own = Path::new(BINARY).parent().unwrap().to_owned();
        self.env("PATH", std::env::join_paths([own].into_iter().chain(std::env::split_paths(path))).unwrap())
    }

    pub fn within(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(folder);
        self
    }

    pub fn on(self, kubeconfig: impl AsRef<Path>) -> Self {
        self.env("KUBECONFIG", kubeconfig.as_ref())
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    pub fn start(mut self) -> Running {
        let [mut input, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().unwrap());
        std::io::Write::write_all(&mut input, &self.input).and_then(|()| input.rewind()).unwrap();
        let shared = |file: &fs::File| Stdio::from(file.try_clone().unwrap());
        let child = self.command.stdin(input).stdout(shared(&stdout)).stderr(shared(&stderr)).spawn().unwrap();
        Running { child, outputs: [stdout, stderr] }
    }

    pub fn run(self) -> Ended {
        self.start().wait()
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Ended {
        self.run().exited(status)
    }
}

impl Running {
    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]).status().unwrap().success()
        );
    }

    pub fn wait(mut self) -> Ended {
        let status = lab::until("the program to end", || self.child.try_wait().unwrap()).code();
        let [stdout, stderr] = self.outputs.each_mut().map(|file| {
            let mut text = String::new();
            file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
            text
        });
        Ended { status, stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
    }
}

impl Ended {
    #[track_caller]
    pub fn exited(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.said());
        self
    }

    pub fn said(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.said().contains(text), "{text:?} is not in:\n{}", self.said());
        self
    }

    #[track_caller]
    pub fn hides(self, text: &str) -> Self {
        assert!(!self.said().contains(text), "{text:?} is in:\n{}", self.said());
        self
    }

    pub fn events(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// What a `raw` task was answered.
    pub fn answers(&self) -> Vec<Value> {
        let logged = self.events().into_iter().filter(|event| event["event"] == "info");
        logged.filter_map(|event| serde_json::from_str(event["message"].as_str()?).ok()).collect()
    }

    /// For each of those answers, the reason of its error, or `ok`.
    pub fn reasons(&self) -> Vec<String> {
        self.answers().iter().map(|answer| answer["error"].as_str().unwrap_or("ok").to_owned()).collect()
    }
}

/// The scope of a ConfigMap in the namespace `shop`.
pub fn map(name: &str) -> Value {
    json!({"resource": "configmaps", "namespace": "shop", "name": name})
}

pub fn write(to: Value, action: Value) -> Value {
    json!({"write": {"to": to, "action": action}})
}
