//! The system's clock and its secure source of randomness.

use std::time::SystemTime;

use rcgen::KeyPair;
use ring::rand::{SecureRandom, SystemRandom};
use windlass_contract::answer::Answer;
use windlass_contract::error::{EffectError, EffectResult, Reason};
use windlass_contract::local::Local;
use windlass_contract::tls::Algorithm;

use crate::local::source::{self, Source};
use crate::local::{pkcs8, rsa};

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
        fill(&mut bytes)?;
        Ok(bytes)
    }

    fn new_key(&mut self, algorithm: Algorithm) -> EffectResult<KeyPair> {
        let key = match algorithm {
            // Every TLS library takes P-256.
            Algorithm::Ecdsa => KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256),
            Algorithm::Rsa => KeyPair::try_from(pkcs8::of_rsa(&rsa::generate(fill)?)),
        };
        key.map_err(|error| Reason::Unavailable.because(format_args!("no key was made: {error}")))
    }
}

fn fill(bytes: &mut [u8]) -> EffectResult<()> {
    SystemRandom::new().fill(bytes).map_err(|_| no_randomness())
}

fn no_randomness() -> EffectError {
    Reason::Unavailable.because("the system's source of randomness has failed")
}
