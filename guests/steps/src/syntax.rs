//! The kinds of string that a step holds, each with the words for a wrong one.

use windlass_contract::names::{
    is_api_version, is_dns_label, is_namespace, is_object_name, is_subdomain,
};
use windlass_contract::{probe, slips};

/// A rule for a string, and the words for it.
pub struct Syntax {
    accepts: fn(&str) -> bool,
    expected: &'static str,
}

impl Syntax {
    /// The complaint does not repeat the text.
    pub fn check(&self, text: &str) -> Result<(), String> {
        if (self.accepts)(text) {
            Ok(())
        } else {
            Err(format!("must be {}", self.expected))
        }
    }
}

pub const RESOURCE: Syntax = Syntax {
    accepts: is_subdomain,
    expected: "`plural.group` in lower case, or `plural` for the core group",
};

pub const API_VERSION: Syntax = Syntax {
    accepts: is_api_version,
    expected: "`group/version`, or `version` for the core group",
};

pub const KIND: Syntax = Syntax {
    accepts: |text| is_dns_label(&text.to_ascii_lowercase()),
    expected: "the name of a kind, such as `ConfigMap`",
};

pub const NAMESPACE: Syntax = Syntax {
    accepts: is_namespace,
    expected: "a namespace: at most 63 lower-case letters, digits and inner dashes",
};

pub const NAME: Syntax = Syntax {
    accepts: |text| is_object_name(text) && is_object_name(text.trim()),
    expected: "a name that holds no `/` or `%`, and is not `.` or `..`",
};

pub const SERVICE: Syntax = Syntax {
    accepts: is_dns_label,
    expected: "the name of a Service",
};

pub const PORT: Syntax = Syntax {
    accepts: probe::is_port,
    expected: probe::PORT,
};

pub const PATH: Syntax = Syntax {
    accepts: probe::is_path,
    expected: probe::PATH,
};

pub const LABEL_SELECTOR: Syntax = Syntax {
    accepts: slips::is_label_selector,
    expected: slips::LABEL_SELECTOR,
};

pub const FIELD_SELECTOR: Syntax = Syntax {
    accepts: slips::is_field_selector,
    expected: slips::FIELD_SELECTOR,
};
