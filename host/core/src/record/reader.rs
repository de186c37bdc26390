//! Reading a recording, a line at a time.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Display;
use std::io::{BufRead, BufReader, Read};

use serde::de::DeserializeOwned;
use serde_json::Value;
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::limits;

use crate::error::{BoxError, Error};
use crate::record::format::{CUT, FORMAT, Header, Line};
use crate::record::source::Source;

pub struct Reader {
    source: Source,
    file: BufReader<Box<dyn Read + Send + Sync>>,
    number: usize,
    buffer: Vec<u8>,
    cut_short: bool,
    /// The effects that have been read and not yet answered, by id.
    unanswered: HashMap<usize, Effect>,
}

impl Reader {
    pub fn open(source: impl Into<Source>) -> Result<Self, Error> {
        let source = source.into();
        let opened = source
            .open()
            .map_err(|error| Error::input(&source, error))?;
        let file = BufReader::with_capacity(1 << 16, opened);
        Ok(Self {
            source,
            file,
            number: 0,
            buffer: Vec::new(),
            cut_short: false,
            unanswered: HashMap::new(),
        })
    }

    /// The first line. Its format is looked at first, since a later one may differ in anything
    /// else.
    pub fn header(&mut self) -> Result<Header, Error> {
        let mut line = self.next_as::<Value>().ok().flatten().unwrap_or_default();
        match line["header"]["format"].as_u64() {
            Some(1) => {
                serde_json::from_value(line["header"].take()).map_err(|error| self.error(error))
            }
            Some(newer) => Err(self.error(format!(
                "the recording has format {newer}, and this windlass reads up to {FORMAT}"
            ))),
            None => {
                Err(self.error("this is no windlass recording, or it is cut off inside its header"))
            }
        }
    }

    /// The first line, for whoever needs all that the run read and wrote.
    pub fn whole_header(&mut self) -> Result<Header, Error> {
        let header = self.header()?;
        if header.cut {
            return Err(self.error(format!("{CUT}; `windlass show` tells what is left")));
        }
        Ok(header)
    }

    /// The next line. Half a line at the end, as a killed run may leave, is the end too.
    pub fn next_line(&mut self) -> Result<Option<Line<'static>>, Error> {
        loop {
            let Some(untyped) = self.next_as::<Line<'static, Value>>()? else {
                return Ok(None);
            };
            let line = match untyped {
                Line::Effect {
                    id,
                    ms,
                    request,
                    look,
                } => {
                    self.unanswered.insert(id, request.clone().into_owned());
                    Line::Effect {
                        id,
                        ms,
                        request,
                        look,
                    }
                }
                Line::Answer {
                    id,
                    ms,
                    value,
                    warnings,
                } => {
                    // An answer to no effect tells nothing.
                    let Some(effect) = self.unanswered.remove(&id) else {
                        continue;
                    };
                    let answer =
                        Answer::read(&effect, value).map_err(|error| self.damaged(error))?;
                    Line::Answer {
                        id,
                        ms,
                        value: Cow::Owned(answer),
                        warnings,
                    }
                }
                Line::Error {
                    id,
                    ms,
                    error,
                    warnings,
                } => {
                    self.unanswered.remove(&id);
                    Line::Error {
                        id,
                        ms,
                        error,
                        warnings,
                    }
                }
                Line::Header(header) => Line::Header(header),
                Line::Note { ms, note } => Line::Note { ms, note },
                Line::Outcome { ms, outcome } => Line::Outcome { ms, outcome },
                Line::AuditOnly {} => Line::AuditOnly {},
            };
            return Ok(Some(line));
        }
    }

    pub fn next_as<T: DeserializeOwned>(&mut self) -> Result<Option<T>, Error> {
        loop {
            self.buffer.clear();
            let read = (&mut self.file)
                .take(limits::RECORDED_LINE as u64 + 1)
                .read_until(b'\n', &mut self.buffer);
            if read.map_err(|error| Error::input(&self.source, error))? == 0 {
                return Ok(None);
            }
            self.number += 1;
            if self.buffer.len() > limits::RECORDED_LINE {
                return Err(self.error(format!(
                    "the line is longer than the limit of {}",
                    limits::mib(limits::RECORDED_LINE)
                )));
            }
            let (text, _) = encoding_rs::UTF_8.decode_with_bom_removal(&self.buffer);
            match serde_json::from_str(&text) {
                Ok(line) => return Ok(Some(line)),
                Err(_) if text.trim().is_empty() => {}
                Err(error) if error.is_eof() && !text.ends_with('\n') => {
                    self.cut_short = true;
                    return Ok(None);
                }
                Err(error) => return Err(self.damaged(error)),
            }
        }
    }

    /// Whether the file ended inside a line.
    pub fn was_cut_short(&self) -> bool {
        self.cut_short
    }

    /// The file, and the line that was read last.
    pub fn place(&self) -> String {
        format!("{}:{}", self.source, self.number.max(1))
    }

    pub fn error(&self, cause: impl Into<BoxError>) -> Error {
        Error::input(self.place(), cause)
    }

    fn damaged(&self, cause: impl Display) -> Error {
        self.error(format!("the recording is damaged: {cause}"))
    }
}
