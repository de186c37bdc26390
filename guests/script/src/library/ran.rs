//! The function that a script calls before each statement while its lines are counted.

use starlark::environment::GlobalsBuilder;
use starlark::eval::Evaluator;
use starlark::starlark_module;
use starlark::values::none::NoneType;

use crate::context::Context;

#[starlark_module]
pub fn globals(builder: &mut GlobalsBuilder) {
    fn __ran(
        #[starlark(require = pos)] file: u32,
        #[starlark(require = pos)] line: u32,
        eval: &mut Evaluator,
    ) -> starlark::Result<NoneType> {
        if let Some(coverage) = &Context::of(eval).coverage {
            coverage.ran(file, line);
        }
        Ok(NoneType)
    }
}
