//! The version of windlass against that of a chart's template library. A library passes flags and keys that an older
//! windlass lacks.

use semver::Version;
use windlass_core::error::Error;

/// The version of this windlass, and of the library that it writes.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Refuses the version of a library that is newer than this windlass.
pub fn check_library(version: &str) -> Result<String, Error> {
    let parse =
        |text| Version::parse(text).map_err(|cause| Error::input("the library's version", cause));
    if parse(version)? > parse(VERSION)? {
        return Err(Error::Usage(format!(
            "the chart has the library of windlass {version}, and this is windlass {VERSION}; use {version} or later, also as the Jobs' image"
        )));
    }
    Ok(version.to_owned())
}
