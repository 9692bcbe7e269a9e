//! The pauses that servers have asked for with `Retry-After`.

use std::collections::HashMap;
use std::time::Duration;

use http::header::RETRY_AFTER;
use http::{HeaderMap, StatusCode};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use parking_lot::Mutex;
use tokio::time::Instant;
use url::Url;

use super::address::{host_and_port, shown};
use crate::source::Error;

const LONGEST: Duration = Duration::from_secs(6 * 3600);
const MOST: usize = 4096;
const STATUSES: [StatusCode; 2] = [StatusCode::TOO_MANY_REQUESTS, StatusCode::SERVICE_UNAVAILABLE];

/// When each pause ends, by what it covers.
#[derive(Default)]
pub struct Pauses(Mutex<HashMap<String, Instant>>);

/// A 429 is about the client, so it covers the whole host. A 503 may be about one of the host's many repositories.
fn scope(url: &Url, status: StatusCode) -> String {
    match status {
        StatusCode::TOO_MANY_REQUESTS => format!("{}://{}", url.scheme(), host_and_port(url)),
        _ => shown(url),
    }
}

/// The message names no time, so it stays the same for as long as the pause lasts.
fn paused(url: &Url, status: StatusCode) -> Error {
    Error::Unavailable(format!(
        "{} answers {status}, and is not asked again before its Retry-After",
        scope(url, status)
    ))
}

impl Pauses {
    /// Fails while no request may go to `url`.
    pub fn check(&self, url: &Url) -> Result<(), Error> {
        let (ends, now) = (self.0.lock(), Instant::now());
        let is_on = |status: &StatusCode| ends.get(&scope(url, *status)).is_some_and(|end| now < *end);
        STATUSES.into_iter().find(is_on).map_or(Ok(()), |status| Err(paused(url, status)))
    }

    /// Begins a pause, and fails, if that answer to a request for `url` asks for one.
    pub fn note(&self, url: &Url, status: StatusCode, headers: &HeaderMap) -> Result<(), Error> {
        let asked = headers.get(RETRY_AFTER).filter(|_| STATUSES.contains(&status));
        let Some(length) = asked.and_then(|it| length(it.to_str().ok()?, Timestamp::now())) else { return Ok(()) };
        let (mut ends, now) = (self.0.lock(), Instant::now());
        ends.retain(|_, end| now < *end);
        // One server may ask for any number of pauses, so the longest gives way and not the newest.
        if ends.len() >= MOST
            && let Some(last) = ends.values().max().copied()
        {
            ends.retain(|_, end| *end < last);
        }
        let end = ends.entry(scope(url, status)).or_insert(now);
        *end = (now + length).max(*end);
        Err(paused(url, status))
    }
}

/// `Retry-After` is a number of seconds or a date.
fn length(text: &str, now: Timestamp) -> Option<Duration> {
    let length = match !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
        true => Duration::from_secs(text.parse().unwrap_or(u64::MAX)),
        false => DateTimeParser::new().parse_timestamp(text).ok()?.duration_since(now).try_into().ok()?,
    };
    Some(length.min(LONGEST))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date_and_has_a_limit() {
        let now = "2030-01-01T00:00:00Z".parse().unwrap();
        for (text, expected) in [
            ("3600", Some(3600)),
            ("99999999999999999999999", Some(LONGEST.as_secs())),
            ("Tue, 01 Jan 2030 00:02:00 GMT", Some(120)),
            ("Mon, 31 Dec 2029 00:00:00 GMT", None),
            ("-1", None),
            ("", None),
        ] {
            assert_eq!(length(text, now).map(|it| it.as_secs()), expected, "{text}");
        }
    }
}
