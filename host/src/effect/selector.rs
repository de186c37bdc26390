//! Kubernetes label and field selectors. Both refuse a blank term, which the server would take for "everything".

use std::collections::BTreeSet;
use std::str::FromStr;

use serde_json::Value;

/// A label selector. The default matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels(Vec<(String, Demand)>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Demand {
    Exists,
    Missing,
    In(BTreeSet<String>),
    NotIn(BTreeSet<String>),
    Above(i64),
    Below(i64),
}

impl Labels {
    pub fn matches(&self, labels: &Value) -> bool {
        self.0.iter().all(|(key, demand)| demand.accepts(labels[key].as_str()))
    }

    /// Whether everything that this selects is selected by `wider` too, as far as single terms can tell.
    pub fn implies(&self, wider: &Self) -> bool {
        wider.0.iter().all(|(key, wanted)| {
            self.0.iter().filter(|(own, _)| own == key).any(|(_, demand)| match demand {
                Demand::In(values) => values.iter().all(|value| wanted.accepts(Some(value))),
                other => other == wanted,
            })
        })
    }
}

impl Demand {
    fn accepts(&self, value: Option<&str>) -> bool {
        let number = || value.and_then(|value| value.parse::<i64>().ok());
        match self {
            Self::Exists => value.is_some(),
            Self::Missing => value.is_none(),
            Self::In(values) => value.is_some_and(|value| values.contains(value)),
            Self::NotIn(values) => !value.is_some_and(|value| values.contains(value)),
            Self::Above(bound) => number().is_some_and(|number| number > *bound),
            Self::Below(bound) => number().is_some_and(|number| number < *bound),
        }
    }
}

impl FromStr for Labels {
    type Err = String;

    fn from_str(selector: &str) -> Result<Self, String> {
        let mut in_set = false;
        let terms = selector.split(|c| {
            in_set = c == '(' || (in_set && c != ')');
            c == ',' && !in_set
        });
        let parse = |term: &str| label_term(trim(term)).ok_or_else(|| format!("{term:?} is no label selector term"));
        terms.map(parse).collect::<Result<_, _>>().map(Self)
    }
}

fn label_term(term: &str) -> Option<(String, Demand)> {
    let values = |list: &str| {
        let values = list.split(',').map(trim).map(|value| is_label_value(value).then(|| value.to_owned()));
        values.collect::<Option<BTreeSet<_>>>()
    };
    let set = |rest: &str| values(trim(rest).strip_prefix('(')?.strip_suffix(')')?);
    let (key, demand) = if let Some(key) = term.strip_prefix('!') {
        (trim(key), Demand::Missing)
    } else {
        let (key, rest) = term.split_at(term.find([' ', '\t', '=', '!', '<', '>']).unwrap_or(term.len()));
        let rest = trim(rest);
        let operator = ["==", "!=", "=", ">", "<", "notin", "in"].into_iter().find(|sign| rest.starts_with(sign));
        let operand = trim(&rest[operator.map_or(0, str::len)..]);
        let demand = match operator {
            None => rest.is_empty().then_some(Demand::Exists)?,
            Some("!=") => Demand::NotIn(values(operand)?),
            Some(">") => Demand::Above(operand.parse().ok()?),
            Some("<") => Demand::Below(operand.parse().ok()?),
            Some("in") => Demand::In(set(operand)?),
            Some("notin") => Demand::NotIn(set(operand)?),
            Some(_) => Demand::In(values(operand)?),
        };
        (key, demand)
    };
    is_label_key(key).then(|| (key.to_owned(), demand))
}

fn trim(text: &str) -> &str {
    text.trim_matches([' ', '\t', '\r', '\n'])
}

pub fn is_label_key(key: &str) -> bool {
    let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
    !name.is_empty() && is_label_value(name) && prefix.is_none_or(super::validate::is_subdomain)
}

pub fn is_label_value(value: &str) -> bool {
    let inner = ['-', '_', '.'];
    value.len() <= 63
        && value.chars().all(|c| c.is_ascii_alphanumeric() || inner.contains(&c))
        && value.trim_matches(inner) == value
}

/// A field selector: each term is a dotted path, whether it must equal or differ, and a value.
#[derive(Clone, Debug, Default)]
pub struct Fields(Vec<(String, bool, String)>);

impl Fields {
    /// The term that selects one name, whatever the name holds.
    pub fn named(name: &str) -> String {
        format!("metadata.name={}", name.replace('\\', "\\\\").replace(',', "\\,").replace('=', "\\="))
    }

    pub fn matches(&self, object: &Value) -> bool {
        self.0.iter().all(|(path, equal, wanted)| {
            let found = match path.split('.').fold(object, |value, key| &value[key]) {
                Value::Null => String::new(),
                Value::String(text) => text.clone(),
                other => other.to_string(),
            };
            (found == *wanted) == *equal
        })
    }
}

impl FromStr for Fields {
    type Err = String;

    fn from_str(selector: &str) -> Result<Self, String> {
        let mut escaped = false;
        let terms = selector.split(|c| {
            let splits = c == ',' && !escaped;
            escaped = c == '\\' && !escaped;
            splits
        });
        let parse = |term: &str| field_term(term).ok_or_else(|| format!("{term:?} is no field selector term"));
        terms.map(parse).collect::<Result<_, _>>().map(Self)
    }
}

fn field_term(term: &str) -> Option<(String, bool, String)> {
    let (path, rest) = term.split_once('=')?;
    let (path, equal, rest) = match path.strip_suffix('!') {
        Some(path) => (path, false, rest),
        None => (path, true, rest.strip_prefix('=').unwrap_or(rest)),
    };
    let (mut value, mut chars) = (String::new(), rest.chars());
    while let Some(c) = chars.next() {
        value.push(match c {
            '\\' => chars.next().filter(|c| matches!(c, '\\' | ',' | '='))?,
            '=' => return None,
            c => c,
        });
    }
    (!trim(path).is_empty()).then(|| (trim(path).to_owned(), equal, value))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn labels(selector: &str) -> Labels {
        selector.parse().unwrap()
    }

    #[test]
    fn every_operator_selects_as_in_kubernetes() {
        let object = json!({"a.io/app": "web", "n": "5", "empty": ""});
        for selector in ["a.io/app=web", "a.io/app == web", "x!=y", "n in (4, 5),!x", "n notin (1)", "n>4", "empty="] {
            assert!(labels(selector).matches(&object), "{selector}");
        }
        for selector in ["a.io/app=db", "n!=5", "x in (a)", "n notin (5,6)", "n<5", "x", "!n", "x="] {
            assert!(!labels(selector).matches(&object), "{selector}");
        }
    }

    #[test]
    fn blank_and_malformed_terms_are_refused() {
        for selector in ["", " ", "a=b,", ",a", "a=b c", "a in b", "=b", "a=b\\,c=d", "a in (b", "a=(b,c)", "a/b/c"] {
            assert!(selector.parse::<Labels>().is_err(), "{selector:?}");
        }
        for selector in ["", "a", "=b", "a=b,", "a=b=c", "a=\\x"] {
            assert!(selector.parse::<Fields>().is_err(), "{selector:?}");
        }
    }

    #[test]
    fn only_a_narrower_selector_implies_a_wider_one() {
        assert!(labels("a=1,b=2").implies(&labels("a in (1,3)")));
        assert!(labels("a=1").implies(&labels("a")));
        assert!(!labels("a in (1,2)").implies(&labels("a=1")));
        assert!(!labels("b=1").implies(&labels("a=1")));
        assert!(!Labels::default().implies(&labels("a")));
    }

    #[test]
    fn a_name_stays_one_term() {
        let name = r"a,metadata.namespace=b\";
        let fields: Fields = Fields::named(name).parse().unwrap();
        assert!(fields.matches(&json!({"metadata": {"name": name}})));
        assert!(!fields.matches(&json!({"metadata": {"name": "a", "namespace": "b"}})));
    }
}
