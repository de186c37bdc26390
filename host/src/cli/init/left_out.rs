//! The hook files that Helm would leave out without a word. The library never sees them, so `init` names them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glob::{MatchOptions, Pattern};

/// A sentence for each reason why some of a chart's hook files would not be rendered.
pub fn reasons(chart: &Path) -> Result<Vec<String>> {
    let mut reasons = Vec::new();
    if is_library(chart)? {
        reasons.push(format!(
            "{} is a library chart, of which Helm renders nothing; put the hook files and the library into the chart that uses it",
            chart.display()
        ));
    }
    let chart = chart.canonicalize()?;
    let hook_files = hook_files(&chart)?;
    for owner in with_parents(&chart) {
        let path = owner.join(".helmignore");
        if !path.exists() {
            continue;
        }
        let rules = fs::read(&path).with_context(|| path.display().to_string())?;
        let rules = String::from_utf8_lossy(&rules);
        for file in &hook_files {
            let file = file.strip_prefix(owner)?;
            if let Some(rule) = rules.lines().find(|rule| ignores(rule, file)) {
                reasons.push(format!(
                    "{}: the line `{}` keeps {} from Helm, so that is no hook",
                    path.display(),
                    rule.trim(),
                    file.display()
                ));
            }
        }
    }
    Ok(reasons)
}

/// A Chart.yaml that cannot be read is left for Helm to refuse.
fn is_library(chart: &Path) -> Result<bool> {
    let text = fs::read(chart.join("Chart.yaml"))?;
    let documents = windlass::from_yaml(&String::from_utf8_lossy(&text), "Chart.yaml");
    Ok(documents.is_ok_and(|documents| documents.iter().any(|it| it["type"] == "library")))
}

fn hook_files(chart: &Path) -> Result<Vec<PathBuf>> {
    let folder = Pattern::escape(&chart.join("hooks").to_string_lossy());
    let mut files = Vec::new();
    for extension in ["yaml", "yml"] {
        for file in glob::glob(&format!("{folder}/*.{extension}"))? {
            files.push(file?);
        }
    }
    Ok(files)
}

/// A chart, and each chart in whose `charts/` it lies, since their `.helmignore` covers it too.
fn with_parents(chart: &Path) -> impl Iterator<Item = &Path> {
    std::iter::successors(Some(chart), |chart| {
        let charts = chart.parent().filter(|folder| folder.ends_with("charts"))?;
        let parent = charts.parent()?;
        parent.join("Chart.yaml").is_file().then_some(parent)
    })
}

/// Whether a line of `.helmignore` keeps a file, or a folder above it, from Helm.
fn ignores(rule: &str, file: &Path) -> bool {
    let rule = rule.trim_start_matches('\u{feff}').trim();
    if rule.is_empty() || rule.starts_with('#') {
        return false;
    }
    // Unlike git, Helm takes `!` to mean "all that does not match".
    let is_negated = rule.starts_with('!');
    let is_for_folders = rule.ends_with('/');
    let rule = rule.trim_start_matches('!').trim_end_matches('/');
    let Ok(pattern) = Pattern::new(rule.trim_start_matches('/')) else {
        return false;
    };
    let options = MatchOptions {
        require_literal_separator: true,
        ..MatchOptions::new()
    };
    file.ancestors().any(|path| {
        let Some(name) = path.file_name() else {
            return false;
        };
        let compared = if rule.contains('/') {
            path
        } else {
            Path::new(name)
        };
        let matches =
            (path != file || !is_for_folders) && pattern.matches_path_with(compared, options);
        matches != is_negated
    })
}
