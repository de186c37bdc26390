//! Writing a recording. Without one, the journal still learns the secrets that logs and diffs must not show.

use std::borrow::Cow;
use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::reader::Reader;
use super::{Header, Line, Redactor};
use crate::effect::{Answer, Effect};
use crate::{Error, Event, Outcome};

pub struct Journal {
    pub redactor: Redactor,
    began: Instant,
    tape: Option<Tape>,
}

struct Tape {
    path: PathBuf,
    keeps_secrets: bool,
    /// Opened at the first effect or the outcome, so that a call that proves wrong overwrites nothing.
    file: Option<File>,
    pending: Vec<u8>,
}

impl Journal {
    /// `header` is redacted already, unless the secrets are kept.
    pub fn new(redactor: Redactor, recording: Option<(PathBuf, Header)>) -> Self {
        let tape = recording.map(|(path, header)| {
            let mut tape = Tape { path, keeps_secrets: header.keeps_secrets, file: None, pending: Vec::new() };
            tape.push(&Line::Header(header.into()));
            tape
        });
        Self { redactor, began: Instant::now(), tape }
    }

    /// Records an effect that is about to happen, and returns it as redacted. When this returns, the line is
    /// with the operating system, and outlives the process.
    pub fn intent<'a>(&mut self, id: usize, effect: &'a Effect) -> Result<Cow<'a, Effect>, Error> {
        let (ms, redacted) = (self.ms(), self.redactor.effect(effect));
        if let Some(tape) = &mut self.tape {
            let request = Cow::Borrowed(if tape.keeps_secrets { effect } else { &redacted });
            tape.push(&Line::Effect { id, ms, request });
            tape.flush()?;
        }
        Ok(redacted)
    }

    pub fn answer(&mut self, id: usize, effect: &Effect, answer: &Answer) -> Result<(), Error> {
        let ms = self.ms();
        let line = match answer {
            Ok(value) => {
                let concealed = self.redactor.answer(effect, value);
                Line::Answer { id, ms, value: if self.keeps_secrets() { Cow::Borrowed(value) } else { concealed } }
            }
            Err(error) => Line::Error { id, ms, error: error.clone() },
        };
        self.push(line);
        self.tape.as_mut().map_or(Ok(()), Tape::flush)
    }

    /// It reaches the file with the next effect.
    pub fn note(&mut self, note: &Event) {
        if self.tape.is_some() {
            self.push(Line::Note { ms: self.ms(), note: note.clone() });
        }
    }

    /// Ends the recording. Returns its path if anything in it was redacted, so that it has yet to prove replayable.
    pub fn close(&mut self, outcome: &Outcome) -> Result<Option<PathBuf>, Error> {
        if self.tape.is_none() {
            return Ok(None);
        }
        let mut outcome = outcome.clone();
        if !self.keeps_secrets() {
            self.redactor.output(&mut outcome);
        }
        self.push(Line::Outcome { ms: self.ms(), outcome });
        let Some(mut tape) = self.tape.take() else { return Ok(None) };
        tape.flush()?;
        let path = tape.path;
        // A pipe or a terminal can be neither synced nor read again.
        let is_regular = path.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
        let Some(file) = tape.file.filter(|_| is_regular) else { return Ok(None) };
        if tape.keeps_secrets || !self.redactor.has_secrets() {
            return file.sync_data().map(|()| None).map_err(|error| Error::file(&path, error));
        }
        self.scrub_again(&path)?;
        Ok(Some(path))
    }

    pub fn mark_audit_only(path: &Path) -> Result<(), Error> {
        let marked = OpenOptions::new().append(true).open(path).and_then(|file| write_line(file, &Line::AuditOnly {}));
        marked.map_err(|error| Error::file(path, error))
    }

    /// A text may have been written down before a Secret showed it to be secret.
    fn scrub_again(&self, path: &Path) -> Result<(), Error> {
        let failed = |error: io::Error| Error::file(path, error);
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut copy = BufWriter::new(tempfile::NamedTempFile::new_in(folder).map_err(failed)?);
        let mut reader = Reader::open(path)?;
        while let Some(mut line) = reader.next()? {
            self.redactor.scrub_line(&mut line);
            write_line(&mut copy, &line).map_err(failed)?;
        }
        let copy = copy.into_inner().map_err(|error| failed(error.into_error()))?;
        copy.as_file().sync_data().map_err(failed)?;
        copy.persist(path).map(drop).map_err(|error| failed(error.error))
    }

    fn push(&mut self, mut line: Line<'_>) {
        if let Some(tape) = &mut self.tape {
            if !tape.keeps_secrets {
                self.redactor.scrub_line(&mut line);
            }
            tape.push(&line);
        }
    }

    fn keeps_secrets(&self) -> bool {
        self.tape.as_ref().is_some_and(|tape| tape.keeps_secrets)
    }

    fn ms(&self) -> u64 {
        self.began.elapsed().as_millis() as u64
    }
}

impl Tape {
    fn push(&mut self, line: &Line<'_>) {
        write_line(&mut self.pending, line).expect("a line is JSON, and memory takes it");
    }

    fn flush(&mut self) -> Result<(), Error> {
        let file = self.file.take().map_or_else(|| create_private(&self.path), Ok);
        let written = file.and_then(|file| self.file.insert(file).write_all(&self.pending));
        self.pending.clear();
        written.map_err(|error| Error::file(&self.path, format!("the recording cannot be written: {error}")))
    }
}

fn create_private(path: &Path) -> io::Result<File> {
    let file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path)?;
    if file.metadata().is_ok_and(|existing| existing.is_file() && existing.mode() & 0o077 != 0) {
        file.set_permissions(Permissions::from_mode(0o600))?;
    }
    Ok(file)
}

fn write_line(mut out: impl Write, line: &Line<'_>) -> io::Result<()> {
    serde_json::to_writer(&mut out, line)?;
    out.write_all(b"\n")
}
