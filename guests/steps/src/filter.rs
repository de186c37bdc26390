//! `where`: the tests that an object must pass to be a target.

use windlass_sdk::prelude::*;

use crate::node::Node;
use crate::syntax::is_digits;

#[derive(Default)]
pub struct Filter(Vec<FieldTest>);

struct FieldTest {
    /// Map keys and list indexes.
    field: Vec<Value>,
    expected: Expected,
}

enum Expected {
    In(Vec<Value>),
    NotIn(Vec<Value>),
    Numbered(String),
}

impl Filter {
    pub fn parse(node: &Node) -> Result<Self> {
        node.each(FieldTest::parse).map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn needs_only_metadata(&self) -> bool {
        self.0.iter().all(|test| test.field[0] == "metadata")
    }

    pub fn passes(&self, object: &Value) -> bool {
        self.0.iter().all(|test| test.passes(object))
    }

    /// The same tests, for the host to evaluate while it waits.
    pub fn for_host(&self) -> impl Iterator<Item = Test> {
        self.0.iter().map(FieldTest::for_host)
    }
}

impl FieldTest {
    fn parse(node: &Node) -> Result<Self> {
        const OPERATORS: &[&str] = &["in", "notIn", "numbered"];
        node.expect_keys(&[&["field"], OPERATORS])?;
        let field = node.required("field")?.each(key_or_index)?;
        let expected = match node.one_of(OPERATORS)? {
            ("in", values) => Expected::In(scalars(&values)?),
            ("notIn", values) => Expected::NotIn(scalars(&values)?),
            (_, prefix) => Expected::Numbered(prefix.text()?),
        };
        Ok(Self { field, expected })
    }

    fn passes(&self, object: &Value) -> bool {
        let found = self.field.iter().try_fold(object, |parent, part| match part {
            Value::String(key) => parent.get(key),
            index => parent.get(usize::try_from(index.as_u64()?).ok()?),
        });
        let value = found.unwrap_or(&Value::Null);
        match &self.expected {
            Expected::In(values) => values.contains(value),
            Expected::NotIn(values) => !values.contains(value),
            Expected::Numbered(prefix) => {
                value.as_str().and_then(|text| text.strip_prefix(prefix)).is_some_and(is_digits)
            }
        }
    }

    fn for_host(&self) -> Test {
        let field = self.field.clone().into();
        match &self.expected {
            Expected::In(values) => Test::is_in(field, values.clone()),
            Expected::NotIn(values) => Test::not_in(field, values.clone()),
            Expected::Numbered(prefix) => Test::numbered(field, prefix),
        }
    }
}

fn key_or_index(node: &Node) -> Result<Value> {
    match node.raw() {
        Value::String(_) => node.text().map(Value::from),
        index if index.is_u64() => Ok(index.clone()),
        _ => Err(node.refuse("must be a map key, or a list index from 0")),
    }
}

fn scalars(node: &Node) -> Result<Vec<Value>> {
    let scalar = |item: &Node| match item.raw() {
        Value::Array(_) | Value::Object(_) => Err(item.must_be("a scalar")),
        _ => item.verbatim(),
    };
    node.items()?.iter().map(scalar).collect()
}
