//! Every limit on size and effort. `docs/security.md` states them.

const MIB: usize = 1 << 20;

/// A guest's component.
pub const GUEST_BYTES: usize = 16 * MIB;
/// A guest's linear memories, together.
pub const GUEST_MEMORY: usize = 128 * MIB;
/// What the host keeps for itself of a container's memory limit. A guest gets no more than the rest.
pub const HOST_MEMORY: usize = 48 * MIB;
/// A guest's table elements, together.
pub const GUEST_TABLE: usize = 100_000;
/// The core instances of a guest's component.
pub const GUEST_INSTANCES: usize = 16;
/// The linear memories of a guest's component.
pub const GUEST_MEMORIES: usize = 4;
/// A guest's call stack.
pub const GUEST_STACK: usize = MIB / 2;
/// The instructions that a guest may execute between two effects. Unlike time, that count is the same in a replay.
pub const GUEST_FUEL: u64 = 5_000_000_000;
/// The effects of one run.
pub const EFFECTS: usize = 1_000_000;
/// What a guest may log in one run, in lines.
pub const LOG_LINES: usize = 50_000;
/// What a guest may log in one run, in bytes.
pub const LOG_BYTES: usize = 8 * MIB;
/// One logged message, in characters. The rest is cut.
pub const MESSAGE: usize = 16_384;
/// One reply of the apiserver, and what a guest may pass to the host in one call.
pub const REPLY: usize = 32 * MIB;
/// The objects in a page of a list.
pub const PAGE: usize = 500;
/// The JSON of a page, which is given fewer objects to come near this.
pub const PAGE_BYTES: usize = MIB;
/// The same for the memory that a live page takes once parsed, which can be over twenty times its JSON.
pub const PAGE_MEMORY: usize = 6 * MIB;
/// A values file, a ceiling, a kubeconfig, a granted file, or a text that a guest has parsed; and all granted files together.
pub const TEXT: usize = 16 * MIB;
/// A file of `--objects`, and the manifests that a post-renderer reads.
pub const DUMP: usize = 64 * MIB;
/// One line of a recording.
pub const RECORDED_LINE: usize = 64 * MIB;
/// The body with which a Service answers a probe.
pub const PROBED_BODY: usize = MIB;
/// A random text, in characters, and random bytes.
pub const RANDOM_TEXT: usize = 4096;
/// The characters that a random text is drawn from.
pub const ALPHABET: usize = 256;
/// The DNS names and addresses of one certificate.
pub const CERTIFICATE_NAMES: usize = 100;
/// How long a certificate may be valid, in days.
pub const CERTIFICATE_DAYS: u32 = 36_500;
/// The random texts and the keys of one task, together. The host remembers each, to keep it out of logs.
pub const SECRETS_MADE: usize = 10_000;
/// How deep maps and lists may nest.
pub const DEPTH: usize = 100;
/// The memory that the values of one YAML or JSON text may take.
pub const YAML_MEMORY: usize = 512 * MIB;
/// The memory that a call's values may take, from all files and flags together.
pub const VALUES_MEMORY: usize = 128 * MIB;
/// The `%TAG` directives of one YAML text.
pub const YAML_TAG_DIRECTIVES: usize = 1000;
/// What the anchors and aliases of one YAML text may copy, in bytes of memory.
pub const YAML_COPIES: usize = 64 * MIB;

/// Refuses a size above a limit, in words that name the limit.
pub fn check_size(bytes: usize, limit: usize) -> Result<(), String> {
    if bytes > limit {
        Err(format!("larger than the limit of {}", mib(limit)))
    } else {
        Ok(())
    }
}

/// Refuses nesting past [`DEPTH`], in words that name the limit.
pub fn check_depth(depth: usize) -> Result<(), String> {
    if depth > DEPTH {
        Err(format!("nested deeper than the limit of {DEPTH}"))
    } else {
        Ok(())
    }
}

/// A limit in bytes, for a message.
pub fn mib(bytes: usize) -> String {
    format!("{} MiB", bytes / MIB)
}
