//! From a call to its plan: checking the release, choosing the namespace and opening the files.

use windlass_contract::manifest::Ledger;
use windlass_contract::names::is_subdomain;
use windlass_contract::task::{Failure, Input};
use windlass_core::error::Error;
use windlass_core::record::format::Work;
use windlass_core::redact::marks::{self, Marks};
use windlass_core::validate::check_namespace;

use crate::call::builder::Call;
use crate::call::plan::{Plan, ledger_of};
use crate::guest::files::Files;

impl Call {
    pub(crate) fn plan(&self) -> Result<Plan, Error> {
        let release = self.release.clone().unwrap_or_default();
        if self.release.is_some() && !is_subdomain(&release) {
            return Err(Error::input(
                "--release",
                format!(
                    "{release:?} is no release name; that takes lower-case letters, digits, dashes and dots"
                ),
            ));
        }
        let namespace = match (&self.recorded_namespace, &self.work) {
            (Some(recorded), _) => recorded,
            (None, Work::MigrateTo(_)) => self.ledger_namespace()?,
            _ => self.given_namespace().unwrap_or("default"),
        };
        check_namespace(namespace).map_err(|cause| Error::input("--namespace", cause))?;
        let mut input = Input::new(&release, namespace, self.values.to_value());
        input.hook = self.hook.clone().unwrap_or_default();
        input.release_namespace = self.release_namespace.clone();
        input.dry_run = self.dry_run;
        input.repeated_keys = self.values.repeated_keys().to_vec();
        let files = match &self.files {
            Some(folder) => Files::open(folder)?,
            None => Files::default(),
        };
        marks::take_from_hook_file(self.guest.name(), &mut input)?;
        let marks = Marks::read(self.guest.name(), &input.values)?;
        marks.check_values(&input.values)?;

        // A script's top level runs while it is described, and its errors quote values.
        let redactor = Plan::redactor_of(&self.work, &input, &marks);
        let mut plan = self.plan_with(input, files).map_err(|mut error| {
            redactor.error(&mut error);
            error
        })?;
        for (_, described) in &mut plan.tasks {
            if let Err(Failure::Failed(message) | Failure::Usage(message)) = described {
                redactor.text(message);
            }
        }
        if plan.descriptions().count() == plan.tasks.len() {
            marks.check_fields(&Vec::from_iter(plan.rules()))?;
        }
        Ok(plan)
    }

    fn plan_with(&self, input: Input, files: Files) -> Result<Plan, Error> {
        let work = if self.is_to_latest {
            Work::MigrateTo(self.guest.with_migrations_of(&input)?.latest_version())
        } else {
            self.work.clone()
        };
        Plan::new(&self.guest, work, input, files)
    }

    /// Whether the guest, and not the caller, chooses the namespace.
    pub(crate) fn has_fixed_namespace(&self) -> bool {
        let is_fixed = |ledger: &Ledger| ledger.namespace.is_some();
        matches!(self.work, Work::MigrateTo(_)) && self.guest.ledger().is_some_and(is_fixed)
    }

    /// The namespace as far as the caller has given one.
    pub(crate) fn given_namespace(&self) -> Option<&str> {
        let fallback = self.default_namespace.as_deref().or(Some("default"));
        self.namespace
            .as_deref()
            .or(fallback.filter(|_| !matches!(self.work, Work::MigrateTo(_))))
    }

    /// Looking in the wrong place would pass for a new install, and skip every migration.
    fn ledger_namespace(&self) -> Result<&str, Error> {
        if self.guest.takes_migrations_from_values() {
            return self.namespace.as_deref().ok_or_else(|| {
                Error::Usage("pass -n with the namespace of the ledger; migrations never take one from the kubeconfig".into())
            });
        }
        let Ledger {
            name,
            namespace: fixed,
            ..
        } = ledger_of(&self.guest)?;
        match (fixed.as_deref(), self.namespace.as_deref()) {
            (Some(fixed), Some(given)) if fixed != given => Err(Error::Usage(format!(
                "the ledger {name} is in the namespace {fixed}, not in {given}"
            ))),
            (Some(namespace), _) | (None, Some(namespace)) => Ok(namespace),
            (None, None) => Err(Error::Usage(format!(
                "pass -n with the namespace of the ledger {name}; migrations never take one from the kubeconfig"
            ))),
        }
    }
}
