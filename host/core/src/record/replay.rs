//! A recording in place of a cluster. Anything but the recorded effects, in the recorded order, is
//! a divergence. A divergence is shown redacted, even from a recording that keeps its secrets.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Mutex;

use async_trait::async_trait;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use windlass_contract::answer::{Answer, FieldSchema};
use windlass_contract::effect::Effect;
use windlass_contract::error::EffectError;

use crate::backend::{Asked, Backend, Reply};
use crate::error::Error;
use crate::outcome::{Outcome, Output};
use crate::record::format::{Header, Line, REDACTION, RecordedCall};
use crate::record::reader::Reader;
use crate::record::released::{self, Marking};
use crate::record::source::Source;
use crate::redact::placeholder::{Wildcards, excuse, stands_for};
use crate::redact::redactor::Redactor;
use crate::sync::locked;
use crate::text;
use crate::yaml::to_yaml;

/// A recording that is being replayed. It reads no further ahead than the answer that it needs, so
/// a recording of any length takes little memory.
pub struct Replay {
    pub header: Header,
    reader: Reader,
    effects: VecDeque<Recorded>,
    replies: HashMap<usize, Reply>,
    outcome: Option<Outcome>,
    marking: Marking,
}

struct Recorded {
    id: usize,
    effect: Effect,
    place: String,
    is_look: bool,
}

impl Replay {
    /// Refuses a recording that cannot be replayed to its end, before any of it is.
    pub fn open(source: impl Into<Source>) -> Result<Self, Error> {
        let source = source.into();
        check_whole(source.clone())?;
        let mut reader = Reader::open(source)?;
        Ok(Self {
            header: reader.header()?,
            reader,
            effects: VecDeque::new(),
            replies: HashMap::new(),
            outcome: None,
            marking: Marking::default(),
        })
    }

    /// Has the replay run these files, in the form that a recording would hold them in. A file's text is no request, so
    /// it may differ from the recorded one.
    pub fn use_files(&mut self, mut files: BTreeMap<String, String>) {
        for (path, now) in &mut files {
            // The recorded copy lacks even the secrets that only a later answer showed, as the recorded requests do.
            if let Some(then) = self.header.call.files.remove(path)
                && then.lines().count() == now.lines().count()
                && stands_for(&then, &now.as_str().into(), Wildcards::All)
            {
                *now = then;
            }
        }
        self.header.call.files = files;
    }

    /// Whether this is the recorded input, in the form that the recording holds it in.
    ///
    /// Only a later answer may have shown an input to be secret, so a placeholder matches whatever
    /// is given for it.
    pub fn is_of(&self, call: &RecordedCall) -> bool {
        let mut recorded = json!(self.header.call);
        let mut now = json!(call);
        excuse(&recorded, &mut now, Wildcards::All);
        if self.has_other_rules() {
            excuse(&now, &mut recorded, Wildcards::All);
        }
        now == recorded
    }

    /// Whether redacting the same run again would hide other texts, or number them differently.
    fn has_other_rules(&self) -> bool {
        self.header.redaction != REDACTION && !self.header.keeps_secrets
    }

    /// Whether what the guest makes now, plain or redacted, is what the redacted recording holds.
    fn matches(
        &self,
        recorded: &impl Serialize,
        plain: &impl Serialize,
        redacted: &impl Serialize,
    ) -> bool {
        let recorded = json!(recorded);
        let fits = |mut now: Value, wildcards| {
            excuse(&recorded, &mut now, wildcards);
            if released::is_first(&self.header) {
                released::excuse_layout(&recorded, &mut now);
            }
            now == recorded
        };
        if self.has_other_rules() {
            fits(json!(plain), Wildcards::AllButEachOther)
        } else {
            fits(json!(redacted), Wildcards::Unnumbered)
                || fits(json!(plain), Wildcards::Unnumbered)
        }
    }

    /// The divergence of two inputs, both redacted.
    pub fn other_input(&self, recorded: &RecordedCall, now: &RecordedCall) -> Error {
        let recorded = json!(recorded);
        let mut now = json!(now);
        if !self.header.keeps_secrets {
            excuse(&recorded, &mut now, Wildcards::All);
        }
        divergence(
            &self.reader.place(),
            "the input is not the recorded one",
            &recorded,
            &now,
        )
    }

    /// The recorded reply. `refusal` is what the grant has against the effect now.
    fn reply(&mut self, asked: Asked<'_>, refusal: Option<EffectError>) -> Result<Reply, Error> {
        let Asked {
            effect: plain,
            redacted,
            redact,
        } = asked;
        if matches!(plain, Effect::DiscoverField { .. }) && !self.next_asks_for_a_schema()? {
            // A recording from before that effect holds a run that took the field to exist.
            let present = FieldSchema::Present { json_type: None };
            return Ok(Reply::to(plain, Ok(Answer::Field(present))));
        }
        if released::is_first(&self.header)
            && self.peek()? != Some(plain)
            && let Some(answer) = self.marking.answer(plain)
        {
            return Ok(Reply::to(plain, Ok(answer)));
        }
        let Some(Recorded {
            id,
            effect: recorded,
            place,
            ..
        }) = self.next_effect()?
        else {
            return Err(divergence(
                &self.reader.place(),
                &format!("{redacted} is not in the recording"),
                &Value::Null,
                redacted,
            ));
        };
        let is_recorded = released::FORMS.iter().any(|in_form| {
            let (plain, redacted) = (
                in_form(&self.header, plain),
                in_form(&self.header, redacted),
            );
            recorded == *plain
                || (!self.header.keeps_secrets && self.matches(&recorded, &plain, &redacted))
        });
        if !is_recorded {
            let recorded = redact(&recorded);
            return Err(divergence(
                &place,
                &format!("effect {id} is not the recorded {recorded}"),
                &recorded,
                redacted,
            ));
        }
        let reply = loop {
            match self.replies.remove(&id) {
                Some(reply) => break reply,
                None if self.read_on()? => {}
                None => {
                    return Err(Error::input(
                        place,
                        "the recording is damaged: this effect has no answer",
                    ));
                }
            }
        };
        if released::is_first(&self.header) {
            self.marking.observe(plain, &reply);
        }
        match (refusal, &reply.answer) {
            (None, _) => Ok(reply),
            (Some(now), Err(then)) if now.reason == then.reason || then.ends_the_run() => Ok(reply),
            (Some(now), _) => {
                let why = format!("effect {id}, {redacted}, was sent then and is refused now");
                Err(divergence(
                    &place,
                    &why,
                    &json!({"grant": "allows it"}),
                    &json!({"grant": now.message}),
                ))
            }
        }
    }

    /// Messages are not compared, so that a guest or the host can reword them.
    fn check_outcome(&mut self, outcome: &Outcome, redactor: &mut Redactor) -> Result<(), Error> {
        while self.next_look()?.is_some() {
            self.effects.pop_front();
        }
        if let Some(Recorded {
            id, effect, place, ..
        }) = self.next_effect()?
        {
            let effect = redactor.effect(&effect);
            let instead = outcome
                .failure
                .as_ref()
                .map(|failure| format!(" (the run failed: {failure})"))
                .unwrap_or_default();
            return Err(divergence(
                &place,
                &format!("effect {id}, {effect}, is missing{instead}"),
                &effect,
                &Value::Null,
            ));
        }
        let essence = |outcome: &Outcome| {
            let residue: Vec<&str> = outcome
                .residue
                .iter()
                .map(|residue| residue.object.as_str())
                .collect();
            let Outcome {
                status,
                output,
                version,
                warnings,
                ..
            } = outcome;
            json!({"status": status, "output": output, "version": version, "residue": residue, "warnings": warnings.len()})
        };
        let mut redacted = |mut outcome: Outcome| {
            redactor.output(&mut outcome);
            essence(&outcome)
        };
        let mut then = self.outcome.take().unwrap_or_default();
        if let (Some(Output::Objects(then)), Some(Output::Objects(now))) =
            (&mut then.output, &outcome.output)
            && !now.iter().any(released::is_helpers_job)
        {
            then.retain(|object| !released::is_helpers_job(object));
        }
        let now = redacted(outcome.clone());
        let (recorded, plain) = (essence(&then), essence(outcome));
        if recorded == plain
            || (!self.header.keeps_secrets && self.matches(&recorded, &plain, &now))
        {
            return Ok(());
        }
        let what = format!("the outcome is not the recorded one ({outcome})");
        Err(divergence(
            &self.reader.place(),
            &what,
            &redacted(then),
            &now,
        ))
    }

    /// The divergence of a call that the guest took then and refuses now.
    pub fn refused(&self, error: &Error) -> Error {
        Error::Diverged(format!(
            "{}: the replay diverged: {error}",
            self.reader.place()
        ))
    }

    pub fn error(&self, cause: &str) -> Error {
        self.reader.error(cause)
    }

    fn next_effect(&mut self) -> Result<Option<Recorded>, Error> {
        self.peek()?;
        Ok(self.effects.pop_front())
    }

    fn next_look(&mut self) -> Result<Option<Effect>, Error> {
        self.peek()?;
        let look = self.effects.front().filter(|recorded| recorded.is_look);
        Ok(look.map(|recorded| recorded.effect.clone()))
    }

    fn next_asks_for_a_schema(&mut self) -> Result<bool, Error> {
        Ok(matches!(self.peek()?, Some(Effect::DiscoverField { .. })))
    }

    fn peek(&mut self) -> Result<Option<&Effect>, Error> {
        while self.effects.is_empty() && self.read_on()? {}
        Ok(self.effects.front().map(|recorded| &recorded.effect))
    }

    /// Takes in one more line, and says whether there was one.
    fn read_on(&mut self) -> Result<bool, Error> {
        match self.reader.next_line()? {
            None => return Ok(false),
            Some(Line::Effect {
                id, request, look, ..
            }) => {
                self.effects.push_back(Recorded {
                    id,
                    effect: request.into_owned(),
                    place: self.reader.place(),
                    is_look: look,
                });
            }
            Some(Line::Answer {
                id,
                value,
                warnings,
                ..
            }) => {
                self.replies.insert(
                    id,
                    Reply {
                        answer: Ok(value.into_owned()),
                        warnings,
                    },
                );
            }
            Some(Line::Error {
                id,
                error,
                warnings,
                ..
            }) => {
                self.replies.insert(
                    id,
                    Reply {
                        answer: Err(error),
                        warnings,
                    },
                );
            }
            Some(Line::Outcome { outcome, .. }) => self.outcome = Some(outcome),
            Some(Line::Header(_) | Line::Note { .. } | Line::AuditOnly {}) => {}
        }
        Ok(true)
    }
}

#[async_trait]
impl Backend for Mutex<Replay> {
    async fn perform(&self, asked: Asked<'_>) -> Result<Reply, Error> {
        locked(self).reply(asked, None)
    }

    fn refuse(&self, asked: Asked<'_>, refusal: EffectError) -> Result<Reply, Error> {
        locked(self).reply(asked, Some(refusal))
    }

    fn recorded_look(&self) -> Result<Option<Effect>, Error> {
        locked(self).next_look()
    }

    fn check_outcome(&self, outcome: &Outcome, redactor: &mut Redactor) -> Result<(), Error> {
        locked(self).check_outcome(outcome, redactor)
    }
}

fn check_whole(source: Source) -> Result<(), Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Ending {
        outcome: Option<IgnoredAny>,
        audit_only: Option<IgnoredAny>,
    }

    let mut reader = Reader::open(source)?;
    reader.whole_header()?;
    let mut ends_in_outcome = false;
    while let Some(line) = reader.next_as::<Ending>()? {
        if line.audit_only.is_some() {
            return Err(reader.error("the recording is only an audit log, as its guest decodes a redacted secret; record with --keep-secrets to replay"));
        }
        ends_in_outcome = line.outcome.is_some();
    }
    if !ends_in_outcome || reader.was_cut_short() {
        return Err(
            reader.error("the recording is cut off before its outcome; `windlass show` tells how far the run got")
        );
    }
    Ok(())
}

fn divergence(place: &str, what: &str, recorded: &impl Serialize, now: &impl Serialize) -> Error {
    let [recorded, now] = [json!(recorded), json!(now)].map(|side| {
        if side.is_null() {
            String::new()
        } else {
            to_yaml(&side)
        }
    });
    let diff = text::diff(&recorded, &now, 6);
    Error::Diverged(format!(
        "{place}: the replay diverged: {what}\n--- recorded\n+++ now\n{}",
        diff.trim_end()
    ))
}
