//! Writing a recording. Without one, the journal still learns the secrets that logs and diffs must
//! not show.

use std::borrow::Cow;
use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Instant;

use windlass_contract::effect::Effect;

use crate::backend::Reply;
use crate::error::Error;
use crate::event::Event;
use crate::outcome::Outcome;
use crate::record::format::{Header, Line};
use crate::record::reader::Reader;
use crate::record::tape::Tape;
use crate::redact::redactor::Redactor;

pub struct Journal {
    pub redactor: Redactor,
    /// A second recording, for the run's record. A run that has one keeps no secrets.
    pub tape: Option<Tape>,
    began: Instant,
    recording: Option<Recording>,
}

struct Recording {
    path: PathBuf,
    keeps_secrets: bool,
    /// Opened at the first effect or the outcome, so that a call that proves wrong overwrites
    /// nothing.
    file: Option<File>,
    pending: Vec<u8>,
}

/// What is left to do about a recording that has been closed.
pub enum Closed {
    Complete,
    /// Secrets were redacted, so it has yet to prove that it replays.
    Redacted(PathBuf),
    /// The run met secrets, and the recording could not be read again to scrub its earlier lines.
    NotScrubbed(PathBuf),
}

impl Journal {
    /// `header` is redacted already, unless the secrets are kept.
    pub fn new(redactor: Redactor, start: Option<(PathBuf, Header)>) -> Self {
        let recording = start.map(|(path, header)| {
            let mut recording = Recording {
                path,
                keeps_secrets: header.keeps_secrets,
                file: None,
                pending: Vec::new(),
            };
            recording.push(&Line::Header(header.into()));
            recording
        });
        Self {
            redactor,
            tape: None,
            began: Instant::now(),
            recording,
        }
    }

    /// Records an effect that is about to happen, and returns it as redacted. When this returns,
    /// the line is with the operating system, and outlives the process.
    pub fn intent<'a>(
        &mut self,
        id: usize,
        effect: &'a Effect,
        look: bool,
    ) -> Result<Cow<'a, Effect>, Error> {
        let ms = self.ms();
        let redacted = self.redactor.effect(effect);
        if let Some(tape) = &mut self.tape {
            let request = Cow::Borrowed(&*redacted);
            tape.push(&Line::Effect {
                id,
                ms,
                request,
                look,
            });
        }
        if let Some(recording) = &mut self.recording {
            let request = Cow::Borrowed(if recording.keeps_secrets {
                effect
            } else {
                &redacted
            });
            recording.push(&Line::Effect {
                id,
                ms,
                request,
                look,
            });
            recording.flush()?;
        }
        Ok(redacted)
    }

    pub fn answer(&mut self, id: usize, effect: &Effect, reply: &Reply) -> Result<(), Error> {
        let ms = self.ms();
        let warnings = reply.warnings.clone();
        let line = match &reply.answer {
            Ok(value) => {
                let concealed = self.redactor.answer(effect, value);
                let value = if self.keeps_secrets() {
                    Cow::Borrowed(value)
                } else {
                    concealed
                };
                Line::Answer {
                    id,
                    ms,
                    value,
                    warnings,
                }
            }
            Err(error) => Line::Error {
                id,
                ms,
                error: error.clone(),
                warnings,
            },
        };
        self.push(line);
        self.recording.as_mut().map_or(Ok(()), Recording::flush)
    }

    /// Records an event, which reaches the file with the next effect.
    pub fn note(&mut self, note: &Event) {
        if self.is_recording() {
            self.push(Line::Note {
                ms: self.ms(),
                note: note.clone(),
            });
        }
    }

    /// Ends the recording.
    pub fn close(&mut self, outcome: &Outcome) -> Result<Closed, Error> {
        self.push_outcome(outcome);
        let Some(mut recording) = self.recording.take() else {
            return Ok(Closed::Complete);
        };
        recording.flush()?;
        if recording.keeps_secrets || !self.redactor.has_secrets() {
            recording
                .sync()
                .map_err(|error| Error::file(&recording.path, error))?;
            return Ok(Closed::Complete);
        }
        let Some(file) = recording.only_name() else {
            return Ok(Closed::NotScrubbed(recording.path));
        };
        self.scrub_again(&file)?;
        Ok(Closed::Redacted(file))
    }

    /// The tape, scrubbed again. It ends in this outcome, unless the recording was closed with another.
    pub fn take_tape(&mut self, outcome: &Outcome) -> Option<Tape> {
        if !self.tape.as_ref()?.has_outcome() {
            self.push_outcome(outcome);
        }
        let tape = self.tape.take()?;
        if !self.redactor.has_secrets() {
            return Some(tape);
        }
        tape.edited(|line| self.redactor.scrub_line(line)).ok()
    }

    pub fn mark_audit_only(path: &Path) -> Result<(), Error> {
        let marked = OpenOptions::new()
            .append(true)
            .open(path)
            .and_then(|file| write_line(file, &Line::AuditOnly {}));
        marked.map_err(|error| Error::file(path, error))
    }

    /// A text may have been written down before a Secret showed it to be secret.
    fn scrub_again(&self, path: &Path) -> Result<(), Error> {
        let failed = |error: io::Error| Error::file(path, error);
        let folder = path.parent().unwrap_or(path);
        let mut copy = BufWriter::new(tempfile::NamedTempFile::new_in(folder).map_err(failed)?);
        let mut reader = Reader::open(path)?;
        while let Some(mut line) = reader.next_line()? {
            self.redactor.scrub_line(&mut line);
            write_line(&mut copy, &line).map_err(failed)?;
        }
        let copy = copy
            .into_inner()
            .map_err(|error| failed(error.into_error()))?;
        copy.as_file().sync_data().map_err(failed)?;
        copy.persist(path).map_err(|error| failed(error.error))?;
        Ok(())
    }

    fn push_outcome(&mut self, outcome: &Outcome) {
        if !self.is_recording() {
            return;
        }
        let mut outcome = outcome.clone();
        if !self.keeps_secrets() {
            self.redactor.output(&mut outcome);
        }
        self.push(Line::Outcome {
            ms: self.ms(),
            outcome,
        });
    }

    fn push(&mut self, mut line: Line<'_>) {
        if self.is_recording() && !self.keeps_secrets() {
            self.redactor.withhold_in(&mut line);
            self.redactor.scrub_line(&mut line);
        }
        if let Some(recording) = &mut self.recording {
            recording.push(&line);
        }
        if let Some(tape) = &mut self.tape {
            tape.push(&line);
        }
    }

    fn is_recording(&self) -> bool {
        self.recording.is_some() || self.tape.is_some()
    }

    fn keeps_secrets(&self) -> bool {
        self.recording
            .as_ref()
            .is_some_and(|recording| recording.keeps_secrets)
    }

    fn ms(&self) -> u64 {
        self.began.elapsed().as_millis() as u64
    }
}

impl Recording {
    fn push(&mut self, line: &Line<'_>) {
        write_line(&mut self.pending, line).expect("a line is JSON, and memory takes it");
    }

    /// A pipe or a terminal cannot be synced, and need not be.
    fn sync(&self) -> io::Result<()> {
        match &self.file {
            Some(file) if file.metadata()?.is_file() => file.sync_data(),
            _ => Ok(()),
        }
    }

    /// The path, past any symbolic link, at which a scrubbed copy takes the recording's place. A
    /// pipe has none, and a second hard link would keep the old text.
    fn only_name(&self) -> Option<PathBuf> {
        let written = self.file.as_ref()?.metadata().ok()?;
        if written.is_file() && written.nlink() == 1 {
            self.path.canonicalize().ok()
        } else {
            None
        }
    }

    fn flush(&mut self) -> Result<(), Error> {
        let file = self
            .file
            .take()
            .map_or_else(|| create_private(&self.path), Ok);
        let written = file.and_then(|file| self.file.insert(file).write_all(&self.pending));
        self.pending.clear();
        written.map_err(|error| {
            Error::file(
                &self.path,
                format!("the recording cannot be written: {error}"),
            )
        })
    }
}

/// Creates or empties a file that only its owner can read.
pub fn create_private(path: &Path) -> io::Result<File> {
    let file = OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(path)?;
    if file
        .metadata()
        .is_ok_and(|existing| existing.is_file() && existing.mode() & 0o077 != 0)
    {
        file.set_permissions(Permissions::from_mode(0o600))?;
    }
    Ok(file)
}

fn write_line(mut out: impl Write, line: &Line<'_>) -> io::Result<()> {
    serde_json::to_writer(&mut out, line)?;
    out.write_all(b"\n")
}
