//! A real control plane as a test's cluster.

use std::collections::{BTreeSet, HashSet};
use std::env;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures::future::{self, FutureExt, try_join_all};
use serde_json::{Value, json};
use windlass_contract::json::items;
use windlass_contract::names::split_group;
use windlass_contract::object::ObjectExt;
use windlass_core::bounds::Bounds;
use windlass_core::error::Error;
use windlass_core::object::{self, CRDS};
use windlass_core::resource::Resource;
use windlass_core::store::key::Key;
use windlass_core::store::snapshot::Snapshot;
use windlass_core::sync::locked;
use windlass_kube::halt::Halt;
use windlass_kube::live::LiveCluster;
use windlass_kube::plane::api::{Api, path_of};
use windlass_kube::plane::process::Process;
use windlass_kube::plane::{CONTROLLER_MANAGER, Plane, is_on};
use windlass_kube::server::Server;

use crate::call::builder::Around;
use crate::call::plan::Plan;
use crate::chart_test::real::baseline::Baseline;
use crate::chart_test::real::controllers::Controlled;
use crate::chart_test::site::{Site, amend, as_written};
use crate::rehearse::job::account_of;
use crate::rehearse::stand_in::StandIn;
use crate::run::cluster::Cluster;

/// Those that need no node. Any other would make pods that never start.
const CONTROLLERS: &str = "garbagecollector,namespace,clusterrole-aggregation";
const CRDS_PATH: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// The namespace controller waits five seconds before it begins.
const SETTLING: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_millis(100);

pub struct RealSite {
    manager: Option<Process>,
    plane: Plane,
    baseline: Mutex<Arc<Baseline>>,
    /// The list of API groups, before any test.
    groups: Value,
    test: Mutex<SoFar>,
}

/// What the test that is running has had.
#[derive(Default)]
struct SoFar {
    plurals: BTreeSet<String>,
    uids: HashSet<String>,
}

impl RealSite {
    pub async fn start() -> Result<Self, Error> {
        let folders = ["KUBEBUILDER_ASSETS", "PATH"]
            .into_iter()
            .filter_map(env::var_os);
        let folders: Vec<_> = folders.filter(|folders| !folders.is_empty()).collect();
        let search_path = folders.join(":".as_ref());
        // A dump's Services and pods are taken as kubeadm's cluster would take them.
        let flags = [
            "--service-cluster-ip-range=10.96.0.0/12",
            "--allow-privileged",
        ];
        let plane = Plane::start(&search_path, &flags).await?;
        let mut manager = None;
        if is_on(&search_path, CONTROLLER_MANAGER) {
            let running = manager.insert(plane.control(CONTROLLERS)?);
            // Its rules come by way of `edit` and `view`, so this role is the last to get them.
            let admin = "/apis/rbac.authorization.k8s.io/v1/clusterroles/admin";
            let is_whole = |role: &Value| role["rules"].to_string().contains("pods/log");
            plane
                .until(admin, |role| is_whole(role) || running.has_ended())
                .await?;
            if running.has_ended() {
                return Err(plane.end_of(CONTROLLER_MANAGER));
            }
        }
        Ok(Self {
            baseline: Mutex::new(Baseline::take(&plane.etcd).await?.into()),
            groups: plane.until("/apis", |_| true).await?,
            test: Mutex::default(),
            manager,
            plane,
        })
    }

    /// Takes back all that a test has done.
    pub async fn empty(&self) -> Result<(), Error> {
        let restored = self.baseline().restore(&self.plane.etcd).await?;
        *locked(&self.baseline) = restored.into();
        *locked(&self.test) = SoFar::default();
        let is_as_before = |groups: &Value| *groups == self.groups;
        self.plane.until("/apis", is_as_before).await.map(drop)
    }

    fn baseline(&self) -> Arc<Baseline> {
        locked(&self.baseline).clone()
    }

    async fn list(&self, path: &str, api_version: &str, kind: &str) -> Result<Vec<Value>, Error> {
        let mut listed = self.plane.admin.get(path).await?.unwrap_or_default();
        let typed = json!({"apiVersion": api_version, "kind": kind});
        let objects = object::items_mut(listed.get_mut("items")).iter_mut();
        Ok(objects
            .map(|it| object::merged(it.take(), &typed))
            .collect())
    }

    async fn definitions(&self) -> Result<Vec<Value>, Error> {
        self.list(
            CRDS_PATH,
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
        )
        .await
    }

    async fn await_served(&self, crd: &Value) -> Result<(), Error> {
        let path = format!("{CRDS_PATH}/{}", crd.name());
        let is_true = |it: &Value| it["type"] == "Established" && it["status"] == "True";
        let is_established = |crd: &Value| items(&crd["status"]["conditions"]).iter().any(is_true);
        let mut status = self.plane.until(&path, is_established).await?["status"].take();
        // For five seconds after that moment, the apiserver holds each create of the kind up for two.
        for condition in object::items_mut(status.get_mut("conditions")) {
            condition["lastTransitionTime"] = "2020-01-01T00:00:00Z".into();
        }
        let backdated = json!({"status": {"conditions": status["conditions"]}});
        self.plane
            .admin
            .ask("PATCH", &format!("{path}/status"), &backdated)
            .await?;

        let (plural, group) = split_group(crd.name());
        for version in items(&crd["spec"]["versions"])
            .iter()
            .filter(|it| it["served"] == true)
        {
            let api_version = format!("{group}/{}", version["name"].as_str().unwrap_or_default());
            let has_it = |listed: &Value| {
                items(&listed["resources"])
                    .iter()
                    .any(|it| it["name"] == plural)
            };
            self.plane
                .until(&format!("/apis/{api_version}"), has_it)
                .await?;
            let quoted = format!("{api_version:?}");
            self.plane
                .until("/apis", |groups| groups.to_string().contains(&quoted))
                .await?;
        }
        Ok(())
    }

    /// Does what is due by the kubelet, and by a garbage collector that takes half a minute to learn of a new kind.
    /// Returns whether anything was.
    async fn collect(&self, now: &Snapshot) -> Result<bool, Error> {
        let standing: HashSet<&str> = now.store.iter().map(|(_, it)| it.uid()).collect();
        let (served, mut has_deleted) = (now.served(), false);
        for (key, object) in now.store.iter() {
            let has_gone =
                |uid: &str| !standing.contains(uid) && locked(&self.test).uids.contains(uid);
            let is_orphan = !object.is_terminating()
                && !object::owners(object).is_empty()
                && object::owner_uids(object).all(has_gone);
            let is_stopped_pod = *key.resource == *"pods"
                && object.is_terminating()
                && object.finalizers().is_empty();
            if (is_orphan || is_stopped_pod)
                && let Some(api) = served.iter().find(|api| api.resource == *key.resource)
            {
                self.delete(&path_of(api, &key.namespace, &key.name))
                    .await?;
                has_deleted = true;
            }
        }
        Ok(has_deleted)
    }

    async fn delete(&self, path: &str) -> Result<(), Error> {
        let at_once = json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"});
        self.plane
            .admin
            .try_ask("DELETE", path, &at_once)
            .await
            .map(drop)
    }

    /// Whether the apiserver or the controller manager has yet to let go of an object.
    fn is_being_finalized(&self, object: &Value) -> bool {
        let finalizers = object.finalizers();
        let is_the_managers = object.kind() == "Namespace"
            || finalizers
                .iter()
                .any(|it| matches!(*it, "foregroundDeletion" | "orphan"));
        object.is_terminating()
            && ((is_the_managers && self.manager.is_some())
                || finalizers.contains(&"customresourcecleanup.apiextensions.k8s.io"))
    }
}

#[async_trait]
impl Site for RealSite {
    fn client(&self) -> Option<&Api> {
        Some(&self.plane.admin)
    }

    fn kubeconfig(&self) -> &Path {
        &self.plane.kubeconfig
    }

    fn as_admin(&self) -> Arc<StandIn> {
        let connection = future::ready(Ok(self.plane.admin.client()))
            .boxed()
            .shared();
        let server = Server::new(
            connection,
            Bounds::default(),
            Halt::never(),
            Box::new(|_| ()),
        );
        Arc::new(StandIn::real(LiveCluster::new(server)))
    }

    /// Of what the apiserver has made by itself, this holds only the resources that the test has written to.
    async fn objects(&self) -> Result<Snapshot, Error> {
        let changed = self.baseline().changed_resources(&self.plane.etcd).await?;
        let plurals = {
            let so_far = &mut locked(&self.test).plurals;
            so_far.extend(changed);
            so_far.extend(["namespaces", "services", "priorityclasses"].map(String::from));
            so_far.clone()
        };
        let mut objects = self.definitions().await?;
        let mut apis = Snapshot::from_objects(objects.clone())?.served();
        apis.dedup_by(|a, b| a.resource == b.resource);
        apis.retain(|api| api.resource != CRDS && plurals.contains(split_group(&api.resource).0));
        let lists = apis.iter().map(|api| async move {
            self.list(&path_of(api, "", ""), &api.api_version(), &api.kind)
                .await
        });
        objects.extend(try_join_all(lists).await?.into_iter().flatten());
        let uids = objects.iter().map(|object| object.uid().to_owned());
        locked(&self.test).uids.extend(uids);
        Snapshot::from_objects(objects)
    }

    async fn add(&self, api: &Resource, object: Value) -> Result<String, Error> {
        let admin = &self.plane.admin;
        let (namespace, name) = (object.namespace(), object.name());
        let written = as_written(object.clone());
        let made = admin
            .ask("POST", &path_of(api, namespace, ""), &written)
            .await?;
        locked(&self.test).uids.insert(made.uid().to_owned());
        if api.resource == CRDS {
            self.await_served(&made).await?;
            return Ok(made.uid().to_owned());
        }
        let path = path_of(api, namespace, name);
        if api.has_status && !object["status"].is_null() {
            let status = json!({"status": object["status"]});
            admin
                .ask("PATCH", &format!("{path}/status"), &status)
                .await?;
        }
        // Its fields have the managers that its dump gives, or none. One empty entry is how a patch says none.
        let managers = object["metadata"].get("managedFields").cloned();
        let managers = json!({"metadata": {"managedFields": managers.unwrap_or(json!([{}]))}});
        admin.try_ask("PATCH", &path, &managers).await?;
        if object.is_terminating() {
            admin.try_ask("DELETE", &path, &Value::Null).await?;
        }
        Ok(made.uid().to_owned())
    }

    async fn amend(&self, api: &Resource, fields: &Value) -> Result<(), Error> {
        amend(&self.as_admin(), api, fields).await?;
        if api.resource == CRDS && !fields.is_terminating() {
            self.await_served(fields).await?;
        }
        Ok(())
    }

    async fn remove(&self, key: &Key) -> Result<(), Error> {
        let served = Snapshot::from_objects(self.definitions().await?)?.served();
        let Some(api) = served.iter().find(|api| api.resource == *key.resource) else {
            return Ok(());
        };
        let (admin, path) = (&self.plane.admin, path_of(api, &key.namespace, &key.name));
        self.delete(&path).await?;
        let let_go = json!({"metadata": {"finalizers": null}});
        if let Some(mut left) = admin.try_ask("PATCH", &path, &let_go).await?
            && api.resource == "namespaces"
        {
            left["spec"] = json!({"finalizers": []});
            object::remove(&mut left, "/metadata", "resourceVersion");
            admin
                .try_ask("PUT", &format!("{path}/finalize"), &left)
                .await?;
        }
        Ok(())
    }

    async fn settled(&self) -> Result<Snapshot, Error> {
        let began = Instant::now();
        loop {
            let now = self.objects().await?;
            let has_deleted = self.collect(&now).await?;
            let is_busy = now.store.iter().any(|(_, it)| self.is_being_finalized(it));
            if (!has_deleted && !is_busy) || began.elapsed() > SETTLING {
                return Ok(now);
            }
            if !has_deleted {
                tokio::time::sleep(PAUSE).await;
            }
        }
    }

    async fn as_account_of(&self, job: &Value) -> Result<Option<Cluster>, Error> {
        let (namespace, account) = (job.namespace(), account_of(job));
        if account == "default" {
            // In a cluster a controller makes it. If it is there already, the reply does not matter.
            let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts");
            let stub = object::stub("v1", "ServiceAccount", None, account);
            self.plane.admin.send("POST", &path, &stub).await?;
        }
        let token = self.plane.token_of(namespace, account).await?;
        Ok(Some(Cluster::live(
            Api::new(&self.plane.server, Some(&token))?.client(),
        )))
    }

    fn with_controllers(self: Arc<Self>, plan: &Plan) -> Option<Around> {
        let promised = Snapshot::default().ready_for(plan.rules());
        Some(Arc::new(move |cluster| {
            Arc::new(Controlled {
                cluster,
                site: self.clone(),
                promised: promised.clone(),
            })
        }))
    }
}
