//! The generated bindings, and the two directions of traffic across them.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Error, Failure, Guest, Input, Write};

#[allow(missing_docs, unsafe_code, clippy::undocumented_unsafe_blocks, reason = "generated")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "wit",
        world: "guest",
        pub_export_macro: true,
        export_macro_name: "export_bindings",
    });
}

pub use bindings::exports::windlass::guest::tasks;
pub(crate) use bindings::windlass::guest::host;

/// Makes the [`Guest`] that the given function returns this crate's component.
#[macro_export]
macro_rules! export {
    ($guest:path) => {
        const _: () = {
            use $crate::abi::{self, tasks};

            // Natively, as under `cargo test`, nothing is exported, and the whole guest would count as dead code.
            const _: fn() -> $crate::Guest = $guest;

            #[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
            struct Exported;

            impl tasks::Guest for Exported {
                fn manifest() -> String {
                    abi::manifest($guest)
                }

                fn describe(task: String, input: String) -> ::core::result::Result<String, tasks::Failure> {
                    abi::describe($guest, &task, &input)
                }

                fn run(task: String, input: String) -> ::core::result::Result<String, tasks::Failure> {
                    abi::run($guest, &task, &input)
                }
            }

            #[cfg(target_arch = "wasm32")]
    abi::bindings::export_bindings!(Exported with_types_in $crate::abi::bindings);
        };
    };
}

pub fn manifest(guest: fn() -> Guest) -> String {
    encode(&enter(guest))
}

pub fn describe(guest: fn() -> Guest, task: &str, input: &str) -> Result<String, tasks::Failure> {
    Ok(encode(&enter(guest).find(task)?.needs(&decode::<Input>(input))?))
}

pub fn run(guest: fn() -> Guest, task: &str, input: &str) -> Result<String, tasks::Failure> {
    // The instance ends with this call, so freeing a large output piece by piece would be wasted.
    Ok(encode(&*std::mem::ManuallyDrop::new(enter(guest).find(task)?.run(&decode::<Input>(input))?)))
}

fn enter(guest: fn() -> Guest) -> Guest {
    std::panic::set_hook(Box::new(|panic| host::report(&host::Note::Panic(panic.to_string()))));
    guest()
}

impl From<Failure> for tasks::Failure {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Failed(message) => Self::Failed(message),
            Failure::Usage(message) => Self::Usage(message),
        }
    }
}

/// A request to the host, in the contract's form.
#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Effect<'a> {
    Discover(&'a crate::Objects),
    DiscoverKind { api_version: &'a str, kind: &'a str },
    Get(&'a crate::Objects),
    List { of: &'a crate::Objects, after: Option<&'a str> },
    Write(&'a Write),
    Wait(&'a crate::Wait),
}

pub(crate) fn perform_all<'a>(
    effects: impl IntoIterator<Item = Effect<'a>>,
) -> impl Iterator<Item = Result<Value, Error>> {
    let batch: Vec<String> = effects.into_iter().map(|effect| encode(&effect)).collect();
    host::perform(&batch).into_iter().map(|answer| match answer {
        Ok(json) => Ok(decode(&json)),
        Err(error) => Err(Error { reason: error.reason, message: error.message }),
    })
}

pub(crate) fn perform(effect: Effect<'_>) -> Result<Value, Error> {
    perform_all([effect]).next().expect("the host answers every effect")
}

fn encode(document: &impl Serialize) -> String {
    serde_json::to_string(document).expect("the contract's documents have only string keys")
}

pub(crate) fn decode<T: DeserializeOwned>(json: &str) -> T {
    serde_json::from_str(json).expect("the host sends the contract's documents")
}

/// For leaving unset flags out of a document.
pub(crate) fn is_false(flag: &bool) -> bool {
    !flag
}
