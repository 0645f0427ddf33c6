# Two teams share a cohort. Vision owns its four GPUs, and speech owns none.
#
#   1. Speech's JobSet borrows the idle GPUs, and its RayJob runs on the team's own CPUs.
#   2. Vision returns with a PyTorchJob. The JobSet is preempted, and the RayJob is left alone.
#   3. The PyTorchJob ends. The JobSet borrows the GPUs again, and succeeds.
#
#   headway run examples/shared-cohort.yaml
#
# Its Pods are simulated, so it needs no GPU and no Python.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: standard
  annotations:
    headway.dev/run-pods: simulated
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: vision
spec:
  cohortName: lab
  namespaceSelector:
    matchLabels: { kubernetes.io/metadata.name: vision }
  preemption:
    reclaimWithinCohort: Any # take back what it has lent
  resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
        - name: standard
          resources:
            - { name: cpu, nominalQuota: 8 }
            - { name: memory, nominalQuota: 32Gi }
            - { name: nvidia.com/gpu, nominalQuota: 4 }
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: speech
spec:
  cohortName: lab
  namespaceSelector:
    matchLabels: { kubernetes.io/metadata.name: speech }
  resourceGroups:
    - coveredResources: [cpu, memory, nvidia.com/gpu]
      flavors:
        - name: standard
          resources:
            - { name: cpu, nominalQuota: 8 }
            - { name: memory, nominalQuota: 32Gi }
            # A queue borrows only what it lists.
            - { name: nvidia.com/gpu, nominalQuota: 0 }
---
apiVersion: v1
kind: Namespace
metadata:
  name: vision
---
apiVersion: v1
kind: Namespace
metadata:
  name: speech
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: vision
  namespace: vision
spec:
  clusterQueue: vision
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: speech
  namespace: speech
spec:
  clusterQueue: speech
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: sweep
  namespace: speech
  labels:
    kueue.x-k8s.io/queue-name: speech
spec:
  replicatedJobs:
    - name: trials
      template:
        spec:
          parallelism: 3
          completions: 3
          template:
            spec:
              restartPolicy: Never
              containers:
                - name: trial
                  image: busybox:1.37
                  command: [sleep, '6']
                  resources: &one-gpu
                    limits: { cpu: 1, nvidia.com/gpu: 1 }
    - name: score
      dependsOn:
        - { name: trials, status: Complete }
      template:
        spec:
          template:
            spec:
              restartPolicy: Never
              containers:
                - name: score
                  image: busybox:1.37
                  command: [sleep, '1']
                  envFrom:
                    - configMapRef: { name: baseline }
                  resources: *one-gpu
---
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: transcribe
  namespace: speech
  labels:
    kueue.x-k8s.io/queue-name: speech
spec:
  entrypoint: sleep 8
  shutdownAfterJobFinishes: true
  submitterPodTemplate:
    metadata:
      annotations:
        simulate.headway.dev/run-for: 8s
    spec:
      restartPolicy: Never
      containers:
        - name: submitter
          image: rayproject/ray:2.52.1
  rayClusterSpec:
    rayVersion: 2.52.1
    headGroupSpec:
      template: &node
        spec:
          containers:
            - name: ray
              image: rayproject/ray:2.52.1
              resources:
                limits: { cpu: 1, memory: 2Gi }
    workerGroupSpecs:
      - groupName: small
        replicas: 1
        template: *node
---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: train
  namespace: vision
  labels:
    kueue.x-k8s.io/queue-name: vision
  annotations:
    # The owner returns: `headway run` creates this job once the borrower has started.
    headway.dev/run-after: JobSet/sweep
spec:
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      restartPolicy: Never
      template: &trainer
        spec:
          containers:
            - name: pytorch
              image: busybox:1.37
              command: [sleep, '4']
              resources:
                limits: { cpu: 2, nvidia.com/gpu: 2 }
    Worker:
      replicas: 1
      restartPolicy: Never
      template: *trainer
---
# The sweep's last step needs this. So however slow the machine, the sweep cannot end, and give the
# GPUs back by itself, before the owner has taken them.
apiVersion: v1
kind: ConfigMap
metadata:
  name: baseline
  namespace: speech
  annotations:
    headway.dev/run-after: PyTorchJob/train
data:
  ERROR_RATE: '0.12'
