//! How much memory a guest may take. In a container it gets less than the container has, so that it
//! is stopped with a message, and the kernel does not kill the host before the recording is closed.

use std::sync::LazyLock;

use windlass_contract::limits::{GUEST_MEMORY, HOST_MEMORY, mib};

/// What a guest may take in a container of any size.
const LEAST: usize = 16 << 20;

/// Where a container finds its limit, under version 2 and version 1 of cgroups.
const LIMIT_FILES: [&str; 2] = [
    "/sys/fs/cgroup/memory.max",
    "/sys/fs/cgroup/memory/memory.limit_in_bytes",
];

static CONTAINER_LIMIT: LazyLock<Option<usize>> = LazyLock::new(|| {
    let read = |path| std::fs::read_to_string(path).ok()?.trim().parse().ok();
    LIMIT_FILES.into_iter().find_map(read)
});

/// Refuses a guest so many bytes, in words that name the limit. `container` is the limit of one that this process
/// stands in for.
pub fn check(bytes: usize, container: Option<usize>) -> Result<(), String> {
    if bytes <= LEAST {
        return Ok(());
    }
    check_within(container.or(*CONTAINER_LIMIT), bytes)
}

fn check_within(container: Option<usize>, bytes: usize) -> Result<(), String> {
    if let Some(container) = container {
        let left = container.saturating_sub(HOST_MEMORY).max(LEAST);
        if left < GUEST_MEMORY && bytes > left {
            return Err(format!(
                "it grew past the {} that the container's memory limit of {} leaves it; raise that limit",
                mib(left),
                mib(container)
            ));
        }
    }
    if bytes > GUEST_MEMORY {
        return Err(format!(
            "it grew past the memory limit of {}",
            mib(GUEST_MEMORY)
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    #[test]
    fn a_guest_leaves_the_host_room_in_its_container() {
        for (container, most) in [
            (Some(32 * MIB), 16 * MIB),
            (Some(128 * MIB), 80 * MIB),
            (Some(512 * MIB), 128 * MIB),
            (None, 128 * MIB),
        ] {
            assert_eq!(check_within(container, most), Ok(()));
            let refusal = check_within(container, most + 1).unwrap_err();
            assert!(refusal.contains(&mib(most)), "{refusal}");
        }
    }
}
