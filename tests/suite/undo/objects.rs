//! What an undo does about each kind of write, and about what others have done since.

use std::sync::Once;

use lab::{Fate, Proxy};
use serde_json::{Value, json};
use windlass::{Snapshot, Sweep, Undo};

use crate::harness::*;
use crate::undo::recorded::*;

const WEB: &str = "/apis/apps/v1/namespaces/shop/deployments/web";

fn web() -> Value {
    let labels = json!({"app": "web"});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "one"}]}});
    let spec = json!({"replicas": 2, "selector": {"matchLabels": labels}, "template": template});
    config_map(
        "web",
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec}),
    )
}

#[test]
fn it_writes_only_with_yes_in_reverse_order_and_can_be_repeated() {
    let lines = [
        set("a", "1"),
        set("b", "1"),
        create("configmaps", "{'name': 'c'}"),
        set("b", "2"),
    ];
    let run = Recorded::hook(&[old("a"), old("b")], lines.concat());
    let proxy = Proxy::start(&run.lab, |_| Fate::Forward);
    let undo = |flags: &str| run.undo(flags).on(&proxy.kubeconfig).exits(0);
    undo("").says(r#"data.k: "2" -> "old""#).says("pass --yes");
    undo("--dry-run --yes").says("+   k: old");
    let written = || {
        Vec::from_iter(
            proxy
                .requests()
                .into_iter()
                .filter(lab::Request::writes)
                .map(|it| it.name),
        )
    };
    assert_eq!(written(), [""; 0]);

    let again = run.script.folder.path("undo.jsonl");
    undo(&format!("--yes --record {again}")).says("nothing left over (3 writes)");
    undo("--yes").says("(0 writes)");
    assert_eq!(written(), ["b", "c", "a"]);
    assert_eq!(
        [run.data("a"), run.data("b")],
        [json!({"k": "old"}), json!({"k": "old"})]
    );
    windlass(format!("test {again}")).exits(0);
    windlass(format!("show {again}"))
        .exits(0)
        .says(r#"data.k: "2" -> "old""#);
    run.undo(format!("--record {}", run.path))
        .exits(2)
        .says("would be overwritten");
}

#[test]
fn what_others_have_changed_replaced_or_added_stays() {
    let label = "kube('configmaps').patch('labelled', {'metadata': {'labels': {'ours': 'a'}}})\n";
    let lines = [
        set("edited", "new"),
        set("replaced", "new"),
        set("gone", "new"),
        label.into(),
        create("configmaps", "{'name': 'used'}"),
    ];
    let run = Recorded::hook(
        &["edited", "replaced", "gone", "labelled"].map(old),
        lines.concat(),
    );
    run.edit("edited", json!({"data": {"k": "theirs"}}));
    run.edit("labelled", json!({"metadata": {"labels": {"theirs": "a"}}}));
    run.edit("used", json!({"data": {"k": "theirs"}}));
    run.lab.delete(&path_of("gone"));
    run.lab.delete(&path_of("replaced"));
    run.lab
        .create_all(&[config_map("replaced", json!({"data": {"k": "new"}}))]);

    run.undo("--yes")
        .exits(1)
        .says("shop/edited: data.k has changed since")
        .says("shop/replaced: another object has taken its name")
        .says("shop/gone: it has gone")
        .says("shop/used: the run created it, and it has changed since")
        .says("4 changes were not undone");
    assert_eq!(
        ["edited", "replaced", "used"].map(|name| run.data(name)["k"].take()),
        ["theirs", "new", "theirs"]
    );
    assert_eq!(
        run.lab.get(&path_of("labelled"))["metadata"]["labels"],
        json!({"theirs": "a"})
    );
}

#[test]
fn an_edit_between_the_read_and_the_write_is_not_lost() {
    let run = Recorded::hook(
        &[old("a")],
        set("a", "new") + &create("configmaps", "{'name': 'b'}"),
    );
    let (kubeconfig, edited) = (run.lab.kubeconfig().to_owned(), Once::new());
    let proxy = Proxy::start(&run.lab, move |request| {
        if request.writes() {
            let patch = json!({"resource": "configmaps", "name": ["a", "b"], "merge": {"data": {"k": "theirs"}}});
            edited.call_once(|| _ = steps(json!([{"patch": patch}])).on(&kubeconfig).exits(0));
        }
        Fate::Forward
    });
    run.undo("--yes")
        .on(&proxy.kubeconfig)
        .exits(1)
        .says("2 changes");
    assert_eq!(
        ["a", "b"].map(|name| run.data(name)["k"].take()),
        ["theirs"; 2]
    );
}

#[test]
fn what_cannot_be_undone_is_named_before_the_first_write() {
    let secret = config_map(
        "db",
        json!({"kind": "Secret", "stringData": {"k": "the-first-one"}}),
    );
    let lines = [
        "kube('secrets').patch('db', {'stringData': {'k': random.text(20)}, 'metadata': {'labels': {'a': 'b'}}})\n",
        "kube('configmaps').delete('lost')\nkube('configmaps').delete('remade')\n",
        &create("configmaps", "{'name': 'remade'}"),
        "owner = kube('configmaps').create({'metadata': {'name': 'owner'}})['metadata']\n",
        &create(
            "secrets",
            "{'name': 'owned', 'ownerReferences': [{'apiVersion': 'v1', 'kind': 'ConfigMap', 'name': 'owner', 'uid': owner['uid']}]}",
        ),
        "kube('persistentvolumeclaims').create({'metadata': {'name': 'disk'}, 'spec': {'accessModes': ['ReadWriteOnce'], 'resources': {'requests': {'storage': '1Gi'}}}})\n",
        "kube('namespaces', cluster_wide = True).create({'metadata': {'name': 'made-by-a-run'}})",
    ];
    let run = Recorded::hook(&[secret, old("lost"), old("remade")], lines.concat());
    let events = run.undo("--yes -o json").exits(1).events();
    let steps = items(&events[0]["steps"]).iter();
    let mut beyond: Vec<&str> = steps
        .filter(|step| step["action"] == "leave")
        .map(|step| step["object"].as_str().unwrap())
        .collect();
    beyond.sort_unstable();
    let expected = [
        "configmaps shop/lost",
        "configmaps shop/remade",
        "namespaces made-by-a-run",
        "persistentvolumeclaims shop/disk",
        "secrets shop/db",
        "secrets shop/owned",
    ];
    assert_eq!(beyond, expected);
    assert_eq!(
        Undo::read(&run.path).unwrap().irreversible().len(),
        expected.len()
    );

    assert_eq!(events.last().unwrap()["writes"], 1);
    assert_eq!(
        run.lab.get("/api/v1/namespaces/shop/secrets/db")["metadata"]["labels"],
        Value::Null
    );
    assert!(run.lab.is_there(&path_of("owner")) && run.lab.is_there(&path_of("remade")));
}

#[test]
fn a_servers_defaults_and_a_controllers_status_are_nobodys_edit() {
    let mut made = web();
    made["metadata"]["name"] = "made".into();
    let containers = "{'spec': {'paused': False, 'template': {'spec': {'containers': [{'name': 'a', 'image': 'two'}]}}}}";
    let lines = format!(
        "apps = kube('deployments.apps')\napps.patch('web', {{'spec': {{'replicas': 0}}}}, subresource = 'scale')\n\
         apps.patch('web', {{'status': {{'unavailableReplicas': 3}}}}, subresource = 'status')\n\
         apps.patch('web', {containers})\napps.create({made})"
    );
    let run = Recorded::hook(&[web()], lines);
    let made = WEB.replace("/web", "/made");
    for path in [WEB, &made] {
        run.lab.patch(
            &format!("{path}/status"),
            &json!({"status": {"observedGeneration": 1}}),
        );
    }
    run.undo("--yes").exits(0);
    run.undo("--yes").exits(0).says("(0 writes)");
    let web = run.lab.get(WEB);
    let image = &web["spec"]["template"]["spec"]["containers"][0]["image"];
    assert_eq!(
        json!([
            image,
            web["spec"]["replicas"],
            web["status"]["unavailableReplicas"]
        ]),
        json!(["one", 2, null])
    );
    assert!(!run.lab.is_there(&made));
}

#[test]
fn a_false_that_the_run_removed_comes_back() {
    let account = config_map(
        "a",
        json!({"kind": "ServiceAccount", "automountServiceAccountToken": false}),
    );
    let remove = "def drop(account): account.pop('automountServiceAccountToken')\nkube('serviceaccounts').update('a', drop)";
    let run = Recorded::hook(std::slice::from_ref(&account), remove);
    run.undo("--yes").exits(0).says("(1 write)");
    assert_eq!(
        run.lab.get(&run.lab.path(&account))["automountServiceAccountToken"],
        false
    );
}

#[test]
fn a_created_object_stays_if_someone_edited_it_between_two_writes_of_the_run() {
    let run = Recorded::hook(&[], "pass");
    let (kubeconfig, edited) = (run.lab.kubeconfig().to_owned(), Once::new());
    let proxy = Proxy::start(&run.lab, move |request| {
        if request.name == "a" && !request.writes() {
            let patch =
                json!({"resource": "configmaps", "name": "a", "merge": {"data": {"theirs": "a"}}});
            edited.call_once(|| _ = steps(json!([{"patch": patch}])).on(&kubeconfig).exits(0));
        }
        Fate::Forward
    });
    let lines = ["a", "b"]
        .map(|name| create("configmaps", &format!("{{'name': '{name}'}}")) + &set(name, "new"));
    run.again_on(&proxy.kubeconfig, lines.concat());
    run.undo("--yes")
        .exits(1)
        .says("shop/a: the run created it, and someone else changed it");
    assert_eq!(
        ["a", "b"].map(|name| run.lab.is_there(&path_of(name))),
        [true, false]
    );
}

#[test]
fn what_an_apply_has_removed_comes_back() {
    let apply =
        |data| format!("kube('configmaps').apply({{'metadata': {{'name': 'a'}}, 'data': {data}}})");
    let run = Recorded::hook(&[], apply("{'k': 'old', 'dropped': 'old'}"));
    run.again(apply("{'k': 'new'}"));
    assert_eq!(run.data("a"), json!({"k": "new"}));
    windlass(format!("test {}", run.path)).exits(0);
    run.undo("--yes").exits(0);
    assert_eq!(run.data("a"), json!({"k": "old", "dropped": "old"}));
}

#[test]
fn a_created_object_is_undone_only_once_its_finalizers_let_it_go() {
    let run = Recorded::hook(
        &[],
        create(
            "configmaps",
            "{'name': 'a', 'finalizers': ['example.org/a']}",
        ),
    );
    run.undo("--yes --wait-timeout 1s")
        .exits(1)
        .says("left behind: configmaps shop/a");
    run.edit("a", json!({"metadata": {"finalizers": null}}));
    run.undo("--yes").exits(0);
}

#[test]
fn the_write_that_a_killed_run_got_no_answer_to_is_undone_whether_or_not_it_landed() {
    let run = Recorded::hook(&[old("a")], set("a", "1") + &set("a", "2"));
    let recorded = std::fs::read_to_string(&run.path).unwrap();
    std::fs::write(
        &run.path,
        &recorded[..recorded.rfind("{\"answer\"").unwrap()],
    )
    .unwrap();
    for left in ["2", "1"] {
        run.edit("a", json!({"data": {"k": left}}));
        run.undo("--yes").exits(0).says("ends without an outcome");
        assert_eq!(run.data("a")["k"], "old");
    }
}

#[test]
fn a_sweep_finds_nothing_in_an_undo() {
    let labels = "kube('configmaps').patch('b', {'metadata': {'labels': {'ours': 'a'}}, 'data': {'k': None}})\n";
    let lines = [
        set("a", "new"),
        labels.into(),
        create("configmaps", "{'name': 'c'}"),
    ]
    .concat();
    let objects = [old("a"), old("b"), crate::undo::ledgers::ledger_at("1")];
    let run = Recorded::run(
        &objects,
        crate::undo::ledgers::migrations(&[&lines, &set("a", "newer")]),
        "migrate script",
        0,
    );
    let now = ["a", "b", "c", "version"].map(|name| run.lab.get(&path_of(name)));
    let call = Undo::read(&run.path).unwrap().call(&loader()).unwrap();
    let swept = Sweep::new(call, Snapshot::from_objects(now).unwrap())
        .run()
        .unwrap();
    assert!(swept.passed() && swept.writes == 4, "{swept}");
}
