//! The sweep finds each bug that is planted in `tests/guests`, and passes its mended twin.

use std::fs;

use serde_json::{Value, json};

use crate::harness::*;
use crate::jobs::steps_job;

const SCRIPTS: &str = "tests/guests/scripts";

/// A sweep of the test guest.
pub fn sweep(scratch: &Scratch, task: &str) -> Program {
    sweep_of(scratch, format!("{} {task}", *TEST_GUEST))
}

fn sweep_of(scratch: &Scratch, call: String) -> Program {
    windlass(format!(
        "sweep {call} -n shop --objects tests/guests/cluster.yaml --recordings {}",
        scratch.path("findings")
    ))
}

/// A sweep of a script. `task` is `run` or `render`, or empty for a migration.
fn sweep_script(scratch: &Scratch, task: &str, name: &str) -> Program {
    let verbs = ["get", "list", "watch", "create", "patch", "delete"];
    let allow = ["configmaps", "secrets"].map(|it| json!({"resource": it, "verbs": verbs}));
    let mut values = json!({"script": format!("{name}.star"), "allow": allow});
    if task.is_empty() {
        values["number"] = 1.into();
        values = json!({"ledger": {"name": "test-version"}, "migrations": [values]});
    }
    let values = scratch.file("hook.json", values.to_string());
    let task = format!("script {task}");
    sweep_of(
        scratch,
        format!("{} -f {values} --files {SCRIPTS}", task.trim()),
    )
}

/// Checks that the bug has exactly these findings, whose recordings replay, and that the twin has
/// none. Returns the findings.
#[track_caller]
fn found(
    guest: &str,
    sweep: impl Fn(&Scratch) -> Program,
    mend: &str,
    names: &[&str],
) -> Vec<Value> {
    let scratch = Scratch::new();
    let ended = sweep(&scratch)
        .words("-o json")
        .exits(1)
        .hides("affirmative");
    let findings = items(&ended.events().last().unwrap()["findings"]).to_vec();
    let own: Vec<&Value> = findings.iter().map(|finding| &finding["name"]).collect();
    assert_eq!(own, names, "{}", ended.said());
    let mut replay = windlass(format!("test {}", scratch.path("findings")));
    if guest != "script" {
        replay = replay.arg("--guest").arg(guest);
    }
    replay.exits(0);

    sweep(&scratch).words(mend).exits(0).says(", 0 findings\n");
    assert_eq!(fs::read_dir(scratch.path("findings")).unwrap().count(), 0);
    findings
}

#[track_caller]
fn found_in_rust(task: &str, names: &[&str]) -> Vec<Value> {
    found(
        &TEST_GUEST,
        |scratch| sweep(scratch, task),
        "--set mended=true",
        names,
    )
}

#[test]
fn a_failure_that_is_taken_for_something_else_is_found() {
    for (task, name) in [
        ("list-as-empty", "success/forbidden/list/configmaps"),
        ("count", "success/forbidden/list/configmaps"),
        ("get-as-absent", "success/forbidden/get/configmaps"),
        ("refusal-as-expiry", "forced/forbidden/wait/configmaps"),
        ("expiry-as-gone", "success/wait-expired/wait/configmaps"),
        ("conflict-as-done", "success/conflict/patch/configmaps"),
        (
            "suspend-then-delete",
            "swallowed/forbidden/patch/configmaps",
        ),
        ("invalid-label", "swallowed/none/patch/configmaps"),
    ] {
        found_in_rust(task, &[name]);
    }
}

#[test]
fn a_migration_that_leaves_work_undone_is_found() {
    let names = [
        "rerun/forbidden/apply/configmaps",
        "stamp/forbidden/patch/configmaps",
    ];
    let findings = found_in_rust("", &names);
    assert_eq!(findings[0]["place"], "migration 3");
    assert_eq!(findings[0]["also"][3], "rerun/gone/get/configmaps");
    assert_eq!(findings[1]["place"], "migration 4");
}

#[test]
fn a_write_on_a_stale_read_is_found() {
    for (task, name) in [
        ("write-back", "race/edited/patch/configmaps"),
        ("test-then-patch", "race/edited/patch/configmaps"),
        ("stale-retry", "race/edited/patch/configmaps"),
        ("late-version", "race/edited/patch/configmaps"),
        ("add-finalizer", "race/edited/patch/configmaps"),
        ("delete-by-uid", "race/edited/delete/configmaps"),
        ("delete-by-name", "race/replaced/delete/configmaps"),
        ("apply-if-absent", "race/created/apply/configmaps"),
    ] {
        found_in_rust(task, &[name]);
    }
}

#[test]
fn a_task_that_cannot_be_run_again_is_found() {
    for (task, name) in [
        ("create-once", "second-run"),
        ("append-each-run", "second-run"),
        ("date-each-run", "second-run"),
        ("delete-first", "rerun/reply-lost/delete/configmaps"),
        ("mark-first", "rerun/reply-lost/patch/configmaps"),
    ] {
        found_in_rust(task, &[name]);
    }
}

#[test]
fn a_bug_in_the_recovery_from_a_fault_is_found_only_by_pairs() {
    for (task, verb, link) in [
        ("retry-once", "patch", "; then effect 2"),
        ("careless-resume", "delete", "; then, in the next run,"),
    ] {
        sweep(&Scratch::new(), task).exits(0);
        let name = format!("success/forbidden/{verb}/configmaps");
        let findings = found_in_rust(&format!("{task} --depth 2 --sample 20"), &[&name]);
        assert!(findings[0]["cause"].as_str().unwrap().contains(link));
    }
}

#[track_caller]
fn found_in_script(task: &str, script: &str, name: &str, line: u32) {
    let sweep = |scratch: &Scratch| sweep_script(scratch, task, script);
    let findings = found("script", sweep, "--set values.mended=true", &[name]);
    let place = findings[0]["place"].as_str().unwrap();
    assert!(place.ends_with(&format!("{script}.star:{line}")), "{place}");
}

#[test]
fn a_race_in_a_script_is_found_at_its_line() {
    for (script, name, line) in [
        ("write-back", "race/edited/patch/secrets", 6),
        ("rename", "race/edited/patch/configmaps", 12),
        ("delete-listed", "race/edited/delete/configmaps", 7),
        ("apply-if-absent", "race/created/apply/secrets", 9),
    ] {
        found_in_script("run", script, name, line);
    }
}

#[test]
fn a_script_that_cannot_be_run_again_is_found_at_its_line() {
    for (task, script, name, line) in [
        ("run", "new-password", "second-run", 8),
        ("run", "create-once", "second-run", 7),
        (
            "run",
            "delete-first",
            "rerun/reply-lost/delete/configmaps",
            9,
        ),
        ("render", "helper-password", "second-run", 3),
        ("", "migration-date", "second-run", 6),
        ("", "migration-units", "second-run", 9),
    ] {
        found_in_script(task, script, name, line);
    }
}

#[test]
fn what_is_made_anew_after_a_failure_is_found_at_its_line() {
    for (script, line) in [("password-made-anew", 7), ("authority-made-anew", 10)] {
        found_in_script("run", script, "rerun/reply-lost/create/secrets", line);
        sweep_script(&Scratch::new(), "run", script)
            .words("--set values.mended=true --depth 2 --sample 3")
            .exits(0);
    }
}

#[test]
fn a_warning_that_attempt_prints_by_itself_excuses_nothing() {
    for (script, name, line) in [
        ("attempted-read", "success/forbidden/discover/secrets", 3),
        (
            "attempted-write",
            "success/forbidden/discover/configmaps",
            2,
        ),
    ] {
        found_in_script("run", script, name, line);
    }
}

#[test]
fn an_object_that_only_a_fault_leads_to_is_not_left_out() {
    found_in_script(
        "run",
        "fallback",
        "success/forbidden/discover/configmaps",
        4,
    );
}

#[test]
fn a_migration_that_trips_over_what_an_earlier_one_left_undone_is_found() {
    let sweep = |read: &str| {
        let scratch = Scratch::new();
        let make = "def main():
    if attempt(lambda: kube('configmaps').ensure('new', lambda: {'data': {}})): warn('not made')";
        let report = format!("def main(): print(kube('configmaps').get('new'){read})");
        let allow = json!([{"resource": "configmaps", "verbs": ["get", "create"]}]);
        let migrations = [(1, make), (2, &report)].map(|(number, text)| {
            let script = format!("{number}.star");
            scratch.file(&script, text);
            json!({"number": number, "script": script, "allow": allow})
        });
        let values = json!({"ledger": {"name": "test-version"}, "migrations": migrations});
        let values = scratch.file("hook.json", values.to_string());
        let call = format!("script -f {values} --files {}", scratch.path(""));
        sweep_of(&scratch, call).run().said()
    };
    let finding = "rerun/forbidden/create/configmaps";
    assert!(sweep("['metadata']").contains(finding));
    assert!(sweep("").contains(", 0 findings"));
}

#[test]
fn a_delete_hook_that_needs_the_releases_objects_is_found() {
    let rehearse = |optional: bool, flags: &str| {
        let patch = json!({"resource": "configmaps", "name": "a", "merge": {"data": {"k": "v"}}, "optional": optional});
        let job = steps_job(json!([{"patch": patch}])).words("--release demo --hook pre-delete");
        let mut chart = yaml(&job.exits(0).stdout);
        chart.push(config_map("a", json!({})));
        windlass(format!("rehearse uninstall --sweep {flags}"))
            .input(windlass::to_yaml_documents(&chart))
    };
    rehearse(false, "")
        .exits(1)
        .says("finding never-made")
        .says("cannot patch configmaps shop/a: not found");
    rehearse(true, "").exits(0).hides("never");
    rehearse(false, "--accept never-made=harmless").exits(0);

    let scratch = Scratch::new();
    let dump = format!(
        "--objects {}",
        scratch.objects(&[config_map("a", json!({}))])
    );
    let warning = "warning: it fails on a release whose objects were never made";
    rehearse(false, &dump).exits(0).says(warning);
    rehearse(true, &dump).exits(0).hides(warning);
}
