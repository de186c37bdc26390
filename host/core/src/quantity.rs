//! Kubernetes' quantities, such as `500m` and `1Gi`.

use serde_json::Value;

/// A quantity in thousandths, so that `0.5` and `500m` are alike.
pub fn thousandths(quantity: &Value) -> Option<f64> {
    let Some(text) = quantity.as_str() else {
        return Some((quantity.as_f64()? * 1000.0).round());
    };
    let number = text.trim_end_matches(char::is_alphabetic);
    let suffix = &text[number.len()..];
    let power = |suffixes: [&str; 7]| suffixes.iter().position(|it| *it == suffix);
    let thousandths = match power(["m", "", "k", "M", "G", "T", "P"]) {
        Some(power) => 1000_f64.powi(power as i32),
        None => {
            let power = power(["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"])?;
            1000.0 * 1024_f64.powi(power as i32)
        }
    };
    Some((number.parse::<f64>().ok()? * thousandths).round())
}
