//! A recording, told for a person who wants to know what happened.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Display};
use std::path::Path;

use serde::Serialize;
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::json::items;
use windlass_contract::local::Local;
use windlass_contract::object::ObjectExt;
use windlass_contract::write::{Action, Write};

use crate::error::Error;
use crate::event::Event;
use crate::object;
use crate::outcome::Outcome;
use crate::record::deeds::{Deed, DeedKind, Deeds};
use crate::record::difference::Difference;
use crate::record::format::{CUT, Header, Line};
use crate::record::reader::Reader;
use crate::record::source::Source;
use crate::text::{count, on_one_line};

/// What a recorded run did: its steps, timings and changes, and the writes whose fate is unknown.
///
/// It prints as `windlass show` does. The recording of a killed run has a story too.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Story {
    header: Header,
    timeline: Vec<Entry>,
    reads: usize,
    /// The writes that were sent, or about to be, and have no answer that settles them.
    unknown: Vec<String>,
    outcome: Option<Outcome>,
    audit_only: bool,
    ms: u64,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    ms: u64,
    took_ms: Option<u64>,
    heading: bool,
    text: String,
    /// The number of its effect, if it is a write.
    #[serde(skip)]
    id: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changes: Vec<Difference>,
    /// How many further fields a new object has.
    #[serde(skip)]
    more: usize,
}

impl Story {
    /// Reads a recording.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::of(path.into())
    }

    #[doc(hidden)]
    pub fn of(source: Source) -> Result<Self, Error> {
        let mut reader = Reader::open(source)?;
        let header = reader.header()?;
        let mut deeds = Deeds::new(&header);
        let mut story = Self {
            header,
            timeline: Vec::new(),
            reads: 0,
            unknown: Vec::new(),
            outcome: None,
            audit_only: false,
            ms: 0,
        };
        let mut pending = BTreeMap::new();
        while let Some(line) = reader.next_line()? {
            deeds.follow(&line);
            match line {
                Line::Effect {
                    id, ms, request, ..
                } => {
                    pending.insert(id, (ms, request.into_owned()));
                    story.ms = ms;
                }
                Line::Answer { id, ms, value, .. } => {
                    story.answered(id, pending.remove(&id), ms, Ok(value.into_owned()))
                }
                Line::Error { id, ms, error, .. } => {
                    story.answered(id, pending.remove(&id), ms, Err(error))
                }
                Line::Note { ms, note } => story.noted(ms, note),
                Line::Outcome { ms, outcome } => {
                    story.ms = ms;
                    story.outcome = Some(Outcome {
                        output: None,
                        ..outcome
                    });
                }
                Line::AuditOnly {} => story.audit_only = true,
                Line::Header(_) => {
                    return Err(reader.error("the recording is damaged: it has a second header"));
                }
            }
        }
        for (id, (ms, effect)) in pending {
            story.add(id, ms, None, format!("{effect}: no answer was recorded"));
            if effect.as_write().is_some() {
                story.unknown.push(effect.to_string());
            }
        }
        story.add_changes(deeds.finish());
        story.timeline.sort_by_key(|entry| entry.ms);
        story.time_headings();
        Ok(story)
    }

    fn answered(
        &mut self,
        id: usize,
        request: Option<(u64, Effect)>,
        ms: u64,
        answer: EffectResult<Answer>,
    ) {
        let Some((sent, effect)) = request else {
            return;
        };
        self.ms = ms;
        let is_read =
            matches!(effect, Effect::Get(_)) || effect.as_write().is_some_and(Write::only_looks);
        let text = match (&effect, answer) {
            (Effect::Write(write), Ok(Answer::Receipt(receipt))) if !is_read => {
                format!(
                    "{} {}{}",
                    effect.verb(),
                    receipt.title(),
                    fields(&write.action)
                )
            }
            (_, Ok(Answer::Targets(states))) => {
                let errors: Vec<&str> = states
                    .iter()
                    .filter_map(|state| Some(state.error.as_ref()?.message.as_str()))
                    .collect();
                if errors.is_empty() {
                    format!("{effect}: met")
                } else {
                    errors.join("; ")
                }
            }
            (_, Ok(Answer::Response(response))) => format!("{effect}: {}", response.status),
            (_, Ok(Answer::Accepted(_))) => format!("{effect}: accepted"),
            (Effect::Local(local), Ok(_)) if *local != Local::Now => local.to_string(),
            (_, Err(error)) if is_read && error.reason == Reason::NotFound => {
                self.reads += 1;
                return;
            }
            (_, Ok(_)) => {
                self.reads += 1;
                return;
            }
            (_, Err(error)) => {
                if error.uncertain {
                    self.unknown.push(effect.to_string());
                }
                error.message
            }
        };
        self.add(id, sent, Some(ms.saturating_sub(sent)), text);
    }

    fn noted(&mut self, ms: u64, note: Event) {
        let (heading, text) = match note {
            Event::Migration { number, about } => (true, format!("migration {number}: {about}")),
            Event::Step { name } => (true, name),
            Event::Info { message } => (false, message),
            Event::Warning { message } => (false, format!("warning: {message}")),
            Event::Problem { message } => (false, format!("problem: {message}")),
            Event::Residue { object, why } => (false, format!("left behind: {object}: {why}")),
            Event::Stamped { version } => (false, format!("stamped version {version}")),
            _ => return,
        };
        self.timeline.push(Entry {
            ms,
            took_ms: None,
            heading,
            text,
            ..Entry::default()
        });
    }

    fn add(&mut self, id: usize, ms: u64, took_ms: Option<u64>, text: String) {
        self.timeline.push(Entry {
            ms,
            took_ms,
            text,
            id: Some(id),
            ..Entry::default()
        });
    }

    fn add_changes(&mut self, deeds: Vec<Deed>) {
        /// A new object may be a whole CRD, and has no old values to tell.
        const OF_A_NEW_OBJECT: usize = 20;
        let by_id: HashMap<usize, Deed> = deeds.into_iter().map(|deed| (deed.id, deed)).collect();
        for entry in &mut self.timeline {
            let Some(deed) = entry.id.and_then(|id| by_id.get(&id)) else {
                continue;
            };
            entry.changes = deed.fields.iter().flat_map(Difference::in_detail).collect();
            if deed.kind == DeedKind::Created {
                entry.more = entry.changes.len().saturating_sub(OF_A_NEW_OBJECT);
                entry.changes.truncate(OF_A_NEW_OBJECT);
            }
        }
    }

    fn time_headings(&mut self) {
        let mut end = self.ms;
        for entry in self.timeline.iter_mut().rev().filter(|entry| entry.heading) {
            entry.took_ms = Some(end.saturating_sub(entry.ms));
            end = entry.ms;
        }
    }
}

/// The fields that a patch names, without their values.
fn fields(action: &Action) -> String {
    const SHOWN: usize = 3;
    let mut paths: Vec<String> = match action {
        Action::Merge(patch) => object::leaves(patch)
            .iter()
            .map(|(path, _)| path[..path.len().min(3)].join("."))
            .collect(),
        Action::JsonPatch(patch) => items(patch)
            .iter()
            .filter_map(|op| Some(op["path"].as_str()?.to_owned()))
            .collect(),
        Action::Create(_) | Action::Apply(_) | Action::Delete(_) => return String::new(),
    };
    paths.dedup();
    let more = if paths.len() > SHOWN {
        format!(" and {} more", paths.len() - SHOWN)
    } else {
        String::new()
    };
    paths.truncate(SHOWN);
    format!(": {}{more}", paths.join(", "))
}

impl Display for Story {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Header {
            guest,
            call,
            started_at,
            windlass,
            ..
        } = &self.header;
        let seconds = |ms: u64| format!("{}.{:03}s", ms / 1000, ms % 1000);
        let dry = if call.input.dry_run {
            ", as a dry run"
        } else {
            ""
        };
        writeln!(f, "{}{dry}", on_one_line(&self.header.title()))?;
        let start = format!(
            "started {started_at} by windlass {windlass}, guest {}",
            guest.digest
        );
        writeln!(f, "{}", on_one_line(&start))?;
        writeln!(
            f,
            "{} in {}; only those that failed are listed\n",
            count(self.reads, "read"),
            seconds(self.ms)
        )?;
        for Entry {
            ms,
            took_ms,
            heading,
            text,
            changes,
            more,
            ..
        } in &self.timeline
        {
            let took = took_ms
                .map(|took| format!(" ({})", seconds(took)))
                .unwrap_or_default();
            writeln!(
                f,
                "{:>9}  {}{}{took}",
                seconds(*ms),
                if *heading { "" } else { "  " },
                on_one_line(text)
            )?;
            for change in changes {
                writeln!(f, "{:15}{change}", "")?;
            }
            if *more > 0 {
                writeln!(f, "{:15}and {more} more", "")?;
            }
        }
        match &self.outcome {
            Some(outcome) => writeln!(
                f,
                "\n{}",
                Outcome {
                    uncertain: Vec::new(),
                    ..outcome.clone()
                }
            )?,
            None => writeln!(
                f,
                "\nthe recording ends without an outcome: the run was killed, or is still going"
            )?,
        }
        if !self.unknown.is_empty() {
            writeln!(
                f,
                "the fate of {} is unknown:",
                count(self.unknown.len(), "write")
            )?;
            for write in &self.unknown {
                writeln!(f, "  {}", on_one_line(write))?;
            }
        }
        if self.header.cut {
            writeln!(f, "{CUT}")?;
        }
        if self.audit_only {
            writeln!(
                f,
                "this is only an audit log: with its secrets redacted, it does not replay"
            )?;
        }
        Ok(())
    }
}
