//! A value as compact JSON, which takes about a tenth of the memory.

use serde_json::Value;

#[derive(Debug)]
pub struct Packed(Box<str>);

impl Packed {
    /// The value must keep to the limit on depth.
    pub fn of(value: &Value) -> Self {
        let json = serde_json::to_string(value).expect("a value has only string keys");
        Self(json.as_str().into())
    }

    pub fn unpack(&self) -> Value {
        serde_json::from_str(&self.0).expect("it was written as JSON")
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}
