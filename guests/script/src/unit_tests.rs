//! The modules that need no Starlark, built natively so that their unit tests run.

#![expect(dead_code, reason = "the callers need Starlark")]

mod difference;
mod formats;
mod settings;
