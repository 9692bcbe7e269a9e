//! No text in the annotation `evenkeel.dev/policy` causes a panic, or keeps a resource from naming its release. A resource
//! that named none could not be deleted.
#![no_main]

use std::sync::LazyLock;

use evenkeel::fuzzing::Kinds;
use serde_json::json;

static KINDS: LazyLock<Kinds> = LazyLock::new(Kinds::all_built_in);

libfuzzer_sys::fuzz_target!(|text: &str| {
    let chart = json!({"chartRef": {"kind": "HelmChart", "name": "web"}, "interval": "1m"});
    for (api_version, kind, spec) in [
        ("helm.toolkit.fluxcd.io/v2", "HelmRelease", chart),
        ("sailoperator.io/v1", "IstioCNI", json!({"namespace": "istio-cni"})),
    ] {
        let metadata = json!({"name": "default", "annotations": {"evenkeel.dev/policy": text}});
        let resource = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec});
        assert_eq!(KINDS.releases_of(&resource, "evenkeel").map(|releases| releases.len()), Some(1), "{kind}");
    }
});
