//! The order in which Argo CD does things: each phase in waves, with the chart's own objects in the middle one.

use std::collections::BTreeSet;

use serde_json::Value;
use windlass_contract::object::ObjectExt;
use windlass_contract::scope::Scope;
use windlass_core::store::key::Key;

use crate::rehearse::argo::{self, POST_SYNC, PRE_SYNC, Phase, SYNC, SYNC_FAIL};
use crate::rehearse::helm::Placed;
use crate::rehearse::manifest::{self, Manifest};
use crate::rehearse::play::{Play, Stop};

/// The hooks that a sync has made. None is cleared away before its end.
type Made<'a> = Vec<(&'a Manifest, Placed)>;

impl<'a> Play<'a> {
    pub(super) async fn sync(&mut self) -> Result<(), Stop> {
        let own = self.resolve_for_sync().await?;
        self.adopt_application(&own).await?;
        let mut made = Vec::new();
        let ending = self.sync_phases(&own, &mut made).await;
        let moment = match ending {
            Ok(()) => "hook-succeeded",
            Err(_) => "hook-failed",
        };
        for (hook, placed) in &made {
            if hook.is_deleted_by_argo_at(moment) {
                self.helm.delete(&placed.scope).await?;
            }
        }
        if ending.is_err() {
            // The sync has failed, whatever becomes of these.
            _ = self.sync_phase(SYNC_FAIL, &mut made).await;
        }
        ending
    }

    async fn sync_phases(&mut self, own: &[Placed], made: &mut Made<'a>) -> Result<(), Stop> {
        self.sync_phase(PRE_SYNC, made).await?;
        self.helm.check_assumed_kinds()?;
        self.prune_tracked(own).await?;
        self.sync_phase(SYNC, made).await?;
        self.note_workloads(own).await?;
        self.sync_phase(POST_SYNC, made).await
    }

    /// All of a wave is applied at once, so a Job may use the other objects of its wave.
    async fn sync_phase(&mut self, phase: Phase, made: &mut Made<'a>) -> Result<(), Stop> {
        let chart = self.chart;
        for wave in chart
            .synced_in(phase)
            .chunk_by(|a, b| a.1.wave() == b.1.wave())
        {
            let mut begun = Vec::new();
            for &(as_hook, manifest) in wave {
                let placed = self.helm.place(&manifest.object).await?;
                let report = match as_hook {
                    Some(phase) => {
                        let replaces = manifest.is_deleted_by_argo_at("before-hook-creation");
                        made.push((manifest, placed.clone()));
                        Some(self.make_hook(manifest, &placed, phase, replaces).await?)
                    }
                    None => self.apply_own(manifest, &placed).await?,
                };
                begun.extend(report.map(|report| (manifest, placed, report)));
            }
            let mut has_failed = false;
            for (manifest, placed, report) in begun {
                has_failed |= !self.await_end(manifest, &placed, report).await?;
            }
            if has_failed {
                return Err(Stop::HookFailed);
            }
        }
        Ok(())
    }

    /// Places the objects that are no hooks. Unlike Helm, Argo CD lets a kind come with the sync, if it sees its CRD or
    /// is told so. Nothing of such a kind stands yet, so those objects are left out.
    async fn resolve_for_sync(&mut self) -> Result<Vec<Placed>, Stop> {
        let mut own = Vec::new();
        for (as_hook, manifest) in self.chart.synced_in(SYNC) {
            let object = &manifest.object;
            let may_come = self.chart.defines_kind_of(object)
                || argo::has_option(object, "SkipDryRunOnMissingResource=true");
            let placed = match may_come {
                true => self.helm.place(object).await,
                false => self.helm.resolve(object).await,
            };
            match placed {
                Ok(placed) => own.extend(as_hook.is_none().then_some(placed)),
                Err(error) if may_come && error.reason.is_absence() => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(own)
    }

    /// The Application need not be named as the release is. The objects of an earlier sync tell.
    async fn adopt_application(&mut self, own: &[Placed]) -> Result<(), Stop> {
        for placed in own {
            let found = self.helm.find(placed).await?.unwrap_or_default();
            if let Some(name) = argo::application_of(&found, self.helm.namespace) {
                self.helm.application = Some(name.to_owned());
                break;
            }
        }
        Ok(())
    }

    async fn prune_tracked(&mut self, own: &[Placed]) -> Result<(), Stop> {
        let (application, home) = (self.helm.application.clone(), self.helm.namespace);
        let is_stray = |object: &Value| {
            let annotations = &object["metadata"]["annotations"];
            argo::application_of(object, home) == application.as_deref()
                && !argo::has_option(object, "Prune=false")
                && [argo::HOOK, manifest::HOOK]
                    .iter()
                    .all(|key| annotations[key].is_null())
        };
        let tracked = match (self.helm.cluster.matching(is_stray), self.helm.previous) {
            (Some(tracked), _) => tracked,
            (None, Some(previous)) => previous.to_vec(),
            (None, None) => self.list_beside(own).await?,
        };
        let wanted = own.iter().map(|placed| Key::at(&placed.scope)).collect();
        Ok(self.helm.prune(tracked, &wanted, is_stray).await?)
    }

    /// The live objects that have the kind and the namespace of one of the chart's.
    async fn list_beside(&self, own: &[Placed]) -> Result<Vec<Value>, Stop> {
        let mut seen = BTreeSet::new();
        let mut objects = Vec::new();
        for Placed { scope, object } in own {
            if seen.insert((&scope.resource, object.namespace())) {
                let all = Scope {
                    name: None,
                    metadata_only: true,
                    ..scope.clone()
                };
                objects.extend(self.helm.cluster.list(all).await?);
            }
        }
        Ok(objects)
    }
}
