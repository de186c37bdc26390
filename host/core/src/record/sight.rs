//! What a recorded run has seen of an object. A read may show only a part of it.

use serde_json::{Value, json};
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectError, Reason};
use windlass_contract::json::Path;
use windlass_contract::local::Local;
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::{Scope, Subresource};

use crate::object;
use crate::store::key::Key;

#[derive(Clone)]
pub struct Sight {
    pub object: Value,
    /// The fields that it shows whole. The empty path is the object itself.
    pub parts: Vec<Path>,
    /// Whether it is of the object's scale, which has no more in common with the object than its replicas.
    pub is_scale: bool,
}

impl Sight {
    /// What the answer to a read or a wait shows of each object.
    pub fn all_in<'a>(
        effect: &'a Effect,
        answer: &'a Answer,
    ) -> impl Iterator<Item = (Key, Self)> + 'a {
        let shows_objects = match effect {
            Effect::Write(write) => write.only_looks(),
            Effect::Wait(wait) => !wait.brief,
            _ => true,
        };
        let each_scope = effect.scopes().into_iter().zip(answer.objects());
        each_scope
            .filter(move |_| shows_objects)
            .flat_map(|(scope, objects)| {
                let objects = objects
                    .iter()
                    .filter(|object| object["metadata"].is_object());
                objects.map(|object| (Key::of(&scope.resource, object), Self::new(scope, object)))
            })
    }

    pub fn whole(object: Value) -> Self {
        Self {
            object,
            parts: vec![Path::new()],
            is_scale: false,
        }
    }

    /// A sight that shows nothing.
    pub fn blank() -> Self {
        Self {
            parts: Vec::new(),
            ..Self::whole(json!({}))
        }
    }

    pub fn is_whole(&self) -> bool {
        self.parts.contains(&Path::new())
    }

    /// Whether it shows all of a field. A map on the way to a part is shown too, if it is missing.
    pub fn shows(&self, path: &[String]) -> bool {
        let is_missing = || object::at(&self.object, path).is_null();
        (self.parts.iter())
            .any(|part| path.starts_with(part) || (part.starts_with(path) && is_missing()))
    }

    /// Whether both are of one version of the object.
    pub fn is_of_same_version(&self, other: &Self) -> bool {
        self.object.resource_version() == other.object.resource_version()
    }

    /// This sight, with what `other` shows besides.
    pub fn filled_from(self, other: Self) -> Self {
        if self.is_whole() || other.is_scale {
            return self;
        }
        if self.is_scale {
            return other;
        }
        let mut object = object::merged(other.object, &self.object);
        object["metadata"] = self.object["metadata"].clone();
        Self {
            object,
            parts: [self.parts, other.parts].concat(),
            is_scale: false,
        }
    }

    fn new(scope: &Scope, object: &Value) -> Self {
        let mut sight = Self::whole(object.clone());
        object::remove(&mut sight.object, "/metadata", "managedFields");
        if scope.subresource == Some(Subresource::Scale) {
            // A scale leaves a zero out.
            let replicas = object["spec"]["replicas"].as_u64().unwrap_or(0);
            sight.object["spec"] = json!({"replicas": replicas});
            sight.parts = vec![vec!["spec".into(), "replicas".into()]];
            sight.is_scale = true;
        } else if scope.metadata_only || scope.keep.is_some() {
            sight.parts = vec![vec!["metadata".into()]];
            let kept = scope.keep.iter().flatten().filter(|_| !scope.metadata_only);
            sight.parts.extend(kept.cloned());
        }
        sight
    }
}

/// The object that an effect has found to be missing.
pub fn missing(effect: &Effect, answer: Result<&Answer, &EffectError>) -> Option<Key> {
    let is_missing = match (effect, answer) {
        (Effect::Get(_) | Effect::Write(_), Err(error)) => error.reason == Reason::NotFound,
        (Effect::List { of, .. }, Ok(Answer::Page(page))) => {
            of.name.is_some() && of.labels.is_none() && of.fields.is_none() && page.items.is_empty()
        }
        _ => false,
    };
    is_missing.then(|| Key::at(effect.scopes()[0]))
}

/// Whether an effect lets time pass, after which what was read may be stale.
pub fn is_a_pause(effect: &Effect) -> bool {
    matches!(
        effect,
        Effect::Wait(_) | Effect::Probe(_) | Effect::Local(Local::Sleep { .. })
    )
}
