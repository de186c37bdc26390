//! Making sure that the fields of a `where` exist. One that does not is null, so `notIn` would pass every object, and
//! a wait for `absent` would be met at once.

use serde_json::Value;
use windlass_contract::answer::FieldSchema;
use windlass_contract::error::Reason;
use windlass_contract::test::{Test, read_field};

use crate::error::{Error, Result};
use crate::objects::Objects;
use crate::read::get_all;
use crate::spelling::{show, split_keys};

/// The objects that a `where` chooses among.
#[derive(Clone)]
pub enum Candidates {
    /// Each is read by its name.
    Named(Vec<Objects>),
    /// They are listed.
    Matching(Objects),
}

/// The tests whose field no schema and no object has shown to exist.
pub struct Unproven<'a> {
    resource: &'a str,
    candidates: Candidates,
    tests: Vec<Doubt<'a>>,
}

struct Doubt<'a> {
    test: &'a Test,
    schema: FieldSchema,
    is_found: bool,
    /// Whether an object has the field that the keys lead to when they are read as a path.
    is_path: bool,
}

/// Fails on a field that the schema lacks. Returns those of which it cannot tell.
pub fn check_schema<'a>(
    resource: &'a str,
    tests: impl IntoIterator<Item = &'a Test>,
    candidates: Candidates,
) -> Result<Unproven<'a>, Error> {
    let mut absent = Unproven::none(resource, candidates.clone());
    let mut unknown = Unproven::none(resource, candidates);
    let resource = Objects::resource_named(resource);
    for test in tests {
        let field = test.field().unwrap_or_default();
        match resource.discover_field(field)? {
            Some(FieldSchema::Present { json_type: None }) => {}
            Some(FieldSchema::Present {
                json_type: Some(name),
            }) => check_type(test, &name)?,
            Some(schema @ FieldSchema::Absent { .. }) => absent.add(test, schema),
            Some(FieldSchema::Unknown) | None => unknown.add(test, FieldSchema::Unknown),
        }
    }
    // A schema can trail its objects, so one that has the field overrules it.
    absent.strike_those_found()?;
    absent.refuse()?;
    Ok(unknown)
}

impl<'a> Unproven<'a> {
    /// Keeps the tests that an object without the field passes, or else those that it fails.
    pub fn where_missing_passes(mut self, passes: bool) -> Self {
        self.tests
            .retain(|doubt| doubt.test.check(&Value::Null).is_ok() == passes);
        self
    }

    /// Fails if there are objects in scope, and one of the fields is in none of them.
    pub fn check_objects(mut self) -> Result<(), Error> {
        if self.strike_those_found()? {
            self.refuse()?;
        }
        Ok(())
    }

    /// Reads objects until each field has been seen. Returns whether it has met any object.
    pub fn strike_those_found(&mut self) -> Result<bool, Error> {
        if self.tests.is_empty() {
            return Ok(false);
        }
        let pages: Box<dyn Iterator<Item = _>> = match &self.candidates {
            Candidates::Named(each) => {
                let found = get_all(each).into_iter();
                Box::new(found.map(|object| Ok(Vec::from_iter(object?))))
            }
            Candidates::Matching(objects) => Box::new(objects.pages()),
        };
        let mut has_objects = false;
        for page in pages {
            for object in page? {
                has_objects = true;
                for doubt in &mut self.tests {
                    doubt.learn_from(&object)?;
                }
                self.tests.retain(|doubt| !doubt.is_found);
            }
            if self.tests.is_empty() {
                break;
            }
        }
        Ok(has_objects)
    }

    fn none(resource: &'a str, candidates: Candidates) -> Self {
        let tests = Vec::new();
        Self {
            resource,
            candidates,
            tests,
        }
    }

    fn add(&mut self, test: &'a Test, schema: FieldSchema) {
        self.tests.push(Doubt {
            test,
            schema,
            is_found: false,
            is_path: false,
        });
    }

    fn refuse(&self) -> Result<(), Error> {
        let Some(doubt) = self.tests.first() else {
            return Ok(());
        };
        let field = doubt.test.field().unwrap_or_default();
        let lack = match doubt.schema {
            FieldSchema::Absent { .. } => format!("the schema of {} lacks", self.resource),
            _ => "no schema describes and no object in scope has".to_owned(),
        };
        let advice = match &doubt.schema {
            _ if doubt.is_path => format!("; write `{}`", show(&split_keys(field))),
            FieldSchema::Absent { depth, keys } if !keys.is_empty() => {
                format!("; {} has {}", show(&field[..*depth]), keys.join(", "))
            }
            _ => String::new(),
        };
        Err(invalid(format!(
            "`where` tests {}, which {lack}{advice}",
            show(field)
        )))
    }
}

impl Doubt<'_> {
    /// Fails if the object has the field, with a type that no value of a `notIn` has. With no schema, other objects
    /// may have other types.
    fn learn_from(&mut self, object: &Value) -> Result<(), Error> {
        let field = self.test.field().unwrap_or_default();
        let found = read_field(object, field);
        self.is_found = !found.is_null();
        self.is_path |= !read_field(object, &split_keys(field)).is_null();
        let kept = types_to_keep(self.test);
        match type_of(found) {
            Some(found) if !kept.is_empty() && !kept.contains(&found) => {
                Err(wrong_type(field, found))
            }
            _ => Ok(()),
        }
    }
}

/// A value of another type equals nothing, so it would spare nothing: `2024` is not the label `"2024"`.
fn check_type(test: &Test, json_type: &str) -> Result<(), Error> {
    let fits = |kept: &&str| *kept == json_type || (*kept, json_type) == ("number", "integer");
    if types_to_keep(test).iter().all(fits) {
        return Ok(());
    }
    Err(wrong_type(test.field().unwrap_or_default(), json_type))
}

fn types_to_keep(test: &Test) -> Vec<&'static str> {
    match test {
        Test::NotIn { values, .. } => values.iter().filter_map(type_of).collect(),
        _ => Vec::new(),
    }
}

/// In OpenAPI's words. Null is of any type.
fn type_of(value: &Value) -> Option<&'static str> {
    match value {
        Value::Null => None,
        Value::Bool(_) => Some("boolean"),
        Value::Number(_) => Some("number"),
        Value::String(_) => Some("string"),
        Value::Array(_) => Some("array"),
        Value::Object(_) => Some("object"),
    }
}

fn wrong_type(field: &[Value], json_type: &str) -> Error {
    invalid(format!(
        "`where` tests {}, which is of type {json_type}, and its `notIn` has a value of another type",
        show(field)
    ))
}

fn invalid(message: String) -> Error {
    Error::new(Reason::Invalid, message)
}
