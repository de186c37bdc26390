//! Making objects: `create`, `ensure` and `apply`.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use starlark::eval::Evaluator;
use starlark::values::Value;
use windlass_contract::argo;
use windlass_contract::helm::{self, RESOURCE_POLICY};
use windlass_contract::names::{split_api_version, split_group};
use windlass_contract::object::ObjectExt;
use windlass_sdk::{Error, Object, Objects, Patch, Reason, random, report};

use crate::arguments::must_be;
use crate::context::Context;
use crate::convert::to_json;
use crate::error::{Result, failed, fault};
use crate::kube::set::Set;

/// How many names are made for one `generateName`, while each turns out to be taken.
const NAMES_TO_TRY: usize = 5;

/// An object that a script has written out.
pub struct Manifest {
    /// The script's set, narrowed to the object's own namespace and version.
    pub set: Set,
    body: Json,
}

impl Manifest {
    pub fn read(set: &Set, object: Value<'_>) -> Result<Self> {
        let body = to_json(object)?;
        if !body.is_object() {
            return Err(must_be("object", "a dict", object));
        }
        let mut set = set.clone();
        if set.namespace.is_none() && !body.namespace().is_empty() {
            set.namespace = Some(body.namespace().to_owned());
        }
        if !body.api_version().is_empty() {
            let (group, version) = split_api_version(body.api_version());
            if group != split_group(&set.resource).1 {
                return Err(fault(format!(
                    "the object's `apiVersion` is not of the group of {}",
                    set.resource
                )));
            }
            set.version = Some(version.to_owned());
        }
        Ok(Self { set, body })
    }

    pub fn name(&self) -> Option<&str> {
        Some(self.body.name()).filter(|name| !name.is_empty())
    }

    pub fn create(&self, dry_run: bool, context: &Context) -> Result<Object> {
        let prefix = self.body.meta("generateName");
        let is_generated = self.name().is_none() && !prefix.is_empty();
        let mut tried = 0;
        loop {
            let name = if is_generated {
                random::name(prefix).map_err(failed)?
            } else {
                self.required_name()?.to_owned()
            };
            let (address, mut body) = self.completed(&name, context)?;
            body["metadata"]["name"] = name.into();
            let write = address.create(body);
            tried += 1;
            match if dry_run {
                write.dry_run()
            } else {
                write.send()
            } {
                // After a lost reply, the name may be taken by this very object.
                Err(error)
                    if is_generated
                        && error.reason == Reason::Conflict
                        && !error.uncertain
                        && tried < NAMES_TO_TRY => {}
                answer => return answer.map_err(failed),
            }
        }
    }

    pub fn apply(&self, force: bool, context: &Context) -> Result<Object> {
        let (address, body) = self.completed(self.required_name()?, context)?;
        address.apply(body).force(force).send().map_err(failed)
    }

    fn required_name(&self) -> Result<&str> {
        self.name()
            .ok_or_else(|| fault("the object has no `metadata.name`"))
    }

    /// Its address, and its body with `apiVersion` and `kind`.
    fn completed(&self, name: &str, context: &Context) -> Result<(Objects, Json)> {
        let api = self
            .set
            .api_for_name(context)?
            .ok_or_else(|| self.set.not_served())?;
        let mut body = self.body.clone();
        body["apiVersion"] = api.api_version().into();
        // Objects in memory may know a resource, and not yet its kind.
        if body.kind().is_empty() && !api.kind.is_empty() {
            body["kind"] = api.kind.into();
        }
        Ok((self.set.named(name), body))
    }
}

/// Returns the object that stands in the end, whoever has made it.
pub fn ensure<'v>(
    set: &Set,
    name: &str,
    make: Value<'v>,
    eval: &mut Evaluator<'v, '_, '_>,
) -> Result<Object> {
    let context = Context::of(eval);
    if let Some(found) = set.get(name, context)? {
        return Ok(found);
    }
    let made = eval.eval_function(make, &[], &[])?;
    if made.is_none() {
        return Err(fault("`make` returned nothing; it must return the object"));
    }
    let (address, mut body) = Manifest::read(set, made)?.completed(name, context)?;
    let marks = argo::missing_marks(&body);
    // Anything but a map there is for the host or the server to refuse.
    let is_map = |value: &Json| value.is_object() || value.is_null();
    if is_map(&body["metadata"]) && is_map(&body["metadata"]["annotations"]) {
        for (annotation, options) in marks {
            body["metadata"]["annotations"][annotation] = options.into();
        }
    }
    let conflict = match address.create(body).send() {
        Ok(_) => None,
        Err(error) if error.reason == Reason::Conflict => Some(error),
        Err(error) => return Err(failed(error)),
    };
    set.get(name, context)?.ok_or_else(|| {
        failed(conflict.unwrap_or_else(|| {
            Error::new(
                Reason::NotFound,
                format!("{} was created, and is not found", set.all().named(name)),
            )
        }))
    })
}

/// An object that moves from a template to `ensure` is still marked as the release's, and Helm or Argo CD would prune
/// it once the hook has ended. This marks it for them to leave, and returns it as it is then.
pub fn keep_from_pruning(set: &Set, object: Object, context: &Context) -> Result<Object> {
    let may_patch = context.may_patch(&set.resource, &object);
    let marks = |object: &Object| {
        let is_helms = helm::is_of_release(object, &context.release, &context.release_namespace)
            && !helm::is_kept(object);
        // A label alone does not show that Argo CD is there, so it is no reason to fail for want of a rule.
        let is_argos = argo::is_tracked(object) || (may_patch && argo::may_be_tracked(object));
        let mut marks = BTreeMap::new();
        if is_helms || is_argos {
            marks.extend(argo::missing_marks(object));
        }
        // Argo CD deletes all that it tracks along with the Application, unless that has Helm's mark.
        if is_helms || (!marks.is_empty() && !helm::is_kept(object)) {
            marks.insert(RESOURCE_POLICY, "keep".to_owned());
        }
        (!marks.is_empty()).then(|| Patch::from(json!({"metadata": {"annotations": marks}})))
    };
    if marks(&object).is_none() {
        if argo::may_be_tracked(&object) && !argo::missing_marks(&object).is_empty() {
            report::info(format!(
                "an Argo CD that tracks by label may prune {object}; with `patch` in its rule, `ensure` marks it against that"
            ));
        }
        return Ok(object);
    }
    let attempt = object.update(marks);
    let address = attempt.object.address();
    let gone = || Error::new(Reason::NotFound, "it has gone".into());
    let marked = attempt
        .result
        .and_then(|_| attempt.object.read_again()?.ok_or_else(gone));
    marked.map_err(|error| {
        let message = format!(
            "{address} came from a template, so Helm or Argo CD deletes it once the chart drops that, and `ensure` could not mark it `{RESOURCE_POLICY}: keep` or `Prune=false`: {error}"
        );
        failed(Error::new(error.reason, message))
    })
}
