//! Links between the project's Markdown files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::in_project;

#[derive(Default)]
struct Page {
    anchors: BTreeSet<String>,
    /// Those that stay in the project.
    links: Vec<String>,
}

impl Page {
    fn read(path: &Path) -> Self {
        let (text, mut page, mut heading) = (std::fs::read_to_string(path).unwrap(), Self::default(), None);
        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Heading { .. }) => heading = Some(String::new()),
                Event::Text(words) | Event::Code(words) => heading.iter_mut().for_each(|it| it.push_str(&words)),
                Event::End(TagEnd::Heading(_)) => page.anchors.extend(heading.take().map(|it| anchor_of(&it))),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) if !dest_url.contains(':') => {
                    page.links.push(dest_url.into_string());
                }
                _ => {}
            }
        }
        page
    }
}

/// The anchor that GitHub gives a heading.
fn anchor_of(heading: &str) -> String {
    let kept = heading.to_lowercase().replace(|it: char| !it.is_alphanumeric() && !" -_".contains(it), "");
    kept.replace(' ', "-")
}

fn pages() -> BTreeMap<PathBuf, Page> {
    let manual = ignore::Walk::new(in_project("docs")).map(|entry| entry.unwrap().into_path());
    let top = std::fs::read_dir(in_project("")).unwrap().map(|entry| entry.unwrap().path());
    let all = manual.chain(top).filter(|path| path.extension().is_some_and(|it| it == "md"));
    all.map(|path| (path.canonicalize().unwrap(), Page::read(&path))).collect()
}

/// The file that a link on the page at `from` leads to, and the anchor in it, which may be empty.
fn target_of<'a>(from: &Path, link: &'a str) -> Option<(PathBuf, &'a str)> {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let path = if file.is_empty() { from.into() } else { from.parent()?.join(file) };
    Some((path.canonicalize().ok()?, anchor))
}

#[test]
fn no_link_is_broken() {
    let (pages, mut broken) = (pages(), Vec::new());
    let exists = |(file, anchor): (PathBuf, &str)| {
        anchor.is_empty() || pages.get(&file).is_some_and(|page| page.anchors.contains(anchor))
    };
    for (path, page) in &pages {
        let dead = page.links.iter().filter(|link| !target_of(path, link).is_some_and(exists));
        broken.extend(dead.map(|link| format!("{}: {link}", path.display())));
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn the_index_has_every_page() {
    let (pages, index) = (pages(), in_project("docs/README.md").canonicalize().unwrap());
    let listed = BTreeSet::from_iter(pages[&index].links.iter().filter_map(|link| Some(target_of(&index, link)?.0)));
    let manual = pages.keys().filter(|path| path.starts_with(index.parent().unwrap()) && **path != index);
    assert_eq!(Vec::from_iter(manual.filter(|path| !listed.contains(*path))), [] as [&PathBuf; 0]);
}
