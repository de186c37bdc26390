//! libyaml's parser behind a safe type. Helm's and kubectl's parser is a port of the same code.

#![expect(unsafe_code, reason = "libyaml-rs has the interface of the C library")]

use std::ffi::CStr;
use std::mem::MaybeUninit;

use libyaml_rs as sys;

use super::position::{Position, Refusal};

pub enum Event {
    /// The start of the stream, or the start or end of a document.
    Boundary,
    StreamEnd,
    Alias(String),
    Scalar(Scalar),
    SequenceStart(Properties),
    SequenceEnd,
    MappingStart(Properties),
    MappingEnd,
}

/// What may be written in front of a value.
pub struct Properties {
    pub anchor: Option<String>,
    /// The full tag, such as `tag:yaml.org,2002:str` for `!!str`.
    pub tag: Option<String>,
}

pub struct Scalar {
    pub text: String,
    /// Neither quoted nor a block.
    pub is_plain: bool,
    pub properties: Properties,
}

pub struct Parser<'a> {
    /// It points into itself, so it stays where it is until `drop` frees it.
    raw: *mut sys::yaml_parser_t,
    text: &'a str,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        let raw = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: `raw` has room for a parser, which the first call fills. The text is borrowed for as long as it lives.
        unsafe {
            assert!(sys::yaml_parser_initialize(raw).ok, "it only allocates");
            sys::yaml_parser_set_input_string(raw, text.as_ptr(), text.len() as u64);
        }
        Self { raw, text }
    }

    /// The next event, and where it begins.
    pub fn next(&mut self) -> Result<(Event, Position), Refusal> {
        let mut raw = MaybeUninit::<sys::yaml_event_t>::uninit();
        // SAFETY: the parser is initialised. A call that succeeds has filled the event, which is copied and then freed.
        unsafe {
            if !sys::yaml_parser_parse(self.raw, raw.as_mut_ptr()).ok {
                return Err(self.refusal());
            }
            let raw = raw.assume_init_mut();
            let event = (copy_event(raw), position(raw.start_mark));
            sys::yaml_event_delete(raw);
            Ok(event)
        }
    }

    fn refusal(&self) -> Refusal {
        // SAFETY: the parser is initialised, and its two messages are null or static C strings.
        let (parser, problem, context) = unsafe {
            let parser = &*self.raw;
            (
                parser,
                copy_text(parser.problem.cast()),
                copy_text(parser.context.cast()),
            )
        };
        let mut cause = problem.unwrap_or_default();
        if let Some(context) = context {
            let line = position(parser.context_mark).line;
            cause = format!("{cause}, {context} that starts on line {line}");
        }
        let at = if parser.error == sys::YAML_READER_ERROR {
            Position::of_byte(self.text, parser.problem_offset as usize)
        } else {
            position(parser.problem_mark)
        };
        Refusal { at, cause }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` boxed and initialised the parser, and nothing else frees it.
        unsafe {
            sys::yaml_parser_delete(self.raw);
            drop(Box::<MaybeUninit<sys::yaml_parser_t>>::from_raw(
                self.raw.cast(),
            ));
        }
    }
}

fn position(mark: sys::yaml_mark_t) -> Position {
    Position {
        line: mark.line as usize + 1,
        column: mark.column as usize + 1,
    }
}

/// # Safety
///
/// The parser has filled the event, and it has not been freed.
unsafe fn copy_event(event: &sys::yaml_event_t) -> Event {
    // SAFETY: the type says which member of the union is set. Anchors and tags are null or C strings, and a scalar's
    // value is an allocation of at least `length` bytes.
    unsafe {
        let properties = |anchor: *mut u8, tag: *mut u8| Properties {
            anchor: copy_text(anchor),
            tag: copy_text(tag),
        };
        match event.type_ {
            sys::YAML_NO_EVENT | sys::YAML_STREAM_END_EVENT => Event::StreamEnd,
            sys::YAML_ALIAS_EVENT => {
                Event::Alias(copy_text(event.data.alias.anchor).unwrap_or_default())
            }
            sys::YAML_SCALAR_EVENT => {
                let scalar = event.data.scalar;
                let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                Event::Scalar(Scalar {
                    text: String::from_utf8_lossy(bytes).into_owned(),
                    is_plain: scalar.style == sys::YAML_PLAIN_SCALAR_STYLE,
                    properties: properties(scalar.anchor, scalar.tag),
                })
            }
            sys::YAML_SEQUENCE_START_EVENT => {
                let start = event.data.sequence_start;
                Event::SequenceStart(properties(start.anchor, start.tag))
            }
            sys::YAML_SEQUENCE_END_EVENT => Event::SequenceEnd,
            sys::YAML_MAPPING_START_EVENT => {
                let start = event.data.mapping_start;
                Event::MappingStart(properties(start.anchor, start.tag))
            }
            sys::YAML_MAPPING_END_EVENT => Event::MappingEnd,
            _ => Event::Boundary,
        }
    }
}

/// # Safety
///
/// The pointer is null, or to a C string.
unsafe fn copy_text(text: *const u8) -> Option<String> {
    if text.is_null() {
        return None;
    }
    // SAFETY: it is not null, so it is a C string.
    let text = unsafe { CStr::from_ptr(text.cast()) };
    Some(text.to_string_lossy().into_owned())
}
