//! What the host keeps for one instance of a guest, and the limits that it holds the guest to.

use wasmtime::{ResourceLimiter, StoreContextMut, Trap, ensure};
use windlass_contract::limits;

use crate::host::Host;
use crate::memory;

/// The fuel that the host's work is charged as, for each call and for each byte of it.
const CALL_COST: u64 = 10_000;
const BYTE_COST: u64 = 100;

#[derive(Default)]
pub struct State<H> {
    pub host: H,
    /// Whether the task has asked to be told which of its failed writes may have landed.
    pub tells_uncertain_writes: bool,
    /// The message of the guest's panic, which explains the trap that follows.
    pub panic: Option<String>,
    memory: usize,
    table: usize,
    logged_lines: usize,
    logged_bytes: usize,
}

impl<H: Default> State<H> {
    pub fn new(host: H) -> Self {
        Self {
            host,
            ..Self::default()
        }
    }

    /// Counts a line that the guest has logged, or has made the host log.
    pub fn count_logged(&mut self, bytes: usize) -> wasmtime::Result<()> {
        self.logged_lines += 1;
        self.logged_bytes += bytes;
        ensure!(
            self.logged_lines <= limits::LOG_LINES && self.logged_bytes <= limits::LOG_BYTES,
            "it logged past the limit of {} lines or {}",
            limits::LOG_LINES,
            limits::mib(limits::LOG_BYTES),
        );
        Ok(())
    }
}

/// Takes fuel for work that the host does on so many bytes.
pub fn charge<H>(store: &mut StoreContextMut<'_, State<H>>, bytes: usize) -> wasmtime::Result<()> {
    let left = store
        .get_fuel()?
        .checked_sub(CALL_COST + BYTE_COST * bytes as u64)
        .ok_or(Trap::OutOfFuel)?;
    store.set_fuel(left)
}

impl<H: Host> ResourceLimiter for State<H> {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.memory = self.memory.saturating_add(desired - current);
        memory::check(self.memory, self.host.container_memory()).map_err(wasmtime::Error::msg)?;
        Ok(true)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.table = self.table.saturating_add(desired - current);
        ensure!(
            self.table <= limits::GUEST_TABLE,
            "it grew past the limit of {} table elements",
            limits::GUEST_TABLE
        );
        Ok(true)
    }

    fn instances(&self) -> usize {
        limits::GUEST_INSTANCES
    }

    fn memories(&self) -> usize {
        limits::GUEST_MEMORIES
    }
}
