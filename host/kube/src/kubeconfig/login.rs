//! A token and a certificate, the connections that show them, and how long they last.

use anyhow::{Context, Result};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy;
use hyper_util::rt::TokioExecutor;
use jiff::{SignedDuration, Timestamp};
use kube::client::Body;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;

use super::file::Exec;
use super::proxy::{self, Route};
use super::target::Target;
use super::token::Token;
use super::{plugin, tls};

/// A credential is renewed this long before it expires, so that it does not do so on the way.
const MARGIN: SignedDuration = SignedDuration::from_secs(10);

pub type Connections = legacy::Client<HttpsConnector<Route>, Body>;

pub struct Login {
    pub connections: Connections,
    pub token: Token,
    is_from_plugin: bool,
    expires: Option<Timestamp>,
}

impl Login {
    pub async fn new(target: &Target) -> Result<Self> {
        let mut settings = tls::trusting(target)?;
        let user = &target.user;
        let mut token = Token::default();
        // As for kubectl, no credential is sent in the clear.
        if target.is_encrypted() {
            token = Token::of(user)?;
            let identity = target.identity()?;
            if let Some((certificate, key)) = &identity {
                tls::identify(&mut settings, certificate, key)?;
            }
            let has_own = token.is_set() || identity.is_some() || !user.username.is_empty();
            if let Some(exec) = user.exec.as_ref().filter(|_| !has_own) {
                let login = Self::from_plugin(exec, target, settings).await;
                return login.with_context(|| {
                    format!(
                        "the kubeconfig's credential plugin {}",
                        exec.command.display()
                    )
                });
            }
        }
        Ok(Self {
            connections: connections(target, settings)?,
            token,
            is_from_plugin: false,
            expires: None,
        })
    }

    pub fn has_expired(&self) -> bool {
        self.expires
            .is_some_and(|expires| expires <= Timestamp::now() + MARGIN)
    }

    /// The server has refused it. A plugin may have a better one.
    pub fn note_refused(&mut self) {
        if self.is_from_plugin {
            self.expires = Some(Timestamp::MIN);
        }
    }

    async fn from_plugin(exec: &Exec, target: &Target, mut settings: ClientConfig) -> Result<Self> {
        let credential = plugin::run(exec, target).await?;
        let expires = credential.expires();
        if let Some(certificate) = credential
            .client_certificate_data
            .filter(|pem| !pem.is_empty())
        {
            let key = credential.client_key_data.unwrap_or_default();
            tls::identify(&mut settings, certificate.as_bytes(), key.as_bytes())?;
        }
        Ok(Self {
            connections: connections(target, settings)?,
            token: Token::fixed(&credential.token.unwrap_or_default())?,
            is_from_plugin: true,
            expires,
        })
    }
}

fn connections(target: &Target, settings: ClientConfig) -> Result<Connections> {
    let route = proxy::route(target, &settings)?;
    let mut connector = HttpsConnectorBuilder::new()
        .with_tls_config(settings)
        .https_or_http();
    if !target.cluster.tls_server_name.is_empty() {
        let name = ServerName::try_from(target.cluster.tls_server_name.clone())
            .context("the cluster's tls-server-name")?;
        connector = connector.with_server_name_resolver(FixedServerNameResolver::new(name));
    }
    let connector = connector.enable_http1().wrap_connector(route);
    Ok(legacy::Client::builder(TokioExecutor::new()).build(connector))
}
