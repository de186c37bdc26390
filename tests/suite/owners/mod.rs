//! What Helm, another hook or a person has set stays theirs.

mod applies;
mod ensure;
mod helms_fields;
mod results;
mod selectors;
mod writers;
