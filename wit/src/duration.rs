//! The one grammar of a duration, for flags, hook files, steps and scripts. The template library has its twin,
//! `windlass/seconds`, and a test holds the two together.

use std::fmt::{self, Display};
use std::time::Duration;

use crate::json::is_digits;

/// Each unit, with its length in milliseconds.
const UNITS: [(&str, f64); 5] = [
    ("ms", 1.0),
    ("s", 1_000.0),
    ("m", 60_000.0),
    ("h", 3_600_000.0),
    ("d", 86_400_000.0),
];

/// The longest duration, in milliseconds: 100 years.
const LONGEST: f64 = 36_500.0 * 86_400_000.0;

/// Why a text is not the duration that was asked for. It reads on from the name of what holds the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DurationError {
    /// It does not follow the grammar.
    Malformed,
    /// It is to bound something, and is zero.
    Zero,
}

/// Reads numbers that each have a unit, as Helm and kubectl do: `90s`, `1m30s`, `1.5h`, `500ms`. `d` is a day.
///
/// ```
/// use windlass_contract::duration;
///
/// assert_eq!(duration::parse("1m30s")?.as_secs(), 90);
/// # Ok::<(), duration::DurationError>(())
/// ```
pub fn parse(text: &str) -> Result<Duration, DurationError> {
    let is_of_number = |c: char| c.is_ascii_digit() || c == '.';
    let mut milliseconds = 0.0;
    let mut rest = text;
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !is_of_number(c)).unwrap_or(0));
        let (unit, after) = after.split_at(after.find(is_of_number).unwrap_or(after.len()));
        milliseconds += length_of(number, unit).ok_or(DurationError::Malformed)?;
        rest = after;
        if rest.is_empty() {
            break;
        }
    }
    if milliseconds > LONGEST {
        return Err(DurationError::Malformed);
    }
    Ok(Duration::from_millis(milliseconds.round() as u64))
}

/// As [`parse`], for a timeout. Helm and kubectl take zero to mean "for ever", and nothing waits without a bound.
pub fn parse_bound(text: &str) -> Result<Duration, DurationError> {
    match parse(text)? {
        Duration::ZERO => Err(DurationError::Zero),
        bound => Ok(bound),
    }
}

fn length_of(number: &str, unit: &str) -> Option<f64> {
    let (_, length) = UNITS.iter().find(|(name, _)| *name == unit)?;
    let count: f64 = number.parse().ok()?;
    number.split('.').all(is_digits).then_some(count * length)
}

impl Display for DurationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Malformed => "must be a duration, such as 90s, 5m or 1h30m",
            Self::Zero => "must be above zero, since nothing waits without a bound",
        })
    }
}

impl std::error::Error for DurationError {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_is_numbers_with_units() {
        for (text, milliseconds) in [
            ("0s", 0),
            ("500ms", 500),
            ("1m30s", 90_000),
            ("1.5h", 5_400_000),
            ("2d1ms", 172_800_001),
        ] {
            assert_eq!(parse(text), Ok(Duration::from_millis(milliseconds)));
        }
        for text in [
            "", "5", "m", "1m30", "-1s", "1 s", "1.s", "1.2.3s", "1w", "36501d",
        ] {
            assert_eq!(parse(text), Err(DurationError::Malformed), "{text}");
        }
        assert_eq!(parse_bound("0m"), Err(DurationError::Zero));
    }
}
