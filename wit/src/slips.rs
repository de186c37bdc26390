//! Slips that are well formed, and would miss their objects or take too many without a word. Steps, scripts and rules
//! all refuse them here.

use crate::built_in;
use crate::names::split_group;
use crate::selector::{FieldSelector, LabelSelector};

/// kubectl's short names for the resources that hooks work on most.
const SHORT_NAMES: [(&str, &str); 12] = [
    ("cm", "configmaps"),
    ("crd", "customresourcedefinitions"),
    ("deploy", "deployments"),
    ("ds", "daemonsets"),
    ("ing", "ingresses"),
    ("ns", "namespaces"),
    ("po", "pods"),
    ("pv", "persistentvolumes"),
    ("pvc", "persistentvolumeclaims"),
    ("sa", "serviceaccounts"),
    ("sts", "statefulsets"),
    ("svc", "services"),
];

/// What [`is_label_selector`] takes, in words.
pub const LABEL_SELECTOR: &str = "a label selector with no blank term and a value after each `!=`, such as `app=shop,tier in (web,db),!legacy`";

/// What [`is_field_selector`] takes, in words.
pub const FIELD_SELECTOR: &str = "a field selector with no blank term and a value after each `!=`, such as `status.phase!=Running,spec.nodeName=a`";

/// Whether a text is a label selector, and has none of the blanks that an unset value leaves. Kubernetes takes those.
pub fn is_label_selector(text: &str) -> bool {
    let parsed = text.parse::<LabelSelector>();
    parsed.is_ok_and(|selector| !selector.has_blank_in_a_set()) && !excludes_a_blank(text)
}

/// The same for a field selector.
pub fn is_field_selector(text: &str) -> bool {
    text.parse::<FieldSelector>().is_ok() && !excludes_a_blank(text)
}

fn excludes_a_blank(selector: &str) -> bool {
    let mut terms = selector.split(',');
    terms.any(|term| term.trim_end().ends_with("!="))
}

/// What to write in place of a resource that no cluster serves under that name.
pub fn resource_advice(resource: &str) -> Option<String> {
    let (name, group) = split_group(resource);
    if built_in::contains(resource) {
        return None;
    }
    // Custom groups have a dot. `extensions` is where some built-in resources were once served.
    let (first, rest) = split_group(group);
    let is_version = first
        .strip_prefix('v')
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let group = if is_version { rest } else { group };
    let is_built_in_group = built_in::all().any(|known| split_group(known.resource).1 == group);
    // These look like the long form of a built-in group, and are none.
    let is_padded =
        group == "k8s.io" || ["apps.k8s.io", "batch.k8s.io", "core.k8s.io"].contains(&group);
    if group == "extensions" || (group.contains('.') && !is_built_in_group && !is_padded) {
        return None;
    }
    let name = SHORT_NAMES
        .iter()
        .find(|(short, _)| *short == name)
        .map_or(name, |(_, plural)| plural);
    match built_in::all().find(|known| {
        split_group(known.resource).0 == name || known.kind.eq_ignore_ascii_case(name)
    }) {
        Some(known) => Some(format!("write `{}`", known.resource)),
        // A later Kubernetes may have added it to one of its groups.
        None if is_built_in_group && !group.is_empty() => None,
        None => Some(format!(
            "write `{name}.GROUP`, with the group that `kubectl api-resources` shows"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_that_no_cluster_serves_gets_its_right_spelling() {
        for slip in [
            "deployments",
            "deployment",
            "deploy",
            "deployment.apps",
            "deployments.app",
            "deployments.v1.apps",
        ] {
            assert_eq!(
                resource_advice(slip).as_deref(),
                Some("write `deployments.apps`"),
                "{slip}"
            );
        }
        assert_eq!(
            resource_advice("deployments.apps.k8s.io").as_deref(),
            Some("write `deployments.apps`")
        );
        assert_eq!(resource_advice("pods.v1").as_deref(), Some("write `pods`"));
        assert!(
            resource_advice("helmreleases")
                .is_some_and(|advice| advice.contains("helmreleases.GROUP"))
        );
        for right in [
            "pods",
            "deployments.apps",
            "deployments.example.org",
            "podsecuritypolicies.policy",
            "a.v1.b.io",
        ] {
            assert_eq!(resource_advice(right), None, "{right}");
        }
    }

    #[test]
    fn a_selector_with_a_blank_where_a_value_belongs_is_refused() {
        for (slip, right) in [("a=b,c!=", "a=b,c!=d"), ("a notin (b,)", "a notin (b)")] {
            assert!(
                !is_label_selector(slip) && is_label_selector(right),
                "{slip}"
            );
        }
        assert!(!is_field_selector("spec.nodeName!=") && is_field_selector("spec.nodeName="));
    }
}
