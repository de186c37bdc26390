//! A registry's credentials, where Docker finds them.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use docker_credential::{CredentialRetrievalError, DockerCredential};
use serde_json::{Value, json};

/// Docker keeps its own registry's login under this name.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

pub enum Found {
    Login(DockerCredential),
    /// Why there is none. That is no error yet, since a public guest needs no login.
    Nothing(String),
}

pub fn find(registry: &str) -> Result<Found> {
    let path = config_folder().join("config.json");
    let read = std::fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice::<Value>(&bytes)?));
    let config = match read {
        Ok(config) => config,
        Err(error) => {
            return Ok(Found::Nothing(format!(
                "{} cannot be read: {error}",
                path.display()
            )));
        }
    };
    let key = if registry == "index.docker.io" {
        DOCKER_HUB
    } else {
        registry
    };
    let source = source_for(key, &config).to_string();
    match docker_credential::get_credential_from_reader(source.as_bytes(), key) {
        Ok(login) => Ok(Found::Login(login)),
        Err(CredentialRetrievalError::NoCredentialConfigured) => Ok(Found::Nothing(format!(
            "{} has none for {registry}",
            path.display()
        ))),
        // A helper that holds nothing for a registry says so by failing. What it prints may be secret.
        Err(CredentialRetrievalError::HelperFailure { helper, .. }) => {
            Ok(Found::Nothing(format!("{helper} gave none for {registry}")))
        }
        Err(error) => Err(error).with_context(|| {
            format!(
                "{}: the login for {registry} cannot be read",
                path.display()
            )
        }),
    }
}

fn config_folder() -> PathBuf {
    match env::var_os("DOCKER_CONFIG").filter(|folder| !folder.is_empty()) {
        Some(folder) => folder.into(),
        None => env::home_dir().unwrap_or_default().join(".docker"),
    }
}

/// The one part of the config that Docker would ask: the registry's own helper, or else the store for all, or else the
/// logins in the file, of which a blank field is not set.
fn source_for(key: &str, config: &Value) -> Value {
    let helper = config["credHelpers"]
        .get(key)
        .unwrap_or(&config["credsStore"]);
    if helper.as_str().is_some_and(|name| !name.is_empty()) {
        return json!({"credsStore": helper});
    }
    let mut auths = config["auths"].as_object().cloned().unwrap_or_default();
    for login in auths.values_mut().filter_map(Value::as_object_mut) {
        login.retain(|_, field| field != "");
    }
    // The library finds a name under a URL, though not a URL under a name.
    if let Some(login) = auths
        .remove("index.docker.io")
        .or(auths.remove("docker.io"))
    {
        auths.entry(DOCKER_HUB).or_insert(login);
    }
    json!({"auths": auths})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_helper_wins_over_the_store_and_the_store_over_the_file() {
        let config = json!({
            "auths": {"c": {"auth": "dTpw", "identitytoken": ""}},
            "credsStore": "all",
            "credHelpers": {"a": "own", "c": ""},
        });
        assert_eq!(source_for("a", &config), json!({"credsStore": "own"}));
        assert_eq!(source_for("b", &config), json!({"credsStore": "all"}));
        assert_eq!(
            source_for("c", &config),
            json!({"auths": {"c": {"auth": "dTpw"}}})
        );
    }

    #[test]
    fn docker_hub_is_found_under_each_of_its_names() {
        for name in [DOCKER_HUB, "docker.io", "index.docker.io"] {
            let source = source_for(DOCKER_HUB, &json!({"auths": {name: {"auth": "dTpw"}}}));
            assert_eq!(source["auths"][DOCKER_HUB]["auth"], "dTpw");
        }
    }
}
