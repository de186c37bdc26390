//! How far one target of a wait has come, kept current object by object.

use std::collections::BTreeMap;

use serde_json::Value;
use windlass_contract::error::{EffectError, Reason};
use windlass_contract::object::ObjectExt;
use windlass_contract::wait::{PASSED_OVER, Target, TargetState, Until};

/// An object's namespace and name.
type Place = (String, String);

pub struct Progress<'a> {
    target: &'a Target,
    is_brief: bool,
    /// The objects that count. Each is null in a brief wait.
    objects: BTreeMap<Place, Value>,
    /// The objects that hold the target up, and why.
    obstacles: BTreeMap<Place, String>,
    /// Why the target can never be met.
    dead_end: Option<String>,
    /// Why the first few objects that do not count fail the filter, to explain an expiry.
    passed_over: Vec<String>,
}

impl<'a> Progress<'a> {
    pub fn new(target: &'a Target, is_brief: bool) -> Self {
        Self {
            target,
            is_brief,
            objects: BTreeMap::new(),
            obstacles: BTreeMap::new(),
            dead_end: None,
            passed_over: Vec::new(),
        }
    }

    /// Takes in an object of a list.
    pub fn listed(&mut self, object: Value) {
        if self.target.counts(&object) {
            self.changed(object);
        } else if self.passed_over.len() < PASSED_OVER {
            self.passed_over
                .extend(self.target.state([object]).passed_over);
        }
    }

    /// Takes in an object that is new, or has changed.
    pub fn changed(&mut self, object: Value) {
        self.deleted(&object);
        if !self.target.counts(&object) {
            return;
        }
        let place = place_of(&object);
        if let Some(why) = self.target.held_up_by(&object) {
            self.obstacles.insert(place.clone(), why);
        }
        if self.dead_end.is_none() {
            self.dead_end = self.target.dead_end(&object);
        }
        let kept = if self.is_brief { Value::Null } else { object };
        self.objects.insert(place, kept);
    }

    pub fn deleted(&mut self, object: &Value) {
        let place = place_of(object);
        self.objects.remove(&place);
        self.obstacles.remove(&place);
    }

    pub fn is_settled(&self) -> bool {
        self.is_met() || self.dead_end.is_some()
    }

    pub fn into_state(self) -> TargetState {
        let mut state = TargetState {
            met: self.is_met(),
            ..TargetState::default()
        };
        if self.objects.is_empty() {
            state.passed_over = self.passed_over;
        } else if self.is_brief {
            state.passed_over = self.obstacles.into_values().collect();
        } else {
            state.objects = self.objects.into_values().collect();
        }
        match self.dead_end {
            Some(why) => self
                .target
                .fail(state, EffectError::new(Reason::Conflict, why)),
            None => state,
        }
    }

    fn is_met(&self) -> bool {
        let needs_an_object = matches!(self.target.until, Until::Present(_));
        self.obstacles.is_empty() && !(needs_an_object && self.objects.is_empty())
    }
}

fn place_of(object: &Value) -> Place {
    (object.namespace().to_owned(), object.name().to_owned())
}
