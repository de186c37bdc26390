//! All that a cluster in memory serves, as its discovery would list it.

use crate::object::CRDS;
use crate::resource::Resource;
use crate::store::catalog::{BUILT_IN, served_by};
use crate::store::snapshot::Snapshot;

impl Snapshot {
    /// Each resource whose kind is known, at each of its versions, the preferred one first.
    #[doc(hidden)]
    pub fn served(&self) -> Vec<Resource> {
        let mut served = BUILT_IN.clone();
        served.extend(
            self.store
                .of_resource(CRDS)
                .flat_map(|(_, crd)| served_by(crd)),
        );
        for guessed in self.catalog.guessed() {
            if !guessed.kind.is_empty() && served.iter().all(|it| it.resource != guessed.resource) {
                served.push(guessed.clone());
            }
        }
        served
    }
}
