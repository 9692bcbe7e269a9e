//! Work that needs much memory or never ends.

use super::*;

#[test]
fn references_that_are_too_large_together_are_refused_before_they_take_the_memory() {
    let t = with_chart();
    let operator = t.start_operator();
    for (name, mappings) in [("alone", 240_000), ("together", 40_000)] {
        let references = vec![values_from(&t, name, &tiny_mappings(mappings)); 4];
        let release = t.release(name, json!({"chart": {"name": "web"}, "valuesFrom": references}));
        assert_contains(&release.wait_reason("Stalled", "LimitExceeded"), "64 MiB");
    }
    assert!(operator.peak_mebibytes() < 300.0, "{} MiB", operator.peak_mebibytes());
}

#[test]
fn renders_wait_for_room_in_the_budget_and_one_that_can_never_fit_is_refused() {
    let t = with_chart();
    let holds = r#"{{ $held := list }}{{ range until (int .Values.megabytes) }}{{ $held = append $held (repeat 1000000 "x") }}{{ end }}
{{- range until 40000 }}{{ end }}"#;
    t.chart("greedy", "1.0.0", &[("templates/settings.yaml", SETTINGS), ("templates/hold.yaml", holds)]);
    let greedy = |name: &str, megabytes: u32| {
        t.release(name, json!({"chart": {"name": "greedy"}, "values": {"megabytes": megabytes}}))
    };
    let releases: Vec<_> = (0..8).map(|index| greedy(&format!("greedy{index}"), 100)).collect();
    let operator = t.operator().flag("--memory-budget", "256Mi").start();
    releases.iter().for_each(|release| drop(release.wait_revision(1)));
    assert_contains(&greedy("huge", 200).wait_reason("Stalled", "LimitExceeded"), "memory budget of 256 MiB");
    assert!(operator.peak_mebibytes() < 384.0, "{} MiB", operator.peak_mebibytes());
}

#[test]
fn endless_renders_hold_up_no_other_release_and_neither_their_own_repair_nor_their_end() {
    let t = Scenario::new();
    let elsewhere = t.another_namespace("calm");
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS), ("templates/loop.yaml", ENDLESS)]);
    let operator = t.operator().flag("--trusted-namespaces", "*").start();
    let calm = elsewhere.release("calm", web());
    let endless: Vec<_> = (0..8).map(|index| t.release(&format!("endless{index}"), web())).collect();
    endless.iter().chain([&calm]).for_each(|release| drop(release.wait_revision(1)));

    endless.iter().for_each(|release| release.patch(json!({"spec": {"values": {"endless": true}}})));
    assert_upgrades(&calm, 2);
    assert_repairs(&t, "endless0");
    endless[0].patch(json!({"spec": {"values": {"endless": false}}}));
    endless[1..].iter().for_each(Object::delete);
    endless[0].wait_revision(2);
    endless[1..].iter().for_each(Object::wait_gone);
    operator.settle();
    // Each render would have had 30 s of processor time before it ended by itself.
    assert!(operator.processor_ticks() < 30 * 100, "{} ticks", operator.processor_ticks());
}
