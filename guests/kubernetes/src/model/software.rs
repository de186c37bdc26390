//! The versions of Kubernetes and Talos that every node runs.

use std::collections::BTreeMap;

use serde_json::Map;
use windlass_sdk::prelude::*;

use super::quantity::is_digits;
use super::values::Section;

/// The key of the chart's own table of patch releases, which replaces the built-in one. Cozystack's
/// API refuses a tenant any key that starts with an underscore.
const RELEASES_KEY: &str = "_patchReleases";

/// Each supported minor of Kubernetes with its patch release.
const BUILT_IN_RELEASES: [(&str, &str); 5] = [
    ("v1.35", "v1.35.6"),
    ("v1.34", "v1.34.9"),
    ("v1.33", "v1.33.13"),
    ("v1.32", "v1.32.13"),
    ("v1.31", "v1.31.14"),
];
const DEFAULT_MINOR: &str = "v1.35";
const DEFAULT_TALOS_VERSION: &str = "v1.13.6";
const DEFAULT_SCHEMATIC: &str = "ce4c980550dd2ab1b17bbf2b08801c7eb59418eafe8f279833297925d67c7515";

#[derive(Clone, Copy, Debug)]
pub struct Software<'a> {
    pub kubernetes_release: &'a str,
    pub talos_version: &'a str,
    pub talos_schematic: &'a str,
}

impl<'a> Software<'a> {
    pub fn read(root: &Section<'a>) -> Result<Self> {
        let releases = patch_releases(root)?;
        let minor = root.get_or("version", DEFAULT_MINOR)?;
        let Some(release) = releases.get(minor) else {
            let minors = Vec::from_iter(releases.into_keys()).join(", ");
            return Err(root.must_be("version", &format!("one of {minors}, not {minor:?}")));
        };
        let talos = root.section("talos")?;
        Ok(Self {
            kubernetes_release: release,
            talos_version: talos.get_or("version", DEFAULT_TALOS_VERSION)?,
            talos_schematic: talos.get_or("schematicID", DEFAULT_SCHEMATIC)?,
        })
    }
}

/// The patch release of each minor.
fn patch_releases<'a>(root: &Section<'a>) -> Result<BTreeMap<&'a str, &'a str>> {
    let Some(table) = root.get::<&Map<_, _>>(RELEASES_KEY)? else {
        return Ok(BUILT_IN_RELEASES.into());
    };
    // Helm reads a missing file as an empty table. The built-in one might downgrade every node.
    if table.is_empty() {
        return Err(root.must_be(RELEASES_KEY, "a map with at least one minor"));
    }
    let section = root.section(RELEASES_KEY)?;
    let mut releases = BTreeMap::new();
    for minor in table.keys() {
        let release: &str = section.require(minor)?;
        let patch = release.strip_prefix(&format!("{minor}."));
        if !patch.is_some_and(is_digits) {
            return Err(section.must_be(minor, &format!("a release such as {minor}.1")));
        }
        releases.insert(minor.as_str(), release);
    }
    Ok(releases)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_refused;

    fn release(version: &str, table: Value) -> Result<String> {
        let values = json!({"version": version, RELEASES_KEY: table});
        let software = Software::read(&Section::root(&values))?;
        Ok(software.kubernetes_release.to_owned())
    }

    #[test]
    fn the_charts_table_replaces_the_built_in_one() {
        let table = || json!({"v1.36": "v1.36.0"});
        assert_eq!(release("v1.35", Value::Null).as_deref(), Ok("v1.35.6"));
        assert_eq!(release("v1.36", table()).as_deref(), Ok("v1.36.0"));
        assert_refused(release("v1.35", table()), &["one of v1.36, not"]);
    }

    #[test]
    fn a_table_must_give_each_minor_a_release_of_its_own() {
        for wrong in [json!("v1.34.9"), json!("v1.35."), json!(1), json!(null)] {
            let table = json!({"v1.35": wrong});
            assert_refused(release("v1.35", table), &["_patchReleases.v1.35"]);
        }
        assert_refused(release("v1.35", json!({})), &[RELEASES_KEY]);
    }
}
