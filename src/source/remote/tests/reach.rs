//! What an untrusted namespace can't reach.

use super::fake::Fake;
use super::server::reply;
use super::*;
use crate::addresses::{Reach, Refusal};
use crate::source::remote::repository::Source;
use crate::source::remote::transport::Transport;

#[tokio::test]
async fn a_tenant_gets_nothing_from_loopback_unless_it_is_listed_whatever_the_cache_holds() {
    let fake = Fake::with(&["1.0.0"]);
    for url in fake.urls() {
        let remote = Remote::new(vec![]);
        assert_eq!(web(&remote, &repository(&url, HOUR, &[]), "").await, "1.0.0 first");
        fake.server.answered();
        let untrusted = |url: &str| Repository { trust: Trust::Untrusted, ..repository(url, HOUR, &[]) };
        for host in ["127.0.0.1", "localhost", "127.1", "0.0.0.0", "[::ffff:127.0.0.1]"] {
            let source = untrusted(&url.replace("127.0.0.1", host));
            assert_eq!(web(&remote, &source, "").await, "RepositoryNotAllowed", "{source:?}");
        }
        assert_eq!(fake.server.answered(), [""; 0]);
        assert_eq!(web(&Remote::new(vec![url.clone()]), &untrusted(&url), "").await, "1.0.0 first");
    }
}

/// A redirect, an index's entry and a token service are all asked through the transport of the source that named them.
#[tokio::test]
async fn a_source_cannot_lead_on_to_loopback() {
    let (first, second) = (Fake::with(&[]), Fake::with(&["1.0.0"]));
    let named = format!("{}/index.yaml", second.server.url);
    let location = named.clone();
    first.intercept(move |request| reply(302, &[("location", &location)], "").filter(|_| request.uri() == "/away"));
    let home: url::Url = first.server.url.parse().unwrap();
    let source = Source { url: home.clone(), chart: None, credentials: Credentials::default(), reach: Reach::Anywhere };
    let mut transport = Transport::new(Remote::new(vec![]).network, &source, &home);

    // An origin is judged when it is first asked. From then on, the first server stands for one that isn't local.
    transport.get(&home, http::HeaderMap::new(), None).await.unwrap();
    transport.reach = Reach::NothingLocal;
    for url in [home.join("away").unwrap(), named.parse().unwrap()] {
        let refused = transport.get(&url, http::HeaderMap::new(), None).await.unwrap_err();
        assert!(matches!(refused, Error::NotAllowed(Refusal::Local(_))), "{refused}");
    }
    assert_eq!(first.server.answered().last().unwrap(), "/away 302");
    assert_eq!(second.server.answered(), [""; 0]);
}
