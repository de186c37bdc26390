//! `windlass history`.

mod table;

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use clap::Args;
use console::Style;
use futures::{StreamExt, stream};
use serde::Serialize;
use windlass::arguments::with::With;
use windlass::{Cluster, History, Kubeconfig, LedgerVersion, Listing, Run};

use crate::flags::Printing;
use crate::kubeconfig::FleetFlags;
use crate::terminal::{Format, Terminal};

/// How many clusters of a fleet are asked at a time.
const AT_ONCE: usize = 8;

#[derive(Args)]
pub struct HistoryFlags {
    /// Tell this run, as `show` does; `last` is the newest that the flags select
    #[arg(value_name = "ID")]
    id: Option<String>,
    /// Write that run's recording to this file instead
    #[arg(long, value_name = "FILE", requires = "id")]
    save: Option<PathBuf>,
    /// The releases' namespace [default: the context's]
    #[arg(short, long)]
    namespace: Option<String>,
    /// The runs of all namespaces
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// Only the runs of this release
    #[arg(long, value_name = "NAME")]
    release: Option<String>,
    #[command(flatten)]
    pub printing: Printing,
    #[command(flatten)]
    fleet: FleetFlags,
}

/// What one cluster of the fleet holds.
struct Found {
    context: Option<String>,
    cluster: Cluster,
    listing: Listing,
}

/// A run or a ledger, with where it was found.
#[derive(Serialize)]
struct Placed<'a, T> {
    context: Option<&'a str>,
    #[serde(skip)]
    cluster: &'a Cluster,
    #[serde(flatten)]
    item: &'a T,
}

impl HistoryFlags {
    /// Returns the exit status. A cluster that cannot be asked fails the command, and hides none of the others.
    pub async fn run(self, terminal: &Terminal) -> Result<u8> {
        let members = self.fleet.members();
        let is_fleet = members.len() > 1;
        let asked = stream::iter(&members).map(|member| self.ask(member));
        let answers: Vec<_> = asked.buffered(AT_ONCE).collect().await;

        let (mut found, mut status) = (Vec::new(), 0);
        for (member, answer) in members.iter().zip(answers) {
            let name = member.context_name().filter(|_| is_fleet);
            let place = name.map(|name| format!("{name}: ")).unwrap_or_default();
            match answer {
                Ok(answer) => {
                    for warning in &answer.listing.warnings {
                        terminal.warn(&format!("{place}{warning}"));
                    }
                    found.push(answer);
                }
                Err(error) if !is_fleet => return Err(error.into()),
                Err(error) => status = terminal.fail(&failure(format!("{place}{error}"))),
            }
        }

        let mut runs = placed(&found, |listing| &listing.runs);
        runs.sort_by_key(|run| Reverse(run.item.started_at));
        match self.id.as_deref() {
            Some("last") if status != 0 => {
                return Err(failure(
                    "the last run may be in a cluster that did not answer".into(),
                ));
            }
            Some(id) => self.tell(chosen(&runs, id)?, terminal).await?,
            None => {
                let ledgers = placed(&found, |listing| &listing.ledgers);
                self.print(&runs, &ledgers, is_fleet, terminal)?;
                if runs.is_empty() && status == 0 && self.printing.output == Format::Text {
                    terminal.say(&Style::new(), "no run is on record");
                }
            }
        }
        Ok(status)
    }

    async fn ask(&self, kubeconfig: &Kubeconfig) -> Result<Found, windlass::Error> {
        let history = match &self.namespace {
            _ if self.all_namespaces => History::of_cluster(),
            Some(namespace) => History::of_namespace(namespace),
            None => History::of_namespace(kubeconfig.namespace()?.as_deref().unwrap_or("default")),
        };
        let history = history.with(self.release.as_ref(), History::release);
        let cluster = Cluster::from_kubeconfig(kubeconfig.clone());
        Ok(Found {
            listing: history.list(&cluster).await?,
            context: kubeconfig.context_name(),
            cluster,
        })
    }

    fn print(
        &self,
        runs: &[Placed<'_, Run>],
        ledgers: &[Placed<'_, LedgerVersion>],
        is_fleet: bool,
        terminal: &Terminal,
    ) -> Result<()> {
        if self.printing.output == Format::Json {
            (runs.iter()).try_for_each(|run| terminal.result("run", "", run))?;
            return (ledgers.iter()).try_for_each(|ledger| terminal.result("ledger", "", ledger));
        }
        let places = table::Places {
            contexts: is_fleet,
            namespaces: self.all_namespaces || (is_fleet && self.namespace.is_none()),
        };
        let tables = [
            places.runs(runs.iter().map(|run| (run.context, run.item))),
            places.ledgers(ledgers.iter().map(|it| (it.context, it.item))),
        ];
        terminal.print(Vec::from_iter(tables.into_iter().flatten()).join("\n"))
    }

    async fn tell(&self, run: &Placed<'_, Run>, terminal: &Terminal) -> Result<()> {
        match (run.item.recording(run.cluster).await?, &self.save) {
            (Some(recording), Some(path)) => {
                recording.save(path)?;
                terminal.result("run", format_args!("{}\n", run.item), run)
            }
            (Some(recording), None) => {
                let story = recording.story()?;
                terminal.result("story", &story, &story)
            }
            (None, Some(_)) => Err(failure(format!("there is no recording of {}", run.item))),
            (None, None) => terminal.result("run", format_args!("{}\n", run.item), run),
        }
    }
}

fn placed<'a, T>(found: &'a [Found], items: fn(&Listing) -> &Vec<T>) -> Vec<Placed<'a, T>> {
    let of_one = |found: &'a Found| {
        items(&found.listing).iter().map(|item| Placed {
            context: found.context.as_deref(),
            cluster: &found.cluster,
            item,
        })
    };
    found.iter().flat_map(of_one).collect()
}

fn chosen<'a>(runs: &'a [Placed<'a, Run>], id: &str) -> Result<&'a Placed<'a, Run>> {
    let mut named = runs.iter().filter(|run| run.item.id == id);
    match (id, runs.first(), named.next(), named.next()) {
        ("last", Some(newest), ..) => Ok(newest),
        ("last", None, ..) => Err(failure("no run is on record".into())),
        (.., Some(only), None) => Ok(only),
        (.., Some(_), Some(_)) => {
            bail!("several runs have the id {id}; narrow them by -n, --release or --context")
        }
        _ => Err(failure(format!(
            "no run {id:?} is on record; a hook keeps its last five"
        ))),
    }
}

/// An error with exit status 1: the call was right.
fn failure(message: String) -> anyhow::Error {
    anyhow!(windlass::Error::Task(message))
}
