//! Scripts against a real apiserver: other writers, faults, waits, and what the host makes.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use lab::{Fate, Lab, Proxy};
use serde_json::{Value, json};

use crate::harness::*;
use crate::script::Script;

const A: &str = "/api/v1/namespaces/shop/configmaps/a";

pub fn secret(lab: &Lab, name: &str, key: &str) -> String {
    let secret = lab.get(&format!("/api/v1/namespaces/shop/secrets/{name}"));
    String::from_utf8(
        BASE64_STANDARD
            .decode(secret["data"][key].as_str().unwrap())
            .unwrap(),
    )
    .unwrap()
}

/// Runs a script, and `meddle` just before the first request of this verb reaches the server.
fn run_while(lab: &Lab, script: &Script, verb: &'static str, meddle: impl FnOnce()) -> Ended {
    let (arrived, done) = (
        Arc::new(AtomicBool::new(false)),
        Arc::new(AtomicBool::new(false)),
    );
    let (has_arrived, is_done) = (arrived.clone(), done.clone());
    let proxy = Proxy::start(lab, move |request| {
        if request.verb == verb {
            has_arrived.store(true, SeqCst);
            lab::until("the meddling", || is_done.load(SeqCst).then_some(()));
        }
        Fate::Forward
    });
    let running = script
        .command("run script run")
        .on(&proxy.kubeconfig)
        .start();
    lab::until("the request", || arrived.load(SeqCst).then_some(()));
    meddle();
    done.store(true, SeqCst);
    running.wait()
}

#[test]
fn update_decides_again_after_another_writer() {
    let lab = shop_with(json!({"data": {"list": "a"}}));
    let script = Script::main(
        "def add(map):\n    map['data']['list'] += ',ours'\nkube('configmaps').update('a', add)",
    );
    let meddle = || drop(lab.patch(A, &json!({"data": {"list": "a,theirs"}})));
    run_while(&lab, &script, "patch", meddle).exited(0);
    assert_eq!(lab.get(A)["data"]["list"], "a,theirs,ours");
}

#[test]
fn delete_all_spares_an_object_that_has_stopped_passing() {
    let lab = shop_with(json!({"data": {"state": "old"}}));
    let script = Script::main(
        "kube('configmaps').delete_all(where = lambda map: map['data']['state'] == 'old')",
    );
    let set = |state: &str| drop(lab.patch(A, &json!({"data": {"state": state}})));
    run_while(&lab, &script, "delete", || set("new")).exited(0);
    assert!(lab.is_there(A));
    set("old");
    script.on(&lab).exits(0);
    assert!(!lab.is_there(A));
}

#[test]
fn ensure_returns_the_object_of_whoever_was_faster() {
    let lab = lab::borrow();
    lab.namespace("shop");
    let script = Script::main(
        "print('by', kube('configmaps').ensure('a', lambda: {'data': {'by': 'us'}})['data']['by'])",
    );
    let meddle = || lab.create_all(&[config_map("a", json!({"data": {"by": "them"}}))]);
    run_while(&lab, &script, "create", meddle)
        .exited(0)
        .says("by them");
    lab.delete(A);
    script.on(&lab).exits(0).says("by us");
}

#[test]
fn a_refused_read_is_never_not_there() {
    let lab = shop_with(json!({}));
    let refusing = Proxy::start(&lab, |request| match request.resource.as_str() {
        "configmaps" => Fate::Refuse(403),
        _ => Fate::Forward,
    });
    for call in ["get('b')", "list()", "delete('b')", "wait('b', 'absent')"] {
        let script = Script::main(format!("kube('configmaps', optional = True).{call}"));
        script.on(&lab).exits(0);
        script
            .on(&lab)
            .on(&refusing.kubeconfig)
            .exits(1)
            .says("main.star:2: ")
            .says("forbidden");
    }
}

#[test]
fn a_wait_for_a_function_follows_the_object_until_its_timeout() {
    let lab = shop_with(json!({"data": {"n": "0"}}));
    let script = |timeout: &str| {
        Script::main(format!(
            "map = kube('configmaps').wait('a', lambda map: int(map['data']['n']) > 1, timeout = '{timeout}')\nprint('reached', map['data']['n'])"
        ))
    };
    script("1s")
        .on(&lab)
        .exits(1)
        .says("`until` is still false for ConfigMap shop/a");
    script("1h")
        .on(&lab)
        .words("--wait-timeout 1s")
        .exits(1)
        .says("or --wait-timeout if that is shorter");

    let (proxy, patient) = (Proxy::start(&lab, |_| Fate::Forward), script("2m"));
    let running = patient.on(&lab).on(&proxy.kubeconfig).start();
    for n in 1..=2 {
        lab::until("a watch", || {
            (proxy.count("watch", "configmaps") >= n).then_some(())
        });
        lab.patch(A, &json!({"data": {"n": n.to_string()}}));
    }
    running.wait().exited(0).says("reached 2");
}

#[test]
fn a_wait_for_a_set_tests_every_page_and_holds_no_object() {
    let lab = shop_with(json!({}));
    // Together they are more than a guest's memory, once they are parsed.
    let large = |number| {
        let data = Value::from_iter((0..20_000).map(|key| (format!("k{key}"), "v")));
        config_map(&format!("m{number:02}"), json!({"data": data}))
    };
    lab.create_many(&Vec::from_iter((0..60).map(large)));
    let wait = |until: &str, timeout: &str| {
        let script = format!(
            "def is_not_last(map):\n    return map['metadata']['name'] != 'm59'\n\
             def is_named(map):\n    return map['metadata']['name']\n\
             def main():\n    kube('configmaps').wait_all({until}, timeout = '{timeout}')\n"
        );
        Script::new(script).on(&lab).run()
    };
    wait("'present'", "2m").exited(0);
    wait("is_named", "2m").exited(0);
    wait("is_not_last", "10s")
        .exited(1)
        .says("still false for ConfigMap shop/m59");
}

#[test]
fn a_wait_for_a_set_that_keeps_emptying_expires() {
    let lab = shop_with(json!({}));
    // Each look is two lists: one finds that there is an object, and one reads the objects.
    let emptied_for = |looks: usize, timeout: &str| {
        let lists = AtomicUsize::new(0);
        let proxy = Proxy::start(&lab, move |request| {
            if request.verb != "list" {
                return Fate::Forward;
            }
            match lists.fetch_add(1, SeqCst) {
                list if list % 2 == 1 && list / 2 < looks => {
                    Fate::Answer(200, json!({"items": []}))
                }
                _ => Fate::Forward,
            }
        });
        let wait = format!("kube('configmaps').wait_all(lambda map: True, timeout = '{timeout}')");
        Script::main(wait).on(&lab).on(&proxy.kubeconfig).run()
    };
    emptied_for(2, "2m").exited(0);
    emptied_for(usize::MAX, "1s")
        .exited(1)
        .says("configmaps in shop: expired");
}

#[test]
fn a_dry_run_takes_a_wait_after_a_write_for_met() {
    let lab = shop_with(json!({}));
    let script = Script::main(
        "maps = kube('configmaps')\nmaps.patch('a', {'data': {'k': 'v'}})\nmaps.wait('a', lambda map: False, timeout = '1s')",
    );
    script.on(&lab).arg("--dry-run").exits(0);
    assert_eq!(lab.get(A)["data"], Value::Null);
    script.on(&lab).exits(1).says("expired");
}

#[test]
fn a_pause_ends_at_the_deadline_which_attempt_cannot_swallow() {
    let sleep = |time: &str| {
        Script::main(format!(
            "attempt(lambda: time.sleep('{time}'))\nprint('went on')"
        ))
    };
    sleep("1ms")
        .command("run script run")
        .exits(0)
        .says("went on");
    sleep("1h")
        .command("run script run --deadline 1s")
        .exits(1)
        .says("deadline")
        .hides("went on");
}

#[test]
fn resources_lists_a_group_and_fails_where_it_cannot_ask() {
    let lab = lab::borrow();
    let script = Script::main("print(resources('batch'), resources('absent.example.org'))");
    script
        .on(&lab)
        .exits(0)
        .says(r#"["cronjobs.batch", "jobs.batch"] []"#);
    let refusing = Proxy::start(&lab, |request| match request.path() {
        "/apis/batch/v1" => Fate::Refuse(403),
        _ => Fate::Forward,
    });
    script
        .on(&lab)
        .on(&refusing.kubeconfig)
        .exits(1)
        .says("forbidden");
}

#[test]
fn a_run_that_makes_secrets_shows_none_and_replays() {
    let lab = shop_with(json!({}));
    let script = Script::main(
        "ca = tls.authority('shop')
leaf = tls.certificate(['shop.shop.svc'], ca, ips = ['10.0.0.1'], days = 30)
password = random.text(24)
print(password, leaf['key'], ca['key'])
data = {'key': leaf['key'], 'chain': leaf['cert'] + ca['cert'], 'ca': ca['cert'], 'url': 'db://u:%s@db' % password}
kube('secrets').create({'metadata': {'name': 'made'}, 'stringData': data, 'data': {'password': base64.encode(password)}})
kube('configmaps').patch('a', {'data': {'bundle': base64.encode(ca['cert']), 'at': time.now()}})",
    );
    let recording = script.folder.path("run.jsonl");
    let ended = script
        .on(&lab)
        .words(format!("--record {recording}"))
        .exits(0);
    let left_behind = ended.hides("audit log").said() + &fs::read_to_string(&recording).unwrap();
    assert!(!left_behind.contains(&secret(&lab, "made", "password")));
    assert!(!left_behind.contains("PRIVATE KEY"));
    assert!(secret(&lab, "made", "key").contains("PRIVATE KEY"));
    script
        .command("run script run")
        .words(format!("--replay {recording}"))
        .exits(0);
}

#[test]
fn openssl_accepts_what_an_authority_of_any_common_key_form_signs() {
    let script = Script::main("return tls.certificate(['shop.svc'], {'cert': read('ca.crt'), 'key': read('ca.key')}, ips = ['::1'])['cert']")
        .with(json!({"files": ["ca.crt", "ca.key"]}));
    let openssl = |arguments: &str| {
        client("openssl", arguments)
            .within(script.folder.path(""))
            .run()
    };
    for make_key in [
        "genrsa -traditional -out ca.key 2048",
        "ecparam -name prime256v1 -genkey -out ca.key",
        "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-384 -out ca.key",
    ] {
        openssl(make_key).exited(0);
        openssl("req -x509 -key ca.key -subj /C=NZ/O=Shop/CN=ca -addext basicConstraints=critical,CA:TRUE -out ca.crt").exited(0);
        let signed = yaml(&script.command("render script render").exits(0).stdout).remove(0);
        script.folder.file("tls.crt", signed.as_str().unwrap());
        let verify = "verify -CAfile ca.crt -purpose sslserver -verify_ip ::1 -verify_hostname";
        openssl(&format!("{verify} shop.svc tls.crt")).exited(0);
        openssl(&format!("{verify} other.svc tls.crt")).exited(2);
    }
}

#[test]
fn update_reaches_a_scale_with_rights_to_nothing_else() {
    let lab = lab::borrow();
    let labels = json!({"app": "web"});
    let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    let spec = json!({"replicas": 2, "selector": {"matchLabels": labels}, "template": pod});
    let web = config_map(
        "web",
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec}),
    );
    lab.create_all(std::slice::from_ref(&web));
    let allow = json!([{"resource": "deployments.apps", "subresource": "scale", "verbs": ["get", "patch"]}]);
    Script::main("def double(scale):\n    scale['spec']['replicas'] *= 2\nkube('deployments.apps').update('web', double, subresource = 'scale')")
        .with(json!({"allow": allow}))
        .on(&lab)
        .exits(0);
    assert_eq!(lab.get(&lab.path(&web))["spec"]["replicas"], 4);
}
