//! Packs the bundled guests for `src/guest/bundled.rs`. As xz, they take over half a megabyte less of the image, and a
//! run that finds its guest compiled neither unpacks nor hashes it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use lzma_rust2::{XzOptions, XzWriter};
use sha2::{Digest, Sha256};

const FOLDER: &str = "bundled";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    for entry in fs::read_dir(FOLDER)? {
        let name = entry?.file_name();
        let component = fs::read(Path::new(FOLDER).join(&name))?;
        let place = out.join(name);

        let mut packed = XzWriter::new(Vec::new(), XzOptions::with_preset(6))?;
        packed.write_all(&component)?;
        fs::write(place.with_extension("xz"), packed.finish()?)?;
        let digest = format!("sha256:{}", hex::encode(Sha256::digest(&component)));
        fs::write(place.with_extension("digest"), digest)?;
    }
    Ok(())
}
