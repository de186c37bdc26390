//! Making sure that the fields of a step's `where` exist.

use windlass_contract::feature;
use windlass_sdk::prelude::*;
use windlass_sdk::tested_fields::{self, Candidates, Unproven};

use crate::target::Target;

/// Adds what the checks of a target's fields take, beyond the right to read its objects.
pub fn needs(needs: Needs, target: &Target) -> Needs {
    match (
        target.filter.is_empty(),
        target.filter.needs_only_metadata(),
    ) {
        (true, _) => needs,
        (false, true) => needs.requires(feature::DISCOVER_FIELD),
        (false, false) => needs
            .requires(feature::DISCOVER_FIELD)
            .requires(feature::KEEP),
    }
}

/// Fails on a field that the schema lacks. Returns those of which it cannot tell.
pub fn check_schema(target: &Target) -> Result<Unproven<'_>, Error> {
    let objects = target.to_be_tested();
    let candidates = if target.is_named() {
        Candidates::Named(target.each(objects))
    } else {
        Candidates::Matching(objects)
    };
    tested_fields::check_schema(target.resource(), target.filter.tests(), candidates)
}
