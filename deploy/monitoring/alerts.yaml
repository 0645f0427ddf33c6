# Prometheus rules for Headway's operators. See docs/monitoring.md.
# A chart puts its own job in place of each `job=~".+"`, and its own limit in place of the 900 s.
groups:
  - name: headway
    rules:
      - alert: HeadwayJobStalled
        # A stall that comes and goes, or changes its reason, adds up over the last hour.
        # Without honor_labels, `namespace` is the operator's, and the job's is `exported_namespace`.
        expr: |
          max by (job, kind, namespace, name, queue, reason) (
            label_replace(
              headway_stalled_job_gpus{job=~".+"}
              and on (job, kind, namespace, exported_namespace, name) (
                headway_stalled_job_seconds{job=~".+"} > 900
                or 30 * count_over_time(
                  group by (job, kind, namespace, exported_namespace, name) (
                    headway_stalled_job_seconds{job=~".+"}
                  )[1h:30s]
                ) > 900
              ),
              "namespace", "$1", "exported_namespace", "(.+)"
            )
          )
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is stalled: {{ $labels.reason }}.'
          description: >-
            GPUs held: {{ $value }}. For the cause and the next step, run:
            headway why {{ $labels.kind | toLower }}/{{ $labels.name }} -n {{ $labels.namespace }}

      - alert: HeadwayNoLeader
        # An operator that has no Pod has no series either, so those of the last day stand for it.
        expr: |
          (
            group by (job) (last_over_time(headway_leader{job=~".+"}[1d]))
            or absent_over_time(headway_leader{job=~".+"}[1d])
          )
          unless on (job) headway_leader{job=~".+"} == 1
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: 'No replica of {{ or $labels.job "any Headway operator" }} is seen to lead.'
          description: >-
            Its jobs do not start, end or report stalls, unless it is only the scrape that fails.
            Look at its Pods and their logs, and at its targets in Prometheus.

      - alert: HeadwayMissedWakeups
        expr: sum by (job, kind) (increase(headway_missed_wakeups_total{job=~".+"}[1h])) > 0
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.job }} missed a wake-up for a {{ $labels.kind }}.'
          description: >-
            Its audit did the work late. This is a bug in Headway: report it with the log's lines
            that say "missed wake-up".

      - alert: HeadwayCacheStale
        expr: max by (job, resource) (headway_cache_age_seconds{job=~".+"}) > 300
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.job }} has not heard of {{ $labels.resource }} for {{ $value | humanizeDuration }}.'
          description: >-
            A replica cannot watch them, so it may not see what its jobs wait for. Its log's lines
            that say "cannot watch" have the API server's answer.

      - alert: HeadwayNodeSuspect
        expr: group by (job, name, avoided) (headway_suspect_node{job=~".+"})
        labels:
          severity: warning
        annotations:
          summary: 'Node {{ $labels.name }} is suspected of failing its jobs.'
          description: >-
            {{ if eq $labels.avoided "true" }}New Pods keep off it.{{ else }}It still gets new Pods.{{ end }}
            For the evidence, run: headway nodes
