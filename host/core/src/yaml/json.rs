//! JSON, alone or in a stream. `serde_json` does the syntax, and the limits and the meaning of numbers are YAML's.

use std::cell::Cell;
use std::io::{self, Read};
use std::ops::Range;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Deserializer, Map, Value};

use super::budget::{Budget, LIST_WEIGHT, MAP_WEIGHT, VALUE_WEIGHT};
use super::document::{Builder, Document, Keeping};
use super::position::{Position, Refusal};
use super::scalar;

/// Checks that a text is nothing but JSON values, and builds none of them.
pub fn check(text: &str) -> Result<(), Refusal> {
    spans(text).try_for_each(|span| span.map(drop))
}

/// The values of a stream that are not null.
pub fn documents(
    text: &str,
    budget: &mut Budget,
    keeping: Keeping,
) -> Result<Vec<Document>, Refusal> {
    let mut builder = Builder::new(budget, keeping);
    let mut documents = Vec::new();
    let (mut line, mut counted) = (1, 0);
    for span in spans(text) {
        let span = span?;
        line += text[counted..span.start].matches('\n').count();
        counted = span.start;
        let value = build(text, span, &mut builder)?;
        if !value.is_null() {
            let at = Position { line, column: 1 };
            let document = builder.finish(value, line);
            documents.push(document.map_err(|cause| Refusal { at, cause })?);
        }
    }
    Ok(documents)
}

/// The value with which a text begins, and the rest of the text.
pub fn first<'a>(text: &'a str, budget: &mut Budget) -> Result<(Value, &'a str), Refusal> {
    let Some(span) = spans(text).next().transpose()? else {
        return Ok((Value::Null, ""));
    };
    let rest = &text[span.end..];
    Ok((
        build(text, span, &mut Builder::new(budget, Keeping::Whole))?,
        rest,
    ))
}

/// The bytes that each value of a stream covers.
fn spans(text: &str) -> impl Iterator<Item = Result<Range<usize>, Refusal>> {
    let mut stream = Deserializer::from_str(text).into_iter::<IgnoredAny>();
    std::iter::from_fn(move || {
        let start = text.len() - text[stream.byte_offset()..].trim_start().len();
        Some(match stream.next()? {
            Ok(_) => Ok(start..stream.byte_offset()),
            Err(error) => Err(Refusal {
                at: Position {
                    line: error.line(),
                    column: error.column().max(1),
                },
                cause: cause(&error),
            }),
        })
    })
}

fn build(text: &str, span: Range<usize>, builder: &mut Builder) -> Result<Value, Refusal> {
    let source = Source {
        text: &text[..span.end],
        offset: Cell::new(span.start),
    };
    let node = Node {
        source: &source,
        builder,
    };
    node.deserialize(&mut Deserializer::from_reader(&source))
        .map_err(|error| Refusal {
            at: Position::of_byte(text, source.offset.get().saturating_sub(1)),
            cause: cause(&error),
        })
}

/// An error's message without its position.
fn cause(error: &serde_json::Error) -> String {
    let position = format!(" at line {} column {}", error.line(), error.column());
    error.to_string().trim_end_matches(&position).to_owned()
}

/// A text that knows how far it has been read.
struct Source<'a> {
    text: &'a str,
    offset: Cell<usize>,
}

impl Source<'_> {
    /// The number that has just been read, as it is written.
    fn last_number(&self) -> &str {
        let read = &self.text[..self.text.floor_char_boundary(self.offset.get())];
        // The parser has looked at the character that follows it.
        let read = read.trim_end_matches(|c: char| !c.is_ascii_digit());
        let before = read.trim_end_matches(|c: char| c.is_ascii_digit() || "+-.eE".contains(c));
        &read[before.len()..]
    }
}

impl Read for &Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let offset = self.offset.get();
        let count = (&self.text.as_bytes()[offset..]).read(buffer)?;
        self.offset.set(offset + count);
        Ok(count)
    }
}

/// Reads one value.
struct Node<'a, 'b> {
    source: &'a Source<'a>,
    builder: &'a mut Builder<'b>,
}

impl<'b> Node<'_, 'b> {
    fn admit<E: de::Error>(&mut self, weight: usize) -> Result<(), E> {
        self.builder.admit(weight).map_err(E::custom)
    }

    fn scalar<E: de::Error>(mut self, value: Value) -> Result<Value, E> {
        self.admit(VALUE_WEIGHT + value.as_str().map_or(0, str::len))?;
        Ok(value)
    }

    fn child<T>(&mut self, key: String, read: impl FnOnce(Node<'_, 'b>) -> T) -> T {
        self.builder.path.push(key);
        let value = read(Node {
            source: self.source,
            builder: self.builder,
        });
        self.builder.path.pop();
        value
    }
}

impl<'de> DeserializeSeed<'de> for Node<'_, '_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Node<'_, '_> {
    type Value = Value;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        self.scalar(Value::Null)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Value, E> {
        self.scalar(value.into())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Value, E> {
        self.scalar(value.into())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Value, E> {
        self.scalar(value.into())
    }

    /// An integer past 64 bits also arrives here, rounded. Only its spelling tells it from a float.
    fn visit_f64<E: de::Error>(self, _: f64) -> Result<Value, E> {
        let number = scalar::resolve_plain(self.source.last_number()).map_err(E::custom)?;
        self.scalar(number)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.scalar(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Value, A::Error> {
        self.admit(LIST_WEIGHT)?;
        let mut items = self.builder.begin_list(false);
        while let Some(item) = self.child(items.next_key(), |node| list.next_element_seed(node))? {
            self.builder
                .push(&mut items, item)
                .map_err(de::Error::custom)?;
        }
        Ok(items.into_value())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Value, A::Error> {
        self.admit(MAP_WEIGHT)?;
        let mut fields = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            self.admit(VALUE_WEIGHT + key.len())?;
            let value = self.child(key.clone(), |node| map.next_value_seed(node))?;
            if fields.contains_key(&key) {
                self.builder
                    .note_repeated(&key)
                    .map_err(de::Error::custom)?;
            }
            fields.insert(key, value);
        }
        Ok(fields.into())
    }
}
