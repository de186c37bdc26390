//! All that the command prints. Results go to standard output and progress to standard error; with `-o json`,
//! both are events on standard output. No text of a guest's or a cluster's reaches a terminal unescaped.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use console::Style;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::json;
use windlass::{Event, Outcome};
use windlass_core::text::on_one_line;

/// The version of the JSON events. Events and fields may be added without a new one.
const EVENTS: u32 = 1;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    /// For a person
    #[default]
    Text,
    /// One event a line, on standard output
    Json,
}

#[derive(Clone)]
pub struct Terminal {
    format: Format,
    /// A status line, where there is a person to see it.
    status: Option<ProgressBar>,
    /// Why an event could not be printed. That does not stop a run, but it is then no success.
    lost: Arc<OnceLock<String>>,
}

impl Terminal {
    pub fn new(format: Format) -> Self {
        let is_watched = format == Format::Text && io::stderr().is_terminal();
        let style = || {
            ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
                .expect("the template is valid")
        };
        Self {
            format,
            status: is_watched.then(|| ProgressBar::new_spinner().with_style(style())),
            lost: Arc::default(),
        }
    }

    /// Prints what a command has made: as `text`, or as an event with the fields of `fields`.
    pub fn result(&self, event: &str, text: impl Display, fields: &impl Serialize) -> Result<()> {
        match self.format {
            Format::Text => self.print(escaped(&text.to_string())),
            Format::Json => self.json(&Tagged { event, fields }),
        }
    }

    /// Prints text that is safe as it is, or that is another program's to read.
    pub fn print(&self, text: impl AsRef<[u8]>) -> Result<()> {
        match self.above_status(|| {
            io::stdout()
                .write_all(text.as_ref())
                .and_then(|()| io::stdout().flush())
        }) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => written.context("standard output"),
        }
    }

    pub fn say(&self, style: &Style, text: &str) {
        let line = format!("{}\n", style.clone().for_stderr().apply_to(escaped(text)));
        // There is nowhere left to report that standard error is gone, and it is no reason to stop a migration.
        self.above_status(|| io::stderr().write_all(line.as_bytes()).ok());
    }

    /// A warning of the command's own, outside any run.
    pub fn warn(&self, message: &str) {
        match self.format {
            Format::Text => self.say(
                &Style::new().yellow(),
                &one_line(&format!("warning: {message}")),
            ),
            Format::Json => {
                self.note_loss(self.json(&json!({"event": "warning", "message": message})))
            }
        }
    }

    pub fn busy(&self, what: &str) {
        if let Some(status) = &self.status {
            status.enable_steady_tick(Duration::from_millis(100));
            status.set_message(one_line(what));
        }
    }

    pub fn progress(&self, done: usize, total: usize) {
        let text = format!("{done} of {total} runs");
        match (&self.status, self.format) {
            (Some(_), _) => self.busy(&text),
            (None, Format::Text) if done.is_multiple_of(1000) => self.say(&Style::new(), &text),
            (None, _) => {}
        }
    }

    /// A listener, and the thread that prints its events until it is dropped. So a reader who stops reading holds up
    /// neither the run nor its Lease.
    pub fn follow(&self) -> (impl Fn(&Event) + use<>, JoinHandle<()>) {
        let (terminal, (sender, events)) = (self.clone(), mpsc::channel());
        let listener = move |event: &Event| {
            // It would copy all of a helper's result.
            if !matches!(event, Event::Finished(_)) {
                sender.send(event.clone()).ok();
            }
        };
        (
            listener,
            thread::spawn(move || events.iter().for_each(|event| terminal.event(&event))),
        )
    }

    /// The last event is left to [`finish`](Self::finish), which has the exit status.
    pub fn event(&self, event: &Event) {
        let (style, text) = match event {
            Event::Finished(_) => return,
            _ if self.format == Format::Json => return self.note_loss(self.json(event)),
            Event::Diff {
                change,
                object,
                diff,
                ..
            } => return self.note_loss(self.diff(change, object, diff)),
            Event::Started { guest, task, .. } => return self.busy(&format!("{guest} {task}")),
            Event::Migration { number, about, .. } => {
                (Style::new().bold(), format!("migration {number}: {about}"))
            }
            Event::Step { name, .. } => (Style::new().bold(), name.clone()),
            Event::Info { message, .. } => return self.info(message),
            Event::Warning { message, .. } => {
                (Style::new().yellow(), format!("  warning: {message}"))
            }
            Event::Problem { message, .. } => (Style::new().red(), format!("  problem: {message}")),
            Event::Residue { object, why, .. } => (
                Style::new().yellow(),
                format!("  left behind: {object}: {why}"),
            ),
            Event::Waiting { what, seconds, .. } => {
                (Style::new().dim(), format!("  {what}, at most {seconds}s"))
            }
            Event::Wrote { verb, object, .. } => (Style::new().dim(), format!("  {verb} {object}")),
            Event::Stamped { version, .. } => {
                (Style::new().green(), format!("  stamped version {version}"))
            }
            _ => return,
        };
        self.busy(text.trim());
        self.say(&style, &one_line(&text));
    }

    pub fn finish(&self, outcome: Outcome) -> Result<u8> {
        let status = outcome.exit_code();
        if self.format == Format::Json {
            self.note_loss(self.json(&Event::Finished(outcome)));
        } else {
            outcome
                .output
                .iter()
                .for_each(|output| self.note_loss(self.print(output.to_string())));
            self.summarise(&outcome);
            // The process is about to end, and a helper's objects take milliseconds to free.
            std::mem::forget(outcome);
        }
        self.lost.get().map_or(Ok(status), |cause| {
            Err(anyhow!("{cause}").context(Failed(1)))
        })
    }

    /// Reports an error, and returns its exit status.
    pub fn fail(&self, error: &anyhow::Error) -> u8 {
        let status = match (
            error.downcast_ref::<windlass::Error>(),
            error.downcast_ref::<Failed>(),
        ) {
            (Some(error), _) => error.exit_code(),
            (None, Some(Failed(status))) => *status,
            (None, None) => 2,
        };
        let message = message_of(error);
        if self.format == Format::Json {
            self.json(&json!({"event": "error", "message": message, "exitCode": status}))
                .ok();
        }
        self.say(&Style::new().red(), &format!("error: {message}"));
        status
    }

    /// Every line is indented, so that none can pass for the host's verdict.
    fn info(&self, message: &str) {
        let message = message.strip_suffix('\n').unwrap_or(message);
        self.busy(message.trim());
        self.say(
            &Style::new(),
            &format!("  {}", message.replace('\n', "\n  ")),
        );
    }

    fn summarise(&self, outcome: &Outcome) {
        let style = match (outcome.is_done(), outcome.is_clean()) {
            (_, true) if outcome.output.is_some() => return,
            (_, true) => Style::new().green(),
            (true, false) => Style::new().yellow(),
            (false, _) => Style::new().red(),
        };
        self.say(&style, &outcome.to_string().replace('\n', "\n  "));
    }

    fn note_loss(&self, printed: Result<()>) {
        if let Err(error) = printed {
            self.lost.get_or_init(|| format!("{error:#}"));
        }
    }

    fn diff(&self, change: &str, object: &str, diff: &str) -> Result<()> {
        let colour = |line: &str| match line.chars().next() {
            Some('+') => Style::new().green(),
            Some('-') => Style::new().red(),
            _ => Style::new(),
        };
        let lines: String = diff
            .lines()
            .map(|line| format!("{}\n", colour(line).apply_to(escaped(line))))
            .collect();
        self.print(format!(
            "{}\n{lines}",
            Style::new()
                .bold()
                .apply_to(one_line(&format!("{change} {object}")))
        ))
    }

    fn json(&self, event: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(&Versioned { v: EVENTS, event })?;
        // JSON escapes only the first 32 control characters.
        let escape = |c: char| {
            if is_unsafe(c) {
                format!("\\u{:04x}", u32::from(c))
            } else {
                c.into()
            }
        };
        self.print(
            if line.contains(is_unsafe) {
                line.chars().map(escape).collect()
            } else {
                line
            } + "\n",
        )
    }

    fn above_status<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.status {
            Some(status) => status.suspend(print),
            None => print(),
        }
    }
}

/// The context of an error that is not the caller's, with its exit status.
#[derive(Debug, thiserror::Error)]
#[error("failed")]
pub struct Failed(pub u8);

#[derive(Serialize)]
struct Versioned<'a, T> {
    v: u32,
    #[serde(flatten)]
    event: &'a T,
}

#[derive(Serialize)]
struct Tagged<'a, T> {
    event: &'a str,
    #[serde(flatten)]
    fields: &'a T,
}

/// Control characters, and those that reorder the text around them.
fn is_unsafe(c: char) -> bool {
    (c.is_control() && c != '\n')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

fn escaped(text: &str) -> String {
    text.chars()
        .fold(String::with_capacity(text.len()), |mut out, c| {
            if is_unsafe(c) {
                out.extend(c.escape_default())
            } else {
                out.push(c)
            }
            out
        })
}

/// An error with its causes. The library's error has said its own already.
pub fn message_of(error: &anyhow::Error) -> String {
    let mut causes = Vec::new();
    for cause in error.chain() {
        causes.push(cause.to_string());
        if cause.is::<windlass::Error>() {
            break;
        }
    }
    causes.join(": ")
}

/// Escapes line breaks too, so that a guest cannot forge a line of the host's.
pub fn one_line(text: &str) -> String {
    on_one_line(&escaped(text))
}
