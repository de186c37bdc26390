//! The fields of built-in kinds that a server lets no write change.

use serde_json::Value;

use crate::object::{CRDS, is_blank};
use crate::quantity::thousandths;

/// What it means that a stored object lacks a field.
#[derive(Clone, Copy)]
enum Unset {
    /// The field may still be set, or an example has left it out.
    Open,
    /// It has no value, and can get none.
    Empty,
    /// It has this default.
    Means(&'static str),
}

use Unset::{Empty, Means, Open};

/// What a server fills in below those fields. Only one of two objects may have been through a server.
const DEFAULTED: [&str; 24] = [
    "apiGroup",
    "apiVersion",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
    "controller-uid",
    "defaultMode",
    "dnsPolicy",
    "failureThreshold",
    "imagePullPolicy",
    "job-name",
    "kind",
    "periodSeconds",
    "protocol",
    "restartPolicy",
    "schedulerName",
    "scheme",
    "serviceAccount",
    "status",
    "successThreshold",
    "terminationGracePeriodSeconds",
    "terminationMessagePath",
    "terminationMessagePolicy",
    "timeoutSeconds",
    "volumeMode",
];

/// The first field that may not become what `new` has, and why.
pub fn flaw(resource: &str, old: &Value, new: &Value) -> Option<String> {
    for &(path, unset) in fixed_fields(resource) {
        let [before, after] = [old, new].map(|object| at(object, path));
        let has_changed = match unset {
            Open => !is_zero(before) && differs(before, after),
            Empty => differs(before, after),
            Means(default) => {
                let [before, after] = [before, after].map(|it| it.as_str().unwrap_or(default));
                before != after
            }
        };
        // A Job that has not started may still be told where to run.
        let is_excused = path == "spec.template" && old["spec"]["suspend"] == true;
        if has_changed && !is_excused {
            return Some(format!("{path}: is immutable"));
        }
    }
    match resource {
        "configmaps" | "secrets" => of_sealed(old, new),
        "persistentvolumeclaims" => of_size(old, new),
        "services" => of_address(&old["spec"], &new["spec"]),
        _ => None,
    }
}

fn fixed_fields(resource: &str) -> &'static [(&'static str, Unset)] {
    match resource {
        CRDS => &[("spec.scope", Open)],
        "clusterrolebindings.rbac.authorization.k8s.io"
        | "rolebindings.rbac.authorization.k8s.io" => &[("roleRef", Open)],
        "daemonsets.apps" | "deployments.apps" | "replicasets.apps" => &[("spec.selector", Open)],
        "jobs.batch" => &[
            ("spec.completionMode", Means("NonIndexed")),
            ("spec.podFailurePolicy", Empty),
            ("spec.selector", Open),
            ("spec.successPolicy", Empty),
            ("spec.template", Open),
        ],
        "persistentvolumeclaims" => &[
            ("spec.accessModes", Open),
            ("spec.dataSource", Empty),
            ("spec.selector", Empty),
            ("spec.storageClassName", Open),
            ("spec.volumeMode", Means("Filesystem")),
            ("spec.volumeName", Open),
        ],
        "priorityclasses.scheduling.k8s.io" => &[("value", Open)],
        "secrets" => &[("type", Means("Opaque"))],
        "statefulsets.apps" => &[
            ("spec.podManagementPolicy", Means("OrderedReady")),
            ("spec.selector", Open),
            ("spec.serviceName", Empty),
            ("spec.volumeClaimTemplates", Empty),
        ],
        "storageclasses.storage.k8s.io" => &[
            ("parameters", Empty),
            ("provisioner", Open),
            ("reclaimPolicy", Means("Delete")),
            ("volumeBindingMode", Means("Immediate")),
        ],
        _ => &[],
    }
}

fn of_sealed(old: &Value, new: &Value) -> Option<String> {
    if old["immutable"] != true {
        return None;
    }
    let mut fields = ["immutable", "data", "binaryData"].into_iter();
    let changed = fields.find(|field| old[field] != new[field])?;
    Some(format!("{changed}: is immutable, as `immutable` is set"))
}

fn of_size(old: &Value, new: &Value) -> Option<String> {
    const PATH: &str = "spec.resources.requests.storage";
    let (before, after) = (thousandths(at(old, PATH))?, thousandths(at(new, PATH))?);
    if before == after {
        return None;
    }
    if old["status"]["phase"] != "Bound" {
        return Some(format!("{PATH}: is immutable until the claim is bound"));
    }
    // A growth that has not happened yet may be taken back in part.
    let capacity = thousandths(at(old, "status.capacity.storage")).unwrap_or(before);
    (after < before && after <= capacity).then(|| format!("{PATH}: a claim cannot shrink"))
}

/// A Service that is given no address keeps its own. One that was made in memory has one too, though none is shown.
fn of_address(old: &Value, new: &Value) -> Option<String> {
    let (before, after) = (&old["clusterIP"], &new["clusterIP"]);
    let is_external = old["type"] == "ExternalName" || new["type"] == "ExternalName";
    let has_changed = !is_zero(after) && before != after && (!is_zero(before) || after == "None");
    (has_changed && !is_external).then(|| "spec.clusterIP: is immutable".into())
}

/// Whether two values differ in more than a server would fill in or drop.
fn differs(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Array(old), Value::Array(new)) => {
            old.len() != new.len() || old.iter().zip(new).any(|(old, new)| differs(old, new))
        }
        (Value::Object(_), _) | (_, Value::Object(_)) => {
            let maps = [old, new].into_iter().filter_map(Value::as_object);
            maps.flat_map(|map| map.keys()).any(|key| {
                let is_one_sided = old[key].is_null() || new[key].is_null();
                !(is_one_sided && DEFAULTED.contains(&key.as_str()))
                    && differs(&old[key], &new[key])
            })
        }
        _ => old != new && !(is_zero(old) && is_zero(new)),
    }
}

fn is_zero(value: &Value) -> bool {
    is_blank(value) || value == "" || value == false || value == 0
}

fn at<'a>(object: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(object, |value, key| &value[key])
}
