//! Calling a script's function with an object.

use serde_json::Value as Json;
use starlark::environment::Module;
use starlark::eval::Evaluator;
use starlark::values::Value;
use starlark::values::dict::DictRef;
use windlass_contract::object::ObjectExt;

use crate::context::Context;
use crate::convert::to_json;
use crate::error::{Fault, Result, fault};

/// Whether `test(object)` is true.
pub fn passes<'v>(
    test: Value<'v>,
    object: &Json,
    eval: &mut Evaluator<'v, '_, '_>,
) -> Result<bool> {
    call(test, object, eval, |_, returned| Ok(returned.to_bool()))
}

/// The object as `change(object)` leaves it.
pub fn edited<'v>(
    change: Value<'v>,
    object: &Json,
    eval: &mut Evaluator<'v, '_, '_>,
) -> Result<Json> {
    call(change, object, eval, |argument, returned| {
        let edited = to_json(argument)?;
        let is_another_dict = !returned.ptr_eq(argument)
            && DictRef::from_value(returned).is_some_and(|dict| !dict.is_empty());
        if is_another_dict && edited == *object {
            return Err(fault(
                "`change` returned a dict and left the object as it was; edit the object in place",
            ));
        }
        Ok(edited)
    })
}

/// `keep` is given the argument, after the call, and what the function has returned. An error names the object, which
/// may be one of thousands.
fn call<'v, T>(
    function: Value<'v>,
    object: &Json,
    eval: &mut Evaluator<'v, '_, '_>,
    keep: impl for<'any> FnOnce(Value<'any>, Value<'any>) -> Result<T>,
) -> Result<T> {
    call_on_a_heap(function, object, eval, keep).map_err(|error| {
        let mut fault = Fault::of(&error);
        fault.message = format!("{}, for {}", fault.message, object.title());
        fault.into()
    })
}

/// Starlark frees nothing while `main()` runs. But a function of a file's top level is frozen, and can keep nothing of
/// a call, so it runs on a heap of its own that is freed at once.
fn call_on_a_heap<'v, T>(
    function: Value<'v>,
    object: &Json,
    eval: &mut Evaluator<'v, '_, '_>,
    keep: impl for<'any> FnOnce(Value<'any>, Value<'any>) -> Result<T>,
) -> Result<T> {
    let Some(frozen) = function.unpack_frozen() else {
        let argument = eval.heap().alloc(object);
        return keep(argument, eval.eval_function(function, &[argument], &[])?);
    };
    let context = Context::of(eval);
    Module::with_temp_heap(|module| {
        let argument = module.heap().alloc(object);
        let returned =
            context
                .evaluator(&module)
                .eval_function(frozen.to_value(), &[argument], &[]);
        keep(argument, returned.map_err(|error| Fault::of(&error))?)
    })
}
