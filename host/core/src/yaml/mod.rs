//! YAML and JSON as Helm reads them, and YAML as every reader reads alike.
//!
//! libyaml and `serde_json` do the syntax. What a plain scalar means is decided here, since Helm's
//! meaning is neither quite YAML 1.1 nor 1.2.

pub mod budget;
mod document;
pub(crate) mod json;
mod libyaml;
mod objects;
mod parse;
mod position;
mod read;
mod scalar;

pub use self::document::Document;
pub use self::objects::{each_object_at, objects_at};
pub use self::parse::{documents, for_guest, from_yaml, from_yaml_file, with_lines};
pub use windlass_contract::yaml::{to_yaml, to_yaml_documents};

#[cfg(test)]
mod tests;
