//! The scripts of the manual, and one of a recipe, on a real apiserver.

use std::fs;

use lab::Lab;
use serde_json::{Value, json};

use crate::chart::{Chart, Helm};
use crate::harness::*;
use crate::script::{Script, compile_once};

#[track_caller]
fn helm(chart: &Chart, lab: &Lab, arguments: &str) {
    chart.succeeds(Helm::Four, lab, arguments);
}

fn in_shop(lab: &Lab, resource_and_name: &str) -> Value {
    lab.get(&format!("/api/v1/namespaces/shop/{resource_and_name}"))
}

#[test]
fn the_token_leaves_the_config_map_only_for_a_secret_that_holds_it() {
    let text =
        fs::read_to_string(root().join("host/recipes/migrations/migrations/2-move-token.star"))
            .unwrap();
    let over_secret_with = |key: &str| {
        let lab = lab::borrow();
        lab.create_all(&[
            config_map("mail", json!({"data": {"token": "hunter22"}})),
            config_map(
                "mail",
                json!({"kind": "Secret", "stringData": {key: "other"}}),
            ),
        ]);
        let status = Script::new(&text).on(&lab).run().status;
        let data = |resource| in_shop(&lab, &format!("{resource}/mail"))["data"].take();
        json!([status, data("configmaps"), data("secrets")])
    };
    assert_eq!(
        over_secret_with("password"),
        json!([0, null, {"password": "b3RoZXI=", "token": "aHVudGVyMjI="}])
    );
    assert_eq!(
        over_secret_with("token"),
        json!([1, {"token": "hunter22"}, {"token": "b3RoZXI="}])
    );
}

#[test]
fn the_tutorial_runs_as_it_is_written() {
    compile_once();
    let page = fs::read_to_string(root().join("docs/first-script.md")).unwrap();
    let (lab, chart) = (lab::borrow(), Chart::new());
    // A block that starts with a path in a comment is a file of the chart.
    for block in page.split("```").skip(1).step_by(2) {
        let (_, text) = block.split_once('\n').unwrap();
        if let Some(path) = text.lines().next().and_then(|line| line.strip_prefix("# ")) {
            chart.file(path, text);
        }
    }
    let commands = page
        .lines()
        .filter_map(|line| line.strip_prefix("    windlass "));
    assert!(commands.clone().count() >= 3);
    for command in commands {
        windlass(command).within(chart.path("")).exits(0);
    }
    lab.create_all(&yaml(
        &fs::read_to_string(chart.path("cluster.yaml")).unwrap(),
    ));
    helm(&chart, &lab, "install demo ./shop");
    assert!(in_shop(&lab, "secrets/db")["data"]["password"].is_string());
    assert_eq!(
        in_shop(&lab, "configmaps/web")["data"]["passwordSecret"],
        "db"
    );
}
