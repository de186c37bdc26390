//! A plan as a recording holds it, without its secrets.

use std::collections::BTreeMap;

use serde_json::Value;
use windlass_contract::task::Input;
use windlass_core::record::format::{RecordedCall, Work};
use windlass_core::redact::marks::Marks;
use windlass_core::redact::redactor::Redactor;

use crate::call::plan::Plan;

impl Plan {
    pub fn secret_values(&self) -> Vec<&str> {
        self.descriptions()
            .flat_map(|description| &description.secret_values)
            .map(String::as_str)
            .collect()
    }

    /// A redactor that knows the secrets of an input that no task has described yet.
    pub(super) fn redactor_of(work: &Work, input: &Input, marks: &Marks) -> Redactor {
        let mut call = RecordedCall {
            task: work.clone(),
            input: input.clone(),
            files: BTreeMap::new(),
        };
        let mut redactor = Redactor::default();
        redactor.call(&mut call, &marks.values);
        redactor
    }

    /// A redactor that knows the input's secrets, and the call as a recording holds it.
    pub fn recorded(&self, keep_secrets: bool) -> (Redactor, RecordedCall) {
        let mut redactor = Redactor::new(
            self.descriptions()
                .flat_map(|description| &description.secret_fields),
        );
        let plain = RecordedCall {
            task: self.work.clone(),
            input: self.input.clone(),
            files: self.files.texts().clone(),
        };
        let mut redacted = plain.clone();
        redactor.call(&mut redacted, &self.secret_values());
        if self
            .tasks
            .iter()
            .any(|(_, description)| description.is_err())
        {
            redacted.input.values = Value::Null;
        }
        (redactor, if keep_secrets { plain } else { redacted })
    }
}
