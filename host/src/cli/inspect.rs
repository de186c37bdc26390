//! `windlass inspect`.

use std::fmt::Write;

use anyhow::Result;
use clap::Args;
use serde_json::json;
use windlass::arguments::input::Input;
use windlass::arguments::task::GuestArg;
use windlass::{Call, Guest, Loader, Needs, Task};

use crate::flags::Printing;
use crate::guests::call_by_name;
use crate::terminal::Terminal;

#[derive(Args)]
pub struct Inspect {
    #[command(flatten)]
    guest: GuestArg,
    #[command(flatten)]
    pub printing: Printing,
    #[command(flatten)]
    input: Input,
}

impl Inspect {
    pub async fn run(self, loader: &Loader, terminal: &Terminal) -> Result<()> {
        let guest = loader.load(&self.guest.guest).await?;
        let mut text = format!("{} {}\n", guest.name(), guest.digest());
        if let Some(ledger) = guest.ledger() {
            let namespace = ledger.namespace.as_deref().unwrap_or("the namespace of -n");
            writeln!(
                text,
                "ledger: key {} of ConfigMap {} in {namespace}",
                ledger.key, ledger.name
            )?;
            ledger.external.iter().try_for_each(|(number, why)| {
                writeln!(text, "migration {number} is not here: {why}")
            })?;
        }
        if guest.takes_migrations_from_values() {
            writeln!(text, "ledger and migrations: from its values")?;
        }
        let mut tasks = Vec::new();
        let values = self.input.values()?;
        for task in guest.tasks() {
            let needs = self
                .input
                .apply_with(self.call(&guest, task), values.clone())
                .needs()
                .map(|mut needs| needs.pop());
            writeln!(text, "\n{} {}: {}", task.kind, task.name, task.about)?;
            match &needs {
                Ok(needs) => needs
                    .iter()
                    .flat_map(lines)
                    .try_for_each(|line| writeln!(text, "    {line}"))?,
                Err(error) => writeln!(text, "    its needs depend on its input: {error}")?,
            }
            tasks.push(
                json!({"name": task.name, "kind": task.kind, "about": task.about, "needs": needs.ok().flatten()}),
            );
        }
        terminal.result(
            "guest",
            text,
            &json!({"name": guest.name(), "digest": guest.digest(), "ledger": guest.ledger(), "tasks": tasks}),
        )
    }

    /// The call of just this task, with stand-ins for a release and a namespace that are not given.
    fn call(&self, guest: &Guest, task: &Task) -> Call {
        let fixed = guest
            .ledger()
            .and_then(|ledger| ledger.namespace.as_deref());
        match task.number() {
            Some(number) => Call::migrate(guest, Some(number + 1))
                .first_migration(number)
                .namespace(fixed.unwrap_or("namespace")),
            None => call_by_name(guest, &task.name).namespace("namespace"),
        }
        .release("release")
    }
}

fn lines(needs: &Needs) -> impl Iterator<Item = String> {
    needs
        .grant
        .iter()
        .cloned()
        .chain((needs.wait_seconds > 0).then(|| format!("waits up to {}s", needs.wait_seconds)))
}
