//! Standing in for a cluster's controllers, so that a wait can be met in memory.
//!
//! They act only when a task waits, and do the least that meets the wait. They do not mend what has
//! failed for good, and the only object that they make is a workload's pod.

use serde_json::{Value, json};
use windlass_contract::answer::Answer;
use windlass_contract::built_in::WORKLOADS;
use windlass_contract::effect::Effect;
use windlass_contract::error::EffectResult;
use windlass_contract::json::items;
use windlass_contract::object::ObjectExt;
use windlass_contract::test::{Test, read_field};
use windlass_contract::wait::{Target, Until, Wait};

use crate::object;
use crate::store::key::Key;
use crate::store::objects::Store;
use crate::store::snapshot::Snapshot;

/// The value of a field that only has to be set. It is valid base64, as a Secret's data must be.
const SOME_VALUE: &str = "assigned";

impl Snapshot {
    /// As [`perform`](Self::perform), but a wait that does not hold is made to hold where it can
    /// be. One line for each assumption is added to `assumed`, and none of them holds a value.
    #[doc(hidden)]
    pub fn perform_with_controllers(
        &mut self,
        effect: &Effect,
        assumed: &mut Vec<String>,
    ) -> EffectResult<Answer> {
        if let Effect::Probe(probe) = effect {
            return self
                .store
                .answer_or_assume(probe, assumed)
                .map(Answer::Response);
        }
        let Effect::Wait(wait) = effect else {
            return self.perform(effect, false);
        };
        // Targets are met one by one, as what meets one may undo another that was met before.
        let mut states = Vec::new();
        for target in &wait.targets {
            if let Ok(api) = self.catalog.of_scope(&self.store, &target.of)
                && let Ok(objects) = self.store.all(&api, &target.watched())
            {
                self.store.meet(target, objects, assumed);
            }
            let alone = Wait {
                targets: vec![target.clone()],
                ..*wait
            };
            states.extend(self.wait(&alone, false));
        }
        Ok(Answer::Targets(states))
    }
}

impl Store {
    fn meet(&mut self, target: &Target, watched: Vec<Value>, assumed: &mut Vec<String>) {
        let state = target.state(watched);
        if state.is_settled() {
            return;
        }
        let mut objects = state.objects;
        let Until::Present(tests) = &target.until else {
            for object in &objects {
                assumed.extend(self.assume_gone(target, object));
            }
            return;
        };
        if objects.is_empty()
            && let Some(pod) = self.pod_for(target)
        {
            assumed.push(format!("{} is started", pod.title()));
            self.put(&Key::of("pods", &pod), Some(pod.clone()));
            objects.push(pod);
        }
        for object in &objects {
            let key = Key::of(&target.of.resource, object);
            for test in tests {
                assumed.extend(self.make_pass(&key, test));
            }
        }
    }

    /// Makes an object stop counting: by its status if the filter looks there, or else by going.
    fn assume_gone(&mut self, target: &Target, object: &Value) -> Option<String> {
        // This is a wait for any change, which the task then judges. What it hopes for is unknown.
        let awaits_a_change = |test: &Test| test.path() == ["metadata", "resourceVersion"];
        if target.filter.iter().any(awaits_a_change) {
            return None;
        }
        let key = Key::of(&target.of.resource, object);
        let mut stored = self.object(&key)?.clone();
        if !stored.is_terminating() {
            for test in &target.filter {
                if fail_by_status(&mut stored, test).is_some() {
                    self.put(&key, Some(stored));
                    let field = test.path().join(".");
                    return Some(format!("{field} of {} changes", object.title()));
                }
            }
        }
        self.remove_with_what_holds_it(key);
        Some(match object.finalizers().join(" and ").as_str() {
            "" => format!("{} goes", object.title()),
            finalizers => format!("{} is let go by {finalizers}", object.title()),
        })
    }

    /// A Namespace or a CRD is held by its contents, and an owner by its terminating dependents.
    fn remove_with_what_holds_it(&mut self, key: Key) {
        let mut going = vec![key];
        let mut next = 0;
        while let Some(key) = going.get(next).cloned() {
            let uid = self.object(&key).map_or("", Value::uid);
            let dependents = self
                .dependents(uid)
                .filter(|key| self.object(key).is_some_and(Value::is_terminating));
            for holder in self.contents(&key).chain(dependents) {
                if !going.contains(holder) {
                    going.push(holder.clone());
                }
            }
            next += 1;
        }
        for key in going.iter().rev() {
            self.purge(key);
        }
    }

    /// A pod that the target would count, of a workload that wants one.
    fn pod_for(&self, target: &Target) -> Option<Value> {
        if target.of.resource != "pods" {
            return None;
        }
        let selects = target.of.selects();
        WORKLOADS
            .iter()
            .chain(&["jobs.batch"])
            .flat_map(|resource| self.of_resource(resource))
            .filter(|(_, workload)| !workload.is_terminating() && workload["spec"]["replicas"] != 0)
            .map(|(_, workload)| self.pod_of(workload))
            .filter(|pod| self.object(&Key::of("pods", pod)).is_none())
            .find(|pod| selects(pod) && target.counts(pod))
    }

    fn pod_of(&self, workload: &Value) -> Value {
        let name = format!("{}-0", workload.name());
        let owner = json!({
            "apiVersion": workload.api_version(),
            "kind": workload.kind(),
            "name": workload.name(),
            "uid": workload.uid(),
        });
        let metadata = json!({
            "name": name,
            "namespace": workload.namespace(),
            "uid": self.new_uid(&Key::new("pods", workload.namespace(), &name)),
            "ownerReferences": [owner],
        });
        let own = json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": metadata,
            "status": {"phase": "Running"},
        });
        object::merged(workload["spec"]["template"].clone(), &own)
    }

    fn make_pass(&mut self, key: &Key, test: &Test) -> Option<String> {
        let mut object = self.object(key)?.clone();
        if test.check(&object).is_ok() {
            return None;
        }
        let title = object.title();
        let assumption = match test {
            Test::Condition(kind) => {
                turn_true(&mut object, kind);
                format!("the condition {kind} of {title} turns true")
            }
            Test::RolledOut => {
                roll_out(&mut object);
                format!("{title} is rolled out")
            }
            Test::In { field, .. } | Test::NotIn { field, .. } | Test::Numbered { field, .. } => {
                if object::is_identity(&test.path()) || test.path() == ["metadata", "uid"] {
                    return None;
                }
                set_field(&mut object, field, passing_value(test)?)?;
                let field = test.path().join(".");
                format!("{field} of {title} becomes what is awaited")
            }
        };
        test.check(&object).ok()?;
        if Key::of(&key.resource, &object) != *key {
            return None;
        }
        self.put(key, Some(object));
        Some(assumption)
    }
}

fn passing_value(test: &Test) -> Option<Value> {
    match test {
        Test::In { values, .. } => values.first().cloned(),
        Test::NotIn { values, .. } => Some(other_than(values)),
        Test::Numbered { prefix, .. } => Some(format!("{prefix}0").into()),
        Test::Condition(_) | Test::RolledOut => None,
    }
}

/// `None` unless the test is of a field of the status, and the object now fails it.
fn fail_by_status(object: &mut Value, test: &Test) -> Option<()> {
    let field = test.field()?;
    if field.first()? != "status" {
        return None;
    }
    let failing = match test {
        Test::NotIn { values, .. } => values.first()?.clone(),
        Test::In { values, .. } => other_than(values),
        Test::Numbered { .. } | Test::Condition(_) | Test::RolledOut => Value::Null,
    };
    set_field(object, field, failing)
}

/// A value that is none of these, and of their type if they have one.
fn other_than(values: &[Value]) -> Value {
    if let Some(highest) = values.iter().filter_map(Value::as_i64).max() {
        return highest.saturating_add(1).into();
    }
    match values.iter().find_map(Value::as_bool) {
        Some(excluded) => (!excluded).into(),
        None => SOME_VALUE.into(),
    }
}

/// Makes the maps on the way, and the next item of a list. `None` if something else is in the way.
fn set_field(object: &mut Value, field: &[Value], value: Value) -> Option<()> {
    let mut edited = object.clone();
    let mut place = &mut edited;
    for step in field {
        if place.is_null() {
            *place = if step.is_string() {
                json!({})
            } else {
                json!([])
            };
        }
        place = match step.as_str() {
            Some(key) => place.as_object_mut()?.entry(key).or_insert(Value::Null),
            None => {
                let list = place.as_array_mut()?;
                let index = usize::try_from(step.as_u64()?).ok()?;
                if index == list.len() {
                    list.push(Value::Null);
                }
                list.get_mut(index)?
            }
        };
    }
    *place = value;
    (read_field(&edited, field) != read_field(object, field)).then(|| *object = edited)
}

fn turn_true(object: &mut Value, kind: &str) {
    let is_other = |condition: &&Value| {
        !condition["type"]
            .as_str()
            .is_some_and(|own| own.eq_ignore_ascii_case(kind))
    };
    let mut conditions: Vec<Value> = items(&object["status"]["conditions"])
        .iter()
        .filter(is_other)
        .cloned()
        .collect();
    conditions.push(json!({"type": kind, "status": "True"}));
    let mut status = json!({"conditions": conditions});
    if !object["status"]["observedGeneration"].is_null() {
        status["observedGeneration"] = object["metadata"]["generation"].clone();
    }
    json_patch::merge(object, &json!({"status": status}));
}

fn roll_out(workload: &mut Value) {
    let mut status = if workload.kind() == "DaemonSet" {
        let nodes = &workload["status"]["desiredNumberScheduled"];
        json!({"updatedNumberScheduled": nodes, "numberAvailable": nodes})
    } else {
        let replicas = workload["spec"]["replicas"].as_i64().unwrap_or(1);
        json!({
            "replicas": replicas,
            "updatedReplicas": replicas,
            "readyReplicas": replicas,
            "availableReplicas": replicas,
            "currentRevision": workload["status"]["updateRevision"],
        })
    };
    let generation = workload["metadata"]["generation"].as_i64().unwrap_or(1);
    status["observedGeneration"] = generation.into();
    json_patch::merge(workload, &json!({"status": status}));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cluster() -> Snapshot {
        let template = json!({"metadata": {"labels": {"app": "web"}}});
        let failed = json!({"conditions": [{"type": "Failed", "status": "True"}]});
        let named = |name: &str| json!({"name": name, "namespace": "shop"});
        let claim =
            json!({"name": "data", "namespace": "shop", "finalizers": ["example.org/hold"]});
        Snapshot::from_objects([
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": named("web"), "spec": {"replicas": 2, "template": template}}),
            json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": named("load"), "status": failed}),
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": named("old"), "status": {"phase": "Running"}}),
            json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": claim}),
        ])
        .unwrap()
    }

    /// Whether the target is met, and on what assumptions.
    fn wait(cluster: &mut Snapshot, target: Value) -> (bool, Vec<String>) {
        let effect = json!({"wait": {"targets": [target], "timeoutMs": 1}});
        let effect = serde_json::from_value(effect).unwrap();
        let mut assumed = Vec::new();
        match cluster.perform_with_controllers(&effect, &mut assumed) {
            Ok(Answer::Targets(states)) => (states[0].met, assumed),
            other => panic!("{other:?}"),
        }
    }

    fn target(resource: &str, name: &str, until: Value) -> Value {
        json!({"of": {"resource": resource, "namespace": "shop", "name": name}, "until": until})
    }

    #[test]
    fn a_wait_is_made_to_hold_and_then_needs_no_assumption() {
        let bound = json!({"in": {"field": ["status", "phase"], "values": ["Bound"]}});
        let running = json!([{"in": {"field": ["status", "phase"], "values": ["Running"]}}]);
        for (target, assumption) in [
            (target("pods", "old", json!("absent")), "Pod shop/old goes"),
            (
                target("persistentvolumeclaims", "data", json!("absent")),
                "PersistentVolumeClaim shop/data is let go by example.org/hold",
            ),
            (
                target(
                    "persistentvolumeclaims",
                    "data",
                    json!({"present": [bound]}),
                ),
                "status.phase of PersistentVolumeClaim shop/data becomes what is awaited",
            ),
            (
                target("deployments.apps", "web", json!({"present": ["rolledOut"]})),
                "Deployment shop/web is rolled out",
            ),
            (
                target("pods", "old", json!({"present": [{"condition": "Ready"}]})),
                "the condition Ready of Pod shop/old turns true",
            ),
            (
                json!({"of": {"resource": "pods", "labels": "app=web"}, "until": {"present": []}}),
                "Pod shop/web-0 is started",
            ),
            (
                json!({"of": {"resource": "pods"}, "filter": running, "until": "absent"}),
                "status.phase of Pod shop/old changes",
            ),
            (
                json!({"of": {"resource": "namespaces", "name": "shop"}, "until": "absent"}),
                "Namespace shop goes",
            ),
        ] {
            let mut cluster = cluster();
            let first = wait(&mut cluster, target.clone());
            assert_eq!(first, (true, vec![assumption.to_owned()]));
            assert_eq!(wait(&mut cluster, target), (true, vec![]));
        }
    }

    #[test]
    fn a_wait_for_any_change_does_not_remove_the_object() {
        let mut until_changed = target("pods", "old", json!("absent"));
        until_changed["filter"] =
            json!([{"notIn": {"field": ["metadata", "resourceVersion"], "values": ["newer"]}}]);
        assert_eq!(wait(&mut cluster(), until_changed), (false, vec![]));
    }

    #[test]
    fn a_missing_object_is_not_invented_and_a_failed_job_stays_failed() {
        for target in [
            target("deployments.apps", "other", json!({"present": []})),
            json!({"of": {"resource": "pods", "labels": "app=db"}, "until": {"present": []}}),
            target(
                "jobs.batch",
                "load",
                json!({"present": [{"condition": "Complete"}]}),
            ),
        ] {
            assert_eq!(wait(&mut cluster(), target), (false, vec![]));
        }
    }
}
