//! What a journal writes, a replay reads.

use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};

use serde_json::{Value, json};
use tempfile::TempDir;
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::scope::Scope;
use windlass_contract::task::Input;
use windlass_contract::write::{Action, Write};

use crate::backend::{Asked, Backend, Reply};
use crate::error::Error;
use crate::outcome::{Outcome, Status};
use crate::record::format::{GuestStamp, Header, REDACTION, RecordedCall, Work};
use crate::record::journal::{Closed, Journal};
use crate::record::replay::Replay;
use crate::record::story::Story;
use crate::redact::redactor::Redactor;

const PASSWORD: &str = "correct-horse-battery";

/// The place of a test's recording.
struct Recording(TempDir);

impl Recording {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A run that reads `a`, patches it, and is done.
    fn of_get_and_patch() -> Self {
        let recording = Self::new();
        let mut journal = recording.journal(json!({"size": 1}), false);
        write_down(&mut journal, 1, &get("a"), Ok(found("a")));
        write_down(
            &mut journal,
            2,
            &patch("new"),
            Ok(Answer::Receipt(json!({}))),
        );
        journal.close(&done()).unwrap();
        recording
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("run.jsonl")
    }

    fn text(&self) -> String {
        fs::read_to_string(self.path()).unwrap()
    }

    fn journal(&self, values: Value, keeps_secrets: bool) -> Journal {
        let guest = GuestStamp {
            name: "shop".into(),
            digest: "sha256:0".into(),
            source: "shop.wasm".into(),
        };
        let header = Header::new(guest, call(values), keeps_secrets);
        Journal::new(Redactor::default(), Some((self.path(), header)))
    }

    fn replay(&self) -> Mutex<Replay> {
        Mutex::new(Replay::open(self.path()).unwrap())
    }

    /// Replays a run that asks for these effects, and ends in this outcome.
    fn replay_as(&self, effects: &[Effect], outcome: &Outcome) -> Result<(), Error> {
        let replay = self.replay();
        for effect in effects {
            perform(&replay, effect)?;
        }
        replay.check_outcome(outcome, &mut Redactor::default())
    }
}

fn call(values: Value) -> RecordedCall {
    RecordedCall {
        task: Work::Hook("tidy".into()),
        input: Input::new("demo", "shop", values),
        files: Default::default(),
    }
}

fn get(name: &str) -> Effect {
    Effect::Get(Scope::object("configmaps", "shop", name))
}

fn patch(value: &str) -> Effect {
    let merge = Action::Merge(json!({"data": {"k": value}}));
    Effect::Write(Write::new(Scope::object("configmaps", "shop", "a"), merge))
}

fn found(name: &str) -> Answer {
    Answer::Object(json!({"metadata": {"name": name}}))
}

fn done() -> Outcome {
    Outcome {
        status: Status::Done,
        ..Outcome::default()
    }
}

fn write_down(journal: &mut Journal, id: usize, effect: &Effect, answer: EffectResult<Answer>) {
    journal.intent(id, effect, false).unwrap();
    journal
        .answer(id, effect, &Reply::to(effect, answer))
        .unwrap();
}

fn asked(effect: &Effect) -> Asked<'_> {
    Asked {
        effect,
        redacted: effect,
        redact: &Effect::clone,
    }
}

fn perform(replay: &Mutex<Replay>, effect: &Effect) -> Result<Reply, Error> {
    let mut context = Context::from_waker(Waker::noop());
    match replay.perform(asked(effect)).as_mut().poll(&mut context) {
        Poll::Ready(reply) => reply,
        Poll::Pending => panic!("a replay never waits"),
    }
}

#[track_caller]
fn assert_diverges(error: Error, said: &str) {
    assert!(
        matches!(&error, Error::Diverged(text) if text.contains(said)),
        "{error:?} lacks {said:?}"
    );
}

#[test]
fn answers_errors_and_warnings_come_back_in_the_order_of_their_effects() {
    let recording = Recording::new();
    let mut journal = recording.journal(json!({}), false);
    let effects = [get("a"), patch("new")];
    let lost = Reason::Unavailable.because("no reply").uncertain_if(true);
    let replies = [
        Reply::to(&effects[0], Ok(found("a"))).after_warnings(vec!["deprecated".into()]),
        Reply::to(&effects[1], Err(lost)),
    ];
    journal.intent(1, &effects[0], false).unwrap();
    journal.intent(2, &effects[1], false).unwrap();
    journal.answer(2, &effects[1], &replies[1]).unwrap();
    journal.answer(1, &effects[0], &replies[0]).unwrap();
    assert!(matches!(journal.close(&done()), Ok(Closed::Complete)));

    let replay = recording.replay();
    for (effect, recorded) in effects.iter().zip(replies) {
        let replayed = perform(&replay, effect).unwrap();
        assert_eq!(replayed.answer, recorded.answer);
        assert_eq!(replayed.warnings, recorded.warnings);
    }
    replay
        .check_outcome(&done(), &mut Redactor::default())
        .unwrap();
}

#[test]
fn a_changed_missing_extra_or_reordered_effect_diverges() {
    let recording = Recording::of_get_and_patch();
    recording
        .replay_as(&[get("a"), patch("new")], &done())
        .unwrap();

    for (effects, said) in [
        (
            vec![get("a"), patch("other")],
            "effect 2 is not the recorded patch",
        ),
        (
            vec![patch("new"), get("a")],
            "effect 1 is not the recorded get",
        ),
        (
            vec![get("a")],
            "effect 2, patch configmaps shop/a, is missing",
        ),
        (
            vec![get("a"), patch("new"), get("b")],
            "shop/b is not in the recording",
        ),
    ] {
        assert_diverges(recording.replay_as(&effects, &done()).unwrap_err(), said);
    }
}

#[test]
fn another_outcome_diverges_and_another_wording_does_not() {
    let warned = |warning: &str| Outcome {
        warnings: vec![warning.into()],
        ..done()
    };
    let recording = Recording::new();
    recording
        .journal(json!({}), false)
        .close(&warned("skipped one"))
        .unwrap();
    recording
        .replay_as(&[], &warned("one was skipped"))
        .unwrap();

    let failed = Outcome {
        status: Status::Failed,
        ..warned("skipped one")
    };
    let stamped = Outcome {
        version: Some(2),
        ..warned("skipped one")
    };
    for outcome in [done(), failed, stamped] {
        let error = recording.replay_as(&[], &outcome).unwrap_err();
        assert_diverges(error, "the outcome is not the recorded one");
    }
}

#[test]
fn another_input_diverges() {
    let recording = Recording::of_get_and_patch();
    let replay = Replay::open(recording.path()).unwrap();
    assert!(replay.is_of(&call(json!({"size": 1}))));

    let other = call(json!({"size": 2}));
    assert!(!replay.is_of(&other));
    assert_diverges(replay.other_input(&replay.header.call, &other), "size: 2");
}

#[test]
fn an_effect_that_is_denied_now_diverges_unless_it_was_denied_then() {
    let denial = Reason::Denied.because("no rule");
    let effect = get("a");
    let refuse = |then: EffectResult<Answer>| {
        let recording = Recording::new();
        let mut journal = recording.journal(json!({}), false);
        write_down(&mut journal, 1, &effect, then);
        journal.close(&done()).unwrap();
        recording.replay().refuse(asked(&effect), denial.clone())
    };
    refuse(Err(denial.clone())).unwrap();
    assert_diverges(
        refuse(Ok(found("a"))).unwrap_err(),
        "was sent then and is refused now",
    );
}

#[test]
fn a_recording_that_is_cut_off_anywhere_is_refused() {
    let recording = Recording::of_get_and_patch();
    let whole = recording.text();
    let whole = whole.trim_end();
    for length in 0..whole.len() {
        fs::write(recording.path(), &whole[..length]).unwrap();
        let error = Replay::open(recording.path()).err().unwrap();
        assert!(
            error.to_string().contains("cut off"),
            "at {length}: {error}"
        );
    }
    fs::write(recording.path(), whole).unwrap();
    assert!(Replay::open(recording.path()).is_ok());
}

#[test]
fn an_intent_is_in_the_file_before_its_answer_so_a_killed_run_has_a_story() {
    let recording = Recording::new();
    let story = || Story::read(recording.path()).unwrap().to_string();
    let mut journal = recording.journal(json!({}), false);
    let effect = patch("new");

    journal.intent(1, &effect, false).unwrap();
    assert!(story().contains("the fate of 1 write is unknown"));

    let reply = Reply::to(&effect, Ok(Answer::Receipt(json!({}))));
    journal.answer(1, &effect, &reply).unwrap();
    assert!(!story().contains("unknown"));
}

#[test]
fn a_secret_that_is_learnt_late_is_scrubbed_from_the_earlier_lines_unless_secrets_are_kept() {
    let url = format!("pg://shop@db/{PASSWORD}");
    for keeps_secrets in [false, true] {
        let recording = Recording::new();
        let mut journal = recording.journal(json!({"url": url}), keeps_secrets);
        write_down(
            &mut journal,
            1,
            &patch(&url),
            Ok(Answer::Receipt(json!({}))),
        );
        assert_eq!(recording.text().matches(PASSWORD).count(), 2);

        let get_secret = Effect::Get(Scope::object("secrets", "shop", "db"));
        let secret = Answer::Object(json!({"stringData": {"password": PASSWORD}}));
        write_down(&mut journal, 2, &get_secret, Ok(secret));
        let closed = journal.close(&done()).unwrap();

        assert_eq!(matches!(closed, Closed::Complete), keeps_secrets);
        assert_eq!(recording.text().contains(PASSWORD), keeps_secrets);
        let replay = Replay::open(recording.path()).unwrap();
        assert!(replay.is_of(&call(json!({"url": url}))));
        assert!(!replay.is_of(&call(json!({"url": "pg://elsewhere"}))));
    }
}

#[test]
fn a_placeholder_matches_any_text_if_it_is_unnumbered_or_of_other_rules() {
    let (first, second) = ("redacted-secret-000001", "redacted-secret-000002");
    for (rules, recorded, now, replays) in [
        (REDACTION, "at redacted-secret-000000", "at home", true),
        (REDACTION, "at redacted-secret-000000", "not home", false),
        (REDACTION, first, "a constant", false),
        (0, first, "a constant", true),
        (0, first, second, false),
    ] {
        let recording = Recording::of_get_and_patch();
        let text = recording
            .text()
            .replace(r#""new""#, &json!(recorded).to_string());
        let stated = |rules| format!(r#""redaction":{rules}"#);
        fs::write(
            recording.path(),
            text.replace(&stated(REDACTION), &stated(rules)),
        )
        .unwrap();
        let replayed = recording.replay_as(&[get("a"), patch(now)], &done());
        assert_eq!(replayed.is_ok(), replays, "{rules}: {now}");
    }
}

#[test]
fn an_input_that_other_rules_left_open_is_still_the_recorded_one() {
    let recording = Recording::new();
    let mut journal = recording.journal(json!({"password": PASSWORD}), false);
    journal.close(&done()).unwrap();
    let redacted_now = call(json!({"password": "redacted-secret-000001"}));
    let mut replay = Replay::open(recording.path()).unwrap();
    assert!(!replay.is_of(&redacted_now));
    replay.header.redaction = 0;
    assert!(replay.is_of(&redacted_now));
}
