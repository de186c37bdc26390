//! One instance of a guest: its limits, and the four things that it can ask for.

use std::sync::Arc;

use futures::FutureExt;
use serde::de::DeserializeOwned;
use wasmtime::component::Linker;
use wasmtime::{ResourceLimiter, Store, StoreContextMut, Trap, bail, ensure, format_err};

use super::engine::wit::exports::windlass::guest::tasks;
use super::engine::wit::windlass::guest::host::{self, Note};
use super::engine::{self, ENGINE, Linked, wit};
use super::{Description, Failure, Files, Guest, Input, Manifest, Rendered};
use crate::effect::{Answer, Effect, Reason};
use crate::grant::Guard;
use crate::session::Session;
use crate::{Error, Event, limits};

/// A running guest gives the async runtime a turn after this much fuel, so that a Lease is renewed meanwhile.
const TURN: u64 = 10_000_000;
/// The fuel that the host's work is charged as, for each call and for each byte of it.
const CALL_COST: u64 = 10_000;
const BYTE_COST: u64 = 100;

pub struct Sandbox {
    store: Store<State>,
}

#[derive(Default)]
pub struct State {
    /// Only a running task has these. One that describes itself can neither cause effects nor be heard.
    run: Option<(Arc<Session>, Guard)>,
    files: Files,
    memory: usize,
    table: usize,
    logged_lines: usize,
    logged_bytes: usize,
    panic: Option<String>,
    /// What ends the run past any handling by the guest, such as a divergence.
    fatal: Option<Error>,
}

impl Sandbox {
    pub(super) fn manifest(component: &Linked) -> Result<Manifest, String> {
        let mut sandbox = Self::new(State::default());
        let called = at_once(async {
            let guest = component.instantiate_async(&mut sandbox.store).await?;
            guest.windlass_guest_tasks().call_manifest(&mut sandbox.store).await
        });
        let json = called.map_err(|trap| sandbox.explain(&trap))?;
        serde_json::from_str(&json).map_err(|error| format!("its manifest is malformed: {error}"))
    }

    /// Describes tasks, each with its input. `files` gains what they read.
    pub fn describe(guest: &Guest, calls: &[(&str, &Input)], files: &mut Files) -> Vec<Result<Description, Failure>> {
        let mut sandbox = Self::new(State { files: std::mem::take(files), ..State::default() });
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
                sandbox = Self::new(State { files: sandbox.store.data().files.clone(), ..State::default() });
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
        let mut sandbox = Self::new(State { run: Some((session, guard)), files, ..State::default() });
        let called = async {
            sandbox.store.fuel_async_yield_interval(Some(TURN))?;
            let instance = guest.0.component.instantiate_async(&mut sandbox.store).await?;
            instance.windlass_guest_tasks().call_run(&mut sandbox.store, task, &encode(input)).await
        };
        let called = called.await;
        sandbox.store.data_mut().fatal.take().map_or_else(|| Ok(sandbox.decode(called, "output")), Err)
    }

    fn new(state: State) -> Self {
        let mut store = Store::new(&ENGINE, state);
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

/// The generated `Host` trait hides the store, and with it the fuel, so the imports are defined by hand.
pub fn define_imports(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    let mut imports = linker.instance(engine::IMPORT)?;
    imports.func_wrap_async("perform", |store, (batch,)| Box::new(async { Ok((perform(store, batch).await?,)) }))?;
    imports.func_wrap("report", |mut store, (note,)| store.data_mut().report(note))?;
    imports.func_wrap("read-file", |mut store, (path,): (String,)| {
        let text = store.data_mut().files.read(&path);
        charge(&mut store, path.len() + text.as_ref().map_or(0, String::len))?;
        Ok((text,))
    })?;
    imports.func_wrap("parse-yaml", |mut store, (text,): (String,)| {
        let json = parse_yaml(&text);
        charge(&mut store, text.len() + json.as_ref().map_or(limits::TEXT, String::len))?;
        Ok((json,))
    })
}

async fn perform(
    mut store: StoreContextMut<'_, State>,
    batch: Vec<String>,
) -> wasmtime::Result<Vec<Result<String, host::Error>>> {
    charge(&mut store, batch.iter().map(String::len).sum())?;
    let state = store.data_mut();
    let Some((session, guard)) = &mut state.run else { bail!("it asked for an effect while it described itself") };
    let effects = batch.into_iter().map(|json| serde_json::from_str(&json)).collect::<Result<Vec<Effect>, _>>();
    let effects = effects.map_err(|error| format_err!("it asked for a malformed effect: {error}"))?;
    ensure!(
        session.account().effects + effects.len() <= limits::EFFECTS,
        "it caused more than {} effects",
        limits::EFFECTS
    );
    let answers = match session.perform(guard, effects).await {
        Ok(answers) => answers,
        Err(fatal) => {
            state.fatal = Some(fatal);
            bail!("the run is over")
        }
    };
    let goes_on = !answers.is_empty() && session.stopped().is_none();
    let mut denials =
        answers.iter().filter_map(|answer| answer.as_ref().err().filter(|error| error.reason == Reason::Denied));
    denials.try_for_each(|denial| state.log(denial.message.len()))?;
    if goes_on {
        store.set_fuel(limits::GUEST_FUEL)?;
    }
    Ok(answers.into_iter().map(lower).collect())
}

fn parse_yaml(text: &str) -> Result<String, String> {
    if text.len() > limits::TEXT {
        return Err(format!("larger than the limit of {}", limits::mib(limits::TEXT)));
    }
    let documents =
        crate::from_yaml(text, "").map_err(|error| format!("line {}", error.to_string().trim_start_matches(':')))?;
    Ok(serde_json::Value::from(documents).to_string())
}

fn charge(store: &mut StoreContextMut<'_, State>, bytes: usize) -> wasmtime::Result<()> {
    let left = store.get_fuel()?.checked_sub(CALL_COST + BYTE_COST * bytes as u64).ok_or(Trap::OutOfFuel)?;
    store.set_fuel(left)
}

fn lower(answer: Answer) -> Result<String, host::Error> {
    answer.map(|value| serde_json::to_string(&value).expect("a value is JSON")).map_err(|error| host::Error {
        message: error.message,
        reason: match error.reason {
            Reason::NotFound => host::Reason::NotFound,
            Reason::NotInstalled => host::Reason::NotInstalled,
            Reason::Unavailable => host::Reason::Unavailable,
            Reason::Forbidden => host::Reason::Forbidden,
            Reason::Denied => host::Reason::Denied,
            Reason::Conflict => host::Reason::Conflict,
            Reason::Invalid => host::Reason::Invalid,
            Reason::TimedOut => host::Reason::TimedOut,
            Reason::WaitExpired => host::Reason::WaitExpired,
            Reason::Deadline => host::Reason::Deadline,
            Reason::Interrupted => host::Reason::Interrupted,
        },
    })
}

impl State {
    fn report(&mut self, note: Note) -> wasmtime::Result<()> {
        let mut event = match note {
            Note::Step(name) => Event::Step { name },
            Note::Info(message) => Event::Info { message },
            Note::Warning(message) => Event::Warning { message },
            Note::Problem(message) => Event::Problem { message },
            Note::Residue((object, why)) => Event::Residue { object, why },
            Note::Panic(message) => {
                ensure!(self.panic.replace(message).is_none(), "it panicked twice");
                return Ok(());
            }
        };
        self.log(event.texts_mut().iter().map(|text| text.len()).sum())?;
        if let Some((session, _)) = &self.run {
            session.emit(event);
        }
        Ok(())
    }

    /// Counts a line that the guest has logged, or has made the host log.
    fn log(&mut self, bytes: usize) -> wasmtime::Result<()> {
        self.logged_lines += 1;
        self.logged_bytes += bytes;
        ensure!(
            self.logged_lines <= limits::LOG_LINES && self.logged_bytes <= limits::LOG_BYTES,
            "it logged past the limit of {} lines or {}",
            limits::LOG_LINES,
            limits::mib(limits::LOG_BYTES),
        );
        Ok(())
    }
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
        16
    }

    fn memories(&self) -> usize {
        4
    }
}
