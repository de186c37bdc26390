//! Watching over the Jobs of one step: which hook each is, what it uses, and which of its requests are broken.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde_json::{Value, json};
use windlass_contract::lines::{self, Lines};
use windlass_contract::object::ObjectExt;
use windlass_contract::rule::Rule;
use windlass_core::backend::{Asked, Backend, Layer, Reply};
use windlass_core::error::Error;
use windlass_core::event::Event;
use windlass_core::sync::locked;

use crate::call::builder::Call;
use crate::call::plan::Plan;
use crate::chart_test::faults::{Faults, broken};
use crate::chart_test::site::Site;
use crate::chart_test::usage::Usage;
use crate::rehearse::manifest::Manifest;
use crate::rehearse::report::RehearsedHook;
use crate::rehearse::venue::{Begun, Overseer};
use crate::sweep::fault::Fault;

/// How the names end of the hooks that the template library adds to a chart's.
const ADDED: [&str; 3] = ["/rollback", "/keep", "/remove-result"];

pub struct Oversight {
    site: Arc<dyn Site>,
    pub faults: Arc<Faults>,
    usage: Arc<Mutex<Usage>>,
    /// Whether the Jobs' sweeps need the objects that they find.
    sweeps: bool,
    /// The weight and the name of each of the chart's own hooks, by the title of its Job.
    hooks: Mutex<HashMap<String, (i64, String)>>,
}

/// What is known of one run, for all of its back ends.
struct Run {
    site: Arc<dyn Site>,
    faults: Arc<Faults>,
    usage: Arc<Mutex<Usage>>,
    /// The path from the chart's folder, if it is one of the chart's own hook files.
    hook_file: Option<PathBuf>,
    rules: Vec<Rule>,
    is_killed: AtomicBool,
}

struct Overseen {
    run: Arc<Run>,
    cluster: Arc<dyn Backend>,
}

impl Oversight {
    pub fn new(
        site: Arc<dyn Site>,
        faults: Faults,
        usage: Arc<Mutex<Usage>>,
        sweeps: bool,
    ) -> Self {
        Self {
            site,
            faults: Arc::new(faults),
            usage,
            sweeps,
            hooks: Mutex::default(),
        }
    }

    /// Those of the chart's own hooks whose turn it was, each with its name. Those of one weight are in order of name.
    pub fn ran<'a>(&self, played: &'a [RehearsedHook]) -> Vec<(String, &'a RehearsedHook)> {
        let known = locked(&self.hooks);
        let has_started = |hook: &&RehearsedHook| {
            let mut events = hook.events.iter();
            events.any(|event| matches!(event, Event::Started { .. }))
        };
        let mut ran = Vec::new();
        for hook in played.iter().filter(has_started) {
            if let Some((weight, name)) = known.get(&hook.object) {
                let moment = match hook.phase.as_deref() {
                    Some(phase) if phase.starts_with("pre-") => (0, *weight),
                    Some(phase) if phase.starts_with("post-") || phase == "test" => (2, *weight),
                    _ => (1, 0),
                };
                ran.push((moment, name.clone(), hook));
            }
        }
        ran.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
        ran.into_iter()
            .map(|(_, name, hook)| (name, hook))
            .collect()
    }

    /// Asks a script for its lines, and keeps the answer out of its log.
    fn counting_lines(&self, mut call: Call, subchart: PathBuf) -> Result<Call, Error> {
        call.values = call.values.merge(json!({lines::KEY: true}))?;
        let (listener, usage) = (call.listener.clone(), self.usage.clone());
        Ok(call.on_event(move |event| match event {
            Event::Info { message, .. } if message.starts_with(lines::KEY) => {
                if let Some(told) = Lines::from_note(message) {
                    locked(&usage).note_lines(&subchart, &told);
                }
            }
            _ => listener.iter().for_each(|listener| listener(event)),
        }))
    }
}

#[async_trait]
impl Overseer for Oversight {
    async fn begin(&self, job: &Value, plan: &Plan, mut call: Call) -> Result<Begun, Error> {
        let manifest = Manifest::new(job.clone(), String::new()).map_err(Error::Task)?;
        let (subchart, name) = split_identity(call.hook.as_deref().unwrap_or(job.name()));
        let is_added = ADDED.iter().any(|ending| name.ends_with(ending));
        if !is_added {
            locked(&self.hooks).insert(job.title(), (manifest.weight(), name));
        }
        // The library names a hook file by way of the chart's name, which its folder need not have.
        let source = manifest.hook_file().and_then(|it| it.split_once('/'));
        let run = Arc::new(Run {
            site: self.site.clone(),
            faults: self.faults.clone(),
            usage: self.usage.clone(),
            hook_file: source.filter(|_| !is_added).map(|(_, path)| path.into()),
            rules: plan.rules().cloned().collect(),
            is_killed: AtomicBool::new(false),
        });
        if call.guest.is_bundled() && call.guest.name() == "script" {
            call = self.counting_lines(call, subchart)?;
        }

        let controllers = self.site.clone().with_controllers(plan);
        call.around = Some(Arc::new(move |mut cluster| {
            // A run gets a back end only once it is its turn.
            if let Some(file) = &run.hook_file {
                locked(&run.usage).note_run(file, &run.rules);
            }
            if let Some(controllers) = &controllers {
                cluster = controllers(cluster);
            }
            let run = run.clone();
            Arc::new(Overseen { run, cluster })
        }));
        let real = match self.site.as_account_of(job).await? {
            Some(cluster) if self.sweeps => Some((cluster, self.site.objects().await?)),
            cluster => cluster.map(|cluster| (cluster, Default::default())),
        };
        Ok(Begun { call, real })
    }
}

#[async_trait]
impl Layer for Overseen {
    fn below(&self) -> &dyn Backend {
        &*self.cluster
    }

    async fn intercept(&self, asked: Asked<'_>) -> Result<Reply, Error> {
        let run = &self.run;
        if let Some(file) = &run.hook_file {
            locked(&run.usage).note_request(file, &run.rules, asked.effect);
        }
        // A run that is killed gets no further effect done either.
        let killed = run.is_killed.load(Relaxed).then_some(Fault::Killed);
        let Some(fault) = killed.or_else(|| run.faults.meet(asked.effect)) else {
            return self.cluster.perform(asked).await;
        };
        run.is_killed.fetch_or(fault == Fault::Killed, Relaxed);
        broken(fault, asked, &*self.cluster, &*run.site).await
    }
}

/// Takes `charts/queue/hooks/migrate` apart into the subchart's folder and the hook's name.
fn split_identity(mut identity: &str) -> (PathBuf, String) {
    let mut folder = PathBuf::new();
    while let Some((subchart, rest)) = identity
        .strip_prefix("charts/")
        .and_then(|it| it.split_once('/'))
    {
        folder.extend(["charts", subchart]);
        identity = rest;
    }
    let name = identity.strip_prefix("hooks/").unwrap_or(identity);
    (folder, name.to_owned())
}
