apiVersion: config.jobset.x-k8s.io/v1alpha1
kind: Configuration
featureGates:
  RestartJob: true
  ElasticJobSet: true
