//! Who gets in, and what never gets out.

use super::*;

#[test]
fn a_request_needs_the_token_the_own_host_and_the_own_origin() {
    let (t, _operator) = start();
    let web = install(&t, "web", json!({}));
    let (ui, read_only) = (Ui::of(&t, None, ""), Ui::of(&t, None, "--read-only"));
    eventually("the list", || [&ui, &read_only].iter().all(|ui| ui.address.get("/").contains(">web</a>")));
    let send = |request: reqwest::RequestBuilder| block_on(request.send()).unwrap();
    let Address { origin, token } = &ui.address;
    for path in ["/", "/plans", "/events", "/page.js", "/?token=", &format!("/?token={}", &token[1..])] {
        assert_eq!(send(loopback_client().get(format!("{origin}{path}"))).status(), 403, "{path}");
    }
    let home = || loopback_client().get(ui.address.url("/"));
    assert_eq!(send(home().header("host", origin.replace("http://127.0.0.1", "example.com"))).status(), 403);
    assert_eq!(send(home().header("origin", "http://example.com")).status(), 403);
    let policy = send(home()).headers()["content-security-policy"].to_str().unwrap().to_owned();
    assert!(policy.starts_with("default-src 'none'; script-src 'self';") && !policy.contains("unsafe"), "{policy}");

    let suspend = |ui: &Ui, origin: Option<&str>| {
        let request =
            loopback_client().post(ui.address.url(&format!("/suspension?{}", target(&t, "web")))).body("suspend=true");
        let request = origin.into_iter().fold(request, |request, origin| request.header("origin", origin));
        send(request.header("content-type", "application/x-www-form-urlencoded")).status()
    };
    for other in [None, Some("null"), Some("http://127.0.0.1:1")] {
        assert_eq!(suspend(&ui, other), 403);
    }
    assert_eq!(suspend(&read_only, Some(&read_only.address.origin)), 403);
    assert_eq!(web.field("/metadata/generation"), 1);
    assert_eq!(suspend(&ui, Some(origin)), 303);
    assert_eq!(web.field("/spec/suspend"), true);
    assert_contains(&t.evenkeel("ui --addr 0.0.0.0:0").failure(), "loopback only");
}
