//! What Kubernetes accepts as names and selectors.

/// A rule for a string, and the words for it.
pub struct Syntax {
    accepts: fn(&str) -> bool,
    expected: &'static str,
}

impl Syntax {
    /// The complaint does not repeat the text.
    pub fn check(&self, text: &str) -> Result<(), String> {
        if (self.accepts)(text) { Ok(()) } else { Err(format!("must be {}", self.expected)) }
    }
}

pub const RESOURCE: Syntax =
    Syntax { accepts: is_subdomain, expected: "`plural.group` in lower case, or `plural` for the core group" };

pub const API_VERSION: Syntax = Syntax {
    accepts: |text| is_qualified(text, is_dns_label),
    expected: "`group/version`, or `version` for the core group",
};

pub const KIND: Syntax = Syntax {
    accepts: |text| is_dns_label(&text.to_ascii_lowercase()),
    expected: "the name of a kind, such as `ConfigMap`",
};

pub const NAMESPACE: Syntax =
    Syntax { accepts: is_dns_label, expected: "a namespace: at most 63 lower-case letters, digits and inner dashes" };

pub const NAME: Syntax = Syntax {
    accepts: |text| !matches!(text.trim(), "" | "." | "..") && !text.contains(['/', '%']),
    expected: "a name that holds no `/` or `%`, and is not `.` or `..`",
};

pub const LABEL_SELECTOR: Syntax = Syntax {
    accepts: |text| label_terms(text).all(is_label_term),
    expected: "a label selector with no blank term, such as `app=shop,tier in (web,db),!legacy`",
};

pub const FIELD_SELECTOR: Syntax = Syntax {
    accepts: |text| without_escapes(text).is_some_and(|text| text.split(',').all(is_field_term)),
    expected: "a field selector with no blank term, such as `status.phase!=Running,spec.nodeName=a`",
};

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Letters and digits, at most 63, with the given punctuation allowed on the inside.
fn is_word(text: &str, punctuation: &[char]) -> bool {
    (1..=63).contains(&text.len())
        && text.trim_matches(punctuation) == text
        && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(&c))
}

fn is_dns_label(text: &str) -> bool {
    is_word(text, &['-']) && !text.contains(|c: char| c.is_ascii_uppercase())
}

fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_label)
}

/// A name, perhaps after a subdomain and a slash.
fn is_qualified(text: &str, is_name: fn(&str) -> bool) -> bool {
    text.split_once('/').map_or_else(|| is_name(text), |(prefix, name)| is_subdomain(prefix) && is_name(name))
}

fn is_label_word(text: &str) -> bool {
    is_word(text, &['-', '_', '.'])
}

/// Splits at the commas that are not in a set's parentheses.
fn label_terms(selector: &str) -> impl Iterator<Item = &str> {
    let mut in_set = false;
    selector.split(move |c| {
        in_set = c == '(' || in_set && c != ')';
        c == ',' && !in_set
    })
}

fn is_label_term(term: &str) -> bool {
    let term = term.trim_ascii();
    if let Some(key) = term.strip_prefix('!') {
        return is_qualified(key.trim_ascii(), is_label_word);
    }
    let key_ends = term.find(|c: char| c.is_ascii_whitespace() || "=!<>".contains(c)).unwrap_or(term.len());
    let (key, requirement) = term.split_at(key_ends);
    is_qualified(key, is_label_word) && is_requirement(requirement.trim_ascii())
}

/// What follows a label's key: nothing, or an operator and its operand.
fn is_requirement(text: &str) -> bool {
    let after = |operators: &[&str]| operators.iter().find_map(|op| text.strip_prefix(op)).map(str::trim_ascii);
    if let Some(value) = after(&["==", "!=", "="]) {
        value.is_empty() || is_label_word(value)
    } else if let Some(number) = after(&["<", ">"]) {
        is_digits(number) && number.parse::<i64>().is_ok()
    } else if let Some(set) = after(&["in", "notin"]) {
        let values = set.strip_prefix('(').and_then(|set| set.strip_suffix(')'));
        values.is_some_and(|values| values.split(',').map(str::trim_ascii).all(is_label_word))
    } else {
        text.is_empty()
    }
}

/// The field selector with a neutral character for each escaped one, unless an escape is wrong.
fn without_escapes(selector: &str) -> Option<String> {
    let plain = selector.replace(r"\\", "?").replace(r"\,", "?").replace(r"\=", "?");
    (!plain.contains('\\')).then_some(plain)
}

fn is_field_term(term: &str) -> bool {
    let Some((field, value)) = ["!=", "==", "="].iter().find_map(|op| term.split_once(op)) else { return false };
    !field.is_empty() && field.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)) && !value.contains('=')
}
