//! What each write of a recording did, worked out from the reads around it. `show` tells that, and an undo takes it
//! back.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::{Value, json};
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::EffectError;
use windlass_contract::json::{Path, leaves};
use windlass_contract::names::split_api_version;
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::{Scope, Subresource};
use windlass_contract::undo::{Held, Revision, set_by_clients};
use windlass_contract::write::{Action, Write};

use crate::event::Event;
use crate::object;
use crate::record::difference::Difference;
use crate::record::format::{Header, Line};
use crate::record::sight::{self, Sight};
use crate::redact::redactor::Redactor;
use crate::store::key::Key;

/// A write that landed, or may have.
pub struct Deed {
    /// The number of its effect.
    pub id: usize,
    pub kind: DeedKind,
    /// The object, at the version that the fields are of, and the subresource that was written to.
    pub to: Scope,
    /// Empty if no answer has shown it.
    pub uid: String,
    pub is_certain: bool,
    pub migration: Option<u32>,
    pub fields: Vec<Difference>,
    pub revision: Revision,
    /// The labels, annotations, owners and finalizers that it left, if its receipt shows them.
    pub metadata: Option<Value>,
    /// Whether the run had created the object, and someone else has edited it since the run's last write.
    pub follows_an_edit: bool,
    /// A hash of all that a created or a deleted object held beside its metadata and status, if that is known.
    pub content: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DeedKind {
    Created,
    Changed,
    Deleted,
}

/// Follows a recording line by line.
#[derive(Default)]
pub struct Deeds {
    done: Vec<Deed>,
    unanswered: BTreeMap<usize, (Effect, Option<u32>)>,
    migration: Option<u32>,
    /// What was last known of each object. `None` is one that is not there.
    known: HashMap<Key, Option<Packed>>,
    /// The last write to each object, until a read shows what the server made of it.
    unconfirmed: HashMap<Key, Unconfirmed>,
    /// For each object that the run has created, the place in `done` of the last write to it.
    created: HashMap<Key, usize>,
    /// The resources whose generation the server has been seen to count. On any other, it is a field like the rest.
    counted: HashSet<String>,
    /// For a recording that keeps its secrets.
    redactor: Option<Redactor>,
}

/// A run may list thousands of objects, and their text takes a tenth of the memory.
struct Packed {
    text: String,
    parts: Vec<Path>,
    is_scale: bool,
}

struct Unconfirmed {
    /// Its place in `done`.
    at: usize,
    /// For an apply to an object that was seen whole: that object, and the fields that the apply names.
    applied: Option<(Packed, Vec<Path>)>,
}

impl Deeds {
    pub fn new(header: &Header) -> Self {
        let redactor = header.keeps_secrets.then(|| {
            let mut redactor = Redactor::new(&header.secret_fields);
            redactor.call(&mut header.call.clone(), &header.secret_values);
            redactor
        });
        Self {
            redactor,
            ..Self::default()
        }
    }

    pub fn follow(&mut self, line: &Line<'_>) {
        match line {
            Line::Effect { id, request, .. } => {
                if let Some(redactor) = &mut self.redactor {
                    redactor.effect(request);
                }
                self.unanswered
                    .insert(*id, (Effect::clone(request), self.migration));
            }
            Line::Answer { id, value, .. } => self.answered(*id, Ok(value)),
            Line::Error { id, error, .. } => self.answered(*id, Err(error)),
            Line::Note {
                note: Event::Migration { number, .. },
                ..
            } => self.migration = Some(*number),
            _ => {}
        }
    }

    /// The deeds in the order of their effects, with no secret in them.
    pub fn finish(mut self) -> Vec<Deed> {
        for (id, (effect, migration)) in std::mem::take(&mut self.unanswered) {
            if let Effect::Write(write) = &effect {
                self.wrote(id, write, None, migration);
            }
        }
        if let Some(redactor) = &mut self.redactor {
            self.done.iter_mut().for_each(|deed| deed.redact(redactor));
        }
        self.done.sort_by_key(|deed| deed.id);
        self.done
    }

    fn answered(&mut self, id: usize, answer: Result<&Answer, &EffectError>) {
        let Some((effect, migration)) = self.unanswered.remove(&id) else {
            return;
        };
        // What was missing before a pause may have come since, and an apply has then not created it.
        if sight::is_a_pause(&effect) {
            self.known.retain(|_, known| known.is_some());
        }
        if let Some(key) = sight::missing(&effect, answer) {
            self.known.insert(key, None);
        }
        if let Ok(answer) = answer {
            if let Some(redactor) = &mut self.redactor {
                redactor.answer(&effect, answer);
            }
            for (key, sight) in Sight::all_in(&effect, answer) {
                self.saw(key, sight);
            }
        }
        match (&effect, answer) {
            (Effect::Write(write), Ok(Answer::Receipt(receipt))) => {
                self.wrote(id, write, Some(receipt), migration)
            }
            (Effect::Write(write), Err(error)) if error.uncertain => {
                self.wrote(id, write, None, migration)
            }
            _ => {}
        }
    }

    fn saw(&mut self, key: Key, mut sight: Sight) {
        if let Some(unconfirmed) = self.unconfirmed.remove(&key) {
            self.done[unconfirmed.at].confirm(&sight, unconfirmed.applied);
        }
        if let Some(Some(earlier)) = self.known.get(&key).map(unpacked)
            && earlier.is_of_same_version(&sight)
        {
            sight = sight.filled_from(earlier);
        }
        self.known.insert(key, Some(sight.into()));
    }

    /// A write with no receipt may have landed.
    fn wrote(&mut self, id: usize, write: &Write, receipt: Option<&Value>, migration: Option<u32>) {
        if write.only_looks() {
            return;
        }
        let key = Key::at(&write.to);
        let known = self.known.get(&key).map(unpacked);
        let kind = match (&write.action, &known) {
            (Action::Delete(_), _) => DeedKind::Deleted,
            (Action::Create(_), _) | (Action::Apply(_), Some(None)) => DeedKind::Created,
            _ => DeedKind::Changed,
        };
        let lost = match &known {
            Some(Some(seen)) if kind == DeedKind::Deleted && seen.is_whole() => {
                hash_of_content(&seen.object)
            }
            _ => None,
        };
        let before = match kind {
            DeedKind::Created => Sight::whole(json!({})),
            _ => known
                .flatten()
                .filter(|seen| is_of_written(seen, write, receipt))
                .unwrap_or_else(Sight::blank),
        };
        let (after, fields) = Difference::of_write(write, &before);
        let mut deed = Deed::new(id, kind, write, receipt.unwrap_or(&before.object));
        (deed.is_certain, deed.migration, deed.fields) = (receipt.is_some(), migration, fields);
        deed.follows_an_edit = self.was_edited(&key, &before.object);
        deed.content = match kind {
            DeedKind::Created => after.as_ref().and_then(hash_of_content),
            _ => lost,
        };
        self.unconfirmed.remove(&key);
        match receipt {
            Some(_) if kind == DeedKind::Deleted => _ = self.known.insert(key.clone(), None),
            Some(receipt) if receipt.resource_version() == before.object.resource_version() => {
                return;
            }
            Some(receipt) => self.landed(&mut deed, write, receipt, before, after),
            None => {}
        }
        if deed.is_certain && (kind == DeedKind::Created || self.created.contains_key(&key)) {
            self.created.insert(key, self.done.len());
        }
        self.done.push(deed);
    }

    /// Whether an object that the run has created is no longer as the run left it.
    fn was_edited(&self, key: &Key, seen: &Value) -> bool {
        let Some(last) = self.created.get(key).map(|at| &self.done[*at]) else {
            return false;
        };
        let metadata = last.metadata.as_ref().unwrap_or(&Value::Null);
        seen.uid() == last.uid && !last.revision.is_unedited(seen, metadata)
    }

    fn landed(
        &mut self,
        deed: &mut Deed,
        write: &Write,
        receipt: &Value,
        before: Sight,
        after: Option<Value>,
    ) {
        let parts = if after.is_some() {
            before.parts.clone()
        } else {
            Vec::new()
        };
        let after = after.unwrap_or_else(|| before.object.clone());
        let generation = |object: &Value| object["metadata"]["generation"].as_u64();
        let was_compared = before.object["metadata"].is_object() || deed.kind == DeedKind::Created;
        if was_compared && !before.is_scale && generation(receipt) > generation(&after) {
            self.counted.insert(write.to.resource.to_string());
        }
        deed.revision = Revision {
            version: receipt.resource_version().to_owned(),
            generation: generation(receipt).filter(|_| self.counted.contains(&*write.to.resource)),
        };
        deed.metadata =
            (write.to.subresource != Some(Subresource::Scale)).then(|| set_by_clients(receipt));

        let key = Key::at(&write.to);
        let moment = ["uid", "resourceVersion", "generation"]
            .map(|key| (key, receipt["metadata"][key].clone()));
        let now = Sight {
            object: object::merged(after, &json!({"metadata": Value::from_iter(moment)})),
            parts,
            is_scale: before.is_scale,
        };
        self.known.insert(key.clone(), Some(now.into()));
        let applied = match &write.action {
            Action::Apply(body) if deed.kind == DeedKind::Changed && before.is_whole() => Some((
                before.into(),
                leaves(body).into_iter().map(|(path, _)| path).collect(),
            )),
            _ => None,
        };
        let at = self.done.len();
        self.unconfirmed.insert(key, Unconfirmed { at, applied });
    }
}

impl Deed {
    /// `shown` is the receipt, or else what was seen of the object.
    fn new(id: usize, kind: DeedKind, write: &Write, shown: &Value) -> Self {
        let mut to = Scope {
            subresource: write.to.subresource,
            ..write.to.whole()
        };
        if shown.kind() != "Scale" && !shown.api_version().is_empty() {
            to.version = Some(split_api_version(shown.api_version()).1.to_owned().into());
        }
        Self {
            id,
            kind,
            to,
            uid: write.uid.clone().unwrap_or_else(|| shown.uid().to_owned()),
            is_certain: true,
            migration: None,
            fields: Vec::new(),
            revision: Revision::default(),
            metadata: None,
            follows_an_edit: false,
            content: None,
        }
    }

    /// Puts what the server stored in place of what was sent, as far as nobody else can have written since. Only that
    /// tells what an apply has removed, and how it has merged a list.
    fn confirm(&mut self, later: &Sight, applied: Option<(Packed, Vec<Path>)>) {
        let is_scale = self.to.subresource == Some(Subresource::Scale);
        if self.kind != DeedKind::Changed
            || later.object.uid() != self.uid
            || later.is_scale != is_scale
        {
            return;
        }
        let revision = &self.revision;
        let is_confirmed =
            |path: &Path| later.shows(path) && revision.vouches_for(&later.object, path);
        match applied {
            Some((before, named)) if later.is_whole() => {
                let mut stored = Difference::between(&before.unpack().object, &later.object);
                let is_its_own = |it: &Difference| {
                    it.new == Held::Nothing || named.iter().any(|path| it.overlaps(path))
                };
                stored.retain(|it| is_confirmed(&it.path) && is_its_own(it));
                self.fields.retain(|it| !is_confirmed(&it.path));
                self.fields.extend(stored);
            }
            _ => {
                for field in self.fields.iter_mut().filter(|it| is_confirmed(&it.path)) {
                    field.new = Held::at(&later.object, &field.path);
                }
                self.fields.retain(|it| it.old.as_ref() != Some(&it.new));
            }
        }
    }

    fn redact(&mut self, redactor: &mut Redactor) {
        for Difference { path, old, new } in &mut self.fields {
            for held in old.iter_mut().chain([new]) {
                let mut object = json!({});
                held.put(&mut object, path);
                redactor.for_diff(&self.to.resource, &mut object);
                *held = Held::at(&object, path);
            }
        }
        if let Some(metadata) = &mut self.metadata {
            let mut object = json!({"metadata": metadata});
            redactor.for_diff(&self.to.resource, &mut object);
            *metadata = object["metadata"].take();
        }
    }
}

/// Whether a sight has the old values of a write: it is of the same object, in the same form.
fn is_of_written(seen: &Sight, write: &Write, receipt: Option<&Value>) -> bool {
    let is_to_scale = write.to.subresource == Some(Subresource::Scale);
    let is_same_object = receipt.is_none_or(|receipt| receipt.uid() == seen.object.uid());
    let version = seen.object.api_version();
    let is_same_form = if is_to_scale {
        // A custom resource may have its replicas anywhere.
        seen.object["spec"]["replicas"].is_u64()
    } else {
        !seen.is_scale
            && receipt.is_none_or(|receipt| version.is_empty() || version == receipt.api_version())
    };
    is_same_object && is_same_form
}

/// An object with no content is a copy of nothing.
fn hash_of_content(object: &Value) -> Option<u64> {
    let mut content = object.as_object()?.clone();
    content.retain(|key, value| {
        !matches!(key.as_str(), "apiVersion" | "metadata" | "status" | "kind")
            && !object::is_blank(value)
    });
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    (!content.is_empty()).then(|| hasher.hash_one(content))
}

fn unpacked(known: &Option<Packed>) -> Option<Sight> {
    known.as_ref().map(Packed::unpack)
}

impl Packed {
    fn unpack(&self) -> Sight {
        Sight {
            object: serde_json::from_str(&self.text).unwrap_or_default(),
            parts: self.parts.clone(),
            is_scale: self.is_scale,
        }
    }
}

impl From<Sight> for Packed {
    fn from(
        Sight {
            object,
            parts,
            is_scale,
        }: Sight,
    ) -> Self {
        let text = object.to_string();
        Self {
            text,
            parts,
            is_scale,
        }
    }
}
