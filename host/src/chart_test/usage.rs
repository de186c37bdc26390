//! What the tests have used of a chart: its hook files, the lines of its scripts, and its rules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use windlass_contract::effect::{Effect, Permit};
use windlass_contract::lines::Lines;
use windlass_contract::names::split_group;
use windlass_contract::rule::Rule;
use windlass_contract::scope::{Scope, Subresource};
use windlass_core::error::Error;
use windlass_core::text;

use crate::chart_test::file::yaml_files;
use crate::chart_test::report::{Coverage, UnusedRule};

/// Paths are from the chart's folder.
#[derive(Default)]
pub struct Usage {
    hook_files: BTreeSet<PathBuf>,
    /// For each script, how many runs have reached each line.
    lines: BTreeMap<PathBuf, BTreeMap<u32, u32>>,
    /// For each hook file and each thing that it has a rule for, whether each verb was used.
    rules: BTreeMap<(PathBuf, String), BTreeMap<String, bool>>,
}

impl Usage {
    pub fn note_run(&mut self, hook_file: &Path, rules: &[Rule]) {
        self.hook_files.insert(hook_file.to_owned());
        for rule in rules {
            let verbs = self.verbs_of(hook_file, rule);
            for verb in &rule.verbs {
                verbs.entry(verb.to_string()).or_default();
            }
        }
    }

    pub fn note_request(&mut self, hook_file: &Path, rules: &[Rule], effect: &Effect) {
        let Permit::Rules { verbs, scopes } = effect.profile().permit else {
            return;
        };
        for rule in rules {
            if scopes.iter().any(|scope| is_about(rule, scope)) {
                let used = verbs.iter().filter(|verb| rule.verbs.contains(verb));
                let used = used.map(|verb| (verb.to_string(), true));
                self.verbs_of(hook_file, rule).extend(used);
            }
        }
    }

    /// `chart` is the folder of the subchart that the script belongs to.
    pub fn note_lines(&mut self, chart: &Path, told: &Lines) {
        let path = chart.join(told.path.trim_start_matches("./"));
        let counts = self.lines.entry(path).or_default();
        for &(line, has_run) in &told.lines {
            *counts.entry(line).or_default() += u32::from(has_run);
        }
    }

    pub fn coverage(self, chart: &Path) -> Result<Coverage, Error> {
        let is_unrun = |file: &PathBuf| {
            let own = file.strip_prefix(chart).unwrap_or(file);
            file.file_stem().is_some_and(|it| it != "_defaults") && !self.hook_files.contains(own)
        };
        let mut unrun_hook_files = hook_files(chart)?;
        unrun_hook_files.retain(is_unrun);

        let told = self.lines.into_iter();
        let mut lines: BTreeMap<_, _> = told.map(|(path, it)| (chart.join(path), it)).collect();
        for script in text::files_at(chart, &["star"])? {
            if !script.starts_with(chart.join("hook-tests")) {
                lines.entry(script).or_insert_with_key(|it| none_of(it));
            }
        }

        let mut unused_rules = Vec::new();
        for ((file, objects), mut verbs) in self.rules {
            verbs.retain(|_, is_used| !*is_used);
            if !verbs.is_empty() {
                unused_rules.push(UnusedRule {
                    hook_file: chart.join(file),
                    verbs: verbs.into_keys().collect(),
                    objects,
                });
            }
        }
        Ok(Coverage {
            unrun_hook_files,
            lines,
            unused_rules,
        })
    }

    /// The namespace is left out, so that a rule is the same in tests that have different ones.
    fn verbs_of(&mut self, hook_file: &Path, rule: &Rule) -> &mut BTreeMap<String, bool> {
        let resource = rule.resource.as_deref().or(rule.kind.as_deref());
        let mut words = vec![Subresource::append_to(
            rule.subresource,
            resource.unwrap_or_default(),
        )];
        words.extend(rule.names.iter().cloned());
        let key = (hook_file.to_owned(), words.join(" "));
        self.rules.entry(key).or_default()
    }
}

/// A rule by kind is taken to be about any resource of the kind's group.
fn is_about(rule: &Rule, scope: &Scope) -> bool {
    let admits = |all: &[String], one: &Option<String>| {
        all.is_empty() || one.as_ref().is_some_and(|one| all.contains(one))
    };
    let is_its_resource = match (&rule.resource, &rule.kind) {
        (Some(resource), _) => resource == "*" || *resource == scope.resource,
        (None, kind) => {
            split_group(kind.as_deref().unwrap_or_default()).1 == split_group(&scope.resource).1
        }
    };
    is_its_resource
        && rule.subresource == scope.subresource
        && admits(&rule.names, &scope.name)
        && (scope.namespace.is_none() || admits(&rule.namespaces, &scope.namespace))
}

/// Those of a chart, and of the subcharts that lie unpacked in it.
fn hook_files(chart: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut files = yaml_files(&chart.join("hooks"))?;
    for subchart in fs::read_dir(chart.join("charts"))
        .into_iter()
        .flatten()
        .flatten()
    {
        files.extend(hook_files(&subchart.path())?);
    }
    files.sort();
    Ok(files)
}

/// No run has told the statements of this script, so each line that is neither blank nor a comment counts.
fn none_of(script: &Path) -> BTreeMap<u32, u32> {
    let source = fs::read_to_string(script).unwrap_or_default();
    let numbered = (1..).zip(source.lines().map(str::trim));
    let code = numbered.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    code.map(|(number, _)| (number, 0)).collect()
}
