apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
integrations:
  frameworks:
    - batch/job
    - ray.io/rayjob
    - ray.io/raycluster
    - kubeflow.org/pytorchjob
    - workload.codeflare.dev/appwrapper
    - sparkoperator.k8s.io/sparkapplication
    - pod
    - deployment
    - statefulset
    - leaderworkerset.x-k8s.io/leaderworkerset
featureGates: { WorkloadPriorityClassDefaulting: true }
admissionFairSharing: { usageHalfLifeTime: 168h, usageSamplingInterval: 5m }
resources:
  excludeResourcePrefixes: [memory]
  deviceClassMappings:
    - { name: example.com/gpu, deviceClassNames: [gpu.example.com, big-gpu.example.com] }
