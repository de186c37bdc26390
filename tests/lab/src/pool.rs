//! A control plane takes seconds to start, so tests take turns on a few, and each leaves its own as
//! it found it.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::{Condvar, Mutex};

use serde_json::{Value, json};

use crate::patience::until;
use crate::plane::Lab;

/// As many as the tests that `cargo xtask test` runs at once.
const MOST: usize = 4;

/// A lab, and the URLs of the objects that it started with.
type Pooled = (Lab, BTreeSet<String>);

struct Pool {
    idle: Vec<Pooled>,
    /// How many labs there are, idle or not.
    count: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool {
    idle: Vec::new(),
    count: 0,
});
static RETURNED: Condvar = Condvar::new();

/// A lab that no other test is using.
pub struct Borrowed(Option<Pooled>);

/// Waits for a lab.
pub fn borrow() -> Borrowed {
    let mut pool = RETURNED
        .wait_while(POOL.lock().unwrap(), |pool| {
            pool.idle.is_empty() && pool.count == MOST
        })
        .unwrap();
    let mut borrowed = Borrowed(pool.idle.pop());
    if borrowed.0.is_none() {
        pool.count += 1;
        drop(pool);
        let lab = Lab::start();
        let own = lab.dump().into_keys().collect();
        borrowed.0 = Some((lab, own));
    }
    borrowed
}

impl Deref for Borrowed {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        &self.0.as_ref().unwrap().0
    }
}

impl Drop for Borrowed {
    /// A lab whose test has failed, or that cannot be emptied, is in no known state, and is not
    /// used again.
    fn drop(&mut self) {
        let emptied = self.0.take().filter(|(lab, own)| {
            !std::thread::panicking()
                && std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| empty(lab, own)))
                    .is_ok()
        });
        let mut pool = POOL.lock().unwrap();
        match emptied {
            Some(lab) => pool.idle.push(lab),
            None => pool.count -= 1,
        }
        RETURNED.notify_one();
    }
}

fn empty(lab: &Lab, own: &BTreeSet<String>) {
    // A test may have put a CRD of its own in place of one of the lab's.
    let is_replaced = |object: &Value| {
        object["kind"] == "CustomResourceDefinition"
            && object["metadata"]["labels"]["lab"].is_null()
    };
    let mut added: Vec<(String, Value)> = lab
        .dump()
        .into_iter()
        .filter(|(path, object)| !own.contains(path) || is_replaced(object))
        .collect();
    // What could refuse a deletion goes first, and what holds other objects last.
    added.sort_by_key(|(path, object)| {
        (
            !path.contains("admissionregistration"),
            object["kind"] == "Namespace",
            object["kind"] == "CustomResourceDefinition",
        )
    });
    for (path, object) in &added {
        until(&format!("{path} to go"), || {
            let (status, _) = lab.call(
                "DELETE",
                path,
                &json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"}),
            );
            let (_, mut left) = lab.call("PATCH", path, &json!({"metadata": {"finalizers": null}}));
            if object["kind"] == "Namespace" && left["kind"] == "Namespace" {
                left["spec"] = json!({"finalizers": []});
                lab.call("PUT", &format!("{path}/finalize"), &left);
            }
            (status == 404 || !lab.is_there(path)).then_some(())
        });
    }
    let leases = lab
        .get("/apis/coordination.k8s.io/v1/leases?fieldSelector=metadata.namespace!=kube-system");
    for lease in leases["items"].as_array().unwrap() {
        lab.delete(
            &lab.path(&json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": lease["metadata"]})),
        );
    }
    lab.install_kinds();
}
