//! The cluster of a recording: each object as the run first saw it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;
use windlass_contract::answer::{Answer, Api};
use windlass_contract::effect::Effect;
use windlass_contract::error::EffectError;
use windlass_contract::write::Action;

use crate::error::Error;
use crate::record::format::Line;
use crate::record::reader::Reader;
use crate::record::sight::{self, Sight};
use crate::store::key::Key;

#[derive(Default)]
pub struct FirstSeen {
    /// What discovery told. A kind may be installed and have no objects, and its plural may not be the usual one.
    pub apis: Vec<Api>,
    sights: BTreeMap<Key, Sight>,
    /// The objects that no later read shows as they were: the run has written to them, or found them missing.
    settled: HashSet<Key>,
}

/// Whether a file begins as a recording does. A pipe could not be read again, so it is taken for none.
pub fn is_recording(path: &Path) -> bool {
    let mut start = Vec::new();
    if !path.is_file()
        || File::open(path)
            .and_then(|file| file.take(32).read_to_end(&mut start))
            .is_err()
    {
        return false;
    }
    let (start, _) = encoding_rs::UTF_8.decode_with_bom_removal(&start);
    start.replace(' ', "").starts_with(r#"{"header":{"#)
}

impl FirstSeen {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let mut reader = Reader::open(path)?;
        reader.whole_header()?;
        let mut seen = Self::default();
        let mut unanswered = HashMap::new();
        while let Some(line) = reader.next_line()? {
            let (id, answer) = match line {
                Line::Effect { id, request, .. } => {
                    unanswered.insert(id, request.into_owned());
                    continue;
                }
                Line::Answer { id, value, .. } => (id, Ok(value.into_owned())),
                Line::Error { id, error, .. } => (id, Err(error)),
                _ => continue,
            };
            if let Some(effect) = unanswered.remove(&id) {
                seen.answered(&effect, answer.as_ref());
            }
        }
        Ok(seen)
    }

    pub fn objects(self) -> impl Iterator<Item = Value> {
        self.sights.into_values().map(|sight| sight.object)
    }

    fn answered(&mut self, effect: &Effect, answer: Result<&Answer, &EffectError>) {
        self.settled.extend(sight::missing(effect, answer));
        let Ok(answer) = answer else {
            return;
        };
        for (key, sight) in Sight::all_in(effect, answer) {
            self.saw(key, sight);
        }
        match (effect, answer) {
            (_, Answer::Api(api)) => self.apis.push(api.clone()),
            (Effect::Write(write), Answer::Receipt(receipt)) if !write.only_looks() => {
                let key = Key::at(&write.to);
                // An object that was patched or deleted unread was there, at least.
                let was_there = !matches!(write.action, Action::Create(_) | Action::Apply(_));
                if was_there && write.to.subresource.is_none() && !self.sights.contains_key(&key) {
                    self.saw(key.clone(), Sight::whole(receipt.clone()));
                }
                self.settled.insert(key);
            }
            _ => {}
        }
    }

    fn saw(&mut self, key: Key, mut sight: Sight) {
        if self.settled.contains(&key) {
            return;
        }
        if sight.is_scale {
            let Some(api) = self.apis.iter().find(|api| api.resource == *key.resource) else {
                return;
            };
            sight.object["apiVersion"] = api.api_version().into();
            sight.object["kind"] = api.kind.as_str().into();
        }
        let first = match self.sights.remove(&key) {
            Some(first) => first.filled_from(sight),
            None => sight,
        };
        self.sights.insert(key, first);
    }
}
