//! Making a certificate for a new key.

use std::error::Error;
use std::time::{Duration, SystemTime};

use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::tls::{Algorithm, Certificate, CertificateRequest, Usage};

use crate::local::authority::Authority;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// A certificate is valid from a little earlier, since the clock of whoever checks it may trail.
const CLOCK_SKEW: Duration = Duration::from_secs(5 * 60);
/// RFC 5280 allows no longer common name. Clients go by the DNS names.
const COMMON_NAME: usize = 64;

pub fn issue(
    request: &CertificateRequest,
    key: &KeyPair,
    now: SystemTime,
) -> EffectResult<Certificate> {
    Ok(Certificate {
        cert: signed(request, key, now).map_err(|cause| Reason::Invalid.because(cause))?,
        key: key.serialize_pem(),
    })
}

fn signed(
    request: &CertificateRequest,
    key: &KeyPair,
    now: SystemTime,
) -> Result<String, Box<dyn Error>> {
    let mut parameters = parameters(request, now)?;
    let Some(authority) = &request.signed_by else {
        return Ok(parameters.self_signed(key)?.pem());
    };
    let authority = Authority::read(authority, now)?;
    // No client accepts it past that, so a later date would only hide the need to renew it.
    parameters.not_after = parameters.not_after.min(authority.end().into());
    authority.sign(&parameters, key)
}

fn parameters(
    request: &CertificateRequest,
    now: SystemTime,
) -> Result<CertificateParams, rcgen::Error> {
    let mut parameters = CertificateParams::new([&request.dns_names[..], &request.ips].concat())?;
    let common_name: String = request.name.chars().take(COMMON_NAME).collect();
    parameters.distinguished_name = DistinguishedName::new();
    parameters
        .distinguished_name
        .push(DnType::CommonName, common_name);
    parameters.not_before = (now - CLOCK_SKEW).into();
    parameters.not_after = (now + DAY * request.days).into();
    parameters.use_authority_key_identifier_extension = request.signed_by.is_some();
    parameters.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    if request.is_authority {
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        parameters.key_usages.push(KeyUsagePurpose::KeyCertSign);
    } else {
        parameters.is_ca = IsCa::ExplicitNoCa;
        // Before TLS 1.3, a client may encrypt to an RSA key.
        if request.algorithm == Some(Algorithm::Rsa) {
            parameters.key_usages.push(KeyUsagePurpose::KeyEncipherment);
        }
    }
    for (usage, purpose) in [
        (Usage::Server, ExtendedKeyUsagePurpose::ServerAuth),
        (Usage::Client, ExtendedKeyUsagePurpose::ClientAuth),
    ] {
        if request.is_for(usage) {
            parameters.extended_key_usages.push(purpose);
        }
    }
    Ok(parameters)
}
