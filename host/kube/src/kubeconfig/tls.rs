//! Whom to trust, and which certificate to show.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use kube::client::ConfigExt;
use rustls::client::WebPkiServerVerifier;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, InconsistentKeys, RootCertStore};

use super::pinned::PinnedOrIssued;
use super::target::Target;

/// The settings that check the server, with no certificate of the client's.
pub fn trusting(target: &Target) -> Result<ClientConfig> {
    let mut config = kube::Config::new(target.server()?);
    // With no list, kube reads the system's roots.
    config.root_cert = Some(Vec::new());
    let mut authority = None;
    if target.cluster.insecure_skip_tls_verify {
        config.accept_invalid_certs = true;
    } else if target.is_own {
        // kube reads it again as the cluster's authority is renewed.
        config.root_cert_file = Some(target.cluster.certificate_authority.clone());
    } else if let Some(pem) = target.authority()? {
        authority = Some(pem);
    } else {
        config.root_cert = None;
    }
    let mut settings = config.rustls_client_config()?;
    if let Some(pem) = authority {
        trust_only(&mut settings, &pem).context("the cluster's certificate-authority")?;
    }
    Ok(settings)
}

fn trust_only(settings: &mut ClientConfig, pem: &[u8]) -> Result<()> {
    let trusted = certificates(pem)?;
    let mut roots = RootCertStore::empty();
    // As kubectl does, this passes over a bundle's malformed certificates.
    roots.add_parsable_certificates(trusted.iter().cloned());
    let provider = settings.crypto_provider().clone();
    let issued = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build()?;
    settings
        .dangerous()
        .set_certificate_verifier(Arc::new(PinnedOrIssued { trusted, issued }));
    Ok(())
}

/// Makes the settings show a client certificate. Both it and its key are in PEM.
pub fn identify(config: &mut ClientConfig, certificate: &[u8], key: &[u8]) -> Result<()> {
    let chain = certificates(certificate).context("the client certificate")?;
    let key = PrivateKeyDer::from_pem_slice(key)
        .map_err(|_| anyhow!("the client key holds no private key in PEM, or an encrypted one"))?;
    let key = config.crypto_provider().key_provider.load_private_key(key).map_err(|_| {
        anyhow!("the client key is not RSA of 2048 to 4096 bits, P-256, P-384 or Ed25519; have a certificate issued for such a key")
    })?;
    let identity = CertifiedKey::new(chain, key);
    // Any other error is of a certificate that rustls cannot parse, such as one of version 1. The server judges those.
    if identity.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
        bail!("the client key does not belong to the client certificate");
    }
    config.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
    Ok(())
}

/// As for kubectl, a block that is cut off does not spoil those before it.
fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>> {
    let found: Vec<_> = CertificateDer::pem_slice_iter(pem)
        .map_while(Result::ok)
        .collect();
    ensure!(!found.is_empty(), "it holds no certificate in PEM");
    Ok(found)
}
