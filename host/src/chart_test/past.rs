//! What a test's cluster has held so far. An expectation that cannot be about any of that would hold by accident.

use std::collections::BTreeSet;

use windlass_contract::object::ObjectExt;
use windlass_core::resource::Resource;
use windlass_core::store::key::Key;
use windlass_core::store::snapshot::Snapshot;

#[derive(Default)]
pub struct Past {
    kinds: Vec<Resource>,
    objects: BTreeSet<Key>,
    /// Those that were being deleted when the current step began.
    going: BTreeSet<Key>,
}

impl Past {
    pub fn note_start_of_step(&mut self, cluster: &Snapshot) {
        self.note(cluster);
        let going = cluster.store.iter().filter(|(_, it)| it.is_terminating());
        self.going = going.map(|(key, _)| key.clone()).collect();
    }

    pub fn note(&mut self, cluster: &Snapshot) {
        self.kinds.extend(cluster.served());
        let keys = cluster.store.iter().map(|(key, _)| key.clone());
        self.objects.extend(keys);
    }

    pub fn kinds(&self) -> &[Resource] {
        &self.kinds
    }

    pub fn has_held(&self, key: &Key) -> bool {
        self.objects.contains(key)
    }

    pub fn was_going(&self, key: &Key) -> bool {
        self.going.contains(key)
    }
}
