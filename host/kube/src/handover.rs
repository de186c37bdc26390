//! The further requests with which a hook takes fields from other managers, and gives its own up.
//!
//! The rules are those of [`Managers`]. A server keeps none of them, so windlass edits `managedFields`, as
//! `kubectl apply --server-side` does. That takes only the right to patch.

use serde_json::{Value, json};
use windlass_contract::author::Author;
use windlass_contract::error::{EffectError, EffectResult, Reason};
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::Subresource;
use windlass_contract::write::{Action, Write};
use windlass_core::resource::Resource;
use windlass_core::store::managers::{Manager, Managers};

use crate::failure::is_invalid_object;
use crate::send::pinned_to;
use crate::server::Server;

/// How often the managers are edited while the object keeps changing. The write before sets its controller off, which
/// may then update it several times in a row.
const ATTEMPTS: usize = 10;

impl Server {
    /// Applies, over the managers that the write inherits from and those that give way to it.
    pub(crate) async fn apply(&self, api: &Resource, write: &Write) -> EffectResult<Value> {
        match self.send(api, write).await {
            Ok(applied) if Managers::of(&applied).inherit(write) => {
                // The apply has landed, so a failure to drop the old fields is only a warning.
                let again = self.apply_over(api, write, applied.clone()).await;
                Ok(again.unwrap_or_else(|error| {
                    let text = format!(
                        "fields that are no longer applied may remain on {}: {error}",
                        write.to
                    );
                    self.sender.transport.warnings.add("apply", &text);
                    applied
                }))
            }
            Err(refusal) if is_invalid_object(&refusal) || !rivals(&refusal).is_empty() => {
                match self.test_preconditions(api, write).await {
                    Ok(current) if may_get_past(&refusal, write, &current) => {
                        self.apply_over(api, write, current).await
                    }
                    _ => Err(refusal),
                }
            }
            answer => answer,
        }
    }

    /// Puts the managers in order after a write, and returns what its receipt is made of. The write has landed, so a
    /// failure is only a warning.
    pub(crate) async fn settle(&self, api: &Resource, write: &Write, mut written: Value) -> Value {
        let Some(author) = &write.author else {
            return written;
        };
        let settled = match self.to_settle(api, write, author, &written).await {
            Ok(Some(current)) => {
                let settle =
                    |managers: &mut Managers, object: &Value| managers.settle(write, object);
                self.edit_managers(api, write, current, settle).await
            }
            Ok(None) => return written,
            Err(error) => Err(error),
        };
        match settled {
            // The task's next write may hold for the new version only if nobody else has written in between.
            Ok([before, after]) if before == written.resource_version() => {
                json_patch::merge(
                    &mut written,
                    &json!({"metadata": {"resourceVersion": after}}),
                );
            }
            Ok(_) => {}
            Err(error) if error.reason.is_absence() => {}
            Err(error) => {
                let text = format!(
                    "windlass may still own fields of {}, and Helm 4 fails where it would change one; giving them up takes the right to patch that object: {error}",
                    write.to.whole()
                );
                self.sender.transport.warnings.add("managers", &text);
            }
        }
        written
    }

    /// The metadata of the written object, if its managers may need an edit. A scale shows none of that.
    async fn to_settle(
        &self,
        api: &Resource,
        write: &Write,
        author: &Author,
        written: &Value,
    ) -> EffectResult<Option<Value>> {
        match (&write.action, write.to.subresource) {
            (Action::Delete(_), _) => Ok(None),
            (Action::Apply(_), None) => Ok(Some(written.clone())),
            (_, None) if author.is_of_its_release(written) => Ok(Some(written.clone())),
            (_, Some(Subresource::Scale)) if !author.release.is_empty() => {
                self.look_again(api, write, written).await.map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Inherits and applies, from the version of `current` on.
    async fn apply_over(
        &self,
        api: &Resource,
        write: &Write,
        mut current: Value,
    ) -> EffectResult<Value> {
        let mut attempt = 1;
        let error = loop {
            match self.apply_at(api, write, current.clone()).await {
                Ok(applied) => return Ok(applied),
                Err(error)
                    if is_stale(&error)
                        && write.resource_version.is_none()
                        && attempt < ATTEMPTS =>
                {
                    attempt += 1
                }
                Err(error) => break error,
            }
            current = self.test_preconditions(api, write).await?;
        };
        // What was inherited for nothing must not stand in Helm's way. The error to tell is the apply's.
        if let Some(author) = &write.author {
            let step_back =
                |managers: &mut Managers, object: &Value| managers.step_back(author, object);
            if let Ok(current) = self.look_again(api, write, &current).await {
                _ = self.edit_managers(api, write, current, step_back).await;
            }
        }
        Err(error)
    }

    /// Each request holds for the version before it, so that force takes only what was seen to give way.
    async fn apply_at(
        &self,
        api: &Resource,
        write: &Write,
        mut current: Value,
    ) -> EffectResult<Value> {
        let mut managers = Managers::of(&current);
        if managers.inherit(write) {
            current = self.set_managers(api, write, &current, &managers).await?;
        }
        let mut pinned = pinned_to(&current, write);
        match self.send(api, &pinned).await {
            Err(conflict) if all_give_way(&conflict, write, &current) => {
                pinned.force = true;
                self.send(api, &pinned).await
            }
            answer => answer,
        }
    }

    /// Returns the object's version before the edit, and after it.
    async fn edit_managers(
        &self,
        api: &Resource,
        write: &Write,
        mut current: Value,
        edit: impl Fn(&mut Managers, &Value),
    ) -> EffectResult<[String; 2]> {
        let mut attempt = 1;
        loop {
            let before = Managers::of(&current);
            let mut after = before.clone();
            edit(&mut after, &current);
            let edited = if after == before {
                Ok(current.clone())
            } else {
                self.set_managers(api, write, &current, &after).await
            };
            match edited {
                Err(error) if is_stale(&error) && attempt < ATTEMPTS => attempt += 1,
                edited => return Ok([current, edited?].map(|it| it.resource_version().to_owned())),
            }
            current = self.look_again(api, write, &current).await?;
        }
    }

    async fn set_managers(
        &self,
        api: &Resource,
        write: &Write,
        current: &Value,
        managers: &Managers,
    ) -> EffectResult<Value> {
        let entries = managers.entries(&current["metadata"]["managedFields"], &api.api_version());
        let patch = json!([{"op": "replace", "path": "/metadata/managedFields", "value": entries}]);
        let replace = Write::new(write.to.whole(), Action::JsonPatch(patch));
        self.send(api, &pinned_to(current, &replace)).await
    }

    /// The metadata that a written object has now.
    async fn look_again(
        &self,
        api: &Resource,
        write: &Write,
        object: &Value,
    ) -> EffectResult<Value> {
        let same_object = Write {
            uid: Some(object.uid().to_owned()),
            ..Write::new(write.to.whole(), Action::JsonPatch(json!([])))
        };
        self.test_preconditions(api, &same_object).await
    }
}

/// An apply may be invalid only beside a field that it is yet to inherit and drop, such as a Deployment's
/// `rollingUpdate` beside the strategy `Recreate`.
fn may_get_past(refusal: &EffectError, write: &Write, current: &Value) -> bool {
    match refusal.reason {
        Reason::Invalid => Managers::of(current).inherit(write),
        _ => all_give_way(refusal, write, current),
    }
}

fn all_give_way(conflict: &EffectError, write: &Write, current: &Value) -> bool {
    let (managers, rivals) = (Managers::of(current), rivals(conflict));
    !rivals.is_empty()
        && rivals
            .iter()
            .all(|rival| managers.gives_way(rival, write, current))
}

/// Whether a write has failed only because the object is at another version.
fn is_stale(error: &EffectError) -> bool {
    error.reason == Reason::Conflict && rivals(error).is_empty()
}

/// The managers that an apply conflicts with. The server names them only in its message, as in `conflict with "helm"
/// with subresource "scale" using apps/v1: .spec.replicas`, where `using` marks one that did not apply.
fn rivals(error: &EffectError) -> Vec<Manager> {
    if error.reason != Reason::Conflict {
        return Vec::new();
    }
    let rival = |told: &str| {
        let (name, rest) = told.split_once('"').unwrap_or((told, ""));
        let (subresource, rest) = rest
            .strip_prefix(" with subresource \"")
            .and_then(|rest| rest.split_once('"'))
            .unwrap_or(("", rest));
        Manager {
            name: name.to_owned(),
            applies: !rest.starts_with(" using "),
            subresource: subresource.to_owned(),
        }
    };
    error.message.split(" with \"").skip(1).map(rival).collect()
}
