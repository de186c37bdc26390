//! The host of a task that runs in a unit test. Like the real one, it holds each effect against the task's grant.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde_json::json;
use windlass_contract::effect::Effect;
use windlass_contract::error::EffectResult;
use windlass_contract::glob;
use windlass_contract::task::Note;
use windlass_core::grant::guard::Guard;
use windlass_core::store::snapshot::Snapshot;
use windlass_core::yaml;
use windlass_sdk::host::Host;

#[derive(Default)]
pub struct TestHost {
    pub objects: RefCell<Snapshot>,
    pub guard: RefCell<Guard>,
    pub notes: RefCell<Vec<Note>>,
    pub files: BTreeMap<String, String>,
}

impl TestHost {
    fn answer(&self, mut effect: Effect) -> EffectResult<String> {
        let mut guard = self.guard.borrow_mut();
        guard
            .admit(&mut effect)
            .map_err(|error| error.about(&effect))?;
        let answer = self
            .objects
            .borrow_mut()
            .perform(&effect, false)
            .map_err(|error| error.about(&effect))?;
        guard.observe(&effect, &answer);
        Ok(json!(answer).to_string())
    }
}

impl Host for TestHost {
    fn perform(&self, batch: &[String]) -> Vec<EffectResult<String>> {
        let effects = batch
            .iter()
            .map(|json| serde_json::from_str(json).expect("the SDK sends effects"));
        effects.map(|effect| self.answer(effect)).collect()
    }

    fn report(&self, note: Note) {
        self.notes.borrow_mut().push(note);
    }

    fn read_file(&self, path: &str) -> Result<String, String> {
        if let Some(pattern) = path.strip_prefix(glob::LISTING) {
            let matching = self.files.keys().filter(|it| glob::matches(pattern, it));
            return Ok(json!(Vec::from_iter(matching)).to_string());
        }
        self.files
            .get(path)
            .cloned()
            .ok_or_else(|| format!("{path}: the test gives no such file"))
    }

    fn parse_yaml(&self, text: &str) -> Result<String, String> {
        yaml::for_guest(text).map(|documents| json!(documents).to_string())
    }
}
