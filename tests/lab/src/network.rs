//! A network of one test's own. The apiserver proxies to no loopback address, and no test may listen on the machine's.

use std::process::Command;
use std::{env, thread};

use crate::process::tool;

/// An address that is reserved for documentation, and that [`in_own_network`] gives a test.
pub const POD_ADDRESS: &str = "192.0.2.10";

const IS_INSIDE: &str = "WINDLASS_TEST_IS_IN_OWN_NETWORK";

/// Runs the calling test again in a new network namespace, and only there calls `test`. That must start its own lab.
pub fn in_own_network(test: impl FnOnce()) {
    if env::var_os(IS_INSIDE).is_some() {
        return test();
    }
    if Command::new("ip").arg("-V").output().is_err() {
        xtask::debian("iproute2").unwrap();
    }
    let is_allowed = |flags: &&[&str]| {
        let tried = Command::new("unshare").args(*flags).arg("true").output();
        tried.is_ok_and(|output| output.status.success())
    };
    let ways: [&[&str]; 2] = [&["--net"], &["--net", "--map-root-user"]];
    let flags = ways.into_iter().find(is_allowed).expect(
        "this test needs a network namespace, and `unshare --net` fails; run it as root, or allow user namespaces",
    );

    let name = thread::current().name().unwrap().to_owned();
    let script =
        format!(r#"ip link set lo up && ip address add {POD_ADDRESS}/32 dev lo && exec "$@""#);
    let mut again = tool("unshare");
    again.args(flags).args(["sh", "-c", &script, "lab"]);
    again.arg(env::current_exe().unwrap());
    again.args(["--exact", &name]).env(IS_INSIDE, "1");
    for proxy in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
        again.env_remove(proxy);
    }
    let output = again.output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && said.contains(" 1 passed"),
        "{said}"
    );
}
