//! The check that every effect passes before it goes anywhere.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use sha2::{Digest, Sha256};
use windlass_contract::answer::{Answer, Api};
use windlass_contract::author::Author;
use windlass_contract::effect::{Effect, Permit};
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::json::{Path, pointer};
use windlass_contract::object::ObjectExt;
use windlass_contract::probe::Port;
use windlass_contract::rule::{Rule, Verb};
use windlass_contract::scope::{Scope, Subresource};
use windlass_contract::selector::LabelSelector;
use windlass_contract::write::{Action, Write};

use crate::grant::fields;
use crate::grant::index::RuleIndex;
use crate::validate::check_effect;

/// One task's grant, and what earlier answers have shown that bears on it.
#[derive(Debug, Default)]
pub struct Guard {
    rules: Vec<Rule>,
    index: RuleIndex,
    has_label_rule: bool,
    read_only: bool,
    /// The rules of a hook file, which each effect must pass too.
    outer: Option<Box<Guard>>,
    /// The one object that no rule can open to writes.
    ledger: Option<Scope>,
    /// The hook that the admitted writes come from.
    author: Option<Author>,
    /// What discovery said of each resource, for the rules that name a kind.
    apis: HashMap<String, Api>,
    /// The uid and labels of objects that some rule has a selector for, by resource, namespace and
    /// name.
    seen: HashMap<[String; 3], (String, Value)>,
    /// The fields that a rule goes into by a number, which may be a list's index or a map's key.
    possible_lists: HashSet<Path>,
    /// Those of them that an answer has shown to be maps, with the object's resource, namespace and
    /// name.
    maps: HashSet<([String; 3], Path)>,
}

/// What the host adds to a write so that it stays inside the rule that admitted it.
#[derive(Default)]
struct Pins {
    uid: Option<String>,
    manager: Option<String>,
}

impl Guard {
    pub fn new(rules: Vec<Rule>) -> Self {
        let pointers = rules.iter().flat_map(|rule| rule.fields.iter().flatten());
        let mut possible_lists: HashSet<Path> = pointers
            .flat_map(|pointer| fields::possible_lists(pointer))
            .collect();
        possible_lists.retain(|path| !fields::is_always_a_map("", path));
        let places = rules
            .iter()
            .map(|rule| (&rule.namespaces[..], &rule.names[..]));
        Self {
            has_label_rule: rules.iter().any(|rule| rule.labels.is_some()),
            index: RuleIndex::new(places),
            rules,
            possible_lists,
            ..Self::default()
        }
    }

    /// Refuses all that a helper may not do, whatever the rules say.
    pub fn read_only(self) -> Self {
        Self {
            read_only: true,
            ..self
        }
    }

    /// Admits only what these rules admit too.
    pub fn within(self, rules: Vec<Rule>) -> Self {
        Self {
            outer: Some(Box::new(Self::new(rules))),
            ..self
        }
    }

    /// Refuses every write to the ledger, whatever the rules say.
    pub fn protecting(self, ledger: Scope) -> Self {
        Self {
            ledger: Some(ledger),
            ..self
        }
    }

    /// Marks each write that it admits as this author's.
    pub fn writing_as(self, author: Author) -> Self {
        Self {
            author: Some(author),
            ..self
        }
    }

    /// Admits an effect, pinned where its rule asks for that, or says why not.
    pub fn admit(&self, effect: &mut Effect) -> EffectResult<()> {
        check_effect(effect).map_err(|cause| Reason::Invalid.because(cause))?;
        let named = effect.as_write().and_then(|write| write.manager.clone());
        let pins = self
            .check(effect)
            .map_err(|cause| Reason::Denied.because(cause))?;
        if let Effect::Write(write) = effect {
            write.uid = pins.uid.or(write.uid.take());
            write.manager = pins.manager.or(write.manager.take());
        }
        if let Some(outer) = &self.outer {
            outer
                .admit(effect)
                .map_err(|error| error.about("the hook file's `allow`"))?;
        }
        if let (Effect::Write(write), Some(author)) = (effect, &self.author) {
            write.author = Some(author_of(write, named.as_deref(), author).into());
        }
        Ok(())
    }

    /// Whether a rule has this verb for the objects, whatever else it asks of a request.
    pub fn has_rule_to(&self, verb: Verb, scope: &Scope) -> bool {
        self.rules_for(scope).any(|rule| rule.verbs.contains(&verb))
    }

    /// Learns from an answer.
    pub fn observe(&mut self, effect: &Effect, answer: &Answer) {
        if let Some(outer) = &mut self.outer {
            outer.observe(effect, answer);
        }
        if let Answer::Api(api) = answer {
            self.apis.insert(api.resource.clone(), api.clone());
        }
        for (scope, objects) in effect.scopes().into_iter().zip(answer.objects()) {
            // The answer to a deletion, or for a subresource, does not show the object's labels.
            let shows_labels = effect.verb() != "delete" && scope.subresource.is_none();
            for object in objects {
                let key =
                    || [&scope.resource, object.namespace(), object.name()].map(str::to_owned);
                if self.has_label_rule && shows_labels {
                    self.seen.insert(
                        key(),
                        (
                            object.uid().to_owned(),
                            object["metadata"]["labels"].clone(),
                        ),
                    );
                }
                for path in &self.possible_lists {
                    match object.pointer(&pointer(path)) {
                        Some(Value::Object(_)) => self.maps.insert((key(), path.clone())),
                        Some(_) => self.maps.remove(&(key(), path.clone())),
                        None => continue,
                    };
                }
            }
        }
    }

    fn check(&self, effect: &Effect) -> Result<Pins, String> {
        let profile = effect.profile();
        if self.read_only && !profile.suits_a_helper {
            return Err("a helper may only read".into());
        }
        let write = effect.submitted();
        if let (Some(write), Some(ledger)) = (write, &self.ledger)
            && place(&write.to) == place(ledger)
        {
            return Err("only the host writes the ledger".into());
        }
        let (verbs, scopes) = match profile.permit {
            Permit::Anyone => return Ok(Pins::default()),
            Permit::Rules { verbs, scopes } => (verbs, scopes),
        };
        let mut pins = Pins::default();
        for scope in scopes {
            for &verb in verbs {
                let Pins { uid, manager } = self.check_verb(verb, scope, write)?;
                pins = Pins {
                    uid: uid.or(pins.uid),
                    manager: manager.or(pins.manager),
                };
            }
        }
        Ok(pins)
    }

    /// Any one rule will do. If none does, the last that came close explains why.
    fn check_verb(&self, verb: Verb, scope: &Scope, write: Option<&Write>) -> Result<Pins, String> {
        let mut verdict = None;
        for rule in self
            .rules_for(scope)
            .filter(|rule| rule.verbs.contains(&verb))
        {
            verdict = Some(match write {
                Some(write) => self.check_write(rule, write),
                None => check_read(rule, verb, scope).map(|()| Pins::default()),
            });
            if verdict.as_ref().is_some_and(Result::is_ok) {
                break;
            }
        }
        verdict.unwrap_or_else(|| Err(format!("the task's grant has no rule to {verb} {scope}")))
    }

    /// The rules that are for the scope's resource, namespace and name, in the grant's order.
    fn rules_for(&self, scope: &Scope) -> impl Iterator<Item = &Rule> {
        let (namespace, name) = (scope.namespace.as_deref(), scope.name.as_deref());
        let api = self.apis.get(&*scope.resource);
        let kind = api.map(Api::group_kind);
        let names_the_kind = move |rule: &Rule| rule.kind.is_some() && rule.kind == kind;

        let mut positions = self.index.covering(namespace, name);
        // A rule that names a Service and no port is for all of its ports.
        if scope.subresource == Some(Subresource::Proxy)
            && let Some(port) = name.and_then(Port::parse)
        {
            positions.extend(self.index.covering(namespace, Some(port.service)));
        }
        // Whoever wrote a rule for a kind could not know that the kind has no namespaces.
        if api.is_some_and(|api| !api.namespaced) {
            let anywhere = self.index.covering_name(name).into_iter();
            positions.extend(anywhere.filter(|&position| names_the_kind(&self.rules[position])));
        }
        let rules = positions.into_iter().map(|position| &self.rules[position]);
        rules.filter(move |rule| {
            (rule.is_for(&scope.resource) || names_the_kind(rule))
                && rule.subresource == scope.subresource
        })
    }

    fn check_write(&self, rule: &Rule, write: &Write) -> Result<Pins, String> {
        let metadata = rule.metadata_only.then(|| vec!["/metadata".to_owned()]);
        let limits: Vec<&Vec<String>> = rule.fields.iter().chain(&metadata).collect();
        let is_map = |path: &[String]| {
            fields::is_always_a_map(&write.to.resource, path)
                || self
                    .maps
                    .contains(&(place(&write.to).map(str::to_owned), path.to_vec()))
        };
        for allowed in &limits {
            if let Some(field) = fields::first_outside(&write.action, allowed, &is_map) {
                return Err(format!(
                    "{field} is outside the task's grant, which allows only {}",
                    allowed.join(", ")
                ));
            }
        }
        // An apply also removes what its manager owned before and now leaves out. Under a manager
        // that is derived from the allowed fields, that can only be one of them.
        let manager = (matches!(write.action, Action::Apply(_)) && !limits.is_empty()).then(|| {
            let fields: String = limits
                .iter()
                .copied()
                .flatten()
                .flat_map(|field| [field, "\n"])
                .collect();
            format!("windlass-{}", hex::encode(&Sha256::digest(fields)[..6]))
        });
        Ok(Pins {
            uid: self.check_labels(rule, write)?,
            manager,
        })
    }

    /// Returns the uid of the object that was seen to match.
    fn check_labels(&self, rule: &Rule, write: &Write) -> Result<Option<String>, String> {
        let Some(selector) = &rule.labels else {
            return Ok(None);
        };
        let wanted: LabelSelector = selector.parse()?;
        let (uid, labels) = match (
            &write.action,
            self.seen.get(&place(&write.to).map(str::to_owned)),
        ) {
            (Action::Create(body), _) => (None, &body["metadata"]["labels"]),
            (_, Some((uid, labels))) if write.uid.as_ref().is_none_or(|own| own == uid) => {
                (Some(uid), labels)
            }
            _ => {
                return Err(format!(
                    "the task's grant is for objects with {selector}, and no answer has shown this one"
                ));
            }
        };
        if !wanted.matches(labels) {
            return Err(format!(
                "the task's grant is for objects with {selector}, and this one does not match"
            ));
        }
        Ok(uid.filter(|uid| !uid.is_empty()).cloned())
    }
}

/// Only an apply goes out as the hook's own manager, and not if the task has `named` another. One
/// that a rule limits to some fields has a manager for those, within the hook's.
fn author_of(write: &Write, named: Option<&str>, hook: &Author) -> Author {
    let own = hook
        .manager
        .as_ref()
        .filter(|_| matches!(write.action, Action::Apply(_)));
    let manager = match write.manager.as_deref() {
        None => own.cloned(),
        given if given == named => None,
        Some(pinned) => own.map(|own| format!("{own}:{}", pinned.trim_start_matches("windlass-"))),
    };
    Author {
        manager,
        applies_whole_objects: hook.applies_whole_objects && write.manager.is_none(),
        ..hook.clone()
    }
}

fn check_read(rule: &Rule, verb: Verb, scope: &Scope) -> Result<(), String> {
    if rule.metadata_only && !scope.metadata_only {
        return Err("the task's grant allows it to read metadata only".into());
    }
    match &rule.labels {
        Some(selector)
            if verb != Verb::Get && !scope.label_selector().implies(&selector.parse()?) =>
        {
            Err(format!(
                "the task's grant is for objects with {selector}, and the request does not select on that"
            ))
        }
        _ => Ok(()),
    }
}

fn place(scope: &Scope) -> [&str; 3] {
    [
        &scope.resource,
        scope.namespace.as_deref().unwrap_or_default(),
        scope.name.as_deref().unwrap_or_default(),
    ]
}
