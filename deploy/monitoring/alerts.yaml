# A Prometheus rule file. docs/guides/operations.md says what to do about each alert.
groups:
- name: evenkeel
  rules:
  - alert: EvenkeelHasNoLeader
    expr: max by (job) (evenkeel_leader) == 0 or absent(evenkeel_leader)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No replica of Evenkeel leads, so nothing is upgraded or repaired.
  - alert: EvenkeelReleaseStalled
    # With --release-metrics this alert and the next come once for each release, and else once for all.
    expr: max by (job, kind, namespace, name) (evenkeel_release_stalled) > 0 or on (job) sum by (job) (evenkeel_stalled_releases) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: >-
        {{ if $labels.name }}{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} waits{{ else }}{{ $value }} releases wait{{ end }}
        for someone to change the input.
  - alert: EvenkeelReleaseNotReady
    expr: >-
      max by (job, kind, namespace, name) (1 - evenkeel_release_ready - evenkeel_release_stalled - evenkeel_release_waiting) > 0
      or on (job) sum by (job) (evenkeel_unready_releases - evenkeel_stalled_releases - evenkeel_waiting_releases) > 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: >-
        {{ if $labels.name }}{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} keeps failing or hasn't{{ else }}{{ $value }} releases keep failing or haven't{{ end }}
        rolled out.
  - alert: EvenkeelReleaseHeld
    expr: max by (job, kind, namespace, name) (evenkeel_release_held) > 0 or on (job) sum by (job) (evenkeel_held_releases) > 0
    for: 24h
    labels: {severity: warning}
    annotations:
      summary: >-
        {{ if $labels.name }}{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has{{ else }}{{ $value }} releases have{{ end }}
        been rolled back for a day, and the spec still asks for what was undone.
  - alert: EvenkeelUpgradePending
    expr: max by (job, kind, namespace, name) (evenkeel_release_upgrade_pending) > 0 or on (job) sum by (job) (evenkeel_pending_upgrades) > 0
    for: 8d
    labels: {severity: info}
    annotations:
      summary: >-
        {{ if $labels.name }}The upgrade of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has{{ else }}{{ $value }} upgrades have{{ end }}
        been held back for over a week.
  - alert: EvenkeelFieldContested
    expr: sum by (job) (evenkeel_contested_fields) > 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: Another controller keeps changing {{ $value }} fields that charts set.
  - alert: EvenkeelRevisionChurn
    # A person's change makes one burst of revisions, however many releases it touches. Only a loop goes on.
    expr: sum by (job, reason) (increase(evenkeel_revisions_total{reason=~"LookupChanged|CapabilitiesChanged|Reverted"}[30m])) > 0
    for: 1h
    labels: {severity: warning}
    annotations:
      summary: Revisions with the cause {{ $labels.reason }} have gone on for an hour.
  - alert: EvenkeelQueueBacklog
    expr: sum by (job) (min_over_time(evenkeel_queue_depth[15m])) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Releases have been waiting for a worker for 30 minutes.
