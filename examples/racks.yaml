# Three Jobs that each need 16 GPUs in one rack, and two racks that have 24 each. Quota and the
# cluster's total would allow all three, but the third waits, and says which rack comes nearest.
# Run it with `headway run examples/racks.yaml --racks 1x2x3`.
apiVersion: kueue.x-k8s.io/v1beta2
kind: Topology
metadata:
  name: racks
spec:
  levels:
    - nodeLabel: cloud.provider.com/topology-block
    - nodeLabel: cloud.provider.com/topology-rack
    - nodeLabel: kubernetes.io/hostname
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: gpus
spec:
  topologyName: racks
  nodeLabels:
    cloud.provider.com/node-group: tas-group
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: research
spec:
  namespaceSelector: {}
  resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors:
        - name: gpus
          resources:
            - { name: nvidia.com/gpu, nominalQuota: 48 }
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: team
spec:
  clusterQueue: research
---
apiVersion: batch/v1
kind: Job
metadata:
  name: first
  labels:
    kueue.x-k8s.io/queue-name: team
spec:
  parallelism: 2
  completions: 2
  completionMode: Indexed
  template:
    metadata:
      annotations:
        kueue.x-k8s.io/podset-required-topology: cloud.provider.com/topology-rack
        simulate.headway.dev/run-for: 5s
    spec:
      restartPolicy: Never
      containers:
        - name: worker
          image: busybox:1.37
          command: [sleep, '5']
          resources:
            limits: { nvidia.com/gpu: 8 }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: second
  labels:
    kueue.x-k8s.io/queue-name: team
spec:
  parallelism: 2
  completions: 2
  completionMode: Indexed
  template:
    metadata:
      annotations:
        kueue.x-k8s.io/podset-required-topology: cloud.provider.com/topology-rack
        simulate.headway.dev/run-for: 5s
    spec:
      restartPolicy: Never
      containers:
        - name: worker
          image: busybox:1.37
          command: [sleep, '5']
          resources:
            limits: { nvidia.com/gpu: 8 }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: third
  labels:
    kueue.x-k8s.io/queue-name: team
spec:
  parallelism: 2
  completions: 2
  completionMode: Indexed
  template:
    metadata:
      annotations:
        kueue.x-k8s.io/podset-required-topology: cloud.provider.com/topology-rack
        simulate.headway.dev/run-for: 5s
    spec:
      restartPolicy: Never
      containers:
        - name: worker
          image: busybox:1.37
          command: [sleep, '5']
          resources:
            limits: { nvidia.com/gpu: 8 }
