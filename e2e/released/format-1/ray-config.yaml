apiVersion: config.ray.io/v1alpha1
kind: Configuration
enableMetrics: false
deleteRayJobAfterJobFinishes: true
reconcileConcurrency: 4
defaultPodLabels: { team: ml }
