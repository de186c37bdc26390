//! One object of a rendered chart, and what its annotations and its command line say.

use serde_json::Value;
use windlass_contract::names::{in_group, is_object_name, split_api_version};
use windlass_contract::object::ObjectExt;

use crate::call::destination::DEFAULT_KEY;
use crate::rehearse::argo;
use crate::rehearse::container::windlass_arguments;
use crate::run::sparing::{ANCHOR_LABEL, JOB_LABEL};

pub const HOOK: &str = "helm.sh/hook";
const DELETE_POLICY: &str = "helm.sh/hook-delete-policy";
/// The hook file that a Job of the template library was made from.
const HOOK_FILE: &str = "windlass.dev/source";

#[derive(Debug)]
pub struct Manifest {
    pub object: Value,
    /// The template that it came from, if Helm says so, and else its line.
    place: String,
}

impl Manifest {
    /// Refuses what Helm could not install.
    pub fn new(mut object: Value, place: String) -> Result<Self, String> {
        if object.api_version().starts_with("windlass.dev/") {
            return Err(format!(
                "{} is a call for the post-renderer; pipe the chart through `windlass post-render` first",
                object.title()
            ));
        }
        if object.name().is_empty() && !object.meta("generateName").is_empty() {
            object["metadata"]["name"] = format!("{}xxxxx", object.meta("generateName")).into();
        }
        if object.api_version().is_empty()
            || object.kind().is_empty()
            || !is_object_name(object.name())
        {
            return Err(
                "this is no Kubernetes object: it needs apiVersion, kind and a valid metadata.name"
                    .into(),
            );
        }
        Ok(Self { object, place })
    }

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

    pub fn is_anchor(&self) -> bool {
        self.object["metadata"]["labels"][ANCHOR_LABEL].is_string()
    }

    /// The first of these phases that it is a hook of.
    pub fn phase_among<'a>(&self, phases: &[&'a str]) -> Option<&'a str> {
        phases.iter().copied().find(|phase| self.lists(HOOK, phase))
    }

    /// Whether Helm deletes this hook at a moment such as `hook-succeeded`.
    pub fn is_deleted_at(&self, moment: &str) -> bool {
        if self.object.kind() == "CustomResourceDefinition" {
            return false;
        }
        match self.annotation(DELETE_POLICY) {
            Some(_) => self.lists(DELETE_POLICY, moment),
            None => moment == "before-hook-creation",
        }
    }

    /// The same for Argo CD, which heeds its own policy, such as `HookSucceeded`, and Helm's.
    pub fn is_deleted_by_argo_at(&self, moment: &str) -> bool {
        let policies = [DELETE_POLICY, argo::DELETE_POLICY];
        if policies.iter().all(|key| self.annotation(key).is_none()) {
            return moment == "before-hook-creation";
        }
        self.lists(DELETE_POLICY, moment)
            || self.lists(argo::DELETE_POLICY, &moment.replace('-', ""))
    }

    /// What makes it a hook of this part of a sync. Argo CD's own annotation goes before Helm's.
    pub fn sync_phase(&self, (own, helms): argo::Phase) -> Option<&'static str> {
        match self.annotation(argo::HOOK) {
            Some(_) => self.lists(argo::HOOK, own).then_some(own),
            None => self.phase_among(helms),
        }
    }

    pub fn wave(&self) -> i64 {
        let wave = self.annotation(argo::WAVE).and_then(|it| it.parse().ok());
        wave.unwrap_or_else(|| self.weight())
    }

    /// Whether the template library has made it for a hook file.
    pub fn is_from_library(&self) -> bool {
        self.object["metadata"]["labels"][JOB_LABEL].is_string()
    }

    /// The `Kind.group` that it defines, if it is a CRD.
    pub fn defined_kind(&self) -> Option<String> {
        if self.object.kind() != "CustomResourceDefinition" {
            return None;
        }
        let spec = &self.object["spec"];
        Some(in_group(
            spec["names"]["kind"].as_str()?,
            spec["group"].as_str()?,
        ))
    }

    /// Whether other objects may need it to be there first.
    pub fn is_a_container(&self) -> bool {
        matches!(self.object.kind(), "Namespace" | "CustomResourceDefinition")
    }

    /// The object and the key that a helper's Job stores its result under.
    pub fn result(&self) -> Option<(String, String)> {
        let key = self.flag("--into-key");
        Some((
            self.flag("--into")?,
            key.unwrap_or_else(|| DEFAULT_KEY.into()),
        ))
    }

    /// The value that a windlass Job gives a flag.
    pub fn flag(&self, flag: &str) -> Option<String> {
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

    pub fn weight(&self) -> i64 {
        self.annotation("helm.sh/hook-weight")
            .and_then(|weight| weight.parse().ok())
            .unwrap_or(0)
    }

    pub fn is_from_crds(&self) -> bool {
        let has = |folder| self.place.split('/').any(|part| part == folder);
        has("crds") && !has("templates")
    }

    pub fn identity<'a>(&'a self, home: &'a str) -> [&'a str; 4] {
        let object = &self.object;
        let namespace = match object.namespace() {
            "" => home,
            namespace => namespace,
        };
        let (group, _) = split_api_version(object.api_version());
        [group, object.kind(), namespace, object.name()]
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.object["metadata"]["annotations"][key].as_str()
    }

    fn lists(&self, annotation: &str, word: &str) -> bool {
        let listed = self.annotation(annotation).unwrap_or_default();
        listed
            .split(',')
            .any(|item| item.trim().eq_ignore_ascii_case(word))
    }
}

/// An object's `Kind.group`.
pub fn group_kind(object: &Value) -> String {
    in_group(object.kind(), split_api_version(object.api_version()).0)
}
