//! The system's clock and its secure source of randomness.

use std::error::Error;
use std::time::SystemTime;

use getrandom::SysRng;
use rcgen::KeyPair;
use rsa::pkcs8::EncodePrivateKey;
use windlass_contract::answer::Answer;
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::local::Local;
use windlass_contract::tls::Algorithm;

use crate::local::source::{self, Source};

const RSA_BITS: usize = 2048;

struct System;

/// A pause is the caller's to make, before it asks for the answer.
pub fn answer(local: &Local) -> EffectResult<Answer> {
    source::answer(local, &mut System)
}

impl Source for System {
    fn now(&self) -> SystemTime {
        SystemTime::now()
    }

    fn random_bytes(&mut self) -> EffectResult<[u8; 32]> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(|error| {
            Reason::Unavailable.because(format_args!("the system gives no randomness: {error}"))
        })?;
        Ok(bytes)
    }

    fn new_key(&mut self, algorithm: Algorithm) -> EffectResult<KeyPair> {
        new_key(algorithm)
            .map_err(|error| Reason::Unavailable.because(format_args!("no key was made: {error}")))
    }
}

fn new_key(algorithm: Algorithm) -> Result<KeyPair, Box<dyn Error>> {
    match algorithm {
        // Every TLS library takes P-256.
        Algorithm::Ecdsa => Ok(KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?),
        // The signing library reads an RSA key, but makes none.
        Algorithm::Rsa => {
            let key = rsa::PrivateKey::new(&mut SysRng, RSA_BITS)?;
            Ok(KeyPair::try_from(key.to_pkcs8_der()?.as_bytes())?)
        }
    }
}
