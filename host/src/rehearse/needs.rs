//! Holding what a Job's tasks say that they need against what the Job gives them: its rights and its time.

use std::time::Duration;

use humantime::format_duration as show;
use serde_json::json;
use windlass_contract::rule::Rule;
use windlass_core::error::Error;
use windlass_core::grant::rbac::{Right, Rights};
use windlass_core::store::snapshot::Snapshot;
use windlass_core::yaml::to_yaml;

use crate::call::builder::Call;
use crate::call::plan::Plan;
use crate::deploy::rbac::rights_of;
use crate::deploy::rules;
use crate::rehearse::access::Access;
use crate::rehearse::manifest::Manifest;
use crate::run::turn::Turn;

/// The rules of a Job's tasks and of the host, whether or not a run comes to use them.
pub struct NeededRules {
    rules: Vec<Rule>,
    /// Those of its record. A run goes on without them, so they are never lacking.
    for_the_record: Vec<Rule>,
    namespace: String,
}

impl NeededRules {
    pub fn of(
        call: &Call,
        turn: &Turn,
        plan: &Plan,
        definitions: &Snapshot,
    ) -> Result<Self, Error> {
        let namespace = plan.input.namespace.clone();
        let mut rules = rules::required(call, plan, definitions)?;
        rules.extend(call.destination.iter().map(|it| it.rule(&namespace)));
        rules.extend(turn.rules());
        let for_the_record = call.keep_in.iter().flat_map(|it| it.rules()).collect();
        Ok(Self {
            rules,
            for_the_record,
            namespace,
        })
    }

    /// What to add, if the account lacks anything: to the hook file that the Job came from, or else to its roles.
    pub fn lacking(&self, access: &Access, job: &Manifest) -> Option<String> {
        let mut lacking = self.rules.clone();
        for rule in &mut lacking {
            let whole = rule.clone();
            rule.verbs.retain(|&verb| {
                let one = Rule {
                    verbs: vec![verb],
                    ..whole.clone()
                };
                !rights_of(&one).iter().all(|it| access.allows(it))
            });
        }
        lacking.retain(|rule| !rule.verbs.is_empty());
        if lacking.is_empty() {
            return None;
        }
        let mut told = "its account lacks rights that the task needs".to_owned();
        for role in &access.missing_roles {
            told += &format!(". It is bound to {role}, which is not in the cluster");
        }
        let remedy = match job.hook_file() {
            Some(_) => to_add(&lacking, &self.namespace, job),
            None => {
                let rights = lacking.iter().flat_map(rights_of);
                let rights = rights.filter(|right| !access.allows(right)).collect();
                format!("Add these rules:\n{}", as_roles(&rights))
            }
        };
        Some(format!("{told}. {}", remedy.trim_end()))
    }

    /// The account's own rights that serve no rule, and were not needed to hand out others.
    pub fn unused(&self, access: &Access, handed_out: &[Right]) -> Option<String> {
        let mut reads = rules::reads_after_lost_delete(&self.rules);
        reads.extend(rules::reads_before_patch(&self.rules));
        let patches = rules::patches_after_scale(&self.rules);
        let rules = self
            .rules
            .iter()
            .chain(&reads)
            .chain(&patches)
            .chain(&self.for_the_record);
        let mut wanted: Vec<Right> = rules.flat_map(rights_of).collect();
        wanted.extend_from_slice(handed_out);
        let unused = access.own.unused_by(&wanted);
        let unused: Vec<String> = unused.iter().map(Right::to_string).collect();
        (!unused.is_empty()).then(|| {
            format!(
                "its account has rights that no task asks for:\n{}",
                unused.join("\n")
            )
        })
    }
}

/// How long a Job's run may take.
pub fn deadline(call: &Call, plan: &Plan, job: &Manifest) -> Result<Duration, Error> {
    let own = call
        .bounds
        .run(plan.stated_deadline(), &stated_waits(call, plan)?);
    let seconds = job.object["spec"]["activeDeadlineSeconds"].as_u64();
    Ok(seconds.map_or(own, |seconds| own.min(Duration::from_secs(seconds))))
}

fn stated_waits(call: &Call, plan: &Plan) -> Result<Vec<Option<u64>>, Error> {
    let described = plan.described_from(call.first_migration)?.into_iter();
    Ok(described.flat_map(|(_, it)| it.waits_ms.clone()).collect())
}

/// Where a Job's `allow` is written, and these rules as they would be there.
pub fn to_add(rules: &[Rule], namespace: &str, job: &Manifest) -> String {
    let allow = to_yaml(&json!({"allow": rules::allow_list(rules, namespace)}));
    format!("Add to {}:\n{}", job.source(), allow.trim_end())
}

/// Why the waits that have bounds of their own do not fit the Job's time. The others end with that time, however short.
pub fn overlong_waits(call: &Call, plan: &Plan, job: &Manifest) -> Result<Option<String>, Error> {
    let (asked_ms, deadline) = (stated_waits(call, plan)?, deadline(call, plan, job)?);

    // The library's cap on each wait follows from the hook's timeout. Any other Job's is a person's choice.
    let is_from_library = job.hook_file().is_some();
    let mut total = Duration::ZERO;
    for &milliseconds in asked_ms.iter().flatten() {
        let asked = Duration::from_millis(milliseconds);
        let given = call.bounds.wait(Some(milliseconds));
        if is_from_library && given < asked {
            return Ok(Some(format!(
                "a wait of {} does not fit the hook's timeout, which leaves a wait {}; shorten the wait, or raise `timeout` and Helm's own",
                show(asked),
                show(given)
            )));
        }
        total += given;
    }
    Ok((total >= deadline).then(|| {
        format!(
            "its waits may take {}, which does not fit the {} that the hook's timeout leaves the run; shorten them, or raise the timeout",
            show(total),
            show(deadline)
        )
    }))
}

/// Rights as the rules of a ClusterRole, and of a Role in each of their namespaces.
fn as_roles(rights: &Rights) -> String {
    let role = |(namespace, rules): (Option<String>, Vec<_>)| match namespace {
        Some(namespace) => format!("# to a Role in {namespace}\n{}", to_yaml(&rules.into())),
        None => format!("# to a ClusterRole\n{}", to_yaml(&rules.into())),
    };
    rights.policy_rules().into_iter().map(role).collect()
}
