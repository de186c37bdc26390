//! The builder of a run of a chart's tests, which plays several at once.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use windlass_core::error::Error;
use windlass_core::sync::locked;

use crate::chart_test::file::{Test, tests_of};
use crate::chart_test::memory::MemorySite;
use crate::chart_test::play::play;
use crate::chart_test::real::site::RealSite;
use crate::chart_test::release::Tools;
use crate::chart_test::report::{Tested, TestedChart};
use crate::chart_test::site::Site;
use crate::chart_test::usage::Usage;
use crate::guest::loader::Loader;
use crate::rehearse::job::SweepSettings;
use crate::rehearse::job_line::JobReader;
use crate::sweep::runner::Sweep;

/// A control plane takes seconds to start and some 400 MiB, so each must have enough to do.
const TESTS_FOR_A_PLANE: usize = 6;
const MOST_PLANES: usize = 4;

/// An unoptimised build needs more than the 2 MiB that a thread gets by default.
const STACK: usize = 16 << 20;

/// Runs the tests in a chart's `hook-tests/`, or the standard lifecycle if it has none. It needs `helm` on PATH, and
/// never reads a kubeconfig.
///
/// ```no_run
/// # async fn example() -> Result<(), windlass::Error> {
/// let tested = windlass::ChartTests::new("charts/shop").run().await?;
/// assert!(tested.passed(), "{tested}");
/// # Ok(())
/// # }
/// ```
#[must_use = "tests do nothing until they are run"]
pub struct ChartTests {
    chart: PathBuf,
    is_real: bool,
    filter: Option<String>,
    loader: Loader,
    sweep: Option<SweepSettings>,
    listener: Box<dyn Fn(&Tested) + Send + Sync>,
    cancel: CancellationToken,
}

/// What the threads that play the tests share.
struct Work {
    chart: PathBuf,
    is_real: bool,
    tests: Vec<Test>,
    next: AtomicUsize,
    tools: Tools,
    usage: Arc<Mutex<Usage>>,
}

type Results = mpsc::UnboundedSender<Result<(usize, Tested), Error>>;

impl ChartTests {
    /// The tests of the chart in this folder.
    pub fn new(chart: impl Into<PathBuf>) -> Self {
        Self {
            chart: chart.into(),
            is_real: false,
            filter: None,
            loader: Loader::new(),
            sweep: None,
            listener: Box::new(|_| ()),
            cancel: CancellationToken::new(),
        }
    }

    /// Whether Helm itself plays them, on an etcd and a kube-apiserver that are started from `KUBEBUILDER_ASSETS` or
    /// PATH. By default, the cluster is in memory.
    pub fn real(self, is_real: bool) -> Self {
        Self { is_real, ..self }
    }

    /// Runs only the tests that have this text in their `about`, or in the name of their file.
    pub fn filter(self, text: impl Into<String>) -> Self {
        Self {
            filter: Some(text.into()),
            ..self
        }
    }

    /// Loads the hooks' guests: by default, with no cache.
    pub fn loader(self, loader: Loader) -> Self {
        Self { loader, ..self }
    }

    /// Sweeps each hook that a test runs. `settings` gets each sweep, with its Job's name.
    pub fn sweep(self, settings: impl Fn(Sweep, &str) -> Sweep + Send + Sync + 'static) -> Self {
        Self {
            sweep: Some(Arc::new(settings)),
            ..self
        }
    }

    /// Calls `listener` with each test, in order, as soon as it has ended.
    pub fn on_test(self, listener: impl Fn(&Tested) + Send + Sync + 'static) -> Self {
        Self {
            listener: Box::new(listener),
            ..self
        }
    }

    /// Once `token` is cancelled, the run ends with an error, and so does every process that it has started.
    pub fn cancel_on(self, token: CancellationToken) -> Self {
        Self {
            cancel: token,
            ..self
        }
    }

    /// Runs the tests. One that fails is no error, and one that is written wrongly is.
    pub async fn run(self) -> Result<TestedChart, Error> {
        let cancel = self.cancel.child_token();
        let _stop_if_dropped = cancel.clone().drop_guard();
        let work = Arc::new(Work {
            chart: self.chart.clone(),
            is_real: self.is_real,
            tests: self.selected()?,
            next: AtomicUsize::new(0),
            tools: Tools {
                reader: JobReader::new(self.loader.clone()),
                sweep: self.sweep.clone(),
                cancel: cancel.clone(),
            },
            usage: Arc::default(),
        });
        let (sender, mut results) = mpsc::unbounded_channel();
        let spawn = |results: Results| {
            let (work, builder) = (work.clone(), thread::Builder::new().stack_size(STACK));
            builder.spawn(move || work.take_part(&results))
        };
        let threads: Vec<_> = std::iter::repeat_n(sender, work.threads())
            .map(spawn)
            .collect::<Result<_, _>>()
            .map_err(|error| Error::input("a thread for the tests", error))?;

        let (mut tests, mut early, mut failure) = (Vec::new(), BTreeMap::new(), None);
        while let Some(result) = results.recv().await {
            match result {
                Ok((index, tested)) => _ = early.insert(index, tested),
                Err(error) => {
                    failure.get_or_insert(error);
                    cancel.cancel();
                }
            }
            while let Some(tested) = early.remove(&tests.len()) {
                (self.listener)(&tested);
                tests.push(tested);
            }
        }
        for thread in threads {
            if let Err(panic) = thread.join() {
                std::panic::resume_unwind(panic);
            }
        }
        if let Some(error) = failure {
            return Err(error);
        }
        let usage = std::mem::take(&mut *locked(&work.usage));
        Ok(TestedChart {
            coverage: usage.coverage(&self.chart)?,
            chart: self.chart,
            real: self.is_real,
            tests,
        })
    }

    fn selected(&self) -> Result<Vec<Test>, Error> {
        if !self.chart.join("Chart.yaml").is_file() {
            return Err(Error::file(
                &self.chart,
                "there is no Chart.yaml, so this is no chart",
            ));
        }
        let mut tests = tests_of(&self.chart)?;
        if let Some(text) = &self.filter {
            tests.retain(|test| {
                let file = test.place.rsplit('/').next().unwrap_or_default();
                let (file, _line) = file.rsplit_once(':').unwrap_or_default();
                test.about.contains(text) || file.contains(text)
            });
            if tests.is_empty() {
                return Err(Error::file(
                    &self.chart,
                    format!("none of its tests has {text:?}"),
                ));
            }
        }
        Ok(tests)
    }
}

impl Work {
    fn threads(&self) -> usize {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        if self.is_real {
            let worthwhile = self.tests.len().div_ceil(TESTS_FOR_A_PLANE);
            worthwhile.min(cores).min(MOST_PLANES)
        } else {
            self.tests.len().min(cores)
        }
    }

    /// A guest blocks its thread while it compiles or computes, so each thread has a runtime of its own.
    fn take_part(&self, results: &Results) {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        let ended = match runtime {
            Ok(runtime) => runtime.block_on(async {
                tokio::select! {
                    biased;
                    () = self.tools.cancel.cancelled() => Err(Error::Task("the tests were told to stop".into())),
                    ended = self.play_the_rest(results) => ended,
                }
            }),
            Err(error) => Err(Error::input("a runtime for the tests", error)),
        };
        if let Err(error) = ended {
            results.send(Err(error)).ok();
        }
    }

    async fn play_the_rest(&self, results: &Results) -> Result<(), Error> {
        let mut real: Option<Arc<RealSite>> = None;
        loop {
            let index = self.next.fetch_add(1, Relaxed);
            let Some(test) = self.tests.get(index) else {
                return Ok(());
            };
            let site: Arc<dyn Site> = match &real {
                _ if !self.is_real => Arc::new(MemorySite::new()?),
                Some(used) => {
                    used.empty().await?;
                    used.clone()
                }
                None => real.insert(Arc::new(RealSite::start().await?)).clone(),
            };
            let tested = play(test, &self.chart, site, &self.tools, &self.usage).await?;
            results.send(Ok((index, tested))).ok();
        }
    }
}

impl fmt::Debug for ChartTests {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ChartTests")
            .field("chart", &self.chart)
            .finish_non_exhaustive()
    }
}
