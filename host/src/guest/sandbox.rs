//! One instance of a guest, within its limits.

use std::sync::Arc;

use futures::FutureExt;
use serde::de::DeserializeOwned;
use wasmtime::{ResourceLimiter, Store, Trap, ensure};

use super::engine::wit::exports::windlass::guest::tasks;
use super::engine::{Linked, wit};
use super::{Description, Failure, Files, Guest, Input, Manifest, Rendered};
use crate::grant::Guard;
use crate::session::Session;
use crate::{Error, limits};

/// A running guest gives the async runtime a turn after this much fuel, so that a Lease is renewed meanwhile.
const TURN: u64 = 10_000_000;

pub struct Sandbox {
    store: Store<State>,
}

#[derive(Default)]
pub struct State {
    /// Only a running task has these. One that describes itself can neither cause effects nor be heard.
    pub run: Option<(Arc<Session>, Guard)>,
    pub files: Files,
    memory: usize,
    table: usize,
    pub logged_lines: usize,
    pub logged_bytes: usize,
    pub panic: Option<String>,
    /// What ends the run past any handling by the guest, such as a divergence.
    pub fatal: Option<Error>,
}

impl Sandbox {
    pub(super) fn manifest(component: &Linked) -> Result<Manifest, String> {
        let mut sandbox = Self::new(component, State::default());
        let called = at_once(async {
            let guest = component.instantiate_async(&mut sandbox.store).await?;
            guest.windlass_guest_tasks().call_manifest(&mut sandbox.store).await
        });
        let json = called.map_err(|trap| sandbox.explain(&trap))?;
        serde_json::from_str(&json).map_err(|error| format!("its manifest is malformed: {error}"))
    }

    /// Describes tasks, each with its input. `files` gains what they read.
    pub fn describe(guest: &Guest, calls: &[(&str, &Input)], files: &mut Files) -> Vec<Result<Description, Failure>> {
        let mut sandbox = Self::new(&guest.0.component, State { files: std::mem::take(files), ..State::default() });
        let mut instance: Option<wit::Guest> = None;
        let described = calls.iter().map(|(task, input)| {
            let called = at_once(async {
                sandbox.store.set_fuel(limits::GUEST_FUEL)?;
                let ready = match instance.take() {
                    Some(ready) => ready,
                    None => guest.0.component.instantiate_async(&mut sandbox.store).await?,
                };
                let answer =
                    ready.windlass_guest_tasks().call_describe(&mut sandbox.store, task, &encode(input)).await?;
                instance = Some(ready);
                Ok(answer)
            });
            let described = sandbox.decode(called, "description");
            if instance.is_none() {
                // A store that has trapped cannot be entered again.
                sandbox = Self::new(
                    &guest.0.component,
                    State { files: sandbox.store.data().files.clone(), ..State::default() },
                );
            }
            described
        });
        let described = described.collect();
        *files = sandbox.store.into_data().files;
        described
    }

    /// Runs a task in a new instance, whose effects pass `guard` and then `session`.
    pub async fn run(
        guest: &Guest,
        task: &str,
        input: &Input,
        files: Files,
        (session, guard): (Arc<Session>, Guard),
    ) -> Result<Result<Option<Rendered>, Failure>, Error> {
        let mut sandbox =
            Self::new(&guest.0.component, State { run: Some((session, guard)), files, ..State::default() });
        let called = async {
            sandbox.store.fuel_async_yield_interval(Some(TURN))?;
            let instance = guest.0.component.instantiate_async(&mut sandbox.store).await?;
            instance.windlass_guest_tasks().call_run(&mut sandbox.store, task, &encode(input)).await
        };
        let called = called.await;
        sandbox.store.data_mut().fatal.take().map_or_else(|| Ok(sandbox.decode(called, "output")), Err)
    }

    fn new(component: &Linked, state: State) -> Self {
        let mut store = Store::new(component.engine(), state);
        store.limiter(|state| state);
        store.set_hostcall_fuel(limits::REPLY);
        store.set_fuel(limits::GUEST_FUEL).expect("the engine consumes fuel");
        Self { store }
    }

    fn decode<T: DeserializeOwned>(
        &self,
        called: wasmtime::Result<Result<String, tasks::Failure>>,
        document: &str,
    ) -> Result<T, Failure> {
        match called.map_err(|trap| Failure::Failed(self.explain(&trap)))? {
            Ok(json) => serde_json::from_str(&json)
                .map_err(|error| Failure::Failed(format!("the guest's {document} is malformed: {error}"))),
            Err(tasks::Failure::Failed(message)) => Err(Failure::Failed(message)),
            Err(tasks::Failure::Usage(message)) => Err(Failure::Usage(message)),
        }
    }

    fn explain(&self, trap: &wasmtime::Error) -> String {
        let cause = match (trap.downcast_ref(), &self.store.data().panic) {
            (Some(Trap::OutOfFuel), _) => {
                format!("it computed past the limit of {} instructions between two effects", limits::GUEST_FUEL)
            }
            (Some(Trap::StackOverflow), _) => {
                format!("it recursed past the stack limit of {} KiB", limits::GUEST_STACK / 1024)
            }
            (Some(_), Some(panic)) => format!("it {}", panic.replacen(":\n", ": ", 1)),
            _ => trap.root_cause().to_string(),
        };
        format!("the guest was stopped: {cause}")
    }
}

/// A guest that can cause no effect has nothing to wait for.
fn at_once<T>(call: impl Future<Output = T>) -> T {
    call.now_or_never().expect("only effects and turns suspend a guest")
}

fn encode(input: &Input) -> String {
    serde_json::to_string(input).expect("an input has only string keys")
}

impl ResourceLimiter for State {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.memory = self.memory.saturating_add(desired - current);
        ensure!(
            self.memory <= limits::GUEST_MEMORY,
            "it grew past the memory limit of {}",
            limits::mib(limits::GUEST_MEMORY)
        );
        Ok(true)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.table = self.table.saturating_add(desired - current);
        ensure!(self.table <= limits::GUEST_TABLE, "it grew past the limit of {} table elements", limits::GUEST_TABLE);
        Ok(true)
    }

    fn instances(&self) -> usize {
        limits::GUEST_INSTANCES
    }

    fn memories(&self) -> usize {
        limits::GUEST_MEMORIES
    }
}
