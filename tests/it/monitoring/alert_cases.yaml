# For `promtool test rules`.
rule_files: [../../../deploy/monitoring/alerts.yaml]
tests:
- name: nothing fires at rest, or after one burst of revisions
  interval: 1m
  input_series:
  - {series: 'evenkeel_leader{job="e", pod="a"}', values: 1+0x120}
  - {series: 'evenkeel_leader{job="e", pod="b"}', values: 0+0x120}
  - {series: 'evenkeel_revisions_total{job="e", reason="LookupChanged"}', values: 0+0x10 500+0x110}
  - {series: 'evenkeel_queue_depth{job="e"}', values: 0+0x10 500+0x5 0+0x100}
  promql_expr_test:
  - {expr: 'max_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 2h, exp_samples: []}
- name: each trouble fires its alert
  interval: 1m
  input_series:
  - {series: 'evenkeel_leader{job="e"}', values: 0+0x120}
  - {series: 'evenkeel_stalled_releases{job="e"}', values: 1+0x120}
  - {series: 'evenkeel_unready_releases{job="e"}', values: 2+0x120}
  - {series: 'evenkeel_waiting_releases{job="e"}', values: 0+0x120}
  - {series: 'evenkeel_contested_fields{job="e"}', values: 1+0x120}
  - {series: 'evenkeel_revisions_total{job="e", reason="Reverted"}', values: 0+1x120}
  - {series: 'evenkeel_queue_depth{job="e"}', values: 3+0x120}
  promql_expr_test:
  - expr: count(ALERTS{alertstate="firing"})
    eval_time: 2h
    exp_samples: [{labels: "{}", value: 6}]
- name: with metrics for each release, an alert names it, and one that waits for approval is no trouble
  interval: 2m
  input_series:
  - {series: 'evenkeel_leader{job="e"}', values: 1+0x800}
  - {series: 'evenkeel_stalled_releases{job="e"}', values: 1+0x800}
  - {series: 'evenkeel_unready_releases{job="e"}', values: 2+0x800}
  - {series: 'evenkeel_waiting_releases{job="e"}', values: 1+0x800}
  - {series: 'evenkeel_release_stalled{job="e", kind="K", namespace="shop", name="web"}', values: 1+0x800}
  - {series: 'evenkeel_release_stalled{job="e", kind="K", namespace="shop", name="db"}', values: 0+0x800}
  - {series: 'evenkeel_release_ready{job="e", kind="K", namespace="shop", name="db"}', values: 0+0x800}
  - {series: 'evenkeel_release_waiting{job="e", kind="K", namespace="shop", name="db"}', values: 1+0x800}
  - {series: 'evenkeel_release_held{job="e", kind="K", namespace="shop", name="cache"}', values: 1+0x800}
  promql_expr_test:
  - expr: count by (alertname, name) (ALERTS{alertstate="firing"})
    eval_time: 25h
    exp_samples:
    - {labels: '{alertname="EvenkeelReleaseStalled", name="web"}', value: 1}
    - {labels: '{alertname="EvenkeelReleaseHeld", name="cache"}', value: 1}
