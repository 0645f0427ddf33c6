# Every setting that Kueue's release makes, with its value there.
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
clientConnection: { qps: 300, burst: 500 }
controller:
  groupKindConcurrency:
    ClusterQueue.kueue.x-k8s.io: 5
    Cohort.kueue.x-k8s.io: 1
    Job.batch: 5
    LocalQueue.kueue.x-k8s.io: 5
    Pod: 5
    ResourceFlavor.kueue.x-k8s.io: 1
    Workload.kueue.x-k8s.io: 10
health: { healthProbeBindAddress: ':8081' }
integrations:
  frameworks:
    - batch/job
    - deployment
    - jobset.x-k8s.io/jobset
    - kubeflow.org/mpijob
    - leaderworkerset.x-k8s.io/leaderworkerset
    - pod
    - ray.io/raycluster
    - ray.io/rayjob
    - ray.io/rayservice
    - statefulset
    - trainer.kubeflow.org/trainjob
    - workload.codeflare.dev/appwrapper
leaderElection: { leaderElect: true, resourceName: c1f6bfd2.kueue.x-k8s.io }
metrics: { bindAddress: ':8443' }
webhook: { port: 9443 }
