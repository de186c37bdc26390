//! Who owns which fields of an object, and when an apply conflicts with them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::json::items;
use windlass_contract::scope::Subresource;
use windlass_contract::write::Write;

use crate::store::apply::{GivenUp, merge};
use crate::store::field_set::{self, Difference, FieldSet};
use crate::store::schema::Schema;

/// The managers of an object, as the store keeps them.
#[derive(Clone, Debug, PartialEq)]
pub enum Ownership {
    /// `managedFields` as JSON. It is read only if the object is written, as most never are.
    Dumped(Arc<str>),
    Tracked(Arc<Managers>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Managers {
    pub(super) owners: BTreeMap<Manager, FieldSet>,
    /// The fields of an object that came without `managedFields`. They may be anybody's, so an
    /// apply neither conflicts over them nor removes them. It is `None` until an apply needs it.
    unknown: Option<FieldSet>,
}

/// One name counts as another manager for each way in which it writes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Manager {
    pub name: String,
    pub applies: bool,
    pub subresource: String,
}

impl Manager {
    pub(super) fn applying(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            applies: true,
            subresource: String::new(),
        }
    }

    fn of_entry(entry: &Value) -> Self {
        let text = |key: &str| entry[key].as_str().unwrap_or_default().to_owned();
        Self {
            name: text("manager"),
            applies: entry["operation"] == "Apply",
            subresource: text("subresource"),
        }
    }

    pub(super) fn of(write: &Write, applies: bool) -> Self {
        Self {
            name: write.manager().to_owned(),
            applies,
            subresource: write.to.subresource.map_or("", Subresource::name).into(),
        }
    }
}

impl Ownership {
    pub fn managers(&self) -> Managers {
        match self {
            Self::Dumped(json) => Managers::parse(&serde_json::from_str(json).unwrap_or_default()),
            Self::Tracked(managers) => Managers::clone(managers),
        }
    }
}

impl Managers {
    /// The managers of an object that is about to be created.
    pub fn none() -> Self {
        Self {
            owners: BTreeMap::new(),
            unknown: Some(FieldSet::new()),
        }
    }

    /// The managers of an object as a server has it.
    pub fn of(object: &Value) -> Self {
        Self::parse(&object["metadata"]["managedFields"])
    }

    fn parse(managed_fields: &Value) -> Self {
        if items(managed_fields).is_empty() {
            return Self::default();
        }
        let mut managers = Self::none();
        for entry in items(managed_fields) {
            let manager = Manager::of_entry(entry);
            let fields = field_set::parse(&entry["fieldsV1"]);
            managers.owners.entry(manager).or_default().extend(fields);
        }
        managers
    }

    /// These managers as `managedFields`. Those that are as they were `before` keep their entries.
    pub fn entries(&self, before: &Value, api_version: &str) -> Vec<Value> {
        let earlier = Self::parse(before);
        let is_unchanged =
            |manager: &Manager| earlier.owners.get(manager) == self.owners.get(manager);
        let kept = items(before)
            .iter()
            .filter(|entry| is_unchanged(&Manager::of_entry(entry)));
        let changed = self
            .owners
            .iter()
            .filter(|(manager, _)| !is_unchanged(manager));
        let entry = |(manager, owned): (&Manager, &FieldSet)| {
            json!({
                "manager": manager.name,
                "operation": if manager.applies { "Apply" } else { "Update" },
                "subresource": manager.subresource,
                "apiVersion": api_version,
                "fieldsType": "FieldsV1",
                "fieldsV1": field_set::tree(owned),
            })
        };
        kept.cloned().chain(changed.map(entry)).collect()
    }

    /// The object after an apply of `body`.
    pub(super) fn apply(
        &mut self,
        schema: Schema,
        current: &Value,
        body: &Value,
        write: &Write,
    ) -> EffectResult<Value> {
        if self.unknown.is_none() {
            let mut unknown = Difference::between(schema, &json!({}), current).set;
            unknown.retain(|field| !self.owners.values().any(|owned| owned.contains(field)));
            self.unknown = Some(unknown);
        }
        let manager = Manager::of(write, true);
        self.inherit(write);
        let earlier = self.owners.remove(&manager).unwrap_or_default();
        let applied = field_set::applied(schema, body);

        let mut next = current.clone();
        merge(schema, &mut next, body);
        let others = self.owners.values().chain(&self.unknown);
        let given_up = GivenUp {
            earlier: &earlier,
            owned: others.chain([&applied]).collect(),
        };
        given_up.remove_from(schema, &mut next);

        let difference = Difference::between(schema, current, &next);
        if !write.force {
            self.check_conflicts(&difference.set, write, current)?;
        }
        self.release(&difference);
        self.owners.insert(manager, applied);
        Ok(next)
    }

    /// Any other write takes over the fields that it changes.
    pub(super) fn update(&mut self, schema: Schema, before: &Value, after: &Value, write: &Write) {
        let difference = Difference::between(schema, before, after);
        self.release(&difference);
        if !difference.set.is_empty() {
            let owned = self.owners.entry(Manager::of(write, false)).or_default();
            owned.extend(difference.set);
        }
    }

    fn check_conflicts(
        &self,
        changed: &FieldSet,
        apply: &Write,
        object: &Value,
    ) -> EffectResult<()> {
        for (manager, owned) in &self.owners {
            if let Some(field) = changed.intersection(owned).next()
                && !self.gives_way(manager, apply, object)
            {
                return Err(Reason::Conflict.because(format_args!(
                    "another manager, {:?}, owns {}",
                    manager.name,
                    field_set::show(field)
                )));
            }
        }
        Ok(())
    }

    /// Takes the fields that have changed or gone from those who had them.
    fn release(&mut self, difference: &Difference) {
        for owned in self.owners.values_mut().chain(&mut self.unknown) {
            owned.retain(|it| !difference.set.contains(it) && !difference.removed.contains(it));
        }
        self.owners.retain(|_, owned| !owned.is_empty());
    }
}
