//! The memory that this process can still use. Limits are known on Linux only.

use std::path::Path;
use std::{fmt, fs};

use crate::format::format_bytes;

/// The source of a [`MemoryLimit`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LimitKind {
    /// The machine's RAM.
    Physical,
    /// The limit of the process's cgroup or of an ancestor, as in a container.
    Cgroup,
    /// `RLIMIT_AS`.
    AddressSpace,
    /// `RLIMIT_DATA`.
    DataSegment,
}

/// A limit, and how much of it this process uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MemoryLimit {
    /// What sets the limit.
    pub kind: LimitKind,
    /// The limit.
    pub total_bytes: u64,
    /// The current usage that counts against it. For the address space, that includes thread
    /// stacks and malloc arenas.
    pub used_bytes: u64,
}

impl MemoryLimit {
    /// The limit less the current usage.
    pub fn available_bytes(&self) -> u64 {
        self.total_bytes.saturating_sub(self.used_bytes)
    }
}

impl fmt::Display for MemoryLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.kind {
            LimitKind::Physical => "the physical memory",
            LimitKind::Cgroup => "the cgroup limit",
            LimitKind::AddressSpace => "the address space limit (ulimit -v)",
            LimitKind::DataSegment => "the data segment limit (ulimit -d)",
        };
        write!(f, "{name} of {}", format_bytes(self.total_bytes))
    }
}

/// The limit with the fewest available bytes.
pub fn read_tightest_limit() -> Option<MemoryLimit> {
    let cgroups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let resident_limits = attach_usage([
        (LimitKind::Physical, read_proc_bytes("/proc/meminfo", "MemTotal:")),
        (LimitKind::Cgroup, read_cgroup_limit(Path::new("/sys/fs/cgroup"), &cgroups)),
    ]);
    let limits = resident_limits.into_iter().chain(read_resource_limits());
    limits.min_by_key(MemoryLimit::available_bytes)
}

/// The limits that `ulimit -v` and `ulimit -d` have set.
#[cfg(target_os = "linux")]
pub fn read_resource_limits() -> Vec<MemoryLimit> {
    use rustix::process::{Resource, getrlimit};
    attach_usage([
        (LimitKind::AddressSpace, getrlimit(Resource::As).current),
        (LimitKind::DataSegment, getrlimit(Resource::Data).current),
    ])
}

/// The limits that `ulimit -v` and `ulimit -d` have set.
#[cfg(not(target_os = "linux"))]
pub fn read_resource_limits() -> Vec<MemoryLimit> {
    Vec::new()
}

/// The lowest memory limit of the cgroups in `membership`, which is the text of
/// `/proc/self/cgroup`, and of their ancestors. Reads cgroup versions 1 and 2.
pub fn read_cgroup_limit(mount_point: &Path, membership: &str) -> Option<u64> {
    let read_hierarchy_limit = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let file_name = match controllers {
            "" => "memory.max",
            "memory" => "memory.limit_in_bytes",
            _ => return None,
        };
        let read_group_limit = |group: &Path| {
            let path = mount_point.join(controllers).join(group).join(file_name);
            fs::read_to_string(path).ok()?.trim().parse::<u64>().ok()
        };
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(read_group_limit).min()
    };
    membership.lines().filter_map(read_hierarchy_limit).min()
}

fn attach_usage(limits: [(LimitKind, Option<u64>); 2]) -> Vec<MemoryLimit> {
    let to_limit = |(kind, total_bytes): (LimitKind, Option<u64>)| {
        let total_bytes = total_bytes?;
        let key = match kind {
            LimitKind::Physical | LimitKind::Cgroup => "RssAnon:",
            LimitKind::AddressSpace => "VmSize:",
            LimitKind::DataSegment => "VmData:",
        };
        let used_bytes = read_proc_bytes("/proc/self/status", key).unwrap_or(0);
        Some(MemoryLimit { kind, total_bytes, used_bytes })
    };
    limits.into_iter().filter_map(to_limit).collect()
}

/// Parses a line such as `MemTotal:  1024 kB`.
fn read_proc_bytes(path: &str, key: &str) -> Option<u64> {
    let text = fs::read_to_string(path).ok()?;
    let value = text.lines().find_map(|line| line.strip_prefix(key))?;
    Some(value.strip_suffix("kB")?.trim().parse::<u64>().ok()? * 1024)
}
