//! Blocking requests to the apiserver.

use kube::Client;
use serde_json::Value;
use windlass_kube::plane::api;

use crate::runtime::RUNTIME;

/// A client for tests. Clones share their connections.
#[derive(Clone)]
pub struct Api(pub(crate) api::Api);

impl Api {
    /// The client itself, which belongs to [`RUNTIME`].
    pub fn client(&self) -> Client {
        self.0.client()
    }

    /// Sends a request. Returns the status, or 0 if there was no reply, and the body. A PATCH is a
    /// merge patch.
    pub fn call(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        RUNTIME.block_on(self.send(method, path, body))
    }

    /// Sends a request from async code, and returns what [`call`](Self::call) does.
    pub async fn send(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let reply = self.0.send(method, path, body).await;
        reply.unwrap_or((0, Value::Null))
    }

    /// A GET that must succeed.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.expect("GET", path, &Value::Null)
    }

    /// A merge patch that must succeed.
    #[track_caller]
    pub fn patch(&self, path: &str, patch: &Value) -> Value {
        self.expect("PATCH", path, patch)
    }

    /// A deletion that must succeed.
    #[track_caller]
    pub fn delete(&self, path: &str) {
        self.expect("DELETE", path, &Value::Null);
    }

    /// Whether a GET succeeds.
    pub fn is_there(&self, path: &str) -> bool {
        self.call("GET", path, &Value::Null).0 == 200
    }

    #[track_caller]
    fn expect(&self, method: &str, path: &str, body: &Value) -> Value {
        let (status, reply) = self.call(method, path, body);
        assert!(
            (200..300).contains(&status),
            "{method} {path}: {status} {reply}"
        );
        reply
    }
}
