//! What stands for a secret: `redacted-secret-000001` and so on, plain or in base64.
//!
//! Placeholders are numbered in order of appearance. A hash would be as stable, but would let a
//! reader test guesses.

use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use windlass_contract::json::is_digits;

use crate::text::from_base64;

const PREFIX: &str = "redacted-secret-";
const LENGTH: usize = PREFIX.len() + 6;
/// Whole groups of three bytes have the same base64 whatever follows them.
const ENCODED_PREFIX: &str = "cmVkYWN0ZWQtc2VjcmV0";
const ENCODED_LENGTH: usize = LENGTH.div_ceil(3) * 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placeholder {
    pub number: u32,
    pub is_encoded: bool,
}

impl Placeholder {
    /// Stands for a part of a secret, and for what is withheld. A replay meets neither, so it could
    /// not count them. Two of these need not stand for the same text.
    pub const UNNUMBERED: Self = Self::plain(0);

    pub const fn plain(number: u32) -> Self {
        Self {
            number,
            is_encoded: false,
        }
    }

    pub const fn encoded(self) -> Self {
        Self {
            is_encoded: true,
            ..self
        }
    }

    /// The placeholder that a text is.
    pub fn parse(text: &str) -> Option<Self> {
        Self::at_start_of(text.as_bytes()).filter(|found| found.length() == text.len())
    }

    pub fn at_start_of(bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(ENCODED_PREFIX.as_bytes()) {
            let decoded = from_base64(str::from_utf8(bytes.get(..ENCODED_LENGTH)?).ok()?)?;
            return Self::parse(&decoded).map(Self::encoded);
        }
        let digits = bytes.get(..LENGTH)?.strip_prefix(PREFIX.as_bytes())?;
        let digits = str::from_utf8(digits).ok().filter(|it| is_digits(it))?;
        digits.parse().ok().map(Self::plain)
    }

    pub fn length(self) -> usize {
        if self.is_encoded {
            ENCODED_LENGTH
        } else {
            LENGTH
        }
    }

    pub fn text(self) -> String {
        let plain = format!("{PREFIX}{:06}", self.number);
        if self.is_encoded {
            BASE64_STANDARD.encode(plain)
        } else {
            plain
        }
    }
}

/// Which placeholders may stand for any text.
#[derive(Clone, Copy, PartialEq)]
pub enum Wildcards {
    All,
    /// As `All`, but one numbered placeholder is not taken for another.
    AllButEachOther,
    Unnumbered,
}

/// The stretches of a text before, between and after its wildcards.
pub fn around(text: &str, wildcards: Wildcards) -> Vec<Range<usize>> {
    let starts = text.match_indices(PREFIX);
    let mut starts: Vec<usize> = starts
        .chain(text.match_indices(ENCODED_PREFIX))
        .map(|(start, _)| start)
        .collect();
    starts.sort_unstable();

    let mut stretches = Vec::new();
    let mut from = 0;
    for start in starts {
        if let Some(found) = Placeholder::at_start_of(&text.as_bytes()[start..])
            && (wildcards != Wildcards::Unnumbered || found.number == 0)
        {
            stretches.push(from..start);
            from = start + found.length();
        }
    }
    stretches.push(from..text.len());
    stretches
}

/// Whether a text has a placeholder in it.
pub fn is_redacted(text: &str) -> bool {
    around(text, Wildcards::All).len() > 1
}

/// Puts `recorded`'s text in `now` wherever that differs only by what its wildcards stand for.
pub fn excuse(recorded: &Value, now: &mut Value, wildcards: Wildcards) {
    excuse_where(recorded, now, &|text, now| stands_for(text, now, wildcards));
}

/// Puts `recorded`'s text in `now` wherever that `is_alike` to what stands there.
pub fn excuse_where(recorded: &Value, now: &mut Value, is_alike: &dyn Fn(&str, &Value) -> bool) {
    match (recorded, now) {
        (Value::Object(recorded), Value::Object(now)) => {
            for (key, now) in now {
                excuse_where(recorded.get(key).unwrap_or(&Value::Null), now, is_alike);
            }
        }
        (Value::Array(recorded), Value::Array(now)) => {
            for (recorded, now) in recorded.iter().zip(now) {
                excuse_where(recorded, now, is_alike);
            }
        }
        (Value::String(text), now) if is_alike(text, now) => *now = recorded.clone(),
        _ => {}
    }
}

/// Whether `given` is `redacted` with anything in place of each wildcard.
pub fn stands_for(redacted: &str, given: &Value, wildcards: Wildcards) -> bool {
    let stretches = around(redacted, wildcards).into_iter();
    let stretches: Vec<&str> = stretches.map(|stretch| &redacted[stretch]).collect();
    match (stretches.as_slice(), given) {
        // A secret number is recorded as a placeholder and nothing else.
        (["", ""], Value::Number(_)) => true,
        (["", ""], Value::String(given)) if wildcards == Wildcards::AllButEachOther => {
            given == redacted || Placeholder::parse(given).is_none()
        }
        ([first, between @ .., last], Value::String(given)) => given
            .strip_prefix(first)
            .and_then(|rest| rest.strip_suffix(last))
            .is_some_and(|inner| contains_in_order(inner, between)),
        _ => false,
    }
}

fn contains_in_order(mut text: &str, parts: &[&str]) -> bool {
    for part in parts {
        let Some((_, rest)) = text.split_once(part) else {
            return false;
        };
        text = rest;
    }
    true
}
