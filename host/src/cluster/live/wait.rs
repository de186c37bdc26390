//! Waiting by watch. Each target lists, then watches from that list, and lists again whenever the watch ends.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{StreamExt, TryStreamExt};
use http::StatusCode;
use http_body_util::BodyExt;
use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout_at};
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;

use super::trouble::Trouble;
use super::{Live, Request};
use crate::effect::{Answer, Api, EffectError, Reason, Target, TargetState, Wait};
use crate::limits;
use crate::object::Object;

/// A watch can go silent without ending, so none is trusted for longer than this.
const RESYNC: Duration = Duration::from_secs(30);
/// The same for a wait that outlasts errors, whose network may still be changing. Its reads get no longer either.
const BRISK_RESYNC: Duration = Duration::from_secs(5);
/// The least time between two lists of one target.
const PAUSE: Duration = Duration::from_millis(500);

/// The objects that count, by namespace and name.
type Objects = BTreeMap<(String, String), Value>;

impl Live {
    pub(super) async fn wait(&self, wait: &Wait) -> Answer {
        let bound = self.bounds.wait(wait.timeout_ms);
        let follow = |at: usize| async move { (at, self.follow(&wait.targets[at], bound, wait.outlast_errors).await) };
        let mut following: FuturesUnordered<_> = (0..wait.targets.len()).map(follow).collect();
        let mut states = vec![TargetState::default(); wait.targets.len()];
        while let Some((at, state)) = following.next().await {
            let refused = state.error.as_ref().is_some_and(|error| error.reason != Reason::WaitExpired);
            states[at] = state;
            self.halt.check()?;
            if refused && !wait.outlast_errors {
                break;
            }
        }
        Ok(TargetState::answer(states))
    }

    /// Only a list that was begun at or after the bound can call a wait expired.
    async fn follow(&self, target: &Target, bound: Duration, outlasts: bool) -> TargetState {
        let end = Instant::now() + bound;
        loop {
            let began = Instant::now();
            let until = end.min(began + if outlasts { BRISK_RESYNC } else { RESYNC });
            let round = self.round(target, until);
            let state = if outlasts && began < end { timeout_at(until, round).await.ok() } else { Some(round.await) };
            match state {
                Some(Ok(state)) if state.met || began >= end => return target.expire(state, bound),
                Some(Err(error)) if !outlasts || began >= end => return target.fail(TargetState::default(), error),
                _ => sleep_until(end.min(began + PAUSE)).await,
            }
        }
    }

    /// One list, and unless that settles it, one watch.
    async fn round(&self, target: &Target, until: Instant) -> Answer<TargetState> {
        let (api, mut objects, version) = match self.look(target).await {
            Err(error) if error.reason == Reason::NotInstalled => return Ok(target.state([])),
            other => other?,
        };
        if !target.is_met(objects.values()) && Instant::now() < until {
            timeout_at(until, self.watch(&api, target, &version, until, &mut objects)).await.unwrap_or(Ok(()))?;
        }
        Ok(target.state(objects.into_values()))
    }

    async fn look(&self, target: &Target) -> Answer<(Api, Objects, String)> {
        let api = self.api(&target.of).await?;
        let (mut objects, mut after) = (Objects::new(), None);
        loop {
            let (page, version) = self.list(&api, &target.of, after).await?;
            objects.extend(page.items.into_iter().filter(|object| target.counts(object)).map(keyed));
            after = page.next;
            if after.is_none() {
                return Ok((api, objects, version));
            }
        }
    }

    /// Keeps `objects` current until the target is met or the stream ends. The next list reports most failures
    /// better, so only a refusal of the watch itself is an error.
    async fn watch(
        &self,
        api: &Api,
        target: &Target,
        since: &str,
        until: Instant,
        objects: &mut Objects,
    ) -> Answer<()> {
        let request = Request::watch(api, &target.of, since, until.duration_since(Instant::now()));
        let body = match self.in_time(self.open(&request)).await {
            Ok(body) => body,
            Err(cause) if matches!(cause.code(), Some(StatusCode::FORBIDDEN | StatusCode::UNAUTHORIZED)) => {
                return Err(EffectError::from(Trouble::from(cause)).about("watch"));
            }
            Err(_) => return Ok(()),
        };
        let bytes = StreamReader::new(body.into_data_stream().map_err(std::io::Error::other));
        let mut lines = FramedRead::new(bytes, LinesCodec::new_with_max_length(limits::REPLY));
        while let Some(Ok(line)) = lines.next().await {
            let Ok(Value::Object(mut event)) = serde_json::from_str(&line) else { break };
            let (key, object) = keyed(api.present(event.remove("object").unwrap_or_default(), &target.of));
            match event.get("type").and_then(Value::as_str) {
                Some("ADDED" | "MODIFIED") if target.counts(&object) => objects.insert(key, object),
                Some("ADDED" | "MODIFIED" | "DELETED") => objects.remove(&key),
                _ => break,
            };
            if target.is_met(objects.values()) {
                break;
            }
        }
        Ok(())
    }
}

fn keyed(object: Value) -> ((String, String), Value) {
    ((object.namespace().to_owned(), object.name().to_owned()), object)
}
