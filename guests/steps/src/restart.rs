//! The `restart` verb: a patch of the pod template's annotation that `kubectl rollout restart` sets.

use std::fmt::{self, Display};

use windlass_contract::built_in::WORKLOADS;
use windlass_sdk::prelude::*;
use windlass_sdk::{feature, time};

use crate::action::Action;
use crate::node::Node;
use crate::patch::Merge;
use crate::target::Target;

pub struct Restart {
    /// Its fields are known only when the step runs.
    patch: Merge,
}

impl Restart {
    pub fn parse(node: &Node) -> Result<Self> {
        node.expect_keys(&[Target::KEYS])?;
        let target = Target::parse(node)?;
        if !WORKLOADS.contains(&target.resource()) {
            let expected = format!("must be one of {}", WORKLOADS.join(", "));
            return Err(node.required("resource")?.refuse(expected));
        }
        Ok(Self {
            patch: Merge::of(target, &restarted_at("")),
        })
    }
}

impl Action for Restart {
    fn target(&self) -> Option<&Target> {
        Some(&self.patch.target)
    }

    fn needs(&self, needs: Needs) -> Needs {
        self.patch.needs(needs).requires(feature::LOCAL)
    }

    fn run(&self) -> Result<Vec<Error>, Error> {
        self.patch.send(&restarted_at(&time::now()?.rfc3339))
    }
}

fn restarted_at(time: &str) -> Value {
    let annotations = json!({"kubectl.kubernetes.io/restartedAt": time});
    json!({"spec": {"template": {"metadata": {"annotations": annotations}}}})
}

impl Display for Restart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "restart {}", self.patch.target)
    }
}
