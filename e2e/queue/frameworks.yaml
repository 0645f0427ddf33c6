apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
integrations:
  frameworks:
    - batch/job
    - jobset.x-k8s.io/jobset
    - ray.io/rayjob
    - ray.io/raycluster
    - ray.io/rayservice
    - kubeflow.org/pytorchjob
    - kubeflow.org/tfjob
    - kubeflow.org/mpijob
    - kubeflow.org/xgboostjob
    - kubeflow.org/jaxjob
    - kubeflow.org/paddlejob
    - kubeflow.org/mxjob
    - trainer.kubeflow.org/trainjob
resources:
  excludeResourcePrefixes: [memory]
headway:
  version: v1
  jobKinds:
    - apiVersion: example.com/v1
      kind: Sweep
      plural: sweeps
      suspend: spec.control.paused
      podSets:
        - { forEach: spec.stages, name: name, template: pod, count: trials }
      succeeded: { condition: Done }
      failed: { path: status.phase, values: [Broken] }
