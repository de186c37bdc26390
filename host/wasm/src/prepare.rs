//! Doing a guest's start-up work once, when it is built.
//!
//! Every task runs in a new instance. A core module may export a function that fills its tables,
//! and Wizer then makes the state that this leaves its initial one.

use futures::executor::block_on;
use wasmparser::{Parser, Payload};
use wasmtime::error::Context;
use wasmtime::{Config, Engine, Instance, Linker, Module, OptLevel, RegallocAlgorithm, Store, Val};
use wasmtime_wizer::{InstanceState, SnapshotVal, ValType, Wizer};

const EXPORT: &str = "windlass-prepare";

/// The module as it is once its export `windlass-prepare` has run. One without it stays as it is.
pub fn prepared(module: Vec<u8>) -> wasmtime::Result<Vec<u8>> {
    if !has_export(&module)? {
        return Ok(module);
    }
    let mut wizer = Wizer::new();
    wizer.init_func(EXPORT);
    let (parsed, instrumented) = wizer.instrument(&module)?;
    let mut ran = Ran::export_of(&instrumented)
        .with_context(|| format!("its export {EXPORT} cannot be run"))?;
    block_on(wizer.snapshot(&parsed, &mut ran))
}

fn has_export(module: &[u8]) -> wasmtime::Result<bool> {
    for payload in Parser::new(0).parse_all(module) {
        if let Payload::ExportSection(exports) = payload? {
            return Ok(exports
                .into_iter()
                .flatten()
                .any(|export| export.name == EXPORT));
        }
    }
    Ok(false)
}

/// An instance whose export has run. Wizer has such a type too, behind a feature that would add
/// threads, garbage collection and more to the wasmtime of every guest.
struct Ran {
    store: Store<()>,
    instance: Instance,
}

impl Ran {
    /// There is no host yet, so any import traps.
    fn export_of(module: &[u8]) -> wasmtime::Result<Self> {
        // The code runs once, so it is compiled as quickly as can be.
        let engine = Engine::new(
            Config::new()
                .cranelift_opt_level(OptLevel::None)
                .cranelift_regalloc_algorithm(RegallocAlgorithm::SinglePass),
        )?;
        let module = Module::from_binary(&engine, module)?;
        let mut linker = Linker::new(&engine);
        linker.define_unknown_imports_as_traps(&module)?;
        let mut store = Store::new(&engine, ());
        let instance = linker.instantiate(&mut store, &module)?;
        instance
            .get_typed_func::<(), ()>(&mut store, EXPORT)?
            .call(&mut store, ())?;
        Ok(Self { store, instance })
    }
}

impl InstanceState for Ran {
    async fn global_get(&mut self, name: &str, _: ValType) -> SnapshotVal {
        let global = self.instance.get_global(&mut self.store, name);
        match global.expect("Wizer has exported it").get(&mut self.store) {
            Val::I32(value) => SnapshotVal::I32(value),
            Val::I64(value) => SnapshotVal::I64(value),
            Val::F32(bits) => SnapshotVal::F32(bits),
            Val::F64(bits) => SnapshotVal::F64(bits),
            Val::V128(value) => SnapshotVal::V128(value.as_u128()),
            _ => unreachable!("Wizer refuses a mutable reference"),
        }
    }

    async fn memory_contents(&mut self, name: &str, take: impl FnOnce(&[u8]) + Send) {
        let memory = self.instance.get_memory(&mut self.store, name);
        take(memory.expect("Wizer has exported it").data(&self.store));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module(export: &str, body: &str) -> Vec<u8> {
        let text = format!(
            r#"(module (import "host" "ask" (func $ask)) (memory (export "memory") 1) (data (i32.const 0) "\01")
                (func (export "{export}") {body}))"#
        );
        wat::parse_str(text).unwrap()
    }

    #[test]
    fn a_prepared_module_starts_with_the_memory_that_its_export_left() {
        let count_and_grow =
            "(i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (i32.const 1)))
            (drop (memory.grow (i32.const 1)))";
        let once = prepared(module(EXPORT, count_and_grow)).unwrap();
        let engine = Engine::default();
        let module = Module::from_binary(&engine, &once).unwrap();
        let (mut store, mut linker) = (Store::new(&engine, ()), Linker::new(&engine));
        linker.define_unknown_imports_as_traps(&module).unwrap();
        let instance = linker.instantiate(&mut store, &module).unwrap();
        let memory = instance.get_memory(&mut store, "memory").unwrap();
        assert_eq!((memory.data(&store)[0], memory.size(&store)), (2, 2));
    }

    #[test]
    fn only_that_export_is_run_and_it_reaches_no_host() {
        let other = module("other", "(call $ask)");
        assert_eq!(prepared(other.clone()).unwrap(), other);
        let error = prepared(module(EXPORT, "(call $ask)")).unwrap_err();
        assert!(format!("{error:#}").contains("unknown import"), "{error:#}");
    }
}
