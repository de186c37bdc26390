//! A document, and what the readers of YAML and of JSON both keep track of while they build one.

use serde_json::Value;
use windlass_contract::json::{Path, child_pointer, pointer};
use windlass_contract::limits;

use crate::packed::Packed;

use super::budget::{Budget, DOCUMENT_WEIGHT, VALUE_WEIGHT};

pub struct Document {
    pub value: Value,
    /// The items of its list of objects, if they were packed. That list is then empty.
    pub items: Vec<Packed>,
    pub line: usize,
    /// JSON pointers to the keys that were written twice. The last one counts.
    pub repeated_keys: Vec<String>,
}

/// How a text's documents are kept.
#[derive(Clone, Copy, PartialEq)]
pub enum Keeping {
    Whole,
    /// Each object is packed as soon as it is read: an item of a document's `items`, or of a document that is a list.
    /// Any other document becomes a list of one.
    Packed,
}

pub struct Builder<'a> {
    /// The keys and indices that lead to the value that is being read.
    pub path: Path,
    budget: &'a mut Budget,
    keeping: Keeping,
    items: Vec<Packed>,
    /// What was spent when the document began.
    spent_before: usize,
    repeated_keys: Vec<String>,
}

/// A list that is being read.
pub struct List {
    items: Vec<Value>,
    length: usize,
    /// If its items are packed, what was spent after the last.
    spent: Option<usize>,
}

impl List {
    /// The index of the next item, as a path has it.
    pub fn next_key(&self) -> String {
        self.length.to_string()
    }

    pub fn into_value(self) -> Value {
        self.items.into()
    }
}

impl<'a> Builder<'a> {
    pub fn new(budget: &'a mut Budget, keeping: Keeping) -> Self {
        Self {
            path: Vec::new(),
            spent_before: budget.spent(),
            budget,
            keeping,
            items: Vec::new(),
            repeated_keys: Vec::new(),
        }
    }

    /// Begins a list at the present path. One that an alias may copy must stay whole.
    pub fn begin_list(&mut self, is_anchored: bool) -> List {
        let holds_objects = self.path.is_empty() || self.path == ["items"];
        if holds_objects {
            self.items.clear();
        }
        let is_packed = self.keeping == Keeping::Packed && holds_objects && !is_anchored;
        List {
            items: Vec::new(),
            length: 0,
            spent: is_packed.then(|| self.budget.spent()),
        }
    }

    pub fn push(&mut self, list: &mut List, item: Value) -> Result<(), String> {
        list.length += 1;
        match list.spent {
            Some(spent) => {
                self.pack(&item, spent)?;
                list.spent = Some(self.budget.spent());
            }
            None => list.items.push(item),
        }
        Ok(())
    }

    fn pack(&mut self, item: &Value, spent_before: usize) -> Result<(), String> {
        let packed = Packed::of(item);
        self.budget.rewind(spent_before);
        self.budget.spend(DOCUMENT_WEIGHT + packed.bytes())?;
        self.items.push(packed);
        Ok(())
    }

    /// Holds a value of this weight, at the present path, to the limits on depth and memory.
    pub fn admit(&mut self, weight: usize) -> Result<(), String> {
        limits::check_depth(self.path.len())?;
        self.budget.spend(weight)
    }

    pub fn note_repeated(&mut self, key: &str) -> Result<(), String> {
        let repeated = child_pointer(&pointer(&self.path), key);
        self.budget.spend(VALUE_WEIGHT + repeated.len())?;
        self.repeated_keys.push(repeated);
        Ok(())
    }

    pub fn finish(&mut self, mut value: Value, line: usize) -> Result<Document, String> {
        if self.keeping == Keeping::Packed && self.items.is_empty() {
            self.pack(&value, self.spent_before)?;
            value = Value::Array(Vec::new());
        }
        self.budget.spend(DOCUMENT_WEIGHT)?;
        self.spent_before = self.budget.spent();
        Ok(Document {
            value,
            items: std::mem::take(&mut self.items),
            line,
            repeated_keys: std::mem::take(&mut self.repeated_keys),
        })
    }
}
