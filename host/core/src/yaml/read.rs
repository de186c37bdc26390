//! From the YAML parser's events to values, with anchors and merge keys, in bounded memory.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value};
use windlass_contract::limits;

use crate::object;

use super::budget::{Budget, LIST_WEIGHT, MAP_WEIGHT, VALUE_WEIGHT, weight};
use super::document::{Builder, Document, Keeping};
use super::libyaml::{Event, Parser, Properties};
use super::position::{Position, Refusal};
use super::scalar;

/// The documents that are not empty.
pub fn documents(
    text: &str,
    budget: &mut Budget,
    keeping: Keeping,
) -> Result<Vec<Document>, Refusal> {
    check_tag_directives(text)?;
    let mut reader = Reader {
        parser: Parser::new(text),
        builder: Builder::new(budget, keeping),
        at: Position::START,
        anchors: HashMap::new(),
        copied: 0,
    };
    reader.documents().map_err(|cause| Refusal {
        at: reader.at,
        cause,
    })
}

/// The parser compares each directive with all before it, and gives no event until it has read them all.
fn check_tag_directives(text: &str) -> Result<(), Refusal> {
    const LINE_BREAKS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
    let mut directives = text
        .match_indices("%TAG")
        .filter(|(offset, _)| *offset == 0 || text[..*offset].ends_with(LINE_BREAKS));
    match directives.nth(limits::YAML_TAG_DIRECTIVES) {
        None => Ok(()),
        Some((offset, _)) => Err(Refusal {
            at: Position::of_byte(text, offset),
            cause: format!(
                "more %TAG directives than the limit of {}",
                limits::YAML_TAG_DIRECTIVES
            ),
        }),
    }
}

struct Reader<'a> {
    parser: Parser<'a>,
    builder: Builder<'a>,
    /// Where the last event began, and so where an error is.
    at: Position,
    anchors: HashMap<String, Value>,
    /// The weight of what anchors and aliases have copied.
    copied: usize,
}

impl Reader<'_> {
    fn documents(&mut self) -> Result<Vec<Document>, String> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                Event::StreamEnd => return Ok(documents),
                Event::Boundary => {}
                first => {
                    let line = self.at.line;
                    let value = self.node(first)?;
                    if !value.is_null() {
                        documents.push(self.builder.finish(value, line)?);
                    }
                }
            }
        }
    }

    fn next(&mut self) -> Result<Event, String> {
        match self.parser.next() {
            Ok((event, at)) => {
                self.at = at;
                Ok(event)
            }
            Err(refusal) => {
                self.at = refusal.at;
                Err(refusal.cause)
            }
        }
    }

    fn node(&mut self, event: Event) -> Result<Value, String> {
        let (value, properties) = match event {
            Event::Scalar(found) => {
                self.begin(VALUE_WEIGHT + found.text.len(), &found.properties)?;
                let tag = found.properties.tag.as_deref();
                let value = scalar::resolve(&found.text, found.is_plain, tag)?;
                (value, found.properties)
            }
            Event::SequenceStart(properties) => {
                self.begin(LIST_WEIGHT, &properties)?;
                (self.sequence(properties.anchor.is_some())?, properties)
            }
            Event::MappingStart(properties) => {
                self.begin(MAP_WEIGHT, &properties)?;
                (self.mapping()?, properties)
            }
            Event::Alias(name) => return self.alias(&name),
            _ => return Err("a value is missing".into()),
        };
        if let Some(name) = properties.anchor {
            self.anchors.insert(name, copy(&value, &mut self.copied)?);
        }
        Ok(value)
    }

    fn begin(&mut self, weight: usize, properties: &Properties) -> Result<(), String> {
        // An alias inside the value must not find an earlier anchor of the same name.
        if let Some(name) = &properties.anchor {
            self.anchors.remove(name);
        }
        // A directive can make a short tag stand for a long one.
        let tag = properties.tag.as_deref().unwrap_or_default();
        self.builder.admit(weight + tag.len())
    }

    fn alias(&mut self, name: &str) -> Result<Value, String> {
        let value = self.anchors.get(name).ok_or(
            "no anchor of this name ends before the alias; if this is a text that starts with *, quote it",
        )?;
        limits::check_depth(self.builder.path.len() + object::depth(value))?;
        self.builder.admit(weight(value))?;
        copy(value, &mut self.copied)
    }

    fn child(&mut self, key: String, event: Event) -> Result<Value, String> {
        self.builder.path.push(key);
        let value = self.node(event);
        self.builder.path.pop();
        value
    }

    fn sequence(&mut self, is_anchored: bool) -> Result<Value, String> {
        let mut list = self.builder.begin_list(is_anchored);
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(list.into_value()),
                event => {
                    let item = self.child(list.next_key(), event)?;
                    self.builder.push(&mut list, item)?;
                }
            }
        }
    }

    /// As in Helm, entries and merges take effect in the order in which they are written.
    fn mapping(&mut self) -> Result<Value, String> {
        let mut fields = Map::new();
        let mut merged_keys = BTreeSet::new();
        loop {
            let key = match self.next()? {
                Event::MappingEnd => return Ok(fields.into()),
                Event::Scalar(key) if key.is_plain && key.text == "<<" => {
                    let event = self.next()?;
                    let sources = merge_sources(self.child("<<".into(), event)?)?;
                    for source in sources.into_iter().rev() {
                        merged_keys.extend(source.keys().cloned());
                        fields.extend(source);
                    }
                    continue;
                }
                event @ (Event::Scalar(_) | Event::Alias(_)) => key_text(self.node(event)?)?,
                _ => {
                    return Err(
                        "a key is a map or a list; if this is a template's {{ }}, render it with Helm first, or quote it".into(),
                    );
                }
            };
            let event = self.next()?;
            let value = self.child(key.clone(), event)?;
            if !merged_keys.remove(&key) && fields.contains_key(&key) {
                self.builder.note_repeated(&key)?;
            }
            fields.insert(key, value);
        }
    }
}

fn key_text(key: Value) -> Result<String, String> {
    match key {
        Value::String(text) => Ok(text),
        Value::Bool(_) | Value::Number(_) => Ok(key.to_string()),
        _ => Err("a key is null, a map or a list".into()),
    }
}

fn merge_sources(value: Value) -> Result<Vec<Map<String, Value>>, String> {
    let sources = if let Value::Array(sources) = value {
        sources
    } else {
        vec![value]
    };
    let as_map = |source| {
        if let Value::Object(fields) = source {
            Some(fields)
        } else {
            None
        }
    };
    sources
        .into_iter()
        .map(as_map)
        .collect::<Option<_>>()
        .ok_or_else(|| "<< takes a map or a list of maps".into())
}

fn copy(value: &Value, copied: &mut usize) -> Result<Value, String> {
    *copied += weight(value);
    if *copied > limits::YAML_COPIES {
        return Err(format!(
            "aliases expand beyond the limit of {}",
            limits::mib(limits::YAML_COPIES)
        ));
    }
    Ok(value.clone())
}
