//! Kubernetes label and field selectors. Both refuse a blank term, which the server would take for "everything".

use std::collections::BTreeSet;
use std::str::FromStr;

use serde_json::Value;

use crate::json::is_digits;
use crate::names::{is_label_key, is_label_value};

/// A label selector. The default matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LabelSelector(Vec<LabelTerm>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct LabelTerm {
    key: String,
    demand: Demand,
}

/// What a term asks of its label.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Demand {
    Exists,
    Missing,
    Equals(String),
    Differs(String),
    In(BTreeSet<String>),
    NotIn(BTreeSet<String>),
    Above(i64),
    Below(i64),
}

impl LabelSelector {
    /// Whether a map of labels passes every term.
    pub fn matches(&self, labels: &Value) -> bool {
        self.0
            .iter()
            .all(|term| term.demand.accepts(labels[&term.key].as_str()))
    }

    /// Whether everything that this selects is selected by `wider` too, as far as single terms can tell.
    pub fn implies(&self, wider: &Self) -> bool {
        let is_implied = |wide: &LabelTerm| {
            self.0
                .iter()
                .any(|own| own.key == wide.key && own.demand.implies(&wide.demand))
        };
        wider.0.iter().all(is_implied)
    }

    /// Whether a term is met only by objects that have this label.
    pub fn requires(&self, key: &str) -> bool {
        self.0
            .iter()
            .any(|term| term.key == key && !term.demand.accepts(None))
    }

    /// Whether a term names this value of a label as one that it takes.
    pub fn asks_for(&self, key: &str, value: &str) -> bool {
        let mut demands = self
            .0
            .iter()
            .filter(|term| term.key == key)
            .map(|term| &term.demand);
        demands.any(|demand| {
            matches!(demand, Demand::Equals(_) | Demand::In(_)) && demand.accepts(Some(value))
        })
    }

    /// Whether the set of an `in` or a `notin` has a blank value, as in `a notin ()`.
    pub fn has_blank_in_a_set(&self) -> bool {
        self.0.iter().any(
            |term| matches!(&term.demand, Demand::In(set) | Demand::NotIn(set) if set.contains("")),
        )
    }
}

impl Demand {
    fn accepts(&self, value: Option<&str>) -> bool {
        let number = || value.and_then(|value| value.parse::<i64>().ok());
        match self {
            Self::Exists => value.is_some(),
            Self::Missing => value.is_none(),
            Self::Equals(wanted) => value == Some(wanted),
            Self::Differs(unwanted) => value != Some(unwanted),
            Self::In(values) => value.is_some_and(|value| values.contains(value)),
            Self::NotIn(values) => !value.is_some_and(|value| values.contains(value)),
            Self::Above(bound) => number().is_some_and(|number| number > *bound),
            Self::Below(bound) => number().is_some_and(|number| number < *bound),
        }
    }

    fn implies(&self, wider: &Self) -> bool {
        match (self, wider) {
            (Self::Equals(value), _) => wider.accepts(Some(value)),
            (Self::In(values), _) => values.iter().all(|value| wider.accepts(Some(value))),
            (_, Self::Differs(value)) => self.excludes(value),
            (_, Self::NotIn(values)) => values.iter().all(|value| self.excludes(value)),
            _ => self == wider,
        }
    }

    fn excludes(&self, value: &str) -> bool {
        !self.accepts(Some(value))
    }
}

impl FromStr for LabelSelector {
    type Err = String;

    fn from_str(selector: &str) -> Result<Self, String> {
        let mut in_set = false;
        let texts = selector.split(|c| {
            in_set = c == '(' || (in_set && c != ')');
            c == ',' && !in_set
        });
        let parse = |text: &str| {
            label_term(text.trim_ascii())
                .ok_or_else(|| format!("{text:?} is no label selector term"))
        };
        texts.map(parse).collect::<Result<_, _>>().map(Self)
    }
}

fn label_term(text: &str) -> Option<LabelTerm> {
    let (key, demand) = match text.strip_prefix('!') {
        Some(key) => (key.trim_ascii(), Demand::Missing),
        None => {
            let key_ends = text
                .find([' ', '\t', '=', '!', '<', '>'])
                .unwrap_or(text.len());
            let (key, rest) = text.split_at(key_ends);
            (key, demand(rest.trim_ascii())?)
        }
    };
    is_label_key(key).then(|| LabelTerm {
        key: key.to_owned(),
        demand,
    })
}

/// Reads what follows a label's key: nothing, or an operator and its operand.
fn demand(text: &str) -> Option<Demand> {
    if text.is_empty() {
        return Some(Demand::Exists);
    }
    let operator = ["==", "!=", "=", ">", "<", "notin", "in"]
        .into_iter()
        .find(|sign| text.starts_with(sign))?;
    let operand = text[operator.len()..].trim_ascii();
    match operator {
        "!=" => label_value(operand).map(Demand::Differs),
        ">" => number(operand).map(Demand::Above),
        "<" => number(operand).map(Demand::Below),
        "in" => set(operand).map(Demand::In),
        "notin" => set(operand).map(Demand::NotIn),
        _ => label_value(operand).map(Demand::Equals),
    }
}

fn label_value(text: &str) -> Option<String> {
    is_label_value(text).then(|| text.to_owned())
}

fn number(text: &str) -> Option<i64> {
    if is_digits(text) {
        text.parse().ok()
    } else {
        None
    }
}

fn set(text: &str) -> Option<BTreeSet<String>> {
    let values = text.strip_prefix('(')?.strip_suffix(')')?;
    values
        .split(',')
        .map(|value| label_value(value.trim_ascii()))
        .collect()
}

/// A field selector. The default matches everything.
#[derive(Clone, Debug, Default)]
pub struct FieldSelector(Vec<FieldTerm>);

#[derive(Clone, Debug)]
struct FieldTerm {
    /// Keys with dots between them.
    path: String,
    /// Whether the field must equal the value, or differ from it.
    must_equal: bool,
    value: String,
}

impl FieldSelector {
    /// The term that selects one name, whatever characters the name holds.
    pub fn term_for_name(name: &str) -> String {
        format!(
            "metadata.name={}",
            name.replace('\\', "\\\\")
                .replace(',', "\\,")
                .replace('=', "\\=")
        )
    }

    /// Whether an object passes every term. A missing field is empty.
    pub fn matches(&self, object: &Value) -> bool {
        self.matches_by(
            |path| match path.split('.').fold(object, |value, key| &value[key]) {
                Value::Null => String::new(),
                Value::String(text) => text.clone(),
                other => other.to_string(),
            },
        )
    }

    /// Whether every term holds, given the value of each label.
    pub fn matches_by(&self, value_of: impl Fn(&str) -> String) -> bool {
        self.0
            .iter()
            .all(|term| (value_of(&term.path) == term.value) == term.must_equal)
    }

    /// Whether a term says that a field must have this value.
    pub fn asks_for(&self, path: &str, value: &str) -> bool {
        self.0
            .iter()
            .any(|term| term.must_equal && term.path == path && term.value == value)
    }

    /// What each term selects by, such as `metadata.name`.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|term| term.path.as_str())
    }
}

impl FromStr for FieldSelector {
    type Err = String;

    fn from_str(selector: &str) -> Result<Self, String> {
        let mut escaped = false;
        let texts = selector.split(|c| {
            let splits = c == ',' && !escaped;
            escaped = c == '\\' && !escaped;
            splits
        });
        let parse = |text: &str| {
            field_term(text).ok_or_else(|| format!("{text:?} is no field selector term"))
        };
        texts.map(parse).collect::<Result<_, _>>().map(Self)
    }
}

fn field_term(text: &str) -> Option<FieldTerm> {
    let (before, after) = text.split_once('=')?;
    let (path, must_equal, escaped) = match before.strip_suffix('!') {
        Some(path) => (path, false, after),
        None => (before, true, after.strip_prefix('=').unwrap_or(after)),
    };
    if path.is_empty()
        || !path
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
    {
        return None;
    }
    Some(FieldTerm {
        path: path.to_owned(),
        must_equal,
        value: unescape(escaped)?,
    })
}

/// `None` for a bare `=`, or a backslash before anything but the three characters that need one.
fn unescape(text: &str) -> Option<String> {
    let mut plain = String::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => plain.push(chars.next().filter(|c| matches!(c, '\\' | ',' | '='))?),
            '=' => return None,
            c => plain.push(c),
        }
    }
    Some(plain)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn labels(selector: &str) -> LabelSelector {
        selector.parse().unwrap()
    }

    #[test]
    fn every_operator_selects_as_in_kubernetes() {
        let object = json!({"a.io/app": "web", "n": "5", "empty": ""});
        for selector in [
            "a.io/app=web",
            "a.io/app == web",
            "x!=y",
            "n in (4, 5),!x",
            "n notin (1)",
            "n>4",
            "empty=",
        ] {
            assert!(labels(selector).matches(&object), "{selector}");
        }
        for selector in [
            "a.io/app=db",
            "n!=5",
            "x in (a)",
            "n notin (5,6)",
            "n<5",
            "x",
            "!n",
            "x=",
        ] {
            assert!(!labels(selector).matches(&object), "{selector}");
        }
    }

    #[test]
    fn blank_and_malformed_terms_are_refused() {
        for selector in [
            "",
            " ",
            "a=b,",
            ",a",
            "a=b c",
            "a in b",
            "=b",
            "a=b\\,c=d",
            "a in (b",
            "a=(b,c)",
            "a/b/c",
        ] {
            assert!(selector.parse::<LabelSelector>().is_err(), "{selector:?}");
        }
        for selector in ["", "a", "=b", "a=b,", "a=b=c", "a=\\x"] {
            assert!(selector.parse::<FieldSelector>().is_err(), "{selector:?}");
        }
    }

    #[test]
    fn only_a_narrower_selector_implies_a_wider_one() {
        assert!(labels("a=1,b=2").implies(&labels("a in (1,3)")));
        assert!(labels("a=1").implies(&labels("a")));
        assert!(!labels("a in (1,2)").implies(&labels("a=1")));
        assert!(!labels("b=1").implies(&labels("a=1")));
        assert!(!LabelSelector::default().implies(&labels("a")));
    }

    #[test]
    fn a_name_stays_one_term() {
        let name = r"a,metadata.namespace=b\";
        let fields: FieldSelector = FieldSelector::term_for_name(name).parse().unwrap();
        assert!(fields.matches(&json!({"metadata": {"name": name}})));
        assert!(!fields.matches(&json!({"metadata": {"name": "a", "namespace": "b"}})));
    }
}
