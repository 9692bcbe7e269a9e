//! Paths within a tree. They have forward slashes and no `.` or `..`, and the empty one is the tree's root.

/// Where `reference` leads from `folder`. None if it is absolute, or leads out of the tree.
pub fn join(folder: &str, reference: &str) -> Option<String> {
    if reference.starts_with('/') {
        return None;
    }
    let mut steps = Vec::new();
    for step in folder.split('/').chain(reference.split('/')) {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()?),
            name => steps.push(name),
        }
    }
    Some(steps.join("/"))
}

/// The path of `name` in `folder`. Both must be paths within a tree already.
pub fn child(folder: &str, name: &str) -> String {
    if folder.is_empty() || name.is_empty() { format!("{folder}{name}") } else { format!("{folder}/{name}") }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The root, each folder on the way to `path`, and `path` itself.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    [""].into_iter().chain(folders).chain((!path.is_empty()).then_some(path))
}

/// What is left of `path` below `folder`. None if it is elsewhere.
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(folder)? {
        rest if folder.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

/// The way from `folder` to `path`. It begins with a dot, so that no program takes it for an address.
pub fn relative(folder: &str, path: &str) -> String {
    let common = ancestors(folder).filter(|ancestor| below(ancestor, path).is_some()).last().unwrap_or_default();
    let steps_up = ancestors(below(common, folder).unwrap_or_default()).count() - 1;
    format!("./{}{}", "../".repeat(steps_up), below(common, path).unwrap_or_default())
}

pub fn shown(path: &str) -> &str {
    if path.is_empty() { "." } else { path }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_path_leads_back_and_none_leads_out() {
        for (folder, path) in [("", "a"), ("a/b", "a/bc/d"), ("a/b", ""), ("a", "a"), ("ab", "a")] {
            assert_eq!(join(folder, &relative(folder, path)).as_deref(), Some(path), "from {folder:?}");
        }
        assert_eq!([join("a", "../../a"), join("a", "/a"), join("", "..")], [None, None, None]);
    }
}
