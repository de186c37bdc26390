//! `windlass init`: puts the template library into a chart.

mod helmignore;
mod left_out;
mod schema;

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use windlass::Loader;
use windlass::arguments::version::{self, VERSION};

use crate::terminal::Terminal;

const LIBRARY: &[&str] = &[
    include_str!("../../chart/hooks.tpl"),
    include_str!("../../chart/file.tpl"),
    include_str!("../../chart/render.tpl"),
    include_str!("../../chart/settle.tpl"),
    include_str!("../../chart/task.tpl"),
    include_str!("../../chart/steps.tpl"),
    include_str!("../../chart/rules.tpl"),
    include_str!("../../chart/into.tpl"),
    include_str!("../../chart/keeper.tpl"),
    include_str!("../../chart/record.tpl"),
    include_str!("../../chart/defaults.tpl"),
    include_str!("../../chart/settings.tpl"),
    include_str!("../../chart/metadata.tpl"),
    include_str!("../../chart/names.tpl"),
    include_str!("../../chart/turn.tpl"),
    include_str!("../../chart/anchor.tpl"),
    include_str!("../../chart/job.tpl"),
    include_str!("../../chart/schedule.tpl"),
    include_str!("../../chart/input.tpl"),
    include_str!("../../chart/pod.tpl"),
    include_str!("../../chart/check.tpl"),
];

const LIBRARY_FILE: &str = "templates/_windlass.tpl";

/// How the call of the library begins and ends. The chart's options stand in the call, as JSON, and not in the library,
/// whose templates a subchart may share.
const CALL_BEGINS: &str = "include \"windlass-";
const OPTIONS_BEGIN: &str = "(set (fromJson `";
const CALL_ENDS: &str = "`) \"chart\" $)";

/// The key of the values that holds the settings, unless `--settings` names another.
const SETTINGS: &str = "windlass";

#[derive(Args)]
pub struct Init {
    /// The chart's folder
    #[arg(default_value = ".")]
    chart: PathBuf,
    /// The image of the Jobs, unless the values give another [default: as before, or windlass:VERSION]
    #[arg(long, value_parser = image_parts)]
    image: Option<Value>,
    /// The only key of the values that may set the image and the pod; `global` is then ignored [default: as before]
    #[arg(long, value_name = "KEY", value_parser = settings_key)]
    settings: Option<String>,
}

/// The file that calls the library. Whatever its author has put around the call stays.
struct Caller {
    before: String,
    options: Value,
    after: String,
}

impl Init {
    /// `init` of this chart, with no flags.
    pub fn of(chart: &Path) -> Self {
        Self {
            chart: chart.to_owned(),
            image: None,
            settings: None,
        }
    }

    /// Runs, unless the chart has this very library.
    pub fn run_if_needed(self, terminal: &Terminal) -> Result<()> {
        let found = fs::read_to_string(self.chart.join(LIBRARY_FILE));
        if found.is_ok_and(|found| found == library().1) {
            return Ok(());
        }
        self.run(terminal)
    }

    pub fn run(self, terminal: &Terminal) -> Result<()> {
        ensure!(
            self.chart.join("Chart.yaml").is_file(),
            "{}: there is no Chart.yaml, so this is no chart",
            self.chart.display()
        );
        let templates = self.chart.join("templates");
        let library_path = self.chart.join(LIBRARY_FILE);
        let caller_path = templates.join("windlass.yaml");

        let mut caller =
            Caller::read(&caller_path).with_context(|| caller_path.display().to_string())?;
        if let Some(image) = &self.image {
            caller.options["image"] = image.clone();
            let defaults = self.default_registries();
            if !defaults.is_empty() && image["registry"].is_string() {
                caller.options["image"]["notFrom"] = defaults.into();
            }
        }
        if let Some(key) = &self.settings {
            caller.options["settings"] = key.as_str().into();
        }

        let (prefix, library) = library();
        let Caller {
            before,
            options,
            after,
        } = caller;
        let call = format!(
            "{before}include \"{prefix}/hooks\" {OPTIONS_BEGIN}{options}{CALL_ENDS}{after}"
        );
        fs::create_dir_all(&templates).with_context(|| templates.display().to_string())?;
        for (path, text) in [(&library_path, library), (&caller_path, call)] {
            fs::write(path, text).with_context(|| path.display().to_string())?;
        }
        terminal.print(format!(
            "Wrote {} and {}.\n",
            library_path.display(),
            caller_path.display()
        ))?;

        let ignored = self.chart.join(".helmignore");
        if helmignore::ignore_tests(&ignored).with_context(|| ignored.display().to_string())? {
            terminal.print(format!("Added hook-tests/ to {}.\n", ignored.display()))?;
        }

        let own_key = options["settings"].as_str();
        self.open_schema(own_key, terminal)?;

        let reasons = left_out::reasons(&self.chart)?;
        for reason in &reasons {
            terminal.warn(reason);
        }
        if reasons.is_empty() {
            let hooks = self.chart.join("hooks");
            terminal.print(format!("Each file in {} is now a hook.\n", hooks.display()))?;
        }
        if options["image"].is_null() && !self.values_name_an_image(own_key) {
            terminal.warn(&format!(
                "the chart names no image, so its hooks cannot start in a cluster; push one with \
                 `windlass image REGISTRY/windlass:{VERSION}`, and pass that to `windlass init --image`"
            ));
        }
        Ok(())
    }

    /// A schema that cannot be opened locks only the settings, so that is a warning.
    fn open_schema(&self, own_key: Option<&str>, terminal: &Terminal) -> Result<()> {
        let path = self.chart.join("values.schema.json");
        let place = path.display();
        let key = own_key.unwrap_or(SETTINGS);
        let warn = |cause: &str| {
            terminal.warn(&format!(
                "{place}: {cause}; see to it that the schema allows an object under `{key}`"
            ));
        };
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            read => read.map_err(Into::into),
        };
        let opened = match text.and_then(|text| schema::open(&text, key, own_key.is_none())) {
            Ok(opened) => opened,
            Err(error) => {
                warn(&format!("it was left as it is: {error}"));
                return Ok(());
            }
        };
        opened.doubts.iter().for_each(|doubt| warn(doubt));
        if !opened.added.is_empty() {
            fs::write(&path, opened.text).with_context(|| place.to_string())?;
            let added = opened.added.join(" and ");
            terminal.print(format!("Added {added} to {place}.\n"))?;
        }
        Ok(())
    }

    /// A values.yaml that cannot be read is left for Helm to refuse.
    fn values(&self) -> Vec<Value> {
        windlass::from_yaml_file(self.chart.join("values.yaml")).unwrap_or_default()
    }

    /// Where the chart takes its other images from, unless its user names a mirror.
    fn default_registries(&self) -> Vec<String> {
        let mut registries = Vec::new();
        for values in self.values() {
            for pointer in ["/global/image/registry", "/global/imageRegistry"] {
                let named = values.pointer(pointer).and_then(Value::as_str);
                registries.extend(named.filter(|it| is_reference(it)).map(str::to_owned));
            }
        }
        registries
    }

    fn values_name_an_image(&self, own_key: Option<&str>) -> bool {
        self.values().iter().any(|values| {
            let settings = match own_key {
                Some(key) => vec![&values[key]],
                None => vec![&values[SETTINGS], &values["global"][SETTINGS]],
            };
            settings
                .iter()
                .flat_map(|it| [&it["image"]["registry"], &it["image"]["repository"]])
                .any(|part| part.as_str().is_some_and(|part| !part.is_empty()))
        })
    }
}

impl Caller {
    fn read(path: &Path) -> Result<Self> {
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(Self {
                    before: "{{ ".into(),
                    options: json!({}),
                    after: " }}\n".into(),
                });
            }
            read => read?,
        };
        if let Some(written_by) = Self::version_in(&text) {
            version::check_library(written_by)?;
        }
        let Some(caller) = Self::parse(&text) else {
            bail!(
                "it does not hold the call that `windlass init` writes, so nothing was written; move it away first"
            );
        };
        Ok(caller)
    }

    /// The call names `windlass-VERSION-HASH/hooks`.
    fn version_in(text: &str) -> Option<&str> {
        let (_, rest) = text.split_once(CALL_BEGINS)?;
        let (prefix, _) = rest.split_once('/')?;
        Some(prefix.rsplit_once('-')?.0)
    }

    fn parse(text: &str) -> Option<Self> {
        let (before, rest) = text.split_once(CALL_BEGINS)?;
        let (_, rest) = rest.split_once(OPTIONS_BEGIN)?;
        let (options, after) = rest.split_once(CALL_ENDS)?;
        let options = Value::Object(serde_json::from_str(options).ok()?);
        Some(Self {
            before: before.to_owned(),
            options,
            after: after.to_owned(),
        })
    }
}

/// The prefix of the library's template names, and its text. The prefix has a hash beside the version, so that no two
/// libraries that differ share it.
fn library() -> (String, String) {
    let guests: Vec<String> = Loader::bundled_names()
        .map(|name| format!("{name:?}"))
        .collect();
    let text = LIBRARY
        .join("\n")
        .replace("BUNDLED_GUESTS", &guests.join(" "))
        .replace("WINDLASS_VERSION", VERSION);
    let prefix = format!(
        "windlass-{VERSION}-{}",
        hex::encode(&Sha256::digest(&text)[..3])
    );
    let text = text.replace("\"windlass/", &format!("\"{prefix}/"));
    (prefix, text)
}

/// Takes `registry/repository:tag@digest` apart, so that a chart's values can replace each part.
fn image_parts(image: &str) -> Result<Value> {
    ensure!(
        is_reference(image),
        "an image looks like example.org/tools/windlass:1"
    );
    let (rest, digest) = image.split_once('@').unwrap_or((image, ""));
    // As Docker reads it, the first part is a registry only if it looks like a host.
    let (registry, rest) = match rest.split_once('/') {
        Some((host, rest)) if host.contains(['.', ':']) || host == "localhost" => (host, rest),
        _ => ("", rest),
    };
    let (repository, tag) = rest.split_once(':').unwrap_or((rest, ""));
    let parts = [
        ("registry", registry),
        ("repository", repository),
        ("tag", tag),
        ("digest", digest),
    ];
    Ok(parts
        .into_iter()
        .filter(|(_, part)| !part.is_empty())
        .collect())
}

fn is_reference(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._:/@".contains(c);
    text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.chars().all(is_allowed)
}

fn settings_key(key: &str) -> Result<String> {
    let is_key = !key.is_empty()
        && key
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    ensure!(
        is_key,
        "give one top-level key of the values, of letters, digits, `-` and `_`"
    );
    Ok(key.to_owned())
}
