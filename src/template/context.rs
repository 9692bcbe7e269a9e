//! What a function can reach beyond its arguments.

use bstr::ByteSlice;
use foldhash::HashMap;
use jiff::Timestamp;

use super::budget::{self, Held, MAX_INCLUDES};
use super::chance::{self, Call, Chance, Draw, Generated, Key, MOST_CALLS};
use super::error::{Error, Result};
use super::value::Str;

/// The cluster, as the `lookup` function sees it.
pub trait Lookup: Sync {
    /// Blocks until it has the object, or the list if `name` is empty. `None` means that there is no such object, and
    /// never that the cluster didn't answer.
    fn lookup(
        &self,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Option<serde_json::Value>, String>;
}

/// Finds nothing, as in `helm template`.
pub struct NoCluster;

impl Lookup for NoCluster {
    fn lookup(&self, _: &str, _: &str, _: &str, _: &str) -> Result<Option<serde_json::Value>, String> {
        Ok(None)
    }
}

/// The surroundings of one render.
pub struct Context<'a> {
    chance: &'a Chance,
    pub(super) cluster: &'a dyn Lookup,
    /// The template that is being rendered, then the name of each include that is under way.
    stack: Vec<Str>,
    occurrences: HashMap<Key, u64>,
    generated: Generated,
    held: Held,
}

impl<'a> Context<'a> {
    pub fn new(chance: &'a Chance, cluster: &'a dyn Lookup) -> Self {
        let (occurrences, generated, held) = Default::default();
        Context { chance, cluster, stack: Vec::new(), occurrences, generated, held }
    }

    /// The render's clock, which stands still.
    pub fn now(&self) -> Timestamp {
        self.chance.now
    }

    /// Random bytes for one call. They depend on the template, the include stack, `purpose`, and how many draws with
    /// all of these the same came before: so no call elsewhere shifts them. `purpose` is part of the stored format.
    pub fn draw(&mut self, purpose: &str) -> Draw {
        let site = self.site(purpose);
        let occurrence = self.occurrences.entry(site).or_default();
        if *occurrence == 0 {
            self.held.note(2 * size_of::<(Key, u64)>());
        }
        *occurrence += 1;
        Draw::new(&site, *occurrence - 1)
    }

    fn site(&self, purpose: &str) -> Key {
        self.chance.site(purpose, self.stack.iter().map(|name| &**name))
    }

    /// Makes one call, and notes its result. `make` is given the result that is kept for the call, if there is one. It must
    /// take exactly one draw, with `function` as its purpose.
    pub fn call(
        &mut self,
        function: &'static str,
        make: impl FnOnce(&mut Self, Option<&'a str>) -> Result<String>,
    ) -> Result<String> {
        if self.generated.calls.len() > MOST_CALLS {
            return make(self, None);
        }
        let site_from = |first: usize| chance::site_name(function, self.stack[first..].iter().map(|name| &**name));
        let occurrence = self.occurrences.get(&self.site(function)).copied().unwrap_or(0);
        let name = format!("{}.{occurrence}", site_from(0));
        let origin = site_from(self.stack.iter().rposition(|name| name.contains_str("/templates/")).unwrap_or(0));
        let chance = self.chance;
        let result = make(self, chance.kept.get(&name).map(String::as_str))?;
        self.held.add(size_of::<Call>() + name.len() + origin.len() + result.len())?;
        self.generated.calls.push(Call { function, name, origin, result: result.clone() });
        Ok(result)
    }

    /// The result that is kept for this call, or else what `make` gives for its draw.
    pub fn kept_or(
        &mut self,
        function: &'static str,
        make: impl FnOnce(&mut Draw) -> Result<String>,
    ) -> Result<String> {
        self.call(function, |context, kept| {
            let mut draw = context.draw(function);
            kept.map_or_else(|| make(&mut draw), |kept| Ok(kept.to_owned()))
        })
    }

    /// What `make` gave for this draw and these inputs in the render that the memo came from, or else what it gives now.
    pub fn remember(
        &mut self,
        purpose: &str,
        inputs: &[&[u8]],
        make: impl FnOnce(&mut Draw) -> Result<String>,
    ) -> Result<String> {
        let mut draw = self.draw(purpose);
        let name = draw.memo_name(inputs);
        let made = match self.chance.memo.get(&name) {
            Some(made) => made.clone(),
            None => make(&mut draw)?,
        };
        self.held.add(name.len() + made.len())?;
        self.generated.memo.insert(name, made.clone());
        Ok(made)
    }

    pub fn into_generated(self) -> Generated {
        self.generated
    }

    /// Starts a template or an include. Pair it with [`Context::leave`].
    pub(super) fn enter(&mut self, name: Str) -> Result<()> {
        if self.stack.len() > MAX_INCLUDES {
            return Err(Error::limit(format!("includes nest deeper than the limit of {MAX_INCLUDES}")));
        }
        budget::check_stack()?;
        budget::check()?;
        self.stack.push(name);
        Ok(())
    }

    pub(super) fn leave(&mut self) {
        self.stack.pop();
    }
}
