//! What a record keeps, and what a tape cuts.

use std::borrow::Cow;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::scope::Scope;
use windlass_contract::task::Input;
use windlass_contract::write::{Action, Write};

use crate::history::entry::{Entry, RunStatus};
use crate::history::secret::{LARGEST_RECORDING, RUNS, Runs};
use crate::object;
use crate::outcome::Outcome;
use crate::record::format::{GuestStamp, Header, Line, RecordedCall, Work};
use crate::record::replay::Replay;
use crate::record::source::Source;
use crate::record::story::Story;
use crate::record::tape::Tape;

/// A run of so many writes. Each takes about 50 bytes, however well the rest is compressed.
fn recording(writes: usize, budget: usize, outcome: Outcome) -> Vec<u8> {
    let guest = GuestStamp {
        name: "shop".into(),
        digest: "sha256:0".into(),
        source: "shop.wasm".into(),
    };
    let call = RecordedCall {
        task: Work::Hook("tidy".into()),
        input: Input::new("demo", "shop", json!({})),
        files: Default::default(),
    };
    let mut tape = Tape::new(budget);
    tape.push(&Line::Header(Header::new(guest, call, false).into()));
    for id in 0..writes {
        let to = Scope::object("configmaps", "shop", &noise(id));
        let request = Cow::Owned(Effect::Write(Write::new(to, Action::Merge(json!({})))));
        tape.push(&Line::Effect {
            id,
            ms: 0,
            request,
            look: false,
        });
        let (value, warnings) = (Cow::Owned(Answer::Receipt(json!({}))), Vec::new());
        tape.push(&Line::Answer {
            id,
            ms: 0,
            value,
            warnings,
        });
    }
    tape.push(&Line::Outcome { ms: 0, outcome });
    tape.finish().unwrap()
}

fn noise(seed: usize) -> String {
    hex::encode(Sha256::digest(seed.to_le_bytes()))
}

fn replays(gzip: &[u8]) -> bool {
    Replay::open(Source::gzip("run", gzip)).is_ok()
}

fn entry(id: usize, status: RunStatus) -> Entry {
    Entry {
        id: id.to_string(),
        status,
        ..Entry::default()
    }
}

/// The Secret after these runs, each of which is entered before it ends.
fn after(statuses: &[RunStatus], recording: &[u8]) -> Value {
    let mut secret = Value::Null;
    for (id, status) in statuses.iter().enumerate() {
        for status in [RunStatus::CutOff, *status] {
            let mut runs = Runs::read(&secret).unwrap_or_default();
            runs.put(entry(id, status), Some(recording), RUNS);
            let changes = runs.changes_to(&secret);
            secret = object::merged(secret, &changes);
        }
    }
    secret
}

#[test]
fn a_tape_stays_within_its_budget_and_keeps_the_outcome_and_the_first_writes() {
    const BUDGET: usize = 16 << 10;
    let outcome = Outcome {
        warnings: (0..2000).map(noise).collect(),
        ..Outcome::failed("it broke".into())
    };
    assert!(replays(&recording(100, BUDGET, Outcome::default())));
    for (writes, outcome) in [(100, outcome), (2000, Outcome::failed("it broke".into()))] {
        let gzip = recording(writes, BUDGET, outcome);
        assert!(gzip.len() <= BUDGET && !replays(&gzip));
        let story = Story::of(Source::gzip("run", gzip)).unwrap().to_string();
        assert!(story.contains("it broke") && story.contains("does not replay"));
        assert!(story.matches("patch").count() >= 100, "{story}");
        assert!(!story.contains("unknown"), "{story}");
    }
}

#[test]
fn the_last_failure_and_the_last_run_that_was_cut_off_outlive_five_others() {
    use RunStatus::{CutOff, Done, Failed};
    let ids = |statuses: &[RunStatus]| {
        let secret = after(statuses, b"gzip");
        let entries = Runs::read(&secret).unwrap().entries;
        assert_eq!(secret["data"].as_object().unwrap().len(), entries.len());
        entries.into_iter().map(|it| it.id).collect::<String>()
    };
    assert_eq!(ids(&[Done; 7]), "65432");
    assert_eq!(ids(&[Failed; 7]), "65432");
    assert_eq!(ids(&[CutOff; 7]), "65432");
    let mixed = [Failed, Failed, CutOff, Done, Done, Done, Done, Done, Done];
    assert_eq!(ids(&mixed), "8765421");
    assert_eq!(ids(&[&mixed[..], &[Failed]].concat()), "987652");
}

#[test]
fn a_run_that_failed_halfway_outlives_its_retries_until_one_succeeds() {
    let mut runs = Runs::default();
    let halfway = Entry {
        writes: 1,
        ..entry(0, RunStatus::Failed)
    };
    runs.put(halfway, None, RUNS);
    let mut ids_after = |id, status| {
        runs.put(entry(id, status), None, RUNS);
        String::from_iter(runs.entries.iter().map(|it| it.id.as_str()))
    };
    let after_retries = Vec::from_iter((1..8).map(|id| ids_after(id, RunStatus::Failed)));
    assert_eq!(after_retries[6], "765430");
    assert_eq!(ids_after(8, RunStatus::Done), "87654");
}

#[test]
fn older_recordings_make_room_and_the_newest_and_the_last_failure_stay_whole() {
    use RunStatus::{Done, Failed};
    let large = recording(8000, LARGEST_RECORDING, Outcome::default());
    assert!(large.len() > LARGEST_RECORDING / 8 * 7, "{}", large.len());
    let runs = Runs::read(&after(&[Failed, Done, Done], &large)).unwrap();
    let recordings = runs
        .entries
        .iter()
        .map(|it| runs.recording(it).unwrap().unwrap());
    assert!(recordings.clone().map(<[u8]>::len).sum::<usize>() <= 1 << 20);
    assert_eq!(Vec::from_iter(recordings.map(replays)), [true, false, true]);
}

#[test]
fn an_entry_is_small_whatever_the_run_has_said() {
    let outcome = Outcome {
        warnings: vec!["é".repeat(9000); 500],
        ..Outcome::failed("é".repeat(9000))
    };
    let entry = Entry::default().ended(&outcome);
    assert!(json!(entry).to_string().len() < 6000);
    assert_eq!(entry.warnings.last().unwrap(), "and 499 more");
}
