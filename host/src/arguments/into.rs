//! The flags that store a helper's result in the cluster.

use clap::Args;

use crate::call::destination::Destination;

#[derive(Args)]
#[command(next_help_heading = "Storing the result, in place of printing it")]
pub struct IntoFlags {
    /// configmap/NAME or secret/NAME, in the release's namespace
    #[arg(long, value_name = "KIND/NAME", value_parser = destination)]
    into: Option<Destination>,
    /// The key in it [default: values.yaml]
    #[arg(long, value_name = "KEY", requires = "into")]
    into_key: Option<String>,
    /// A label for it
    #[arg(long, value_name = "KEY=VALUE", value_parser = label, requires = "into")]
    into_label: Vec<(String, String)>,
}

impl IntoFlags {
    pub fn destination(&self) -> Option<Destination> {
        let mut destination = self.into.clone()?;
        if let Some(key) = &self.into_key {
            destination = destination.key(key);
        }
        for (key, value) in &self.into_label {
            destination = destination.label(key, value);
        }
        Some(destination)
    }
}

fn destination(text: &str) -> Result<Destination, &'static str> {
    match text.split_once('/') {
        Some(("configmap", name)) => Ok(Destination::config_map(name)),
        Some(("secret", name)) => Ok(Destination::secret(name)),
        _ => Err("give configmap/NAME or secret/NAME"),
    }
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("give KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}
