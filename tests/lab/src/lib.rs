//! A real Kubernetes control plane on loopback, with a proxy that injects faults. Everything here panics on
//! failure, as a test should.

mod api;
mod objects;
mod plane;
mod pool;
mod process;
mod proxy;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use crate::api::Api;
pub use crate::objects::{items, title};
pub use crate::plane::{Lab, tool};
pub use crate::pool::{Borrowed, borrow};
pub use crate::process::{Process, free_port};
pub use crate::proxy::{Fate, Proxy, Request};

/// The runtime of the lab's own clients and proxies, which a test may use too.
pub static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());

/// Polls until `ready` gives a value. The bound is generous, as it only has to tell slow from hung.
#[track_caller]
pub fn until<T>(what: &str, mut ready: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(value) = ready() {
            return value;
        }
        assert!(began.elapsed() < Duration::from_secs(180), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}
