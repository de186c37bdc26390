//! The task `undo`, which carries out the plan that `windlass undo` has made of a recording.
//!
//! Each object is read, and each write holds only for what that read showed. What is back already is no failure, so the
//! task can be repeated.

mod fields;
mod ledger;
mod owners;
mod place;

use std::collections::{BTreeMap, BTreeSet};

use windlass_contract::json::pointer;
use windlass_contract::object::ObjectExt;
use windlass_contract::rule::Rule;
use windlass_contract::scope::Scope;
use windlass_contract::undo::{Entry, Field as Change, Plan, Remedy, Revision};
use windlass_sdk::prelude::*;
use windlass_sdk::{Verb, Written, feature, get_all};

use crate::undo::owners::Dependents;
use crate::undo::place::{REPLACED, address};

/// How many objects are read at a time. The writes go one by one, to keep their order.
const BATCH_SIZE: usize = 64;

/// How long the finalizers of a deleted object may take.
const FINALIZING: Bound = Bound::seconds(60);

pub fn needs(input: &Input) -> Result<Needs> {
    let plan: Plan = input.values_as().map_err(Failure::Usage)?;
    let mut needs = Needs::new().requires(feature::KEEP);
    let mut wanted: Vec<(&[Verb], Scope)> = Vec::new();
    let mut deleted_in = BTreeSet::new();
    for entry in &plan.entries {
        needs = owners::allow_reads(needs, entry);
        match entry.remedy {
            Remedy::SetBack(_) => wanted.push((&[Get, Patch], entry.of.clone())),
            Remedy::Delete { .. } => {
                wanted.push((&[Get, Delete, Watch], entry.of.clone()));
                deleted_in.insert(entry.of.namespace.as_deref());
            }
            Remedy::Leave { .. } => {}
        }
    }
    for objects in deleted_in.into_iter().flat_map(owners::lists_for) {
        needs = needs.allow(&[List], &objects);
    }
    if let Some(ledger) = &plan.ledger {
        let verbs: &[Verb] = if ledger.is_new {
            &[Get, Patch, Delete]
        } else {
            &[Get, Patch]
        };
        wanted.push((verbs, ledger.of.clone()));
    }

    // The names that have the same verbs share a rule.
    let mut rules = BTreeMap::new();
    for (verbs, mut scope) in wanted {
        let name = scope
            .name
            .take()
            .ok_or_else(|| Failure::usage(format!("the plan names no object of {scope}")))?;
        let rule = Rule::over(verbs, &scope);
        rules
            .entry(rule.to_string())
            .or_insert(rule)
            .names
            .push(name);
    }
    for field in &plan.hidden {
        needs = needs.secret_field(&Objects::resource_named(&field.resource), &field.path);
    }
    Ok(rules.into_values().fold(needs, Needs::allow_rule))
}

pub fn run(input: &Input) -> Result {
    let plan: Plan = input.values_as().map_err(Failure::Usage)?;
    let mut left = Left::default();
    for entry in &plan.entries {
        if let Remedy::Leave { why, migration } = &entry.remedy {
            left.add(entry, why, *migration);
        }
    }
    let mut dependents = Dependents::default();
    let mut entries = plan.entries;
    entries.retain(|entry| !matches!(entry.remedy, Remedy::Leave { .. }));
    for entries in entries.chunks(BATCH_SIZE) {
        let addresses: Vec<Objects> = entries.iter().map(to_read).collect();
        for (entry, found) in entries.iter().zip(get_all(&addresses)) {
            match found.and_then(|found| undo(entry, found, &mut left, &mut dependents)) {
                Ok(()) => {}
                Err(error) if error.ends_the_run() => return Err(error.into()),
                Err(error) => left.add(entry, &error.message, last_migration(entry)),
            }
        }
    }
    if let Some(stamped) = &plan.ledger
        && let Some(why) = ledger::set_back(stamped, left.last_migration)?
    {
        report::residue(&stamped.of, why);
        left.count += 1;
    }
    match left.count {
        0 => Ok(()),
        1 => Err(Failure::new("1 change was not undone")),
        count => Err(Failure::new(format!("{count} changes were not undone"))),
    }
}

/// What has not been undone so far.
#[derive(Default)]
struct Left {
    count: usize,
    last_migration: Option<u32>,
    /// The uids of the objects that own something which is left.
    owners: BTreeSet<String>,
}

impl Left {
    fn add(&mut self, entry: &Entry, why: &str, migration: Option<u32>) {
        report::residue(&entry.of, why);
        self.count += 1;
        self.last_migration = self.last_migration.max(migration);
        self.owners.extend(entry.owners.iter().cloned());
    }
}

fn undo(
    entry: &Entry,
    found: Option<Object>,
    left: &mut Left,
    dependents: &mut Dependents,
) -> Result<(), Error> {
    let obstacle = match (&entry.remedy, found) {
        (Remedy::SetBack(fields), Some(found)) => {
            if fields.iter().any(owners::is_owners) {
                *dependents = Dependents::default();
            }
            set_back(entry, found, fields, left)?
        }
        (Remedy::SetBack(_), None) => Some("it has gone"),
        (Remedy::Delete { .. }, Some(_)) if left.owners.contains(&entry.uid) => {
            Some("it owns an object that is left, which would go with it")
        }
        (Remedy::Delete { .. }, Some(_)) if dependents.has_precious(entry)? => {
            Some("it owns a Secret or a claim, which would go with it")
        }
        (Remedy::Delete { revision, left, .. }, Some(found)) => {
            delete(entry, found, revision, left)?
        }
        (Remedy::Delete { .. }, None) | (Remedy::Leave { .. }, _) => None,
    };
    if let Some(why) = obstacle {
        left.add(entry, why, last_migration(entry));
    }
    Ok(())
}

/// Sets back the fields that it may, and leaves the others. It says what stands in the way of them all.
fn set_back(
    entry: &Entry,
    found: Object,
    fields: &[Change],
    left: &mut Left,
) -> Result<Option<&'static str>, Error> {
    let mut safe = Vec::new();
    for field in fields {
        match owners::lost_owner(&entry.of, field, &found)? {
            Some(owner) => {
                let why = format!("its earlier owner, {owner}, has gone, and would take it along");
                left.add(entry, &why, field.migration);
            }
            None => safe.push(field),
        }
    }
    let mut changed = Vec::new();
    let attempt = found.write(|object| {
        let (operations, in_the_way) = fields::set_back(&entry.of, &safe, object);
        changed = in_the_way;
        let is_wanted = object.uid() == entry.uid && !operations.is_empty();
        Ok(is_wanted.then(|| as_read(address(&entry.of).json_patch(operations.into()), object)))
    });
    if attempt.result? == Written::Gone {
        return Ok(Some("it has gone"));
    }
    if attempt.object.uid() != entry.uid {
        return Ok(Some(REPLACED));
    }
    for field in changed {
        left.add(entry, &fields::why_left(field), field.migration);
    }
    Ok(None)
}

/// Deletes an object that the run created, or says what stands in the way.
fn delete(
    entry: &Entry,
    found: Object,
    revision: &Revision,
    metadata: &Value,
) -> Result<Option<&'static str>, Error> {
    let obstacle = |object: &Object| {
        if object.uid() != entry.uid {
            Some(REPLACED)
        } else if revision.is_unedited(object, metadata) || object.is_terminating() {
            None
        } else {
            Some("the run created it, and it has changed since")
        }
    };
    let attempt = found.write(|object| {
        let is_wanted = obstacle(object).is_none() && !object.is_terminating();
        Ok(is_wanted.then(|| object.delete()))
    });
    if attempt.result? == Written::Gone {
        return Ok(None);
    }
    let obstacle = obstacle(&attempt.object);
    if obstacle.is_none() && !attempt.object.finalizers().is_empty() {
        let gone = address(&entry.of)
            .metadata_only()
            .gone([entry.uid.as_str()]);
        Wait::new(FINALIZING, [gone]).finish()?;
    }
    Ok(obstacle)
}

/// An aggregated API may ignore a stale version in a merge patch, so the patches here are JSON patches.
fn as_read(write: Write, object: &Value) -> Write {
    write
        .if_uid(object.uid())
        .if_version(object.resource_version())
}

/// No more of an object than the entry is about.
fn to_read(entry: &Entry) -> Objects {
    let Remedy::SetBack(fields) = &entry.remedy else {
        return address(&entry.of).metadata_only();
    };
    let pointers: Vec<String> = fields.iter().map(|field| pointer(&field.path)).collect();
    let fields: Vec<Field> = pointers.iter().map(|pointer| Field::at(pointer)).collect();
    address(&entry.of).keeping(&fields)
}

fn last_migration(entry: &Entry) -> Option<u32> {
    match &entry.remedy {
        Remedy::SetBack(fields) => fields.iter().filter_map(|field| field.migration).max(),
        Remedy::Delete { migration, .. } | Remedy::Leave { migration, .. } => *migration,
    }
}
