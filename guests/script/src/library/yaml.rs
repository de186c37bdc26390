//! `yaml`. The host reads it, as Helm does.

use serde_json::Value as Json;
use starlark::environment::GlobalsBuilder;
use starlark::starlark_module;
use starlark::values::Value;
use windlass_contract::yaml::to_yaml;
use windlass_sdk::parse_yaml;

use crate::convert::to_json;
use crate::error::fault;

#[starlark_module]
pub fn yaml(builder: &mut GlobalsBuilder) {
    fn encode<'v>(value: Value<'v>) -> starlark::Result<String> {
        Ok(to_yaml(&to_json(value)?))
    }

    fn decode(text: &str) -> starlark::Result<Json> {
        let mut documents = parse_yaml(text).map_err(fault)?;
        if documents.len() > 1 {
            return Err(fault(
                "the text holds several documents; use `yaml.decode_all`",
            ));
        }
        Ok(documents.pop().unwrap_or_default())
    }

    fn decode_all(text: &str) -> starlark::Result<Vec<Json>> {
        parse_yaml(text).map_err(fault)
    }
}
