//! `print`, `warn` and `attempt`. `fail` is Starlark's own.

use starlark::environment::GlobalsBuilder;
use starlark::eval::Evaluator;
use starlark::starlark_module;
use starlark::values::none::{NoneOr, NoneType};
use starlark::values::tuple::UnpackTuple;
use starlark::values::{Heap, Value};
use windlass_sdk::report;

use crate::arguments;
use crate::context::Context;
use crate::error::Fault;
use crate::library::text::to_text;

#[starlark_module]
pub fn globals(builder: &mut GlobalsBuilder) {
    fn print<'v>(
        #[starlark(args)] words: UnpackTuple<Value<'v>>,
        heap: Heap<'v>,
    ) -> starlark::Result<NoneType> {
        report::info(joined(&words.items, heap));
        Ok(NoneType)
    }

    fn warn<'v>(
        #[starlark(args)] words: UnpackTuple<Value<'v>>,
        heap: Heap<'v>,
    ) -> starlark::Result<NoneType> {
        report::warning(joined(&words.items, heap));
        Ok(NoneType)
    }

    fn attempt<'v>(
        function: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<NoneOr<String>> {
        Context::for_effect(eval)?;
        let function = arguments::function("function", function)?;
        let Err(error) = eval.eval_function(function, &[], &[]) else {
            return Ok(NoneOr::None);
        };
        let fault = Fault::of(&error);
        if fault.ends_the_run() {
            return Err(error);
        }
        report::warning(&fault);
        Ok(NoneOr::Other(fault.message))
    }
}

fn joined<'v>(words: &[Value<'v>], heap: Heap<'v>) -> String {
    let words: Vec<String> = words.iter().map(|word| to_text(*word, heap)).collect();
    words.join(" ")
}
