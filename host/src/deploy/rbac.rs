//! The least RBAC that a call needs, derived from the rules that the host enforces.

use serde_json::{Value, json};
use windlass_contract::rule::{Rule, Verb};
use windlass_core::error::Error;
use windlass_core::grant::rbac::{GROUP, Right, Rights};
use windlass_core::object;
use windlass_core::record::format::Work;
use windlass_core::store::snapshot::Snapshot;

use crate::call::builder::Call;
use crate::call::plan::Plan;
use crate::deploy::rules;

impl Call {
    /// The Roles and the ClusterRole that let the call do its work and nothing more, the host's own needs
    /// included. `definitions` holds the CRDs of any custom kinds that the task names only by kind.
    pub fn rbac(&self, definitions: &Snapshot) -> Result<Vec<Value>, Error> {
        let plan = self.plan()?;
        let home = &plan.input.namespace;
        let mut needed = rules::needed(self, &plan, definitions)?;
        needed.extend(rules::reads_before_patch(&needed));
        needed.extend(rules::patches_after_scale(&needed));
        if plan.input.dry_run {
            needed = needed.iter().flat_map(as_reads).collect();
        }
        if !plan.input.dry_run {
            needed.extend(self.keep_in.iter().flat_map(|record| record.rules()));
        }
        let mut rights = Rights::default();
        for rule in needed {
            // No Role can be made in a namespace that is missing. Only a right to named objects is narrow enough to move.
            let moves = !rule.names.is_empty() && rule.optional;
            for mut right in rights_of(&rule) {
                if moves && right.namespace.as_ref() != Some(home) {
                    right.namespace = None;
                }
                rights.extend([right]);
            }
        }

        let name = role_name(&plan);
        let mut roles = Vec::new();
        for (namespace, rules) in rights.least().policy_rules() {
            let (kind, name) = match &namespace {
                None => ("ClusterRole", format!("{home}-{name}")),
                Some(namespace) if namespace == home => ("Role", name.clone()),
                Some(_) => ("Role", format!("{home}-{name}")),
            };
            let role = object::stub(&format!("{GROUP}/v1"), kind, namespace.as_deref(), &name);
            roles.push(object::merged(role, &json!({"rules": rules})));
        }
        Ok(roles)
    }
}

/// The rights that an account needs for a rule.
pub fn rights_of(rule: &Rule) -> Vec<Right> {
    let mut rights = Right::of_rule(rule);
    for right in &mut rights {
        // RBAC cannot limit a POST by name. A rule by kind is for an apply, which has the name in its URL.
        if right.verb == "create" && rule.kind.is_none() {
            right.name = None;
        }
    }
    rights
}

/// A dry run reads the whole of what it would write.
fn as_reads(rule: &Rule) -> Vec<Rule> {
    let for_verb = |&verb: &Verb| Rule {
        verbs: vec![if verb.writes() { Verb::Get } else { verb }],
        subresource: rule.subresource.filter(|_| !verb.writes()),
        ..rule.clone()
    };
    rule.verbs.iter().map(for_verb).collect()
}

/// The release, the guest and the task.
fn role_name(plan: &Plan) -> String {
    let task = match &plan.work {
        Work::Helper(task) | Work::Hook(task) => task,
        Work::MigrateTo(_) => "migrate",
    };
    format!("{}-{}-{task}", plan.input.release, plan.guest.name())
        .trim_start_matches('-')
        .to_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-")
}
