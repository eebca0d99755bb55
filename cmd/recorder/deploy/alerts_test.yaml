# promtool test rules alerts_test.yaml
rule_files: [chart/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: blockers alert after an hour, through a change of pod
    interval: 1m
    input_series:
      - {series: 'recorder_blockers{cluster="a", pod="old", target="1.25"}', values: 3x30 stale}
      - {series: 'recorder_blockers{cluster="a", pod="new", target="1.25"}', values: _x31 3x40 0x10}
      - {series: 'recorder_blockers{cluster="b", target="1.25"}', values: 0x90}
    alert_rule_test:
      - {alertname: KubernetesUpgradeBlocked, eval_time: 55m, exp_alerts: []}
      - alertname: KubernetesUpgradeBlocked
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: a, target: "1.25"}
            exp_annotations:
              summary: The upgrade to Kubernetes 1.25 would break something.
              description: "Blockers: 3. `recorder report` names each, with its fix."
      - {alertname: KubernetesUpgradeBlocked, eval_time: 75m, exp_alerts: []}

  - name: only a breaking change alerts, and for an hour
    interval: 1m
    input_series:
      - {series: 'recorder_changes_total{cluster="a", type="version-removed", breaking="true"}', values: 0x10 1x90}
      - {series: 'recorder_changes_total{cluster="b", type="version-added", breaking="false"}', values: 0x10 1x90}
    alert_rule_test:
      - {alertname: KubernetesAPIBroke, eval_time: 10m, exp_alerts: []}
      - alertname: KubernetesAPIBroke
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: a, type: version-removed}
            exp_annotations:
              summary: The cluster's APIs had a breaking change (version-removed).
              description: "`recorder diff --since 24h` shows it, with the clients that it affects."
      - {alertname: KubernetesAPIBroke, eval_time: 80m, exp_alerts: []}

  - name: a recorder that vanishes is down, and one that is replaced is not
    interval: 1m
    input_series:
      - {series: 'recorder_build_info{cluster="a"}', values: 1x10 stale}
      - {series: 'recorder_build_info{cluster="b", pod="old", version="1"}', values: 1x10 stale}
      - {series: 'recorder_build_info{cluster="b", pod="new", version="2"}', values: _x14 1x40}
    alert_rule_test:
      - {alertname: RecorderDown, eval_time: 20m, exp_alerts: []}
      - alertname: RecorderDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: a}
            exp_annotations:
              summary: A recorder that ran within the last day no longer answers.
              description: Changes are not being recorded, and its other alerts cannot fire.

  - name: a restart of the API server is no outage
    interval: 1m
    input_series:
      - {series: 'recorder_cluster_reachable{cluster="a"}', values: 0x30}
      - {series: 'recorder_cluster_reachable{cluster="b"}', values: 1x12 0x8 1x10}
    alert_rule_test:
      - {alertname: RecorderCannotReachCluster, eval_time: 10m, exp_alerts: []}
      - alertname: RecorderCannotReachCluster
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: a}
            exp_annotations:
              summary: A recorder cannot read its cluster.
              description: This time is a gap in its coverage. Its log has the reason.

  - name: a full disk alerts until there is room
    interval: 1m
    input_series:
      - {series: 'recorder_history_writable{cluster="a"}', values: 0x10 1x10}
      - {series: 'recorder_history_writable{cluster="b"}', values: 1x20}
    alert_rule_test:
      - {alertname: RecorderCannotWrite, eval_time: 3m, exp_alerts: []}
      - alertname: RecorderCannotWrite
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, cluster: a}
            exp_annotations:
              summary: A recorder cannot write its history.
              description: Audit events are being refused. Check that its volume has room.
      - {alertname: RecorderCannotWrite, eval_time: 15m, exp_alerts: []}

  - name: a source alerts whichever way it falls short, unless it is skipped
    interval: 1m
    input_series:
      - {series: 'recorder_source_state{cluster="a", source="objects", state="forbidden"}', values: 1x60 stale}
      - {series: 'recorder_source_state{cluster="a", source="objects", state="partial"}', values: _x61 1x80}
      - {series: 'recorder_source_state{cluster="a", source="helm", state="skipped"}', values: 1x140}
      - {series: 'recorder_source_state{cluster="a", source="audit", state="complete"}', values: 1x140}
    alert_rule_test:
      - {alertname: RecorderSourceIncomplete, eval_time: 110m, exp_alerts: []}
      - alertname: RecorderSourceIncomplete
        eval_time: 130m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: a, source: objects}
            exp_annotations:
              summary: The source objects is not read in full, so the verdict cannot be ready.
              description: The coverage in `recorder report` says how to supply the source or skip it.

  - name: silence alerts only where events came in by themselves
    interval: 1m
    input_series:
      - {series: 'recorder_source_age_seconds{cluster="a", source="audit"}', values: 0+60x90}
      - {series: 'recorder_audit_events_total{cluster="a", intake="webhook"}', values: 500x90}
      - {series: 'recorder_source_age_seconds{cluster="b", source="audit"}', values: 0+60x90}
      - {series: 'recorder_audit_events_total{cluster="b", intake="webhook"}', values: 0x90}
    alert_rule_test:
      - {alertname: RecorderAuditStopped, eval_time: 70m, exp_alerts: []}
      - alertname: RecorderAuditStopped
        eval_time: 80m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: a}
            exp_annotations:
              summary: Audit events have stopped arriving.
              description: A client that calls only now goes unseen. Check the audit webhook or the followed files.

  - name: a scan that fails every hour alerts, and a single failure does not
    interval: 1m
    input_series:
      - {series: 'recorder_failures_total{cluster="a", task="scan"}', values: 0x9 1x59 2x59 3x59 4x59}
      - {series: 'recorder_failures_total{cluster="b", task="scan"}', values: 0x9 1x239}
    alert_rule_test:
      - {alertname: RecorderTaskFailing, eval_time: 100m, exp_alerts: []}
      - alertname: RecorderTaskFailing
        eval_time: 200m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: a, task: scan}
            exp_annotations:
              summary: The recorder's task scan keeps failing.
              description: Its log has the reason.
