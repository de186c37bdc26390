//! The system's clock and its secure source of randomness.

use std::time::SystemTime;

use rcgen::KeyPair;
use ring::rand::{SecureRandom, SystemRandom};
use windlass_contract::answer::Answer;
use windlass_contract::error::{EffectError, EffectResult, Reason};
use windlass_contract::local::Local;

use crate::local::source::{self, Source};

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
        SystemRandom::new()
            .fill(&mut bytes)
            .map_err(|_| no_randomness())?;
        Ok(bytes)
    }

    /// Every TLS library takes P-256.
    fn new_key(&mut self) -> EffectResult<KeyPair> {
        KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).map_err(|_| no_randomness())
    }
}

fn no_randomness() -> EffectError {
    Reason::Unavailable.because("the system's source of randomness has failed")
}
