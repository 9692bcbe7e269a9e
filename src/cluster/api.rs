//! Requests to the API server: each under one identity, bounded in time, and no write without the Lease.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;
use bytes::Bytes;
use http::{Method, Request, header};
use prometheus_client::metrics::counter::Counter;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::MutexGuard;
use tokio::time::Instant;

use super::exchange::{self, Answer, LONGEST_ANSWER, TIME_LIMIT};
use super::link::Link;
use super::pool::Pool;
use super::{ApiError, Fence, Selection, json, unknown_fields};
use crate::blocking::off_thread;
use crate::fields::{MANAGER, hash_of};
use crate::manifest::ObjectKey;
use crate::memory::{self, Arena, NODE_WEIGHT};
use crate::yaml;

/// How many objects a page of a list has, unless they turn out to be large.
const PAGE: u32 = 100;
/// A longer page is asked for again with fewer objects.
const LONGEST_PAGE: usize = 8 << 20;
/// A remote cluster's list ends after this many objects, or after this long. A page counts as ten objects at least.
const MOST_LISTED_REMOTELY: usize = 100_000;
const REMOTE_LIST_TIME: Duration = Duration::from_secs(300);
/// The memory that one of a remote cluster's own documents may take as a tree.
const HEAVIEST_REMOTE_DOCUMENT: usize = 64 << 20;
/// About the memory that it takes to remember an object, apart from its texts.
const KEPT_PER_OBJECT: usize = 512;
/// Parts of a URL come from the server, and the client panics on one that is longer than 64 KiB.
const LONGEST_URL: usize = 32 << 10;

/// How many fields of one mapping an apply may leave out because the schema lacks them.
const MOST_UNKNOWN_FIELDS: usize = 32;
/// The server takes a moment to learn a schema that has just been changed.
const SCHEMA_DELAY: Duration = Duration::from_millis(500);

const FORCE: &str = "&force=true";
const APPLY: &str = "application/apply-patch+yaml";
pub(super) const JSON: &str = "application/json";
pub(super) const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/// A connection pool and an identity. Clones share the pool.
#[derive(Clone)]
pub struct Api {
    pool: Arc<Pool>,
    user: Option<Arc<str>>,
    fence: Option<Fence>,
    writes: Counter,
    dry_run: bool,
    /// The form in which a write is to be answered.
    answer: &'static str,
    /// What the server does about an unknown field in a write that is no apply.
    validation: &'static str,
    /// The field manager of applies. Any other write is the operator's own.
    apply_manager: &'static str,
    drops_unknown_fields: bool,
    is_offline: bool,
}

impl Api {
    pub fn new(config: kube::Config) -> Result<Self, kube::Error> {
        Ok(Self::on(Pool::new(config, None)?))
    }

    /// The way to a cluster whose answers aren't trusted. They have lower limits, and are all charged.
    pub fn remote(config: kube::Config, link: Arc<Link>) -> Result<Self, kube::Error> {
        Ok(Self::on(Pool::new(config, Some(link))?))
    }

    fn on(pool: Pool) -> Self {
        Self {
            pool: Arc::new(pool),
            user: None,
            fence: None,
            writes: Counter::default(),
            dry_run: false,
            answer: JSON,
            validation: "Ignore",
            apply_manager: MANAGER,
            drops_unknown_fields: false,
            is_offline: false,
        }
    }

    /// Stands in where there is no cluster. Every request fails before it is sent.
    pub fn offline() -> Result<Self, kube::Error> {
        Ok(Self { is_offline: true, ..Self::new(kube::Config::new(http::Uri::from_static("http://127.0.0.1")))? })
    }

    pub fn is_offline(&self) -> bool {
        self.is_offline
    }

    /// Writes only while `fence` is open, and counts them.
    pub fn fenced(&self, fence: Fence, writes: Counter) -> Self {
        Self { fence: Some(fence), writes, ..self.clone() }
    }

    pub fn as_account(&self, namespace: &str, name: &str) -> Self {
        Self { user: Some(format!("system:serviceaccount:{namespace}:{name}").into()), ..self.clone() }
    }

    /// A text that is the same for two values exactly if they reach the same cluster as the same user.
    pub fn identity(&self) -> String {
        format!("{:p} {}", Arc::as_ptr(&self.pool), self.user.as_deref().unwrap_or_default())
    }

    /// Has the server refuse a field that its schema lacks, as it does for `kubectl`.
    pub fn strictly(&self) -> Self {
        Self { validation: "Strict", ..self.clone() }
    }

    /// Makes applies under another field manager, if one is given.
    pub fn applying_as(self, manager: Option<&'static str>) -> Self {
        Self { apply_manager: manager.unwrap_or(MANAGER), ..self }
    }

    pub fn apply_manager(&self) -> &'static str {
        self.apply_manager
    }

    /// Says whether an apply leaves out the fields that its schema lacks, as the server does in any other write.
    pub fn dropping_unknown_fields(self, drops_unknown_fields: bool) -> Self {
        Self { drops_unknown_fields, ..self }
    }

    /// Has the server try each write and store nothing.
    pub fn dry_run(&self) -> Self {
        Self { dry_run: true, fence: None, writes: Counter::default(), ..self.clone() }
    }

    /// Has the server answer each write with the object's metadata alone.
    pub fn tersely(&self) -> Self {
        Self { answer: METADATA, ..self.clone() }
    }

    /// The server's warnings of deprecated APIs since the last call. None are kept before the first.
    pub fn take_deprecations(&self) -> BTreeSet<String> {
        self.pool.deprecations.lock().replace(BTreeSet::new()).unwrap_or_default()
    }

    /// Makes all later requests on new connections, because the caller has found one dead.
    pub fn reconnect(&self) {
        self.pool.give_up(self.pool.client().1);
    }

    pub(super) fn link(&self) -> Option<&Link> {
        self.pool.link.as_deref()
    }

    pub(super) fn longest_answer(&self) -> usize {
        exchange::longest_answer(&self.pool)
    }

    pub(super) fn longest_refusal(&self) -> usize {
        exchange::longest_refusal(&self.pool)
    }

    /// Whether `keeper` may remember an object between passes, along with some of its `texts`. If not, the cluster is a
    /// remote one that has filled its quota, and its releases are told so.
    pub fn may_keep(&self, keeper: usize, key: &ObjectKey, texts: impl FnOnce() -> Vec<String>) -> bool {
        let Some(link) = self.link() else { return true };
        let of_key = key.group.len() + key.kind.len() + key.namespace.len() + key.name.len();
        let of_texts: usize = texts().iter().map(|text| NODE_WEIGHT + text.len()).sum();
        link.may_keep(hash_of((keeper, key)), KEPT_PER_OBJECT + of_key + of_texts)
    }

    /// Waits until one object of a list or a watch may be parsed. Hold the result until the object is dropped.
    pub(super) async fn turn_to_read(&self, text: &str) -> Result<TurnToRead<'_>, ApiError> {
        let Some(link) = self.link() else {
            return Ok(TurnToRead { _lock: json::lock_if_large(text).await, _memory: None });
        };
        // The memory comes first, so that nobody waits for it while others wait for the lock.
        let memory = self.charge_if_remote(text.as_bytes(), json::weight).await?;
        Ok(TurnToRead { _lock: Some(link.turn_to_read().await), _memory: memory })
    }

    /// Holds memory for as long as the result lives, if a remote cluster's text is large enough to matter.
    async fn charge_if_remote(&self, text: &[u8], weigh: fn(&[u8]) -> usize) -> Result<Option<Arena>, ApiError> {
        if self.link().is_none() || text.len() < json::SMALL {
            return Ok(None);
        }
        let arena = Arena::nested();
        in_time(arena.hold(weigh(text))).await?;
        Ok(Some(arena))
    }

    pub async fn get(&self, path: &str) -> Result<Option<Value>, ApiError> {
        absent_as_none(async { object_of(&self.fetch(path, JSON, LONGEST_ANSWER).await?).await }.await)
    }

    /// Notes that this identity has just been allowed to read from a collection.
    pub fn note_readable(&self, collection: &str) {
        self.pool.readable.note(hash_of((&self.user, collection)));
    }

    /// Whether that was noted a short while ago.
    pub fn is_readable(&self, collection: &str) -> bool {
        self.pool.readable.has(hash_of((&self.user, collection)))
    }

    /// Reads one of the server's own documents. All releases wait for those of the operator's own cluster, so that read
    /// doesn't wait for memory. A remote cluster's stays charged to the current arena.
    pub(super) async fn read(&self, url: &str, accept: &str) -> Result<Value, ApiError> {
        if self.link().is_none() {
            let text = Arena::unlimited().run(self.fetch(url, accept, LONGEST_ANSWER)).await?;
            return serde_json::from_slice(&text).map_err(unreadable);
        }
        let text = self.fetch(url, accept, LONGEST_ANSWER).await?;
        let weight = memory::measure_json(&text).bytes;
        if weight > HEAVIEST_REMOTE_DOCUMENT {
            let most = HEAVIEST_REMOTE_DOCUMENT >> 20;
            return Err(ApiError::Limit(format!("the answer takes more than the limit of {most} MiB of memory")));
        }
        in_time(Arena::current().hold(text.len() + weight)).await?;
        let parsed = off_thread(move || serde_json::from_slice::<Value>(&text)).await;
        parsed.map_err(|failure| ApiError::Unanswered(failure.message))?.map_err(unreadable)
    }

    /// Whether the server answers this path with a success.
    pub async fn probe(&self, path: &str) -> Result<(), ApiError> {
        self.fetch(path, "*/*", LONGEST_ANSWER).await.map(drop)
    }

    /// Reads text, such as a container's log.
    pub async fn text(&self, url: &str) -> Result<String, ApiError> {
        Ok(String::from_utf8_lossy(&self.fetch(url, "*/*", LONGEST_ANSWER).await?).into())
    }

    /// The resource version from which a watch hears of all later changes to the selection.
    pub(super) async fn present_version(&self, selection: &Selection) -> Result<String, ApiError> {
        let url = Selection::new(selection.kind.clone(), &selection.namespace).url(&[("limit", "1")]);
        let page = self.fetch_page(&url, METADATA_LIST, LONGEST_ANSWER).await?;
        Ok(Page::read(&page.text)?.metadata.resource_version)
    }

    /// Visits the selected objects one at a time, and returns the list's resource version.
    pub async fn visit(&self, selection: &Selection, mut each: impl FnMut(Value)) -> Result<String, ApiError> {
        let mut pages = Pages::new(self, selection);
        while let Some(page) = pages.next().await? {
            for item in pages.items(&page.text)? {
                let _turn = self.turn_to_read(item.get()).await?;
                each(listed(selection, item));
            }
        }
        Ok(pages.version)
    }

    /// The selected objects. They stay charged to the current arena.
    pub async fn list(&self, selection: &Selection) -> Result<Vec<Value>, ApiError> {
        let (mut pages, mut all) = (Pages::new(self, selection), Vec::new());
        while let Some(page) = pages.next().await? {
            all.extend(held(selection, pages.items(&page.text)?).await?);
        }
        Ok(all)
    }

    /// As [`Self::list`] for metadata, from the server's cache as of a resource version or later.
    pub async fn cached_metadata(&self, selection: &Selection, since: &str) -> Result<Vec<Value>, ApiError> {
        let url = selection.url(&[("resourceVersion", since), ("resourceVersionMatch", "NotOlderThan")]);
        let page = self.fetch_page(&url, METADATA_LIST, LONGEST_ANSWER).await?;
        held(selection, Pages::new(self, selection).items(&page.text)?).await
    }

    pub async fn create(&self, collection: &str, object: &Value) -> Result<Value, ApiError> {
        self.write(Method::POST, collection, "", JSON, object).await
    }

    pub async fn replace(&self, path: &str, object: &Value) -> Result<Value, ApiError> {
        self.write(Method::PUT, path, "", JSON, object).await
    }

    /// A forced server-side apply.
    pub async fn apply(&self, path: &str, object: &Value) -> Result<Value, ApiError> {
        let answer = self.write(Method::PATCH, path, FORCE, APPLY, object).await;
        if self.drops_unknown_fields && answer.as_ref().is_err_and(ApiError::is_untypeable) {
            return Box::pin(self.apply_known_fields(path, object.clone())).await;
        }
        answer
    }

    /// The object as it would be if this field manager applied it. Nothing is stored.
    pub async fn try_apply_as(&self, manager: &str, path: &str, object: &Value) -> Result<Value, ApiError> {
        let manager = String::from_iter(url::form_urlencoded::byte_serialize(manager.as_bytes()));
        self.dry_run().write_as(&manager, Method::PATCH, path, FORCE, APPLY, object).await
    }

    /// The server names one unknown field of each mapping at a time.
    async fn apply_known_fields(&self, path: &str, mut object: Value) -> Result<Value, ApiError> {
        if !self.dry_run {
            tokio::time::sleep(SCHEMA_DELAY).await;
        }
        let mut rounds = 0;
        loop {
            rounds += 1;
            match self.write(Method::PATCH, path, FORCE, APPLY, &object).await {
                Err(refusal) if rounds < MOST_UNKNOWN_FIELDS && unknown_fields::remove(&mut object, &refusal) => {}
                answer => return answer,
            }
        }
    }

    pub async fn merge_as(&self, manager: &'static str, path: &str, patch: &Value) -> Result<Value, ApiError> {
        self.write_as(manager, Method::PATCH, path, "", "application/merge-patch+json", patch).await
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
        self.write_as(if form == APPLY { self.apply_manager } else { MANAGER }, verb, path, query, form, body).await
    }

    async fn write_as(
        &self,
        manager: &str,
        verb: Method,
        path: &str,
        query: &str,
        form: &str,
        body: &Value,
    ) -> Result<Value, ApiError> {
        let dry_run = if self.dry_run { "&dryRun=All" } else { "" };
        // By default the server parses a body twice, for warnings of unknown fields, which we don't read. An apply is strict either way.
        let url = format!("{path}?fieldManager={manager}&fieldValidation={}{query}{dry_run}", self.validation);
        let headers = [(header::CONTENT_TYPE, form), (header::ACCEPT, self.answer)];
        let body = serde_json::to_string(body).map_err(unreadable)?;
        if body.contains(json::PLACEHOLDER) {
            return Err(ApiError::Limit(
                "the write would replace a part of the object that is too large to read".into(),
            ));
        }
        let request = self.request(verb, &url, &headers, body.into())?;
        let request = async {
            self.writes.inc();
            exchange::send(&self.pool, &request, LONGEST_ANSWER).await
        };
        let answer = match &self.fence {
            Some(fence) => fence.guard(request).await.unwrap_or(Err(ApiError::Fenced)),
            None => request.await,
        };
        object_of(&answer?).await
    }

    async fn fetch(&self, url: &str, accept: &str, longest: usize) -> Result<Bytes, ApiError> {
        let request = self.request(Method::GET, url, &[(header::ACCEPT, accept)], Bytes::new())?;
        let answer = exchange::send(&self.pool, &request, longest).await?;
        Ok(match yaml::skippable_json(&answer) {
            Cow::Owned(respelt) => respelt.into(),
            Cow::Borrowed(_) => answer,
        })
    }

    async fn fetch_page(&self, url: &str, accept: &str, longest: usize) -> Result<PageText, ApiError> {
        let text = self.fetch(url, accept, longest).await?;
        // Each comma may stand for an item, which takes a place in a list that grows by doubling.
        let weigh = |text: &[u8]| text.len() + 2 * size_of::<&RawValue>() * text.find_iter(",").count();
        Ok(PageText { _memory: self.charge_if_remote(&text, weigh).await?, text })
    }

    pub(super) async fn stream(&self, url: &str, accept: &str) -> Result<Answer<'_>, ApiError> {
        exchange::open(&self.pool, self.request(Method::GET, url, &[(header::ACCEPT, accept)], Bytes::new())?).await
    }

    fn request(
        &self,
        method: Method,
        url: &str,
        headers: &[(header::HeaderName, &str)],
        body: Bytes,
    ) -> Result<Request<Bytes>, kube::Error> {
        if self.is_offline {
            return Err(kube::Error::Service("this command uses no cluster".into()));
        }
        if url.len() > LONGEST_URL {
            return Err(kube::Error::Service("the request's URL is too long".into()));
        }
        let agent = concat!("evenkeel/", env!("CARGO_PKG_VERSION"));
        let request = Request::builder().method(method).uri(url).header(header::USER_AGENT, agent);
        let request = headers.iter().fold(request, |request, (name, value)| request.header(name, *value));
        let request = self.user.iter().fold(request, |request, user| request.header("Impersonate-User", &**user));
        request.body(body).map_err(kube::Error::HttpError)
    }
}

pub(super) struct TurnToRead<'a> {
    _lock: Option<MutexGuard<'a, ()>>,
    _memory: Option<Arena>,
}

struct PageText {
    text: Bytes,
    _memory: Option<Arena>,
}

/// A page of a list, whose objects are not parsed yet.
#[derive(Deserialize)]
struct Page<'a> {
    metadata: ListMetadata,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ListMetadata {
    resource_version: String,
    r#continue: String,
}

impl<'a> Page<'a> {
    fn read(text: &'a [u8]) -> Result<Self, ApiError> {
        serde_json::from_slice(text).map_err(unreadable)
    }
}

/// How far a list has come.
struct Pages<'a> {
    api: &'a Api,
    selection: &'a Selection,
    size: u32,
    /// Where the next page begins. None after the last.
    from: Option<String>,
    version: String,
    listed: usize,
    began: Instant,
}

impl<'a> Pages<'a> {
    fn new(api: &'a Api, selection: &'a Selection) -> Self {
        Self {
            api,
            selection,
            size: PAGE,
            from: Some(String::new()),
            version: String::new(),
            listed: 0,
            began: Instant::now(),
        }
    }

    /// The text of the next page, which is to be passed to [`Self::items`].
    async fn next(&mut self) -> Result<Option<PageText>, ApiError> {
        let Some(from) = self.from.take() else { return Ok(None) };
        if self.api.link().is_some() && self.began.elapsed() > REMOTE_LIST_TIME {
            return Err(ApiError::Unanswered("a list has not ended in time".into()));
        }
        let accept = if self.selection.metadata_only { METADATA_LIST } else { JSON };
        loop {
            let url = self.selection.url(&[("limit", &self.size.to_string()), ("continue", &from)]);
            match self.api.fetch_page(&url, accept, if self.size > 1 { LONGEST_PAGE } else { LONGEST_ANSWER }).await {
                Err(ApiError::Limit(_)) if self.size > 1 => self.size = self.size.div_ceil(5),
                other => return other.map(Some),
            }
        }
    }

    fn items<'t>(&mut self, text: &'t [u8]) -> Result<Vec<&'t RawValue>, ApiError> {
        let Page { metadata, items } = Page::read(text)?;
        self.version = metadata.resource_version;
        self.from = Some(metadata.r#continue).filter(|from| !from.is_empty());
        if text.len() < LONGEST_PAGE / 8 {
            self.size = (self.size * 5).min(PAGE);
        }
        let items = items.unwrap_or_default();
        self.listed += items.len().max(10);
        if self.api.link().is_some() && self.listed > MOST_LISTED_REMOTELY {
            return Err(ApiError::Limit(format!("a list is longer than the limit of {MOST_LISTED_REMOTELY} objects")));
        }
        Ok(items)
    }
}

/// A list's item, with the kind that the server leaves out of it.
fn listed(selection: &Selection, item: &RawValue) -> Value {
    let mut object = json::read_object(item.get().as_bytes());
    if let Some(object) = object.as_object_mut() {
        object.insert("apiVersion".into(), selection.kind.api_version().into());
        object.insert("kind".into(), selection.kind.name.as_str().into());
    }
    object
}

async fn held(selection: &Selection, items: Vec<&RawValue>) -> Result<Vec<Value>, ApiError> {
    let weight = items.iter().map(|item| json::weight(item.get().as_bytes())).sum();
    in_time(Arena::current().hold(weight)).await?;
    Ok(items.into_iter().map(|item| listed(selection, item)).collect())
}

async fn object_of(answer: &[u8]) -> Result<Value, ApiError> {
    if answer.len() >= json::SMALL {
        in_time(Arena::current().hold_answer(json::weight(answer))).await?;
    }
    let object = Some(json::read_object(answer)).filter(Value::is_object);
    object.ok_or_else(|| ApiError::Unanswered("the answer is no object".into()))
}

/// The caller may hold a lock that others wait for, so its wait for memory has a deadline.
pub(super) async fn in_time(waiting: impl Future<Output = Result<(), memory::Error>>) -> Result<(), ApiError> {
    let no_room = |_| ApiError::Unanswered("there was no room for it in the memory budget".into());
    Ok(tokio::time::timeout(TIME_LIMIT, waiting).await.map_err(no_room)??)
}

fn absent_as_none(answer: Result<Value, ApiError>) -> Result<Option<Value>, ApiError> {
    match answer {
        Err(error) if error.is_absent() => Ok(None),
        other => other.map(Some),
    }
}

/// The message leaves out what the parser quotes of the answer, which may be a secret.
pub(super) fn unreadable(error: serde_json::Error) -> ApiError {
    ApiError::Unanswered(format!("unreadable answer ({:?})", error.classify()))
}
