//! Where the recordings of earlier releases differ from what the same run asks for now.

use std::borrow::Cow;

use serde_json::{Value, json};
use windlass_contract::answer::Answer;
use windlass_contract::argo;
use windlass_contract::effect::Effect;
use windlass_contract::helm::RESOURCE_POLICY;
use windlass_contract::json::leaves;
use windlass_contract::write::Action;

use crate::backend::Reply;
use crate::object;
use crate::record::format::Header;
use crate::redact::placeholder::excuse_where;
use crate::store::key::Key;
use crate::text;
use crate::yaml::from_yaml;

type Form = for<'a> fn(&Header, &'a Effect) -> Cow<'a, Effect>;

/// The forms in which a recording may hold an effect: as it is, asking for whole objects, and as 0.1.0 asked.
pub const FORMS: [Form; 3] = [
    |_, effect| Cow::Borrowed(effect),
    |_, effect| Cow::Owned(effect.in_full()),
    as_at_first,
];

/// Whether it is of one of the two releases that call themselves 0.1.0.
pub fn is_first(header: &Header) -> bool {
    header.windlass == "0.1.0"
}

/// A step did not read the fields that it patches, and nothing had the marks for Argo CD.
fn as_at_first<'a>(header: &Header, effect: &'a Effect) -> Cow<'a, Effect> {
    if !is_first(header) {
        return Cow::Borrowed(effect);
    }
    let mut effect = effect.clone();
    match &mut effect {
        Effect::Get(scope) | Effect::List { of: scope, .. } if header.guest.name == "steps" => {
            scope.metadata_only |= scope.keep.take().is_some();
        }
        Effect::Write(write) => {
            if let Action::Create(body) | Action::Merge(body) = &mut write.action {
                let unmarked = json!({"metadata": {"annotations": argo::without_marks(body)}});
                *body = object::merged(body.take(), &unmarked);
                for (map, key) in [("/metadata", "annotations"), ("", "metadata")] {
                    if body.pointer(&format!("{map}/{key}")) == Some(&json!({})) {
                        object::remove(body, map, key);
                    }
                }
            }
        }
        _ => {}
    }
    Cow::Owned(effect)
}

/// Answers what 0.1.0 never asked for: the patch that marks an object against pruning just after it was read, and the
/// read with which `ensure` follows that.
#[derive(Default)]
pub struct Marking {
    last_read: Option<(Key, Value)>,
    is_marked: bool,
}

impl Marking {
    /// Takes note of a recorded answer.
    pub fn observe(&mut self, effect: &Effect, reply: &Reply) {
        self.is_marked = false;
        self.last_read = match (effect, &reply.answer) {
            (Effect::Get(scope), Ok(Answer::Object(object))) => {
                Some((Key::at(scope), object.clone()))
            }
            _ => None,
        };
    }

    /// The answer to an effect that is not the next in the recording, if it is one of those two.
    pub fn answer(&mut self, effect: &Effect) -> Option<Answer> {
        let (key, object) = self.last_read.as_ref()?;
        match effect {
            Effect::Write(write) if Key::at(&write.to) == *key && only_marks(&write.action) => {
                self.is_marked = true;
                Some(Answer::Receipt(object::metadata_only(object.clone())))
            }
            Effect::Get(scope) if self.is_marked && Key::at(scope) == *key => {
                Some(Answer::Object(object.clone()))
            }
            _ => None,
        }
    }
}

fn only_marks(action: &Action) -> bool {
    let Action::Merge(patch) = action else {
        return false;
    };
    let marks = argo::MARKS
        .iter()
        .map(|(key, _)| *key)
        .chain([RESOURCE_POLICY]);
    let is_mark = |path: &[String]| {
        marks
            .clone()
            .any(|key| path == ["metadata", "annotations", key])
    };
    leaves(patch).iter().all(|(path, _)| is_mark(path))
}

/// Whether this is how a recording holds a Job that a helper of 0.1.0 asked for. A later build of the helper cannot ask
/// for one, and is held only to the objects.
pub fn is_helpers_job(object: &Value) -> bool {
    object.get("job").is_some() && object.get("kind").is_none()
}

/// Puts `recorded`'s text in `now` wherever both hold the same YAML. A script's `yaml.encode` had another layout in 0.1.0.
pub fn excuse_layout(recorded: &Value, now: &mut Value) {
    let read = |text: &str| {
        let decoded = text::from_base64(text);
        let text = decoded.as_deref().unwrap_or(text);
        from_yaml(text, "").ok().filter(|_| text.ends_with('\n'))
    };
    excuse_where(recorded, now, &|then, now| {
        let now = now.as_str().and_then(read);
        now.is_some() && now == read(then)
    });
}
