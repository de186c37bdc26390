//! The tests in a chart's `hook-tests/`, and those that it gets if it has none.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{self, Deserializer};
use serde_json::{Map, Value};
use windlass_contract::json::items;
use windlass_contract::limits;
use windlass_contract::names::is_subdomain;
use windlass_core::error::Error;
use windlass_core::text;
use windlass_core::validate::check_namespace;
use windlass_core::yaml::budget::Budget;
use windlass_core::yaml::{Document, documents};

use crate::chart_test::expect::Expect;
use crate::chart_test::faults::PlannedFault;
use crate::rehearse::operation::Operation;

const FOLDER: &str = "hook-tests";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Test {
    pub about: String,
    #[serde(default = "default_release")]
    pub release: String,
    #[serde(default = "default_namespace")]
    pub namespace: String,
    #[serde(default)]
    pub values: Map<String, Value>,
    /// Objects, and paths from `folder`.
    #[serde(default)]
    pub cluster: Vec<Value>,
    pub play: Vec<Step>,
    /// Its file and line.
    #[serde(skip)]
    pub place: String,
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    #[serde(rename = "do", deserialize_with = "operation")]
    pub operation: Operation,
    #[serde(default)]
    pub values: Map<String, Value>,
    pub chart: Option<PathBuf>,
    #[serde(default)]
    pub cluster: Vec<Value>,
    #[serde(default)]
    pub faults: Vec<PlannedFault>,
    #[serde(default)]
    pub expect: Expect,
    /// Whether this is an install that leaves nothing but Helm's record of its failure.
    #[serde(skip)]
    pub makes_nothing: bool,
}

/// The chart's tests, in the order of their files. Any that is written wrongly is an error.
pub fn tests_of(chart: &Path) -> Result<Vec<Test>, Error> {
    let folder = chart.join(FOLDER);
    let files = yaml_files(&folder)?;
    let read: Vec<_> = files.iter().map(|file| documents_in(file)).collect();
    let written = read.iter().flatten().flatten();
    let named: BTreeSet<PathBuf> = written
        .flat_map(|document| paths_in(&document.value))
        .filter_map(|path| folder.join(path).canonicalize().ok())
        .collect();
    refuse_tests_further_down(&folder, &named)?;
    if files.is_empty() {
        return Ok(standard_lifecycle());
    }

    let mut tests = Vec::new();
    for (file, documents) in files.iter().zip(read) {
        if file.canonicalize().is_ok_and(|file| named.contains(&file)) {
            continue;
        }
        let documents = documents?;
        if documents.is_empty() {
            return Err(Error::file(file, "it holds no test"));
        }
        for document in documents {
            let place = format!("{}:{}", file.display(), document.line);
            let test = Test::read(document, &folder).map_err(|it| Error::input(&place, it))?;
            tests.push(Test { place, ..test });
        }
    }
    if tests.is_empty() {
        let cause = "each file here is named under some `cluster`, so none is a test";
        return Err(Error::file(&folder, cause));
    }
    Ok(tests)
}

/// Folders there are for dumps and older charts, so a test in one would never run.
fn refuse_tests_further_down(folder: &Path, named: &BTreeSet<PathBuf>) -> Result<(), Error> {
    if !folder.exists() {
        return Ok(());
    }
    let is_named = |path: &Path| path.canonicalize().is_ok_and(|it| named.contains(&it));
    let is_test = |document: &Document| document.value.get("play").is_some();
    for file in text::files_at(folder, &["yaml", "yml"])? {
        let mut below = file.ancestors().take_while(|it| *it != folder);
        let is_passed_over = file.parent() == Some(folder)
            || below.any(|it| is_named(it) || it.join("Chart.yaml").exists());
        if !is_passed_over && documents_in(&file).is_ok_and(|it| it.iter().any(is_test)) {
            let cause = format!("a test here would never run; move it up into {FOLDER}/");
            return Err(Error::file(&file, cause));
        }
    }
    Ok(())
}

/// The `.yaml` and `.yml` files directly in a folder, by name, but for hidden ones. A folder that is missing has none.
pub fn yaml_files(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| Error::file(folder, error))? {
        let path = entry.map_err(|error| Error::file(folder, error))?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if (name.ends_with(".yaml") || name.ends_with(".yml")) && !name.starts_with('.') {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

impl Test {
    fn read(document: Document, folder: &Path) -> Result<Self, String> {
        if let Some(pointer) = document.repeated_keys.first() {
            return Err(format!("the key {pointer} is repeated"));
        }
        let mut test: Self =
            serde_path_to_error::deserialize(&document.value).map_err(|it| it.to_string())?;
        test.folder = folder.to_owned();
        if test.about.trim().is_empty() {
            return Err("`about` is empty; it is the test's name".into());
        }
        if !is_subdomain(&test.release) || test.release.len() > 53 {
            return Err(format!("release: Helm takes no name {:?}", test.release));
        }
        check_namespace(&test.namespace).map_err(|cause| format!("namespace: {cause}"))?;
        if test.play.is_empty() {
            return Err("`play` has no step".into());
        }
        let written = items(&document.value["play"]);
        for (index, (step, written)) in test.play.iter().zip(written).enumerate() {
            step.check(written, folder)
                .map_err(|cause| format!("play[{index}].{cause}"))?;
        }
        let mut paths = paths_in(&document.value).map(|path| folder.join(path));
        match paths.find(|path| !path.exists()) {
            Some(path) => Err(format!("cluster: there is no {}", path.display())),
            None => Ok(test),
        }
    }
}

impl Step {
    fn of(operation: Operation) -> Self {
        Self {
            operation,
            values: Map::new(),
            chart: None,
            cluster: Vec::new(),
            faults: Vec::new(),
            expect: Expect::default(),
            makes_nothing: false,
        }
    }

    /// Whether it renders the chart. Any other step takes what the release has stored.
    pub fn renders(&self) -> bool {
        use Operation::{Install, Sync, Upgrade};
        matches!(self.operation, Install | Upgrade | Sync)
    }

    fn check(&self, written: &Value, folder: &Path) -> Result<(), String> {
        refuse_null("", written)?;
        refuse_null("expect.", &written["expect"])?;
        for key in ["values", "chart"] {
            if !self.renders() && written.get(key).is_some() {
                return Err(format!(
                    "{key}: it has no meaning for `{}`, which takes what the release has stored",
                    self.operation
                ));
            }
        }
        if let Some(chart) = self.chart.as_ref().map(|chart| folder.join(chart))
            && !chart.exists()
        {
            return Err(format!("chart: there is no {}", chart.display()));
        }
        for (index, fault) in self.faults.iter().enumerate() {
            refuse_null(&format!("faults[{index}]."), &written["faults"][index])?;
            fault
                .check()
                .map_err(|cause| format!("faults[{index}]: {cause}"))?;
        }
        self.expect.check()
    }
}

/// A key with nothing after it would count as left out.
fn refuse_null(place: &str, map: &Value) -> Result<(), String> {
    let mut entries = map.as_object().into_iter().flatten();
    match entries.find(|(_, value)| value.is_null()) {
        Some((key, _)) => Err(format!("{place}{key}: it has no value")),
        None => Ok(()),
    }
}

fn standard_lifecycle() -> Vec<Test> {
    use Operation::{Install, Rollback, Sync, Uninstall, Upgrade};
    let test = |about: &str, play| Test {
        about: about.to_owned(),
        release: default_release(),
        namespace: default_namespace(),
        values: Map::new(),
        cluster: Vec::new(),
        play,
        place: "the standard lifecycle".into(),
        folder: PathBuf::new(),
    };
    let whole_life = [Install, Upgrade, Operation::Test, Rollback, Uninstall];
    let failed_install = Step {
        makes_nothing: true,
        ..Step::of(Install)
    };
    vec![
        test(
            "A release is installed, upgraded, tested, rolled back and uninstalled.",
            whole_life.map(Step::of).into(),
        ),
        test(
            "An install that failed before any object was made is uninstalled.",
            vec![failed_install, Step::of(Uninstall)],
        ),
        test("Argo CD syncs twice.", [Sync, Sync].map(Step::of).into()),
    ]
}

fn documents_in(file: &Path) -> Result<Vec<Document>, Error> {
    let text = text::read_file(file, limits::TEXT)?;
    documents(&text, file.display(), &mut Budget::new(limits::YAML_MEMORY))
}

/// The dumps and recordings that a test names, as they are written.
fn paths_in(test: &Value) -> impl Iterator<Item = &str> {
    let holders = std::iter::once(test).chain(items(&test["play"]));
    holders
        .flat_map(|holder| items(&holder["cluster"]))
        .filter_map(Value::as_str)
}

fn operation<'de, D: Deserializer<'de>>(written: D) -> Result<Operation, D::Error> {
    let name = String::deserialize(written)?;
    name.parse().map_err(de::Error::custom)
}

fn default_release() -> String {
    "demo".into()
}

fn default_namespace() -> String {
    "default".into()
}
