//! All that a guest can reach from inside its sandbox.

use serde_json::Value;
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::EffectResult;
use windlass_contract::task::Note;

/// The outside of a sandbox. The default is a host for a guest that may only name its tasks.
pub trait Host: Default + Send + 'static {
    /// Performs a batch of effects, and answers in order. The error stops the guest, which cannot
    /// handle it.
    fn perform(
        &mut self,
        batch: Vec<Effect>,
    ) -> impl Future<Output = Result<Vec<EffectResult<Answer>>, String>> + Send;

    /// Whether the run is over, so that the guest should only wind up.
    fn has_stopped(&self) -> bool;

    /// The memory limit of a container that the guest is to be held to, in place of this process's own.
    fn container_memory(&self) -> Option<usize> {
        None
    }

    fn report(&mut self, note: Note);

    fn read_file(&mut self, path: &str) -> Result<String, String>;

    fn parse_yaml(&self, text: &str) -> Result<Vec<Value>, String>;
}
