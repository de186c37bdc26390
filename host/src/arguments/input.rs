//! The flags that give a task its release, its values and its files.

use std::io;
use std::path::PathBuf;

use clap::Args;
use windlass_core::error::Error;
use windlass_core::values::Values;

use crate::arguments::with::With;
use crate::call::builder::Call;

#[derive(Args)]
#[command(next_help_heading = "Input, as Helm reads it")]
pub struct Input {
    /// The Helm release's name
    #[arg(long, value_name = "NAME")]
    pub release: Option<String>,
    /// The release's namespace [default: the context's; for migrations, the guest's]
    #[arg(short, long)]
    pub namespace: Option<String>,
    /// A values file, or - for standard input; later ones win
    #[arg(
        short = 'f',
        long = "values",
        value_name = "FILE",
        value_delimiter = ','
    )]
    values: Vec<PathBuf>,
    /// Values such as a.b=1,c[0]=x
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Values as for --set, always taken as strings
    #[arg(long, value_name = "KEY=VALUE")]
    set_string: Vec<String>,
    /// Values as for --set, written as JSON; or one JSON object
    #[arg(long, value_name = "KEY=JSON")]
    set_json: Vec<String>,
    /// Values as for --set, each the text of a file, or of - for standard input
    #[arg(long, value_name = "KEY=FILE")]
    set_file: Vec<String>,
    /// One value, taken as a string with its commas and backslashes
    #[arg(long, value_name = "KEY=VALUE")]
    set_literal: Vec<String>,
    /// The one folder that the guest may read
    #[arg(long, value_name = "DIR")]
    files: Option<PathBuf>,
    /// Refused, with what takes its place
    #[arg(long, hide = true, value_parser = refuse_packed_files)]
    packed_files: Option<String>,
    /// Keep every write in memory, and print the diff
    #[arg(long)]
    pub dry_run: bool,
}

impl Input {
    pub fn apply(&self, call: Call) -> Result<Call, Error> {
        Ok(self.apply_with(call, self.values()?))
    }

    /// For a caller that has read the values already. Standard input can be read only once.
    pub fn apply_with(&self, call: Call, values: Values) -> Call {
        call.values(values)
            .dry_run(self.dry_run)
            .with(self.release.as_ref(), Call::release)
            .with(self.namespace.as_ref(), Call::namespace)
            .with(self.files.as_ref(), Call::files)
    }

    pub fn values(&self) -> Result<Values, Error> {
        let mut values = Values::new();
        for path in &self.values {
            values = if path == "-" {
                values.read(io::stdin(), "standard input")?
            } else {
                values.file(path)?
            };
        }
        for given in &self.set_json {
            values = values.set_json(given)?;
        }
        for given in &self.set {
            values = values.set(given)?;
        }
        for given in &self.set_string {
            values = values.set_string(given)?;
        }
        for given in &self.set_file {
            values = values.set_file(given)?;
        }
        for given in &self.set_literal {
            values = values.set_literal(given)?;
        }
        Ok(values)
    }

    /// The files and the folder that these flags name.
    pub fn paths(&self) -> Result<Vec<PathBuf>, Error> {
        let mut paths = self.values.clone();
        for given in &self.set_file {
            paths.extend(Values::files_named_by(given)?);
        }
        paths.extend(self.files.clone());
        Ok(paths)
    }
}

fn refuse_packed_files(_: &str) -> Result<String, &'static str> {
    Err(
        "a hook file takes the place of this Job, and carries compressed files as they are; print it with `windlass job --hook-file`",
    )
}
