//! `where`: the tests that an object must pass to be a target.

use windlass_contract::json::pointer;
use windlass_contract::object::LAST_APPLIED;
use windlass_contract::test::Test;
use windlass_sdk::{Result, Value, spelling};

use crate::node::Node;

#[derive(Default)]
pub struct Filter(Vec<FieldTest>);

struct FieldTest {
    test: Test,
    /// Where the values hold what the field is compared with.
    pointer: String,
}

impl Filter {
    pub fn parse(node: &Node) -> Result<Self> {
        node.each(FieldTest::parse).map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn needs_only_metadata(&self) -> bool {
        self.0.iter().all(|test| test.field()[0] == "metadata")
    }

    pub fn passes(&self, object: &Value) -> bool {
        self.tests().all(|test| test.check(object).is_ok())
    }

    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.0.iter().map(|own| &own.test)
    }

    /// Where an object holds each tested field, or would if the field is misspelt. A pointer stops
    /// short of a list's index.
    pub fn pointers_to_fields(&self) -> Vec<String> {
        let mut pointers = Vec::new();
        for test in &self.0 {
            for field in [test.field(), &spelling::split_keys(test.field())] {
                let keys = field.iter().map_while(|key| Some(key.as_str()?.to_owned()));
                pointers.push(pointer(&keys.collect::<Vec<_>>()));
            }
        }
        pointers.dedup();
        pointers
    }

    /// Where the values hold what is compared with `data`, or with the annotation that holds a copy
    /// of it.
    pub fn pointers_to_data(&self) -> Vec<&str> {
        self.0
            .iter()
            .filter(|test| test.is_of_data())
            .map(|test| test.pointer.as_str())
            .collect()
    }

    /// Whether a test has an empty `in`, which no object passes.
    pub fn passes_nothing(&self) -> bool {
        self.tests()
            .any(|test| matches!(test, Test::In { values, .. } if values.is_empty()))
    }

    /// The tests, for the host to evaluate while it waits.
    pub fn for_host(&self) -> impl Iterator<Item = windlass_sdk::Test> {
        self.tests().map(|test| test.clone().into())
    }
}

impl FieldTest {
    fn parse(node: &Node) -> Result<Self> {
        const OPERATORS: &[&str] = &["in", "notIn", "numbered"];
        node.expect_keys(&[&["field"], OPERATORS])?;
        let written = node.required("field")?;
        let field = written.each(key_or_index)?;
        if let Some(advice) = spelling::field_advice(&field) {
            return Err(written.refuse(format!("names a field that no object has; {advice}")));
        }
        let (operator, operand) = node.one_of(OPERATORS)?;
        let test = match operator {
            "in" => Test::In {
                field,
                values: operand.items()?.iter().map(scalar).collect::<Result<_>>()?,
            },
            "notIn" => Test::NotIn {
                values: exceptions(&operand, &field)?,
                field,
            },
            _ => Test::Numbered {
                field,
                prefix: operand.text()?,
            },
        };
        Ok(Self {
            test,
            pointer: operand.pointer().to_owned(),
        })
    }

    /// The map keys and list indexes that lead to the tested field. There is at least one.
    fn field(&self) -> &[Value] {
        self.test.field().unwrap_or_default()
    }

    fn is_of_data(&self) -> bool {
        let field = self.field();
        field[0] == "data"
            || field[0] == "stringData"
            || field.iter().any(|key| key == LAST_APPLIED)
    }
}

fn key_or_index(node: &Node) -> Result<Value> {
    match node.raw() {
        Value::String(_) => node.text().map(Value::from),
        index if index.is_u64() => Ok(index.clone()),
        _ => Err(node.refuse("must be a map key, or a list index from 0")),
    }
}

/// The values of a `notIn`. With none, or with a name that no object has, "all but these" would be "all".
fn exceptions(list: &Node, field: &[Value]) -> Result<Vec<Value>> {
    if field == ["metadata", "name"] {
        return list.each(|name| name.text().map(Value::from));
    }
    list.each(scalar)
}

fn scalar(node: &Node) -> Result<Value> {
    match node.raw() {
        Value::Array(_) | Value::Object(_) => Err(node.must_be("a scalar")),
        _ => node.verbatim(),
    }
}
