//! The operator's log.

use std::fmt;
use std::io::IsTerminal;

use serde_json::{Map, Value};
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::{EnvFilter, LevelFilter, filter_fn};
use tracing_subscriber::fmt::format::{JsonFields, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormattedFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
    /// JSON with the keys that `flux logs` reads
    Flux,
}

/// Only our own lines are logged, at any level: libraries log the data that passes through them. `RUST_LOG` wins over `level`.
pub fn start(format: LogFormat, level: LevelFilter) {
    let levels = EnvFilter::builder().with_default_directive(level.into()).from_env_lossy();
    let ours = filter_fn(|line| line.target().starts_with(env!("CARGO_CRATE_NAME")));
    let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let layer = match format {
        LogFormat::Text => layer.with_ansi(std::io::stderr().is_terminal()).boxed(),
        LogFormat::Json => layer.json().flatten_event(true).with_span_list(false).boxed(),
        LogFormat::Flux => layer.fmt_fields(JsonFields::new()).event_format(FluxLines).boxed(),
    };
    tracing_subscriber::registry().with(layer.with_filter(ours)).with(levels).init();
    // A panic's message may quote the text that was being worked on.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(ToString::to_string), "the operator panicked");
    }));
}

struct FluxLines;

impl<S: Subscriber + for<'a> LookupSpan<'a>> FormatEvent<S, JsonFields> for FluxLines {
    fn format_event(
        &self,
        context: &FmtContext<'_, S, JsonFields>,
        mut out: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let mut line = Map::new();
        for span in context.event_scope().into_iter().flatten() {
            if let Some(fields) = span.extensions().get::<FormattedFields<JsonFields>>() {
                line.extend(serde_json::from_str::<Map<String, Value>>(fields).unwrap_or_default());
            }
        }
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let text = format!("{value:?}");
            line.insert(field.name().into(), serde_json::from_str(&text).map_or(text.into(), Value::String));
        });
        for (ours, theirs) in [("kind", "controllerKind"), ("message", "msg")] {
            if let Some(value) = line.remove(ours) {
                line.insert(theirs.into(), value);
            }
        }
        let level = match *event.metadata().level() {
            Level::ERROR | Level::WARN => "error",
            Level::INFO => "info",
            _ => "debug",
        };
        line.insert("level".into(), level.into());
        line.insert("ts".into(), format!("{:.3}", jiff::Timestamp::now()).into());
        writeln!(out, "{}", Value::Object(line))
    }
}
