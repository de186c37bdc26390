//! From what a run did to the plan that takes it back.
//!
//! All writes to one field count as one, from its first value to its last. So a field that is back already is known for
//! that when an undo is repeated.

use std::collections::{BTreeMap, HashMap, VecDeque};

use serde_json::{Value, json};
use windlass_contract::json::{Path, items};
use windlass_contract::scope::{Scope, Subresource};
use windlass_contract::undo::{Entry, Field, Held, Ledger, Plan, Remedy, Revision, field_name};

use crate::object::CRDS;
use crate::record::deeds::{Deed, DeedKind};
use crate::record::difference::Difference;
use crate::redact::placeholder::is_redacted;
use crate::store::key::Key;

/// What would take data with it that no recording holds.
const NEVER_DELETED: [(&str, &str); 4] = [
    ("secrets", "a Secret"),
    ("persistentvolumeclaims", "a claim"),
    ("namespaces", "a namespace"),
    (CRDS, "a CRD"),
];

/// `ledger` is the ConfigMap of a run of migrations.
pub fn plan(deeds: Vec<Deed>, ledger: Option<&Key>) -> Plan {
    let (stamps, deeds): (Vec<Deed>, Vec<Deed>) = deeds
        .into_iter()
        .partition(|deed| Some(&Key::at(&deed.to)) == ledger);
    let ledger = ledger_in(&stamps);
    let mut objects: HashMap<Key, Touched> = HashMap::new();
    for mut deed in deeds {
        deed.migration
            .take_if(|number| ledger.as_ref().is_none_or(|ledger| *number >= ledger.to));
        objects.entry(Key::at(&deed.to)).or_default().add(deed);
    }
    let mut objects: Vec<Touched> = objects.into_values().collect();
    objects.sort_by_key(|object| std::cmp::Reverse(object.place));
    keep_last_copies(&mut objects);
    let objects = dependents_first(objects);
    Plan {
        entries: objects.into_iter().flat_map(Touched::entries).collect(),
        ledger,
        hidden: Vec::new(),
    }
}

/// To rename an object is to create a copy and delete the original. The copy is then all that is left of it.
fn keep_last_copies(objects: &mut [Touched]) {
    let deleted = objects
        .iter()
        .filter(|it| matches!(it.fate, Fate::Deleted { .. }));
    let originals: HashMap<_, _> = deleted
        .filter_map(|it| Some(((it.of.resource.clone(), it.content?), it.of.to_string())))
        .collect();
    for object in objects.iter_mut().filter(|it| it.fate == Fate::Created) {
        let content = object
            .content
            .map(|hash| (object.of.resource.clone(), hash));
        if let Some(original) = content.and_then(|content| originals.get(&content)) {
            object.why_kept = Some(format!(
                "it is the only copy of {original}, which the run deleted"
            ));
        }
    }
}

/// A deleted owner takes its dependents with it, so one that the run created waits until they have had their turn.
/// All else keeps its order.
fn dependents_first(objects: Vec<Touched>) -> Vec<Touched> {
    let mut dependents: HashMap<String, usize> = HashMap::new();
    for owner in objects.iter().flat_map(Touched::owners) {
        *dependents.entry(owner).or_default() += 1;
    }
    let mut waiting = BTreeMap::new();
    let mut ordered = Vec::new();
    let mut queue = VecDeque::from(objects);
    while let Some(object) = queue.pop_front() {
        let is_needed = dependents.get(&object.uid).is_some_and(|count| *count > 0);
        if object.fate == Fate::Created && is_needed && !waiting.contains_key(&object.uid) {
            waiting.insert(object.uid.clone(), object);
            continue;
        }
        for owner in object.owners() {
            if let Some(released) = waiting.remove(&owner) {
                queue.push_front(released);
            }
            dependents.entry(owner).and_modify(|count| *count -= 1);
        }
        ordered.push(object);
    }
    // Those that own each other go together, whichever is first.
    ordered.extend(waiting.into_values());
    ordered
}

fn ledger_in(writes: &[Deed]) -> Option<Ledger> {
    let number = |held: &Held| held.value()?.as_str()?.trim().parse::<u32>().ok();
    let mut stamps = writes.iter().filter_map(|deed| {
        let mut fields = deed.fields.iter().flat_map(Difference::in_detail);
        let version = fields.find(|field| field.path.len() == 2 && field.path[0] == "data")?;
        Some((deed, number(&version.new)?, version))
    });
    let (first, to, version) = stamps.next()?;
    let is_new = first.kind == DeedKind::Created;
    let mut uids = writes.iter().map(|deed| &deed.uid);
    Some(Ledger {
        of: first.to.clone(),
        uid: uids.find(|uid| !uid.is_empty()).cloned(),
        from: if is_new {
            first.migration.unwrap_or(to)
        } else {
            number(version.old.as_ref()?)?
        },
        to: stamps.next_back().map_or(to, |(_, last, _)| last),
        key: version.path[1].clone(),
        is_new,
    })
}

/// All that a run did under one name.
#[derive(Default)]
struct Touched {
    of: Scope,
    uid: String,
    /// The number of the effect by which it takes its turn.
    place: usize,
    migration: Option<u32>,
    fate: Fate,
    revision: Revision,
    metadata: Value,
    fields: BTreeMap<Path, Written>,
    /// The hash of what it held when the run created or deleted it.
    content: Option<u64>,
    /// Why it stays, although the run created it.
    why_kept: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Fate {
    #[default]
    Changed,
    Created,
    CreatedAndDeleted,
    /// The object that the run found is lost, whatever has its name now.
    Deleted {
        is_certain: bool,
    },
}

/// All that a run did to one field.
struct Written {
    old: Held,
    wrote: Vec<Held>,
    /// Why it cannot be set back.
    obstacle: Option<&'static str>,
    through: Option<Subresource>,
    revision: Revision,
    migration: Option<u32>,
}

impl Touched {
    fn add(&mut self, deed: Deed) {
        let is_certain = deed.is_certain;
        self.fate = match (self.fate, deed.kind) {
            (Fate::Deleted { is_certain: false } | Fate::Changed, DeedKind::Deleted) => {
                Fate::Deleted { is_certain }
            }
            (Fate::Created, DeedKind::Deleted) if is_certain => Fate::CreatedAndDeleted,
            (Fate::Changed | Fate::CreatedAndDeleted, DeedKind::Created) => Fate::Created,
            (Fate::CreatedAndDeleted, DeedKind::Changed) => Fate::Changed,
            (fate, _) => fate,
        };
        if self.fate != Fate::Created || deed.kind == DeedKind::Created {
            self.place = deed.id;
        }
        self.content = self.content.or(deed.content);
        if deed.follows_an_edit {
            self.why_kept =
                Some("the run created it, and someone else changed it during the run".into());
        }
        self.migration = self.migration.max(deed.migration);
        if !deed.uid.is_empty() && deed.uid != self.uid {
            // What the run did to an earlier object of this name has gone with that.
            if !self.uid.is_empty() {
                self.fields.clear();
                if (self.fate, deed.kind) == (Fate::Created, DeedKind::Changed) {
                    self.fate = Fate::Changed;
                }
            }
            self.uid.clone_from(&deed.uid);
        }
        if self.of.version.is_none() {
            self.of = deed.to.whole();
        }
        if self.fate == Fate::Changed {
            deed.fields
                .iter()
                .for_each(|field| self.add_field(field, &deed));
        }
        if is_certain {
            self.revision = deed.revision;
            self.metadata = deed.metadata.unwrap_or(self.metadata.take());
        }
    }

    fn add_field(&mut self, field: &Difference, deed: &Deed) {
        let obstacle = match field.old {
            _ if field.is_secret(&deed.to.resource) => {
                Some("holds a secret value, which an undo does not set back")
            }
            None => Some("was not read before the run wrote it"),
            Some(_) if deed.to.version != self.of.version && deed.to.subresource.is_none() => {
                Some("was written at another API version than the rest")
            }
            Some(_) => None,
        };
        let mut later = Written {
            old: field.old.clone().unwrap_or(Held::Nothing),
            wrote: vec![field.new.clone()],
            obstacle,
            through: deed.to.subresource,
            revision: deed.revision.clone(),
            migration: deed.migration,
        };
        let above =
            (1..=field.path.len()).find(|depth| self.fields.contains_key(&field.path[..*depth]));
        if let Some(depth) = above {
            let (path, below) = field.path.split_at(depth);
            if let Some(earlier) = self.fields.get_mut(path) {
                earlier.go_on(below, later, deed.is_certain);
            }
            return;
        }
        if !deed.is_certain {
            later.wrote.insert(0, later.old.clone());
        }
        let from_here = self
            .fields
            .range(field.path.clone()..)
            .map(|(path, _)| path);
        let within: Vec<Path> = from_here
            .take_while(|path| path.starts_with(&field.path))
            .cloned()
            .collect();
        for (path, earlier) in within
            .iter()
            .filter_map(|path| self.fields.remove_entry(path))
        {
            later.old = with(&later.old, &path[field.path.len()..], &earlier.old);
            later.obstacle = earlier.obstacle.or(later.obstacle);
            later.migration = later.migration.max(earlier.migration);
        }
        self.fields.insert(field.path.clone(), later);
    }

    /// The uids of the owners that the run left it with.
    fn owners(&self) -> Vec<String> {
        let owners = items(&self.metadata["ownerReferences"]).iter();
        owners
            .filter_map(|owner| Some(owner["uid"].as_str()?.to_owned()))
            .collect()
    }

    fn entries(self) -> Vec<Entry> {
        let entry = |subresource, remedy| Entry {
            of: Scope {
                subresource,
                ..self.of.clone()
            },
            uid: self.uid.clone(),
            owners: self.owners(),
            remedy,
        };
        let leave = |why: String, migration| entry(None, Remedy::Leave { why, migration });
        let kept = NEVER_DELETED
            .iter()
            .find(|(resource, _)| *resource == self.of.resource);
        let why = match (self.fate, kept) {
            (Fate::CreatedAndDeleted, _) => return Vec::new(),
            _ if self.of.name.as_deref().is_some_and(is_redacted) => {
                "its name holds a secret value".to_owned()
            }
            (Fate::Deleted { is_certain: true }, _) => "the run deleted it".to_owned(),
            (Fate::Deleted { is_certain: false }, _) => "the run may have deleted it".to_owned(),
            (Fate::Created, _) if self.uid.is_empty() => {
                "the run may have created it, and got no answer".to_owned()
            }
            (Fate::Created, Some((_, noun))) => {
                format!("the run created it, and an undo never deletes {noun}")
            }
            (Fate::Created, None) if let Some(why) = &self.why_kept => why.clone(),
            (Fate::Created, None) => {
                let (revision, left) = (self.revision.clone(), self.metadata.clone());
                return vec![entry(
                    None,
                    Remedy::Delete {
                        revision,
                        left,
                        migration: self.migration,
                    },
                )];
            }
            (Fate::Changed, _) => {
                let mut entries = Vec::new();
                for (path, written) in &self.fields {
                    let why = |obstacle| format!("{} {obstacle}", field_name(path));
                    entries.extend(
                        written
                            .obstacle
                            .map(|obstacle| leave(why(obstacle), written.migration)),
                    );
                }
                // The object comes first, while its generation can still vouch for its fields.
                for through in [None, Some(Subresource::Scale), Some(Subresource::Status)] {
                    let fields = self
                        .fields
                        .iter()
                        .filter(|(_, written)| written.through == through);
                    let fields: Vec<Field> = fields
                        .filter_map(|(path, written)| written.to_set_back(path))
                        .collect();
                    entries.extend(
                        (!fields.is_empty()).then(|| entry(through, Remedy::SetBack(fields))),
                    );
                }
                return entries;
            }
        };
        vec![leave(why, self.migration)]
    }
}

impl Written {
    /// Adds a later write to the same field, or to one that lies `below` it.
    fn go_on(&mut self, below: &[String], later: Self, is_certain: bool) {
        let was_as_left = self
            .wrote
            .iter()
            .any(|wrote| inside(wrote, below) == later.old);
        let obstacle = match later.obstacle {
            None if !was_as_left => {
                Some("was changed by someone else between two writes of the run")
            }
            other => other,
        };
        self.obstacle = self.obstacle.or(obstacle);
        let next: Vec<Held> = self
            .wrote
            .iter()
            .map(|wrote| with(wrote, below, &later.wrote[0]))
            .collect();
        if is_certain {
            self.wrote.clear();
        }
        for held in next {
            if !self.wrote.contains(&held) {
                self.wrote.push(held);
            }
        }
        // A later moment does not vouch for the rest of the field.
        self.revision = if below.is_empty() {
            later.revision
        } else {
            Revision::default()
        };
        self.migration = self.migration.max(later.migration);
    }

    fn to_set_back(&self, path: &Path) -> Option<Field> {
        let has_changed = self.wrote.iter().any(|wrote| *wrote != self.old);
        (has_changed && self.obstacle.is_none()).then(|| Field {
            path: path.clone(),
            old: self.old.clone(),
            wrote: self.wrote.clone(),
            revision: self.revision.clone(),
            migration: self.migration,
        })
    }
}

fn inside(outer: &Held, path: &[String]) -> Held {
    outer
        .value()
        .map_or(Held::Nothing, |value| Held::at(value, path))
}

/// `outer`, with `inner` at `path` within it.
fn with(outer: &Held, path: &[String], inner: &Held) -> Held {
    if path.is_empty() {
        return inner.clone();
    }
    if (outer, inner) == (&Held::Nothing, &Held::Nothing) {
        return Held::Nothing;
    }
    let mut value = outer.value().cloned().unwrap_or(json!({}));
    inner.put(&mut value, path);
    Held::Value(value)
}
