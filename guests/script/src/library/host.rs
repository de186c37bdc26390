//! What a script asks of the host, other than objects: `read`, `resources`, `random`, `time` and `tls`.

use std::time::UNIX_EPOCH;

use serde_json::{Value as Json, json};
use starlark::environment::GlobalsBuilder;
use starlark::eval::Evaluator;
use starlark::starlark_module;
use starlark::values::Value;
use starlark::values::list_or_tuple::UnpackListOrTuple;
use starlark::values::none::NoneType;
use windlass_contract::duration;
use windlass_sdk::discovery::resources_of;
use windlass_sdk::tls::{Certificate, Request};

use crate::arguments::{self, must_be};
use crate::context::Context;
use crate::convert::to_json;
use crate::error::{Result, failed, fault};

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
    fn text(length: usize, eval: &mut Evaluator<'_, '_, '_>) -> starlark::Result<String> {
        Context::for_effect(eval)?;
        windlass_sdk::random::text(length).map_err(failed)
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

#[starlark_module]
pub fn tls(builder: &mut GlobalsBuilder) {
    fn authority<'v>(
        name: Value<'v>,
        #[starlark(require = named)] days: Option<u32>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Json> {
        Context::for_effect(eval)?;
        issue(Request::authority(arguments::text("name", name)?), days)
    }

    fn certificate<'v>(
        dns_names: UnpackListOrTuple<String>,
        authority: Value<'v>,
        #[starlark(require = named)] days: Option<u32>,
        #[starlark(require = named)] ips: Option<UnpackListOrTuple<String>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Json> {
        Context::for_effect(eval)?;
        let signer: Certificate = serde_json::from_value(to_json(authority)?).map_err(|_| {
            must_be(
                "authority",
                "a dict with `cert` and `key`, in PEM",
                authority,
            )
        })?;
        let ips = ips.map(|ips| ips.items).unwrap_or_default();
        issue(
            Request::certificate(&dns_names.items, &signer).ips(&ips),
            days,
        )
    }
}

fn issue(mut request: Request, days: Option<u32>) -> Result<Json> {
    if let Some(days) = days {
        request = request.days(days);
    }
    Ok(json!(request.issue().map_err(failed)?))
}
