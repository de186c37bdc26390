//! What the built-in functions know of the run that calls them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use starlark::any::ProvidesStaticType;
use starlark::environment::Module;
use starlark::eval::Evaluator;
use windlass_contract::rule::{Rule, Verb};
use windlass_sdk::{Api, Object};

use crate::error::{Result, fault};
use crate::lines::Coverage;

#[derive(Default, ProvidesStaticType)]
pub struct Context {
    /// The release's name, which is empty if the run has none.
    pub release: String,
    /// The namespace that the hook runs in.
    pub namespace: String,
    /// The namespace that Helm's marks on the release's objects name.
    pub release_namespace: String,
    pub dry_run: bool,
    /// The script's `allow`.
    pub rules: Vec<Rule>,
    /// The text of each of the `files`, by its path.
    pub files: BTreeMap<String, String>,
    /// Whether `main()` has begun.
    pub is_running: Cell<bool>,
    /// What discovery has found so far, by resource and version.
    pub apis: RefCell<BTreeMap<String, Api>>,
    /// The lines that have run, if a chart's test has asked for them.
    pub coverage: Option<Coverage>,
}

impl Context {
    pub fn of<'a>(eval: &Evaluator<'_, 'a, '_>) -> &'a Self {
        let context = eval.extra.and_then(|extra| extra.downcast_ref());
        context.expect("every evaluator is made by `Context::evaluator`")
    }

    /// The context of a function that is about to cause an effect.
    pub fn for_effect<'a>(eval: &Evaluator<'_, 'a, '_>) -> Result<&'a Self> {
        let context = Self::of(eval);
        if !context.is_running.get() {
            return Err(fault(
                "this asks the host, so it cannot run at the top level; move it into main()",
            ));
        }
        Ok(context)
    }

    pub fn evaluator<'v, 'a>(&'a self, module: &'a Module<'v>) -> Evaluator<'v, 'a, 'static> {
        let mut eval = Evaluator::new(module);
        eval.extra = Some(self);
        eval
    }

    /// Whether a rule lets the script patch all of an object. Trying would leave a warning where none does.
    pub fn may_patch(&self, resource: &str, object: &Object) -> bool {
        let admits =
            |given: &[String], own: &str| given.is_empty() || given.iter().any(|it| it == own);
        self.rules.iter().any(|rule| {
            rule.verbs.contains(&Verb::Patch)
                && rule.is_for(resource)
                && admits(&rule.namespaces, object.namespace().unwrap_or_default())
                && admits(&rule.names, object.name())
                && (rule.subresource, &rule.labels, &rule.fields) == (None, &None, &None)
        })
    }

    /// The text of one of the `files`.
    pub fn file(&self, path: &str) -> Result<&str> {
        let text = self.files.get(path.trim_start_matches("./"));
        text.map(String::as_str).ok_or_else(|| {
            fault(format!(
                "{path:?} is not among `files`; list it there, by its path from the chart's folder"
            ))
        })
    }
}
