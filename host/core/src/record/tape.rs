//! A recording in memory, compressed, that never outgrows its budget. Where it would, it is cut down to a summary: the
//! outcome, and as many writes and notes as fit.

use std::collections::HashSet;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;
use windlass_contract::task::Note;

use crate::error::Error;
use crate::event::Event;
use crate::outcome::Outcome;
use crate::record::format::{Header, Line};
use crate::record::reader::Reader;
use crate::record::source::{LARGEST_INFLATED, Source};
use crate::text::{first_that_fit, shortened};

/// A summary names a larger write and leaves out its body, which would crowd out the others.
const LARGEST_WRITE: usize = 16 << 10;

const IN_MEMORY: &str = "memory takes what is written to it";

pub struct Tape {
    /// The compressed bytes that there is room for.
    budget: usize,
    gzip: Gzip,
    /// `None` while the recording is whole.
    summary: Option<Summary>,
    has_outcome: bool,
}

#[derive(Default)]
struct Summary {
    /// The writes that are in it, and whose answers are yet to come.
    unanswered: HashSet<usize>,
    is_full: bool,
}

impl Tape {
    pub fn new(budget: usize) -> Self {
        Self {
            budget,
            gzip: Gzip::after(Vec::new()),
            summary: None,
            has_outcome: false,
        }
    }

    fn for_a_summary(budget: usize) -> Self {
        Self {
            summary: Some(Summary::default()),
            ..Self::new(budget)
        }
    }

    pub fn push(&mut self, line: &Line<'_>) {
        self.has_outcome |= matches!(line, Line::Outcome { .. });
        if self.summary.is_some() {
            return self.push_to_summary(line);
        }
        self.gzip.write(line);
        if !self.gzip.fits(self.budget) {
            let whole = self.gzip.so_far();
            *self = Self::for_a_summary(self.budget);
            // What cannot be read back is lost, which is no reason to stop the run.
            self.copy(&whole, |_| {}).ok();
        }
    }

    pub fn has_outcome(&self) -> bool {
        self.has_outcome
    }

    pub fn is_whole(&self) -> bool {
        self.summary.is_none()
    }

    /// The same recording, with each line edited.
    pub fn edited(mut self, edit: impl Fn(&mut Line<'_>)) -> Result<Self, Error> {
        let mut edited = match self.summary {
            Some(_) => Self::for_a_summary(self.budget),
            None => Self::new(self.budget),
        };
        edited.copy(&self.gzip.so_far(), edit)?;
        Ok(edited)
    }

    /// The recording so far, as gzip. More lines may follow.
    pub fn so_far(&mut self) -> Vec<u8> {
        self.gzip.so_far()
    }

    /// The whole tape, as gzip within its budget, unless not even its header fits.
    pub fn finish(mut self) -> Option<Vec<u8>> {
        let gzip = self.so_far();
        if gzip.len() <= self.budget {
            return Some(gzip);
        }
        summary_of(&gzip, self.budget, |_| {}).ok()
    }

    fn copy(&mut self, gzip: &[u8], edit: impl Fn(&mut Line<'_>)) -> Result<(), Error> {
        let mut reader = Reader::open(Source::gzip("the recording", gzip))?;
        while let Some(mut line) = reader.next_line()? {
            edit(&mut line);
            self.push(&line);
        }
        Ok(())
    }

    fn push_to_summary(&mut self, line: &Line<'_>) {
        let Some(summary) = &mut self.summary else {
            return;
        };
        // The rest is for the outcome, and for the answers that are under way.
        summary.is_full = summary.is_full || !self.gzip.fits(self.budget / 4 * 3);
        match line {
            Line::Header(header) => self.gzip.write(&Line::Header(cut_header(header))),
            Line::Outcome { ms, outcome } => self.gzip.write(&Line::Outcome {
                ms: *ms,
                outcome: cut_outcome(outcome, self.budget / 8),
            }),
            Line::Answer { id, .. } | Line::Error { id, .. } if summary.unanswered.remove(id) => {
                self.gzip.write(line);
            }
            _ if summary.is_full => {}
            Line::Effect {
                id, ms, request, ..
            } if request.as_write().is_some() => {
                let body = request.as_write().and_then(|write| write.action.body());
                if body.map_or(0, crate::object::size) <= LARGEST_WRITE {
                    summary.unanswered.insert(*id);
                    self.gzip.write(line);
                } else {
                    let text = format!("{request}: too large to keep, and so is its answer");
                    let note = Note::Info(text).into();
                    self.gzip.write(&Line::Note { ms: *ms, note });
                }
            }
            Line::Note { note, .. } if !matches!(note, Event::Info { .. }) => self.gzip.write(line),
            _ => {}
        }
    }
}

/// The summary of a compressed recording, in at most so many bytes, with each line edited.
pub fn summary_of(
    gzip: &[u8],
    bytes: usize,
    edit: impl Fn(&mut Line<'_>),
) -> Result<Vec<u8>, Error> {
    // A tape knows that it is full only afterwards, so its last lines can take it past its budget.
    for budget in [bytes, bytes / 2, 0] {
        let mut tape = Tape::for_a_summary(budget);
        tape.copy(gzip, &edit)?;
        let summary = tape.so_far();
        if summary.len() <= bytes {
            return Ok(summary);
        }
    }
    Err(Error::input("the recording", "not even its summary fits"))
}

fn cut_header(header: &Header) -> Box<Header> {
    let mut header = Box::new(header.clone());
    header.cut = true;
    header.call.input.values = Value::Null;
    header.call.files.clear();
    header
}

/// The outcome, with each of its lists in about so many bytes.
fn cut_outcome(outcome: &Outcome, bytes: usize) -> Outcome {
    let mut room = bytes;
    let residue = outcome.residue.iter().take_while(|left| {
        room = room.saturating_sub(left.object.len() + left.why.len());
        room > 0
    });
    Outcome {
        failure: (outcome.failure.as_deref()).map(|failure| shortened(failure, bytes.max(1000))),
        warnings: first_that_fit(&outcome.warnings, bytes),
        uncertain: first_that_fit(&outcome.uncertain, bytes),
        residue: residue.cloned().collect(),
        output: None,
        step: outcome.step.clone(),
        ..*outcome
    }
}

/// Lines, compressed as they come.
struct Gzip {
    encoder: GzEncoder<Vec<u8>>,
    inflated: usize,
    /// The bytes that the encoder may still hold back.
    unflushed: usize,
}

impl Gzip {
    /// Begins a new member. A reader of gzip takes several for one file.
    fn after(members: Vec<u8>) -> Self {
        Self {
            encoder: GzEncoder::new(members, Compression::new(4)),
            inflated: 0,
            unflushed: 0,
        }
    }

    fn write(&mut self, line: &Line<'_>) {
        let mut text = serde_json::to_vec(line).expect("a line is JSON");
        text.push(b'\n');
        self.encoder.write_all(&text).expect(IN_MEMORY);
        self.inflated += text.len();
        self.unflushed += text.len();
    }

    /// A flush costs compression, so there is one only where the answer depends on it.
    fn fits(&mut self, bytes: usize) -> bool {
        if self.encoder.get_ref().len() + self.unflushed > bytes {
            self.encoder.flush().expect(IN_MEMORY);
            self.unflushed = 0;
        }
        self.encoder.get_ref().len() <= bytes && self.inflated <= LARGEST_INFLATED
    }

    fn so_far(&mut self) -> Vec<u8> {
        self.encoder.try_finish().expect(IN_MEMORY);
        let members = std::mem::take(self.encoder.get_mut());
        *self = Self {
            inflated: self.inflated,
            ..Self::after(members.clone())
        };
        members
    }
}
