//! The live objects that an uninstall would delete or spare.

use std::collections::BTreeMap;

use windlass_sdk::get_all;
use windlass_sdk::prelude::*;

use crate::removal::discovery::Served;
use crate::removal::item::{Item, Items};
use crate::removal::manifest::Entry;

/// How many objects are asked for, and held whole, at a time.
const BATCH_SIZE: usize = 200;

/// The objects of one manifest that exist now.
#[derive(Default)]
pub struct Inventory {
    pub deletes: Items,
    pub keeps: Items,
    /// Helm is to delete something of a kind that is not served, and so will give up on the whole
    /// uninstall.
    pub has_unserved_kind: bool,
}

impl Inventory {
    /// Looks up each entry of the manifest in the cluster.
    pub fn read(manifest: &[Entry]) -> Result<Self> {
        let mut by_kind: BTreeMap<_, Vec<&Entry>> = BTreeMap::new();
        for entry in manifest {
            by_kind
                .entry((&entry.api_version, &entry.kind))
                .or_default()
                .push(entry);
        }

        let mut has_unserved_kind = false;
        let mut to_delete = Vec::new();
        let mut to_keep = Vec::new();
        for ((api_version, kind), entries) in by_kind {
            let served = Served::discover(api_version, kind)?;
            let helm_deletes_some = entries.iter().any(|entry| !entry.kept);
            if helm_deletes_some && !matches!(served, Served::AsNamed(_)) {
                has_unserved_kind = true;
            }
            let api = match served {
                Served::AsNamed(api) | Served::AtAnotherVersion(api) => api,
                Served::No => continue,
            };
            for entry in entries.into_iter().filter(|entry| !entry.name.is_empty()) {
                let address = Objects::one_of(&api, &entry.namespace, &entry.name).metadata_only();
                if entry.kept {
                    to_keep.push(address);
                } else {
                    to_delete.push(address);
                }
            }
        }

        let deletes = existing(&to_delete)?;
        let mut keeps = existing(&to_keep)?;
        keeps.retain(|item| !deletes.contains(item));
        Ok(Self {
            deletes,
            keeps,
            has_unserved_kind,
        })
    }
}

/// The objects that exist at these addresses.
fn existing(addresses: &[Objects]) -> Result<Items> {
    let mut items = Vec::new();
    for batch in addresses.chunks(BATCH_SIZE) {
        for answer in get_all(batch) {
            if let Some(object) = answer? {
                items.push(Item::from(&object));
            }
        }
    }
    Ok(items.into_iter().collect())
}
