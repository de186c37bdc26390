//! Trying a format on stand-ins for its arguments, so that Starlark itself says what is wrong with it.

use starlark::environment::Module;
use starlark::eval::Evaluator;
use starlark::values::tuple::AllocTuple;
use starlark::values::{Heap, Value};

use crate::check::kind::STRING;
use crate::check::signature::Arguments;
use crate::error::Fault;
use crate::formats::conversions;

/// `format % arguments`, given the type of each if their number is certain.
pub fn percent(format: &str, arguments: Option<&[Option<&str>]>) -> Result<(), String> {
    let enough = vec![None; conversions(format).count()];
    tried(format, |module| {
        let heap = module.heap();
        let given = arguments.unwrap_or(&enough).iter();
        let given = Vec::from_iter(given.map(|it| stand_in(*it, heap)));
        heap.alloc(format)
            .percent(heap.alloc(AllocTuple(given)), heap)
            .map(drop)
    })
}

/// `format.format(arguments)`.
pub fn braces(format: &str, arguments: &Arguments) -> Result<(), String> {
    tried(format, |module| {
        let heap = module.heap();
        let any = stand_in(None, heap);
        let positional = vec![any; arguments.positional.len()];
        let named = Vec::from_iter(arguments.named.iter().map(|(name, _)| (*name, any)));
        let method = heap.alloc(format).get_attr_error("format", heap)?;
        Evaluator::new(module)
            .eval_function(method, &positional, &named)
            .map(drop)
    })
}

/// A number suits every conversion.
fn stand_in<'v>(type_name: Option<&str>, heap: Heap<'v>) -> Value<'v> {
    match type_name {
        Some(STRING) => heap.alloc(""),
        _ => heap.alloc(1),
    }
}

fn tried(format: &str, run: impl FnOnce(&Module) -> starlark::Result<()>) -> Result<(), String> {
    Module::with_temp_heap(|module| run(&module))
        .map_err(|error| format!("the format {format:?} fails: {}", Fault::of(&error).message))
}
