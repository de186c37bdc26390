//! Reading an authority's certificate and key, and signing with them.

use std::error::Error;
use std::time::SystemTime;

use humantime::format_rfc3339_seconds;
use pem::{EncodeConfig, LineEnding, Pem};
use rcgen::{CertificateParams, Issuer, KeyIdMethod, KeyPair, SigningKey};
use windlass_contract::tls::Certificate;
use x509_cert::TbsCertificate;
use x509_cert::der::asn1::BitString;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::SubjectKeyIdentifier;

use crate::local::{pkcs8, x509};

const NO_KEY: &str = "the authority's `key` is no RSA, P-256, P-384 or Ed25519 key in PEM";

pub struct Authority {
    certificate: TbsCertificate,
    key: KeyPair,
}

impl Authority {
    /// Refuses an authority whose signature no client would accept. The errors show no part of its key.
    pub fn read(given: &Certificate, now: SystemTime) -> Result<Self, String> {
        let certificate = x509::first_in(&given.cert)
            .map_err(|cause| format!("the authority's `cert` {cause}"))?;
        let key = pkcs8::from_pem(&given.key).ok_or(NO_KEY)?;
        let key = KeyPair::try_from(key).map_err(|_| NO_KEY)?;
        if !x509::is_authority(&certificate) {
            return Err("the authority's `cert` may not sign certificates".into());
        }
        let certificate = certificate.tbs_certificate;
        let public_key = &certificate.subject_public_key_info.subject_public_key;
        if public_key.raw_bytes() != key.public_key_raw() {
            return Err("the authority's `key` is not the key of its `cert`".into());
        }
        let authority = Self { certificate, key };
        if authority.end() <= now {
            let [end, now] = [authority.end(), now].map(format_rfc3339_seconds);
            return Err(format!("the authority expired at {end}, and it is {now}"));
        }
        Ok(authority)
    }

    pub fn end(&self) -> SystemTime {
        x509::moment(self.certificate.validity.not_after)
    }

    /// The certificate for `key`, in PEM.
    pub fn sign(
        &self,
        request: &CertificateParams,
        key: &KeyPair,
    ) -> Result<String, Box<dyn Error>> {
        let mut own = CertificateParams::default();
        if let Ok(Some((_, SubjectKeyIdentifier(identifier)))) = self.certificate.get() {
            own.key_identifier_method = KeyIdMethod::PreSpecified(identifier.into_bytes());
        }
        let draft = request.signed_by(key, &Issuer::new(own, &self.key))?;

        // A client finds the issuer by the bytes of its name, and rcgen cannot write every name, such as one with two
        // `DC`. So the name is put in afterwards, and the result signed anew.
        let mut signed = x509_cert::Certificate::from_der(draft.der()).map_err(malformed)?;
        signed.tbs_certificate.issuer = self.certificate.subject.clone();
        let signature = self
            .key
            .sign(&signed.tbs_certificate.to_der().map_err(malformed)?)?;
        signed.signature = BitString::from_bytes(&signature).map_err(malformed)?;

        let block = Pem::new("CERTIFICATE", signed.to_der().map_err(malformed)?);
        let layout = EncodeConfig::new().set_line_ending(LineEnding::LF);
        Ok(pem::encode_config(&block, layout))
    }
}

fn malformed(error: x509_cert::der::Error) -> String {
    format!("the certificate cannot be encoded: {error}")
}
