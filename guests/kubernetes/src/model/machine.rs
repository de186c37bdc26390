//! One node of a group: its size, its GPUs and its kubelet's settings.

use windlass_sdk::prelude::*;

use super::groups::Group;
use super::instance_types::InstanceTypes;
use super::kubelet::{Capacity, Kubelet, Reservations};
use super::quantity::Quantity;
use super::values::{FromValue, Section};

/// The part of a group that both its VMs and its Talos configuration depend on.
#[derive(Debug)]
pub struct Machine<'a> {
    pub fields: Section<'a>,
    pub size: Size<'a>,
    pub gpus: Vec<Gpu<'a>>,
    kubelet: Kubelet<'a>,
}

/// KubeVirt refuses a VM with both an instance type and resources, so a size is one or the other.
#[derive(Clone, Copy, Debug)]
pub enum Size<'a> {
    Type(&'a str),
    Resources {
        cpu: Option<Quantity<'a>>,
        memory: Option<Quantity<'a>>,
    },
}

#[derive(Debug)]
pub struct Gpu<'a> {
    pub name: &'a str,
}

impl<'a> Machine<'a> {
    pub fn read(group: Group<'a>) -> Result<Self> {
        let fields = group.fields()?;
        let size = Size::read(&fields)?;
        let gpus = fields.get_or("gpus", Vec::new())?;
        let kubelet = Kubelet::read(&fields.section("kubelet")?)?;
        Ok(Self {
            fields,
            size,
            gpus,
            kubelet,
        })
    }

    /// What the kubelet holds back on this machine. `types` must include its instance type.
    pub fn reservations(&self, types: &InstanceTypes<'_>) -> Result<Reservations> {
        let refuse = |why: String| self.fields.refuse(why);
        let capacity = match self.size {
            Size::Type(name) => types.capacity(name).map_err(refuse)?,
            Size::Resources { cpu, memory } => Capacity {
                cores: cpu.map(|cpu| cpu.value),
                bytes: memory.map(|memory| memory.value),
            },
        };
        self.kubelet.reserve(capacity).map_err(refuse)
    }
}

impl<'a> Size<'a> {
    fn read(fields: &Section<'a>) -> Result<Self> {
        let resources = fields.section("resources")?;
        let instance_type: &str = fields.require("instanceType")?;
        let cpu = resource_amount(&resources, "cpu")?;
        let memory = resource_amount(&resources, "memory")?;
        if instance_type.is_empty() {
            return Ok(Self::Resources { cpu, memory });
        }
        match (cpu, memory) {
            (Some(_), Some(_)) => Ok(Self::Resources { cpu, memory }),
            (None, None) => Ok(Self::Type(instance_type)),
            _ => Err(fields.refuse(
                "beside an instanceType, set both resources.cpu and resources.memory or neither: \
                 KubeVirt refuses to override a part of a type",
            )),
        }
    }

    pub fn instance_type(self) -> Option<&'a str> {
        match self {
            Self::Type(name) => Some(name),
            Self::Resources { .. } => None,
        }
    }
}

/// One key of a group's `resources`. The integer 0 counts as unset, but the string "0" does not.
fn resource_amount<'a>(resources: &Section<'a>, key: &str) -> Result<Option<Quantity<'a>>> {
    let amount = resources.get::<Quantity>(key)?;
    Ok(amount.filter(|amount| *amount.written != 0))
}

impl<'a> FromValue<'a> for Vec<Gpu<'a>> {
    const EXPECTED: &'static str = "a list of maps, each with a string as its name";

    fn from_value(value: &'a Value) -> Option<Self> {
        let mut gpus = Vec::new();
        for gpu in value.as_array()? {
            let name = gpu["name"].as_str()?;
            gpus.push(Gpu { name });
        }
        Some(gpus)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::groups;
    use crate::testing::assert_refused;

    /// The instance type that sizes the group's machine, if one does.
    fn instance_type(group: Value) -> Result<Option<String>> {
        let values = json!({"nodeGroups": {"web": group}});
        let machine = Machine::read(groups::all(&values)?[0])?;
        Ok(machine.size.instance_type().map(str::to_owned))
    }

    #[test]
    fn both_resources_displace_the_type() {
        let group = json!({"instanceType": "u1", "resources": {"cpu": "2", "memory": 4096}});
        assert_eq!(instance_type(group), Ok(None));
    }

    #[test]
    fn only_the_integer_zero_leaves_a_resource_unset() {
        let with_cpu =
            |cpu: Value| instance_type(json!({"instanceType": "u1", "resources": {"cpu": cpu}}));
        assert_eq!(with_cpu(json!(0)), Ok(Some("u1".into())));
        assert_refused(
            with_cpu(json!("0")),
            &["web", "resources.cpu", "resources.memory"],
        );
    }

    #[test]
    fn wrong_types_are_refused_by_path() {
        assert_refused(
            instance_type(json!(null)),
            &["nodeGroups.web must be a map"],
        );
        assert_refused(
            instance_type(json!({})),
            &["nodeGroups.web.instanceType is required"],
        );
        assert_refused(
            instance_type(json!({"instanceType": "", "resources": {"cpu": 0.5}})),
            &["web.resources.cpu"],
        );
        assert_refused(
            instance_type(json!({"instanceType": "", "gpus": [{}]})),
            &["web.gpus"],
        );
        assert_refused(
            instance_type(json!({"instanceType": "", "kubelet": []})),
            &["web.kubelet"],
        );
    }
}
