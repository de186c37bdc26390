//! Answering a local effect from a clock and a source of randomness, whether real or simulated.

use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rcgen::KeyPair;
use windlass_contract::answer::Answer;
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::local::{Local, Time};
use windlass_contract::tls::Algorithm;

use crate::local::certificate;
use crate::local::inspect::inspect;

const LETTERS_AND_DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
/// The apiserver's own, which spells no word.
const FOR_NAMES: &str = "bcdfghjklmnpqrstvwxz2456789";

pub trait Source {
    fn now(&self) -> SystemTime;

    fn random_bytes(&mut self) -> EffectResult<[u8; 32]>;

    fn new_key(&mut self, algorithm: Algorithm) -> EffectResult<KeyPair>;
}

/// A pause is the caller's to make, before it asks for the answer.
pub fn answer(local: &Local, source: &mut impl Source) -> EffectResult<Answer> {
    match local {
        Local::Now | Local::Sleep { .. } => Ok(Answer::Time(time(source.now()))),
        Local::RandomText { length, alphabet } => {
            let alphabet = alphabet.as_deref().unwrap_or(LETTERS_AND_DIGITS);
            random_text(*length, alphabet, source).map(Answer::Text)
        }
        Local::RandomBytes { length } => random_base64(*length, source).map(Answer::Text),
        Local::NameSuffix => random_text(5, FOR_NAMES, source).map(Answer::Text),
        Local::Certificate(request) => {
            let key = source.new_key(request.algorithm.unwrap_or_default())?;
            certificate::issue(request, &key, source.now()).map(Answer::Certificate)
        }
        Local::Inspect(request) => inspect(request)
            .map(Answer::Contents)
            .map_err(|cause| Reason::Invalid.because(cause)),
    }
}

fn time(now: SystemTime) -> Time {
    let since_1970 = now.duration_since(UNIX_EPOCH).unwrap_or_default();
    let text = humantime::format_rfc3339_seconds(UNIX_EPOCH + since_1970);
    Time::new(text.to_string(), since_1970.as_millis() as u64)
}

fn random_text(length: usize, alphabet: &str, source: &mut impl Source) -> EffectResult<String> {
    let mut characters = Vec::new();
    for character in alphabet.chars() {
        if !characters.contains(&character) {
            characters.push(character);
        }
    }
    let spare_bits = u8::BITS - characters.len().next_power_of_two().ilog2();
    let mut drawn = Vec::new();
    while drawn.len() < length {
        // Bits that name no character are dropped. A remainder would favour some characters.
        for byte in source.random_bytes()? {
            drawn.extend(characters.get(usize::from(byte) >> spare_bits).copied());
        }
    }
    Ok(drawn[..length].iter().collect())
}

fn random_base64(length: usize, source: &mut impl Source) -> EffectResult<String> {
    let mut bytes = Vec::new();
    while bytes.len() < length {
        bytes.extend(source.random_bytes()?);
    }
    Ok(BASE64_STANDARD.encode(&bytes[..length]))
}
