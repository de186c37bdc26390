//! What other controllers must provide before a node can be configured.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use windlass_sdk::prelude::*;

pub const WAIT_TIMEOUT: Duration = Duration::from_secs(600);

const SERVICES: Objects = Objects::of("services");
const SECRETS: Objects = Objects::of("secrets");

/// The addresses and credentials that go into a node's configuration. No message may show the
/// credentials, so this has no `Debug`.
pub struct Inputs {
    /// The API Service's name, as `name.namespace.svc`.
    pub api_host: String,
    /// The API Service's name with the cluster domain.
    pub api_qualified_host: String,
    pub api_ip: String,
    pub dns_ip: String,
    /// The certificate of the Talos authority, in base64.
    pub talos_ca: String,
    /// The certificate of the Kubernetes authority, in base64.
    pub kubernetes_ca: String,
    pub machine_token: String,
    pub cluster_id: String,
    pub cluster_secret: String,
    pub bootstrap_token: String,
}

/// An object, and the keys that must be filled in under its top-level field `parent`.
struct Source {
    object: Objects,
    parent: &'static str,
    keys: &'static [&'static str],
}

/// The objects to wait for, in the order in which `Inputs::wait_for` unpacks them.
fn sources(input: &Input) -> [Source; 5] {
    let Input {
        release, namespace, ..
    } = input;
    let service = |object| Source {
        object,
        parent: "spec",
        keys: &["clusterIP"],
    };
    let secret = |suffix, keys| Source {
        object: SECRETS
            .within(namespace)
            .named(format!("{release}-{suffix}")),
        parent: "data",
        keys,
    };
    [
        service(SERVICES.within(namespace).named(release)),
        service(SERVICES.within("kube-system").named("kube-dns")),
        secret("talos-ca", &["tls.crt"]),
        secret("ca", &["ca.crt"]),
        secret(
            "talos-secrets",
            &["token", "clusterId", "clusterSecret", "bootstrapToken"],
        ),
    ]
}

impl Inputs {
    pub fn allow(needs: Needs, input: &Input) -> Needs {
        let mut needs = needs.wait(WAIT_TIMEOUT);
        for source in sources(input) {
            needs = needs.allow(&[Watch], &source.object);
        }
        needs
    }

    pub fn wait_for(input: &Input) -> Result<Self> {
        let sources = sources(input);
        let targets = sources
            .iter()
            .map(|source| source.object.present(source.tests()));
        // Helm may apply the Job before its Role and its network policy, so errors are outlasted.
        let waited = Wait::new(WAIT_TIMEOUT, targets).outlast_errors().run()?;
        waited.result()?;

        let found: Vec<&Object> = waited
            .targets
            .iter()
            .flat_map(|target| &target.objects)
            .collect();
        let [api, dns, talos_ca, kubernetes_ca, tokens] = found[..] else {
            return Err(Failure::new(
                "the wait for the inputs was met, yet did not return each of them",
            ));
        };
        let host = format!("{}.{}.svc", input.release, input.namespace);
        Ok(Self {
            api_qualified_host: format!("{host}.cluster.local"),
            api_host: host,
            api_ip: text(api, "spec", "clusterIP")?,
            dns_ip: text(dns, "spec", "clusterIP")?,
            talos_ca: text(talos_ca, "data", "tls.crt")?,
            kubernetes_ca: text(kubernetes_ca, "data", "ca.crt")?,
            machine_token: decoded(tokens, "token")?,
            cluster_id: decoded(tokens, "clusterId")?,
            cluster_secret: decoded(tokens, "clusterSecret")?,
            bootstrap_token: decoded(tokens, "bootstrapToken")?,
        })
    }
}

impl Source {
    /// One test for each key, which passes once the key is filled in.
    fn tests(&self) -> impl Iterator<Item = Test> {
        // A headless Service has no address to dial.
        let unfilled = if self.parent == "spec" {
            json!([null, "", "None"])
        } else {
            json!([null, ""])
        };
        self.keys
            .iter()
            .map(move |key| Test::not_in(json!([self.parent, key]), unfilled.clone()))
    }
}

fn text(object: &Object, parent: &str, key: &str) -> Result<String> {
    match object[parent][key].as_str() {
        Some(text) => Ok(text.to_owned()),
        None => Err(Failure::new(format!(
            "{object} has no string in {parent}.{key}"
        ))),
    }
}

/// The text under one key of a Secret's data, decoded from base64.
fn decoded(secret: &Object, key: &str) -> Result<String> {
    let not_text = || {
        Failure::new(format!(
            "{secret} holds something other than text under {key}"
        ))
    };
    let encoded = text(secret, "data", key)?;
    let bytes = STANDARD.decode(encoded).map_err(|_| not_text())?;
    String::from_utf8(bytes).map_err(|_| not_text())
}
