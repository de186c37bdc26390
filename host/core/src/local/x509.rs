//! Certificates in PEM, parsed.

use std::time::{SystemTime, UNIX_EPOCH};

use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::ext::pkix::BasicConstraints;
use x509_cert::time::Time;

/// The certificates of a text, in order. A key or a comment between them is passed over, and one that is damaged is `None`.
pub fn all_in(text: &str) -> impl Iterator<Item = Option<Certificate>> {
    let blocks = pem::parse_many(text).unwrap_or_default().into_iter();
    blocks
        .filter(|block| block.tag() == "CERTIFICATE")
        .map(|block| Certificate::from_der(block.contents()).ok())
}

/// The first certificate of a text. The error is what to say of a text that has none.
pub fn first_in(text: &str) -> Result<Certificate, &'static str> {
    let first = all_in(text).next().flatten();
    first.ok_or("is no certificate in PEM; a Secret's data must be decoded first")
}

pub fn is_authority(certificate: &Certificate) -> bool {
    matches!(
        certificate.tbs_certificate.get(),
        Ok(Some((_, BasicConstraints { ca: true, .. })))
    )
}

pub fn moment(time: Time) -> SystemTime {
    UNIX_EPOCH + time.to_unix_duration()
}
