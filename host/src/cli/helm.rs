//! Having Helm render one hook file, in a chart that is made for it.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use windlass::{HookFile, from_yaml};

/// The annotation tells the library that no release is made of this chart.
const CHART: &str =
    "{apiVersion: v2, name: windlass, version: 0.0.0, annotations: {windlass.dev/alone: 'true'}}\n";

/// The objects that the template library makes of the hook file.
pub fn template(hook: HookFile, release: &str, image: Option<&str>) -> Result<Vec<Value>> {
    let namespace = hook.namespace().to_owned();
    // The hook file may hold secrets.
    let mut private = tempfile::Builder::new();
    #[cfg(unix)]
    private.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let chart = private.tempdir().context("a folder for the Job's chart")?;

    write(&chart.path().join("Chart.yaml"), CHART.as_bytes())?;
    for (path, contents) in hook.into_chart()? {
        write(&chart.path().join(path), &contents)?;
    }

    let mut init = Command::new(env::current_exe()?);
    init.args(["init", "."])
        .args(image.map(|image| format!("--image={image}")));
    output_of(init, chart.path())?;

    let mut helm = Command::new("helm");
    helm.args(["template", release, ".", "--namespace", &namespace]);
    let rendered = output_of(helm, chart.path()).context(
        "`job` has the helm on PATH render its hook file, which --hook-file prints without Helm",
    )?;
    let mut objects = from_yaml(&rendered, "the output of helm template")?;
    objects.retain(Value::is_object);
    Ok(objects)
}

fn output_of(mut command: Command, folder: &Path) -> Result<String> {
    let output = command.current_dir(folder).output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", said.trim());
    Ok(String::from_utf8(output.stdout)?)
}

fn write(path: &Path, contents: &[u8]) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| fs::write(path, contents))
        .with_context(|| path.display().to_string())
}
