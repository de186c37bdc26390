//! A rendered chart: its objects, in the order in which Helm makes them, and what they tell of the release.

use std::collections::BTreeMap;
use std::io::Read;

use flate2::Compression;
use flate2::read::GzEncoder;
use serde_json::Value;
use windlass_contract::json::items;
use windlass_contract::object::{ObjectExt, unlisted};
use windlass_core::error::Error;
use windlass_core::yaml::with_lines;

use crate::rehearse::argo;
use crate::rehearse::manifest::{HOOK, Manifest, group_kind};

/// What `helm template` prints.
#[derive(Debug, Default)]
pub struct Chart {
    pub manifests: Vec<Manifest>,
}

impl Chart {
    /// `source` names the text in errors.
    pub fn parse(text: &str, source: &str) -> Result<Self, Error> {
        let templates: BTreeMap<usize, &str> = (1..)
            .zip(text.lines())
            .filter_map(|(number, line)| Some((number, line.strip_prefix("# Source: ")?)))
            .collect();
        let mut manifests = Vec::new();
        for (line, value) in with_lines(text, source)? {
            let at = format!("{source}:{line}");
            let place = match templates.range(..=line).next_back() {
                Some((_, template)) => (*template).to_owned(),
                None => at.clone(),
            };
            for object in unlisted(value) {
                let manifest = Manifest::new(object, place.clone());
                manifests.push(manifest.map_err(|cause| Error::input(&at, cause))?);
            }
        }
        // In a pipe, a render that fails would otherwise pass for a chart with no hooks.
        if manifests.is_empty() {
            return Err(Error::input(
                source,
                "it holds no object; pipe in what `helm template` prints",
            ));
        }
        Ok(Self { manifests })
    }

    /// The hooks of any of these phases, in the order that Helm makes them.
    pub fn hooks(&self, phases: &[&str]) -> Vec<&Manifest> {
        self.hooks_where(|manifest| manifest.phase_among(phases).is_some())
    }

    pub fn hooks_where(&self, is_due: impl Fn(&Manifest) -> bool) -> Vec<&Manifest> {
        let mut hooks: Vec<&Manifest> = self.manifests.iter().filter(|it| is_due(it)).collect();
        hooks.sort_by_key(|hook| (hook.weight(), hook.object.name()));
        hooks
    }

    /// What Argo CD applies in one part of a sync, in its order. A hook comes with the phase that makes it one.
    pub fn synced_in(&self, phase: argo::Phase) -> Vec<(Option<&'static str>, &Manifest)> {
        let mut synced = Vec::new();
        for manifest in &self.manifests {
            let is_hook = [HOOK, argo::HOOK]
                .iter()
                .any(|key| manifest.annotation(key).is_some());
            let as_hook = manifest.sync_phase(phase);
            if as_hook.is_some() || (!is_hook && phase == argo::SYNC) {
                synced.push((as_hook, manifest));
            }
        }
        synced.sort_by_key(|(_, it)| (it.wave(), !it.is_a_container(), it.object.name()));
        synced
    }

    /// The objects of `crds/`, which Helm applies before an install's hooks, and at no other time.
    pub fn definitions(&self) -> impl Iterator<Item = &Manifest> {
        self.manifests
            .iter()
            .filter(|manifest| manifest.is_from_crds())
    }

    /// The objects that are no hooks, with those first that others depend on.
    pub fn ordinary(&self) -> Vec<&Manifest> {
        let mut ordinary: Vec<&Manifest> = self
            .manifests
            .iter()
            .filter(|manifest| manifest.annotation(HOOK).is_none() && !manifest.is_from_crds())
            .collect();
        ordinary.sort_by_key(|manifest| !manifest.is_a_container());
        ordinary
    }

    /// The release's name, as the chart's windlass Jobs are told it.
    pub fn release(&self) -> Option<String> {
        self.manifests
            .iter()
            .find_map(|manifest| manifest.flag("--release"))
    }

    /// The release's namespace. The template library tells each Job of it, so one that is `given` must agree.
    pub fn namespace(&self, given: Option<&str>) -> Result<String, Error> {
        let namespace_of = |wanted: fn(&Manifest) -> bool| {
            let job = self.manifests.iter().find(|manifest| wanted(manifest))?;
            Some(job.object.namespace()).filter(|namespace| !namespace.is_empty())
        };
        // Only a Job that runs in another namespace has this flag.
        let told = self
            .manifests
            .iter()
            .find_map(|it| it.flag("--release-namespace"));
        let rendered_for = told
            .as_deref()
            .or(namespace_of(|it| it.hook_file().is_some()));
        match (given, rendered_for) {
            (Some(given), Some(rendered_for)) if given != rendered_for => Err(Error::input(
                "--namespace",
                format!(
                    "the chart was rendered for the namespace {rendered_for}, not for {given}; give Helm the same -n"
                ),
            )),
            _ => Ok(given
                .or(rendered_for)
                .or_else(|| namespace_of(Manifest::is_windlass_job))
                .unwrap_or("default")
                .to_owned()),
        }
    }

    /// The bytes that the objects take in Helm's record of the release: compressed, and then in base64.
    pub fn recorded_size(&self) -> usize {
        let text: String = self
            .manifests
            .iter()
            .map(|manifest| manifest.object.to_string())
            .collect();
        let mut compressed = Vec::new();
        GzEncoder::new(text.as_bytes(), Compression::default())
            .read_to_end(&mut compressed)
            .expect("compressing in memory cannot fail");
        compressed.len() * 4 / 3
    }

    /// Whether the chart holds the CRD of an object's kind.
    pub fn defines_kind_of(&self, object: &Value) -> bool {
        let kind = Some(group_kind(object));
        self.manifests.iter().any(|it| it.defined_kind() == kind)
    }

    /// Whether `Kind namespace/name` is the anchor of the chart, or of one of its subcharts.
    pub fn is_anchor(&self, title: &str) -> bool {
        let mut anchors = self.manifests.iter().filter(|it| it.is_anchor());
        anchors.any(|anchor| anchor.object.title() == title)
    }

    pub fn makes_namespace(&self, name: &str) -> bool {
        let mut objects = self.manifests.iter().map(|manifest| &manifest.object);
        objects.any(|object| object.kind() == "Namespace" && object.name() == name)
    }

    /// Whether more than one of the chart's pod templates runs under this account.
    pub fn shares_account(&self, account: &str) -> bool {
        let users: usize = self
            .manifests
            .iter()
            .map(|manifest| uses_of_account(&manifest.object, account))
            .sum();
        users > 1
    }
}

fn uses_of_account(value: &Value, account: &str) -> usize {
    let own = usize::from(value["serviceAccountName"] == account);
    let fields = value.as_object().into_iter().flat_map(|map| map.values());
    let below = fields.chain(items(value));
    own + below
        .map(|inner| uses_of_account(inner, account))
        .sum::<usize>()
}
