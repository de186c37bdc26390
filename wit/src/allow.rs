//! The `allow` list of a hook file: rules as a chart's author writes them.
//!
//! A null or an empty value is what an unset chart value leaves, so it is an error, and never means "all".

use serde_json::{Map, Value};

use crate::names::{is_namespace, is_object_name, is_subdomain};
use crate::rule::{Rule, Verb};
use crate::scope::Subresource;
use crate::slips;

const KEYS: [&str; 9] = [
    "resource",
    "verbs",
    "name",
    "namespace",
    "clusterWide",
    "subresource",
    "selector",
    "fields",
    "optional",
];

/// The RBAC verbs that no effect uses. A rule may have them, since applying a Role takes `escalate`.
const ONLY_IN_RBAC: [&str; 4] = ["update", "deletecollection", "escalate", "bind"];

const ALL_VERBS: [Verb; 6] = [
    Verb::Get,
    Verb::List,
    Verb::Watch,
    Verb::Create,
    Verb::Patch,
    Verb::Delete,
];

/// Reads an `allow` list. A rule that names no namespace is for `release_namespace`.
pub fn parse(allow: &Value, release_namespace: &str) -> Result<Vec<Rule>, String> {
    let written = allow.as_array().ok_or("`allow` must be a list")?;
    let mut rules = Vec::new();
    for (index, rule) in written.iter().enumerate() {
        rules.push(
            parse_rule(rule, release_namespace)
                .map_err(|complaint| format!("`allow[{index}]`: {complaint}"))?,
        );
    }
    Ok(rules)
}

fn parse_rule(written: &Value, release_namespace: &str) -> Result<Rule, String> {
    let written = written.as_object().ok_or("a rule must be a map")?;
    if let Some(unknown) = written.keys().find(|key| !KEYS.contains(&key.as_str())) {
        return Err(format!("`{unknown}` is unknown; use {}", KEYS.join(", ")));
    }
    let resource = text(
        written,
        "resource",
        "`plural.group` in lower case, or `*.group`",
        |text| text == "*" || is_subdomain(text.strip_prefix("*.").unwrap_or(text)),
    )?;
    let namespace = text(written, "namespace", "a namespace", is_namespace)?;
    let namespaces = match (namespace, flag(written, "clusterWide")?) {
        (Some(_), true) => return Err("`namespace` cannot go with `clusterWide`".into()),
        (Some(namespace), false) => vec![namespace],
        (None, true) => Vec::new(),
        (None, false) => vec![release_namespace.to_owned()],
    };
    let subresource = match written.get("subresource") {
        None => None,
        Some(name) if name == "status" => Some(Subresource::Status),
        Some(name) if name == "scale" => Some(Subresource::Scale),
        Some(name) if name == "finalizers" => Some(Subresource::Finalizers),
        Some(name) if name == "proxy" => Some(Subresource::Proxy),
        Some(_) => {
            return Err("`subresource` must be `status`, `scale`, `finalizers` or `proxy`".into());
        }
    };
    let verbs = verbs(written, subresource)?;
    // The proxy of a node runs commands, and no effect but a probe has a use for any.
    if subresource == Some(Subresource::Proxy)
        && (resource.as_deref() != Some("services") || verbs != [Verb::Get])
    {
        return Err("`subresource: proxy` takes `resource: services` and `verbs: [get]`".into());
    }
    Ok(Rule {
        verbs,
        resource: Some(resource.ok_or("`resource` is missing")?),
        subresource,
        namespaces,
        names: texts(written, "name", "names", is_object_name)?.unwrap_or_default(),
        labels: text(
            written,
            "selector",
            slips::LABEL_SELECTOR,
            slips::is_label_selector,
        )?,
        fields: texts(
            written,
            "fields",
            "JSON pointers, such as /spec/replicas",
            |text| text.starts_with('/'),
        )?,
        optional: flag(written, "optional")?,
        ..Rule::default()
    })
}

fn verbs(rule: &Map<String, Value>, subresource: Option<Subresource>) -> Result<Vec<Verb>, String> {
    let is_verb = |text: &str| {
        text == "*"
            || ONLY_IN_RBAC.contains(&text)
            || ALL_VERBS.iter().any(|verb| verb.to_string() == text)
    };
    let written = texts(rule, "verbs", "RBAC's verbs", is_verb)?.ok_or("`verbs` is missing")?;
    let has = |verb: &str| written.iter().any(|text| text == verb);
    // A watch begins with a list, so RBAC has that right anyway.
    let is_written =
        |verb: &Verb| has("*") || has(&verb.to_string()) || (*verb == Verb::List && has("watch"));
    let update = (subresource == Some(Subresource::Finalizers)).then_some(Verb::Update);
    Ok(ALL_VERBS
        .into_iter()
        .chain(update)
        .filter(is_written)
        .collect())
}

fn flag(rule: &Map<String, Value>, key: &str) -> Result<bool, String> {
    match rule.get(key) {
        None => Ok(false),
        Some(value) => value
            .as_bool()
            .ok_or_else(|| format!("`{key}` must be true or false")),
    }
}

fn text(
    rule: &Map<String, Value>,
    key: &str,
    expected: &str,
    accepts: fn(&str) -> bool,
) -> Result<Option<String>, String> {
    match rule.get(key) {
        None => Ok(None),
        Some(Value::String(text)) if accepts(text) => Ok(Some(text.clone())),
        Some(_) => Err(format!("`{key}` must be {expected}")),
    }
}

/// A list that is not empty, or one text in place of such a list.
fn texts(
    rule: &Map<String, Value>,
    key: &str,
    expected: &str,
    accepts: fn(&str) -> bool,
) -> Result<Option<Vec<String>>, String> {
    let items = match rule.get(key) {
        None => return Ok(None),
        Some(Value::Array(items)) => items.as_slice(),
        Some(one) => std::slice::from_ref(one),
    };
    let accepted = |item: &Value| {
        item.as_str()
            .filter(|text| accepts(text))
            .map(str::to_owned)
    };
    match items.iter().map(accepted).collect::<Option<Vec<String>>>() {
        Some(texts) if !texts.is_empty() => Ok(Some(texts)),
        _ => Err(format!("`{key}` must be one or more {expected}")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with(key: &str, value: Value) -> Result<Vec<Rule>, String> {
        let mut rule = json!({"resource": "secrets", "verbs": ["get", "escalate"]});
        rule[key] = value;
        parse(&json!([rule]), "shop")
    }

    #[test]
    fn a_rule_is_for_the_releases_namespace_unless_it_says_otherwise() {
        assert_eq!(
            with("name", json!("tls")).unwrap()[0].to_string(),
            "get secrets named tls in shop"
        );
        assert_eq!(
            with("clusterWide", json!(true)).unwrap()[0].to_string(),
            "get secrets"
        );
    }

    #[test]
    fn a_rule_can_be_for_one_whole_group() {
        let rule = with("resource", json!("*.shop.example.org"))
            .unwrap()
            .remove(0);
        assert!(rule.is_for("tills.shop.example.org"));
        assert!(!rule.is_for("tills.old.shop.example.org") && !rule.is_for("secrets"));
        for wrong in ["*.", "*.*", "a*.example.org"] {
            with("resource", json!(wrong)).unwrap_err();
        }
    }

    #[test]
    fn a_proxy_is_only_a_services_and_only_read() {
        let rule = |resource, verb| {
            let rule = json!({"resource": resource, "subresource": "proxy", "verbs": [verb]});
            parse(&json!([rule]), "shop")
        };
        rule("services", "get").unwrap();
        rule("nodes", "get").unwrap_err();
        rule("services", "*").unwrap_err();
    }

    #[test]
    fn watch_includes_list() {
        let verbs = |verb| with("verbs", json!([verb])).unwrap().remove(0).verbs;
        assert_eq!(verbs("watch"), [Verb::List, Verb::Watch]);
        assert_eq!(verbs("list"), [Verb::List]);
    }

    #[test]
    fn what_an_unset_value_leaves_never_means_all() {
        for (key, unset, set) in [
            ("name", json!(null), json!("a")),
            ("name", json!([]), json!(["a", "b"])),
            ("name", json!(["a", ""]), json!(["a"])),
            ("namespace", json!(""), json!("other")),
            ("selector", json!(""), json!("a=b")),
            ("selector", json!("a!="), json!("a!=b")),
            ("fields", json!([]), json!(["/data"])),
            ("verbs", json!(["gte"]), json!(["*"])),
            ("clusterWide", json!(null), json!(false)),
        ] {
            assert!(
                with(key, unset)
                    .unwrap_err()
                    .starts_with(&format!("`allow[0]`: `{key}` must be"))
            );
            with(key, set).unwrap();
        }
        assert!(
            with("names", json!(["a"]))
                .unwrap_err()
                .contains("`names` is unknown")
        );
    }
}
