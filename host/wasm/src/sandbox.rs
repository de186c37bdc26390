//! One instance of a guest, and the three calls that it answers.

use futures::FutureExt;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use wasmtime::error::Context;
use wasmtime::{Store, Trap};
use windlass_contract::description::Description;
use windlass_contract::feature;
use windlass_contract::limits;
use windlass_contract::manifest::{MIGRATIONS, Manifest, Migrations};
use windlass_contract::task::{Failure, Input, Rendered};

use crate::component::Component;
use crate::engine;
use crate::host::Host;
use crate::state::State;
use crate::wit_1_0::{Exports, Returned};

/// A running guest gives the async runtime a turn after this much fuel, so that a Lease is renewed
/// meanwhile.
const TURN: u64 = 10_000_000;

pub struct Sandbox<'a, H: Host> {
    component: &'a Component<H>,
    store: Store<State<H>>,
    /// Made by the first call, and kept for the next unless the guest traps.
    instance: Option<Exports>,
}

/// An effect or a feature that a task requires, and this host lacks.
pub struct Unsupported(pub String);

impl<'a, H: Host> Sandbox<'a, H> {
    pub fn new(component: &'a Component<H>, host: H) -> Self {
        let mut store = Store::new(component.engine(), State::new(host));
        store.limiter(|state| state);
        store.set_hostcall_fuel(limits::REPLY);
        Self {
            component,
            store,
            instance: None,
        }
    }

    pub fn into_host(self) -> H {
        self.store.into_data().host
    }

    pub fn manifest(&mut self) -> wasmtime::Result<Manifest> {
        let called = at_once(async {
            let exports = self.enter().await?;
            exports.manifest.call_async(&mut self.store, ()).await
        });
        let (json,) = called.map_err(|trap| wasmtime::Error::msg(self.explain(&trap)))?;
        serde_json::from_str(&json).context("its manifest is malformed")
    }

    /// Asks what a task needs. It can be called again, for another task or input.
    pub fn describe(
        &mut self,
        task: &str,
        input: &Input,
    ) -> Result<Result<Description, Failure>, Unsupported> {
        match self.call_describe(task, input) {
            Ok(json) => {
                check_requires(&json)?;
                Ok(decode(&json, "description"))
            }
            Err(failure) => Ok(Err(failure)),
        }
    }

    /// Asks a guest that takes its ledger and its migrations from its values for them.
    pub fn migrations(&mut self, input: &Input) -> Result<Migrations, Failure> {
        decode(
            &self.call_describe(MIGRATIONS, input)?,
            "list of migrations",
        )
    }

    /// Runs a task. Only a helper returns anything.
    pub async fn run(
        &mut self,
        task: &str,
        input: &Input,
        needs: &Description,
    ) -> Result<Option<Rendered>, Failure> {
        self.store.data_mut().tells_uncertain_writes = needs
            .requires
            .iter()
            .any(|it| it == feature::UNCERTAIN_WRITES);
        let called = async {
            self.store.fuel_async_yield_interval(Some(TURN))?;
            let exports = self.enter().await?;
            exports
                .run
                .call_async(&mut self.store, (task.to_owned(), encode(input)))
                .await
        }
        .await;
        decode(&self.finish(called)?, "output")
    }

    fn call_describe(&mut self, task: &str, input: &Input) -> Result<String, Failure> {
        let called = at_once(async {
            let exports = self.enter().await?;
            exports
                .describe
                .call_async(&mut self.store, (task.to_owned(), encode(input)))
                .await
        });
        self.finish(called)
    }

    /// Gives the guest its fuel, and an instance if it has none.
    async fn enter(&mut self) -> wasmtime::Result<Exports> {
        self.store.set_fuel(limits::GUEST_FUEL)?;
        let exports = match self.instance {
            Some(exports) => exports,
            None => self.component.instantiate(&mut self.store).await?,
        };
        self.instance = Some(exports);
        Ok(exports)
    }

    /// The document that a call has returned.
    fn finish(&mut self, called: wasmtime::Result<Returned>) -> Result<String, Failure> {
        match called {
            Ok((returned,)) => returned.map_err(Failure::from),
            Err(trap) => {
                let failure = Failure::Failed(self.explain(&trap));
                // A store that has trapped cannot be entered again.
                *self = Self::new(
                    self.component,
                    std::mem::take(&mut self.store.data_mut().host),
                );
                Err(failure)
            }
        }
    }

    fn explain(&self, trap: &wasmtime::Error) -> String {
        let cause = match (trap.downcast_ref(), &self.store.data().panic) {
            (Some(Trap::OutOfFuel), _) => {
                format!(
                    "it computed past the limit of {} instructions between two effects",
                    limits::GUEST_FUEL
                )
            }
            (Some(Trap::StackOverflow), _) => {
                format!(
                    "it recursed past the stack limit of {} KiB",
                    limits::GUEST_STACK / 1024
                )
            }
            (Some(_), Some(panic)) => format!("it {}", panic.replacen(":\n", ": ", 1)),
            _ => engine::cause(trap),
        };
        format!("the guest was stopped: {cause}")
    }
}

/// A guest that can cause no effect has nothing to wait for.
fn at_once<T>(call: impl Future<Output = T>) -> T {
    call.now_or_never()
        .expect("only effects and turns suspend a guest")
}

fn encode(input: &Input) -> String {
    serde_json::to_string(input).expect("an input has only string keys")
}

fn decode<T: DeserializeOwned>(json: &str, document: &str) -> Result<T, Failure> {
    serde_json::from_str(json)
        .map_err(|error| Failure::Failed(format!("the guest's {document} is malformed: {error}")))
}

/// Reads `requires` alone, since the rest of a newer guest's description may be more than this host
/// can read.
fn check_requires(description: &str) -> Result<(), Unsupported> {
    #[derive(Default, Deserialize)]
    struct Requirements {
        requires: Vec<String>,
    }

    let Requirements { requires } = serde_json::from_str(description).unwrap_or_default();
    match requires
        .into_iter()
        .find(|required| !feature::ALL.contains(&required.as_str()))
    {
        Some(missing) => Err(Unsupported(missing)),
        None => Ok(()),
    }
}
