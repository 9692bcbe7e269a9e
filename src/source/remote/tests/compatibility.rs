//! What Helm and the OCI distribution specification ask of a client, where no real server here can be made to show it.

use futures::future::join_all;
use serde_json::json;

use super::fake::{CHART_LAYER, Fake};
use super::polling::{SECOND, Subscriber, requests};
use super::server::{Server, reply};
use super::*;
use crate::source::samples::archive;
use crate::source::wanted::digest_of;

async fn fetch_anew(url: &str, version: &str) -> String {
    web(&Remote::new(vec![]), &repository(url, HOUR, &[]), version).await
}

#[tokio::test]
async fn a_chart_s_own_version_must_fit_the_range() {
    let fake = Fake::with(&["1.4.0"]);
    fake.publish_as("web", "1.5.0", archive("web", "0.0.1-dev", "stray"));
    fake.publish_as("web", "1.3.0", archive("web", "v1.3.0+7", "built"));
    for url in fake.urls() {
        for (version, expected) in
            [("", "ChartInvalid"), ("1.x", "ChartInvalid"), ("1.5.0", "ChartInvalid"), ("1.3.0", "v1.3.0+7 built")]
        {
            assert_eq!(fetch_anew(&url, version).await, expected, "{url} {version}");
        }
    }
}

#[tokio::test]
async fn a_tag_at_rest_costs_a_head_request_whatever_the_cache_holds() {
    let cases = [("1.0.0", "1.0.0"), ("1.0.0", "1.x"), ("v1.0.0", "1.0.0")];
    let cases = cases.into_iter().flat_map(|case| [(case, 0), (case, CACHE_BYTES)]);
    join_all(cases.map(async |((tag, version), capacity)| {
        let (fake, remote) = (Fake::with(&[tag]), Remote::with_capacity(vec![], capacity));
        let subscriber = Subscriber::to_web(&remote, &fake.urls()[1], SECOND, version);
        subscriber.expect(&format!("{tag} first")).await;
        fake.server.answered();
        let answered = requests(&fake, "manifests", 2).await;
        let is_cheap = |line: &String| line.starts_with("HEAD ") || (version == "1.x" && line.contains("tags"));
        assert!(answered.iter().all(is_cheap), "{version} {answered:?}");
        fake.publish("web", tag, "replaced");
        subscriber.expect(&format!("{tag} replaced")).await;
    }))
    .await;
}

#[tokio::test]
async fn a_registry_whose_head_says_nothing_is_asked_with_get() {
    join_all([200, 403, 404, 405].map(async |status| {
        let (fake, remote) = (Fake::with(&["1.0.0"]), Remote::new(vec![]));
        fake.intercept(move |request| reply(status, &[], "").filter(|_| request.method() == "HEAD"));
        let source = repository(&fake.urls()[1], Duration::ZERO, &[]);
        assert_eq!(web(&remote, &source, "1.0.0").await, "1.0.0 first");
        fake.publish("web", "1.0.0", "replaced");
        assert_eq!(web(&remote, &source, "1.0.0").await, "1.0.0 replaced");
        assert!(fake.server.answered().iter().any(|line| line.starts_with("HEAD ")));
    }))
    .await;
}

#[tokio::test]
async fn a_digest_at_rest_costs_nothing_until_its_credentials_are_refused() {
    let (fake, remote) = (Fake::with(&["1.0.0", "2.0.0"]), Remote::new(vec![]));
    let source = repository(&fake.urls()[1], SECOND, &[]);
    let digest = Some(digest_of(&archive("web", "1.0.0", "first")));
    let pin = |version| Subscriber::new(&remote, &source, &Wanted { digest: digest.clone(), ..wanted("web", version) });
    let pins = ["", "1.0.0"].map(pin);
    // This one shows when polls are made.
    let other = Subscriber::new(&remote, &source, &wanted("web", "2.0.0"));
    join_all([pins[0].expect("1.0.0 first"), pins[1].expect("1.0.0 first"), other.expect("2.0.0 first")]).await;
    fake.server.answered();
    let answered = requests(&fake, "2.0.0", 2).await;
    assert!(answered.iter().all(|line| line == "HEAD /v2/web/manifests/2.0.0 200"), "{answered:?}");

    fake.fail("/", 401, "");
    join_all(pins.iter().map(|pin| pin.expect("SourceUnauthorized"))).await;
}

#[tokio::test]
async fn a_digest_needs_no_tag_and_must_name_what_comes() {
    let fake = Fake::with(&["1.0.0"]);
    let (source, digest) = (repository(&fake.urls()[1], HOUR, &[]), digest_of(&archive("web", "1.0.0", "first")));
    fake.put("/v2/web/tags/list", r#"{"tags": null}"#);
    fake.fail("manifests/1.0.0", 404, "");
    assert_eq!(pinned(&Remote::new(vec![]), &source, "1.0.0", &digest).await, "1.0.0 first");

    let other = digest_of(b"another manifest");
    let manifest = json!({"layers": [{"mediaType": CHART_LAYER, "digest": digest}]});
    fake.put(&format!("/v2/web/manifests/{other}"), manifest.to_string());
    fake.put("/v2/web/manifests/1.0.0", json!({"manifests": [{"digest": other}]}).to_string());
    fake.mend();
    assert_eq!(pinned(&Remote::new(vec![]), &source, "", &other).await, "DigestMismatch");
    assert_eq!(fetch_anew(&source.url, "1.0.0").await, "DigestMismatch");
}

#[tokio::test]
async fn of_several_charts_in_an_image_index_the_one_of_that_name_is_taken() {
    let fake = Fake::with(&["1.0.0"]);
    let entries = ["other", "web"].map(|name| {
        let layer = json!({"mediaType": CHART_LAYER, "digest": digest_of(&archive(name, "1.0.0", "first"))});
        let manifest = json!({"layers": [layer], "annotations": {"org.opencontainers.image.title": name}}).to_string();
        let digest = digest_of(manifest.as_bytes());
        fake.put(&format!("/v2/web/manifests/{digest}"), manifest);
        json!({"digest": digest})
    });
    fake.put("/v2/web/manifests/1.0.0", json!({"manifests": entries}).to_string());
    assert_eq!(fetch_anew(&fake.urls()[1], "").await, "1.0.0 first");
}

#[tokio::test]
async fn retry_after_is_obeyed_for_that_host() {
    let date = jiff::Timestamp::now() + HOUR;
    let date = date.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string();
    for (status, retry_after, is_for_host) in [(429, "3600", true), (429, &date, true), (503, "3600", false)] {
        let (fake, other, remote) = (Fake::with(&["1.0.0"]), Fake::with(&["1.0.0"]), Remote::new(vec![]));
        let [source, registry] = fake.urls().map(|url| repository(&url, Duration::ZERO, &[]));
        assert_eq!(web(&remote, &source, "").await, "1.0.0 first");
        let refusal = reply(status, &[("retry-after", retry_after)], "");
        fake.intercept(move |_| refusal.clone());
        fake.server.answered();
        assert_eq!(web(&remote, &source, "").await, "1.0.0 first");
        fake.mend();
        assert_eq!(
            [web(&remote, &source, "").await, web(&remote, &source, "2").await],
            ["1.0.0 first", "SourceUnavailable"]
        );
        assert_eq!(fake.server.answered(), [format!("/index.yaml {status}")]);
        assert_eq!(web(&remote, &registry, "").await, if is_for_host { "SourceUnavailable" } else { "1.0.0 first" });
        assert_eq!(web(&remote, &repository(&other.server.url, HOUR, &[]), "").await, "1.0.0 first");
    }
}

#[tokio::test]
async fn polling_goes_on_after_a_pause() {
    let (fake, remote, began) = (Fake::with(&["1.0.0"]), Remote::new(vec![]), Instant::now());
    fake.intercept(|_| reply(429, &[("retry-after", "2")], ""));
    let subscriber = Subscriber::to_web(&remote, &fake.server.url, HOUR, "");
    subscriber.expect("SourceUnavailable").await;
    fake.mend();
    subscriber.expect("1.0.0 first").await;
    assert!(began.elapsed() >= 2 * SECOND);
    assert_eq!(subscriber.wakes(), 2);
}

#[tokio::test]
async fn an_identity_token_follows_no_redirect_to_another_host() {
    let (fake, elsewhere) = (Fake::with(&["1.0.0"]), Server::start(None, |_| reply(200, &[], "")));
    let location = elsewhere.url.clone();
    fake.intercept(move |request| match request.uri().path() {
        "/token" => reply(307, &[("location", &location)], ""),
        _ => reply(401, &[("www-authenticate", "Bearer realm=\"/token\"")], ""),
    });
    let config = json!({"auths": {&fake.server.url: {"identitytoken": "canary"}}}).to_string();
    let source = repository(&fake.urls()[1], HOUR, &[(".dockerconfigjson", &config)]);
    assert_eq!(web(&Remote::new(vec![]), &source, "").await, "SourceUnavailable");
    assert!(fake.server.answered().contains(&"POST /token 307".into()));
    assert!(elsewhere.answered().is_empty());
}
