//! Tenants that do all the harm that they can, beside a well-behaved release. The benchmarks run this too.

use std::fmt;
use std::time::{Duration, Instant};

use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::support::bad_clusters::{
    FreezableCluster, kubeconfig_of, release_through, release_with_huge_discovery, store_kubeconfig_text,
};
use crate::support::server::{Server, reply};
use crate::support::*;

pub const ENDLESS: &str = "{{ if .Values.endless }}{{ $all := until 9999 }}{{ range $all }}{{ range $all }}{{ range $all }}{{ end }}{{ end }}{{ end }}{{ end }}";
/// Holds 450 MB.
const GREEDY: &str =
    r#"{{ $held := list }}{{ range until 45 }}{{ $held = append $held (repeat 10000000 "x") }}{{ end }}"#;

/// As many ConfigMaps as the value `count` says.
pub const MANY: &str = "{{ range until (int .Values.count) }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ $.Release.Name }}-{{ . }} } }
{{ end }}";

/// A CEL expression that asks for a terabyte.
pub fn doubling_expression() -> String {
    format!("optional.of(1).optMap(o, ['a']{}).hasValue()", ".map(x, x + x)".repeat(40))
}

/// A true CEL expression whose pattern takes long to compile if `\w` spans Unicode.
pub fn matching_expression() -> String {
    [r"!metadata.name.matches(r'\w{200}')"; 30].join(" && ")
}

/// The spec of a release of [`MANY`] whose ConfigMaps have a health check.
pub fn checked_by(expression: &str, count: usize) -> Value {
    let check = json!({"apiVersion": "v1", "kind": "ConfigMap", "current": expression});
    json!({"chart": {"name": "many"}, "values": {"count": count}, "healthCheckExprs": [check]})
}

/// Post-renderers with one patch, for the objects whose name matches `pattern`.
pub fn patch_for(pattern: &str) -> Value {
    json!([{"kustomize": {"patches": [{"patch": "[]", "target": {"name": pattern}}]}}])
}

/// About 300 bytes of YAML that take 40 MiB once their aliases are expanded.
pub fn aliases() -> String {
    let level = |level: usize| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9));
    format!("a0: &a0 [x,x,x,x,x,x,x,x]\n{}", String::from_iter((1..6).map(level)))
}

/// Values that are this many mappings deep.
pub fn nested(levels: usize) -> Value {
    (0..levels).fold(json!(1), |inner, _| Value::from_iter([("a", inner)]))
}

/// A values file that is 170 times as large in memory.
pub fn tiny_mappings(count: usize) -> String {
    format!("a: [{}]", "{k},".repeat(count))
}

pub struct Outcome {
    /// How long each upgrade and each repair of the well-behaved release took, in rising order.
    pub upgrades: Vec<Duration>,
    pub repairs: Vec<Duration>,
    pub abuses: usize,
    pub peak_mebibytes: f64,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (what, times) in [("upgrades", &self.upgrades), ("repairs", &self.repairs)] {
            writeln!(
                f,
                "{} {what}: median {:.0?}, longest {:.0?}",
                times.len(),
                times[times.len() / 2],
                times[times.len() - 1]
            )?;
        }
        write!(f, "{} abuses, peak memory {:.0} MiB", self.abuses, self.peak_mebibytes)
    }
}

/// Fails unless every upgrade and every repair goes through, with one revision for each upgrade.
pub fn run(seed: u64, span: Duration) -> Outcome {
    let t = Scenario::private();
    let (calm, tenants) = (t.another_namespace("calm"), ["one", "two"].map(|name| t.another_namespace(name)));
    let marks: String = (0..MARKS).map(|index| format!("  mark{index}: clean\n")).collect();
    t.chart(
        "web",
        "1.0.0",
        &[("templates/settings.yaml", &format!("{SETTINGS}{marks}")), ("templates/loop.yaml", ENDLESS)],
    );
    t.chart("greedy", "1.0.0", &[("templates/all.yaml", &format!("{GREEDY}{ENDLESS}"))]);
    t.chart("many", "1.0.0", &[("templates/all.yaml", MANY)]);
    t.install_flux_crds();
    let trickling = Server::start(None, |_| reply(200, &[("trickle", "yes"), ("content-length", "99999999")], ""));
    // This is the default budget in a container of 2 GiB.
    let launch = t.operator().flag("--memory-budget", "1365Mi").flag("--trusted-namespaces", "*");
    let operator = launch.flag("--kinds", "chartrelease,istiocni,helmrelease").start();
    let release = calm.release("web", json!({"chart": {"name": "web"}}));
    release.wait_revision(1);
    // These share the well-behaved release's namespace, and so its turns.
    let remote = FreezableCluster::with_releases(&calm, "web", 40);

    let (mut upgrades, mut repairs) = (Vec::new(), Vec::new());
    let abuses = std::thread::scope(|threads| {
        let abusing = threads.spawn(|| {
            let (mut random, mut count, start) = (ChaCha20Rng::seed_from_u64(seed), 0, Instant::now());
            while start.elapsed() < span || count < 2 * ABUSES {
                // The first rounds make sure that each tenant commits every abuse.
                let (abuse, tenant) = match count < 2 * ABUSES {
                    true => (count % ABUSES, count / ABUSES),
                    false => (random.next_u32() as usize % ABUSES, random.next_u32() as usize % 2),
                };
                commit(&tenants[tenant], abuse, count, &trickling.url);
                match count % STEPS_BETWEEN_FREEZES {
                    0 => remote.freeze_and_change(&format!("shade {count}")),
                    FROZEN_STEPS => remote.thaw(),
                    _ => {}
                }
                count += 1;
                std::thread::sleep(Duration::from_millis(500));
            }
            count
        });
        let settings = calm.object("ConfigMap", "web");
        while !abusing.is_finished() {
            let colour = format!("shade {}", upgrades.len());
            upgrades.push(time_until(&settings, &colour, || {
                release.patch(json!({"spec": {"values": {"colour": colour}}}))
            }));
            release.wait_revision(upgrades.len() as u64 + 1);
            // A field that is repaired again and again is left alone for a while, so each edit is of a new one.
            let mark = format!("mark{}", repairs.len());
            if repairs.len() < MARKS {
                let start = Instant::now();
                settings.patch(json!({"data": {&mark: "mud"}}));
                poll(|| settings.field(&format!("/data/{mark}")) == "clean");
                repairs.push(start.elapsed());
            }
            std::thread::sleep(Duration::from_millis(500));
        }
        abusing.join().unwrap()
    });
    upgrades.sort();
    repairs.sort();
    Outcome { upgrades, repairs, abuses, peak_mebibytes: operator.peak_mebibytes() }
}

fn time_until(settings: &Object, colour: &str, change: impl FnOnce()) -> Duration {
    let start = Instant::now();
    change();
    poll(|| settings.field("/data/colour") == colour);
    start.elapsed()
}

/// As [`eventually`], with gaps that are short enough to measure by.
fn poll(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < DEADLINE, "the well-behaved release is not served");
        std::thread::sleep(Duration::from_millis(20));
    }
}

const MARKS: usize = 200;
/// It is odd, so that the two first rounds commit both forms of an abuse that has two.
const ABUSES: usize = 17;
const STEPS_BETWEEN_FREEZES: usize = 40;
const FROZEN_STEPS: usize = 25;

fn commit(t: &Scenario, abuse: usize, count: usize, trickling: &str) {
    let several = |number: usize, spec: Value| -> Vec<Object> {
        (0..number).map(|index| t.release(&format!("r{count}-{index}"), spec.clone())).collect()
    };
    let with_values =
        |values: Value| several(1, json!({"chart": {"name": "web"}}))[0].patch(json!({"spec": {"values": values}}));
    let with_references = |mappings: usize, number: usize| {
        let name = format!("values{count}");
        let values = t.apply(&format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}"));
        values.patch(json!({"data": {"values.yaml": tiny_mappings(mappings)}}));
        several(
            2,
            json!({"chart": {"name": "web"}, "valuesFrom": vec![json!({"kind": "ConfigMap", "name": name}); number]}),
        );
    };
    let helm_release = |policy: String, more: Value| {
        let mut resource = json!({
            "apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease",
            "metadata": {"name": format!("h{count}"), "annotations": {"evenkeel.dev/policy": policy}}, "spec": more,
        });
        resource["spec"]["interval"] = "1h".into();
        resource["spec"]["chartRef"] = json!({"kind": "HelmChart", "name": "none"});
        t.object("HelmRelease", &format!("h{count}")).create(&resource);
    };
    match abuse {
        0 => with_values(nested([130, 499, 700][count % 3])),
        1 => with_values(json!({"a": vec![json!({"k": 1}); 80_000 + count % 2 * 60_000]})),
        2 => with_references(240_000, 4),
        3 => with_references(80_000, 1),
        4 => drop(several(4, json!({"chart": {"name": "greedy"}, "values": {"endless": true}}))),
        5 => drop(several(4, json!({"chart": {"name": "web"}, "values": {"endless": true}}))),
        6 => {
            drop(several(20, json!({"chart": {"name": "web", "repository": {"url": format!("{trickling}/{count}")}}})))
        }
        7 => {
            t.apply("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: sail-operator-lock}, spec: {holderIdentity: me}}");
            t.apply(&format!(
                "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: things.n{count}.example.com}},
                spec: {{group: n{count}.example.com, scope: Namespaced, names: {{kind: Thing, plural: things}},
                versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object}}}}}}]}}}}"
            ));
        }
        8 => drop(several(2, checked_by(&doubling_expression(), 20))),
        9 => drop(several(1, checked_by(&matching_expression(), 200))),
        10 => several(1, json!({"chart": {"name": "web"}}))[0]
            .patch(json!({"spec": {"postRenderers": patch_for(&r"\W".repeat(450_000))}})),
        11 => {
            let names = [r"\W".repeat(450_000), r"(?i)[\W]".repeat(10)];
            let ignore = vec![json!({"paths": ["/data"], "target": {"name": names[count % 2]}}); 1 + count % 2 * 99];
            helm_release(String::new(), json!({"driftDetection": {"mode": "enabled", "ignore": ignore}}));
        }
        12 => helm_release(aliases(), json!({})),
        13 => drop(release_with_huge_discovery(t, &format!("k{count}"), "web", [28_000_000, 7_000_000][count % 2])),
        14 => {
            let broken_token = kubeconfig_of(json!({"server": trickling}), json!({"token": "abc\n"}));
            let name = format!("k{count}");
            store_kubeconfig_text(t, &name, &if count.is_multiple_of(2) { broken_token } else { aliases() });
            release_through(t, &name, "web", &name);
        }
        15 => {
            let depends_on =
                json!([{"name": format!("h{}", count.saturating_sub(3)), "readyExpr": doubling_expression()}]);
            helm_release(String::new(), json!({"dependsOn": depends_on}));
        }
        // Deleting the renders that hold the turns lets those that wait behind them begin.
        _ => (count.saturating_sub(12)..count)
            .flat_map(|earlier| (0..3).map(move |index| format!("r{earlier}-{index}")))
            .for_each(|name| {
                t.object("ChartRelease", &name).send("DELETE", "", "application/json", None).ok();
            }),
    }
}
