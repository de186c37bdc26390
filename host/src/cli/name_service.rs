//! Name lookup in a binary that has glibc linked in.

use std::ffi::{c_char, c_int};

/// Keeps glibc to the sources that it has built in. For any other in `nsswitch.conf`, such as systemd's, it would load
/// the machine's module, which is made for another glibc and can crash this one. Call it before any thread starts.
#[expect(unsafe_code, reason = "only glibc's C interface sets this")]
pub fn use_built_in_sources() {
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, sources: *const c_char) -> c_int;
    }
    for (database, sources) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: the declaration is that of <nss.h>, and both arguments are static C strings.
        unsafe { __nss_configure_lookup(database.as_ptr(), sources.as_ptr()) };
    }
}
