//! Which kinds are installed: the built-in ones, those with a CRD, and those that are only known by
//! name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde_json::Value;
use windlass_contract::answer::Api;
use windlass_contract::built_in;
use windlass_contract::error::{EffectError, EffectResult, Reason};
use windlass_contract::json::items;
use windlass_contract::names::{in_group, split_api_version, split_group};
use windlass_contract::object::ObjectExt;
use windlass_contract::rule::{Rule, Verb};
use windlass_contract::scope::Scope;
use windlass_contract::write::Write;

use crate::object::CRDS;
use crate::resource::Resource;
use crate::store::key::Key;
use crate::store::objects::Store;

/// Every built-in resource at each of its versions, the preferred one first.
pub(super) static BUILT_IN: LazyLock<Vec<Resource>> = LazyLock::new(|| {
    let mut resources = Vec::new();
    for built_in in built_in::all() {
        for version in &built_in.versions {
            resources.push(Resource {
                has_status: built_in.subresources.contains(&"status"),
                has_scale: built_in.subresources.contains(&"scale"),
                ..Resource::new(
                    built_in.resource,
                    version,
                    built_in.kind,
                    built_in.namespaced,
                )
            });
        }
    }
    resources
});

/// The kinds without a definition, by resource. Nothing says which versions they have, so they have
/// any.
#[derive(Clone, Debug, Default)]
pub struct Catalog(BTreeMap<String, Resource>);

impl Catalog {
    pub fn of_scope(&self, store: &Store, scope: &Scope) -> EffectResult<Resource> {
        check_not_deleted(store, &scope.resource)?;
        let defined = match store.object(&Key::new(CRDS, "", &scope.resource)) {
            Some(crd) => served_by(crd),
            None => BUILT_IN
                .iter()
                .filter(|api| api.resource == scope.resource)
                .cloned()
                .collect(),
        };
        match (defined.first(), scope.version.as_deref()) {
            (Some(other), Some(version)) if defined.iter().all(|api| api.version != version) => {
                Err(other.not_at(version))
            }
            (_, version) => {
                choose(defined, self.0.get(&*scope.resource), version).ok_or_else(not_installed)
            }
        }
    }

    pub fn of_type(&self, store: &Store, api_version: &str, kind: &str) -> EffectResult<Resource> {
        let (group, version) = split_api_version(api_version);
        let found = self.of_kind(store, &in_group(kind, group), Some(version));
        let api = found.ok_or_else(not_installed)?;
        check_not_deleted(store, &api.resource)?;
        Ok(api)
    }

    pub fn of_kind(
        &self,
        store: &Store,
        group_kind: &str,
        version: Option<&str>,
    ) -> Option<Resource> {
        let (kind, group) = split_group(group_kind);
        let is_it = |api: &Resource| api.kind == kind && split_group(&api.resource).1 == group;
        let crds = store
            .of_resource(CRDS)
            .filter(|(_, crd)| crd["spec"]["names"]["kind"] == kind);
        let defined = crds
            .flat_map(|(_, crd)| served_by(crd))
            .filter(is_it)
            .chain(BUILT_IN.iter().filter(|api| is_it(api)).cloned());
        choose(
            defined.collect(),
            self.0.values().find(|api| is_it(api)),
            version,
        )
    }

    /// The resources of an API group, in order.
    pub fn of_group(&self, store: &Store, group: &str) -> Vec<String> {
        let defined = store.of_resource(CRDS).flat_map(|(_, crd)| served_by(crd));
        let resources: BTreeSet<String> = defined
            .chain(BUILT_IN.iter().chain(self.0.values()).cloned())
            .map(|served| served.api.resource)
            .filter(|resource| split_group(resource).1 == group)
            .filter(|resource| check_not_deleted(store, resource).is_ok())
            .collect();
        resources.into_iter().collect()
    }

    /// The resource of an object in a file, which is installed if it was not.
    pub fn learn_from_object(&mut self, store: &Store, object: &Value) -> Resource {
        let (group, version) = split_api_version(object.api_version());
        let group_kind = in_group(object.kind(), group);
        self.of_kind(store, &group_kind, None).unwrap_or_else(|| {
            self.learn(Resource::new(
                &guess_resource(&group_kind),
                version,
                object.kind(),
                !object.namespace().is_empty(),
            ))
        })
    }

    pub fn learn_from_discovery(&mut self, api: &Api) {
        if !built_in::contains(&api.resource) {
            self.learn(Resource::new(
                &api.resource,
                &api.version,
                &api.kind,
                api.namespaced,
            ));
        }
    }

    pub fn learn_from_rule(&mut self, rule: &Rule) {
        let (resource, kind) = match (&rule.resource, &rule.kind) {
            _ if !rule.verbs.contains(&Verb::Create) => return,
            (Some(wildcard), _) if wildcard.starts_with('*') => return,
            (Some(resource), _) => (resource.clone(), ""),
            (None, Some(group_kind)) => (guess_resource(group_kind), split_group(group_kind).0),
            (None, None) => return,
        };
        self.learn(Resource::new(
            &resource,
            "v1",
            kind,
            !rule.namespaces.is_empty(),
        ));
    }

    /// A rule that names a resource does not say its kind. The first object does.
    pub fn learn_from_write(&mut self, write: &Write) {
        if let (Some(api), Some(body)) = (self.0.get_mut(&*write.to.resource), write.action.body())
            && !body.kind().is_empty()
        {
            *api = Resource::new(
                &api.resource,
                split_api_version(body.api_version()).1,
                body.kind(),
                write.to.namespace.is_some(),
            );
        }
    }

    pub fn guessed(&self) -> impl Iterator<Item = &Resource> {
        self.0.values()
    }

    pub fn guesses(&self, api: &Resource) -> bool {
        self.0.contains_key(&api.resource)
    }

    fn learn(&mut self, api: Resource) -> Resource {
        self.0.entry(api.resource.clone()).or_insert(api).clone()
    }
}

/// A resource goes with its CRD, whatever else is known of it.
pub fn check_not_deleted(store: &Store, resource: &str) -> EffectResult<()> {
    if store.has_deleted(&Key::new(CRDS, "", resource)) {
        return Err(Reason::NotInstalled.because("its CRD has been deleted"));
    }
    Ok(())
}

fn not_installed() -> EffectError {
    Reason::NotInstalled.because("it is not built in, and not among the given objects")
}

fn choose(
    defined: Vec<Resource>,
    named: Option<&Resource>,
    version: Option<&str>,
) -> Option<Resource> {
    if defined.is_empty() {
        let mut guessed = named?.clone();
        if let Some(version) = version {
            guessed.api.version = version.to_owned();
        }
        return Some(guessed);
    }
    defined
        .into_iter()
        .find(|api| version.is_none_or(|version| version == api.version))
}

pub(super) fn served_by(crd: &Value) -> Vec<Resource> {
    let spec = &crd["spec"];
    let kind = spec["names"]["kind"].as_str().unwrap_or_default();
    let served = items(&spec["versions"])
        .iter()
        .filter(|version| version["served"] != false)
        .map(|version| Resource {
            has_status: version["subresources"].get("status").is_some(),
            has_scale: version["subresources"].get("scale").is_some(),
            ..Resource::new(
                crd.name(),
                version["name"].as_str().unwrap_or_default(),
                kind,
                spec["scope"] != "Cluster",
            )
        });
    let mut served: Vec<Resource> = served.collect();
    served.sort_by_cached_key(|api| std::cmp::Reverse(preference(&api.version)));
    served
}

/// Orders versions as the apiserver prefers them: stable over beta over alpha, and then by their
/// numbers. A version of any other form has no rank, and comes last.
fn preference(version: &str) -> Option<(u8, u32, u32)> {
    let numbers = version.strip_prefix('v')?;
    for (stability, word) in [(0, "alpha"), (1, "beta")] {
        if let Some((major, minor)) = numbers.split_once(word) {
            return Some((stability, major.parse().ok()?, minor.parse().ok()?));
        }
    }
    Some((2, numbers.parse().ok()?, 0))
}

/// The plural that Kubernetes' own tools guess.
pub fn guess_resource(group_kind: &str) -> String {
    let (kind, group) = split_group(group_kind);
    let kind = kind.to_lowercase();
    let plural = match kind
        .strip_suffix('y')
        .filter(|stem| !stem.ends_with(['a', 'e', 'i', 'o', 'u']))
    {
        Some(stem) => format!("{stem}ies"),
        None if ["s", "x", "z", "ch", "sh"]
            .iter()
            .any(|ending| kind.ends_with(ending)) =>
        {
            format!("{kind}es")
        }
        None => format!("{kind}s"),
    };
    in_group(&plural, group)
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_are_preferred_as_in_kubernetes() {
        let ascending = [
            "other",
            "v11alpha2",
            "v3beta1",
            "v10beta3",
            "v1",
            "v2",
            "v10",
        ];
        assert!(ascending.map(super::preference).is_sorted());
    }

    #[test]
    fn plurals_are_guessed_as_usual() {
        let guessed =
            ["Kubernetes.a.io", "Policy", "Gateway", "Box", "Disk.b.io"].map(super::guess_resource);
        assert_eq!(
            guessed,
            [
                "kuberneteses.a.io",
                "policies",
                "gateways",
                "boxes",
                "disks.b.io"
            ]
        );
    }
}
