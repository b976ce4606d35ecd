# Alert rules for bunraku's /metrics. They expect the scrape job to be called bunraku.
# Every server of a cluster reports the same nodes and certificates, so those rules take the maximum.
groups:
  - name: bunraku-fleet
    rules:
      - alert: BunrakuCompilesFail
        expr: max(bunraku_node_health{health="compile-failed"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Nodes whose catalog does not compile: {{ $value }}. See `bunraku failures`."
      - alert: BunrakuRunsFail
        # Longer than the usual interval, so that a failure which the next run mends is let pass.
        expr: max(bunraku_node_health{health="failed"}) > 0
        for: 45m
        labels: {severity: warning}
        annotations:
          summary: "Nodes whose last run failed: {{ $value }}. See `bunraku failures`."
      - alert: BunrakuNodesOverdue
        expr: max(bunraku_node_health{health="overdue"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Nodes that have stopped running: {{ $value }}. See `bunraku node status --health overdue`."
      - alert: BunrakuNodesDrift
        expr: max(bunraku_node_health{health="drifted"}) > 0
        for: 3h
        labels: {severity: info}
        annotations:
          summary: "Nodes that keep being corrected: {{ $value }}. See `bunraku failures`."
      - alert: BunrakuNodesStayDisabled
        expr: max(bunraku_node_health{health="disabled"}) > 0
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "Nodes have been disabled for a day: {{ $value }}. See `bunraku node locks`."
  - name: bunraku-server
    rules:
      - alert: BunrakuServerDown
        expr: up{job="bunraku"} == 0 or absent(up{job="bunraku"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A server gives no metrics, so no other alert about it can fire."
      - alert: BunrakuCompileQueueLong
        expr: bunraku_compile_queue > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Catalog requests that wait for a worker: {{ $value }}."
      - alert: BunrakuReusedCatalogDiffers
        expr: increase(bunraku_reuse_checks_total{outcome="different"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A reused catalog differed from a new compile. The server's log names the node."
      - alert: BunrakuCertificateExpires
        expr: min by (kind, name) (bunraku_certificate_expiry_timestamp_seconds{kind=~"ca|soonest"}) - time() < 14 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.name }} runs out within 14 days."
