apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
# Three samples need it, under Kueue too.
admissionFairSharing: { usageHalfLifeTime: 168h, usageSamplingInterval: 5m }
integrations:
  frameworks:
    - batch/job
    - deployment
    - jobset.x-k8s.io/jobset
    - kubeflow.org/jaxjob
    - kubeflow.org/mpijob
    - kubeflow.org/paddlejob
    - kubeflow.org/pytorchjob
    - kubeflow.org/tfjob
    - kubeflow.org/xgboostjob
    - pod
    - ray.io/raycluster
    - ray.io/rayjob
    - ray.io/rayservice
    - statefulset
    - trainer.kubeflow.org/trainjob
    - workload.codeflare.dev/appwrapper
