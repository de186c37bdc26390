//! What a script asks of the host, other than objects: `read`, `resources`, `random` and `time`.

use std::time::UNIX_EPOCH;

use starlark::environment::GlobalsBuilder;
use starlark::eval::Evaluator;
use starlark::starlark_module;
use starlark::values::Value;
use starlark::values::none::NoneType;
use windlass_contract::duration;
use windlass_sdk::discovery::resources_of;

use crate::arguments;
use crate::context::Context;
use crate::error::{failed, fault};

#[starlark_module]
pub fn globals(builder: &mut GlobalsBuilder) {
    fn read(path: &str, eval: &mut Evaluator<'_, '_, '_>) -> starlark::Result<String> {
        Context::of(eval).file(path).map(str::to_owned)
    }

    // An unset value must not name the core group, so that is "core" here.
    fn resources<'v>(
        group: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Vec<String>> {
        Context::for_effect(eval)?;
        let group = arguments::text("group", group)?;
        resources_of(if group == "core" { "" } else { group }).map_err(failed)
    }
}

#[starlark_module]
pub fn random(builder: &mut GlobalsBuilder) {
    fn text<'v>(
        length: usize,
        alphabet: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<String> {
        Context::for_effect(eval)?;
        let text = match arguments::optional_text("alphabet", alphabet)? {
            Some(alphabet) => windlass_sdk::random::text_of(length, alphabet),
            None => windlass_sdk::random::text(length),
        };
        text.map_err(failed)
    }

    fn base64(bytes: usize, eval: &mut Evaluator<'_, '_, '_>) -> starlark::Result<String> {
        Context::for_effect(eval)?;
        windlass_sdk::random::base64(bytes).map_err(failed)
    }
}

#[starlark_module]
pub fn time(builder: &mut GlobalsBuilder) {
    fn now(eval: &mut Evaluator<'_, '_, '_>) -> starlark::Result<String> {
        Context::for_effect(eval)?;
        Ok(windlass_sdk::time::now().map_err(failed)?.rfc3339)
    }

    fn sleep<'v>(
        duration: Value<'v>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<NoneType> {
        Context::for_effect(eval)?;
        windlass_sdk::time::sleep(arguments::duration("duration", duration)?).map_err(failed)?;
        Ok(NoneType)
    }

    fn seconds(text: &str) -> starlark::Result<u64> {
        let time = humantime::parse_rfc3339(text).ok();
        let since_1970 = time.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let length = since_1970.or_else(|| duration::parse(text).ok());
        length.map(|length| length.as_secs()).ok_or_else(|| {
            fault("the text is no time in UTC, such as \"2026-01-31T09:30:00Z\", and no duration, such as \"5m\"")
        })
    }
}
