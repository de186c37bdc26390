//! `kube` and its methods as a script sees them: their arguments, their results and the rule that each takes.

#![expect(
    clippy::too_many_arguments,
    reason = "they are the arguments that a script passes by name"
)]

use std::fmt::{self, Display};

use allocative::Allocative;
use starlark::docs::DocType;
use starlark::environment::{GlobalsBuilder, Methods, MethodsBuilder};
use starlark::eval::Evaluator;
use starlark::values::none::NoneType;
use starlark::values::{NoSerialize, ProvidesStaticType, StarlarkValue, Value, starlark_value};
use starlark::{starlark_module, starlark_simple_value};
use windlass_sdk::{Object, Reason};

use crate::arguments::{function, must_be, optional_text, text};
use crate::context::Context;
use crate::convert::to_json;
use crate::error::{Fault, Result, failed, fault};
use crate::kube::create::{self, Manifest};
use crate::kube::delete::Deletion;
use crate::kube::set::{Part, Set};
use crate::kube::{update, wait};

#[derive(Debug, ProvidesStaticType, NoSerialize, Allocative)]
struct Kube(#[allocative(skip)] Set);

starlark_simple_value!(Kube);
starlark::methods_static!(METHODS = methods);

#[starlark_value(type = "kube")]
impl<'v> StarlarkValue<'v> for Kube {
    fn get_methods() -> Option<&'static Methods> {
        Some(METHODS.methods())
    }
}

impl Display for Kube {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The methods, as their definitions describe them.
pub fn documentation() -> DocType {
    DocType::from_starlark_value::<Kube>()
}

#[starlark_module]
pub fn globals(builder: &mut GlobalsBuilder) {
    fn kube<'v>(
        resource: Value<'v>,
        #[starlark(require = named)] namespace: Option<Value<'v>>,
        #[starlark(require = named, default = false)] cluster_wide: bool,
        #[starlark(require = named)] selector: Option<Value<'v>>,
        #[starlark(require = named)] field_selector: Option<Value<'v>>,
        #[starlark(require = named, default = false)] optional: bool,
        #[starlark(require = named)] version: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Kube> {
        let namespace = match (optional_text("namespace", namespace)?, cluster_wide) {
            (Some(_), true) => return Err(fault("`namespace` cannot go with `cluster_wide`")),
            (Some(namespace), false) => Some(namespace.to_owned()),
            (None, false) => Some(Context::of(eval).namespace.clone()),
            (None, true) => None,
        };
        let set = Set {
            resource: text("resource", resource)?.to_owned(),
            version: optional_text("version", version)?.map(str::to_owned),
            namespace,
            selector: optional_text("selector", selector)?.map(str::to_owned),
            field_selector: optional_text("field_selector", field_selector)?.map(str::to_owned),
            optional,
        };
        set.checked().map(Kube)
    }
}

#[starlark_module]
fn methods(builder: &mut MethodsBuilder) {
    fn get<'v>(
        this: &Kube,
        name: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Value<'v>> {
        let name = text("name", name)?;
        let call = Call::new(&this.0, "get", Some(name), eval)?;
        let found = call.explain(this.0.get(name, call.context))?;
        Ok(to_dict(found.as_ref(), eval))
    }

    fn list<'v>(this: &Kube, eval: &mut Evaluator<'v, '_, '_>) -> starlark::Result<Vec<Value<'v>>> {
        let call = Call::new(&this.0, "list", None, eval)?;
        let mut dicts = Vec::new();
        if this.0.api(call.context)?.is_some() {
            for page in this.0.all().pages() {
                let page = call.explain(page.map_err(failed))?;
                dicts.extend(page.iter().map(|object| to_dict(Some(object), eval)));
            }
        }
        Ok(dicts)
    }

    fn create<'v>(
        this: &Kube,
        object: Value<'v>,
        #[starlark(require = named, default = false)] dry_run: bool,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Value<'v>> {
        let manifest = Manifest::read(&this.0, object)?;
        let call = Call::new(&manifest.set, "create", manifest.name(), eval)?;
        let receipt = call.explain(manifest.create(dry_run, call.context))?;
        Ok(to_dict(Some(&receipt), eval))
    }

    fn ensure<'v>(
        this: &Kube,
        name: Value<'v>,
        make: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Value<'v>> {
        let (name, make) = (text("name", name)?, function("make", make)?);
        let call = Call::new(&this.0, "get, create", Some(name), eval)?;
        let standing = call.explain(create::ensure(&this.0, name, make, eval))?;
        let call = Call::new(&this.0, "get, create, patch", Some(name), eval)?;
        let standing = call.explain(create::keep_from_pruning(&this.0, standing, call.context))?;
        Ok(to_dict(Some(&standing), eval))
    }

    fn apply<'v>(
        this: &Kube,
        object: Value<'v>,
        #[starlark(require = named, default = false)] force: bool,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Value<'v>> {
        let manifest = Manifest::read(&this.0, object)?;
        let call = Call::new(&manifest.set, "create, patch", manifest.name(), eval)?;
        let receipt = call.explain(manifest.apply(force, call.context))?;
        Ok(to_dict(Some(&receipt), eval))
    }

    fn update<'v>(
        this: &Kube,
        name: Value<'v>,
        change: Value<'v>,
        #[starlark(require = named)] subresource: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<bool> {
        let (name, change) = (text("name", name)?, function("change", change)?);
        let part = Part::parse(subresource)?;
        let call = Call::new(&this.0, "get, patch", Some(name), eval)?.on(part);
        call.explain(update::one(&this.0, name, part, change, eval))
    }

    fn update_all<'v>(
        this: &Kube,
        change: Value<'v>,
        #[starlark(require = named)] subresource: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<usize> {
        let (change, part) = (function("change", change)?, Part::parse(subresource)?);
        let call = match part {
            Part::Whole => Call::new(&this.0, "list, patch", None, eval)?,
            Part::Status => Call::new(&this.0, "patch", None, eval)?.on_listed(part),
            Part::Scale => Call::new(&this.0, "get, patch", None, eval)?.on_listed(part),
        };
        call.explain(update::all(&this.0, part, change, eval))
    }

    fn patch<'v>(
        this: &Kube,
        name: Value<'v>,
        merge: Value<'v>,
        #[starlark(require = named)] subresource: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<NoneType> {
        let (name, fields) = (text("name", name)?, to_json(merge)?);
        if !fields.is_object() {
            return Err(must_be("merge", "a dict", merge));
        }
        let part = Part::parse(subresource)?;
        let call = Call::new(&this.0, "patch", Some(name), eval)?.on(part);
        call.explain(update::patch(&this.0, name, part, fields, call.context))?;
        Ok(NoneType)
    }

    fn touch_all(this: &Kube, eval: &mut Evaluator<'_, '_, '_>) -> starlark::Result<usize> {
        let call = Call::new(&this.0, "list, patch", None, eval)?;
        call.explain(update::touch_all(&this.0, call.context))
    }

    fn delete<'v>(
        this: &Kube,
        name: Value<'v>,
        #[starlark(require = named)] cascade: Option<Value<'v>>,
        #[starlark(require = named, default = true)] wait: bool,
        #[starlark(require = named)] timeout: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<bool> {
        let (name, deletion) = (text("name", name)?, Deletion::new(cascade, wait, timeout)?);
        let verbs = if wait {
            "get, delete, list, watch"
        } else {
            "get, delete"
        };
        let call = Call::new(&this.0, verbs, Some(name), eval)?;
        call.explain(deletion.one(&this.0, name, call.context))
    }

    fn delete_all<'v>(
        this: &Kube,
        r#where: Option<Value<'v>>,
        #[starlark(require = named)] cascade: Option<Value<'v>>,
        #[starlark(require = named, default = true)] wait: bool,
        #[starlark(require = named)] timeout: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<usize> {
        let test = r#where.map(|test| function("where", test)).transpose()?;
        let deletion = Deletion::new(cascade, wait, timeout)?;
        let verbs = if wait {
            "list, delete, watch"
        } else {
            "list, delete"
        };
        let call = Call::new(&this.0, verbs, None, eval)?;
        call.explain(deletion.all(&this.0, test, eval))
    }

    fn wait<'v>(
        this: &Kube,
        name: Value<'v>,
        until: Value<'v>,
        #[starlark(require = named)] r#where: Option<Value<'v>>,
        #[starlark(require = named)] timeout: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Value<'v>> {
        let name = text("name", name)?;
        let call = Call::new(&this.0, "get, list, watch", Some(name), eval)?;
        let found = call.explain(wait::until(
            &this.0,
            Some(name),
            until,
            r#where,
            timeout,
            eval,
        ))?;
        Ok(to_dict(found.as_ref(), eval))
    }

    fn wait_all<'v>(
        this: &Kube,
        until: Value<'v>,
        #[starlark(require = named)] r#where: Option<Value<'v>>,
        #[starlark(require = named)] timeout: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<NoneType> {
        let call = Call::new(&this.0, "list, watch", None, eval)?;
        call.explain(wait::until(&this.0, None, until, r#where, timeout, eval))?;
        Ok(NoneType)
    }
}

/// One call of a method, and the rule of `allow` that it takes.
struct Call<'a> {
    context: &'a Context,
    set: &'a Set,
    verbs: &'static str,
    name: Option<&'a str>,
    part: Part,
    /// Whether it also lists the objects, which takes a rule apart from that for their part.
    lists: bool,
}

impl<'a> Call<'a> {
    fn new<'c: 'a>(
        set: &'a Set,
        verbs: &'static str,
        name: Option<&'a str>,
        eval: &Evaluator<'_, 'c, '_>,
    ) -> Result<Self> {
        Ok(Self {
            context: Context::for_effect(eval)?,
            set,
            verbs,
            name,
            part: Part::Whole,
            lists: false,
        })
    }

    fn on(self, part: Part) -> Self {
        Self { part, ..self }
    }

    fn on_listed(self, part: Part) -> Self {
        Self {
            lists: true,
            ..self.on(part)
        }
    }

    /// Adds the rule to a denial. An error that has a place already comes from a call within the script's function.
    fn explain<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| {
            let mut fault = Fault::of(&error);
            if fault.reason != Some(Reason::Denied) || fault.has_place() {
                return error;
            }
            let home = &self.context.namespace;
            let mut rule = self.set.rule(self.verbs, self.name, self.part, home);
            if self.lists {
                rule += &format!(" and {}", self.set.rule("list", None, Part::Whole, home));
            }
            fault.message = format!(
                "{}; this call takes the rule {rule} under `allow`",
                fault.message
            );
            fault.into()
        })
    }
}

fn to_dict<'v>(object: Option<&Object>, eval: &Evaluator<'v, '_, '_>) -> Value<'v> {
    object.map_or_else(Value::new_none, |object| eval.heap().alloc(&**object))
}
