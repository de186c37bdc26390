//! An identity token is an OAuth 2 refresh token, which the registry's token service takes for an access token.

use anyhow::{Result, bail};
use http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use oci_client::secrets::RegistryAuth;
use oci_client::{Reference, RegistryOperation};
use reqwest::redirect::Policy;
use reqwest::{Client, Response};
use serde_json::Value;

/// `origin` is the registry's URL.
pub async fn redeem(
    token: String,
    origin: &str,
    reference: &Reference,
    operation: RegistryOperation,
) -> Result<RegistryAuth> {
    // A redirect would take the token to another host.
    let client = Client::builder().redirect(Policy::none()).build()?;
    let greeting = client.get(format!("{origin}/v2/")).send().await?;
    let Some(realm) = bearer_parameter(&greeting, "realm") else {
        return Ok(RegistryAuth::Basic("<token>".into(), token));
    };
    if origin.starts_with("https:") && !realm.starts_with("https:") {
        bail!("the registry's token service has no TLS, so the login was not sent");
    }
    let actions = match operation {
        RegistryOperation::Pull => "pull",
        RegistryOperation::Push => "pull,push",
    };
    let form = form_urlencoded::Serializer::new(String::new())
        .append_pair("grant_type", "refresh_token")
        .append_pair("refresh_token", &token)
        .append_pair("client_id", "windlass")
        .append_pair(
            "service",
            &bearer_parameter(&greeting, "service").unwrap_or_default(),
        )
        .append_pair(
            "scope",
            &format!("repository:{}:{actions}", reference.repository()),
        )
        .finish();
    let request = client
        .post(realm)
        .header(CONTENT_TYPE, "application/x-www-form-urlencoded");
    let reply = request.body(form).send().await?;
    let status = reply.status();
    let granted: Value = reply.json().await.unwrap_or_default();
    match granted["access_token"].as_str() {
        Some(access) if access.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Ok(RegistryAuth::Bearer(access.into()))
        }
        _ => bail!(
            "the registry gave no access for Docker's identity token ({status}); log in again"
        ),
    }
}

fn bearer_parameter(response: &Response, name: &str) -> Option<String> {
    let header = response.headers().get(WWW_AUTHENTICATE)?.to_str().ok()?;
    let challenges = http_auth::parse_challenges(header).ok()?;
    let bearer = challenges
        .iter()
        .find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"))?;
    let (_, value) = bearer
        .params
        .iter()
        .find(|(key, _)| key.eq_ignore_ascii_case(name))?;
    Some(value.to_unescaped())
}
