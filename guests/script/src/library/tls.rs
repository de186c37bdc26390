//! `tls`: making certificates, and reading them.

#![expect(
    clippy::too_many_arguments,
    reason = "they are the arguments that a script passes by name"
)]

use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use starlark::environment::GlobalsBuilder;
use starlark::eval::Evaluator;
use starlark::starlark_module;
use starlark::values::Value;
use starlark::values::dict::DictRef;
use starlark::values::list_or_tuple::UnpackListOrTuple;
use windlass_sdk::tls::{Certificate, Request, Usage};

use crate::arguments::{must_be, optional_text, text};
use crate::context::Context;
use crate::convert::to_json;
use crate::error::{Result, failed};

#[starlark_module]
pub fn tls(builder: &mut GlobalsBuilder) {
    fn authority<'v>(
        name: Value<'v>,
        #[starlark(require = named)] days: Option<u32>,
        #[starlark(require = named)] algorithm: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Json> {
        Context::for_effect(eval)?;
        issue(Request::authority(text("name", name)?), days, algorithm)
    }

    fn certificate<'v>(
        dns_names: UnpackListOrTuple<String>,
        authority: Value<'v>,
        #[starlark(require = named)] days: Option<u32>,
        #[starlark(require = named)] ips: Option<UnpackListOrTuple<String>>,
        #[starlark(require = named)] algorithm: Option<Value<'v>>,
        #[starlark(require = named)] name: Option<Value<'v>>,
        #[starlark(require = named)] usages: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Json> {
        Context::for_effect(eval)?;
        let signer: Certificate = read(
            "authority",
            "a dict with `cert` and `key`, in PEM",
            authority,
        )?;
        let ips = ips.map(|ips| ips.items).unwrap_or_default();
        let mut request = Request::certificate(&dns_names.items, &signer).ips(&ips);
        if let Some(name) = optional_text("name", name)? {
            request = request.name(name);
        }
        if let Some(usages) = usages {
            let usages: Vec<Usage> = read("usages", "a list of \"server\" and \"client\"", usages)?;
            request = request.usages(&usages);
        }
        issue(request, days, algorithm)
    }

    fn inspect<'v>(
        pem: Value<'v>,
        authority: Option<Value<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Json> {
        Context::for_effect(eval)?;
        let authorities = authority
            .filter(|given| !given.is_none())
            .map(bundle)
            .transpose()?;
        let contents =
            windlass_sdk::tls::inspect(text("pem", pem)?, authorities).map_err(failed)?;
        Ok(json!({
            "not_before": contents.not_before,
            "not_after": contents.not_after,
            "dns_names": contents.dns_names,
            "ips": contents.ips,
            "subject": contents.subject,
            "is_authority": contents.is_authority,
            "signed_by": contents.signed_by,
        }))
    }
}

fn issue(mut request: Request, days: Option<u32>, algorithm: Option<Value<'_>>) -> Result<Json> {
    if let Some(days) = days {
        request = request.days(days);
    }
    if let Some(algorithm) = algorithm {
        request = request.algorithm(read("algorithm", "\"ecdsa\" or \"rsa\"", algorithm)?);
    }
    Ok(json!(request.issue().map_err(failed)?))
}

/// The text in PEM that `authority` is, or has under `cert`.
fn bundle(authority: Value<'_>) -> Result<&str> {
    let within = DictRef::from_value(authority).and_then(|dict| dict.get_str("cert"));
    let text = within.unwrap_or(authority).unpack_str();
    text.ok_or_else(|| {
        must_be(
            "authority",
            "a text in PEM, or a dict with one under `cert`",
            authority,
        )
    })
}

fn read<T: DeserializeOwned>(parameter: &str, expected: &str, given: Value<'_>) -> Result<T> {
    serde_json::from_value(to_json(given)?).map_err(|_| must_be(parameter, expected, given))
}
