//! What the image holds, and how it starts.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use pem::{EncodeConfig, LineEnding, Pem};
use rustix::process::{Resource, getrlimit};
use serde_json::json;
use walkdir::WalkDir;
use windlass::arguments::version::VERSION;
use windlass::{Image, ImageFile, Loader};

use crate::image::libraries;
use crate::terminal::Terminal;

const PROGRAMS: &str = "usr/local/bin";
const CACHE: &str = "var/cache/windlass";
const CERTIFICATES: &str = "etc/ssl/certs/ca-certificates.crt";

/// The image of the running binary, with the bundled guests and these compiled.
pub async fn image(guests: &[String], loader: &Loader, terminal: &Terminal) -> Result<Image> {
    let architecture = match (env::consts::OS, env::consts::ARCH) {
        ("linux", "x86_64") => "amd64",
        ("linux", "aarch64") => "arm64",
        (os, other) => bail!(
            "the image holds this very binary, which is for {os} on {other}; run the command on x86-64 or arm64 Linux"
        ),
    };
    let path = env::current_exe().context("the running binary cannot be found")?;
    let binary = fs::read(&path).with_context(|| path.display().to_string())?;

    let mut variables = vec![
        format!("PATH=/{PROGRAMS}"),
        format!("WINDLASS_CACHE_DIR=/{CACHE}"),
    ];
    let mut files = libraries::of(&path, &binary)?;
    if !files.is_empty() {
        variables.push(format!("LD_LIBRARY_PATH=/{}", libraries::FOLDER));
    }
    files.extend([
        ImageFile::executable(format!("{PROGRAMS}/windlass"), binary),
        ImageFile::data(CERTIFICATES, certificates(terminal)?),
    ]);
    files.extend(compiled(guests, loader, terminal).await?);

    let settings = json!({
        // The kubelet can check `runAsNonRoot` only against a number.
        "User": "65532:65532",
        "Env": variables,
        "Entrypoint": ["windlass"],
        "Labels": {
            "org.opencontainers.image.title": "windlass",
            "org.opencontainers.image.version": VERSION,
        },
    });
    terminal.busy("compressing the image");
    Ok(Image::new(architecture, settings, &files)?)
}

/// The authorities that this machine trusts, against which a Job checks the registry of an `oci://` guest.
fn certificates(terminal: &Terminal) -> Result<String> {
    let found = rustls_native_certs::load_native_certs();
    for error in &found.errors {
        terminal.warn(&format!("the image may lack a CA certificate: {error}"));
    }
    ensure!(
        !found.certs.is_empty(),
        "this machine has no CA certificates to put into the image; name a file of them in SSL_CERT_FILE"
    );
    let sorted: BTreeSet<&[u8]> = found.certs.iter().map(AsRef::as_ref).collect();
    let style = EncodeConfig::new().set_line_ending(LineEnding::LF);
    Ok(sorted
        .into_iter()
        .map(|der| pem::encode_config(&Pem::new("CERTIFICATE", der), style))
        .collect())
}

/// A new cache with these guests and the bundled ones. It has what was pulled too, so a Job asks no registry.
async fn compiled(own: &[String], loader: &Loader, terminal: &Terminal) -> Result<Vec<ImageFile>> {
    ensure!(
        getrlimit(Resource::As).current.is_none(),
        "under a limit on address space (ulimit -v), guests are compiled in a way that a pod does not use; lift the limit"
    );
    let cache = tempfile::tempdir().context("there is no temporary folder to compile into")?;
    let loader = loader.clone().cache(cache.path()).on_slow_compile(|_| ());
    // The user's guests go first, so that a wrong name fails at once.
    let mut names: Vec<&str> = own.iter().map(String::as_str).collect();
    for name in Loader::bundled_names() {
        names.push(name);
    }
    for name in names {
        terminal.busy(&format!("compiling {name}"));
        let guest = loader.load(name).await?;
        ensure!(
            loader.has_compiled(&guest),
            "{}: the compiled {name} cannot be written there; set TMPDIR to another folder",
            cache.path().display()
        );
    }

    let mut files = Vec::new();
    for entry in WalkDir::new(&cache) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let place = Path::new(CACHE).join(entry.path().strip_prefix(&cache)?);
            files.push(ImageFile::data(place, fs::read(entry.path())?));
        }
    }
    Ok(files)
}
