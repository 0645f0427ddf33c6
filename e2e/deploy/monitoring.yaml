apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
integrations:
  frameworks: [jobset.x-k8s.io/jobset]
metrics:
  enableClusterQueueResources: true
