//! The budget that suits the container's memory limit.

use std::fs;
use std::path::Path;

/// The limit that Evenkeel's Deployment ships with, which also stands in where there is none.
const SHIPPED_LIMIT: usize = 2 << 30;
/// Version 1 of cgroups writes "no limit" as a number near 2^63.
const NO_LIMIT: usize = usize::MAX / 4;

/// Two thirds of the container's memory limit. The rest is for the program, its bounded caches and the allocator.
pub fn default_budget() -> usize {
    let membership = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    limit(Path::new("/sys/fs/cgroup"), &membership).unwrap_or(SHIPPED_LIMIT) / 3 * 2
}

/// The lowest limit of the process's group and those above it. In a container the mount's root is often the group
/// itself, whatever path `membership` gives.
fn limit(mount: &Path, membership: &str) -> Option<usize> {
    let lowest_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (root, file) = match controllers {
            "" => (mount.to_owned(), "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => (mount.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group: &Path| fs::read_to_string(root.join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(read).min()
    };
    membership.lines().filter_map(lowest_of).min().filter(|&bytes| bytes < NO_LIMIT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_above_the_process_counts_in_both_versions() {
        let found = |membership, files: &[(&str, &str)]| {
            let mount = tempfile::tempdir().unwrap();
            for (name, text) in files {
                fs::create_dir_all(mount.path().join(name).parent().unwrap()).unwrap();
                fs::write(mount.path().join(name), text).unwrap();
            }
            limit(mount.path(), membership)
        };
        assert_eq!(found("0::/\n", &[("memory.max", "1000\n")]), Some(1000));
        assert_eq!(found("0::/\n", &[("memory.max", "max\n")]), None);
        assert_eq!(found("0::/pod/a\n", &[("pod/memory.max", "7\n"), ("pod/a/memory.max", "9\n")]), Some(7));
        let first_version = "5:cpu:/pod/a\n4:memory:/pod/a\n0::/\n";
        assert_eq!(found(first_version, &[("memory/memory.limit_in_bytes", "1000\n")]), Some(1000));
        assert_eq!(found(first_version, &[("memory/pod/a/memory.limit_in_bytes", "9223372036854771712\n")]), None);
    }
}
