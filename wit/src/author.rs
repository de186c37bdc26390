//! On whose behalf the host sends a write.

use serde_json::Value;

use crate::helm;

/// The hook that a write comes from. The host adds it to a write that it has admitted: a guest cannot give one, and no
/// recording holds it.
#[derive(Clone, Debug)]
pub struct Author {
    /// The hook's release, or nothing if the run has none.
    pub release: String,
    /// The release's namespace.
    pub namespace: String,
    /// What the names of the field managers of all the release's hooks begin with.
    pub prefix: String,
    /// The field manager of this hook alone, if the write is to be sent as that.
    pub manager: Option<String>,
    /// Whether an apply stands for the whole object, as a file does, and not for a part of it.
    pub applies_whole_objects: bool,
}

impl Author {
    /// Whether Helm has marked an object as one of the hook's own release.
    pub fn is_of_its_release(&self, object: &Value) -> bool {
        !self.release.is_empty() && helm::is_of_release(object, &self.release, &self.namespace)
    }

    /// Whether a field manager is that of one of the release's hooks, or one of windlass's that names no release.
    pub fn is_kin(&self, manager: &str) -> bool {
        manager == "windlass"
            || manager.starts_with("windlass-")
            || manager.starts_with(&self.prefix)
    }
}
