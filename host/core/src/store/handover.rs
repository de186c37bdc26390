//! Which fields a hook takes from other managers, and which it gives up. A live cluster and the store both keep these
//! rules.
//!
//! Helm 4 applies server-side, and fails on a field that another manager owns. So on an object of its own release, a
//! hook ends each write owning nothing. Its next apply must still remove what it no longer sets, so its fields are
//! *parked*: their entry in `managedFields` lists them below a field that no object has, where they conflict with
//! nobody.

use serde_json::Value;
use windlass_contract::author::Author;
use windlass_contract::helm::RELEASE_NAME;
use windlass_contract::object::LAST_APPLIED;
use windlass_contract::write::{Action, Write};

use crate::store::field_set::{Field, FieldSet, reaches};
use crate::store::managers::{Manager, Managers};

/// What the name of a manager with parked fields ends in.
const PARKED: &str = ":parked";

/// The field that parked fields are listed below.
const PARKING: &str = "f:windlass.dev/parked";

impl Managers {
    /// Gives an apply's manager the fields that it removes if it leaves them out: those that it has parked, and for a
    /// whole object, those of `kubectl apply` and of the manager that hooks once shared. Returns whether there were any.
    pub fn inherit(&mut self, apply: &Write) -> bool {
        let Some(author) = apply
            .author
            .as_deref()
            .filter(|_| apply.to.subresource.is_none())
        else {
            return false;
        };
        let own = Manager::of(apply, true);
        let mut next = self.clone();
        // The other hooks' fields must have owners meanwhile, or they could go with the map that holds them.
        next.unpark(author);
        if author.applies_whole_objects {
            let shared = Manager::applying(apply.shared_manager());
            let is_predecessor = |manager: &Manager, owned: &mut FieldSet| {
                *manager == shared || is_client_side_apply(manager, owned)
            };
            let taken = next.owners.extract_if(.., is_predecessor);
            let fields = taken.flat_map(|(_, owned)| owned).collect();
            next.add(own.clone(), fields);
        }
        let has_inherited = next.owners.get(&own) != self.owners.get(&own);
        if has_inherited {
            *self = next;
        }
        has_inherited
    }

    /// Whether an apply may change a field of `object` that this manager owns, without being forced.
    pub fn gives_way(&self, manager: &Manager, apply: &Write, object: &Value) -> bool {
        let Some(author) = &apply.author else {
            return false;
        };
        let is_helm = || {
            let mark = annotation(RELEASE_NAME);
            let owns_the_mark = |owned: &FieldSet| owned.contains(&mark);
            author.is_of_its_release(object) && self.owners.get(manager).is_some_and(owns_the_mark)
        };
        let is_a_hooks = author.manager.is_some() || apply.manager.is_none();
        (is_a_hooks && manager.applies && author.is_kin(&manager.name))
            || (apply.manager.is_none() && manager.name == "kubectl-client-side-apply")
            || (author.applies_whole_objects && is_helm())
    }

    /// Puts the managers in order after a write has left `object` as it is.
    pub fn settle(&mut self, write: &Write, object: &Value) {
        let Some(author) = &write.author else {
            return;
        };
        if matches!(write.action, Action::Apply(_)) && write.to.subresource.is_none() {
            self.supersede(write);
        }
        self.step_back(author, object);
    }

    /// Leaves no manager of windlass's on an object of the author's release, but those of parked fields and of its
    /// status, which Helm does not apply.
    pub fn step_back(&mut self, author: &Author, object: &Value) {
        if !author.is_of_its_release(object) {
            return;
        }
        let is_in_the_way = |manager: &Manager, _: &mut FieldSet| {
            author.is_kin(&manager.name)
                && !manager.name.ends_with(PARKED)
                && manager.subresource != "status"
        };
        let in_the_way: Vec<_> = self.owners.extract_if(.., is_in_the_way).collect();
        for (manager, mut fields) in in_the_way {
            if manager.applies && manager.subresource.is_empty() {
                self.add(parked_manager(&manager.name), parked(&fields));
                continue;
            }
            // What was patched is no longer the applier's to remove.
            self.take_from(|_| true, &parked(&fields));
            // Nothing removes a patched field but an apply that drops a map in which nobody else owns anything.
            fields.retain(|field| !self.is_anything_owned_beside(field));
            self.add(
                parked_manager(&format!("{}patches", author.prefix)),
                parked(&fields),
            );
        }
    }

    /// What an apply has set replaces what its manager had parked. The shared manager loses those fields too, or the
    /// hook could never remove them.
    fn supersede(&mut self, apply: &Write) {
        self.owners.remove(&parked_manager(apply.manager()));
        let shared = apply.shared_manager();
        if shared == apply.manager() {
            return;
        }
        let applied = self.owners.get(&Manager::of(apply, true));
        let applied = applied.cloned().unwrap_or_default();
        self.take_from(|it| *it == Manager::applying(shared), &applied);
        self.take_from(|it| *it == parked_manager(shared), &parked(&applied));
    }

    fn unpark(&mut self, author: &Author) {
        for (mut manager, mut fields) in std::mem::take(&mut self.owners) {
            if let Some(name) = manager.name.strip_suffix(PARKED)
                && author.is_kin(name)
            {
                manager = Manager::applying(name);
                let below =
                    |field: Field| Some(field.strip_prefix(&[PARKING.to_owned()])?.to_vec());
                fields = fields.into_iter().filter_map(below).collect();
            }
            self.add(manager, fields);
        }
    }

    fn is_anything_owned_beside(&self, field: &Field) -> bool {
        let parent = field[..field.len() - 1].to_vec();
        self.owners.values().any(|owned| reaches(owned, &parent))
    }

    fn add(&mut self, manager: Manager, fields: FieldSet) {
        if !fields.is_empty() {
            self.owners.entry(manager).or_default().extend(fields);
        }
    }

    fn take_from(&mut self, is_loser: impl Fn(&Manager) -> bool, fields: &FieldSet) {
        self.owners.retain(|manager, owned| {
            if is_loser(manager) {
                owned.retain(|field| !fields.contains(field));
            }
            !owned.is_empty()
        });
    }
}

fn parked_manager(name: &str) -> Manager {
    Manager::applying(&format!("{name}{PARKED}"))
}

fn parked(fields: &FieldSet) -> FieldSet {
    let park = |field: &Field| [&[PARKING.to_owned()], field.as_slice()].concat();
    fields.iter().map(park).collect()
}

/// Client-side `kubectl apply` is known by the annotation that it writes.
fn is_client_side_apply(manager: &Manager, owned: &FieldSet) -> bool {
    !manager.applies && manager.subresource.is_empty() && reaches(owned, &annotation(LAST_APPLIED))
}

fn annotation(key: &str) -> Field {
    ["metadata", "annotations", key]
        .map(|key| format!("f:{key}"))
        .to_vec()
}
