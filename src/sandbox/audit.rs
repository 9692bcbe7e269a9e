//! What each user asked of the API server, by the server's own account.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::credentials::ADMIN;
use super::{Context, Error};

/// The one request of the administrator's that is logged.
const MARK_PATH: &str = "/livez/ping";

pub(super) fn policy() -> String {
    let rules = json!([
        {"level": "Metadata", "users": [ADMIN], "nonResourceURLs": [MARK_PATH]},
        {"level": "None", "users": [ADMIN, "system:apiserver"]},
        {"level": "Metadata"},
    ]);
    json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": rules})
        .to_string()
}

/// A moment in the audit log. The default is its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mark(u64);

/// One request that the API server answered, or one watch that it began.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// `get`, `list`, `watch`, `create`, `update`, `patch`, `delete` or `deletecollection`.
    pub verb: String,
    /// Such as `secrets` or `deployments/status`. Empty for discovery.
    pub resource: String,
    pub namespace: String,
    pub name: String,
    pub uri: String,
    pub code: u16,
    pub impersonated: Option<String>,
}

impl Request {
    /// Whether it tried to change something that is stored, successfully or not. Leases and dry runs don't count.
    pub fn is_write(&self) -> bool {
        let is_review =
            self.uri.starts_with("/apis/authorization.k8s.io/") || self.uri.starts_with("/apis/authentication.k8s.io/");
        matches!(&*self.verb, "create" | "update" | "patch" | "delete" | "deletecollection")
            && self.resource != "leases"
            && !self.uri.contains("dryRun=")
            && !is_review
    }

    /// Whether it is a `get` or a `list` of any objects but Leases. Discovery doesn't count, because it is repeated for some
    /// seconds after a start, and after anyone's change to a CRD.
    pub fn is_read(&self) -> bool {
        matches!(&*self.verb, "get" | "list") && !["", "leases"].contains(&&*self.resource)
    }

    fn from_event(event: &Value) -> Self {
        let text = |pointer| event.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
        let resource = [text("/objectRef/resource"), text("/objectRef/subresource")];
        Self {
            verb: text("/verb").unwrap_or_default(),
            resource: resource.into_iter().flatten().collect::<Vec<_>>().join("/"),
            namespace: text("/objectRef/namespace").unwrap_or_default(),
            name: text("/objectRef/name").unwrap_or_default(),
            uri: text("/requestURI").unwrap_or_default(),
            code: event["responseStatus"]["code"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or_default(),
            impersonated: text("/impersonatedUser/username"),
        }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} -> {}", self.verb, self.uri, self.code)?;
        self.impersonated.as_ref().map_or(Ok(()), |user| write!(f, " as {user}"))
    }
}

/// A reader of one control plane's audit log. It needs the API server to be up.
#[derive(Clone)]
pub struct Audit {
    log: PathBuf,
    admin: kube::Client,
}

impl Audit {
    pub(super) fn new(log: PathBuf, admin: kube::Client) -> Self {
        Self { log, admin }
    }

    /// The present moment. The server logs a request after answering it, so this makes one and waits for its entry.
    pub async fn mark(&self) -> Result<Mark, Error> {
        static MARKS: AtomicU64 = AtomicU64::new(0);
        let uri = format!("{MARK_PATH}?mark={}.", MARKS.fetch_add(1, Ordering::Relaxed));
        let start = Mark(self.log.metadata().context("cannot read the audit log")?.len());
        let request = http::Request::get(&uri).body(vec![]).context("cannot mark the audit log")?;
        self.admin.request_text(request).await.context("cannot mark the audit log")?;
        let deadline = Instant::now() + Duration::from_secs(60);
        while Instant::now() < deadline {
            if let Some((end, _)) = self.lines_with(&uri, start).context("cannot read the audit log")?.first() {
                return Ok(*end);
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Err(Error::new("the API server does not write its audit log"))
    }

    /// The requests that `user` has made since `mark`, under its own name or another's, oldest first.
    pub async fn requests_since(&self, mark: Mark, user: &str) -> Result<Vec<Request>, Error> {
        self.mark().await?;
        let mut requests = Vec::new();
        for (_, line) in self.lines_with(&json!(user).to_string(), mark).context("cannot read the audit log")? {
            let event: Value = serde_json::from_str(&line).context("cannot read the audit log")?;
            let counted_stage = if event["verb"] == "watch" { "ResponseStarted" } else { "ResponseComplete" };
            if event["user"]["username"] == user && event["stage"] == counted_stage {
                requests.push(Request::from_event(&event));
            }
        }
        Ok(requests)
    }

    /// The finished lines after `start` that contain `text`, each with the moment after it.
    fn lines_with(&self, text: &str, start: Mark) -> io::Result<Vec<(Mark, String)>> {
        let mut reader = BufReader::new(File::open(&self.log)?);
        let mut offset = reader.seek(SeekFrom::Start(start.0))?;
        let (mut line, mut found) = (Vec::new(), Vec::new());
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            offset += line.len() as u64;
            let entry = String::from_utf8_lossy(&line);
            if entry.contains(text) {
                found.push((Mark(offset), entry.into_owned()));
            }
            line.clear();
        }
        Ok(found)
    }
}
