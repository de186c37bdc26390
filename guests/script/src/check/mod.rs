//! Checking a script before it runs, in every branch: its methods, its arguments and its formats.
//!
//! Only what would fail whenever it is reached is refused. Starlark's own type checker looks at no format, and at no
//! method of a value whose type it cannot tell, such as a function's parameter.

mod fields;
mod file;
mod formats;
mod kind;
pub mod known;
mod scope;
pub mod script;
mod signature;
