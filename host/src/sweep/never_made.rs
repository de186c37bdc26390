//! A release whose first install has failed before it made anything. Helm runs its delete hooks all
//! the same, and cannot remove it unless they succeed.

use serde_json::Value;
use windlass_contract::object::ObjectExt;
use windlass_core::store::key::Key;
use windlass_core::store::snapshot::Snapshot;

pub struct NeverMade {
    /// The kind, the namespace and the name of each of the release's objects.
    pub objects: Vec<[String; 3]>,
    /// Whether a hook that needs them gets a warning, in place of a finding.
    pub only_warns: bool,
}

impl NeverMade {
    /// A cluster less the release's objects, if it has any.
    pub fn taken_from(&self, cluster: &Snapshot) -> Option<Snapshot> {
        let own = cluster.store.iter().filter(|(_, object)| self.has(object));
        let own: Vec<&Key> = own.map(|(key, _)| key).collect();
        let mut rest = cluster.clone();
        own.iter().for_each(|key| rest.store.purge(key));
        (!own.is_empty()).then_some(rest)
    }

    fn has(&self, object: &Value) -> bool {
        self.objects.iter().any(|[kind, namespace, name]| {
            object.name() == name
                && object.kind() == kind
                && ["", namespace.as_str()].contains(&object.namespace())
        })
    }
}
