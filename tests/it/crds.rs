//! The CRDs that are shipped are the ones that the types give.

use crate::support::*;

#[test]
fn the_files_under_crds_are_current() {
    let files = [
        include_str!("../../crds/chartreleases.evenkeel.dev.yaml"),
        include_str!("../../crds/istiocnis.sailoperator.io.yaml"),
        include_str!("../../crds/istio/istios.sailoperator.io.yaml"),
        include_str!("../../crds/istio/istiorevisions.sailoperator.io.yaml"),
        include_str!("../../crds/istio/istiorevisiontags.sailoperator.io.yaml"),
        include_str!("../../crds/istio/ztunnels.sailoperator.io.yaml"),
    ];
    assert!(
        evenkeel(["crds"]).success() == files.concat(),
        "crds/ is stale: split the output of `evenkeel crds` into it"
    );
}
