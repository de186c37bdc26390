//! Reading what a certificate says, and who has signed it.

use std::net::IpAddr;

use humantime::format_rfc3339_seconds;
use windlass_contract::tls::{Contents, Inspection};
use x509_cert::Certificate;
use x509_cert::der::{Encode, EncodeValue};
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::spki::AlgorithmIdentifierOwned;

use crate::local::x509;

pub fn inspect(request: &Inspection) -> Result<Contents, String> {
    let certificate = x509::first_in(&request.cert).map_err(|cause| format!("the text {cause}"))?;
    let signed = &certificate.tbs_certificate;
    let names = match signed.get() {
        Ok(Some((_, SubjectAltName(names)))) => names,
        Ok(None) => Vec::new(),
        Err(error) => return Err(format!("its names cannot be read: {error}")),
    };
    let (mut dns_names, mut ips) = (Vec::new(), Vec::new());
    for name in names {
        match name {
            GeneralName::DnsName(name) => dns_names.push(name.to_string()),
            GeneralName::IpAddress(bytes) => ips.extend(address(bytes.as_bytes())),
            _ => {}
        }
    }
    let written = |time| format_rfc3339_seconds(x509::moment(time)).to_string();
    let authorities = request.authorities.as_deref();
    Ok(Contents {
        not_before: written(signed.validity.not_before),
        not_after: written(signed.validity.not_after),
        dns_names,
        ips,
        subject: signed.subject.to_string(),
        is_authority: x509::is_authority(&certificate),
        signed_by: authorities
            .map(|bundle| is_signed_by_any(&certificate, bundle))
            .transpose()?,
    })
}

fn address(bytes: &[u8]) -> Option<String> {
    let version_4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
    let either = version_4.or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from));
    Some(either.ok()?.to_string())
}

/// "Could not check" is never "no", on which a script would replace a good certificate.
fn is_signed_by_any(certificate: &Certificate, bundle: &str) -> Result<bool, String> {
    let mut verdicts = Vec::new();
    for authority in x509::all_in(bundle) {
        verdicts.push(authority.and_then(|authority| is_signed_by(certificate, &authority)));
    }
    if verdicts.contains(&Some(true)) {
        Ok(true)
    } else if verdicts.contains(&None) {
        Err("an authority is damaged, or its signature is of a kind that cannot be checked, such as SHA-1 or P-521".into())
    } else if verdicts.is_empty() && !bundle.trim().is_empty() {
        Err("the authority is no certificate in PEM; a `caBundle` or a Secret's data must be decoded first".into())
    } else {
        Ok(false)
    }
}

/// `None` for a kind of signature or of key that is not known.
fn is_signed_by(certificate: &Certificate, authority: &Certificate) -> Option<bool> {
    let authority = &authority.tbs_certificate;
    if certificate.tbs_certificate.issuer != authority.subject {
        return Some(false);
    }
    let key = &authority.subject_public_key_info;
    let key_kind = identifier(&key.algorithm)?;
    let signature_kind = identifier(&certificate.signature_algorithm)?;
    let message = certificate.tbs_certificate.to_der().ok()?;
    let (mut knows_key, mut knows_signature) = (false, false);
    for algorithm in webpki::ALL_VERIFICATION_ALGS {
        let fits_key = *algorithm.public_key_alg_id() == *key_kind;
        let fits_signature = *algorithm.signature_alg_id() == *signature_kind;
        if fits_key && fits_signature {
            let key = key.subject_public_key.raw_bytes();
            let signature = certificate.signature.raw_bytes();
            return Some(algorithm.verify_signature(key, &message, signature).is_ok());
        }
        knows_key |= fits_key;
        knows_signature |= fits_signature;
    }
    (knows_key && knows_signature).then_some(false)
}

/// The DER within its sequence, by which `webpki` knows an algorithm.
fn identifier(algorithm: &AlgorithmIdentifierOwned) -> Option<Vec<u8>> {
    let mut buffer = [0; 128];
    let mut writer = x509_cert::der::SliceWriter::new(&mut buffer);
    algorithm.encode_value(&mut writer).ok()?;
    Some(writer.finish().ok()?.to_vec())
}
