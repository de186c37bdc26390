//! kubectl's habits.

use serde_json::json;

use crate::harness::*;

const LABEL_A: &str = "run steps run --set steps[0].patch.resource=configmaps,steps[0].patch.name=a,steps[0].patch.merge.data.k=v";

fn shop() -> lab::Borrowed {
    let lab = shop_with(json!({}));
    lab.create_all(&[config_map("robot", json!({"kind": "ServiceAccount"}))]);
    lab
}

/// A kubeconfig that a test may edit. The lab's own goes on to the next test.
fn own_kubeconfig(lab: &lab::Lab) -> std::path::PathBuf {
    let copy = lab.kubeconfig().with_extension("copy");
    std::fs::copy(lab.kubeconfig(), &copy).unwrap();
    copy
}

#[test]
fn the_contexts_namespace_is_the_default() {
    let lab = shop();
    let kubeconfig = own_kubeconfig(&lab);
    windlass(LABEL_A).on(&kubeconfig).exits(1).says("default/a");
    client(
        "kubectl",
        "config set-context second --cluster lab --user lab --namespace shop",
    )
    .on(&kubeconfig)
    .exits(0);
    windlass(LABEL_A)
        .words("--context second")
        .on(&kubeconfig)
        .exits(0)
        .says("shop/a");
    client("kubectl", "config use-context second")
        .on(&kubeconfig)
        .exits(0);
    windlass(LABEL_A)
        .on(format!("/nonexistent:{}", kubeconfig.display()))
        .exits(0)
        .says("shop/a");
    windlass(LABEL_A)
        .words("-n other")
        .on(&kubeconfig)
        .exits(1)
        .says("other/a");
}

#[test]
fn a_kubeconfig_may_come_through_a_pipe() {
    let lab = shop();
    let kubeconfig = own_kubeconfig(&lab);
    client("kubectl", "config set-context lab --namespace shop")
        .on(&kubeconfig)
        .exits(0);
    let script = format!(
        "set -f; windlass {LABEL_A} --kubeconfig <(cat {})",
        kubeconfig.display()
    );
    client("bash", "-c").arg(script).exits(0).says("shop/a");
}

#[test]
fn a_user_can_be_impersonated() {
    let lab = shop();
    let as_user = || {
        windlass(LABEL_A)
            .words("-n shop --as visitor")
            .on(lab.kubeconfig())
    };
    as_user().exits(1).says("User \"visitor\" cannot patch");
    as_user().words("--as-group system:masters").exits(0);

    let kubeconfig = std::fs::read_to_string(lab.kubeconfig()).unwrap();
    let with_group = r#""as":"other","as-groups":["system:masters"],"token":"#;
    as_user()
        .words("--kubeconfig /dev/stdin")
        .input(kubeconfig.replace(r#""token":"#, with_group))
        .exits(0);
}

#[test]
fn a_wait_outlasts_a_refused_token_until_its_file_is_renewed() {
    let lab = shop();
    let scratch = Scratch::new();
    client(
        "kubectl",
        "create rolebinding robot -n shop --clusterrole cluster-admin --serviceaccount shop:robot",
    )
    .on(lab.kubeconfig())
    .exits(0);
    let kubeconfig = lab.kubeconfig_for(
        lab.server(),
        json!({"tokenFile": scratch.file("token", "expired")}),
    );
    let wait = json!({"wait": {"timeoutMs": 170_000, "targets": [{"of": map("a"), "until": {"present": []}}]}});
    let recording = scratch.path("run.jsonl");
    let running = scratch
        .raw(
            None,
            json!([[{"get": map("a")}], [wait], [{"get": map("a")}]]),
        )
        .words(format!("--record {recording}"))
        .on(kubeconfig)
        .start();
    lab::until("the old token to fail", || {
        std::fs::read_to_string(&recording)
            .ok()
            .filter(|text| text.contains("forbidden"))
    });
    scratch.file("token", lab.token_of("shop", "robot"));
    assert_eq!(
        running.wait().exited(0).reasons(),
        ["Forbidden", "ok", "ok"]
    );
}

#[test]
fn a_credential_plugin_is_run_and_never_quoted() {
    let lab = shop();
    let with_plugin = |script: String| {
        let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script], "interactiveMode": "Never"});
        windlass(LABEL_A)
            .words("-n shop")
            .on(lab.kubeconfig_for(lab.server(), json!({"exec": exec})))
    };
    let credential = json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": lab.token_of("shop", "robot")}});
    with_plugin(format!("echo '{credential}'"))
        .exits(1)
        .says("system:serviceaccount:shop:robot");
    with_plugin("echo hunter2; exit 7".into())
        .exits(2)
        .says("credential plugin")
        .hides("hunter2");
}

#[test]
fn a_terminal_gets_colour_unless_no_color_is_set_and_a_log_never_does() {
    let command = "migrate platform --objects examples/cluster --to 48";
    let on_terminal = || {
        client("script", "-qe /dev/null -c")
            .arg(format!("windlass {command}"))
            .env("TERM", "xterm")
    };
    let green = "\u{1b}[32m";
    on_terminal().exits(0).says(green);
    on_terminal()
        .env("NO_COLOR", "1")
        .exits(0)
        .hides(green)
        .says("md0");
    windlass(command).exits(0).hides("\u{1b}").hides("\r");
}

#[test]
fn bash_completes_commands_and_help_has_examples() {
    let script = r#"source <(windlass completions bash); COMP_WORDS=(windlass mig); COMP_CWORD=1; _windlass windlass mig windlass; echo "${COMPREPLY[@]}""#;
    assert_eq!(
        client("bash", "-c").arg(script).exits(0).stdout,
        "migrate\n"
    );
    let help = windlass("--help").exits(0).stdout;
    let commands = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = commands.filter(|command| *command != "help").collect();
    assert!(commands.contains(&"sweep"));
    for command in commands {
        windlass(format!("{command} --help"))
            .exits(0)
            .says("Example");
    }
}
