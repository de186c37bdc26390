//! The values that the Talos configurations of all groups share.

use serde_json::Map;
use windlass_sdk::prelude::*;

use crate::model::software::Software;
use crate::model::values::Section;

#[derive(Debug)]
pub struct Settings<'a> {
    pub software: Software<'a>,
    pub installer_repository: &'a str,
    pub registry_mirrors: Option<&'a Map<String, Value>>,
    /// The DNS domain of the management cluster, not of the tenant.
    pub domain: &'a str,
}

impl<'a> Settings<'a> {
    pub fn read(values: &'a Value) -> Result<Self> {
        let root = Section::root(values);
        let talos = root.section("talos")?;
        Ok(Self {
            software: Software::read(&root)?,
            installer_repository: talos
                .get_or("installerRepository", "factory.talos.dev/installer")?,
            registry_mirrors: talos
                .get::<&Map<_, _>>("registryMirrors")?
                .filter(|mirrors| !mirrors.is_empty()),
            domain: root
                .section("_cluster")?
                .non_empty("cluster-domain")?
                .unwrap_or("cozy.local"),
        })
    }
}
