//! The client for a target. It neither retries nor times out, since `sender` bounds every request itself.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use http::header::AUTHORIZATION;
use http::{Request, Response, StatusCode};
use hyper::body::Incoming;
use kube::client::{AuthError, Body, ConfigExt};
use kube::config::AuthInfo;
use kube::{Client, Config};
use tokio::sync::Mutex;
use tower::{BoxError, ServiceBuilder};

use super::login::Login;
use super::target::Target;

pub async fn connect(target: Target) -> Result<Client> {
    let mut config = Config::new(target.server()?);
    config.auth_info = left_to_kube(&target);
    let password_or_provider = config.auth_layer().map_err(|error| match error {
        // It would quote the command's standard output, which is where its token goes.
        kube::Error::Auth(AuthError::AuthExecRun { out, .. }) => {
            anyhow!(
                "the command of the kubeconfig's auth-provider ended with {}",
                out.status
            )
        }
        other => anyhow!("the kubeconfig: {other}"),
    })?;
    let impersonation = config
        .extra_headers_layer()
        .context("the names to impersonate must be ASCII")?;
    let sender = Arc::new(Sender {
        login: Mutex::new(Login::new(&target).await?),
        target,
    });
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(password_or_provider)
        .layer(impersonation)
        .service_fn(move |request| sender.clone().send(request));
    Ok(Client::new(service, config.default_namespace))
}

/// Impersonation, a password and an `auth-provider` work in kube as they do in kubectl.
fn left_to_kube(target: &Target) -> AuthInfo {
    let user = &target.user;
    let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
    let mut info = AuthInfo {
        impersonate: given(&user.impersonate),
        impersonate_uid: given(&user.impersonate_uid),
        impersonate_groups: Some(user.impersonate_groups.clone()),
        impersonate_user_extra: Some(user.impersonate_extra.clone()),
        ..AuthInfo::default()
    };
    if target.is_encrypted() {
        info.username = given(&user.username);
        info.password = Some(user.password.clone().into());
        info.auth_provider.clone_from(&user.auth_provider);
    }
    info
}

struct Sender {
    target: Target,
    login: Mutex<Login>,
}

impl Sender {
    async fn send(
        self: Arc<Self>,
        mut request: Request<Body>,
    ) -> Result<Response<Incoming>, BoxError> {
        let mut login = self.login.lock().await;
        if login.has_expired() {
            *login = Login::new(&self.target)
                .await
                .map_err(|error| kube::Error::Auth(AuthError::AuthExec(format!("{error:#}"))))?;
        }
        if let Some(token) = login.token.current() {
            request.headers_mut().insert(AUTHORIZATION, token);
        }
        let sent = login.connections.request(request);
        drop(login);

        let response = sent.await?;
        if response.status() == StatusCode::UNAUTHORIZED {
            self.login.lock().await.note_refused();
        }
        Ok(response)
    }
}
