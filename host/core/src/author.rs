//! The names of the hooks' field managers.
//!
//! An apply removes what its manager set before and now leaves out. So each hook applies as a manager of its own, whose
//! name stays the same from revision to revision, such as `windlass:demo-1a2b3c4d:hooks/crds-5e6f7a8b`.

use sha2::{Digest, Sha256};
use windlass_contract::author::Author;
use windlass_contract::task::Input;

/// The author of a run's writes. With no `hook`, it applies as the manager that the write names.
pub fn author(input: &Input, hook: Option<&str>) -> Author {
    let release = shortened(&input.release, input.namespace_of_release());
    let prefix = format!("windlass:{release}:");
    Author {
        release: input.release.clone(),
        namespace: input.namespace_of_release().to_owned(),
        manager: hook.map(|hook| format!("{prefix}{}", shortened(hook, ""))),
        prefix,
        applies_whole_objects: false,
    }
}

/// A manager's name has at most 128 printable characters. This is the start of a name for a person to read, and a
/// hash that keeps it apart, also from the same name `within` another place.
pub fn shortened(name: &str, within: &str) -> String {
    let is_plain = |c: &char| c.is_ascii_alphanumeric() || "-._/".contains(*c);
    let start: String = name.chars().filter(is_plain).take(36).collect();
    let hash = Sha256::digest(format!("{within}/{name}"));
    format!("{start}-{}", hex::encode(&hash[..4]))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn long_names_stay_apart_and_leave_room_for_a_suffix() {
        let long = "a".repeat(200);
        let manager = |release: &str, namespace, hook: &str| {
            let input = Input::new(&format!("{long}{release}"), namespace, Value::Null);
            author(&input, Some(&format!("{long}\"{hook}")))
                .manager
                .unwrap()
        };
        let first = manager("1", "shop", "1");
        assert_eq!(first, manager("1", "shop", "1"));
        assert_ne!(first, manager("2", "shop", "1"));
        assert_ne!(first, manager("1", "mail", "1"));
        assert_ne!(first, manager("1", "shop", "2"));
        assert!(first.len() + ":123456789012:parked".len() <= 128, "{first}");
    }
}
