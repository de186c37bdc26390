//! Probes: through a real apiserver to a real backend, in memory, and in a chart.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use lab::{Lab, POD_ADDRESS};
use serde_json::{Value, json};

use crate::chart::{Chart, of_kind};
use crate::harness::*;
use crate::script::{Script, compile_once};

/// The paths that the backend has been asked for.
type Asked = Arc<Mutex<Vec<String>>>;

fn serve(asked: Asked) {
    let listener = TcpListener::bind((POD_ADDRESS, 8080)).unwrap();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap().to_owned();
            let mut asked = asked.lock().unwrap();
            let (status, body) = match path.as_str() {
                "/starting" if !asked.contains(&path) => (503, "soon".into()),
                "/moved" => (302, String::new()),
                "/private" => (403, "who are you?".into()),
                "/large" => (200, "a".repeat((1 << 20) + 1)),
                "/login" => (200, r#"{"token": "kX9vQ2mZ7pL4wR8t"}"#.into()),
                _ => (200, format!("ok at {path}")),
            };
            asked.push(path);
            let reply = format!(
                "HTTP/1.1 {status} -\r\nLocation: /elsewhere\r\nConnection: close\r\n\r\n{body}"
            );
            stream.write_all(reply.as_bytes()).ok();
        }
    });
}

fn service(name: &str) -> Value {
    let ports = json!([{"name": "http", "port": 80}, {"name": "tls", "port": 443}, {"name": "shut", "port": 81}]);
    config_map(name, json!({"kind": "Service", "spec": {"ports": ports}}))
}

/// The Service `web`, whose pod is this process, and `idle`, which has none.
fn deploy(lab: &Lab) {
    let pod = json!({
        "kind": "Pod",
        "spec": {"containers": [{"name": "a", "image": "a"}]},
        "status": {"podIP": POD_ADDRESS, "podIPs": [{"ip": POD_ADDRESS}]},
    });
    let subset = json!({
        "addresses": [{"ip": POD_ADDRESS, "targetRef": {"kind": "Pod", "namespace": "shop", "name": "web"}}],
        "ports": [{"name": "http", "port": 8080}, {"name": "tls", "port": 8443}, {"name": "shut", "port": 8081}],
    });
    lab.create_all(&[
        service("web"),
        service("idle"),
        config_map("web", pod),
        config_map("web", json!({"kind": "Endpoints", "subsets": [subset]})),
        config_map("idle", json!({"kind": "Endpoints"})),
    ]);
}

fn probe(more: Value) -> Value {
    let mut probe = json!({"service": "web", "port": 80, "timeout": "1s"});
    json_patch::merge(&mut probe, &more);
    json!([{"probe": probe}])
}

/// One test, since it takes a control plane of its own.
#[test]
fn a_probe_reaches_a_backend_through_the_apiserver() {
    compile_once();
    lab::in_own_network(|| {
        let (lab, asked) = (Lab::start(), Asked::default());
        serve(asked.clone());
        deploy(&lab);
        waits_for_the_backends_own_answer(&lab);
        has_the_rights_that_rbac_prints(&lab);
        is_recorded_without_secrets(&lab);
        let asked = asked.lock().unwrap();
        assert!(asked.contains(&"/moved".into()) && !asked.contains(&"/elsewhere".into()));
    });
}

fn waits_for_the_backends_own_answer(lab: &Lab) {
    for (more, status, said) in [
        (
            json!({"path": "/starting", "timeout": "1m"}),
            0,
            "probe shop/web:80",
        ),
        (
            json!({"port": "http", "path": "/a b?c=d", "contains": "at /a%20b?c=d"}),
            0,
            "",
        ),
        (
            json!({"contains": "ready"}),
            1,
            "it answers 200, without the awaited text",
        ),
        (
            json!({"path": "/moved"}),
            1,
            "expired: after 1s, it answers 302",
        ),
        (json!({"path": "/moved", "status": [301, 302]}), 0, ""),
        (json!({"path": "/private", "status": 403}), 0, ""),
        (json!({"path": "/large"}), 1, "the limit of 1 MiB"),
        (
            json!({"path": "/%2e%2e/%2e%2e/secrets"}),
            2,
            "`probe.path` must be",
        ),
        (
            json!({"service": "idle", "status": 503}),
            1,
            "expired: after 1s, no endpoints",
        ),
        (
            json!({"port": 81, "status": [500, 502, 503]}),
            1,
            "expired: after 1s, error trying to reach",
        ),
        (
            json!({"port": 82, "status": 503}),
            1,
            "expired: after 1s, no service port",
        ),
        (
            json!({"service": "none", "status": 404}),
            1,
            "expired: after 1s, there is no such Service",
        ),
    ] {
        steps(probe(more))
            .on(lab.kubeconfig())
            .exits(status)
            .says(said);
    }
}

fn has_the_rights_that_rbac_prints(lab: &Lab) {
    let scratch = Scratch::new();
    let [cert, key] = ["tls.crt", "tls.key"].map(|name| scratch.path(name));
    let make = format!("req -x509 -newkey rsa:2048 -nodes -subj /CN=web -keyout {key} -out {cert}");
    client("openssl", make).exits(0);
    let flags = format!("s_server -www -accept {POD_ADDRESS}:8443 -cert {cert} -key {key}");
    let flags: Vec<String> = flags.split(' ').map(str::to_owned).collect();
    let _server = lab::serve(lab.folder(), "openssl", &flags);
    lab::until("the TLS server", || {
        TcpStream::connect((POD_ADDRESS, 8443)).ok()
    });

    let secure = json!({"scheme": "https", "port": 443, "contains": "s_server", "timeout": "1m"});
    let both = json!([probe(json!({}))[0], probe(secure)[0]]);
    let mut roles = yaml(&steps_command("rbac", both.clone()).exits(0).stdout);
    assert_eq!(
        roles[0]["rules"],
        json!([{"apiGroups": [""], "resources": ["services/proxy"], "resourceNames": ["https:web:443", "web:80"], "verbs": ["get"]}])
    );
    roles[0]["metadata"]["name"] = "prober".into();
    lab.create_all(&[config_map("prober", json!({"kind": "ServiceAccount"}))]);
    let account = lab.kubeconfig_of("shop", "prober");
    let awaiting_403 = probe(json!({"path": "/private", "status": 403}));
    steps(awaiting_403.clone())
        .on(&account)
        .exits(1)
        .says("forbidden");

    grant_to_user(lab, "system:serviceaccount:shop:prober", roles);
    steps(both).on(&account).exits(0);
    steps(awaiting_403).on(&account).exits(0);
    steps(probe(json!({"port": "http"})))
        .on(&account)
        .exits(1)
        .says("forbidden");
}

fn is_recorded_without_secrets(lab: &Lab) {
    let script = probing(
        "web",
        "got = probe('web', 80, '/login')\nprint(got['status'], json.decode(got['body'])['token'])",
    );
    let recording = script.folder.path("run.jsonl");
    let ended = script
        .on(lab)
        .words(format!("--record {recording}"))
        .exits(0);
    let left_behind = ended.says("200 redacted").said() + &fs::read_to_string(&recording).unwrap();
    assert!(!left_behind.contains("kX9vQ2mZ7pL4wR8t"));
    windlass(format!("test {recording}")).exits(0);
}

fn probing(name: &str, lines: &str) -> Script {
    let rule =
        json!({"resource": "services", "subresource": "proxy", "name": name, "verbs": ["get"]});
    Script::main(lines).with(json!({"allow": [rule]}))
}

fn answer(status: u16) -> Value {
    let answer = json!({"apiVersion": "windlass.dev/v1", "kind": "Answer", "service": "web", "path": "/healthz", "status": status, "body": "fine"});
    config_map("health", answer)
}

#[test]
fn a_script_probes_only_what_its_rule_names() {
    let script = |name| {
        probing(name, "print(probe('web', 80, '/healthz')['body'])")
            .object(service("web"))
            .object(answer(200))
    };
    script("web:80").exits(0).says("fine");
    script("web").exits(0).says("fine");
    for other in ["web:81", "https:web:80", "db"] {
        script(other)
            .exits(1)
            .says(r#"subresource: proxy, name: "web:80", verbs: [get]}"#);
    }
    script("web:80")
        .command("rbac script run")
        .exits(0)
        .says("web:80");
    script("web")
        .command("rbac script run")
        .exits(2)
        .says("NAME:PORT");
    script("web")
        .in_memory("render script render")
        .exits(1)
        .says("a helper may only read");
}

#[test]
fn the_sweep_breaks_a_probe_and_keeps_its_answers() {
    let script = |status| {
        probing("web", "probe('web', 80, '/healthz')")
            .object(service("web"))
            .object(answer(status))
    };
    script(200)
        .in_memory("sweep script run")
        .exits(0)
        .hides("as awaited");
    script(503)
        .in_memory("sweep script run")
        .exits(1)
        .says("it answers 503");
}

#[test]
fn a_chart_gets_the_rule_of_a_probe_and_a_rehearsal_says_what_it_assumes() {
    let hook = "{phases: [post-install], steps: [{probe: {service: '${release}', port: 443, scheme: https}}]}";
    let chart = Chart::with_hook(hook);
    let rehearse = || {
        let rendered = windlass::to_yaml_documents(&chart.render(""));
        windlass("rehearse install -n shop").input(rendered)
    };
    assert_eq!(
        of_kind(&chart.render(""), "Role")["rules"]
            .as_array()
            .unwrap()
            .iter()
            .find(|rule| rule["resources"][0] == "services/proxy"),
        Some(
            &json!({"apiGroups": [""], "resources": ["services/proxy"], "resourceNames": ["https:demo:443"], "verbs": ["get"]})
        )
    );
    rehearse().exits(1).says("there is no such Service");
    chart.file("templates/service.yaml", service("demo").to_string());
    rehearse()
        .exits(0)
        .says("Service shop/demo answers its probe as awaited");

    for (name, status) in [("web", 1), ("web:80", 0)] {
        let rule =
            json!({"resource": "services", "subresource": "proxy", "name": name, "verbs": ["get"]});
        chart.file(
            "hooks/main.yaml",
            json!({"phases": ["test"], "steps": [], "allow": [rule]}).to_string(),
        );
        chart.template("").exits(status);
    }
}
