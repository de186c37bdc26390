//! Which kinds are installed: the built-in ones, those with a CRD, and those that are only known by name.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::Value;

use super::{Key, Store};
use crate::effect::{Answer, Api, Reason, Scope, Write};
use crate::grant::{Rule, Verb};
use crate::object::{CRDS, Object, in_group, items, split_api_version, split_group};

/// Each at each of its versions, the preferred one first.
static BUILT_IN: LazyLock<Vec<Api>> = LazyLock::new(|| {
    let lines = include_str!("built-in.txt").lines().map(|line| line.split(' ').collect::<Vec<_>>());
    let apis = lines.flat_map(|words| {
        let api = |version| Api {
            has_status: words.contains(&"status"),
            has_scale: words.contains(&"scale"),
            ..Api::new(words[0], version, words[2], words[3] == "Namespaced")
        };
        words[1].split(',').map(api).collect::<Vec<_>>()
    });
    apis.collect()
});

/// The kinds without a definition, by resource. Nothing says which versions they have, so they have any.
#[derive(Clone, Debug, Default)]
pub struct Catalog(BTreeMap<String, Api>);

impl Catalog {
    pub fn of_scope(&self, store: &Store, scope: &Scope) -> Answer<Api> {
        let defined = match store.object(&Key::new(CRDS, "", &scope.resource)) {
            Some(crd) => served_by(crd),
            None => BUILT_IN.iter().filter(|api| api.resource == scope.resource).cloned().collect(),
        };
        match (defined.first(), scope.version.as_deref()) {
            (Some(other), Some(version)) if defined.iter().all(|api| api.version != version) => {
                Err(other.not_at(version))
            }
            (_, version) => choose(defined, self.0.get(&scope.resource), version).ok_or_else(not_installed),
        }
    }

    pub fn of_type(&self, store: &Store, api_version: &str, kind: &str) -> Answer<Api> {
        let (group, version) = split_api_version(api_version);
        self.of_kind(store, &in_group(kind, group), Some(version)).ok_or_else(not_installed)
    }

    pub fn of_kind(&self, store: &Store, group_kind: &str, version: Option<&str>) -> Option<Api> {
        let (kind, group) = split_group(group_kind);
        let is_it = |api: &Api| api.kind == kind && split_group(&api.resource).1 == group;
        let crds = store.of_resource(CRDS).filter(|(_, crd)| crd["spec"]["names"]["kind"] == kind);
        let defined = crds
            .flat_map(|(_, crd)| served_by(crd))
            .filter(is_it)
            .chain(BUILT_IN.iter().filter(|api| is_it(api)).cloned());
        choose(defined.collect(), self.0.values().find(|api| is_it(api)), version)
    }

    /// The resource of an object in a file, which is installed if it was not.
    pub fn learn_from_object(&mut self, store: &Store, object: &Value) -> Api {
        let (group, version) = split_api_version(object.api_version());
        let group_kind = in_group(object.kind(), group);
        self.of_kind(store, &group_kind, None).unwrap_or_else(|| {
            self.learn(Api::new(&guess_resource(&group_kind), version, object.kind(), !object.namespace().is_empty()))
        })
    }

    pub fn learn_from_rule(&mut self, rule: &Rule) {
        let (resource, kind) = match (&rule.resource, &rule.kind) {
            _ if !rule.verbs.contains(&Verb::Create) => return,
            (Some(resource), _) => (resource.clone(), ""),
            (None, Some(group_kind)) => (guess_resource(group_kind), split_group(group_kind).0),
            (None, None) => return,
        };
        self.learn(Api::new(&resource, "v1", kind, !rule.namespaces.is_empty()));
    }

    /// A rule that names a resource does not say its kind. The first object does.
    pub fn learn_from_write(&mut self, write: &Write) {
        if let (Some(api), Some(body)) = (self.0.get_mut(&write.to.resource), write.action.body())
            && !body.kind().is_empty()
        {
            *api = Api::new(
                &api.resource,
                split_api_version(body.api_version()).1,
                body.kind(),
                write.to.namespace.is_some(),
            );
        }
    }

    pub fn guesses(&self, api: &Api) -> bool {
        self.0.contains_key(&api.resource)
    }

    fn learn(&mut self, api: Api) -> Api {
        self.0.entry(api.resource.clone()).or_insert(api).clone()
    }
}

fn not_installed() -> crate::effect::EffectError {
    Reason::NotInstalled.because("it is not built in, and not among the given objects")
}

fn choose(defined: Vec<Api>, named: Option<&Api>, version: Option<&str>) -> Option<Api> {
    if defined.is_empty() {
        return named.map(|api| Api { version: version.unwrap_or(&api.version).to_owned(), ..api.clone() });
    }
    defined.into_iter().find(|api| version.is_none_or(|version| version == api.version))
}

fn served_by(crd: &Value) -> Vec<Api> {
    let (spec, kind) = (&crd["spec"], crd["spec"]["names"]["kind"].as_str().unwrap_or_default());
    let served = items(&spec["versions"]).iter().filter(|version| version["served"] != false).map(|version| Api {
        has_status: version["subresources"].get("status").is_some(),
        has_scale: version["subresources"].get("scale").is_some(),
        ..Api::new(crd.name(), version["name"].as_str().unwrap_or_default(), kind, spec["scope"] != "Cluster")
    });
    let mut served: Vec<Api> = served.collect();
    served.sort_by_cached_key(|api| std::cmp::Reverse(kube::core::Version::parse(&api.version).priority()));
    served
}

/// The plural that Kubernetes' own tools guess.
fn guess_resource(group_kind: &str) -> String {
    let (kind, group) = split_group(group_kind);
    let kind = kind.to_lowercase();
    let plural = match kind.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'i', 'o', 'u'])) {
        Some(stem) => format!("{stem}ies"),
        None if ["s", "x", "z", "ch", "sh"].iter().any(|ending| kind.ends_with(ending)) => format!("{kind}es"),
        None => format!("{kind}s"),
    };
    in_group(&plural, group)
}

#[cfg(test)]
mod tests {
    #[test]
    fn plurals_are_guessed_as_usual() {
        let guessed = ["Kubernetes.a.io", "Policy", "Gateway", "Box", "Disk.b.io"].map(super::guess_resource);
        assert_eq!(guessed, ["kuberneteses.a.io", "policies", "gateways", "boxes", "disks.b.io"]);
    }
}
