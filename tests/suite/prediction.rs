//! Holding a rehearsal to real Helm: what it predicts must be what then happens.

use std::collections::BTreeMap;

use lab::Lab;
use serde_json::{Value, json};

use crate::harness::*;
use crate::kubelet::alongside;

/// Whether a Job completed, and its writes, each as `verb Kind namespace/name`.
type JobRun = (bool, Vec<String>);

/// A release on the lab.
pub struct Release<'a> {
    pub lab: &'a Lab,
    pub name: &'a str,
    /// The chart's path, and the flags that every render of it takes.
    pub chart: &'a str,
    /// Helm with these arguments, on the lab and in the release's namespace.
    pub helm: &'a dyn Fn(&str) -> Program,
}

impl Release<'_> {
    /// Each of these rehearses, then runs Helm, compares the two, and returns how the rehearsal in memory ended.
    #[track_caller]
    pub fn install(&self, flags: &str) -> Ended {
        let arguments = format!("{} {} {flags}", self.name, self.chart);
        let rendered = self.print(&format!("template --dry-run=server {arguments}"));
        self.compare("install", &rendered, &arguments)
    }

    #[track_caller]
    pub fn upgrade(&self, flags: &str) -> Ended {
        let arguments = format!("{} {} {flags}", self.name, self.chart);
        let rendered = self.print(&format!(
            "template --dry-run=server --is-upgrade {arguments}"
        ));
        self.compare("upgrade", &rendered, &format!("{arguments} --reset-values"))
    }

    #[track_caller]
    pub fn rollback(&self, revision: u32) -> Ended {
        let rendered = self.stored(&format!("--revision {revision}"));
        self.compare("rollback", &rendered, &format!("{} {revision}", self.name))
    }

    #[track_caller]
    pub fn uninstall(&self) -> Ended {
        self.compare("uninstall", &self.stored(""), self.name)
    }

    #[track_caller]
    fn stored(&self, flags: &str) -> String {
        ["manifest", "hooks"]
            .map(|part| self.print(&format!("get {part} {} {flags}", self.name)))
            .concat()
    }

    #[track_caller]
    fn print(&self, arguments: &str) -> String {
        (self.helm)(arguments).exits(0).stdout
    }

    #[track_caller]
    fn compare(&self, operation: &str, rendered: &str, arguments: &str) -> Ended {
        let (scratch, mut before) = (Scratch::new(), self.lab.dump());
        // The server's own roles are most of a dump, and take an unoptimised build long to read.
        before.retain(|_, it| it["metadata"]["labels"]["kubernetes.io/bootstrapping"].is_null());
        let dump = json!({"kind": "List", "items": before.values().collect::<Vec<_>>()});
        let dump = scratch.file("dump.json", dump.to_string());
        let rehearse = |flags| windlass(format!("rehearse {operation} -o json {flags}"));
        let in_memory = rehearse(format!("--objects {dump}")).input(rendered).run();
        let dry_run = rehearse("--dry-run".into()).on(self.lab.kubeconfig());
        let dry_run = dry_run.input(rendered).run();

        let (helm, pods) = alongside(self.lab, (self.helm)(&format!("{operation} {arguments}")));
        let mut happened: Vec<JobRun> = pods.iter().map(what_it_did).collect();
        happened.sort();
        let passed = helm.status == Some(0) && happened.iter().all(|(completed, _)| *completed);
        let after = self.lab.dump();
        for rehearsal in [&in_memory, &dry_run] {
            let story = format!("{operation}:\n{}\n{helm:#?}\n{pods:#?}", rehearsal.said());
            assert_eq!(rehearsal.status, Some(i32::from(!passed)), "{story}");
            let mut hooks = rehearsal.events();
            let verdict = hooks.pop().unwrap();
            assert_eq!(verdict["stopped"], helm.status != Some(0), "{story}");

            let ran = hooks.iter().filter(|hook| !hook["outcome"].is_null());
            let mut predicted: Vec<JobRun> = ran.map(what_it_would_do).collect();
            predicted.sort();
            assert_eq!(predicted, happened, "{story}");
            assert_changes_came_true(&hooks, &after, &story);
        }
        in_memory
    }
}

fn what_it_did(pod: &Ended) -> JobRun {
    let is_write = |line: &&str| {
        let mut verbs = ["create ", "patch ", "apply ", "delete "].into_iter();
        verbs.any(|verb| {
            line.strip_prefix(verb)
                .is_some_and(|rest| rest.starts_with(char::is_uppercase))
        })
    };
    let lines = pod
        .stderr
        .lines()
        .filter_map(|line| line.strip_prefix("  "));
    let mut writes: Vec<String> = lines.filter(is_write).map(str::to_owned).collect();
    writes.sort();
    (pod.status == Some(0), writes)
}

fn what_it_would_do(hook: &Value) -> JobRun {
    let mut writes: Vec<String> = events_of(hook, "wrote")
        .map(|wrote| format!("{} {}", text(wrote, "verb"), text(wrote, "object")))
        .collect();
    writes.sort();
    (hook["outcome"]["status"] == "done", writes)
}

/// What the last diff of each object deletes is gone, and each line that it adds is there.
#[track_caller]
fn assert_changes_came_true(hooks: &[Value], after: &BTreeMap<String, Value>, story: &str) {
    let diffs = hooks.iter().flat_map(|hook| events_of(hook, "diff"));
    let last: BTreeMap<&str, &Value> = diffs.map(|diff| (text(diff, "object"), diff)).collect();
    for (title, diff) in last {
        let object = after.values().find(|object| lab::title(object) == title);
        let object = object.filter(|object| object["metadata"]["deletionTimestamp"].is_null());
        match (text(diff, "change"), object) {
            // The lab has no garbage collector.
            ("deleted", Some(object)) if is_orphan(object, after) => {}
            ("deleted", object) => assert!(object.is_none(), "{title} is left\n{story}"),
            ("created", None) => panic!("{title} is missing\n{story}"),
            // Helm may have deleted it after the hook.
            (_, None) => {}
            (_, Some(object)) => {
                let real = windlass::to_yaml_documents(std::slice::from_ref(object));
                let added = text(diff, "diff")
                    .lines()
                    .filter_map(|line| line.strip_prefix('+'));
                // A secret's placeholder, in plain and in base64.
                let is_hidden = |line: &str| line.contains("redacted") || line.contains("cmVkYWN0");
                let is_a_time = |line: &str| line.contains("startedMs");
                for line in added.filter(|line| !is_hidden(line) && !is_a_time(line)) {
                    let line = line.trim_start_matches([' ', '-']);
                    assert!(real.contains(line), "{line} is not in:\n{real}\n{story}");
                }
            }
        }
    }
}

fn is_orphan(object: &Value, cluster: &BTreeMap<String, Value>) -> bool {
    let is_gone = |owner: &Value| {
        cluster
            .values()
            .all(|it| it["metadata"]["uid"] != owner["uid"])
    };
    items(&object["metadata"]["ownerReferences"])
        .iter()
        .any(is_gone)
}

fn events_of<'a>(hook: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    let events = items(&hook["events"]).iter();
    events.filter(move |event| event["event"] == kind)
}

fn text<'a>(event: &'a Value, field: &str) -> &'a str {
    event[field].as_str().unwrap()
}
