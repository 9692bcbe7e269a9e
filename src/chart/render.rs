//! Runs the templates of a chart and its enabled subcharts, in Helm's order.

use std::cmp::Reverse;

use super::{Asked, Capabilities, File, Release, builtins};
use crate::memory::Charge;
use crate::template::{
    self, Cache, Chance, Engine, Error, Generated, HANDLEBARS_SUFFIX, Held, Lookup, Map, MapType, Source, Value,
};
use crate::yaml;

const NOTES: &str = "NOTES.txt";

/// One enabled chart.
pub(super) struct Scope<'a> {
    /// Its alias, if it has one.
    pub name: String,
    /// As in a Helm record.
    pub metadata: serde_json::Value,
    pub templates: &'a [File],
    pub files: &'a [File],
    /// One for each of `templates`.
    pub parsed: &'a [Cache],
    pub children: Vec<Scope<'a>>,
}

pub(super) struct Output {
    /// Paths and texts, sorted by path, without partials and notes.
    pub files: Vec<(String, String)>,
    /// The root chart's.
    pub notes: String,
    pub generated: Generated,
}

/// One template, and the dot of its chart.
struct Job<'a> {
    source: Source<'a>,
    /// How much of the name is the chart's path.
    chart_path: usize,
    dot: Map,
}

/// `values` are coalesced: a subchart's lie under its name.
pub(super) fn run(
    root: &Scope,
    values: &yaml::Map,
    release: &Release,
    (capabilities, asked): (&Capabilities, &Asked),
    chance: &Chance,
    lookup: &dyn Lookup,
) -> Result<Output, Error> {
    template::confine(|| {
        let shared = [("Release", builtins::release(release)), ("Capabilities", capabilities.to_object(asked))];
        let (mut jobs, mut held) = (Vec::new(), Held::default());
        gather(root, &root.name, Map::from_json(values)?, &shared, &mut jobs, &mut held)?;
        // Subcharts go first, so a parent's definitions win, and its templates see what theirs have changed.
        jobs.sort_by_cached_key(|job| Reverse((job.source.name.matches('/').count(), job.source.name.clone())));
        // Of two subcharts with one name, the later one's files count.
        jobs.reverse();
        jobs.dedup_by(|a, b| a.source.name == b.source.name);
        jobs.reverse();

        let mut engine = Engine::new(jobs.iter().map(|job| &job.source), chance, lookup)?;
        let (mut files, mut notes) = (Vec::new(), String::new());
        for job in jobs.iter().filter(|job| !is_partial(&job.source.name)) {
            let name = &job.source.name;
            job.dot.insert("Template", builtins::template(name, &name[..job.chart_path]));
            let text = engine.render(name, job.dot.clone())?;
            // The output outlives the render, so it is charged before the render gives back its own memory.
            Charge::of(name.len() + text.len())?.keep();
            let path = name.strip_suffix(HANDLEBARS_SUFFIX).unwrap_or(name);
            if !path.ends_with(NOTES) {
                let text =
                    String::from_utf8(text).map_err(|_| Error::new(format!("{name}: the output is not UTF-8")))?;
                files.push((path.to_owned(), text));
            } else if path == format!("{}/templates/{NOTES}", root.name) {
                notes = String::from_utf8_lossy(&text).into_owned();
            }
        }
        files.sort_by(|(a, _), (b, _)| a.cmp(b));
        let generated = engine.into_generated();
        let memo: usize = generated.memo.iter().map(|(name, made)| name.len() + made.len()).sum();
        let calls: usize = generated.calls.iter().map(|call| call.result.len()).sum();
        Charge::of(memo + calls)?.keep();
        Ok(Output { files, notes, generated })
    })
}

fn is_partial(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| name.starts_with('_'))
}

/// Adds the templates of a chart and its subcharts, and returns its dot. A subchart's `.Values` is the very map that
/// its parent has under its name.
fn gather<'a>(
    scope: &Scope<'a>,
    path: &str,
    values: Map,
    shared: &[(&str, Value)],
    jobs: &mut Vec<Job<'a>>,
    held: &mut Held,
) -> Result<Map, Error> {
    let subcharts = Map::new();
    for child in &scope.children {
        // Helm reads the name as a path, so a subchart with a dot in its name misses its values.
        let values = values.table(child.name.as_bytes()).unwrap_or_default();
        subcharts.insert(
            child.name.as_str(),
            gather(child, &format!("{path}/charts/{}", child.name), values, shared, jobs, held)?,
        );
    }
    let own = [
        ("Chart", builtins::chart(&scope.metadata, path == scope.name)?),
        ("Files", super::files_object::to_object(scope.files.to_vec())?),
        ("Values", values.with_type(MapType::Values).into()),
        ("Subcharts", subcharts.into()),
    ];
    let dot: Map = own.into_iter().chain(shared.iter().cloned()).collect();
    let is_library = scope.metadata["type"] == "library";
    for (file, cache) in
        scope.templates.iter().zip(scope.parsed).filter(|(file, _)| !is_library || is_partial(&file.name))
    {
        let source = Source::new(format!("{path}/{}", file.name), &file.data, cache);
        // The name is copied for sorting and for the output.
        held.add(2 * size_of::<Job>() + 3 * source.name.len())?;
        jobs.push(Job { source, chart_path: path.len(), dot: dot.clone().with_type(MapType::Values) });
    }
    Ok(dot)
}
