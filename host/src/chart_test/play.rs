//! Playing one test: each step, and then what it expects.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use futures::FutureExt;
use windlass_core::error::Error;
use windlass_core::event::Event;
use windlass_core::object;

use crate::chart_test::expect::Left;
use crate::chart_test::faults::Faults;
use crate::chart_test::file::{Step, Test};
use crate::chart_test::given::Given;
use crate::chart_test::oversight::Oversight;
use crate::chart_test::past::Past;
use crate::chart_test::release::{Done, Release, Tools};
use crate::chart_test::report::{Mismatch, PlayedStep, Tested};
use crate::chart_test::site::Site;
use crate::chart_test::usage::Usage;
use crate::rehearse::operation::Operation;
use crate::rehearse::report::RehearsedHook;

/// Plays a test of `chart` on a cluster that is still empty. The error is the test's own, or the machine's.
pub async fn play(
    test: &Test,
    chart: &Path,
    site: Arc<dyn Site>,
    tools: &Tools,
    usage: &Arc<Mutex<Usage>>,
) -> Result<Tested, Error> {
    let began = Instant::now();
    let put = async |listed, key: &str| {
        let given = Given::read(listed, &test.folder, &format!("{}: {key}", test.place))?;
        given.put(&*site, &test.namespace).await
    };
    if test.namespace != "default" {
        let namespace = object::stub("v1", "Namespace", None, &test.namespace);
        Given::of(&test.place, [namespace]).put(&*site, "").await?;
    }
    put(&test.cluster, "cluster").await?;

    let mut release = Release {
        test,
        site: &site,
        tools,
        synced: None,
    };
    let (mut steps, mut past) = (Vec::new(), Past::default());
    for (index, step) in test.play.iter().enumerate() {
        put(&step.cluster, &format!("play[{index}].cluster")).await?;
        if step.expect.is_about_objects() {
            past.note_start_of_step(&site.objects().await?);
        }
        // The hooks of another version say nothing of this chart's files.
        let is_own = is_of_this_chart(&test.play[..=index]);
        let usage = if is_own {
            usage.clone()
        } else {
            Arc::default()
        };
        let faults = Faults::new(&step.faults);
        let oversight = Arc::new(Oversight::new(
            site.clone(),
            faults,
            usage,
            tools.sweep.is_some(),
        ));
        let other_chart = step.chart.as_ref().map(|path| test.folder.join(path));
        let chart = other_chart.as_deref().unwrap_or(chart);
        let done = release.play(step, chart, &oversight).boxed_local().await?;

        let now = site.settled().await?;
        past.note(&now);
        if let Some(kind) = step.expect.unknown_kind(past.kinds()) {
            return Err(Error::input(
                format!("{}: play[{index}].expect.absent", test.place),
                format!(
                    "the cluster knows no kind {kind}, so none could be there; put its CRD or an object of it under `cluster`"
                ),
            ));
        }
        let left = Left {
            now: &now,
            past: &past,
            home: &test.namespace,
        };
        let played = judge(step, done, &oversight, left);
        let has_failed = !played.mismatches.is_empty();
        steps.push(played);
        if has_failed {
            break;
        }
    }
    Ok(Tested {
        about: test.about.clone(),
        place: test.place.clone(),
        steps,
        took: began.elapsed(),
    })
}

fn judge(step: &Step, done: Done, oversight: &Oversight, left: Left<'_>) -> PlayedStep {
    let mut failures: Vec<String> = done.hooks.iter().flat_map(failures_of).collect();
    failures.extend(done.problems);
    let mut played = PlayedStep {
        operation: step.operation,
        failure: (!failures.is_empty()).then(|| failures.join("\n")),
        ran: Vec::new(),
        writes: 0,
        warnings: Vec::new(),
        doubts: done.doubts,
        hooks: Vec::new(),
        mismatches: Vec::new(),
    };
    for (name, hook) in oversight.ran(&done.hooks) {
        played.ran.push(name);
        played.writes += hook.outcome.as_ref().map_or(0, |outcome| outcome.writes);
    }
    for hook in &done.hooks {
        let doubts = hook.warnings.iter();
        played
            .doubts
            .extend(doubts.map(|doubt| format!("{}: {doubt}", hook.source)));
        if let Some(outcome) = &hook.outcome {
            played.warnings.extend(outcome.warnings.clone());
            let left = outcome.residue.iter();
            played
                .warnings
                .extend(left.map(|it| format!("left behind: {}: {}", it.object, it.why)));
        }
    }

    let mut mismatches = step.expect.mismatches(&played, left);
    for fault in oversight.faults.unmet() {
        let what = format!("the fault for {fault}");
        mismatches.push(Mismatch::new(
            what,
            "a request meets it",
            "no hook made one",
        ));
    }
    for hook in &done.hooks {
        if hook.swept.as_ref().is_some_and(|swept| !swept.passed()) {
            let what = format!("the sweep of {}", hook.source);
            mismatches.push(Mismatch::new(what, "no finding", "those below"));
        }
    }
    PlayedStep {
        hooks: done.hooks,
        mismatches,
        ..played
    }
}

/// A sweep's findings are none of these, so that `fails` cannot excuse them.
fn failures_of(hook: &RehearsedHook) -> Vec<String> {
    let failed = hook.outcome.iter().filter(|outcome| !outcome.is_done());
    let causes = hook.events.iter().filter_map(|event| match event {
        Event::Problem { message, .. } if hook.outcome.iter().any(|it| !it.is_done()) => {
            Some(message.clone())
        }
        _ => None,
    });
    let all = hook
        .problems
        .iter()
        .cloned()
        .chain(failed.map(ToString::to_string))
        .chain(causes);
    all.map(|failure| format!("{}: {failure}", hook.source))
        .collect()
}

/// Whether the last of these steps runs the hooks of the chart that is tested, and not of a step's `chart`.
fn is_of_this_chart(steps: &[Step]) -> bool {
    let mut revisions = Vec::new();
    for step in steps {
        if step.renders() {
            revisions.push(step.chart.is_none());
        } else if let (Operation::Rollback, &[.., before, _]) =
            (step.operation, revisions.as_slice())
        {
            revisions.push(before);
        }
    }
    revisions.last().is_none_or(|&is_own| is_own)
}
