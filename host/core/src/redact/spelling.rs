//! The ways in which a message spells a text: escaped, in a URL, in base64, or shortened.
//!
//! A text is decoded and then searched, so that no secret has to be remembered in each spelling.

use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;

/// An error may quote a JSON text that quotes a string.
const NESTED_ESCAPES: usize = 3;
/// The base64 of the shortest part that is searched for.
const SHORTEST_BASE64: usize = 11;
/// What Starlark puts in the middle of a value that is too long for an error.
const ELLIPSIS: &str = "<<...>>";
/// More characters than it leaves on either side.
const BESIDE_ELLIPSIS: usize = 40;

/// Stretches of a text, each with what was found there.
pub type Finds<T> = Vec<(Range<usize>, T)>;

/// What `search` finds in a text as it stands, and with its escapes undone.
pub fn find_in_any<T>(text: &str, search: &impl Fn(&str) -> Finds<T>) -> Finds<T> {
    find_nested(text, search, NESTED_ESCAPES)
}

fn find_nested<T>(text: &str, search: &impl Fn(&str) -> Finds<T>, levels: usize) -> Finds<T> {
    let mut finds = search(text);
    if let Some(decoded) = Decoded::from_percents(text) {
        finds.extend(decoded.trace(search(&decoded.text)));
    }
    if levels > 0
        && let Some(decoded) = Decoded::new(text, '\\', backslash_escape)
    {
        finds.extend(decoded.trace(find_nested(&decoded.text, search, levels - 1)));
    }
    finds
}

/// A text with one kind of escape undone.
pub struct Decoded {
    pub text: String,
    /// Where each escape ends, here and in the original.
    ends: Vec<(usize, usize)>,
}

impl Decoded {
    pub fn from_percents(original: &str) -> Option<Self> {
        Self::new(original, '%', percent_escape)
    }

    /// `escape` reads the character at the start of a text, and says how many bytes spell it.
    /// `None` if there is no escape.
    fn new(original: &str, sign: char, escape: fn(&str) -> Option<(char, usize)>) -> Option<Self> {
        let (mut text, mut ends) = (String::new(), Vec::new());
        let mut done = 0;
        for (at, _) in original.match_indices(sign) {
            if at >= done
                && let Some((character, length)) = escape(&original[at..])
            {
                text.push_str(&original[done..at]);
                text.push(character);
                done = at + length;
                ends.push((text.len(), done));
            }
        }
        (done > 0).then(|| Self {
            text: text + &original[done..],
            ends,
        })
    }

    /// The same finds, in the original.
    fn trace<T>(&self, finds: Finds<T>) -> impl Iterator<Item = (Range<usize>, T)> {
        let origin = |at: usize| {
            let earlier = &self.ends[..self.ends.partition_point(|(end, _)| *end <= at)];
            let (end, original_end) = earlier.last().copied().unwrap_or_default();
            original_end + (at - end)
        };
        let finds = finds.into_iter();
        finds.map(move |(range, found)| (origin(range.start)..origin(range.end), found))
    }
}

/// The escapes of JSON, YAML, Go, Rust and Starlark.
fn backslash_escape(text: &str) -> Option<(char, usize)> {
    let code = |digits: Range<usize>| u32::from_str_radix(text.get(digits)?, 16).ok();
    let (code, length) = match &text.as_bytes()[1..] {
        [b'n', ..] => (0x0a, 2),
        [b'r', ..] => (0x0d, 2),
        [b't', ..] => (0x09, 2),
        [b'b', ..] => (0x08, 2),
        [b'f', ..] => (0x0c, 2),
        [same @ (b'\\' | b'"' | b'\'' | b'/'), ..] => (u32::from(*same), 2),
        [b'x', ..] => (code(2..4)?, 4),
        [b'U', ..] => (code(2..10)?, 10),
        [b'u', b'{', ..] => {
            let end = text.bytes().take(10).position(|byte| byte == b'}')?;
            (code(3..end)?, end + 1)
        }
        [b'u', ..] => match code(2..6)? {
            high @ 0xd800..0xdc00 => {
                let pair = char::decode_utf16([high as u16, code(8..12)? as u16]).next()?;
                (pair.ok()?.into(), 12)
            }
            single => (single, 6),
        },
        _ => return None,
    };
    Some((char::from_u32(code)?, length))
}

fn percent_escape(text: &str) -> Option<(char, usize)> {
    let mut bytes = Vec::new();
    for escape in text.as_bytes().chunks_exact(3).take(4) {
        bytes.extend(hex::decode(escape.strip_prefix(b"%")?).ok()?);
        if let Ok(character) = str::from_utf8(&bytes) {
            return Some((character.chars().next()?, bytes.len() * 3));
        }
    }
    None
}

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/'
}

/// The stretches of a text that could be base64.
pub fn base64_runs(text: &str) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut start = 0;
    for run in text.as_bytes().split(|byte| !is_base64(*byte)) {
        if run.len() >= SHORTEST_BASE64 {
            runs.push(start..start + run.len());
        }
        start += run.len() + 1;
    }
    runs
}

/// What a stretch of base64 may say. It can be cut out of a longer one at any character.
pub fn base64_readings(run: &str) -> impl Iterator<Item = String> {
    (0..4).filter_map(|skipped| {
        // Zero bits make whole bytes of a last group that is cut short.
        let mut groups = run[skipped..].to_owned();
        groups.push_str(&"AAA"[..groups.len().next_multiple_of(4) - groups.len()]);
        let bytes = BASE64_STANDARD_NO_PAD.decode(groups).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    })
}

/// The strings that an error has cut in two. What is left of one can be too short to know.
pub fn shortened_strings(text: &str) -> Vec<Range<usize>> {
    let length = |side: &mut dyn Iterator<Item = char>| -> usize {
        let string = side.take(BESIDE_ELLIPSIS).take_while(|c| *c != '"');
        string.map(char::len_utf8).sum()
    };
    let around = |(start, _)| {
        let end = start + ELLIPSIS.len();
        let before = length(&mut text[..start].chars().rev());
        start - before..end + length(&mut text[end..].chars())
    };
    text.match_indices(ELLIPSIS).map(around).collect()
}
