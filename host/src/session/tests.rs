//! The session against a fake back end, on paused time.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::json;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::Reason;
use windlass_contract::rule::{Rule, Verb};
use windlass_contract::scope::Scope;
use windlass_contract::write::{Action, Write};
use windlass_core::backend::{Asked, Backend, Reply};
use windlass_core::bounds::Bounds;
use windlass_core::error::Error;
use windlass_core::grant::guard::Guard;
use windlass_core::record::journal::Journal;
use windlass_core::redact::redactor::Redactor;
use windlass_core::run_log::RunLog;
use windlass_core::sync::locked;
use windlass_kube::halt::Halt;

use crate::session::Session;

const DEADLINE: Duration = Duration::from_secs(60);

/// A live cluster in which an object's name, such as `3s`, is the time that it takes to answer for
/// it. Any other name is a divergence.
#[derive(Default)]
struct Slow {
    asked: Mutex<Vec<String>>,
}

#[async_trait]
impl Backend for Slow {
    async fn perform(&self, asked: Asked<'_>) -> Result<Reply, Error> {
        let name = asked.effect.scopes()[0].name.clone().unwrap();
        locked(&self.asked).push(name.clone());
        let Ok(time) = humantime::parse_duration(&name) else {
            return Err(Error::Diverged(name));
        };
        sleep(time).await;
        let object = json!({"kind": "ConfigMap", "metadata": {"name": name}});
        let answer = match asked.effect {
            Effect::Write(_) => Answer::Receipt(object),
            _ => Answer::Object(object),
        };
        Ok(Reply::to(asked.effect, Ok(answer)))
    }

    fn is_live(&self) -> bool {
        true
    }
}

/// A session that performs two effects at once, under a grant to get and patch in `shop`.
struct Run {
    session: Session,
    backend: Arc<Slow>,
    cancel: CancellationToken,
    began: Instant,
}

impl Run {
    fn new() -> Self {
        let backend = Arc::new(Slow::default());
        let cancel = CancellationToken::new();
        let log = RunLog::new(Journal::new(Redactor::default(), None), None, false);
        let session = Session {
            backend: backend.clone(),
            ceiling: None,
            dry_run: false,
            bounds: Bounds {
                concurrency: Some(2),
                ..Bounds::default()
            },
            halt: Halt::new(DEADLINE, &cancel),
            log: Arc::new(Mutex::new(log)),
            looks: None,
        };
        Self {
            session,
            backend,
            cancel,
            began: Instant::now(),
        }
    }

    /// For each effect, the name of the object in its answer, or the reason of its error.
    async fn perform(&self, batch: &[Effect]) -> Result<Vec<Result<String, Reason>>, Error> {
        let shop = Scope {
            name: None,
            ..map("")
        };
        let mut guard = Guard::new(vec![Rule::over(&[Verb::Get, Verb::Patch], &shop)]);
        let name = |answer: Answer| {
            json!(answer)["metadata"]["name"]
                .as_str()
                .unwrap()
                .to_owned()
        };
        let answers = self.session.perform(&mut guard, batch.to_vec()).await?;
        Ok(answers
            .into_iter()
            .map(|answer| answer.map(name).map_err(|error| error.reason))
            .collect())
    }

    /// Performs a batch, and interrupts the run one second into it.
    async fn interrupt_during(&self, batch: &[Effect]) -> Vec<Result<String, Reason>> {
        let interrupt = async {
            sleep(Duration::from_secs(1)).await;
            self.cancel.cancel();
        };
        let (answers, ()) = tokio::join!(self.perform(batch), interrupt);
        answers.unwrap()
    }

    fn asked(&self) -> Vec<String> {
        locked(&self.backend.asked).clone()
    }

    fn uncertain(&self) -> Vec<String> {
        self.session.log().outcome.uncertain.clone()
    }

    fn seconds(&self) -> u64 {
        self.began.elapsed().as_secs()
    }
}

fn map(name: &str) -> Scope {
    Scope::object("configmaps", "shop", name)
}

fn get(name: &str) -> Effect {
    Effect::Get(map(name))
}

fn patch(name: &str) -> Effect {
    Effect::Write(Write::new(map(name), Action::Merge(json!({}))))
}

fn ok(name: &str) -> Result<String, Reason> {
    Ok(name.to_owned())
}

#[tokio::test(start_paused = true)]
async fn a_batch_runs_within_its_concurrency_and_is_answered_in_order() {
    let run = Run::new();
    let answers = run.perform(&[get("5s"), get("2s"), get("4s")]).await;
    assert_eq!(answers.unwrap(), [ok("5s"), ok("2s"), ok("4s")]);
    // The third begins when the second ends.
    assert_eq!(run.seconds(), 2 + 4);
}

#[tokio::test(start_paused = true)]
async fn a_denied_effect_is_not_sent_and_leaves_a_warning() {
    let run = Run::new();
    let elsewhere = Effect::Get(Scope::object("configmaps", "bank", "1s"));
    let answers = run.perform(&[elsewhere, get("2s")]).await;

    assert_eq!(answers.unwrap(), [Err(Reason::Denied), ok("2s")]);
    assert_eq!(run.asked(), ["2s"]);
    assert_eq!(run.session.log().outcome.warnings.len(), 1);
    assert_eq!(run.session.stopped(), None);
}

#[tokio::test(start_paused = true)]
async fn the_deadline_cuts_a_read_and_a_write_short_and_only_the_write_is_in_doubt() {
    let run = Run::new();
    assert_eq!(run.perform(&[patch("59s")]).await.unwrap(), [ok("59s")]);

    let answers = run.perform(&[get("2s"), patch("3s")]).await;
    assert_eq!(
        answers.unwrap(),
        [Err(Reason::Deadline), Err(Reason::Deadline)]
    );
    assert_eq!(run.began.elapsed(), DEADLINE);
    assert_eq!(run.uncertain(), ["patch configmaps shop/3s"]);
}

#[tokio::test(start_paused = true)]
async fn an_interruption_gives_a_write_under_way_5_s_and_a_read_none() {
    for (effect, expected, ends_at, in_doubt) in [
        (patch("5s"), ok("5s"), 5, 0),
        (patch("7s"), Err(Reason::Interrupted), 6, 1),
        (get("5s"), Err(Reason::Interrupted), 1, 0),
    ] {
        let run = Run::new();
        assert_eq!(run.interrupt_during(&[effect]).await, [expected]);
        assert_eq!(run.seconds(), ends_at);
        assert_eq!(run.uncertain().len(), in_doubt);
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_is_sent_after_a_stop() {
    let run = Run::new();
    let answers = run
        .interrupt_during(&[patch("2s"), patch("3s"), patch("4s")])
        .await;
    assert_eq!(answers, [ok("2s"), ok("3s"), Err(Reason::Interrupted)]);

    let later = run.perform(&[get("1s")]).await;
    assert_eq!(later.unwrap(), [Err(Reason::Interrupted)]);
    assert_eq!(run.asked(), ["2s", "3s"]);
    assert!(run.uncertain().is_empty());
}

#[tokio::test(start_paused = true)]
async fn after_a_fatal_error_nothing_begins_and_a_write_under_way_is_seen_to_its_end() {
    let run = Run::new();
    let result = run
        .perform(&[patch("3s"), get("unrecorded"), patch("1s")])
        .await;

    assert!(matches!(result, Err(Error::Diverged(_))));
    assert_eq!(run.asked(), ["3s", "unrecorded"]);
    assert_eq!(run.session.log().outcome.writes, 1);
}
