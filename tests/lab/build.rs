//! Writes the macro `test_each_case!`. A build script does that, since cargo then notices a new case.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const CASES: &str = "../cases";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={CASES}");
    let mut modules = String::new();
    for folder in entries(CASES.as_ref())? {
        modules += &format!("mod {} {{\n", identifier(&folder));
        for file in entries(&folder)? {
            let path = file.strip_prefix(CASES).expect("it was listed there");
            let name = identifier(&file);
            modules += &format!("#[test] fn {name}() {{ super::$check({path:?}) }}\n");
        }
        modules += "}\n";
    }
    let definition = format!(
        "/// Makes a test of each file in `tests/cases`, which passes its path from there to `$check`.
        #[macro_export]
        macro_rules! test_each_case {{ ($check:ident) => {{ {modules} }} }}"
    );
    let output = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(output.join("cases.rs"), definition)
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect()
}

/// `dry-run.yaml` becomes `dry_run`, and `43-hands-over.yaml` becomes `_43_hands_over`.
fn identifier(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.replace('-', "_");
    if name.starts_with(char::is_numeric) {
        format!("_{name}")
    } else {
        name
    }
}
