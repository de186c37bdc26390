//! How much of a node the kubelet holds back from pods.

use serde::Serialize;
use windlass_sdk::prelude::*;

use super::decimal::Decimal;
use super::quantity::{self, MEBI, MILLI};
use super::values::Section;

const HARD: &str = "evictionHardMemory";
const SOFT: &str = "evictionSoftMemory";

/// The rules for reserving one resource, for the system and for Kubernetes.
struct Resource {
    name: &'static str,
    system_field: &'static str,
    kube_field: &'static str,
    /// For messages: every field that is subtracted from the node's total.
    subtracted_fields: &'static str,
    parse: fn(&str) -> Option<Decimal>,
    /// For messages: what a valid reservation looks like.
    expected: &'static str,
    /// The bounds of a default reservation, in units.
    min_default: i128,
    max_default: i128,
    /// The unit that computed amounts are written in, measured in what `parse` returns.
    unit: Decimal,
    unit_suffix: &'static str,
}

const MEMORY: Resource = Resource {
    name: "memory",
    system_field: "systemReservedMemory",
    kube_field: "kubeReservedMemory",
    subtracted_fields: "systemReservedMemory, kubeReservedMemory and evictionHardMemory",
    parse: quantity::memory,
    expected: "an amount of memory above zero, such as 256Mi",
    min_default: 256,
    max_default: 1024,
    unit: MEBI,
    unit_suffix: "Mi",
};

const CPU: Resource = Resource {
    name: "cpu",
    system_field: "systemReservedCpu",
    kube_field: "kubeReservedCpu",
    subtracted_fields: "systemReservedCpu and kubeReservedCpu",
    parse: quantity::millicores,
    expected: "at least one millicore, written as 250m or 0.25",
    min_default: 50,
    max_default: 500,
    unit: Decimal::ONE,
    unit_suffix: "m",
};

/// The size of a node, as far as it is known.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    pub cores: Option<Decimal>,
    pub bytes: Option<Decimal>,
}

/// The kubelet's settings, each as written or as worked out, and what they leave for pods.
#[derive(Debug, PartialEq)]
pub struct Reservations {
    pub system_reserved: Reserved,
    pub kube_reserved: Reserved,
    pub eviction_hard: String,
    pub eviction_soft: String,
    pub free_cpu: Option<String>,
    pub free_memory: Option<String>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Reserved {
    pub cpu: String,
    pub memory: String,
}

/// The name and text of each field of a group's `kubelet` that is set.
#[derive(Debug)]
pub struct Kubelet<'a>(Vec<(&'static str, &'a str)>);

/// An amount as the kubelet is given it, and its value in bytes, millicores or as a share.
struct Amount {
    text: String,
    value: Decimal,
}

/// The free memory below which the kubelet evicts pods: bytes, or a share of the node's memory.
struct Threshold {
    amount: Amount,
    is_share: bool,
}

impl<'a> Kubelet<'a> {
    pub fn read(kubelet: &Section<'a>) -> Result<Self> {
        let fields = [
            MEMORY.system_field,
            MEMORY.kube_field,
            CPU.system_field,
            CPU.kube_field,
            HARD,
            SOFT,
        ];
        let mut set = Vec::new();
        for field in fields {
            if let Some(text) = kubelet.non_empty(field)? {
                set.push((field, text));
            }
        }
        Ok(Self(set))
    }

    /// The reservations on a node of this size, or why no pod could run on it.
    pub fn reserve(&self, Capacity { cores, bytes }: Capacity) -> Result<Reservations, String> {
        let millicores = match cores {
            Some(cores) => Some(Decimal::integer(CPU.or_overflow(cores.floor_div(MILLI))?)),
            None => None,
        };
        let system_cpu = self.reservation(CPU.system_field, &CPU, millicores)?;
        let kube_cpu = self.reservation(CPU.kube_field, &CPU, millicores)?;
        let system_memory = self.reservation(MEMORY.system_field, &MEMORY, bytes)?;
        let kube_memory = self.reservation(MEMORY.kube_field, &MEMORY, bytes)?;
        let hard = self.threshold(HARD, "7%", bytes)?;
        let soft = self.threshold(SOFT, "10%", bytes)?;
        check_soft_fires_first(&hard, &soft)?;

        let free_cpu = match millicores {
            Some(total) => Some(CPU.free(total, [&system_cpu, &kube_cpu], None)?),
            None => None,
        };
        let free_memory = match bytes {
            Some(total) => Some(MEMORY.free(total, [&system_memory, &kube_memory], Some(&hard))?),
            None => None,
        };
        Ok(Reservations {
            system_reserved: Reserved {
                cpu: system_cpu.text,
                memory: system_memory.text,
            },
            kube_reserved: Reserved {
                cpu: kube_cpu.text,
                memory: kube_memory.text,
            },
            eviction_hard: hard.amount.text,
            eviction_soft: soft.amount.text,
            free_cpu,
            free_memory,
        })
    }

    fn reservation(
        &self,
        field: &str,
        resource: &Resource,
        total: Option<Decimal>,
    ) -> Result<Amount, String> {
        let Some(text) = self.setting(field, resource, total)? else {
            return resource.default_reservation(total);
        };
        match (resource.parse)(text) {
            Some(value) if value > Decimal::ZERO => Ok(Amount {
                text: text.to_owned(),
                value,
            }),
            _ => Err(format!(
                "kubelet.{field} must be {}, not {text:?}",
                resource.expected
            )),
        }
    }

    fn threshold(
        &self,
        field: &str,
        default: &'a str,
        bytes: Option<Decimal>,
    ) -> Result<Threshold, String> {
        let text = self.setting(field, &MEMORY, bytes)?.unwrap_or(default);
        Threshold::parse(text).ok_or_else(|| {
            format!("kubelet.{field} must be an amount of memory, or a percentage in (0, 100], not {text:?}")
        })
    }

    /// A field's text, if it is set. A setting cannot be checked without the node's total, so it is
    /// an error to set one when that is unknown.
    fn setting(
        &self,
        field: &str,
        resource: &Resource,
        total: Option<Decimal>,
    ) -> Result<Option<&'a str>, String> {
        let Some(&(_, text)) = self.0.iter().find(|(name, _)| *name == field) else {
            return Ok(None);
        };
        if total.is_none() {
            return Err(format!(
                "kubelet.{field} cannot be checked without an instanceType or resources.{}",
                resource.name
            ));
        }
        Ok(Some(text))
    }
}

impl Resource {
    /// A twentieth of the node, in whole units and within the bounds.
    fn default_reservation(&self, total: Option<Decimal>) -> Result<Amount, String> {
        let total = total.unwrap_or(Decimal::ZERO);
        let total_units = self.or_overflow(total.floor_div(self.unit))?;
        let units = (total_units / 20).clamp(self.min_default, self.max_default);
        Ok(Amount {
            text: format!("{units}{}", self.unit_suffix),
            value: self.or_overflow(self.unit.times(Decimal::integer(units)))?,
        })
    }

    /// What is left for pods, in whole units, after the reservations and the hard threshold.
    fn free(
        &self,
        total: Decimal,
        reserved: [&Amount; 2],
        hard: Option<&Threshold>,
    ) -> Result<String, String> {
        let mut free = total;
        let mut subtracted = Vec::new();
        for amount in reserved {
            free = self.or_overflow(free.minus(amount.value))?;
            subtracted.push(amount.text.as_str());
        }
        let mut threshold = Decimal::ZERO;
        if let Some(hard) = hard {
            threshold = self.or_overflow(hard.bytes(total))?;
            subtracted.push(&hard.amount.text);
        }
        free = self.or_overflow(free.minus(threshold))?;
        if free <= Decimal::ZERO {
            return Err(format!(
                "{} ({}) leave no {} for pods",
                self.subtracted_fields,
                subtracted.join(" + "),
                self.name
            ));
        }
        let units = self.or_overflow(free.floor_div(self.unit))?;
        Ok(format!("{units}{}", self.unit_suffix))
    }

    /// Turns the `None` of a calculation that overflowed into an error about this resource.
    fn or_overflow<T>(&self, result: Option<T>) -> Result<T, String> {
        let name = self.name;
        let fields = self.subtracted_fields;
        result.ok_or_else(|| {
            format!(
                "the node's {name} (resources.{name}), less {fields}, needs more than 38 digits"
            )
        })
    }
}

impl Threshold {
    fn parse(text: &str) -> Option<Self> {
        let (value, is_share) = match quantity::percentage(text) {
            Some(share) if Decimal::ZERO < share && share <= Decimal::ONE => (share, true),
            _ => (quantity::memory(text)?, false),
        };
        Some(Self {
            amount: Amount {
                text: text.to_owned(),
                value,
            },
            is_share,
        })
    }

    /// The threshold in bytes, on a node with `total` bytes of memory.
    fn bytes(&self, total: Decimal) -> Option<Decimal> {
        if self.is_share {
            total.times(self.amount.value)
        } else {
            Some(self.amount.value)
        }
    }
}

fn check_soft_fires_first(hard: &Threshold, soft: &Threshold) -> Result<(), String> {
    let rule = if hard.is_share != soft.is_share {
        "both must be percentages, or neither"
    } else if hard.amount.value >= soft.amount.value {
        "the hard one must be the smaller"
    } else {
        return Ok(());
    };
    Err(format!(
        "kubelet.{HARD} is {} and kubelet.{SOFT} is {}: {rule}, so that the soft one fires first",
        hard.amount.text, soft.amount.text
    ))
}

#[cfg(test)]
mod tests;
