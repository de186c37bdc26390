//! Reading the formats of `%` and `format`.

/// The letter of each conversion of a `%` format that takes an argument.
pub fn conversions(format: &str) -> impl Iterator<Item = char> {
    let mut characters = format.chars();
    std::iter::from_fn(move || {
        characters.find(|character| *character == '%')?;
        characters.next()
    })
    .filter(|letter| *letter != '%')
}

/// Whether a field has a width or a precision, as in Python's `{:02d}`. Starlark would take that for a name.
pub fn has_specifier(format: &str) -> bool {
    let unescaped = format.replace("{{", "");
    let mut fields = unescaped.split('{').skip(1);
    fields.any(|rest| {
        rest.split_once('}')
            .is_some_and(|(field, _)| field.contains(':'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_doubled_percent_sign_takes_no_argument() {
        assert_eq!(String::from_iter(conversions("%s is 5%%d, %d%r%")), "sdr");
    }

    #[test]
    fn only_a_colon_within_a_field_is_a_specifier() {
        assert!(has_specifier("a-{:02d}") && has_specifier("{{{size:.1f}}}"));
        assert!(!has_specifier("{}: {a!r}") && !has_specifier("{{\"a\": {}}}"));
    }
}
