//! Plain requests to a server of the control plane.

use std::time::Duration;

use http::header::CONTENT_TYPE;
use kube::{Client, Config};
use percent_encoding::utf8_percent_encode;
use serde_json::Value;
use windlass_contract::answer;
use windlass_contract::names::split_group;
use windlass_core::error::{BoxError, Error};

use crate::request::{SEGMENT, root};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(120);

/// Clones share their connections, which belong to the runtime in which it was made.
#[derive(Clone)]
pub struct Api(Client);

impl Api {
    /// The server is one that this process has started on loopback, so its certificate is not checked.
    pub fn new(server: &str, token: Option<&str>) -> Result<Self, Error> {
        let client = || -> Result<Client, BoxError> {
            let mut config = Config::new(server.parse()?);
            config.accept_invalid_certs = true;
            config.default_retry = false;
            config.auth_info.token = token.map(Into::into);
            Ok(Client::try_from(config)?)
        };
        client().map(Self).map_err(|it| Error::input(server, it))
    }

    pub fn client(&self) -> Client {
        self.0.clone()
    }

    /// Returns the reply's status and body. A PATCH is a merge patch.
    pub async fn send(
        &self,
        method: &str,
        path: &str,
        body: &Value,
    ) -> Result<(u16, Value), Error> {
        let media = match method {
            "PATCH" => "application/merge-patch+json",
            _ => "application/json",
        };
        let bytes = match body {
            Value::Null => Vec::new(),
            body => body.to_string().into_bytes(),
        };
        let exchange = async {
            let head = http::Request::builder().method(method).uri(path);
            let request = head.header(CONTENT_TYPE, media).body(bytes.into())?;
            let reply = self.0.send(request).await?;
            let status = reply.status().as_u16();
            let body = reply.into_body().collect_bytes().await?;
            Ok::<_, BoxError>((status, serde_json::from_slice(&body).unwrap_or_default()))
        };
        let ended = tokio::time::timeout(REQUEST_TIMEOUT, exchange).await;
        ended
            .unwrap_or_else(|elapsed| Err(elapsed.into()))
            .map_err(|cause| Error::Task(format!("{method} {path}: {cause}")))
    }

    /// The body of a success, or `None` for a 404.
    pub async fn try_ask(
        &self,
        method: &str,
        path: &str,
        body: &Value,
    ) -> Result<Option<Value>, Error> {
        match self.send(method, path, body).await? {
            (200..300, reply) => Ok(Some(reply)),
            (404, _) => Ok(None),
            (status, reply) => {
                let cause = reply["message"].as_str().unwrap_or_default();
                Err(Error::Task(format!("{method} {path}: {status} {cause}")))
            }
        }
    }

    /// The body of a success.
    pub async fn ask(&self, method: &str, path: &str, body: &Value) -> Result<Value, Error> {
        let reply = self.try_ask(method, path, body).await?;
        reply.ok_or_else(|| Error::Task(format!("{method} {path}: not found")))
    }

    pub async fn get(&self, path: &str) -> Result<Option<Value>, Error> {
        self.try_ask("GET", path, &Value::Null).await
    }
}

/// The URL of an object. With no name it is that of a collection, and with no namespace of all that there are.
pub fn path_of(api: &answer::Api, namespace: &str, name: &str) -> String {
    let (plural, group) = split_group(&api.resource);
    let mut path = root(group, &api.version);
    if api.namespaced && !namespace.is_empty() {
        path += &format!("/namespaces/{}", utf8_percent_encode(namespace, SEGMENT));
    }
    path += &format!("/{plural}");
    if !name.is_empty() {
        path += &format!("/{}", utf8_percent_encode(name, SEGMENT));
    }
    path
}
