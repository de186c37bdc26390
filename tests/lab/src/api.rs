//! Blocking requests to the apiserver.

use http::header::CONTENT_TYPE;
use kube::{Client, Config};
use serde_json::Value;

use crate::runtime::RUNTIME;

/// A client for tests. Clones share their connections.
#[derive(Clone)]
pub struct Api(Client);

impl Api {
    pub(crate) fn new(server: &str, token: Option<&str>) -> Self {
        let mut config = Config::new(server.parse().unwrap());
        config.accept_invalid_certs = true;
        config.default_retry = false;
        config.auth_info.token = token.map(Into::into);
        let _context = RUNTIME.enter();
        Self(Client::try_from(config).unwrap())
    }

    /// The client itself, which belongs to [`RUNTIME`].
    pub fn client(&self) -> Client {
        self.0.clone()
    }

    /// Sends a request. Returns the status, or 0 if there was no reply, and the body. A PATCH is a
    /// merge patch.
    pub fn call(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        RUNTIME.block_on(self.send(method, path, body))
    }

    /// Sends a request from async code, and returns what [`call`](Self::call) does.
    pub async fn send(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let media = if method == "PATCH" {
            "application/merge-patch+json"
        } else {
            "application/json"
        };
        let bytes = if body.is_null() {
            Vec::new()
        } else {
            body.to_string().into_bytes()
        };
        let request = http::Request::builder()
            .method(method)
            .uri(path)
            .header(CONTENT_TYPE, media)
            .body(bytes.into())
            .unwrap();
        let Ok(reply) = self.0.send(request).await else {
            return (0, Value::Null);
        };
        let status = reply.status().as_u16();
        let body = reply.into_body().collect_bytes().await.unwrap();
        (status, serde_json::from_slice(&body).unwrap_or_default())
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
