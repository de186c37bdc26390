//! The rules that a call's account needs: those of its tasks, and those of the host.

use std::collections::HashSet;

use serde_json::{Value, json};
use windlass_contract::names::split_group;
use windlass_contract::object::{ObjectExt, unlisted};
use windlass_contract::probe::Port;
use windlass_contract::rule::{Rule, Verb};
use windlass_contract::scope::Subresource;
use windlass_contract::task::Note;
use windlass_core::error::Error;
use windlass_core::grant::rbac::GROUP;
use windlass_core::object;
use windlass_core::store::snapshot::Snapshot;
use windlass_core::yaml::from_yaml;

use crate::call::builder::Call;
use crate::call::plan::Plan;
use crate::ledger;

const ROLES_AND_BINDINGS: [&str; 4] = [
    "roles",
    "clusterroles",
    "rolebindings",
    "clusterrolebindings",
];

impl Call {
    /// What the call needs, as the `allow` list of a hook file. `definitions` holds the CRDs of any custom kinds that
    /// the task names only by kind.
    pub fn allow_list(&self, definitions: &Snapshot) -> Result<Vec<Value>, Error> {
        let plan = self.plan()?;
        let rules = needed(self, &plan, definitions)?;
        Ok(allow_list(&rules, &plan.input.namespace))
    }
}

/// Rules as the hook file of a release in the namespace `home` has them.
pub fn allow_list(rules: &[Rule], home: &str) -> Vec<Value> {
    let mut list = Vec::new();
    let mut seen = HashSet::new();
    for written in rules.iter().flat_map(|rule| as_written(rule, home)) {
        if seen.insert(written.to_string()) {
            list.push(written);
        }
    }
    list
}

/// The rules that an account should have: those that are [`required`], and their [`reads_after_lost_delete`].
pub fn needed(call: &Call, plan: &Plan, definitions: &Snapshot) -> Result<Vec<Rule>, Error> {
    let mut rules = required(call, plan, definitions)?;
    rules.extend(reads_after_lost_delete(&rules));
    Ok(rules)
}

/// The rules with which the host settles what became of a delete. A run can do without them until a reply is lost.
pub fn reads_after_lost_delete(rules: &[Rule]) -> Vec<Rule> {
    let unnamed: Vec<&Rule> = rules.iter().filter(|rule| rule.names.is_empty()).collect();
    rules
        .iter()
        .filter_map(|rule| read_after_lost_delete(rule, &unnamed))
        .collect()
}

/// The rules with which the host reads an object that a recorded run is about to patch. They are the account's, and no
/// task's, and a run can do without them. Under a selector, the task has read the object itself.
pub fn reads_before_patch(rules: &[Rule]) -> Vec<Rule> {
    let unnamed: Vec<&Rule> = rules.iter().filter(|rule| rule.names.is_empty()).collect();
    let is_listed = |rule: &Rule| rule.names.is_empty() && is_listed_by(&unnamed, rule);
    let patches = rules
        .iter()
        .filter(|rule| rule.verbs.contains(&Verb::Patch));
    patches
        .filter(|rule| rule.labels.is_none() && !is_listed(rule))
        .map(as_get)
        .collect()
}

/// The rules with which the host hands a scaled object's replicas back to Helm. They are the account's, and no task's.
pub fn patches_after_scale(rules: &[Rule]) -> Vec<Rule> {
    let scales = |rule: &&Rule| {
        rule.subresource == Some(Subresource::Scale) && rule.verbs.contains(&Verb::Patch)
    };
    let on_the_object = |rule: &Rule| Rule {
        verbs: vec![Verb::Patch],
        subresource: None,
        ..rule.clone()
    };
    rules.iter().filter(scales).map(on_the_object).collect()
}

/// The rules of the tasks and the ledger, each with its resource. One that named a kind keeps that too, which shows
/// that it is for an apply.
pub fn required(call: &Call, plan: &Plan, definitions: &Snapshot) -> Result<Vec<Rule>, Error> {
    let home = &plan.input.namespace;
    let mut rules = Vec::new();
    for (_, description) in plan.described_from(call.first_migration)? {
        rules.extend(description.grant.iter().cloned());
    }
    if let Some(ledger) = plan.ledger() {
        rules.push(ledger::rule(&ledger::scope(ledger, home)));
        if !plan.input.dry_run {
            rules.push(ledger::rule(&ledger::lease(ledger, home)));
        }
    }

    let known = [&definitions_in_files(plan)?, definitions];
    for rule in &mut rules {
        resolve_kind(rule, &known)?;
        check_ports(rule)?;
    }
    rules.retain(|rule| rule.resource.is_some());

    // A namespace that the task is to create is not there yet.
    let creates_namespaces = |rule: &&Rule| {
        rule.resource.as_deref() == Some("namespaces") && rule.verbs.contains(&Verb::Create)
    };
    let created: HashSet<String> = rules
        .iter()
        .filter(creates_namespaces)
        .flat_map(|rule| rule.names.clone())
        .collect();
    for rule in &mut rules {
        rule.optional |= rule
            .namespaces
            .iter()
            .any(|namespace| created.contains(namespace));
    }

    if let Some(warning) = rules.iter().find_map(escalation) {
        call.tell(&Note::Warning(warning).into());
    }
    Ok(rules)
}

/// When the reply to a delete by name alone is lost, the host looks whether the object is gone. It needs no further
/// right where it may list, or where a rule with labels pins every delete to a uid.
fn read_after_lost_delete(rule: &Rule, unnamed: &[&Rule]) -> Option<Rule> {
    let is_blind = rule.verbs.contains(&Verb::Delete) && rule.labels.is_none();
    (is_blind && !is_listed_by(unnamed, rule)).then(|| as_get(rule))
}

fn is_listed_by(unnamed: &[&Rule], rule: &Rule) -> bool {
    let covers = |wider: &[String], own: &[String]| wider.is_empty() || wider == own;
    unnamed.iter().any(|other| {
        (other.verbs.contains(&Verb::List) || other.verbs.contains(&Verb::Watch))
            && (&other.resource, &other.kind) == (&rule.resource, &rule.kind)
            && covers(&other.namespaces, &rule.namespaces)
    })
}

fn as_get(rule: &Rule) -> Rule {
    Rule {
        verbs: vec![Verb::Get],
        ..rule.clone()
    }
}

/// RBAC takes a port for a part of the name, so a right to the Service's name alone would allow no probe.
fn check_ports(rule: &Rule) -> Result<(), Error> {
    let is_for_probes = rule.subresource == Some(Subresource::Proxy);
    match rule
        .names
        .iter()
        .find(|name| is_for_probes && Port::parse(name).is_none())
    {
        None => Ok(()),
        Some(name) => Err(Error::Usage(format!(
            "RBAC names a Service's proxy with its port; in the rule for {name:?}, write `name` as NAME:PORT or https:NAME:PORT"
        ))),
    }
}

fn resolve_kind(rule: &mut Rule, known: &[&Snapshot]) -> Result<(), Error> {
    let (Some(kind), None) = (&rule.kind, &rule.resource) else {
        return Ok(());
    };
    let Some(api) = known
        .iter()
        .find_map(|definitions| definitions.defined_kind(kind))
    else {
        return Err(Error::Usage(format!(
            "{kind} is not built in, so its resource and scope are unknown; pass its CRD with --objects"
        )));
    };
    if !api.namespaced {
        rule.namespaces.clear();
    }
    rule.resource = Some(api.resource.clone());
    Ok(())
}

/// The CRDs among the files that the task applies.
fn definitions_in_files(plan: &Plan) -> Result<Snapshot, Error> {
    let documents = plan
        .files
        .texts()
        .values()
        .flat_map(|text| from_yaml(text, "").unwrap_or_default());
    Snapshot::from_objects(
        documents
            .flat_map(unlisted)
            .filter(|object| object.kind() == "CustomResourceDefinition"),
    )
}

/// The warning for a rule that creates roles or bindings. Whoever may `escalate` or `bind` can take any right, so those
/// verbs are left for a person to add.
fn escalation(rule: &Rule) -> Option<String> {
    let (plural, group) = split_group(rule.resource.as_deref()?);
    let is_risky = group == GROUP
        && ROLES_AND_BINDINGS.contains(&plural)
        && rule.verbs.contains(&Verb::Create);
    is_risky.then(|| format!(
        "the task writes {plural}, and Kubernetes lets an account hand out only the rights that it has; add those to its RBAC, or else `escalate` on the role that it writes and `bind` on the role that it binds"
    ))
}

/// A rule as a hook file has it, once for each of its namespaces.
fn as_written(rule: &Rule, home: &str) -> Vec<Value> {
    let names = (!rule.names.is_empty()).then_some(&rule.names);
    let common = json!({
        "resource": rule.resource,
        "verbs": rule.verbs,
        "name": names,
        "subresource": rule.subresource,
        "selector": rule.labels,
        "fields": rule.fields,
    });
    // Merging drops the nulls.
    let with = |place: Value| object::merged(place, &common);
    if rule.namespaces.is_empty() {
        return vec![with(json!({"clusterWide": true}))];
    }
    let places = rule.namespaces.iter().map(|namespace| {
        if namespace == home {
            json!({})
        } else if rule.optional && names.is_some() {
            json!({"namespace": namespace, "optional": true})
        } else {
            json!({"namespace": namespace})
        }
    });
    places.map(with).collect()
}
