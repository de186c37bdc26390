//! An undo hands nothing to the garbage collector, and deletes no object's last copy.

use serde_json::{Value, json};

use crate::harness::*;
use crate::undo::recorded::*;

/// What a script needs in order to create a ConfigMap and name it as an owner.
const OWNING: &str = "maps = kube('configmaps')
def reference(owner): return [{'apiVersion': 'v1', 'kind': 'ConfigMap', 'name': owner['name'], 'uid': owner['uid']}]
def made(name): return reference(maps.create({'metadata': {'name': name}})['metadata'])
def own(name, owners): maps.patch(name, {'metadata': {'ownerReferences': owners}})
";

fn owned_by(name: &str, uid: &Value) -> Value {
    json!({"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": uid}]}})
}

#[test]
fn an_owner_that_the_run_took_off_comes_back_only_if_it_still_stands() {
    for has_gone in [false, true] {
        let run = Recorded::hook(&[old("owner"), old("a")], "pass");
        let uid = &run.lab.get(&path_of("owner"))["metadata"]["uid"];
        run.edit("a", owned_by("owner", uid));
        run.again(format!("{OWNING}own('a', None)\n{}", set("a", "new")));
        if has_gone {
            run.lab.delete(&path_of("owner"));
        }
        let ended = run.undo("--yes").exits(has_gone.into());
        assert_eq!(ended.said().contains("ConfigMap owner, has gone"), has_gone);
        let owners = &run.lab.get(&path_of("a"))["metadata"]["ownerReferences"];
        assert_eq!(
            (owners.is_null(), run.data("a")),
            (has_gone, json!({"k": "old"}))
        );
    }
}

#[test]
fn a_created_owner_goes_only_after_all_that_names_it() {
    let lines = "grand = made('grand')\nowner = made('owner')\nown('a', owner)\nown('owner', grand)\nown('b', made('late'))\n\
                 made('early')\nown('early', made('last'))";
    let run = Recorded::hook(&[old("a"), old("b")], format!("{OWNING}{lines}"));
    let events = run.undo("--yes -o json").exits(0).events();
    let steps = items(&events[0]["steps"]).iter();
    let names = steps.map(|step| step["object"].as_str().unwrap().rsplit('/').next().unwrap());
    assert_eq!(
        Vec::from_iter(names),
        ["early", "last", "b", "late", "a", "owner", "grand"]
    );
}

#[test]
fn a_created_object_stays_while_it_owns_a_secret() {
    let secret = config_map("db", json!({"kind": "Secret"}));
    let run = Recorded::hook(&[secret], create("configmaps", "{'name': 'a'}"));
    let (uid, db) = (
        &run.lab.get(&path_of("a"))["metadata"]["uid"],
        "/api/v1/namespaces/shop/secrets/db",
    );
    run.lab.patch(db, &owned_by("a", uid));
    run.undo("--yes")
        .exits(1)
        .says("it owns a Secret or a claim");
    assert!(run.lab.is_there(&path_of("a")));
    run.lab
        .patch(db, &json!({"metadata": {"ownerReferences": null}}));
    run.undo("--yes").exits(0);
}

#[test]
fn the_copy_of_a_renamed_object_stays_and_an_unrelated_one_goes() {
    let lines = "maps = kube('configmaps')\nmaps.create({'metadata': {'name': 'copy'}, 'data': maps.get('a')['data']})\n\
                 maps.create({'metadata': {'name': 'other'}, 'data': {'k': 'new'}})\nmaps.delete('a')";
    let run = Recorded::hook(&[old("a")], lines);
    run.undo("--yes")
        .exits(1)
        .says("the only copy of configmaps shop/a");
    assert_eq!(
        ["copy", "other"].map(|name| run.lab.is_there(&path_of(name))),
        [true, false]
    );
}
