//! How the objects that a run leaves differ from those that it should have left.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use windlass_contract::json::Path;
use windlass_contract::results;
use windlass_core::object;
use windlass_core::redact::redactor::Redactor;
use windlass_core::store::change::Change;
use windlass_core::store::key::Key;
use windlass_core::store::objects::Store;

/// The objects that one finding shows.
const SHOWN: usize = 3;

/// A field, as the pointer to its map and its key.
pub type Field = (&'static str, &'static str);

/// It counts the writes so far, as `generation` does.
const OBSERVED_GENERATION: Field = ("/status", "observedGeneration");

/// It holds the time at which a helper ran.
const RESULTS: Field = ("/metadata/annotations", results::ANNOTATION);

/// A restart is meant to happen on every run.
pub const RESTARTED_AT: Field = (
    "/spec/template/metadata/annotations",
    "kubectl.kubernetes.io/restartedAt",
);

/// What a comparison leaves out.
#[derive(Clone, Default)]
pub struct Ignoring {
    pub objects: BTreeSet<Key>,
    pub field: Option<Field>,
}

impl Ignoring {
    pub fn objects(objects: &BTreeSet<Key>) -> Self {
        Self {
            objects: objects.clone(),
            field: None,
        }
    }

    /// The objects that are as in none of the references, as changes from the first.
    pub fn differences(&self, found: &Store, references: &[&Store]) -> Vec<Change> {
        let Some((first, others)) = references.split_first() else {
            return Vec::new();
        };
        let missing = first.iter().filter(|(key, _)| found.object(key).is_none());
        let mut changes = Vec::new();
        for (key, _) in missing.chain(found.iter()) {
            if !self.objects.contains(key)
                && let Some(change) = self.change(key, first, found)
                && others
                    .iter()
                    .all(|other| self.change(key, other, found).is_some())
            {
                changes.push(change);
            }
        }
        changes
    }

    fn change(&self, key: &Key, expected: &Store, found: &Store) -> Option<Change> {
        let sides = [expected.object(key), found.object(key)];
        if sides[0].map(std::ptr::from_ref) == sides[1].map(std::ptr::from_ref)
            || sides[0] == sides[1]
        {
            return None;
        }
        let [expected, found] = sides.map(|side| side.map(|object| self.compared(object).into()));
        Change::between(key, expected, found)
    }

    fn compared(&self, object: &Value) -> Value {
        let mut object = object.clone();
        for (map, key) in self.field.into_iter().chain([OBSERVED_GENERATION, RESULTS]) {
            object::remove(&mut object, map, key);
        }
        object
    }
}

/// Every scalar and every list, also those within lists.
pub fn fields_of(object: &Value) -> BTreeMap<Path, &Value> {
    let mut fields = BTreeMap::new();
    add_fields(object, &mut Vec::new(), &mut fields);
    fields
}

fn add_fields<'a>(value: &'a Value, path: &mut Path, fields: &mut BTreeMap<Path, &'a Value>) {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(map) => map.iter().map(|(key, it)| (key.clone(), it)).collect(),
        Value::Array(list) => (0..).map(|at: usize| at.to_string()).zip(list).collect(),
        _ => Vec::new(),
    };
    if !value.is_object() {
        fields.insert(path.clone(), value);
    }
    for (key, child) in children {
        path.push(key);
        add_fields(child, path, fields);
        path.pop();
    }
}

pub fn show(changes: Vec<Change>, mut redactor: Redactor) -> String {
    let more = (changes.len() > SHOWN).then(|| format!("and {} more\n", changes.len() - SHOWN));
    let shown = changes
        .into_iter()
        .take(SHOWN)
        .map(|change| change.against_expected(&mut redactor));
    shown.chain(more).collect()
}
