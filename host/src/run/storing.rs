//! Storing a helper's result, unless a later run has stored its own meanwhile.

use std::time::SystemTime;

use serde_json::{Value, json};
use windlass_contract::effect::Effect;
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::object::ObjectExt;
use windlass_contract::results::{ANNOTATION, Origin, Results};
use windlass_contract::rule::{Rule, Verb};
use windlass_contract::scope::Scope;
use windlass_contract::task::{Failure, Input, Note};
use windlass_contract::write::{Action, Write};
use windlass_core::author::author;
use windlass_core::error::Error;
use windlass_core::grant::guard::Guard;

use crate::run::task::Ending;
use crate::session::Session;

/// How often a result is tried while others write to the same object.
const ATTEMPTS: usize = 10;

/// An apply that creates an object ignores the version that it holds for, and no stored object is at etcd's first
/// revision. So this version means "only if there is none", with no need for a POST, which RBAC cannot limit by name.
const ABSENT: &str = "1";

/// One run's result, on its way into the cluster.
pub struct Storing<'a> {
    /// The apply that sets the key.
    pub apply: Write,
    pub key: &'a str,
    pub input: &'a Input,
    /// When the helper began to read.
    pub started: SystemTime,
    pub session: &'a Session,
    /// A session that tells nobody what it does. A look at the object is sent as a patch, and is no write.
    pub quiet: &'a Session,
}

impl Storing<'_> {
    pub async fn run(&self) -> Ending {
        for _ in 0..ATTEMPTS {
            let holder = match self.look().await? {
                Ok(holder) => Some(holder),
                Err(error) if error.reason == Reason::NotFound => None,
                Err(error) => return Ok(Err(error.into())),
            };
            let results = match &holder {
                Some(holder) => Results::of(holder),
                None => Results {
                    made: true,
                    ..Results::default()
                },
            };
            if results
                .keys
                .get(self.key)
                .is_some_and(|origin| self.began_before(origin))
            {
                self.session.emit(Note::Warning(format!(
                    "a run that began later has stored its result in {}, so this one is dropped",
                    self.apply.to
                )));
                return Ok(Ok(()));
            }
            match self
                .perform(self.session, self.write(holder.as_ref(), results))
                .await?
            {
                Err(error) if error.reason == Reason::Conflict => {}
                answer => return Ok(answer.map(drop).map_err(Failure::from)),
            }
        }
        let failure = format!(
            "{} keeps changing, so the result was not stored",
            self.apply.to
        );
        Ok(Err(Failure::Failed(failure)))
    }

    /// A start in the future comes from a clock that is wrong, which must not keep every result out until then.
    fn began_before(&self, other: &Origin) -> bool {
        milliseconds(self.started) < other.started_ms
            && other.started_ms <= milliseconds(SystemTime::now())
    }

    /// The object's metadata. An empty patch tells that, and takes no right that the apply does not.
    async fn look(&self) -> Result<EffectResult<Value>, Error> {
        let with_managers = Scope {
            keep: Some(vec![vec!["metadata".into(), "managedFields".into()]]),
            ..self.apply.to.clone()
        };
        let empty = Write::new(with_managers, Action::Merge(json!({})));
        self.perform(self.quiet, empty).await
    }

    /// The apply, with this run among the `results`. It holds only for the object as it was seen.
    fn write(&self, holder: Option<&Value>, mut results: Results) -> Write {
        let origin = Origin {
            release: self.input.release.clone(),
            started_ms: milliseconds(self.started),
        };
        results.keys.insert(self.key.to_owned(), origin);
        let mut write = self.apply.clone();
        if let Action::Apply(body) = &mut write.action {
            body["metadata"]["annotations"][ANNOTATION] = results.to_text().into();
        }
        write.uid = holder.map(|holder| holder.uid().to_owned());
        write.if_version(holder.map_or(ABSENT, Value::resource_version))
    }

    async fn perform(&self, session: &Session, write: Write) -> Result<EffectResult<Value>, Error> {
        let rule = Rule::over(&[Verb::Create, Verb::Patch], &self.apply.to);
        let mut guard = Guard::new(vec![rule]).writing_as(author(self.input, None));
        let mut answers = session
            .perform(&mut guard, vec![Effect::Write(write)])
            .await?;
        let answer = answers.remove(0);
        Ok(answer.map(|answer| answer.objects().concat().pop().unwrap_or_default()))
    }
}

fn milliseconds(time: SystemTime) -> u64 {
    let since_1970 = time
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default();
    since_1970.as_millis().try_into().unwrap_or(u64::MAX)
}
