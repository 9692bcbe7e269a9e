use std::sync::atomic::{AtomicUsize, Ordering};

use futures::future::join_all;
use tokio::sync::Notify;

use super::fake::Fake;
use super::server::{header, reply};
use super::*;
use crate::source::Subscription;
use crate::source::samples::archive;

pub const SECOND: Duration = Duration::from_secs(1);
/// Only a test that would hang reaches it.
const PATIENCE: Duration = Duration::from_secs(100);
const PAGE: &str = "<html>canary</html>";

/// Asks once, and then only when it is woken, as a release does.
pub struct Subscriber {
    subscription: Subscription,
    woken: Arc<(AtomicUsize, Notify)>,
}

impl Subscriber {
    pub fn new(remote: &Remote, source: &Repository, wanted: &Wanted) -> Self {
        let woken = Arc::<(AtomicUsize, Notify)>::default();
        let shared = Arc::clone(&woken);
        let wake = move || {
            shared.0.fetch_add(1, Ordering::SeqCst);
            shared.1.notify_one();
        };
        Self { subscription: remote.subscribe(source, wanted, Arc::new(wake)).unwrap(), woken }
    }

    pub fn to_web(remote: &Remote, url: &str, interval: Duration, version: &str) -> Self {
        Self::new(remote, &repository(url, interval, &[]), &wanted("web", version))
    }

    pub fn wakes(&self) -> usize {
        self.woken.0.load(Ordering::SeqCst)
    }

    pub fn now(&self) -> Option<String> {
        self.subscription.answer().map(outcome)
    }

    pub async fn expect(&self, expected: &str) {
        while self.now().as_deref() != Some(expected) {
            let woken = tokio::time::timeout(PATIENCE, self.woken.1.notified()).await;
            assert!(woken.is_ok(), "expected {expected}, and have {:?}", self.subscription.answer().map(outcome));
        }
    }

    fn message(&self) -> String {
        self.subscription.answer().unwrap().unwrap_err().to_string()
    }
}

/// Waits until the server has answered `count` requests that hold `part`, and returns all that it has answered.
pub async fn requests(fake: &Fake, part: &str, count: usize) -> Vec<String> {
    let (mut answered, began) = (fake.server.answered(), Instant::now());
    while answered.iter().filter(|line| line.contains(part)).count() < count {
        assert!(began.elapsed() < PATIENCE, "expected {count} of {part}, and have {answered:?}");
        tokio::time::sleep(Duration::from_millis(10)).await;
        answered.extend(fake.server.answered());
    }
    answered
}

#[tokio::test]
async fn a_thousand_subscriptions_cost_one_conditional_request_per_shortest_interval() {
    let (fake, remote, began) = (Fake::with(&["1.0.0"]), Remote::new(vec![]), Instant::now());
    let interval = |number| if number == 500 { Duration::ZERO } else { HOUR };
    let subscribe =
        |number: usize| Subscriber::to_web(&remote, &fake.server.url, interval(number), ["", "1.x"][number % 2]);
    let all: Vec<_> = (0..1000).map(subscribe).collect();
    join_all(all.iter().map(|it| it.expect("1.0.0 first"))).await;
    let answered = requests(&fake, "304", 2).await;
    assert_eq!(answered[..2], ["/index.yaml 200", "/web-1.0.0.tgz 200"]);
    assert!(answered[2..].iter().all(|line| line == "/index.yaml 304"), "{answered:?}");
    assert!(answered.len() as u64 - 2 <= began.elapsed().as_secs(), "{answered:?}");
    assert!(all.iter().all(|it| it.wakes() == 1));
    assert!(size_of::<Subscription>() <= 128);
}

#[tokio::test]
async fn only_those_whose_answer_changes_are_woken() {
    for kind in 0..2 {
        let (fake, remote) = (Fake::with(&["1.0.0"]), Remote::new(vec![]));
        let [exact, range, missing] =
            ["1.0.0", "1.x", "1.1.0"].map(|version| Subscriber::to_web(&remote, &fake.urls()[kind], SECOND, version));
        join_all([exact.expect("1.0.0 first"), range.expect("1.0.0 first"), missing.expect("ChartNotFound")]).await;
        fake.publish("other", "1.0.0", "first");
        fake.publish("web", "1.1.0", "new");
        join_all([range.expect("1.1.0 new"), missing.expect("1.1.0 new")]).await;
        assert_eq!([exact.wakes(), range.wakes(), missing.wakes()], [1, 2, 2]);
        fake.publish("web", "1.0.0", "replaced");
        exact.expect("1.0.0 replaced").await;
        assert_eq!(range.wakes(), 2);
    }
}

#[tokio::test]
async fn dropping_the_last_subscription_ends_its_tasks() {
    let (fake, remote) = (Fake::with(&["1.0.0"]), Remote::new(vec![]));
    let source = repository(&fake.server.url, SECOND, &[]);
    let [first, second] = [(); 2].map(|()| Subscriber::new(&remote, &source, &wanted("web", "")));
    let is_for = |source: &Repository, version| first.subscription.is_for(source, &wanted("web", version));
    assert!(is_for(&source, "") && !is_for(&source, "1.x"));
    for (url, interval, keys) in
        [(&source.url, HOUR, &[][..]), (&source.url, SECOND, &LOGIN), (&fake.urls()[1], SECOND, &[])]
    {
        assert!(!is_for(&repository(url, interval, keys), ""));
    }
    drop(first);
    second.expect("1.0.0 first").await;
    requests(&fake, "304", 1).await;
    drop(second);
    let began = Instant::now();
    while tokio::runtime::Handle::current().metrics().num_alive_tasks() > 0 {
        assert!(began.elapsed() < PATIENCE);
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

#[tokio::test]
async fn a_burst_that_the_last_index_does_not_satisfy_shares_an_early_poll() {
    let (fake, remote) = (Fake::with(&["1.0.0"]), Remote::new(vec![]));
    let subscribe = |version: &str| Subscriber::to_web(&remote, &fake.server.url, HOUR, version);
    let first = subscribe("1.x");
    first.expect("1.0.0 first").await;
    fake.server.answered();
    subscribe("1.0.0").expect("1.0.0 first").await;
    assert!(fake.server.answered().is_empty());

    fake.publish("web", "1.1.0", "new");
    let (found, missing) = (subscribe("1.1.0"), Vec::from_iter((0..200).map(|it| subscribe(&format!("2.{it}.0")))));
    join_all(missing.iter().map(|it| it.expect("ChartNotFound"))).await;
    join_all([found.expect("1.1.0 new"), first.expect("1.1.0 new")]).await;
    assert_eq!(fake.server.answered(), ["/index.yaml 200", "/web-1.1.0.tgz 200"]);
}

#[tokio::test]
async fn an_archive_that_was_replaced_since_the_last_poll_is_no_mismatch() {
    let (fake, remote) = (Fake::with(&["1.0.0", "2.0.0"]), Remote::new(vec![]));
    let newest = Subscriber::to_web(&remote, &fake.server.url, HOUR, "");
    newest.expect("2.0.0 first").await;
    fake.publish("web", "1.0.0", "replaced");
    let older = Subscriber::to_web(&remote, &fake.server.url, HOUR, "1.0.0");
    older.expect("1.0.0 replaced").await;
    assert_eq!(older.wakes(), 1);
}

#[tokio::test]
async fn nonsense_is_an_outage_in_which_the_last_answer_stands() {
    let faults = [
        (0, "index", 503, "", "answers 503"),
        (0, "index", 404, PAGE, "answers 404"),
        (0, "index", 200, PAGE, "it is a web page"),
        (0, "index", 200, "", "no apiVersion"),
        (0, "index", 200, r#"{"apiVersion": "v1", "kind": "Status"}"#, "no entries"),
        (0, "tgz", 200, PAGE, "gives a web page"),
        (0, "tgz", 404, PAGE, "answers 404"),
        (1, "tags", 404, PAGE, "answers 404"),
        (1, "tags", 200, PAGE, "does not answer as a registry"),
        (1, "tags", 200, "{}", "does not answer as a registry"),
        (1, "manifests", 200, "{}", "does not answer as a registry"),
        (1, "manifests", 404, PAGE, "answers 404"),
        (1, "blobs", 200, PAGE, "gives a web page"),
    ];
    join_all(faults.map(async |(kind, part, status, body, cause)| {
        let (fake, remote, restarted) = (Fake::with(&["1.0.0"]), Remote::new(vec![]), Remote::new(vec![]));
        let url = &fake.urls()[kind];
        let healthy = Subscriber::to_web(&remote, url, SECOND, "");
        healthy.expect("1.0.0 first").await;
        fake.fail(part, status, body);
        fake.publish("web", "1.1.0", "new");
        fake.server.answered();
        requests(&fake, part, 3).await;
        assert_eq!((healthy.now().unwrap().as_str(), healthy.wakes()), ("1.0.0 first", 1), "{part} {cause}");

        let new = Subscriber::to_web(&restarted, url, HOUR, "");
        new.expect("SourceUnavailable").await;
        assert!(new.message().contains(cause) && !new.message().contains("canary"), "{}", new.message());
        fake.mend();
        join_all([healthy.expect("1.1.0 new"), new.expect("1.1.0 new")]).await;
        assert_eq!(new.wakes(), 2);
    }))
    .await;
}

#[tokio::test]
async fn a_token_service_s_nonsense_is_an_outage() {
    for (status, body) in [(404, PAGE), (200, PAGE), (200, "{}")] {
        let fake = Fake::with(&["1.0.0"]);
        fake.intercept(move |request| match request.uri().path() {
            "/token" => reply(status, &[], body),
            _ => reply(401, &[("www-authenticate", "Bearer realm=\"/token\"")], ""),
        });
        assert_eq!(web(&Remote::new(vec![]), &repository(&fake.urls()[1], HOUR, &[]), "").await, "SourceUnavailable");
    }
}

#[tokio::test]
async fn a_token_is_kept_between_polls_and_renewed_when_it_expires() {
    let (fake, remote) = (Fake::with(&["1.0.0"]), Remote::new(vec![]));
    let accept = |token: &'static str| {
        fake.intercept(move |request| match header(request, "authorization") {
            _ if request.uri().path() == "/token" => reply(200, &[], format!(r#"{{"token": "{token}"}}"#)),
            "" => reply(401, &[("www-authenticate", "Bearer realm=\"/token\"")], ""),
            given => reply(403, &[], "").filter(|_| !given.ends_with(token)),
        });
    };
    accept("one");
    let subscriber = Subscriber::to_web(&remote, &fake.urls()[1], SECOND, "1.0.0");
    subscriber.expect("1.0.0 first").await;
    let answered = requests(&fake, "manifests/1.0.0 200", 3).await;
    assert_eq!(answered.iter().filter(|line| line.starts_with("/token")).count(), 1, "{answered:?}");
    accept("two");
    fake.publish("web", "1.0.0", "replaced");
    subscriber.expect("1.0.0 replaced").await;
    assert_eq!(subscriber.wakes(), 2);
}

#[tokio::test]
async fn a_trickle_and_an_endless_chain_of_pages_end_at_the_deadline() {
    let remote = Remote::with_limits(&[], CACHE_BYTES, SECOND);
    let fake = Fake::with(&["1.0.0"]);
    fake.intercept(|request| match request.uri().path() {
        "/index.yaml" => reply(200, &[("trickle", ""), ("content-length", "9999999")], ""),
        _ => {
            std::thread::sleep(Duration::from_millis(20));
            reply(200, &[("link", "<list>; rel=\"next\"")], r#"{"tags": []}"#)
        }
    });
    for url in fake.urls() {
        let subscriber = Subscriber::to_web(&remote, &url, HOUR, "");
        subscriber.expect("SourceUnavailable").await;
        assert!(subscriber.message().ends_with("no answer in time"), "{}", subscriber.message());
    }
}

#[tokio::test]
async fn a_slow_download_or_poll_delays_nothing_else() {
    let (fake, remote) = (Fake::with(&["1.0.0", "2.0.0", "3.0.0"]), Remote::with_limits(&[], CACHE_BYTES, HOUR));
    let trickle = |part: &'static str| {
        fake.intercept(move |request| {
            reply(200, &[("trickle", ""), ("content-length", "9999999")], "").filter(|_| request.uri().path() == part)
        });
    };
    let subscribe = |version| Subscriber::to_web(&remote, &fake.server.url, SECOND, version);
    trickle("/web-1.0.0.tgz");
    let slow = subscribe("1.x");
    requests(&fake, "tgz", 1).await;
    subscribe("2.x").expect("2.0.0 first").await;
    assert_eq!(slow.now(), None);
    fake.publish("web", "1.1.0", "new");
    slow.expect("1.1.0 new").await;

    trickle("/index.yaml");
    fake.server.answered();
    requests(&fake, "/index.yaml 200", 1).await;
    subscribe("3.x").expect("3.0.0 first").await;
    Subscriber::to_web(&remote, &fake.urls()[1], HOUR, "").expect("3.0.0 first").await;
}

#[tokio::test]
async fn credentials_are_not_shared_and_a_refusal_withdraws_the_answer() {
    join_all([0, 1].map(async |kind| {
        let (fake, remote) = (Fake::with(&["1.0.0"]), Remote::new(vec![]));
        fake.intercept(|request| reply(401, &[], "").filter(|_| header(request, "authorization") != BASIC));
        let source = repository(&fake.urls()[kind], SECOND, &LOGIN);
        let member = Subscriber::new(&remote, &source, &wanted("web", ""));
        member.expect("1.0.0 first").await;
        let stranger = Subscriber::to_web(&remote, &source.url, HOUR, "");
        stranger.expect("SourceUnauthorized").await;
        assert_eq!(stranger.wakes(), 1);

        fake.fail("/", 403, "");
        member.expect("SourceUnauthorized").await;
        fake.fail("/", 503, "");
        let late = Subscriber::new(&remote, &source, &wanted("web", "1.x"));
        join_all([member.expect("SourceUnavailable"), late.expect("SourceUnavailable")]).await;
        assert_eq!(web(&remote, &Repository { interval: HOUR, ..source }, "").await, "SourceUnavailable");
    }))
    .await;
}

#[tokio::test]
async fn a_cache_with_no_room_serves_everyone_and_then_rests() {
    let versions = Vec::from_iter((0..8).map(|minor| format!("1.{minor}.0")));
    let fake = Fake::with(&Vec::from_iter(versions.iter().map(String::as_str)));
    let remote = Remote::with_capacity(vec![], 0);
    let all = Vec::from_iter(versions.iter().map(|it| (Subscriber::to_web(&remote, &fake.server.url, SECOND, it), it)));
    for _ in 0..2 {
        join_all(all.iter().map(async |(subscriber, version)| subscriber.expect(&format!("{version} first")).await))
            .await;
    }
    let wakes = || Vec::from_iter(all.iter().map(|(subscriber, _)| subscriber.wakes()));
    requests(&fake, "index", 1).await;
    let before = wakes();
    assert!(requests(&fake, "index", 2).await.iter().all(|line| line == "/index.yaml 304"));
    assert_eq!(wakes(), before);
    assert!(all.iter().filter(|(subscriber, _)| subscriber.now().is_some()).count() <= 1);
}

#[tokio::test]
async fn a_chart_that_was_asked_for_outlasts_the_cache_until_it_is_collected() {
    let (fake, remote) = (Fake::with(&["1.0.0", "2.0.0"]), Remote::with_capacity(vec![], 0));
    let slow = Subscriber::to_web(&remote, &fake.server.url, HOUR, "1.0.0");
    assert_eq!(slow.now(), None);
    slow.woken.1.notified().await;
    assert_eq!(web(&remote, &repository(&fake.server.url, HOUR, &[]), "2.0.0").await, "2.0.0 first");
    assert_eq!(slow.now().unwrap(), "1.0.0 first");
}

#[tokio::test]
async fn an_archive_without_a_digest_is_downloaded_again_only_when_the_index_changes() {
    let (fake, remote) = (Fake::with(&["1.0.0"]), Remote::new(vec![]));
    let index = "apiVersion: v1\nentries: {web: [{version: 1.0.0, urls: [web-1.0.0.tgz]}]}\n";
    fake.put("/index.yaml", index);
    let subscriber = Subscriber::to_web(&remote, &fake.server.url, SECOND, "");
    assert_eq!(requests(&fake, "304", 2).await.iter().filter(|line| line.contains("tgz")).count(), 1);
    fake.put("/web-1.0.0.tgz", archive("web", "1.0.0", "replaced"));
    fake.put("/index.yaml", format!("{index}generated: later\n"));
    subscriber.expect("1.0.0 replaced").await;
}
