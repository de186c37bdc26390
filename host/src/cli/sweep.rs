//! `windlass sweep`, and the flags that `rehearse --sweep` and `test --sweep` share with it.

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use windlass::arguments::bounds::Bounds;
use windlass::arguments::input::Input;
use windlass::arguments::with::With;
use windlass::{Loader, Sweep};

use crate::flags::{self, Printing};
use crate::guests::Selection;
use crate::terminal::Terminal;

#[derive(Args)]
pub struct SweepFlags {
    #[command(flatten)]
    selection: Selection,
    /// The YAML files to run on; the task must succeed on them
    #[arg(long, required = true, value_name = "PATH")]
    objects: Vec<PathBuf>,
    #[command(flatten)]
    extent: Extent,
    /// Accept the findings of this name, in which * stands for any one part
    #[arg(long, value_name = "NAME=REASON", value_parser = acceptance)]
    accept: Vec<(String, String)>,
    /// Where the recordings of findings go, in place of those of the last sweep
    #[arg(long, value_name = "DIR", default_value = "findings")]
    recordings: PathBuf,
    #[command(flatten)]
    pub printing: Printing,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    bounds: Bounds,
}

/// The flags of a command that can sweep each of a chart's hooks.
#[derive(Args)]
#[command(mut_group("Extent", |flags| flags.requires("sweep")))]
pub struct Sweeping {
    /// Also break every effect of each hook in turn, and check that it copes
    #[arg(long)]
    pub sweep: bool,
    #[command(flatten)]
    extent: Extent,
    /// Accept the sweep's findings of this name, in which * stands for any one part
    #[arg(long, value_name = "NAME=REASON", value_parser = acceptance, requires = "sweep")]
    accept: Vec<(String, String)>,
    /// Record the sweep's findings, in a folder for each Job below this one
    #[arg(long, value_name = "DIR", requires = "sweep")]
    recordings: Option<PathBuf>,
}

impl Sweeping {
    /// What adjusts the sweep of each Job, if there are to be any.
    pub fn settings(&self, terminal: &Terminal) -> Option<impl Fn(Sweep, &str) -> Sweep + use<>> {
        let (accepted, recordings) = (self.accept.clone(), self.recordings.clone());
        let (extent, terminal) = (self.extent, terminal.clone());
        self.sweep.then_some(move |mut sweep: Sweep, job: &str| {
            for (name, reason) in &accepted {
                sweep = sweep.accept(name, reason);
            }
            let folder = recordings.as_ref().map(|folder| folder.join(job));
            let terminal = terminal.clone();
            extent
                .apply(sweep)
                .with(folder, Sweep::recordings)
                .on_progress(move |done, total| terminal.progress(done, total))
        })
    }
}

/// How much a sweep tries.
#[derive(Args, Clone, Copy)]
pub struct Extent {
    /// How many to try of alike effects, of an object's fields and of second faults [default: 10]
    #[arg(long, value_name = "N")]
    sample: Option<NonZero<usize>>,
    /// With 2, follow each fault by a second one, in the same run or in the next
    #[arg(long, value_name = "1|2", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=2))]
    depth: u8,
    /// Which sample to take of the fields and of the second faults
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Extent {
    pub fn apply(self, sweep: Sweep) -> Sweep {
        sweep
            .with(self.sample, Sweep::sample)
            .depth(self.depth)
            .seed(self.seed)
    }
}

impl SweepFlags {
    pub async fn run(self, loader: &Loader, terminal: &Terminal) -> Result<u8> {
        let call = self.selection.call(&self.selection.load(loader).await?);
        let call = self.bounds.apply(self.input.apply(call)?);
        let watcher = terminal.clone();
        let sweep = Sweep::new(call, flags::objects(&self.objects, terminal)?);
        let sweep = self
            .extent
            .apply(sweep)
            .recordings(&self.recordings)
            .on_progress(move |done, total| watcher.progress(done, total));
        let sweep = self
            .accept
            .iter()
            .fold(sweep, |sweep, (name, reason)| sweep.accept(name, reason));
        let swept = tokio::task::spawn_blocking(|| sweep.run()).await??;
        terminal.result("swept", &swept, &swept)?;
        Ok(u8::from(!swept.passed()))
    }
}

fn acceptance(text: &str) -> Result<(String, String)> {
    let (name, reason) = text
        .split_once('=')
        .filter(|(_, reason)| !reason.trim().is_empty())
        .context("give the reason too, as NAME=REASON")?;
    Ok((name.to_owned(), reason.to_owned()))
}
