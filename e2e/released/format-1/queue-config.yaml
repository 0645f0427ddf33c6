apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
integrations:
  frameworks:
    [batch/job, jobset.x-k8s.io/jobset, ray.io/rayjob, ray.io/raycluster, kubeflow.org/pytorchjob]
featureGates: { ReclaimablePods: true, TopologyAwareScheduling: false }
headway:
  version: v1
  jobKinds:
    - apiVersion: example.com/v1
      kind: Sweep
      plural: sweeps
      suspend: spec.suspend
      podSets: [{ name: main, template: spec.template }]
      succeeded: { condition: Succeeded }
      failed: { path: status.phase, values: [Broken] }
