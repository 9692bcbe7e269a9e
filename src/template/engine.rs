//! One render of a set of template files, in either language.

use std::cell::OnceCell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use super::budget::{self, MAX_TIME};
use super::chance::{Chance, Generated};
use super::context::{Context, Lookup};
use super::error::{Origin, Result};
use super::handlebars::HANDLEBARS_SUFFIX;
use super::value::{CycleBreaker, Map};
use super::{go, handlebars};

/// Where one file's parsed form is kept, for every later render on any thread. The default has no room.
#[derive(Default)]
pub struct Cache {
    syntax: OnceLock<Syntax>,
    room: Arc<AtomicUsize>,
}

impl Cache {
    /// Caches for `count` files that keep at most `bytes` together. A file that doesn't fit is parsed by each render.
    pub fn sharing(count: usize, bytes: usize) -> Vec<Cache> {
        let room = Arc::new(AtomicUsize::new(bytes));
        (0..count).map(|_| Cache { syntax: OnceLock::new(), room: room.clone() }).collect()
    }

    /// Takes `bytes` of the room, if that much is left.
    fn admits(&self, bytes: usize) -> bool {
        self.room.try_update(Relaxed, Relaxed, |room| room.checked_sub(bytes)).is_ok()
    }
}

enum Syntax {
    Go(go::Unit),
    Handlebars(handlebars::Unit),
}

pub struct Source<'a> {
    /// Its path from the root chart on, such as `web/charts/db/templates/service.yaml`.
    pub name: String,
    text: &'a [u8],
    cache: &'a Cache,
    /// Its parsed form, if the cache has no room for that.
    uncached: OnceCell<Syntax>,
}

impl<'a> Source<'a> {
    pub fn new(name: String, text: &'a [u8], cache: &'a Cache) -> Self {
        Source { name, text, cache, uncached: OnceCell::new() }
    }

    fn syntax(&self) -> Result<&Syntax> {
        if let Some(syntax) = self.cache.syntax.get() {
            return Ok(syntax);
        }
        let origin = Origin::file(&self.name, self.text);
        let syntax = match self.name.ends_with(HANDLEBARS_SUFFIX) {
            true => Syntax::Handlebars(handlebars::parse(origin)?),
            false => Syntax::Go(go::parse(origin)?),
        };
        let weight = match &syntax {
            Syntax::Go(unit) => unit.weight,
            Syntax::Handlebars(unit) => unit.weight,
        };
        Ok(match self.cache.admits(weight) {
            true => self.cache.syntax.get_or_init(|| syntax),
            false => self.uncached.get_or_init(|| syntax),
        })
    }
}

/// Runs `render` within the limits of one render, and frees the cycles that it leaves behind. Make values and the
/// [`Engine`] inside it: `Send` keeps them there.
pub fn confine<T: Send>(render: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    budget::confine(MAX_TIME, || {
        let _cycles = CycleBreaker;
        render()
    })
}

pub struct Engine<'a> {
    go: go::Evaluator<'a>,
    handlebars: handlebars::Templates<'a>,
    output: usize,
}

impl<'a> Engine<'a> {
    /// Parses all sources. Where two define the same name, the later one wins.
    pub fn new(
        sources: impl Iterator<Item = &'a Source<'a>>,
        chance: &'a Chance,
        cluster: &'a dyn Lookup,
    ) -> Result<Self> {
        let mut engine =
            Engine { go: go::Evaluator::new(Context::new(chance, cluster)), handlebars: Default::default(), output: 0 };
        for source in sources {
            match source.syntax()? {
                Syntax::Go(unit) => engine.go.add(&source.name, source.text, unit)?,
                Syntax::Handlebars(unit) => engine.handlebars.add(&source.name, source.text, unit)?,
            }
        }
        Ok(engine)
    }

    /// Renders the source of this name. After an error the engine is of no more use.
    pub fn render(&mut self, name: &str, dot: Map) -> Result<Vec<u8>> {
        let text = match name.ends_with(HANDLEBARS_SUFFIX) {
            true => handlebars::render(&self.handlebars, name, dot, &mut self.go.context, self.output)?,
            false => self.go.render(name, dot.into(), self.output)?,
        };
        self.output += text.len();
        Ok(text)
    }

    pub fn into_generated(self) -> Generated {
        self.go.context.into_generated()
    }
}
