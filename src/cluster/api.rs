//! Requests to the API server: each under one identity, bounded in time, and no write without the Lease.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{Method, Request, header};
use http_body_util::BodyExt;
use kube::core::Status;
use prometheus_client::metrics::counter::Counter;
use serde_json::{Value, json};

use super::{ApiError, Fence, Selection};
use crate::fields::MANAGER;
use crate::manifest::text;

/// A request may take this long, which is more than the 30 s that an admission webhook may take.
const TIME_LIMIT: Duration = Duration::from_secs(35);
/// Pages of a list are small, because each is parsed whole into many times its size.
const PAGE: u32 = 100;
const THROTTLED_TRIES: u32 = 4;
pub(super) const JSON: &str = "application/json";
pub(super) const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// A connection pool and an identity. Clones share the pool.
#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    user: Option<Arc<str>>,
    fence: Option<Fence>,
    writes: Counter,
    dry_run: bool,
    /// The form in which a write is to be answered.
    answer: &'static str,
}

impl Api {
    pub fn new(mut config: kube::Config) -> Result<Self, kube::Error> {
        // The client's own retries go on for minutes, and could write after the Lease has lapsed.
        config.default_retry = false;
        Ok(Self {
            client: config.try_into()?,
            user: None,
            fence: None,
            writes: Counter::default(),
            dry_run: false,
            answer: JSON,
        })
    }

    /// Writes only while `fence` is open, and counts them.
    pub fn fenced(&self, fence: Fence, writes: Counter) -> Self {
        Self { fence: Some(fence), writes, ..self.clone() }
    }

    pub fn as_account(&self, namespace: &str, name: &str) -> Self {
        Self { user: Some(format!("system:serviceaccount:{namespace}:{name}").into()), ..self.clone() }
    }

    /// Has the server try each write and store nothing.
    pub fn dry_run(&self) -> Self {
        Self { dry_run: true, fence: None, writes: Counter::default(), ..self.clone() }
    }

    /// Has the server answer each write with the object's metadata alone.
    pub fn tersely(&self) -> Self {
        Self { answer: METADATA, ..self.clone() }
    }

    pub async fn get(&self, path: &str) -> Result<Option<Value>, ApiError> {
        absent_as_none(self.read(path, JSON).await)
    }

    pub async fn read<T: serde::de::DeserializeOwned>(&self, url: &str, accept: &str) -> Result<T, ApiError> {
        parse(&self.send(Method::GET, url, &[(header::ACCEPT, accept)], Bytes::new()).await?)
    }

    /// Whether the server answers this path with a success.
    pub async fn probe(&self, path: &str) -> Result<(), ApiError> {
        self.send(Method::GET, path, &[(header::ACCEPT, "*/*")], Bytes::new()).await.map(drop)
    }

    /// One page of a list, whose items are given their kind.
    pub(super) async fn page(&self, selection: &Selection, limit: u32, from: &str) -> Result<Value, ApiError> {
        let url = selection.url(&[("limit", &limit.to_string()), ("continue", from)]);
        let mut page: Value = self.read(&url, if selection.metadata_only { METADATA_LIST } else { JSON }).await?;
        for item in page.get_mut("items").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(item) = item.as_object_mut() {
                item.insert("apiVersion".into(), selection.kind.api_version().into());
                item.insert("kind".into(), selection.kind.name.as_str().into());
            }
        }
        Ok(page)
    }

    /// Visits the selected objects a page at a time, and returns the list's resource version.
    pub async fn visit(&self, selection: &Selection, mut each: impl FnMut(Value)) -> Result<String, ApiError> {
        let mut from = String::new();
        loop {
            let mut page = self.page(selection, PAGE, &from).await?;
            if let Some(Value::Array(items)) = page.get_mut("items").map(Value::take) {
                items.into_iter().for_each(&mut each);
            }
            from = text(&page["metadata"]["continue"]).into();
            if from.is_empty() {
                return Ok(text(&page["metadata"]["resourceVersion"]).into());
            }
        }
    }

    /// A list's metadata from the server's cache, as of a resource version or later.
    pub async fn cached_metadata(&self, selection: &Selection, since: &str) -> Result<Value, ApiError> {
        let url = selection.url(&[("resourceVersion", since), ("resourceVersionMatch", "NotOlderThan")]);
        self.read(&url, METADATA_LIST).await
    }

    pub async fn list(&self, selection: &Selection) -> Result<Vec<Value>, ApiError> {
        let mut items = Vec::new();
        self.visit(selection, |item| items.push(item)).await?;
        Ok(items)
    }

    pub async fn create(&self, collection: &str, object: &Value) -> Result<Value, ApiError> {
        self.write(Method::POST, collection, "", JSON, object).await
    }

    pub async fn replace(&self, path: &str, object: &Value) -> Result<Value, ApiError> {
        self.write(Method::PUT, path, "", JSON, object).await
    }

    /// A forced server-side apply.
    pub async fn apply(&self, path: &str, object: &Value) -> Result<Value, ApiError> {
        self.write(Method::PATCH, path, "&force=true", "application/apply-patch+yaml", object).await
    }

    pub async fn merge(&self, path: &str, patch: &Value) -> Result<Value, ApiError> {
        self.write(Method::PATCH, path, "", "application/merge-patch+json", patch).await
    }

    /// As [`Self::merge`], for a built-in kind and a patch without lists. For a large object it costs the server far less.
    pub async fn merge_built_in(&self, path: &str, patch: &Value) -> Result<Value, ApiError> {
        self.write(Method::PATCH, path, "", "application/strategic-merge-patch+json", patch).await
    }

    pub async fn patch(&self, path: &str, operations: &Value) -> Result<Value, ApiError> {
        self.write(Method::PATCH, path, "", "application/json-patch+json", operations).await
    }

    /// Deletes the object that was read as `live`, and no later one of its name. Its dependents follow.
    pub async fn delete(&self, path: &str, live: &Value) -> Result<(), ApiError> {
        self.delete_with(path, live, "Background").await
    }

    pub async fn delete_with(&self, path: &str, live: &Value, propagation: &str) -> Result<(), ApiError> {
        let options = json!({
            "apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": propagation,
            "preconditions": {"uid": live["metadata"]["uid"]},
            "dryRun": if self.dry_run { &["All"][..] } else { &[] },
        });
        absent_as_none(self.write(Method::DELETE, path, "", JSON, &options).await).map(drop)
    }

    async fn write(&self, verb: Method, path: &str, query: &str, form: &str, body: &Value) -> Result<Value, ApiError> {
        let dry_run = if self.dry_run { "&dryRun=All" } else { "" };
        // By default the server parses a body twice, for warnings that we don't read. An apply is strict either way.
        let url = format!("{path}?fieldManager={MANAGER}&fieldValidation=Ignore{query}{dry_run}");
        let headers = [(header::CONTENT_TYPE, form), (header::ACCEPT, self.answer)];
        let request = self.send(verb, &url, &headers, body.to_string().into());
        let request = async {
            self.writes.inc();
            request.await
        };
        let answer = match &self.fence {
            Some(fence) => fence.guard(request).await.unwrap_or(Err(ApiError::Fenced)),
            None => request.await,
        };
        parse(&answer?)
    }

    async fn send(
        &self,
        method: Method,
        url: &str,
        headers: &[(header::HeaderName, &str)],
        body: Bytes,
    ) -> Result<Bytes, ApiError> {
        let mut tries = 0;
        loop {
            let request = self.request(method.clone(), url, headers).body(body.clone().into());
            let exchange = async {
                let (head, body) = self.client.send(request.map_err(kube::Error::HttpError)?).await?.into_parts();
                Ok::<_, kube::Error>((head, body.collect().await?.to_bytes()))
            };
            let timed_out = |_| ApiError::Unanswered("timed out".into());
            let (head, answer) = tokio::time::timeout(TIME_LIMIT, exchange).await.map_err(timed_out)??;
            if head.status.is_success() {
                return Ok(answer);
            }
            tries += 1;
            if head.status != 429 || tries == THROTTLED_TRIES {
                let plain = |_| Status { message: head.status.to_string(), ..Status::default() };
                let status =
                    Status { code: head.status.as_u16(), ..serde_json::from_slice(&answer).unwrap_or_else(plain) };
                return Err(ApiError::Answered(Box::new(status)));
            }
            let asked = head.headers.get(header::RETRY_AFTER).and_then(|after| after.to_str().ok()?.parse().ok());
            tokio::time::sleep(Duration::from_secs(asked.unwrap_or(1).clamp(1 << (tries - 1), 10))).await;
        }
    }

    fn request(&self, method: Method, url: &str, headers: &[(header::HeaderName, &str)]) -> http::request::Builder {
        let agent = concat!("evenkeel/", env!("CARGO_PKG_VERSION"));
        let request = Request::builder().method(method).uri(url).header(header::USER_AGENT, agent);
        let request = headers.iter().fold(request, |request, (name, value)| request.header(name, *value));
        match &self.user {
            Some(user) => request.header("Impersonate-User", &**user),
            None => request,
        }
    }

    pub(super) async fn events(
        &self,
        url: &str,
        accept: &str,
    ) -> Result<impl futures::TryStream<Item = kube::Result<kube::core::WatchEvent<Value>>> + use<>, ApiError> {
        let request = self.request(Method::GET, url, &[(header::ACCEPT, accept)]).body(Vec::new());
        let opening = self.client.request_events(request.map_err(kube::Error::HttpError)?);
        Ok(tokio::time::timeout(TIME_LIMIT, opening).await.map_err(|_| ApiError::Unanswered("timed out".into()))??)
    }
}

fn absent_as_none(answer: Result<Value, ApiError>) -> Result<Option<Value>, ApiError> {
    match answer {
        Err(error) if error.is_absent() => Ok(None),
        other => other.map(Some),
    }
}

fn parse<T: serde::de::DeserializeOwned>(answer: &[u8]) -> Result<T, ApiError> {
    let unreadable =
        |error: serde_json::Error| ApiError::Unanswered(format!("unreadable answer ({:?})", error.classify()));
    let mut reader = serde_json::Deserializer::from_slice(answer);
    // A CRD's schema nests deeper than the default limit. The server has a limit of its own.
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).map_err(unreadable)
}
