//! The flags by which the template library tells a Job how to know its turn.

use std::time::Duration;

use clap::Args;
use windlass_contract::duration;
use windlass_contract::scope::Scope;
use windlass_core::bounds::OPEN_WAIT;

pub use crate::run::turn::Turn;

#[derive(Args)]
#[command(next_help_heading = "A Job's turn, which the template library sets")]
pub struct TurnFlags {
    /// Do nothing if this ConfigMap stands
    #[arg(long, value_name = "NAMESPACE/NAME", group = "turn", value_parser = |text: &str| object("configmaps", text))]
    unless_installed: Option<Scope>,
    /// Do nothing if this ConfigMap bears the hook's mark, and mark it afterwards
    #[arg(long, value_name = "NAMESPACE/NAME", group = "turn", requires = "hook", value_parser = |text: &str| object("configmaps", text))]
    once: Option<Scope>,
    /// First wait until this Job is complete
    #[arg(long, value_name = "NAMESPACE/NAME", group = "turn", value_parser = |text: &str| object("jobs.batch", text))]
    after: Vec<Scope>,
    /// For that wait [default: 5m]
    #[arg(long, value_name = "DURATION", requires = "after", value_parser = duration::parse_bound)]
    after_timeout: Option<Duration>,
}

impl TurnFlags {
    pub fn turn(&self) -> Turn {
        if let Some(anchor) = &self.unless_installed {
            Turn::UnlessInstalled(anchor.clone())
        } else if let Some(anchor) = &self.once {
            Turn::Once(anchor.clone())
        } else if self.after.is_empty() {
            Turn::Now
        } else {
            Turn::After(self.after.clone(), self.after_timeout.unwrap_or(OPEN_WAIT))
        }
    }
}

fn object(resource: &str, text: &str) -> Result<Scope, &'static str> {
    let (namespace, name) = text.split_once('/').ok_or("give NAMESPACE/NAME")?;
    Ok(Scope {
        version: Some("v1".into()),
        ..Scope::object(resource, namespace, name)
    })
}
