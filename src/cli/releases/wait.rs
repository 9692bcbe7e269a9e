//! Waiting for what comes of a request.

use std::io::IsTerminal;
use std::process::ExitCode;
use std::time::Duration;

use serde::Serialize;
use tokio::time::Instant;

use crate::api::duration::parse_duration;
use crate::api::status::{READY, RECONCILED, RECONCILING, STALLED};
use crate::cli::output::{Failure, Format, print_json, print_text};
use crate::failure::Reason;
use crate::manifest::text;
use crate::message::printable;
use crate::review::{Found, Summary};
use crate::session::Session;

const POLL_GAP: Duration = Duration::from_millis(250);
const SPINNER: [char; 4] = ['|', '/', '-', '\\'];
/// A line of progress is cut to this many characters, because one that wraps can't be redrawn.
const LONGEST_PROGRESS: usize = 76;

#[derive(clap::Args)]
pub struct WaitArgs {
    /// How long to wait for the outcome. With 0s, the request is made and not waited for
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = parse_duration)]
    pub timeout: Duration,
    /// The form of the output
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub output: Format,
}

/// Whether a command's request has been acted on.
#[derive(Clone)]
pub enum Progress {
    NotYet,
    /// The outcome is what status says once the work is over.
    Taken,
    /// As `Taken`, but the workloads must be ready too, whatever the kind's own conditions say.
    RollingOut,
    Done,
    Refused(String),
}

/// The message of an Event with this reason that has `part` in it.
pub async fn event_with(session: &Session, found: &Found, reason: &str, part: &str) -> Option<String> {
    let events = session.api.list(&found.events(reason)).await.ok()?;
    events.iter().map(|event| text(&event["message"])).find(|message| message.contains(part)).map(str::to_owned)
}

/// How far the operator's work has come.
enum Work {
    GoesOn,
    Succeeded,
    Failed,
}

fn work(summary: &Summary) -> Work {
    let status = &summary.status;
    let is_passing = |reason: &str| {
        let passing = [Reason::Progressing, Reason::OperationInProgress, Reason::ApiUnavailable, Reason::WebhookFailed];
        passing.iter().any(|known| known.name() == reason)
    };
    match status.condition(RECONCILING) {
        _ if !summary.is_current() => Work::GoesOn,
        Some(going_on) if is_passing(&going_on.reason) => Work::GoesOn,
        Some(going_on) if going_on.reason == Reason::DependencyNotReady.name() => Work::Succeeded,
        None if status.is_true(STALLED) => Work::Failed,
        None if status.is_true(READY) => Work::Succeeded,
        // What waits for a person or a window is no failure.
        None if !status.is_true(RECONCILED) && (summary.pending || summary.suspended) => Work::Succeeded,
        _ => Work::Failed,
    }
}

/// What has come of a request.
#[derive(Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    pub summary: Summary,
    pub succeeded: bool,
    pub result: String,
}

impl Outcome {
    /// Prints the outcome, and exits by it.
    pub fn report(&self, format: Format) -> Result<ExitCode, Failure> {
        if format == Format::Json {
            print_json(self)?;
        }
        self.tell(format).map(|()| ExitCode::SUCCESS)
    }

    /// Fails unless the request has succeeded. A success is printed, but only as text.
    pub fn tell(&self, format: Format) -> Result<(), Failure> {
        let line = format!("{}: {}", self.summary.full_title(), self.result);
        if !self.succeeded {
            return Err(printable(&line).into());
        }
        if format == Format::Text {
            print_text(&(line + "\n"))?;
        }
        Ok(())
    }
}

/// Waits until `progress` and the resource's status give an outcome.
pub async fn for_outcome(
    session: &Session,
    found: &mut Found,
    args: &WaitArgs,
    mut progress: impl AsyncFnMut(&Found, &Summary) -> Progress,
) -> Result<Outcome, Failure> {
    let deadline = Instant::now() + args.timeout;
    let is_terminal = std::io::stderr().is_terminal();
    let mut spinner = SPINNER.into_iter().cycle();
    let mut taken = None;
    let (summary, ended) = loop {
        let summary = session.summary_of(found);
        let state = match taken.take() {
            Some(taken) => taken,
            None => progress(found, &summary).await,
        };
        taken = matches!(state, Progress::Taken | Progress::RollingOut).then(|| state.clone());
        let ended = match state {
            _ if args.timeout.is_zero() => Some(Ok("the request is made".into())),
            Progress::NotYet => None,
            Progress::Done => Some(Ok(describe(&summary))),
            Progress::Refused(why) => Some(Err(why)),
            Progress::RollingOut if summary.status.is_true(READY) && !summary.status.is_healthy() => None,
            Progress::Taken | Progress::RollingOut => match work(&summary) {
                Work::GoesOn => None,
                Work::Succeeded => Some(Ok(describe(&summary))),
                Work::Failed => Some(Err(describe(&summary))),
            },
        };
        let doing = if taken.is_some() { summary.headline.message.clone() } else { "waiting for the operator".into() };
        if let Some(ended) = ended {
            break (summary, ended);
        } else if Instant::now() >= deadline {
            break (summary, Err(format!("no outcome within {:?}, and the request stands: {doing}", args.timeout)));
        } else if is_terminal {
            let line: String = printable(&doing).chars().take(LONGEST_PROGRESS).collect();
            eprint!("\r\x1b[K{} {line}", spinner.next().unwrap_or(' '));
        }
        tokio::time::sleep(POLL_GAP).await;
        match session.api.get(&found.path()).await {
            Ok(resource) => found.resource = resource.ok_or("the resource has been deleted")?,
            // An upgrade may well disturb the way to the API server for a moment.
            Err(error) if error.code().is_none_or(|code| code >= 429) => {}
            Err(error) => return Err(error.into()),
        }
    };
    if is_terminal {
        eprint!("\r\x1b[K");
    }
    Ok(Outcome { summary, succeeded: ended.is_ok(), result: ended.unwrap_or_else(|why| why) })
}

fn describe(summary: &Summary) -> String {
    let revision = summary.revision.map(|revision| format!("revision {revision}, ")).unwrap_or_default();
    match (&*summary.headline.reason, summary.ready) {
        (READY, true) => format!("{revision}ready"),
        (reason, true) => format!("{revision}ready; {reason}: {}", summary.headline.message),
        (reason, false) => format!("{revision}not ready; {reason}: {}", summary.headline.message),
    }
}
