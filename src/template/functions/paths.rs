//! Slash-separated paths, as text. The `os` variants are those of Unix.

use bstr::ByteSlice;

use super::library::Library;
use crate::template::value::Str;

pub(super) fn register(library: &mut Library) {
    for [base_name, dir, clean_name, ext, is_abs] in
        [["base", "dir", "clean", "ext", "isAbs"], ["osBase", "osDir", "osClean", "osExt", "osIsAbs"]]
    {
        library.add(base_name, |path: Str| Str::from(base(&path)));
        library.add(dir, |path: Str| clean(&path[..path.len() - last_element(&path).len()]));
        library.add(clean_name, |path: Str| clean(&path));
        library.add(ext, |path: Str| {
            let name = last_element(&path);
            Str::from(&name[name.rfind_byte(b'.').unwrap_or(name.len())..])
        });
        library.add(is_abs, |path: Str| path.starts_with(b"/"));
    }
}

fn last_element(path: &[u8]) -> &[u8] {
    path.rsplit_once_str("/").map_or(path, |(_, last)| last)
}

fn base(path: &[u8]) -> &[u8] {
    match last_element(path.trim_end_with(|c| c == '/')) {
        b"" if path.is_empty() => b".",
        b"" => b"/",
        name => name,
    }
}

fn clean(path: &[u8]) -> Vec<u8> {
    let root = usize::from(path.starts_with(b"/"));
    let mut out = path[..root].to_vec();
    for element in path.split_str("/") {
        match (element, last_element(&out)) {
            (b"" | b".", _) => {}
            (b"..", b"") if root == 1 => {}
            (b"..", last) if !matches!(last, b"" | b"..") => {
                out.truncate((out.len() - last.len()).saturating_sub(1).max(root))
            }
            _ => {
                out.extend((out.len() > root).then_some(b'/'));
                out.extend_from_slice(element);
            }
        }
    }
    if out.is_empty() { b".".into() } else { out }
}
