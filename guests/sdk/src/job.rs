//! What a task asks of the Job that runs it.

use serde::Serialize;
use serde_json::{Map, Value};

/// Departures from the Job that `windlass job` prints by default.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use]
pub struct Job(Map<String, Value>);

impl Job {
    /// The default Job: one attempt, as a `pre-delete` hook (`pre-install` and `pre-upgrade` for migrations),
    /// named after the release and the task.
    pub fn new() -> Self {
        Self::default()
    }

    /// The Job's name.
    pub fn named(self, name: String) -> Self {
        self.with("name", name)
    }

    /// Ends the name in a hash of the Job's spec, which is immutable, so that a change makes a new Job.
    pub fn hashed(self) -> Self {
        self.with("hashed", true)
    }

    /// The name of the ServiceAccount, and of its Roles and their bindings.
    pub fn account(self, name: String) -> Self {
        self.with("account", name)
    }

    /// The name of the ClusterRole and its binding. Rules for other namespaces that name their objects then go
    /// into it too, and not into Roles there.
    pub fn cluster_role(self, name: String) -> Self {
        self.with("clusterRole", name)
    }

    /// The Helm hook phases. With none, the Job and its companions are ordinary resources.
    pub fn hooks(self, phases: &[&str]) -> Self {
        self.with("hooks", phases)
    }

    /// The Job's labels, as a map.
    pub fn labels(self, labels: Value) -> Self {
        self.with("labels", labels)
    }

    /// The pod's labels, as a map.
    pub fn pod_labels(self, labels: Value) -> Self {
        self.with("podLabels", labels)
    }

    /// The pod's tolerations, as a list.
    pub fn tolerations(self, tolerations: Value) -> Self {
        self.with("tolerations", tolerations)
    }

    /// The container's `resources`.
    pub fn resources(self, resources: Value) -> Self {
        self.with("resources", resources)
    }

    /// Restarts a failed container this many times.
    pub fn retries(self, retries: u32) -> Self {
        self.with("retries", retries)
    }

    /// Lets the Job vanish so many seconds after it has finished.
    pub fn ttl_seconds(self, seconds: u32) -> Self {
        self.with("ttlSeconds", seconds)
    }

    /// The user and group to run as, in place of 65532.
    pub fn user(self, id: u32) -> Self {
        self.with("user", id)
    }

    /// Mounts an `emptyDir` at `/tmp` as the home, since the root is read-only.
    pub fn scratch(self) -> Self {
        self.with("scratch", true)
    }

    /// Further objects that the Job needs, such as a network policy.
    pub fn companions(self, objects: Vec<Value>) -> Self {
        self.with("companions", objects)
    }

    /// The values that the task reads. The Job then carries these, and not all that were given.
    pub fn values(self, values: Value) -> Self {
        self.with("values", values)
    }

    fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.insert(key.to_owned(), value.into());
        self
    }
}
