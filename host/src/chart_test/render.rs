//! Having Helm render a step, and giving the cluster what the chart takes for granted.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use windlass_contract::answer::Api;
use windlass_contract::json::items;
use windlass_contract::object::ObjectExt;
use windlass_core::error::Error;
use windlass_core::object::{self, CRDS};
use windlass_core::store::key::Key;
use windlass_core::yaml::from_yaml;

use crate::chart_test::file::{Step, Test};
use crate::chart_test::given::Given;
use crate::chart_test::helm::{HelmCall, Said};
use crate::chart_test::kinds;
use crate::chart_test::record::{self, Revision};
use crate::chart_test::site::Site;
use crate::rehearse::chart::Chart;
use crate::rehearse::manifest::HOOK;
use crate::rehearse::operation::Operation;

/// A dry run sees the cluster, and knows its revision. `helm template` always renders the first.
const DRY_RUN: [&str; 3] = [
    "--dry-run=server",
    "--disable-openapi-validation",
    "--output=json",
];

pub struct Renderer<'a> {
    pub test: &'a Test,
    pub step: &'a Step,
    pub chart: &'a Path,
    pub site: &'a dyn Site,
    /// What the cluster lacked, and was taken to have.
    pub assumed: Vec<String>,
}

impl Renderer<'_> {
    /// The step's own command, with its chart and its values.
    pub fn call(&self, flags: &[&str]) -> Result<HelmCall, Error> {
        let command: &[&str] = match self.step.operation {
            Operation::Install => &["install"],
            // With no values, Helm would otherwise take those of the revision before.
            Operation::Upgrade => &["upgrade", "--reset-values"],
            _ => &["template", "--include-crds"],
        };
        self.helm(&[command, flags, &[&self.test.release]].concat())?
            .values(&self.test.values)?
            .values(&self.step.values)
    }

    /// Argo CD tells Helm the cluster's kinds, and lets it look up nothing.
    pub async fn for_argo(&mut self) -> Result<Said, Error> {
        let served = self.site.objects().await?.served();
        let custom = served.iter().filter(|api| api.resource.contains('.'));
        let versions: BTreeSet<String> = custom
            .flat_map(|api| {
                [
                    api.api_version(),
                    format!("{}/{}", api.api_version(), api.kind),
                ]
            })
            .map(|version| format!("--api-versions={version}"))
            .collect();
        let flags: Vec<&str> = versions.iter().map(String::as_str).collect();
        let said = self.call(&flags)?.run().await?;
        if let Ok(rendered) = &said {
            self.provide_for(&record::parse(rendered)?).await?;
        }
        Ok(said)
    }

    /// The revision that an install or an upgrade would make, or why Helm refuses to.
    pub async fn for_helm(&mut self) -> Result<Result<(Revision, Chart), String>, Error> {
        if self.step.operation == Operation::Install {
            self.install_definitions().await?;
        }
        let printed = match self.call(&DRY_RUN)?.run().await? {
            Ok(printed) => printed,
            Err(refusal) => match self.with_unmatched_kinds(&refusal).await? {
                Some(Ok(printed)) => printed,
                Some(Err(other)) => return Ok(Err(other)),
                None => return Ok(Err(refusal)),
            },
        };
        let revision = Revision::printed(&printed)?;
        let chart = revision.chart()?;
        self.provide_for(&chart).await?;
        Ok(Ok((revision, chart)))
    }

    /// Helm installs `crds/` before it renders, but not in a dry run.
    async fn install_definitions(&self) -> Result<(), Error> {
        let may_have_some = |folder| self.chart.join(folder).exists();
        if self.chart.is_dir() && !["crds", "charts"].into_iter().any(may_have_some) {
            return Ok(());
        }
        // If Helm cannot read the chart, the install says so.
        let printed = self
            .helm(&["show", "crds"])?
            .run()
            .await?
            .unwrap_or_default();
        let place = self.chart.join("crds").display().to_string();
        let mut definitions = from_yaml(&printed, &place)?;
        let cluster = self.site.objects().await?;
        definitions.retain(|it| {
            cluster
                .store
                .object(&Key::new(CRDS, "", it.name()))
                .is_none()
        });
        Given::of(&place, definitions)
            .put(self.site, &self.test.namespace)
            .await
    }

    /// Renders again with the kinds that Helm missed, as they may be another chart's. `None` says that the refusal
    /// stands, since the chart itself makes CRDs, and does so too late.
    async fn with_unmatched_kinds(&mut self, refusal: &str) -> Result<Option<Said>, Error> {
        let unmatched = kinds::unmatched_in(refusal);
        if unmatched.is_empty() {
            return Ok(None);
        }
        let made = kinds::define(&unmatched, self.site).await?;
        let said = self.call(&DRY_RUN)?.run().await?;
        let are_its_own = match &said {
            Ok(printed) => has_hook_for_crds(&Revision::printed(printed)?.chart()?),
            // Helm does not take a stand-in for the chart's own CRD.
            Err(error) => made.iter().any(|crd| error.contains(&*crd.name)),
        };
        if are_its_own {
            for crd in &made {
                self.site.remove(crd).await?;
            }
            return Ok(None);
        }
        self.note_kinds(&made);
        Ok(Some(said))
    }

    /// Adds the kinds and the namespaces that the chart uses and does not make.
    async fn provide_for(&mut self, chart: &Chart) -> Result<(), Error> {
        let objects = || chart.manifests.iter().map(|manifest| &manifest.object);
        let mut apis: Vec<Api> = objects()
            .filter(|it| !chart.defines_kind_of(it))
            .filter_map(|it| kinds::guess_in_chart(it.api_version(), it.kind(), it.namespace()))
            .collect();
        apis.dedup();
        if !has_hook_for_crds(chart) {
            let made = kinds::define(&apis, self.site).await?;
            self.note_kinds(&made);
        }

        let mut namespaces: BTreeSet<&str> = objects().map(|it| it.namespace()).collect();
        namespaces.retain(|&name| {
            !name.is_empty() && name != self.test.namespace && !chart.makes_namespace(name)
        });
        if namespaces.is_empty() {
            return Ok(());
        }
        let cluster = self.site.objects().await?;
        namespaces.retain(|name| {
            cluster
                .store
                .object(&Key::new("namespaces", "", name))
                .is_none()
        });
        self.assumed.extend(namespaces.iter().map(|name| {
            format!("the chart puts objects into the namespace {name}, which is taken to exist; where it does not, the release fails")
        }));
        let stubs = namespaces
            .iter()
            .map(|name| object::stub("v1", "Namespace", None, name));
        Given::of("the rendered chart", stubs)
            .put(self.site, "")
            .await
    }

    fn note_kinds(&mut self, made: &[Key]) {
        self.assumed.extend(made.iter().map(|crd| {
            format!("the chart has {}, whose CRD is taken to be installed; where it is not, the release fails", crd.name)
        }));
    }

    fn helm(&self, words: &[&str]) -> Result<HelmCall, Error> {
        HelmCall::new(words, self.site.kubeconfig(), &self.test.namespace).chart(self.chart)
    }
}

/// Whether a hook is a CRD, or may create one.
fn has_hook_for_crds(chart: &Chart) -> bool {
    let may_create = |rule: &Value| {
        let lists = |key: &str, word: &str| items(&rule[key]).iter().any(|it| it == word);
        lists("resources", "customresourcedefinitions") && lists("verbs", "create")
    };
    let hooks = chart
        .manifests
        .iter()
        .filter(|it| it.annotation(HOOK).is_some());
    hooks.map(|hook| &hook.object).any(|hook| {
        hook.kind() == "CustomResourceDefinition" || items(&hook["rules"]).iter().any(may_create)
    })
}
