//! Storing a helper's result, unless a later run has stored its own meanwhile. The reads of the clock and the write are
//! effects like a guest's, under a grant of their own.

use serde_json::{Value, json};
use windlass_contract::answer::Answer;
use windlass_contract::argo;
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::local::Local;
use windlass_contract::object::ObjectExt;
use windlass_contract::results::{ANNOTATION, Origin, Results};
use windlass_contract::rule::{Rule, Verb};
use windlass_contract::scope::Scope;
use windlass_contract::task::{Failure, Input, Note};
use windlass_contract::write::{Action, Write};
use windlass_core::author::author;
use windlass_core::grant::guard::Guard;
use windlass_core::object::ABSENT;
use windlass_core::outcome::Output;

use crate::call::destination::Destination;
use crate::session::{Session, Stop};

/// How often a result is tried while others write to the same object.
const ATTEMPTS: usize = 10;

/// One run's result, on its way into the cluster.
pub struct Storing<'a> {
    destination: &'a Destination,
    input: &'a Input,
    session: &'a Session,
    /// When the helper began to read.
    started_ms: u64,
}

impl<'a> Storing<'a> {
    /// Notes the time, before the helper runs.
    pub async fn begin(
        destination: &'a Destination,
        input: &'a Input,
        session: &'a Session,
    ) -> Result<Self, Stop> {
        Ok(Self {
            destination,
            input,
            session,
            started_ms: now_ms(session).await?,
        })
    }

    pub async fn store(&self, result: &Output) -> Result<(), Stop> {
        let admitted = self
            .destination
            .admit(result, &mut self.session.log().journal.redactor);
        let apply = admitted.and_then(|()| self.destination.write(&self.input.namespace, result));
        let apply = apply.map_err(Failure::Failed)?;
        for _ in 0..ATTEMPTS {
            let holder = self.look(&apply.to).await?;
            let results = match &holder {
                Some(holder) => Results::of(holder),
                None => Results {
                    made: true,
                    ..Results::default()
                },
            };
            if self
                .began_before(results.keys.get(&self.destination.key))
                .await?
            {
                self.session.emit(Note::Warning(format!(
                    "a run that began later has stored its result in {}, so this one is dropped",
                    apply.to
                )));
                return Ok(());
            }
            match self
                .send(self.completed(apply.clone(), holder.as_ref(), results))
                .await?
            {
                Err(error) if error.reason == Reason::Conflict => {}
                answer => return Ok(answer.map(drop)?),
            }
        }
        Err(Failure::Failed(format!(
            "{} keeps changing, so the result was not stored",
            apply.to
        ))
        .into())
    }

    /// A start in the future comes from a clock that is wrong, which must not keep every result out until then.
    async fn began_before(&self, other: Option<&Origin>) -> Result<bool, Stop> {
        match other {
            Some(other) if self.started_ms < other.started_ms => {
                Ok(other.started_ms <= now_ms(self.session).await?)
            }
            _ => Ok(false),
        }
    }

    /// The object's metadata. An empty patch tells that, and takes no right that the apply does not.
    async fn look(&self, holder: &Scope) -> Result<Option<Value>, Stop> {
        let with_managers = Scope {
            keep: Some(vec![vec!["metadata".into(), "managedFields".into()]]),
            ..holder.clone()
        };
        match self
            .send(Write::new(with_managers, Action::Merge(json!({}))))
            .await?
        {
            Err(error) if error.reason == Reason::NotFound => Ok(None),
            answer => Ok(Some(answer?)),
        }
    }

    /// The apply, with this run among the `results`. It holds only for the object as it was seen.
    fn completed(&self, mut apply: Write, holder: Option<&Value>, mut results: Results) -> Write {
        let origin = Origin {
            release: self.input.release.clone(),
            started_ms: self.started_ms,
        };
        results.keys.insert(self.destination.key.clone(), origin);
        let found = holder.unwrap_or(&Value::Null);
        // An apply drops what it leaves out, so it has each mark, and not only the missing ones.
        let mut annotations = Value::from_iter(
            argo::MARKS.map(|(key, _)| (key, found["metadata"]["annotations"][key].clone())),
        );
        for (key, options) in argo::missing_marks(found) {
            annotations[key] = options.into();
            results.marked.insert(key.to_owned());
        }
        annotations[ANNOTATION] = results.to_text().into();
        if let Action::Apply(body) = &mut apply.action {
            body["metadata"]["annotations"] = annotations;
        }
        apply.uid = holder.map(|holder| holder.uid().to_owned());
        apply.if_version(holder.map_or(ABSENT, Value::resource_version))
    }

    /// The write is the host's and not the guest's, so the ceiling is not for it.
    async fn send(&self, write: Write) -> Result<EffectResult<Value>, Stop> {
        let rule = Rule::over(&[Verb::Create, Verb::Patch], &write.to);
        let mut guard = Guard::new(vec![rule]).writing_as(author(self.input, None));
        let mut answers = self
            .session
            .perform_under(None, &mut guard, vec![Effect::Write(write)])
            .await?;
        let answer = answers.remove(0);
        Ok(answer.map(|answer| answer.objects().concat().pop().unwrap_or_default()))
    }
}

async fn now_ms(session: &Session) -> Result<u64, Stop> {
    let now = vec![Effect::Local(Local::Now)];
    match session
        .perform(&mut Guard::default(), now)
        .await?
        .remove(0)?
    {
        Answer::Time(time) => Ok(time.unix_ms),
        _ => unreachable!("the time is answered with the time"),
    }
}
