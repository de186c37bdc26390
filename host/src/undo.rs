//! Taking back what a recorded run did.

use std::fmt::{self, Display};
use std::path::Path;

use serde::Serialize;
use serde_json::json;
use windlass_contract::effect::Effect;
use windlass_contract::scope::Scope;
use windlass_contract::undo::{self, Held, Plan, Remedy};
use windlass_core::error::Error;
use windlass_core::record::deeds::Deeds;
use windlass_core::record::difference::Difference;
use windlass_core::record::format::{Header, Line, Work};
use windlass_core::record::reader::Reader;
use windlass_core::record::reversal;
use windlass_core::record::source::Source;
use windlass_core::store::key::Key;
use windlass_core::text::on_one_line;
use windlass_core::validate::check_effect;
use windlass_core::values::Values;

use crate::call::builder::Call;
use crate::guest::loader::Loader;

/// The plan that takes a recorded run back, as far as that is safe. It prints as `windlass undo` does.
///
/// A field is set back if it still holds what the run wrote, and a created object is deleted if it is unchanged. What
/// the run deleted, and a secret value that it changed, are [beyond an undo](Self::irreversible).
///
/// ```no_run
/// use windlass::{Cluster, Kubeconfig, Loader, Undo};
///
/// # async fn roll_back() -> Result<(), windlass::Error> {
/// let undo = Undo::read("upgrade.jsonl")?;
/// println!("{undo}");
/// let outcome = undo.call(&Loader::new())?.run(Cluster::from_kubeconfig(Kubeconfig::new())).await?;
/// for left in &outcome.residue {
///     println!("{}: {}", left.object, left.why);
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Undo {
    header: Header,
    plan: Plan,
    is_cut_off: bool,
}

/// One thing that the plan does, or cannot.
#[derive(Serialize)]
struct Step<'a> {
    action: &'static str,
    object: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changes: Vec<Difference>,
}

impl Undo {
    /// Reads a recording, and nothing else. That of a run which failed or was killed will do.
    ///
    /// # Errors
    ///
    /// A damaged recording is refused. So is a record's summary, which has no old values, and the recording of a run that wrote to no cluster: a dry run, a run on objects in
    /// memory, or a replay.
    pub fn read(recording: impl AsRef<Path>) -> Result<Self, Error> {
        Self::of(recording.into())
    }

    pub(crate) fn of(source: Source) -> Result<Self, Error> {
        let mut reader = Reader::open(source)?;
        let header = reader.whole_header()?;
        let mut is_from_memory = header.in_memory || header.call.input.dry_run;
        let mut is_cut_off = true;
        let mut deeds = Deeds::new(&header);
        let mut first_read = None;
        while let Some(line) = reader.next_line()? {
            deeds.follow(&line);
            match line {
                Line::Effect { id: 1, request, .. } => {
                    first_read = request.scopes().first().copied().map(Key::at)
                }
                Line::Outcome { outcome, .. } => {
                    is_cut_off = false;
                    is_from_memory |= outcome.dry_run;
                }
                Line::Header(_) => {
                    return Err(reader.error("the recording is damaged: it has a second header"));
                }
                _ => {}
            }
        }
        if is_from_memory {
            return Err(reader.error("the recording is of a run in memory, a dry run or a replay, so there is nothing in a cluster to undo"));
        }
        // Migrations begin with their ledger.
        let ledger = first_read.filter(|key| {
            matches!(header.call.task, Work::MigrateTo(_)) && *key.resource == *"configmaps"
        });
        let plan = Plan {
            hidden: header.secret_fields.clone(),
            ..reversal::plan(deeds.finish(), ledger.as_ref())
        };
        let objects = plan.entries.iter().map(|entry| &entry.of);
        for object in objects.chain(plan.ledger.iter().map(|ledger| &ledger.of)) {
            check_effect(&Effect::Get(object.clone()))
                .map_err(|cause| reader.error(format!("the recording is damaged: {cause}")))?;
        }
        Ok(Self {
            header,
            plan,
            is_cut_off,
        })
    }

    /// What no undo can take back, whatever the cluster holds now: a line for each, with the object and the reason.
    pub fn irreversible(&self) -> Vec<String> {
        let steps = self.steps().into_iter();
        steps
            .filter_map(|step| Some(format!("{}: {}", step.object, step.why?)))
            .collect()
    }

    /// The call that carries the plan out. Like any other it can be a [dry run](Call::dry_run), and be
    /// [limited](Call::allow), [recorded](Call::record), [swept](crate::Sweep) and repeated. Its outcome is done only if
    /// nothing is left, and has what is left as its residue.
    ///
    /// The call's [namespace](Call::namespace) only places the rules of a ceiling that name none.
    pub fn call(&self, loader: &Loader) -> Result<Call, Error> {
        let input = &self.header.call.input;
        let call = Call::hook(&loader.bundled("steps")?, undo::TASK);
        // As a hook of the same release, it leaves no field manager in Helm's way.
        Ok(Call {
            release: Some(input.release.clone()).filter(|release| !release.is_empty()),
            release_namespace: input.release_namespace.clone(),
            recorded_namespace: Some(input.namespace.clone()),
            ..call.values(Values::new().merge(json!(self.plan))?)
        })
    }

    /// The last migration that has done something irreversible. The ledger stays past it.
    fn last_migration_left(&self) -> Option<u32> {
        let entries = self.plan.entries.iter();
        let left = entries.filter_map(|entry| match entry.remedy {
            Remedy::Leave { migration, .. } => migration,
            _ => None,
        });
        left.max()
    }

    /// What cannot be undone comes first, so that it is read before anything is decided.
    fn steps(&self) -> Vec<Step<'_>> {
        let step = |action, object: &Scope, why, changes| Step {
            action,
            object: object.to_string(),
            why,
            changes,
        };
        let mut steps = Vec::new();
        for entry in &self.plan.entries {
            steps.push(match &entry.remedy {
                Remedy::Leave { why, .. } => {
                    step("leave", &entry.of, Some(why.as_str()), Vec::new())
                }
                Remedy::Delete { .. } => step("delete", &entry.of, None, Vec::new()),
                Remedy::SetBack(fields) => {
                    let back = fields.iter().map(|field| Difference {
                        path: field.path.clone(),
                        old: field.wrote.last().cloned(),
                        new: field.old.clone(),
                    });
                    step(
                        "setBack",
                        &entry.of,
                        None,
                        back.flat_map(|back| back.in_detail()).collect(),
                    )
                }
            });
        }
        steps.sort_by_key(|step| step.why.is_none());
        if let Some(ledger) = &self.plan.ledger {
            let version = |number: u32| Held::Value(number.to_string().into());
            let back = Difference {
                path: vec!["data".into(), ledger.key.clone()],
                old: Some(version(ledger.to)),
                new: match self.last_migration_left() {
                    Some(number) => version(number.saturating_add(1)),
                    None if ledger.is_new => Held::Nothing,
                    None => version(ledger.from),
                },
            };
            steps.push(step("setLedgerBack", &ledger.of, None, vec![back]));
        }
        steps
    }
}

impl Serialize for Undo {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        json!({"startedAt": self.header.started_at, "cutOff": self.is_cut_off, "steps": self.steps()}).serialize(serializer)
    }
}

impl Display for Undo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let run = format!(
            "{}, started {}",
            self.header.title(),
            self.header.started_at
        );
        writeln!(f, "the plan to undo {}", on_one_line(&run))?;
        if self.is_cut_off {
            writeln!(
                f,
                "the recording ends without an outcome, so the run may have done more than it holds"
            )?;
        }
        let steps = self.steps();
        if steps.is_empty() {
            writeln!(f, "  the recording holds no change")?;
        }
        for Step {
            action,
            object,
            why,
            changes,
        } in steps
        {
            match (action, why) {
                (_, Some(why)) => writeln!(f, "  cannot undo {object}: {why}")?,
                ("delete", _) => writeln!(f, "  delete {object}, if it is unchanged")?,
                ("setBack", _) => writeln!(f, "  set back {object}")?,
                _ => writeln!(
                    f,
                    "  set back the ledger, {object}, as far as its migrations are undone"
                )?,
            }
            changes
                .iter()
                .try_for_each(|change| writeln!(f, "    {change}"))?;
        }
        Ok(())
    }
}
