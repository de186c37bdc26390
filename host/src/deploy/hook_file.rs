//! A call as a hook file. The template library makes the Job of it.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::{Component, Path};
use std::time::Duration;

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use windlass_contract::duration;
use windlass_core::compression::{is_compressed, to_xz};
use windlass_core::error::Error;
use windlass_core::record::format::Work;
use windlass_core::store::snapshot::Snapshot;
use windlass_core::yaml::to_yaml;

use crate::call::builder::Call;
use crate::call::plan::Plan;
use crate::deploy::{rules, timeout};
use crate::guest::compiled::Origin;

/// The weight of a call that is given none. It comes after a chart's own hook files, whose default is 0.
const WEIGHT: i32 = 10;

/// Files that take more than this together are compressed, since a Secret must hold them.
const LARGE: usize = 64 * 1024;

/// The paths in a chart that Helm reads itself, and keeps from a hook.
const HELMS_OWN: [&str; 8] = [
    ".helmignore",
    "Chart.lock",
    "Chart.yaml",
    "charts",
    "requirements.yaml",
    "templates",
    "values.schema.json",
    "values.yaml",
];

/// The hook file that runs a [`Call`] in a cluster. It prints as the file's text.
///
/// ```no_run
/// use serde_json::{Map, json};
/// use windlass::{Call, Guest, Snapshot};
///
/// let call = Call::hook(&Guest::bundled("kubernetes")?, "pre-delete").release("demo").namespace("tenant-a");
/// let keys = Map::from_iter([("weight".to_owned(), json!(5))]);
/// print!("{}", call.hook_file(keys, &Snapshot::default())?);
/// # Ok::<(), windlass::Error>(())
/// ```
#[derive(Clone)]
pub struct HookFile {
    keys: Map<String, Value>,
    /// What the keys name, by its path in the chart.
    files: BTreeMap<String, Vec<u8>>,
    /// A name that keeps it apart from other calls of the same task.
    default_name: String,
    namespace: String,
}

impl Call {
    /// The call's hook file, with the rules that its task says that it needs. `keys` are laid over it, such as `phases`
    /// and `pod`. `definitions` holds the CRDs of any custom kinds that the task names only by kind.
    ///
    /// A Job's bounds follow from its `timeout`, so of the call's own bounds only the deadline counts.
    ///
    /// # Errors
    ///
    /// A helper and a dry run are refused, and so are waits that do not fit the timeout.
    pub fn hook_file(
        &self,
        keys: Map<String, Value>,
        definitions: &Snapshot,
    ) -> Result<HookFile, Error> {
        if self.dry_run {
            return Err(Error::Usage(
                "a hook file has no dry run; `windlass rehearse --dry-run` plays its Job and writes nothing".into(),
            ));
        }
        let plan = self.plan()?;
        let mut hook = HookFile {
            keys: starting_keys(self, &plan)?,
            files: files_read(self, &plan)?,
            default_name: default_name(self, &plan),
            namespace: plan.input.namespace.clone(),
        };
        hook.keys.extend(keys);
        hook.set_task(self, &plan, definitions)?;
        hook.set_phases(&plan)?;
        hook.set_timeout(self, &plan)?;
        Ok(hook)
    }
}

impl HookFile {
    /// The namespace of the release that it is for.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The files of a chart that has only this hook, by their paths, less `Chart.yaml` and the library.
    pub fn into_chart(mut self) -> Result<BTreeMap<String, Vec<u8>>, Error> {
        for path in self.files.keys() {
            check_fits_a_chart(path)?;
        }
        if self.files.values().map(Vec::len).sum::<usize>() > LARGE {
            self.compress();
        }
        if !self.keys.contains_key("name") {
            self.set("name", self.default_name.clone());
        }
        self.files
            .insert("hooks/job.yaml".into(), self.to_string().into());
        Ok(self.files)
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.keys.insert(key.to_owned(), value.into());
    }

    fn set_task(&mut self, call: &Call, plan: &Plan, definitions: &Snapshot) -> Result<(), Error> {
        let mut rules = rules::needed(call, plan, definitions)?;
        let values = plan.input.values.as_object().cloned().unwrap_or_default();
        let is_whole_range = call.is_to_latest && call.first_migration == 0;
        match (plan.guest.origin(), &plan.work) {
            (_, Work::Helper(task)) => {
                return Err(Error::Usage(format!(
                    "{task} is a helper, so its result needs a place; a hook file with `into` runs it in a Job"
                )));
            }
            // The values of these two are keys of a hook file. The library derives the rules of all steps but `apply`,
            // whose rules are those by kind, and a script's values state its own.
            (Origin::Bundled("steps"), _) => {
                self.keys.extend(values);
                rules.retain(|rule| rule.kind.is_some());
            }
            (Origin::Bundled("script"), work)
                if is_whole_range || matches!(work, Work::Hook(_)) =>
            {
                self.keys.extend(values);
                rules.clear();
            }
            (_, Work::Hook(task)) => {
                self.set_guest(plan, values);
                self.set("task", task.as_str());
            }
            (_, Work::MigrateTo(target)) => {
                self.set_guest(plan, values);
                self.set("to", *target);
                if call.first_migration > 0 {
                    plan.check_range(call.first_migration, *target)?;
                    self.set("from", call.first_migration);
                }
            }
        }
        if !rules.is_empty() {
            let given = self.keys.get("allow").and_then(Value::as_array);
            let mut allow = given.cloned().unwrap_or_default();
            allow.extend(rules::allow_list(&rules, &self.namespace));
            self.set("allow", allow);
        }
        Ok(())
    }

    fn set_guest(&mut self, plan: &Plan, values: Map<String, Value>) {
        if !values.is_empty() {
            self.set("values", values);
        }
        if !self.files.is_empty() {
            let globs: Vec<String> = self.files.keys().map(|path| as_glob(path)).collect();
            self.set("files", globs);
        }
        match plan.guest.origin() {
            Origin::Bytes { source, component } => {
                let stem = Path::new(source).file_prefix().unwrap_or_default();
                let path = format!("{}.wasm", stem.display());
                self.set("guest", path.as_str());
                self.files.insert(path, component.to_vec());
            }
            named => self.set("guest", named.to_string()),
        }
    }

    /// The library has a default for migrations. A task that was written for one phase must not run in another, so
    /// `pre-delete` is the default only for a task of that name, and for the two guests that do what their values say.
    fn set_phases(&mut self, plan: &Plan) -> Result<(), Error> {
        let (Work::Hook(task), None) = (&plan.work, self.keys.get("phases")) else {
            return Ok(());
        };
        if task != "pre-delete" && !matches!(plan.guest.name(), "steps" | "script") {
            return Err(Error::Usage(format!(
                "say when {task} runs, with --hook PHASE or --hook none; that is the hook file's `phases`, and no guest chooses it"
            )));
        }
        self.set("phases", ["pre-delete"]);
        Ok(())
    }

    fn set_timeout(&mut self, call: &Call, plan: &Plan) -> Result<(), Error> {
        let described = plan.described_from(call.first_migration)?;
        let waits_ms: Vec<Option<u64>> = described
            .iter()
            .flat_map(|(_, description)| description.waits_ms.clone())
            .collect();
        let is_hook = self.keys.get("phases") != Some(&json!([]));
        let given = self.given_timeout()?;
        let allowed = given.unwrap_or(timeout::DEFAULT);

        let time = match call.bounds.deadline {
            Some(deadline) if is_hook && deadline > allowed => {
                return Err(Error::Usage(format!(
                    "--deadline lies beyond the {} that the hook is given; lower it, or raise --hook-timeout and Helm's own",
                    timeout::as_written(allowed)
                )));
            }
            None if is_hook || given.is_some() => allowed,
            // Nothing waits for a Job that is no hook, so it may take as long as the same call would here.
            _ => timeout::for_deadline(call.bounds.run(plan.stated_deadline(), &waits_ms)),
        };
        self.set("timeout", timeout::as_written(time));
        timeout::check_waits(time, &waits_ms)
    }

    fn given_timeout(&self) -> Result<Option<Duration>, Error> {
        let given = self.keys.get("timeout");
        let parsed = given.map(|time| duration::parse_bound(time.as_str().unwrap_or_default()));
        parsed
            .transpose()
            .map_err(|error| Error::input("`timeout`", error))
    }

    /// Compresses the files whose paths windlass reads itself: the guest, and those of `apply` steps. Any other task
    /// asks for a file by a name that only it knows.
    fn compress(&mut self) {
        let mut paths: Vec<&mut Value> = Vec::new();
        for (key, value) in &mut self.keys {
            match (key.as_str(), value) {
                ("guest", path) => paths.push(path),
                ("steps", Value::Array(steps)) => {
                    let lists = steps
                        .iter_mut()
                        .filter_map(|step| step.pointer_mut("/apply/files")?.as_array_mut());
                    paths.extend(lists.flatten());
                }
                _ => {}
            }
        }
        // The plain file stays, since a glob under `files` may name it.
        for path in paths {
            let plain = path.as_str().unwrap_or_default();
            if let Some(contents) = self.files.get(plain)
                && !is_compressed(plain.as_ref())
            {
                let compressed = format!("{plain}.xz");
                self.files.insert(compressed.clone(), to_xz(contents));
                *path = compressed.into();
            }
        }
    }
}

/// Helm renders a hook file as a template, and strips `<no value>` from the result. A text that holds either is
/// printed in quotes, where an escape keeps it from Helm and leaves its meaning as it is.
impl Display for HookFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = [
            "name", "phases", "weight", "timeout", "guest", "task", "from", "to",
        ];
        let place = |key: &str| first.iter().position(|known| *known == key);
        let mut keys: Vec<_> = self.keys.iter().collect();
        keys.sort_by_key(|(key, _)| (*key == "allow", place(key).unwrap_or(first.len())));
        for (key, value) in keys {
            let text = to_yaml(&json!({key: value}))
                .replace("{{", r"{\u007b")
                .replace("<no value>", r"<no\u0020value>");
            f.write_str(&text)?;
        }
        Ok(())
    }
}

/// Its values may be secret, so they are not shown.
impl fmt::Debug for HookFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HookFile")
            .field("name", &self.default_name)
            .finish_non_exhaustive()
    }
}

/// The values of `steps` and of `script` may be a whole hook file. Its keys that the guest does not read then count too.
fn starting_keys(call: &Call, plan: &Plan) -> Result<Map<String, Value>, Error> {
    let mut values = call.values.to_value();
    let has = |key: &str| values.get(key).is_some();
    if has("guest") && (has("phases") || has("allow")) {
        return Err(Error::Usage(
            "the values are a hook file already; put it in the hooks/ of a chart, and run `windlass init` there".into(),
        ));
    }
    let is_hook_file = matches!(plan.guest.name(), "steps" | "script")
        && (has("phases") || plan.ledger().is_some());
    let Some(keys) = values.as_object_mut().filter(|_| is_hook_file) else {
        return Ok(Map::from_iter([("weight".to_owned(), json!(WEIGHT))]));
    };
    keys.retain(|key, _| plan.input.values.get(key).is_none());
    Ok(std::mem::take(keys))
}

/// The files that the task has read. One that is compressed was inflated for it, so that is taken from the folder.
fn files_read(call: &Call, plan: &Plan) -> Result<BTreeMap<String, Vec<u8>>, Error> {
    let mut files = BTreeMap::new();
    for (path, text) in plan.files.texts() {
        let contents = match &call.files {
            Some(folder) if is_compressed(path.as_ref()) => {
                let source = folder.join(path);
                std::fs::read(&source).map_err(|error| Error::file(&source, error))?
            }
            _ => text.clone().into_bytes(),
        };
        files.insert(path.clone(), contents);
    }
    Ok(files)
}

/// A name that tells the call from others of its guest. A hook owns its ledger and what it applies by its name, so the
/// name stays the same when a ledger of its own gets more migrations, and when a file changes.
fn default_name(call: &Call, plan: &Plan) -> String {
    let guest = plan.guest.name();
    match (&plan.work, plan.ledger()) {
        (_, Some(ledger)) if ledger.belongs_to_release => format!("migrate-{}", ledger.name),
        (Work::MigrateTo(target), _) => {
            format!("{guest}-migrate-{}-{target}", call.first_migration)
        }
        (Work::Helper(task) | Work::Hook(task), _) => {
            // The values are hashed with their secrets redacted, so that the name tells nothing of them.
            let (_, recorded) = plan.recorded(false);
            let hash = Sha256::digest(recorded.input.values.to_string());
            format!("{guest}-{task}-{}", hex::encode(&hash[..3]))
        }
    }
}

/// The glob that matches only this path.
fn as_glob(path: &str) -> String {
    let mut glob = String::new();
    for character in path.chars() {
        if r"*?[]{}\".contains(character) {
            glob.push('\\');
        }
        glob.push(character);
    }
    glob
}

fn check_fits_a_chart(path: &str) -> Result<(), Error> {
    let inside = Path::new(path.trim_start_matches("./"));
    let stays_inside = inside
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    let is_helms = HELMS_OWN.iter().any(|own| inside.starts_with(own));
    let is_hook_file =
        inside.starts_with("hooks") && (path.ends_with(".yaml") || path.ends_with(".yml"));
    if stays_inside && !is_helms && !is_hook_file {
        return Ok(());
    }
    Err(Error::input(
        path,
        "a Job takes its files from a chart, where this path leads out or means something else; rename the file",
    ))
}
