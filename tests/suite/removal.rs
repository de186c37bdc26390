//! The rules of `remove-package` that take another actor, and so fit no case file.

use lab::{Api, Fate, Proxy};

use crate::harness::*;

#[test]
fn a_package_that_comes_back_is_a_failure() {
    for (comes_back, status, said) in [(true, 1, "came back"), (false, 0, "is gone")] {
        let (lab, cluster) = (lab::borrow(), yaml_file("tests/clusters/remove-package.yaml"));
        lab.create_all(&cluster);
        let _controllers = lab.collect();
        let is_it = |object: &&serde_json::Value| lab::title(object) == "Package cozystack.cert-manager";
        let (operator, package) = (Api::clone(&lab), cluster.iter().find(is_it).unwrap().clone());
        let proxy = Proxy::start(&lab, move |request| {
            if comes_back && request.is("get", "packages") && !operator.is_there(&operator.path(&package)) {
                operator.create_all(std::slice::from_ref(&package));
            }
            Fate::Forward
        });
        let values = "package=cozystack.cert-manager,resumeSuspended=true,liftProtection=true";
        windlass(format!("run platform remove-package --set {values}")).on(&proxy.kubeconfig).exits(status).says(said);
    }
}
