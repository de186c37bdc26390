//! Making an RSA key, as FIPS 186-5 does from probable primes. `ring` checks one and signs with it, but makes none.

use num_bigint::BigUint;
use num_integer::Integer;
use windlass_contract::error::EffectResult;

const PRIME_BITS: u64 = 1024;
const EXPONENT: u32 = 65_537;
/// Five rounds of Miller-Rabin pass a random composite of this size less than once in 2^112 times.
const ROUNDS: usize = 8;
/// Dividing by the odd numbers below this is far cheaper than a round, and rules out most candidates.
const SMALL_FACTORS: u32 = 2000;

/// Fills a buffer from a secure source.
pub type Fill = fn(&mut [u8]) -> EffectResult<()>;

/// A key of 2,048 bits, as the `RSAPrivateKey` of RFC 8017.
pub fn generate(fill: Fill) -> EffectResult<Vec<u8>> {
    let e = BigUint::from(EXPONENT);
    loop {
        let (one, other) = (prime(fill)?, prime(fill)?);
        let (p, q) = if one > other {
            (one, other)
        } else {
            (other, one)
        };
        let (below_p, below_q) = (&p - 1u32, &q - 1u32);
        let (Some(d), Some(coefficient)) = (e.modinv(&below_p.lcm(&below_q)), q.modinv(&p)) else {
            continue;
        };
        // Primes that lie close together, or a small `d`, would give the key away.
        if (&p - &q).bits() <= PRIME_BITS - 100 || d.bits() <= PRIME_BITS {
            continue;
        }
        let (n, d_for_p, d_for_q) = (&p * &q, &d % below_p, &d % below_q);
        let numbers = [n, e, d, p, q, d_for_p, d_for_q, coefficient];
        return Ok(yasna::construct_der(|key| {
            key.write_sequence(|key| {
                key.next().write_u8(0);
                for number in &numbers {
                    key.next().write_bigint_bytes(&number.to_bytes_be(), true);
                }
            });
        }));
    }
}

fn prime(fill: Fill) -> EffectResult<BigUint> {
    loop {
        let mut candidate = random(fill)?;
        // With the two highest bits set, a product has all of its bits.
        for bit in [0, PRIME_BITS - 2, PRIME_BITS - 1] {
            candidate.set_bit(bit, true);
        }
        let divides = |factor: u32| &candidate % factor == BigUint::ZERO;
        if !(3..SMALL_FACTORS).step_by(2).any(divides) && is_probably_prime(&candidate, fill)? {
            return Ok(candidate);
        }
    }
}

/// The test of Miller and Rabin, for an odd number above 3.
fn is_probably_prime(number: &BigUint, fill: Fill) -> EffectResult<bool> {
    let (one, minus_one) = (BigUint::from(1u32), number - 1u32);
    let halvings = minus_one.trailing_zeros().unwrap_or_default();
    let odd_part = &minus_one >> halvings;
    for _ in 0..ROUNDS {
        let base = random(fill)? % (number - 3u32) + 2u32;
        let first = base.modpow(&odd_part, number);
        let is_one = first == one;
        let squares = std::iter::successors(Some(first), |power| Some(power * power % number));
        if !is_one
            && !squares
                .take(halvings as usize)
                .any(|power| power == minus_one)
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn random(fill: Fill) -> EffectResult<BigUint> {
    let mut bytes = [0; PRIME_BITS as usize / 8];
    fill(&mut bytes)?;
    Ok(BigUint::from_bytes_be(&bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prime_passes_and_a_number_that_fools_fermats_test_does_not() {
        let fill: Fill = |bytes| {
            bytes.fill(47);
            Ok(())
        };
        let passes = |number: BigUint| is_probably_prime(&number, fill).unwrap();
        let mersenne = |exponent: u32| (BigUint::from(1u32) << exponent) - 1u32;
        assert!(passes(mersenne(521)) && passes(65_537u32.into()));
        assert!(!passes(mersenne(523)));
        // The Carmichael number 211 * 421 * 631.
        assert!(!passes(56_052_361u32.into()));
    }
}
