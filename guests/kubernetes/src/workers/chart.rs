//! The values that the workers of all groups share.

use windlass_sdk::parse_yaml;
use windlass_sdk::prelude::*;

use crate::model::decimal::Decimal;
use crate::model::quantity::{self, is_digits};
use crate::model::software::Software;
use crate::model::values::{FromValue, Section, without_slash};

pub const CLUSTER_NAME_LABEL: &str = "cluster.x-k8s.io/cluster-name";
pub const SPREAD_KEY: &str = "topologySpreadConstraints";

/// The limit on a VM's ephemeral storage.
pub const EPHEMERAL_LIMIT: &str = "2Gi";
const EPHEMERAL_LIMIT_BYTES: Decimal = Decimal::integer(2 << 30);

#[derive(Debug)]
pub struct Chart<'a> {
    pub release: &'a str,
    pub namespace: &'a str,
    /// The chart's own version, if the values give it.
    pub version: Option<&'a str>,
    pub has_etcd: bool,
    pub kubernetes_release: &'a str,
    pub image_url: String,
    pub storage_class: &'a str,
    pub ephemeral_request: String,
    pub spread_constraints: Option<Vec<Value>>,
    pub max_provision_time: Timeout<'a>,
    pub ready_unknown_timeout: Timeout<'a>,
    pub ready_false_timeout: Timeout<'a>,
    pub max_unhealthy: &'a str,
    pub node_startup_timeout: &'a str,
}

impl<'a> Chart<'a> {
    pub fn read(input: &'a Input) -> Result<Self> {
        let root = Section::root(&input.values);
        let cluster = root.section("_cluster")?;
        let health = root.section("nodeHealthCheck")?;
        let Software {
            kubernetes_release,
            talos_version,
            talos_schematic,
            ..
        } = Software::read(&root)?;
        let talos = root.section("talos")?;
        let factory = without_slash(talos.get_or("imageFactoryURL", "https://factory.talos.dev")?);
        Ok(Self {
            release: &input.release,
            namespace: &input.namespace,
            version: root.non_empty("_chartVersion")?,
            has_etcd: root.section("_namespace")?.non_empty("etcd")?.is_some(),
            kubernetes_release,
            // Only the OpenStack image reads a config drive.
            image_url: format!(
                "{factory}/image/{talos_schematic}/{talos_version}/openstack-amd64.raw.xz"
            ),
            storage_class: root.get_or("storageClass", "replicated")?,
            ephemeral_request: ephemeral_request(&cluster)?,
            spread_constraints: spread_constraints(
                &cluster.section("scheduling")?,
                &input.release,
            )?,
            max_provision_time: root.get_or("maxNodeProvisionTime", Timeout("30m"))?,
            ready_unknown_timeout: health.get_or("readyUnknownTimeout", Timeout("5m"))?,
            ready_false_timeout: health.get_or("readyFalseTimeout", Timeout("10m"))?,
            max_unhealthy: health.get_or("maxUnhealthy", "50%")?,
            node_startup_timeout: health.get_or("nodeStartupTimeout", "20m")?,
        })
    }
}

/// A duration such as `1h30m`. The controllers that read these would accept or ignore a malformed
/// one in silence, so the form is checked here.
#[derive(Clone, Copy, Debug)]
pub struct Timeout<'a>(pub &'a str);

impl<'a> FromValue<'a> for Timeout<'a> {
    const EXPECTED: &'static str = "a duration such as 30m or 1h30m: one to three parts of up to five digits \
                                    and s, m or h, with no leading zero";

    fn from_value(value: &'a Value) -> Option<Self> {
        const UNITS: [char; 3] = ['s', 'm', 'h'];
        let text = value.as_str()?;
        if text.starts_with('0') {
            return None;
        }
        // A fourth part stays joined to the third by its unit, and so fails the test for digits.
        for part in text.strip_suffix(UNITS)?.splitn(3, UNITS) {
            if !is_digits(part) || part.len() > 5 {
                return None;
            }
        }
        Some(Self(text))
    }
}

/// A VM's request for ephemeral storage, in bytes: its limit divided by the allocation ratio.
fn ephemeral_request(cluster: &Section<'_>) -> Result<String> {
    const KEY: &str = "ephemeral-storage-allocation-ratio";
    let ratio = match cluster.raw(KEY) {
        None => Some(Decimal::integer(40)),
        Some(Value::String(text)) => quantity::number(text),
        Some(other) => quantity::number(&other.to_string()),
    };
    match ratio.and_then(|ratio| EPHEMERAL_LIMIT_BYTES.floor_div(ratio)) {
        Some(bytes) => Ok(bytes.to_string()),
        None => Err(cluster.must_be(KEY, "a number above zero")),
    }
}

/// The topology spread constraints for VMs, which the platform passes as a string of YAML.
fn spread_constraints(scheduling: &Section<'_>, release: &str) -> Result<Option<Vec<Value>>> {
    const KEY: &str = "globalAppTopologySpreadConstraints";
    let Some(text) = scheduling.non_empty(KEY)? else {
        return Ok(None);
    };
    let documents =
        parse_yaml(text).map_err(|error| scheduling.must_be(KEY, &format!("YAML: {error}")))?;
    let constraints = match documents.as_slice() {
        [] => return Ok(None),
        [Value::Object(only)] if only.len() == 1 => only.get(SPREAD_KEY).and_then(Value::as_array),
        _ => None,
    };
    let mut constraints = match constraints {
        Some(list) if list.iter().all(Value::is_object) => list.clone(),
        _ => {
            let expected = format!("a map whose one key, {SPREAD_KEY}, holds a list of maps");
            return Err(scheduling.must_be(KEY, &expected));
        }
    };
    // Cozystack gives a selector only to the last constraint. Giving one to each would change the
    // template, and so replace every node.
    if let Some(last) = constraints.last_mut() {
        last["labelSelector"] = json!({"matchLabels": {CLUSTER_NAME_LABEL: release}});
    }
    Ok(Some(constraints))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_refused;

    #[test]
    fn a_timeout_is_up_to_three_short_parts_with_units() {
        let accepted = |text: &str| Timeout::from_value(&text.into()).is_some();
        for text in ["1s", "99999h", "1h0m0s", "5s00001h"] {
            assert!(accepted(text), "{text}");
        }
        for text in [
            "", "30", "m", "0m", "01m", "100000s", "1h1m1s1s", "1.5h", "1ms", "1d", "1h30", "-1m",
            "1m\n",
        ] {
            assert!(!accepted(text), "{text}");
        }
    }

    #[test]
    fn the_ratio_is_a_positive_number_however_it_is_written() {
        let request = |ratio: Value| {
            ephemeral_request(&Section::root(
                &json!({"ephemeral-storage-allocation-ratio": ratio}),
            ))
        };
        for (ratio, bytes) in [
            (json!(null), "53687091"),
            (json!("2.5"), "858993459"),
            (json!(0.1), "21474836480"),
        ] {
            assert_eq!(request(ratio).as_deref(), Ok(bytes));
        }
        for ratio in [json!(0), json!("-1"), json!("1k"), json!(true), json!([1])] {
            assert_refused(request(ratio), &["ephemeral-storage-allocation-ratio"]);
        }
    }
}
