//! Which subcharts take part in a render, and under which names: aliases, conditions, tags and `import-values`.

use std::borrow::Cow;

use serde_json::Value;

use super::coalesce::{Coalescer, Nulls};
use super::metadata::Dependency;
use super::node::Node;
use super::{Chart, Error};
use crate::template::version::{Constraint, Version};
use crate::yaml::{MAX_DEPTH, Map};

/// Aliases of charts that have aliases multiply.
const MAX_CHARTS: usize = 10_000;

/// The charts that `values` enable. `defaults` take the place of the root chart's own.
pub(super) fn resolve<'a>(
    chart: &'a Chart,
    values: &Map,
    defaults: Option<&'a Map>,
    coalescer: &mut Coalescer,
) -> Result<Node<'a>, Error> {
    let is_missing = |name: &&str| !chart.subcharts.iter().any(|subchart| subchart.metadata.name == *name);
    let names = chart.metadata.dependencies().iter().map(|dependency| dependency.name.as_str());
    let missing: Vec<_> = names.filter(is_missing).collect();
    if !missing.is_empty() {
        let missing = missing.join(", ");
        return Err(Error::Invalid(format!(
            "found in Chart.yaml, but missing in charts/: {missing}; `helm dependency build` fetches dependencies"
        )));
    }
    let mut resolver = Resolver { coalescer, charts: 0 };
    let mut root = resolver.plain(chart)?;
    root.defaults = Cow::Borrowed(defaults.unwrap_or(&chart.defaults));
    resolver.enable(&mut root, values, &[])?;
    resolver.import(&mut root)?;
    Ok(root)
}

struct Resolver<'c> {
    coalescer: &'c mut Coalescer,
    charts: usize,
}

impl Resolver<'_> {
    /// A chart and all that lies in its `charts/`, under their own names.
    fn plain<'a>(&mut self, chart: &'a Chart) -> Result<Node<'a>, Error> {
        self.charts += 1;
        if self.charts > MAX_CHARTS {
            return Err(Error::Limit(format!(
                "subcharts and their aliases come to more than the limit of {MAX_CHARTS} charts"
            )));
        }
        self.coalescer.charge(chart.weight_per_use)?;
        let children = chart.subcharts.iter().map(|subchart| self.plain(subchart)).collect::<Result<_, _>>()?;
        Ok(Node { chart, metadata: Cow::Borrowed(&chart.metadata), defaults: Cow::Borrowed(&chart.defaults), children })
    }

    /// Applies the aliases of `node` and drops what is disabled. `values` are the root's, and `path` leads from there
    /// to those of `node`.
    fn enable(&mut self, node: &mut Node<'_>, values: &Map, path: &[&str]) -> Result<(), Error> {
        let Some(declared) = &node.chart.metadata.dependencies else { return Ok(()) };
        node.children.retain(|child| !declared.iter().any(|dependency| satisfies(child.chart, dependency)));
        for dependency in declared {
            if let Some(chart) = node.chart.subcharts.iter().find(|chart| satisfies(chart, dependency)) {
                let mut child = self.plain(chart)?;
                if !dependency.alias.is_empty() {
                    child.metadata.to_mut().name.clone_from(&dependency.alias);
                }
                node.children.push(child);
            }
        }

        // At every level Helm lays the chart's defaults under the root's values, which is how a subchart's `tags`
        // come to count. Of the root's mappings, only three can bear on the outcome.
        let bears = |key: &str, value: &Value| {
            !value.is_object() || path.first().is_none_or(|first| [*first, "tags", "global"].contains(&key))
        };
        let before = self.coalescer.charge.bytes();
        let values = self.coalescer.copy_where(values, bears)?;
        let values = self.coalescer.coalesce(node, values, Nulls::Delete)?;
        let passing = self.coalescer.charge.bytes() - before;

        let (enabled, disabled): (Vec<_>, Vec<_>) =
            declared.iter().partition(|dependency| is_enabled(dependency, &values, path));
        node.children.retain(|child| !disabled.iter().any(|dependency| dependency.known_as() == child.name()));
        let as_used = |dependency: &Dependency| Dependency {
            name: dependency.known_as().into(),
            enabled: true,
            ..dependency.clone()
        };
        node.metadata.to_mut().dependencies = (!enabled.is_empty()).then(|| enabled.into_iter().map(as_used).collect());
        for child in &mut node.children {
            let name = child.name().to_owned();
            self.enable(child, &values, &[path, &[&name]].concat())?;
        }
        drop(values);
        self.coalescer.charge.lower_to(self.coalescer.charge.bytes() - passing);
        Ok(())
    }

    /// Folds the defaults of subcharts into those of a chart that declares any, from the leaves up. Imports come from
    /// defaults alone, and never replace what the parent has.
    fn import(&mut self, node: &mut Node<'_>) -> Result<(), Error> {
        node.children.iter_mut().try_for_each(|child| self.import(child))?;
        let Some(dependencies) = &node.metadata.dependencies else { return Ok(()) };
        let mut defaults = self.coalescer.coalesce(node, Map::new(), Nulls::Keep)?;
        let mut imported = Map::new();
        for dependency in dependencies {
            for import in &dependency.import_values {
                let source = find(&defaults, dependency.name.split('.').chain(import.child.split('.')));
                let Some(source) = source.filter(|source| source.is_object()) else { continue };
                let keys: Vec<_> =
                    import.parent.split('.').filter(|_| import.parent != ".").take(MAX_DEPTH + 1).collect();
                let copy = self.coalescer.copy(source, Nulls::Keep, keys.len())?;
                if let Value::Object(placed) = keys.iter().rfold(copy, |inner, key| Value::from_iter([(*key, inner)])) {
                    self.coalescer.fill(&mut imported, &placed, Nulls::Keep)?;
                }
            }
        }
        self.coalescer.fill(&mut defaults, &imported, Nulls::Keep)?;
        node.defaults = Cow::Owned(defaults);
        Ok(())
    }
}

/// A chart whose version doesn't fit is still rendered, but as if it were undeclared: it gets no alias.
fn satisfies(chart: &Chart, dependency: &Dependency) -> bool {
    chart.metadata.name == dependency.name && in_range(&chart.metadata.version, &dependency.version)
}

/// False if either is malformed.
pub(super) fn in_range(version: &str, range: &str) -> bool {
    Constraint::parse(range).is_ok_and(|range| Version::parse(version).is_ok_and(|version| range.matches(&version)))
}

/// The first condition that names a boolean decides. Failing that, one true tag outweighs any false ones.
fn is_enabled(dependency: &Dependency, values: &Map, path: &[&str]) -> bool {
    let conditions = dependency.condition.trim().split(',').filter(|condition| !condition.is_empty());
    let mut conditions =
        conditions.map(|condition| path.iter().flat_map(|name| name.split('.')).chain(condition.split('.')));
    let by_tags = || dependency.tags.iter().filter_map(|tag| find(values, ["tags", tag].into_iter())?.as_bool()).max();
    conditions.find_map(|keys| find(values, keys)?.as_bool()).or_else(by_tags).unwrap_or(true)
}

fn find<'v, 'k>(values: &'v Map, mut keys: impl Iterator<Item = &'k str>) -> Option<&'v Value> {
    let first = values.get(keys.next()?)?;
    keys.try_fold(first, |value, key| value.get(key))
}
