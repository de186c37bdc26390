//! Linking guests of more than one WIT version.

use serde_json::Value;

use super::*;
use crate::sandbox::Sandbox;
use windlass_contract::answer::Answer;
use windlass_contract::effect::Effect;
use windlass_contract::error::EffectResult;
use windlass_contract::task::Note;

#[derive(Default)]
struct Nothing;

impl Host for Nothing {
    async fn perform(&mut self, _: Vec<Effect>) -> Result<Vec<EffectResult<Answer>>, String> {
        Err("there is no cluster".into())
    }

    fn has_stopped(&self) -> bool {
        true
    }

    fn report(&mut self, _: Note) {}

    fn read_file(&mut self, _: &str) -> Result<String, String> {
        Err("there are no files".into())
    }

    fn parse_yaml(&self, _: &str) -> Result<Vec<Value>, String> {
        Err("there is no parser".into())
    }
}

/// A released guest, with every mention of its WIT version replaced.
fn guest_built_for(version: &[u8; 6]) -> wasmtime::component::Component {
    let mut bytes = include_bytes!("../../../../tests/released/0.1.0/guests/steps.wasm").to_vec();
    for at in 0..bytes.len() {
        if bytes[at..].starts_with(b"@1.0.0") {
            bytes[at..at + version.len()].copy_from_slice(version);
        }
    }
    engine::compile(&bytes).unwrap()
}

#[test]
fn a_later_version_links_beside_the_first() {
    let (first, later) = (guest_built_for(b"@1.0.0"), guest_built_for(b"@1.1.0"));
    let mut known = versions::<Nothing>();
    let refusal = Component::link(&later, &known).err().unwrap().to_string();
    assert!(
        refusal.contains("built for windlass:guest@1.1.0"),
        "{refusal}"
    );

    known.push(Version {
        number: "1.1.0",
        define_imports: wit_1_0::define_imports,
    });
    for guest in [first, later] {
        let component = Component::link(&guest, &known).unwrap();
        assert_eq!(
            Sandbox::new(&component, Nothing).manifest().unwrap().name,
            "steps"
        );
    }
}
