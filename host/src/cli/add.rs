//! `windlass add`: copies a recipe into a chart, for its maintainer to own.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use clap::builder::PossibleValuesParser;
use include_dir::{Dir, include_dir};
use windlass::from_yaml_file;

use crate::init::Init;
use crate::terminal::Terminal;

/// Each folder is laid out as a chart is.
static RECIPES: Dir = include_dir!("$CARGO_MANIFEST_DIR/recipes");

/// The one file of a recipe that is not copied. Its first line says what the recipe does, and the rest what to adapt.
const ABOUT: &str = "ABOUT";

/// In a recipe, this stands for the template expression that names the chart's own objects.
const FULL_NAME: &str = "FULL_NAME";

#[derive(Args)]
pub struct Add {
    /// The recipe
    #[arg(required_unless_present = "list", value_parser = PossibleValuesParser::new(RECIPES.dirs().map(name_of)))]
    recipe: Option<String>,
    /// The chart's folder
    #[arg(default_value = ".")]
    chart: PathBuf,
    /// Name the recipes
    #[arg(long, conflicts_with = "recipe")]
    list: bool,
}

impl Add {
    pub fn run(self, terminal: &Terminal) -> Result<()> {
        let Some(recipe) = self.recipe.and_then(|name| RECIPES.get_dir(name)) else {
            let line = |recipe| format!("{:20} {}\n", name_of(recipe), about(recipe).0);
            return terminal.print(String::from_iter(RECIPES.dirs().map(line)));
        };
        let files = files_of(recipe, &self.chart);
        for (path, _) in &files {
            if path.symlink_metadata().is_ok() {
                bail!(
                    "{} is there already, so nothing was written",
                    path.display()
                );
            }
        }
        Init::of(&self.chart).run_if_needed(terminal)?;

        let full_name = full_name(&self.chart)?;
        for (path, text) in &files {
            create(path, &text.replace(FULL_NAME, &full_name))
                .with_context(|| path.display().to_string())?;
            terminal.print(format!("Wrote {}.\n", path.display()))?;
        }
        terminal.print(format!(
            "\nThese files are yours now. To adapt them:\n{}\nThen run `windlass test {}`.\n",
            about(recipe).1,
            self.chart.display()
        ))
    }
}

fn name_of(recipe: &'static Dir) -> &'static str {
    recipe.path().to_str().expect("a recipe's name is text")
}

/// What a recipe does, and what to adapt.
fn about(recipe: &'static Dir) -> (&'static str, &'static str) {
    let file = recipe.get_file(recipe.path().join(ABOUT));
    file.and_then(|file| file.contents_utf8()?.split_once('\n'))
        .expect("each recipe tells of itself")
}

/// Each file of a recipe, with its place in the chart.
fn files_of(recipe: &'static Dir, chart: &Path) -> Vec<(PathBuf, &'static str)> {
    let (mut files, mut folders) = (Vec::new(), vec![recipe]);
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files().filter(|file| !file.path().ends_with(ABOUT)) {
            let within: PathBuf = file.path().iter().skip(1).collect();
            let text = file.contents_utf8().expect("a recipe's files are text");
            files.push((chart.join(within), text));
        }
    }
    files
}

/// A chart from `helm create` names its objects with a template of its own. For any other, the release's name is the guess.
fn full_name(chart: &Path) -> Result<String> {
    let description = from_yaml_file(chart.join("Chart.yaml"))?;
    let name = description.first().and_then(|chart| chart["name"].as_str());
    let template = format!("\"{}.fullname\"", name.unwrap_or_default());
    let helpers = fs::read_to_string(chart.join("templates/_helpers.tpl")).unwrap_or_default();
    Ok(if helpers.contains(&format!("define {template}")) {
        format!("include {template} .")
    } else {
        ".Release.Name".to_owned()
    })
}

fn create(path: &Path, text: &str) -> std::io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    File::create_new(path)?.write_all(text.as_bytes())
}
