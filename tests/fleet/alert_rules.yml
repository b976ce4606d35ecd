# For `promtool test rules`.
rule_files: [../../packaging/prometheus-rules.yml]
evaluation_interval: 5m
tests:
  - name: two servers give one alert, which ends with the fault
    interval: 5m
    input_series:
      - {series: 'bunraku_node_health{health="compile-failed", instance="a"}', values: 0 3 3 3 0}
      - {series: 'bunraku_node_health{health="compile-failed", instance="b"}', values: 0 3 3 3 0}
    alert_rule_test:
      - {alertname: BunrakuCompilesFail, eval_time: 5m}
      - {alertname: BunrakuCompilesFail, eval_time: 20m}
      - alertname: BunrakuCompilesFail
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Nodes whose catalog does not compile: 3. See `bunraku failures`."
  - name: a failure that the next run mends is let pass
    interval: 5m
    input_series:
      - {series: 'bunraku_node_health{health="failed", instance="a"}', values: 1x6 0 2x12}
    alert_rule_test:
      - {alertname: BunrakuRunsFail, eval_time: 30m}
      - {alertname: BunrakuRunsFail, eval_time: 80m}
      - alertname: BunrakuRunsFail
        eval_time: 85m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Nodes whose last run failed: 2. See `bunraku failures`."
  - name: overdue
    interval: 5m
    input_series:
      - {series: 'bunraku_node_health{health="overdue", instance="a"}', values: 0 1x5}
      - {series: 'bunraku_node_health{health="ok", instance="a"}', values: 9x6}
    alert_rule_test:
      - {alertname: BunrakuNodesOverdue, eval_time: 15m}
      - alertname: BunrakuNodesOverdue
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Nodes that have stopped running: 1. See `bunraku node status --health overdue`."
  - name: drift
    interval: 5m
    input_series:
      - {series: 'bunraku_node_health{health="drifted", instance="a"}', values: 4x40}
    alert_rule_test:
      - {alertname: BunrakuNodesDrift, eval_time: 2h}
      - alertname: BunrakuNodesDrift
        eval_time: 3h
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: "Nodes that keep being corrected: 4. See `bunraku failures`."
  - name: a forgotten lock
    interval: 5m
    input_series:
      - {series: 'bunraku_node_health{health="disabled", instance="a"}', values: 1x290}
    alert_rule_test:
      - {alertname: BunrakuNodesStayDisabled, eval_time: 23h}
      - alertname: BunrakuNodesStayDisabled
        eval_time: 24h
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: "Nodes have been disabled for a day: 1. See `bunraku node locks`."
  - name: a server is down
    interval: 5m
    input_series:
      - {series: 'up{job="bunraku", instance="a"}', values: 1 0 0}
      - {series: 'up{job="bunraku", instance="b"}', values: 1 1 1}
    alert_rule_test:
      - {alertname: BunrakuServerDown, eval_time: 5m}
      - alertname: BunrakuServerDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: bunraku, instance: a}
            exp_annotations:
              summary: "A server gives no metrics, so no other alert about it can fire."
  - name: no server is scraped
    interval: 5m
    input_series:
      - {series: 'up{job="other"}', values: 1 1}
    alert_rule_test:
      - alertname: BunrakuServerDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: bunraku}
            exp_annotations:
              summary: "A server gives no metrics, so no other alert about it can fire."
  - name: a long queue
    interval: 5m
    input_series:
      - {series: 'bunraku_compile_queue', values: 50 2 20x3}
    alert_rule_test:
      - {alertname: BunrakuCompileQueueLong, eval_time: 15m}
      - alertname: BunrakuCompileQueueLong
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Catalog requests that wait for a worker: 20."
  - name: a reused catalog differs
    interval: 5m
    input_series:
      - {series: 'bunraku_reuse_checks_total{outcome="different"}', values: 0 0 1x20}
      - {series: 'bunraku_reuse_checks_total{outcome="equal"}', values: 0+5x20}
    alert_rule_test:
      - {alertname: BunrakuReusedCatalogDiffers, eval_time: 5m}
      - {alertname: BunrakuReusedCatalogDiffers, eval_time: 90m}
      - alertname: BunrakuReusedCatalogDiffers
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, outcome: different}
            exp_annotations:
              summary: "A reused catalog differed from a new compile. The server's log names the node."
  - name: a certificate has 13 days left, and the CA a year
    interval: 5m
    input_series:
      - {series: 'bunraku_certificate_expiry_timestamp_seconds{kind="soonest", name="web"}', values: 1123200x13}
      - {series: 'bunraku_certificate_expiry_timestamp_seconds{kind="ca", name="ca"}', values: 31536000x13}
    alert_rule_test:
      - {alertname: BunrakuCertificateExpires, eval_time: 30m}
      - alertname: BunrakuCertificateExpires
        eval_time: 1h
        exp_alerts:
          - exp_labels: {severity: warning, kind: soonest, name: web}
            exp_annotations:
              summary: "The certificate of web runs out within 14 days."
