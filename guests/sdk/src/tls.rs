//! Keys and certificates. A task that makes them [`requires`](crate::Needs::requires)
//! [`feature::LOCAL`](crate::feature), and for [`inspect`], an algorithm or usages, `CERTIFICATE_OPTIONS`.
//!
//! ```no_run
//! use windlass_sdk::tls::Request;
//!
//! let authority = Request::authority("shop").issue()?;
//! let server = Request::certificate(&["shop.demo.svc"], &authority).days(90).issue()?;
//! # Ok::<(), windlass_sdk::Error>(())
//! ```

use windlass_contract::effect::Effect;
use windlass_contract::local::Local;
pub use windlass_contract::tls::{Algorithm, Certificate, Contents, Usage};
use windlass_contract::tls::{CertificateRequest, Inspection};

use crate::error::{Error, Result};
use crate::host::perform;

/// Nothing renews what a hook has made once, so it lasts ten years unless the task says otherwise.
const DAYS: u32 = 3650;

/// A new key and its certificate, not yet made.
#[derive(Clone, Debug)]
#[must_use = "a request does nothing until it is issued"]
pub struct Request(CertificateRequest);

impl Request {
    /// An authority of this common name, which signs itself.
    pub fn authority(name: &str) -> Self {
        Self(CertificateRequest {
            name: name.to_owned(),
            days: DAYS,
            is_authority: true,
            dns_names: Vec::new(),
            ips: Vec::new(),
            signed_by: None,
            algorithm: None,
            usages: None,
        })
    }

    /// A certificate for TLS servers and clients of these DNS names. The first is also its common name.
    pub fn certificate(dns_names: &[impl AsRef<str>], authority: &Certificate) -> Self {
        let dns_names = owned(dns_names);
        Self(CertificateRequest {
            name: dns_names.first().cloned().unwrap_or_default(),
            days: DAYS,
            is_authority: false,
            dns_names,
            ips: Vec::new(),
            signed_by: Some(authority.clone()),
            algorithm: None,
            usages: None,
        })
    }

    /// Valid for so many days, and not for 3,650. It ends with its authority at the latest.
    pub fn days(mut self, days: u32) -> Self {
        self.0.days = days;
        self
    }

    /// Valid for these IP addresses too. Without a DNS name, the first is its common name.
    pub fn ips(mut self, ips: &[impl AsRef<str>]) -> Self {
        self.0.ips = owned(ips);
        if self.0.name.is_empty() {
            self.0.name = self.0.ips.first().cloned().unwrap_or_default();
        }
        self
    }

    /// With this common name.
    pub fn name(mut self, name: &str) -> Self {
        self.0.name = name.to_owned();
        self
    }

    /// With a key of this kind.
    pub fn algorithm(mut self, algorithm: Algorithm) -> Self {
        self.0.algorithm = Some(algorithm);
        self
    }

    /// Only for these ends of a connection. One that is only for clients needs no DNS name.
    pub fn usages(mut self, usages: &[Usage]) -> Self {
        self.0.usages = Some(usages.to_vec());
        self
    }

    /// Has the host make them. It keeps the key out of logs and recordings.
    pub fn issue(self) -> Result<Certificate, Error> {
        perform(Effect::Local(Local::Certificate(self.0)))
    }
}

/// What the first certificate of a text in PEM says, and whether any in the text `authorities` has signed it.
pub fn inspect(pem: &str, authorities: Option<&str>) -> Result<Contents, Error> {
    perform(Effect::Local(Local::Inspect(Inspection {
        cert: pem.to_owned(),
        authorities: authorities.map(str::to_owned),
    })))
}

fn owned(texts: &[impl AsRef<str>]) -> Vec<String> {
    texts.iter().map(|text| text.as_ref().to_owned()).collect()
}
