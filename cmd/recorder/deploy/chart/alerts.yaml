# A Prometheus rule file, which the chart also wraps in a PrometheusRule.
#
# A recorder is known by its job and cluster labels, since its pod and instance change with each
# restart. Where one Prometheus sees several recorders, each needs a cluster label of its own.
groups:
  - name: recorder-findings
    rules:
      - alert: KubernetesUpgradeBlocked
        expr: max by (cluster, job, target) (recorder_blockers) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The upgrade to Kubernetes {{ $labels.target }} would break something.
          description: "Blockers: {{ $value }}. `recorder report` names each, with its fix."

      - alert: KubernetesAPIBroke
        expr: sum by (cluster, job, type) (increase(recorder_changes_total{breaking="true"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: The cluster's APIs had a breaking change ({{ $labels.type }}).
          description: "`recorder diff --since 24h` shows it, with the clients that it affects."

  - name: recorder-health
    rules:
      # Unlike up == 0, this also fires when the target itself is gone, and needs no job name.
      - alert: RecorderDown
        expr: |
          group by (cluster, job) (last_over_time(recorder_build_info[1d]))
            unless group by (cluster, job) (recorder_build_info)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A recorder that ran within the last day no longer answers.
          description: Changes are not being recorded, and its other alerts cannot fire.

      - alert: RecorderCannotReachCluster
        expr: max by (cluster, job) (recorder_cluster_reachable) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A recorder cannot read its cluster.
          description: This time is a gap in its coverage. Its log has the reason.

      - alert: RecorderCannotWrite
        expr: max by (cluster, job) (recorder_history_writable) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A recorder cannot write its history.
          description: Audit events are being refused. Check that its volume has room.

      - alert: RecorderSourceIncomplete
        expr: max by (cluster, job, source) (recorder_source_state{state!~"complete|skipped"}) == 1
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: The source {{ $labels.source }} is not read in full, so the verdict cannot be ready.
          description: The coverage in `recorder report` says how to supply the source or skip it.

      # Only where the daemon has taken events in itself: `recorder ingest` may run just once a day.
      - alert: RecorderAuditStopped
        expr: |
          max by (cluster, job) (recorder_source_age_seconds{source="audit"}) > 3600
            and sum by (cluster, job) (recorder_audit_events_total) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Audit events have stopped arriving.
          description: A client that calls only now goes unseen. Check the audit webhook or the followed files.

      # One failure leaves the range before the alert is due; an hourly task that keeps failing does not.
      - alert: RecorderTaskFailing
        expr: sum by (cluster, job, task) (increase(recorder_failures_total{task!~"observe|watch"}[2h])) > 0
        for: 3h
        labels: {severity: warning}
        annotations:
          summary: The recorder's task {{ $labels.task }} keeps failing.
          description: Its log has the reason.
