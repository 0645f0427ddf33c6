apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
waitForPodsReady:
  timeout: 2h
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
