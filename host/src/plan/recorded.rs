//! A plan as a recording holds it, without its secrets.

use serde_json::Value;
use windlass_core::record::format::RecordedCall;
use windlass_core::redact::redactor::Redactor;

use crate::plan::Plan;

impl Plan {
    pub fn secret_values(&self) -> Vec<&str> {
        self.descriptions()
            .flat_map(|description| &description.secret_values)
            .map(String::as_str)
            .collect()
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
