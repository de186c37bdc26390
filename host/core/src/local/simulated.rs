//! A clock for objects in memory, and randomness for sweeps and rehearsals. They give the same
//! answers in every run, so nothing that they make is fit for use.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rcgen::KeyPair;
use sha2::{Digest, Sha256};
use windlass_contract::answer::Answer;
use windlass_contract::error::EffectResult;
use windlass_contract::local::Local;
use windlass_contract::tls::Algorithm;

use crate::bounds::LONGEST;
use crate::local::pkcs8;
use crate::local::source::{self, Source};

/// 2030-01-01T00:00:00Z, which is later than the times in the objects of a dump.
const START: Duration = Duration::from_secs(1_893_456_000);

#[derive(Clone, Debug, Default)]
pub struct Simulated {
    /// When its clock starts, if not at [`START`].
    start: Option<SystemTime>,
    slept: Duration,
    /// Tells what is made now from what was made before, for the same request.
    serial: u64,
    is_serial_fixed: bool,
    /// How many names it has made. Two objects of one `generateName` must differ even under a fixed serial.
    names: u64,
}

/// The random bytes for one request.
struct Stream {
    now: SystemTime,
    state: [u8; 32],
}

impl Simulated {
    /// One whose texts and keys depend on nothing but the request and `serial`. Runs that ask in
    /// another order then make the same, so they can be compared.
    pub fn with_fixed_serial(serial: u64) -> Self {
        Self {
            serial,
            is_serial_fixed: true,
            ..Self::default()
        }
    }

    /// One for objects whose certificates were made by a real clock.
    pub fn starting_at(time: SystemTime) -> Self {
        Self {
            start: Some(time),
            ..Self::default()
        }
    }

    /// The same texts and keys, at the time of another.
    pub fn at_time_of(self, other: &Self) -> Self {
        Self {
            start: other.start,
            slept: other.slept,
            ..self
        }
    }

    /// The same clock with other texts and keys. Twice over, it gives the first again.
    pub fn with_other_serial(&self) -> Self {
        Self {
            serial: self.serial ^ 1,
            ..self.clone()
        }
    }

    /// The same, with its clock moved on.
    pub fn later_by(mut self, time: Duration) -> Self {
        self.slept += time;
        self
    }

    /// A pause takes no time, and moves the clock.
    pub fn answer(&mut self, local: &Local) -> EffectResult<Answer> {
        if let Local::Sleep { ms } = local {
            self.slept = (self.slept + Duration::from_millis(*ms)).min(LONGEST);
        }
        if !self.is_serial_fixed {
            self.serial += 1;
        }
        let mut stream = Stream {
            now: self.start.unwrap_or(UNIX_EPOCH + START) + self.slept,
            state: Sha256::digest(format!("{} {local}", self.serial)).into(),
        };
        if *local == Local::NameSuffix {
            self.names += 1;
            stream.state =
                Sha256::digest([&stream.state[..], &self.names.to_be_bytes()].concat()).into();
        }
        source::answer(local, &mut stream)
    }
}

impl Source for Stream {
    fn now(&self) -> SystemTime {
        self.now
    }

    fn random_bytes(&mut self) -> EffectResult<[u8; 32]> {
        self.state = Sha256::digest(self.state).into();
        Ok(self.state)
    }

    /// Ed25519 stands in for both: unlike P-256 it needs no randomness to sign, and unlike RSA no time to be made.
    fn new_key(&mut self, _: Algorithm) -> EffectResult<KeyPair> {
        let key = KeyPair::try_from(pkcs8::of_ed25519_seed(&self.random_bytes()?));
        Ok(key.expect("any 32 bytes are an Ed25519 key"))
    }
}
