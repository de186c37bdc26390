//! The migration chain, a module for each thing that is migrated.

mod tenant_clusters;

use windlass_sdk::prelude::*;

pub fn all() -> Vec<Task> {
    vec![tenant_clusters::pin_built_in_group(47)]
}
