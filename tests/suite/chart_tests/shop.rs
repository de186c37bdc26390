//! A chart to test, and running its tests in both modes.

use serde_json::{Value, json};

use crate::harness::*;

pub const TIDY: (&str, &str) = (
    "hooks/tidy.yaml",
    "phases: [pre-delete]\nsteps: [{delete: {resource: configmaps, selector: app=demo}}]",
);

pub struct Shop {
    pub scratch: Scratch,
    pub chart: String,
}

impl Shop {
    /// A chart with these files, by their paths in it.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Scratch::new();
        scratch.file(
            "shop/Chart.yaml",
            "{apiVersion: v2, name: shop, version: 1.0.0}",
        );
        let shop = Self {
            chart: scratch.path("shop"),
            scratch,
        };
        for (path, text) in files {
            shop.write(path, text);
        }
        windlass(format!("init {}", shop.chart)).exits(0);
        shop
    }

    pub fn write(&self, path: &str, text: &str) {
        self.scratch.file(&format!("shop/{path}"), text);
    }

    pub fn test(&self, flags: &str) -> Program {
        test(&self.chart, flags)
    }
}

/// `windlass test`, with Helm and the control plane on its PATH.
pub fn test(chart: &str, flags: &str) -> Program {
    client(BINARY, format!("test {chart} {flags}"))
}

/// Runs a chart's tests in memory and with `--real`, which must agree. Returns what is wrong in each test that fails.
#[track_caller]
pub fn in_both_modes(chart: &str, status: i32) -> Vec<String> {
    let [in_memory, real] = ["", "--real"].map(|mode| {
        let ended = test(chart, &format!("-o json {mode}")).exits(status);
        let events = ended.events().into_iter();
        let tests = events.filter(|event| event["event"] == "test");
        tests.map(|test| verdict(&test)).collect::<Vec<_>>()
    });
    assert_eq!(in_memory, real, "{chart}");
    let last_steps = real.iter().filter_map(|test| items(&test["steps"]).last());
    let wrong = last_steps.flat_map(|step| items(&step["wrong"]));
    wrong
        .map(|what| what.as_str().unwrap().to_owned())
        .collect()
}

/// A test less its messages, since those of Helm and the apiserver are their own.
fn verdict(test: &Value) -> Value {
    let steps = items(&test["steps"]).iter().map(|step| {
        let wrong = items(&step["mismatches"]).iter().map(|it| &it["what"]);
        json!({
            "fails": step["failure"].is_string(), "ran": step["ran"], "writes": step["writes"],
            "wrong": wrong.collect::<Vec<_>>(),
        })
    });
    json!({"about": test["about"], "steps": steps.collect::<Vec<_>>()})
}
