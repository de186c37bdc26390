//! A test's cluster in memory.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use windlass_contract::object::ObjectExt;
use windlass_core::error::Error;
use windlass_core::object;
use windlass_core::resource::Resource;
use windlass_core::store::key::Key;
use windlass_core::store::snapshot::Snapshot;
use windlass_kube::plane::kubeconfig;

use crate::chart_test::lookup::LookupServer;
use crate::chart_test::site::Site;
use crate::rehearse::stand_in::StandIn;

const IN_EVERY_CLUSTER: [&str; 4] = ["default", "kube-system", "kube-public", "kube-node-lease"];

/// Helm dates a template's certificate by the real clock. The one in memory stands still, and must find that valid.
const CLOCK_AHEAD: Duration = Duration::from_secs(3600);

pub struct MemorySite {
    cluster: Arc<StandIn>,
    kubeconfig: NamedTempFile,
    _server: LookupServer,
}

impl MemorySite {
    pub fn new() -> Result<Self, Error> {
        let mut objects = Snapshot::empty_at(SystemTime::now() + CLOCK_AHEAD);
        for name in IN_EVERY_CLUSTER {
            let namespace = object::stub("v1", "Namespace", None, name);
            objects.add(Key::of("namespaces", &namespace), namespace);
        }
        let cluster = Arc::new(StandIn::in_memory(objects));
        let server = LookupServer::start(cluster.clone())?;
        let file = NamedTempFile::new().and_then(|file| {
            fs::write(&file, kubeconfig(server.url(), json!({})).to_string()).map(|()| file)
        });
        Ok(Self {
            cluster,
            kubeconfig: file.map_err(|error| Error::input("a kubeconfig for Helm", error))?,
            _server: server,
        })
    }

    fn with<T>(&self, work: impl FnOnce(&mut Snapshot) -> T) -> T {
        self.cluster.with_objects(work).expect("it is in memory")
    }
}

#[async_trait]
impl Site for MemorySite {
    fn kubeconfig(&self) -> &Path {
        self.kubeconfig.path()
    }

    fn as_admin(&self) -> Arc<StandIn> {
        self.cluster.clone()
    }

    async fn objects(&self) -> Result<Snapshot, Error> {
        Ok(self.with(|objects| objects.clone()))
    }

    async fn add(&self, api: &Resource, object: Value) -> Result<String, Error> {
        let key = Key::of(&api.resource, &object);
        Ok(self.with(|objects| {
            objects.add(key.clone(), object);
            objects.store.object(&key).map_or("", Value::uid).to_owned()
        }))
    }

    async fn remove(&self, key: &Key) -> Result<(), Error> {
        self.with(|objects| objects.store.purge(key));
        Ok(())
    }
}
