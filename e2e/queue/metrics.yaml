apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
metrics:
  enableClusterQueueResources: true
fairSharing:
  preemptionStrategies: [LessThanOrEqualToFinalShare]
