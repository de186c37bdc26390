//! The annotations that keep Argo CD away from an object which is in no manifest.
//!
//! Argo CD takes an object with its tracking label or annotation for one that the chart has dropped. It prunes that,
//! and until then calls the Application out of sync.

use std::collections::BTreeMap;

use serde_json::Value;

/// Each annotation, which holds options between commas, with the option that it needs.
pub const MARKS: [(&str, &str); 2] = [
    ("argocd.argoproj.io/sync-options", "Prune=false"),
    ("argocd.argoproj.io/compare-options", "IgnoreExtraneous"),
];

const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";

/// Whether an object has the annotation that Argo CD puts on what it deploys.
pub fn is_tracked(object: &Value) -> bool {
    object["metadata"]["annotations"][TRACKING_ID].is_string()
}

/// Whether Argo CD could take an object for its own. It can be told to go by a label instead, which is
/// `app.kubernetes.io/instance` by default and often `argocd.argoproj.io/instance`.
pub fn may_be_tracked(object: &Value) -> bool {
    let mut labels = object["metadata"]["labels"]
        .as_object()
        .into_iter()
        .flatten();
    is_tracked(object) || labels.any(|(key, _)| key.ends_with("/instance"))
}

/// The annotations that lack their mark, each with its options as they should be.
pub fn missing_marks(object: &Value) -> BTreeMap<&'static str, String> {
    let mut missing = BTreeMap::new();
    for (annotation, mark) in MARKS {
        let mut options = options(object, annotation);
        if !options.contains(&mark) {
            options.push(mark);
            missing.insert(annotation, options.join(","));
        }
    }
    missing
}

/// Each of the annotations as it is without its mark, or `None` if it then has no option left.
pub fn without_marks(object: &Value) -> BTreeMap<&'static str, Option<String>> {
    let unmarked = |(annotation, mark)| {
        let mut options = options(object, annotation);
        options.retain(|option| *option != mark);
        (annotation, (!options.is_empty()).then(|| options.join(",")))
    };
    MARKS.map(unmarked).into()
}

fn options<'a>(object: &'a Value, annotation: &str) -> Vec<&'a str> {
    let text = object["metadata"]["annotations"][annotation].as_str();
    let options = text.unwrap_or_default().split(',').map(str::trim);
    options.filter(|option| !option.is_empty()).collect()
}
