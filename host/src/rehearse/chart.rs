//! A rendered chart: its objects, which of them are hooks, and what is wrong with it before anything runs.

use std::collections::BTreeMap;
use std::io::Read;

use flate2::Compression;
use flate2::read::GzEncoder;
use serde_json::Value;
use windlass_contract::json::items;
use windlass_contract::names::{is_object_name, split_api_version};
use windlass_contract::object::{ObjectExt, unlisted};
use windlass_core::error::Error;
use windlass_core::yaml::with_lines;

use crate::destination::DEFAULT_KEY;
use crate::rehearse::container::windlass_arguments;
use crate::rehearse::operation::Operation;

pub const HOOK: &str = "helm.sh/hook";
/// The hook file that a Job of the template library was made from.
const HOOK_FILE: &str = "windlass.dev/source";

/// What `helm template` prints.
#[derive(Debug)]
pub struct Chart {
    pub manifests: Vec<Manifest>,
}

#[derive(Debug)]
pub struct Manifest {
    pub object: Value,
    /// The template that it came from, if Helm says so, and else its line.
    place: String,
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
                manifests.push(Manifest {
                    object: checked(object).map_err(|cause| Error::input(&at, cause))?,
                    place: place.clone(),
                });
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
        let mut hooks: Vec<&Manifest> = self
            .manifests
            .iter()
            .filter(|manifest| manifest.phase_among(phases).is_some())
            .collect();
        hooks.sort_by_key(|hook| (hook.weight(), hook.object.name()));
        hooks
    }

    /// The objects of `crds/`, which Helm installs before any hook, and never changes or deletes.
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
        ordinary.sort_by_key(|manifest| {
            !matches!(
                manifest.object.kind(),
                "Namespace" | "CustomResourceDefinition"
            )
        });
        ordinary
    }

    /// The release's name, as the chart's windlass Jobs are told it.
    pub fn release(&self) -> Option<String> {
        self.manifests
            .iter()
            .find_map(|manifest| manifest.flag("--release"))
    }

    /// The release's namespace. The template library puts each Job there, so one that is `given` must agree.
    pub fn namespace(&self, given: Option<&str>) -> Result<String, Error> {
        let namespace_of = |wanted: fn(&Manifest) -> bool| {
            let job = self.manifests.iter().find(|manifest| wanted(manifest))?;
            Some(job.object.namespace()).filter(|namespace| !namespace.is_empty())
        };
        let rendered_for = namespace_of(|manifest| manifest.hook_file().is_some());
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

    /// A line for each two objects of one name, of which this operation would have one replace the other.
    pub fn clashes(&self, operation: Operation, namespace: &str) -> Vec<String> {
        let mut clashes = Vec::new();
        for phases in [operation.phases_before(), operation.phases_after()] {
            let mut together = self.hooks(phases);
            if phases != ["post-delete"] {
                together.extend(self.ordinary());
            }
            let mut seen = BTreeMap::new();
            for manifest in together {
                let Some(first) = seen.insert(manifest.identity(namespace), manifest) else {
                    continue;
                };
                let clash = format!(
                    "two objects are {}, so one would replace the other; they come from {} and {}",
                    manifest.object.title(),
                    first.source(),
                    manifest.source()
                );
                if !clashes.contains(&clash) {
                    clashes.push(clash);
                }
            }
        }
        clashes
    }

    /// A line for each two helpers that store their results in one place. One chart cannot render another's hooks, so
    /// only here do those of a chart and its subcharts meet.
    pub fn shared_results(&self) -> Vec<String> {
        let mut seen = BTreeMap::new();
        let clash = |manifest| {
            let (holder, key) = Manifest::result(manifest)?;
            let first: &Manifest = seen.insert((holder.clone(), key.clone()), manifest)?;
            Some(format!(
                "two helpers store their results under the key {key} of {holder}, so one would replace the other; they come from {} and {}",
                first.source(),
                manifest.source()
            ))
        };
        self.manifests.iter().filter_map(clash).collect()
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

    /// An object that is a hook of Argo CD's own.
    pub fn argo_hook(&self) -> Option<&Manifest> {
        self.manifests
            .iter()
            .find(|manifest| manifest.annotation("argocd.argoproj.io/hook").is_some())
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

impl Manifest {
    /// Where its author would look for it.
    pub fn source(&self) -> &str {
        self.hook_file().unwrap_or(&self.place)
    }

    pub fn hook_file(&self) -> Option<&str> {
        self.annotation(HOOK_FILE)
    }

    pub fn is_windlass_job(&self) -> bool {
        windlass_arguments(&self.object).is_some()
    }

    /// The first of these phases that it is a hook of.
    pub fn phase_among<'a>(&self, phases: &[&'a str]) -> Option<&'a str> {
        phases.iter().copied().find(|phase| self.lists(HOOK, phase))
    }

    /// Whether Helm deletes this hook at a moment such as `hook-succeeded`.
    pub fn is_deleted_at(&self, moment: &str) -> bool {
        const POLICY: &str = "helm.sh/hook-delete-policy";
        if self.object.kind() == "CustomResourceDefinition" {
            return false;
        }
        match self.annotation(POLICY) {
            Some(_) => self.lists(POLICY, moment),
            None => moment == "before-hook-creation",
        }
    }

    /// The object and the key that a helper's Job stores its result under.
    fn result(&self) -> Option<(String, String)> {
        let key = self.flag("--into-key");
        Some((
            self.flag("--into")?,
            key.unwrap_or_else(|| DEFAULT_KEY.into()),
        ))
    }

    /// The value that a windlass Job gives a flag.
    fn flag(&self, flag: &str) -> Option<String> {
        let mut arguments = windlass_arguments(&self.object)?.into_iter();
        while let Some(argument) = arguments.next() {
            match argument.split_once('=') {
                Some((name, value)) if name == flag => return Some(value.to_owned()),
                None if argument == flag => return arguments.next(),
                _ => {}
            }
        }
        None
    }

    fn weight(&self) -> i64 {
        self.annotation("helm.sh/hook-weight")
            .and_then(|weight| weight.parse().ok())
            .unwrap_or(0)
    }

    fn is_from_crds(&self) -> bool {
        let has = |folder| self.place.split('/').any(|part| part == folder);
        has("crds") && !has("templates")
    }

    fn identity<'a>(&'a self, home: &'a str) -> [&'a str; 4] {
        let object = &self.object;
        let namespace = match object.namespace() {
            "" => home,
            namespace => namespace,
        };
        let (group, _) = split_api_version(object.api_version());
        [group, object.kind(), namespace, object.name()]
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.object["metadata"]["annotations"][key].as_str()
    }

    fn lists(&self, annotation: &str, word: &str) -> bool {
        let listed = self.annotation(annotation).unwrap_or_default();
        listed
            .split(',')
            .any(|item| item.trim().eq_ignore_ascii_case(word))
    }
}

fn checked(mut object: Value) -> Result<Value, String> {
    if object.api_version().starts_with("windlass.dev/") {
        return Err(format!(
            "{} is a call for the post-renderer; pipe the chart through `windlass post-render` first",
            object.title()
        ));
    }
    if object.name().is_empty() && !object.meta("generateName").is_empty() {
        object["metadata"]["name"] = format!("{}xxxxx", object.meta("generateName")).into();
    }
    if object.api_version().is_empty() || object.kind().is_empty() || !is_object_name(object.name())
    {
        return Err(
            "this is no Kubernetes object: it needs apiVersion, kind and a valid metadata.name"
                .into(),
        );
    }
    Ok(object)
}

fn uses_of_account(value: &Value, account: &str) -> usize {
    let own = usize::from(value["serviceAccountName"] == account);
    let fields = value.as_object().into_iter().flat_map(|map| map.values());
    let below = fields.chain(items(value));
    own + below
        .map(|inner| uses_of_account(inner, account))
        .sum::<usize>()
}
