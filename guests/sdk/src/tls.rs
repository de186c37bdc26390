//! Keys and certificates. A task that makes them [`requires`](crate::Needs::requires)
//! [`feature::LOCAL`](crate::feature).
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
pub use windlass_contract::tls::Certificate;
use windlass_contract::tls::CertificateRequest;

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
        })
    }

    /// Valid for so many days, and not for 3,650.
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

    /// Has the host make them. It keeps the key out of logs and recordings.
    pub fn issue(self) -> Result<Certificate, Error> {
        perform(Effect::Local(Local::Certificate(self.0)))
    }
}

fn owned(texts: &[impl AsRef<str>]) -> Vec<String> {
    texts.iter().map(|text| text.as_ref().to_owned()).collect()
}
