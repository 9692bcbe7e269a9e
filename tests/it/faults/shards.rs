//! `--shard`: several leaders at once, and never two for one release.

use super::{paint, web};
use crate::support::*;

const HANDOVER: &str = "taking the release over from another shard";

fn move_to(release: &Object, shard: Option<&str>) {
    release.patch(json!({"metadata": {"labels": {"evenkeel.dev/shard": shard}}}));
}

#[test]
fn a_resource_moves_between_shards_with_no_revision_and_never_has_two_writers() {
    let t = Scenario::new();
    let (web, settings) = (web(&t), t.object("ConfigMap", "web"));
    move_to(&web, Some("east"));
    // A shard that takes a release over first waits for as long as a Lease lasts.
    let launch = || t.operator().flag("--lease-duration", "10s");
    let (east, plain) = (launch().flag("--shard", "east").proxied().start(), launch().start());
    web.wait_revision(1);
    let holder = |lease| t.object("Lease", lease).wait_exists()["spec"]["holderIdentity"].clone();
    assert_ne!(holder("evenkeel-east"), holder("evenkeel"));
    plain.assert_no_writes_since(Mark::default());

    // The old shard doesn't hear that the resource has left it, and goes on watching the release's objects.
    let mark = east.settle();
    east.proxy().drop_events(|event| event.contains("ChartRelease"));
    move_to(&web, None);
    plain.wait_log(HANDOVER);
    settings.patch(json!({"data": {"colour": "mud"}}));
    settings.wait_field("/data/colour", "blue");
    assert_eq!(t.revisions("web"), ["1 deployed"]);
    paint(&web, "red");
    web.wait_revision(2);
    east.assert_no_writes_since(mark);

    let mark = plain.settle();
    east.proxy().drop_events(|_| false);
    move_to(&web, Some("east"));
    east.wait_log(HANDOVER);
    paint(&web, "green");
    web.wait_revision(3);
    plain.assert_no_writes_since(mark);
}
