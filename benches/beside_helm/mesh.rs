//! An ambient mesh at rest, by itself and beside many Pods that keep its revision in use.

use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{Api, DeleteParams, PostParams};

use crate::fleet::AT_ONCE;
use crate::support::*;

const NAMESPACES: usize = 100;
const PASSING_PODS: usize = 200;

/// Its resident memory now, the part of that which isn't the mapped program, and its peak.
fn memory(operator: &Operator) -> String {
    let status = std::fs::read_to_string(format!("/proc/{}/status", operator.id())).unwrap();
    let [resident, own] = ["VmRSS:", "RssAnon:"].map(|field| {
        let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
        line.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
    });
    format!("{resident:.1} MiB resident, {own:.1} MiB without the program, peak {:.1} MiB", operator.peak_mebibytes())
}

fn pods_of(spaces: &[Scenario], index: usize) -> Api<Pod> {
    let t = &spaces[index % spaces.len()];
    Api::namespaced(t.control_plane().client(), &t.namespace)
}

/// The Pods have only the annotation that injection leaves, so no webhook is called for them.
fn create_pods(spaces: &[Scenario], indices: Range<usize>) {
    let create = async |index| {
        let metadata =
            json!({"name": format!("p{index}"), "labels": {"app": "web"}, "annotations": {"istio.io/rev": "default"}});
        let pod = json!({"metadata": metadata, "spec": {"containers": [{"name": "app", "image": "example.com/app"}]}});
        pods_of(spaces, index).create(&PostParams::default(), &serde_json::from_value(pod).unwrap()).await.map(drop)
    };
    block_on(stream::iter(indices).map(create).buffer_unordered(AT_ONCE).try_collect::<()>()).unwrap();
}

pub fn measure(charts: &Path, pods: usize) {
    let t = Scenario::private();
    let spaces = Vec::from_iter((0..NAMESPACES).map(|index| t.another_namespace(&index.to_string())));
    let mut operator =
        t.operator().flag("--kinds", "istiocni,istio").flag("--charts-dir", charts.to_str().unwrap()).start();
    t.apply(include_str!("../../examples/istio-ambient.yaml"));
    for kind in ["IstioCNI", "Istio"] {
        t.object(kind, "default").wait_field("/status/state", "Healthy");
    }
    operator.settle();
    println!("an ambient mesh after its install: {}", memory(&operator));
    let restart = |operator: &mut Operator| {
        let (mark, began) = (operator.mark(), Instant::now());
        operator.restart();
        operator.wait_leading();
        operator.settle();
        format!(
            "{}; {} writes, idle within {:.1?}",
            memory(operator),
            operator.writes_since(mark).len(),
            began.elapsed()
        )
    };
    println!("after a restart: {}", restart(&mut operator));

    t.control_plane().stop_controller_manager();
    create_pods(&spaces, 0..pods);
    t.object("IstioRevision", "default").wait_condition("InUse", "True");
    let mark = operator.settle();
    println!("after {pods} Pods have come: {}", memory(&operator));
    create_pods(&spaces, pods..pods + PASSING_PODS);
    for index in 0..PASSING_PODS {
        block_on(pods_of(&spaces, index).delete(&format!("p{index}"), &DeleteParams::default())).unwrap();
    }
    operator.settle();
    let requests = operator.requests_since(mark).into_iter().filter(|request| request.is_read() || request.is_write());
    println!(
        "{PASSING_PODS} Pods come and {PASSING_PODS} go: {} requests besides watches and the Lease",
        requests.count()
    );
    println!("after a restart beside {pods} Pods: {}", restart(&mut operator));
}
