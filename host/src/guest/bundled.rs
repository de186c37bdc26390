//! The guests that come with windlass, as the build script has packed them.

use std::io::Read;
use std::path::Path;

use windlass_core::compression::inflated;

pub struct Bundled {
    pub name: &'static str,
    /// That of the component, and not of its xz file.
    pub digest: &'static str,
    packed: &'static [u8],
}

macro_rules! bundled {
    ($name:literal) => {
        Bundled {
            name: $name,
            digest: include_str!(concat!(env!("OUT_DIR"), "/", $name, ".digest")),
            packed: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".xz")),
        }
    };
}

pub static BUNDLED: [Bundled; 4] = [
    bundled!("kubernetes"),
    bundled!("platform"),
    bundled!("script"),
    bundled!("steps"),
];

impl Bundled {
    pub fn component(&self) -> Vec<u8> {
        let mut component = Vec::new();
        inflated(Path::new("guest.xz"), self.packed)
            .read_to_end(&mut component)
            .expect("the build script has packed it");
        component
    }
}

#[cfg(test)]
mod tests {
    use windlass_wasm::digest::digest;

    use super::*;

    #[test]
    fn each_unpacks_to_the_committed_component_and_has_its_digest() {
        for guest in &BUNDLED {
            let committed = std::fs::read(format!("bundled/{}.wasm", guest.name)).unwrap();
            assert!(guest.component() == committed, "{}", guest.name);
            assert_eq!(guest.digest, digest(&committed));
        }
    }
}
