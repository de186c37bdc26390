//! Which certificates are taken, and which are shown.

use lab::Lab;
use serde_json::{Value, json};

use crate::harness::*;

/// What windlass says once the handshake has succeeded, since the server is no apiserver.
const CONNECTED: &str = "not the JSON that an apiserver sends";
pub const FOR_LOOPBACK: &str = "-addext subjectAltName=IP:127.0.0.1";
pub const ISSUED: &str = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE";

/// A folder with the authority `ca`.
pub struct Certificates(pub Scratch);

impl Certificates {
    pub fn new() -> Self {
        let certificates = Self(Scratch::new());
        certificates.make("ca", "-addext basicConstraints=CA:TRUE");
        certificates
    }

    pub fn make(&self, name: &str, flags: &str) {
        let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
        let files = format!("-keyout {name}.key -out {name}.crt -config /dev/null");
        client(
            "openssl",
            format!("req -x509 -subj /CN={name} {key} {files} {flags}"),
        )
        .within(self.0.path(""))
        .exits(0);
    }

    /// What windlass says to a server that has this certificate, and speaks only TLS.
    fn connect(&self, server: &str, mut cluster: Value) -> Ended {
        let address = format!("127.0.0.1:{}", lab::free_port());
        let files = self.0.path(server);
        let command = format!("s_server -www -accept {address} -cert {files}.crt -key {files}.key");
        let words: Vec<_> = command.split_whitespace().map(str::to_owned).collect();
        let _server = lab::serve(self.0.path("").as_ref(), "openssl", &words);
        lab::until("the server", || std::net::TcpStream::connect(&address).ok());

        cluster["server"] = format!("https://{address}").into();
        let kubeconfig = json!({
            "current-context": "a",
            "contexts": [{"name": "a", "context": {"cluster": "a"}}],
            "clusters": [{"name": "a", "cluster": cluster}],
        });
        windlass("migrate platform --to 48 --dry-run --retry-for 0s")
            .on(self.0.file("kubeconfig", kubeconfig.to_string()))
            .run()
    }
}

fn trusting(name: &str) -> Value {
    json!({"certificate-authority": format!("{name}.crt")})
}

#[test]
fn a_pinned_certificate_needs_no_issuer_and_is_checked_otherwise() {
    let certificates = Certificates::new();
    for (flags, said) in [
        (format!("{ISSUED} {FOR_LOOPBACK}"), CONNECTED),
        (
            format!("-addext basicConstraints=CA:TRUE {FOR_LOOPBACK}"),
            CONNECTED,
        ),
        (
            format!("{FOR_LOOPBACK} -addext extendedKeyUsage=serverAuth"),
            CONNECTED,
        ),
        (
            format!("{FOR_LOOPBACK} -addext extendedKeyUsage=clientAuth"),
            "InvalidPurpose",
        ),
        (
            format!("{FOR_LOOPBACK} -not_before 20200101000000Z -not_after 20200102000000Z"),
            "Expired",
        ),
        (
            format!("{FOR_LOOPBACK} -not_before 21200101000000Z -not_after 21200102000000Z"),
            "NotValidYet",
        ),
        (
            "-addext subjectAltName=DNS:api.example.org".to_owned(),
            "not valid for name",
        ),
    ] {
        certificates.make("server", &flags);
        certificates
            .connect("server", trusting("server"))
            .says(said);
    }
    let renamed =
        json!({"certificate-authority": "server.crt", "tls-server-name": "api.example.org"});
    certificates.connect("server", renamed).says(CONNECTED);
}

#[test]
fn a_pin_is_for_one_certificate_and_an_authority_for_those_it_has_issued() {
    let certificates = Certificates::new();
    for name in ["server", "sibling"] {
        certificates.make(name, &format!("{ISSUED} {FOR_LOOPBACK}"));
    }
    certificates.make("stranger", FOR_LOOPBACK);
    let connect = |server, trusted| certificates.connect(server, trusting(trusted));
    connect("server", "ca").says(CONNECTED);
    let authority = std::fs::read_to_string(certificates.0.path("ca.crt")).unwrap();
    let cut_off = format!("{authority}{}", &authority[..100]);
    certificates.0.file("bundle.crt", cut_off);
    connect("server", "bundle").says(CONNECTED);
    connect("sibling", "server").says("invalid peer certificate");
    connect("stranger", "ca")
        .says("invalid peer certificate")
        .says("certificate-authority");
}

#[test]
fn a_client_certificate_may_be_of_version_1_or_come_from_a_plugin() {
    let certificates = Certificates::new();
    let path = |name| certificates.0.path(name);
    certificates.make("old", "-CA ca.crt -CAkey ca.key -x509v1");
    client(
        "openssl",
        format!("x509 -noout -text -in {}", path("old.crt")),
    )
    .exits(0)
    .says("Version: 1");
    let lab = Lab::trusting(&path("ca.crt"));
    let connect = |user| {
        windlass("migrate platform --to 48 --dry-run").on(lab.kubeconfig_for(lab.server(), user))
    };

    connect(json!({})).exits(1).says("system:anonymous");
    connect(json!({"client-certificate": path("old.crt"), "client-key": path("old.key")}))
        .exits(1)
        .says("User \"old\"");
    connect(json!({"client-certificate": path("ca.crt"), "client-key": path("old.key")}))
        .exits(2)
        .says("does not belong");

    let [certificate, key] =
        ["old.crt", "old.key"].map(|name| std::fs::read_to_string(path(name)).unwrap());
    let credential =
        json!({"status": {"clientCertificateData": certificate, "clientKeyData": key}});
    let printed = certificates.0.file("credential", credential.to_string());
    connect(json!({"exec": {"command": "cat", "args": [printed]}}))
        .exits(1)
        .says("User \"old\"");
}
