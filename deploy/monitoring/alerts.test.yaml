# promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a stall fires after 15 minutes, with no GPU too, and ends with its series
    interval: 1m
    input_series:
      - series: headway_stalled_job_gpus{job="jobset", instance="a", kind="JobSet", namespace="team", name="train", reason="ImagePullFailed"}
        values: 0x20 stale
      - series: headway_stalled_job_seconds{job="jobset", instance="a", kind="JobSet", namespace="team", name="train", reason="ImagePullFailed"}
        values: 0+60x20 stale
    alert_rule_test:
      - { alertname: HeadwayJobStalled, eval_time: 14m, exp_alerts: [] }
      - alertname: HeadwayJobStalled
        eval_time: 16m
        exp_alerts:
          - exp_labels:
              severity: warning
              job: jobset
              kind: JobSet
              namespace: team
              name: train
              reason: ImagePullFailed
            exp_annotations:
              summary: 'JobSet team/train is stalled: ImagePullFailed.'
              description: 'GPUs held: 0. For the cause and the next step, run: headway why jobset/train -n team'
      - { alertname: HeadwayJobStalled, eval_time: 21m, exp_alerts: [] }

  - name: a stall is one alert through a change of leader, in the job's own namespace
    interval: 1m
    input_series:
      - series: headway_stalled_job_gpus{job="ray", instance="a", namespace="headway-system", kind="RayJob", exported_namespace="team", name="tune", queue="main", reason="NodeLost"}
        values: 8 8 stale
      - series: headway_stalled_job_seconds{job="ray", instance="a", namespace="headway-system", kind="RayJob", exported_namespace="team", name="tune", queue="main", reason="NodeLost"}
        values: 1000 1060 stale
      - series: headway_stalled_job_gpus{job="ray", instance="b", namespace="headway-system", kind="RayJob", exported_namespace="team", name="tune", queue="main", reason="NodeLost"}
        values: _ 8 8
      - series: headway_stalled_job_seconds{job="ray", instance="b", namespace="headway-system", kind="RayJob", exported_namespace="team", name="tune", queue="main", reason="NodeLost"}
        values: _ 1060 1120
    alert_rule_test:
      - alertname: HeadwayJobStalled
        eval_time: 1m
        exp_alerts: &tune
          - exp_labels:
              severity: warning
              job: ray
              kind: RayJob
              namespace: team
              name: tune
              queue: main
              reason: NodeLost
            exp_annotations:
              summary: 'RayJob team/tune is stalled: NodeLost.'
              description: 'GPUs held: 8. For the cause and the next step, run: headway why rayjob/tune -n team'
      - { alertname: HeadwayJobStalled, eval_time: 2m, exp_alerts: *tune }

  - name: short stalls of one job add up, and those of its namesake elsewhere do not
    interval: 1m
    input_series:
      - series: headway_stalled_job_seconds{job="jobset", kind="JobSet", namespace="a", name="train", reason="PodUnschedulable"}
        values: 0+60x9 stale
      - series: headway_stalled_job_seconds{job="jobset", kind="JobSet", namespace="a", name="train", reason="CrashLoop"}
        values: &later _x12 0+60x9
      - series: headway_stalled_job_gpus{job="jobset", kind="JobSet", namespace="a", name="train", reason="CrashLoop"}
        values: _x12 2x9
      - series: headway_stalled_job_seconds{job="jobset", kind="JobSet", namespace="b", name="train", reason="CrashLoop"}
        values: *later
      - series: headway_stalled_job_gpus{job="jobset", kind="JobSet", namespace="b", name="train", reason="CrashLoop"}
        values: _x12 2x9
    alert_rule_test:
      - { alertname: HeadwayJobStalled, eval_time: 16m, exp_alerts: [] }
      - alertname: HeadwayJobStalled
        eval_time: 18m
        exp_alerts:
          - exp_labels:
              severity: warning
              job: jobset
              kind: JobSet
              namespace: a
              name: train
              reason: CrashLoop
            exp_annotations:
              summary: 'JobSet a/train is stalled: CrashLoop.'
              description: 'GPUs held: 2. For the cause and the next step, run: headway why jobset/train -n a'

  - name: standbys alone and vanished Pods have no leader, and a handover is no matter
    interval: 1m
    input_series:
      - { series: 'headway_leader{job="handover", instance="a"}', values: 1 1 stale }
      - { series: 'headway_leader{job="handover", instance="b"}', values: 0 0 0 0 1x70 }
      - { series: 'headway_leader{job="standbys", instance="a"}', values: 1 1 0x70 }
      - { series: 'headway_leader{job="standbys", instance="b"}', values: 0x72 }
      - { series: 'headway_leader{job="vanished", instance="a"}', values: 1 1 stale }
    alert_rule_test:
      - { alertname: HeadwayNoLeader, eval_time: 4m, exp_alerts: [] }
      - alertname: HeadwayNoLeader
        eval_time: 5m
        exp_alerts: &leaderless
          - exp_labels: { severity: critical, job: standbys }
            exp_annotations:
              summary: No replica of standbys is seen to lead.
              description: &look >-
                Its jobs do not start, end or report stalls, unless it is only the scrape that fails.
                Look at its Pods and their logs, and at its targets in Prometheus.
          - exp_labels: { severity: critical, job: vanished }
            exp_annotations:
              summary: No replica of vanished is seen to lead.
              description: *look
      - { alertname: HeadwayNoLeader, eval_time: 70m, exp_alerts: *leaderless }

  - name: an operator that was never scraped has no leader
    interval: 1m
    input_series: [{ series: 'up{job="other"}', values: 1x5 }]
    alert_rule_test:
      - alertname: HeadwayNoLeader
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No replica of any Headway operator is seen to lead.
              description: *look

  - name: one missed wake-up fires for an hour
    interval: 1m
    input_series:
      - { series: 'headway_missed_wakeups_total{job="queue", kind="Workload"}', values: 0x4 1x70 }
      - { series: 'headway_missed_wakeups_total{job="queue", kind="Cohort"}', values: 0x75 }
    alert_rule_test:
      - { alertname: HeadwayMissedWakeups, eval_time: 4m, exp_alerts: [] }
      - alertname: HeadwayMissedWakeups
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning, job: queue, kind: Workload }
            exp_annotations:
              summary: queue missed a wake-up for a Workload.
              description: >-
                Its audit did the work late. This is a bug in Headway: report it with the log's lines
                that say "missed wake-up".
      - { alertname: HeadwayMissedWakeups, eval_time: 70m, exp_alerts: [] }

  - name: a cache that is only quiet is not stale
    interval: 1m
    input_series:
      - { series: 'headway_cache_age_seconds{job="ray", resource="pods"}', values: 0+60x10 }
      - { series: 'headway_cache_age_seconds{job="ray", resource="nodes"}', values: 75x10 }
    alert_rule_test:
      - { alertname: HeadwayCacheStale, eval_time: 7m, exp_alerts: [] }
      - alertname: HeadwayCacheStale
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: warning, job: ray, resource: pods }
            exp_annotations:
              summary: ray has not heard of pods for 8m 0s.
              description: >-
                A replica cannot watch them, so it may not see what its jobs wait for. Its log's lines
                that say "cannot watch" have the API server's answer.

  - name: a suspect Node fires until it is cleared
    interval: 1m
    input_series:
      - {
          series: 'headway_suspect_node{job="queue", name="n1", avoided="false"}',
          values: 1 1 stale,
        }
      - {
          series: 'headway_suspect_node{job="queue", name="n2", avoided="true"}',
          values: 1 1 stale,
        }
    alert_rule_test:
      - alertname: HeadwayNodeSuspect
        eval_time: 1m
        exp_alerts:
          - exp_labels: { severity: warning, job: queue, name: n1, avoided: 'false' }
            exp_annotations:
              summary: Node n1 is suspected of failing its jobs.
              description: 'It still gets new Pods. For the evidence, run: headway nodes'
          - exp_labels: { severity: warning, job: queue, name: n2, avoided: 'true' }
            exp_annotations:
              summary: Node n2 is suspected of failing its jobs.
              description: 'New Pods keep off it. For the evidence, run: headway nodes'
      - { alertname: HeadwayNodeSuspect, eval_time: 3m, exp_alerts: [] }
