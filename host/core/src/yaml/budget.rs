//! The memory that parsed values may take. A short text can stand for values many times its size.

use serde_json::Value;
use windlass_contract::limits;

/// Roughly the bytes that a value or a key takes, besides its text.
pub const VALUE_WEIGHT: usize = 64;
/// A list has room for at least four items.
pub const LIST_WEIGHT: usize = VALUE_WEIGHT + 128;
/// A map has room for at least eleven entries.
pub const MAP_WEIGHT: usize = VALUE_WEIGHT + 640;
/// What is kept beside the value of a document, such as its place.
pub const DOCUMENT_WEIGHT: usize = 128;

#[derive(Clone)]
pub struct Budget {
    limit: usize,
    spent: usize,
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self { limit, spent: 0 }
    }

    pub fn spent(&self) -> usize {
        self.spent
    }

    /// Gives back all that was spent since it stood at `spent`.
    pub fn rewind(&mut self, spent: usize) {
        self.spent = spent;
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), String> {
        self.spent += bytes;
        if self.spent > self.limit {
            return Err(format!(
                "the values take more memory than the limit of {}",
                limits::mib(self.limit)
            ));
        }
        Ok(())
    }
}

/// Roughly the bytes that a value takes, with all that it holds.
pub fn weight(value: &Value) -> usize {
    match value {
        Value::String(text) => VALUE_WEIGHT + text.len(),
        Value::Array(items) => LIST_WEIGHT + items.iter().map(weight).sum::<usize>(),
        Value::Object(fields) => {
            let entries = fields.iter().map(|(key, value)| key.len() + weight(value));
            MAP_WEIGHT + entries.sum::<usize>()
        }
        _ => VALUE_WEIGHT,
    }
}
