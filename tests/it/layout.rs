//! The layout of `src/`: imports go one way, and only `kinds` names a kind.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A template's value may be an object with methods, whose arguments are values again.
const INHERENT_CIRCLE: [&str; 3] = ["template/call.rs", "template/value/collections.rs", "template/value/mod.rs"];

/// Words that name a kind, or the operator that it comes from, in lower case.
const KIND_WORDS: [&str; 6] = ["chartrelease", "istiocni", "istiorevision", "ztunnel", "sail", "helmrelease"];
/// The demo is a user of one kind, as a person with kubectl is. One command stands in for one kind's own controller.
const MAY_NAME_KINDS: [&str; 4] = ["kinds/", "cli/demo.rs", "cli/demo/", "cli/helm_controller.rs"];

/// The projects whose kinds the operator serves, in lower case.
const MAKER_WORDS: [&str; 5] = ["flux", "istio", "sail", "helm-controller", "source-controller"];
/// The commands wire the kinds up, the sandbox runs those projects' programs, and two files read Flux's sources.
const MAY_NAME_MAKERS: [&str; 5] =
    ["kinds/", "cli/", "sandbox/", "source/remote/artifact.rs", "source/remote/declared.rs"];

type Segments = Vec<String>;

/// One file, without its unit tests.
#[derive(Default)]
struct File {
    /// Its path under `src/`.
    name: String,
    text: String,
    /// The modules that it declares, in order.
    modules: Vec<String>,
    /// The path behind each name that a `use` brings in.
    imports: BTreeMap<String, Segments>,
    /// The paths that it uses. A re-export is not a use.
    paths: Vec<Segments>,
}

/// The files of the library, by their module's path.
struct Sources(BTreeMap<Segments, File>);

impl Sources {
    fn read() -> &'static Self {
        static SOURCES: LazyLock<Sources> = LazyLock::new(|| {
            let mut sources = Sources(BTreeMap::new());
            sources.add(Vec::new(), "lib.rs".into());
            sources
        });
        &SOURCES
    }

    fn add(&mut self, module: Segments, name: String) {
        let text = fs::read_to_string(src().join(&name)).unwrap();
        let tokens = text.parse().unwrap();
        let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap().into();
        let mut file = File { name, text, ..File::default() };
        file.scan(tokens);
        for child in &file.modules {
            let module = [&module[..], std::slice::from_ref(child)].concat();
            let names = [".rs", "/mod.rs"].map(|ending| module.join("/") + ending);
            self.add(module, names.into_iter().find(|name| src().join(name).exists()).unwrap());
        }
        self.0.insert(module, file);
    }

    /// The module that defines what `path` names in the module `from`, through any re-exports. None if it is not ours.
    fn resolve(&self, from: &[String], path: &[String]) -> Option<Segments> {
        let (file, (first, rest)) = (&self.0[from], path.split_first()?);
        let module = match (first.as_str(), file.imports.get(first)) {
            ("crate", _) => Vec::new(),
            ("self", _) => from.to_vec(),
            ("super", _) => from[..from.len() - 1].to_vec(),
            _ if file.modules.contains(first) && !rest.is_empty() => [from, &path[..1]].concat(),
            (_, Some(full)) if full[0] != *first || file.modules.contains(first) => {
                return self.resolve(from, &[full, rest].concat());
            }
            _ => return None,
        };
        let child = [&module[..], rest].concat();
        self.resolve(&module, rest).or(Some(if self.0.contains_key(&child) { child } else { module }))
    }

    /// Each module with the others that it uses.
    fn uses(&self) -> BTreeMap<&Segments, BTreeSet<Segments>> {
        let used_by = |module: &Segments, file: &File| {
            file.paths.iter().filter_map(|path| self.resolve(module, path)).filter(|used| used != module).collect()
        };
        self.0.iter().map(|(module, file)| (module, used_by(module, file))).collect()
    }
}

impl File {
    fn scan(&mut self, stream: TokenStream) {
        let tokens = Vec::from_iter(stream);
        let (mut rest, mut is_public, mut is_for_tests, mut is_member) = (&tokens[..], false, false, false);
        while let [token, after @ ..] = rest {
            let from_token = std::mem::replace(&mut rest, after);
            match token {
                TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket && is_test_attribute(token) => {
                    is_for_tests = true;
                }
                TokenTree::Group(group) if !is_for_tests => self.scan(group.stream()),
                TokenTree::Ident(_) if is_for_tests || is_member => {}
                TokenTree::Ident(word) if word == "pub" => is_public = true,
                TokenTree::Ident(word) if word == "mod" => {
                    self.modules.extend(is_punct(&after[1], ';').then(|| after[0].to_string()));
                    rest = &after[1..];
                }
                TokenTree::Ident(word) if word == "use" && !is_punct(&after[0], '<') => {
                    for (name, path) in read_paths(&[], &mut rest) {
                        self.paths.extend((!is_public).then(|| path.clone()));
                        self.imports.insert(name, path);
                    }
                }
                TokenTree::Ident(_) => {
                    rest = from_token;
                    // A lone `self` or `super` is a receiver or a visibility.
                    let paths = read_paths(&[], &mut rest).into_iter().map(|(_, path)| path);
                    self.paths.extend(
                        paths.filter(|path| path.len() > 1 || !["self", "super", "crate"].contains(&&*path[0])),
                    );
                }
                _ => {}
            }
            // A word after one dot is a field or a method, and after two it begins a path.
            is_member = is_punct(token, '.') && !is_member;
            if is_punct(token, ';') || matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
            {
                (is_public, is_for_tests) = (false, false);
            }
        }
    }
}

fn is_punct(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

fn is_test_attribute(token: &TokenTree) -> bool {
    let text = token.to_string().replace(' ', "");
    text == "[cfg(test)]" || text.starts_with("[cfg(all(test,")
}

/// Takes a path or a `use` tree off the front of `tokens`. Returns each whole path with the name that it is known by.
fn read_paths(prefix: &[String], tokens: &mut &[TokenTree]) -> Vec<(String, Segments)> {
    let mut path = prefix.to_vec();
    loop {
        match tokens.split_off_first() {
            Some(TokenTree::Ident(word)) if word == "self" && !prefix.is_empty() => {}
            Some(TokenTree::Ident(word)) => path.push(word.to_string()),
            Some(TokenTree::Group(list)) => {
                let inner = Vec::from_iter(list.stream());
                let trees = inner.split(|token| is_punct(token, ',')).filter(|tree| !tree.is_empty());
                return trees.flat_map(|mut tree| read_paths(&path, &mut tree)).collect();
            }
            _ => return vec![("*".into(), path)],
        }
        match *tokens {
            [one, two, rest @ ..] if is_punct(one, ':') && is_punct(two, ':') => *tokens = rest,
            [TokenTree::Ident(word), name, ..] if word == "as" => return vec![(name.to_string(), path)],
            _ => return vec![(path[path.len() - 1].clone(), path)],
        }
    }
}

fn src() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src"))
}

#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn a_use_is_traced_through_re_exports_to_the_file_that_defines_it() {
    let sources = Sources::read();
    let module = |path: &str| Segments::from_iter(path.split("::").map(String::from));
    let used = &sources.uses()[&module("runtime::worker")];
    for expected in ["runtime::operator", "runtime::children", "kinds::kind", "plan::status"] {
        assert!(used.contains(&module(expected)), "no {expected} in {used:?}");
    }
}

#[test]
fn a_module_imports_only_from_those_declared_after_it() {
    let (sources, mut faults) = (Sources::read(), Vec::new());
    let rank = |module: &Segments| sources.0[&Vec::new()].modules.iter().position(|top| Some(top) == module.first());
    for (module, used) in sources.uses() {
        let above = used.iter().filter(|used| rank(used) < rank(module));
        faults.extend(above.map(|used| format!("{} uses {}", sources.0[module].name, sources.0[used].name)));
    }
    assert_none(faults);
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let sources = Sources::read();
    let (uses, name) = (sources.uses(), |module: &Segments| sources.0[module].name.as_str());
    let reachable = |start| {
        let (mut found, mut open) = (BTreeSet::new(), vec![start]);
        while let Some(module) = open.pop() {
            open.extend(uses[module].iter().filter(|used| found.insert(*used)));
        }
        found
    };
    let reach: BTreeMap<_, _> = uses.keys().map(|module| (*module, reachable(*module))).collect();
    let mut faults = Vec::new();
    for (module, used) in &uses {
        let is_inherent = |used| [name(module), name(used)].iter().all(|file| INHERENT_CIRCLE.contains(file));
        let leading_back = used.iter().filter(|used| reach[used].contains(module) && !is_inherent(used));
        faults.extend(leading_back.map(|used| format!("{} uses {}, which leads back to it", name(module), name(used))));
    }
    assert_none(faults);
}

/// The lines that have one of `words`, in the files whose names begin with none of `exempt`.
fn lines_with(words: &[&str], exempt: &[&str]) -> Vec<String> {
    let has_word = |line: &str| words.iter().any(|word| line.to_lowercase().replace('_', "").contains(word));
    let mut found = Vec::new();
    for file in Sources::read().0.values().filter(|file| !exempt.iter().any(|start| file.name.starts_with(start))) {
        let lines = file.text.lines().zip(1..).filter(|(line, _)| has_word(line));
        found.extend(lines.map(|(line, number)| format!("{}:{number}: {}", file.name, line.trim())));
    }
    found
}

#[test]
fn no_kind_is_named_outside_kinds() {
    assert_none(lines_with(&KIND_WORDS, &MAY_NAME_KINDS));
}

#[test]
fn no_maker_of_a_kind_is_named_outside_kinds() {
    assert_none(lines_with(&MAKER_WORDS, &MAY_NAME_MAKERS));
}
