//! The four things that a guest can ask of the host.

use wasmtime::component::Linker;
use wasmtime::{StoreContextMut, Trap, bail, ensure, format_err};

use super::engine;
use super::engine::wit::windlass::guest::host::{self, Note};
use super::sandbox::State;
use crate::effect::{Answer, Effect, Reason};
use crate::{Event, limits};

/// The fuel that the host's work is charged as, for each call and for each byte of it.
const CALL_COST: u64 = 10_000;
const BYTE_COST: u64 = 100;

/// The generated `Host` trait hides the store, and with it the fuel, so the imports are defined by hand.
pub fn define(linker: &mut Linker<State>) -> wasmtime::Result<()> {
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
    limits::check_size(text.len(), limits::TEXT)?;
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
