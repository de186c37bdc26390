//! What the tests share: the binary, the test guest, files and objects.

use std::fmt::Display;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

pub use lab::items;
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};
use serde_json::{Value, json};
use tempfile::TempDir;
use windlass::Loader;

pub use crate::program::{BINARY, Ended, Program, Running, root};

pub const LEDGER: &str = "/api/v1/namespaces/cozy-system/configmaps/cozystack-version";
pub const CLUSTERS: &str = "/apis/apps.cozystack.io/v1alpha1/namespaces/cozy-system/kuberneteses";

/// The path of the guest in `tests/guests`.
pub static TEST_GUEST: LazyLock<String> = LazyLock::new(|| built("tests/guests"));

pub fn built(folder: &str) -> String {
    let path = format!(
        "{}/{}.wasm",
        env!("CARGO_TARGET_TMPDIR"),
        folder.replace('/', "-")
    );
    xtask::build_guest(BINARY.as_ref(), folder, path.as_ref()).unwrap();
    path
}

pub fn loader() -> Loader {
    Loader::new().cache(env!("CARGO_TARGET_TMPDIR"))
}

/// Checks a property, on the same cases in every run.
#[track_caller]
pub fn for_any<S: Strategy>(cases: S, property: impl Fn(S::Value) -> TestCaseResult) {
    for_some(100, cases, property);
}

/// As [`for_any`], for a property that is slow to check.
#[track_caller]
pub fn for_some<S: Strategy>(count: u32, cases: S, property: impl Fn(S::Value) -> TestCaseResult) {
    let config = Config {
        rng_seed: RngSeed::Fixed(47),
        failure_persistence: None,
        cases: count,
        ..Config::default()
    };
    TestRunner::new(config).run(&cases, property).unwrap();
}

pub fn yaml(text: &str) -> Vec<Value> {
    windlass::from_yaml(text, "the test's YAML").unwrap()
}

pub fn yaml_file(path: impl AsRef<Path>) -> Vec<Value> {
    yaml(&fs::read_to_string(root().join(path)).unwrap())
}

/// A lab that holds the ConfigMap `shop/a`, with these fields too.
pub fn shop_with(fields: Value) -> lab::Borrowed {
    let lab = lab::borrow();
    lab.create_all(&[config_map("a", fields)]);
    lab
}

pub fn config_map(name: &str, more: Value) -> Value {
    let mut object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "shop"}});
    json_patch::merge(&mut object, &more);
    object
}

/// The platform's ledger at 47, and so many tenant clusters for that migration to pin.
pub fn unmigrated(clusters: usize) -> Vec<Value> {
    let ledger = config_map(
        "cozystack-version",
        json!({"metadata": {"namespace": "cozy-system"}, "data": {"version": "47"}}),
    );
    let cluster = |number| {
        let metadata = json!({"name": format!("c{number:04}"), "namespace": "cozy-system"});
        json!({"apiVersion": "apps.cozystack.io/v1alpha1", "kind": "Kubernetes", "metadata": metadata, "spec": {"nodeGroups": {"gpu": {"max": 1}}}})
    };
    [ledger]
        .into_iter()
        .chain((0..clusters).map(cluster))
        .collect()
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

    pub fn raw_task(
        &self,
        command: &str,
        task: &str,
        rules: Option<Value>,
        batches: Value,
    ) -> Program {
        let all = |subresource| json!({"verbs": ["get", "list", "watch", "create", "patch", "delete"], "resource": "*", "subresource": subresource});
        let grant =
            rules.unwrap_or_else(|| json!([all(None), all(Some("status")), all(Some("scale"))]));
        let values = self.file(
            "raw.json",
            json!({"needs": {"grant": grant}, "batches": batches}).to_string(),
        );
        windlass(format!(
            "{command} {} {task} -n shop -o json -f {values}",
            *TEST_GUEST
        ))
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

/// Runs these steps in the namespace `shop`.
pub fn steps(list: Value) -> Program {
    steps_command("run", list)
}

/// Gives these steps to a command such as `rbac`.
pub fn steps_command(command: &str, list: Value) -> Program {
    windlass(format!("{command} steps run -n shop --set-json"))
        .arg(json!({"steps": list}).to_string())
}

/// Creates the roles, binds them to a user, and waits until the server has taken that in.
pub fn grant_to_user(lab: &lab::Lab, user: &str, roles: Vec<Value>) {
    for role in roles {
        let binding = json!({
            "apiVersion": role["apiVersion"],
            "kind": format!("{}Binding", role["kind"].as_str().unwrap()),
            "metadata": role["metadata"],
            "roleRef": {"kind": role["kind"], "name": role["metadata"]["name"]},
            "subjects": [{"kind": "User", "name": user}],
        });
        let rule = &role["rules"][0];
        let attributes = json!({
            "namespace": role["metadata"]["namespace"],
            "group": rule["apiGroups"][0],
            "resource": rule["resources"][0],
            "name": rule["resourceNames"][0],
            "verb": rule["verbs"][0],
        });
        let review = json!({"spec": {"user": user, "resourceAttributes": attributes}});
        lab.create_all(&[role, binding]);
        lab::until("the role to count", || {
            let (_, reviewed) = lab.call(
                "POST",
                "/apis/authorization.k8s.io/v1/subjectaccessreviews",
                &review,
            );
            (reviewed["status"]["allowed"] == true).then_some(())
        });
    }
}

/// One of the control plane's clients, which finds the binary on PATH.
pub fn client(program: &str, arguments: impl Display) -> Program {
    let command = lab::tool(program);
    let path = command
        .get_envs()
        .find_map(|(name, value)| value.filter(|_| name == "PATH"))
        .unwrap()
        .to_owned();
    Program::new(command).path(&path).words(arguments)
}

/// The scope of a ConfigMap in the namespace `shop`.
pub fn map(name: &str) -> Value {
    json!({"resource": "configmaps", "namespace": "shop", "name": name})
}

pub fn write(to: Value, action: Value) -> Value {
    json!({"write": {"to": to, "action": action}})
}
