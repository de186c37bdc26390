//! The wasmtime engines, and compiling for them.

use std::sync::LazyLock;

use rustix::io::Errno;
use rustix::process::{Resource, getrlimit};
use wasmtime::component::Component;
use wasmtime::error::Context;
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, bail};
use windlass_contract::limits;

/// How much of an instance's memory a pool resets in place, and does not give back to the kernel.
const RESIDENT: usize = 2 << 20;

/// The unmapped bytes around a memory, where addresses are scarce.
const SMALL_GUARD: u64 = 64 << 10;

pub static ENGINE: LazyLock<Engine> =
    LazyLock::new(|| Engine::new(&config()).expect("the settings are fixed and valid"));

fn config() -> Config {
    let mut config = Config::new();
    config
        .consume_fuel(true)
        .max_wasm_stack(limits::GUEST_STACK)
        .wasm_backtrace_max_frames(None);
    config
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true);
    // Only a debugger reads these, and the image would carry them to every node.
    config
        .generate_address_map(false)
        .native_unwind_info(false)
        .debug_symbols(false);
    // Naming the target leaves out this CPU's extensions, so what an image build compiled runs on
    // any node.
    config
        .target(&target_lexicon::HOST.to_string())
        .expect("the host is a target");
    // By default each memory reserves over 4 GiB of addresses, which spares the guest its bounds checks.
    if address_space_limit().is_some() {
        config
            .memory_reservation(limits::GUEST_MEMORY as u64)
            .memory_guard_size(SMALL_GUARD);
    }
    config
}

fn address_space_limit() -> Option<u64> {
    getrlimit(Resource::As).current
}

/// The root cause of an error, and the limit on address space if that may be why.
pub fn cause(error: &wasmtime::Error) -> String {
    let cause = error.root_cause();
    match (cause.downcast_ref(), address_space_limit()) {
        (Some(&Errno::NOMEM), Some(limit)) => format!(
            "{cause}; the address space is limited to {} (ulimit -v)",
            limits::mib(limit as usize)
        ),
        _ => cause.to_string(),
    }
}

/// A copy of a component in an engine of its own, which has room for only `instances` at once, and
/// reuses their memory.
#[expect(unsafe_code, reason = "wasmtime cannot validate machine code")]
pub fn pooled(component: &Component, instances: u32) -> wasmtime::Result<Component> {
    let needs = component
        .resources_required()
        .context("it imports a module")?;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_stacks(instances)
        .total_core_instances(instances * limits::GUEST_INSTANCES as u32);
    pool.total_memories(instances * needs.num_memories)
        .max_memories_per_module(needs.num_memories);
    pool.total_tables(instances * needs.num_tables)
        .max_tables_per_module(needs.num_tables);
    pool.table_elements(limits::GUEST_TABLE)
        .max_memory_size(limits::GUEST_MEMORY);
    pool.linear_memory_keep_resident(RESIDENT)
        .table_keep_resident(RESIDENT)
        .pagemap_scan(Enabled::Auto);
    let engine = Engine::new(config().allocation_strategy(pool))?;
    // SAFETY: the bytes come straight from `serialize`.
    unsafe { Component::deserialize(&engine, component.serialize()?) }
}

pub fn compile(bytes: &[u8]) -> wasmtime::Result<Component> {
    match bytes {
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => {
            bail!("it is a core module, not a component; `windlass build` wraps one")
        }
        [0, b'a', b's', b'm', ..] => {
            Component::from_binary(&ENGINE, bytes).context("it is a damaged component")
        }
        _ => bail!("it is not a WebAssembly component"),
    }
}
