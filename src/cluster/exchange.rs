//! One request and its answer, bounded in time and in size.

use std::time::Duration;

use bytes::{Bytes, BytesMut};
use http::{Method, Request, header};
use http_body_util::BodyExt;
use kube::client::Body;
use kube::core::Status;
use tokio::time::timeout;

use super::ApiError;
use super::json::SMALL;
use super::pool::{Generation, Pool};
use crate::memory::Arena;

/// A request may take this long, which is more than the 30 s that an admission webhook may take.
pub(super) const TIME_LIMIT: Duration = Duration::from_secs(35);
/// No answer is read beyond this length. The server stores no object of more than a tenth of it.
pub(super) const LONGEST_ANSWER: usize = 32 << 20;
/// The same for a remote cluster, whose answers a tenant may choose.
const LONGEST_REMOTE_ANSWER: usize = 8 << 20;
/// Of a remote cluster's longer refusal, only the code is used.
const LONGEST_REMOTE_REFUSAL: usize = 128 << 10;
const THROTTLED_TRIES: u32 = 4;

/// The body of a successful answer, as it arrives.
pub(super) struct Answer<'a> {
    pool: &'a Pool,
    generation: Generation,
    body: Body,
}

fn timed_out() -> ApiError {
    ApiError::Unanswered("timed out".into())
}

pub(super) fn longest_answer(pool: &Pool) -> usize {
    if pool.link.is_some() { LONGEST_REMOTE_ANSWER } else { LONGEST_ANSWER }
}

pub(super) fn longest_refusal(pool: &Pool) -> usize {
    if pool.link.is_some() { LONGEST_REMOTE_REFUSAL } else { LONGEST_ANSWER }
}

/// Sends a request, again if it is throttled, and returns the answer's body if that has at most `longest` bytes.
pub(super) async fn send(pool: &Pool, request: &Request<Bytes>, longest: usize) -> Result<Bytes, ApiError> {
    let sending = send_until_served(pool, request, longest.min(longest_answer(pool)));
    let abandoned = async {
        match &pool.link {
            Some(link) => link.until_abandoned().await,
            None => std::future::pending().await,
        }
    };
    let outcome = tokio::select! {
        biased;
        () = abandoned => Err(ApiError::Unanswered("it has stopped answering".into())),
        outcome = sending => outcome,
    };
    outcome.inspect_err(|error| doubt_after(pool, error))
}

/// Some errors are about a whole remote cluster, and not about one request.
fn doubt_after(pool: &Pool, error: &ApiError) {
    if let Some(link) = &pool.link
        && (matches!(error, ApiError::Unanswered(_)) || error.code() == Some(401))
    {
        link.doubt();
    }
}

async fn send_until_served(pool: &Pool, request: &Request<Bytes>, longest: usize) -> Result<Bytes, ApiError> {
    let mut tries = 0;
    loop {
        let (client, generation) = pool.client();
        let exchange = timeout(TIME_LIMIT, async {
            let (head, body) = client.send(request.clone().map(Body::from)).await?.into_parts();
            let answer = match head.status.is_success() {
                true => collect(body, longest).await?,
                false => collect_refusal(pool, body).await?,
            };
            Ok::<_, ApiError>((head, answer))
        });
        tries += 1;
        let (head, answer) = tokio::select! {
            answered = exchange => answered.inspect_err(|_| pool.give_up(generation)).map_err(|_| timed_out())??,
            // A read is safe to repeat, so it doesn't wait for a connection that is probably dead.
            () = pool.given_up(generation), if request.method() == Method::GET && tries == 1 => continue,
        };
        if let Some(heard) = &mut *pool.deprecations.lock() {
            heard.extend(head.headers.get_all(header::WARNING).iter().filter_map(deprecation_in));
        }
        if head.status.is_success() {
            return Ok(answer);
        }
        if head.status != 429 || tries >= THROTTLED_TRIES {
            return Err(refusal(head.status, &answer));
        }
        let asked = head.headers.get(header::RETRY_AFTER).and_then(|after| after.to_str().ok()?.parse().ok());
        tokio::time::sleep(Duration::from_secs(asked.unwrap_or(1).clamp(1 << (tries - 1), 10))).await;
    }
}

/// The header is a code, a dash and a quoted text. Warnings of other things may quote values, and are passed over.
fn deprecation_in(header: &http::HeaderValue) -> Option<String> {
    let text: String = serde_json::from_slice(header.as_bytes().splitn(3, |byte| *byte == b' ').nth(2)?).ok()?;
    text.contains("deprecated").then_some(text)
}

async fn collect(mut body: Body, longest: usize) -> Result<Bytes, ApiError> {
    let (mut bytes, mut reservation) = (BytesMut::new(), Arena::current().reservation());
    while let Some(frame) = body.frame().await {
        let data = frame?.into_data().unwrap_or_default();
        if bytes.len() + data.len() > longest {
            return Err(ApiError::Limit(format!("the answer is longer than the limit of {} MiB", longest >> 20)));
        }
        if bytes.len() >= SMALL {
            reservation.grow(data.len()).await?;
        }
        bytes.extend_from_slice(&data);
    }
    Ok(bytes.freeze())
}

async fn collect_refusal(pool: &Pool, body: Body) -> Result<Bytes, ApiError> {
    match collect(body, longest_refusal(pool)).await {
        Err(ApiError::Limit(_)) => Ok(Bytes::new()),
        other => other,
    }
}

fn refusal(code: http::StatusCode, answer: &[u8]) -> ApiError {
    let plain = |_| Status { message: code.to_string(), ..Status::default() };
    ApiError::Answered(Box::new(Status { code: code.as_u16(), ..serde_json::from_slice(answer).unwrap_or_else(plain) }))
}

/// Sends a request whose answer is a stream.
pub(super) async fn open(pool: &Pool, request: Request<Bytes>) -> Result<Answer<'_>, ApiError> {
    let (client, generation) = pool.client();
    let opening = async {
        let (head, body) = client.send(request.map(Body::from)).await?.into_parts();
        match head.status.is_success() {
            true => Ok(body),
            false => Err(refusal(head.status, &collect_refusal(pool, body).await?)),
        }
    };
    let opened = unless_dead(pool, generation, TIME_LIMIT, opening).await.flatten();
    Ok(Answer { pool, generation, body: opened.inspect_err(|error| doubt_after(pool, error))? })
}

impl Answer<'_> {
    /// The next bytes, or None at the end. A connection that is silent for longer than `silence` is taken for dead.
    pub async fn next(&mut self, silence: Duration) -> Result<Option<Bytes>, ApiError> {
        let frame = unless_dead(self.pool, self.generation, silence, self.body.frame()).await?;
        Ok(frame.transpose()?.map(|frame| frame.into_data().unwrap_or_default()))
    }
}

async fn unless_dead<F: Future>(
    pool: &Pool,
    generation: Generation,
    limit: Duration,
    work: F,
) -> Result<F::Output, ApiError> {
    tokio::select! {
        biased;
        done = timeout(limit, work) => done.inspect_err(|_| pool.give_up(generation)).map_err(|_| timed_out()),
        () = pool.given_up(generation) => Err(ApiError::Unanswered("another connection to it was found dead".into())),
    }
}
