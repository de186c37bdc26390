//! Knowing a part of a secret again, by the windows of eight bytes that the secret has.

use std::collections::HashSet;
use std::ops::Range;

use crate::redact::spelling::is_base64;

pub const WINDOW: usize = 8;
/// Secrets and innocent texts share words such as `postgres`, so a part in words must be longer.
const IN_WORDS: usize = 12;
/// As many windows as fit a hash table of 2¹⁹ slots.
const BUDGET: usize = 450_000;
/// Until there are so many, every window of a text is kept.
const ROOMY: usize = 50_000;
/// Every window of a credential is kept in any case, up to this length.
const SHORT: usize = 256;
/// Of other texts, a window is then kept every so many bytes.
const STRIDE: usize = 16;
/// Longer base64, such as a Helm record, would use up the budget. It is known by its looks.
const BLOB: usize = 8 * 1024;

#[derive(Clone, Default)]
pub struct Parts {
    windows: HashSet<[u8; WINDOW]>,
    has_blob: bool,
}

impl Parts {
    pub fn is_full(&self) -> bool {
        self.windows.len() >= BUDGET
    }

    /// Whether there is a secret in base64 of which no windows are kept.
    pub fn has_blob(&self) -> bool {
        self.has_blob
    }

    pub fn add(&mut self, text: &str, is_credential: bool) {
        let bytes = text.as_bytes();
        if bytes.len() > BLOB && text.trim_end_matches('=').bytes().all(is_base64) {
            self.has_blob = true;
            return;
        }
        let has_room = self.windows.len() + bytes.len() <= ROOMY;
        let keeps_all = has_room || (is_credential && bytes.len() <= SHORT);
        let stride = if keeps_all { 1 } else { STRIDE };
        let room = BUDGET - self.windows.len();
        for window in bytes.array_windows().step_by(stride).take(room) {
            self.windows.insert(*window);
        }
    }

    /// The parts of secrets in a text, each with the rest of the word that it is in.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let windows = text.as_bytes().array_windows().enumerate();
        let known = windows.filter(|(_, window)| self.windows.contains(*window));
        let runs = joined(known.map(|(at, _)| at..at + WINDOW), 0).into_iter();
        let telling =
            runs.filter(|run| run.len() >= IN_WORDS || !is_in_words(&text.as_bytes()[run.clone()]));
        let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
        let parts = joined(telling, STRIDE - WINDOW).into_iter();
        parts.map(|part| widened(text, part, is_in_word)).collect()
    }
}

/// Makes one of the ranges, given in order, that are no more than `gap` apart.
fn joined(ranges: impl Iterator<Item = Range<usize>>, gap: usize) -> Vec<Range<usize>> {
    let mut joined: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match joined.last_mut() {
            Some(last) if range.start <= last.end + gap => last.end = range.end,
            _ => joined.push(range),
        }
    }
    joined
}

/// A range, with the bytes on both sides that pass a test.
pub fn widened(text: &str, range: Range<usize>, test: impl Fn(u8) -> bool) -> Range<usize> {
    let before = text.as_bytes()[..range.start].iter().rev();
    let after = text.as_bytes()[range.end..].iter();
    let start = range.start - before.take_while(|byte| test(**byte)).count();
    start..range.end + after.take_while(|byte| test(**byte)).count()
}

fn is_in_words(bytes: &[u8]) -> bool {
    let is_small = |byte: &u8| byte.is_ascii_lowercase() || b" -_./:".contains(byte);
    (is_small(&bytes[0]) || bytes[0].is_ascii_uppercase()) && bytes[1..].iter().all(is_small)
}
