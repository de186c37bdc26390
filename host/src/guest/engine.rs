//! The wasmtime engine, and the check that a component keeps the contract.

use std::sync::LazyLock;

use wasmtime::component::{Component, Linker};
use wasmtime::error::Context;
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig};

use super::imports;
use super::sandbox::State;
use crate::limits;

#[allow(missing_docs, reason = "generated")]
pub mod wit {
    wasmtime::component::bindgen!({ path: "wit", world: "guest", exports: { default: async } });
}

/// A component whose imports are resolved, ready to be instantiated.
pub type Linked = wit::GuestPre<State>;

const VERSION: &str = "1.0.0";
pub const IMPORT: &str = "windlass:guest/host@1.0.0";
const EXPORT: &str = "windlass:guest/tasks@1.0.0";

/// How much of an instance's memory a pool resets in place, and does not give back to the kernel.
const RESIDENT: usize = 2 << 20;

pub static ENGINE: LazyLock<Engine> =
    LazyLock::new(|| Engine::new(&config()).expect("the settings are fixed and valid"));

fn config() -> Config {
    let mut config = Config::new();
    config.consume_fuel(true).max_wasm_stack(limits::GUEST_STACK).wasm_backtrace_max_frames(None);
    config.cranelift_nan_canonicalization(true).relaxed_simd_deterministic(true);
    config.generate_address_map(false).native_unwind_info(false);
    // Naming the target leaves out this CPU's extensions, so what an image build compiled runs on any node.
    config.target(&target_lexicon::HOST.to_string()).expect("the host is a target");
    config
}

/// The same component in an engine of its own, which has room for only `instances` at once, and reuses their memory.
#[expect(unsafe_code, reason = "wasmtime cannot validate machine code")]
pub fn pooled(linked: &Linked, instances: u32) -> wasmtime::Result<Linked> {
    let component = linked.instance_pre().component();
    let needs = component.resources_required().context("it imports a module")?;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_stacks(instances).total_core_instances(instances * limits::GUEST_INSTANCES as u32);
    pool.total_memories(instances * needs.num_memories).max_memories_per_module(needs.num_memories);
    pool.total_tables(instances * needs.num_tables).max_tables_per_module(needs.num_tables);
    pool.table_elements(limits::GUEST_TABLE);
    pool.linear_memory_keep_resident(RESIDENT).table_keep_resident(RESIDENT).pagemap_scan(Enabled::Auto);
    let engine = Engine::new(config().allocation_strategy(pool))?;
    // SAFETY: the bytes come straight from `serialize`.
    prepare(&unsafe { Component::deserialize(&engine, component.serialize()?) }?)
}

pub fn compile(bytes: &[u8]) -> Result<Component, String> {
    match bytes {
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => {
            Err("it is a core module, not a component; `windlass build` wraps one".into())
        }
        [0, b'a', b's', b'm', ..] => Component::from_binary(&ENGINE, bytes)
            .map_err(|error| format!("it is a damaged component: {}", error.root_cause())),
        _ => Err("it is not a WebAssembly component".into()),
    }
}

pub fn link(component: &Component) -> Result<Linked, String> {
    let shape = component.component_type();
    let names = shape.imports(&ENGINE).chain(shape.exports(&ENGINE)).map(|(name, _)| name);
    let mut versions = names.filter_map(|name| Some(name.strip_prefix("windlass:guest/")?.split_once('@')?.1));
    if let Some(other) = versions.find(|version| *version != VERSION) {
        return Err(format!("it is built for windlass:guest@{other}, and this windlass runs windlass:guest@{VERSION}"));
    }
    if let Some((name, _)) = shape.imports(&ENGINE).find(|(name, _)| *name != IMPORT) {
        return Err(format!("it imports {name}; a guest has no WASI, and may import nothing but {IMPORT}"));
    }
    if !shape.exports(&ENGINE).any(|(name, _)| name == EXPORT) {
        return Err(format!("it is no windlass guest: it does not export {EXPORT}"));
    }
    prepare(component).map_err(|error| format!("it does not keep the contract: {error:#}"))
}

fn prepare(component: &Component) -> wasmtime::Result<Linked> {
    let mut linker = Linker::new(component.engine());
    imports::define(&mut linker)?;
    Linked::new(linker.instantiate_pre(component)?)
}
