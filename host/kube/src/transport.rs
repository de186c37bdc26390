//! One exchange with the server, within the request timeout and the limit on a reply.

use std::error::Error;
use std::fmt::Display;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, Shared};
use http::Response;
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, WARNING};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use kube::Client;
use kube::client::Body;
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use tokio::time::Instant;
use tokio_util::bytes::Bytes;
use windlass_contract::limits;

use crate::failure::{Cause, Refusal};
use crate::request::Request;
use crate::warnings::Warnings;

/// The client, made when it is first awaited.
pub type Connection = Shared<BoxFuture<'static, Result<Client, Arc<dyn Error + Send + Sync>>>>;

/// Takes the run's secrets out of a text.
pub type Scrub = Box<dyn Fn(&mut String) + Send + Sync>;

pub(crate) struct Transport {
    pub connection: Connection,
    pub warnings: Warnings,
    request_timeout: Duration,
    scrub: Scrub,
}

impl Transport {
    pub fn new(connection: Connection, request_timeout: Duration, scrub: Scrub) -> Self {
        Self {
            connection,
            warnings: Warnings::default(),
            request_timeout,
            scrub,
        }
    }

    /// Tells what became of a request, to whoever has subscribed to debug events. A name or a
    /// selector may hold a secret, so the URL is decoded and scrubbed.
    pub fn trace(&self, request: &Request, what: impl Display) {
        if tracing::enabled!(tracing::Level::DEBUG) {
            let url = request.url.replace('+', " ");
            let mut line = format!(
                "{} {}: {what}",
                request.method,
                percent_decode_str(&url).decode_utf8_lossy()
            );
            (self.scrub)(&mut line);
            tracing::debug!("{}", line.replace(char::is_control, " "));
        }
    }

    pub async fn exchange<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Cause> {
        let reply = self
            .in_time(async { read(self.open(request).await?, request.largest_reply).await })
            .await?;
        serde_json::from_slice(&reply)
            .map_err(|_| Cause::Lost("the reply is not the JSON that an apiserver sends".into()))
    }

    pub async fn in_time<T>(
        &self,
        work: impl Future<Output = Result<T, Cause>>,
    ) -> Result<T, Cause> {
        let limit = self.request_timeout;
        tokio::time::timeout(limit, work)
            .await
            .unwrap_or(Err(Cause::TimedOut(limit)))
    }

    /// The body of a successful reply, still to be read.
    pub async fn open(&self, request: &Request) -> Result<Body, Cause> {
        let reply = self.send(request).await?;
        for header in reply.headers().get_all(WARNING) {
            self.warnings.add_header(
                &request.subject,
                &String::from_utf8_lossy(header.as_bytes()),
            );
        }
        if reply.status().is_success() {
            Ok(reply.into_body())
        } else {
            Err(refusal(reply).await?)
        }
    }

    /// The whole reply, whatever its status.
    pub async fn fetch(&self, request: &Request) -> Result<Response<Bytes>, Cause> {
        let (head, body) = self.send(request).await?.into_parts();
        let body = read(body, request.largest_reply).await?;
        Ok(Response::from_parts(head, body))
    }

    async fn send(&self, request: &Request) -> Result<Response<Body>, Cause> {
        let client = self.connection.clone().await;
        let client = client.map_err(|error| Cause::Unsent(root_cause(&*error)))?;
        let head = http::Request::builder()
            .method(&request.method)
            .uri(&request.url)
            .header(ACCEPT, request.accept);
        let built = match &request.body {
            Some((media, bytes)) => head.header(CONTENT_TYPE, *media).body(bytes.clone().into()),
            None => head.body(Body::empty()),
        };
        let sent = Instant::now();
        let reply = client
            .send(built.map_err(|error| Cause::Unsent(error.to_string()))?)
            .await
            .map_err(unanswered)?;
        self.trace(
            request,
            format_args!("{} in {} ms", reply.status(), sent.elapsed().as_millis()),
        );
        Ok(reply)
    }
}

async fn read(body: Body, limit: usize) -> Result<Bytes, Cause> {
    match Limited::new(body, limit).collect().await {
        Ok(collected) => Ok(collected.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(Cause::TooLarge),
        Err(error) => Err(Cause::Lost(root_cause(&*error))),
    }
}

async fn refusal(reply: Response<Body>) -> Result<Cause, Cause> {
    let (head, body) = reply.into_parts();
    let retry_after = head
        .headers
        .get(RETRY_AFTER)
        .and_then(|seconds| seconds.to_str().ok()?.parse().ok());
    let status = serde_json::from_slice(&read(body, limits::REPLY).await?).unwrap_or_default();
    Ok(Cause::Refused(Refusal {
        code: head.status,
        status,
        retry_after,
    }))
}

fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

fn unanswered(error: kube::Error) -> Cause {
    let causes = || std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    let never_connected = causes()
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
        .any(|cause| {
            matches!(
                cause.kind(),
                ErrorKind::ConnectionRefused
                    | ErrorKind::HostUnreachable
                    | ErrorKind::NetworkUnreachable
            )
        });
    let said = root_cause(&error);
    match error {
        // A credential plugin's own output can hold a token.
        kube::Error::Auth(_) => Cause::Unsent("the credentials could not be renewed".into()),
        _ if said.starts_with("invalid peer certificate") => Cause::Untrusted(format!(
            "{said}; correct the kubeconfig's certificate-authority or tls-server-name, or have the certificate issued anew. It is the server's, or an https proxy's"
        )),
        _ if never_connected => Cause::Unsent(format!("cannot connect to the apiserver: {said}")),
        _ => Cause::Lost(format!("no reply from the apiserver: {said}")),
    }
}
