//! What a dynamically linked binary needs in an image that has nothing else.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use object::Endianness;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, ProgramHeader};
use windlass::ImageFile;

/// Where the libraries go, wherever this machine has them.
pub const FOLDER: &str = "lib";

/// Before 2.34, glibc loads these only once it looks up a name, so no list shows them.
const NAME_SERVICE: [&str; 3] = ["libnss_dns.so.2", "libnss_files.so.2", "libresolv.so.2"];

/// The dynamic linker and the libraries of the binary at `path`. A static one has none.
pub fn of(path: &Path, binary: &[u8]) -> Result<Vec<ImageFile>> {
    let Some(linker) = linker(binary).with_context(|| path.display().to_string())? else {
        return Ok(Vec::new());
    };
    let read = |path: &Path| fs::read(path).with_context(|| path.display().to_string());
    let mut files = vec![ImageFile::executable(
        linker.strip_prefix("/")?,
        read(&linker)?,
    )];
    let mut libraries = linked(&linker, path)?;
    if let Some((_, libc)) = libraries.iter().find(|(name, _)| name == "libc.so.6") {
        let modules = NAME_SERVICE.map(|name| (name.to_owned(), libc.with_file_name(name)));
        libraries.extend(modules.into_iter().filter(|(_, path)| path.exists()));
    }
    for (name, path) in libraries {
        files.push(ImageFile::executable(
            Path::new(FOLDER).join(name),
            read(&path)?,
        ));
    }
    Ok(files)
}

fn linker(binary: &[u8]) -> Result<Option<PathBuf>> {
    let header = FileHeader64::<Endianness>::parse(binary)?;
    let endian = header.endian()?;
    for segment in header.program_headers(endian, binary)? {
        if let Some(linker) = segment.interpreter(endian, binary)? {
            return Ok(Some(str::from_utf8(linker)?.into()));
        }
    }
    Ok(None)
}

/// Asks the linker, as `ldd` does.
fn linked(linker: &Path, binary: &Path) -> Result<Vec<(String, PathBuf)>> {
    let failed = || format!("{} cannot list the binary's libraries", linker.display());
    let listed = Command::new(linker)
        .arg("--list")
        .arg(binary)
        .env_remove("LD_PRELOAD")
        .output()
        .with_context(failed)?;
    let complaint = String::from_utf8_lossy(&listed.stderr);
    ensure!(
        listed.status.success(),
        "{}: {}",
        failed(),
        complaint.trim()
    );
    Ok(str::from_utf8(&listed.stdout)?
        .lines()
        .filter_map(library)
        .collect())
}

/// Reads `NAME => PATH (ADDRESS)`. The linker's own line may look so too, with a path for a name.
fn library(line: &str) -> Option<(String, PathBuf)> {
    let (name, found) = line.trim().split_once(" => ")?;
    let (path, _) = found.rsplit_once(" (")?;
    (!name.contains('/')).then(|| (name.to_owned(), path.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_library_that_is_found_by_name_is_listed() {
        assert_eq!(
            library("\tlibgcc_s.so.1 => /opt/my tools (old)/libgcc_s.so.1 (0x7f00)"),
            Some((
                "libgcc_s.so.1".into(),
                "/opt/my tools (old)/libgcc_s.so.1".into()
            ))
        );
        for other in [
            "\tlinux-vdso.so.1 (0x7f00)",
            "\t/lib64/ld-linux-x86-64.so.2 (0x7f00)",
            "\t/lib64/ld-linux-x86-64.so.2 => /usr/lib64/ld-linux-x86-64.so.2 (0x7f00)",
        ] {
            assert_eq!(library(other), None);
        }
    }
}
